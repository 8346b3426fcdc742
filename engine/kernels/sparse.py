"""Vectorized sweeps of a large sparse graph, one color at a time. `engine.models.ising.coloring` packs the arrays.

Local fields are updated incrementally when a neighbor flips, so a spin that does not flip costs a fraction of a
vector instruction. They are fixed-point integers, which never drift, and each thread adds to its own row of them.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.kernels.clusters import ClusterData, move_clusters
from engine.kernels.jit import compile_helper, compile_inline, compile_kernel
from engine.kernels.rng import compute_up_probability, derive_key, draw_uniform
from engine.kernels.scheduler import claim_task, finish_task, wait_for_tasks
from engine.kernels.simd import (
    Vector,
    broadcast,
    compress,
    convert,
    get_lane_indices,
    load,
    select,
    store,
    sum_lanes,
)

LANES = 16
FIXED_POINT_ONE = 2.0**61  # the integer that represents `PackedGraph.scale`
BOND_GROUP_SIZE = 4  # each spin's bonds are padded to a multiple of this, which avoids a branch miss per flip
CHUNK_SIZE = 1024  # the number of slots that are updated before their flips are propagated

# The operations of a phase.
LOAD = 0  # copy the state into the packed spins
UPDATE = 1
STORE = 2  # copy the packed spins into the state
MOVE_CLUSTERS = 3
MEASURE = 4
STORE_SAMPLE = 5


class PackedGraph(NamedTuple):
    """A graph whose spins are sorted by color into slots. Each color is padded to a multiple of LANES slots.

    Attributes:
        low_value: The value of a spin that is down: -1 or 0.
        scale: The real value that FIXED_POINT_ONE represents.
        spin_indices: The spin in each slot, or -1 for padding.
        slots: The slot of each spin.
        free_mask: 1 for the slots that sweeps update.
        spins: The value in each slot, consistent with `local_fields`.
        group_offsets: The bond groups of slot i are `group_offsets[i] : group_offsets[i + 1]`.
        neighbors: The slot at the other end of each bond.
        weights: The fixed-point weight of each bond.
        fields: The external field of each slot, or empty if all are zero.
        local_fields: Fixed-point terms of sum_j w_ij s_j, of shape (thread_count, slots), to be summed over axis 0.
        flipped_slots: Scratch space of shape (thread_count, CHUNK_SIZE + LANES).
    """

    low_value: int
    scale: float
    spin_indices: NDArray[np.int32]
    slots: NDArray[np.uint32]
    free_mask: NDArray[np.int8]
    spins: NDArray[np.int8]
    group_offsets: NDArray[np.uint32]
    neighbors: NDArray[np.uint32]
    weights: NDArray[np.int64]
    fields: NDArray[np.float64]
    local_fields: NDArray[np.int64]
    flipped_slots: NDArray[np.int32]


@compile_kernel
def color_greedily(
    offsets: NDArray[np.uint64],
    neighbors: NDArray[np.uint32],
    colors: NDArray[np.int32],
    forbidden_for: NDArray[np.int32],
) -> None:
    """Give each spin the lowest color that none of its lower-indexed neighbors has.

    Args:
        offsets: The neighbors of spin i are `neighbors[offsets[i] : offsets[i + 1]]`.
        colors: Receives the result. Shape (spin_count,), initially -1.
        forbidden_for: Scratch space for the last spin that could not take each color. Same shape, initially -1.
    """
    for spin_index in range(len(colors)):
        for neighbor in neighbors[offsets[spin_index] : offsets[spin_index + 1]]:
            if neighbor < spin_index:
                forbidden_for[colors[neighbor]] = spin_index
        colors[spin_index] = 0
        while forbidden_for[colors[spin_index]] == spin_index:
            colors[spin_index] += 1


@compile_inline
def _propagate_change(graph: PackedGraph, local_fields: NDArray[np.int64], slot: int, change: int) -> None:
    """Update the local fields of a slot's neighbors after its spin has changed by `change`."""
    for group in range(graph.group_offsets[slot], graph.group_offsets[slot + np.uint64(1)]):
        for index in range(BOND_GROUP_SIZE):
            bond = np.uint64(group * BOND_GROUP_SIZE + index)
            local_fields[graph.neighbors[bond]] += change * graph.weights[bond]


@compile_inline
def _load_local_fields(graph: PackedGraph, slot: int) -> Vector:
    """Return the fixed-point local fields of LANES slots, summed over the threads."""
    local_fields = load(graph.local_fields, slot, LANES)
    for row in range(1, len(graph.local_fields)):
        local_fields = local_fields + load(
            graph.local_fields, row * graph.local_fields.shape[1] + slot, LANES
        )
    return local_fields


