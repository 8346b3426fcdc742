"""Sequential sweeps of an arbitrary graph, with optional cluster moves and parallel tempering."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.kernels.clusters import ClusterData, move_clusters
from engine.kernels.jit import compile_helper, compile_inline, compile_kernel
from engine.kernels.rng import compute_up_probability, derive_key, draw_uniform_scalar
from engine.kernels.simd import broadcast, sum_lanes


class Adjacency(NamedTuple):
    """A network in compressed sparse row (CSR) form. Each bond has an entry at both of its ends.

    Attributes:
        offsets: The entries of spin i are `offsets[i] : offsets[i + 1]`.
        neighbors: The other spin of each entry.
        weights: The weight of each entry.
        fields: The total external field on each spin.
        low_value: The value of a spin that is down: -1 or 0.
    """

    offsets: NDArray[np.uint64]
    neighbors: NDArray[np.uint32]
    weights: NDArray[np.float64]
    fields: NDArray[np.float64]
    low_value: int


@compile_inline
def _compute_local_field(graph: Adjacency, state: NDArray[np.int8], spin_index: int) -> float:
    """Return sum_j w_ij s_j, without the external field."""
    local_field = 0.0
    for entry in range(graph.offsets[spin_index], graph.offsets[spin_index + 1]):
        local_field += graph.weights[entry] * state[graph.neighbors[entry]]
    return local_field


@compile_helper
def update_spins(
    graph: Adjacency,
    state: NDArray[np.int8],
    spin_indices: NDArray[np.uint32],
    beta: float,
    metropolis: bool,
    key: int,
    trace: NDArray[np.float64],
) -> None:
    """Update the spins in `spin_indices`, one after another.

    Args:
        trace: Empty, or of shape (3, spin_count). It receives each updated spin's energy difference
            E(down) - E(up), its probability of being up, and its uniform draw.
    """
    for spin_index in spin_indices:
        total_field = _compute_local_field(graph, state, spin_index) + graph.fields[spin_index]
        energy_difference = (1 - graph.low_value) * total_field
        is_up = broadcast(state[spin_index], 1) > 0
        log_odds = broadcast(np.float32(energy_difference * beta), 1)
        up_probability = sum_lanes(compute_up_probability(log_odds, is_up, metropolis))
        draw = draw_uniform_scalar(key, spin_index)
        state[spin_index] = graph.low_value + (1 - graph.low_value) * (draw < up_probability)
        if len(trace):
            trace[0, spin_index] = energy_difference
            trace[1, spin_index] = up_probability
            trace[2, spin_index] = draw


@compile_helper
def _measure_observables(graph: Adjacency, state: NDArray[np.int8]) -> tuple[float, float]:
    """Return the energy and the sum of the spins."""
    energy = 0.0
    spin_sum = 0
    for i in range(len(state)):
        energy -= state[i] * (0.5 * _compute_local_field(graph, state, i) + graph.fields[i])
        spin_sum += state[i]
    return energy, float(spin_sum)


@compile_helper
def _swap_replicas(
    states: NDArray[np.int8],
    observables: NDArray[np.float64],
    beta_ratios: NDArray[np.float64],
    beta: float,
    key: int,
) -> None:
    """Propose a swap to each pair of adjacent replicas, hottest first, with acceptance exp(d(beta) * d(energy))."""
    for cold in range(len(states) - 2, -1, -1):
        hot = cold + 1
        beta_difference = beta * (beta_ratios[cold] - beta_ratios[hot])
        log_acceptance = beta_difference * (observables[cold, 0] - observables[hot, 0])
        if draw_uniform_scalar(key, cold) < np.exp(log_acceptance):
            for i in range(states.shape[1]):
                states[cold, i], states[hot, i] = states[hot, i], states[cold, i]
            for i in range(2):
                observables[cold, i], observables[hot, i] = observables[hot, i], observables[cold, i]


@compile_kernel
def sweep_graph(
    graph: Adjacency,
    clusters: ClusterData | None,
    uniform_field: float,
    states: NDArray[np.int8],
    beta_ratios: NDArray[np.float64],
    replica_observables: NDArray[np.float64],
    hot_update_order: NDArray[np.uint32],
    update_order: NDArray[np.uint32],
    betas: NDArray[np.float64],
    metropolis: bool,
    seed: int,
    first_sweep: int,
    observables: NDArray[np.float64],
    samples: NDArray[np.int8],
    trace: NDArray[np.float64],
) -> None:
    """Run one sweep at each of `betas`, and record replica 0. If `betas` is empty, only measure it.

    Args:
        clusters: If given, each sweep ends with a cluster move.
        uniform_field: For cluster moves only. `graph.fields` already includes it.
        states: Shape (replica_count, spin_count).
        beta_ratios: Replica r runs at `beta_ratios[r] * beta`.
        replica_observables: Scratch space of shape (replica_count, 2).
        hot_update_order: The spins that replicas 1 and above update.
        update_order: The spins that replica 0 updates.
        first_sweep: The number of earlier sweeps, which keys the random numbers.
        observables: Receives (energy, sum of the spins) after each sweep. Shape (sweep_count, 2).
        samples: Receives the state after each sweep. Shape (sweep_count, spin_count), or empty.
        trace: As in `update_spins`.
    """
    for sweep in range(len(observables)):
        key = derive_key(seed, first_sweep + sweep)
        for replica in range(len(states)):
            if len(betas):
                order, replica_trace = (hot_update_order, trace[:0]) if replica else (update_order, trace)
                beta = betas[sweep] * beta_ratios[replica]
                update_spins(
                    graph, states[replica], order, beta, metropolis, derive_key(key, replica), replica_trace
                )
                if clusters is not None:
                    move_clusters(clusters, states[replica], uniform_field, beta, derive_key(key, -2))
            energy, spin_sum = _measure_observables(graph, states[replica])
            replica_observables[replica, 0] = energy
            replica_observables[replica, 1] = spin_sum
        if len(betas):
            _swap_replicas(states, replica_observables, beta_ratios, betas[sweep], derive_key(key, -1))
        energy = replica_observables[0, 0]
        spin_sum = replica_observables[0, 1]
        observables[sweep, 0] = energy
        observables[sweep, 1] = spin_sum
        if len(samples):
            for i in range(states.shape[1]):
                samples[sweep, i] = states[0, i]
