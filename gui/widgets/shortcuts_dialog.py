"""A dialog that lists the active keyboard shortcuts, collected from the window's menus, tools and buttons."""

from collections.abc import Iterable, Iterator

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence, QShortcut
from PySide6.QtWidgets import QAbstractButton, QDialog, QFormLayout, QFrame, QMainWindow, QMenu, QToolBar

from gui.widgets.keyboard import NAVIGATION_KEY_DESCRIPTIONS
from gui.widgets.layout import create_button, create_card, create_column, create_label, create_row

type Shortcut = tuple[str, str]
"""The formatted keys, and a description of what they do."""

_COLUMN_COUNT = 3
_CARD_OVERHEAD_LINES = 2  # the height of a card's heading and margins


class ShortcutsDialog(QDialog):
    """Displays `shortcut_groups`, the shortcuts of `window` by heading, as cards."""

    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window)
        self.setWindowTitle("Keyboard shortcuts")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.shortcut_groups = _collect_shortcut_groups(window)
        columns = [create_column(*cards, None, spacing=8) for cards in _arrange_cards(self.shortcut_groups)]
        close_button = create_button("Close", "Close this sheet", self.accept, primary=True)
        self.setLayout(
            create_column(
                create_row(*columns, spacing=8), create_row(None, close_button), margins=(12, 12, 12, 12)
            )
        )


def _arrange_cards(groups: dict[str, list[Shortcut]]) -> list[list[QFrame]]:
    """Create a card for each group, and distribute the cards in order over columns of similar height."""
    columns: list[list[QFrame]] = [[] for _ in range(_COLUMN_COUNT)]
    total_line_count = sum(len(shortcuts) + _CARD_OVERHEAD_LINES for shortcuts in groups.values())
    first_line = 0
    for heading, shortcuts in groups.items():
        line_count = len(shortcuts) + _CARD_OVERHEAD_LINES
        column_index = int(_COLUMN_COUNT * (first_line + line_count / 2) / total_line_count)
        columns[column_index].append(_create_group_card(heading, shortcuts))
        first_line += line_count
    return columns


def _create_group_card(heading: str, shortcuts: list[Shortcut]) -> QFrame:
    form = QFormLayout(horizontalSpacing=14, verticalSpacing=3)
    for keys, description in shortcuts:
        form.addRow(create_label(keys, "key"), create_label(description))
    return create_card(create_label(heading, "heading"), form)


def _collect_shortcut_groups(window: QMainWindow) -> dict[str, list[Shortcut]]:
    groups = {}
    menu_actions: list[QAction] = []
    for menu_action in window.menuBar().actions():
        actions = list(_iter_leaf_actions(menu_action))
        groups[_get_plain_text(menu_action)] = _describe_actions(actions)
        menu_actions += actions
    groups["This scene"] = _collect_scene_shortcuts(window, menu_actions)
    groups["Without a mouse"] = list(NAVIGATION_KEY_DESCRIPTIONS.items())
    return {heading: shortcuts for heading, shortcuts in groups.items() if shortcuts}


def _collect_scene_shortcuts(window: QMainWindow, excluded_actions: list[QAction]) -> list[Shortcut]:
    """Return the shortcuts of toolbar actions, visible buttons and `QShortcut` objects that have a description."""
    shortcuts = []
    for toolbar in window.findChildren(QToolBar):
        shortcuts += _describe_actions(
            action for action in toolbar.actions() if action not in excluded_actions
        )
    for button in window.findChildren(QAbstractButton):
        if button.isVisible() and not button.shortcut().isEmpty():
            shortcuts.append((_format_keys([button.shortcut()]), button.text() or button.accessibleName()))
    for shortcut in window.findChildren(QShortcut):
        if shortcut.isEnabled() and shortcut.whatsThis():
            shortcuts.append((_format_keys(shortcut.keys()), shortcut.whatsThis()))
    return shortcuts


def _iter_leaf_actions(action: QAction) -> Iterator[QAction]:
    menu = action.menu()
    if isinstance(menu, QMenu):
        for child_action in menu.actions():
            yield from _iter_leaf_actions(child_action)
    else:
        yield action


def _describe_actions(actions: Iterable[QAction]) -> list[Shortcut]:
    return [
        (_format_keys(action.shortcuts()), _get_plain_text(action))
        for action in actions
        if action.isVisible() and not action.shortcut().isEmpty()
    ]


def _format_keys(sequences: Iterable[QKeySequence]) -> str:
    return ", ".join(sequence.toString(QKeySequence.SequenceFormat.NativeText) for sequence in sequences)


def _get_plain_text(action: QAction) -> str:
    return action.text().replace("&", "").removesuffix("…")
