"""Caches one workspace for each visited step, so that its zoom, tool and selection persist between visits."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from engine.lessons.lesson import Lesson, Step
from engine.lessons.session import StepState
from engine.runtime.runner import SceneRunner
from engine.runtime.scene import PresentationSettings
from gui.lessons.controls import Control, PanelTab
from gui.lessons.highlight import HighlightOverlay, HighlightTarget
from gui.lessons.host import LessonHost
from gui.lessons.page import LessonPage
from gui.lessons.restrictions import ControlRestrictions
from gui.memory import destroy_widget
from gui.workspaces.base import Workspace

_SCROLL_DELAY_MS = 100  # lets a new workspace lay itself out first
_SCROLL_MARGIN = 16


class WorkspaceCache(QObject):
    """Creates, displays and evicts the steps' workspaces. Each entry is a workspace with its restrictions.

    Attributes:
        overlay: Highlights the current step's controls.
        locked_controls: The actions and window-level widgets that are disabled for the current step.
    """

    def __init__(self, host: LessonHost, window: QWidget) -> None:
        super().__init__(window)
        self.overlay: HighlightOverlay | None = None
        self.locked_controls: list[QAction | QWidget] = []
        self._host = host
        self._window = window
        self._entries: dict[StepState, ControlRestrictions] = {}
        self._current_entry: ControlRestrictions | None = None

    def activate(
        self,
        state: StepState,
        lesson: Lesson,
        page: LessonPage,
        presentation: PresentationSettings,
        is_projecting: bool,
    ) -> None:
        """Display the workspace of `state` beside `page`, creating it if it is not cached or is out of date."""
        if state in self._entries and not self._entries[state].matches(lesson, page.step):
            self._evict(state)
        if state not in self._entries:
            workspace = self._host.create_workspace(presentation, state.runner.simulation.kind)
            self._entries[state] = self._create_entry(workspace, lesson, page.step, is_projecting)
        entry = self._entries[state]

        self.deactivate_current()
        self._current_entry = entry
        self._host.show_workspace(entry.workspace, entry.hidden_actions)
        if entry.compact_inspector:
            page.embed_inspector(entry.compact_inspector)
        self.locked_controls = entry.locked_controls
        for control in self.locked_controls:
            control.setEnabled(False)
        self._rebuild_overlay(entry)

    def deactivate_current(self) -> None:
        """Undo the current step's effects on the window, and destroy its workspace if it has been evicted."""
        for control in self.locked_controls:
            control.setEnabled(True)
        self.locked_controls = []
        if self.overlay:
            self.overlay.dismiss()
            self.overlay = None
        if entry := self._current_entry:
            entry.detach_compact_inspector()
            if entry not in self._entries.values():
                self._host.destroy_workspace(entry.workspace)
            self._current_entry = None

    def prune(self, should_retain: Callable[[StepState], bool]) -> None:
        for state in list(self._entries):
            if not should_retain(state):
                self._evict(state)

    def clear(self) -> None:
        for state in list(self._entries):
            self._evict(state)

    def _evict(self, state: StepState) -> None:
        """Remove an entry. The displayed workspace is destroyed later, by `deactivate_current`."""
        entry = self._entries.pop(state)
        if entry is not self._current_entry:
            entry.workspace.setParent(None)
            destroy_widget(entry.workspace)

    def _create_entry(
        self, workspace: Workspace, lesson: Lesson, step: Step, is_projecting: bool
    ) -> ControlRestrictions:
        entry = ControlRestrictions(self._host, workspace, lesson, step, is_projecting)
        workspace.tabs.currentChanged.connect(self._on_panel_changed)
        workspace.panel_created.connect(self._on_panel_created)
        QTimer.singleShot(_SCROLL_DELAY_MS, entry, self._scroll_to_highlighted_controls)
        return entry

    def _on_panel_changed(self) -> None:
        """Record the open panel in the scene, so that it is saved with the step."""
        if self._current_entry is None:
            return
        panel_name = self._current_entry.workspace.panel_name

        def set_panel(runner: SceneRunner) -> None:
            runner.scene.presentation = runner.scene.presentation.model_copy(update={"panel": panel_name})

        self._host.session.post(set_panel)

    def _on_panel_created(self) -> None:
        """Highlight and validate the step's controls again, now that those of the new panel can be found."""
        entry = self._current_entry
        if entry is None:
            return
        self._rebuild_overlay(entry)
        workspace = entry.workspace
        step_panel = entry.step.panel
        if step_panel in workspace.panel_types and step_panel != workspace.panel_name:
            return  # the step's own panel may not exist yet, so its controls would be reported as unknown
        if error_message := entry.find_name_error():
            self._host.session.error_occurred.emit(error_message)

    def _scroll_to_highlighted_controls(self) -> None:
        entry = self._current_entry
        if entry is None:
            return
        sidebar = entry.workspace.sidebar
        for control in reversed(entry.get_controls(entry.step.point)):  # so that the first ends up visible
            if isinstance(control, QWidget) and sidebar.isAncestorOf(control):
                sidebar.ensureWidgetVisible(control, 0, _SCROLL_MARGIN)

    def _rebuild_overlay(self, entry: ControlRestrictions) -> None:
        if self.overlay:
            self.overlay.dismiss()
        target_groups: list[list[HighlightTarget]] = []
        for control_id in entry.step.point:
            # One outline encloses a control and its label, but not two separate controls that share an id.
            targets_by_parent: dict[QWidget | None, list[HighlightTarget]] = {}
            for control in entry.get_controls([control_id]):
                if target := self._find_target(control, entry.workspace):
                    targets_by_parent.setdefault(target.widget.parentWidget(), []).append(target)
            target_groups.extend(targets_by_parent.values())
        self.overlay = HighlightOverlay(self._window, target_groups)

    def _find_target(self, control: Control, workspace: Workspace) -> HighlightTarget | None:
        """Return None for an action that is not on the transport bar."""
        if isinstance(control, PanelTab):
            return HighlightTarget(workspace.tabs.tabBar(), control.get_index(workspace))
        widget = self._host.transport.widgetForAction(control) if isinstance(control, QAction) else control
        return HighlightTarget(widget) if widget else None
