"""Networks: words linked where they occur together form a small world with hubs."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lexcount.data.corpus import Corpus
from lexcount.data.counts import Counts
from lexcount.data.table import Ints
from lexcount.data.text import Text
from lexcount.errors import LexcountError, UnsupportedError, UsageError
from lexcount.laws.law import Law, check_span
from lexcount.laws.network.graph import (
    Edges,
    GraphStatistics,
    co_occurrences,
    graph_statistics,
)
from lexcount.laws.network.graphml import graphml
from lexcount.laws.reporting import p_value
from lexcount.laws.sequence.stream import text_and_shuffle
from lexcount.output import replacing
from lexcount.parallel import parallel_map, using_threads
from lexcount.printable import printable
from lexcount.result import (
    Cell,
    Estimate,
    Figure,
    Interval,
    Line,
    Mark,
    Measure,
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
from lexcount.stats.tails import bootstrap_tail, exponent_error, fit_tail

if TYPE_CHECKING:
    import igraph

_FEWEST_TOKENS = 100
_TAIL_FROM = 5  # times the span: past the degrees of the words seen once or twice


@dataclass(frozen=True, eq=False, kw_only=True)
class Network(Result, GraphStatistics):
    """The co-occurrence graph, beside that of shuffled text and a random graph of its size."""

    law = "network"

    span: int
    degree_exponent: Estimate | None  # of P(k) ∝ k^−g, from degree 5·span up
    degree_test: Significance | None
    shuffled: GraphStatistics
    random_clustering: float  # of an Erdős–Rényi graph
    random_path_length: float
    edges: Edges = hidden()
    weights: Ints = hidden()
    counts: Counts = hidden()

    def graph(self) -> igraph.Graph:
        """Node r is the type of rank r, with a `name` and a `count`; edges have a `weight`."""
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
        graph.vs["name"] = [printable(name) for name in self.counts.types()]  # XML bars controls
        graph.vs["count"] = self.counts.frequencies.tolist()
        graph.es["weight"] = self.weights.tolist()
        return graph

    def write_graphml(self, path: str | os.PathLike[str]) -> None:
        with replacing(path) as file:
            file.writelines(graphml(self.counts, self.edges, self.weights))

    def measured(self) -> list[Measure]:
        found = {
            ("degree_exponent", "degree exponent"): self.degree_exponent,
            ("clustering", "clustering"): Estimate(self.clustering.value),
            ("path_length", "path length"): Estimate(self.path_length.value),
        }
        return [Measure(*names, own, True, True) for names, own in found.items() if own]

    def curves(self) -> list[Panel]:
        degrees = Points(*_by_degree(self)[:2])
        return [Panel([degrees], "degree, k", "share of words with degree ≥ k", log="xy")]

    def section(self) -> Section:
        def column(graph: GraphStatistics) -> list[Cell]:
            estimates = graph.clustering, graph.path_length
            measured = [number("", estimate.value, estimate.interval) for estimate in estimates]
            return [graph.n_edges, *measured, graph.transitivity, graph.assortativity]

        names = ["edges", "clustering", "path length", "transitivity", "assortativity"]
        chance = self.random_clustering
        random = [self.n_edges, chance, self.random_path_length, chance, 0]
        rows = list(zip(names, column(self), column(self.shuffled), random, strict=True))
        numbers = [number("mean degree", self.mean_degree), number("nodes", self.n_nodes)]
        if (exponent := self.degree_exponent) and self.degree_test:
            numbers.append(number("degree exponent", exponent.value, exponent.interval))
            numbers.append(p_value("p of a power law", self.degree_test, detail=True))
        return Section(
            "Word network",
            explanation="Words are linked where they occur side by side. A few hubs make paths "
            "short and neighbours linked, but word frequencies alone do much the same.",
            verdict=self.verdict,
            numbers=numbers,
            tables=[Table("The graph", ["measure", "text", "shuffled", "random graph"], rows)],
            figures=[Figure("network", self._panels(), "Degrees, and clustering by degree.")],
        )

    @property
    def verdict(self) -> str:
        small = (
            self.clustering.value > 3 * self.random_clustering
            and self.path_length.value < 1.5 * self.random_path_length
        )
        shape = "is a small world" if small else "is not a small world"
        change = self.n_edges / self.shuffled.n_edges - 1
        # Under shuffling a count of edges varies less than a Poisson count does.
        if abs(change) < 3 * np.sqrt(2 / self.shuffled.n_edges):
            return f"The network {shape}, and has about as many links as that of shuffled text."
        return (
            f"The network {shape}, with {abs(change):.0%} {'more' if change > 0 else 'fewer'} "
            f"links than that of shuffled text (clustering {self.clustering.value:.2f} against "
            f"{self.shuffled.clustering.value:.2f})."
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
            Panel(degrees, "degree, k", "share of words with degree ≥ k", log="xy"),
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
    replicas: int = 199,
    seed: int | None = None,
    threads: int | None = None,
) -> Network:
    """Link each two different words that lie within `span` tokens in one document.

    Path length is exact in a small graph, and else estimated from a sample of starting words.
    `sources` sets their number; as many as there are types make it exact.
    """
    check_span(span)
    if sources is not None and sources < 8:
        raise UsageError("sources must be at least 8")
    corpus = Corpus.of(text, seed=seed)
    corpus.require_order()
    with using_threads(threads):
        return _measure(corpus.sample.text, span, sources, replicas, corpus.seed)


LAW = Law(
    "network", "Word network", lambda c, o: network(c, span=o.span, replicas=o.replicas or 199)
)


def _measure(text: Text, span: int, sources: int | None, replicas: int, seed: int) -> Network:
    streams = text_and_shuffle(text, seed, least=_FEWEST_TOKENS)
    (edges, weights), (shuffled, _) = parallel_map(lambda one: co_occurrences(one, span), streams)
    if min(len(edges), len(shuffled)) < 2:
        raise UnsupportedError("needs different words side by side in a document")
    n_nodes = text.counts.n_types
    own, control = parallel_map(
        lambda one: graph_statistics(n_nodes, one, sources, seed), (edges, shuffled)
    )
    exponent, test = _degree_tail(own.degrees, _TAIL_FROM * span, replicas, seed)
    connected = own.mean_degree > 1
    return Network(
        **vars(own),
        span=span,
        degree_exponent=exponent,
        degree_test=test,
        shuffled=control,
        random_clustering=own.mean_degree / (n_nodes - 1),
        random_path_length=max(np.log(n_nodes) / np.log(own.mean_degree), 1)
        if connected
        else np.nan,
        edges=edges,
        weights=weights,
        counts=text.counts,
    )


def _degree_tail(
    degrees: Ints, lowest: int, replicas: int, seed: int
) -> tuple[Estimate | None, Significance | None]:
    spectrum, null = Spectrum.of(degrees), INDEPENDENT_TYPES
    try:
        fit = fit_tail(spectrum, lowest)
        test, _ = bootstrap_tail(spectrum, lowest, replicas=replicas, seed=seed, null_model=null)
    except UnsupportedError:
        return None, None
    exponent = float(fit.exponent)
    return Estimate(exponent, Interval.around(exponent, exponent_error(fit), null)), test
