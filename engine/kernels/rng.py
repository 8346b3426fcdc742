"""Counter-based random numbers, and the probability that an update leaves a spin up.

Every draw is a hash of a key, derived from the seed and the step, and of a counter, such as the spin's index.
There is no generator state, so results do not depend on how work is divided between slices or threads.
"""

import numpy as np

from engine.kernels.jit import compile_inline
from engine.kernels.simd import Vector, convert, get_lane_indices, multiply_add, select, sqrt, sum_lanes
from engine.kernels.vector_math import exp, log, sigmoid

# Metropolis proposes a flip with this probability. At 1, spins with no energy difference would flip in lockstep.
PROPOSAL_PROBABILITY = 0.9

_GOLDEN_RATIO_32 = 0x9E3779B1


@compile_inline
def derive_key(key: int, index: int) -> np.int64:
    """Derive an independent 64-bit key for each `index`, with the SplitMix64 mixer."""
    bits = np.uint64(key) + (np.uint64(index) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits ^ (bits >> np.uint64(31)))


@compile_inline
def draw_uniform_with_offset(key: int, offset: int, counters: Vector) -> Vector:
    """Return `draw_uniform(key, counters + offset)`, with no vector multiplication that depends on `offset`."""
    bits = counters * _GOLDEN_RATIO_32 + (offset * _GOLDEN_RATIO_32 + key)
    bits = (bits ^ (bits >> 16)) * 0x21F0AAAD
    bits = (bits ^ (bits >> 15) ^ (key >> 32)) * 0x735A2D97
    bits = (bits ^ (bits >> 15)) * 0x846CA68B
    # The top 23 bits select one of 2^23 equal intervals, and the result is its midpoint.
    return multiply_add(2.0**-23, convert(bits >> 9, np.float32), 2.0**-24)


@compile_inline
def draw_uniform(key: int, counters: Vector) -> Vector:
    """Draw a float32 from the open interval (0, 1) for each lane of int32 `counters`."""
    return draw_uniform_with_offset(key, 0, counters)


@compile_inline
def draw_uniform_scalar(key: int, counter: int) -> float:
    """Draw the value that `draw_uniform` gives to the lane with this `counter`."""
    return sum_lanes(draw_uniform(key, get_lane_indices(1) + counter))


@compile_inline
def draw_normal(key: int, counters: Vector) -> Vector:
    """Draw a standard normal float32 for each lane of int32 `counters`, with the Box-Muller transform."""
    radius = sqrt(log(draw_uniform(key, counters)) * -2.0)
    angle = (draw_uniform(derive_key(key, 0), counters) - 0.5) * np.pi
    # The Taylor series of sin(angle) / angle.
    angle_squared = angle * angle
    series = multiply_add(1 / 362880, angle_squared, -1 / 5040)
    series = multiply_add(series, angle_squared, 1 / 120)
    return radius * angle * multiply_add(multiply_add(series, angle_squared, -1 / 6), angle_squared, 1.0)


@compile_inline
def compute_up_probability(log_odds: Vector, is_up: Vector, metropolis: bool) -> Vector:
    """Compute the probability that a spin is up after an update.

    Args:
        log_odds: (E(down) - E(up)) / T.
        is_up: The mask of the spins that are up before the update. Gibbs sampling ignores it.
        metropolis: Whether to use the Metropolis rule instead of Gibbs sampling.
    """
    if not metropolis:
        return sigmoid(log_odds)
    acceptance_ratio = exp(select(is_up, 0.0 - log_odds, log_odds))
    flip_probability = select(acceptance_ratio < 1.0, acceptance_ratio, 1.0) * PROPOSAL_PROBABILITY
    return select(is_up, 1.0 - flip_probability, flip_probability)
