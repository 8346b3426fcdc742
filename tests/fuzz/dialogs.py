"""Responds at random to the menus and dialogs that the fuzzer's actions open."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QMenu, QMessageBox

from tests.fuzz.discovery import describe_widget, get_blocking_widget, is_forbidden
from tests.support.driver import LEFT_BUTTON

_POLL_INTERVAL_MS = 2
_CANCEL_PROBABILITY = 0.1
_OUTPUT_FILE_NAMES = ("one", "a & <b>", "-é")


class DialogResponder:
    """Polls from a timer, because the action that opens a modal dialog does not return until it closes.

    Attributes:
        should_proceed: While true, every dialog gets the response that lets the pending operation continue.
    """

    def __init__(self, input_driver, actions, input_files):
        self.should_proceed = False
        self._input = input_driver
        self._actions = actions
        self._files = input_files
        self._rng = input_driver.rng
        self._widget_stack = []  # the widgets being responded to; a response may open another dialog
        self._timer = QTimer(singleShot=True, interval=_POLL_INTERVAL_MS)
        self._timer.timeout.connect(self._poll)
        self._timer.start()

    def stop(self):
        self._timer.stop()

    def _poll(self):
        self._timer.start()  # a repeating timer would not fire in an event loop nested in its own slot
        widget = get_blocking_widget()
        if widget is None or widget in self._widget_stack:
            return
        self._widget_stack.append(widget)
        try:
            match widget:
                case QMenu():
                    self._handle_menu(widget)
                case QFileDialog():
                    self._handle_file_dialog(widget)
                case QMessageBox():
                    self._handle_message_box(widget)
                case QDialog():
                    self._handle_custom_dialog(widget)
                case _:
                    widget.close()
        finally:
            self._widget_stack.pop()

    def _handle_menu(self, menu):
        actions = [
            action
            for action in menu.actions()
            if action.isVisible()
            and action.isEnabled()
            and not (action.isSeparator() or is_forbidden(action))
        ]
        if not actions or self._rng.random() < _CANCEL_PROBABILITY:
            QTest.keyClick(menu, Qt.Key.Key_Escape)
            return
        action = self._rng.choice(actions)
        self._input.log_action("choose menu item", action.text())
        menu.setActiveAction(action)  # which opens a submenu
        if not action.menu():
            QTest.keyClick(menu, Qt.Key.Key_Return)

    def _handle_file_dialog(self, dialog):
        if self._rng.random() < _CANCEL_PROBABILITY and not self.should_proceed:
            dialog.reject()
            return
        if dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
            file_name = _OUTPUT_FILE_NAMES[0] if self.should_proceed else self._rng.choice(_OUTPUT_FILE_NAMES)
            path = self._files.directory / file_name
        elif dialog.fileMode() == QFileDialog.FileMode.Directory:
            path = self._files.image_directory
        else:
            path = self._files.choose_path(self._rng, include_directory=False)
        self._input.log_action("choose file", dialog.windowTitle(), path.name)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    def _handle_message_box(self, message_box):
        discard_buttons = [
            button
            for button in message_box.buttons()
            if message_box.buttonRole(button) == QMessageBox.ButtonRole.DestructiveRole
        ]
        if self.should_proceed and discard_buttons:
            candidates = discard_buttons
        else:
            candidates = message_box.buttons() + 2 * discard_buttons  # Discard has three times the weight
        button = self._rng.choice(candidates)
        self._input.log_action("answer", message_box.windowTitle(), button.text())
        QTest.mouseClick(button, LEFT_BUTTON)

    def _handle_custom_dialog(self, dialog):
        """Perform at most one action. Later polls continue until an action closes the dialog."""
        draw = self._rng.random()
        if draw < 0.04:
            self._input.log_action("key", "Escape", describe_widget(dialog))
            QTest.keyClick(dialog, Qt.Key.Key_Escape)
        elif draw < 0.25:
            self._actions.use_view(dialog)
        elif draw < 0.6 or self._input.window.session.is_synchronized:
            self._actions.use_control(dialog)
