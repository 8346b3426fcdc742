"""The Ising workspace, which connects the viewport, tools, inspector and panels to the session."""

import time
from functools import partial
from typing import Any, ClassVar, override

from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QWidget

from engine.core import limits
from engine.models.ising.layouts import LatticeLayout
from engine.models.ising.samplers import SamplerKind
from engine.runtime.edits import SetValue
from engine.runtime.scene import PresentationSettings
from engine.runtime.worker import Frame
from engine.scenes.ising.analysis import DIAGNOSTIC_SWEEP_COUNT, MAX_EXACT_VIEW_SPINS
from engine.scenes.ising.snapshot import IsingSnapshot
from engine.scenes.ising.state import IsingState
from engine.scenes.ising.topology_edits import DeleteBond, DeleteSpin
from engine.scenes.ising.view import IsingView
from gui import text
from gui.session import Session
from gui.widgets.banner import Banner
from gui.widgets.layout import (
    create_action,
    create_button,
    create_column,
    create_group,
    create_row,
    create_tool_button,
)
from gui.workspaces.base import Workspace
from gui.workspaces.ising.annealing_panel import AnnealingPanel
from gui.workspaces.ising.energy_panels import EnergyTermsPanel, HistoryPanel
from gui.workspaces.ising.exact_panel import ExactPanel
from gui.workspaces.ising.hysteresis_panel import HysteresisPanel
from gui.workspaces.ising.inspector import IsingInspector
from gui.workspaces.ising.rounding import round_significant
from gui.workspaces.ising.scan_panel import ScanPanel
from gui.workspaces.ising.slow_motion_panel import SlowMotionPanel
from gui.workspaces.ising.tools import Tool, ToolController
from gui.workspaces.ising.viewport import HitTarget, IsingViewport

_TOOL_SPECS = {
    Tool.EDIT: (
        "Edit",
        "Click an atom to flip it; drag a bond, or click it and type",
        "E",
        "cursor-default-outline",
    ),
    Tool.BUILD: (
        "Build",
        "Click to add an atom; drag from one atom to another to join them",
        "B",
        "vector-polyline-plus",
    ),
    Tool.WEIGHTS: ("Weights", "Paint a weight over the bonds", "W", "vector-line"),
    Tool.UP: ("Up", "Paint atoms up", "U", "arrow-up-bold"),
    Tool.DOWN: ("Down", "Paint atoms down", "D", "arrow-down-bold"),
    Tool.CLAMP: ("Pin", "Clamp atoms as they are; the right button frees them", "P", "pin-outline"),
}
_SLOW_MOTION_PANEL = "slow-motion"
_EXPERIMENT_PANELS = ("scan", "hysteresis")
_MAX_SPINS_BY_PANEL = {_SLOW_MOTION_PANEL: limits.MAX_SLOW_MOTION_SPINS, "exact": MAX_EXACT_VIEW_SPINS}
_ZOOM_STEP = 1.6
_MIN_SPEED_AFTER_SLOW_MOTION = 5  # sweeps per second, for a scene that opened in slow motion
_RATE_INTERVAL_SECONDS = 1
_MIXING_WARNING = (
    f"Stuck behind an energy barrier: trial runs of {DIAGNOSTIC_SWEEP_COUNT:,} sweeps from different starts "
    "disagree, so this run shows only part of the distribution."
)