@compile_inline
def _update_slots(
    graph: PackedGraph,
    thread_index: int,
    start: int,
    stop: int,
    uniform_field: float,
    beta: float,
    metropolis: bool,
    key: int,
    trace: NDArray[np.float32],
) -> None:
    """Update the free spins in slots `start:stop`, which must all have one color."""
    flipped_slots = graph.flipped_slots[thread_index]
    thread_fields = graph.local_fields[thread_index]
    value_range = 1 - graph.low_value
    for chunk_start in range(start, stop, CHUNK_SIZE):
        flip_count = 0
        for slot in range(chunk_start, min(chunk_start + CHUNK_SIZE, stop), LANES):
            fixed_point_fields = convert(_load_local_fields(graph, slot), np.float32)
            total_fields = fixed_point_fields * (1 / FIXED_POINT_ONE) * graph.scale + uniform_field
            if len(graph.fields):
                total_fields = total_fields + convert(load(graph.fields, slot, LANES), np.float32)
            old_spins = load(graph.spins, slot, LANES)
            slots = get_lane_indices(LANES) + slot
            up_probabilities = compute_up_probability(
                total_fields * (value_range * beta), old_spins > 0, metropolis
            )
            draws = draw_uniform(key, slots)
            is_free = load(graph.free_mask, slot, LANES) > 0
            drawn_spins = select(draws < up_probabilities, np.int8(1), np.int8(graph.low_value))
            new_spins = select(is_free, drawn_spins, old_spins)
            store(graph.spins, slot, new_spins)
            changed_slots, changed_count = compress(slots, new_spins != old_spins)
            store(flipped_slots, flip_count, changed_slots)
            flip_count += changed_count
            if len(trace):
                for row, values in enumerate((total_fields * value_range, up_probabilities, draws)):
                    store(trace, row * trace.shape[1] + slot, values)
        for flipped_slot in flipped_slots[:flip_count]:
            direction = 2 * (graph.spins[np.uint64(flipped_slot)] > 0) - 1
            _propagate_change(graph, thread_fields, np.uint64(flipped_slot), value_range * direction)


@compile_helper
def _load_state(
    graph: PackedGraph, thread_index: int, start: int, stop: int, state: NDArray[np.int8]
) -> None:
    """Copy `state` into slots `start:stop`, and update the local fields for every spin that differs."""
    for slot in range(np.uint64(start), np.uint64(stop)):
        spin_index = graph.spin_indices[slot]
        if spin_index >= 0 and state[spin_index] != graph.spins[slot]:
            _propagate_change(
                graph, graph.local_fields[thread_index], slot, state[spin_index] - graph.spins[slot]
            )
            graph.spins[slot] = state[spin_index]


@compile_helper
def _measure_observables(
    graph: PackedGraph, start: int, stop: int, uniform_field: float
) -> tuple[float, float]:
    """Return the terms of the energy and of the spin sum that slots `start:stop` contribute."""
    energies = spin_sums = broadcast(0.0, LANES)
    for slot in range(start, stop, LANES):
        spins = convert(load(graph.spins, slot, LANES), np.float64)
        # The local fields are halved, because each bond is counted at both ends.
        fixed_point_fields = convert(_load_local_fields(graph, slot), np.float64)
        fields = fixed_point_fields * (graph.scale / FIXED_POINT_ONE / 2) + uniform_field
        if len(graph.fields):
            fields = fields + load(graph.fields, slot, LANES)
        energies = energies - spins * fields
        spin_sums = spin_sums + spins
    return sum_lanes(energies), sum_lanes(spin_sums)


@compile_kernel
def sweep_sparse(
    counters: NDArray[np.int64],
    thread_index: int,
    thread_count: int,
    graph: PackedGraph,
    clusters: ClusterData | None,
    phases: NDArray[np.int64],
    state: NDArray[np.int8],
    uniform_field: float,
    betas: NDArray[np.float64],
    metropolis: bool,
    seed: int,
    first_sweep: int,
    observables: NDArray[np.float64],
    samples: NDArray[np.int8],
    trace: NDArray[np.float32],
) -> None:
    """Run one sweep at each of `betas`. The arguments are those of `lattice.sweep_lattice`, except for `phases`.

    Args:
        phases: Rows of (operation, start slot, stop slot). The first row runs only before the first sweep, and the
            last row only after the last sweep.
    """
    earlier_task_count = 0
    sweep_count = len(observables)
    for sweep in range(sweep_count):
        key = derive_key(seed, first_sweep + sweep)
        first_phase = sweep > 0
        stop_phase = len(phases) - (sweep < sweep_count - 1)
        for phase in range(first_phase, stop_phase):
            operation = phases[phase, 0]
            first_slot = phases[phase, 1]
            block_count = (phases[phase, 2] - phases[phase, 1]) // LANES
            task_count = 1 if operation == MOVE_CLUSTERS else observables.shape[1]
            for attempt in range(task_count):
                if thread_count > 1:
                    task = claim_task(
                        counters, thread_index, thread_count, attempt, task_count, earlier_task_count
                    )
                else:
                    task = attempt
                if task < 0:
                    continue
                start = first_slot + block_count * task // task_count * LANES
                stop = first_slot + block_count * (task + 1) // task_count * LANES
                if operation == UPDATE:
                    _update_slots(
                        graph, thread_index, start, stop, uniform_field, betas[sweep], metropolis, key, trace
                    )
                elif operation == MEASURE:
                    energy, spin_sum = _measure_observables(graph, start, stop, uniform_field)
                    observables[sweep, task, 0] = energy
                    observables[sweep, task, 1] = spin_sum
                elif operation == LOAD:
                    _load_state(graph, thread_index, start, stop, state)
                elif operation != MOVE_CLUSTERS:  # STORE or STORE_SAMPLE
                    output = samples[sweep] if operation == STORE_SAMPLE else state
                    for spin_index in range(np.uint64(start), np.uint64(min(stop, len(state)))):
                        output[spin_index] = graph.spins[graph.slots[spin_index]]
                elif clusters is not None:
                    move_clusters(clusters, state, uniform_field, betas[sweep], derive_key(key, -2))
                if thread_count > 1:
                    finish_task(counters, thread_index)
            earlier_task_count += task_count
            if thread_count > 1:
                wait_for_tasks(counters, earlier_task_count)
