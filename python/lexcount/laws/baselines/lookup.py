"""`human_baseline`: every measure's range, from the shipped table or the user's own texts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from lexcount.data.text import Text
from lexcount.laws.baselines.references import References
from lexcount.laws.baselines.stretches import LABELS, OF_ORDER
from lexcount.laws.baselines.table import (
    HumanRange,
    baseline_name,
    check_choice,
    genre_name,
    language_code,
    shipped_bands,
)
from lexcount.result import Number, Result, Section


@dataclass(frozen=True)
class Baseline(Result):
    """Human text at one length. A measure that such short text cannot support is None."""

    name: str  # such as "100 books of fiction in French, 2,000 tekken tokens at a time"
    tokenizer: str
    language: str | None  # None for the user's own reference texts, and so is `genre`
    length: int
    R: HumanRange
    mape: HumanRange | None
    alpha: HumanRange | None
    beta: HumanRange
    mattr: HumanRange | None = None
    mtld: HumanRange | None = None
    median_beta: HumanRange | None = None  # of recurrence
    gamma: HumanRange | None = None  # of the correlation of rare words
    taylor_alpha: HumanRange | None = None
    genre: str | None = None
    books: int = 0  # that are as long as `length`

    def section(self) -> Section:
        ranges = {label: getattr(self, measure) for measure, label in LABELS.items()}
        return Section(
            "Human baseline",
            explanation="The mean over stretches of human text, and the range of 95% of them.",
            numbers=[Number(k, r.mean, (r.low, r.high), self.name) for k, r in ranges.items() if r],
        )


def human_baseline(
    length: int,
    *,
    tokenizer: str = "words",
    language: str = "en",
    genre: str | None = None,
    reference: Text | Sequence[Text] | None = None,
) -> Baseline:
    """R, MAPE, α, β and the measures of order in human text `length` tokens long.

    Parameters
    ----------
    length : int
        The length of the text that will be set beside it, from 100 tokens up.
    tokenizer : str
        The shipped table covers "words" and "tekken".
    language : str
        A code or an English name, such as "ru" or "Russian"; "all" pools the languages.
    genre : str, optional
        "fiction", or in English "non-fiction". By default, all the books of the language.
    reference : Text or list of Text, optional
        Your own texts, for any other tokenizer, language or genre, in place of the shipped table.

    Returns
    -------
    Baseline
        Raises UnsupportedError where there is none for this length or tokenizer.

    Example
    -------
    >>> lexcount.human_baseline(2000, tokenizer="tekken", language="fr").R.mean
    """
    check_choice(language, genre, reference is not None)
    if reference is not None:
        return _from_texts(References(reference), length)
    bands = shipped_bands(tokenizer, language, genre)
    length = bands.nearest_length(length)
    return Baseline(
        baseline_name(bands.source(length), tokenizer, length),
        tokenizer,
        language_code(language),
        length,
        **{name: bands.range(name, length) for name in LABELS},  # type: ignore[arg-type]
        genre=genre_name(genre),
        books=bands.n_books(length),
    )


def _from_texts(references: References, length: int) -> Baseline:
    from lexcount.laws.registry import choose_laws  # the laws themselves load this package

    texts, ranges = references.usable(length), dict.fromkeys(LABELS)
    for law in None, *choose_laws(OF_ORDER):
        ranges |= references.ranges(length, law)
    tokenizer = texts[0].counts.tokenizer.name
    name = baseline_name(references.source(length), tokenizer, length)
    return Baseline(name, tokenizer, None, length, **ranges, books=len(texts))  # type: ignore[arg-type]
