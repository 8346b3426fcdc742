"""Advances a Hopfield scene. One step is one sweep."""

from typing import Any, NamedTuple, Self, override

import numpy as np
from numpy.typing import NDArray

from engine.core.tasks import BackgroundTask
from engine.io.archive import Archive
from engine.models.hopfield.capacity import CapacityExperiment
from engine.models.hopfield.recall import RecallResult, is_local_minimum
from engine.models.ising.samplers import SweepResult
from engine.scenes.hopfield.serialization import (
    deserialize_hopfield_state,
    export_hopfield_arrays,
    serialize_hopfield_state,
)
from engine.scenes.hopfield.snapshot import CapacityResults, HopfieldSnapshot, create_hopfield_snapshot
from engine.scenes.hopfield.state import HopfieldState
from engine.scenes.ising.simulation import IsingSimulation

_BACKGROUND_SLICE_SECONDS = 0.008


class _CapacityRun(NamedTuple):
    experiment: CapacityExperiment
    task: BackgroundTask[None]


class HopfieldSimulation(HopfieldState, IsingSimulation):
    """Runs the network from its cue. At T = 0, playback pauses at a fixed point."""

    kind = "hopfield"
    _capacity_run: _CapacityRun | None = None

    @property
    @override
    def is_finished(self) -> bool:
        return self.temperature == 0 and is_local_minimum(self.network)

    @property
    @override
    def steps_per_slice(self) -> float:
        step_count = super().steps_per_slice
        if self.temperature == 0:
            return min(1, step_count)  # so that `is_finished` is checked after every sweep
        return step_count

    def recall(self, max_sweeps: int = 100) -> RecallResult:
        """Sweep until the state is a fixed point, or for `max_sweeps`, and classify the result."""
        for _ in range(max_sweeps):
            if self.is_finished:
                break
            self.advance(1)
        return self.recall_result

    @override
    def advance(self, step_count: float) -> None:
        self.ensure_recall_curve()  # so that its first point is the cue
        super().advance(step_count)

    @override
    def run_background_slice(self, is_playing: bool) -> bool:
        if self.view.panel == "capacity":
            return self._ensure_capacity_run().task.run_slice(_BACKGROUND_SLICE_SECONDS)
        return self.view.show_exact and self.analysis.run_background_slice(True)

    @override
    def create_snapshot(self) -> HopfieldSnapshot:
        capacity = None
        if self._capacity_run:
            experiment, task = self._capacity_run
            capacity = CapacityResults(experiment.config, experiment.curves, task.progress)
        return create_hopfield_snapshot(self, capacity)

    @override
    def to_archive(self) -> Archive:
        return serialize_hopfield_state(self)

    @classmethod
    @override
    def from_archive(cls, archive: Archive) -> Self:
        return deserialize_hopfield_state(cls, archive)

    @override
    def export_arrays(self) -> dict[str, Any]:
        return export_hopfield_arrays(self)

    def _ensure_capacity_run(self) -> _CapacityRun:
        """Return the capacity experiment, restarting it if its settings or the seed have changed."""
        run = self._capacity_run
        if run and run.experiment.config == self.capacity_config and run.experiment.seed == self.seed:
            return run
        experiment = CapacityExperiment(self.capacity_config, self.seed)
        self._capacity_run = _CapacityRun(experiment, BackgroundTask(experiment.run()))
        return self._capacity_run

    @override
    def _run_sampler(
        self, temperatures: NDArray[np.float64], store_samples: bool, skip_count: int
    ) -> SweepResult:
        if self.synchronous:
            return self.sampler.run_synchronous_sweeps(self.sweep_count, temperatures, store_samples)
        return super()._run_sampler(temperatures, store_samples, skip_count)

    @override
    def _update_spins(self, count: int, traced: bool) -> int:
        if self.synchronous:  # a synchronous sweep cannot be divided
            return self._run_sweeps(1)
        return super()._update_spins(count, traced)

    @override
    def _record_observables(self, sweep_positions: NDArray[Any], observables: NDArray[np.float64]) -> None:
        super()._record_observables(sweep_positions, observables)
        self.record_recall_point(float(sweep_positions[-1]))
