"""The geometry of the layer diagram: where the input image, each unit and the labels are drawn."""

import math
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple, Self

from PySide6.QtCore import QPointF, QRectF

_MAX_CELL_SIZE = 26  # in pixels
_MAX_GRID_ROWS = 64
_SIDE_LABEL_WIDTH_FRACTION = 0.26

# In lines of text.
_MAX_LAYER_PITCH = 7
_MAX_LAYER_GAP = 1.6
_TOP_LABEL_OFFSET = 2.2


class LabelPlacement(Enum):
    NONE = auto()
    ABOVE_TOP_LAYER = auto()  # a classifier's output layer
    BESIDE_PENULTIMATE_LAYER = auto()  # a belief net's labels, which are visible units of its top RBM


class UnitGrid(NamedTuple):
    """The units of one layer as square cells in row-major order. The last row may be incomplete."""

    bounds: QRectF
    column_count: int
    unit_count: int

    @classmethod
    def fit(cls, unit_count: int, area: QRectF) -> Self:
        """Center a grid in `area`, with the fewest rows that maximize the cell size."""

        def compute_cell_size(row_count: int) -> float:
            column_count = math.ceil(unit_count / row_count)
            return min(area.height() / row_count, area.width() / column_count, _MAX_CELL_SIZE)

        row_count = max(range(1, _MAX_GRID_ROWS + 1), key=compute_cell_size)
        cell_size = compute_cell_size(row_count)
        column_count = math.ceil(unit_count / row_count)
        bounds = QRectF(0, 0, cell_size * column_count, cell_size * math.ceil(unit_count / column_count))
        bounds.moveCenter(area.center())
        return cls(bounds, column_count, unit_count)

    @property
    def cell_size(self) -> float:
        return self.bounds.width() / self.column_count

    def get_cell_rect(self, unit_index: int) -> QRectF:
        size = self.cell_size
        row, column = divmod(unit_index, self.column_count)
        return QRectF(self.bounds.left() + column * size, self.bounds.top() + row * size, size, size)

    def find_unit_at(self, position: QPointF) -> int | None:
        if not self.bounds.contains(position):
            return None
        cell_position = (position - self.bounds.topLeft()) * (self.column_count / self.bounds.width())
        column = min(int(cell_position.x()), self.column_count - 1)
        unit_index = int(cell_position.y()) * self.column_count + column
        return unit_index if unit_index < self.unit_count else None


class StackLayout(NamedTuple):
    """The areas of the diagram, in pixels.

    Attributes:
        grids: One per hidden layer, from the bottom up.
        label_area: Unused with `LabelPlacement.NONE`.
    """

    input_area: QRectF
    grids: list[UnitGrid]
    label_area: QRectF


def compute_stack_layout(
    bounds: QRectF, layer_sizes: Sequence[int], label_placement: LabelPlacement, line_height: int
) -> StackLayout:
    """Stack equally tall rows for the input and the hidden layers, centered vertically in `bounds`."""
    bounds = QRectF(bounds)
    if label_placement is LabelPlacement.ABOVE_TOP_LAYER:
        bounds.setTop(bounds.top() + _TOP_LABEL_OFFSET * line_height)
    row_count = len(layer_sizes) + 1
    pitch = min(bounds.height() / row_count, _MAX_LAYER_PITCH * line_height)
    gap = min(0.32 * pitch, _MAX_LAYER_GAP * line_height)
    bottom = bounds.center().y() + (pitch * row_count - gap) / 2
    rows = [
        QRectF(bounds.left(), bottom - pitch * (index + 1) + gap, bounds.width(), pitch - gap)
        for index in range(row_count)
    ]

    if label_placement is LabelPlacement.BESIDE_PENULTIMATE_LAYER:
        shared_row = rows[-2]
        label_width = _SIDE_LABEL_WIDTH_FRACTION * bounds.width()
        label_area = QRectF(
            shared_row.right() - label_width, shared_row.top(), label_width, shared_row.height()
        )
        shared_row.setRight(label_area.left() - 6)
    else:
        label_top = rows[-1].top() - _TOP_LABEL_OFFSET * line_height
        label_area = QRectF(bounds.left(), label_top, bounds.width(), line_height + 2)
    grids = [UnitGrid.fit(size, row) for size, row in zip(layer_sizes, rows[1:], strict=True)]
    return StackLayout(rows[0], grids, label_area)
