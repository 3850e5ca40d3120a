"""The things compared: each source under each tokenizer, read and named."""

from __future__ import annotations

import hashlib
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import numpy as np

from lexcount.counting import count, count_and_read
from lexcount.counting.options import for_pass
from lexcount.data.counts import Counts
from lexcount.data.text import Text
from lexcount.errors import InputError, UsageError
from lexcount.laws.measuring import refuse_reading_options
from lexcount.sources import sharing_field
from lexcount.sources.file import public_name
from lexcount.stats.replicas import generator
from lexcount.tokenizers import Tokenizer

MOST_SIDES = 50


@dataclass(frozen=True, eq=False)
class Side:
    name: str
    source: str  # the same for one source under several tokenizers
    counts: Counts  # of all of it
    start: Text | None  # None for saved counts
    words: int | None = None  # by the default rule, where tokenizers are compared


def load_sides(
    sources: Sequence[Any], tokenizers: Sequence[Any], limit: int, options: dict[str, Any]
) -> tuple[list[Side], list[str]]:
    """Also the names of the groups that are left out because they hold no tokens."""
    named = _named(sources)
    _check_number(len(named) * len(tokenizers), at_least=1 if options.get("by") else 2)
    if all(isinstance(source, Text | Counts) for source in named.values()):
        refuse_reading_options(options | {"tokenizer": any(tokenizers)})
    if sum(isinstance(source, str) and source == "-" for source in named.values()) > 1:
        raise UsageError("standard input (-) can be read only once")
    with sharing_field(options.get("field")):
        sides = [
            side
            for name, source in named.items()
            for side in _read(name, source, tokenizers, limit, options, alone=len(named) == 1)
        ]
    _check_number(len(sides), at_least=2)
    kept = [side for side in sides if side.counts.n_tokens]
    empty = [side.name for side in sides if not side.counts.n_tokens]
    if empty and (len(kept) < 2 or not options.get("by")):
        raise InputError(f"{empty[0]} holds no tokens to compare")
    return kept, empty


def _check_number(sides: int, at_least: int) -> None:
    if sides < at_least:
        raise UsageError("give two sources or groups to compare, or one source and two tokenizers")
    if sides > MOST_SIDES:
        raise UsageError(
            f"at most {MOST_SIDES} texts compare at once, not {sides:,}; try laws --by"
        )


def _read(
    name: str,
    source: Any,
    tokenizers: Sequence[Any],
    limit: int,
    options: dict[str, Any],
    alone: bool,
) -> Iterator[Side]:
    several = len(tokenizers) > 1
    if isinstance(source, Text | Counts):
        if several:
            raise UsageError("to compare tokenizers give files, not a Text or Counts")
        if isinstance(source, Text):
            yield Side(
                name,
                name,
                source.counts,
                source if len(source) <= limit else source.stretch(0, limit),
            )
        else:
            yield Side(name, name, source, None)
        return
    if several and _is_stream(source):
        raise UsageError(
            "each tokenizer reads the text again, which a pipe cannot give; use a file"
        )

    def by_group(found: Any) -> dict[str | None, Any]:
        if not isinstance(found, dict):
            return {None: found}
        _check_number(len(found), at_least=1)
        labels = _shortened(found) if options.get("by") == "file" else found
        return dict(zip(labels, found.values(), strict=True))

    def options_for(label: str) -> dict[str, Any]:
        return for_pass(options, hashlib.sha256(ascii((name, label)).encode()).hexdigest()[:16])

    words = {}
    if several:
        plain: Any = options_for("words") | {"strip_gutenberg": _strips(options)}
        words = by_group(count(source, **plain))
    for tokenizer, label in zip(tokenizers, _distinct(list(map(_label, tokenizers))), strict=True):
        found = count_and_read(source, limit=limit, tokenizer=tokenizer, **options_for(label))
        for group, (counts, start) in by_group(found).items():
            origin = name if group is None else group if alone else f"{name}: {group}"
            shown = (
                origin if not several else label if alone and not group else f"{origin}, {label}"
            )
            n_words = words[group].n_tokens if group in words else None
            yield Side(shown, origin, counts, start, n_words)


def _strips(options: dict[str, Any]) -> bool:
    return options.get("strip_gutenberg") is not False


def _is_stream(source: Any) -> bool:
    if not isinstance(source, str | os.PathLike):
        return False
    kept = os.path.isfile(source) or os.path.isdir(source)
    return source == "-" or (os.path.exists(source) and not kept)


def _label(tokenizer: Any) -> str:
    return tokenizer.info.name if isinstance(tokenizer, Tokenizer) else str(tokenizer or "words")


def _named(sources: Sequence[Any]) -> dict[str, Any]:
    """Sources by the user's names, or else by the shortest ends of their paths that differ."""
    if len(sources) == 1 and isinstance(sources[0], Mapping):
        return {str(name): source for name, source in sources[0].items()}
    if len(sources) == 1 and isinstance(sources[0], list | tuple):
        sources = sources[0]
    paths = [
        ("standard input" if s == "-" else public_name(os.fspath(s)))
        if isinstance(s, str | os.PathLike)
        else f"text {number}"
        for number, s in enumerate(sources, 1)
    ]
    return dict(zip(_shortened(paths), sources, strict=True))


def _shortened(files: Iterable[str]) -> list[str]:
    paths = [PurePath(file).parts or (".",) for file in files]
    names = []
    for path in paths:
        depth = 2 if "*" in path[-1] else 1
        while any(other != path and other[-depth:] == path[-depth:] for other in paths):
            depth += 1
        name = str(PurePath(*path[-depth:]))
        names.append(name.removesuffix(".txt") or name)
    return _distinct(names)


def _distinct(names: list[str]) -> list[str]:
    uses = Counter(names)
    return [f"{name} ({i})" if uses[name] > 1 else name for i, name in enumerate(names, 1)]


def middle(text: Text, length: int) -> Text:
    """The central `length` tokens: a book's opening is its table of contents."""
    start = (len(text) - length) // 2
    return text.stretch(start, start + length) if length < len(text) else text


def drawn_at_random(counts: Counts, length: int, seed: int, number: int) -> Text:
    """Up to `length` of the tokens, drawn without replacement, for when order is unknown."""
    rng = generator(seed, "random sample", number)
    # Keep a few more than needed, each by the toss of a coin, so that the table streams past.
    share = min(1.0, (length + 10 * np.sqrt(length) + 50) / counts.n_tokens)
    kept, row = [], 0
    for batch in counts.table.batches():
        rows = np.arange(row, row + len(batch), dtype=np.uint32)
        kept.append(np.repeat(rows, rng.binomial(batch.frequencies, share)))
        row += len(batch)
    ranks = rng.permutation(np.concatenate(kept))[:length]
    return Text(ranks, counts, np.array([0, len(ranks)])).stretch(0, len(ranks))
