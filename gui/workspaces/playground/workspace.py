"""Connects the playground's network diagram, decision map, inspector and panels to its simulation."""

import time
from functools import partial
from pathlib import Path
from typing import ClassVar, override

from PySide6.QtWidgets import QFileDialog, QWidget

from engine.models.mlp.model import Activation
from engine.models.playground.dataset import DEFAULT_CLASS_NAMES, TabularDataset
from engine.models.playground.problem import FEATURES
from engine.runtime.edits import Edit
from engine.runtime.runner import SceneRunner
from engine.runtime.scene import PresentationSettings
from engine.runtime.worker import Frame
from engine.scenes.playground.edits import (
    AddPoint,
    ChangeSettings,
    ErasePoints,
    ResizeLayer,
    SetWeight,
    UseTable,
)
from engine.scenes.playground.evaluation import UnitIndex
from engine.scenes.playground.simulation import PlaygroundSimulation
from engine.scenes.playground.snapshot import PlaygroundSnapshot, PlaygroundView
from engine.scenes.playground.state import PlaygroundState
from engine.scenes.playground.table import read_tabular_dataset
from engine.scenes.playground.table_options import AmbiguousTableError, TableOptions
from gui import theme
from gui.session import Session
from gui.widgets.choice_dialog import prompt_choice
from gui.widgets.layout import create_action, create_card, create_column, create_row
from gui.workspaces.base import Panel, Workspace
from gui.workspaces.playground.decision_map import DecisionMap
from gui.workspaces.playground.inspector import PlaygroundInspector
from gui.workspaces.playground.legend import MapLegend
from gui.workspaces.playground.markers import get_class_color
from gui.workspaces.playground.network_layout import NetworkElement
from gui.workspaces.playground.network_view import NetworkView
from gui.workspaces.playground.panels.learning_curves import LearningCurvePanel
from gui.workspaces.playground.panels.loss_surface import LossSurfacePanel
from gui.workspaces.playground.panels.update_trace import UpdateTracePanel
from gui.workspaces.playground.panels.weights import WeightsPanel
from gui.workspaces.playground.text import format_hint, get_unit_name

_ERASER_TOOL = -1  # every other tool is the label of the points that it adds
_ERASER_RADIUS = 0.045  # as a fraction of the map's side
_CLASS_ICON_NAMES = ("circle", "rhombus", "triangle")
_SLOW_MOTION_PHASES_PER_SECOND = 0.6
_MIN_NORMAL_SPEED = 20  # epochs per second, for a scene that opens in slow motion
_SCORE_INTERVAL_SECONDS = 0.1  # digits that change faster cannot be read


