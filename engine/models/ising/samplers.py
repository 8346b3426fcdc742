"""Markov chain Monte Carlo samplers for the Boltzmann distribution of a `SpinNetwork`. See `create_sampler`."""

import functools
from abc import ABC, abstractmethod
from enum import StrEnum
from typing import NamedTuple, override

import numpy as np
from numpy.typing import NDArray

from engine.core import limits
from engine.core.errors import InputError
from engine.kernels.dense import sweep_dense
from engine.kernels.graph import sweep_graph
from engine.kernels.thread_pool import run_parallel_kernel
from engine.models.ising.adjacency import ClusterBuffers, build_adjacency
from engine.models.ising.checkerboard import LatticePacker
from engine.models.ising.coloring import GraphPacker
from engine.models.ising.dense import DenseSpinNetwork
from engine.models.ising.layouts import LatticeLayout
from engine.models.ising.model import ALL_INDICES, EnergyScales, Indices, NetworkArrayName, SpinNetwork

MIN_TEMPERATURE = 1e-24  # replaces T = 0, so that a spin with zero local field is up with probability 1/2

_MAX_SEQUENTIAL_SPINS = 400  # a larger graph is updated by color, like a lattice
_MIN_PARALLEL_LATTICE_SPINS = 200_000
_MIN_PARALLEL_GRAPH_SPINS = 30_000
_PARALLEL_TASK_COUNT = 8
_TRACE_ROW_COUNT = 3  # energy difference, probability of up, uniform draw
_MIN_REPLICA_COUNT = 4
_MAX_REPLICA_COUNT = 64


class SamplerKind(StrEnum):
    """A sampling algorithm. In the last three, each Gibbs sweep is followed by replica exchanges or a cluster move."""

    GIBBS = "gibbs"
    METROPOLIS = "metropolis"
    TEMPERING = "tempering"
    WOLFF = "wolff"
    SWENDSEN_WANG = "swendsen-wang"

    @property
    def is_single_flip(self) -> bool:
        return self in (SamplerKind.GIBBS, SamplerKind.METROPOLIS)

    @property
    def has_cluster_moves(self) -> bool:
        return self in (SamplerKind.WOLFF, SamplerKind.SWENDSEN_WANG)

    def check_size(self, spin_count: int) -> None:
        """Raise InputError if the algorithm does not support a network of this size."""
        if self.is_single_flip:
            return
        max_spin_count = limits.MAX_CLUSTER_SPINS if self.has_cluster_moves else limits.MAX_TEMPERING_SPINS
        if spin_count > max_spin_count:
            raise InputError(f"The {self} sampler takes up to {max_spin_count:,} atoms, not {spin_count:,}.")


class SweepResult(NamedTuple):
    """The measurements after each sweep.

    Attributes:
        observables: The energy and the sum of the spin values, shape (sweep_count, 2).
        samples: The spin values, shape (sweep_count, spin_count), or (0, spin_count) if they were not requested.
    """

    observables: NDArray[np.float64]
    samples: NDArray[np.int8]


