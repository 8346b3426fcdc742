"""Searches for a ground state by repeated simulated annealing, with each run twice as long as the last."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from engine.core.clock import get_work_time
from engine.core.tasks import Task
from engine.core.vartype import Vartype
from engine.kernels.buffers import allocate_aligned
from engine.kernels.replicas import LANES, anneal_replicas
from engine.models.ising.adjacency import build_adjacency
from engine.models.ising.annealing import MIN_ANNEALING_TEMPERATURE, AnnealingSchedule
from engine.models.ising.chain import SLICE_NANOSECONDS, estimate_sweeps_per_slice
from engine.models.ising.dense import DenseSpinNetwork
from engine.models.ising.layouts import LatticeLayout
from engine.models.ising.model import SpinNetwork
from engine.models.ising.samplers import SamplerKind, create_sampler

# In a larger network, one long run finds lower energies than many short runs in parallel.
_MAX_REPLICATED_LATTICE_SPINS = 20_000
_MAX_REPLICATED_GRAPH_SPINS = 100_000

_MIN_RUN_SWEEPS = 16
_MAX_RUN_SWEEPS = 2**17
_QUENCH_SWEEPS = 4  # at T = 0, after each run
_LAST_RUN_FRACTION = 0.97  # of the remaining time
_DEADLINE_RATIO = 1.05  # a run is interrupted at this multiple of the time limit


class GroundStateSearch:
    """Minimizes a network's energy over its free spins, without changing the network.

    Args:
        stream_index: Distinguishes the random numbers of searches that share a seed.
        thread_count: Has an effect only if `uses_replicas(network)` is false.

    Attributes:
        best: The lowest (energy, spin values) so far, or None before the first run has finished.
        anneal_count: The number of finished annealing runs.
    """

    def __init__(self, network: SpinNetwork, seed: int, stream_index: int = 0, thread_count: int = 1) -> None:
        self.best: tuple[float, NDArray[np.int8]] | None = None
        self.anneal_count = 0
        self._rng = np.random.default_rng([seed, 3, stream_index])
        self._annealer = (
            _ReplicaAnnealer(network) if uses_replicas(network) else _SingleAnnealer(network, thread_count)
        )
        # Compile the kernel now, so that compilation does not count against the time limit.
        self._annealer.restart(self._rng)
        self._annealer.run_sweeps(0, np.ones(1))

    def run_for(self, seconds: float) -> Task[None]:
        """Search for about `seconds`. The first run always finishes, and the last is sized to the remaining time."""
        start_time = get_work_time()
        deadline = start_time + _DEADLINE_RATIO * seconds
        seconds_per_sweep = 0.0
        planned_sweeps = _MIN_RUN_SWEEPS
        while True:
            run_start_time = get_work_time()
            sweep_count = planned_sweeps
            if seconds_per_sweep:
                remaining_sweeps = (start_time + seconds - run_start_time) / seconds_per_sweep
                if remaining_sweeps < _MIN_RUN_SWEEPS:
                    return
                if remaining_sweeps < 2 * planned_sweeps:
                    sweep_count = int(remaining_sweeps * _LAST_RUN_FRACTION)
            for _ in self._anneal(sweep_count, deadline):
                yield min(1.0, (get_work_time() - start_time) / seconds)
            seconds_per_sweep = (get_work_time() - run_start_time) / sweep_count
            planned_sweeps = min(2 * planned_sweeps, _MAX_RUN_SWEEPS)

    def _anneal(self, sweep_count: int, deadline: float) -> Iterator[None]:
        """Cool geometrically from a random state, yielding after each slice, and update `best`."""
        annealer = self._annealer
        annealer.restart(self._rng)
        temperature_ratio = annealer.last_temperature / annealer.first_temperature
        for first_sweep in range(0, sweep_count, annealer.sweeps_per_slice):
            if self.best and get_work_time() > deadline:
                break
            sweep_indices = np.arange(first_sweep, min(first_sweep + annealer.sweeps_per_slice, sweep_count))
            temperatures = annealer.first_temperature * temperature_ratio ** (sweep_indices / sweep_count)
            annealer.run_sweeps(first_sweep, temperatures)
            yield
        annealer.run_sweeps(sweep_count, np.zeros(_QUENCH_SWEEPS))
        energy, state = annealer.get_best_state()
        if self.best is None or energy < self.best[0]:
            self.best = (energy, state)
        self.anneal_count += 1
        yield


def uses_replicas(network: SpinNetwork) -> bool:
    """Return whether a search anneals many copies of `network` on one thread, instead of one copy on many."""
    if isinstance(network, DenseSpinNetwork):
        return False
    if isinstance(network.layout, LatticeLayout):
        return network.spin_count <= _MAX_REPLICATED_LATTICE_SPINS
    return network.spin_count <= _MAX_REPLICATED_GRAPH_SPINS


class _ReplicaAnnealer:
    """Anneals `LANES` copies of the network at once, one in each vector lane."""

    def __init__(self, network: SpinNetwork) -> None:
        self._network = network
        self._spin_network = network if network.vartype is Vartype.SPIN else network.to_vartype(Vartype.SPIN)
        spin_count = network.spin_count
        adjacency, _ = build_adjacency(self._spin_network)
        self._kernel_arguments = (
            adjacency.offsets,
            adjacency.neighbors * np.uint32(LANES),  # offsets into the flattened `_replica_spins`
            adjacency.weights.astype(np.float32),
            adjacency.fields.astype(np.float32),
            np.flatnonzero(~network.clamped).astype(np.uint32),
        )
        self._replica_spins = allocate_aligned(spin_count, LANES)
        self._energy_changes = np.zeros(LANES)
        self._seed = 0
        nanoseconds_per_sweep = 12 * spin_count + 1.5 * len(adjacency.weights)
        self.sweeps_per_slice = max(1, int(SLICE_NANOSECONDS / nanoseconds_per_sweep))

        # A spin glass freezes near the root-mean-square local field, which is far below `melting_temperature`.
        entry_spins = np.repeat(np.arange(spin_count), np.diff(adjacency.offsets).astype(int))
        squared_weight_sums = np.bincount(entry_spins, adjacency.weights**2, spin_count)
        rms_local_fields = np.sqrt(squared_weight_sums + adjacency.fields**2)
        scales = self._spin_network.compute_energy_scales()
        self.last_temperature = max(scales.freezing_temperature, MIN_ANNEALING_TEMPERATURE)
        self.first_temperature = max(
            0.7 * float(np.quantile(rms_local_fields, 0.9)), 2 * self.last_temperature
        )

    def restart(self, rng: np.random.Generator) -> None:
        self._seed = int(rng.integers(2**62))
        # The kernel tracks only changes of energy, which are comparable if the replicas share an initial state.
        self._replica_spins[:] = self._spin_network.sample_random_state(rng)[:, None]
        self._energy_changes[:] = 0

    def run_sweeps(self, first_sweep: int, temperatures: NDArray[np.float64]) -> None:
        anneal_replicas(
            *self._kernel_arguments,
            self._replica_spins,
            temperatures,
            self._seed,
            first_sweep,
            self._energy_changes,
        )

    def get_best_state(self) -> tuple[float, NDArray[np.int8]]:
        """Return the lowest replica's energy and spin values, in the original network's variable type."""
        state = self._network.create_state(self._replica_spins[:, self._energy_changes.argmin()] > 0)
        return replace(self._network, state=state).compute_energy(), state


class _SingleAnnealer:
    """Anneals one copy of a large or fully connected network with the Metropolis sampler."""

    def __init__(self, network: SpinNetwork, thread_count: int) -> None:
        self._network = replace(network, state=network.state.copy())
        self._sampler = create_sampler(self._network, SamplerKind.METROPOLIS, seed=0)
        self._sampler.thread_count = thread_count
        self.sweeps_per_slice = estimate_sweeps_per_slice(self._sampler)
        schedule = AnnealingSchedule.from_energy_scales(network.compute_energy_scales())
        self.first_temperature = schedule.knots[0]
        self.last_temperature = schedule.knots[-1]

    def restart(self, rng: np.random.Generator) -> None:
        self._sampler.seed = int(rng.integers(2**62))
        self._network.state[:] = self._network.sample_random_state(rng)

    def run_sweeps(self, first_sweep: int, temperatures: NDArray[np.float64]) -> None:
        self._sampler.run_sweeps(first_sweep, temperatures)

    def get_best_state(self) -> tuple[float, NDArray[np.int8]]:
        energy, _ = self._sampler.measure_observables()
        return energy, self._network.state.copy()
