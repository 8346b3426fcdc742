"""Finds the widgets and actions that the fuzzer can use, and classifies them."""

import re
from functools import cache

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractScrollArea,
    QAbstractSlider,
    QApplication,
    QComboBox,
    QGraphicsView,
    QLineEdit,
    QSplitterHandle,
    QTabBar,
    QWidget,
)

_CONTROL_TYPES = (QAbstractButton, QAbstractSlider, QComboBox, QLineEdit, QTabBar, QSplitterHandle)
_SLOW_LABEL = re.compile("…$|^Save$|Full screen|Projector|the lesson|Keyboard shortcuts")


def get_blocking_widget():
    """Return the open menu or modal dialog, or None."""
    return QApplication.activePopupWidget() or QApplication.activeModalWidget()


def iter_interactive_widgets(root):
    """Yield the descendants of `root` that are visible and enabled, and receive mouse events."""
    # `findChildren` would keep a Python wrapper of every widget alive for as long as the window.
    for child in root.children():
        if not (isinstance(child, QWidget) and child.isVisible() and child.isEnabled()):
            continue
        if not child.testAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents):
            yield child
            yield from iter_interactive_widgets(child)


def iter_allowed_actions(widget):
    """Yield the visible actions of `widget` and its submenus, except the forbidden ones."""
    for action in widget.actions():
        if not action.isVisible() or is_forbidden(action):
            continue
        if action.menu():
            yield from iter_allowed_actions(action.menu())
        else:
            yield action


def is_control(widget):
    return isinstance(widget, _CONTROL_TYPES)


def is_view(widget):
    """Return whether `widget` is custom-drawn, or is the viewport of a list, table or plot."""
    if type(widget) is QWidget:
        return _is_viewport(widget)
    return _has_custom_handlers(type(widget)) and not isinstance(
        widget, (*_CONTROL_TYPES, QAbstractScrollArea)
    )


def is_forbidden(widget_or_action):
    """Return whether using it would start a download or quit the application."""
    label = _get_label(widget_or_action)
    return label == "Quit" or "download" in f"{label} {widget_or_action.toolTip()}".lower()


def is_slow(widget_or_action):
    """Return whether using it opens a dialog or rebuilds the window."""
    return bool(_SLOW_LABEL.search(_get_label(widget_or_action)))


def describe_widget(widget):
    name = _get_label(widget) or widget.accessibleName() or widget.toolTip()
    return f"{type(widget).__name__} “{name[:50]}”"


def _is_viewport(widget):
    area = widget.parentWidget()
    if not isinstance(area, QAbstractScrollArea) or area.viewport() is not widget:
        return False
    if area is getattr(area.window(), "gallery", None):  # a click there would replace the scene under test
        return False
    return isinstance(area, QAbstractItemView | QGraphicsView) or _has_custom_handlers(type(area))


@cache
def _has_custom_handlers(widget_class):
    project_classes = [base for base in widget_class.__mro__ if base.__module__.startswith("gui.")]
    return any("paintEvent" in vars(base) or "mousePressEvent" in vars(base) for base in project_classes)


def _get_label(widget_or_action):
    if isinstance(widget_or_action, QAction | QAbstractButton):
        return widget_or_action.text().replace("&", "")
    return ""
