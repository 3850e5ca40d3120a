"""The links between words, and the measures of the graph that they make."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexcount import _core
from lexcount.data.corpus import Corpus, Sample
from lexcount.data.table import Ints
from lexcount.errors import UnsupportedError
from lexcount.laws.ngram_tables import PARTS, room_left, sorted_ngrams
from lexcount.laws.sampling import Tokens, arrays, by_folds
from lexcount.result import Estimate, Interval, hidden
from lexcount.stats.blocks import halves
from lexcount.stats.estimates import Floats
from lexcount.stats.replicas import generator
from lexcount.storage.spill import Columns, SpillSpace, release_pages

Edges = NDArray[np.uint32]  # one row an edge: the ranks of its two words

_EXACT_PATH_STEPS = 2e7  # nodes × edges: up to here, paths are followed from every node
_PATH_SOURCES = 48
_NEIGHBOURS_AT_ONCE = 1 << 18
_FEWEST_LINKS_AT_ONCE = 1 << 20  # in the search for triangles
_HALVES = np.packbits(halves(), axis=1, bitorder="little").view("<u2").ravel()  # a bit a fold


class Links(NamedTuple):
    """The distinct pairs, by their higher rank and then by their lower."""

    edges: Edges
    weights: Ints
    folds: NDArray[np.uint16]  # a bit for each fold in which the pair occurs
    neighbours: NDArray[np.uint32] | None = None  # every node's, where the arrays are maps of files


class HalfGraphs(NamedTuple):
    """Sums over the nodes of the graph that each half of the sample makes on its own."""

    nodes: Floats
    degrees: Floats
    clustered: Floats  # nodes with two neighbours or more
    clustering: Floats
    tail: Floats  # nodes whose degree is in the tail that a power law is fitted to
    log_tail: Floats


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
    on_halves: HalfGraphs = hidden()


def count_links(sample: Tokens, span: int, shuffled: bool = False) -> Links:
    """The pairs of different words within `span` tokens of each other in one document."""
    if isinstance(sample, Sample):
        links = Links(*_core.count_links(arrays(sample, shuffled=shuffled), span))
    else:
        links = _links_in_files(sample, span, shuffled)
    if len(links.weights) < 2:
        raise UnsupportedError("needs different words side by side in a document")
    return links._replace(edges=links.edges.reshape(-1, 2))


def _links_in_files(corpus: Corpus, span: int, shuffled: bool) -> Links:
    spill, n_types = SpillSpace(corpus.spill_dir), corpus.counts.n_types
    with (
        sorted_ngrams(
            corpus, shuffled, 2, n_types, lambda out, batch, _: out.write_pairs(batch, span)
        ) as table,
        spill.in_use(),
    ):
        columns = Columns(0, spill)
        for part in PARTS:
            rows = _core.SortedNgramReader(table, part)
            while not rows.at_end:
                links, neighbours = rows.links(_NEIGHBOURS_AT_ONCE)
                found: tuple[NDArray[np.integer], ...] = (*links, neighbours)
                for name, values in zip(Links._fields, found, strict=True):
                    columns.append(name, values)
        return Links(
            columns.bytes("edges").view(np.uint32),
            columns.ints("weights"),
            columns.bytes("folds").view(np.uint16),
            columns.bytes("neighbours").view(np.uint32),
        )


def _graph(sample: Tokens, links: Links) -> _core.Graph:
    n_nodes = sample.counts.n_types
    if isinstance(sample, Sample) or links.neighbours is None:
        return _core.Graph(n_nodes, links.edges)
    # A link that is held takes 8 bytes, and a node under 200.
    at_once = min((room_left(sample) - 200 * n_nodes) / 16, len(links.edges))
    at_once = int(max(at_once, _FEWEST_LINKS_AT_ONCE))
    return _core.Graph(n_nodes, links.edges, links.neighbours, at_once, release_pages)


def graph_statistics(
    sample: Tokens, links: Links, tail_from: int, sources: int | None, seed: int
) -> GraphStatistics:
    n_nodes, n_edges, tokens = sample.counts.n_types, len(links.edges), sample.n_tokens
    graph = _graph(sample, links)
    degrees, reach = graph.degrees(), graph.neighbours_degrees()
    triangles, sums = graph.triangles(links.folds, _HALVES, tail_from)
    on_halves, wedges = HalfGraphs(*sums.T), degrees * (degrees - 1.0) / 2
    clustered = np.count_nonzero(wedges)
    with np.errstate(divide="ignore", invalid="ignore"):
        local = triangles / wedges
        # The noise of a mean over nodes falls with their number, not with the length of the text.
        clustering = by_folds(
            sample,
            local[degrees > 1].sum() / clustered,
            on_halves.clustering / on_halves.clustered,
            on_halves.clustered.mean() / clustered,
        )
        transitivity = float(triangles.sum() / wedges.sum())
    if sources is None:
        sources = n_nodes if n_nodes * n_edges <= _EXACT_PATH_STEPS else _PATH_SOURCES
    return GraphStatistics(
        n_nodes=n_nodes,
        n_edges=n_edges,
        mean_degree=2 * n_edges / n_nodes,
        clustering=clustering,
        transitivity=transitivity,
        path_length=Estimate(*_path_length(graph, reach, sources, seed), tokens),
        assortativity=_assortativity(degrees, reach),
        degrees=degrees,
        local_clustering=local,
        on_halves=on_halves,
    )


def _assortativity(degrees: Ints, reach: Ints) -> float:
    """The correlation of the degrees at a link's two ends. `reach` sums a node's neighbours'."""
    weights = degrees.astype(float)
    mean = weights @ weights / weights.sum()
    variance = weights @ (weights - mean) ** 2
    return float((weights - mean) @ (reach - mean * weights) / variance) if variance else np.nan


def _path_length(
    graph: _core.Graph, reach: Ints, size: int, seed: int
) -> tuple[float, Interval | None]:
    """From a random node in each of `size` equal strata of reach, which predicts its distances."""
    sources = np.flatnonzero(reach).astype(np.uint32)
    if sampled := size < len(sources):
        places = (np.arange(size) + generator(seed, "path sources").random(size)) / size
        by_reach = sources[np.argsort(reach[sources], kind="stable")]
        sources = by_reach[(places * len(sources)).astype(np.int64)]
    pairs, totals = graph.distances(sources)
    value = float(totals.sum() / pairs.sum())
    if not sampled:
        return value, None
    # Neighbouring strata are alike, so their differences show the noise within one.
    error = np.sqrt(np.mean(np.diff(totals - value * pairs) ** 2) / 2 / size) / pairs.mean()
    return value, Interval.around(value, error, "a random sample of starting words")
