"""Detection of the rows that precede the edges of a table: a title, a header, a row of units or a row of counts."""

import re
from dataclasses import dataclass, field

import numpy as np

from engine.core.errors import InputError
from engine.io.delimited import MAX_TITLE_ROWS, Table, has_only_numbers, is_number
from engine.io.graphs.graph_data import check_spin_count
from engine.io.graphs.options import AmbiguousGraphError, FormatName, GraphOptions, Interpretation

# The headings of an edge's two endpoints, as `normalize_heading` returns them.
_UNAMBIGUOUS_ENDPOINT_HEADINGS = (
    ("source", "target"),
    ("from", "to"),
    ("src", "dst"),
    ("node1", "node2"),
    ("row", "col"),
)
# Single letters could also be the names of spins.
ENDPOINT_HEADINGS = (*_UNAMBIGUOUS_ENDPOINT_HEADINGS, ("i", "j"), ("u", "v"))

_SPIN_NOUNS = "node|atom|spin|vertex|site"
_SAMPLE_ROWS = 1000
_MAX_TITLE_NOTES = 3
_MAX_COUNT_DIGITS = 19


@dataclass(frozen=True)
class EdgeTable:
    """The rows of an edge list, and what the rows above them declare.

    Attributes:
        table: Only the edges, with the header if there is one.
        format: The requested or detected format.
        spin_count: The declared number of spins.
        index_base: The number of the first spin, if the format defines it.
        may_have_header: Whether the first row could be a header whose cells look like spin names.
        notes: Messages about skipped rows.
    """

    table: Table
    format: FormatName
    spin_count: int | None = None
    index_base: int | None = None
    may_have_header: bool = False
    notes: list[str] = field(default_factory=list)


def find_edge_table(table: Table, options: GraphOptions) -> EdgeTable:
    """Separate the edges in `table` from the rows above them."""
    format_name = options.format or "edge-list"
    header_row = None if options.header == "no" else find_endpoint_header(table)
    has_endpoint_header = header_row is not None
    start = _find_first_data_row(table) if header_row is None else header_row + 1
    if start == len(table):
        raise InputError(f"{table.get_location(start - 1)}: no bonds follow the header")

    column_count = len(table.get_cells(-1))
    preceding_cells = table.get_cells(start - 1) if start > 0 else []
    has_header = has_endpoint_header or len(preceding_cells) >= max(2, column_count - 1)
    _check_skipped_rows(table, start)
    title_row_count = start - 1 if has_header else start
    title_line_numbers = table.line_numbers[: min(title_row_count, _MAX_TITLE_NOTES)]
    notes = [f"line {line_number} is skipped as a title" for line_number in title_line_numbers]
    table = table.drop_rows(start, preceding_cells if has_header else [])
    if len(table) == 1:
        return EdgeTable(table, format_name, notes=notes)

    if has_endpoint_header:
        if _has_units_row(table):
            notes.append(f"line {table.line_numbers[0]} is skipped as a row of units")
            table = table.drop_rows(1, table.headings)
    elif counted_table := _parse_count_row(table, options):
        return counted_table
    if has_header:
        return EdgeTable(table, format_name, notes=notes)
    if options.header == "yes" or (options.header is None and _has_numbered_header(table)):
        # Numeric headings name nothing, but an empty one marks the column of row numbers.
        return EdgeTable(table.drop_rows(1, table.get_cells(0)), format_name, notes=notes)
    may_have_header = options.header is None and column_count == 2
    return EdgeTable(table, format_name, may_have_header=may_have_header, notes=notes)


def find_endpoint_header(table: Table) -> int | None:
    """Return the index of the first row with headings such as source and target."""
    rows = range(min(len(table), MAX_TITLE_ROWS))
    return next((row for row in rows if has_endpoint_headings(table.get_cells(row))), None)


