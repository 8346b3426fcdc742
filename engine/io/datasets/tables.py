"""Parsing of a delimited text table with one image per row.

Besides the pixels, a row may have leading identifiers, a label or a one-hot block, and remarks. In this module,
`keys` are the headings in lower case, one per column, or empty if the table has no header.
"""

import math
import re
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError
from engine.io.datasets.dataset import RawDataset
from engine.io.datasets.layout import MIN_IMAGE_PIXELS, extract_row_images, is_image_shape
from engine.io.datasets.model_input import ModelInput
from engine.io.datasets.options import ReadOptions
from engine.io.delimited import Table, is_number, parse_number
from engine.io.example_rows import find_example_rows, find_remark_columns
from engine.io.file_names import has_image_suffix
from engine.io.file_reader import decode_lines
from engine.io.headings import INDEX_HEADINGS, LABEL_HEADINGS, ROW_ID_PATTERN, find_label_heading
from engine.io.labels import merge_case_variants, to_labels
from engine.io.limits import MAX_DATASET_VALUES
from engine.io.messages import format_list

_ID_SAMPLE_ROWS = 5
_LABEL_SAMPLE_ROWS = 50
_MIN_NUMBERED_COLUMNS = 4
_MAX_EXTRA_COLUMNS = 3  # that are dropped from a table that has numbered pixel columns and a label
_MAX_FIRST_PIXEL_NUMBER = 2  # the numbers count from 0 or 1, and the label may be the first
_DIGITS_PATTERN = re.compile(r"\d{1,6}")
_NUMBERED_HEADING_PATTERN = re.compile(r"(?P<prefix>\D+)(?P<number>\d{1,6})")
_MASKED_KEY = "\0"  # matches no known heading


def parse_image_table(
    data: bytes, location: str, options: ReadOptions, model: ModelInput | None
) -> RawDataset:
    """Parse a text table. If `model` has column names that occur in the header, columns are selected by name."""
    table = find_example_rows(decode_lines(data, location), location)
    if len(table) > 1 and _has_numbered_header(table, options):
        table = table.drop_rows(1, table.get_cells(0))
    column_count = len(table.get_cells(0))
    if len(table) * column_count > MAX_DATASET_VALUES:
        raise InputError(
            f"{location}: {len(table):,} rows of {column_count:,} are more than {MAX_DATASET_VALUES:,} values"
        )
    headings = table.get_headings(default_last="")
    if model and _should_select_by_name(headings, model, options):
        return _read_columns_by_name(table, headings, model, options)
    if column_count < 2:
        raise InputError(f"{table.get_location(0)}: a single value, where a row of pixels was expected")
    required_model = None if model and model.is_replaceable else model
    return _read_columns_by_position(table, headings, required_model, options)


def _has_numbered_header(table: Table, options: ReadOptions) -> bool:
    """Return whether the first row is 0, 1, 2, ..., the header that pandas writes for unnamed columns.

    Raises:
        InputError: If the row is short enough to be an image of an intensity ramp.
    """
    if options.header:
        return options.header == "yes" and not table.headings
    cells = table.get_cells(0)
    if table.headings and len(table.headings) == len(cells):
        return False
    values = [parse_number(cell) for cell in cells if is_number(cell)]
    # A label column that was concatenated at either end also has the heading 0.
    candidates = [values]
    if values[:1] == [0]:
        candidates.append(values[1:])
    if values[-1:] == [0]:
        candidates.append(values[:-1])
    if not any(map(_is_column_numbering, candidates)):
        return False
    has_known_heading = any(cell.lower() in (*LABEL_HEADINGS, *INDEX_HEADINGS) for cell in cells)
    if len(values) >= MIN_IMAGE_PIXELS or has_known_heading:
        return True
    raise InputError(
        f"{table.get_location(0)}: may number the columns (--header yes) or be an image (--header no)"
    )


def _is_column_numbering(values: list[float]) -> bool:
    return len(values) >= _MIN_NUMBERED_COLUMNS and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def _should_select_by_name(headings: list[str], model: ModelInput, options: ReadOptions) -> bool:
    requests_new_model = model.is_replaceable and options.shape is not None
    if not requests_new_model:
        return model.has_any_column(headings)
    # A model of the requested shape is reused, so its column order must be preserved.
    return options.shape == model.size and model.has_all_columns(headings)


