"""The contour map of the loss surface, with each trajectory drawn as a line that ends in a ball."""

from typing import override

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen, QResizeEvent

from engine.models.landscape.settings import DescentMethod
from engine.models.landscape.trajectories import TrajectoryStatus
from engine.scenes.landscape.snapshot import BatchSnapshot, LandscapeSnapshot, SearchSnapshot
from gui import text, theme
from gui.widgets.drawing import draw_tag
from gui.widgets.height_map_view import (
    MARKER_TEXT_COLOR,
    HeightMapView,
    draw_ball,
    draw_flag,
    draw_trajectory,
)
from gui.workspaces.landscape.styles import METHOD_COLORS, METHOD_NAMES

_ANALYTIC_AXIS_LABELS = ("first weight, x", "second weight, y")
_NETWORK_AXIS_LABELS = ("along the net's path", "across it")
_MAX_STEP_MARKERS = 40

# In pixels.
_BALL_RADIUS = 10
_OLD_BALL_RADIUS = 4
_SEARCH_BALL_RADIUS = 5
_STEP_MARKER_RADIUS = 2.6
_WARNING_OFFSET = (36, 22)


class LandscapeMap(HeightMapView):
    """The viewport of the landscape workspace.

    Attributes:
        position_clicked: Emitted with the (x, y) of a left click, in data coordinates.
    """

    position_clicked = Signal(object)
    resized = Signal()

    def __init__(self) -> None:
        super().__init__("The landscape: click to drop balls", _ANALYTIC_AXIS_LABELS, "loss")
        self._snapshot: LandscapeSnapshot | None = None
        self.setCursor(Qt.CursorShape.CrossCursor)

    def show_snapshot(self, snapshot: LandscapeSnapshot) -> None:
        self._snapshot = snapshot
        self.axis_labels = _ANALYTIC_AXIS_LABELS if snapshot.training_path is None else _NETWORK_AXIS_LABELS
        self.show_height_map(snapshot.height_map)
        self.update()

    def get_keyboard_stops(self) -> None:
        """Return None, which lets the keyboard pointer move freely."""

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        self.resized.emit()

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.height_map is None or event.button() != Qt.MouseButton.LeftButton:
            return
        if self.plot_rect.contains(event.position()):
            self.position_clicked.emit(self.map_from_point(event.position()))

    @override
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.plot_rect.contains(event.position()):
            x, y = (text.format_number(round(value, 2)) for value in self.map_from_point(event.position()))
            self.hover_text_changed.emit(f"Click to drop the balls at x = {x}, y = {y}")
        else:
            self.hover_text_changed.emit("")

    @override
    def paint(self, painter: QPainter) -> None:
        super().paint(painter)
        snapshot = self._snapshot
        if snapshot is None or self.height_map is None:
            return
        if snapshot.training_path is not None:
            draw_trajectory(painter, self.map_to_pixels(snapshot.training_path), "white", 1.5)
            caption_position = self.plot_rect.topLeft() + QPointF(110, 16)
            draw_tag(painter, caption_position, "white: the net's own path", MARKER_TEXT_COLOR)

        latest_batches = list(snapshot.latest_drop.values())
        for batch in snapshot.batches:
            if batch.drop_index == latest_batches[0].drop_index:
                self._paint_latest_trajectory(painter, batch, marks_steps=len(latest_batches) == 1)
            else:
                self._paint_old_trajectory(painter, batch)
        if snapshot.search:
            self._paint_search(painter, snapshot.search)
        draw_flag(painter, self.map_to_point(*snapshot.global_minimum[:2]))
        self._paint_balls(painter, latest_batches)

    def _paint_old_trajectory(self, painter: QPainter, batch: BatchSnapshot) -> None:
        pixels = self.map_to_pixels(batch.path[:, 0, :2])
        draw_trajectory(painter, pixels, METHOD_COLORS[batch.method], 1.0)
        draw_ball(painter, QPointF(*pixels[-1]), METHOD_COLORS[batch.method], _OLD_BALL_RADIUS)

    def _paint_latest_trajectory(self, painter: QPainter, batch: BatchSnapshot, marks_steps: bool) -> None:
        pixels = self.map_to_pixels(batch.path[:, 0, :2])
        color = METHOD_COLORS[batch.method]
        is_noisy = batch.method is DescentMethod.STOCHASTIC  # a thick line or markers would hide its shape
        draw_trajectory(painter, pixels, color, 1.3 if is_noisy else 2.4)
        if marks_steps and not is_noisy:
            painter.setPen(QPen(QColor(MARKER_TEXT_COLOR), 0.8))
            painter.setBrush(QColor(color))
            for x, y in pixels[:_MAX_STEP_MARKERS].tolist():
                painter.drawEllipse(QPointF(x, y), _STEP_MARKER_RADIUS, _STEP_MARKER_RADIUS)

    def _paint_search(self, painter: QPainter, search: SearchSnapshot) -> None:
        for pixels in self.map_to_pixels(search.batch.path[..., :2]).swapaxes(0, 1):
            draw_trajectory(painter, pixels, "white", 1.6)
            draw_ball(painter, QPointF(*pixels[-1]), MARKER_TEXT_COLOR, _SEARCH_BALL_RADIUS)
        tag_position = self.map_to_point(*search.best_point[:2]) + QPointF(0, 20)
        draw_tag(painter, tag_position, "best so far", MARKER_TEXT_COLOR)

    def _paint_balls(self, painter: QPainter, batches: list[BatchSnapshot]) -> None:
        """Draw the current positions. One that is outside the plot is drawn at its edge, with a warning."""
        margin = _BALL_RADIUS + 2
        bounds = self.plot_rect.adjusted(margin, margin, -margin, -margin)
        positions = np.array([batch.path[-1, 0, :2] for batch in batches]).reshape(-1, 2)
        exact_pixels = self.map_to_pixels(positions)
        drawn_pixels = exact_pixels.clip(bounds.topLeft().toTuple(), bounds.bottomRight().toTuple())
        drawn_pixels[:, 0] += _compute_overlap_offsets(exact_pixels)

        for batch, exact_pixel, drawn_pixel in zip(batches, exact_pixels, drawn_pixels, strict=True):
            center = QPointF(*drawn_pixel)
            initial = METHOD_NAMES[batch.method][0]
            draw_ball(painter, center, METHOD_COLORS[batch.method], _BALL_RADIUS, initial)
            has_diverged = batch.status is TrajectoryStatus.DIVERGED
            if has_diverged or not self.plot_rect.contains(QPointF(*exact_pixel)):
                inward = QPointF(*np.sign((bounds.center() - center).toTuple()) * _WARNING_OFFSET)
                warning = "ran away" if has_diverged else "off the map"
                draw_tag(painter, center + inward, warning, theme.current.positive)


def _compute_overlap_offsets(pixels: NDArray[np.floating]) -> NDArray[np.floating]:
    """Return horizontal offsets that put overlapping balls side by side, and vary smoothly as they approach."""
    distances = np.linalg.norm(pixels[:, None] - pixels, axis=-1)
    overlaps = (1 - distances / _BALL_RADIUS).clip(0)
    # Each ball is pushed right by the earlier balls that it overlaps, and left by the later ones.
    return 0.85 * _BALL_RADIUS * (np.tril(overlaps).sum(axis=1) - np.triu(overlaps).sum(axis=1))
