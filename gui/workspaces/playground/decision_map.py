"""A scatter plot of the examples over the network's decision regions."""

from typing import override

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen, QPixmap

from engine.core.region import Region
from engine.models.playground.problem import ClassificationProblem
from engine.scenes.playground.snapshot import PlaygroundSnapshot
from gui import text, theme
from gui.widgets.drawing import draw_tag, to_qt_lines
from gui.widgets.images import get_pixel_ratio
from gui.widgets.plane_view import PlaneView
from gui.workspaces.playground.markers import create_activation_image, create_prediction_image, draw_markers

_MAX_MARKERS = 2500
_MAX_ERROR_RINGS = 60  # with more errors than this, none is marked

# In pixels.
_MIN_MARKER_RADIUS = 2.6
_MAX_MARKER_RADIUS = 8
_STROKE_SPACING = 14


class DecisionMap(PlaneView):
    """Shows the predicted classes over the problem's projection, or the activations of one unit.

    Attributes:
        brush_applied: Emitted at a click, and at intervals along a drag, with the position in data coordinates,
            whether the right button is down, and the gesture that identifies the stroke.
        unit_caption: The text that is shown with a unit's activations.
    """

    brush_applied = Signal(object, bool, object)

    def __init__(self) -> None:
        name = "The examples, and the net's answer everywhere"
        super().__init__(name, Region(-2, 2, -2, 2), ("", ""), square=True)
        self.unit_caption = ""
        self._snapshot: PlaygroundSnapshot | None = None
        self._marker_layer = QPixmap()
        self._marker_layer_key: tuple[ClassificationProblem, QSize, float] | None = None
        self._gesture: object = None
        self._last_brush_point = QPointF()
        self.setCursor(Qt.CursorShape.CrossCursor)

    def show_snapshot(self, snapshot: PlaygroundSnapshot) -> None:
        previous = self._snapshot
        self._snapshot = snapshot
        self.region = snapshot.problem.projection.region
        self.axis_labels = snapshot.problem.projection.axis_names
        # The engine throttles evaluations, so many snapshots share one.
        if (
            previous is None
            or previous.evaluation is not snapshot.evaluation
            or previous.trace
            or snapshot.trace
        ):
            self.update()

    def get_csv_rows(self) -> list[tuple[object, ...]]:
        rows: list[tuple[object, ...]] = [(*self.axis_labels, "class", "held out")]
        if self._snapshot:
            problem = self._snapshot.problem
            x, y = problem.projection.positions.T.tolist()
            class_names = [problem.dataset.class_names[label] for label in problem.dataset.labels.tolist()]
            rows.extend(zip(x, y, class_names, problem.is_test.tolist(), strict=True))
        return rows

    def get_keyboard_stops(self) -> None:
        """Return None, which lets the keyboard pointer move freely."""

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._gesture = object()
        self._apply_brush(event)

    @override
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() and QLineF(self._last_brush_point, event.position()).length() >= _STROKE_SPACING:
            self._apply_brush(event)
        self.hover_text_changed.emit(self._describe_prediction(event.position()))

    @override
    def paint(self, painter: QPainter) -> None:
        snapshot = self._snapshot
        if snapshot is None:
            return
        unit_image = snapshot.evaluation.unit_image
        if unit_image is None:
            self._paint_predictions(painter, snapshot)
            self._paint_examples(painter, snapshot.problem)
            self._paint_error_rings(painter, snapshot)
        else:
            painter.drawImage(self.plot_rect, create_activation_image(unit_image, contrast=0.5))
            self._paint_examples(painter, snapshot.problem)
            caption_position = QPointF(self.plot_rect.center().x(), self.plot_rect.top() + 16)
            draw_tag(painter, caption_position, self.unit_caption, theme.current.accent)
        if snapshot.trace:
            radius = self._get_marker_radius(snapshot.problem) + 7
            painter.setPen(QPen(QColor(theme.current.text), 2.5))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawEllipse(self.map_to_point(*snapshot.trace.position), radius, radius)

    def _apply_brush(self, event: QMouseEvent) -> None:
        if self._snapshot and self.plot_rect.contains(event.position()):
            self._last_brush_point = event.position()
            is_right_button = bool(event.buttons() & Qt.MouseButton.RightButton)
            self.brush_applied.emit(self.map_from_point(event.position()), is_right_button, self._gesture)

    def _describe_prediction(self, point: QPointF) -> str:
        plot_rect = self.plot_rect
        if self._snapshot is None or not plot_rect.contains(point):
            return ""
        labels = self._snapshot.evaluation.predicted_labels
        side = len(labels)
        row = min(int((point.y() - plot_rect.top()) / plot_rect.height() * side), side - 1)
        column = min(int((point.x() - plot_rect.left()) / plot_rect.width() * side), side - 1)
        class_name = self._snapshot.problem.dataset.class_names[labels[row, column]]
        x, y = (text.format_number(value, 3) for value in self.map_from_point(point))
        return f"At ({x}, {y}) the net says {class_name}"

    def _get_marker_radius(self, problem: ClassificationProblem) -> float:
        """Return a radius at which the markers cover about the same area for any number of examples."""
        radius = self.plot_rect.width() / 4.2 / (len(problem.dataset) + 1) ** 0.5
        # Rounding limits the number of sprites in the cache.
        return round(min(max(radius, _MIN_MARKER_RADIUS), _MAX_MARKER_RADIUS), 1)

    def _paint_predictions(self, painter: QPainter, snapshot: PlaygroundSnapshot) -> None:
        evaluation = snapshot.evaluation
        plot_rect = self.plot_rect
        class_count = len(snapshot.problem.dataset.class_names)
        image = create_prediction_image(evaluation.predicted_labels, evaluation.confidences, class_count)
        painter.drawImage(plot_rect, image)
        segments = evaluation.boundary_segments * plot_rect.width() + plot_rect.topLeft().toTuple()
        painter.setPen(QPen(QColor(theme.current.text), 1.2))
        painter.drawLines(to_qt_lines(segments))

    def _paint_examples(self, painter: QPainter, problem: ClassificationProblem) -> None:
        pixel_ratio = get_pixel_ratio(painter, self)
        key = (problem, self.size(), pixel_ratio)
        if key != self._marker_layer_key:
            self._marker_layer = self._render_marker_layer(problem, pixel_ratio)
            self._marker_layer_key = key
        painter.drawPixmap(0, 0, self._marker_layer)

    def _render_marker_layer(self, problem: ClassificationProblem, pixel_ratio: float) -> QPixmap:
        layer = QPixmap(self.size() * pixel_ratio)
        layer.setDevicePixelRatio(pixel_ratio)
        layer.fill(Qt.GlobalColor.transparent)
        # A fixed shuffle selects a stable sample, and keeps any one class from covering the others.
        indices = np.random.default_rng(0).permutation(len(problem.dataset))[:_MAX_MARKERS]
        centers = self.map_to_pixels(problem.projection.positions[indices])
        radius = self._get_marker_radius(problem)
        with QPainter(layer) as painter:
            draw_markers(painter, centers, problem.dataset.labels[indices], radius, problem.is_test[indices])
        return layer

    def _paint_error_rings(self, painter: QPainter, snapshot: PlaygroundSnapshot) -> None:
        positions = snapshot.problem.projection.positions[~snapshot.evaluation.is_correct]
        if len(positions) > _MAX_ERROR_RINGS:
            return
        radius = 1.2 * self._get_marker_radius(snapshot.problem) + 2
        painter.setPen(QPen(QColor(theme.current.frustrated), 1))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for x, y in self.map_to_pixels(positions).tolist():
            painter.drawEllipse(QPointF(x, y), radius, radius)
