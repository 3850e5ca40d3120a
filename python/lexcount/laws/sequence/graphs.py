"""The co-occurrence graph of a stream of tokens, and its statistics by igraph."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from lexcount.data.table import Ints
from lexcount.laws.sequence.stream import Stream, packed, run_starts
from lexcount.result import Estimate, Interval, hidden
from lexcount.stats.estimates import INDEPENDENT_TYPES, Floats
from lexcount.stats.replicas import generator

if TYPE_CHECKING:
    import igraph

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
    documents, parts = stream.document_numbers(), []
    for lag in range(1, span + 1):
        left, right = stream.ranks[:-lag], stream.ranks[lag:]
        linked = (left != right) & (documents[:-lag] == documents[lag:])
        parts.append(packed(np.maximum(left, right), np.minimum(left, right))[linked])
    keys = np.concatenate(parts) if span > 1 else parts[0]
    keys.sort()
    first = run_starts(keys)
    edges = np.column_stack([keys[first].astype(np.uint32), (keys[first] >> 32).astype(np.uint32)])
    return edges, np.diff(first, append=len(keys))


def to_igraph(n_nodes: int, edges: Edges) -> igraph.Graph:
    import igraph

    # igraph would turn an array into a list of lists, which takes four times as long.
    return igraph.Graph(n_nodes, zip(edges[:, 0].data, edges[:, 1].data, strict=True))


def graph_statistics(n_nodes: int, edges: Edges, sources: int | None, seed: int) -> GraphStatistics:
    graph = to_igraph(n_nodes, edges)
    degrees = np.bincount(edges.ravel(), minlength=n_nodes)
    local = np.array(graph.transitivity_local_undirected())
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
        path_length = Estimate(graph.average_path_length())
    else:
        path_length = _sampled_path_length(graph, _spread_sources(edges, degrees, sources, seed))
    return GraphStatistics(
        n_nodes=n_nodes,
        n_edges=len(edges),
        mean_degree=2 * len(edges) / n_nodes,
        clustering=clustering,
        transitivity=transitivity,
        path_length=path_length,
        assortativity=graph.assortativity_degree(),
        degrees=degrees,
        local_clustering=local,
    )


def _spread_sources(edges: Edges, degrees: Ints, size: int, seed: int) -> Ints:
    """A random node from each of `size` equal strata of reach, which predicts its distances."""
    reach = np.bincount(edges.ravel(), degrees[edges[:, ::-1].ravel()])
    order = np.argsort(reach, kind="stable")[np.count_nonzero(reach == 0) :]
    places = (np.arange(size) + generator(seed, "path sources").random(size)) / size
    return order[(places * len(order)).astype(np.int64)]


def _sampled_path_length(graph: igraph.Graph, sources: Ints) -> Estimate:
    totals = 1 / np.array(graph.closeness(sources.tolist(), normalized=False))
    component = np.array(graph.connected_components().membership)
    pairs = np.bincount(component)[component[sources]] - 1
    value = float(totals.sum() / pairs.sum())
    # Neighbouring strata are alike, so their differences show the noise within one.
    error = np.sqrt(np.mean(np.diff(totals - value * pairs) ** 2) / 2 / len(sources)) / pairs.mean()
    return Estimate(value, Interval.around(value, error, "a random sample of starting words"))
