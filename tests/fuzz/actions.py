"""The random user actions that the fuzzer performs."""

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QImage, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QLineEdit
from shiboken6 import isValid

from engine.scenes import presets
from engine.scenes.files import ARCHIVE_SUFFIX
from tests.fuzz.discovery import (
    describe_widget,
    is_control,
    is_forbidden,
    is_slow,
    is_view,
    iter_allowed_actions,
    iter_interactive_widgets,
)
from tests.fuzz.input_driver import process_events, send_mouse_move
from tests.support.driver import LEFT_BUTTON, NO_MODIFIERS, RIGHT_BUTTON

Key = Qt.Key
CONTROL = Qt.KeyboardModifier.ControlModifier
SHIFT = Qt.KeyboardModifier.ShiftModifier

_TYPICAL_NUMBERS = (
    *("0", "1", "2", "3", "4", "5", "8", "12", "30"),
    *("0.01", "0.1", "0.5", "0.9", "2.27", "-1", "-0.3"),
)
_EXTREME_NUMBERS = (
    *("1e-320", "1e-12", "0.999999", "100", "257", "700", "5000", "70000"),
    *("1e6", "-1e6", "1e9", "1e12", "-1e12", "2147483647", "1e308"),
)
_MALFORMED_NUMBERS = (
    *("", " ", "-", "-0", "nan", "inf", "abc", "<b>&"),
    *("1,5", "1/3", "50%", "4,4", "0x10", "9" * 40),
)
_KEYS = (
    *(Key.Key_Left, Key.Key_Right, Key.Key_Up, Key.Key_Down, Key.Key_Home, Key.Key_End, Key.Key_PageDown),
    *(Key.Key_Delete, Key.Key_Backspace, Key.Key_Escape, Key.Key_Return, Key.Key_Tab, Key.Key_Space),
    *(Key.Key_Plus, Key.Key_Minus, Key.Key_0, Key.Key_Period),
)
_CLIPBOARD_TEXTS = (
    "1,2,a\n3,4,b\n0,1,a\n5,5,b",
    "0 1 1\n1 2 -1",
    "[model]\nkind = 'lattice'\nwidth = 5",
    "[model",
    "é",
)
_WHEEL_NOTCHES = (-20, -3, -1, 1, 3, 20)
_WHEEL_DELTA_PER_NOTCH = 120
_DRAG_MARGIN = 30  # the pixels by which a drag may leave its widget
_SLOW_SHORTCUT_WEIGHT = 0.15

# Each table maps a choice to its relative frequency.
_MODIFIER_WEIGHTS = {NO_MODIFIERS: 8, SHIFT: 1, CONTROL: 1}
_BUTTON_WEIGHTS = {LEFT_BUTTON: 6, RIGHT_BUTTON: 2, Qt.MouseButton.MiddleButton: 1}
_GESTURE_WEIGHTS = {"drag": 70, "hover": 10, "double-click": 7, "wheel": 13}
_DRAG_SEGMENT_COUNT_WEIGHTS = {0: 2, 1: 1, 3: 1}
_FINAL_KEY_WEIGHTS = {Key.Key_Return: 6, Key.Key_Tab: 1, Key.Key_Escape: 1}
_HISTORY_COMMAND_WEIGHTS = {("undo", Key.Key_Z): 3, ("redo", Key.Key_Y): 2}
_HISTORY_REPEAT_WEIGHTS = {1: 3, 4: 1}
_WINDOW_SIZE_WEIGHTS = {(1, 1): 1, (1280, 690): 2, (1500, 500): 1, (900, 1000): 1, (1600, 900): 1}


