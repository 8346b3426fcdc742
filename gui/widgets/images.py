"""Conversion of arrays to Qt images, and the geometry for drawing them."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPaintEngine, QPainter
from PySide6.QtWidgets import QWidget

from gui import theme

GRAYSCALE_COLORMAP = theme.create_colormap(theme.COLORMAP_SIZE, "#000000", "#ffffff")
EXPORT_PIXEL_RATIO = 3  # pixels of an exported figure per logical pixel
_MAX_FEATURE_RMS_MULTIPLE = 4


def create_indexed_image(color_indices: ArrayLike, colormap: list[int]) -> QImage:
    """Return an RGB image that owns its pixels. `color_indices` has shape (height, width)."""
    indices = np.ascontiguousarray(color_indices, np.uint8)
    height, width = indices.shape
    image = QImage(indices.data, width, height, width, QImage.Format.Format_Indexed8)
    image.setColorTable(colormap)
    return image.convertToFormat(QImage.Format.Format_RGB32)


def create_intensity_image(intensities: ArrayLike, colormap: list[int] = GRAYSCALE_COLORMAP) -> QImage:
    """Map `intensities` of shape (height, width), clipped to [0, 1], onto a `colormap` of 256 colors."""
    return create_indexed_image(np.clip(np.asarray(intensities), 0, 1) * 255 + 0.5, colormap)


def create_weight_image(weights: ArrayLike, max_magnitude: float = 0.0) -> QImage:
    """Map `weights` of shape (height, width) onto the diverging colormap.

    The colormap spans ±`max_magnitude`, which defaults to the largest magnitude in `weights`.
    """
    values = np.asarray(weights)
    max_magnitude = max_magnitude or float(np.abs(values).max(initial=0)) or 1.0
    return create_intensity_image(0.5 + values / (2 * max_magnitude), theme.current.weight_colormap)


def create_feature_image(weights: ArrayLike) -> QImage:
    """Return a weight image for one unit, with outliers saturated so that the other weights keep their contrast."""
    # The conversion also makes a strided matrix column contiguous.
    values = np.array(weights, np.float64)
    root_mean_square = math.sqrt(np.vdot(values, values) / values.size)
    max_magnitude = max(values.max(), -values.min())
    return create_weight_image(values, min(max_magnitude, _MAX_FEATURE_RMS_MULTIPLE * root_mean_square))


def is_exporting(painter: QPainter) -> bool:
    """Return whether `painter` draws an exported figure, for which screen-resolution caches are too coarse."""
    return painter.paintEngine().type() == QPaintEngine.Type.User


def get_pixel_ratio(painter: QPainter, view: QWidget) -> float:
    """Return the device pixel ratio at which to render a sprite for `painter`."""
    return EXPORT_PIXEL_RATIO if is_exporting(painter) else view.devicePixelRatioF()


def reshape_to_grid[Scalar: np.generic](values: NDArray[Scalar]) -> NDArray[Scalar]:
    """Reshape a vector to the most nearly square grid, and pad the last row with zeros."""
    column_count = math.ceil(math.sqrt(len(values)))
    return np.pad(values, (0, -len(values) % column_count)).reshape(-1, column_count)


def fit_rectangle(shape: tuple[int, ...], bounds: QRectF) -> QRectF:
    """Return the largest rectangle with the aspect ratio of `shape` (height, width), centered in `bounds`."""
    height, width = shape[:2]
    scale = min(bounds.height() / height, bounds.width() / width)
    rectangle = QRectF(0, 0, scale * width, scale * height)
    rectangle.moveCenter(bounds.center())
    return rectangle
