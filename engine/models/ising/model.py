"""The Ising model on any layout.

E(s) = - sum over bonds (each once) of w_ij s_i s_j - sum over spins of h_i s_i
P(s) = exp(-E(s) / T) / Z
"""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from engine.core.vartype import Vartype
from engine.models.ising.layouts import GraphLayout, LatticeLayout

type NetworkArrayName = Literal["weights", "fields", "state", "clamped"]
type Indices = NDArray[np.integer] | slice  # the only slice that is accepted is ALL_INDICES

ALL_INDICES = slice(None)
_SCALE_SAMPLE_SIZE = 50_000  # a larger network's energy scales are estimated from about this many spins


class WeightPattern(StrEnum):
    """A distribution of weights: constant, normal, or a random sign."""

    EQUAL = "equal"
    GAUSSIAN = "gaussian"
    PLUS_MINUS = "plus-minus"

    def generate_weights(self, count: int, seed: int, scale: float = 1.0) -> NDArray[np.float64]:
        """Return `count` weights. `scale` is their value, standard deviation or magnitude, respectively."""
        rng = np.random.default_rng(seed)
        if self is WeightPattern.GAUSSIAN:
            return rng.normal(0, abs(scale), count)
        if self is WeightPattern.PLUS_MINUS:
            return np.where(rng.integers(0, 2, count, bool), float(scale), -scale)
        return np.full(count, float(scale))


class EnergyScales(NamedTuple):
    """The magnitudes of a network's energy terms, from which default temperatures and fields are derived.

    Attributes:
        typical: The median magnitude of the nonzero weights and fields.
        weak: The energy cost of flipping a spin against a weight or field at the 10th percentile.
        strong: An upper bound on the energy cost of flipping any spin.
    """

    typical: float
    weak: float
    strong: float

    @property
    def melting_temperature(self) -> float:
        """A temperature at which even the most strongly coupled spin flips often."""
        return self.strong / 2

    @property
    def freezing_temperature(self) -> float:
        """A temperature at which even the weak bonds are rarely broken."""
        return self.weak / 8


@dataclass(eq=False)
class SpinNetwork:
    """The parameters of an Ising model, and one configuration of its spins.

    Attributes:
        layout: Which spins each bond joins.
        weights: w, by bond index. A positive weight aligns its spins. Shape (layout.weight_count,).
        fields: Each spin's own field, so that h_i = uniform_field + fields[i]. Shape (spin_count,).
        state: s. Each value is 1 ("up") or `vartype.low_value` ("down"). Shape (spin_count,).
        clamped: Whether each spin is fixed at its current value. The others are free. Shape (spin_count,).
    """

    layout: LatticeLayout | GraphLayout
    weights: NDArray[np.float64]
    fields: NDArray[np.float64]
    state: NDArray[np.int8]
    clamped: NDArray[np.bool_]
    uniform_field: float = 0.0
    vartype: Vartype = Vartype.SPIN

    @classmethod
    def from_weights(
        cls,
        layout: LatticeLayout | GraphLayout,
        weights: NDArray[np.float64],
        vartype: Vartype = Vartype.SPIN,
    ) -> Self:
        """Return a network with no field, whose spins are all up and free. `weights` is not copied."""
        spin_count = layout.spin_count
        return cls(
            layout,
            weights,
            fields=np.zeros(spin_count),
            state=np.ones(spin_count, np.int8),
            clamped=np.zeros(spin_count, bool),
            vartype=vartype,
        )

    @property
    def spin_count(self) -> int:
        return self.layout.spin_count

    @property
    def free_spin_count(self) -> int:
        return self.spin_count - int(np.count_nonzero(self.clamped))

    def compute_total_fields(self) -> NDArray[np.float64]:
        """Return h, including the uniform field. Shape (spin_count,)."""
        return self.fields + self.uniform_field

    def compute_bond_energies(self) -> NDArray[np.float64]:
        """Return -w_ij s_i s_j for each bond of `layout.list_bonds()`. It is positive for a frustrated bond."""
        bond_indices, edges = self.layout.list_bonds()
        return -self.weights[bond_indices] * self.state[edges].prod(axis=1)

    def compute_field_energies(self) -> NDArray[np.float64]:
        """Return -h_i s_i for each spin."""
        return -self.compute_total_fields() * self.state

    def compute_energy(self) -> float:
        """Return E(state)."""
        return float(self.compute_bond_energies().sum() + self.compute_field_energies().sum())

    def create_state(self, up: NDArray[np.bool_] | bool) -> NDArray[np.int8]:
        """Return spin values in which free spins are up where `up` is true, and clamped spins are unchanged.

        Args:
            up: A scalar, or shape (..., spin_count).
        """
        return np.where(self.clamped, self.state, self.vartype.to_values(up))

    def sample_random_state(self, rng: np.random.Generator) -> NDArray[np.int8]:
        """Return spin values in which free spins are uniformly random, and clamped spins are unchanged."""
        return self.create_state(rng.integers(0, 2, self.spin_count, bool))

    def compute_energy_scales(self) -> EnergyScales:
        stride = self.spin_count // _SCALE_SAMPLE_SIZE + 1
        if isinstance(self.layout, LatticeLayout):
            abs_weights = np.abs(self.weights[::stride])
            max_weight_sum = self.layout.degree * abs_weights.max()
        else:
            abs_weights = np.abs(self.weights)
            max_weight_sum = np.bincount(self.layout.edges.ravel(), abs_weights.repeat(2), minlength=1).max()
        abs_fields = np.abs(self.fields[::stride] + self.uniform_field)
        magnitudes = np.concatenate([abs_weights, abs_fields])
        if not magnitudes.any():
            return EnergyScales(typical=1.0, weak=2.0, strong=2.0)
        flip_size = 1 - self.vartype.low_value
        tenth_percentile, median = np.quantile(magnitudes[magnitudes > 0], [0.1, 0.5]).tolist()
        max_local_field = float(max_weight_sum + abs_fields.max())
        return EnergyScales(
            typical=median, weak=flip_size * tenth_percentile, strong=flip_size * max_local_field
        )

    def to_vartype(self, vartype: Vartype) -> SpinNetwork:
        """Return a copy with spins of another type, in which every configuration has the same probability.

        The uniform field is merged into `fields`, and all the energies shift by one constant.
        """
        bond_indices, edges = self.layout.list_bonds()
        weight_sums = np.bincount(edges.ravel(), self.weights[bond_indices].repeat(2), self.spin_count)
        return replace(
            self,
            weights=self.vartype.convert_weights(vartype, self.weights),
            fields=self.vartype.convert_fields(vartype, self.compute_total_fields(), weight_sums),
            uniform_field=0.0,
            state=vartype.to_values(self.state > 0),
            clamped=self.clamped.copy(),
            vartype=vartype,
        )
