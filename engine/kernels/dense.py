"""Sweeps of a fully connected network of ±1 spins, whose weight matrix is a low-rank product.

The projection p = sum_j right[j] s_j is updated at each flip, so a local field costs O(rank), not O(spin_count).
"""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from engine.kernels.jit import compile_helper, compile_inline, compile_kernel
from engine.kernels.rng import compute_up_probability, derive_key, draw_uniform_scalar
from engine.kernels.simd import broadcast, load, multiply_add, store, sum_lanes

LANES = 8
TIE_TOLERANCE = 1e-9  # a smaller field is rounding error, and counts as zero
_ZERO_TEMPERATURE_BETA = 1e20  # a larger beta stands for T = 0


class LowRankWeights(Protocol):
    """A named tuple with w_ij = left[i] . right[j] for i != j, and w_ii = 0.

    Attributes:
        left: Shape (spin_count, rank), where the rank is padded to a multiple of LANES.
        right: Same shape.
        diagonal: left[i] . right[i] for each spin.
    """

    left: NDArray[np.float64]
    right: NDArray[np.float64]
    diagonal: NDArray[np.float64]


@compile_inline
def _add_to_projection(
    right: NDArray[np.float64], spin_index: int, scale: float, projection: NDArray[np.float64]
) -> None:
    rank = len(projection)
    for column in range(0, rank, LANES):
        factors = load(right, spin_index * rank + column, LANES)
        store(projection, column, multiply_add(scale, factors, load(projection, column, LANES)))


@compile_inline
def _compute_local_field(
    weights: LowRankWeights, state: NDArray[np.int8], spin_index: int, projection: NDArray[np.float64]
) -> float:
    """Return sum_j w_ij s_j, without the external field."""
    rank = len(projection)
    products = broadcast(0.0, LANES)
    for column in range(0, rank, LANES):
        factors = load(weights.left, spin_index * rank + column, LANES)
        products = multiply_add(factors, load(projection, column, LANES), products)
    return sum_lanes(products) - weights.diagonal[spin_index] * state[spin_index]


@compile_helper
def _compute_projection(
    weights: LowRankWeights, state: NDArray[np.int8], projection: NDArray[np.float64]
) -> None:
    for column in range(len(projection)):
        projection[column] = 0.0
    for spin_index in range(len(state)):
        _add_to_projection(weights.right, spin_index, float(state[spin_index]), projection)


@compile_kernel
def sweep_dense(
    weights: LowRankWeights,
    fields: NDArray[np.float64],
    state: NDArray[np.int8],
    projection: NDArray[np.float64],
    update_order: NDArray[np.uint32],
    betas: NDArray[np.float64],
    metropolis: bool,
    synchronous: bool,
    seed: int,
    first_sweep: int,
    observables: NDArray[np.float64],
    samples: NDArray[np.int8],
    trace: NDArray[np.float64],
) -> None:
    """Run one sweep at each of `betas`. If `betas` is empty, only measure the state.

    At T = 0, a spin with no energy difference keeps its value, so that the state can reach a fixed point.

    Args:
        projection: Scratch space of shape (rank,).
        synchronous: Whether every update sees the state from before the sweep.
        observables: Receives (energy, sum of the spins) after each sweep. Shape (sweep_count, 2).
        samples: Receives the state after each sweep. Shape (sweep_count, spin_count), or empty.
        trace: As in `graph.update_spins`.
    """
    _compute_projection(weights, state, projection)
    for sweep in range(len(observables)):
        if len(betas):
            key = derive_key(seed, first_sweep + sweep)
            beta = betas[sweep]
            for spin_index in update_order:
                local_field = _compute_local_field(weights, state, spin_index, projection)
                energy_difference = 2 * (local_field + fields[spin_index])
                is_up = broadcast(state[spin_index], 1) > 0
                log_odds = broadcast(np.float32(energy_difference * beta), 1)
                up_probability = sum_lanes(compute_up_probability(log_odds, is_up, metropolis))
                if beta > _ZERO_TEMPERATURE_BETA and abs(energy_difference) < 2 * TIE_TOLERANCE:
                    energy_difference = 0.0
                    up_probability = np.float32(state[spin_index] > 0)
                draw = draw_uniform_scalar(key, spin_index)
                new_spin = 1 if draw < up_probability else -1
                if new_spin != state[spin_index] and not synchronous:
                    _add_to_projection(weights.right, spin_index, 2.0 * new_spin, projection)
                state[spin_index] = new_spin
                if len(trace):
                    trace[0, spin_index] = energy_difference
                    trace[1, spin_index] = up_probability
                    trace[2, spin_index] = draw
            _compute_projection(weights, state, projection)

        energy = 0.0
        spin_sum = 0
        for i in range(len(state)):
            energy -= state[i] * (0.5 * _compute_local_field(weights, state, i, projection) + fields[i])
            spin_sum += state[i]
            if len(samples):
                samples[sweep, i] = state[i]
        observables[sweep, 0] = energy
        observables[sweep, 1] = spin_sum
