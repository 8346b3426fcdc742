"""Applies a step's `hide` and `lock` lists, and projector mode, to the workspace that belongs to that step."""

from collections.abc import Iterable
from itertools import chain
from typing import override

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from engine.core.schema import suggest_choice
from engine.lessons.lesson import Lesson, Step
from gui.lessons.controls import Control, PanelTab, add_controls, find_controls
from gui.lessons.host import LessonHost
from gui.widgets.control_id import normalize_control_id
from gui.widgets.layout import CollapsibleSection
from gui.workspaces.base import Workspace


class ControlRestrictions(QObject):
    """Permanently hides and disables controls of one workspace.

    A workspace shows and enables its controls on every frame, so `hide()` and `setEnabled(False)` would not
    last. Hidden widgets are reparented to an invisible widget, and an event filter keeps locked ones disabled.

    Args:
        is_projecting: Also hide everything but the viewport and the controls in the step's `point` and `show`.

    Attributes:
        hidden_actions: The actions to leave off the transport bar.
        compact_inspector: In projector mode, the remaining controls of the inspector, for the page to embed.
    """

    def __init__(
        self, host: LessonHost, workspace: Workspace, lesson: Lesson, step: Step, is_projecting: bool
    ) -> None:
        super().__init__(workspace)
        self.workspace = workspace
        self.step = step
        self.compact_inspector: QWidget | None = None
        self._hidden_ids = lesson.hide + step.hide
        self._locked_ids = lesson.lock + step.lock
        self._hidden_parent = QWidget(workspace, visible=False)
        self._controls = find_controls(host, workspace)
        # The only indexed widget that outlives the workspace, so it must not be restricted permanently.
        self._seed_edit = host.status_bar.seed_edit

        featured_controls = self.get_controls(step.point + step.show)
        for control in featured_controls:
            if isinstance(control, QWidget):
                _expand_enclosing_sections(control)
        self._apply_restrictions()
        self.hidden_actions = _filter_actions(self.get_controls(self._hidden_ids))
        if is_projecting:
            self._hide_all_except(featured_controls)
        workspace.panel_created.connect(self._on_panel_created)

    @property
    def locked_controls(self) -> list[QAction | QWidget]:
        """The controls that the caller must disable while the step is displayed.

        Hidden actions are included, so that their shortcuts stop working too.
        """
        controls = self.get_controls(self._hidden_ids + self._locked_ids)
        return [control for control in controls if isinstance(control, QAction) or control is self._seed_edit]

    def matches(self, lesson: Lesson, step: Step) -> bool:
        """Return whether these restrictions are still those of `step`, after its lesson may have been reloaded."""
        return (
            step == self.step
            and lesson.hide + step.hide == self._hidden_ids
            and lesson.lock + step.lock == self._locked_ids
        )

    def get_controls(self, control_ids: Iterable[str]) -> list[Control]:
        """Return the controls with these ids. Unknown ids are skipped."""
        controls = []
        for control_id in control_ids:
            controls += self._controls.get(normalize_control_id(control_id), [])
        return controls

    def find_name_error(self) -> str | None:
        """Return a message about the first panel or control that the step names and the workspace lacks."""
        step = self.step
        panel_names = list(self.workspace.panel_types)
        if step.panel and step.panel not in panel_names:
            return f"This scene has no panel named {step.panel!r}; {suggest_choice(step.panel, panel_names)}"
        for name in step.point + step.show + step.hide + step.lock:
            control_id = normalize_control_id(name)
            if control_id not in self._controls:
                advice = suggest_choice(control_id, list(self._controls))
                return f"This scene has no control named {name!r}; {advice}"
        return None

    def detach_compact_inspector(self) -> None:
        """Take the compact inspector back from the page, so that it is not deleted with the page."""
        if self.compact_inspector:
            self.compact_inspector.setParent(self._hidden_parent)

    @override
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.EnabledChange and isinstance(watched, QWidget):
            watched.setEnabled(False)
        return False

    def _on_panel_created(self, panel: QWidget) -> None:
        add_controls(self._controls, panel)
        self._apply_restrictions()

    def _apply_restrictions(self) -> None:
        workspace = self.workspace
        for control in self.get_controls(self._hidden_ids):
            if isinstance(control, PanelTab):
                workspace.hidden_panel_names.add(control.panel_name)
                workspace.set_panel_available(control.panel_name, False)
            elif isinstance(control, QWidget) and control is not self._seed_edit:
                control.setParent(self._hidden_parent)
        for control in self.get_controls(self._locked_ids):
            if isinstance(control, PanelTab):
                workspace.tabs.setTabEnabled(control.get_index(workspace), False)
            elif isinstance(control, QWidget) and control is not self._seed_edit:
                control.setEnabled(False)
                control.installEventFilter(self)

    def _hide_all_except(self, featured_controls: list[Control]) -> None:
        featured_widgets = [control for control in featured_controls if isinstance(control, QWidget)]
        if self.workspace.tabs not in featured_widgets:
            self._hide_other_panels(featured_controls)
        self._replace_sidebar(featured_widgets)
        actions = _filter_actions(chain.from_iterable(self._controls.values())) + self.workspace.tools
        self.hidden_actions += [action for action in actions if action not in featured_controls]

    def _hide_other_panels(self, featured_controls: list[Control]) -> None:
        workspace = self.workspace
        featured_names = {
            control.panel_name for control in featured_controls if isinstance(control, PanelTab)
        }
        if self.step.panel in workspace.panel_types:
            featured_names.add(self.step.panel)
        if featured_names and workspace.panel_name not in featured_names:
            workspace.open_panel(min(featured_names))
        workspace.hidden_panel_names |= set(workspace.panel_types) - featured_names - {workspace.panel_name}
        for panel_name in workspace.hidden_panel_names:
            workspace.set_panel_available(panel_name, False)
        workspace.tabs.setHidden(not featured_names)

    def _replace_sidebar(self, featured_widgets: list[QWidget]) -> None:
        """Hide the sidebar, after moving its featured widgets, if any, to `compact_inspector`."""
        sidebar = self.workspace.sidebar
        if any(widget is sidebar or sidebar.isAncestorOf(widget) for widget in featured_widgets):
            self._prune_widget_tree(sidebar, featured_widgets)
            self.compact_inspector = sidebar.takeWidget()
            # Outside the workspace, it no longer inherits being disabled until the first frame.
            self.compact_inspector.setEnabled(self.workspace.isEnabled())
            self.workspace.ready.connect(self.compact_inspector.setEnabled)
            self.detach_compact_inspector()
        sidebar.setParent(self._hidden_parent)

    def _prune_widget_tree(self, root: QWidget, featured_widgets: list[QWidget]) -> None:
        """Hide every subtree of `root` that contains none of `featured_widgets`."""
        if root in featured_widgets:
            return
        if not any(root.isAncestorOf(widget) for widget in featured_widgets):
            root.setParent(self._hidden_parent)
            return
        sidebar = self.workspace.sidebar
        content = sidebar.widget() if root is sidebar else root  # skips the scroll area's own children
        if content:
            for child in content.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly):
                self._prune_widget_tree(child, featured_widgets)


def _filter_actions(controls: Iterable[Control]) -> list[QAction]:
    return [control for control in controls if isinstance(control, QAction)]


def _expand_enclosing_sections(widget: QWidget | None) -> None:
    while widget:
        if isinstance(widget, CollapsibleSection):
            widget.header_button.setChecked(True)
        widget = widget.parentWidget()
