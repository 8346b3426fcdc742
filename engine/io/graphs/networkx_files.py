"""Parsing of the formats that networkx reads: its own edge lists, GraphML and GML."""

import io
import re
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError
from engine.io.file_reader import wrap_parse_errors
from engine.io.graphs.graph_data import GraphData
from engine.io.graphs.options import FormatName, GraphOptions
from engine.io.graphs.selection import (
    FIELD_NAMES,
    UNAMBIGUOUS_FIELD_NAMES,
    WEIGHT_NAMES,
    describe_unused,
    select_by_name,
)
from engine.io.graphs.spin_numbering import build_labeled_graph

if TYPE_CHECKING:
    import networkx

# networkx writes np.float64(0.5), but cannot read it.
_NUMPY_SCALAR_PATTERN = re.compile(r"np\.\w+\(([^()]*)\)")
_TUPLE_PATTERN = re.compile(r"\([^()]*\)")  # a node of a grid graph
_EDGE_LINE_PATTERN = re.compile(r"(?P<endpoints>[^{]*?)(?P<separator>[\s,;])\s*(?P<attributes>\{.*\})")
_DELIMITER = "\0"  # cannot occur in decoded text
_DRAWING_ATTRIBUTES = ("id", "x", "y", "z", "size", "r", "g", "b")

type _Attributes = dict[str, Any]


def parse_networkx_edge_list(lines: list[str], location: str, options: GraphOptions) -> GraphData:
    """Parse lines of the form `u v {attributes}`. They are validated first, because networkx skips invalid ones."""
    import networkx

    normalized_lines = []
    for line_number, line in enumerate(map(str.strip, lines), 1):
        is_comment = line.startswith("#") and "{" not in line
        if line and not is_comment:
            normalized_lines.append(_normalize_edge_line(line, f"{location}, line {line_number}"))
    with wrap_parse_errors(location, "a networkx edge list"):
        networkx_graph = networkx.parse_edgelist(
            normalized_lines, comments=None, delimiter=_DELIMITER, create_using=networkx.MultiDiGraph
        )
    return _convert_graph("networkx", networkx_graph, location, options)


def parse_graphml(lines: list[str], location: str, options: GraphOptions) -> GraphData:
    import networkx

    text = "\n".join(lines).strip()
    graph_count = len(re.findall(r"<graph[\s>]", text))
    if graph_count > 1:
        raise InputError(
            f"{location}: holds {graph_count} graphs, or nested ones; save one graph in each file"
        )
    with wrap_parse_errors(location, "GraphML"), warnings.catch_warnings(action="ignore"):
        networkx_graph = networkx.read_graphml(io.StringIO(text), force_multigraph=True)
    return _convert_graph("graphml", networkx_graph, location, options)


def parse_gml(lines: list[str], location: str, options: GraphOptions) -> GraphData:
    import networkx

    with wrap_parse_errors(location, "GML"):
        networkx_graph = networkx.parse_gml(lines, label=None)
    return _convert_graph("gml", networkx_graph, location, options)


def _normalize_edge_line(line: str, location: str) -> str:
    """Return the two endpoints and the attribute dictionary, joined by `_DELIMITER`."""
    if "np." in line:
        line = _NUMPY_SCALAR_PATTERN.sub(r"\1", line)
    if match := _EDGE_LINE_PATTERN.fullmatch(line):
        endpoints = _split_endpoints(match["endpoints"], match["separator"])
        attributes = match["attributes"]
    else:
        endpoints = _split_endpoints(line, " ")
        attributes = "{}"
    if len(endpoints) != 2:
        raise InputError(f"{location}: expected two nodes and {{attributes}}, not {line[:40]!r}")
    return _DELIMITER.join([*endpoints, attributes])


def _split_endpoints(text: str, separator: str) -> list[str]:
    tuples = _TUPLE_PATTERN.findall(text)
    if len(tuples) == 2 and not _TUPLE_PATTERN.sub("", text).strip(" \t,;"):
        return tuples
    return [endpoint.strip() for endpoint in text.split(None if separator == " " else separator)]


def _convert_graph(
    format_name: FormatName, networkx_graph: networkx.Graph, location: str, options: GraphOptions
) -> GraphData:
    """Convert a networkx graph, with weights from an edge attribute and fields from a node attribute."""
    nodes = list(networkx_graph)
    edges = list(networkx_graph.edges(data=True))
    node_defaults = networkx_graph.graph.get("node_default", {})
    edge_defaults = networkx_graph.graph.get("edge_default", {})
    node_attributes = [node_defaults | networkx_graph.nodes[node] for node in nodes]
    edge_attributes = [edge_defaults | attributes for _, _, attributes in edges]
    labels = [
        str(attributes.pop("label", node)) for node, attributes in zip(nodes, node_attributes, strict=True)
    ]
    if len(set(labels)) < len(labels):
        labels = [str(node) for node in nodes]

    edge_keys = _list_numeric_attributes(edge_attributes, WEIGHT_NAMES)
    weight_key = select_by_name("weights", options, edge_keys, WEIGHT_NAMES, location)
    weights = _get_attribute_values(edge_attributes, weight_key, 1.0, location)
    node_indices = {node: index for index, node in enumerate(nodes)}
    index_pairs = np.array([[node_indices[source], node_indices[target]] for source, target, _ in edges], int)
    graph, node_order = build_labeled_graph(format_name, labels, index_pairs, weights, location)

    node_keys = _list_numeric_attributes(node_attributes, UNAMBIGUOUS_FIELD_NAMES)
    # Nodes often have unrelated numeric attributes, so by default only a conventional name is a field.
    field_keys = node_keys if options.fields else [key for key in node_keys if key.lower() in FIELD_NAMES]
    field_key = select_by_name("fields", options, field_keys, FIELD_NAMES, location)
    graph.fields = _get_attribute_values(node_attributes, field_key, 0.0, location)[node_order]

    graph.notes += describe_unused("edge attributes", edge_keys, weight_key)
    graph.notes += describe_unused("node attributes", node_keys, field_key)
    unweighted_count = sum(weight_key not in attributes for attributes in edge_attributes)
    if weight_key and unweighted_count > 0:
        graph.notes.append(f"{unweighted_count:,} edges have no {weight_key!r}, and get the weight 1")
    return graph


def _list_numeric_attributes(items: list[_Attributes], known_names: tuple[str, ...]) -> list[str]:
    """Return the keys that have a numeric value or a known name, since an untyped GraphML key holds text."""
    keys = dict.fromkeys(
        str(key)
        for attributes in items
        for key, value in attributes.items()
        if isinstance(value, int | float) or str(key).lower() in known_names
    )
    return [key for key in keys if key not in _DRAWING_ATTRIBUTES]


def _get_attribute_values(
    items: list[_Attributes], key: str | None, default: float, location: str
) -> NDArray[np.float64]:
    if key is None:
        return np.full(len(items), default)
    with wrap_parse_errors(f"{location}, attribute {key!r}", "numbers"):
        return np.array([float(attributes.get(key, default)) for attributes in items], np.float64)
