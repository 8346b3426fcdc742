"""Global minimization by rounds of gradient descent from random starting points."""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from engine.core.curve import Curve
from engine.models.landscape.settings import DescentMethod, LandscapeSettings
from engine.models.landscape.surfaces import DOMAIN, LossSurface
from engine.models.landscape.trajectories import MAX_HISTORY_LENGTH, TrajectoryBatch, TrajectoryStatus

_MAX_STEPS_PER_ROUND = 70
_MAX_ROUNDS_WITHOUT_IMPROVEMENT = 3
_MIN_IMPROVEMENT = 1e-4
_PERTURBATION_STD = 1.3
_LOWER_BOUNDS = (DOMAIN.left, DOMAIN.bottom)
_UPPER_BOUNDS = (DOMAIN.right, DOMAIN.top)


class RandomRestartSearch:
    """Runs a batch of trajectories in each round, until several rounds have not lowered the best loss.

    The first round starts at uniform random points. In later rounds, one trajectory starts at the best point so far,
    about half start near it, and the others start at uniform random points.

    Attributes:
        batch: The trajectories of the current round.
        best_point: The (x, y, loss) with the lowest loss so far.
        round_count: The number of rounds, including the current one.
        last_improved_round: The latest round that lowered the best loss, counted from 1.
        curve: Rows of (step, best loss).
    """

    def __init__(
        self,
        batch: TrajectoryBatch,
        best_point: NDArray[np.float64],
        round_count: int = 1,
        last_improved_round: int = 1,
    ) -> None:
        self.batch = batch
        self.best_point = best_point
        self.round_count = round_count
        self.last_improved_round = last_improved_round
        self.curve = Curve(2, MAX_HISTORY_LENGTH)

    @classmethod
    def start(cls, surface: LossSurface, settings: LandscapeSettings, seed: int, drop_index: int) -> Self:
        """Return a search at the start of its first round."""
        rng = np.random.default_rng([seed, drop_index])
        start_positions = _sample_uniform_positions(settings.restarts_per_round, rng)
        batch = TrajectoryBatch(DescentMethod.GRADIENT_DESCENT, drop_index, start_positions, surface)
        search = cls(batch, batch.best_point)
        search.curve.append_rows(np.array([[0, search.best_loss]]))
        return search

    @property
    def best_loss(self) -> float:
        return self.best_point[2]

    @property
    def is_running(self) -> bool:
        if self.batch.status is TrajectoryStatus.DIVERGED:
            return False
        has_stalled = self.round_count - self.last_improved_round >= _MAX_ROUNDS_WITHOUT_IMPROVEMENT
        return not (has_stalled and self._is_round_finished)

    @property
    def _is_round_finished(self) -> bool:
        return (
            self.batch.step_count >= _MAX_STEPS_PER_ROUND or self.batch.status is TrajectoryStatus.CONVERGED
        )

    def step(self, surface: LossSurface, settings: LandscapeSettings, seed: int) -> None:
        """Apply one update to the current round's trajectories, after starting a new round if one is due."""
        if self._is_round_finished:
            self._start_next_round(surface, settings, seed)
        self.batch.step(surface, settings, seed)

        candidate = self.batch.best_point
        candidate_loss = candidate[2]
        if candidate_loss < self.best_loss - _MIN_IMPROVEMENT:
            self.last_improved_round = self.round_count
        if candidate_loss < self.best_loss:
            self.best_point = candidate
        previous_step = self.curve.points[-1, 0]
        self.curve.append_rows(np.array([[previous_step + 1, self.best_loss]]))

    def _start_next_round(self, surface: LossSurface, settings: LandscapeSettings, seed: int) -> None:
        drop_index = self.batch.drop_index
        rng = np.random.default_rng([seed, drop_index, self.round_count])
        start_positions = _sample_uniform_positions(settings.restarts_per_round, rng)

        best_position = self.best_point[:2]
        local_count = len(start_positions) // 2 + 1
        local_positions = best_position + _PERTURBATION_STD * rng.normal(size=(local_count, 2))
        start_positions[:local_count] = local_positions.clip(_LOWER_BOUNDS, _UPPER_BOUNDS)
        start_positions[0] = best_position

        self.batch = TrajectoryBatch(DescentMethod.GRADIENT_DESCENT, drop_index, start_positions, surface)
        self.round_count += 1


def _sample_uniform_positions(count: int, rng: np.random.Generator) -> NDArray[np.float64]:
    return rng.uniform(_LOWER_BOUNDS, _UPPER_BOUNDS, (count, 2))
