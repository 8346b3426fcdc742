"""Runs the landscape scene. One step applies one update to every running trajectory."""

from typing import Self, override

import numpy as np
from numpy.typing import NDArray

from engine.core.height_map import HeightMap
from engine.io.archive import Archive
from engine.models.landscape.settings import LandscapeSettings
from engine.models.landscape.surfaces import SurfaceName
from engine.models.landscape.trajectories import TrajectoryStatus
from engine.runtime.edits import Edit
from engine.runtime.simulation import Simulation
from engine.scenes.landscape import edits, serialization, snapshot
from engine.scenes.landscape.snapshot import LandscapeSnapshot, LandscapeView
from engine.scenes.landscape.state import LandscapeState

_BATCH_UPDATES_PER_SLICE = 40  # on an analytic surface


class LandscapeSimulation(LandscapeState, Simulation[LandscapeView, LandscapeSnapshot]):
    kind = "landscape"

    def __init__(self, settings: LandscapeSettings, seed: int) -> None:
        super().__init__(settings, seed)
        self._view = LandscapeView()
        self._diverged_in_last_step = False
        self._height_map: HeightMap | None = None
        self._height_map_key: tuple[SurfaceName, tuple[int, int]] | None = None

    @property
    @override
    def is_finished(self) -> bool:
        if self._diverged_in_last_step:
            return True
        if self.search and self.search.is_running:
            return False
        return all(batch.status is not TrajectoryStatus.RUNNING for batch in self.batches)

    @property
    @override
    def steps_per_slice(self) -> float:
        if self.settings.surface == "network":
            return 1  # each gradient takes a backpropagation pass
        return 1 + _BATCH_UPDATES_PER_SLICE // (len(self.all_batches) + 1)

    @override
    def advance(self, step_count: float) -> None:
        """Stop early when nothing is running, or after a step in which a trajectory diverges."""
        self._diverged_in_last_step = False
        for _ in range(round(step_count)):
            if self.is_finished:
                return
            self._step()

    @override
    def run_background_slice(self, is_playing: bool) -> bool:
        return False

    @override
    def set_view(self, view: LandscapeView) -> None:
        self._view = view

    @override
    def create_snapshot(self) -> LandscapeSnapshot:
        self._refresh_height_map()
        return snapshot.create_snapshot(self, self._view, self._height_map)

    @override
    def create_reset_edit(self) -> Edit[LandscapeState]:
        return edits.create_reset_edit(self)

    @override
    def to_archive(self) -> Archive:
        return serialization.dump_state(self)

    @classmethod
    @override
    def from_archive(cls, archive: Archive) -> Self:
        return serialization.load_state(cls, archive)

    @override
    def export_arrays(self) -> dict[str, NDArray[np.generic]]:
        return serialization.export_arrays(self)

    def _step(self) -> None:
        stepped_batches = [batch for batch in self.batches if batch.status is TrajectoryStatus.RUNNING]
        for batch in stepped_batches:
            batch.step(self.surface, self.settings, self.seed)
        if self.search and self.search.is_running:
            self.search.step(self.surface, self.settings, self.seed)
            stepped_batches.append(self.search.batch)
        self._diverged_in_last_step = any(
            batch.status is TrajectoryStatus.DIVERGED for batch in stepped_batches
        )
        self.step_count += 1

    def _refresh_height_map(self) -> None:
        map_size = self._view.map_size
        if map_size is None:
            return
        key = (self.settings.surface, map_size)
        if key != self._height_map_key:
            self._height_map = snapshot.render_surface(self.surface, map_size)
            self._height_map_key = key
