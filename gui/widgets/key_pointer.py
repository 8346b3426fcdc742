"""A keyboard-controlled pointer. It synthesizes mouse events, so that it supports every mouse interaction."""

from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QAbstractScrollArea, QApplication, QWidget

ARROW_DIRECTIONS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
_STOP_OFFSETS: dict[int, int] = {Qt.Key.Key_BracketLeft: -1, Qt.Key.Key_BracketRight: 1}

_COARSE_STEP_COUNT = 30  # across the shorter side of a view without stops
_FINE_STEP_PIXELS = 4
_LATERAL_DISTANCE_WEIGHT = 2.5
_MIN_FORWARD_PIXELS = 0.5


@runtime_checkable
class PointerTarget(Protocol):
    """A widget that the keyboard pointer can operate."""

    def get_keyboard_stops(self) -> ArrayLike | None:
        """Return the pixel coordinates that the pointer snaps to, shape (stop_count, 2).

        None lets the pointer move freely. An empty array disables the pointer.
        """


def is_pointer_target(widget: QWidget | None) -> bool:
    """Return whether the keyboard pointer can currently operate `widget`."""
    if not isinstance(widget, PointerTarget):
        return False
    stops = widget.get_keyboard_stops()
    return stops is None or np.size(stops) > 0


class KeyPointer:
    """The keyboard pointer of one view.

    Attributes:
        view: The widget that implements `PointerTarget`.
        surface: The widget that receives the mouse events, which for a scroll area is its viewport.
        position: The pixel coordinates on `surface`, shape (2,).
    """

    def __init__(self, view: QWidget) -> None:
        self.view = view
        self.surface = view.viewport() if isinstance(view, QAbstractScrollArea) else view
        self.position: NDArray[np.float64] = np.array(self.surface.rect().center().toTuple(), np.float64)
        self._pressed_button = Qt.MouseButton.NoButton
        self._snap_to_stop()

    def can_handle(self, event: QKeyEvent) -> bool:
        return event.key() in (*ARROW_DIRECTIONS, *ENTER_KEYS, *_STOP_OFFSETS)

    def handle_key_press(self, event: QKeyEvent) -> None:
        """Click for Enter, right-click for Shift+Enter, drag for Shift+arrow, and otherwise move."""
        key = event.key()
        has_shift = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        has_control = bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)

        is_dragging = has_shift and key in ARROW_DIRECTIONS
        if not is_dragging:
            self.release_button()
        elif self._pressed_button == Qt.MouseButton.NoButton:
            self._press_button(Qt.MouseButton.LeftButton)

        if key in ENTER_KEYS:
            self._press_button(Qt.MouseButton.RightButton if has_shift else Qt.MouseButton.LeftButton)
            self.release_button()
            return
        if key in ARROW_DIRECTIONS:
            self._move(np.array(ARROW_DIRECTIONS[key]), is_fine=has_control)
        else:
            self._snap_to_stop(_STOP_OFFSETS[key])
        self.send_move_event()

    def release_button(self) -> None:
        """Release the mouse button, if one is pressed."""
        button = self._pressed_button
        if button != Qt.MouseButton.NoButton:
            self._pressed_button = Qt.MouseButton.NoButton
            self._send_mouse_event(QEvent.Type.MouseButtonRelease, button)

    def send_move_event(self) -> None:
        self._send_mouse_event(QEvent.Type.MouseMove, Qt.MouseButton.NoButton)

    def send_leave_event(self) -> None:
        self.release_button()
        QApplication.sendEvent(self.surface, QEvent(QEvent.Type.Leave))

    def _press_button(self, button: Qt.MouseButton) -> None:
        self.send_move_event()
        self._pressed_button = button
        self._send_mouse_event(QEvent.Type.MouseButtonPress, button)

    def _move(self, direction: NDArray[np.int64], is_fine: bool) -> None:
        """Move to the closest stop in `direction`, or by a fixed distance if `is_fine` or there are no stops."""
        stops = self._get_visible_stops()
        if is_fine or len(stops) == 0:
            surface_size = np.array(self.surface.size().toTuple())
            distance = _FINE_STEP_PIXELS if is_fine else surface_size.min() / _COARSE_STEP_COUNT
            self.position = (self.position + direction * distance).clip(1, surface_size - 2)
            return

        offsets = stops - self.position
        forward_distances = offsets @ direction
        lateral_distances = np.abs(offsets @ direction[::-1])
        is_ahead = forward_distances > _MIN_FORWARD_PIXELS
        if is_ahead.any():
            costs = forward_distances + _LATERAL_DISTANCE_WEIGHT * lateral_distances
            self.position = stops[np.where(is_ahead, costs, np.inf).argmin()]

    def _snap_to_stop(self, index_offset: int = 0) -> None:
        """Move to the stop that is `index_offset` entries after the nearest stop, wrapping around."""
        stops = self._get_visible_stops()
        if len(stops) > 0:
            nearest_index = np.linalg.norm(stops - self.position, axis=1).argmin()
            self.position = stops[(nearest_index + index_offset) % len(stops)]

    def _get_visible_stops(self) -> NDArray[np.float64]:
        assert isinstance(self.view, PointerTarget)
        view_stops = self.view.get_keyboard_stops()
        if view_stops is None:
            return np.zeros((0, 2))
        stops = np.asarray(view_stops, np.float64).reshape(-1, 2)
        is_visible = ((stops >= 0) & (stops < self.surface.size().toTuple())).all(axis=1)
        return stops[is_visible]

    def _send_mouse_event(self, event_type: QEvent.Type, button: Qt.MouseButton) -> None:
        point = QPointF(*self.position)
        global_point = self.surface.mapToGlobal(point)
        event = QMouseEvent(
            event_type, point, global_point, button, self._pressed_button, Qt.KeyboardModifier.NoModifier
        )
        QApplication.sendEvent(self.surface, event)
