"""Reads a delimited text file with a row for each example, columns of numbers and one column of classes."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine.core import limits
from engine.core.errors import InputError
from engine.io.delimited import Table, is_number, parse_number
from engine.io.example_rows import find_example_rows
from engine.io.file_reader import decode_lines, read_bytes
from engine.io.labels import find_case_variants, is_same_word, merge_case_variants, to_labels
from engine.io.subprocess_parser import parse_without_blocking
from engine.models.playground.dataset import TabularDataset
from engine.models.playground.settings import MAX_CLASSES, MAX_EXAMPLES, MAX_INPUTS
from engine.scenes.playground.table_inference import (
    Columns,
    find_class_column,
    find_ignored_columns,
    has_numeric_header,
    is_class_column,
    is_valid_class_count,
    list_class_column_choices,
)
from engine.scenes.playground.table_options import AmbiguousTableError, TableOptions

_MAX_CELLS = 10_000_000


def read_tabular_dataset(path: Path, options: TableOptions | None = None) -> TabularDataset:
    """Read a table of examples, inferring whatever `options` leaves open.

    Raises:
        AmbiguousTableError: An option is needed to choose between interpretations.
        InputError: The file is unreadable, malformed or too large.
    """
    dataset = parse_without_blocking(_parse_dataset, read_bytes(path), str(path), options or TableOptions())
    return replace(dataset, table_name=path.name)


def _parse_dataset(data: bytes, file_name: str, options: TableOptions) -> TabularDataset:
    table = _parse_table(data, file_name)
    if has_numeric_header(table, options):
        table = table.drop_rows(1, table.get_cells(0))
    columns = Columns.from_table(table)
    ignored_indices = find_ignored_columns(table, columns)
    class_index = find_class_column(table, columns, ignored_indices, options)
    column_count = len(table.get_cells(0))
    input_indices = [
        index for index in range(column_count) if index != class_index and index not in ignored_indices
    ]

    inputs = _parse_inputs(table, input_indices)
    class_names, labels = _parse_classes(table, class_index, options)
    if not is_valid_class_count(len(class_names), len(labels)):
        raise _create_class_count_error(table, columns, class_index, len(class_names), options)
    return replace(
        TabularDataset.from_arrays(inputs, labels),
        input_names=tuple(columns.headings[index] for index in input_indices),
        class_names=class_names,
    )


def _parse_table(data: bytes, file_name: str) -> Table:
    """Split the file into cells, and check its size."""
    lines = decode_lines(data, file_name)
    # An early check, which allows for a spreadsheet's row of separators after every example.
    if sum(1 for line in lines if line) > 2 * MAX_EXAMPLES:
        raise InputError(f"{file_name}: has more than {MAX_EXAMPLES:,} rows")
    table = find_example_rows(lines, file_name)
    row_count = len(table)
    column_count = len(table.get_cells(0))
    if row_count > MAX_EXAMPLES or column_count > MAX_INPUTS + 1 or row_count * column_count > _MAX_CELLS:
        raise InputError(
            f"{file_name}: has {row_count:,} rows of {column_count:,} columns; the limits are "
            f"{MAX_EXAMPLES:,} rows, {MAX_INPUTS:,} inputs and {_MAX_CELLS:,} values"
        )
    return table


def _parse_inputs(table: Table, input_indices: list[int]) -> NDArray[np.float64]:
    """Return the numbers in the given columns, shape (row_count, len(input_indices))."""
    if not input_indices:
        raise InputError(
            f"{table.get_location(0)}: expected at least one column of numbers and one of classes"
        )
    other_indices = set(range(len(table.get_cells(0)))) - set(input_indices)
    inputs = table.parse_numbers(np.float64, other_indices)[:, input_indices]
    out_of_range = np.argwhere(np.abs(inputs) > limits.MAX_MAGNITUDE)
    if len(out_of_range):
        row, column = out_of_range[0]
        raise InputError(
            f"{table.get_location(row)}, column {input_indices[column] + 1}: "
            f"{inputs[row, column]:g} is beyond ±{limits.MAX_MAGNITUDE:g}"
        )
    return inputs


def _parse_classes(
    table: Table, class_index: int, options: TableOptions
) -> tuple[tuple[str, ...], NDArray[np.int64]]:
    """Return the sorted class names, and each row's index into them."""
    cells = table.get_column(class_index)
    if "" in cells:
        raise InputError(
            f"{table.get_location(cells.index(''))}, column {class_index + 1}: the class is missing"
        )
    row_classes = _merge_spellings(to_labels(cells, table.name), table.name, options)
    class_names, labels = np.unique(row_classes, return_inverse=True)
    if all(is_number(name) for name in class_names):  # sort numerically, so that 10 follows 9
        order = np.argsort([parse_number(name) for name in class_names])
        class_names = class_names[order]
        labels = np.argsort(order)[labels]
    return tuple(class_names.tolist()), labels.astype(np.int64)


def _merge_spellings(
    row_classes: NDArray[np.str_], file_name: str, options: TableOptions
) -> NDArray[np.str_]:
    """Merge the class names that differ only in case, unless they may be distinct, as the genotypes Aa and AA are."""
    ambiguous_groups = [group for group in find_case_variants(row_classes) if not is_same_word(group)]
    if ambiguous_groups and options.ignore_case is None:
        raise AmbiguousTableError(
            f"{file_name}: {' and '.join(ambiguous_groups[0])} may be one class or different classes",
            "set ignore_case = true or ignore_case = false",
            {
                "They are one class": replace(options, ignore_case=True),
                "They are different classes": replace(options, ignore_case=False),
            },
        )
    return merge_case_variants(row_classes, options.ignore_case)


def _create_class_count_error(
    table: Table, columns: Columns, class_index: int, class_count: int, options: TableOptions
) -> InputError:
    """Return the error for a class column with too few or too many values. It offers any other suitable columns."""
    noun = "value" if class_count == 1 else "values"
    description = (
        f"{table.name}: “{columns.headings[class_index]}” has {class_count:,} different {noun} in "
        f"{len(table):,} rows, so it cannot be the classes (2 to {MAX_CLASSES}, with several rows each)"
    )
    suggestion = "head their column “class”, or name it with class_column"
    alternatives = [
        index
        for index, sample in enumerate(columns.samples)
        if index != class_index and is_class_column(sample)
    ]
    if not alternatives:
        return InputError(f"{description}; {suggestion}")
    return AmbiguousTableError(
        description, suggestion, list_class_column_choices(alternatives, columns.headings, options)
    )
