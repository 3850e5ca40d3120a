"""The laws that a full analysis runs, in the order of the report."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from lexcount.data.counts import Counts
from lexcount.data.text import Text
from lexcount.errors import UnsupportedError, UsageError
from lexcount.laws.correlation import correlation
from lexcount.laws.diversity import diversity
from lexcount.laws.entropy import entropy
from lexcount.laws.heaps import heaps
from lexcount.laws.information import information
from lexcount.laws.menzerath import menzerath
from lexcount.laws.network import network
from lexcount.laws.options import LawOptions
from lexcount.laws.recurrence import recurrence
from lexcount.laws.sample import ORDER_LIMIT
from lexcount.laws.taylor import taylor
from lexcount.laws.zipf import zipf
from lexcount.result import Result

STRETCH = 20_000_000  # tokens that the laws of order read, unless the user says otherwise


@dataclass(frozen=True)
class Study:
    """What a law is given: the counts of everything and, unless they were saved, how it starts."""

    counts: Counts
    start: Text | None
    seed: int
    language: str | None
    reference: Sequence[Text] | None
    options: LawOptions = field(default_factory=LawOptions)

    @property
    def text(self) -> Text:
        if self.start is None:
            raise UnsupportedError("this law needs the order of the text, which counts do not keep")
        return self.start


@dataclass(frozen=True)
class Law:
    name: str  # the key in JSON, and for --only
    title: str
    measure: Callable[[Study], Result]
    stretch: int = STRETCH  # how many tokens it reads in order


def _with_baseline(law: Callable[..., Result]) -> Callable[[Study], Result]:
    return lambda s: law(
        s.counts, text=s.start, seed=s.seed, language=s.language, reference=s.reference
    )


def _diversity(study: Study) -> Result:
    return diversity(study.counts, text=study.start, seed=study.seed)


def _menzerath(s: Study) -> Result:
    lists = s.options
    return menzerath(
        s.start or s.counts,
        corpus=s.counts,
        lexicon=lists.lexicon,
        hyphenation=lists.hyphenation,
        wordnet=lists.wordnet,
        encoding=lists.lexicon_encoding,
        seed=s.seed,
    )


def _correlation(s: Study) -> Result:
    return correlation(s.text, s.options.word, letter=s.options.letter, seed=s.seed)


def _taylor(s: Study) -> Result:
    return taylor(s.start or s.counts, window=s.options.window, corpus=s.counts, seed=s.seed)


LAWS = [
    Law("zipf", "Zipf's law", _with_baseline(zipf), ORDER_LIMIT),
    Law("heaps", "Heaps' law", _with_baseline(heaps), ORDER_LIMIT),
    Law("menzerath", "Menzerath–Altmann law", _menzerath, ORDER_LIMIT),
    Law("recurrence", "Recurrence", lambda s: recurrence(s.text, s.options.word, seed=s.seed)),
    Law("correlation", "Long-range correlation", _correlation),
    Law("entropy", "Entropy scaling", lambda s: entropy(s.text, seed=s.seed)),
    Law("information", "Information content", lambda s: information(s.text, seed=s.seed)),
    Law("taylor", "Taylor's law", _taylor),
    Law("network", "Word network", lambda s: network(s.text, span=s.options.span, seed=s.seed)),
    Law("diversity", "Lexical diversity", _diversity, ORDER_LIMIT),
]


def choose_laws(only: str | Iterable[str] | None) -> list[Law]:
    """All laws, or those named in a list or a string such as "zipf,heaps"."""
    if only is None:
        return LAWS
    names = {n.strip().lower() for n in (only.split(",") if isinstance(only, str) else only)} - {""}
    known = [law.name for law in LAWS]
    if not names or names - set(known):
        problem = f"unknown law {min(names - set(known))!r}" if names else "no law is named"
        raise UsageError(f"{problem}; choose from {', '.join(known)}")
    return [law for law in LAWS if law.name in names]
