"""The laws that a full analysis runs, in the order of the report."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from lexcount.counts import Counts
from lexcount.display import Result
from lexcount.errors import UnsupportedError, UsageError
from lexcount.laws.diversity import diversity
from lexcount.laws.heaps import heaps
from lexcount.laws.sample import ORDER_LIMIT
from lexcount.laws.zipf import zipf
from lexcount.text import Text

STRETCH = 20_000_000  # tokens that the laws of order read, unless the user says otherwise


@dataclass(frozen=True)
class Study:
    """What a law is given: the counts of everything and, unless they were saved, how it starts."""

    counts: Counts
    start: Text | None
    seed: int
    language: str | None
    reference: Sequence[Text] | None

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


LAWS = [
    Law("zipf", "Zipf's law", _with_baseline(zipf), ORDER_LIMIT),
    Law("heaps", "Heaps' law", _with_baseline(heaps), ORDER_LIMIT),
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
