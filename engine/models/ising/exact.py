"""The exact Boltzmann distribution of a network with few free spins, by enumerating their states."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.core import limits
from engine.core.errors import InputError
from engine.core.numerics import enumerate_binary_states
from engine.core.tasks import Task, scale_progress
from engine.models.ising.model import SpinNetwork
from engine.models.ising.samplers import MIN_TEMPERATURE

MAX_LISTED_STATES = 4096
ENERGY_BIN_COUNT = 41

_MAX_COLUMN_SPINS = 12
_ROWS_PER_CHUNK = 16  # of 4,096 energies each, so that a chunk fits in the CPU cache
_MIN_EXPONENT = -700  # keeps exp() out of the subnormal range, where it is slow
_RELATIVE_TIE_TOLERANCE = 1e-13
_FIRST_PASS_PROGRESS = 0.2
# Rounds to the nearest bin. It is not exactly 0.5, so that no bin edge falls on a round energy that many states share.
_BIN_ROUNDING_OFFSET = 0.5031


@dataclass(frozen=True, eq=False)
class ExactDistribution:
    """P(s) = exp(-E(s) / T) / Z over the free spins. Every energy includes the terms of the clamped spins.

    Attributes:
        free_indices: The spins that are summed over. Bit i of a state's code is set if spin free_indices[i] is up.
        spin_means: The mean of every spin, including the clamped ones. Shape (spin_count,).
        state_codes: Up to `MAX_LISTED_STATES` of the most probable states, most probable first.
        energies: The energy of each of `state_codes`.
        probabilities: The probability of each of `state_codes`.
        bin_probabilities: The total probability of the states nearest to each of `bin_energies`.
    """

    free_indices: NDArray[np.integer]
    temperature: float
    log_z: float
    mean_energy: float
    spin_means: NDArray[np.float64]
    ground_energy: float
    max_energy: float
    state_codes: NDArray[np.int64]
    energies: NDArray[np.float64]
    probabilities: NDArray[np.float64]
    bin_probabilities: NDArray[np.float64]

    @property
    def bin_energies(self) -> NDArray[np.float64]:
        """The centers of the energy histogram's bins."""
        return np.linspace(self.ground_energy, self.max_energy, ENERGY_BIN_COUNT)

    def get_bin_indices(self, energies: NDArray[np.float64]) -> NDArray[np.intp]:
        energy_range = self.max_energy - self.ground_energy
        # A sampler's energies have rounding errors, which can put them outside the range.
        excitations = (energies - self.ground_energy).clip(0, energy_range)
        return _to_bin_indices(excitations, energy_range)


def compute_exact_distribution(network: SpinNetwork, temperature: float) -> Task[ExactDistribution]:
    """Sum over all the states of the free spins, in bounded memory.

    Raises:
        InputError: The network has more than `limits.MAX_EXACT_SPINS` free spins.
    """
    if network.free_spin_count > limits.MAX_EXACT_SPINS:
        raise InputError(
            f"an exact sum takes up to {limits.MAX_EXACT_SPINS} free atoms, "
            f"and this network has {network.free_spin_count:,}; clamp some, or sample it"
        )
    table = _EnergyTable(network)
    ground_energy, max_energy = yield from scale_progress(table.find_energy_range(), 0, _FIRST_PASS_PROGRESS)

    # Energies are measured from the ground energy, so that the Boltzmann factors cannot overflow.
    beta = 1 / max(temperature, MIN_TEMPERATURE)
    tie_tolerance = _RELATIVE_TIE_TOLERANCE * max(abs(ground_energy), abs(max_energy))
    row_sums = np.zeros(table.row_count)
    column_sums = np.zeros(table.column_count)
    bin_sums = np.zeros(ENERGY_BIN_COUNT)
    excitation_sum = 0.0
    lowest_states = _LowestStates()
    for rows in table.chunks:
        excitations = table.compute_energies(rows) - ground_energy
        excitations[excitations < tie_tolerance] = (
            0  # otherwise, near T = 0, rounding favors one ground state
        )
        factors = np.exp(np.maximum(excitations * -beta, _MIN_EXPONENT))
        row_sums[rows] = factors.sum(axis=1)
        column_sums += factors.sum(axis=0)
        excitation_sum += np.einsum("ij,ij", factors, excitations)
        bin_indices = _to_bin_indices(excitations, max_energy - ground_energy)
        bin_sums += np.bincount(bin_indices.ravel(), factors.ravel(), ENERGY_BIN_COUNT)
        lowest_states.add_states(rows.start * table.column_count, excitations.ravel())
        yield _FIRST_PASS_PROGRESS + (1 - _FIRST_PASS_PROGRESS) * rows.start / table.row_count

    factor_sum = row_sums.sum()
    return ExactDistribution(
        free_indices=table.free_indices,
        temperature=temperature,
        log_z=float(np.log(factor_sum) - ground_energy * beta),
        mean_energy=float(ground_energy + excitation_sum / factor_sum),
        spin_means=table.compute_spin_means(row_sums, column_sums),
        ground_energy=float(ground_energy),
        max_energy=float(max_energy),
        state_codes=lowest_states.codes,
        energies=lowest_states.excitations + ground_energy,
        probabilities=np.exp(lowest_states.excitations * -beta) / factor_sum,
        bin_probabilities=bin_sums / factor_sum,
    )


