"""`measure_laws`: from sources, counts or a text to the results of all the laws."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, replace
from typing import Any, overload

from lexcount.counting import count, count_and_read, read
from lexcount.counting.options import for_pass
from lexcount.data.corpus import Corpus, check_seed
from lexcount.data.counts import Counts
from lexcount.data.text import Text
from lexcount.errors import InputError, UsageError
from lexcount.laws.baselines.lookup import language_code
from lexcount.laws.descriptors import describe
from lexcount.laws.frequencies import FEWEST_TOKENS
from lexcount.laws.groups import LawsByGroup
from lexcount.laws.law import LawOptions
from lexcount.laws.registry import choose_laws
from lexcount.laws.suite import Laws, run_laws
from lexcount.parallel import parallel_map, using_threads
from lexcount.sources import Sources, expand
from lexcount.sources.metadata import Metadata

Data = Sources | Counts | Text
Reference = Sources | Text | Sequence[Text]

_REFERENCE_TOKENS = 4_000_000  # of each file: enough for windows as long as any stretch


@overload
def measure_laws(data: Data, *, by: None = None, **options: Any) -> Laws: ...
@overload
def measure_laws(data: Data, *, by: str, **options: Any) -> LawsByGroup: ...
def measure_laws(
    data: Data,
    *,
    by: str | None = None,
    only: str | Iterable[str] | None = None,
    seed: int = 0,
    limit: int | None = None,
    language: str | None = None,
    reference: Reference | None = None,
    **options: Any,
) -> Laws | LawsByGroup:
    """All the laws, or `only` some, of files, saved counts, a Counts or a Text.

    What needs only counts uses all the data; what needs order, the first `limit` tokens.
    `language` or `reference` texts choose the human baseline. Other keywords are those of
    `count` and the fields of `LawOptions`.
    """
    laws, started = choose_laws(only), time.perf_counter()
    check_seed(seed)
    if isinstance(data, Iterator):  # such as Path.glob's; groups are read twice
        data = list(data)
    if language is not None and reference is None:
        language = language_code(language)  # refused now, not after a long count
    chosen = {field.name: options.pop(field.name, None) for field in fields(LawOptions)}
    law_options = LawOptions(**{name: value for name, value in chosen.items() if value is not None})
    pairs = _read(data, by, 1 << 62, options)
    first = next(iter(pairs.values()))[0]
    texts = None if reference is None else _reference_texts(reference, first, options)
    law_options = replace(law_options, language=language, reference=texts)
    studies = [Corpus(*pair, seed=seed, limit=limit) for pair in pairs.values()]
    with using_threads(options.get("threads")):
        if by is None:
            return run_laws(laws, studies[0], law_options, time.perf_counter() - started)
        results = parallel_map(lambda study: run_laws(laws, study, law_options), studies)
    assert not isinstance(data, Counts | Text)
    counted = {first.tokenizer.name: {name: counts for name, (counts, _) in pairs.items()}}
    # The token paper sets words beside tokens, which takes a second pass.
    ordered = all(start is not None for _, start in pairs.values())
    if options.get("tokenizer") is None and ordered and all(map(os.path.isfile, expand(data))):
        stripped = options.get("strip_gutenberg") is not False
        tokens: Any = for_pass(options, "tekken") | {
            "tokenizer": "tekken",
            "keep_case": False,
            "strip_gutenberg": stripped,
        }
        counted["tekken"] = count(data, by=by, **tokens)
    descriptors = {
        t: {g: describe(c) for g, c in found.items() if c.n_tokens >= FEWEST_TOKENS}
        for t, found in counted.items()
    }
    classes = _classes(pairs, options.get("metadata")) if by == "file" else {}
    groups = dict(zip(pairs, results, strict=True))
    return LawsByGroup(by, groups, descriptors, classes, time.perf_counter() - started)


def _read(
    data: Data, by: str | None, limit: int, options: dict[str, Any]
) -> dict[str, tuple[Counts, Text | None]]:
    if isinstance(data, Counts | Text):
        refuse_reading_options(options | {"by": by})
        if limit < 1:
            raise UsageError("the limit must be at least 1")
        if isinstance(data, Counts):
            return {"": (data, None)}
        return {"": (data.counts, data if len(data) <= limit else data.stretch(0, limit))}
    if by is None:
        return {"": count_and_read(data, limit=limit, **options)}
    if not (groups := count_and_read(data, limit=limit, by=by, **options)):
        raise InputError("the sources hold no documents to group")
    return groups


def refuse_reading_options(options: dict[str, Any]) -> None:
    if unusable := {name for name, value in options.items() if value} - {"threads"}:
        raise UsageError(f"{min(unusable)} applies to files, not to text that is already read")


def _reference_texts(reference: Reference, like: Counts, options: dict[str, Any]) -> list[Text]:
    given: Any = [reference] if isinstance(reference, Text) else reference
    if isinstance(given, Sequence) and all(isinstance(text, Text) for text in given):
        texts = list(given)
    else:
        reading: Any = options | {"tokenizer": options.get("tokenizer") or like.tokenizer.name}
        texts = list(read(given, by="file", limit=_REFERENCE_TOKENS, **reading).values())
    if any(text.counts.tokenizer.identity != like.tokenizer.identity for text in texts):
        raise UsageError("the reference texts must be read with the same tokenizer as the text")
    return texts


def _classes(
    files: Iterable[str], table: str | os.PathLike[str] | None
) -> dict[str, dict[str, str]]:
    """The metadata's columns that sort the files into classes, such as work and language."""
    if table is None:
        return {}
    metadata = Metadata(os.fspath(table))
    rows = {name: metadata.row(name) or {} for name in files}
    columns = (name for name in metadata.columns if name not in ("file", "encoding"))
    found = {c: {name: row[c] for name, row in rows.items() if row.get(c)} for c in columns}
    return {c: values for c, values in found.items() if len(set(values.values())) < len(values)}
