"""Keyboard navigation of the whole window."""

from typing import override

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QAbstractSlider,
    QApplication,
    QComboBox,
    QLineEdit,
    QScrollArea,
    QTabBar,
    QWidget,
)
from shiboken6 import isValid

from gui.widgets.focus_ring import FocusRing
from gui.widgets.key_pointer import ARROW_DIRECTIONS, ENTER_KEYS, KeyPointer, is_pointer_target
from gui.widgets.tab_order import is_tab_stop, iter_in_reading_order

NAVIGATION_KEY_DESCRIPTIONS = {
    "Tab, Shift+Tab": "Go to the next control, or back",
    "Enter, Space": "Press a button, tick a box, open a list",
    "Arrows": "Move a slider, a choice, or the pointer in a picture",
    "[, ]": "Point at each atom or bond in turn",
    "Ctrl+arrows": "Move the pointer finely",
    "Enter, Shift+Enter": "Click there; right-click",
    "Shift+arrows": "Drag or draw",
    "Esc": "Give Space and the arrows back to the scene",
}
_ACTIVATION_KEYS = (*ENTER_KEYS, Qt.Key.Key_Space)
_ARROW_KEY_WIDGET_TYPES = (QAbstractSlider, QAbstractScrollArea, QComboBox, QTabBar)