class Sampler(ABC):
    """Updates a network's `state` in place. A sweep updates each free spin once.

    Each random number is a function of the seed, the sweep index and the spin index. The result therefore depends
    neither on the thread count nor on how the sweeps are divided between calls.

    Attributes:
        replica_states: The spin values of parallel tempering's hotter replicas, shape (replica_count, spin_count).
        task_count: The number of parts of a sweep that can run in parallel.
    """

    def __init__(self, network: SpinNetwork, kind: SamplerKind, seed: int) -> None:
        self.network = network
        self.kind = kind
        self.seed = seed
        self.replica_states: NDArray[np.int8] = np.zeros((0, network.spin_count), np.int8)
        self.thread_count = 1
        self.task_count = 1
        self._is_metropolis = kind is SamplerKind.METROPOLIS
        self._cluster_buffers: ClusterBuffers | None = None
        if kind.has_cluster_moves:
            self._cluster_buffers = ClusterBuffers(
                network, is_swendsen_wang=kind is SamplerKind.SWENDSEN_WANG
            )

    @property
    def cluster_mask(self) -> NDArray[np.bool_] | None:
        """Whether the last cluster move flipped each spin, or None if the algorithm has no cluster moves."""
        return self._cluster_buffers.cluster_mask if self._cluster_buffers else None

    @property
    @abstractmethod
    def nanoseconds_per_sweep(self) -> float:
        """A rough estimate from the network's size, for dividing work into slices."""

    def run_sweeps(
        self,
        first_sweep: int,
        temperatures: NDArray[np.float64],
        store_samples: bool = False,
        skip_count: int = 0,
    ) -> SweepResult:
        """Run one sweep at each temperature.

        Args:
            first_sweep: The index of the first sweep, which selects the random numbers.
            temperatures: Shape (sweep_count,).
            skip_count: To complete a single partial sweep, the number of spins that `update_spins` has updated.
        """
        result = self._allocate_result(len(temperatures), store_samples)
        if len(temperatures):
            spin_indices = self.get_update_order()[skip_count:] if skip_count else None
            self._run_kernel(first_sweep, _to_betas(temperatures), spin_indices, result)
        return result

    def measure_observables(self) -> tuple[float, float]:
        """Return the current energy and the sum of the spin values."""
        result = self._allocate_result(1)
        self._run_kernel(0, np.zeros(0), None, result)
        energy, spin_sum = result.observables[0]
        return float(energy), float(spin_sum)

    def update_spins(
        self, sweep_index: int, temperature: float, spin_indices: NDArray[np.integer]
    ) -> NDArray[np.floating]:
        """Run part of a sweep, without its cluster move or replica exchanges.

        Args:
            spin_indices: A contiguous slice of `get_update_order()`.

        Returns:
            For each spin: E(down) - E(up), the probability of up, and the uniform draw. Shape (len(spin_indices), 3).
        """
        return self._run_traced(sweep_index, _to_betas(np.array([temperature])), spin_indices).T

    @abstractmethod
    def get_update_order(self) -> NDArray[np.integer]:
        """Return the indices of the free spins, in the order in which a sweep updates them."""

    @abstractmethod
    def refresh(self, array_name: NetworkArrayName, indices: Indices) -> None:
        """Update the sampler's copies after the network's weights, fields or clamps changed at `indices`."""

    @abstractmethod
    def _run_kernel(
        self,
        first_sweep: int,
        betas: NDArray[np.float64],
        spin_indices: NDArray[np.integer] | None,
        result: SweepResult,
    ) -> None:
        """Run a sweep at each inverse temperature and fill `result`. If `betas` is empty, only measure.

        Args:
            spin_indices: The spins to update, or None for all the free spins.
        """

    @abstractmethod
    def _run_traced(
        self, sweep_index: int, betas: NDArray[np.float64], spin_indices: NDArray[np.integer]
    ) -> NDArray[np.floating]:
        """Update some spins at the one value in `betas`, and return the transpose of `update_spins`'s result."""

    def _allocate_result(self, sweep_count: int, store_samples: bool = False) -> SweepResult:
        sample_count = sweep_count if store_samples else 0
        return SweepResult(
            np.empty((sweep_count, 2)), np.empty((sample_count, self.network.spin_count), np.int8)
        )


def create_sampler(network: SpinNetwork, kind: SamplerKind, seed: int) -> Sampler:
    """Return the fastest implementation of an algorithm for a network.

    Raises:
        InputError: The algorithm does not support the network's size or layout.
    """
    if isinstance(network, DenseSpinNetwork):
        if not kind.is_single_flip:
            raise InputError(f"A Hopfield net takes the gibbs or metropolis sampler, not {kind}.")
        return DenseSampler(network, kind, seed)
    kind.check_size(network.spin_count)
    is_small_graph = (
        not isinstance(network.layout, LatticeLayout) and network.spin_count <= _MAX_SEQUENTIAL_SPINS
    )
    if is_small_graph or kind is SamplerKind.TEMPERING:
        return _SequentialSampler(network, kind, seed)
    return _ChromaticSampler(network, kind, seed)


