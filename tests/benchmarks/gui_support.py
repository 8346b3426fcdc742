"""A virtual display, a driven window and a responsiveness meter for the GUI benchmarks."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication

from gui.shell.application import create_window
from tests.support.driver import start_driver

_XVFB_COMMAND = ("Xvfb", "-displayfd", "1", "-screen", "0", "1400x932x24", "-nolisten", "tcp", "-noreset")
_WINDOW_SIZE = (1400, 900)


class EventLoopMeter(QObject):
    """Measures a widget's frame rate and the event loop's longest stall, from construction until a `run_*` ends.

    A stall is the interval between two ticks of a fast timer.

    Args:
        widget: The widget whose paint events are counted, if any.
        low_overhead: Tick and poll rarely, so that the meter takes no CPU time from the engine.
    """

    def __init__(self, widget=None, low_overhead=False):
        super().__init__()
        self.paint_count = 0
        self.elapsed_seconds = 0.0
        self.max_stall_ms = 0.0
        self._poll_interval_ms = 25 if low_overhead else 5
        self._start_time = time.perf_counter()
        self._tick_times = [self._start_time]
        tick_interval_ms = 100 if low_overhead else 2
        self._tick_timer = QTimer(self, interval=tick_interval_ms, timerType=Qt.TimerType.PreciseTimer)
        self._tick_timer.timeout.connect(lambda: self._tick_times.append(time.perf_counter()))
        self._tick_timer.start()
        if widget:
            widget.installEventFilter(self)

    def __str__(self):
        return f"{self.frame_rate:.0f} frames/s, longest stall {self.max_stall_ms:.0f} ms"

    @property
    def frame_rate(self):
        return self.paint_count / self.elapsed_seconds

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint:
            self.paint_count += 1
        return False

    def run_until(self, condition):
        """Run the event loop until `condition()` is true, and return the meter."""
        event_loop = QEventLoop()

        def quit_if_done():
            if condition():
                event_loop.quit()

        poll_timer = QTimer(interval=self._poll_interval_ms)
        poll_timer.timeout.connect(quit_if_done)
        poll_timer.start()
        event_loop.exec()
        poll_timer.stop()
        self._tick_timer.stop()
        self.elapsed_seconds = time.perf_counter() - self._start_time
        self.max_stall_ms = 1000 * np.diff(self._tick_times).max()
        return self

    def run_for(self, seconds):
        """Run the event loop until `seconds` after the meter's construction, and return the meter."""
        return self.run_until(lambda: time.perf_counter() > self._start_time + seconds)


def measure_response_seconds(driver, command, condition=lambda snapshot: True):
    """Call `command`, and return the time until a frame shows its effect and satisfies `condition`."""
    meter = EventLoopMeter()
    command()
    meter.run_until(lambda: driver.window.session.is_synchronized and condition(driver.snapshot))
    return meter.elapsed_seconds


def set_speed(driver, steps_per_second):
    driver.window.session.post(lambda runner: runner.set_speed(steps_per_second))


def apply_edits(driver, *edits):
    for edit in edits:
        driver.window.session.apply_edit(edit)


@contextmanager
def start_virtual_display():
    """Start an Xvfb server, and point this process and its children at it."""
    with subprocess.Popen(_XVFB_COMMAND, stdout=subprocess.PIPE, text=True) as server:
        try:
            display_number = server.stdout.readline().strip()
            os.environ.update(DISPLAY=f":{display_number}", QT_QPA_PLATFORM="xcb")
            yield
        finally:
            sys.stdout.flush()  # Qt ends the process when its display disappears
            server.terminate()


def run_in_window(*benchmarks):
    """Open a window, and call each of `benchmarks` with its driver. Unsaved work is discarded without asking."""
    driver = start_driver(create_window(QApplication([])), _WINDOW_SIZE)
    driver.window.documents.confirm_close = lambda on_confirmed: on_confirmed()
    for benchmark in benchmarks:
        benchmark(driver)
    driver.window.session.close()
