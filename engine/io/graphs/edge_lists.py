"""Parsing of tables with one edge per row: plain edge lists, and Gset, MQLib, dimod and Spin Glass Server files."""

import unicodedata
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError
from engine.io.delimited import Table, is_number
from engine.io.graphs.edge_headers import (
    ENDPOINT_HEADINGS,
    EdgeTable,
    find_edge_table,
    has_endpoint_headings,
    normalize_heading,
)
from engine.io.graphs.graph_data import GraphData
from engine.io.graphs.options import AmbiguousGraphError, GraphOptions, Interpretation, NotAGraphError
from engine.io.graphs.selection import WEIGHT_NAMES, describe_unused, select_by_name
from engine.io.graphs.spin_numbering import build_indexed_graph, build_labeled_graph
from engine.io.headings import INDEX_HEADINGS

_EDGE_INDEX_HEADINGS = (*INDEX_HEADINGS, "key", "edge")
_SAMPLE_ROWS = 50
_MIN_NUMERIC_FRACTION = 0.5  # the other cells of a numeric column are errors, which are reported later
_MIN_CASE_INSENSITIVE_LENGTH = 3  # shorter names, such as a and A, are certainly different spins


def parse_edge_list(table: Table, options: GraphOptions, spin_count: int | None = None) -> GraphData:
    """Parse `table`, which includes any title and header. A given `spin_count` implies an index base of 0."""
    edge_table = find_edge_table(table, options)
    if spin_count:
        edge_table = replace(edge_table, spin_count=spin_count, index_base=0)
    table = edge_table.table
    headings = _get_headings(table)
    endpoint_columns = _find_endpoint_columns(headings)
    weight_column, notes = _find_weight_column(table, headings, endpoint_columns, options)
    has_spin_names = _has_spin_names(table, endpoint_columns, options)

    text_columns = {column for column in range(len(headings)) if column != weight_column}
    if not has_spin_names:
        text_columns -= set(endpoint_columns)
    table = table.pad_rows(len(headings))
    values = table.parse_numbers(np.float64, text_columns)
    weights = np.ones(len(table)) if weight_column is None else values[:, weight_column].copy()

    if has_spin_names:
        graph = _build_named_graph(replace(edge_table, table=table), endpoint_columns, weights, options)
    else:
        if edge_table.format == "dimod" and not options.index_base:
            options = replace(options, index_base="none")  # a dimod model has only the listed variables
        graph = build_indexed_graph(
            edge_table.format,
            values[:, endpoint_columns],
            weights,
            options,
            table.get_location,
            edge_table.spin_count,
            edge_table.index_base,
        )
    graph.line_numbers = table.line_numbers
    graph.notes = [*edge_table.notes, *notes, *graph.notes]
    return graph


def _get_headings(table: Table) -> list[str]:
    """Return one heading per column. A column without a heading gets its 1-based number."""
    sample_rows = _get_sample_rows(table)
    column_count = max(len(table.get_cells(row)) for row in sample_rows)
    headings = list(table.headings)
    lacks_one_heading = len(headings) == column_count - 1 > 1
    if lacks_one_heading and all(table.get_cells(row)[0] == str(row + 1) for row in sample_rows):
        headings.insert(0, "")  # R's write.table omits the heading of its row numbers
    return headings + [str(column + 1) for column in range(len(headings), column_count)]


