"""A fully connected network of ±1 spins, whose weight matrix is stored as a low-rank product.

Every Hopfield learning rule gives such a product, so 16 million weights take memory only in proportion to the patterns.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self, override

import numpy as np
from numpy.typing import NDArray

from engine.kernels.buffers import round_up
from engine.kernels.dense import LANES, TIE_TOLERANCE
from engine.models.ising.layouts import DenseLayout
from engine.models.ising.model import EnergyScales, SpinNetwork


class WeightFactors(NamedTuple):
    """The weights w_ij = left[i] . right[j], with w_ii = 0. The arrays are never mutated, so they can be shared.

    Attributes:
        left: Shape (spin_count, rank), with the rank padded to a multiple of the kernel's vector length.
        right: The same shape as `left`.
        diagonal: left[i] . right[i], which is subtracted to remove the self-connections. Shape (spin_count,).
    """

    left: NDArray[np.float64]
    right: NDArray[np.float64]
    diagonal: NDArray[np.float64]

    @classmethod
    def from_rows(cls, left: NDArray[np.number], right: NDArray[np.number]) -> Self:
        """Return the factors of `left.T @ right`. Both arguments have shape (rank, spin_count)."""
        rank, spin_count = left.shape
        padded_left, padded_right = np.zeros((2, spin_count, round_up(rank, LANES)))
        padded_left[:, :rank] = left.T
        padded_right[:, :rank] = right.T
        return cls(padded_left, padded_right, np.einsum("ij,ij->i", padded_left, padded_right))

    @property
    def nbytes(self) -> int:
        return self.left.nbytes + self.right.nbytes

    def compute_local_fields(self, states: NDArray[np.number]) -> NDArray[np.float64]:
        """Return the sum over j of w_ij s_j. `states` and the result have shape (..., spin_count)."""
        return states @ self.right @ self.left.T - self.diagonal * states

    def compute_block(self, rows: NDArray[np.integer], columns: NDArray[np.integer]) -> NDArray[np.float64]:
        """Return the weights between two sets of spin indices, shape (len(rows), len(columns))."""
        weights = self.left[rows] @ self.right[columns].T
        weights[rows[:, None] == columns] = 0
        return weights


@dataclass(frozen=True)
class _FactoredWeights:
    """A read-only substitute for a network's `weights`, which computes them for the bond indices of `DenseLayout`."""

    factors: WeightFactors

    def __len__(self) -> int:
        return len(self.factors.diagonal) ** 2

    def __getitem__(self, bond_indices: NDArray[np.integer]) -> NDArray[np.float64]:
        left, right, _ = self.factors
        spin_count = len(left)
        first_spins, second_spins = np.divmod(bond_indices, spin_count)
        if len(bond_indices) > spin_count:  # the full product is then cheaper than gathering rows
            return (left @ right.T)[first_spins, second_spins]
        return np.einsum("ij,ij->i", left[first_spins], right[second_spins])


@dataclass(eq=False)
class DenseSpinNetwork(SpinNetwork):
    """A network in which every pair of spins is joined. To change the weights, assign `factors`."""

    layout: DenseLayout
    weights: Any  # a _FactoredWeights, which supports only the array operations that dense networks need

    @classmethod
    def create_empty(cls, layout: DenseLayout) -> Self:
        """Return a network with zero weights and fields, whose spins are all down and free."""
        spin_count = layout.spin_count
        no_rows = np.zeros((0, spin_count))
        return cls(
            layout,
            weights=_FactoredWeights(WeightFactors.from_rows(no_rows, no_rows)),
            fields=np.zeros(spin_count),
            state=np.full(spin_count, -1, np.int8),
            clamped=np.zeros(spin_count, bool),
        )

    @property
    def factors(self) -> WeightFactors:
        return self.weights.factors

    @factors.setter
    def factors(self, factors: WeightFactors) -> None:
        self.weights = _FactoredWeights(factors)

    @override
    def compute_energy(self) -> float:
        alignment = self.factors.compute_local_fields(self.state) @ self.state  # counts each bond twice
        return float(self.compute_field_energies().sum() - alignment / 2)

    @override
    def compute_energy_scales(self) -> EnergyScales:
        """Return constants, because every learning rule gives a stored pattern local fields of about 1."""
        return EnergyScales(typical=0.2, weak=0.4, strong=4.0)

    def compute_greedy_update(self, state: NDArray[np.int8]) -> NDArray[np.int8]:
        """Return the value that each spin would take at T = 0 if it were the next one to be updated."""
        local_fields = self.factors.compute_local_fields(state) + self.fields + self.uniform_field
        is_unstable = (local_fields * state < -TIE_TOLERANCE) & ~self.clamped
        return np.where(is_unstable, -state, state)
