"""A heuristic for whether the label is the first or the last column of a matrix with one image per row."""

from enum import IntEnum
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError

_SAMPLE_ROWS = 2000
_MAX_MAGNITUDE = 1e30  # keeps the variance from overflowing

# Small patterns extend into their corners, so a corner is informative only in larger images. These counts exclude
# the two end columns, and so correspond to images of 8x8 and 16x16.
_MIN_INNER_COLUMNS = 63
_MIN_INNER_COLUMNS_WITH_FEW_ROWS = 255
_MAX_FEW_ROWS = 2

# A corner pixel is mostly background, or is correlated with the pixel beside it.
_MIN_CORNER_BACKGROUND_FRACTION = 0.8
_MIN_NEIGHBOR_BACKGROUND_FRACTION = 0.5
_MIN_CORRELATION_ROWS = 10
_MIN_NEIGHBOR_CORRELATION = 0.8

type LabelPosition = Literal["first", "last"]


class _ColumnKind(IntEnum):
    """The classification of an end column. A greater value is more likely to be the label."""

    PIXEL = -1
    UNKNOWN = 0
    LABEL = 1


def detect_label_position(matrix: np.ndarray, location: str) -> LabelPosition:
    """Return which end of `matrix`, of shape (image_count, pixel_count + 1), holds the labels.

    Raises:
        InputError: If both ends are equally plausible.
    """
    stride = len(matrix) // _SAMPLE_ROWS + 1
    sample = np.nan_to_num(matrix[::stride].astype(np.float64)).clip(-_MAX_MAGNITUDE, _MAX_MAGNITUDE)
    first_kind = _classify_first_column(sample)
    last_kind = _classify_first_column(sample[:, ::-1])
    if first_kind == last_kind:
        raise InputError(
            f"{location}: each row has one value more than an image, and either end could be the label; "
            "give --label-column first or --label-column last"
        )
    return "first" if first_kind > last_kind else "last"


def _classify_first_column(matrix: NDArray[np.float64]) -> _ColumnKind:
    column = matrix[:, 0]
    neighbor_column = matrix[:, 1]
    inner_columns = matrix[:, 1:-1]  # these are pixels in either case
    has_fractions = (column != column.round()).any()
    if inner_columns.size == 0 or has_fractions:
        return _ColumnKind.PIXEL
    if inner_columns.max() <= 1 < column.max():
        return _ColumnKind.LABEL

    row_count, inner_column_count = inner_columns.shape
    min_column_count = _MIN_INNER_COLUMNS if row_count > _MAX_FEW_ROWS else _MIN_INNER_COLUMNS_WITH_FEW_ROWS
    if inner_column_count < min_column_count:
        return _ColumnKind.UNKNOWN

    background = max(
        inner_columns.min(), inner_columns.max(), key=lambda value: (inner_columns == value).sum()
    )
    is_background = (column == background).mean() >= _MIN_CORNER_BACKGROUND_FRACTION
    is_neighbor_background = (neighbor_column == background).mean() >= _MIN_NEIGHBOR_BACKGROUND_FRACTION
    if (is_background and is_neighbor_background) or _is_correlated(column, neighbor_column):
        return _ColumnKind.PIXEL
    return _ColumnKind.UNKNOWN


def _is_correlated(column: NDArray[np.float64], other_column: NDArray[np.float64]) -> bool:
    if len(column) < _MIN_CORRELATION_ROWS or column.std() == 0 or other_column.std() == 0:
        return False
    return bool(np.corrcoef(column, other_column)[0, 1] > _MIN_NEIGHBOR_CORRELATION)
