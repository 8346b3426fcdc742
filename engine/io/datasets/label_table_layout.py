"""Detection of a label table's structure: its cells, its column of file names and its header.

Unlike a table of pixels, a label table may consist of text only, so its header cannot be found by type. Throughout,
`files` is None if the images do not come from individual files.
"""

import csv
import re
from dataclasses import replace

from engine.io.datasets.options import ReadOptions
from engine.io.delimited import Table, is_index_sequence, is_number
from engine.io.file_names import ImageFiles, has_image_suffix
from engine.io.file_reader import wrap_parse_errors
from engine.io.headings import FILE_HEADING_PATTERN, INDEX_HEADINGS, LABEL_HEADINGS

_MAX_TITLE_ROWS = 10
_MAX_SEARCHED_COLUMNS = 50
_SAMPLE_SIZE = 200  # rows or files
_UNIT_CELL_PATTERN = re.compile(r"-?|[(\[].*[)\]]")

type Rows = list[list[str]]


def split_rows(table: Table, files: ImageFiles | None) -> Rows:
    """Split every line of `table` into cells.

    A space separates only numbers, quoted cells, or a file name and its label, since a label may be "ankle boot".
    """
    rows = _split_lines(table, table.separator or "\t")
    has_spaces = any(" " in line for line in table.lines[-_SAMPLE_SIZE:])
    if len(rows[-1]) > 1 or not has_spaces:
        return rows

    space_separated_rows = _split_lines(table, " ")
    last_cells = space_separated_rows[-1]
    if len(last_cells) > 1 and (all(map(is_number, last_cells)) or '" ' in table.lines[-1]):
        return space_separated_rows

    for split in (str.rsplit, str.split):  # at the last space, or else at the first
        pairs = [split(line, None, 1) for line in table.lines]
        # An image suffix in the middle of a cell shows that the line was split at the wrong space.
        inner_words = (word for cells in pairs for cell in cells for word in cell.split()[:-1])
        is_valid_split = len(pairs[-1]) == 2 and not any(map(has_image_suffix, inner_words))
        if is_valid_split and find_name_column(pairs, files) is not None:
            return pairs
    return rows


