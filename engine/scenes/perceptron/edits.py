"""Undoable changes to the perceptron scene."""

from dataclasses import dataclass
from typing import Self, override

import numpy as np
from numpy.typing import NDArray

from engine.models.perceptron.circuit import NeuronParameters
from engine.models.perceptron.gates import GATE_NEURONS, SeparableGate, TruthValues
from engine.models.perceptron.neuron import Neuron
from engine.runtime.edits import Edit, RestoreState
from engine.scenes.perceptron.state import PerceptronState

_IDENTITY_NEURONS = (Neuron(1, 0, 0.5), Neuron(0, 1, 0.5))  # they output x1 and x2


@dataclass
class _CircuitMemento:
    """Some fields of the circuit. The others are left out, so that undoing an edit does not undo training."""

    values_by_key: dict[str, object]
    initial_neurons: tuple[NeuronParameters, ...]
    nbytes = 0

    def capture(self, state: PerceptronState) -> Self:
        current_values = state.circuit.model_dump()
        return type(self)({key: current_values[key] for key in self.values_by_key}, state.initial_neurons)

    def restore(self, state: PerceptronState) -> None:
        state.circuit = state.circuit.with_values(self.values_by_key)
        state.initial_neurons = self.initial_neurons
        state.last_update = None
        state.first_comparable_step = state.step_count + 1


@dataclass
class _TrainingMemento:
    neurons: tuple[NeuronParameters, ...]
    step_count: int
    curve_points: NDArray[np.float64]

    @property
    def nbytes(self) -> int:
        return self.curve_points.nbytes

    def capture(self, state: PerceptronState) -> Self:
        return type(self)(state.circuit.neurons, state.step_count, state.curve.points)

    def restore(self, state: PerceptronState) -> None:
        state.circuit = state.circuit.with_neurons(self.neurons)
        state.step_count = self.step_count
        state.first_comparable_step = self.step_count
        state.curve.points = self.curve_points
        state.last_update = None


@dataclass
class SetTargets(Edit[PerceptronState]):
    targets: TruthValues
    label = "Change the gate"
    marks_modified = False

    @override
    def apply(self, state: PerceptronState) -> Edit[PerceptronState] | None:
        return _change_circuit(state, "wanted", self.targets)


@dataclass
class SetLearningRate(Edit[PerceptronState]):
    learning_rate: float
    label = "Change the rate"
    marks_modified = False

    @override
    def apply(self, state: PerceptronState) -> Edit[PerceptronState] | None:
        return _change_circuit(state, "rate", self.learning_rate)


@dataclass
class SetNeuron(Edit[PerceptronState]):
    """Assign some parameters of one neuron. `parameters` is keyed by the field names of `Neuron`."""

    neuron_index: int
    parameters: dict[str, float]
    label = "Change a neuron"
    marks_modified = False

    @override
    def apply(self, state: PerceptronState) -> Edit[PerceptronState] | None:
        neurons = list(state.truth_table.neurons)
        if self.neuron_index >= len(neurons):
            return None  # the hidden layer was removed while this edit was queued
        neurons[self.neuron_index] = neurons[self.neuron_index]._replace(**self.parameters)
        return _change_circuit(state, "neurons", neurons)


@dataclass
class SetHiddenLayer(Edit[PerceptronState]):
    """Add or remove the hidden neurons. New ones pass their inputs through, so that the outputs do not change."""

    is_enabled: bool
    label = "Change the layers"
    marks_modified = False

    @override
    def apply(self, state: PerceptronState) -> Edit[PerceptronState] | None:
        hidden_neurons = _IDENTITY_NEURONS if self.is_enabled else ()
        return _change_circuit(state, "neurons", [*hidden_neurons, state.circuit.neurons[-1]])


def create_gate_edit(neuron_index: int, gate: SeparableGate) -> SetNeuron:
    """Return the edit that makes one neuron compute `gate`."""
    return SetNeuron(neuron_index, GATE_NEURONS[gate]._asdict())


def create_reset_edit(state: PerceptronState) -> Edit[PerceptronState]:
    """Return the edit that restores the initial neurons and clears the training history."""
    memento = _TrainingMemento(state.initial_neurons, step_count=0, curve_points=state.curve.points[:0])
    return RestoreState(memento, "Reset", marks_modified=False)


def _change_circuit(state: PerceptronState, key: str, value: object) -> Edit[PerceptronState] | None:
    """Validate and assign the field of `Circuit` that has the archive key `key`, and return the inverse edit."""
    circuit = state.circuit.with_values({key: value})
    if circuit == state.circuit:
        return None
    initial_neurons = circuit.neurons if key == "neurons" else state.initial_neurons
    return RestoreState(_CircuitMemento({key: value}, initial_neurons), marks_modified=False).apply(state)
