"""GraphML, GML and GEXF files, as a table of ties and a table of nodes."""

import io
import re
from collections import Counter
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from vaxdes.core.errors import InputError
from vaxdes.core.hints import listing
from vaxdes.scenario.documents import read_text
from vaxdes.scenario.tables import Frame, graph_tables

MAX_GRAPH_BYTES = 200_000_000


def graph_format(source: Path | Frame | None) -> str | None:
    """`graphml`, `gml` or `gexf`, if the file's name says that it is one."""
    name = source.name.lower().removesuffix(".gz") if isinstance(source, Path) else ""
    kind = name.rpartition(".")[2]
    return kind if kind in ("graphml", "gml", "gexf") else None


def _check_ids(name: str, text: str) -> None:
    """networkx would merge two nodes with one id, and invent a node for a mistyped end."""
    root = ElementTree.fromstring(text)
    ids = Counter(node.get("id") for node in root.iterfind(".//{*}node"))
    if twice := [each for each, count in ids.items() if count > 1]:
        raise InputError(f"{name}: more than one node has the id {listing(twice)}.")
    ends = {edge.get(end) for edge in root.iterfind(".//{*}edge") for end in ("source", "target")}
    if unknown := ends - ids.keys():
        raise InputError(
            f"{name}: edges name {listing(sorted(map(str, unknown)))}, but no node does."
        )


def _parse(path: Path, text: str) -> Any:
    import networkx as nx

    if graph_format(path) != "gml":
        _check_ids(path.name, text)
        read = nx.read_gexf if graph_format(path) == "gexf" else nx.read_graphml
        return read(io.StringIO(text))
    # Repeated edges are contacts, which networkx takes only from a multigraph.
    graph = nx.parse_gml(
        re.sub(r"\bgraph\s*\[(?![^\[]*multigraph)", "graph [ multigraph 1 ", text, count=1),
        label="id",
    )
    labels = dict(graph.nodes(data="label"))
    if None in labels.values() or len(set(labels.values())) < len(labels):
        return graph
    for _, data in graph.nodes(data=True):
        del data["label"]
    return nx.relabel_nodes(graph, labels)


def read_graph(path: Path) -> dict[str, Frame]:
    """The file's ties under `file`, and its nodes with their attributes under `nodes`."""
    import networkx as nx

    text = read_text(path, MAX_GRAPH_BYTES)
    try:
        return graph_tables(_parse(path, text.lstrip()))
    except (
        *(nx.NetworkXException, ElementTree.ParseError, RecursionError),
        *(ValueError, LookupError, TypeError, AttributeError),  # from networkx, on malformed files
    ) as error:
        raise InputError(f"Cannot read {path} as {graph_format(path)}: {error}") from error
