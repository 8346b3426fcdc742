"""The `[model]` table of a perceptron scene file."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from engine.core.schema import StrictModel, validate_model
from engine.models.perceptron.circuit import Circuit, LearningRate, NeuronParameters
from engine.models.perceptron.gates import GATE_NEURONS, GATE_OUTPUTS, Bit, Gate, SeparableGate
from engine.scenes.perceptron.simulation import PerceptronSimulation

_NeuronSpec = SeparableGate | NeuronParameters


class _PerceptronSpec(StrictModel):
    """A neuron is given by its parameters, or by the name of the gate that it computes.

    Attributes:
        gate: The targets, as a gate's name or as four outputs.
        output_neuron: Drawn from the seed if it is omitted.
    """

    kind: str
    gate: Gate | tuple[Bit, Bit, Bit, Bit] = "and"
    output_neuron: Annotated[_NeuronSpec | None, Field(alias="neuron")] = None
    hidden_neurons: Annotated[tuple[_NeuronSpec, _NeuronSpec] | None, Field(alias="hidden")] = None
    learning_rate: Annotated[LearningRate, Field(alias="rate")] = 0.1


def build_perceptron(model_table: dict[str, Any], seed: int, base_directory: Path) -> PerceptronSimulation:
    spec = validate_model(_PerceptronSpec, model_table, "model")
    output_neuron = spec.output_neuron or _create_random_neuron(seed)
    hidden_neurons = spec.hidden_neurons or ()
    circuit = Circuit(
        neurons=tuple(_resolve_neuron(neuron) for neuron in (*hidden_neurons, output_neuron)),
        targets=GATE_OUTPUTS[spec.gate] if isinstance(spec.gate, str) else spec.gate,
        learning_rate=spec.learning_rate,
    )
    return PerceptronSimulation(circuit, seed)


def to_spec(simulation: PerceptronSimulation, archive_name: str) -> dict[str, Any]:
    """Return the `[model]` table that rebuilds the current circuit."""
    circuit = simulation.circuit
    *hidden_neurons, output_neuron = [list(parameters) for parameters in circuit.neurons]
    model_table: dict[str, Any] = {
        "kind": "perceptron",
        "gate": simulation.gate or list(circuit.targets),
        "neuron": output_neuron,
    }
    if hidden_neurons:
        model_table["hidden"] = hidden_neurons
    model_table["rate"] = circuit.learning_rate
    return model_table


def get_reproduce_command(simulation: PerceptronSimulation, scene_name: str) -> list[str]:
    return [scene_name]


def _create_random_neuron(seed: int) -> NeuronParameters:
    w1, w2, threshold = np.random.default_rng(seed).uniform(-1, 1, 3).round(2).tolist()
    return w1, w2, threshold


def _resolve_neuron(neuron: _NeuronSpec) -> NeuronParameters:
    return GATE_NEURONS[neuron] if isinstance(neuron, str) else neuron


SIMULATION = PerceptronSimulation
BUILDERS = {"perceptron": build_perceptron}
