"""The base classes of workspaces and of their panels."""

import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QFrame, QScrollArea, QSplitter, QTabWidget, QWidget

from engine.runtime.scene import PresentationSettings
from engine.runtime.worker import Frame
from gui import settings, text
from gui.session import Session
from gui.widgets.layout import create_action, create_column, create_group, create_row, measure_digit_width

_HEIGHT_SCALE = 10_000  # panel heights are stored as integer parts of this
_MIN_PANEL_LINE_COUNT = 14
_SIDEBAR_CHARACTER_COUNT = 33
_PANEL_CREATION_DELAY_MS = 30
_MIN_REFRESH_INTERVAL_SECONDS = 0.03  # applies after an edit
_REFRESH_SLACK_MS = 20  # lets the next frame trigger the refresh before the timer does


class Panel(QWidget):
    """A tab below the viewport. It is created when it is first opened, and updated only while it is open.

    Attributes:
        title: The tab's text.
        tooltip: The tab's tooltip.
        refresh_interval: The seconds between updates while the scene runs, because plots are slow to draw.
        height_fraction: The default height, as a fraction of the workspace's height.
    """

    title: ClassVar[str]
    tooltip: ClassVar[str]
    refresh_interval: ClassVar[float] = 0.1
    height_fraction: ClassVar[float] = 0.33

    def show_snapshot(self, snapshot: Any, /) -> None:
        raise NotImplementedError


