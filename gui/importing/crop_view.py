"""An image view with an adjustable crop rectangle."""

from typing import override

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent

from engine.io.datasets.options import CropBox
from gui import text, theme
from gui.widgets.key_pointer import ARROW_DIRECTIONS

_KEY_STEP_FRACTION = 0.02  # of the image's shorter side
_MIN_CROP_PERCENT = 0.1

type _Vector = NDArray[np.float64]  # (x, y) or (width, height), in image pixels


class CropView(pg.GraphicsLayoutWidget):
    """Shows an image and a crop rectangle, which the mouse or the arrow keys move and resize.

    Args:
        aspect_size: A (width, height) whose aspect ratio the rectangle keeps, or None for any ratio.

    Attributes:
        changed: Emitted when the rectangle moves or is resized.
        roi: The rectangle, in image pixels.
    """

    changed = Signal()

    def __init__(self, aspect_size: tuple[int, int] | None) -> None:
        super().__init__()
        self._aspect_size = aspect_size
        self._image_size: _Vector = np.zeros(2)
        self.setBackground(theme.current.card)
        self.setToolTip(
            text.format_tooltip(
                "Drag the frame and its corners to crop. Arrows move it, and with Shift resize it"
            )
        )
        self.setAccessibleName("The picture, and the frame that crops it")
        self.setMinimumSize(220, 220)

        self._image_item = pg.ImageItem(axisOrder="row-major")
        self.roi = _create_roi(is_aspect_locked=aspect_size is not None)
        self._view_box = self.addViewBox(lockAspect=True, invertY=True, enableMouse=False, enableMenu=False)
        self._view_box.addItem(self._image_item)
        self._view_box.addItem(self.roi)
        self.roi.hide()
        self.roi.sigRegionChanged.connect(self.changed)

    @property
    def crop(self) -> CropBox | None:
        """The rectangle's edges in percent of the image, or None while it has its default geometry."""
        if not self._has_image:
            return None
        position, size = self._get_geometry()
        if np.allclose([position, size], self._compute_default_geometry()):
            return None
        start = (100 * position / self._image_size).clip(0, 100 - _MIN_CROP_PERCENT)
        end = (100 * (position + size) / self._image_size).clip(start + _MIN_CROP_PERCENT, 100)
        left, top = start
        right, bottom = end
        return left, top, right, bottom

    def set_image(self, image: NDArray[np.float32]) -> None:
        """Show intensities of shape (height, width). The rectangle is reset if the size has changed."""
        self._image_item.setImage(image, levels=(0, 1))
        height, width = image.shape
        if tuple(self._image_size) != (width, height):
            self._image_size = np.array([width, height], np.float64)
            self.roi.maxBounds = QRectF(0, 0, width, height)
            self._view_box.setRange(self.roi.maxBounds, padding=0.04)
            self.roi.show()
            self.reset_crop()

    def set_aspect_size(self, aspect_size: tuple[int, int] | None) -> None:
        """Lock the rectangle to the aspect ratio of a (width, height), or unlock it. A change resets it."""
        if aspect_size != self._aspect_size:
            self._aspect_size = aspect_size
            self.roi.aspectLocked = aspect_size is not None
            self.reset_crop()

    def reset_crop(self) -> None:
        if self._has_image:
            self._set_geometry(*self._compute_default_geometry())

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in ARROW_DIRECTIONS or not self._has_image:
            event.ignore()
            return
        position, size = self._get_geometry()
        step = np.array(ARROW_DIRECTIONS[event.key()]) * _KEY_STEP_FRACTION * self._image_size.min()
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            size = self._resize_by(size, step)
        else:
            position = position + step
        self._set_geometry(position.clip(0, self._image_size - size), size)

    @property
    def _has_image(self) -> bool:
        return bool(self._image_size.any())

    def _get_geometry(self) -> tuple[_Vector, _Vector]:
        """Return the rectangle's top-left corner and its size."""
        return np.array(self.roi.pos()), np.array(self.roi.size())

    def _set_geometry(self, position: _Vector, size: _Vector) -> None:
        self.roi.setPos(position, update=False)  # so that `changed` is emitted once
        self.roi.setSize(size)

    def _compute_default_geometry(self) -> tuple[_Vector, _Vector]:
        """Return the largest centered rectangle of the required aspect ratio."""
        size = self._image_size
        if self._aspect_size is not None:
            size = np.array(self._aspect_size) * (self._image_size / self._aspect_size).min()
        return (self._image_size - size) / 2, size

    def _resize_by(self, size: _Vector, step: _Vector) -> _Vector:
        """Return `size` changed by `step`, keeping it between one pixel and the whole image."""
        if self._aspect_size is None:
            return (size + step).clip(1, self._image_size)
        min_scale = 1 / size.min()
        max_scale = (self._image_size / size).min()
        return size * np.clip(1 + step.sum() / size.max(), min_scale, max_scale)


def _create_roi(is_aspect_locked: bool) -> pg.ROI:
    """Create a rectangle with a handle at each corner, which scales it about the opposite corner."""
    pen = pg.mkPen(theme.DARK.clamp, width=3)
    roi = pg.ROI((0, 0), aspectLocked=is_aspect_locked, pen=pen, handlePen=pen)
    roi.handleSize = 10
    for x, y in np.ndindex(2, 2):
        roi.addScaleHandle((x, y), center=(1 - x, 1 - y))
    return roi
