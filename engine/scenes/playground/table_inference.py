"""Heuristics that infer a table's header row and the role of each column.

Each heuristic raises `AmbiguousTableError` rather than guess between plausible interpretations.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from engine.core.errors import InputError
from engine.core.schema import suggest_choice
from engine.io.delimited import Table, is_number, parse_number
from engine.io.example_rows import find_remark_columns
from engine.io.headings import INDEX_HEADINGS, LABEL_HEADINGS
from engine.io.messages import format_list
from engine.models.playground.settings import MAX_CLASSES
from engine.scenes.playground.table_options import AmbiguousTableError, TableOptions

_SAMPLE_ROW_COUNT = 1000
_TEXT_SAMPLE_ROW_COUNT = 50
_MAX_CLASSES_PER_ROW = 0.75
_SMALL_TABLE_MAX_CLASSES = 4  # accepted however few rows there are
_MIN_ROWS_FOR_ROW_NAMES = 5
_MIN_ROWS_FOR_UNIQUE_VALUE = 11  # in a shorter table, a class may well occur only once


class Columns(NamedTuple):
    """A summary of a table's columns.

    Attributes:
        headings: The table's own, or else "column 1", "column 2" and so on.
        samples: For each column, its cells in evenly spaced rows.
    """

    headings: list[str]
    samples: list[list[str]]

    @classmethod
    def from_table(cls, table: Table) -> Self:
        default_headings = [f"column {index + 1}" for index in range(len(table.get_cells(0)))]
        return cls(table.get_headings(default_last="class") or default_headings, _sample_columns(table))


def has_numeric_header(table: Table, options: TableOptions) -> bool:
    """Return whether a first row that was read as an example is a header, such as pandas' default 0, 1, 2."""
    if len(table) < 2 or table.get_headings(default_last="class"):
        return False
    if options.header is not None:
        return options.header
    first_row = table.get_cells(0)
    samples = _sample_columns(table.drop_rows(1, []))
    if len(samples) != len(first_row):
        return False
    columns = list(zip(first_row, samples, strict=True))
    if any(_is_known_heading(cell, sample) for cell, sample in columns):
        return bool(first_row[-1])

    numeric_cells = [cell for cell in first_row if is_number(cell)]
    counts_from_zero = _is_counting_sequence(numeric_cells, start=0)
    counts_from_one = _is_counting_sequence(numeric_cells, start=1)
    if not (counts_from_zero or counts_from_one):
        return False
    if any(_is_integer_above_decimals(cell, sample) for cell, sample in columns):
        return True
    outer_columns = (columns[0], columns[-1])  # where a table without a header has its classes
    has_unique_class = any(cell not in sample and is_class_column(sample) for cell, sample in outer_columns)
    if has_unique_class and len(table) >= _MIN_ROWS_FOR_UNIQUE_VALUE:
        return True
    if counts_from_one and not has_unique_class:
        return False
    raise AmbiguousTableError(
        f"{table.get_location(0)}: {format_list(first_row)} may number the columns or be an example",
        "set header = true or header = false",
        {
            "It numbers the columns": replace(options, header=True),
            "It is an example": replace(options, header=False),
        },
    )


def find_ignored_columns(table: Table, columns: Columns) -> set[int]:
    """Return the indices of the columns that hold row names or remarks."""
    indices = {index for index, heading in enumerate(columns.headings) if heading.lower() in INDEX_HEADINGS}
    first_column = columns.samples[0]
    is_unique = len(set(first_column)) == len(first_column)
    if is_unique and len(first_column) >= _MIN_ROWS_FOR_ROW_NAMES and _is_text_column(first_column):
        indices.add(0)
    return indices | set(find_remark_columns(table, columns.headings))


def find_class_column(
    table: Table, columns: Columns, ignored_indices: set[int], options: TableOptions
) -> int:
    """Return the index of the class column.

    In order of precedence, it is `options.class_column`; a column with a heading such as "class"; a column headed
    "y" that is not a coordinate; the last column of text; or the last column, unless only the first can be classes.
    """
    if options.class_column is not None:
        return _resolve_class_column(options.class_column, columns.headings, table.name)
    lowercase_headings = [heading.lower() for heading in columns.headings]
    for heading in LABEL_HEADINGS:
        if heading != "y" and heading in lowercase_headings:
            return lowercase_headings.index(heading)

    column_count = len(columns.headings)
    candidates = [index for index in range(column_count) if index not in ignored_indices] or [
        column_count - 1
    ]
    text_indices = [index for index in candidates if _is_text_column(columns.samples[index])]
    default_index = (text_indices or candidates)[-1]
    if _is_y_the_class_column(table, columns, default_index, options):
        return lowercase_headings.index("y")
    if text_indices:
        return default_index
    return _choose_numeric_class_column(table, columns, candidates, options)


def is_valid_class_count(class_count: int, row_count: int) -> bool:
    max_count_for_rows = max(_SMALL_TABLE_MAX_CLASSES, _MAX_CLASSES_PER_ROW * row_count)
    return 2 <= class_count <= min(MAX_CLASSES, max_count_for_rows)


