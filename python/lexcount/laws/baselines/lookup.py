"""Finding the baseline for a text: in the shipped table, or from the user's own texts."""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from lexcount.data.counts import Counts
from lexcount.data.text import Text
from lexcount.errors import UnsupportedError, UsageError
from lexcount.laws.baselines.windows import MEASURES, Baseline, HumanRange, measure, windows

TABLE = "human.json"
POOLED = "all"
SHORTEST = 250
_BOOKS_REACH = 4  # the longest row stands for texts up to this many times as long
_FEWEST_WINDOWS = 3
_ENOUGH_WINDOWS = 40
_SHORTEST_REFERENCE = 100


def human_baseline(
    length: int,
    *,
    tokenizer: str = "words",
    language: str = "en",
    reference: Text | Sequence[Text] | None = None,
) -> Baseline:
    """R, MAPE, α and β of human text `length` tokens long.

    The shipped table covers `words` and `tekken` in `languages()`; "all" pools them. For anything
    else give `reference` texts, read with the same tokenizer. Raises UnsupportedError where there
    is no baseline for this length or tokenizer.
    """
    if reference is not None:
        return _from_texts([reference] if isinstance(reference, Text) else reference, length)
    code, entry = language_code(language), _entry(tokenizer, language)
    lengths = entry["lengths"]
    if not SHORTEST <= length <= _BOOKS_REACH * lengths[-1]:
        raise UnsupportedError(
            f"the human baseline covers {SHORTEST} to {_BOOKS_REACH * lengths[-1]:,} tokens, "
            f"not {length:,}"
        )
    summary = {}
    for name in MEASURES:
        means, sds = np.array(entry[name], float).T  # a gap in the table becomes NaN
        mean, sd = (float(np.interp(np.log(length), np.log(lengths), v)) for v in (means, sds))
        if not np.isnan(mean):
            summary[name] = (mean, sd)
    used = min(length, lengths[-1])
    books = entry["books"][np.searchsorted(lengths, used)]
    source = f"{books} {'book' if books == 1 else 'books'} in {entry['name']}"
    return _baseline(source, tokenizer, code, used, summary)


def longest_length(tokenizer: str, language: str, reference: Text | Sequence[Text] | None) -> int:
    """The greatest length at which there is a baseline of exactly that length."""
    if reference is None:
        return int(_entry(tokenizer, language)["lengths"][-1])
    texts = [reference] if isinstance(reference, Text) else reference
    parts = [len(text) // n for text in texts for n in range(1, _FEWEST_WINDOWS + 1)]
    return max(sorted(parts)[-_FEWEST_WINDOWS] if parts else 0, _SHORTEST_REFERENCE)


def languages() -> dict[str, str]:
    """The shipped languages' names, by code."""
    return {code: entry["name"] for code, entry in _table()["words"].items()}


def language_code(language: str) -> str:
    """The code of a language given by its code or its English name."""
    for code, name in languages().items():
        if language.lower() in (code, name.lower()):
            return code
    raise UsageError(
        f"no human baseline ships for the language {language}; "
        f"choose from {', '.join(languages())}, or give texts with --reference"
    )


def likely_language(counts: Counts) -> str:
    """The shipped language whose commonest types are common in this text too, else "all"."""
    common = set(counts.types(100))
    shares = {
        code: np.mean([name in common for name in entry["commonest"]])
        for code, entry in _table().get(counts.tokenizer.name, {}).items()
        if code != POOLED
    }
    best = max(shares, key=shares.__getitem__, default=POOLED)
    return best if shares.get(best, 0) >= 0.4 else POOLED


def _from_texts(texts: Sequence[Text], length: int) -> Baseline:
    usable = [text for text in texts if len(text) >= length]
    if length < 2 or sum(len(text) // length for text in usable) < _FEWEST_WINDOWS:
        raise UnsupportedError(
            f"the reference texts must hold {_FEWEST_WINDOWS} separate stretches of "
            f"{length:,} tokens; the longest has {max(map(len, texts), default=0):,} tokens"
        )
    each = -(-_ENOUGH_WINDOWS // len(usable))
    stretches = [w for t in usable for w in windows(t, length, min(each, 2 * len(t) // length - 1))]
    source = f"{len(usable)} reference {'text' if len(usable) == 1 else 'texts'}"
    return _baseline(source, usable[0].counts.tokenizer.name, None, length, measure(stretches))


def _baseline(
    source: str,
    tokenizer: str,
    language: str | None,
    length: int,
    summary: dict[str, tuple[float, float]],
) -> Baseline:
    unit = "words" if tokenizer == "words" else f"{tokenizer} tokens"
    ranges = {name: HumanRange.of(*pair) for name, pair in summary.items()}
    name = f"{source}, {length:,} {unit} at a time"
    mape, alpha = ranges.get("mape"), ranges.get("alpha")
    return Baseline(name, tokenizer, language, length, ranges["R"], mape, alpha, ranges["beta"])


def _entry(tokenizer: str, language: str) -> dict[str, Any]:
    code = language_code(language)
    if tokenizer not in _table():
        raise UnsupportedError(
            f"no human baseline ships for the tokenizer {tokenizer}; give texts with --reference"
        )
    return _table()[tokenizer][code]


@cache
def _table() -> dict[str, dict[str, dict[str, Any]]]:
    """By tokenizer, then by language; `build.py` writes it."""
    table: dict[str, Any] = json.loads(files(__package__).joinpath(TABLE).read_text("utf-8"))
    return dict(table["tokenizers"])