def compute_pair_means(network: SpinNetwork) -> tuple[float, NDArray[np.float64]]:
    """Return ln Z and the second moments at T = 1. All the states are in memory, so use at most 20 free spins.

    Returns:
        ln Z, and a (spin_count, spin_count) matrix of <s_i s_j> with <s_i> on its diagonal.
    """
    table = _EnergyTable(network)
    energies = table.compute_energies(slice(None))
    ground_energy = energies.min()
    # exp(ground_energy - energies), computed in place.
    factors = np.subtract(ground_energy, energies, out=energies)
    np.maximum(factors, _MIN_EXPONENT, out=factors)
    np.exp(factors, out=factors)
    row_sums = factors.sum(axis=1)
    column_sums = factors.sum(axis=0)
    factor_sum = row_sums.sum()

    row_states = table.row_states
    column_states = table.column_states
    cross_sums = row_states.T @ factors @ column_states
    free_pair_sums = np.block(
        [
            [(column_states.T * column_sums) @ column_states, cross_sums.T],
            [cross_sums, (row_states.T * row_sums) @ row_states],
        ]
    )
    spin_means = table.compute_spin_means(row_sums, column_sums)
    pair_means = np.outer(spin_means, spin_means)  # exact wherever either spin is clamped
    pair_means[np.ix_(table.free_indices, table.free_indices)] = free_pair_sums / factor_sum
    np.fill_diagonal(pair_means, spin_means)
    return float(np.log(factor_sum) - ground_energy), pair_means


