"""Tables with one training example per row, cleaned of the totals and remarks that spreadsheet users add."""

from dataclasses import replace

from engine.io.delimited import Table, find_numeric_table, is_number
from engine.io.file_reader import COMMENT_PREFIX, clear_comment_lines, get_preceding_comment
from engine.io.headings import REMARK_HEADINGS, SUMMARY_ROW_NAMES

_SAMPLE_ROWS = 50
_MIN_ROWS_WITH_SUMMARY = 3


def find_example_rows(lines: list[str], name: str) -> Table:
    """Return the data rows and the header among `lines`, without any title, comments or final summary row."""
    table = find_numeric_table(clear_comment_lines(lines), name)
    table = _restore_commented_header(table, lines)
    table = _restore_trailing_cells(table, lines)
    if _has_summary_row(table):
        return replace(table, lines=table.lines[:-1], line_numbers=table.line_numbers[:-1])
    return table


def find_remark_columns(table: Table, headings: list[str]) -> list[int]:
    """Return the indices of the columns with a heading such as "notes". A numeric column is never a remark."""
    columns = [column for column, heading in enumerate(headings) if heading.lower() in REMARK_HEADINGS]
    if not columns:
        return []
    sample = [table.get_cells(row) for row in range(min(len(table), _SAMPLE_ROWS))]
    return [
        column
        for column in columns
        if not all(is_number(cells[column]) for cells in sample if column < len(cells))
    ]


def _has_summary_row(table: Table) -> bool:
    first_cell = table.get_cells(-1)[0].lower()
    if first_cell not in SUMMARY_ROW_NAMES or len(table) < _MIN_ROWS_WITH_SUMMARY:
        return False
    is_class_label = any(line.lstrip('"').lower().startswith(first_cell) for line in table.lines[:-1])
    return not is_class_label


def _restore_commented_header(table: Table, lines: list[str]) -> Table:
    """Use the comment above the first row as the header if it has a unique, non-numeric cell per column."""
    comment = get_preceding_comment(lines, table.line_numbers[0] - 1, COMMENT_PREFIX)
    if table.headings or comment is None:
        return table
    headings = replace(table, lines=[comment.strip()]).get_cells(0)
    has_unique_cell_per_column = len(set(headings)) == len(headings) == len(table.get_cells(0))
    if has_unique_cell_per_column and not any(map(is_number, headings)):
        return replace(table, headings=tuple(headings))
    return table


def _restore_trailing_cells(table: Table, lines: list[str]) -> Table:
    """Restore the trailing empty cells that `split_table` stripped, as far as they lie under a heading."""
    if not table.separator or not table.headings:
        return table
    stripped_rows = [
        row
        for row, line_number in enumerate(table.line_numbers)
        if lines[line_number - 1].rstrip(" ").endswith(table.separator)
    ]
    return table.pad_rows(len(table.headings), stripped_rows)
