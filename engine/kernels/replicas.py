"""Simulated annealing of LANES independent replicas of a network, one in each lane of a vector."""

import numpy as np
from numpy.typing import NDArray

from engine.kernels.jit import compile_kernel
from engine.kernels.rng import derive_key, draw_uniform
from engine.kernels.simd import broadcast, convert, get_lane_indices, load, multiply_add, select, store
from engine.kernels.vector_math import log

LANES = 32


@compile_kernel
def anneal_replicas(
    offsets: NDArray[np.uint64],
    neighbor_offsets: NDArray[np.uint32],
    weights: NDArray[np.float32],
    fields: NDArray[np.float32],
    free_indices: NDArray[np.uint32],
    spins: NDArray[np.float32],
    temperatures: NDArray[np.float64],
    seed: int,
    first_sweep: int,
    energies: NDArray[np.float64],
) -> None:
    """Run one Metropolis sweep at each temperature.

    Flipping spin s in the total field f changes the energy by 2 s f. The flip is accepted if s f < -T/2 ln u, for a
    uniform draw u.

    Args:
        offsets: The entries of spin i in `neighbor_offsets` and `weights` are `offsets[i] : offsets[i + 1]`.
        neighbor_offsets: The index of each entry's other spin, times LANES.
        free_indices: The spins to update, in order.
        spins: ±1, of shape (spin_count, LANES). Updated in place.
        energies: Shape (LANES,). The energy change of every accepted flip is added to it.
    """
    for sweep in range(len(temperatures)):
        key = derive_key(seed, first_sweep + sweep)
        threshold_scale = -temperatures[sweep] / 2
        half_energy_changes = broadcast(np.float32(0), LANES)
        for spin_index in free_indices:
            total_field = broadcast(fields[spin_index], LANES)
            for entry in range(offsets[spin_index], offsets[spin_index + np.uint64(1)]):
                total_field = multiply_add(
                    weights[entry], load(spins, neighbor_offsets[entry], LANES), total_field
                )
            spin = load(spins, spin_index * LANES, LANES)
            half_energy_change = spin * total_field
            draws = draw_uniform(key, get_lane_indices(LANES) + spin_index * LANES)
            is_accepted = half_energy_change < log(draws) * threshold_scale
            half_energy_changes = half_energy_changes + select(is_accepted, half_energy_change, 0.0)
            store(spins, spin_index * LANES, select(is_accepted, 0.0 - spin, spin))
        store(energies, 0, load(energies, 0, LANES) + convert(half_energy_changes, np.float64) * 2.0)
