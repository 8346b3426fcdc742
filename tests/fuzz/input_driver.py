"""The fuzzer's primitives: choosing widgets and points, logging actions, and waiting for the window."""

import random
import time
from collections import Counter

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication
from shiboken6 import isValid

from tests.fuzz.discovery import (
    get_blocking_widget,
    is_control,
    is_forbidden,
    is_slow,
    is_view,
    iter_interactive_widgets,
)

TIMEOUT_SECONDS = 60  # long enough for the worker to compile a kernel
_MAX_POLL_SECONDS = 1  # a longer interval between two polls means that the process was suspended
_ACTIONS_PER_WIDGET_SCAN = 8  # scanning the window takes longer than an action
_SLOW_CONTROL_SKIP_PROBABILITY = 0.8


class InputDriver:
    """The state that all parts of the fuzzer share.

    Attributes:
        rng: The source of every random choice.
        action_counts: The number of actions so far, by kind.
    """

    def __init__(self, window, faults, seed):
        self.window = window
        self.rng = random.Random(seed)
        self.action_counts = Counter()
        self._faults = faults
        self._widget_cache = {}  # maps `is_control` and `is_view` to the widgets that satisfy them
        self._widget_cache_key = None

    def log_action(self, kind, *details):
        self.action_counts[kind] += 1
        values = [detail.toTuple() if isinstance(detail, QPoint) else detail for detail in details]
        self._faults.recent_actions.append(" ".join([kind, *map(str, values)]))

    def choose_widget(self, predicate, dialog=None):
        """Return a random allowed widget of `dialog` or the window, or None if there is none.

        Args:
            predicate: Either `is_control` or `is_view`.
        """
        if dialog:
            candidates = list(filter(predicate, iter_interactive_widgets(dialog)))
        else:
            candidates = list(self._get_window_widgets(predicate))
        while candidates:
            widget = candidates.pop(self.rng.randrange(len(candidates)))
            is_usable = isValid(widget) and widget.isVisible() and widget.isEnabled()
            if not is_usable or is_forbidden(widget):
                continue
            if is_slow(widget) and not dialog and self.rng.random() < _SLOW_CONTROL_SKIP_PROBABILITY:
                continue
            return widget
        return None

    def clear_widget_cache(self):
        self._widget_cache = {}
        self._widget_cache_key = None

    def choose_point(self, widget, margin=0):
        """Return a random point inside `widget`, or up to `margin` pixels outside it."""
        x = self.rng.randint(1 - margin, max(1, widget.width() - 1) + margin)
        y = self.rng.randint(1 - margin, max(1, widget.height() - 1) + margin)
        return QPoint(x, y)

    def get_focus_widget(self):
        """Activate the window if necessary, and return the widget that receives key events."""
        if not self.window.isActiveWindow():
            self.window.activateWindow()
            process_events()
        return QApplication.focusWidget() or self.window

    def call_on_worker(self, command):
        """Return the result of `command(runner)`, processing events while waiting."""
        future = self.window.session.post(command)
        wait_until(future.done)
        return future.result()

    def wait_until_idle(self):
        session = self.window.session
        wait_until(lambda: session.is_synchronized and not session.is_writing and not get_blocking_widget())

    def _get_window_widgets(self, predicate):
        cache_key = (self.action_counts.total() // _ACTIONS_PER_WIDGET_SCAN, id(self.window.workspace))
        if cache_key != self._widget_cache_key:
            widgets = list(iter_interactive_widgets(self.window))
            self._widget_cache = {
                is_control: list(filter(is_control, widgets)),
                is_view: list(filter(is_view, widgets)),
            }
            self._widget_cache_key = cache_key
        return self._widget_cache[predicate]


def process_events():
    QApplication.processEvents()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def wait_until(condition):
    """Process events until `condition()` is true. Time in which the process is suspended does not count."""
    elapsed_seconds = 0.0
    while not condition():
        poll_start_time = time.monotonic()
        time.sleep(0.001)
        process_events()
        elapsed_seconds += min(time.monotonic() - poll_start_time, _MAX_POLL_SECONDS)
        if elapsed_seconds > TIMEOUT_SECONDS:
            raise TimeoutError(
                f"no response in {TIMEOUT_SECONDS} s; blocking widget: {get_blocking_widget()}"
            )


def send_mouse_move(widget, point, buttons, modifiers):
    global_point = QPointF(widget.mapToGlobal(point))
    event = QMouseEvent(
        QEvent.Type.MouseMove, QPointF(point), global_point, Qt.MouseButton.NoButton, buttons, modifiers
    )
    QApplication.sendEvent(widget, event)
