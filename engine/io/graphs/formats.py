"""The energy convention of each graph format, and its conversion to E = -sum w_ij s_i s_j - sum h_i s_i."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError
from engine.core.limits import MAX_MAGNITUDE
from engine.core.vartype import Vartype
from engine.io.graphs.graph_data import GraphData
from engine.io.graphs.options import (
    MQLIB_INTERPRETATION,
    QUBO_INTERPRETATION,
    AmbiguousGraphError,
    DiagonalMode,
    DuplicateMode,
    FormatName,
    GraphOptions,
    Interpretation,
)

SYMMETRY_TOLERANCE = 1e-6  # relative, between w_ij and w_ji, which may have been rounded separately


@dataclass(frozen=True)
class GraphFormat:
    """How a format's numbers are interpreted.

    Attributes:
        title: The name to show to the user.
        convention: The objective in terms of the file's numbers, to show to the user.
        weight_scale: The factor from an off-diagonal entry to w_ij.
        field_scale: The factor from a field or a diagonal entry to h_i.
        vartype: The values of a spin, if the format defines them.
        diagonal: The default of `GraphOptions.diagonal`.
        duplicates: The default of `GraphOptions.duplicates`.
        max_cut: Whether the file is a Max-Cut problem.
        maximize: Whether the file's objective is maximized, and so is the negative of the energy.
    """

    title: str
    convention: str = "E = −Σ w s s − Σ h s"
    weight_scale: float = 1.0
    field_scale: float = 1.0
    vartype: Vartype | None = None
    diagonal: Literal["fields"] | None = None
    duplicates: Literal["sum"] | None = None
    max_cut: bool = False
    maximize: bool = False


_QUBO_FORMAT = GraphFormat(
    "QUBO",
    "E = x′Qx, minimised",
    weight_scale=-1,
    field_scale=-1,
    vartype=Vartype.BINARY,
    diagonal="fields",
    duplicates="sum",
)
FORMATS: dict[FormatName, GraphFormat] = {
    "edge-list": GraphFormat("Edge list"),
    "gset": GraphFormat(
        "Gset (Max-Cut)",
        "E = Σ w s s, so the largest cut is lowest",
        weight_scale=-1,
        field_scale=-1,
        max_cut=True,
    ),
    "matrix": GraphFormat("Weight matrix"),
    "matrix-market": GraphFormat("Matrix Market"),
    "dimacs": GraphFormat("DIMACS"),
    "networkx": GraphFormat("networkx edge list"),
    "graphml": GraphFormat("GraphML"),
    "gml": GraphFormat("GML"),
    "dimod": GraphFormat(
        "dimod COO",
        "E = Σ J s s + Σ h s",
        weight_scale=-1,
        field_scale=-1,
        diagonal="fields",
        duplicates="sum",
    ),
    "qubo": _QUBO_FORMAT,
    "qbsolv": replace(_QUBO_FORMAT, title="qbsolv QUBO"),
    "mqlib": GraphFormat(
        "MQLib QUBO",
        "x′Qx, maximised",
        weight_scale=2,  # the file lists one triangle of a symmetric Q
        vartype=Vartype.BINARY,
        diagonal="fields",
        maximize=True,
    ),
    "spin-glass-server": GraphFormat("Spin Glass Server", diagonal="fields"),
}


def apply_format(graph: GraphData, options: GraphOptions, location: str) -> GraphData:
    """Return a copy of `graph` in Spindream's convention, with no diagonal entries and one edge per pair.

    The user's `options` override those that the file implies, which override the format's defaults.
    """
    graph = replace(graph, format=options.format or graph.format, notes=list(graph.notes))
    graph_format = FORMATS[graph.format]
    diagonal_mode = options.diagonal or graph.default_options.diagonal or graph_format.diagonal
    duplicate_mode = options.duplicates or graph.default_options.duplicates or graph_format.duplicates
    vartype = _choose_vartype(graph, options, location)
    fields = _extract_fields(graph, diagonal_mode, location)
    _merge_duplicate_edges(graph, duplicate_mode, location)

    # Adding 0.0 converts -0.0 to 0.0.
    graph.weights = graph_format.weight_scale * graph.weights + 0.0
    graph.fields = graph_format.field_scale * fields + 0.0
    graph.vartype = vartype
    graph.max_cut |= graph_format.max_cut
    graph.maximize |= graph_format.maximize

    _check_magnitudes(graph.weights, "weight", location)
    _check_magnitudes(graph.fields, "field", location)
    for index, value in graph.clamps.items():
        if not 0 <= index < graph.spin_count or value not in (vartype.low_value, 1):
            raise InputError(f"{location}: atom {index} cannot be clamped to {value}")
    if not 0 <= graph.temperature <= MAX_MAGNITUDE:
        raise InputError(
            f"{location}: the temperature {graph.temperature:g} is not from 0 to {MAX_MAGNITUDE:g}"
        )
    return graph


def _choose_vartype(graph: GraphData, options: GraphOptions, location: str) -> Vartype:
    vartype = options.values or FORMATS[graph.format].vartype or graph.vartype
    if vartype is None and graph.format == "dimod":
        raise AmbiguousGraphError(
            f"{location}: has no line that states dimod's vartype",
            [
                Interpretation("SPIN, with values ±1", {"values": "plus-minus"}),
                Interpretation("BINARY, with values 0 and 1", {"values": "zero-one"}),
            ],
        )
    return Vartype(vartype or Vartype.SPIN)


def _check_magnitudes(values: NDArray[np.float64], noun: str, location: str) -> None:
    if not (np.abs(values) <= MAX_MAGNITUDE).all():
        raise InputError(f"{location}: a {noun} is NaN, or larger than {MAX_MAGNITUDE:g}")


def _locate_edge(graph: GraphData, edge_index: int, location: str) -> str:
    return f"{location}, line {graph.line_numbers[edge_index]}" if graph.line_numbers else location


def _select_edges(graph: GraphData, selection: NDArray[np.bool] | NDArray[np.intp]) -> None:
    """Keep only the edges that the mask or index array `selection` selects."""
    graph.edges = graph.edges[selection]
    graph.weights = graph.weights[selection]
    if graph.line_numbers:
        graph.line_numbers = np.asarray(graph.line_numbers)[selection].tolist()


def _extract_fields(graph: GraphData, mode: DiagonalMode | None, location: str) -> NDArray[np.float64]:
    """Remove the entries (i, i) from `graph`, and return its fields, plus those entries if `mode` is "fields"."""
    fields = np.zeros(graph.spin_count) if graph.fields is None else graph.fields.astype(np.float64)
    is_diagonal = graph.edges[:, 0] == graph.edges[:, 1]
    nonzero_indices = np.flatnonzero(is_diagonal & (graph.weights != 0))
    if len(nonzero_indices) > 0:
        if mode is None:
            raise _make_diagonal_error(graph, nonzero_indices[0], location)
        if mode == "fields":
            np.add.at(fields, graph.edges[nonzero_indices, 0], graph.weights[nonzero_indices])
        else:
            graph.notes.append(f"{len(nonzero_indices):,} diagonal entries are ignored")
    if is_diagonal.any():
        _select_edges(graph, ~is_diagonal)
    return fields


def _make_diagonal_error(graph: GraphData, edge_index: int, location: str) -> AmbiguousGraphError:
    if graph.format == "gset":
        ising_options = {"format": "edge-list", "diagonal": "fields"}
        interpretations = [
            MQLIB_INTERPRETATION,
            QUBO_INTERPRETATION,
            Interpretation("an Ising model with fields: E = −Σ w s s − Σ h s", ising_options),
        ]
    else:
        interpretations = [
            Interpretation("such entries are fields: E = −Σ w s s − Σ h s", {"diagonal": "fields"}),
            QUBO_INTERPRETATION,
        ]
    if graph.format == "edge-list":
        dimod_options = {"format": "dimod", "values": "plus-minus"}
        interpretations.append(Interpretation("dimod's Ising model: E = Σ J s s + Σ h s", dimod_options))
    interpretations.append(Interpretation("leave such entries out", {"diagonal": "ignore"}))
    spin_label = graph.get_spin_label(graph.edges[edge_index, 0])
    question = f"{_locate_edge(graph, edge_index, location)}: atom {spin_label} is bonded to itself"
    return AmbiguousGraphError(question, interpretations, may_be_images=graph.format == "matrix")


def _merge_duplicate_edges(graph: GraphData, mode: DuplicateMode | None, location: str) -> None:
    """Keep one edge for each unordered pair of spins, at the position of its first entry.

    `mode` combines the weights of a pair's entries. If it is None, a pair must have either one entry, or two equal
    entries (i, j) and (j, i). In a matrix that uses both triangles, a single entry has an implicit mirror of 0.
    """
    if graph.is_symmetric:
        if mode == "sum":
            graph.weights = 2 * graph.weights
        return

    sources, targets = graph.edges.T.astype(np.int64)
    is_upper = sources < targets
    uses_both_triangles = graph.is_matrix and is_upper.any() and not is_upper.all()
    pair_keys = np.minimum(sources, targets) * graph.spin_count + np.maximum(sources, targets)
    # A stable sort is fast on the sorted runs that files have, and keeps each pair's entries in file order.
    order = np.argsort(pair_keys, kind="stable")
    group_starts = np.flatnonzero(np.diff(pair_keys[order], prepend=-1))
    group_sizes = np.diff(group_starts, append=len(pair_keys))
    if len(group_starts) == len(pair_keys) and not uses_both_triangles:
        return

    first_indices = order[group_starts]
    if mode is None:
        last_indices = order[group_starts + group_sizes - 1]
        merged_weights = graph.weights[first_indices]
        is_mirrored = (group_sizes == 2) & (is_upper[first_indices] != is_upper[last_indices])
        is_equal = np.isclose(merged_weights, graph.weights[last_indices], rtol=SYMMETRY_TOLERANCE, atol=0)
        is_valid = is_mirrored & is_equal
        if not uses_both_triangles:
            is_valid |= group_sizes == 1
        if not is_valid.all():
            group = is_valid.argmin()
            start = group_starts[group]
            raise _make_duplicate_error(graph, order[start : start + group_sizes[group]], location)
    else:
        merged_weights = np.add.reduceat(graph.weights[order], group_starts)
        if mode == "mean":
            merged_weights /= 2 if uses_both_triangles else group_sizes

    if not graph.is_matrix:
        description = f"the {mode} of their weights" if mode else "their common weight"
        graph.notes.append(
            f"{(group_sizes > 1).sum():,} repeated pairs are one bond each, with {description}"
        )
    graph.weights = graph.weights.copy()
    graph.weights[first_indices] = merged_weights
    _select_edges(graph, np.sort(first_indices))


def _make_duplicate_error(
    graph: GraphData, edge_indices: NDArray[np.intp], location: str
) -> AmbiguousGraphError:
    """Describe the conflicting entries `edge_indices` of one pair of spins."""
    first_label, second_label = map(graph.get_spin_label, graph.edges[edge_indices[0]])
    weights = graph.weights[edge_indices].tolist()
    if len(weights) == 1:
        weights.append(0.0)  # the absent entry of a matrix
    cause = f"atoms {first_label} and {second_label} have the weights {weights[0]:.9g} and {weights[1]:.9g}"
    if len(weights) > 2:
        cause += ", among others"
    if graph.is_matrix:
        cause = f"the matrix is not symmetric: {cause}"
    return AmbiguousGraphError(
        f"{_locate_edge(graph, edge_indices[-1], location)}: {cause}",
        [
            Interpretation(f"one bond with their mean, {np.mean(weights):.9g}", {"duplicates": "mean"}),
            Interpretation(f"one bond with their sum, {np.sum(weights):.9g}", {"duplicates": "sum"}),
        ],
        may_be_images=graph.format == "matrix",
    )
