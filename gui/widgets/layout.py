"""Factory functions for Qt layouts, labels, buttons and actions, and two small controls."""

from collections.abc import Callable, Mapping
from typing import Any, override

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QMenu,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from gui import theme
from gui.text import format_tooltip
from gui.widgets.control_id import with_control_id

type LayoutItem = QWidget | QLayout | tuple[QWidget | QLayout, int] | None
"""A widget or a layout, optionally paired with a stretch factor. None is an expanding space."""

type Margins = tuple[int, int, int, int]
"""The left, top, right and bottom margins in pixels."""


def create_row(*items: LayoutItem, spacing: int = 6, margins: Margins = (0, 0, 0, 0)) -> QHBoxLayout:
    return _populate_layout(QHBoxLayout(), items, spacing, margins)


def create_column(*items: LayoutItem, spacing: int = 5, margins: Margins = (0, 0, 0, 0)) -> QVBoxLayout:
    return _populate_layout(QVBoxLayout(), items, spacing, margins)


def create_group(*items: LayoutItem) -> QWidget:
    """Return a widget with `items` in a column, so that they can be shown and hidden together."""
    widget = QWidget()
    widget.setLayout(create_column(*items))
    return widget


def create_card(*items: LayoutItem) -> QFrame:
    """Return a rounded frame with `items` in a column."""
    return setup_card(QFrame(), *items)


def setup_card(frame: QFrame, *items: LayoutItem) -> QFrame:
    """Give an existing `frame` the style and layout of `create_card`, and return it."""
    frame.setObjectName("card")
    frame.setLayout(create_column(*items, margins=(10, 8, 10, 9)))
    return frame


def create_label(text: str = "", style: str = "", wrap: bool = False, tooltip: str = "") -> QLabel:
    """Return a plain-text label. `style` is an object name that the style sheet selects, such as "muted"."""
    label = QLabel(text, wordWrap=wrap, textFormat=Qt.TextFormat.PlainText)
    label.setObjectName(style)
    if tooltip:
        label.setToolTip(format_tooltip(tooltip))
    return label


def create_live_label(style: str = "", tooltip: str = "") -> QLabel:
    """Return a one-line label for frequently changing text, whose length does not affect the layout."""
    label = create_label(" ", style, tooltip=tooltip)
    label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    return label


def create_button(
    text: str, tooltip: str, on_click: Callable[[], object], icon: str = "", primary: bool = False
) -> QPushButton:
    """Return a push button. `icon` is a name for `theme.get_icon`, and `primary` selects the accent color."""
    button = QPushButton(text)
    button.setObjectName("main" if primary else "")
    if not any(character.isalpha() for character in text):
        button.setAccessibleName(tooltip)  # otherwise Qt uses the text
    button.setToolTip(format_tooltip(tooltip))
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if icon:
        button.setIcon(theme.get_icon(icon, theme.current.card if primary else ""))
    button.clicked.connect(lambda: on_click())  # the lambda discards the signal's `checked` argument
    return button


def create_action(
    parent: QWidget,
    text: str,
    tooltip: str,
    on_trigger: Callable[[], object],
    shortcut: str = "",
    icon: str = "",
) -> QAction:
    """Return an action whose tooltip includes its `shortcut`."""
    action = QAction(text, parent)
    action.setShortcut(QKeySequence(shortcut))
    action.setToolTip(format_tooltip(f"{tooltip} ({shortcut})" if shortcut else tooltip))
    if icon:
        action.setIcon(theme.get_icon(icon))
    action.triggered.connect(lambda: on_trigger())
    return action


def add_menu_action(
    menu: QMenu, text: str, on_trigger: Callable[[], object], *shortcuts: str | QKeySequence.StandardKey
) -> QAction:
    action = menu.addAction(text)
    action.setShortcuts([QKeySequence(shortcut) for shortcut in shortcuts])
    action.triggered.connect(lambda: on_trigger())
    return action


def create_tool_button(action: QAction) -> QToolButton:
    button = QToolButton()
    button.setDefaultAction(action)
    return button


def create_check_box(text: str, tooltip: str, on_click: Callable[[bool], object]) -> QCheckBox:
    """Return a check box. `on_click` receives its state after a click, but not after `setChecked`."""
    check_box = QCheckBox(text)
    check_box.setToolTip(format_tooltip(tooltip))
    check_box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    check_box.clicked.connect(lambda: on_click(check_box.isChecked()))
    return check_box


def create_line_edit(name: str, tooltip: str, max_length: int) -> QLineEdit:
    """Return a text field, with `name` as its placeholder, control id and accessible name."""
    line_edit = with_control_id(name, QLineEdit(placeholderText=name, maxLength=max_length))
    line_edit.setAccessibleName(name or tooltip)
    line_edit.setToolTip(format_tooltip(tooltip))
    return line_edit


def measure_digit_width(widget: QWidget, digit_count: int) -> int:
    """Return the width in pixels of `digit_count` digits in the font of `widget`."""
    return widget.fontMetrics().horizontalAdvance("0" * digit_count)


class ComboBox(QComboBox):
    """A drop-down list of values.

    Args:
        options: The values, by display text.
        tooltip: The tooltip and accessible name.
        on_select: Receives the value that the user selects.
    """

    def __init__(
        self, options: Mapping[str, object], tooltip: str, on_select: Callable[[Any], object]
    ) -> None:
        super().__init__()
        self._values = list(options.values())
        self.addItems(list(options))
        self.setAccessibleName(tooltip)
        self.setToolTip(format_tooltip(tooltip))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.activated.connect(lambda index: on_select(self._values[index]))

    def show_value(self, value: object) -> None:
        """Select `value` without calling `on_select`."""
        self.setCurrentIndex(self._values.index(value))

    @override
    def showPopup(self) -> None:
        # The popup fits its longest item even if the combo box is narrower.
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 12)
        super().showPopup()


class CollapsibleSection(QWidget):
    """A header button that shows and hides a column of `items`. It starts collapsed."""

    def __init__(self, title: str, tooltip: str, *items: LayoutItem) -> None:
        super().__init__()
        self.header_button = QToolButton(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.header_button.setText(title)
        self.header_button.setCheckable(True)
        self.header_button.setObjectName("sectionHeader")
        self.header_button.setToolTip(format_tooltip(tooltip))
        self._body = create_group(*items)
        self.setLayout(create_column(self.header_button, self._body))
        self.header_button.toggled.connect(self._set_expanded)
        self._set_expanded(False)

    def _set_expanded(self, is_expanded: bool) -> None:
        self.header_button.setIcon(theme.get_icon("chevron-down" if is_expanded else "chevron-right"))
        self._body.setVisible(is_expanded)


def _populate_layout[Layout: QBoxLayout](
    layout: Layout, items: tuple[LayoutItem, ...], spacing: int, margins: Margins
) -> Layout:
    layout.setSpacing(spacing)
    layout.setContentsMargins(*margins)
    for item in items:
        child, stretch = item if isinstance(item, tuple) else (item, 0)
        if child is None:
            layout.addStretch(1)
        elif isinstance(child, QLayout):
            layout.addLayout(child, stretch)
        else:
            layout.addWidget(child, stretch)
    return layout