class IsingWorkspace(Workspace):
    """The workspace for lattices and graphs, and the base class of those for other spin networks.

    A subclass customizes it through `panel_types`, `tool_specs`, `viewport_type`, `inspector_type`,
    `create_main_area`, `get_available_tools` and `is_panel_available`.

    Attributes:
        tool_specs: The label, tooltip, shortcut and icon name of each tool.
    """

    settings_name = "SpinWorkspace"  # the key of the saved splitter sizes
    step_name = "sweep"
    max_speed = 100_000
    help_text = (
        "Each atom points up or down. A positive bond (solid red) lines its two atoms up, and a negative one "
        "(dashed blue) opposes them. Heat shakes them. A sweep gives every atom one chance to flip.\n\n"
        "Edit: click an atom to flip it; right-click selects it without flipping. Drag a bond up or down, or "
        "click it and type its weight. In a network, drag an atom to move it.\n\n"
        "Build, in a network: click to add an atom, and drag between atoms to join them. "
        "Delete removes the selection.\n\n"
        "Weights, Up, Down and Pin are brushes. A green frame marks a pinned (clamped) atom.\n\n"
        "Scroll to zoom, and drag the background, or with the middle button, to pan. Space plays and pauses."
    )
    panel_types: ClassVar[dict[str, Any]] = {
        "history": HistoryPanel,
        "terms": EnergyTermsPanel,
        _SLOW_MOTION_PANEL: SlowMotionPanel,
        "exact": ExactPanel,
        "annealing": AnnealingPanel,
        "scan": ScanPanel,
        "hysteresis": HysteresisPanel,
    }
    tool_specs: ClassVar[dict[Tool, tuple[str, str, str, str]]] = _TOOL_SPECS
    viewport_type: ClassVar[type[IsingViewport]] = IsingViewport
    inspector_type: ClassVar[type[IsingInspector]] = IsingInspector
    viewport: IsingViewport

    def __init__(self, parent: QWidget, session: Session, presentation: PresentationSettings) -> None:
        super().__init__(parent, session, presentation)
        self._is_slow_motion = self.panel_name == _SLOW_MOTION_PANEL
        self._previous_speed: float | None = None
        self._rate_start_time = time.perf_counter()
        self._rate_start_update_count = 0
        self._rate_text = ""

        self.viewport = self.viewport_type()
        self.inspector = self.inspector_type(self)
        self.tool_controller = ToolController(session, self.viewport, self.inspector.get_brush_settings)
        # A scene with a hint is instructional, so it hides the experiment panels unless it opens on one.
        shows_experiments = presentation.panel in _EXPERIMENT_PANELS or not presentation.hint
        self.inspector.model_card.experiments_checkbox.setChecked(shows_experiments)
        self.tool_actions = self.add_tools(self.select_tool, self.tool_specs)
        self._add_zoom_controls()
        self.mixing_banner = self._create_mixing_banner()
        self.build_layout(
            self.create_main_area(self.viewport), create_group(self.inspector, self.mixing_banner)
        )
        self.select_tool(Tool.EDIT)
        self._connect_signals()

    def create_main_area(self, viewport: IsingViewport) -> QWidget:
        """Return the widget above the panels. A subclass overrides this to add widgets beside `viewport`."""
        return viewport

    def get_available_tools(self, snapshot: IsingSnapshot) -> set[Tool]:
        if isinstance(snapshot.layout, LatticeLayout):
            return set(Tool) - {Tool.BUILD}
        if self.viewport.diagram:
            return {Tool.EDIT, Tool.CLAMP, Tool.BUILD}
        return {Tool.EDIT, Tool.CLAMP}

    def is_panel_available(self, name: str, snapshot: IsingSnapshot) -> bool:
        if name in _EXPERIMENT_PANELS:
            return self.inspector.model_card.experiments_checkbox.isChecked() or name == self.panel_name
        if name in _MAX_SPINS_BY_PANEL:
            return snapshot.layout.spin_count <= _MAX_SPINS_BY_PANEL[name]
        return True

    def select_tool(self, tool: Tool) -> None:
        self.tool_controller.tool = tool
        self.viewport.brush_cursor = None
        self.tool_actions[tool].setChecked(True)
        self.inspector.show_tool(tool, self.tool_controller.is_brush_active)
        _, tooltip, _, _ = self.tool_specs[tool]
        self.hint_changed.emit("" if tool is Tool.EDIT else f"{tooltip}.")
        self.select_target(None)
        self.send_view()

    def select_target(self, target: HitTarget | None) -> None:
        self.viewport.selected_target = target
        if self.viewport.snapshot:
            self.inspector.selection_card.show_selection(self.viewport.snapshot, target)
        self.viewport.update()

    @override
    def create_view(self) -> IsingView:
        viewport = self.viewport
        left, top = viewport.to_world(QPointF(0, 0))
        right, bottom = viewport.to_world(QPointF(viewport.width(), viewport.height()))
        return IsingView(
            region=(left, top, right, bottom),
            scale=viewport.scale,
            show_weights=self.tool_controller.tool is Tool.WEIGHTS,
            show_exact=self.panel_name == "exact",
            slow_motion=self.panel_name == _SLOW_MOTION_PANEL,
            panel=self.panel_name,
            layer=viewport.layer_index,
            show_clusters=self.inspector.observables_card.cluster_checkbox.isChecked(),
        )

    @override
    def show_snapshot(self, snapshot: IsingSnapshot) -> None:
        self.viewport.show_snapshot(snapshot)
        self.inspector.show_snapshot(snapshot, self.session.is_synchronized)
        self._update_available_tools(snapshot)
        self._update_available_panels()
        self._update_highlights()
        self.tempering_button.setVisible(snapshot.sampler_kind is not SamplerKind.TEMPERING)
        is_mixing_poorly = snapshot.chains_disagree and snapshot.sweep_count > 0
        self.mixing_banner.show_message(_MIXING_WARNING if is_mixing_poorly else "")

    @override
    def format_progress(self, frame: Frame) -> str:
        self._measure_update_rate(frame)
        status = self._rate_text if frame.is_playing else "paused"
        return f"   Sweep {frame.snapshot.sweep_count:,}     {status}"

    def _add_zoom_controls(self) -> None:
        """Create the zoom actions, and overlay their buttons on the viewport's top right corner."""
        viewport = self.viewport
        zoom_in = partial(viewport.zoom, _ZOOM_STEP)
        zoom_out = partial(viewport.zoom, 1 / _ZOOM_STEP)
        self.view_actions = [
            create_action(self, "Zoom &in", "Zoom in", zoom_in, "Ctrl+=", "magnify-plus-outline"),
            create_action(self, "Zoom &out", "Zoom out", zoom_out, "Ctrl+-", "magnify-minus-outline"),
            create_action(
                self, "Show it &all", "Show it all", viewport.zoom_to_fit, "Ctrl+0", "fit-to-screen-outline"
            ),
        ]
        buttons = create_group(*map(create_tool_button, self.view_actions))
        buttons.setObjectName("card")
        buttons.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        buttons.setCursor(Qt.CursorShape.ArrowCursor)
        viewport.setLayout(create_row(None, create_column(buttons, None), margins=(4, 4, 4, 4)))

    def _create_mixing_banner(self) -> Banner:
        """Create the warning that the chain is not mixing, with a button for each remedy."""
        self.tempering_button = create_button(
            "Use tempering",
            "Run hotter copies alongside, and swap states with them",
            lambda: self.inspector.model_card.set_sampler(SamplerKind.TEMPERING),
        )
        self.raise_temperature_button = create_button(
            "Warm it up", "Raise the temperature until every atom can flip", self._raise_temperature
        )
        return Banner("warning", self.tempering_button, self.raise_temperature_button)

    def _connect_signals(self) -> None:
        inspector = self.inspector
        self.viewport.view_changed.connect(self.send_view)
        self.tool_controller.selection_requested.connect(self.select_target)
        self.tool_controller.deletion_requested.connect(self._delete_selection)
        self.tool_controller.hover_text_changed.connect(self.hover_text_changed)
        inspector.layer_changed.connect(self._show_layer)
        inspector.selection_card.deletion_requested.connect(self._delete_selection)
        inspector.observables_card.highlights_changed.connect(self._update_highlights)
        inspector.observables_card.clusters_toggled.connect(self.send_view)
        inspector.model_card.experiments_toggled.connect(self._update_available_panels)
        self.tabs.currentChanged.connect(self._update_highlights)
        self.tabs.currentChanged.connect(self._update_slow_motion_speed)

    def _delete_selection(self) -> None:
        target = self.viewport.selected_target
        if target is None:
            return
        edit = DeleteBond(target.element_index) if target.is_bond else DeleteSpin(target.element_index)
        self.session.apply_edit(edit)
        self.viewport.hovered_target = None
        self.select_target(None)

    def _show_layer(self, layer_index: int) -> None:
        self.viewport.layer_index = layer_index
        self.send_view()

    def _update_available_tools(self, snapshot: IsingSnapshot) -> None:
        available_tools = self.get_available_tools(snapshot)
        for tool, action in self.tool_actions.items():
            action.setVisible(tool in available_tools)
        if not self.tool_actions[self.tool_controller.tool].isVisible():
            self.select_tool(Tool.EDIT)

    def _update_available_panels(self) -> None:
        for name in self.panel_types:
            self.set_panel_available(name, self.is_panel_available(name, self.snapshot))

    def _update_highlights(self) -> None:
        card = self.inspector.observables_card
        viewport = self.viewport
        viewport.show_bond_energies = card.is_energy_hovered
        viewport.show_frustration = (
            card.is_energy_hovered or self.panel_name == "terms" or card.frustration_checkbox.isChecked()
        )
        viewport.show_last_update = self.panel_name == _SLOW_MOTION_PANEL
        viewport.update()

    def _update_slow_motion_speed(self) -> None:
        """Run at one update per second while the slow-motion panel is open, then restore the speed."""
        frame = self.session.frame
        is_slow_motion = self.panel_name == _SLOW_MOTION_PANEL
        if frame is None or is_slow_motion == self._is_slow_motion:
            return
        self._is_slow_motion = is_slow_motion
        normal_speed = self._previous_speed or max(frame.speed, _MIN_SPEED_AFTER_SLOW_MOTION)
        speed = frame.min_step if is_slow_motion else normal_speed
        self._previous_speed = frame.speed
        self.session.post(lambda runner: runner.set_speed(speed))

    def _measure_update_rate(self, frame: Frame) -> None:
        """Refresh `_rate_text` once per interval. A paused frame restarts the measurement."""
        now = time.perf_counter()
        elapsed_seconds = now - self._rate_start_time
        if frame.is_playing and elapsed_seconds <= _RATE_INTERVAL_SECONDS:
            return
        update_count = frame.snapshot.update_count
        if frame.is_playing:
            rate = (update_count - self._rate_start_update_count) / elapsed_seconds
            self._rate_text = f"Updates a second: {text.format_si(round(rate, 1))}"
        else:
            self._rate_text = ""
        self._rate_start_time = now
        self._rate_start_update_count = update_count

    def _raise_temperature(self) -> None:
        snapshot: IsingSnapshot = self.snapshot
        temperature = max(snapshot.energy_scales.strong / 3, 2 * snapshot.temperature)
        self.session.apply_edit(
            SetValue(IsingState.temperature, round_significant(temperature, 2)), "Change temperature"
        )


WORKSPACE = IsingWorkspace
