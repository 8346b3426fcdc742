import threading
from collections import deque

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMessageBox

from gui.importing.preview import ImportPreviewDialog
from gui.memory import destroy_widget
from gui.shell.application import create_window
from tests.support.driver import start_driver

SESSION_THREAD_PREFIXES = ("spindream-worker", "spindream-reader", "spindream-writer")


@pytest.fixture
def driver(qapp, qtbot):
    """The driver of a new main window. The test fails on a leaked thread or an unexpected error message.

    `qtbot` also fails it on any exception in a slot or an event handler.
    """
    window = create_window(qapp, thread_count=1)  # the other cores run other tests
    driver = start_driver(window)
    yield driver

    window.session.close()
    window.hide()
    destroy_widget(window)
    driver.wait_until(lambda: not vars(window))
    thread_names = [thread.name for thread in threading.enumerate()]
    assert [name for name in thread_names if name.startswith(SESSION_THREAD_PREFIXES)] == []
    assert driver.error_messages == []


@pytest.fixture
def answer(driver):
    """A function that queues responses to the next modal dialogs. The test fails if any is left unused.

    A response is the name of a `QMessageBox` button, a path for a file dialog, or a function of the dialog.
    The import preview is left open, for `Driver.preview`.
    """
    responses = deque()
    handled_dialogs = []

    def handle_active_dialog():
        dialog = QApplication.activeModalWidget()
        if dialog is None or dialog in handled_dialogs or isinstance(dialog, ImportPreviewDialog):
            return
        handled_dialogs.append(dialog)
        if responses:
            apply_response(dialog, responses.popleft())
        else:
            driver.error_messages.append(f"unexpected dialog: {dialog.windowTitle()}")
            dialog.reject()

    timer = QTimer(interval=10)
    timer.timeout.connect(handle_active_dialog)
    timer.start()
    yield lambda *new_responses: responses.extend(new_responses)

    timer.stop()
    assert not responses


def apply_response(dialog, response):
    if callable(response):
        response(dialog)
    elif isinstance(dialog, QFileDialog):
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(response))
        dialog.accept()
    else:
        dialog.button(QMessageBox.StandardButton[response]).click()
