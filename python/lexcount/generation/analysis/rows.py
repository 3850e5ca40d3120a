"""A report's table of texts, with one row for each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from lexcount.generation.analysis.curves import Curve
from lexcount.generation.analysis.texts import MEANS
from lexcount.generation.sweep.protocol import OFF

if TYPE_CHECKING:
    import pyarrow as pa


def text_rows(curves: Sequence[Curve]) -> pa.Table:
    import pyarrow as pa

    kinds = {"group": pa.string(), "temperature": pa.float64()}
    kinds |= {
        axis: pa.int64() if isinstance(off, int) else pa.float64() for axis, off in OFF.items()
    }
    kinds |= dict.fromkeys(
        ("prompt_index", "index", "tokens", "length", "invalid_bytes"), pa.int64()
    )
    kinds |= {"kind": pa.string()} | dict.fromkeys(MEANS, pa.float64())
    rows = [
        {
            "group": curve.label,
            **asdict(text.record.sampling),
            "prompt_index": text.record.prompt_index,
            "index": text.record.index,
            "tokens": text.n_tokens,
            "length": curve.length,
            "invalid_bytes": text.invalid_bytes,
            "kind": text.kind,
            **text.record.information,
            **text.values,
        }
        for curve in curves
        for texts in curve.texts.values()
        for text in texts
    ]
    return pa.Table.from_pylist(rows, pa.schema(kinds.items()))
