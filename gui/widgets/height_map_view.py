"""A shaded contour map, and functions that draw markers on it."""

from collections.abc import Sequence
from typing import override

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QLinearGradient, QPainter, QPen, QPolygonF

from engine.core.height_map import HeightMap
from engine.core.region import Region
from gui import text, theme
from gui.widgets.drawing import create_square, resize_font, to_qt_lines
from gui.widgets.plane_view import PlaneView

MARKER_TEXT_COLOR = "#1c2333"

# From the lowest height to the highest.
_LIGHT_TERRAIN_COLORS = ("#27407a", "#3b7ea6", "#7dbcb4", "#cfe0b4", "#f1e2b8", "#fbf3e6")
_DARK_TERRAIN_COLORS = ("#111a3d", "#1d4470", "#2f7581", "#5f9a84", "#a9b48b", "#d9cdb0")
_NEUTRAL_SHADING = 128
_SHADING_GAMMA = 0.6

_MIN_PIXEL_SIZE = 8
_MAX_PIXEL_COORDINATE = 1e4
_TRAJECTORY_RESOLUTION = 2  # pixels
_COLOR_BAR_WIDTH = 60
_FLAG_HEIGHT = 34
_FLAG_VERTICES = ((1, -34), (19, -27), (1, -20))  # pixels from the base of the pole


class HeightMapView(PlaneView):
    """Displays a `HeightMap` with a color bar.

    Args:
        name: The accessible name.
        axis_labels: The labels of the x axis and the y axis.
        height_label: The name of the plotted quantity.
    """

    def __init__(self, name: str, axis_labels: tuple[str, str], height_label: str) -> None:
        super().__init__(name, Region(-1, 1, -1, 1), axis_labels)
        self.height_map: HeightMap | None = None
        self.height_label = height_label
        self._image = QImage()

    @property
    def pixel_size(self) -> tuple[int, int]:
        """The width and height of the plot area in device pixels."""
        size = self.plot_rect.size() * self.devicePixelRatioF()
        return max(_MIN_PIXEL_SIZE, round(size.width())), max(_MIN_PIXEL_SIZE, round(size.height()))

    def show_height_map(self, height_map: HeightMap | None) -> None:
        if height_map is self.height_map:
            return
        self.height_map = height_map
        if height_map:
            self.region = height_map.region
            self._image = _render_height_map(height_map)
        self.update()

    def get_csv_rows(self) -> list[Sequence[object]]:
        rows: list[Sequence[object]] = [(*self.axis_labels, self.height_label)]
        if self.height_map:
            heights = self.height_map.heights
            row_count, column_count = heights.shape
            positions = self.height_map.region.create_grid(column_count, row_count)
            rows += np.dstack([positions, heights]).reshape(-1, 3).tolist()
        return rows

    @override
    def paint(self, painter: QPainter) -> None:
        if self.height_map is None:
            return
        painter.drawImage(self.plot_rect, self._image)
        self._paint_color_bar(painter, self.height_map)

    def _paint_color_bar(self, painter: QPainter, height_map: HeightMap) -> None:
        metrics = painter.fontMetrics()
        left_label = f"{self.height_label}  {_format_height(height_map.min_height)}"
        right_label = _format_height(height_map.max_height)
        left_width = metrics.horizontalAdvance(left_label) + 14
        right_width = metrics.horizontalAdvance(right_label) + 14
        box = QRectF(0, 0, left_width + _COLOR_BAR_WIDTH + right_width, metrics.height() + 4)
        box.moveTopRight(self.plot_rect.topRight() + QPointF(-6, 6))

        bar = box.adjusted(left_width, 6, -right_width, -6)
        gradient = QLinearGradient(bar.topLeft(), bar.topRight())
        terrain_colors = _get_terrain_colors()
        for index, color in enumerate(terrain_colors):
            gradient.setColorAt(index / (len(terrain_colors) - 1), QColor(color))

        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.current.card))
        painter.drawRoundedRect(box, 6, 6)
        painter.fillRect(bar, gradient)
        painter.setPen(QColor(theme.current.text))
        text_rect = box.adjusted(8, 0, -8, 0)
        painter.drawText(text_rect, Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter, left_label)
        painter.drawText(text_rect, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, right_label)


def draw_trajectory(painter: QPainter, points: ArrayLike, color: str, width: float) -> None:
    """Draw a polyline through `points`, which are pixel coordinates of shape (point_count, 2)."""
    pixels = np.clip(np.asarray(points), -_MAX_PIXEL_COORDINATE, _MAX_PIXEL_COORDINATE)
    is_distinct = np.diff(np.round(pixels / _TRAJECTORY_RESOLUTION), axis=0, prepend=np.inf).any(axis=1)
    is_distinct[-1] = True
    pixels = pixels[is_distinct]
    # Qt draws separate segments many times faster than one wide path.
    painter.setPen(QPen(QColor(color), width, c=Qt.PenCapStyle.SquareCap))
    painter.drawLines(to_qt_lines(np.hstack([pixels[:-1], pixels[1:]])))


def draw_ball(painter: QPainter, center: QPointF, color: str, radius: float, letter: str = "") -> None:
    """Draw a disc with a drop shadow, and optionally a letter on it."""
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(0, 0, 0, 70))
    painter.drawEllipse(center + QPointF(1.5, 2), radius + 0.5, radius + 0.5)

    painter.setPen(QPen(QColor("white"), 1.6))
    painter.setBrush(QColor(color))
    painter.drawEllipse(center, radius, radius)
    if letter:
        painter.save()
        painter.setPen(QColor(MARKER_TEXT_COLOR))
        painter.setFont(resize_font(painter.font(), 1.25 * radius, bold=True))
        painter.drawText(create_square(center, radius), Qt.AlignmentFlag.AlignCenter, letter)
        painter.restore()


def draw_flag(painter: QPainter, base: QPointF) -> None:
    """Draw a flag whose pole stands at `base`."""
    painter.setPen(QPen(QColor("white"), 2, c=Qt.PenCapStyle.RoundCap))
    painter.drawLine(base, base - QPointF(0, _FLAG_HEIGHT))
    painter.setPen(QPen(QColor("white"), 1))
    painter.setBrush(QColor(theme.LIGHT.positive))
    painter.drawPolygon(QPolygonF([base + QPointF(x, y) for x, y in _FLAG_VERTICES]))


def _get_terrain_colors() -> tuple[str, ...]:
    return _DARK_TERRAIN_COLORS if theme.current is theme.DARK else _LIGHT_TERRAIN_COLORS


def _format_height(height: float) -> str:
    return text.format_number(round(height, 3), 2)


def _render_height_map(height_map: HeightMap) -> QImage:
    """Color each pixel from a 256 x 256 lookup table that its level and its shading index."""
    colormap = np.array(theme.create_colormap(256, *_get_terrain_colors()), np.uint32)
    channels = colormap.view(np.uint8).reshape(256, 1, 4)
    brightness = (np.arange(256)[:, None] / _NEUTRAL_SHADING) ** _SHADING_GAMMA
    lookup_table = (channels * brightness).clip(0, 255).astype(np.uint8).view(np.uint32).ravel()

    table_indices = height_map.levels.astype(np.int32) << 8 | height_map.shading
    pixels = lookup_table[table_indices] | theme.OPAQUE_ALPHA_MASK
    row_count, column_count = pixels.shape
    return QImage(pixels.data, column_count, row_count, QImage.Format.Format_RGB32).copy()