class KeyboardNavigator(QObject):
    """An event filter for the navigation mode, which Tab starts and which Escape or a mouse click ends.

    In that mode `focus_ring` is visible, and the focused widget receives Space and the arrow keys in
    preference to the window's shortcuts.
    """

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.focus_ring = FocusRing(window)
        self._window = window
        # Tab continues from here even if no widget has the focus, as after a number has been entered.
        self._last_focused_widget = window
        # This outlives `focus_ring.pointer`, so that its position survives typing in a field on its view.
        self._cached_pointer: KeyPointer | None = None

        window.installEventFilter(self)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._on_focus_changed)

    @property
    def _is_navigating(self) -> bool:
        return not self.focus_ring.isHidden()

    @override
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent):
            # An ignored event propagates to the ancestors, and must be handled only at its first receiver.
            receiver = QApplication.focusWidget() or self._window
            return watched is receiver and self._handle_key_event(event)
        if event.type() == QEvent.Type.MouseButtonPress and not watched.isWidgetType():
            self._stop_navigation()
        return False

    def _handle_key_event(self, event: QKeyEvent) -> bool:
        """Handle a key press, a key release or a shortcut override. Return whether the event is consumed."""
        if event.key() in (Qt.Key.Key_Tab, Qt.Key.Key_Backtab):
            return self._handle_tab_key(event)
        widget = QApplication.focusWidget()
        if not self._is_navigating or widget is None:
            return False
        QTimer.singleShot(0, self.focus_ring, self.focus_ring.refresh)

        if event.type() == QEvent.Type.KeyRelease:
            if self.focus_ring.pointer and event.key() == Qt.Key.Key_Shift:
                self.focus_ring.pointer.release_button()
            return False
        if event.key() == Qt.Key.Key_Escape and not isinstance(widget, QLineEdit):
            event.accept()  # overrides any shortcut
            if event.type() == QEvent.Type.KeyPress:
                self._stop_navigation()
            return False
        if event.type() == QEvent.Type.KeyPress:
            return self._handle_key_press(event, widget)
        return self._handle_shortcut_override(event, widget)

    def _handle_tab_key(self, event: QKeyEvent) -> bool:
        if event.type() != QEvent.Type.KeyPress or event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            return False
        has_shift = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        backward = has_shift or event.key() == Qt.Key.Key_Backtab
        if target := self._find_next_tab_stop(backward):
            self._focus_tab_stop(target, backward)
        return True

    def _handle_key_press(self, event: QKeyEvent, widget: QWidget) -> bool:
        pointer = self.focus_ring.pointer
        if pointer and pointer.can_handle(event):
            pointer.handle_key_press(event)
        elif event.key() in _ACTIVATION_KEYS and isinstance(widget, QComboBox):
            widget.showPopup()
        elif event.key() in _ACTIVATION_KEYS and isinstance(widget, QAbstractButton):
            widget.click()
        else:
            return False
        return True

    def _handle_shortcut_override(self, event: QKeyEvent, widget: QWidget) -> bool:
        """Accept the event if `widget` or the pointer uses its key, which suppresses the window's shortcut."""
        pointer = self.focus_ring.pointer
        is_pointer_key = pointer is not None and pointer.can_handle(event)
        is_activation_key = event.key() in _ACTIVATION_KEYS and isinstance(
            widget, QAbstractButton | QComboBox
        )
        is_adjustment_key = event.key() in ARROW_DIRECTIONS and isinstance(widget, _ARROW_KEY_WIDGET_TYPES)
        if is_pointer_key or is_activation_key or is_adjustment_key:
            event.accept()
            return True
        return False

    def _find_next_tab_stop(self, backward: bool) -> QWidget | None:
        widgets = list(iter_in_reading_order(self._window))
        if backward:
            widgets.reverse()
        current = self._last_focused_widget
        current_index = widgets.index(current) if current in widgets else -1

        # The first Tab stays on a view that already has the focus, and shows the pointer there.
        stays_on_current = (
            not self._is_navigating and isValid(current) and current.hasFocus() and is_pointer_target(current)
        )
        start_index = current_index if stays_on_current else current_index + 1
        return next(filter(is_tab_stop, widgets[start_index:] + widgets[:start_index]), None)

    def _focus_tab_stop(self, target: QWidget, backward: bool) -> None:
        self.focus_ring.show()
        self.focus_ring.raise_()
        self._window.windowHandle().installEventFilter(self)  # the native window receives every mouse click
        target.setFocus(Qt.FocusReason.BacktabFocusReason if backward else Qt.FocusReason.TabFocusReason)
        self._on_focus_changed(None, target)  # Qt emits no signal if `target` already had the focus
        for scroll_area in self._window.findChildren(QScrollArea):
            if scroll_area.isAncestorOf(target):
                scroll_area.ensureWidgetVisible(target)

    def _stop_navigation(self) -> None:
        if not self._is_navigating:
            return
        self.focus_ring.hide()
        self._set_pointer_view(None)
        widget = self._last_focused_widget
        if isValid(widget) and widget.focusPolicy() in (Qt.FocusPolicy.NoFocus, Qt.FocusPolicy.TabFocus):
            widget.clearFocus()

    def _on_focus_changed(self, _previous: QWidget | None, widget: QWidget | None) -> None:
        if widget and widget.window() is self._window:
            if isValid(self._last_focused_widget) and self._last_focused_widget is not self._window:
                self._last_focused_widget.removeEventFilter(self)
            self._last_focused_widget = widget
            widget.installEventFilter(self)

        pointer = self._cached_pointer
        if pointer and not (isValid(pointer.view) and pointer.view.isVisible()):
            self._cached_pointer = None  # it would retain the images of a closed scene

        if self._is_navigating:
            has_pointer = widget is self._last_focused_widget and is_pointer_target(widget)
            self._set_pointer_view(widget if has_pointer else None)
            self.focus_ring.refresh()

    def _set_pointer_view(self, view: QWidget | None) -> None:
        """Show the keyboard pointer on `view`, or hide it if `view` is None."""
        if view and (self._cached_pointer is None or self._cached_pointer.view is not view):
            self._cached_pointer = KeyPointer(view)
        previous_pointer = self.focus_ring.pointer
        pointer = self._cached_pointer if view else None
        if pointer is previous_pointer:
            return
        self.focus_ring.pointer = pointer
        if previous_pointer and isValid(previous_pointer.surface):
            previous_pointer.send_leave_event()
        if pointer:
            pointer.send_move_event()
