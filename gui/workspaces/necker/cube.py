"""A drawing of the perceived cube: near corners are larger, and near edges pass in front of far ones."""

from typing import override

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from engine.models.necker.model import CORNER_COUNT, CORNER_POSITIONS, CUBE_EDGES, Percept
from gui import text, theme

# The corners of the three visible faces of each cube, with the front face last.
_VISIBLE_FACES = {
    Percept.FROM_ABOVE: ((0, 1, 5, 4), (1, 3, 7, 5), (0, 1, 3, 2)),
    Percept.FROM_BELOW: ((2, 3, 7, 6), (0, 2, 6, 4), (4, 5, 7, 6)),
}
_FACE_ALPHAS = (30, 55, 95)

# Lengths in units of the cube's side.
_MARGIN = 0.16
_CLICK_RADIUS = 0.25
_EDGE_HALF_WIDTHS = np.array([0.012, 0.022, 0.04])  # at a far, an undecided and a near corner
_HALO_WIDTH = 0.03

_HALO_INSET = 0.25  # the fraction of an edge, at each end, that has no halo
_CLAMP_MARKER_PADDING = 4  # pixels


class CubeView(QWidget):
    """The line drawing, with the depth that the network assigns to each corner.

    Attributes:
        corner_nearness: 1 for a near corner, -1 for a far one, and 0 for an undecided one.
        clamped_corners: Whether each corner is clamped.
    """

    corner_clicked = Signal(int, bool)  # the corner, and whether the right button was used

    def __init__(self) -> None:
        super().__init__()
        self.corner_nearness: NDArray[np.int64] = np.zeros(CORNER_COUNT, np.int64)
        self.clamped_corners: NDArray[np.bool_] = np.zeros(CORNER_COUNT, bool)
        self.percept = Percept.UNDECIDED
        tooltip = "Click a corner to hold (clamp) it near, again to hold it far, and again to free it"
        self.setToolTip(text.format_tooltip(tooltip))
        self.setAccessibleName("The cube as the net sees it")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setMinimumSize(120, 120)

    def show_cube(
        self, corner_nearness: NDArray[np.int64], clamped_corners: NDArray[np.bool_], percept: Percept
    ) -> None:
        self.corner_nearness = corner_nearness
        self.clamped_corners = clamped_corners
        self.percept = percept
        self.update()

    def get_corner_position(self, corner: int) -> QPointF:
        return QPointF(*self._compute_corner_positions()[corner])

    def get_keyboard_stops(self) -> NDArray[np.float64]:
        return self._compute_corner_positions()

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        distances = np.linalg.norm(self._compute_corner_positions() - event.position().toTuple(), axis=1)
        if distances.min() < _CLICK_RADIUS * self._compute_side_length():
            self.corner_clicked.emit(int(distances.argmin()), event.button() == Qt.MouseButton.RightButton)

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        positions = self._compute_corner_positions()
        half_widths = self._compute_side_length() * _EDGE_HALF_WIDTHS[self.corner_nearness + 1]
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            self._draw_faces(painter, positions)
            self._draw_edges(painter, positions, half_widths)
            for corner in range(CORNER_COUNT):
                self._draw_corner(painter, corner, radius=1.7 * half_widths[corner] + 3)

    def _draw_faces(self, painter: QPainter, positions: NDArray[np.float64]) -> None:
        if self.percept not in _VISIBLE_FACES:
            return
        for corners, alpha in zip(_VISIBLE_FACES[self.percept], _FACE_ALPHAS, strict=True):
            tint = QColor(theme.current.accent)
            tint.setAlpha(alpha)
            painter.setBrush(tint)
            painter.drawPolygon(QPolygonF([QPointF(*positions[corner]) for corner in corners]))

    def _draw_edges(
        self, painter: QPainter, positions: NDArray[np.float64], half_widths: NDArray[np.float64]
    ) -> None:
        """Draw the edges from far to near."""
        colors = theme.current
        edges = np.array(CUBE_EDGES)
        edge_nearness = self.corner_nearness[edges].sum(axis=1)
        halo_width = _HALO_WIDTH * self._compute_side_length()
        for index in np.argsort(edge_nearness, kind="stable"):
            corners = edges[index]
            if (
                self.percept not in _VISIBLE_FACES
            ):  # without faces, a halo shows which crossing edge is in front
                painter.setBrush(QColor(colors.card))
                halo = _create_tapered_line(
                    positions[corners], half_widths[corners] + halo_width, _HALO_INSET
                )
                painter.drawPolygon(halo)
            painter.setBrush(QColor(colors.text if edge_nearness[index] > 0 else colors.muted))
            painter.drawPolygon(_create_tapered_line(positions[corners], half_widths[corners]))

    def _draw_corner(self, painter: QPainter, corner: int, radius: float) -> None:
        colors = theme.current
        center = self.get_corner_position(corner)
        if self.clamped_corners[corner]:
            half_side = radius + _CLAMP_MARKER_PADDING
            marker = QRectF(center, center).adjusted(-half_side, -half_side, half_side, half_side)
            painter.setPen(QPen(QColor(colors.clamp), 3))
            painter.setBrush(QColor(colors.card))
            painter.drawRoundedRect(marker, 3, 3)
        color_by_nearness = {-1: colors.muted, 0: colors.card, 1: colors.text}
        painter.setPen(QPen(QColor(colors.muted), 1.5))
        painter.setBrush(QColor(color_by_nearness[self.corner_nearness[corner]]))
        painter.drawEllipse(center, radius, radius)

    def _compute_side_length(self) -> float:
        """Return the largest side length, in pixels, at which the drawing fits the widget."""
        width, height = np.ptp(CORNER_POSITIONS, axis=0) + 2 * _MARGIN
        return float(min(self.width() / width, self.height() / height))

    def _compute_corner_positions(self) -> NDArray[np.float64]:
        """Return the pixel coordinates of the corners. Shape (CORNER_COUNT, 2)."""
        widget_center = np.array([self.width(), self.height()]) / 2
        return (
            CORNER_POSITIONS - CORNER_POSITIONS.mean(axis=0)
        ) * self._compute_side_length() + widget_center


def _create_tapered_line(
    endpoints: NDArray[np.float64], half_widths: NDArray[np.float64], inset: float = 0.0
) -> QPolygonF:
    """Return a trapezoid with the given half-width at each of two endpoints, shortened by `inset` of its length."""
    direction = endpoints[1] - endpoints[0]
    endpoints = endpoints + np.outer([inset, -inset], direction)
    normal_offsets = np.outer(half_widths, [-direction[1], direction[0]]) / np.linalg.norm(direction)
    vertices = [*(endpoints + normal_offsets), *(endpoints - normal_offsets)[::-1]]
    return QPolygonF([QPointF(*vertex) for vertex in vertices])