def _read_columns_by_name(
    table: Table, headings: list[str], model: ModelInput, options: ReadOptions
) -> RawDataset:
    input_columns = model.find_columns(headings, table.name)
    keys = [heading.lower() for heading in headings]
    for column in input_columns:
        keys[column] = _MASKED_KEY  # an input named "class" or "id" is not a label or an identifier
    identifier_count = _count_identifier_columns(table, keys)
    label_column = _find_label_column(table, keys, identifier_count, options)
    if label_column in input_columns:
        label_column = None

    width, height = model.size
    values = _parse_columns(table, input_columns).reshape(len(table), height, width)
    labels = None if label_column is None else _read_labels(table, label_column, options)
    used_columns = {*input_columns, *range(identifier_count), label_column}
    unused_headings = [heading for column, heading in enumerate(headings) if column not in used_columns]
    warnings = []
    if unused_headings:
        warnings.append(f"{table.name}: the model has no input for column {format_list(unused_headings)}")
    return RawDataset(values, labels, model.column_names, tuple(warnings))


def _read_columns_by_position(
    table: Table, headings: list[str], model: ModelInput | None, options: ReadOptions
) -> RawDataset:
    pixel_columns, label_column = _classify_columns(table, headings, options)
    column_names = [headings[column] for column in pixel_columns] if headings else []
    has_variable_names = _has_variable_names(column_names)
    if model and model.column_names and has_variable_names:
        return _read_columns_by_name(table, headings, model, options)  # which reports the missing columns

    matrix = _parse_columns(table, pixel_columns)
    dataset = extract_row_images(
        matrix,
        table.name,
        options,
        model,
        has_labels=label_column is not None,
        has_variable_names=has_variable_names,
    )
    pixel_count = dataset.values[0].size
    if label_column is not None:
        dataset = dataset._replace(labels=_read_labels(table, label_column, options))
    elif column_names and dataset.labels is not None:
        # `extract_row_images` found labels at one end. A one-hot block's headings name its classes.
        column_names, class_names = _split_headings(column_names, matrix, dataset.values)
        if len(class_names) > 1 and _has_variable_names(class_names):
            dataset = dataset._replace(labels=to_labels(class_names, table.name)[dataset.labels.astype(int)])
    if len(column_names) == pixel_count and _has_variable_names(column_names):
        return dataset._replace(column_names=tuple(column_names))
    return dataset


def _split_headings(
    headings: list[str], matrix: NDArray[np.float32], images: NDArray[np.float32]
) -> tuple[list[str], list[str]]:
    """Return the headings of the columns of `matrix` that became `images`, and those of the other columns."""
    pixel_count = images[0].size
    are_pixels_last = np.array_equal(matrix[:, -pixel_count:], images.reshape(len(matrix), -1))
    if are_pixels_last:
        return headings[-pixel_count:], headings[:-pixel_count]
    return headings[:pixel_count], headings[pixel_count:]


def _classify_columns(
    table: Table, headings: list[str], options: ReadOptions
) -> tuple[list[int], int | None]:
    """Return the pixel columns in order, and the label column.

    If the latter is None, the pixel columns may still include numeric labels at one end.
    """
    keys = [heading.lower() for heading in headings]
    column_count = len(table.get_cells(0))
    identifier_count = _count_identifier_columns(table, keys)
    label_column = _find_label_column(table, keys, identifier_count, options)
    if label_column is not None and _is_one_hot_block(
        table, label_column, column_count - identifier_count, options
    ):
        label_column = None

    excluded_columns = {*range(identifier_count), *find_remark_columns(table, keys), label_column}
    if keys and _is_row_id_column(table, keys, column_count - 1):
        excluded_columns.add(column_count - 1)
    candidates = [column for column in range(column_count) if column not in excluded_columns]
    pixel_columns = _select_pixel_columns(keys, candidates, has_label=label_column is not None)

    is_label_inferred = not (options.label_name or options.label_column or options.labels)
    if label_column is not None and keys and is_label_inferred and keys[label_column] not in LABEL_HEADINGS:
        # A column of text is the label by default only if no other column could be.
        unused_columns = set(candidates) - set(pixel_columns)
        if unused_columns:
            choices = format_list([headings[column] for column in sorted({label_column, *unused_columns})])
            raise InputError(f"{table.name}: the labels may be in column {choices}; choose with --label-name")
    return pixel_columns, label_column


def _count_identifier_columns(table: Table, keys: list[str]) -> int:
    """Count the leading columns of file names or row indices. pandas adds an index each time it saves a table."""
    first_row = table.get_cells(0)
    for column, cell in enumerate(first_row[:-1]):
        is_index = bool(keys) and (keys[column] in INDEX_HEADINGS or _is_row_id_column(table, keys, column))
        if not is_index and not has_image_suffix(cell):
            return column
    return len(first_row[:-1])


