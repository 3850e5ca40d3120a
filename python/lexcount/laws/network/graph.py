"""The co-occurrence graph of a stream of tokens, and its statistics."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lexcount import _core
from lexcount.data.table import Ints
from lexcount.laws.sequence.stream import Stream
from lexcount.result import Estimate, Interval, hidden
from lexcount.stats.blocks import block_edges
from lexcount.stats.estimates import INDEPENDENT_TYPES, Floats
from lexcount.stats.replicas import generator

Edges = NDArray[np.uint32]  # one row an edge: the ranks of its two words

_EXACT_PATH_STEPS = 2e7  # nodes × edges: up to here, paths are followed from every node
LARGE_GRAPH = 1_000_000  # edges


@dataclass(frozen=True, eq=False)
class GraphStatistics:
    """Of the graph without weights or directions."""

    n_nodes: int
    n_edges: int
    mean_degree: float
    clustering: Estimate  # the mean local coefficient, over nodes with two neighbours or more
    transitivity: float
    path_length: Estimate  # over connected pairs; exact where it has no interval
    assortativity: float
    degrees: Ints = hidden()  # by rank
    local_clustering: Floats = hidden()


def co_occurrences(stream: Stream, span: int) -> tuple[Edges, Ints]:
    """The pairs of different words within `span` tokens in one document, and each pair's count."""
    fold_edges, n_types = block_edges(len(stream)), len(stream.frequencies)
    ends, weights, _ = _core.count_links(
        stream.ranks, stream.document_offsets, fold_edges, n_types, span
    )
    return ends.reshape(-1, 2), weights


def graph_statistics(n_nodes: int, edges: Edges, sources: int | None, seed: int) -> GraphStatistics:
    graph = _core.Graph(n_nodes, edges)
    degrees, reach = graph.degrees(), graph.neighbours_degrees()
    triangles, _ = graph.triangles(np.zeros(len(edges), np.uint16), np.zeros(0, np.uint16), 2)
    with np.errstate(invalid="ignore"):
        local = 2 * triangles / (degrees * (degrees - 1.0))
    defined, wedges = local[degrees > 1], (degrees * (degrees - 1.0))[degrees > 1]
    clustering, transitivity = Estimate(np.nan), np.nan
    if len(defined):
        mean, error = float(defined.mean()), float(defined.std() / np.sqrt(len(defined)))
        clustering = Estimate(mean, Interval.around(mean, error, INDEPENDENT_TYPES))
        transitivity = float(np.average(defined, weights=wedges))
    if sources is None:
        sample = 48 if len(edges) < LARGE_GRAPH else 24
        sources = n_nodes if n_nodes * len(edges) <= _EXACT_PATH_STEPS else sample
    if sources >= np.count_nonzero(degrees):
        path_length = Estimate(_path_length(graph, np.flatnonzero(degrees)).value)
    else:
        path_length = _path_length(graph, _spread_sources(reach, sources, seed))
    return GraphStatistics(
        n_nodes=n_nodes,
        n_edges=len(edges),
        mean_degree=2 * len(edges) / n_nodes,
        clustering=clustering,
        transitivity=transitivity,
        path_length=path_length,
        assortativity=_assortativity(degrees, reach),
        degrees=degrees,
        local_clustering=local,
    )


def _assortativity(degrees: Ints, reach: Ints) -> float:
    """The correlation of the degrees at a link's two ends. `reach` sums a node's neighbours'."""
    mean = np.average(degrees, weights=degrees)
    variance = degrees @ (degrees - mean) ** 2
    return float((degrees - mean) @ (reach - mean * degrees) / variance) if variance else np.nan


def _spread_sources(reach: Ints, size: int, seed: int) -> Ints:
    """A random node from each of `size` equal strata of reach, which predicts its distances."""
    order = np.argsort(reach, kind="stable")[np.count_nonzero(reach == 0) :]
    places = (np.arange(size) + generator(seed, "path sources").random(size)) / size
    return order[(places * len(order)).astype(np.int64)]


def _path_length(graph: _core.Graph, sources: Ints) -> Estimate:
    pairs, totals = graph.distances(sources.astype(np.uint32))
    value = float(totals.sum() / pairs.sum())
    # Neighbouring strata are alike, so their differences show the noise within one.
    error = np.sqrt(np.mean(np.diff(totals - value * pairs) ** 2) / 2 / len(sources)) / pairs.mean()
    return Estimate(value, Interval.around(value, error, "a random sample of starting words"))