class _ChromaticSampler(Sampler):
    """Updates all the spins of one color together, with vector instructions and several threads."""

    def __init__(self, network: SpinNetwork, kind: SamplerKind, seed: int) -> None:
        super().__init__(network, kind, seed)
        is_lattice = isinstance(network.layout, LatticeLayout)
        min_parallel_spins = _MIN_PARALLEL_LATTICE_SPINS if is_lattice else _MIN_PARALLEL_GRAPH_SPINS
        # Each task's partial sums are rounded, so the task count must depend only on the size, never on an edit.
        if network.spin_count >= min_parallel_spins:
            self.task_count = _PARALLEL_TASK_COUNT

    @functools.cached_property
    def _packer(self) -> LatticePacker | GraphPacker:
        """Created on first use, by which time the sampler that this one replaces has freed its memory."""
        if isinstance(self.network.layout, LatticeLayout):
            return LatticePacker(self.network)
        return GraphPacker(self.network)

    @property
    @override
    def nanoseconds_per_sweep(self) -> float:
        cluster_nanoseconds = 8 * self.network.spin_count if self._cluster_buffers else 0
        return self._packer.nanoseconds_per_sweep + cluster_nanoseconds

    @override
    def get_update_order(self) -> NDArray[np.integer]:
        return self._packer.get_update_order()

    @override
    def refresh(self, array_name: NetworkArrayName, indices: Indices) -> None:
        if self._cluster_buffers:
            self._cluster_buffers.refresh()
        self._packer.refresh(array_name, indices)

    @override
    def _run_kernel(
        self,
        first_sweep: int,
        betas: NDArray[np.float64],
        spin_indices: NDArray[np.integer] | None,
        result: SweepResult,
        trace: NDArray[np.float32] | None = None,
    ) -> None:
        packer = self._packer
        thread_count = min(self.thread_count, self.task_count)
        packer.set_thread_count(thread_count)
        cluster_data = self._cluster_buffers.data if self._cluster_buffers else None
        phases = packer.get_phases(
            updates_spins=len(betas) > 0,
            moves_clusters=cluster_data is not None and trace is None,
            stores_samples=len(result.samples) > 0,
        )
        observables_by_task = np.empty((len(result.observables), self.task_count, 2))
        run_parallel_kernel(
            packer.kernel,
            thread_count,
            packer.packed if spin_indices is None else packer.with_free_spins(spin_indices),
            cluster_data,
            phases,
            self.network.state,
            float(self.network.uniform_field),
            betas,
            self._is_metropolis,
            self.seed,
            first_sweep,
            observables_by_task,
            result.samples,
            np.zeros((0, 0), np.float32) if trace is None else trace,
        )
        observables_by_task.sum(axis=1, out=result.observables)

    @override
    def _run_traced(
        self, sweep_index: int, betas: NDArray[np.float64], spin_indices: NDArray[np.integer]
    ) -> NDArray[np.floating]:
        trace = np.zeros((_TRACE_ROW_COUNT, len(self._packer.packed.spins)), np.float32)
        self._run_kernel(sweep_index, betas, spin_indices, self._allocate_result(1), trace)
        return trace[:, self._packer.get_slots(spin_indices)]


