"""Conversion of dense and sparse weight matrices to graphs, and parsing of Matrix Market files."""

import io
import re
from typing import TYPE_CHECKING

import numpy as np

from engine.core.errors import InputError
from engine.io.file_reader import wrap_parse_errors
from engine.io.graphs.graph_data import GraphData, check_spin_count
from engine.io.limits import MAX_MATRIX_SIDE

if TYPE_CHECKING:
    from scipy.sparse import coo_array

_INTEGER_SYNTAX = r"[-+]?\d+"
# The tokens that follow an entry's indices, for each supported Matrix Market value type.
_VALUE_SYNTAX = {
    "real": [r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"],
    "integer": [_INTEGER_SYNTAX],
    "pattern": [],
}


def check_matrix_side(side: int, location: str) -> None:
    if side > MAX_MATRIX_SIDE:
        raise InputError(
            f"{location}: a dense matrix has up to {MAX_MATRIX_SIDE:,} rows, not {side:,}; "
            "use a sparse one or an edge list"
        )


def convert_dense_matrix(matrix: np.ndarray) -> GraphData:
    """Return the nonzero entries of a square matrix as edges. Of a symmetric one, only the upper triangle is kept."""
    is_symmetric = np.array_equal(matrix, matrix.T)
    is_edge = np.triu(matrix != 0) if is_symmetric else matrix != 0
    edges = np.argwhere(is_edge).astype(np.int32)
    weights = matrix[is_edge].astype(np.float64)
    return GraphData(
        "matrix", len(matrix), edges, weights, is_matrix=True, is_symmetric=is_symmetric, index_base=0
    )


def convert_sparse_matrix(matrix: coo_array, location: str) -> GraphData:
    """Return the nonzero entries of a square matrix as edges. Entries at one position are summed, as in SciPy."""
    spin_count = matrix.shape[0]
    check_spin_count(spin_count, location)
    matrix = matrix.astype(np.float64)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    edges = np.column_stack(matrix.coords).astype(np.int32)
    return GraphData("matrix", spin_count, edges, matrix.data, is_matrix=True, index_base=0)


def parse_matrix_market(lines: list[str], location: str) -> GraphData:
    """Parse a square real matrix with SciPy, after validating the size and the syntax that SciPy would not check."""
    from scipy.io import mminfo, mmread

    nonblank_lines = [
        (line_number, line.strip()) for line_number, line in enumerate(lines, 1) if line.strip()
    ]
    banner = nonblank_lines[:1]
    body = [(line_number, line) for line_number, line in nonblank_lines[1:] if not line.startswith("%")]
    entries = body[1:]  # below the line of sizes
    text = "".join(f"{line}\n" for _, line in banner + body)
    with wrap_parse_errors(location, "Matrix Market"):
        row_count, column_count, entry_count, storage, value_type, _ = mminfo(io.StringIO(text))
        if row_count != column_count or value_type not in _VALUE_SYNTAX:
            raise InputError(
                f"{location}: expected a square real matrix, not {row_count} x {column_count} {value_type}"
            )
        check_spin_count(row_count, location)
        is_dense = storage == "array"
        if is_dense:
            check_matrix_side(row_count, location)
        elif entry_count != len(entries):
            raise InputError(
                f"{location}: the header declares {entry_count:,} entries, but {len(entries):,} follow"
            )
        _check_entry_syntax(entries, value_type, is_dense, location)
        matrix = mmread(io.StringIO(text), spmatrix=False)
    graph = convert_dense_matrix(matrix) if is_dense else convert_sparse_matrix(matrix, location)
    graph.format = "matrix-market"
    graph.index_base = 1
    return graph


def _check_entry_syntax(
    entries: list[tuple[int, str]], value_type: str, is_dense: bool, location: str
) -> None:
    """Check each (line number, line), because `mmread` stops at an unexpected character, and reads 1,5 as 1."""
    index_syntax = [] if is_dense else [_INTEGER_SYNTAX, _INTEGER_SYNTAX]
    entry_pattern = re.compile(r"\s+".join(index_syntax + _VALUE_SYNTAX[value_type]))
    for line_number, line in entries:
        if not entry_pattern.fullmatch(line):
            raise InputError(
                f"{location}, line {line_number}: {line[:40]!r} is not an entry of a {value_type} matrix"
            )
