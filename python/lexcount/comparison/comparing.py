"""`compare`: bring the texts to one length, and set them side by side."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any

from lexcount.comparison.contrasts import Contrast, compared, contrast
from lexcount.comparison.dealing import Deals
from lexcount.comparison.divergence import divergence
from lexcount.comparison.efficiency import Economy, Tokenizers
from lexcount.comparison.keywords import keywords
from lexcount.comparison.result import Comparison, Pair, Totals
from lexcount.comparison.sides import Side, drawn_at_random, load_sides, middle
from lexcount.comparison.vocabulary import JointVocabulary, overlap
from lexcount.data.corpus import Corpus, check_seed
from lexcount.data.counts import Counts
from lexcount.data.text import Text
from lexcount.errors import UsageError
from lexcount.laws.law import LawOptions
from lexcount.laws.registry import Law, choose_laws
from lexcount.parallel import parallel_map, using_threads
from lexcount.result import Line, Panel, Result, Skipped, attempt

Pairs = Sequence[tuple[int, int]]

LIMIT = 2_000_000
_MOST_PAIRS = 10
_MOST_WHOLE_TYPES = 3_000_000
_MOST_IMBALANCE = 30  # of lengths, for keywords: more of the longer text would add little


def compare(
    *sources: Any,
    tokenizer: Any = None,
    equal_length: bool = True,
    limit: int | None = None,
    only: str | Iterable[str] | None = None,
    fdr: float = 0.05,
    seed: int = 0,
    **options: Any,
) -> Comparison:
    """Compare two or more sources, or one source under a list of tokenizers.

    A source is a Text, a Counts, or anything that `lexcount.count` reads, whose keywords apply.
    A single list holds the sources, and a single dict names them too. Up to `limit` tokens of each
    (two million) are compared, cut to the shortest unless `equal_length` is false. `only` chooses
    laws, and `fdr` is the share of keywords that may be false.
    """
    if not 0 < fdr < 1:
        raise UsageError("the false discovery rate must lie between 0 and 1")
    limit = LIMIT if limit is None else limit
    if limit < 1:
        raise UsageError("the limit must be at least 1")
    check_seed(seed)
    laws = choose_laws(only)
    tokenizers = list(tokenizer) if isinstance(tokenizer, list | tuple) else [tokenizer]
    sides, empty = load_sides(sources, tokenizers or [None], limit, options)
    starts = [side.start for side in sides if side.start is not None]
    ordered = len(starts) == len(sides)
    if not ordered:
        # A random sample has more types than a stretch as long, so all are drawn alike.
        starts = [drawn_at_random(side.counts, limit, seed, i) for i, side in enumerate(sides)]
    length = min(map(len, starts)) if equal_length else None
    texts = [middle(start, length or len(start)) for start in starts]
    pairs = _pairs(sides)
    with using_threads(options.get("threads")):
        contrasts = _contrasts(laws, sides, texts, pairs, seed, ordered)
        vocabularies = parallel_map(partial(_pair, sides, starts, texts, fdr, seed), pairs)
    differ = any(isinstance(law, Contrast) and law.differing() for law in contrasts.values())
    economies = tuple(Economy.of(side.name, side.counts, side.words) for side in sides)
    return Comparison(
        sources=tuple(map(_totals, sides, texts)),
        length=length,
        significant=differ or any(pair.significant for pair in vocabularies),
        pairs=tuple(vocabularies),
        laws=contrasts,
        tokenizers=Tokenizers(economies) if len(set(map(_rule, sides))) > 1 else None,
        seed=seed,
        notes=_notes(sides, empty, length, limit, ordered),
        counts={side.name: side.counts for side in sides},
    )


def _rule(side: Side) -> str:
    return side.counts.tokenizer.identity


def _totals(side: Side, text: Text) -> Totals:
    whole = side.counts
    sizes = whole.n_tokens, whole.n_types, len(text), text.counts.n_types
    return Totals(side.name, whole.tokenizer.name, *sizes)


def _pairs(sides: Sequence[Side]) -> Pairs:
    """Those that share a source or a tokenizer; of many, those with the first."""
    every = list(combinations(range(len(sides)), 2))
    pairs = [
        (i, j)
        for i, j in every
        if sides[i].source == sides[j].source or _rule(sides[i]) == _rule(sides[j])
    ] or every
    return pairs if len(pairs) <= _MOST_PAIRS else [pair for pair in every if pair[0] == 0]


def _contrasts(
    laws: Sequence[Law],
    sides: Sequence[Side],
    texts: Sequence[Text],
    pairs: Pairs,
    seed: int,
    ordered: bool,
) -> dict[str, Contrast | Skipped]:
    def measure(law: Law, side: Side, text: Text) -> Result:
        if ordered or law.name in ("zipf", "diversity"):
            corpus = Corpus.of(text, seed=seed)
            return attempt(partial(law.measure, corpus, LawOptions(brief=True)))
        if law.name == "heaps":
            return _Growth(side.counts)
        return Skipped("this law needs the order of every text, which counts do not keep")

    found = parallel_map(
        lambda each: {law.name: measure(law, *each) for law in laws}, zip(sides, texts, strict=True)
    )
    results = {side.name: own for side, own in zip(sides, found, strict=True)}
    n_tests = max(sum(len(compared(result)) for result in own.values()) for own in found)
    named = [(sides[i].name, sides[j].name) for i, j in pairs]
    return {
        law.name: contrast(law, {n: own[law.name] for n, own in results.items()}, named, n_tests)
        for law in laws
    }


@dataclass(frozen=True)
class _Growth(Result):
    """Counts keep their growth curve, but cannot be cut to another's length to measure it."""

    counts: Counts

    def curves(self) -> list[Panel]:
        curve = Line(*self.counts.growth(), role="data")
        return [Panel([curve], "tokens read, n", "types seen, V", "xy")]