class _SequentialSampler(Sampler):
    """Updates one spin at a time, in index order. This is the only implementation of parallel tempering."""

    def __init__(self, network: SpinNetwork, kind: SamplerKind, seed: int) -> None:
        super().__init__(network, kind, seed)
        self._is_tempering = kind is SamplerKind.TEMPERING
        self._adjacency, self._entry_bonds = build_adjacency(network)
        self.refresh("weights", ALL_INDICES)

    @property
    @override
    def nanoseconds_per_sweep(self) -> float:
        nanoseconds = 15 * self.network.spin_count + 3 * len(self.network.weights) + 20
        if self._is_tempering:
            return max(8, len(self.replica_states)) * nanoseconds
        return 2 * nanoseconds if self._cluster_buffers else nanoseconds

    @override
    def get_update_order(self) -> NDArray[np.integer]:
        return self._free_indices

    @override
    def refresh(self, array_name: NetworkArrayName, indices: Indices) -> None:
        if self._cluster_buffers:
            self._cluster_buffers.refresh()
        self._entry_weights = self.network.weights[self._entry_bonds]
        self._free_indices = np.flatnonzero(~self.network.clamped).astype(np.uint32)

    @override
    def _run_kernel(
        self,
        first_sweep: int,
        betas: NDArray[np.float64],
        spin_indices: NDArray[np.integer] | None,
        result: SweepResult,
    ) -> None:
        if not self._is_tempering or not len(betas):
            self._sweep_replicas(
                self.network.state[None], np.ones(1), first_sweep, betas, spin_indices, result
            )
            return
        scales = self.network.compute_energy_scales()
        if (betas == betas[0]).all():
            self._run_tempering(scales, first_sweep, betas, spin_indices, result)
            return
        # The replicas' temperatures depend on beta, so each value of beta needs its own call.
        for offset in range(len(betas)):
            rows = slice(offset, offset + 1)
            sweep_result = SweepResult(result.observables[rows], result.samples[rows])
            self._run_tempering(scales, first_sweep + offset, betas[rows], spin_indices, sweep_result)

    @override
    def _run_traced(
        self, sweep_index: int, betas: NDArray[np.float64], spin_indices: NDArray[np.integer]
    ) -> NDArray[np.floating]:
        trace = np.zeros((_TRACE_ROW_COUNT, self.network.spin_count))
        result = self._allocate_result(1)
        self._sweep_replicas(
            self.network.state[None], np.ones(1), sweep_index, betas, spin_indices, result, trace
        )
        return trace[:, spin_indices]

    def _run_tempering(
        self,
        scales: EnergyScales,
        first_sweep: int,
        betas: NDArray[np.float64],
        spin_indices: NDArray[np.integer] | None,
        result: SweepResult,
    ) -> None:
        """Run sweeps of parallel tempering. All the elements of `betas` must be equal."""
        network = self.network
        beta_ratios = self._compute_beta_ratios(betas[0], scales)
        states = np.concatenate([network.state[None], self.replica_states])
        # Drop surplus replicas, or start the missing ones as copies of the hottest.
        states = states[np.minimum(np.arange(len(beta_ratios)), len(states) - 1)]
        states[:, network.clamped] = network.state[network.clamped]
        self._sweep_replicas(states, beta_ratios, first_sweep, betas, spin_indices, result)
        network.state[:] = states[0]
        self.replica_states = states[1:]

    def _compute_beta_ratios(self, beta: float, scales: EnergyScales) -> NDArray[np.float64]:
        """Return each replica's inverse temperature divided by `beta`, from 1 down to the melting temperature's."""
        min_temperature = max(1 / beta, scales.weak / 20)  # colder replicas would all be frozen alike
        max_temperature = max(scales.melting_temperature, 2 / beta)
        # For exchanges to be accepted, the spacing in ln T must shrink as 1 / sqrt(free spin count).
        replicas_per_log_unit = max(1.5, 0.7 * np.sqrt(len(self._free_indices)))
        replica_count = np.log(max_temperature / min_temperature) * replicas_per_log_unit + 2
        replica_count = int(np.clip(replica_count, _MIN_REPLICA_COUNT, _MAX_REPLICA_COUNT))
        temperatures = np.geomspace(min_temperature, max_temperature, replica_count)
        return np.concatenate([[1.0], 1 / (temperatures[1:] * beta)])

    def _sweep_replicas(
        self,
        states: NDArray[np.int8],
        beta_ratios: NDArray[np.float64],
        first_sweep: int,
        betas: NDArray[np.float64],
        spin_indices: NDArray[np.integer] | None,
        result: SweepResult,
        trace: NDArray[np.float64] | None = None,
    ) -> None:
        """Update `states`, of shape (replica_count, spin_count). The last three arguments concern only replica 0."""
        network = self.network
        adjacency = self._adjacency._replace(
            weights=self._entry_weights, fields=network.compute_total_fields()
        )
        cluster_data = self._cluster_buffers.data if self._cluster_buffers and trace is None else None
        replica_observables = np.empty((len(states), 2))
        sweep_graph(
            adjacency,
            cluster_data,
            float(network.uniform_field),
            states,
            beta_ratios,
            replica_observables,
            self._free_indices,
            self._free_indices if spin_indices is None else spin_indices,
            betas,
            self._is_metropolis,
            self.seed,
            first_sweep,
            result.observables,
            result.samples,
            np.zeros((0, 0)) if trace is None else trace,
        )


