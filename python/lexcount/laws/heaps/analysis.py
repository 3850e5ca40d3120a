"""`heaps`: the growth curve's measures, with intervals, checks and a forecast."""

from __future__ import annotations

from collections.abc import Sequence

from lexcount.data.corpus import Corpus, Limit
from lexcount.data.counts import Counts
from lexcount.data.text import Text
from lexcount.laws.baselines.matching import baseline_options, match_human
from lexcount.laws.descriptors import measure_growth
from lexcount.laws.folds import FoldCounts
from lexcount.laws.frequencies import Frequencies, fold_collectors
from lexcount.laws.heaps import checks
from lexcount.laws.heaps.forecast import Forecast, Trend
from lexcount.laws.heaps.growth import (
    Curve,
    growth_in_random_order,
    growth_of_halves,
    halves_in_random_order,
    shape_fields,
)
from lexcount.laws.heaps.result import Heaps, RandomOrder
from lexcount.laws.law import STREAMING_LAW_BYTES, Law, LawOptions
from lexcount.parallel import using_threads
from lexcount.result import Skipped, attempt
from lexcount.stats.spectrum import rarefy

MANY_DOCUMENTS = 100  # from here on, their order is taken to be an accident of storage
_DOCUMENTS_SHOWN = 20_000
_LEFT_OUT = Skipped("only the measures were asked for")


def heaps(
    data: Corpus | Text | Counts,
    *,
    text: Text | None = None,
    language: str | None = None,
    genre: str | None = None,
    reference: Text | Sequence[Text] | None = None,
    limit: Limit | None = None,
    join: bool | None = None,
    seed: int | None = None,
    threads: int | None = None,
    replicas: int | None = None,
) -> Heaps:
    """Fit and test Heaps' law, and forecast the vocabulary.

    Parameters
    ----------
    data : Corpus, Text or Counts
        A Corpus or a Text keeps order, so its intervals allow for correlation. From 100 documents
        it also gets the curve in random document order, on which the verdict then rests.
    text : Text, optional
        The order of all the tokens that `data` counted.
    language : str, optional
        Chooses the human baseline for R. By default it is guessed from the commonest types.
    genre : str, optional
        Narrows that baseline to "fiction" or, in English, "non-fiction".
    reference : Text or list of Text, optional
        Your own texts, to serve as that baseline.
    limit : int, optional
        The size of the sample that is set beside the baseline. The curve rests on every token.
    join : bool, optional
        Whether the documents are parts of one text, whose order matters.
    seed : int, optional
        Decides the folds behind the intervals. By default a corpus's own, or 0.
    threads : int, optional
        By default all cores. It never changes the result.
    replicas : int, optional
        Taken as by every law. These tests are exact and simulate nothing, so it changes nothing.

    Returns
    -------
    Heaps
        `late_beta` is the exponent at the end of the curve, and `beta` that of the papers.

    Example
    -------
    >>> result = lexcount.heaps(lexcount.read("moby.txt"))
    >>> result.late_beta, result.vocabulary(1_000_000).n_types
    """
    with using_threads(threads):
        Corpus.of(data)  # refuses a bare array, which has no positions
        frequencies = Frequencies.of(data, text=text, seed=seed, limit=limit, join=join)
        return _heaps(frequencies, baseline_options(language, genre, reference))


def _heaps(frequencies: Frequencies, options: LawOptions) -> Heaps:
    frequencies.require_enough()
    assert frequencies.corpus is not None
    counts = frequencies.corpus.counts
    growth = measure_growth(counts.sorted_first_positions(), counts.n_tokens)
    curve, corpus = Curve(growth.n.astype(float), growth.types.astype(float)), frequencies.ordered
    many = corpus is not None and corpus.n_documents >= MANY_DOCUMENTS
    on_halves = growth_of_halves(frequencies, by_folds=many)
    halves = frequencies.halves
    by_half = [on_halves.slope_through_origin(), halves.seen(1) / halves.n_types]
    no_prefactor_margin, slope_margin = (
        float(frequencies.margins(x, of_types=True)) for x in by_half
    )
    if corpus is not None and many:
        random_order, trend = _in_random_order(corpus, frequencies, curve, on_halves)
        late = random_order.late_beta_interval
        slope_margin = late.high - random_order.late_beta if late else 0
    else:
        random_order, trend = None, Trend.of_text(frequencies.spectrum, curve)
    forecast = Forecast.of(frequencies, trend, slope_margin)
    documents = None
    if (
        counts.n_documents > 1
        and counts.document_tokens is not None
        and counts.document_types is not None
    ):
        some = slice(None, None, 1 + counts.n_documents // _DOCUMENTS_SHOWN)
        documents = counts.document_tokens[some], counts.document_types[some]
    return Heaps(
        **shape_fields(frequencies, curve, on_halves, growth.R),
        n_tokens=frequencies.n_tokens,
        n_types=frequencies.n_types,
        beta_no_prefactor=growth.beta_no_prefactor,
        beta_no_prefactor_interval=frequencies.interval(
            growth.beta_no_prefactor, no_prefactor_margin
        ),
        random_order=random_order,
        surge=checks.surge(counts),
        human=match_human("R", growth.R, frequencies.corpus, options, None),
        rivals=_LEFT_OUT
        if options.brief
        else attempt(lambda: checks.rivals(frequencies, curve, on_halves)),
        independent_words=checks.independent_words(frequencies, curve),
        zipf_relation=_LEFT_OUT
        if options.brief
        else attempt(lambda: checks.zipf_relation(frequencies, curve, on_halves)),
        tenfold=forecast.at(10 * frequencies.n_tokens),
        log_prefactor=growth.log_prefactor,
        forecast=forecast,
        documents=documents,
    )


def _in_random_order(
    corpus: Corpus, frequencies: Frequencies, given: Curve, on_halves: Curve
) -> tuple[RandomOrder, Trend]:
    passages = corpus.collect(FoldCounts.wanted_by(corpus)).passage_spectrum()
    curve, n_passages = growth_in_random_order(corpus, passages), len(corpus.lengths)
    new_over_old = float(passages.n_types / rarefy(passages, n_passages / 2, n_passages)[0] - 1)
    found = RandomOrder(
        **shape_fields(frequencies, curve, halves_in_random_order(corpus, on_halves), new_over_old),
        n_documents=corpus.n_documents,
        drift=checks.drift(given, curve, on_halves),
        n=curve.n,
        types=curve.types,
    )
    return found, Trend.of_documents(passages, n_passages)


def _measure(corpus: Corpus, options: LawOptions) -> Heaps:
    return _heaps(Frequencies.of(corpus), options)


LAW = Law(
    "heaps", "Heaps' law", _measure, fold_collectors, bytes_a_sampled_token=STREAMING_LAW_BYTES
)
