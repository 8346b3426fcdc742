"""The colors, markers and images of classes and activations. Each class has a shape as well as a color."""

import colorsys
import functools
import math

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPixmap, QPolygonF

from gui import theme
from gui.widgets.images import create_intensity_image

_CLASS_COLORS = ("#2b7fd0", "#f09a00", *theme.SERIES_COLORS[2:])
_HUE_STEP = 0.382  # the golden angle as a fraction of a turn, which keeps successive hues far apart
_MARKER_VERTEX_COUNTS = (24, 4, 3, 5)  # a disk, a diamond, a triangle and a pentagon
_MAX_REGION_INTENSITY = 0.45  # so that markers stand out against their class's region
_CONFIDENCE_GAMMA = 0.75


def get_class_color(label: int) -> str:
    if label < len(_CLASS_COLORS):
        return _CLASS_COLORS[label]
    hue = (label * _HUE_STEP) % 1
    return QColor.fromRgbF(*colorsys.hsv_to_rgb(hue, 0.65, 0.8)).name()


def draw_markers(
    painter: QPainter,
    centers: NDArray[np.floating],
    labels: NDArray[np.integer],
    radius: float,
    is_hollow: NDArray[np.bool] | None = None,
) -> None:
    """Draw each label's marker.

    Args:
        centers: In pixels, shape (marker_count, 2).
        labels: Shape (marker_count,).
        is_hollow: Shape (marker_count,). By default all markers are filled.
    """
    if is_hollow is None:
        is_hollow = np.zeros(len(labels), bool)
    pixel_ratio = painter.deviceTransform().m11()
    for (x, y), label, hollow in zip(centers.tolist(), labels.tolist(), is_hollow.tolist(), strict=True):
        sprite = _render_marker(theme.current, label, hollow, radius, pixel_ratio)
        half_side = sprite.width() / pixel_ratio / 2
        painter.drawPixmap(QPointF(x - half_side, y - half_side), sprite)


@functools.cache
def get_activation_colormap(colors: theme.Theme) -> list[int]:
    """Return 256 colors from that of class 0, through the background, to that of class 1."""
    return theme.create_colormap(256, _CLASS_COLORS[0], colors.card, _CLASS_COLORS[1])


def create_activation_image(activations: NDArray[np.floating], contrast: float) -> QImage:
    """Color `activations` in [-1, 1]. `contrast` is the fraction of the colormap's range that is used."""
    return create_intensity_image(0.5 + contrast * activations / 2, get_activation_colormap(theme.current))


def create_prediction_image(
    labels: NDArray[np.int64], confidences: NDArray[np.floating], class_count: int
) -> QImage:
    """Tint each pixel with its predicted class's color, in proportion to a power of the confidence."""
    intensities = (255 * _MAX_REGION_INTENSITY * confidences**_CONFIDENCE_GAMMA).astype(np.uint8)
    pixels = _get_class_colormaps(theme.current, class_count)[labels, intensities]
    height, width = pixels.shape
    return QImage(pixels.data, width, height, QImage.Format.Format_RGB32).copy()


@functools.lru_cache(8)
def _get_class_colormaps(colors: theme.Theme, class_count: int) -> NDArray[np.uint32]:
    """Return a ramp from the background to each class's color, shape (class_count, 256)."""
    colormaps = [
        theme.create_colormap(256, colors.card, get_class_color(label)) for label in range(class_count)
    ]
    return np.array(colormaps, np.uint32)


@functools.lru_cache(256)
def _render_marker(
    colors: theme.Theme, label: int, is_hollow: bool, radius: float, pixel_ratio: float
) -> QPixmap:
    vertex_count = _MARKER_VERTEX_COUNTS[label % len(_MARKER_VERTEX_COUNTS)]
    circumradius = radius * (1 + 4 / vertex_count**2)  # gives every shape about the same area
    side = math.ceil((2 * circumradius + 4) * pixel_ratio)
    sprite = QPixmap(side, side)
    sprite.setDevicePixelRatio(pixel_ratio)
    sprite.fill(Qt.GlobalColor.transparent)

    class_color = QColor(get_class_color(label))
    background = QColor(colors.card)
    with QPainter(sprite) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(side / pixel_ratio / 2, side / pixel_ratio / 2)
        if is_hollow:
            painter.setPen(QPen(class_color, 1.3))
            painter.setBrush(background)
            circumradius -= 0.7  # the outline extends beyond the polygon
        else:
            painter.setPen(QPen(background, 0.9))
            painter.setBrush(class_color)
        angles = np.arange(vertex_count) * 2 * np.pi / vertex_count
        vertices = [QPointF(math.sin(angle), -math.cos(angle)) * circumradius for angle in angles]
        painter.drawPolygon(QPolygonF(vertices))
    return sprite
