"""The baseline for a text: from the shipped table, or from windows of the user's own texts."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from lexcount.data.counts import Counts
from lexcount.data.table import Ranks
from lexcount.data.text import Text
from lexcount.errors import UnsupportedError, UsageError, keyword
from lexcount.laws.descriptors import describe
from lexcount.result import NORMAL_QUANTILE, Number, Result, Section

MEASURES = {"R": "R", "mape": "MAPE", "alpha": "cumulative α", "beta": "β"}
WINDOWS = 10
TABLE = "human.json"
POOLED = "all"
SHORTEST = 250
_BOOKS_REACH = 4  # the longest row stands for texts up to this many times as long
_FEWEST_WINDOWS = 3
_ENOUGH_WINDOWS = 40
_SHORTEST_REFERENCE = 100


@dataclass(frozen=True)
class HumanRange:
    """One measure over human windows. About 95% of them lie from `low` to `high`."""

    mean: float
    sd: float
    low: float
    high: float

    @classmethod
    def of(cls, mean: float, sd: float) -> HumanRange:
        return cls(mean, sd, max(mean - NORMAL_QUANTILE * sd, 0.0), mean + NORMAL_QUANTILE * sd)

    def __contains__(self, value: float) -> bool:
        return self.low <= value <= self.high


@dataclass(frozen=True)
class Baseline(Result):
    """Human text at one length. A measure that such short text cannot support is None."""

    name: str  # says what was measured, such as "7 English books, 2,000 tekken tokens at a time"
    tokenizer: str
    language: str | None  # None for the user's own reference texts
    length: int
    R: HumanRange
    mape: HumanRange | None
    alpha: HumanRange | None
    beta: HumanRange

    def section(self) -> Section:
        ranges = {label: getattr(self, measure) for measure, label in MEASURES.items()}
        return Section(
            "Human baseline",
            explanation="The mean over stretches of human text, and the range of 95% of them.",
            numbers=[Number(k, r.mean, (r.low, r.high), self.name) for k, r in ranges.items() if r],
        )


def windows(text: Text | Ranks, length: int, count: int = WINDOWS) -> list[Ranks]:
    """Evenly spaced stretches; none if the text is shorter than `length`.

    They leave out the first and last tenth where they can: a book opens with its contents.
    """
    spare = len(text) - length
    if spare < 0:
        return []
    margin = min(len(text) // 10, spare // 2)
    starts = np.unique(np.linspace(margin, spare - margin, count).astype(np.int64))
    ranks = text.ranks if isinstance(text, Text) else text
    return [ranks[start : start + length] for start in starts]


def measure(stretches: Sequence[Ranks]) -> dict[str, tuple[float, float]]:
    """The mean and standard deviation of each measure that most of the stretches support."""
    described = [describe(stretch) for stretch in stretches]
    summary = {}
    for name in MEASURES:
        values = [value for one in described if (value := getattr(one, name)) is not None]
        if 2 * len(values) > len(described):
            spread = float(np.std(values, ddof=1)) if len(values) > 1 else 0.0
            summary[name] = (float(np.mean(values)), spread)
    return summary


def human_baseline(
    length: int,
    *,
    tokenizer: str = "words",
    language: str = "en",
    reference: Text | Sequence[Text] | None = None,
) -> Baseline:
    """R, MAPE, α and β of human text `length` tokens long.

    Parameters
    ----------
    length : int
        The length of the text that will be set beside it, in tokens.
    tokenizer : str
        The shipped table covers "words" and "tekken".
    language : str
        A code or an English name from `languages()`; "all" pools them.
    reference : Text or list of Text, optional
        Your own texts, for any other tokenizer or language, in place of the shipped table.

    Returns
    -------
    Baseline
        Raises UnsupportedError where there is none for this length or tokenizer.

    Example
    -------
    >>> lexcount.human_baseline(2000, tokenizer="tekken", language="fr").R.mean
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
        f"choose from {', '.join(languages())}, or give texts with {keyword('reference')}"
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
            f"no human baseline ships for the tokenizer {tokenizer}; "
            f"give texts with {keyword('reference')}"
        )
    return _table()[tokenizer][code]


@cache
def _table() -> dict[str, dict[str, dict[str, Any]]]:
    """By tokenizer, then by language; `build.py` writes it."""
    table: dict[str, Any] = json.loads(files(__package__).joinpath(TABLE).read_text("utf-8"))
    return dict(table["tokenizers"])
