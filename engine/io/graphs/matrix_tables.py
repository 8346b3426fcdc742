"""Parsing of a square matrix in a text table.

The table may have a title, a header, a first column of row labels, a last column of fields, and empty cells in one
triangle or on the diagonal. Throughout, `side` is the number of rows of the matrix.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from engine.io.delimited import Table, is_index_sequence, is_number
from engine.io.graphs.formats import SYMMETRY_TOLERANCE
from engine.io.graphs.graph_data import GraphData
from engine.io.graphs.matrices import check_matrix_side, convert_dense_matrix
from engine.io.graphs.options import AmbiguousGraphError, GraphOptions, Interpretation
from engine.io.graphs.selection import FIELD_NAMES

_MAX_TITLE_ROWS = 10
_MAX_EDGE_LIST_COLUMNS = 3
_EDGE_LIST_HEADINGS = {"weight", "weights", "coupling", "couplings"}  # implausible as the name of a spin


def parse_matrix_table(table: Table, options: GraphOptions) -> GraphData | None:
    """Parse `table` as a square matrix, or return None if it is not one, and so may be an edge list."""
    last_row_length = len(table.get_cells(-1))
    field_names = (options.fields.lower(),) if options.fields else FIELD_NAMES
    # Try each possible first row, until the remaining rows form a square.
    for start in range(min(len(table) - 1, _MAX_TITLE_ROWS)):
        body = table.drop_rows(start, [])
        if _has_numeric_header(body, options):
            continue
        side = len(body)
        header = table.get_cells(start - 1) if start > 0 else []
        column_count = max(len(body.get_cells(0)), last_row_length, len(header))
        has_field_heading = bool(header) and header[-1].lower() in field_names
        field_column_counts = (0, 1) if has_field_heading else (0,)
        for field_column_count in field_column_counts:
            label_column_count = column_count - side - field_column_count
            headings = header[: len(header) - field_column_count]
            if label_column_count in (0, 1) and _is_matrix_layout(table, start, headings, label_column_count):
                body = body.pad_rows(column_count)
                return _parse_body(body, headings[-side:], label_column_count, field_column_count, options)
    return None


def _has_numeric_header(table: Table, options: GraphOptions) -> bool:
    """Return whether the first row is a header of integers, which count the columns or match the row labels."""
    cells = table.get_cells(0)
    side = len(table) - 1
    has_corner_cell = len(cells) == side + 1 and not is_number(cells[0])
    omits_corner_cell = len(cells) == side == len(table.get_cells(1)) - 1
    if options.header == "no" or not (has_corner_cell or omits_corner_cell):
        return False
    headings = cells[-side:]
    is_numbering = is_index_sequence(headings, any_notation=True)
    labels = {table.get_cells(row)[0] for row in range(1, len(table))}
    matches_row_labels = labels == set(headings) and len(labels) == side and all(map(str.isdecimal, labels))
    if not matches_row_labels:
        return has_corner_cell and is_numbering

    # A symmetric matrix with an empty diagonal also has a first row that equals its first column.
    has_empty_diagonal = cells[0] == "" and table.get_cells(1)[1:2] == [""]
    if has_empty_diagonal and not is_numbering and not options.header:
        raise AmbiguousGraphError(
            f"{table.get_location(0)}: {table.lines[0][:40]!r} may name the atoms or hold weights",
            [
                Interpretation(f"it names {side} atoms", {"header": "yes"}),
                Interpretation(f"it is the first of {side + 1} rows of weights", {"header": "no"}),
            ],
        )
    return True


def _is_matrix_layout(table: Table, start: int, headings: list[str], label_column_count: int) -> bool:
    """Return whether the rows from `start` onward can be a matrix with these `headings` and row labels."""
    side = len(table) - start
    has_numeric_title = any(_is_mostly_numeric(table.get_cells(row)) for row in range(start - 1))
    if has_numeric_title:
        return False
    for row in (start, len(table) - 1):
        cells = table.get_cells(row)[label_column_count:]
        if any(cells) and not _is_mostly_numeric(cells):
            return False
    has_corner_cell = len(headings) > side
    if has_corner_cell and is_number(headings[0]):
        return False

    column_names = headings[-side:]
    has_name_per_column = len(column_names) == side
    is_numbering = has_name_per_column and is_index_sequence(column_names, any_notation=True)
    is_size_line = column_names == [str(side)]
    if _is_mostly_numeric(column_names) and not is_numbering and not is_size_line:
        # Other numbers are headings only if they repeat the row labels.
        labels = {table.get_cells(row)[0] for row in range(start, len(table))}
        return label_column_count == 1 and labels == set(column_names)
    return label_column_count == 0 or has_name_per_column or not is_number(table.get_cells(start)[0])


def _is_mostly_numeric(cells: list[str]) -> bool:
    """Return whether more than half of the non-empty cells are numbers."""
    return 2 * sum(map(is_number, cells)) > len(cells) - cells.count("")


def _parse_body(
    body: Table, headings: list[str], label_column_count: int, field_column_count: int, options: GraphOptions
) -> GraphData | None:
    """Parse the rows of the matrix, or return None if they turn out to be edges."""
    side = len(body)
    check_matrix_side(side, body.name)
    row_labels = body.get_column(0) if label_column_count else []
    if row_labels and len(set(row_labels) - {""}) < side:
        return None
    if len(set(headings)) != side:
        headings = []
    labels_match_headings = bool(row_labels) and set(row_labels) == set(headings)
    is_certainly_matrix = options.format == "matrix" or labels_match_headings or field_column_count > 0
    may_be_edge_list = side <= _MAX_EDGE_LIST_COLUMNS and not is_certainly_matrix
    if may_be_edge_list and not _can_be_small_matrix(body, headings, label_column_count):
        return None

    filled_body = _fill_empty_cells(body, label_column_count + side + field_column_count)
    values = filled_body.parse_numbers(np.float64, text_columns=range(label_column_count))
    matrix = values[:, label_column_count : label_column_count + side]
    if labels_match_headings:  # the columns may be in another order than the rows
        columns_by_heading = {heading: column for column, heading in enumerate(headings)}
        matrix = matrix[:, [columns_by_heading[label] for label in row_labels]]
    if may_be_edge_list and not _is_small_matrix(matrix, body, options):
        return None

    graph = convert_dense_matrix(matrix)
    has_row_names = _has_spin_names(row_labels)
    if has_row_names or _has_spin_names(headings):
        graph.names = tuple(row_labels if has_row_names else headings)
        graph.index_base = None
    if has_row_names and headings and not labels_match_headings:
        graph.notes.append("the rows and the columns have different names, and are matched by position")
    if field_column_count:
        graph.fields = values[:, -1].copy()
    return graph


def _has_spin_names(labels: list[str]) -> bool:
    return bool(labels) and not is_index_sequence(labels, any_notation=True)


def _fill_empty_cells(body: Table, column_count: int) -> Table:
    """Replace with 0 the empty cells that a spreadsheet has in one triangle or on the diagonal."""
    separator = body.separator or " "
    lines = list(body.lines)
    for row, line in enumerate(body.lines):
        if body.separator is None:
            has_empty_cell = len(line.split()) < column_count
        else:
            delimited_line = separator + line.replace(" ", "") + separator
            has_empty_cell = separator + separator in delimited_line
        if has_empty_cell or '""' in line:
            cells = body.get_cells(row)
            cells += [""] * (column_count - len(cells))
            lines[row] = separator.join(_format_cell(cell or "0") for cell in cells)
    return replace(body, lines=lines)


def _format_cell(cell: str) -> str:
    if is_number(cell):
        return cell
    escaped_text = cell.replace('"', '""')
    return f'"{escaped_text}"'


def _can_be_small_matrix(body: Table, headings: list[str], label_column_count: int) -> bool:
    """Return whether the table has no weight heading, and all of its values are numbers or empty."""
    if any(heading.lower() in _EDGE_LIST_HEADINGS for heading in headings):
        return False
    cells = (cell for row in range(len(body)) for cell in body.get_cells(row)[label_column_count:])
    return all(cell == "" or is_number(cell) for cell in cells)


def _is_small_matrix(matrix: NDArray[np.float64], body: Table, options: GraphOptions) -> bool:
    """Decide whether a 2 x 2 or 3 x 3 table is a matrix or a list of edges.

    A true weight matrix, read as edges, would repeat a pair or have a self-loop.
    """
    side = len(matrix)
    is_symmetric = np.allclose(matrix, matrix.T, rtol=SYMMETRY_TOLERANCE, atol=0)
    is_triangular = not np.triu(matrix, 1).any() or not np.tril(matrix, -1).any()
    has_zero_diagonal = not matrix.diagonal().any()
    has_empty_cell = any("" in body.get_cells(row) for row in range(side))
    is_plausible_triangle = is_triangular and (side > 2 or not has_empty_cell)
    if has_zero_diagonal and (is_symmetric or is_plausible_triangle):
        return True

    is_qubo = options.format == "qubo"
    endpoints = matrix[:, :2]
    are_valid_indices = (endpoints == endpoints.round().clip(0)).all()
    if not are_valid_indices:
        return is_symmetric or is_triangular or is_qubo
    if side == _MAX_EDGE_LIST_COLUMNS and (is_symmetric or is_triangular or has_zero_diagonal):
        if is_qubo:
            return True
        raise AmbiguousGraphError(
            f"{body.get_location(0)}: three rows of three numbers may be bonds or a matrix",
            [
                Interpretation("three bonds: atom, atom and weight", {"format": "edge-list"}),
                Interpretation("the weight matrix of three atoms", {"format": "matrix"}),
                Interpretation("a QUBO matrix: minimise x′Qx over 0/1 atoms", {"format": "qubo"}),
            ],
        )
    return is_qubo and side == 2