class DenseSampler(Sampler):
    """Updates a fully connected network one spin at a time, in a random order that depends only on the seed."""

    network: DenseSpinNetwork

    @property
    @override
    def nanoseconds_per_sweep(self) -> float:
        return 20 * self.network.spin_count + self.network.factors.left.size

    @override
    def get_update_order(self) -> NDArray[np.integer]:
        spin_indices = _generate_permutation(self.network.spin_count, self.seed)
        return spin_indices[~self.network.clamped[spin_indices]]

    @override
    def refresh(self, array_name: NetworkArrayName, indices: Indices) -> None:
        """Do nothing, because the kernel reads the network's own arrays."""

    def run_synchronous_sweeps(
        self, first_sweep: int, temperatures: NDArray[np.float64], store_samples: bool
    ) -> SweepResult:
        """Run sweeps in which every spin sees the previous state. They do not sample the Boltzmann distribution."""
        result = self._allocate_result(len(temperatures), store_samples)
        self._run_kernel(first_sweep, _to_betas(temperatures), None, result, is_synchronous=True)
        return result

    @override
    def _run_kernel(
        self,
        first_sweep: int,
        betas: NDArray[np.float64],
        spin_indices: NDArray[np.integer] | None,
        result: SweepResult,
        trace: NDArray[np.float64] | None = None,
        is_synchronous: bool = False,
    ) -> None:
        network = self.network
        factors = network.factors
        projection_buffer = np.empty(factors.left.shape[1])  # for state @ factors.right
        sweep_dense(
            factors,
            network.compute_total_fields(),
            network.state,
            projection_buffer,
            self.get_update_order() if spin_indices is None else spin_indices,
            betas,
            self._is_metropolis,
            is_synchronous,
            self.seed,
            first_sweep,
            result.observables,
            result.samples,
            np.zeros((0, 0)) if trace is None else trace,
        )

    @override
    def _run_traced(
        self, sweep_index: int, betas: NDArray[np.float64], spin_indices: NDArray[np.integer]
    ) -> NDArray[np.floating]:
        trace = np.zeros((_TRACE_ROW_COUNT, self.network.spin_count))
        self._run_kernel(sweep_index, betas, spin_indices, self._allocate_result(1), trace)
        return trace[:, spin_indices]


def _to_betas(temperatures: NDArray[np.float64]) -> NDArray[np.float64]:
    return 1 / np.maximum(temperatures, MIN_TEMPERATURE)


@functools.lru_cache(4)
def _generate_permutation(spin_count: int, seed: int) -> NDArray[np.uint32]:
    return np.random.default_rng([seed, 2]).permutation(spin_count).astype(np.uint32)
