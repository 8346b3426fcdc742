"""The order in which the Tab key visits widgets."""

from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QLineEdit, QTabBar, QTabWidget, QWidget

from gui.widgets.focus_ring import FocusRing
from gui.widgets.key_pointer import is_pointer_target


def is_tab_stop(widget: QWidget) -> bool:
    if not widget.isVisible() or not widget.isEnabled() or isinstance(widget, QTabWidget):
        return False
    if isinstance(widget, QAbstractButton):
        # Toolbar buttons count despite their focus policy. The internal buttons of other controls do not.
        return not isinstance(widget.parent(), QTabBar | QAbstractItemView | QLineEdit)
    has_tab_policy = bool(widget.focusPolicy().value & Qt.FocusPolicy.TabFocus.value)
    return (has_tab_policy and not widget.focusProxy()) or is_pointer_target(widget)


def iter_in_reading_order(root: QWidget) -> Iterator[QWidget]:
    """Yield `root` and its visible descendants in reading order. Qt's own focus chain is in creation order."""
    yield root
    children = [
        child
        for child in root.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
        if child.isVisible() and not child.isWindow() and not isinstance(child, FocusRing)
    ]
    for child in _sort_in_reading_order(children):
        yield from iter_in_reading_order(child)


def _sort_in_reading_order(siblings: list[QWidget]) -> list[QWidget]:
    """Sort by recursive XY-cut: split at the first horizontal gap, or else at the first vertical gap."""
    for get_start, get_length in ((QWidget.y, QWidget.height), (QWidget.x, QWidget.width)):
        siblings = sorted(siblings, key=get_start)
        for split_index in range(1, len(siblings)):
            leading_widgets = siblings[:split_index]
            trailing_widgets = siblings[split_index:]
            leading_end = max(get_start(widget) + get_length(widget) for widget in leading_widgets)
            if leading_end <= get_start(trailing_widgets[0]):
                return _sort_in_reading_order(leading_widgets) + _sort_in_reading_order(trailing_widgets)
    return siblings
