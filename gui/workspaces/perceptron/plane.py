"""A plot of the truth table's rows as points, and of each neuron's decision boundary as a draggable line."""

import math
from typing import NamedTuple, override

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPainterPath, QPen, QPolygonF

from engine.core.region import Region
from engine.models.perceptron.circuit import TruthTable
from engine.models.perceptron.gates import INPUT_PAIRS, ROW_COUNT
from engine.models.perceptron.geometry import (
    Point,
    compute_active_polygon,
    compute_boundary_distance,
    compute_boundary_segment,
    fit_boundary,
    translate_boundary,
)
from engine.models.perceptron.neuron import Neuron
from engine.scenes.perceptron.snapshot import PerceptronSnapshot
from gui import theme
from gui.widgets.drawing import draw_tag
from gui.widgets.plane_view import PlaneView
from gui.workspaces.perceptron.drawing import draw_bit, draw_centered_text, get_neuron_color
from gui.workspaces.perceptron.text import HIDDEN_NAMES, INPUT_NAMES

# In data coordinates.
_REGION = Region(-0.5, 1.5, -0.5, 1.5)
_HANDLE_DISTANCE = 0.55
_BOUNDARY_HALF_LENGTH = 4  # longer than the region's diagonal

# In pixels.
_HANDLE_RADIUS = 6.5
_HANDLE_HIT_RADIUS = 12
_MIN_MARKER_RADIUS = 9
_MAX_MARKER_RADIUS = 24
_LABEL_OFFSET = 12
_ARROW = QPolygonF([QPointF(0, -8), QPointF(13, 0), QPointF(0, 8)])

_DIAGONALS = ((0, 3), (1, 2))  # as rows of INPUT_PAIRS


class _DragTarget(NamedTuple):
    """A neuron as it was when the drag began, and the handle that rotates its boundary, or None to translate it."""

    neuron_index: int
    neuron: Neuron
    handle_index: int | None