def _pair(
    sides: Sequence[Side],
    starts: Sequence[Text],
    texts: Sequence[Text],
    fdr: float,
    seed: int,
    pair: tuple[int, int],
) -> Pair:
    i, j = pair
    names, wholes = (sides[i].name, sides[j].name), (sides[i].counts, sides[j].counts)
    if _rule(sides[i]) != _rule(sides[j]):
        skipped = Skipped("the types of different tokenizers do not compare")
        return Pair(names, skipped, skipped, skipped)
    joint = JointVocabulary(texts[i].counts, texts[j].counts)
    deals = attempt(lambda: Deals((texts[i], texts[j]), joint, seed))
    small = sum(counts.n_types for counts in wholes) <= _MOST_WHOLE_TYPES
    whole = JointVocabulary(*wholes) if small else None
    apart = divergence(joint, deals if isinstance(deals, Deals) else None, whole, names)
    # A rate does not depend on length, so keywords need not give up the rest of the longer text.
    most = _MOST_IMBALANCE * min(len(starts[i]), len(starts[j]))
    first, second = middle(starts[i], most), middle(starts[j], most)
    wider = JointVocabulary(first.counts, second.counts)
    keys = attempt(
        lambda: keywords(wider, Deals((first, second), wider, seed), fdr, names), "Keywords"
    )
    return Pair(names, apart, keys, overlap(joint, names))


def _notes(
    sides: Sequence[Side], empty: Sequence[str], length: int | None, limit: int, ordered: bool
) -> tuple[str, ...]:
    notes = list(dict.fromkeys(f"{s.source}: {note}" for s in sides for note in s.counts.notes))
    if empty:
        notes.append(f"Left out, with no tokens to compare: {', '.join(empty)}.")
    if not ordered:
        notes.append(
            "Counts keep no order, so tokens are drawn at random from every source. The tests then "
            "assume independent tokens, and find more differences than they would in the texts."
        )
    elif cut := [side.name for side in sides if side.counts.n_tokens > limit]:
        notes.append(f"Only the first {limit:,} tokens of {', '.join(cut)} are drawn on.")
    if len(set(map(_rule, sides))) > 1:
        notes.append("Divergence, keywords and overlap apply only within one tokenizer.")
    if length is None:
        notes.append("The texts keep their own lengths, which alone makes most measures differ.")
    elif ordered and any(side.counts.n_tokens > length for side in sides):
        notes.append(f"Texts are compared at equal length, on their middle {length:,} tokens.")
    return tuple(notes)