def has_endpoint_headings(cells: list[str], allow_single_letters: bool = False) -> bool:
    """Return whether `cells` include both headings of a pair such as source and target, or optionally i and j."""
    headings = set(map(normalize_heading, cells))
    pairs = ENDPOINT_HEADINGS if allow_single_letters else _UNAMBIGUOUS_ENDPOINT_HEADINGS
    return any(headings.issuperset(pair) for pair in pairs)


def normalize_heading(heading: str) -> str:
    """Reduce a heading to its key word: `FromNodeId` to `from`, `source_id` to `source`, `Atom 1` to `node1`."""
    word = re.sub(r"[\W_]", "", heading.lower())
    if match := re.fullmatch(rf"(?:{_SPIN_NOUNS})([12ab])", word):
        return "node1" if match[1] in "1a" else "node2"
    prefix_pattern = rf"^(?:{_SPIN_NOUNS})(?=.)"
    suffix_pattern = rf"(?<=.)(?:{_SPIN_NOUNS})?(?:id|name)?$"
    return re.sub(f"{prefix_pattern}|{suffix_pattern}", "", word)


def _find_first_data_row(table: Table) -> int:
    """Return the index of the first row that resembles the last row, or that consists of numbers."""
    last_cells = table.get_cells(-1)
    numeric_columns = [column for column, cell in enumerate(last_cells) if is_number(cell)]
    for row in range(min(len(table), MAX_TITLE_ROWS)):
        cells = table.get_cells(row)
        has_same_length = len(cells) == len(last_cells)
        if has_same_length and (
            not numeric_columns or any(is_number(cells[index]) for index in numeric_columns)
        ):
            return row
        # A row of numbers with another separator or length is an error to report, not a title to skip.
        if has_only_numbers(table.lines[row]):
            return row
    raise InputError(f"{table.get_location(0)}: expected bonds, but found {table.lines[0][:30]!r}")


def _has_units_row(table: Table) -> bool:
    """Return whether the first row has neither a number nor a spin name, although the last row has numbers."""
    first_cells = table.get_cells(0)
    last_cells = table.get_cells(-1)
    if any(map(is_number, first_cells)) or not any(map(is_number, last_cells)):
        return False
    return all(map(is_number, last_cells)) or not any(map(str.isalnum, first_cells[0]))


def _check_skipped_rows(table: Table, start: int) -> None:
    """Raise InputError if a row before `start` mentions a spin, since it is then a malformed edge and not a title."""
    sample_rows = range(start, min(len(table), start + _SAMPLE_ROWS))
    spin_labels = {cell for row in sample_rows for cell in table.get_cells(row)[:2]}
    max_cell_count = len(table.get_cells(start)) + 1
    for row in range(start):
        cells = table.get_cells(row)
        has_edge_shape = 1 < len(cells) <= max_cell_count and cells[0] != ""
        if has_edge_shape and not spin_labels.isdisjoint(cells[:2]) and not has_endpoint_headings(cells):
            raise InputError(
                f"{table.get_location(row)}: {table.lines[row][:40]!r} is neither a header nor a bond"
            )


def _has_numbered_header(table: Table) -> bool:
    """Return whether the first row is the header 0, 1, 2 that pandas writes, which is also a plausible edge."""
    cells = table.get_cells(0)
    if cells in (["", "0", "1"], ["", "0", "1", "2"]):
        return True
    if cells not in (["0", "1"], ["0", "1", "2"]):
        return False
    other_rows = [table.get_cells(row) for row in range(1, min(len(table), _SAMPLE_ROWS))]
    if not any(is_number(cell) for row in other_rows for cell in row[:2]):
        return True
    has_reverse_edge = any(row[:2] == ["1", "0"] for row in other_rows)
    if table.separator is None or has_reverse_edge:
        return False
    # Most 0-based unweighted lists start with this edge, so it is ambiguous only if spin 0 occurs nowhere else.
    if len(cells) == 2 and cells not in other_rows and any("0" in row for row in other_rows):
        return False
    raise AmbiguousGraphError(
        f"{table.get_location(0)}: {table.lines[0]!r} may number the columns, as pandas does, or be a bond",
        [
            Interpretation("it is the header", {"header": "yes"}),
            Interpretation("it is a bond between atoms 0 and 1", {"header": "no"}),
        ],
    )


