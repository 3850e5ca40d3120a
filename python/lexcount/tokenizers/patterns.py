"""`regex:PATTERN`: each match in the normalised text is a token."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING

import numpy as np
import regex

from lexcount import _core
from lexcount.data.counts import TokenizerInfo
from lexcount.errors import InputError, UsageError
from lexcount.tokenizers.safe_cuts import never_matches
from lexcount.tokenizers.tokenizer import Tokenizer
from lexcount.tokenizers.words import word_identity

if TYPE_CHECKING:
    from lexcount.sources.batch import Batch, Bytes

GRACE_SECONDS = 10.0
_SLOWEST_CHARACTERS_A_SECOND = 50_000
_MAX_WRITTEN_OUT = 100_000
_MATCHES_AT_ONCE = 1 << 16
_MOST_CHARACTERS_AT_ONCE = 1 << 21
_WHITE_SPACE = "".join(filter(str.isspace, map(chr, range(0x3001))))


def pattern_tokenizer(source: str, keep_case: bool) -> Tokenizer:
    flags = 0 if keep_case else regex.IGNORECASE
    pattern = _compiled(source, flags)
    name = f"regex:{source}"
    info = TokenizerInfo(name, word_identity(name, keep_case), "words", path="regex")
    rebuild = partial(pattern_tokenizer, source, keep_case)
    if never_matches(source, _WHITE_SPACE, flags):
        engine = _core.WordTokenizer(_core.Cuts.WHITESPACE, keep_case)
        engine.match = partial(_match_lines, regex.compile(f"\n|(?:{source})", flags))
        return Tokenizer(info, engine, rebuild=rebuild)

    # A line end in a file may become any other, and a CRLF must stay whole.
    cuts = {"\r\n": rb"(?<=[^\r])[\r\n]", " ": rb"(?<=.) "}
    usable = [cut for separators, cut in cuts.items() if never_matches(source, separators, flags)]
    cutter = partial(_find_cut, regex.compile(b"|".join(usable) or rb"\A(?!)"))
    prepare = partial(_prepare, pattern, keep_case)
    return Tokenizer(
        info, _core.WordTokenizer(_core.Cuts.NONE, True), None, prepare, cutter, rebuild
    )


def _compiled(source: str, flags: int) -> regex.Pattern[str]:
    if not source:
        raise UsageError(r"regex: needs a pattern, such as regex:\w+")
    if _written_out_size(source) > _MAX_WRITTEN_OUT:
        raise UsageError(f"the pattern {source!r} requires over {_MAX_WRITTEN_OUT:,} repeats")
    try:
        pattern = regex.compile(source, flags)
    except (regex.error, RecursionError, ValueError, KeyError) as error:
        raise UsageError(f"the pattern {source!r} is not valid: {error}") from None
    if pattern.flags & regex.REVERSE:
        raise UsageError(f"the pattern {source!r} searches backwards, but tokens count forwards")
    return pattern


def _written_out_size(source: str) -> int:
    """The package compiles each required repeat apart, so nested ones multiply."""
    sizes, last = [0], 0  # of each open group, and of what a repeat would apply to
    for element in regex.finditer(r"\\[pPN]\{.*?\}|\\.|\[.+?\]|\{(\d{1,12})(?:,\d*)?\}|.", source):
        if element[0] == "(":
            sizes.append(0)
        elif element[1]:
            sizes[-1] += last * max(int(element[1]) - 1, 0)
        else:
            last = sizes.pop() if element[0] == ")" and len(sizes) > 1 else 1
            sizes[-1] += last
    return sum(sizes)


def _find_cut(cut: regex.Pattern[bytes], data: Bytes, start: int) -> int:
    found = cut.search(np.frombuffer(data, np.uint8).data, start)
    return found.start() if found else -1


@contextmanager
def _time_limit(characters: int) -> Iterator[float]:
    """Seconds that matching may take, far above what a pattern of linear time needs."""
    try:
        yield GRACE_SECONDS + characters / _SLOWEST_CHARACTERS_A_SECOND
    except (TimeoutError, MemoryError):
        raise InputError(
            "the pattern backtracks too much on this text; avoid nested repeats such as (a+)+, or "
            "make them possessive (a++)"
        ) from None


def _matches(pattern: regex.Pattern[str], text: str, seconds: float) -> Iterator[list[str]]:
    """In lists of bounded size."""
    if not pattern.groups and len(text) <= _MOST_CHARACTERS_AT_ONCE:
        yield pattern.findall(text, concurrent=False, timeout=seconds)
        return
    matches = pattern.finditer(text, concurrent=False, timeout=seconds)
    while tokens := [match[0] for match in islice(matches, _MATCHES_AT_ONCE)]:
        yield tokens


def _match_lines(pattern: regex.Pattern[str], lines: str) -> str:
    with _time_limit(len(lines)) as seconds:
        found = [*chain.from_iterable(_matches(pattern, lines, seconds))]
    return " ".join(found) + " "


def _prepare(pattern: regex.Pattern[str], keep_case: bool, batch: Batch) -> Batch:
    """The same documents, each with its tokens as its strings."""
    texts = _core.word_forms(batch.data, batch.offsets, keep_case)
    data, lengths, bounds = bytearray(), [np.zeros(1, np.int64)], [0]
    pending: list[str] = []

    def pack() -> None:  # a Python object for every token of a long document would not fit
        packed, offsets, _ = _core.pack_strings(iter(pending), sys.maxsize)
        data.extend(packed)
        lengths.append(np.diff(offsets))
        pending.clear()

    with _time_limit(sum(map(len, texts))) as seconds:
        deadline = time.process_time() + seconds
        for text in texts:
            left = max(deadline - time.process_time(), 1e-3)
            bounds.append(bounds[-1])
            for tokens in _matches(pattern, text, left):
                pending += tokens
                bounds[-1] += len(tokens)
                if len(pending) >= _MATCHES_AT_ONCE:
                    pack()
    pack()
    fields = np.array(bounds)
    documents = fields if batch.documents is None else fields[batch.documents]
    return replace(
        batch,
        data=data,
        offsets=np.cumsum(np.concatenate(lengths)),
        documents=documents,
        fields=fields,
    )
