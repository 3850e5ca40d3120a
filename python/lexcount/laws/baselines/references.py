"""Human ranges from the user's own texts, in place of the shipped table."""

from __future__ import annotations

import weakref
from collections.abc import Hashable, Sequence

import numpy as np

from lexcount.data.corpus import Corpus
from lexcount.data.text import Text
from lexcount.errors import UnsupportedError
from lexcount.laws.baselines.stretches import measure_stretches, starts
from lexcount.laws.baselines.table import SHORTEST, HumanRange
from lexcount.laws.law import Law
from lexcount.result import NORMAL_QUANTILE

_FEWEST_STRETCHES = 3
_ENOUGH_STRETCHES = 40
# By the first text. Every group of a corpus asks again, so the ranges live as long as the texts.
_MEASURED = weakref.WeakKeyDictionary[Text, dict[Hashable, dict[str, HumanRange]]]()


class References:
    def __init__(self, reference: Text | Sequence[Text]) -> None:
        self.texts = [reference] if isinstance(reference, Text) else list(reference)

    @property
    def longest(self) -> int:
        """The greatest length of which the texts hold enough separate stretches."""
        parts = [len(text) // n for text in self.texts for n in range(1, _FEWEST_STRETCHES + 1)]
        return max(sorted(parts)[-_FEWEST_STRETCHES] if parts else 0, SHORTEST)

    def usable(self, length: int) -> list[Text]:
        usable = [text for text in self.texts if len(text) >= length]
        if length < 2 or sum(len(text) // length for text in usable) < _FEWEST_STRETCHES:
            longest = max(map(len, self.texts), default=0)
            raise UnsupportedError(
                f"the reference texts must hold {_FEWEST_STRETCHES} separate stretches of "
                f"{length:,} tokens; the longest has {longest:,} tokens"
            )
        return usable

    def source(self, length: int) -> str:
        n = len(self.usable(length))
        return f"{n} reference text{'s' * (n != 1)}"

    def ranges(self, length: int, law: Law | None) -> dict[str, HumanRange]:
        """Of one law's measures, as in `measure_stretch`."""
        texts = self.usable(length)
        known = _MEASURED.setdefault(texts[0], {})
        if (key := (length, law and law.name, *map(weakref.ref, texts))) not in known:
            each = -(-_ENOUGH_STRETCHES // len(texts))
            stretches = (
                Corpus.of(text.stretch(start, start + length), join=True)
                for text in texts
                for start in starts(len(text), length, min(each, 2 * len(text) // length - 1))
            )
            known[key] = {k: _normal(v) for k, v in measure_stretches(stretches, law).items()}
        return known[key]


def _normal(values: list[float]) -> HumanRange:
    """So few stretches cannot show where 95% of them end, so the range is a normal one."""
    mean, sd = float(np.mean(values)), float(np.std(values, ddof=1)) if len(values) > 1 else 0.0
    return HumanRange(mean, sd, max(mean - NORMAL_QUANTILE * sd, 0.0), mean + NORMAL_QUANTILE * sd)
