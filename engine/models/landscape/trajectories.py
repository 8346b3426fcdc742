"""Optimizer trajectories on a loss surface. They use the same update kernel that trains the networks."""

from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from engine.core.curve import Curve
from engine.kernels.buffers import round_up
from engine.kernels.descent import update_parameters
from engine.kernels.simd import BLOCK
from engine.models.landscape.settings import DescentMethod, LandscapeSettings
from engine.models.landscape.surfaces import MAX_COORDINATE, LossSurface

MAX_HISTORY_LENGTH = 1500
_GRADIENT_TOLERANCE = 1e-3
_STEP_TOLERANCE = 1e-3


class TrajectoryStatus(StrEnum):
    RUNNING = "rolling"
    CONVERGED = "resting"
    DIVERGED = "lost"  # the next step would have exceeded MAX_COORDINATE


class TrajectoryBatch:
    """Trajectories of one method that start at the same time, and advance and stop together.

    Args:
        drop_index: Identifies the drop, a set of batches that were started together. It also seeds the noise.
        start_positions: Shape (trajectory_count, 2).

    Attributes:
        moments: The optimizer's first and second moment estimates, shape (2, padded coordinate count).
        history: The rows of `path`, flattened.
    """

    def __init__(
        self,
        method: DescentMethod,
        drop_index: int,
        start_positions: NDArray[np.float64],
        surface: LossSurface,
    ) -> None:
        self.method = method
        self.drop_index = drop_index
        self.start_positions = start_positions
        self.step_count = 0
        self.status = TrajectoryStatus.RUNNING
        self.moments = np.zeros((2, round_up(start_positions.size, BLOCK)))
        self.history = Curve(3 * len(start_positions), MAX_HISTORY_LENGTH)
        self._record_positions(start_positions, surface)

    @property
    def path(self) -> NDArray[np.float64]:
        """The (x, y, loss) at the latest steps, shape (history_length, trajectory_count, 3)."""
        return self.history.points.reshape(len(self.history.points), -1, 3)

    @property
    def positions(self) -> NDArray[np.float64]:
        """The current (x, y), shape (trajectory_count, 2)."""
        return self.path[-1, :, :2]

    @property
    def losses(self) -> NDArray[np.float64]:
        """The current losses, shape (trajectory_count,)."""
        return self.path[-1, :, 2]

    @property
    def best_point(self) -> NDArray[np.float64]:
        """The current (x, y, loss) of the trajectory with the lowest loss."""
        return self.path[-1, self.losses.argmin()]

    def step(self, surface: LossSurface, settings: LandscapeSettings, seed: int) -> None:
        """Apply one update and set `status`. An update that diverges is discarded."""
        positions = self.positions
        gradients = surface.compute_gradients(positions)
        noise_scale = self._get_noise_scale(settings)
        if noise_scale:
            rng = np.random.default_rng([seed, self.drop_index, self.step_count])
            gradients = gradients + noise_scale * surface.sample_gradient_noise(positions, rng)

        new_positions = self._apply_optimizer(positions, gradients, settings.learning_rate)
        if not np.abs(new_positions).max() <= MAX_COORDINATE:  # also true for NaN
            self.status = TrajectoryStatus.DIVERGED
            self.moments[0] = 0  # so that it can resume at a lower learning rate
            return
        self.step_count += 1
        self._record_positions(new_positions, surface)
        if (
            not noise_scale
            and np.abs(gradients).max() < _GRADIENT_TOLERANCE
            and np.abs(new_positions - positions).max() < _STEP_TOLERANCE
        ):
            self.status = TrajectoryStatus.CONVERGED

    def _get_noise_scale(self, settings: LandscapeSettings) -> float:
        if self.method is not DescentMethod.STOCHASTIC:
            return 0.0
        return settings.noise_scale * max(0, 1 - self.step_count / settings.noise_decay_steps)

    def _apply_optimizer(
        self, positions: NDArray[np.float64], gradients: NDArray[np.float64], learning_rate: float
    ) -> NDArray[np.float64]:
        """Update `moments`, and return the new positions."""
        # The kernel requires flat arrays that are padded to whole blocks.
        padded_positions, padded_gradients = np.zeros_like(self.moments)
        padded_positions[: positions.size] = positions.ravel()
        padded_gradients[: positions.size] = gradients.ravel()
        optimizer_state = self.method.optimizer.create_state(self.moments)
        update_parameters(optimizer_state, padded_positions, padded_gradients, learning_rate, self.step_count)
        return padded_positions[: positions.size].reshape(-1, 2)

    def _record_positions(self, positions: NDArray[np.float64], surface: LossSurface) -> None:
        points = np.column_stack([positions, surface.compute_losses(positions)])
        self.history.append_rows(points.reshape(1, -1))
