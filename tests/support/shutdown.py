"""Quits the real application while Numba is compiling. Run as a module, this file is that application."""

import os
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox

import main
from gui.shell import application

_REPOSITORY_ROOT = Path(__file__).parents[2]
_PROCESS_TIMEOUT_SECONDS = 300
_COMPILATION_START_TIMEOUT_SECONDS = 3
_POLL_INTERVAL_MS = 20


def measure_shutdown_while_compiling(preset_name):
    """Open a preset in a process with an empty kernel cache, press Ctrl+Q, and assert that it exits cleanly.

    Returns:
        The seconds from Ctrl+Q to the end of the process, or None if the preset compiles no kernel.
    """
    with tempfile.TemporaryDirectory(prefix="spindream-") as directory:
        overrides = {
            "NUMBA_CACHE_DIR": directory,
            "SPINDREAM_HOME": directory,
            "QT_QPA_PLATFORM": "offscreen",
        }
        result = subprocess.run(
            [sys.executable, "-m", "tests.support.shutdown", preset_name],
            cwd=_REPOSITORY_ROOT,
            env=os.environ | overrides,
            capture_output=True,
            text=True,
            timeout=_PROCESS_TIMEOUT_SECONDS,
        )
        exit_time = time.time()
    assert result.returncode == 0, result.stderr
    assert "Traceback" not in result.stderr, result.stderr
    return exit_time - float(result.stdout) if result.stdout else None


def _is_numba_compiling():
    for top_frame in sys._current_frames().values():
        if any(frame.f_code.co_name == "compile_extra" for frame, _ in traceback.walk_stack(top_frame)):
            return True
    return False


def _schedule_quit(window):
    """Print the time and quit once a kernel is compiling. If none starts to, quit without printing."""
    deadline = time.monotonic() + _COMPILATION_START_TIMEOUT_SECONDS

    def quit_if_ready():
        is_compiling = _is_numba_compiling()
        has_timed_out = window.session.frame is not None and time.monotonic() > deadline
        if not window.isActiveWindow() or not (is_compiling or has_timed_out):
            return
        quit_timer.stop()
        if is_compiling:
            print(time.time(), flush=True)
        QTest.keyClick(window, Qt.Key.Key_Period)  # queues a Step command behind the compilation
        QTest.keyClick(window, Qt.Key.Key_Q, Qt.KeyboardModifier.ControlModifier)

    quit_timer = QTimer(window, timeout=quit_if_ready)
    quit_timer.start(_POLL_INTERVAL_MS)
    dialog_timer = QTimer(window, timeout=_discard_unsaved_work)
    dialog_timer.start(_POLL_INTERVAL_MS)


def _discard_unsaved_work():
    if dialog := QApplication.activeModalWidget():
        dialog.button(QMessageBox.StandardButton.Discard).click()


def _run_application(preset_name):
    original_create_window = application.create_window

    def create_window(*args, **kwargs):
        window = original_create_window(*args, **kwargs)
        _schedule_quit(window)
        return window

    application.create_window = create_window
    main.main([preset_name])


if __name__ == "__main__":
    _run_application(sys.argv[1])
