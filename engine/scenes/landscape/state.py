"""The data of the landscape scene."""

import numpy as np

from engine.models.landscape.restarts import RandomRestartSearch
from engine.models.landscape.settings import DescentMethod, LandscapeSettings
from engine.models.landscape.surfaces import MAX_COORDINATE, LossSurface, find_global_minimum, get_surface
from engine.models.landscape.trajectories import TrajectoryBatch, TrajectoryStatus

MAX_DROPS = 5
_GLOBAL_MINIMUM_TOLERANCE = 0.01


class LandscapeState:
    """Optimizer trajectories on one loss surface.

    A drop starts one trajectory for each of `settings.methods` at a common position. The window draws each
    trajectory as a ball.

    Attributes:
        batches: The trajectories of the latest `MAX_DROPS` drops, oldest first. Each batch holds one.
    """

    def __init__(self, settings: LandscapeSettings, seed: int) -> None:
        self.settings = settings
        self.seed = seed
        self.step_count = 0
        self.batches: list[TrajectoryBatch] = []
        self.search: RandomRestartSearch | None = None

    @property
    def surface(self) -> LossSurface:
        return get_surface(self.settings.surface)

    @property
    def all_batches(self) -> list[TrajectoryBatch]:
        """`batches`, followed by the search's current batch if there is a search."""
        if self.search:
            return [*self.batches, self.search.batch]
        return list(self.batches)

    @property
    def next_drop_index(self) -> int:
        return 1 + max((batch.drop_index for batch in self.all_batches), default=-1)

    @property
    def lowest_loss(self) -> float:
        """The minimum of the trajectories' current losses and the search's best loss."""
        losses = [float(batch.losses.min()) for batch in self.batches]
        if self.search:
            losses.append(self.search.best_loss)
        return float(min(losses, default=np.inf))

    @property
    def found_global_minimum(self) -> bool:
        return self.is_global_minimum(self.lowest_loss)

    @property
    def has_diverged(self) -> bool:
        return any(batch.status is TrajectoryStatus.DIVERGED for batch in self.all_batches)

    def is_global_minimum(self, loss: float) -> bool:
        """Return whether `loss` is within tolerance of the surface's minimum."""
        min_loss = find_global_minimum(self.settings.surface)[2]
        return bool(loss <= min_loss + _GLOBAL_MINIMUM_TOLERANCE)

    def add_drop(self, position: tuple[float, float]) -> None:
        """Start a trajectory of each selected method at `position`, and discard the drops beyond `MAX_DROPS`."""
        drop_index = self.next_drop_index
        start_positions = np.clip([position], -MAX_COORDINATE, MAX_COORDINATE).astype(float)
        new_batches = [
            TrajectoryBatch(method, drop_index, start_positions, self.surface)
            for method in DescentMethod
            if method in self.settings.methods
        ]
        retained_indices = sorted({batch.drop_index for batch in self.batches})[1 - MAX_DROPS :]
        retained_batches = [batch for batch in self.batches if batch.drop_index in retained_indices]
        self.batches = (
            retained_batches + new_batches
        )  # a new list, because the undo history may hold the old one

    def start_search(self) -> None:
        """Replace any random-restart search with a new one."""
        self.search = RandomRestartSearch.start(self.surface, self.settings, self.seed, self.next_drop_index)
