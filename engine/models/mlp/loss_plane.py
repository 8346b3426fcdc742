"""A two-dimensional slice of a network's loss function, fitted to its training trajectory."""

import numpy as np
from numpy.typing import NDArray

from engine.core.tasks import Task
from engine.models.mlp.model import MLP
from engine.models.mlp.training import Loss, TrainingConfig, compute_gradient

_FALLBACK_DIRECTION_SCALE = 1e-7
_OVERFLOW_LOSS = 1e30


class LossPlane:
    """The loss at the parameters `origin + (u, v) @ axes`.

    The first axis runs from the trajectory's first parameters to its last, so both lie in the plane exactly.
    The second axis is the principal direction of the trajectory's deviations from that line.

    Args:
        network: Supplies the architecture. It is not modified.
        inputs: Shape (example_count, input_count).
        targets: Shape (example_count, output_count).
        trajectory: Parameter vectors in training order, shape (point_count, parameter_count).

    Attributes:
        origin: The trajectory's last parameters, shape (parameter_count,).
        axes: Orthonormal rows, shape (2, parameter_count).
        path: The trajectory projected onto the plane, shape (point_count, 2).
        explained_fraction: The fraction of the trajectory's squared distance from `origin` that lies in the plane.
    """

    def __init__(
        self,
        network: MLP,
        loss: Loss,
        inputs: NDArray[np.float32],
        targets: NDArray[np.float32],
        trajectory: NDArray[np.float64],
    ) -> None:
        self._network = network.copy()
        self._loss = loss
        self._inputs = inputs
        self._targets = targets
        self.origin = trajectory[-1].astype(float)
        offsets = trajectory - self.origin
        self.axes = _fit_axes(offsets)
        self.path = offsets @ self.axes.T
        sum_of_squares = (offsets**2).sum()
        self.explained_fraction = float((self.path**2).sum() / sum_of_squares) if sum_of_squares else 1.0

    @property
    def example_count(self) -> int:
        return len(self._inputs)

    def compute_loss(self, point: NDArray[np.float64]) -> float:
        """Return the mean loss at the point (u, v). It is not finite if the network overflows."""
        self._set_parameters(point)
        logits = self._network.compute_logits(self._inputs)
        with np.errstate(invalid="ignore", over="ignore"):
            losses = self._loss.compute(logits, self._targets, self._network.activation_functions[-1])
            return float(losses.mean())

    def compute_gradient(
        self, point: NDArray[np.float64], example_indices: NDArray[np.int64] | slice = slice(None)
    ) -> NDArray[np.float64]:
        """Return the gradient of the selected examples' mean loss with respect to (u, v), shape (2,)."""
        self._set_parameters(point)
        inputs = self._inputs[example_indices]
        targets = self._targets[example_indices]
        return self.axes @ compute_gradient(self._network, TrainingConfig(loss=self._loss), inputs, targets)

    def evaluate_loss_grid(self, points: NDArray[np.float64]) -> Task[NDArray[np.float64]]:
        """Compute the loss at `points` of shape (..., 2). A loss that overflows is replaced by a finite one."""
        losses = np.empty(points.shape[:-1])
        for completed_count, index in enumerate(np.ndindex(losses.shape)):
            losses[index] = self.compute_loss(points[index])
            yield completed_count / losses.size
        return np.nan_to_num(losses, nan=_OVERFLOW_LOSS, posinf=_OVERFLOW_LOSS)

    def _set_parameters(self, point: NDArray[np.float64]) -> None:
        self._network.set_parameter_vector(self.origin + point @ self.axes)


def _fit_axes(offsets: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the plane's two axes, given the trajectory's offsets from its last point."""
    # Tiny random directions define the plane when the trajectory is too short to span one.
    fallbacks = _FALLBACK_DIRECTION_SCALE * np.random.default_rng(0).normal(size=(2, offsets.shape[1]))
    first_axis = _normalize_vector(fallbacks[0] - offsets[0])

    residuals = np.vstack([offsets, fallbacks[1]])
    residuals -= np.outer(residuals @ first_axis, first_axis)
    # The Gram matrix is small, because there are few points and possibly many parameters.
    _, eigenvectors = np.linalg.eigh(residuals @ residuals.T)
    second_axis = eigenvectors[:, -1] @ residuals
    if (offsets @ second_axis).sum() <= 0:  # an eigenvector's sign is arbitrary
        second_axis = -second_axis
    return np.array([first_axis, _normalize_vector(second_axis)])


def _normalize_vector(vector: NDArray[np.float64]) -> NDArray[np.float64]:
    return vector / np.linalg.norm(vector)
