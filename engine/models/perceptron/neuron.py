"""A linear threshold unit with two inputs, and the perceptron learning rule."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_DECIMALS = 9  # sums are rounded, so that 0.1 + 0.2 does not exceed a threshold of 0.3


class Neuron(NamedTuple):
    """Outputs 1 if w1 * x1 + w2 * x2 > threshold, and 0 otherwise."""

    w1: float
    w2: float
    threshold: float

    @property
    def weight_norm(self) -> float:
        """The Euclidean norm of the weights, or 0 if they are so small that every weighted sum rounds to 0."""
        norm = math.hypot(self.w1, self.w2)
        return norm if round(2 * norm, _DECIMALS) else 0.0

    def compute_weighted_sums(self, inputs: NDArray[np.number]) -> NDArray[np.float64]:
        """Return w1 * x1 + w2 * x2 for `inputs` of shape (..., 2)."""
        return np.round(inputs @ (self.w1, self.w2), _DECIMALS)

    def predict(self, inputs: NDArray[np.number]) -> NDArray[np.int64]:
        """Return the output, 0 or 1, for `inputs` of shape (..., 2)."""
        return (self.compute_weighted_sums(inputs) > self.threshold).astype(int)


def apply_perceptron_rule(
    neuron: Neuron, inputs: NDArray[np.int64], residual: int, learning_rate: float
) -> Neuron:
    """Return `neuron` after one update: w += learning_rate * residual * x.

    The threshold is updated as the weight of a constant input of -1.

    Args:
        inputs: One example (x1, x2).
        residual: The target minus the output: -1, 0 or 1.
    """
    change = learning_rate * residual * np.array([*inputs, -1])
    return Neuron(*np.round(np.array(neuron) + change, _DECIMALS).tolist())
