"""`compare`, and the `Comparison` that it gives."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from numpy.typing import DTypeLike

from lexcount.comparison.contrasts import Contrast
from lexcount.comparison.dealing import ALARM_RATE, DEALS, even_sample, unit_of
from lexcount.comparison.divergence import Divergence
from lexcount.comparison.efficiency import Economy, Tokenizers
from lexcount.comparison.keywords import Keywords
from lexcount.comparison.measuring import contrasts
from lexcount.comparison.pairs import Pair, compare_pair
from lexcount.comparison.phrases import Phrases
from lexcount.comparison.sources import Corpora, read_all
from lexcount.comparison.vocabulary import Overlap
from lexcount.counting.options import (
    BytesRead,
    Names,
    Path,
    budget_of,
    shared,
    with_shared_keywords,
)
from lexcount.data.corpus import Limit, check_sample_limit, check_seed
from lexcount.data.counts import Counts
from lexcount.errors import UsageError, keyword
from lexcount.laws.law import Law
from lexcount.laws.registry import choose_laws
from lexcount.machine import return_freed_memory
from lexcount.parallel import using_threads
from lexcount.result import EstimateRow, Result, Section, Skipped, Table, hidden
from lexcount.sources import sharing_field

_ALWAYS_GIVEN = ("divergence", "keywords", "overlap")
_FEWEST_DEALS, _MOST_DEALS = round(1 / ALARM_RATE) - 1, 20_000


@dataclass(frozen=True)
class SourceSize:
    name: str
    tokenizer: str
    documents: int
    tokens: int
    types: int
    compared_tokens: int  # for the measures that depend on length
    compared_types: int


@dataclass(frozen=True)
class Comparison(Result):
    """How sources differ. `divergence`, `keywords` and `overlap` are those of the first pair."""

    sources: tuple[SourceSize, ...]
    length: int | None  # of every text as compared; None if they keep their own lengths
    significant: bool  # whether a divergence, a keyword or a law's measure differs beyond chance
    pairs: tuple[Pair, ...]
    laws: dict[str, Contrast | Skipped]
    tokenizers: Tokenizers | None
    seed: int
    notes: tuple[str, ...]
    counts: dict[str, Counts] = hidden()

    @property
    def divergence(self) -> Divergence | Skipped:
        return self.pairs[0].divergence

    @property
    def keywords(self) -> Keywords | Skipped:
        return self.pairs[0].keywords

    @property
    def phrases(self) -> Phrases | Skipped | None:
        """With `ngram`: the phrases that each source over-uses."""
        return self.pairs[0].phrases

    @property
    def overlap(self) -> Overlap | Skipped:
        return self.pairs[0].overlap

    @property
    def verdict(self) -> str:
        laws = [law for law in self.laws.values() if isinstance(law, Contrast)]
        divergences = [p.divergence for p in self.pairs if isinstance(p.divergence, Divergence)]
        listed = [p.listed for p in self.pairs if not isinstance(p.listed, Skipped)]
        found = []
        if any(divergence.significant for divergence in divergences):
            found.append("the frequencies of their types")
        elif any(keywords.significant for keywords in listed):
            found.append("their phrases" if isinstance(listed[0], Phrases) else "their keywords")
        if n_differing := sum(bool(law.differing()) for law in laws):
            found.append(f"{n_differing} of the {len(laws)} laws compared")
        if found:
            blocks = any(keywords.unit == "blocks" for keywords in listed)
            subject = "These texts" if blocks else "They"
            return f"{subject} differ beyond chance in {' and in '.join(found)}."
        if not any(d.test for d in divergences) and not any(law.measures for law in laws):
            if not divergences and not self.laws:
                return "Nothing is tested, since the types of different tokenizers do not compare."
            return "There is too little text to tell a difference from chance."
        return (
            f"No difference is significant at the {ALARM_RATE:.0%} level, "
            "which does not show that there is none."
        )

    def estimate_rows(self) -> Iterator[EstimateRow]:
        for part in (*self.pairs, *self.laws.values(), *filter(None, [self.tokenizers])):
            yield from part.estimate_rows()

    def section(self) -> Section:
        pairs = [pair.section() for pair in self.pairs if isinstance(pair.divergence, Divergence)]
        parts = [
            *([self.tokenizers.section()] if self.tokenizers else []),
            *(pairs[0].parts if len(self.sources) == 2 and pairs else pairs),
            *(law.section() for law in self.laws.values()),
        ]
        columns = [
            "",
            "tokenizer",
            "documents",
            "tokens",
            "types",
            "tokens compared",
            "their types",
        ]
        rows = [list(vars(size).values()) for size in self.sources]
        return Section(
            "Comparison",
            verdict=self.verdict,
            tables=[Table("", columns, rows)],
            notes=self.notes,
            parts=parts,
        )


@with_shared_keywords
def compare(
    *sources: Any,
    only: str | Iterable[str] | None = None,
    equal_length: bool = True,
    limit: Limit | None = None,
    join: bool | None = None,
    fdr: float = 0.05,
    replicas: int | None = None,
    seed: int = 0,
    tokenizer: Any = None,
    keep_case: bool = False,
    ngram: int | None = None,
    field: Names | None = None,
    where: Names | None = None,
    by: Names | None = None,
    format: str | None = None,
    ids: bool = False,
    dtype: DTypeLike | None = None,
    encoding: str | None = None,
    errors: str = "strict",
    raw: bool = False,
    strip_gutenberg: bool | None = None,
    metadata: Path | None = None,
    documents: bool = False,
    threads: int | None = None,
    memory: int | str | None = None,
    spill_dir: Path | None = None,
    progress: BytesRead | None = None,
    checkpoint: Path | None = None,
    cluster: str | None = None,
    client: Any = None,
    shard_size: int | str | None = None,
) -> Comparison:
    """Compare two or more sources, or one source under several tokenizers.

    Keywords and `whole_bits` come from the exact counts of everything. Measures that depend on
    length use all of the smallest source, and an even sample of that size from each other one. The
    tests deal whole documents, or blocks of text where a source has fewer than five.

    Parameters
    ----------
    *sources
        Each is anything that `count` reads, or a `Text`, `Corpus` or `Counts`. A single list holds
        the sources, and a single dict names them too.
    only
        The laws to compare, such as `zipf,heaps`. The divergence, the keywords and the overlap are
        always given, and `keywords` asks for nothing more.
    equal_length
        If false, every source keeps its own length, which alone makes most measures differ.
    limit
        The size of the sample for the laws that cannot stream: by default 5 million tokens.
        With "all", entropy, information content and the network read every token that is compared.
    fdr
        The share of the significant keywords that may be false.
    replicas
        How many random deals a test makes: by default 499, and at least 99.
    tokenizer
        What counts as a token, as for `count`; or a list of tokenizers to compare.
    by
        Compares each `file`, or the rows with each value of a field.

    Returns
    -------
    Comparison
        With a `verdict`, the `divergence`, `keywords` and `overlap`, and each of the `laws`. In
        `estimates()`, the `group` is a source, or two joined by a minus sign.

    Examples
    --------
    >>> result = lexcount.compare({"Melville": "moby.txt", "Twain": "tom.txt"})
    >>> result.divergence.bits, result.keywords.of(1)[0].type
    >>> lexcount.compare("crawl/", "filtered/", only="keywords").keywords.strongest[:10]
    >>> lexcount.compare("model.jsonl", "human.jsonl", ngram=4).phrases.of(0, 10)
    """
    options = shared(locals())
    options.pop("tokenizer", None)
    n_deals = DEALS if replicas is None else replicas
    _check(fdr, n_deals)
    check_seed(seed)
    check_sample_limit(limit)
    laws = _chosen_laws(only)
    tokenizers = list(tokenizer) if isinstance(tokenizer, list | tuple) else [tokenizer]
    settings = {"seed": seed, "limit": limit, "join": join}
    settings = {name: value for name, value in settings.items() if value is not None}
    budget = budget_of(options)
    with using_threads(budget.threads):
        with sharing_field(field):
            read = read_all(sources, tokenizers or [None], by, ngram, settings, options)
        corpora, pairs = read.by_name, read.pairs()
        ngram = next(iter(corpora.values())).counts.ngram
        laws = laws if only is not None else choose_laws(None, ngram)
        length = min(own.n_tokens for own in corpora.values()) if equal_length else None
        unit = unit_of([*corpora.values()])
        samples = {
            name: even_sample(corpus, length or corpus.n_tokens, unit, number)
            for number, (name, corpus) in enumerate(corpora.items())
        }
        vocabularies = tuple(
            compare_pair(pair, corpora, samples, fdr=fdr, n_deals=n_deals, budget=budget)
            for pair in pairs
        )
        return_freed_memory()
        found = contrasts(laws, corpora, samples, pairs, budget.held_bytes)
    sizes, economies = [], []
    for name, corpus in corpora.items():
        whole, sample = corpus.counts, samples[name]
        totals = whole.tokenizer.name, corpus.n_documents, whole.n_tokens, whole.n_types
        sizes.append(SourceSize(name, *totals, sample.n_tokens, sample.n_types))
        words = read.words.get(read.origins[name])
        economies.append(Economy.of(name, whole, words, read.lost.get(name)))
    differ = any(isinstance(law, Contrast) and law.differing() for law in found.values())
    shows_tokenizers = len({*read.tokenizers.values()}) > 1 or any(
        e.unknown_share for e in economies
    )
    return Comparison(
        sources=tuple(sizes),
        length=length,
        significant=differ or any(pair.significant for pair in vocabularies),
        pairs=vocabularies,
        laws=found,
        tokenizers=Tokenizers(tuple(economies)) if shows_tokenizers and ngram == 1 else None,
        seed=seed,
        notes=tuple(_notes(read, length, bool(laws), limit is not None)),
        counts={name: corpus.counts for name, corpus in corpora.items()},
    )


def _check(fdr: float, n_deals: int) -> None:
    if not 0 < fdr < 1:
        raise UsageError(f"the false discovery rate, {keyword('fdr')}, must lie between 0 and 1")
    if not (isinstance(n_deals, Integral) and _FEWEST_DEALS <= n_deals <= _MOST_DEALS):
        raise UsageError(
            f"{keyword('replicas')} must be a whole number from {_FEWEST_DEALS}, the fewest that "
            f"can show a difference at the {ALARM_RATE:.0%} level, to {_MOST_DEALS:,}"
        )


def _chosen_laws(only: str | Iterable[str] | None) -> list[Law]:
    if only is None:
        return choose_laws(None)
    names = {n.strip().lower() for n in (only.split(",") if isinstance(only, str) else only)} - {""}
    laws = names - {*_ALWAYS_GIVEN}
    return choose_laws(laws) if laws or not names else []


def _notes(read: Corpora, length: int | None, with_laws: bool, limit_given: bool) -> Iterator[str]:
    corpora = read.by_name
    own = (f"{read.origins[n]}: {note}" for n, c in corpora.items() for note in c.counts.notes)
    yield from dict.fromkeys(own)
    if (ngram := next(iter(corpora.values())).counts.ngram) > 1:
        yield f"The tokens and types here are {ngram}-grams."
    if read.empty:
        yield f"Left out, with no tokens to compare: {', '.join(read.empty)}."
    unit = unit_of([*corpora.values()])
    if unit == "tokens":
        yield (
            "Counts keep no order, so the tests assume independent tokens, and find more "
            "differences than they would in the texts."
        )
    elif unit == "blocks":
        yield (
            "Where a source has fewer than five documents, the tests deal equal blocks of text. "
            "The result is then about these texts, and is no evidence about their authors."
        )
    if len({*read.tokenizers.values()}) > 1:
        yield "Divergence, keywords and overlap apply only within one tokenizer."
    if len({c.counts.tokenizer.identity for c in corpora.values()}) > len(
        {*read.tokenizers.values()}
    ):
        yield (
            "Some counts were saved under an earlier rule for words, so a word with a ligature, an "
            "invisible character or an unusual apostrophe may differ for that reason alone."
        )
    if length is None:
        yield "The texts keep their own lengths, which alone makes most measures differ."
    elif any(corpus.n_tokens > length for corpus in corpora.values()):
        yield f"Keywords use every token; what depends on length uses {length:,} of each source."
    limit = min(corpus.limit for corpus in corpora.values())
    if not with_laws or unit == "tokens":
        if limit_given:
            yield f"Nothing here reads the sample whose size {keyword('limit')} sets."
    elif (length or max(corpus.n_tokens for corpus in corpora.values())) > limit and not any(
        corpus.beyond_sample for corpus in corpora.values()
    ):
        yield f"Laws that cannot stream read a sample of {limit:,} tokens ({keyword('limit')})."