class PlaygroundWorkspace(Workspace):
    step_name = "epoch"
    max_speed = 3000
    help_text = (
        "The map shows the examples, and the net's answer everywhere. Each square in the net shows what one neuron "
        "responds to, over the same plane; point at one to see it large. Red wires are positive weights, and dashed "
        "blue ones negative.\n\n"
        "Drag a wire up or down to change its weight, or click it and type; a neuron gives its bias. Click an input "
        "to switch it on or off. Click on the map to add points, or drop a table on the window.\n\n"
        "Slow motion follows one example: its values go forward, its errors come back, and the weights move. Step "
        "then takes one layer at a time.\n\n"
        "Reset returns to the same starting weights, so that settings can be compared fairly."
    )
    panel_types: ClassVar[dict[str, type[Panel]]] = {
        "loss": LearningCurvePanel,
        "path": LossSurfacePanel,
        "weights": WeightsPanel,
        "slow-motion": UpdateTracePanel,
    }

    def __init__(self, parent: QWidget, session: Session, presentation: PresentationSettings) -> None:
        super().__init__(parent, session, presentation)
        self._current_tool = 0
        self._normal_speed = max(presentation.speed, _MIN_NORMAL_SPEED)
        self._last_score_time = 0.0
        self._settings_command_count: int | None = None
        self._loss_surface_panel: LossSurfacePanel | None = None
        self.panel_created.connect(self._on_panel_created)
        self._create_actions()

        self.network_view = NetworkView()
        self.network_view.hover_text_changed.connect(self.hover_text_changed)
        self.network_view.hover_changed.connect(self.send_view)
        self.network_view.element_selected.connect(self._on_element_selected)
        self.network_view.value_changed.connect(self._on_weight_changed)
        self.network_view.layer_resize_requested.connect(self._on_layer_resize_requested)
        self.network_view.activation_selected.connect(self._on_activation_selected)

        self.map_view = DecisionMap()
        self.map_view.hover_text_changed.connect(self.hover_text_changed)
        self.map_view.brush_applied.connect(self._on_brush_applied)

        self._legend = MapLegend()
        map_column = create_column(self._legend, (self.map_view, 1), spacing=0)
        self.viewport = create_card(create_row((self.network_view, 14), (map_column, 11)))
        self.inspector = PlaygroundInspector(self)
        self.build_layout(self.viewport, self.inspector)

    def apply_edit(self, edit: Edit[PlaygroundState], gesture: object = None) -> None:
        """Apply `edit`. If training had stopped by itself, resume it when there is a new run or problem."""

        def apply_and_resume(runner: SceneRunner) -> None:
            simulation: PlaygroundSimulation = runner.simulation
            previous_run = simulation.training_run
            previous_problem = simulation.problem
            was_finished = simulation.is_finished
            phases_per_second = runner.speed / simulation.min_step
            runner.history.apply(edit, gesture=gesture)
            if simulation.is_slow_motion:  # the number of phases in an epoch may have changed
                runner.set_speed(phases_per_second * simulation.min_step)
            has_new_task = (
                simulation.training_run is not previous_run or simulation.problem is not previous_problem
            )
            if was_finished and has_new_task:
                runner.set_playing(True)

        self.session.post(apply_and_resume)

    def prompt_for_table(self) -> None:
        file_name, _ = QFileDialog.getOpenFileName(self, "Open a table: numbers, and a column of classes")
        if file_name:
            self._load_table(Path(file_name), TableOptions())

    @override
    def handle_dropped_files(self, paths: list[Path]) -> bool:
        self._load_table(paths[0], TableOptions())
        return True

    @override
    def create_view(self) -> PlaygroundView:
        selected_unit = None
        element: NetworkElement | None = self.network_view.hovered_element
        if element and element.is_unit:
            selected_unit = UnitIndex(element.layer_index, element.unit_index)
            self.map_view.unit_caption = (
                f"what {get_unit_name(self.snapshot.problem, *selected_unit)} responds to"
            )
        loss_surface_size = None
        if self._loss_surface_panel and self.panel_name == "path":
            loss_surface_size = self._loss_surface_panel.map_view.pixel_size
        return PlaygroundView(selected_unit, loss_surface_size)

    @override
    def show_frame(self, frame: Frame) -> None:
        super().show_frame(frame)
        snapshot: PlaygroundSnapshot = frame.snapshot
        now = time.perf_counter()
        is_training_fast = frame.is_playing and not snapshot.is_slow_motion
        if not is_training_fast or now > self._last_score_time + _SCORE_INTERVAL_SECONDS:
            self._last_score_time = now
            self.inspector.score_card.show_scores(snapshot.evaluation.scores)

        if not self.session.is_synchronized:
            return  # the snapshot predates the user's latest input
        self.slow_motion_action.setChecked(snapshot.is_slow_motion)
        if frame.executed_command_count != self._settings_command_count:  # only commands change the settings
            self._settings_command_count = frame.executed_command_count
            self.inspector.show_settings(snapshot)

    @override
    def show_snapshot(self, snapshot: PlaygroundSnapshot) -> None:
        self.substep_name = "stage" if snapshot.is_slow_motion else "update"
        self.network_view.show_snapshot(snapshot)
        self.map_view.show_snapshot(snapshot)
        self._legend.show_problem(snapshot.problem)
        self.update_hint(format_hint(snapshot))

    @override
    def format_progress(self, frame: Frame) -> str:
        snapshot: PlaygroundSnapshot = frame.snapshot
        architecture = "-".join(str(size) for size in snapshot.problem.layer_sizes)
        suffix = "" if frame.is_playing else "     paused"
        return f"   Epoch {snapshot.epoch:,}     a {architecture} net{suffix}"

    def _create_actions(self) -> None:
        self.slow_motion_action = create_action(
            self,
            "Slow motion",
            "Follow one example forward and back",
            self._on_slow_motion_toggled,
            "S",
            "tortoise",
        )
        self.slow_motion_action.setCheckable(True)
        self.tools.append(self.slow_motion_action)

        tools = {}
        for label, class_name in enumerate(DEFAULT_CLASS_NAMES):
            tooltip = f"Click or drag on the map to add {class_name.lower()} points"
            tools[label] = (class_name, tooltip, str(label + 1), _CLASS_ICON_NAMES[label])
        tools[_ERASER_TOOL] = ("Erase", "Rub points off the map, as the right button does", "E", "eraser")
        tool_actions = self.add_tools(self._on_tool_selected, tools)
        tool_actions[self._current_tool].setChecked(True)
        for label, icon_name in enumerate(_CLASS_ICON_NAMES):
            tool_actions[label].setIcon(theme.get_icon(icon_name, get_class_color(label)))

        self.file_actions.append(
            create_action(self, "Open a &table…", "Learn from a table of your own", self.prompt_for_table)
        )

    def _load_table(self, path: Path, options: TableOptions) -> None:
        """Read a table on the loader thread. If it is ambiguous, ask the user, and read it again."""

        def read_table(report_progress: object) -> TabularDataset | AmbiguousTableError:
            try:
                return read_tabular_dataset(path, options)
            except AmbiguousTableError as error:
                return error  # if it were raised, the session would only display it

        def handle_result(result: TabularDataset | AmbiguousTableError) -> None:
            if isinstance(result, TabularDataset):
                self.apply_edit(UseTable(result))
                return
            callbacks = {
                text: partial(self._load_table, path, choice) for text, choice in result.choices.items()
            }
            prompt_choice(
                self.viewport, "Open a table", f"{result.description}. How should it be read?", callbacks
            )

        self.session.read_async(f"Reading {path.name}", read_table, handle_result)

    def _on_panel_created(self, panel: QWidget) -> None:
        if isinstance(panel, LossSurfacePanel):
            self._loss_surface_panel = panel

    def _on_tool_selected(self, tool: int) -> None:
        self._current_tool = tool

    def _on_slow_motion_toggled(self) -> None:
        is_enabled = self.slow_motion_action.isChecked()
        frame = self.session.frame
        if is_enabled and frame and frame.speed >= 1:  # a lower speed is probably left over from slow motion
            self._normal_speed = frame.speed
        normal_speed = self._normal_speed

        def set_slow_motion(runner: SceneRunner) -> None:
            simulation: PlaygroundSimulation = runner.simulation
            simulation.set_slow_motion(is_enabled)
            runner.set_speed(
                _SLOW_MOTION_PHASES_PER_SECOND * simulation.min_step if is_enabled else normal_speed
            )
            runner.set_playing(True)

        self.session.post(set_slow_motion)
        if is_enabled:
            self.open_panel("slow-motion")
        elif self.panel_name == "slow-motion":
            self.open_panel("loss")

    def _on_element_selected(self, element: NetworkElement) -> None:
        """Toggle a feature, unless it is the only one that is selected."""
        snapshot: PlaygroundSnapshot = self.snapshot
        if element.layer_index != 0 or not snapshot.problem.is_two_dimensional:
            return
        toggled_feature = list(FEATURES)[element.unit_index]
        selected_features = set(snapshot.problem.features) ^ {toggled_feature}
        if selected_features:
            features = [feature for feature in FEATURES if feature in selected_features]
            self.apply_edit(ChangeSettings({"features": features}))

    def _on_weight_changed(self, element: NetworkElement, value: float, gesture: object) -> None:
        edit = SetWeight(element.layer_index, element.unit_index, element.source_index, value)
        self.session.apply_edit(edit, gesture=gesture)

    def _on_layer_resize_requested(self, layer_index: int, delta: int) -> None:
        self.apply_edit(ResizeLayer(layer_index, delta))

    def _on_activation_selected(self, layer_index: int, activation: Activation) -> None:
        snapshot: PlaygroundSnapshot = self.snapshot
        names = [function.value for function in snapshot.settings.hidden_activations]
        if layer_index > len(names):
            return  # the layer was removed while its menu was open
        names[layer_index - 1] = activation.value
        is_uniform = len(set(names)) == 1
        self.apply_edit(ChangeSettings({"activation": activation.value if is_uniform else names}))

    def _on_brush_applied(
        self, position: tuple[float, float], is_right_button: bool, gesture: object
    ) -> None:
        if is_right_button or self._current_tool == _ERASER_TOOL:
            self.apply_edit(ErasePoints(position, _ERASER_RADIUS), gesture)
        else:
            self.apply_edit(AddPoint(position, self._current_tool), gesture)


WORKSPACE = PlaygroundWorkspace