def _is_row_id_column(table: Table, keys: list[str], column: int) -> bool:
    """Return whether `column` has a heading such as ImageId, and starts with consecutive integers."""
    if len(table) < _ID_SAMPLE_ROWS or not ROW_ID_PATTERN.fullmatch(keys[column]):
        return False
    rows = [table.get_cells(row) for row in range(_ID_SAMPLE_ROWS)]
    cells = [row[column] for row in rows if column < len(row)]
    if not all(map(str.isdecimal, cells)):
        return False
    return bool((np.diff([int(cell) for cell in cells]) == 1).all())


def _find_label_column(table: Table, keys: list[str], first_column: int, options: ReadOptions) -> int | None:
    """Return the column that `options` selects, or that has a label heading, or an end column that holds text."""
    remark_columns = find_remark_columns(table, keys)
    last_column = max(set(range(len(table.get_cells(0)))) - set(remark_columns), default=0)
    if options.label_name and not options.labels:  # otherwise it refers to the label file
        return find_label_heading(keys, options.label_name, table.name)
    if options.label_column:
        return {"first": first_column, "last": last_column, "none": None}[options.label_column]
    heading_column = find_label_heading(keys, None, table.name)
    if heading_column is not None:
        return heading_column

    stride = len(table) // _LABEL_SAMPLE_ROWS + 1
    sample = [table.get_cells(row) for row in range(0, len(table), stride)]
    for column in (first_column, last_column):
        cells = [row[column] for row in sample if column < len(row)]
        text_count = sum(cell != "" and not is_number(cell) for cell in cells)
        if 2 * text_count > len(cells):
            return column
    return None


def _is_one_hot_block(table: Table, label_column: int, value_count: int, options: ReadOptions) -> bool:
    """Return whether --label-column refers to a block of columns, which `extract_row_images` decodes."""
    if not options.label_column or is_image_shape((value_count,), options):
        return False
    return is_number(table.get_cells(0)[label_column])


def _select_pixel_columns(keys: list[str], candidates: list[int], has_label: bool) -> list[int]:
    """Return the columns with headings p0, p1, ... in numerical order, or `candidates` if there is no such series.

    If the label is known, a few other columns may accompany the series, and they are dropped.
    """
    if not keys:
        return candidates
    numbered_columns = []
    for column in candidates:
        if match := _NUMBERED_HEADING_PATTERN.fullmatch(keys[column]):
            numbered_columns.append((int(match["number"]), match["prefix"], column))
    max_extra_count = _MAX_EXTRA_COLUMNS if has_label else 0
    if len(numbered_columns) < max(_MIN_NUMBERED_COLUMNS, len(candidates) - max_extra_count):
        return candidates
    numbers, prefixes, columns = zip(*sorted(numbered_columns), strict=True)
    is_series = len(set(prefixes)) == 1 and numbers == tuple(range(numbers[0], numbers[0] + len(numbers)))
    return list(columns) if is_series else candidates


def _has_variable_names(headings: list[str]) -> bool:
    """Return whether `headings` are distinct names, and do not merely number pixels like p0, p1 or 1x1, 1x2."""
    if not headings or "" in headings or len(set(headings)) < len(headings):
        return False
    templates = [_DIGITS_PATTERN.sub("0", heading.lower()) for heading in headings]
    [(main_template, match_count)] = Counter(templates).most_common(1)
    if match_count < min(len(headings), MIN_IMAGE_PIXELS):
        return True
    # Other headings, such as a label's, may accompany the numbered ones.
    coordinates = [
        [int(digits) for digits in _DIGITS_PATTERN.findall(heading)]
        for heading, template in zip(headings, templates, strict=True)
        if template == main_template
    ]
    axes = [set(values) for values in zip(*coordinates, strict=True)]
    is_full_grid = math.prod(map(len, axes)) == match_count
    is_consecutive = all(
        min(axis) <= _MAX_FIRST_PIXEL_NUMBER and max(axis) - min(axis) < len(axis) for axis in axes
    )
    return not (is_full_grid and is_consecutive)


def _parse_columns(table: Table, columns: list[int]) -> NDArray[np.float32]:
    """Return the values of `columns`, in that order, with the shape (row_count, len(columns))."""
    all_columns = list(range(len(table.get_cells(0))))
    values = table.parse_numbers(np.float32, text_columns=set(all_columns) - set(columns))
    return values if columns == all_columns else values.take(columns, axis=1)


def _read_labels(table: Table, column: int, options: ReadOptions) -> NDArray[np.str_]:
    labels = to_labels(table.get_column(column), table.name)
    return merge_case_variants(labels, options.ignore_label_case)