class _EnergyTable:
    """The energies of all the states, as a table that is computed in chunks of rows by one matrix product.

    The first free spins, up to 12, select the column and the others select the row, so that a state's code is
    `row * column_count + column`.

    Attributes:
        column_states: The values of the column spins in each column, shape (column_count, column_spin_count).
        row_states: The values of the other free spins in each row, shape (row_count, row_spin_count).
        chunks: Slices that partition the rows.
    """

    def __init__(self, network: SpinNetwork) -> None:
        self._network = network
        self.free_indices = np.flatnonzero(~network.clamped)
        column_spin_count = min(len(self.free_indices), _MAX_COLUMN_SPINS)
        row_spin_count = len(self.free_indices) - column_spin_count
        low_value = network.vartype.low_value
        self.column_states = np.where(enumerate_binary_states(column_spin_count), 1.0, low_value)
        self.row_states = np.where(enumerate_binary_states(row_spin_count), 1.0, low_value)
        self.column_count = len(self.column_states)
        self.row_count = len(self.row_states)
        self.chunks = [
            slice(start, start + _ROWS_PER_CHUNK) for start in range(0, self.row_count, _ROWS_PER_CHUNK)
        ]

        # E[row, column] = -(local fields from the row's spins) . (the column's spins) + E[row] + E[column]
        couplings = _build_coupling_matrix(network, self.free_indices)
        column_part = slice(None, column_spin_count)
        row_part = slice(column_spin_count, None)  # includes the constant spin
        columns = self.column_states
        rows = np.column_stack([self.row_states, np.ones(self.row_count)])
        column_energies = -(columns @ couplings[column_part, column_part] * columns).sum(axis=1)
        row_energies = -(rows @ couplings[row_part, row_part] * rows).sum(axis=1)
        local_fields = rows @ (couplings + couplings.T)[row_part, column_part]
        self._left_factor = np.column_stack([-local_fields, row_energies, np.ones(self.row_count)])
        self._right_factor = np.vstack([columns.T, np.ones(self.column_count), column_energies])

    def compute_energies(self, rows: slice) -> NDArray[np.float64]:
        return self._left_factor[rows] @ self._right_factor

    def find_energy_range(self) -> Task[tuple[float, float]]:
        """Return the lowest and the highest energy."""
        min_energy = np.inf
        max_energy = -np.inf
        for rows in self.chunks:
            energies = self.compute_energies(rows)
            min_energy = min(min_energy, energies.min())
            max_energy = max(max_energy, energies.max())
            yield rows.start / self.row_count
        return min_energy, max_energy

    def compute_spin_means(
        self, row_sums: NDArray[np.float64], column_sums: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """Return the mean of every spin, given the sums of the Boltzmann factors in each row and each column."""
        spin_means = self._network.state.astype(np.float64)
        spin_sums = np.concatenate([column_sums @ self.column_states, row_sums @ self.row_states])
        spin_means[self.free_indices] = spin_sums / row_sums.sum()
        return spin_means


class _LowestStates:
    """The `MAX_LISTED_STATES` states of lowest energy so far, sorted by energy and then by code."""

    def __init__(self) -> None:
        self.codes: NDArray[np.int64] = np.zeros(0, np.int64)
        self.excitations: NDArray[np.float64] = np.zeros(0)

    def add_states(self, first_code: int, excitations: NDArray[np.float64]) -> None:
        """Merge in states with consecutive codes, given their energies above the ground energy."""
        threshold = self.excitations[-1] if len(self.codes) == MAX_LISTED_STATES else np.inf
        candidates = np.flatnonzero(excitations < threshold)
        if not len(candidates):
            return
        merged_codes = np.concatenate([self.codes, first_code + candidates])
        merged_excitations = np.concatenate([self.excitations, excitations[candidates]])
        order = np.argsort(merged_excitations, kind="stable")[:MAX_LISTED_STATES]
        self.codes = merged_codes[order]
        self.excitations = merged_excitations[order]


def _build_coupling_matrix(network: SpinNetwork, free_indices: NDArray[np.integer]) -> NDArray[np.float64]:
    """Return J such that E = -x . J x, where x is the free spins' values followed by a constant spin of value 1.

    The fields and the clamped spins become couplings to the constant spin.
    """
    size = len(free_indices) + 1
    matrix_indices = np.full(network.spin_count, size - 1)
    matrix_indices[free_indices] = np.arange(len(free_indices))
    multipliers = np.where(network.clamped, network.state, np.int8(1))
    bond_indices, edges = network.layout.list_bonds()
    bond_couplings = network.weights[bond_indices] * multipliers[edges].prod(axis=1)
    couplings = np.zeros((size, size))
    np.add.at(couplings, tuple(matrix_indices[edges].T), bond_couplings)
    couplings[:, -1] += np.bincount(matrix_indices, network.compute_total_fields() * multipliers, size)
    return couplings


def _to_bin_indices(excitations: NDArray[np.float64], energy_range: float) -> NDArray[np.intp]:
    bins_per_energy = (ENERGY_BIN_COUNT - 1) / max(energy_range, 1e-300)
    return (excitations * bins_per_energy + _BIN_ROUNDING_OFFSET).astype(np.intp)
