"""The data of the perceptron scene."""

from engine.core.curve import Curve
from engine.models.perceptron.circuit import Circuit, PerceptronUpdate, TruthTable
from engine.models.perceptron.gates import ROW_COUNT, Gate, find_gate

CURVE_COLUMN_COUNT = 5
_CURVE_CAPACITY = 200


class PerceptronState:
    """A circuit and its training history.

    Attributes:
        initial_neurons: The neurons that Reset restores: those that were last set by an edit.
        first_comparable_step: The first step of `curve` that was recorded after the latest edit.
        last_update: None until the first step after an edit.
        curve: Rows of (step, error count, w1, w2, threshold), for the output neuron.
    """

    def __init__(self, circuit: Circuit, seed: int) -> None:
        self.circuit = circuit
        self.seed = seed
        self.initial_neurons = circuit.neurons
        self.step_count = 0
        self.first_comparable_step = 0
        self.last_update: PerceptronUpdate | None = None
        self.curve = Curve(CURVE_COLUMN_COUNT, _CURVE_CAPACITY)

    @property
    def truth_table(self) -> TruthTable:
        return TruthTable.from_circuit(self.circuit)

    @property
    def gate(self) -> Gate | None:
        """The gate that the targets define, if it has a name."""
        return find_gate(self.circuit.targets)

    @property
    def accuracy(self) -> float:
        return 1 - self.truth_table.error_count / ROW_COUNT

    @property
    def is_solved(self) -> bool:
        return self.truth_table.error_count == 0

    def find_cycle_length(self) -> int | None:
        """Return the period in steps if training has entered a cycle with errors, and None otherwise.

        The rule is deterministic, so it repeats once it reaches the same row with the same parameters.
        """
        if self.is_solved:
            return None
        points = self.curve.points[self.curve.points[:, 0] >= self.first_comparable_step]
        lags = self.step_count - points[:, 0]
        is_same_row = (lags > 0) & (lags % ROW_COUNT == 0)
        is_same_neuron = (points[:, 2:] == self.circuit.neurons[-1]).all(axis=1)
        periods = lags[is_same_row & is_same_neuron]
        return int(periods.min()) if len(periods) else None