def _get_sample_rows(table: Table) -> range:
    return range(0, len(table), len(table) // _SAMPLE_ROWS + 1)


def _compute_numeric_fraction(table: Table, column: int) -> float:
    """Return the fraction of numbers among a sample of the non-empty cells of `column`, or 0 if there are none."""
    rows = [table.get_cells(row) for row in _get_sample_rows(table)]
    cells = [row[column] for row in rows if column < len(row) and row[column]]
    return sum(map(is_number, cells)) / len(cells) if cells else 0.0


def _has_endpoint_header(table: Table) -> bool:
    return has_endpoint_headings(list(table.headings), allow_single_letters=True)


def _has_spin_names(table: Table, endpoint_columns: list[int], options: GraphOptions) -> bool:
    """Return whether the endpoints are names and not numbers."""
    numeric_fractions = [_compute_numeric_fraction(table, column) for column in endpoint_columns]
    if options.index_base == "none":
        return min(numeric_fractions) < 1
    if min(numeric_fractions) >= _MIN_NUMERIC_FRACTION:
        return False
    # Names beside numbers are more often another notation, such as `1 -> 2`, than a bipartite graph.
    if max(numeric_fractions) >= _MIN_NUMERIC_FRACTION and not _has_endpoint_header(table):
        raise InputError(
            f"{table.get_location(0)}: expected two atoms and perhaps a weight, not {table.lines[0][:40]!r}; "
            "if one column numbers atoms and the other names them, head them source and target"
        )
    return True


def _find_endpoint_columns(headings: list[str]) -> list[int]:
    """Return the indices of the two endpoint columns, by heading or else by position."""
    normalized_headings = [normalize_heading(heading) for heading in headings]
    for pair in ENDPOINT_HEADINGS:
        # The exact spelling has priority, because J may be the weight beside the endpoint j.
        for candidates in (headings, normalized_headings):
            if set(pair) <= set(candidates):
                return [candidates.index(heading) for heading in pair]
    other_headings = (*_EDGE_INDEX_HEADINGS, *WEIGHT_NAMES)
    columns = [column for column, heading in enumerate(headings) if heading.lower() not in other_headings]
    return columns[:2] if len(columns) >= 2 else [0, 1]


def _find_weight_column(
    table: Table, headings: list[str], endpoint_columns: list[int], options: GraphOptions
) -> tuple[int | None, list[str]]:
    """Return the index of the weight column, or None if the list is unweighted, and notes on that choice."""
    location = table.get_location(0)
    if len(headings) < 2:
        raise InputError(f"{location}: expected two atoms and perhaps a weight, but found one value")
    other_columns = {
        heading: column
        for column, heading in enumerate(headings)
        if column not in endpoint_columns and heading.lower() not in _EDGE_INDEX_HEADINGS
    }
    has_endpoint_header = _has_endpoint_header(table)
    has_weight_heading = any(heading.lower() in WEIGHT_NAMES for heading in table.headings)
    if len(other_columns) > 1 and not (has_endpoint_header or has_weight_heading or options.weights):
        raise NotAGraphError(
            f"{table.name}: {len(table):,} rows of {len(headings):,} values are neither a square matrix nor bonds. "
            "In an edge list with more than three columns, head them source, target and weight"
        )

    candidates = [
        heading
        for heading, column in other_columns.items()
        if heading.lower() in WEIGHT_NAMES
        or not table.headings
        or _compute_numeric_fraction(table, column) > 0
    ]
    # If the endpoints were found by position, the third column is the weight whatever its heading.
    weight_heading = select_by_name(
        "weights", options, candidates, WEIGHT_NAMES, location, accept_single=not has_endpoint_header
    )
    notes = describe_unused("columns", other_columns, weight_heading)
    if weight_heading is None:
        return None, notes
    if table.headings and weight_heading.lower() not in WEIGHT_NAMES:
        notes.append(f"the weights are the column {weight_heading[:30]!r}")
    return other_columns[weight_heading], notes


def _build_named_graph(
    edge_table: EdgeTable, endpoint_columns: list[int], weights: NDArray[np.float64], options: GraphOptions
) -> GraphData:
    """Build a graph from edges between named spins, which are numbered in order of first occurrence."""
    table = edge_table.table
    sources, targets = (table.get_column(column) for column in endpoint_columns)
    indices_by_name: dict[str, int] = {}
    endpoints = [  # two per edge
        indices_by_name.setdefault(unicodedata.normalize("NFC", name), len(indices_by_name))
        for pair in zip(sources, targets, strict=True)
        for name in pair
    ]
    names = list(indices_by_name)

    def locate_name(name: str) -> str:
        return table.get_location(endpoints.index(indices_by_name[name]) // 2)

    if "" in indices_by_name:
        raise InputError(f"{locate_name('')}: an atom's name is empty")
    if options.index_base != "none":
        _check_spellings(names, table.name)
        if invalid_name := next(filter(_is_notation_fragment, names), None):
            raise InputError(
                f"{locate_name(invalid_name)}: {invalid_name[:30]!r} does not look like an atom; write each bond as "
                "two atoms and perhaps a weight, or give --index-base none if it is a name"
            )
    is_first_edge_isolated = len(table) > 2 and min(endpoints[2:]) > max(endpoints[:2])
    if edge_table.may_have_header and is_first_edge_isolated:
        raise AmbiguousGraphError(
            f"{table.get_location(0)}: {table.lines[0][:40]!r} names no atom that any other row does",
            [
                Interpretation("it is the header", {"header": "yes"}),
                Interpretation("it is a bond", {"header": "no"}),
            ],
        )
    graph, _ = build_labeled_graph(edge_table.format, names, np.array(endpoints), weights, table.name)
    return graph


def _is_notation_fragment(name: str) -> bool:
    """Return whether `name` is a fragment of a notation such as `a -> b`, `(a, b)` or `a: b c`."""
    if name.isalnum():
        return False
    has_unmatched_bracket = any(name.count(left) != name.count(right) for left, right in ("()", "[]", "{}"))
    is_arrow = not name.strip("<->=")
    return has_unmatched_bracket or is_arrow or name.endswith(":")


def _check_spellings(names: list[str], location: str) -> None:
    """Raise InputError if two names differ only in case, Unicode form or a trailing period."""
    names_by_key: dict[str, str] = {}
    for name in names:
        key = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        first_name = names_by_key.setdefault(key, name)
        if first_name != name and len(key) >= _MIN_CASE_INSENSITIVE_LENGTH:
            raise InputError(
                f"{location}: {first_name[:30]!r} and {name[:30]!r} may be one atom or two; "
                "spell them alike, or give --index-base none to take every name as it is written"
            )
