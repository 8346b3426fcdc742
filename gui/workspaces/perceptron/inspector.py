"""The perceptron's controls: the target gate, one neuron's parameters, and the learning rate."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from engine.models.perceptron.gates import GATE_NEURONS, GATE_OUTPUTS, Gate, SeparableGate, find_gate
from engine.scenes.perceptron.edits import (
    SetHiddenLayer,
    SetLearningRate,
    SetNeuron,
    SetTargets,
    create_gate_edit,
)
from engine.scenes.perceptron.snapshot import PerceptronSnapshot
from gui.session import Session
from gui.widgets.bound_controls import BoundControls
from gui.widgets.control_id import with_control_id
from gui.widgets.layout import (
    ComboBox,
    create_button,
    create_card,
    create_check_box,
    create_column,
    create_label,
    create_row,
)
from gui.workspaces.perceptron.text import get_input_names

_PARAMETER_RANGE = (-2, 2)
_LEARNING_RATE_RANGE = (0.01, 1)
_NEURON_OPTIONS: dict[str, object] = {"Hidden neuron h₁": 0, "Hidden neuron h₂": 1, "Output neuron y": 2}


class PerceptronInspector(QWidget):
    """The sidebar of the perceptron workspace.

    Attributes:
        neuron_selected: Emitted with the index that the user chooses in the neuron combo box.
        selected_neuron: The index of the neuron that the sliders and gate buttons edit.
    """

    hover_text_changed = Signal(str)
    neuron_selected = Signal(int)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.selected_neuron = 0
        self.setLayout(
            create_column(self._create_task_card(), self._create_neuron_card(), self._create_training_card())
        )

    def show_snapshot(self, snapshot: PerceptronSnapshot) -> None:
        table = snapshot.truth_table
        has_hidden_layer = table.hidden_count > 0
        self.selected_neuron = min(self.selected_neuron, len(table.neurons) - 1)
        self.neuron_combo_box.setVisible(has_hidden_layer)
        if not self._session.is_synchronized:
            return  # the snapshot predates the user's latest input
        self._gate_combo_box.show_value(find_gate(table.targets))
        self.hidden_layer_checkbox.setChecked(has_hidden_layer)
        self.neuron_combo_box.show_value(self.selected_neuron)
        self._neuron_controls.show_values(table.neurons[self.selected_neuron]._asdict())
        self._training_controls.show_values({"rate": snapshot.learning_rate})
        first_input, second_input = get_input_names(table, self.selected_neuron)
        self._neuron_controls["w1"].name_label.setText(f"Weight w₁, of {first_input}")
        self._neuron_controls["w2"].name_label.setText(f"Weight w₂, of {second_input}")

    def _create_task_card(self) -> QFrame:
        gate_options: dict[str, object] = {gate.upper(): gate for gate in GATE_OUTPUTS}
        gate_options["Your own"] = None
        self._gate_combo_box = ComboBox(
            gate_options, "The truth table that is wanted", self._on_gate_selected
        )
        self.hidden_layer_checkbox = create_check_box(
            "Two hidden neurons",
            "Put two neurons between the inputs and the output",
            self._on_hidden_layer_toggled,
        )
        gate_row = create_row((create_label("Wanted gate"), 1), (self._gate_combo_box, 1))
        return create_card(gate_row, self.hidden_layer_checkbox)

    def _create_neuron_card(self) -> QFrame:
        self.neuron_combo_box = with_control_id(
            "the neuron to change",
            ComboBox(_NEURON_OPTIONS, "The neuron to change", self.neuron_selected.emit),
        )
        self._neuron_controls = BoundControls(self._on_parameters_changed)
        self.gate_buttons = {gate: self._create_gate_button(gate) for gate in GATE_NEURONS}
        add_slider = self._neuron_controls.add_slider
        return create_card(
            self.neuron_combo_box,
            add_slider("w1", "Weight w₁", "How much the first input counts", _PARAMETER_RANGE),
            add_slider("w2", "Weight w₂", "How much the second input counts", _PARAMETER_RANGE),
            add_slider(
                "threshold", "Threshold", "The neuron fires if its sum is above this", _PARAMETER_RANGE
            ),
            create_label("Or wire it as", "muted"),
            create_row(*self.gate_buttons.values(), spacing=4),
        )

    def _create_gate_button(self, gate: SeparableGate) -> QPushButton:
        name = gate.upper()
        tooltip = f"Give this neuron weights that make it {name}"
        button = create_button(name, tooltip, partial(self._on_gate_button_clicked, gate))
        button.setStyleSheet("padding: 5px 2px")
        return button

    def _create_training_card(self) -> QFrame:
        self._training_controls = BoundControls(self._on_learning_rate_changed)
        rate_slider = self._training_controls.add_slider(
            "rate",
            "Learning rate",
            "How far a mistake moves the weights",
            _LEARNING_RATE_RANGE,
            log_scale=True,
        )
        play_button = create_button(
            "Let the rule learn",
            "Play: show the perceptron rule one row after another",
            self._session.set_playing,
            primary=True,
        )
        return create_card(rate_slider, play_button)

    def _on_gate_selected(self, gate: Gate | None) -> None:
        if gate is None:
            self.hover_text_changed.emit("Click a corner to change what is wanted there")
        else:
            self._session.apply_edit(SetTargets(GATE_OUTPUTS[gate]))

    def _on_hidden_layer_toggled(self, is_checked: bool) -> None:
        self._session.apply_edit(SetHiddenLayer(is_checked))

    def _on_gate_button_clicked(self, gate: SeparableGate) -> None:
        self._session.apply_edit(create_gate_edit(self.selected_neuron, gate))

    def _on_parameters_changed(self, parameters: dict[str, float], gesture: object) -> None:
        self._session.apply_edit(SetNeuron(self.selected_neuron, parameters), gesture=gesture)

    def _on_learning_rate_changed(self, values: dict[str, float], gesture: object) -> None:
        self._session.apply_edit(SetLearningRate(values["rate"]), gesture=gesture)
