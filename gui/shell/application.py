"""Creation of the Qt application and of its main window."""

import gc
import os
import signal
import sys
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from engine.io.graphs.options import GraphOptions
from engine.lessons.lesson import Lesson
from engine.runtime.scene import Scene
from gui.memory import release_memory, start_collection_timer
from gui.shell.window import MainWindow

# Each call from Qt into Python waits for the GIL, by default for up to 5 ms.
_GIL_SWITCH_INTERVAL_SECONDS = 0.0002
_RELEASE_MEMORY_DELAY_MS = 500  # longer than the delay before the previous workspace is destroyed


def create_window(application: QApplication, thread_count: int | None = None) -> MainWindow:
    """Configure `application` and the interpreter, and return a hidden main window that has no scene yet."""
    application.setApplicationName("Spindream")
    application.setStyle("Fusion")
    sys.setswitchinterval(_GIL_SWITCH_INTERVAL_SECONDS)
    # An automatic collection runs on whichever thread allocates, and would destroy Qt objects there.
    gc.disable()
    window = MainWindow(thread_count)
    start_collection_timer(window)
    window.documents.opened.connect(
        lambda: QTimer.singleShot(_RELEASE_MEMORY_DELAY_MS, window, release_memory)
    )
    return window


def run_window(
    path: Path,
    scenes: list[Scene],
    thread_count: int | None,
    lesson: Lesson | None,
    pending_file: tuple[Path, GraphOptions] | None,
) -> int:
    """Show the main window, run the event loop, and then exit the process.

    Args:
        path: The file of the initial scene.
        scenes: A list that contains only the initial scene. The scene is removed from it, so that the caller
            does not retain it for the lifetime of the window.
        thread_count: The number of kernel threads, or None for each scene's default.
        lesson: A lesson to start.
        pending_file: A file to open once the window is visible, because reading it can require user input.
    """
    application = QApplication(sys.argv[:1])
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    window = create_window(application, thread_count)
    window.documents.show_scene(path, scenes.pop())
    if lesson:
        window.lesson_controller.open_lesson(lesson)
    window.show()
    if pending_file:
        pending_path, graph_options = pending_file
        window.documents.open(pending_path, graph_options=graph_options)
    window.file_menu.autosave.offer_recovery()
    exit_status = application.exec()

    # All work has been saved or discarded. A normal exit would wait for a worker that is compiling a kernel.
    sys.stdout.flush()
    os._exit(exit_status)
