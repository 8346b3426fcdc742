"""Boolean functions of two inputs."""

from itertools import combinations
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from engine.models.perceptron.neuron import Neuron

Gate = Literal["and", "or", "nand", "nor", "xor", "xnor"]
SeparableGate = Literal["and", "or", "nand", "nor"]
Bit = Literal[0, 1]
type TruthValues = tuple[int, ...]  # one output for each row of INPUT_PAIRS

INPUT_PAIRS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
ROW_COUNT = len(INPUT_PAIRS)

GATE_OUTPUTS: dict[Gate, tuple[Bit, Bit, Bit, Bit]] = {
    "and": (0, 0, 0, 1),
    "or": (0, 1, 1, 1),
    "nand": (1, 1, 1, 0),
    "nor": (1, 0, 0, 0),
    "xor": (0, 1, 1, 0),
    "xnor": (1, 0, 0, 1),
}
GATE_NEURONS: dict[SeparableGate, Neuron] = {
    "and": Neuron(1.0, 1.0, 1.5),
    "or": Neuron(1.0, 1.0, 0.5),
    "nand": Neuron(-1.0, -1.0, -1.5),
    "nor": Neuron(-1.0, -1.0, -0.5),
}


def find_gate(outputs: TruthValues) -> Gate | None:
    """Return the gate that has these outputs, or None if the function has no name here."""
    return next((gate for gate, gate_outputs in GATE_OUTPUTS.items() if gate_outputs == outputs), None)


def find_conflicting_rows(inputs: NDArray[np.int64], targets: TruthValues) -> tuple[int, int] | None:
    """Return the first two rows that have equal inputs and different targets, or None."""
    input_rows = inputs.tolist()
    for first, second in combinations(range(len(targets)), 2):
        if input_rows[first] == input_rows[second] and targets[first] != targets[second]:
            return first, second
    return None


def find_required_gate(inputs: NDArray[np.int64], targets: TruthValues) -> Gate | None:
    """Return the gate that maps `inputs` to `targets`, or None if they do not determine a named gate."""
    target_by_input = dict(zip(map(tuple, inputs.tolist()), targets, strict=True))
    return find_gate(tuple(target for _, target in sorted(target_by_input.items())))


def is_linearly_separable(inputs: NDArray[np.int64], targets: TruthValues) -> bool:
    """Return whether one neuron can map the binary `inputs`, shape (4, 2), to `targets`.

    Of the 16 Boolean functions of two inputs, only XOR and XNOR are not linearly separable.
    """
    if find_conflicting_rows(inputs, targets):
        return False
    return find_required_gate(inputs, targets) not in ("xor", "xnor")
