"""The base class of views that paint on a rectangular region of the plane, with labeled axes."""

import math
from typing import override

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from engine.core.region import Region
from gui import text, theme

# In units of the font's line height.
_LEFT_MARGIN = 2.3
_BOTTOM_MARGIN = 2.2
_Y_LABEL_OFFSET = 2.2
_TICK_SPACING = 4

_TICK_MANTISSAS = (1, 2, 5, 10)
_MIN_RELATIVE_TICK_STEP = 0.7


class PlaneView(QWidget):
    """Draws the axes of `region`, and converts between data and pixel coordinates. A subclass implements `paint`.

    Args:
        name: The accessible name.
        region: The displayed range of data coordinates, in which y increases upward.
        axis_labels: The labels of the x axis and the y axis. A y axis with an empty label has no ticks.
        square: Whether the plot area is square.

    Attributes:
        hover_text_changed: Emitted with a description of the hovered position, or with "".
    """

    hover_text_changed = Signal(str)

    def __init__(self, name: str, region: Region, axis_labels: tuple[str, str], square: bool = False) -> None:
        super().__init__(mouseTracking=True)
        self.region = region
        self.axis_labels = axis_labels
        self._is_square = square
        self.setAccessibleName(name)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumSize(120, 110)

    @property
    def plot_rect(self) -> QRectF:
        """The area in which `region` is drawn, in pixel coordinates."""
        line_height = self.fontMetrics().height()
        bounds = self.rect().adjusted(
            round(_LEFT_MARGIN * line_height), 3, -4, -round(_BOTTOM_MARGIN * line_height)
        )
        if not self._is_square:
            return QRectF(bounds)
        side_length = min(bounds.width(), bounds.height())
        left = bounds.x() + (bounds.width() - side_length) // 2
        top = bounds.y() + (bounds.height() - side_length) // 2
        return QRectF(left, top, side_length, side_length)

    def paint(self, painter: QPainter, /) -> None:
        """Paint the contents in pixel coordinates. `painter` is clipped to `plot_rect`."""
        raise NotImplementedError

    def map_to_pixels(self, positions: ArrayLike) -> NDArray[np.float64]:
        """Convert data coordinates of shape (..., 2) to pixel coordinates of the same shape."""
        rect = self.plot_rect
        region = self.region
        scale = (rect.width() / region.width, -rect.height() / region.height)
        return (
            np.asarray(positions) - np.array([region.left, region.top])
        ) * scale + rect.topLeft().toTuple()

    def map_to_point(self, x: float, y: float) -> QPointF:
        """Convert data coordinates to pixel coordinates."""
        return QPointF(*self.map_to_pixels([x, y]).tolist())

    def map_from_point(self, point: QPointF) -> tuple[float, float]:
        """Convert pixel coordinates to data coordinates."""
        rect = self.plot_rect
        region = self.region
        x = region.left + region.width * (point.x() - rect.left()) / rect.width()
        y = region.top - region.height * (point.y() - rect.top()) / rect.height()
        return x, y

    def compute_ticks(self, low: float, high: float, axis_length: float, /) -> list[float]:
        """Return round values in [`low`, `high`] for an axis of `axis_length` pixels."""
        target_count = max(2, axis_length / (_TICK_SPACING * self.fontMetrics().height()))
        target_step = (high - low) / target_count
        power_of_ten = 10.0 ** math.floor(math.log10(target_step))
        candidate_steps = (mantissa * power_of_ten for mantissa in _TICK_MANTISSAS)
        step = next(step for step in candidate_steps if step >= _MIN_RELATIVE_TICK_STEP * target_step)
        return [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.current.card))
            self._paint_axes(painter)
            painter.setClipRect(self.plot_rect)
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            self.paint(painter)

    @override
    def leaveEvent(self, event: QEvent) -> None:
        self.hover_text_changed.emit("")

    def _paint_axes(self, painter: QPainter) -> None:
        rect = self.plot_rect
        region = self.region
        x_label, y_label = self.axis_labels
        line_height = self.fontMetrics().height()
        painter.setPen(QColor(theme.current.muted))
        painter.save()

        painter.translate(rect.bottomLeft())
        self._paint_tick_labels(painter, region.left, region.right, 2, rect.width())
        self._paint_axis_text(painter, x_label, rect.width() / 2, line_height + 1, rect.width())

        if y_label:
            painter.rotate(-90)
            self._paint_tick_labels(painter, region.bottom, region.top, -line_height - 2, rect.height())
            self._paint_axis_text(
                painter, y_label, rect.height() / 2, -_Y_LABEL_OFFSET * line_height, rect.height()
            )
        painter.restore()

    def _paint_tick_labels(
        self, painter: QPainter, low: float, high: float, top: float, axis_length: float
    ) -> None:
        for tick in self.compute_ticks(low, high, axis_length):
            center = axis_length * (tick - low) / (high - low)
            self._paint_axis_text(painter, text.format_number(tick), center, top, axis_length)

    def _paint_axis_text(
        self, painter: QPainter, label: str, center: float, top: float, axis_length: float
    ) -> None:
        """Draw `label` along the painter's x axis, elided and shifted to lie within [0, `axis_length`]."""
        metrics = self.fontMetrics()
        elided_label = metrics.elidedText(label, Qt.TextElideMode.ElideRight, round(axis_length))
        width = metrics.horizontalAdvance(elided_label) + 2
        left = min(max(center - width / 2, 0), axis_length - width)
        painter.drawText(
            QRectF(left, top, width, metrics.height()), Qt.AlignmentFlag.AlignCenter, elided_label
        )
