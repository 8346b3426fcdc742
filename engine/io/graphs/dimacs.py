"""The formats with `c` comment lines and a `p` line of counts: DIMACS graphs and qbsolv QUBOs."""

import re

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError
from engine.io.delimited import Table
from engine.io.graphs.graph_data import GraphData, check_spin_count
from engine.io.graphs.options import AmbiguousGraphError, FormatName, GraphOptions, Interpretation
from engine.io.graphs.spin_numbering import build_indexed_graph

DIMACS_HEADER_PATTERN = re.compile(r"p\s+(?:edges?|col|sp|tw|clq)\s+(\d{1,18})\s+(\d{1,18})")

_QBSOLV_HEADER_PATTERN = re.compile(r"p\s+qubo\s+\S+\s+(\d{1,18})\s+(\d{1,18})\s+(\d{1,18})")

type _LinesByNumber = dict[int, str]


def parse_dimacs(lines: list[str], location: str, options: GraphOptions) -> GraphData:
    """Parse `p edge n m`, followed by edges `e i j [weight]` and node values `n i value`, indexed from 1."""
    counts, body = _split_header(lines, location, DIMACS_HEADER_PATTERN, "p edge NODES EDGES")
    spin_count, declared_count = counts
    node_lines = {line_number: line[1:] for line_number, line in body.items() if line[0] in "nv"}
    edge_lines = {
        line_number: line.lstrip("ea") for line_number, line in body.items() if line_number not in node_lines
    }
    row_count = len(edge_lines)
    count_error = InputError(
        f"{location}: the p line declares {declared_count:,} edges, but {row_count:,} follow"
    )
    # Some published files count each edge once and list it twice, and others do the reverse.
    if declared_count not in (row_count, 2 * row_count, row_count / 2):
        raise count_error
    table, values = _parse_lines(edge_lines, location, column_counts=(2, 3))
    indices = values[:, :2]
    # With half of the declared rows and no mention of the last node, the file is probably truncated.
    if declared_count == 2 * row_count > 0 and indices.max() < spin_count:
        raise count_error

    weights = values[:, 2].copy() if values.shape[1] == 3 else np.ones(row_count)
    graph = _build_graph("dimacs", table, indices, weights, options, spin_count, index_base=1)
    if node_lines and options.fields != "none":
        graph.fields = _parse_node_values(node_lines, location, options, graph)
    return graph


def parse_qbsolv(lines: list[str], location: str, options: GraphOptions) -> GraphData:
    """Parse `p qubo topology n diagonals couplers`, followed by entries `i j value`, indexed from 0."""
    counts, body = _split_header(lines, location, _QBSOLV_HEADER_PATTERN, "p qubo 0 NODES DIAGONALS COUPLERS")
    spin_count, diagonal_count, coupler_count = counts
    if diagonal_count + coupler_count != len(body):
        raise InputError(
            f"{location}: the p line declares {diagonal_count:,} + {coupler_count:,} entries, "
            f"but {len(body):,} follow"
        )
    table, values = _parse_lines(body, location, column_counts=(3,))
    return _build_graph(
        "qbsolv", table, values[:, :2], values[:, 2].copy(), options, spin_count, index_base=0
    )


def _parse_node_values(
    node_lines: _LinesByNumber, location: str, options: GraphOptions, graph: GraphData
) -> NDArray[np.float64]:
    """Return the node values as fields. DIMACS gives them no such meaning, so the user must request it."""
    if options.fields != "n":
        raise AmbiguousGraphError(
            f"{location}, line {min(node_lines)}: the nodes have values of their own",
            [
                Interpretation("they are fields", {"fields": "n"}),
                Interpretation("leave them out", {"fields": "none"}),
            ],
        )
    table, values = _parse_lines(node_lines, location, column_counts=(2,))
    node_numbers, node_values = values.T
    # The file's number for each spin, in ascending order. With --index-base none, they may have gaps.
    if graph.index_base is None:
        spin_numbers = np.array(graph.names, np.int64)
    else:
        spin_numbers = graph.index_base + np.arange(graph.spin_count)
    is_known = np.isin(node_numbers, spin_numbers)
    if not is_known.all():
        row = int(is_known.argmin())
        raise InputError(f"{table.get_location(row)}: the graph has no atom {node_numbers[row]:.12g}")
    spin_indices = np.searchsorted(spin_numbers, node_numbers)
    return np.bincount(spin_indices, node_values, minlength=graph.spin_count).astype(np.float64)


def _build_graph(
    format_name: FormatName,
    table: Table,
    indices: NDArray[np.float64],
    weights: NDArray[np.float64],
    options: GraphOptions,
    spin_count: int,
    index_base: int,
) -> GraphData:
    graph = build_indexed_graph(
        format_name, indices, weights, options, table.get_location, spin_count, index_base
    )
    graph.line_numbers = table.line_numbers
    return graph


def _split_header(
    lines: list[str], location: str, pattern: re.Pattern[str], expected_syntax: str
) -> tuple[list[int], _LinesByNumber]:
    """Return the counts on the p line, and the other lines that are neither blank nor comments."""
    stripped_lines = enumerate((line.strip() for line in lines), 1)
    body = {line_number: line for line_number, line in stripped_lines if line and line[0] not in "cC"}
    header_line_number = min(body, default=1)
    header_location = f"{location}, line {header_line_number}"
    match = pattern.fullmatch(body.pop(header_line_number, ""))
    if match is None:
        raise InputError(f"{header_location}: expected {expected_syntax!r}")
    counts = [int(count) for count in match.groups()]
    check_spin_count(counts[0], header_location)
    return counts, body


def _parse_lines(
    lines: _LinesByNumber, location: str, column_counts: tuple[int, ...]
) -> tuple[Table, NDArray[np.float64]]:
    """Parse rows of whitespace-separated numbers, whose common length must be one of `column_counts`."""
    # The placeholder makes an empty row an error, where NumPy would skip it.
    rows = [line.strip() or "?" for line in lines.values()]
    table = Table(location, rows, line_numbers=list(lines), separator=None)
    values = table.parse_numbers(np.float64) if rows else np.zeros((0, column_counts[0]))
    if values.shape[1] not in column_counts:
        expected = " or ".join(map(str, column_counts))
        raise InputError(f"{table.get_location(0)}: expected {expected} numbers, not {values.shape[1]}")
    return table, values
