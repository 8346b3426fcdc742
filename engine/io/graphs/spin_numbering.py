"""Conversion of the numbers or labels that a file gives its spins to 0-based indices."""

import re
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError
from engine.io.graphs.graph_data import GraphData, check_spin_count
from engine.io.graphs.options import AmbiguousGraphError, FormatName, GraphOptions, Interpretation
from engine.io.limits import MAX_GRAPH_SPINS

_MAX_INTEGER_LABEL = 10**15  # float64 represents it exactly
_INTEGER_LABEL_PATTERN = re.compile(r"0|-?[1-9]\d{0,15}")
_MAX_IMPLIED_ISOLATED_SPINS = 100


def build_indexed_graph(
    format_name: FormatName,
    indices: np.ndarray,
    weights: NDArray[np.float64],
    options: GraphOptions,
    locate_row: Callable[[int], str],
    spin_count: int | None = None,
    default_base: int | None = None,
) -> GraphData:
    """Build a graph from edges between numbered spins.

    Args:
        format_name: The format of the file.
        indices: The spin numbers as written, of shape (edge_count, 2) and of any numeric type.
        weights: Shape (edge_count,).
        options: `index_base` overrides `default_base`. If it is "none", the numbers are treated as labels.
        locate_row: Returns the location of an edge, for error messages.
        spin_count: The number of spins that the file declares, if any.
        default_base: The index base that the format defines. If it is None, the base is 0 if a spin 0 occurs, and
            otherwise 1.
    """
    if options.index_base == "none":
        _check_indices(indices, -_MAX_INTEGER_LABEL, _MAX_INTEGER_LABEL, locate_row)
        labels, label_indices = np.unique(indices.astype(np.int64), return_inverse=True)
        return _build_integer_labeled_graph(
            format_name, labels.tolist(), label_indices.reshape(-1, 2), weights, locate_row(0)
        )

    if options.index_base:
        base = int(options.index_base)
    elif default_base is not None:
        base = default_base
    else:
        base = 0 if (indices == 0).any() else 1
    _check_indices(indices, base, base + (spin_count or MAX_GRAPH_SPINS) - 1, locate_row)
    edges = (indices - base).astype(np.int32)
    graph = GraphData(format_name, spin_count or int(edges.max()) + 1, edges, weights, index_base=base)
    if spin_count is None:
        _report_isolated_spins(graph, base, options, locate_row(0))
    return graph


def build_labeled_graph(
    format_name: FormatName,
    labels: Sequence[str],
    edges: NDArray[np.integer],
    weights: NDArray[np.float64],
    location: str,
) -> tuple[GraphData, NDArray[np.intp]]:
    """Build a graph whose `edges` index `labels`. Integer labels are sorted, and others keep their order.

    Returns:
        The graph, and for each of its spins the index in `labels`.
    """
    check_spin_count(len(labels), location)
    edges = edges.reshape(-1, 2)
    if not all(map(_INTEGER_LABEL_PATTERN.fullmatch, labels)):
        graph = GraphData(format_name, len(labels), edges.astype(np.int32), weights, names=tuple(labels))
        return graph, np.arange(len(labels))
    integer_labels = np.array([int(label) for label in labels])
    order = np.argsort(integer_labels)
    ranks = np.argsort(order)
    graph = _build_integer_labeled_graph(
        format_name, integer_labels[order].tolist(), ranks[edges], weights, location
    )
    return graph, order


def _build_integer_labeled_graph(
    format_name: FormatName,
    sorted_labels: list[int],
    edges: NDArray[np.integer],
    weights: NDArray[np.float64],
    location: str,
) -> GraphData:
    """Keep the labels as names, unless they count consecutively from 0 or 1."""
    spin_count = len(sorted_labels)
    check_spin_count(spin_count, location)
    graph = GraphData(format_name, spin_count, edges.astype(np.int32), weights)
    first_label = sorted_labels[0]
    if first_label in (0, 1) and sorted_labels[-1] == first_label + spin_count - 1:
        graph.index_base = first_label
    else:
        graph.names = tuple(map(str, sorted_labels))
    return graph


def _check_indices(indices: np.ndarray, minimum: int, maximum: int, locate_row: Callable[[int], str]) -> None:
    is_invalid = (indices != indices.round()) | (indices < minimum) | (indices > maximum)
    if not is_invalid.any():
        return
    row, column = np.argwhere(is_invalid)[0]
    index = indices[row, column]
    message = f"{locate_row(row)}: atom {index:.12g} is not an integer from {minimum:,} to {maximum:,}"
    if index != round(index):
        message += "; a table of points opens in the backpropagation playground"
    elif index >= MAX_GRAPH_SPINS:
        message += "; if the numbers are only names, give --index-base none"
    raise InputError(message)


def _report_isolated_spins(graph: GraphData, base: int, options: GraphOptions, location: str) -> None:
    """Add a note on the spins that no edge mentions. If they are the majority, the numbers may be labels."""
    isolated_count = int((np.bincount(graph.edges.ravel()) == 0).sum())
    if isolated_count == 0:
        return
    listed_count = graph.spin_count - isolated_count
    if not options.index_base and isolated_count > max(listed_count, _MAX_IMPLIED_ISOLATED_SPINS):
        raise AmbiguousGraphError(
            f"{location}: the list has {listed_count:,} atoms, numbered up to {base + graph.spin_count - 1:,}",
            [
                Interpretation(f"the numbers are names of {listed_count:,} atoms", {"index_base": "none"}),
                Interpretation(f"{isolated_count:,} more atoms have no bonds", {"index_base": str(base)}),
            ],
        )
    graph.notes.append(f"{isolated_count:,} of the numbered atoms are in no row, and have no bonds")
