"""Connects the perceptron's diagram, planes, inspector and panels to its simulation."""

from typing import ClassVar, override

from PySide6.QtWidgets import QWidget

from engine.models.perceptron.gates import ROW_COUNT
from engine.models.perceptron.neuron import Neuron
from engine.runtime.scene import PresentationSettings
from engine.runtime.worker import Frame
from engine.scenes.perceptron.edits import SetNeuron, SetTargets
from engine.scenes.perceptron.snapshot import PerceptronSnapshot
from gui.session import Session
from gui.widgets.layout import create_card, create_row
from gui.workspaces.base import Panel, Workspace
from gui.workspaces.perceptron.diagram import CircuitDiagram, Parameter
from gui.workspaces.perceptron.inspector import PerceptronInspector
from gui.workspaces.perceptron.panels import LearningCurvePanel, TruthTablePanel
from gui.workspaces.perceptron.plane import GatePlane


class PerceptronWorkspace(Workspace):
    step_name = "step"
    max_speed = 200
    help_text = (
        "A perceptron fires if w₁x₁ + w₂x₂ is above its threshold, so it parts the plane of its inputs with a "
        "line. The arrow points to the side that fires. Each corner shows the answer that is wanted there.\n\n"
        "Drag the line to move it, and a round handle to turn it. Drag a weight or the threshold up and down, or "
        "click it and type. Click a corner to change what is wanted.\n\n"
        "Play and Step use the perceptron rule: after a wrong row, each weight moves by rate × miss × input, and "
        "the threshold by −rate × miss. It trains only the output neuron, since nothing says what a hidden one "
        "should have answered."
    )
    panel_types: ClassVar[dict[str, type[Panel]]] = {
        "truth-table": TruthTablePanel,
        "loss": LearningCurvePanel,
    }

    def __init__(self, parent: QWidget, session: Session, presentation: PresentationSettings) -> None:
        super().__init__(parent, session, presentation)
        self.selected_row = ROW_COUNT - 1
        self._shown_step_count: int | None = None

        self.diagram = CircuitDiagram()
        self.diagram.hover_text_changed.connect(self.hover_text_changed)
        self.diagram.element_selected.connect(self._on_parameter_selected)
        self.diagram.value_changed.connect(self._on_parameter_changed)

        self.input_plane = GatePlane(shows_hidden_space=False)
        self.hidden_plane = GatePlane(shows_hidden_space=True)
        for plane in (self.input_plane, self.hidden_plane):
            plane.hover_text_changed.connect(self.hover_text_changed)
            plane.row_clicked.connect(self.toggle_target)
            plane.boundary_dragged.connect(self._on_boundary_dragged)

        self.inspector = PerceptronInspector(session)
        self.inspector.hover_text_changed.connect(self.hover_text_changed)
        self.inspector.neuron_selected.connect(self._select_neuron)
        self.hidden_layer_checkbox = self.inspector.hidden_layer_checkbox

        self.viewport = create_card(
            create_row((self.diagram, 1), (self.input_plane, 1), (self.hidden_plane, 1))
        )
        self.hidden_plane.hide()
        self.build_layout(self.viewport, self.inspector)

    def select_row(self, row_index: int) -> None:
        self.selected_row = row_index
        self.redraw()
        self.refresh_panel()

    def toggle_target(self, row_index: int) -> None:
        snapshot: PerceptronSnapshot = self.snapshot
        targets = list(snapshot.truth_table.targets)
        targets[row_index] = 1 - targets[row_index]
        self.session.apply_edit(SetTargets(tuple(targets)))

    @override
    def create_view(self) -> None:
        return None

    @override
    def show_snapshot(self, snapshot: PerceptronSnapshot) -> None:
        if snapshot.last_update and snapshot.step_count != self._shown_step_count:
            self.selected_row = snapshot.last_update.row_index
        self._shown_step_count = snapshot.step_count
        self.hidden_plane.setVisible(snapshot.truth_table.hidden_count > 0)
        self.diagram.show_table(snapshot.truth_table, self.selected_row)
        self.input_plane.show_snapshot(snapshot, self.selected_row)
        self.hidden_plane.show_snapshot(snapshot, self.selected_row)
        self.inspector.show_snapshot(snapshot)

    @override
    def format_progress(self, frame: Frame) -> str:
        suffix = "" if frame.is_playing else "     paused"
        return f"   Step {frame.snapshot.step_count:,}{suffix}"

    def _select_neuron(self, neuron_index: int) -> None:
        self.inspector.selected_neuron = neuron_index
        self.redraw()

    def _on_parameter_selected(self, parameter: Parameter) -> None:
        self._select_neuron(parameter.neuron_index)

    def _on_parameter_changed(self, parameter: Parameter, value: float, gesture: object) -> None:
        edit = SetNeuron(parameter.neuron_index, {parameter.parameter_name: value})
        self.session.apply_edit(edit, gesture=gesture)

    def _on_boundary_dragged(self, neuron_index: int, neuron: Neuron, gesture: object) -> None:
        self.inspector.selected_neuron = neuron_index
        self.session.apply_edit(SetNeuron(neuron_index, neuron._asdict()), "Move the line", gesture)


WORKSPACE = PerceptronWorkspace
