"""An output neuron, with or without two hidden neurons, and the truth table that it should compute."""

from typing import Annotated, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from engine.core.schema import StrictModel
from engine.models.perceptron.gates import (
    INPUT_PAIRS,
    Bit,
    Gate,
    TruthValues,
    find_gate,
    is_linearly_separable,
)
from engine.models.perceptron.neuron import Neuron, apply_perceptron_rule

MAX_PARAMETER = 1e6

_Parameter = Annotated[float, Field(ge=-MAX_PARAMETER, le=MAX_PARAMETER)]
NeuronParameters = tuple[_Parameter, _Parameter, _Parameter]  # the fields of Neuron
LearningRate = Annotated[float, Field(gt=0, le=100)]


class Circuit(StrictModel):
    """The neurons' parameters and their training task.

    Attributes:
        neurons: The hidden neurons, if any, followed by the output neuron.
        targets: The expected output for each row of `INPUT_PAIRS`.
    """

    neurons: tuple[NeuronParameters, ...]
    targets: Annotated[tuple[Bit, Bit, Bit, Bit], Field(alias="wanted")]
    learning_rate: Annotated[LearningRate, Field(alias="rate")]

    @model_validator(mode="after")
    def _check_neuron_count(self) -> Self:
        if len(self.neurons) not in (1, 3):
            raise ValueError(
                f"neurons should list 1 neuron, or 2 hidden neurons and the output, not {len(self.neurons)}"
            )
        return self

    def with_neurons(self, neurons: tuple[NeuronParameters, ...]) -> Self:
        """Return a copy with other neurons, which are not validated."""
        return self.model_copy(update={"neurons": neurons})


class TruthTable(NamedTuple):
    """A circuit's values for each row of `INPUT_PAIRS`.

    Attributes:
        features: The output neuron's inputs, shape (4, 2): the hidden outputs, or else `INPUT_PAIRS`.
        weighted_sums: The output neuron's weighted sums, shape (4,).
        outputs: Shape (4,).
    """

    neurons: tuple[Neuron, ...]
    targets: TruthValues
    features: NDArray[np.int64]
    weighted_sums: NDArray[np.float64]
    outputs: NDArray[np.int64]

    @classmethod
    def from_circuit(cls, circuit: Circuit) -> Self:
        neurons = tuple(Neuron(*parameters) for parameters in circuit.neurons)
        *hidden_neurons, output_neuron = neurons
        features = INPUT_PAIRS
        if hidden_neurons:
            features = np.column_stack([neuron.predict(INPUT_PAIRS) for neuron in hidden_neurons])
        weighted_sums = output_neuron.compute_weighted_sums(features)
        return cls(neurons, circuit.targets, features, weighted_sums, output_neuron.predict(features))

    @property
    def hidden_count(self) -> int:
        return len(self.neurons) - 1

    @property
    def error_count(self) -> int:
        return int((self.outputs != self.targets).sum())

    @property
    def is_separable(self) -> bool:
        """Whether some parameters of the output neuron would give every target."""
        return is_linearly_separable(self.features, self.targets)

    def has_hidden_inputs(self, neuron_index: int) -> bool:
        """Return whether a neuron's inputs are the outputs of hidden neurons."""
        return self.hidden_count > 0 and neuron_index == self.hidden_count

    def find_neuron_gate(self, neuron_index: int) -> Gate | None:
        """Return the gate that one neuron computes from its own inputs."""
        return find_gate(tuple(self.neurons[neuron_index].predict(INPUT_PAIRS).tolist()))


class PerceptronUpdate(NamedTuple):
    """One application of the perceptron rule.

    Attributes:
        residual: The target minus the output, before the update.
        previous_neuron: The output neuron before the update.
    """

    row_index: int
    residual: int
    previous_neuron: Neuron


def train_on_row(circuit: Circuit, row_index: int) -> tuple[Circuit, PerceptronUpdate]:
    """Apply the perceptron rule to one row of the truth table, and return the new circuit and the update.

    Only the output neuron is trained, because the rule has no target for a hidden neuron.
    """
    table = TruthTable.from_circuit(circuit)
    residual = int(table.targets[row_index] - table.outputs[row_index])
    previous_neuron = table.neurons[-1]
    neuron = apply_perceptron_rule(
        previous_neuron, table.features[row_index], residual, circuit.learning_rate
    )
    parameters = tuple(np.clip(neuron, -MAX_PARAMETER, MAX_PARAMETER).tolist())
    trained_circuit = circuit.with_neurons((*circuit.neurons[:-1], parameters))
    return trained_circuit, PerceptronUpdate(row_index, residual, previous_neuron)
