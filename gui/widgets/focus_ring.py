"""The overlay that marks the focused widget and the keyboard pointer."""

import itertools
from typing import override

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QTabBar, QWidget

from gui import theme
from gui.widgets.key_pointer import KeyPointer

_PAINT_MARGIN = 6  # pixels beyond `target_rect` that the ring can cover
_OVERLAY_SIZE = 16_000  # larger than any screen, so that the overlay never needs resizing
_CROSSHAIR_INNER_OFFSET = 8
_CROSSHAIR_OUTER_OFFSET = 14


class FocusRing(QWidget):
    """A transparent overlay on the whole window, so that it is repainted whenever the focused widget moves."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.pointer: KeyPointer | None = None
        self._painted_rect = QRect()
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.resize(_OVERLAY_SIZE, _OVERLAY_SIZE)
        self.hide()

    @property
    def target_rect(self) -> QRect:
        """The visible part of the focused widget or tab, in window coordinates. It is empty if there is none."""
        window = self.window()
        widget = window.focusWidget()
        if widget is None:
            return QRect()
        rect = widget.tabRect(widget.currentIndex()) if isinstance(widget, QTabBar) else widget.rect()
        while widget is not window and (parent := widget.parentWidget()):
            rect = rect.translated(widget.pos()).intersected(parent.rect())
            widget = parent
        return rect

    def refresh(self) -> None:
        """Schedule a repaint of the ring's previous and current areas."""
        dirty_rect = self._painted_rect.united(self.target_rect)
        self.update(dirty_rect.adjusted(-_PAINT_MARGIN, -_PAINT_MARGIN, _PAINT_MARGIN, _PAINT_MARGIN))

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        target_rect = self.target_rect
        if target_rect != self._painted_rect:
            self.refresh()
            self._painted_rect = target_rect
        if target_rect.isEmpty():
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(theme.current.text), 2))
            painter.drawRoundedRect(QRectF(target_rect).adjusted(-2, -2, 2, 2), 6, 6)
            if self.pointer:
                painter.setClipRect(target_rect)
                center = self.pointer.surface.mapTo(self.window(), QPointF(*self.pointer.position))
                _draw_crosshair(painter, center)


def _draw_crosshair(painter: QPainter, center: QPointF) -> None:
    """Draw a diagonal crosshair, in white with a black outline so that it is visible on any background."""
    for color, width in (("black", 5), ("white", 2)):
        painter.setPen(QPen(QColor(color), width, c=Qt.PenCapStyle.RoundCap))
        for x_sign, y_sign in itertools.product((1, -1), repeat=2):
            direction = QPointF(x_sign, y_sign)
            painter.drawLine(
                center + direction * _CROSSHAIR_INNER_OFFSET, center + direction * _CROSSHAIR_OUTER_OFFSET
            )