def find_name_column(rows: Rows, files: ImageFiles | None) -> int | None:
    """Return the index of the column that names the image files, judged by its contents or else by its heading."""
    column_count = max(map(len, rows[-_SAMPLE_SIZE:]))
    if column_count < 2:
        return None
    columns = [_get_column(rows, index) for index in range(min(column_count, _MAX_SEARCHED_COLUMNS))]
    for index, column in enumerate(columns):
        filled_count = len(column) - column.count("")
        if 2 * sum(map(has_image_suffix, column)) >= max(1, filled_count):
            return index
    if files is None:
        return next((index for index, column in enumerate(columns) if _has_file_heading(column)), None)

    file_sample = replace(files, paths=files.paths[:: len(files.paths) // _SAMPLE_SIZE + 1])
    # Beside an unnamed index column, the only other column must be the labels.
    known_label_column = 1 if column_count == 2 and not rows[0][0] else None
    scores = {}
    for index, column in enumerate(columns):
        has_file_heading = _has_file_heading(column)
        if not has_file_heading and (index == known_label_column or not _is_key_column(column)):
            continue
        match_count = sum(map(bool, file_sample.match_names(column)))
        matches_most_files = 2 * match_count >= len(file_sample.paths)
        is_identifier = column[0].lower() in INDEX_HEADINGS or not is_number(column[-1])
        if has_file_heading or matches_most_files or (match_count > 0 and is_identifier):
            # In a tie, a column that merely numbers the rows loses.
            scores[index] = (match_count, not is_index_sequence(column[1:]))
    return max(scores, key=lambda index: scores[index], default=None)


def find_header(
    rows: Rows, name_column: int | None, image_count: int, files: ImageFiles | None, options: ReadOptions
) -> tuple[int, list[str]]:
    """Return the index of the first data row, and the headings, which are empty if there is no header."""
    if options.header == "no":
        return 0, []

    start = None if name_column is None else _find_first_file_row(rows, name_column, files)
    if start is not None:
        header_candidates = [cells for cells in rows[:start] if len(cells) > 1 and not _is_units_row(cells)]
        return start, header_candidates[-1] if header_candidates else []

    for index in range(min(len(rows), _MAX_TITLE_ROWS)):
        if _has_label_heading(rows, index, image_count, options):
            start = index + 1
            if start < len(rows) and _is_units_row(rows[start]):
                start += 1
            return start, rows[index]

    # In a table of several columns, a row of one cell is a title.
    min_cell_count = min(2, len(rows[-1]))
    start = next(index for index, cells in enumerate(rows) if len(cells) >= min_cell_count)
    if rows[:start] == [["x"]]:  # R's write.table gives a vector this heading
        return start, ["x"]
    if options.header == "yes" or _has_header_row(rows[start:], image_count):
        return start + 1, rows[start]
    return start, []


def _split_lines(table: Table, separator: str) -> Rows:
    with wrap_parse_errors(table.name, "a table"):
        reader = csv.reader(table.lines, delimiter=separator, skipinitialspace=True)
        return [[cell.strip() for cell in cells] for cells in reader]


def _get_column(rows: Rows, index: int) -> list[str]:
    return [cells[index] if index < len(cells) else "" for cells in rows]


def _has_file_heading(column: list[str]) -> bool:
    return any(FILE_HEADING_PATTERN.fullmatch(cell.lower()) for cell in column[:_MAX_TITLE_ROWS])


def _is_key_column(column: list[str]) -> bool:
    """Return whether most cells are distinct. Labels such as 0 and 1 may match file names, but they repeat."""
    has_label_heading = any(cell.lower() in LABEL_HEADINGS for cell in column[:_MAX_TITLE_ROWS])
    return 2 * len(set(column)) > len(column) and not has_label_heading


def _find_first_file_row(rows: Rows, name_column: int, files: ImageFiles | None) -> int | None:
    """Return the index of the first row that names an image file, or None if there is none near the top."""
    names = _get_column(rows[:_SAMPLE_SIZE], name_column)
    first_row = next((row for row, name in enumerate(names) if has_image_suffix(name)), None)
    if first_row is None and files is not None:
        first_row = min((row for matches in files.match_names(names) for row in matches), default=None)
    if first_row is None:
        return None
    # A similar row above it, such as "img7, 3", is data for an absent file, not a header.
    while first_row > 0 and _is_similar_row(rows[first_row - 1], rows[first_row]):
        first_row -= 1
    return first_row


def _is_similar_row(cells: list[str], data_cells: list[str]) -> bool:
    """Return whether both rows have digits in the same columns, unless `cells` only numbers the columns."""
    digit_flags = list(map(_has_digit, cells))
    if not any(digit_flags) or digit_flags != list(map(_has_digit, data_cells)):
        return False
    is_numbered_header = is_index_sequence([cell for cell in cells if cell]) and not all(
        map(is_number, data_cells)
    )
    return not is_numbered_header


def _has_digit(cell: str) -> bool:
    return any(map(str.isdecimal, cell))


def _is_units_row(cells: list[str]) -> bool:
    """Return whether every cell is empty, a dash, or bracketed like "[mm]"."""
    return all(map(_UNIT_CELL_PATTERN.fullmatch, cells))


def _has_label_heading(rows: Rows, index: int, image_count: int, options: ReadOptions) -> bool:
    """Return whether `rows[index]` is a header with a heading such as "label"."""
    cells = [cell.lower() for cell in rows[index]]
    known_headings = {*LABEL_HEADINGS, (options.label_name or "label").lower()}
    if known_headings.isdisjoint(cells) or rows.count(rows[index]) > 1:
        return False
    if cells[-1] == "y" and rows[-1][-1].lower() in ("y", "n"):  # a yes/no label
        return False
    if len(cells) > 1:
        return index == 0 or not any(map(is_number, cells))
    # A single word could also be a label, so the number of rows decides.
    rows_below = len(rows) - index - 1
    return rows_below == image_count or (index == 0 and cells != ["y"] and len(rows) != image_count)


def _has_header_row(rows: Rows, image_count: int) -> bool:
    """Return whether the first row is a header, although it has no known heading."""
    first_row, *data_rows = rows
    if not data_rows:
        return False
    has_index_heading = len(first_row) > 1 and first_row[0].lower() in INDEX_HEADINGS
    if has_index_heading or len(first_row) < len(data_rows[-1]):
        return True
    if len(data_rows) != image_count:
        return False
    if all(map(is_number, first_row)):  # pandas gives an unnamed Series the heading 0
        return first_row == ["0"] and not any(is_number(cells[0]) for cells in data_rows)
    last_column = [cells[-1] for cells in data_rows]
    if first_row[-1] in last_column:
        return False
    has_repeated_labels = 2 * len(set(last_column)) <= len(last_column)
    return len(first_row) > 1 or has_repeated_labels or all(map(is_number, last_column))
