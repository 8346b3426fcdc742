"""Parsing of a text file of labels, which may have a header, a column of file names and other columns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError
from engine.io.datasets.label_table_layout import Rows, find_header, find_name_column, split_rows
from engine.io.datasets.options import ReadOptions
from engine.io.delimited import Table, is_index_sequence, is_number, parse_number, split_table
from engine.io.file_names import ImageFiles
from engine.io.file_reader import clear_comment_lines, decode_lines
from engine.io.headings import (
    FILE_HEADING_PATTERN,
    IMAGE_ID_PATTERN,
    INDEX_HEADINGS,
    LABEL_HEADING_PATTERN,
    REMARK_HEADINGS,
    find_label_heading,
)
from engine.io.labels import is_one_hot, merge_case_variants, to_labels
from engine.io.messages import format_list

type _Columns = list[list[str]]


@dataclass(frozen=True)
class LabelList:
    """The contents of a label file.

    Attributes:
        labels: The label of each row, of shape (row_count,).
        file_names: The file name in each row, or empty if the labels apply by position.
        rows_by_file: For each image file, the indices of the rows that name it. None if the labels apply by position.
    """

    labels: NDArray[np.str_]
    file_names: Sequence[str] = ()
    rows_by_file: list[list[int]] | None = None


def parse_label_table(
    data: bytes, location: str, image_count: int, files: ImageFiles | None, options: ReadOptions
) -> LabelList:
    """Parse the labels of `image_count` images. `files` is None if the images have no file names."""
    lines = clear_comment_lines(decode_lines(data, location))
    table = split_table(lines, location, separators=",;\t|")
    rows = split_rows(table, files)
    is_row_vector = len(rows) == 1 and len(rows[0]) == image_count > 2
    if is_row_vector:
        return LabelList(to_labels(rows[0], location))

    name_column = find_name_column(rows, files)
    start, headings = find_header(rows, name_column, image_count, files, options)
    if start == len(rows):
        raise InputError(f"{location}: has a header and no labels")
    column_count = max(len(headings), len(rows[start]))
    if headings:  # R omits the heading of its row names
        headings = [""] * (column_count - len(headings)) + headings
    table = table.drop_rows(start, headings)
    columns = _to_columns(rows[start:], column_count, table)
    labels = _read_label_column(table, columns, name_column, options)
    labels = merge_case_variants(labels, options.ignore_label_case)
    if files is None or name_column is None:
        _check_row_order(table, columns)
        return LabelList(labels)

    file_names = columns[name_column]
    rows_by_file = files.match_names(file_names)
    has_file_heading = bool(headings and FILE_HEADING_PATTERN.fullmatch(headings[name_column].lower()))
    is_row_index = not has_file_heading and len(file_names) == image_count and is_index_sequence(file_names)
    if is_row_index and not all(rows_by_file):  # it matched some numeric file names by coincidence
        return LabelList(labels)
    return LabelList(labels, file_names, rows_by_file)


def _to_columns(rows: Rows, column_count: int, table: Table) -> _Columns:
    """Pad `rows` in place with empty cells, and transpose them."""
    for row, cells in enumerate(rows):
        if len(cells) > column_count:
            raise InputError(f"{table.get_location(row)}: expected {column_count} values, not {len(cells)}")
        cells.extend([""] * (column_count - len(cells)))
    return [list(column) for column in zip(*rows, strict=True)]


def _check_row_order(table: Table, columns: _Columns) -> None:
    """Raise InputError if a column of shuffled image numbers contradicts applying the labels by position."""
    for heading, column in zip(table.headings, columns, strict=False):
        is_id_column = IMAGE_ID_PATTERN.fullmatch(heading.lower()) and all(map(str.isdecimal, column))
        if not is_id_column or is_index_sequence(column):
            continue
        sorted_ids = sorted(column, key=lambda cell: (len(cell), cell))
        if is_index_sequence(sorted_ids):
            raise InputError(
                f"{table.name}: the column {heading!r} numbers the images in another order than the rows; sort the "
                "file by it, or delete it if the rows are in the images' order"
            )


def _read_label_column(
    table: Table, columns: _Columns, name_column: int | None, options: ReadOptions
) -> NDArray[np.str_]:
    """Return the labels from one column, or from a block of one-hot columns."""
    headings = table.headings
    column = find_label_heading(headings, options.label_name, table.name)
    candidates = _list_label_candidates(table, columns, name_column) if column is None else [column]

    if len(candidates) > 1:
        class_indices = _decode_one_hot([columns[index] for index in candidates])
        if class_indices is not None:
            classes = [headings[index] for index in candidates] if headings else range(len(candidates))
            return to_labels(np.array(classes)[class_indices], table.name)
        if not headings:
            raise InputError(
                f"{table.get_location(0)}: expected one label per line, or a column headed 'label'"
            )
        matches = [index for index in candidates if LABEL_HEADING_PATTERN.fullmatch(headings[index].lower())]
        candidates = matches or candidates
    if len(candidates) > 1:
        choices = format_list([headings[index] for index in candidates])
        raise InputError(f"{table.name}: the labels may be in column {choices}; choose with --label-name")

    cells = columns[candidates[0]]
    if "" in cells:
        raise InputError(f"{table.get_location(cells.index(''))}: the label is missing")
    return to_labels(cells, table.name)


def _list_label_candidates(table: Table, columns: _Columns, name_column: int | None) -> list[int]:
    """Return the indices of the columns other than the file names, remarks and a leading row index."""
    candidates = [index for index in range(len(columns)) if index != name_column]
    if table.headings:
        non_remarks = [index for index in candidates if table.headings[index].lower() not in REMARK_HEADINGS]
        candidates = non_remarks or candidates
    if len(candidates) > 1 and _has_index_column(table, columns):
        return [index for index in candidates if index != 0]
    return candidates


def _has_index_column(table: Table, columns: _Columns) -> bool:
    if table.headings:
        return table.headings[0].lower() in INDEX_HEADINGS
    return is_index_sequence(columns[0])


def _decode_one_hot(columns: _Columns) -> NDArray[np.intp] | None:
    """Return the index of the column that is 1 in each row, or None if the columns are not one-hot."""
    if not all(is_number(cell) for column in columns for cell in column):
        return None
    matrix = np.array([list(map(parse_number, column)) for column in columns]).T
    return matrix.argmax(axis=1) if is_one_hot(matrix) else None
