"""The intermediate values of a single-spin update, which slow motion displays and can undo."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.core.numerics import sigmoid
from engine.kernels.rng import PROPOSAL_PROBABILITY
from engine.models.ising.samplers import Sampler, SamplerKind


@dataclass(frozen=True)
class LocalFieldTerm:
    """One term w_ij s_j of the local field on spin i: the name of neighbor j, w_ij and s_j."""

    name: str
    weight: float
    value: int


@dataclass(frozen=True, eq=False)
class UpdateTrace:
    """One update of one spin. The kernel itself reports the energy difference, the probability and the draw.

    Attributes:
        name: The spin's display name.
        terms: The contribution of each neighbor to the local field.
        field: The spin's own field plus the uniform field.
        energy_difference: E(down) - E(up).
        up_probability: The probability that the spin is up after the update.
        uniform_draw: The random number in [0, 1). The spin ends up if it is below `up_probability`.
    """

    spin_index: int
    name: str
    terms: tuple[LocalFieldTerm, ...]
    field: float
    energy_difference: float
    up_probability: float
    uniform_draw: float
    old_value: int
    new_value: int
    temperature: float
    sampler_kind: SamplerKind


@dataclass(frozen=True, eq=False)
class UpdateRecord:
    """An update's trace, with the position and the spin values of the chain just before it."""

    trace: UpdateTrace
    sweep_count: int
    update_index: int
    anneal_sweep_index: int | None
    spins: NDArray[np.int8]
    replica_states: NDArray[np.int8]


def run_traced_update(
    sampler: Sampler, sweep_index: int, temperature: float, spin_indices: NDArray[np.integer]
) -> UpdateTrace:
    """Update one spin and return the trace. `spin_indices` is a slice of the update order, of length 1."""
    network = sampler.network
    layout = network.layout
    spin_index = int(spin_indices[0])
    old_value = int(network.state[spin_index])
    bond_indices, neighbors = layout.find_neighbors(spin_index)
    terms = tuple(
        LocalFieldTerm(layout.get_spin_name(neighbor), weight, int(network.state[neighbor]))
        for weight, neighbor in zip(network.weights[bond_indices].tolist(), neighbors.tolist(), strict=True)
    )
    [kernel_trace] = sampler.update_spins(sweep_index, temperature, spin_indices)
    energy_difference, up_probability, uniform_draw = kernel_trace.tolist()
    return UpdateTrace(
        spin_index=spin_index,
        name=layout.get_spin_name(spin_index),
        terms=terms,
        field=float(network.fields[spin_index] + network.uniform_field),
        energy_difference=energy_difference,
        up_probability=up_probability,
        uniform_draw=uniform_draw,
        old_value=old_value,
        new_value=int(network.state[spin_index]),
        temperature=temperature,
        sampler_kind=sampler.kind,
    )


def compute_up_probabilities(
    scaled_differences: NDArray[np.float64], sampler_kind: SamplerKind, is_up: bool
) -> NDArray[np.float64]:
    """Return the textbook probability that a spin is up after an update, independently of the kernels.

    Gibbs sampling gives sigmoid(x). Metropolis proposes a flip with a fixed probability, and accepts it with
    probability min(1, exp(-ΔE / T)).

    Args:
        scaled_differences: Values of x = (E(down) - E(up)) / T, of any shape.
        is_up: Whether the spin is up before the update.
    """
    if sampler_kind is not SamplerKind.METROPOLIS:
        return sigmoid(scaled_differences)
    log_acceptance = np.minimum(-scaled_differences if is_up else scaled_differences, 0)
    flip_probabilities = PROPOSAL_PROBABILITY * np.exp(log_acceptance)
    return 1 - flip_probabilities if is_up else flip_probabilities
