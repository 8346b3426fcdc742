"""Finds a workspace's controls by the ids that lessons use in `point`, `show`, `hide` and `lock`."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QComboBox,
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QSizePolicy,
    QWidget,
)

from gui.lessons.host import LessonHost
from gui.widgets.bound_controls import OptionalNumberField
from gui.widgets.control_id import ensure_control_id, get_control_id
from gui.widgets.layout import CollapsibleSection
from gui.widgets.number_fields import NumberSlider
from gui.workspaces.base import Workspace

_INPUT_TYPES = (QComboBox, QLineEdit, QAbstractSlider)
_COMPOSITE_TYPES = (NumberSlider, OptionalNumberField, CollapsibleSection, QComboBox)


class PanelTab(NamedTuple):
    """The tab of a panel, which is not a widget of its own."""

    panel_name: str

    def get_index(self, workspace: Workspace) -> int:
        return list(workspace.panel_types).index(self.panel_name)


type Control = QWidget | QAction | PanelTab
ControlIndex = defaultdict[str, list[Control]]  # keyed by control id


def find_controls(host: LessonHost, workspace: Workspace) -> ControlIndex:
    """Index the controls of the window and `workspace`. Panels that have not been created yet are omitted."""
    transport = host.transport
    controls = ControlIndex(
        list,
        {
            "play": [transport.play_action],
            "step": [transport.step_action],
            "reset": [transport.reset_action],
            "speed": list(transport.speed_actions),
            "undo": [host.undo_action],
            "redo": [host.redo_action],
            "seed": [host.status_bar.seed_edit],
            "stage": [workspace.viewport],
            "panels": [workspace.tabs],
            "inspector": [workspace.sidebar],
        },
    )
    for panel_name in workspace.panel_types:
        controls[f"{panel_name} panel"].append(PanelTab(panel_name))
    for tool in workspace.tools:
        if not tool.isSeparator():
            controls[ensure_control_id(tool, tool.text())].append(tool)
    add_controls(controls, workspace)
    return controls


def assign_control_ids(root: QWidget) -> None:
    """Fix the ids under `root`. Call it before the first frame, which may change a label, as Train to Stop."""
    add_controls(ControlIndex(list), root)


def add_controls(controls: ControlIndex, root: QWidget) -> None:
    """Add the descendants of `root` to `controls`. One that has no id is assigned its current label."""
    for label, widgets in _iter_control_groups(root):
        if control_id := ensure_control_id(widgets[0], label):
            controls[control_id] += [widget for widget in widgets if widget not in controls[control_id]]


def _iter_control_groups(root: QWidget) -> Iterator[tuple[str, list[QWidget]]]:
    """Yield each control's label and widgets. The first widget carries the id."""
    for widget in root.findChildren(QWidget):
        label = _get_own_label(widget)
        if label is not None:
            yield label, [widget]

    labeled_widgets: set[QWidget] = set()
    for layout in root.findChildren(QLayout):
        if isinstance(layout.parentWidget(), NumberSlider):
            continue
        for caption, fields in _iter_captioned_fields(layout):
            if not all(isinstance(field, QLabel) for field in fields):
                labeled_widgets.update(fields)
                yield caption.text(), [caption, *fields]

    # An input without a label is a control only if it has an explicit id.
    for widget in root.findChildren(QWidget):
        if isinstance(widget, _INPUT_TYPES) and get_control_id(widget) and widget not in labeled_widgets:
            yield "", [widget]


def _get_own_label(widget: QWidget) -> str | None:
    """Return the label of a control that displays its own, or None for any other widget."""
    parent = widget.parentWidget()
    if isinstance(widget, NumberSlider):
        return widget.name_label.text()
    if isinstance(widget, OptionalNumberField):
        return widget.check_box.text()
    if isinstance(widget, CollapsibleSection):
        return widget.header_button.text()
    if isinstance(widget, QAbstractButton) and not isinstance(parent, _COMPOSITE_TYPES):
        return widget.text()
    return None


def _iter_captioned_fields(layout: QLayout) -> Iterator[tuple[QLabel, list[QWidget]]]:
    """Yield each caption of a form or a row, with the widgets after it that have no text of their own."""
    if not isinstance(layout, QFormLayout | QHBoxLayout):
        return
    widgets = _list_layout_widgets(layout)
    for index, widget in enumerate(widgets):
        if isinstance(layout, QFormLayout):
            caption = layout.labelForField(widget)
            if isinstance(caption, QLabel):
                yield caption, [widget]
        elif isinstance(widget, QLabel) and _is_caption(widget):
            yield widget, list(takewhile(lambda field: not _has_text(field), widgets[index + 1 :]))


def _list_layout_widgets(layout: QLayout) -> list[QWidget]:
    # QLayout.itemAt is avoided: its Python wrappers outlive their items, and are then reused for new objects.
    parent = layout.parentWidget()
    if parent is None:
        return []
    children = parent.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
    return sorted((child for child in children if layout.indexOf(child) >= 0), key=layout.indexOf)


def _has_text(widget: QWidget) -> bool:
    return isinstance(widget, QLabel | QAbstractButton) and any(map(str.isalpha, widget.text()))


def _is_caption(label: QLabel) -> bool:
    """Return whether `label` names a control, as opposed to displaying a live value or a sentence."""
    is_live = label.sizePolicy().horizontalPolicy() == QSizePolicy.Policy.Ignored
    return _has_text(label) and not is_live and not label.wordWrap()
