"""The Lessons menu, and the keyboard shortcuts that navigate a lesson."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QAction, QCursor, QIcon, QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QAbstractItemView,
    QAbstractSlider,
    QApplication,
    QLineEdit,
    QMenu,
    QTabBar,
    QWidget,
)

from engine.scenes import presets
from gui import theme
from gui.lessons.host import LessonHost
from gui.lessons.navigation import LessonNavigator
from gui.widgets.layout import add_menu_action

_ARROW_KEY_WIDGET_TYPES = (QLineEdit, QAbstractSlider, QTabBar, QAbstractItemView)


class LessonMenu(QMenu):
    def __init__(self, host: LessonHost, navigator: LessonNavigator, window: QWidget) -> None:
        super().__init__("&Lessons", window)
        self._host = host
        self._navigator = navigator
        self._window = window
        self._add_open_actions()
        self.addSeparator()
        self._add_navigation_actions()
        self.addSeparator()
        add_menu_action(self, "Names for lesson &writers…", self._show_names_dialog)
        self._add_shortcuts()

    @property
    def page_actions(self) -> list[QAction]:
        """The actions that the page also displays, as tool buttons."""
        return [self._contents_action, self._projector_action, self._toggle_action]

    def refresh(self) -> None:
        """Update the actions and shortcuts from the navigator's state."""
        is_active = self._navigator.is_active
        for action in self._lesson_only_actions:
            action.setEnabled(is_active)
        self._toggle_action.setText("&Leave the lesson" if is_active else "Go to the &lesson")
        self._projector_action.setChecked(self._navigator.is_projecting)
        if is_active:
            self._contents_action.setIcon(theme.get_icon("format-list-numbered"))
            self._projector_action.setIcon(theme.get_icon("presentation"))
            self._toggle_action.setIcon(theme.get_icon("close"))
        self._update_shortcuts(QApplication.focusWidget())

    def _add_open_actions(self) -> None:
        documents = self._host.documents
        for number, (name, title) in enumerate(presets.LESSONS.items(), start=1):
            add_menu_action(self, f"&{number}  {title}", partial(documents.open, presets.find_scene(name)))
        add_menu_action(self, "&Open a lesson…", documents.prompt_open)

    def _add_navigation_actions(self) -> None:
        navigator = self._navigator
        self._toggle_action = add_menu_action(self, "", navigator.toggle_lesson, "Ctrl+L")
        self._toggle_action.setToolTip("Leave the lesson and play; it waits as it is (Ctrl+L)")

        self._contents_menu = QMenu(self)
        self._contents_menu.aboutToShow.connect(self._populate_contents)
        self._contents_action = add_menu_action(self, "&Contents", self._show_contents, "Ctrl+J")
        self._contents_action.setToolTip("Go to any step (Ctrl+J)")
        self._lesson_only_actions = [
            self._contents_action,
            add_menu_action(self, "&Next step", navigator.go_to_next_step, "PgDown"),
            add_menu_action(self, "Step &back", navigator.go_to_previous_step, "PgUp"),
            add_menu_action(self, "Start this &step again", navigator.restart_step),
            add_menu_action(self, "Start the lesson &afresh", navigator.restart_lesson),
        ]

        self._projector_action = add_menu_action(
            self, "&Projector mode", navigator.toggle_projector, "F5", "Shift+F5"
        )
        self._projector_action.setCheckable(True)
        self._projector_action.setToolTip("Projector mode (F5)")
        for action in self.page_actions:
            action.setIconVisibleInMenu(False)

    def _add_shortcuts(self) -> None:
        navigator = self._navigator
        self._arrow_shortcuts = [
            self._create_shortcut("Left", navigator.go_to_previous_step, "The step before"),
            self._create_shortcut("Right", navigator.go_to_next_step, "The next step"),
        ]
        self._escape_shortcut = self._create_shortcut("Escape", navigator.toggle_projector)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._on_focus_changed)

    def _create_shortcut(self, key: str, callback: Callable[[], None], description: str = "") -> QShortcut:
        shortcut = QShortcut(QKeySequence(key), self._window, callback)
        shortcut.setWhatsThis(description)
        return shortcut

    def _on_focus_changed(self, _old_widget: QWidget | None, new_widget: QWidget | None) -> None:
        self._update_shortcuts(new_widget)

    def _update_shortcuts(self, focus_widget: QWidget | None) -> None:
        """Leave the arrow keys and Escape to a focused widget that uses them. The page keys always navigate."""
        uses_arrow_keys = isinstance(focus_widget, _ARROW_KEY_WIDGET_TYPES)
        uses_escape_key = isinstance(focus_widget, QLineEdit)
        for shortcut in self._arrow_shortcuts:
            shortcut.setEnabled(self._navigator.is_active and not uses_arrow_keys)
        self._escape_shortcut.setEnabled(self._navigator.is_projecting and not uses_escape_key)

    def _show_contents(self) -> None:
        self._contents_menu.popup(QCursor.pos())

    def _populate_contents(self) -> None:
        navigator = self._navigator
        lesson = navigator.lesson
        assert lesson
        menu = self._contents_menu
        menu.clear()
        chapter = ""
        elapsed_minutes = 0.0
        for index, step in enumerate(lesson.steps):
            text = f"{index + 1}  {step.title}"
            if step.chapter != chapter:
                chapter = step.chapter
                text += f"\t{chapter}"  # a menu displays the text after a tab in a second column
                if elapsed_minutes:
                    text += f", minute {elapsed_minutes:g}"
                if index > 0:
                    menu.addSeparator()
            action = add_menu_action(menu, text.replace("&", "&&"), partial(navigator.go_to_step, index))
            if step.challenge:
                action.setIcon(_get_challenge_icon(lesson.step_keys[index] in navigator.solved_keys))
            if index == navigator.step_index:
                menu.setDefaultAction(action)
                menu.setActiveAction(action)
            elapsed_minutes += step.minutes

    def _show_names_dialog(self) -> None:
        from gui.lessons.names_dialog import show_names_dialog  # rarely used, so not imported at start-up

        show_names_dialog(self._host, self._window)


def _get_challenge_icon(is_solved: bool) -> QIcon:
    if is_solved:
        return theme.get_icon("check-circle", theme.current.clamp)
    return theme.get_icon("flag-outline")