def _parse_count_row(table: Table, options: GraphOptions) -> EdgeTable | None:
    """Interpret a first row of the form `spin_count` or `spin_count edge_count`. Return None if it is an edge."""
    cells = table.get_cells(0)
    are_counts = all(cell.isdecimal() and len(cell) <= _MAX_COUNT_DIGITS for cell in cells)
    if len(cells) not in (1, 2) or not are_counts or options.header == "no":
        return None
    spin_count = int(cells[0])
    if len(cells) == 2:
        return _parse_gset_header(table, spin_count, int(cells[1]), options)
    check_spin_count(spin_count, table.get_location(0))
    return EdgeTable(table.drop_rows(1, []), options.format or "spin-glass-server", spin_count)


def _parse_gset_header(
    table: Table, spin_count: int, edge_count: int, options: GraphOptions
) -> EdgeTable | None:
    """Check a first row of two integers against the other rows. Return None if it is an unweighted edge."""
    location = table.get_location(0)
    body = table.drop_rows(1, [])
    is_weighted = len(body.get_cells(0)) > 2
    must_be_header = is_weighted or options.format in ("gset", "mqlib")
    matches_row_count = edge_count == len(body)
    may_be_truncated = edge_count > max(len(body), spin_count)
    if not must_be_header:
        # Every unweighted list starts with two integers, so most return here, before their rows are parsed.
        if not matches_row_count and not may_be_truncated:
            return None
        if options.format and not options.header:
            return None
    if not all(map(is_number, body.get_cells(0))):
        return None

    indices = body.parse_numbers(np.float64)[:, :2]
    has_spin_zero = indices.min() == 0
    is_in_range = indices.max() <= (spin_count - 1 if has_spin_zero else spin_count)
    is_truncated = may_be_truncated and indices.min() > 0 and indices.max() == spin_count
    is_plausible_header = is_in_range and (matches_row_count or is_truncated)
    if not must_be_header and not is_plausible_header:
        return None
    if not matches_row_count:
        advice = "every bond a weight" if is_weighted else "--header no"
        raise InputError(
            f"{location}: as a Gset header this declares {edge_count:,} bonds, but {len(body):,} follow; "
            f"if it is a bond, give {advice}"
        )
    check_spin_count(spin_count, location)

    is_zero_based = has_spin_zero and is_in_range
    if not options.format and not options.header:
        # With a greater `edge_count`, the row as an edge would add a spin far beyond all the others.
        may_be_edge = not is_weighted and edge_count <= spin_count + 1
        if may_be_edge or is_zero_based:
            raise _make_count_row_error(table, has_spin_zero, may_be_edge)
    if is_zero_based:
        return EdgeTable(body, options.format or "edge-list", spin_count, index_base=0)
    return EdgeTable(body, options.format or "gset", spin_count, index_base=1)


def _make_count_row_error(table: Table, has_spin_zero: bool, may_be_edge: bool) -> AmbiguousGraphError:
    spin_count, edge_count = table.get_cells(0)
    counts = f"{spin_count} atoms and {edge_count} bonds"
    interpretations = []
    if has_spin_zero:
        interpretations.append(
            Interpretation(f"the header of {counts}, with weights kept", {"header": "yes"})
        )
    interpretations.append(
        Interpretation(f"a Max-Cut problem of {counts}, with weights negated", {"format": "gset"})
    )
    if may_be_edge:
        interpretations.append(Interpretation(f"the first of {len(table):,} bonds", {"format": "edge-list"}))
    cause = "may be a header or a bond" if may_be_edge else "is a Gset header, but the atoms count from 0"
    return AmbiguousGraphError(f"{table.get_location(0)}: {table.lines[0][:40]!r} {cause}", interpretations)