class GatePlane(PlaneView):
    """The plane of the circuit's inputs or, with `shows_hidden_space`, of the hidden neurons' outputs.

    It shows the boundaries of the neurons that take those values as their inputs.

    Attributes:
        boundary_dragged: Emitted with a neuron's index, its new value, and the gesture that identifies the drag.
        row_clicked: Emitted with the index of a truth table row.
    """

    boundary_dragged = Signal(int, object, object)
    row_clicked = Signal(int)

    def __init__(self, shows_hidden_space: bool) -> None:
        name = "What the output neuron sees" if shows_hidden_space else "The inputs, and the neurons' lines"
        axis_labels = HIDDEN_NAMES if shows_hidden_space else INPUT_NAMES
        super().__init__(name, _REGION, axis_labels, square=True)
        self._shows_hidden_space = shows_hidden_space
        self._snapshot: PerceptronSnapshot | None = None
        self._neurons: dict[int, Neuron] = {}
        self._selected_row = 0
        self._drag_target: _DragTarget | None = None
        self._dragged_handles: list[Point] = []
        self._gesture: object = None

    def show_snapshot(self, snapshot: PerceptronSnapshot, selected_row: int) -> None:
        table = snapshot.truth_table
        self._snapshot = snapshot
        self._selected_row = selected_row
        self._neurons = {
            index: neuron
            for index, neuron in enumerate(table.neurons)
            if table.has_hidden_inputs(index) == self._shows_hidden_space
        }
        self.update()

    def get_csv_rows(self) -> list[tuple[object, ...]]:
        header = (*(f"weight of {name}" for name in self.axis_labels), "threshold")
        return [header, *self._neurons.values()]

    def get_keyboard_stops(self) -> NDArray[np.float64]:
        handles = [handle for neuron in self._neurons.values() for handle in _get_handles(neuron)]
        points = self._get_marker_centers() + [self.map_to_point(*handle) for handle in handles]
        return np.array([point.toTuple() for point in points])

    @override
    def compute_ticks(self, low: float, high: float, axis_length: float) -> list[float]:
        return [0, 1]

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        if event.button() != Qt.MouseButton.LeftButton or not self.plot_rect.contains(point):
            return
        row_index = self._find_row_at(point)
        if row_index is not None:
            self.row_clicked.emit(row_index)
            return
        target = self._find_handle_at(point) or self._find_nearest_boundary(point)
        if target:
            self._drag_target = target
            self._dragged_handles = _get_handles(target.neuron)
            self._gesture = object()
            self._drag_to(target, point)

    @override
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._drag_target:
            self._drag_to(self._drag_target, event.position())
        elif self._snapshot:
            self._show_hover_feedback(event.position())

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._drag_target = None
        self.update()

    @override
    def paint(self, painter: QPainter) -> None:
        if self._snapshot is None or not self._neurons:
            return
        table = self._snapshot.truth_table
        update = self._snapshot.last_update
        shows_output_neuron = table.hidden_count in self._neurons
        has_distinct_rows = len(np.unique(table.features, axis=0)) == ROW_COUNT
        shows_xor = shows_output_neuron and has_distinct_rows and not table.is_separable

        self._paint_background(painter, table)
        if shows_xor:
            self._paint_diagonals(painter, table)
        if shows_output_neuron and update and update.residual != 0:
            previous_pen = QPen(QColor(theme.current.muted), 1.2, Qt.PenStyle.DashLine)
            self._paint_boundary(painter, update.previous_neuron, previous_pen)
        for index, neuron in self._neurons.items():
            self._paint_boundary(painter, neuron, QPen(QColor(get_neuron_color(table, index)), 3))
        self._paint_markers(painter, table)
        if shows_xor:
            draw_tag(painter, self.map_to_point(0.5, 0.5), "?", theme.current.frustrated)
        for index in self._neurons:
            self._paint_handles(painter, index, QColor(get_neuron_color(table, index)))

    def _get_marker_radius(self) -> float:
        return min(max(self.plot_rect.width() / 17, _MIN_MARKER_RADIUS), _MAX_MARKER_RADIUS)

    def _get_marker_centers(self) -> list[QPointF]:
        """Return each row's position in pixels. Rows that have the same coordinates are spread horizontally."""
        if self._snapshot is None:
            return []
        positions = (
            self._snapshot.truth_table.features if self._shows_hidden_space else INPUT_PAIRS
        ).tolist()
        spacing = 1.5 * self._get_marker_radius()
        centers = []
        for row_index, position in enumerate(positions):
            rank = positions[:row_index].count(position)
            middle_rank = (positions.count(position) - 1) / 2
            centers.append(self.map_to_point(*position) + QPointF(spacing * (rank - middle_rank), 0))
        return centers

    def _find_handle_at(self, point: QPointF) -> _DragTarget | None:
        for neuron_index, neuron in self._neurons.items():
            for handle_index, handle in enumerate(_get_handles(neuron)):
                if QLineF(self.map_to_point(*handle), point).length() < _HANDLE_HIT_RADIUS:
                    return _DragTarget(neuron_index, neuron, handle_index)
        return None

    def _find_nearest_boundary(self, point: QPointF) -> _DragTarget | None:
        position = self.map_from_point(point)
        targets = [
            _DragTarget(index, neuron, None) for index, neuron in self._neurons.items() if neuron.weight_norm
        ]
        return min(
            targets, key=lambda target: compute_boundary_distance(target.neuron, position), default=None
        )

    def _find_row_at(self, point: QPointF) -> int | None:
        if self._find_handle_at(point):
            return None  # handles are drawn over the markers
        for row_index, center in enumerate(self._get_marker_centers()):
            if QLineF(center, point).length() < self._get_marker_radius():
                return row_index
        return None

    def _drag_to(self, target: _DragTarget, point: QPointF) -> None:
        position = self.map_from_point(point)
        if target.handle_index is None:
            neuron = translate_boundary(target.neuron, position)
        else:
            self._dragged_handles[target.handle_index] = position
            neuron = fit_boundary(target.neuron, *self._dragged_handles)
        self.boundary_dragged.emit(target.neuron_index, neuron, self._gesture)

    def _show_hover_feedback(self, point: QPointF) -> None:
        row_index = self._find_row_at(point)
        if row_index is not None:
            x1, x2 = INPUT_PAIRS[row_index]
            hover_text = f"x₁ = {x1}, x₂ = {x2}: click to change what is wanted"
        elif self._find_handle_at(point):
            hover_text = "Drag to turn the line, which changes the weights"
        else:
            hover_text = "Drag to move the line, which changes the threshold"
        self.setCursor(
            Qt.CursorShape.OpenHandCursor if row_index is None else Qt.CursorShape.PointingHandCursor
        )
        self.hover_text_changed.emit(hover_text)

    def _create_active_region(self, table: TruthTable) -> QPainterPath:
        """Return the part of the plot where the circuit's output is 1."""
        bounds = QPainterPath()
        bounds.addRect(self.plot_rect.adjusted(-2, -2, 2, 2))
        half_planes = [
            self._create_half_plane(neuron).intersected(bounds) for neuron in self._neurons.values()
        ]
        if len(half_planes) == 1:
            return half_planes[0]
        # Two hidden neurons divide the plane into four regions, one for each input of the output neuron.
        region = QPainterPath()
        for hidden_bits in INPUT_PAIRS[table.neurons[-1].predict(INPUT_PAIRS) == 1]:
            first_side, second_side = (
                half_plane if bit else bounds.subtracted(half_plane)
                for half_plane, bit in zip(half_planes, hidden_bits, strict=True)
            )
            region.addPath(first_side.intersected(second_side))
        return region

    def _create_half_plane(self, neuron: Neuron) -> QPainterPath:
        path = QPainterPath()
        path.addPolygon(QPolygonF([self.map_to_point(*vertex) for vertex in compute_active_polygon(neuron)]))
        path.closeSubpath()
        return path

    def _paint_background(self, painter: QPainter, table: TruthTable) -> None:
        painter.fillRect(self.plot_rect, _create_tint(theme.SERIES_COLORS[1]))
        painter.fillPath(self._create_active_region(table), _create_tint(theme.current.up))

    def _paint_diagonals(self, painter: QPainter, table: TruthTable) -> None:
        """Join the opposite corners, which have equal targets in XOR and XNOR."""
        for start_row, end_row in _DIAGONALS:
            start = INPUT_PAIRS[start_row].tolist()
            end = INPUT_PAIRS[end_row].tolist()
            target = table.targets[table.features.tolist().index(start)]
            painter.setPen(QPen(QColor(theme.SERIES_COLORS[1 - target]), 2, Qt.PenStyle.DotLine))
            painter.drawLine(self.map_to_point(*start), self.map_to_point(*end))

    def _paint_boundary(self, painter: QPainter, neuron: Neuron, pen: QPen) -> None:
        segment = compute_boundary_segment(neuron, _BOUNDARY_HALF_LENGTH)
        if segment:
            start, end = segment
            painter.setPen(pen)
            painter.drawLine(self.map_to_point(*start), self.map_to_point(*end))

    def _paint_markers(self, painter: QPainter, table: TruthTable) -> None:
        colors = theme.current
        radius = self._get_marker_radius()
        centers = self._get_marker_centers()
        for row_index, center in enumerate(centers):
            outline_color = colors.text if row_index == self._selected_row else None
            draw_bit(painter, center, radius, table.targets[row_index], outline_color)
        # Labels come second, so that no marker covers them.
        for row_index, center in enumerate(centers):
            is_in_bottom_half = center.y() > self.plot_rect.center().y()
            outward = QPointF(0, radius + _LABEL_OFFSET) * (1 if is_in_bottom_half else -1)
            tag_position = center + outward
            if self._shows_hidden_space:
                painter.setPen(QColor(colors.text))
                draw_centered_text(painter, center + outward, f"{row_index:02b}")
                tag_position = center - outward
            if table.outputs[row_index] != table.targets[row_index]:
                draw_tag(painter, tag_position, "wrong", colors.frustrated)

    def _paint_handles(self, painter: QPainter, neuron_index: int, color: QColor) -> None:
        """Draw the two rotation handles, and between them an arrow towards the side where the output is 1."""
        neuron = self._neurons[neuron_index]
        handles = _get_handles(neuron)
        if not handles:
            return
        painter.save()
        painter.translate(self.map_to_point(*np.mean(handles, axis=0)))
        painter.rotate(-math.degrees(math.atan2(neuron.w2, neuron.w1)))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(color)
        painter.drawPolygon(_ARROW)
        painter.restore()

        target = self._drag_target
        if target and target.neuron_index == neuron_index and target.handle_index is not None:
            handles = self._dragged_handles
        painter.setPen(QPen(color, 2.5))
        painter.setBrush(QColor(theme.current.card))
        for handle in handles:
            painter.drawEllipse(self.map_to_point(*handle), _HANDLE_RADIUS, _HANDLE_RADIUS)


def _get_handles(neuron: Neuron) -> list[Point]:
    """Return the positions of a boundary's two rotation handles, or none if the neuron has no boundary."""
    return list(compute_boundary_segment(neuron, _HANDLE_DISTANCE) or ())


def _create_tint(color: str) -> QColor:
    """Return the color that is a quarter of the way from the background to `color`."""
    return QColor(theme.create_colormap(5, theme.current.card, color)[1])
