"""The network as GraphML, which Gephi, igraph and NetworkX read."""

from collections.abc import Iterator
from html import escape

from lexcount.data.counts import Counts
from lexcount.data.table import Ints
from lexcount.laws.network.graph import Edges
from lexcount.output import MAKER
from lexcount.printable import printable
from lexcount.storage.spill import release_pages

_EDGES_AT_ONCE = 1 << 14
_OPENING = f"""\
<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
  <key id="g_generator" for="graph" attr.name="generator" attr.type="string"/>
  <key id="v_name" for="node" attr.name="name" attr.type="string"/>
  <key id="v_count" for="node" attr.name="count" attr.type="long"/>
  <key id="e_weight" for="edge" attr.name="weight" attr.type="long"/>
  <graph id="G" edgedefault="undirected">
    <data key="g_generator">{MAKER}</data>
"""


def graphml(counts: Counts, edges: Edges, weights: Ints) -> Iterator[bytes]:
    """The file, piece by piece. XML bars control characters, so names spell them as escapes."""
    yield _OPENING.encode()
    nodes = zip(counts.types(), counts.frequencies.tolist(), strict=True)
    for rank, (name, count) in enumerate(nodes):
        yield (
            f'    <node id="n{rank}"><data key="v_name">{escape(printable(name))}</data>'
            f'<data key="v_count">{count}</data></node>\n'
        ).encode()
    for start in range(0, len(edges), _EDGES_AT_ONCE):
        rows = slice(start, start + _EDGES_AT_ONCE)
        yield "".join(
            f'    <edge source="n{low}" target="n{high}">'
            f'<data key="e_weight">{weight}</data></edge>\n'
            for (low, high), weight in zip(
                edges[rows].tolist(), weights[rows].tolist(), strict=True
            )
        ).encode()
        release_pages()
    yield b"  </graph>\n</graphml>\n"
