"""The pixel geometry of the network diagram, and hit testing on it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF

from engine.models.playground.problem import FEATURES, ClassificationProblem
from engine.scenes.playground.evaluation import MAX_DISPLAYED_UNITS
from gui.workspaces.playground.text import list_drawn_input_names

# In pixels.
_MAX_UNIT_SIDE = 64
_MIN_UNIT_GAP = 4
_RIGHT_MARGIN = 3
_CONNECTION_HIT_DISTANCE = 5

_MAX_COLUMN_FILL = 0.6  # a unit's side as a fraction of its column's width
_MAX_ROW_PITCH = 1.7  # in unit sides
_TAG_FRACTION = 0.42  # along a connection; off the middle, where connections cross


class NetworkElement(NamedTuple):
    """A unit, or a connection into it.

    Attributes:
        unit_index: Among the drawn units. In the input layer of a two-dimensional problem it counts all `FEATURES`.
        source_index: For a connection, its row in the layer's weight matrix. None for a unit.
    """

    layer_index: int
    unit_index: int
    source_index: int | None = None

    @property
    def is_unit(self) -> bool:
        return self.source_index is None


class NetworkLayout:
    """Arranges each layer as a column of squares within `bounds`. Every list is indexed by layer.

    Attributes:
        label_width: The space on the left for the names of the inputs.
        enabled_units: The drawn units that are part of the network, which excludes the unselected features.
        unit_sides: The side of each layer's squares.
        column_pitch: The horizontal distance between layers.
        centers: Shape (drawn unit count, 2).
        connections: The (x1, y1, x2, y2) of each weight into a layer, shape (source_count, drawn unit count, 4).
    """

    def __init__(self, problem: ClassificationProblem, bounds: QRectF, label_width: float) -> None:
        self.label_width = label_width
        layer_sizes = (len(list_drawn_input_names(problem)), *problem.layer_sizes[1:])
        unit_counts = [min(size, MAX_DISPLAYED_UNITS) for size in layer_sizes]
        layer_count = len(unit_counts)
        self.enabled_units = [list(range(count)) for count in unit_counts]
        if problem.is_two_dimensional:
            self.enabled_units[0] = [list(FEATURES).index(feature) for feature in problem.features]

        self.unit_sides = _compute_unit_sides(unit_counts, bounds.width() - label_width, bounds.height())
        first_x = bounds.left() + label_width + self.unit_sides[0] / 2
        last_x = bounds.right() - self.unit_sides[-1] / 2 - _RIGHT_MARGIN
        self.column_pitch = (last_x - first_x) / (layer_count - 1)
        columns = zip(np.linspace(first_x, last_x, layer_count), unit_counts, self.unit_sides, strict=True)
        self.centers = [_compute_column_centers(x, count, side, bounds) for x, count, side in columns]

        self.connections: list[NDArray[np.float64]] = [np.empty((0, 0, 4))]
        self.connections.extend(self._compute_connections(index) for index in range(1, layer_count))

    def list_elements(self) -> list[NetworkElement]:
        """Return all elements, with each unit after the connections into it."""
        elements: list[NetworkElement] = []
        for layer_index, centers in enumerate(self.centers):
            source_indices = range(len(self.connections[layer_index]))
            for unit_index in range(len(centers)):
                elements.extend(NetworkElement(layer_index, unit_index, source) for source in source_indices)
                elements.append(NetworkElement(layer_index, unit_index))
        return elements

    def get_unit_rect(self, layer_index: int, unit_index: int) -> QRectF:
        x, y = self.centers[layer_index][unit_index].tolist()
        side = self.unit_sides[layer_index]
        return QRectF(x - side // 2, y - side // 2, side, side)

    def get_element_position(self, element: NetworkElement) -> QPointF:
        layer_index, unit_index, source_index = element
        if source_index is None:
            return self.get_unit_rect(layer_index, unit_index).center()
        start, end = self.connections[layer_index][source_index, unit_index].reshape(2, 2)
        return QPointF(*(start + _TAG_FRACTION * (end - start)))

    def find_element_at(self, point: QPointF) -> NetworkElement | None:
        position = np.array(point.toTuple())
        return self._find_unit_at(position) or self._find_connection_at(position)

    def _compute_connections(self, layer_index: int) -> NDArray[np.float64]:
        source_layer = layer_index - 1
        source_centers = self.centers[source_layer][self.enabled_units[source_layer]]
        starts = source_centers + np.array([self.unit_sides[source_layer] / 2, 0])
        ends = self.centers[layer_index] - np.array([self.unit_sides[layer_index] / 2, 0])
        return np.concatenate(np.broadcast_arrays(starts[:, None], ends[None]), axis=-1)

    def _find_unit_at(self, position: NDArray[np.float64]) -> NetworkElement | None:
        for layer_index, centers in enumerate(self.centers):
            is_inside = (np.abs(centers - position) <= self.unit_sides[layer_index] / 2).all(axis=1)
            if is_inside.any():
                return NetworkElement(layer_index, int(is_inside.argmax()))
        return None

    def _find_connection_at(self, position: NDArray[np.float64]) -> NetworkElement | None:
        for layer_index, lines in enumerate(self.connections[1:], 1):
            left, _, right, _ = lines[0, 0]
            if not left < position[0] < right:
                continue
            distances = _compute_line_distances(lines, position)
            if distances.min() >= _CONNECTION_HIT_DISTANCE:
                return None
            source_index, unit_index = divmod(int(distances.argmin()), distances.shape[1])
            return NetworkElement(layer_index, unit_index, source_index)
        return None


def _compute_unit_sides(unit_counts: list[int], width: float, height: float) -> list[int]:
    max_side = min(width / len(unit_counts) * _MAX_COLUMN_FILL, height / 7.5, _MAX_UNIT_SIDE)
    sides = [int(min(height / count - _MIN_UNIT_GAP, max_side)) for count in unit_counts]
    sides[0] = min(sides[0], int(height / 8.5))  # inputs are drawn smaller
    return sides


def _compute_column_centers(x: float, unit_count: int, side: int, bounds: QRectF) -> NDArray[np.float64]:
    row_pitch = min(bounds.height() / unit_count, _MAX_ROW_PITCH * side)
    y = bounds.center().y() + (np.arange(unit_count) - (unit_count - 1) / 2) * row_pitch
    return np.column_stack([np.full(unit_count, x), y]).round()


def _compute_line_distances(lines: NDArray[np.float64], position: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the perpendicular distance from `position` to each of `lines`, which has the shape (..., 4)."""
    x, y = position
    x1, y1, x2, y2 = np.moveaxis(lines, -1, 0)
    return np.abs((x2 - x1) * (y - y1) - (y2 - y1) * (x - x1)) / np.hypot(x2 - x1, y2 - y1)
