"""Advances an Ising scene. One step is one sweep."""

from typing import Any, Self, override

import numpy as np
from numpy.typing import NDArray

from engine.core import limits
from engine.io.archive import Archive
from engine.models.ising.chain import estimate_sweeps_per_slice
from engine.models.ising.samplers import SamplerKind, SweepResult
from engine.runtime.edits import Edit
from engine.runtime.simulation import Simulation
from engine.scenes.ising.edits import ResetChain
from engine.scenes.ising.serialization import (
    deserialize_ising_state,
    export_ising_arrays,
    serialize_ising_state,
)
from engine.scenes.ising.snapshot import IsingSnapshot, create_ising_snapshot
from engine.scenes.ising.state import IsingState
from engine.scenes.ising.update_trace import UpdateRecord, run_traced_update
from engine.scenes.ising.view import IsingView

_CURVE_POINTS_PER_SLICE = 2
_TRACED_UPDATES_PER_SLICE = 20


class IsingSimulation(IsingState, Simulation[IsingView, IsingSnapshot]):
    """Samples a lattice or a graph, in whole sweeps or one spin at a time.

    Subclasses can override `_run_sampler`, `_update_spins` and `_record_observables`.
    """

    kind = "spins"

    @property
    @override
    def step_size(self) -> float:
        return self.min_step if self.view.slow_motion else 1.0

    @property
    @override
    def steps_per_slice(self) -> float:
        if self.view.slow_motion and self._updates_per_sweep > 1:
            return _TRACED_UPDATES_PER_SLICE * self.min_step
        if self.anneal_sweep_index is not None and self.sampler_kind is SamplerKind.TEMPERING:
            return 1  # each new temperature needs new replica temperatures, which the estimate leaves out
        return estimate_sweeps_per_slice(self.sampler)

    @override
    def advance(self, step_count: float) -> None:
        updates_per_sweep = self._updates_per_sweep
        remaining_updates = round(step_count * updates_per_sweep)
        is_traced = self.view.slow_motion and self.network.spin_count <= limits.MAX_SLOW_MOTION_SPINS
        while remaining_updates:
            if is_traced and self.network.free_spin_count:
                remaining_updates -= self._update_spins(1, traced=True)
            elif self.update_index or remaining_updates < updates_per_sweep:
                update_count = min(remaining_updates, updates_per_sweep - self.update_index)
                remaining_updates -= self._update_spins(update_count, traced=False)
            else:
                sweep_count = remaining_updates // updates_per_sweep
                sweep_count = min(sweep_count, estimate_sweeps_per_slice(self.sampler))
                remaining_updates -= updates_per_sweep * self._run_sweeps(sweep_count)

    @override
    def run_background_slice(self, is_playing: bool) -> bool:
        if self.experiment_runner.run_background_slice():
            return True
        if self.anneal_sweep_index is not None or self.experiment_runner.is_hysteresis_running:
            return False  # the temperature or the field is changing, so there is no equilibrium to analyze
        return self.analysis.run_background_slice(self.view.show_exact)

    @override
    def set_view(self, view: IsingView) -> None:
        self.view = view

    @override
    def create_snapshot(self) -> IsingSnapshot:
        return create_ising_snapshot(self)

    @override
    def create_reset_edit(self) -> Edit[Any]:
        return ResetChain()

    @override
    def to_archive(self) -> Archive:
        return serialize_ising_state(self)

    @classmethod
    @override
    def from_archive(cls, archive: Archive) -> Self:
        return deserialize_ising_state(cls, archive)

    @override
    def export_arrays(self) -> dict[str, Any]:
        return export_ising_arrays(self)

    def _run_sweeps(self, max_sweep_count: int, skip_count: int = 0) -> int:
        """Run sweeps, stopping early at the end of the annealing schedule or at a change of the field.

        Args:
            skip_count: The number of spins that are already updated, when completing a partial sweep.

        Returns:
            The number of sweeps that were run.
        """
        temperatures = self._get_next_temperatures(max_sweep_count)
        sweep_count = len(temperatures)
        store_samples = self.analysis.needs_samples or self.anneal_sweep_index is not None
        self.sampler.thread_count = self.thread_count
        result = self._run_sampler(temperatures, store_samples, skip_count)

        if not skip_count:
            self.update_history.clear()
            if self._updates_per_sweep > 1:
                self.update_count += sweep_count * self.network.free_spin_count
            else:  # counting the clamped spins of a large network would be too slow
                self.update_count += sweep_count * self.network.spin_count
        stride = max(1, sweep_count // _CURVE_POINTS_PER_SLICE)
        plotted_rows = np.arange(sweep_count - 1, -1, -stride)[::-1]  # always includes the last sweep
        self._record_observables(self.sweep_count + 1 + plotted_rows, result.observables[plotted_rows])
        self.sweep_count += sweep_count
        self.update_index = 0

        if self.anneal_sweep_index is None:
            self.analysis.add_sweeps(result)
        else:
            self._advance_annealing(self.anneal_sweep_index + sweep_count, result)
        if self.experiment_runner.is_hysteresis_running:
            self._advance_hysteresis(sweep_count)
        return sweep_count

    def _get_next_temperatures(self, max_sweep_count: int) -> NDArray[np.float64]:
        """Return the temperature of each sweep that can run in one call of the sampler."""
        sweep_count = self.experiment_runner.limit_to_field_step(max_sweep_count)
        if self.anneal_sweep_index is None:
            return np.full(sweep_count, self.temperature)
        schedule = self.annealing_schedule
        sweep_count = max(1, min(sweep_count, schedule.sweep_count - self.anneal_sweep_index))
        return schedule.compute_temperatures(self.anneal_sweep_index + np.arange(sweep_count))

    def _run_sampler(
        self, temperatures: NDArray[np.float64], store_samples: bool, skip_count: int
    ) -> SweepResult:
        return self.sampler.run_sweeps(self.sweep_count, temperatures, store_samples, skip_count)

    def _update_spins(self, count: int, traced: bool) -> int:
        """Update the next `count` spins of the current sweep, and return `count`. A traced update takes one spin."""
        spin_indices = self.sampler.get_update_order()[self.update_index : self.update_index + count]
        if traced:
            self._run_recorded_update(spin_indices)
        else:
            self.sampler.update_spins(self.sweep_count, self.temperature, spin_indices)
            self.update_history.clear()
        self.update_index += count
        self.update_count += count
        if self.update_index == self._updates_per_sweep:
            self._run_sweeps(1, skip_count=self.update_index)  # runs any cluster move or replica exchange
        else:
            observables = self.sampler.measure_observables()
            self._record_observables(np.array([self.sweep_position]), np.array([observables]))
        return count

    def _run_recorded_update(self, spin_indices: NDArray[np.integer]) -> None:
        previous_spins = self.network.state.copy()
        record = UpdateRecord(
            trace=run_traced_update(self.sampler, self.sweep_count, self.temperature, spin_indices),
            sweep_count=self.sweep_count,
            update_index=self.update_index,
            anneal_sweep_index=self.anneal_sweep_index,
            spins=previous_spins,
            replica_states=self.sampler.replica_states,
        )
        self.update_history.append(record)

    def _record_observables(self, sweep_positions: NDArray[Any], observables: NDArray[np.float64]) -> None:
        """Append points to the curve. The last one must describe the current spins.

        Args:
            sweep_positions: The sweep of each point, integer or fractional. Shape (point_count,).
            observables: The energy and the sum of the spin values, shape (point_count, 2).
        """
        self._cached_observables = (float(observables[-1, 0]), float(observables[-1, 1]))
        magnetizations = observables[:, 1] / self.network.spin_count
        self.curve.append_rows(np.column_stack([sweep_positions, observables[:, 0], magnetizations]))

    def _advance_annealing(self, sweep_index: int, result: SweepResult) -> None:
        """Keep the best sample of `result`, and move to sweep `sweep_index` of the schedule."""
        energies = result.observables[:, 0]
        best_row = energies.argmin()
        self.update_best(float(energies[best_row]), result.samples[best_row])
        schedule = self.annealing_schedule
        self.temperature = float(schedule.compute_temperatures(np.array(sweep_index)))
        self.anneal_sweep_index = sweep_index if sweep_index < schedule.sweep_count else None

    def _advance_hysteresis(self, sweep_count: int) -> None:
        magnetization = self.observables[1] / self.network.spin_count
        next_field = self.experiment_runner.advance_hysteresis(sweep_count, magnetization)
        if next_field is None:
            return
        self.network.uniform_field = next_field  # assigning `self.field` would stop the experiment
        self._cached_observables = None
        self.best = None
        self.update_history.clear()
        self._restart_analysis()
