"""The base class of diagrams whose values are edited in place."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, override

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QEvent, QObject, QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication, QSizePolicy, QWidget

from gui import theme
from gui.widgets.control_id import with_control_id
from gui.widgets.number_fields import NumberEdit

_DRAG_PIXELS_PER_UNIT = 50
_MAX_UNSCALED_MAGNITUDE = 4  # above this, a drag changes a value in proportion to its magnitude


@dataclass
class _MousePress:
    """A press of the left button on an element that has a value."""

    position: QPointF
    initial_value: float
    gesture: object = None  # set once the press has become a drag


class NumberDiagram[Element = Any](QWidget):
    """A diagram of elements, whose values the user changes by dragging vertically, or by clicking and typing.

    A subclass implements the methods from `list_elements` to `paint`.

    Args:
        name: The accessible name.
        max_magnitude: The largest absolute value that the user can set.

    Attributes:
        hover_text_changed: Emitted with the description of the hovered element, or with "".
        hover_changed: Emitted when `hovered_element` changes.
        element_selected: Emitted with the element that the user clicks.
        value_changed: Emitted with an element, its new value, and the gesture of a drag or else None.
    """

    hover_text_changed = Signal(str)
    hover_changed = Signal()
    element_selected = Signal(object)
    value_changed = Signal(object, float, object)

    def __init__(self, name: str, max_magnitude: float) -> None:
        super().__init__(mouseTracking=True)
        self.hovered_element: Element | None = None
        self._max_magnitude = max_magnitude
        self._edited_element: Element | None = None
        self._press: _MousePress | None = None

        number_edit = NumberEdit("Type a number, and press Enter", -max_magnitude, max_magnitude)
        self.number_edit = with_control_id("type a number", number_edit)
        self.number_edit.setParent(self)
        self.number_edit.hide()
        self.number_edit.changed.connect(self._on_value_typed)
        self.number_edit.installEventFilter(self)

        self.setAccessibleName(name)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def list_elements(self) -> Sequence[Element]:
        raise NotImplementedError

    def find_element_at(self, point: QPointF, /) -> Element | None:
        raise NotImplementedError

    def get_element_position(self, element: Element, /) -> QPointF:
        raise NotImplementedError

    def get_element_value(self, element: Element, /) -> float | None:
        """Return the editable value of `element`, or None if it has none."""
        raise NotImplementedError

    def get_element_name(self, element: Element, /) -> str:
        """Return the name of `element` in exported tables."""
        raise NotImplementedError

    def describe_element(self, element: Element, /) -> str:
        """Return the status bar text for `element`."""
        raise NotImplementedError

    def paint(self, painter: QPainter, /) -> None:
        raise NotImplementedError

    def get_keyboard_stops(self) -> NDArray[np.float64]:
        return np.array([self.get_element_position(element).toTuple() for element in self.list_elements()])

    def get_csv_rows(self) -> list[tuple[object, ...]]:
        rows: list[tuple[object, ...]] = [("part", "value")]
        for element in self.list_elements():
            value = self.get_element_value(element)
            if value is not None:
                rows.append((self.get_element_name(element), value))
        return rows

    def reset_interaction(self) -> None:
        """Cancel any hover, drag or typing. Call this when the set of elements changes."""
        self._press = None
        self.number_edit.setModified(False)
        self.number_edit.hide()
        self._set_hovered_element(None)

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.current.card))
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            self.paint(painter)

    @override
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut:
            QTimer.singleShot(0, self, self._close_editor)  # queued until the focus change is complete
        return False

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        element = self.find_element_at(event.position())
        self._set_hovered_element(element)
        self._press = None
        if element is None or event.button() != Qt.MouseButton.LeftButton:
            return
        value = self.get_element_value(element)
        if value is not None:
            self._press = _MousePress(event.position(), value)
        self.element_selected.emit(element)

    @override
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        press = self._press
        if press is None:
            self._set_hovered_element(self.find_element_at(event.position()))
            return
        upward_distance = press.position.y() - event.position().y()
        if press.gesture is None:
            if abs(upward_distance) < QApplication.startDragDistance() / 2:
                return
            press.gesture = object()
        sensitivity = max(1, abs(press.initial_value) / _MAX_UNSCALED_MAGNITUDE)
        value = round(press.initial_value + upward_distance / _DRAG_PIXELS_PER_UNIT * sensitivity, 2)
        value = min(max(value, -self._max_magnitude), self._max_magnitude)
        self.value_changed.emit(self.hovered_element, value, press.gesture)

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        press = self._press
        if press and press.gesture is None and self.hovered_element is not None:
            self._open_editor(self.hovered_element, press.initial_value)
        self._press = None

    @override
    def leaveEvent(self, event: QEvent) -> None:
        if self._press is None:
            self._set_hovered_element(None)

    def _open_editor(self, element: Element, value: float) -> None:
        self._edited_element = element
        editor = self.number_edit
        editor.show_value(float(f"{value:.5g}"))
        editor.adjustSize()
        top_left = self.get_element_position(element).toPoint() - editor.rect().center()
        editor.move(min(max(top_left.x(), 0), self.width() - editor.width()), max(top_left.y(), 0))
        editor.show()
        editor.setFocus()
        editor.selectAll()

    def _close_editor(self) -> None:
        if self.number_edit.isVisible() and not self.number_edit.hasFocus():
            self.number_edit.hide()
            if QApplication.focusWidget() is None:
                self.setFocus()

    def _on_value_typed(self, value: float) -> None:
        self.value_changed.emit(self._edited_element, value, None)

    def _set_hovered_element(self, element: Element | None) -> None:
        if element == self.hovered_element:
            return
        self.hovered_element = element
        if element is None:
            self.unsetCursor()
            self.hover_text_changed.emit("")
        else:
            is_draggable = self.get_element_value(element) is not None
            self.setCursor(
                Qt.CursorShape.SizeVerCursor if is_draggable else Qt.CursorShape.PointingHandCursor
            )
            self.hover_text_changed.emit(self.describe_element(element))
        self.hover_changed.emit()
        self.update()