class Workspace(QWidget):
    """The widgets for one scene: a viewport, tabbed panels below it, and an inspector in a sidebar.

    A workspace holds no model state. It displays snapshots, posts edits, and sends the simulation a view that
    selects what the snapshots contain. A subclass sets `viewport` and calls `build_layout` in its constructor,
    and implements `create_view`, `show_snapshot` and `format_progress`.

    Attributes:
        hover_text_changed: Emitted with a description of the element under the pointer.
        hint_changed: Emitted with a text that replaces the scene's hint, or with "" to restore that hint.
        scene_created: Emitted with a scene that was derived from this scene and replaces it.
        ready: Emitted with True at the first frame.
        panel_created: Emitted with each panel when it is first opened.
        step_name: The display name of one simulation step, such as "sweep".
        substep_name: The display name of the smallest fraction of a step.
        max_speed: The highest finite value of the speed slider, in steps per second.
        help_text: The text of the scene's help dialog.
        panel_types: The `Panel` subclasses by panel name. Each constructor receives the workspace.
        settings_name: The workspace's name in stored settings keys. It is not inherited, and defaults to the
            class name.
        snapshot: The latest snapshot, whose type depends on the scene kind. It is None before the first frame.
        tools: The actions for the transport bar.
        file_actions: The actions for the File menu.
        view_actions: The actions for the View menu.
        hidden_panel_names: The panels that a lesson hides.
    """

    hover_text_changed = Signal(str)
    hint_changed = Signal(str)
    scene_created = Signal(object)
    ready = Signal(bool)
    panel_created = Signal(QWidget)

    step_name: ClassVar[str]
    substep_name = "update"
    max_speed: ClassVar[float]
    help_text: ClassVar[str]
    panel_types: ClassVar[dict[str, Any]]
    settings_name: ClassVar[str]
    viewport: QWidget
    sidebar: QScrollArea
    _panel_splitter: QSplitter

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "settings_name" not in vars(cls):
            cls.settings_name = cls.__name__

    def __init__(self, parent: QWidget, session: Session, presentation: PresentationSettings) -> None:
        super().__init__(parent)
        self.session = session
        self.snapshot: Any = None
        self.tools: list[QAction] = []
        self.file_actions: list[QAction] = []
        self.view_actions: list[QAction] = []
        self.hidden_panel_names: set[str] = set()
        self._panels: dict[str, Any] = {}
        self._sent_view: object = None
        self._emitted_hint = ""
        self._shown_command_count = -1
        self._last_refresh_time = 0.0

        # The controls need a snapshot to act on. An empty command produces one even if the scene is idle.
        self.setEnabled(False)
        session.post(lambda _: None)

        self.tabs = QTabWidget(usesScrollButtons=True)
        self.tabs.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for index, panel_type in enumerate(self.panel_types.values()):
            self.tabs.addTab(create_group(), panel_type.title)
            self.tabs.setTabToolTip(index, text.format_tooltip(panel_type.tooltip))
        if presentation.panel in self.panel_types:
            self.open_panel(presentation.panel)
        self.tabs.currentChanged.connect(self._on_current_tab_changed)

        self._refresh_timer = QTimer(self, singleShot=True)
        self._refresh_timer.timeout.connect(self.refresh_panel)

    @property
    def panel_name(self) -> str:
        """The name of the open panel."""
        return list(self.panel_types)[self.tabs.currentIndex()]

    @property
    def panel(self) -> Any:
        """The open panel, which is created on first access."""
        name = self.panel_name
        if name not in self._panels:
            self._panels[name] = self.panel_types[name](self)
            page_layout = self.tabs.currentWidget().layout()
            assert page_layout
            page_layout.setContentsMargins(10, 8, 10, 6)
            page_layout.addWidget(self._panels[name])
            self.panel_created.emit(self._panels[name])
        return self._panels[name]

    def create_view(self) -> object:
        """Return the view that selects what the simulation puts in its snapshots."""
        raise NotImplementedError

    def show_snapshot(self, snapshot: Any, /) -> None:
        """Update the viewport and the inspector."""
        raise NotImplementedError

    def format_progress(self, frame: Frame, /) -> str:
        """Return the progress text for the status bar."""
        raise NotImplementedError

    def handle_dropped_files(self, paths: list[Path], /) -> bool:
        """Use dropped files in this scene if possible. Return whether they were accepted."""
        return False

    def build_layout(self, top_widget: QWidget, inspector: QWidget) -> None:
        """Lay out `top_widget` above the panels, and `inspector` in the sidebar.

        Containers are parented before their contents, because Qt restyles a whole subtree on each reparenting.
        """
        splitter = QSplitter(Qt.Orientation.Vertical, self, childrenCollapsible=False, handleWidth=4)
        splitter.addWidget(top_widget)
        splitter.addWidget(self.tabs)
        self._panel_splitter = splitter
        self._restore_panel_height()
        self.tabs.currentChanged.connect(self._restore_panel_height)
        splitter.splitterMoved.connect(self._store_panel_height)
        self.tabs.setMinimumHeight(_MIN_PANEL_LINE_COUNT * self.fontMetrics().height())

        self.sidebar = QScrollArea(self, widgetResizable=True)
        self.sidebar.setFrameShape(QFrame.Shape.NoFrame)
        sidebar_contents = QWidget()
        self.sidebar.setWidget(sidebar_contents)
        sidebar_contents.setLayout(create_column(inspector, None))
        self.sidebar.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.sidebar.setFixedWidth(measure_digit_width(self, _SIDEBAR_CHARACTER_COUNT) + 12)
        self.sidebar.setFocusPolicy(Qt.FocusPolicy.NoFocus)

        self.setLayout(create_row((create_column(splitter), 1), self.sidebar, spacing=8))

    def add_tools[Tool](
        self, on_selected: Callable[[Tool], object], tools: Mapping[Tool, tuple[str, str, str, str]]
    ) -> dict[Tool, QAction]:
        """Add a group of mutually exclusive tools, and return the action of each.

        Args:
            on_selected: Receives the tool that the user selects.
            tools: The title, tooltip, shortcut and icon name of each tool.
        """
        action_group = QActionGroup(self)
        actions = {}
        for tool, (title, tooltip, shortcut, icon_name) in tools.items():
            action = create_action(self, title, tooltip, partial(on_selected, tool), shortcut, icon_name)
            action.setCheckable(True)
            action_group.addAction(action)
            actions[tool] = action
        if self.tools:
            separator = QAction(self)
            separator.setSeparator(True)
            self.tools.append(separator)
        self.tools.extend(actions.values())
        return actions

    def open_panel(self, name: str) -> None:
        self.tabs.setCurrentIndex(self._get_tab_index(name))

    def set_panel_available(self, name: str, is_available: bool) -> None:
        """Show or hide a panel's tab. A panel in `hidden_panel_names` stays hidden."""
        index = self._get_tab_index(name)
        is_visible = is_available and name not in self.hidden_panel_names
        if self.tabs.isTabVisible(index) != is_visible:
            self.tabs.setTabVisible(index, is_visible)

    def show_frame(self, frame: Frame, /) -> None:
        if self.snapshot is None:
            self.setEnabled(True)
            self.ready.emit(True)
            self.viewport.setFocus()
        self.snapshot = frame.snapshot
        self.show_snapshot(frame.snapshot)
        self.send_view()
        self._schedule_panel_refresh(frame)

    def redraw(self) -> None:
        """Show the latest snapshot again, after a change that is local to the workspace, such as its tool."""
        if self.snapshot:
            self.show_snapshot(self.snapshot)

    def refresh_panel(self) -> None:
        """Show the latest snapshot in the open panel now."""
        self._refresh_timer.stop()
        self._last_refresh_time = time.perf_counter()
        if self.snapshot:
            self.panel.show_snapshot(self.snapshot)

    def send_view(self) -> None:
        """Send the result of `create_view` to the simulation if it has changed."""
        view = self.create_view()
        if view == self._sent_view:
            return
        future = self.session.post(lambda runner: runner.simulation.set_view(view))
        if not future.cancelled():
            self._sent_view = view

    def update_hint(self, hint: str) -> None:
        """Emit `hint_changed` only if `hint` has changed, so that this can be called for every snapshot."""
        if hint != self._emitted_hint:
            self._emitted_hint = hint
            self.hint_changed.emit(hint)

    def call_when_ready(self, callback: Callable[[], object]) -> None:
        """Call `callback` once there is a snapshot. Files can be chosen or dropped before the first frame."""
        if self.snapshot is None:
            self.session.post(lambda _: None, lambda _: self.call_when_ready(callback))
        else:
            callback()

    def _schedule_panel_refresh(self, frame: Frame) -> None:
        """Refresh the open panel promptly after an edit, and otherwise at its `refresh_interval`."""
        if self.panel_name not in self._panels:
            # The panel is created in a later iteration of the event loop, to keep each stall short.
            self._start_refresh_timer(_PANEL_CREATION_DELAY_MS)
            return

        is_edited = frame.executed_command_count != self._shown_command_count
        self._shown_command_count = frame.executed_command_count
        elapsed_seconds = time.perf_counter() - self._last_refresh_time
        remaining_seconds = self.panel.refresh_interval - elapsed_seconds
        if remaining_seconds <= 0 or (is_edited and elapsed_seconds > _MIN_REFRESH_INTERVAL_SECONDS):
            self.refresh_panel()
        else:
            self._start_refresh_timer(round(1000 * remaining_seconds) + _REFRESH_SLACK_MS)

    def _start_refresh_timer(self, delay_ms: int) -> None:
        if not self._refresh_timer.isActive():
            self._refresh_timer.start(delay_ms)

    def _get_tab_index(self, panel_name: str) -> int:
        return list(self.panel_types).index(panel_name)

    def _get_panel_height_key(self) -> str:
        return settings.PANEL_HEIGHT_KEY_TEMPLATE.format(workspace=self.settings_name, panel=self.panel_name)

    def _restore_panel_height(self) -> None:
        default_height = round(_HEIGHT_SCALE * self.panel_types[self.panel_name].height_fraction)
        height = settings.get_value(self._get_panel_height_key(), default_height)
        height = min(max(height, 0), _HEIGHT_SCALE)
        self._panel_splitter.setSizes([_HEIGHT_SCALE - height, height])

    def _store_panel_height(self) -> None:
        top_height, panel_height = self._panel_splitter.sizes()
        height = _HEIGHT_SCALE * panel_height // (top_height + panel_height)
        settings.set_value(self._get_panel_height_key(), height)

    def _on_current_tab_changed(self) -> None:
        self.send_view()
        self.refresh_panel()
