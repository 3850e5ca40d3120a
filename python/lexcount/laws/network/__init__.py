"""Networks: words linked where they occur together form a small world with hubs."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from lexcount.data.corpus import Corpus, Limit
from lexcount.data.counts import Counts
from lexcount.data.table import Ints
from lexcount.data.text import Text
from lexcount.errors import LexcountError, UnsupportedError, UsageError, keyword
from lexcount.laws.law import Law, LawOptions, check_span
from lexcount.laws.network.graph import Edges, GraphStatistics, Links, count_links, graph_statistics
from lexcount.laws.network.graphml import graphml
from lexcount.laws.reporting import p_value
from lexcount.laws.sampling import (
    Brief,
    Tokens,
    against_control,
    bracketed,
    by_folds,
    direction,
    negligible,
    sample_note,
    text_and_shuffle,
    threads_for,
    tokens_of,
)
from lexcount.output import replacing
from lexcount.parallel import using_threads
from lexcount.printable import printable
from lexcount.result import (
    Cell,
    Estimate,
    Figure,
    Line,
    Mark,
    Measure,
    Number,
    Panel,
    Points,
    Result,
    Section,
    Table,
    hidden,
    number,
)
from lexcount.stats.estimates import INDEPENDENT_TYPES, Floats, Significance
from lexcount.stats.spectrum import Spectrum
from lexcount.stats.tails import bootstrap_tail, fit_tail

if TYPE_CHECKING:
    import igraph

_FEWEST_TOKENS = 100
_TAIL_FROM = 5  # times the span: past the degrees of the words seen once or twice
_REPLICAS = 199
_DEGREE_AXES = "degree, k", "share of words with degree ≥ k"
_TITLE = "Word network"
_EXPLANATION = (
    "Words are linked where they occur side by side, and a word's degree is its number of links. "
    "The network is a small world if few steps part two words (path length) and a word's "
    "neighbours are often linked (clustering). Word frequencies alone can make it one."
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Network(Result, GraphStatistics):
    """The co-occurrence graph, beside that of shuffled text and a random graph of its size."""

    law = "network"

    span: int
    degree_exponent: Estimate | None  # of P(k) ∝ k^−g, from degree 5·span up
    degree_test: Significance | None
    shuffled: GraphStatistics
    link_change: Estimate  # links over the shuffle's, less 1
    random_clustering: float  # of an Erdős–Rényi graph
    random_path_length: float
    tokens: int
    corpus_tokens: int = hidden()
    edges: Edges = hidden()
    weights: Ints = hidden()
    counts: Counts = hidden()  # of the tokens that were read

    def graph(self) -> igraph.Graph:
        """The network in igraph, which has to be installed apart.

        Node r is rank r of `counts`, with a `name` and a `count`. Edges have a `weight`.
        """
        try:
            import igraph
        except ModuleNotFoundError as error:
            raise LexcountError(
                "graph() needs igraph, which is under the GPL and so is not installed with "
                "lexcount; run: pip install igraph"
            ) from error
        # igraph would turn an array into a list of lists, which takes four times as long.
        ends = zip(self.edges[:, 0].data, self.edges[:, 1].data, strict=True)
        graph = igraph.Graph(self.n_nodes, ends)
        graph.vs["name"] = [printable(name) for name in self.counts.types()]
        graph.vs["count"] = self.counts.frequencies.tolist()
        graph.es["weight"] = self.weights.tolist()
        return graph

    def write_graphml(self, path: str | os.PathLike[str]) -> None:
        """Write the nodes and edges of `graph()` as GraphML. This needs no other package."""
        with replacing(path) as file:
            file.writelines(graphml(self.counts, self.edges, self.weights))

    @property
    def verdict(self) -> str:
        steps, clustering = self.path_length.value, self.clustering.value
        small = clustering > 3 * self.random_clustering and steps < 1.5 * self.random_path_length
        shape = "a small world" if small else "not a small world"
        found = f"The network is {shape}: words lie {steps:,.1f} steps apart"
        if np.isfinite(clustering + self.shuffled.clustering.value):
            found += (
                f", and clustering is {clustering:.2f} ({self.shuffled.clustering.value:.2f} "
                f"shuffled, {self.random_clustering:.2g} in a random graph)"
            )
        change = self.link_change
        if negligible(change, 1):
            return f"{found}. Word order changes the number of links by under 1%."
        shown = bracketed(change, "+.1%")
        if direction(change) == 0:
            return f"{found}. Word order has no clear effect on the number of links: {shown}."
        return f"{found}. Word order changes the number of links by {shown}."

    def measured(self) -> list[Measure]:
        plain = {
            "mean_degree": self.mean_degree,
            "transitivity": self.transitivity,
            "assortativity": self.assortativity,
        }
        return [
            *_compared(self, self.degree_exponent, self.path_length),
            Measure("link_change", "links against the shuffle's", self.link_change, True),
            *(
                Measure(name, name.replace("_", " "), Estimate(value, tokens=self.tokens), True)
                for name, value in plain.items()
            ),
        ]

    def curves(self) -> list[Panel]:
        return _curves(self)

    def section(self) -> Section:
        def column(graph: GraphStatistics) -> list[Cell]:
            estimates = graph.clustering, graph.path_length
            measured = [number("", estimate.value, estimate.interval) for estimate in estimates]
            return [graph.n_edges, *measured, graph.transitivity, graph.assortativity]

        names = ["edges", "clustering", "path length", "transitivity", "assortativity"]
        chance = self.random_clustering
        random = [self.n_edges, chance, self.random_path_length, chance, 0]
        rows = list(zip(names, column(self), column(self.shuffled), random, strict=True))
        shown = "clustering", "degree_exponent", "link_change", "mean_degree"
        numbers = [measure.number() for measure in self.measured() if measure.name in shown]
        numbers.append(number("nodes", self.n_nodes))
        if test := self.degree_test:
            numbers.append(
                Number("largest miss of the degrees' power law", test.value, format=".1%")
            )
            numbers.append(p_value("p of a power law", test, detail=True))
        return Section(
            _TITLE,
            explanation=_EXPLANATION,
            verdict=self.verdict,
            numbers=numbers,
            tables=[Table("The graph", ["measure", "text", "shuffled", "random graph"], rows)],
            figures=[Figure("network", self._panels(), "Degrees, and clustering by degree.")],
            notes=[
                *sample_note(self.tokens, self.corpus_tokens),
                "Transitivity is the share of all pairs of neighbours that are linked. "
                "Assortativity is the correlation of the degrees at a link's ends. The shuffle "
                "puts each document's tokens in random order. The random graph has as many nodes "
                "and links as the text's.",
            ],
        )

    def _panels(self) -> list[Panel]:
        (k, share, clustering), control = _by_degree(self), _by_degree(self.shuffled)
        degrees: list[Mark] = [
            Points(k, share, "text"),
            Points(*control[:2], "shuffled", role="control"),
        ]
        if self.degree_exponent:
            tail, g = k >= _TAIL_FROM * self.span, self.degree_exponent.value
            line = share[tail][0] * ((k[tail] - 0.5) / (k[tail][0] - 0.5)) ** (1 - g)
            degrees.append(Line(k[tail], line, f"exponent {g:.2f}"))
        local = [Points(k, clustering, "text"), Points(*control[::2], "shuffled", role="control")]
        return [
            Panel(degrees, *_DEGREE_AXES, log="xy"),
            Panel(local, "degree, k", "mean clustering", log="xy"),
        ]


def _by_degree(graph: GraphStatistics) -> tuple[Floats, Floats, Floats]:
    nodes = np.bincount(graph.degrees)
    k = np.flatnonzero(nodes)
    share = np.cumsum(nodes[::-1])[::-1] / graph.n_nodes
    return (
        k.astype(float),
        share[k],
        np.bincount(graph.degrees, graph.local_clustering)[k] / nodes[k],
    )


def network(
    text: Corpus | Text,
    *,
    span: int = 1,
    sources: int | None = None,
    limit: Limit | None = None,
    join: bool | None = None,
    seed: int | None = None,
    threads: int | None = None,
    replicas: int | None = None,
) -> Network:
    """Measure the graph that links each two different words that occur together in a document.

    Parameters
    ----------
    text
        From `lexcount.read` or `lexcount.read_corpus`.
    span
        How many tokens apart two words may be, from 1 to 10.
    sources
        How many starting words estimate the path length; as many as there are types make it
        exact. By default it is exact in a small graph, and else from 48 words.
    limit
        The size of the sample, drawn from across the text; 5 million tokens by default. With
        "all", every token is read, through tables on disk.
    join
        Whether the documents are parts of one text.
    seed
        Chooses the sample, its folds, the shuffle and the starting words; 0 by default.
    threads
        All cores by default. They change no number.
    replicas
        How many simulations test the power law of the degrees; 199 by default, and 0 for no test.

    Returns
    -------
    Network
        `clustering`, `path_length`, `degree_exponent` and more. `shuffled` has the same measures
        for the control, and `write_graphml` exports the graph.

    Example
    -------
    >>> result = lexcount.network(lexcount.read("moby.txt"))
    >>> round(result.clustering.value, 2)
    0.45
    """
    check_span(span)
    if sources is not None and sources < 8:
        raise UsageError(f"{keyword('sources')} must be at least 8")
    corpus, tail_from = Corpus.of(text, seed=seed, limit=limit, join=join), _TAIL_FROM * span
    with using_threads(threads):
        sample = tokens_of(corpus, _FEWEST_TOKENS)

        def measure(shuffled: bool) -> tuple[GraphStatistics, Links]:
            links = count_links(sample, span, shuffled)
            return graph_statistics(sample, links, tail_from, sources, corpus.seed), links

        with using_threads(threads_for(sample)):
            (own, links), (control, _) = text_and_shuffle(sample, measure)
            exponent, test = _degree_exponent(sample, own, tail_from), None
            if exponent and replicas != 0:
                with suppress(UnsupportedError):
                    test, _ = bootstrap_tail(
                        Spectrum.of(own.degrees),
                        tail_from,
                        replicas=replicas or _REPLICAS,
                        seed=corpus.seed,
                        null_model=INDEPENDENT_TYPES,
                    )
    steps = np.log(own.n_nodes) / np.log(own.mean_degree) if own.mean_degree > 1 else np.nan
    return Network(
        **vars(own),
        span=span,
        degree_exponent=exponent,
        degree_test=test,
        shuffled=control,
        link_change=_link_change(sample, own, control),
        random_clustering=own.mean_degree / (own.n_nodes - 1),
        random_path_length=max(steps, 1),
        tokens=sample.n_tokens,
        corpus_tokens=corpus.n_tokens,
        edges=links.edges,
        weights=links.weights,
        counts=sample.counts,
    )


def _link_change(sample: Tokens, own: GraphStatistics, control: GraphStatistics) -> Estimate:
    with np.errstate(divide="ignore", invalid="ignore"):
        on_halves = np.log(own.on_halves.degrees / control.on_halves.degrees)
    ratio = own.n_edges / control.n_edges
    interval = against_control(sample, np.log(ratio), on_halves).interval
    return Estimate(ratio - 1, interval and interval.mapped(np.expm1), sample.n_tokens)


def _degree_exponent(sample: Tokens, graph: GraphStatistics, tail_from: int) -> Estimate | None:
    try:
        fit = fit_tail(Spectrum.of(graph.degrees), tail_from)
    except UnsupportedError:
        return None
    # Only the halves' differences count, so the continuous approximation serves for them.
    halves = graph.on_halves
    with np.errstate(divide="ignore", invalid="ignore"):
        on_halves = 1 / (halves.log_tail / halves.tail - np.log(tail_from - 0.5))
    return by_folds(sample, float(fit.exponent), on_halves, halves.tail.mean() / float(fit.size))


def _compared(graph: GraphStatistics, exponent: Estimate | None, steps: Estimate) -> list[Measure]:
    found = {"clustering": graph.clustering, "degree_exponent": exponent, "path_length": steps}
    return [
        Measure(name, name.replace("_", " "), own, True, True) for name, own in found.items() if own
    ]


def _curves(graph: GraphStatistics) -> list[Panel]:
    return [Panel([Points(*_by_degree(graph)[:2])], *_DEGREE_AXES, log="xy")]


def _measure(corpus: Corpus, options: LawOptions) -> Result:
    if not options.brief:
        return network(corpus, span=options.span, replicas=options.replicas)
    sample, tail_from = tokens_of(corpus, _FEWEST_TOKENS), _TAIL_FROM * options.span
    links = count_links(sample, options.span)
    graph = graph_statistics(sample, links, tail_from, None, corpus.seed)
    # The path length's interval is of its starting words, and says nothing of other texts.
    steps = replace(graph.path_length, interval=None)
    measures = _compared(graph, _degree_exponent(sample, graph, tail_from), steps)
    return Brief(_TITLE, _EXPLANATION, measures, _curves(graph))


LAW = Law("network", _TITLE, _measure, reads_tables=True)