def is_class_column(cells: list[str]) -> bool:
    """Return whether the cells are a few distinct words or integers."""
    values = {cell.casefold() for cell in cells}
    return is_valid_class_count(len(values), len(cells)) and not _has_fractions(values)


def list_class_column_choices(
    indices: list[int], headings: list[str], options: TableOptions
) -> dict[str, TableOptions]:
    """Return the `choices` of an `AmbiguousTableError` that offers each of `indices` as the class column."""
    return {
        f"The classes are column {index + 1}, “{headings[index]}”": replace(options, class_column=index + 1)
        for index in indices
    }


def _resolve_class_column(class_column: int | str, headings: list[str], file_name: str) -> int:
    if isinstance(class_column, int):
        if not 1 <= class_column <= len(headings):
            raise InputError(
                f"{file_name}: class_column should be from 1 to {len(headings)}, not {class_column}"
            )
        return class_column - 1
    lowercase_headings = [heading.lower() for heading in headings]
    if class_column.lower() not in lowercase_headings:
        suggestion = suggest_choice(class_column, headings)
        raise InputError(f"{file_name}: class_column {class_column!r} is not a heading; {suggestion}")
    return lowercase_headings.index(class_column.lower())


def _is_y_the_class_column(table: Table, columns: Columns, default_index: int, options: TableOptions) -> bool:
    """Return whether a column headed "y" takes precedence over `default_index`. It may be a coordinate instead."""
    headings, samples = columns
    lowercase_headings = [heading.lower() for heading in headings]
    if "y" not in lowercase_headings:
        return False
    y_index = lowercase_headings.index("y")
    if y_index == default_index or not is_class_column(samples[y_index]):
        return False

    has_x = "x" in lowercase_headings
    if _is_text_column(samples[default_index]):
        is_coordinate = has_x
    elif has_x and is_class_column(samples[default_index]):
        is_coordinate = "x" in lowercase_headings[:y_index]
    else:
        return True
    if is_coordinate:
        return False
    raise AmbiguousTableError(
        f"{table.name}: the classes may be column “{headings[y_index]}” or “{headings[default_index]}”",
        f'set class_column = "{headings[y_index]}" or class_column = "{headings[default_index]}"',
        list_class_column_choices([y_index, default_index], headings, options),
    )


def _choose_numeric_class_column(
    table: Table, columns: Columns, candidates: list[int], options: TableOptions
) -> int:
    """Return the last candidate, or the first if there is no header and only the first can be the classes."""
    headings, samples = columns
    first_index = candidates[0]
    last_index = candidates[-1]
    last_sample = samples[last_index]
    if not is_valid_class_count(len(set(last_sample)), len(last_sample)):
        if not table.headings and is_class_column(samples[first_index]):
            return first_index
    elif _has_fractions(last_sample):
        alternatives = [index for index in candidates if is_class_column(samples[index])]
        raise AmbiguousTableError(
            f"{table.name}: “{headings[last_index]}” holds fractions, so it may be a measurement or the classes",
            f"name the classes, as in class_column = {last_index + 1}",
            list_class_column_choices([*alternatives, last_index], headings, options),
        )
    return last_index


def _sample_columns(table: Table) -> list[list[str]]:
    """Return each column's cells in evenly spaced rows, skipping rows that are not as long as the first."""
    column_count = len(table.get_cells(0))
    row_indices = np.unique(np.linspace(0, len(table) - 1, _SAMPLE_ROW_COUNT).astype(int)).tolist()
    rows = [table.get_cells(index) for index in row_indices]
    complete_rows = [cells for cells in rows if len(cells) == column_count]
    return [list(column) for column in zip(*complete_rows, strict=True)]


def _is_known_heading(cell: str, cells_below: list[str]) -> bool:
    # A single letter such as "y" could be a class.
    return cell.lower() in (*LABEL_HEADINGS, *INDEX_HEADINGS) and len(cell) != 1 and cell not in cells_below


def _is_counting_sequence(cells: list[str], start: int) -> bool:
    return len(cells) >= 2 and cells == [str(start + index) for index in range(len(cells))]


def _is_integer_above_decimals(cell: str, cells_below: list[str]) -> bool:
    """Return whether `cell` is written as an integer, and every cell below it as another kind of number."""
    return cell.isdecimal() and all(
        is_number(value) and not value.lstrip("-").isdecimal() for value in cells_below
    )


def _has_fractions(cells: Iterable[str]) -> bool:
    return any(is_number(cell) and not parse_number(cell).is_integer() for cell in cells)


def _is_text_column(cells: list[str]) -> bool:
    """Return whether most of the first cells are neither empty nor numbers."""
    sample = cells[:_TEXT_SAMPLE_ROW_COUNT]
    text_count = sum(1 for cell in sample if cell and not is_number(cell))
    return 2 * text_count > len(sample)
