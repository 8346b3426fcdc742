"""Draws outlines around the controls that a step lists in `point`."""

from typing import NamedTuple, override

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QRegion
from PySide6.QtWidgets import QTabBar, QWidget

from gui import theme

_GEOMETRY_EVENTS = (
    QEvent.Type.Move,
    QEvent.Type.Resize,
    QEvent.Type.Show,
    QEvent.Type.Hide,
    QEvent.Type.LayoutRequest,
)

# In pixels.
_PADDING = 4
_PEN_WIDTH = 2.5
_PEN_INSET = 1.5
_CORNER_RADIUS = 7
_MASK_THICKNESS = 6


class HighlightTarget(NamedTuple):
    """A whole widget, or one tab of a tab bar."""

    widget: QWidget
    tab_index: int | None = None


class HighlightOverlay(QWidget):
    """Covers the window, masked to its outlines so that an animated viewport does not repaint it.

    Args:
        target_groups: One outline encloses the visible targets of each group.

    Attributes:
        outlines: The current rectangles, in window coordinates.
    """

    def __init__(self, window: QWidget, target_groups: list[list[HighlightTarget]]) -> None:
        super().__init__(window)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.outlines: list[QRect] = []
        self._target_groups = target_groups
        self._update_timer = QTimer(self, singleShot=True, interval=0)  # coalesces a burst of layout events
        self._update_timer.timeout.connect(self._update_outlines)
        for targets in target_groups:
            for target in targets:
                self._install_filters(target.widget)
        self._update_timer.start()

    def dismiss(self) -> None:
        self._target_groups = []
        self.hide()
        self.deleteLater()

    @override
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in _GEOMETRY_EVENTS:
            self._update_timer.start()
        return False

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(theme.LESSON_POINTER_COLOR), _PEN_WIDTH))
            for outline in self.outlines:
                rectangle = QRectF(outline).adjusted(_PEN_INSET, _PEN_INSET, -_PEN_INSET, -_PEN_INSET)
                painter.drawRoundedRect(rectangle, _CORNER_RADIUS, _CORNER_RADIUS)

    def _install_filters(self, widget: QWidget | None) -> None:
        """Filter the events of `widget` and its ancestors, since moving any of them moves the outline."""
        while widget:
            widget.installEventFilter(self)
            widget = widget.parentWidget()

    def _update_outlines(self) -> None:
        group_bounds = [self._compute_bounds(targets) for targets in self._target_groups]
        outlines = [_expand_rectangle(bounds, _PADDING) for bounds in group_bounds if not bounds.isEmpty()]
        if outlines == self.outlines:
            return
        self.outlines = outlines
        mask = QRegion()
        for outline in outlines:
            mask |= QRegion(outline) - QRegion(_expand_rectangle(outline, -_MASK_THICKNESS))
        self.setGeometry(self.window().rect())
        self.setMask(mask)
        self.setVisible(bool(outlines))
        self.raise_()
        self.update()

    def _compute_bounds(self, targets: list[HighlightTarget]) -> QRect:
        """Return the bounding rectangle of the targets' visible parts, in window coordinates."""
        bounds = QRect()
        for widget, tab_index in targets:
            visible_rectangle = widget.visibleRegion().boundingRect()
            if isinstance(widget, QTabBar) and tab_index is not None:
                visible_rectangle &= widget.tabRect(tab_index)
            bounds |= visible_rectangle.translated(widget.mapTo(self.window(), QPoint()))
        return bounds


def _expand_rectangle(rectangle: QRect, margin: int) -> QRect:
    return rectangle.adjusted(-margin, -margin, margin, margin)
