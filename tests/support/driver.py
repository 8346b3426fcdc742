"""Operates the main window with synthetic input events, for tests, benchmarks and documentation images."""

import math
import os
import tempfile
import time

from PySide6.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QMenu, QToolButton

from engine.scenes import presets
from engine.scenes.files import load_scene
from gui.importing.preview import ImportPreviewDialog
from gui.lessons.controls import add_controls, find_controls
from gui.shell.window import MainWindow

LEFT_BUTTON = Qt.MouseButton.LeftButton
RIGHT_BUTTON = Qt.MouseButton.RightButton
NO_MODIFIERS = Qt.KeyboardModifier.NoModifier
TIMEOUT_SECONDS = 90  # allows for the compilation of kernels

# A scripted window must not use the user's settings and autosaves.
_HOME_DIRECTORY = tempfile.TemporaryDirectory(prefix="spindream-", ignore_cleanup_errors=True)
os.environ["SPINDREAM_HOME"] = _HOME_DIRECTORY.name


class Driver:
    """Sends input to `window`. Each method that does so returns once the window shows the result.

    Attributes:
        error_messages: The errors that the window has reported. A test pops those that it expects.
    """

    def __init__(self, window: MainWindow):
        self.window = window
        self.error_messages = []
        window.session.error_occurred.connect(self._record_error)

    @property
    def workspace(self):
        return self.window.workspace

    @property
    def frame(self):
        return self.window.session.frame

    @property
    def snapshot(self):
        return self.frame.snapshot

    @property
    def preview(self):
        """The open import preview dialog, once it has read its images."""
        self.wait_until_idle()
        [dialog] = [dialog for dialog in self.window.findChildren(ImportPreviewDialog) if dialog.isVisible()]
        return dialog

    # Waiting

    def wait_until(self, condition, timeout=TIMEOUT_SECONDS):
        """Process events until `condition()` is true. Fail after `timeout` seconds."""
        deadline = time.monotonic() + timeout
        while not condition():
            assert time.monotonic() < deadline, f"timed out after {timeout} s; errors: {self.error_messages}"
            _process_events()
            time.sleep(0.001)

    def wait(self, seconds):
        """Process events for `seconds`. Every timer that is due fires, even if the process was descheduled."""
        end_time = time.monotonic() + seconds
        self.wait_until(lambda: time.monotonic() > end_time, math.inf)
        _process_events()

    def wait_until_idle(self):
        """Wait until the window shows the effect of all input so far, and all writes have finished."""
        session = self.window.session
        for _ in range(2):  # showing a frame can post one more command
            self.wait_until(lambda: session.is_synchronized and not session.is_writing)
            QApplication.processEvents()
        self.workspace.refresh_panel()
        QApplication.processEvents()

    # Queries

    def query_simulation(self, query):
        """Return `query(simulation)`, evaluated on the worker thread."""
        return self.window.session.post(lambda runner: query(runner.simulation)).result(TIMEOUT_SECONDS)

    def find_control(self, control_id):
        """Return the visible widget with `control_id`, or None."""
        controls = find_controls(self.window, self.workspace)
        add_controls(controls, self.window.lesson_controller.page_container)
        for control in reversed(controls[control_id]):
            widget = (
                self.window.transport.widgetForAction(control) if isinstance(control, QAction) else control
            )
            if widget and widget.isVisible():
                return widget
        return None

    def find_button(self, text):
        """Return the workspace's only button with `text`."""
        [button] = [
            button for button in self.workspace.findChildren(QAbstractButton) if button.text() == text
        ]
        return button

    # Mouse and keyboard events

    def click(self, widget, point=None, button=LEFT_BUTTON):
        """Click `widget` at `point`, by default at its center."""
        assert widget.isVisible(), widget
        assert widget.isEnabled(), widget
        position = widget.rect().center() if point is None else point
        QTest.mouseClick(widget, button, NO_MODIFIERS, _to_point(position))
        self.wait_until_idle()

    def drag(self, widget, *points, button=LEFT_BUTTON):
        """Press `button` at the first of `points`, move through the others, and release it."""
        assert widget.isVisible(), widget
        QTest.mousePress(widget, button, NO_MODIFIERS, _to_point(points[0]))
        for point in points[1:]:
            QTest.mouseMove(widget, _to_point(point))
        QTest.mouseRelease(widget, button, NO_MODIFIERS, _to_point(points[-1]))
        self.wait_until_idle()

    def press_key(self, key, modifiers=NO_MODIFIERS):
        QTest.keyClick(QApplication.focusWidget() or self.window, key, modifiers)
        self.wait_until_idle()

    def enter_text(self, text):
        """Type `text` and Enter. The focus can move between characters."""
        for character in text:
            QTest.keyClick(QApplication.focusWidget(), character)
        self.press_key(Qt.Key.Key_Return)

    def type_into(self, line_edit, text):
        """Replace the contents of `line_edit` with `text`, and press Enter."""
        self.click(line_edit)
        line_edit.selectAll()
        self.enter_text(text)

    def select_option(self, combo_box, text):
        """Select the option `text` with the arrow keys."""
        assert combo_box.isVisible(), combo_box
        assert combo_box.findText(text) >= 0, f"the combo box has no option {text!r}"
        for _ in range(combo_box.count()):
            if combo_box.currentText() == text:
                break
            is_below = combo_box.findText(text) > combo_box.currentIndex()
            QTest.keyClick(combo_box, Qt.Key.Key_Down if is_below else Qt.Key.Key_Up)
        assert combo_box.currentText() == text, f"the option {text!r} cannot be selected"
        self.wait_until_idle()

    def drop_files(self, *paths):
        mime_data = QMimeData()
        mime_data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        for event_type in (QDragEnterEvent, QDropEvent):
            event = event_type(
                QPointF(600, 300), Qt.DropAction.CopyAction, mime_data, LEFT_BUTTON, NO_MODIFIERS
            )
            QApplication.sendEvent(self.window, event)
        self.wait_until_idle()

    # Commands of the window

    def open_preset(self, name):
        """Click the preset in the gallery, after expanding its topic if necessary."""
        gallery = self.window.gallery
        item = gallery.items_by_name[name]
        if item.isHidden():
            [topic] = [topic for topic, names in presets.TOPICS.items() if name in names]
            self._click_gallery_item(gallery.headings[topic])
        self._click_gallery_item(item)
        assert self.window.documents.source_path == presets.find_scene(name)

    def show_preset(self, name, seed=None):
        """Load and show a scene as the command line does. This does not wait for its first frame."""
        path = presets.find_scene(name)
        self.window.documents.show_scene(path, load_scene(path, seed))

    def open_file(self, path):
        self.window.documents.open(path)
        self.wait_until_idle()

    def trigger_menu_action(self, prefix):
        """Trigger the only enabled menu action whose text starts with `prefix`."""
        actions = _iter_menu_actions(self.window.menuBar())
        [action] = [action for action in actions if action.text().replace("&", "").startswith(prefix)]
        action.trigger()
        self.wait_until_idle()

    def read_notice(self, topic, button_text=None):
        """Return the message of the notice for `topic`, and then click its button with `button_text`."""
        banner = self.window.notices.banners[topic]
        message = banner.message_label.text()
        if button_text is not None:
            [button] = [
                button for button in banner.findChildren(QAbstractButton) if button.text() == button_text
            ]
            self.click(button)
        return message

    def accept_preview(self):
        self.click(self.preview.accept_button)
        self.window.activateWindow()
        self.wait_until_idle()

    def select_tool(self, text):
        buttons = self.window.transport.findChildren(QToolButton)
        [button] = [button for button in buttons if button.text() == text and button.isVisible()]
        self.click(button)

    def open_panel(self, name):
        """Click the panel's tab, and return the panel."""
        tab_bar = self.workspace.tabs.tabBar()
        index = list(self.workspace.panel_types).index(name)
        self.click(tab_bar, tab_bar.tabRect(index).center())
        return self.workspace.panel

    def pause(self):
        if self.frame.is_playing:
            self.press_key(Qt.Key.Key_Space)
        assert not self.frame.is_playing

    def set_full_speed(self):
        slider = self.window.transport.speed_slider
        self.click(slider, QPoint(slider.width() - 1, slider.height() // 2))

    def undo(self):
        self.press_key(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)

    def redo(self):
        self.press_key(Qt.Key.Key_Y, Qt.KeyboardModifier.ControlModifier)

    def draw(self, strokes, button=LEFT_BUTTON, canvas=None):
        """Drag along each stroke, a list of (column, row) points, by default on the visible layer's canvas."""
        canvas = canvas or self.workspace.viewport.visible_canvas
        for stroke in strokes:
            self.drag(canvas, *(canvas.get_cell_center(*point) for point in stroke), button=button)

    def train(self):
        """Click Train, and wait until training ends."""
        self.click(self.workspace.inspector.train_button)
        self.wait_until(lambda: not self.snapshot.training.is_running)
        self.wait_until_idle()

    def _click_gallery_item(self, item):
        gallery = self.window.gallery
        gallery.scrollToItem(item)
        self.click(gallery.viewport(), gallery.visualItemRect(item).center())

    def _record_error(self, message):
        if message:
            self.error_messages.append(message)


def start_driver(window: MainWindow, size=(1280, 690), preset=presets.DEFAULT_PRESET) -> Driver:
    """Show `window` with `preset` open, and return its driver."""
    driver = Driver(window)
    window.resize(*size)
    driver.show_preset(preset)
    window.show()
    window.activateWindow()
    driver.wait_until_idle()
    return driver


def _iter_menu_actions(menu):
    """Yield the visible, enabled actions of a menu or menu bar and of its submenus."""
    if isinstance(menu, QMenu):
        menu.aboutToShow.emit()  # some menus are populated on demand
    for action in menu.actions():
        if action.isVisible() and action.isEnabled():
            yield action
            if submenu := action.menu():
                yield from _iter_menu_actions(submenu)


def _process_events():
    QApplication.processEvents()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def _to_point(point):
    return point.toPoint() if isinstance(point, QPointF) else point
