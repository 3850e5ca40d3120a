"""The laws that a full analysis runs, in the order of the report."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from lexcount.data.corpus import Corpus
from lexcount.data.text import Text
from lexcount.errors import UsageError
from lexcount.laws.correlation import LAW as CORRELATION
from lexcount.laws.diversity import LAW as DIVERSITY
from lexcount.laws.entropy import entropy
from lexcount.laws.heaps import LAW as HEAPS
from lexcount.laws.information import information
from lexcount.laws.law import Law
from lexcount.laws.menzerath import menzerath
from lexcount.laws.network import network
from lexcount.laws.recurrence import LAW as RECURRENCE
from lexcount.laws.taylor import LAW as TAYLOR
from lexcount.laws.zipf import LAW as ZIPF


def _text(corpus: Corpus) -> Text:
    corpus.require_order()
    return corpus.sample.text


def _data(corpus: Corpus) -> Any:
    return corpus.sample.text if corpus.ordered else corpus.counts


# sampled: these four

_MENZERATH = Law(
    "menzerath",
    "Menzerath–Altmann law",
    lambda c, o: menzerath(
        replace(_text(c), excerpt_bytes=c.excerpt.encode()) if c.ordered else c.counts,
        corpus=c.counts,
        lexicon=o.lexicon,
        hyphenation=o.hyphenation,
        wordnet=o.wordnet,
        encoding=o.lexicon_encoding,
        seed=c.seed,
    ),
)
_ENTROPY = Law("entropy", "Entropy scaling", lambda c, o: entropy(_text(c), seed=c.seed))
_INFORMATION = Law(
    "information", "Information content", lambda c, o: information(_text(c), seed=c.seed)
)
_NETWORK = Law("network", "Word network", lambda c, o: network(_text(c), span=o.span, seed=c.seed))

LAWS = [
    ZIPF,
    HEAPS,
    _MENZERATH,
    RECURRENCE,
    CORRELATION,
    _ENTROPY,
    _INFORMATION,
    TAYLOR,
    _NETWORK,
    DIVERSITY,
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
