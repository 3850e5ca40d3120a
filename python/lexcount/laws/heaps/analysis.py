"""`heaps`: the growth curve's measures, with intervals, checks and a forecast."""

from __future__ import annotations

from collections.abc import Sequence

from lexcount.data.corpus import Corpus
from lexcount.data.counts import Counts
from lexcount.data.text import Text
from lexcount.laws.baselines.matching import match_human
from lexcount.laws.descriptors import measure_growth
from lexcount.laws.frequencies import Frequencies, counts_of
from lexcount.laws.heaps import checks
from lexcount.laws.heaps.halves import curve_estimate, growth_on_halves
from lexcount.laws.heaps.result import Heaps
from lexcount.laws.heaps.vocabulary import vocabulary_at
from lexcount.laws.law import Law, LawOptions
from lexcount.result import attempt


def heaps(
    data: Counts | Text,
    *,
    text: Text | None = None,
    seed: int = 0,
    language: str | None = None,
    reference: Text | Sequence[Text] | None = None,
) -> Heaps:
    """Fit and test Heaps' law, and forecast the vocabulary.

    A Text gives intervals that allow for correlation; so does `text`, the start of what `data`
    counted. `language` or `reference` chooses the human baseline for R.
    """
    counts, sample = counts_of(data), Frequencies.of(data, text, seed)
    sample.require_enough()
    growth = measure_growth(counts.sorted_first_positions(), sample.n_tokens)
    halves = growth_on_halves(sample)
    no_prefactor = [half.beta_no_prefactor for half in halves]
    return Heaps(
        n_tokens=sample.n_tokens,
        n_types=sample.n_types,
        beta=growth.beta,
        beta_interval=curve_estimate(sample, growth.beta, [half.beta for half in halves]).interval,
        beta_no_prefactor=growth.beta_no_prefactor,
        beta_no_prefactor_interval=sample.interval(
            growth.beta_no_prefactor, no_prefactor, of_types=True
        ),
        R=growth.R,
        R_interval=sample.interval(growth.R, [half.R for half in halves], of_types=True),
        human=match_human("R", growth.R, sample, language, reference),
        rivals=attempt(lambda: checks.rivals(sample, growth, halves)),
        independent_words=checks.independent_words(sample, growth),
        zipf_relation=attempt(lambda: checks.zipf_relation(sample, growth, halves)),
        tenfold=vocabulary_at(sample, 10 * sample.n_tokens),
        log_prefactor=growth.log_prefactor,
        sample=sample,
    )


def _measure(corpus: Corpus, options: LawOptions) -> Heaps:
    return heaps(
        corpus.counts,
        text=corpus.sample.text if corpus.ordered else None,
        seed=corpus.seed,
        language=options.language,
        reference=options.reference,
    )


LAW = Law("heaps", "Heaps' law", _measure)