class RandomActions:
    """Each public method performs one kind of action, with random parameters.

    Attributes:
        preset_name: The preset or lesson that is being visited.
    """

    def __init__(self, input_driver, input_files):
        self.preset_name = None
        self._input = input_driver
        self._files = input_files
        self._window = input_driver.window
        self._rng = input_driver.rng
        self._action_weights = {
            self.use_control: 500,
            self.use_view: 300,
            self.press_key: 50,
            self.press_shortcut: 30,
            self.undo_or_redo: 70,
            self.type_into_view: 20,
            self.open_menu: 10,
            self.navigate_lesson: 12,
            self.resize_window: 5,
            self.change_theme: 1,
            self.drop_file: 2.4,
            self.paste_content: 1.6,
            self.save_and_reopen: 1,
        }

    def run_random_action(self):
        action = self._choose_weighted(self._action_weights)
        action()

    def use_control(self, dialog=None):
        control = self._input.choose_widget(is_control, dialog)
        if isinstance(control, QLineEdit):
            self._type_into_line_edit(control)
        elif isinstance(control, QComboBox):
            self._input.log_action("choose", describe_widget(control))
            key = self._rng.choice([Key.Key_Up, Key.Key_Down])
            for _ in range(self._rng.randint(1, 3)):
                QTest.keyClick(control, key)
        elif isinstance(control, QAbstractButton):
            self._input.log_action("click", describe_widget(control))
            # Near the left edge, because a wide check box responds only around its indicator and text.
            point = QPoint(min(8, control.width() // 2), control.height() // 2)
            QTest.mouseClick(control, LEFT_BUTTON, NO_MODIFIERS, point)
        elif control:
            self._drag_mouse(control, LEFT_BUTTON, NO_MODIFIERS)

    def use_view(self, dialog=None):
        view = self._input.choose_widget(is_view, dialog)
        if view is None:
            return
        point = self._input.choose_point(view)
        modifiers = self._choose_weighted(_MODIFIER_WEIGHTS)
        match self._choose_weighted(_GESTURE_WEIGHTS):
            case "drag":
                self._drag_mouse(view, self._choose_weighted(_BUTTON_WEIGHTS), modifiers)
            case "hover":
                self._input.log_action("hover", describe_widget(view), point)
                send_mouse_move(view, point, Qt.MouseButton.NoButton, modifiers)
            case "double-click":
                self._input.log_action("double-click", describe_widget(view), point)
                QTest.mouseClick(view, LEFT_BUTTON, modifiers, point)
                QTest.mouseDClick(view, LEFT_BUTTON, modifiers, point)
                QTest.mouseRelease(view, LEFT_BUTTON, modifiers, point)
            case "wheel":
                self._scroll_wheel(view, point, modifiers)

    def press_key(self):
        key = self._rng.choice(_KEYS)
        focus_widget = self._input.get_focus_widget()
        self._input.log_action("key", key.name, describe_widget(focus_widget))
        if not is_forbidden(focus_widget) and focus_widget is not self._window.gallery:
            QTest.keyClick(focus_widget, key)

    def press_shortcut(self):
        actions = [
            action
            for widget in (self._window, *iter_interactive_widgets(self._window))
            for action in iter_allowed_actions(widget)
            if not action.shortcut().isEmpty()
        ]
        weights = [_SLOW_SHORTCUT_WEIGHT if is_slow(action) else 1 for action in actions]
        [action] = self._rng.choices(actions, weights)
        self._input.log_action("shortcut", action.text())
        key_sequence = (
            action.shortcut()
        )  # read first: getting the focus may process events that delete `action`
        QTest.keySequence(self._input.get_focus_widget(), key_sequence)

    def undo_or_redo(self):
        name, key = self._choose_weighted(_HISTORY_COMMAND_WEIGHTS)
        for _ in range(self._choose_weighted(_HISTORY_REPEAT_WEIGHTS)):
            self._input.log_action(name)
            self._send_key(key, CONTROL)

    def type_into_view(self):
        """Click a view and type a number, which some views assign to the clicked item."""
        view = self._input.choose_widget(is_view)
        if view is None:
            return
        QTest.mouseClick(view, LEFT_BUTTON, NO_MODIFIERS, self._input.choose_point(view))
        text = self._rng.choice(_TYPICAL_NUMBERS + _EXTREME_NUMBERS)
        self._type_text(text, view, self._input.get_focus_widget)
        process_events()  # a table commits a cell's editor in a posted event

    def open_menu(self):
        menu_bar = self._window.menuBar()
        action = self._rng.choice([action for action in menu_bar.actions() if not is_forbidden(action)])
        self._input.log_action("open menu", action.text())
        QTest.mouseClick(menu_bar, LEFT_BUTTON, NO_MODIFIERS, menu_bar.actionGeometry(action).center())

    def navigate_lesson(self):
        controller = self._window.lesson_controller
        if not controller.is_active:
            if self.preset_name in presets.LESSONS:
                self._input.log_action("resume lesson")
                self._send_key(Key.Key_L, CONTROL)
            return
        if controller.step_index + 1 == len(controller.lesson.steps):
            key = Key.Key_PageUp
            press_count = self._rng.randrange(controller.step_index + 1)
        else:
            key = self._choose_weighted({Key.Key_PageDown: 4, Key.Key_PageUp: 1})
            press_count = 1
        for _ in range(press_count):
            self._input.log_action("change lesson step", key.name)
            self._send_key(key)

    def resize_window(self):
        size = self._choose_weighted(_WINDOW_SIZE_WEIGHTS)
        self._input.log_action("resize", size)
        self._window.showNormal()
        self._window.resize(*size)

    def change_theme(self):
        self._input.log_action("change theme")
        self._window.set_dark_mode(self._rng.random() < 0.5)

    def drop_file(self):
        path = self._files.choose_path(self._rng)
        self._input.log_action("drop", path.name)
        mime_data = QMimeData()
        mime_data.setUrls([QUrl.fromLocalFile(path)])
        event = QDropEvent(QPointF(600, 300), Qt.DropAction.CopyAction, mime_data, LEFT_BUTTON, NO_MODIFIERS)
        self._window.dropEvent(event)

    def paste_content(self):
        clipboard = QApplication.clipboard()
        if self._rng.random() < 0.5:
            clipboard.setText(self._rng.choice(_CLIPBOARD_TEXTS))
        else:
            clipboard.setImage(QImage(str(self._files.image_path)))
        self._input.log_action("paste", clipboard.text())
        self._send_key(Key.Key_V, CONTROL)

    def save_and_reopen(self):
        self._input.log_action("save and reopen")
        self._send_key(Key.Key_S, CONTROL)
        self._input.wait_until_idle()
        documents = self._window.documents
        if documents.source_path.suffix == ARCHIVE_SUFFIX:
            documents.open(documents.source_path)

    def _choose_weighted(self, weights):
        [choice] = self._rng.choices(list(weights), weights.values())
        return choice

    def _send_key(self, key, modifiers=NO_MODIFIERS):
        QTest.keyClick(self._input.get_focus_widget(), key, modifiers)

    def _drag_mouse(self, widget, button, modifiers):
        """Click or drag. A drag is sometimes interrupted by an undo, or by events that delete `widget`."""
        start_point = self._input.choose_point(widget)
        segment_count = self._choose_weighted(_DRAG_SEGMENT_COUNT_WEIGHTS)
        path = [self._input.choose_point(widget, _DRAG_MARGIN) for _ in range(segment_count)]
        kind = "drag" if path else "click"
        self._input.log_action(kind, describe_widget(widget), button.name, start_point, *path)

        QTest.mousePress(widget, button, modifiers, start_point)
        for point in path:
            draw = self._rng.random()
            if draw < 0.03:
                self.undo_or_redo()
            if draw < 0.1:
                process_events()
            if isValid(widget):
                send_mouse_move(widget, point, button, modifiers)
        if isValid(widget):
            QTest.mouseRelease(widget, button, modifiers, path[-1] if path else start_point)

    def _scroll_wheel(self, view, point, modifiers):
        angle_delta = QPoint(0, _WHEEL_DELTA_PER_NOTCH * self._rng.choice(_WHEEL_NOTCHES))
        self._input.log_action("wheel", describe_widget(view), angle_delta)
        pixel_delta = QPoint()
        is_inverted = False
        event = QWheelEvent(
            point,
            view.mapToGlobal(point),
            pixel_delta,
            angle_delta,
            Qt.MouseButton.NoButton,
            modifiers,
            Qt.ScrollPhase.NoScrollPhase,
            is_inverted,
        )
        QApplication.sendEvent(view, event)

    def _type_into_line_edit(self, line_edit):
        QTest.mouseClick(line_edit, LEFT_BUTTON)
        line_edit.selectAll()
        if self._rng.random() < 0.3:
            text = self._rng.choice(_MALFORMED_NUMBERS + _EXTREME_NUMBERS)
        else:
            text = self._rng.choice(_TYPICAL_NUMBERS)
        self._type_text(text, line_edit, lambda: line_edit)

    def _type_text(self, text, widget, get_target):
        """Send each key to `get_target()`, since a key may open an editor or delete the previous target."""
        self._input.log_action("type", describe_widget(widget), repr(text))
        for key in [*text, self._choose_weighted(_FINAL_KEY_WEIGHTS)]:
            target = get_target()
            if isValid(target) and not is_forbidden(target):
                QTest.keyClick(target, key)
