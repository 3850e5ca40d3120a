import sys
from collections import Counter
from itertools import combinations, pairwise
from xml.etree import ElementTree

import igraph
import lexcount
import networkx
import numpy as np
import pytest
from lexcount import Corpus, Text
from lexcount.stats.blocks import halves
from scipy.sparse import csgraph


@pytest.mark.parametrize("span", [1, 3])
def test_agrees_with_plain_counting(opening, span):
    text = Text.from_ids(opening.ranks[:900], np.array([0, 400, 400, 401, 900]))
    text = Corpus.of(text).sample.text
    documents = np.split(text.ranks, text.document_offsets[1:-1])
    pairs = Counter(
        (min(a, b), max(a, b))
        for words in documents
        for i, a in enumerate(words.tolist())
        for b in words[i + 1 : i + 1 + span].tolist()
        if a != b
    )
    result = lexcount.network(text, span=span)
    assert dict(zip(map(tuple, result.edges.tolist()), result.weights, strict=True)) == pairs

    linked = np.zeros((text.counts.n_types,) * 2)
    linked[tuple(np.transpose(list(pairs)))] = 1
    linked += linked.T
    degrees = linked.sum(axis=0)
    closed, wedges = (linked @ linked * linked).sum(axis=0), degrees * (degrees - 1)
    distances = csgraph.shortest_path(linked)
    assert result.clustering.value == pytest.approx(
        np.mean(closed[wedges > 0] / wedges[wedges > 0])
    )
    assert result.transitivity == pytest.approx(closed.sum() / wedges.sum())
    connected = np.isfinite(distances) & (distances > 0)
    assert result.path_length.value == pytest.approx(distances[connected].mean())
    assert result.assortativity == pytest.approx(
        np.corrcoef(degrees[np.array(linked.nonzero())])[0, 1]
    )


def test_halves_equal_networkx_on_their_own_documents(rng):
    text = Text.from_ids(rng.integers(400, size=1600) ** 2 // 400, np.arange(0, 1601, 50))
    sample, result = Corpus.of(text).sample, lexcount.network(text)
    documents = sample.text.ranks.reshape(16, 2, 50)
    for half, folds in enumerate(halves()):
        graph = networkx.Graph()
        for words in documents[folds].reshape(-1, 50).tolist():
            graph.add_edges_from((a, b) for a, b in pairwise(words) if a != b)
        degrees = np.array([degree for _, degree in graph.degree])
        tail, clustering = degrees[degrees >= 5], sum(networkx.clustering(graph).values())
        expected = (
            len(graph),
            degrees.sum(),
            sum(degrees > 1),
            clustering,
            len(tail),
            np.log(tail).sum(),
        )
        assert [column[half] for column in result.on_halves] == pytest.approx(expected)


def test_a_long_chain_is_searched_quickly_and_exactly():
    result = lexcount.network(Text.from_ids(np.arange(3000)), sources=3000)
    assert result.path_length.value == pytest.approx(3001 / 3)


def test_recovers_a_ring_lattice():
    result = lexcount.network(Text.from_ids(np.tile(np.arange(201), 3)), span=2)
    assert (result.mean_degree, result.clustering.value) == (4, 0.5)
    assert result.path_length.value == pytest.approx(25.5)
    assert "not a small world" in result.section().verdict


def test_a_complete_graph():
    result = lexcount.network(Text.from_ids(np.ravel(list(combinations(range(12), 2)))))
    assert (result.n_edges, result.clustering.value, result.path_length.value) == (66, 1, 1)


def test_sampled_path_length_covers_the_exact_one(opening):
    exact = lexcount.network(opening, sources=10**6, replicas=3).path_length
    assert exact.interval is None
    samples = [lexcount.network(opening, sources=48, seed=s, replicas=3) for s in range(30)]
    assert np.mean([exact.value in sample.path_length.interval for sample in samples]) >= 0.85


def test_a_book_equals_igraphs_values_and_has_fewer_links_than_its_shuffle(moby, shuffled_moby):
    result = lexcount.network(moby)
    graph = igraph.Graph(np.column_stack([moby.ranks[:-1], moby.ranks[1:]]).tolist()).simplify()
    assert result.n_edges == graph.ecount() < 0.9 * result.shuffled.n_edges
    assert result.clustering.value == pytest.approx(graph.transitivity_avglocal_undirected())
    local = graph.transitivity_local_undirected()
    assert result.local_clustering == pytest.approx(local, nan_ok=True)
    assert result.transitivity == pytest.approx(graph.transitivity_undirected())
    assert result.assortativity == pytest.approx(graph.assortativity_degree())
    assert result.clustering.value > 100 * result.random_clustering
    assert result.link_change.interval.high < -0.1
    assert 0 in lexcount.network(shuffled_moby).link_change.interval


def test_graphml_keeps_awkward_names(tmp_path):
    names = ["<b>&amp;", '"', "鯨", "\x1b[2J", "\x00", "\ufffe"]
    result = lexcount.network(Text.from_tokens(names * 30))
    result.write_graphml(tmp_path / "words.graphml")
    texts = {element.text for element in ElementTree.parse(tmp_path / "words.graphml").iter()}
    assert {"<b>&amp;", '"', "鯨", r"\x1b[2J", r"\x00", r"\ufffe"} <= texts
    graph = igraph.read(tmp_path / "words.graphml")
    assert graph.vs["count"] == [30] * 6 and sum(graph.es["weight"]) == 179
    other = networkx.read_graphml(tmp_path / "words.graphml")
    assert [name for _, name in other.nodes("name")] == result.graph().vs["name"]
    assert graph.get_edgelist() == result.graph().get_edgelist()


def test_only_graph_needs_igraph(opening, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "igraph", None)
    result = lexcount.network(opening)
    result.write_graphml(tmp_path / "words.graphml")
    assert networkx.read_graphml(tmp_path / "words.graphml").size() == result.n_edges
    with pytest.raises(lexcount.LexcountError, match="pip install igraph"):
        result.graph()
