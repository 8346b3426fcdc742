"""Vectorized checkerboard sweeps of a lattice. `engine.models.ising.checkerboard` packs the arrays.

A cell is a position in the row-major lattice, including its halo. A slot is an index into the packed arrays, which
hold all cells of the first color in order, then those of the next. Each neighbor is then at a constant slot offset.
A sweep consists of passes, each of which updates spins that share no bond.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.kernels.clusters import ClusterData, move_clusters
from engine.kernels.jit import compile_helper, compile_inline, compile_kernel
from engine.kernels.rng import compute_up_probability, derive_key, draw_uniform_with_offset
from engine.kernels.scheduler import claim_task, finish_task, wait_for_tasks
from engine.kernels.simd import (
    LOOKUP_TABLE_SIZE,
    Vector,
    broadcast,
    convert,
    deinterleave,
    get_lane_indices,
    interleave,
    load,
    lookup,
    multiply_add,
    select,
    store,
    sum_lanes,
)

type _Offsets = tuple[int, ...]

LANES = 32
MAX_NEIGHBORS = 6
_INTERLEAVED_WIDTH = 2 * LANES
_MEASUREMENT_CHUNK_SIZE = (
    32 * LANES
)  # slots whose sums cannot overflow int8, and lose little precision in float32

# The pass indices of slots that are never updated.
BORDER = -1
CLAMPED = -2

# The indices of axis 1 of `PackedLattice.neighbor_offsets`.
_SPIN_OFFSETS = 0
_WEIGHT_OFFSETS = 1

# The operations of a phase.
LOAD = 0  # copy the state into the packed spins
COPY_HALO = 1
UPDATE = 2
STORE = 3  # copy the packed spins into the state
MOVE_CLUSTERS = 4
MEASURE = 5
STORE_SAMPLE = 6


class PackedLattice(NamedTuple):
    """A lattice of ±1 spins, packed by color.

    Attributes:
        width: The number of spins in a row.
        color_count: 3 for the triangular lattice, and otherwise 2.
        margin: The slot of cell 0.
        degree: The number of neighbors of a spin.
        uniform_weight: The weight of every bond, or NaN if the weights differ or `fields` is not empty.
        row_cells: The cell at which each row starts.
        spins: The value in each slot. The halo repeats the opposite edge if the lattice is periodic, and is 0 if not.
        pass_indices: The pass in which each slot is updated, or BORDER or CLAMPED.
        weights: The weight of each slot's forward bond along each axis. Shape (axes, slots).
        fields: The external field of each slot, or empty if all are zero.
        neighbor_offsets: The offsets from a slot to its neighbors' spins, and to the weights of those bonds, with the
            forward neighbors first. Shape (color_count, 2, MAX_NEIGHBORS).
        forward_counts: The number of forward neighbors of each color.
        blocks: The first slot of each vector of LANES slots, sorted by pass.
        block_offsets: The blocks of pass p are `block_offsets[p] : block_offsets[p + 1]`.
        halo_pairs: Rows of (halo slot, source slot), sorted by the pass of the source.
        halo_offsets: The same as `block_offsets`, for `halo_pairs`.
    """

    width: int
    color_count: int
    margin: int
    slots_per_color: int
    degree: int
    uniform_weight: float
    row_cells: NDArray[np.int64]
    spins: NDArray[np.int8]
    pass_indices: NDArray[np.int8]
    weights: NDArray[np.float32]
    fields: NDArray[np.float32]
    neighbor_offsets: NDArray[np.int64]
    forward_counts: NDArray[np.int64]
    blocks: NDArray[np.uint32]
    block_offsets: NDArray[np.int64]
    halo_pairs: NDArray[np.uint32]
    halo_offsets: NDArray[np.int64]


@compile_inline
def _to_slot(lattice: PackedLattice, cell: int) -> int:
    index_in_color = cell >> 1 if lattice.color_count == 2 else cell // 3
    color = cell - index_in_color * lattice.color_count
    return lattice.margin + color * lattice.slots_per_color + index_in_color


@compile_inline
def _load_offsets(neighbor_offsets: NDArray[np.int64], color: int, kind: int) -> _Offsets:
    """Return `neighbor_offsets[color, kind]` as a tuple, which stays in registers."""
    offsets = neighbor_offsets[color, kind]
    return offsets[0], offsets[1], offsets[2], offsets[3], offsets[4], offsets[5]


@compile_inline
def _load_interior_spins(lattice: PackedLattice, slot: int) -> Vector:
    """Load LANES spins, with 0 in the halo."""
    return select(load(lattice.pass_indices, slot, LANES) != BORDER, load(lattice.spins, slot, LANES), 0)


@compile_inline
def _sum_neighbors(lattice: PackedLattice, slot: int, spin_offsets: _Offsets, neighbor_count: int) -> Vector:
    sums = load(lattice.spins, slot + spin_offsets[0], LANES)
    for neighbor in range(1, MAX_NEIGHBORS):  # the constant bound lets the compiler unroll the loop
        if neighbor < neighbor_count:
            sums = sums + load(lattice.spins, slot + spin_offsets[neighbor], LANES)
    return sums


@compile_inline
def _compute_total_fields(
    lattice: PackedLattice,
    slot: int,
    spin_offsets: _Offsets,
    weight_offsets: _Offsets,
    neighbor_count: int,
    uniform_field: float,
) -> Vector:
    """Return uniform_field + h_i + sum_j w_ij s_j over the first `neighbor_count` neighbors, for LANES slots."""
    total_fields = broadcast(np.float32(uniform_field), LANES)
    for neighbor in range(MAX_NEIGHBORS):
        if neighbor < neighbor_count:
            spins = convert(load(lattice.spins, slot + spin_offsets[neighbor], LANES), np.float32)
            weights = load(lattice.weights, slot + weight_offsets[neighbor], LANES)
            total_fields = multiply_add(weights, spins, total_fields)
    return total_fields + load(lattice.fields, slot, LANES) if len(lattice.fields) else total_fields


@compile_inline
def _sample_spins(
    lattice: PackedLattice, slot: int, pass_index: int, up_probabilities: Vector, key: int
) -> Vector:
    """Sample those of LANES slots that belong to this pass, and return the uniform draws."""
    draws = draw_uniform_with_offset(key, slot, get_lane_indices(LANES))
    new_spins = select(draws < up_probabilities, np.int8(1), np.int8(-1))
    is_in_pass = load(lattice.pass_indices, slot, LANES) == pass_index
    store(lattice.spins, slot, select(is_in_pass, new_spins, load(lattice.spins, slot, LANES)))
    return draws


@compile_inline
def _record_trace(
    lattice: PackedLattice, slot: int, pass_index: int, trace: NDArray[np.float32], values: tuple[Vector, ...]
) -> None:
    for row in range(len(trace)):
        offset = row * trace.shape[1] + slot
        is_in_pass = load(lattice.pass_indices, slot, LANES) == pass_index
        store(trace, offset, select(is_in_pass, values[row], load(trace, offset, LANES)))


@compile_helper
def _update_blocks(
    lattice: PackedLattice,
    blocks: NDArray[np.uint32],
    pass_index: int,
    uniform_field: float,
    beta: float,
    metropolis: bool,
    key: int,
    trace: NDArray[np.float32],
) -> None:
    """Update the spins of one pass in `blocks`, which must not be empty."""
    color = blocks[0] // lattice.slots_per_color
    spin_offsets = _load_offsets(lattice.neighbor_offsets, color, _SPIN_OFFSETS)
    weight_offsets = _load_offsets(lattice.neighbor_offsets, color, _WEIGHT_OFFSETS)
    if np.isnan(lattice.uniform_weight):
        for block in blocks:
            slot = np.int64(block)
            fields = _compute_total_fields(
                lattice, slot, spin_offsets, weight_offsets, lattice.degree, uniform_field
            )
            probabilities = compute_up_probability(
                fields * (2 * beta), load(lattice.spins, slot, LANES) > 0, metropolis
            )
            draws = _sample_spins(lattice, slot, pass_index, probabilities, key)
            if len(trace):
                _record_trace(lattice, slot, pass_index, trace, (fields * 2, probabilities, draws))
        return

    # With uniform weights, the probability depends only on the sum of the neighbors, so a table of it fits in a
    # register. The table's index is that sum in 4-bit two's complement.
    indices = get_lane_indices(LOOKUP_TABLE_SIZE)
    signed_sums = select(indices < LOOKUP_TABLE_SIZE // 2, indices, indices - LOOKUP_TABLE_SIZE)
    field_table = multiply_add(lattice.uniform_weight, convert(signed_sums, np.float32), uniform_field)
    all_true = indices == indices
    all_false = indices != indices
    table_if_up = compute_up_probability(field_table * (2 * beta), all_true, metropolis)
    table_if_down = compute_up_probability(field_table * (2 * beta), all_false, metropolis)
    if not (metropolis or len(trace)):  # the common case has its own loop, without branches
        for block in blocks:
            slot = np.int64(block)
            probabilities = lookup(table_if_down, _sum_neighbors(lattice, slot, spin_offsets, lattice.degree))
            _sample_spins(lattice, slot, pass_index, probabilities, key)
        return
    for block in blocks:
        slot = np.int64(block)
        neighbor_sums = _sum_neighbors(lattice, slot, spin_offsets, lattice.degree)
        probabilities = lookup(table_if_down, neighbor_sums)
        if metropolis:
            is_up = load(lattice.spins, slot, LANES) > 0
            probabilities = select(is_up, lookup(table_if_up, neighbor_sums), probabilities)
        draws = _sample_spins(lattice, slot, pass_index, probabilities, key)
        if len(trace):
            energy_differences = lookup(field_table, neighbor_sums) * 2
            _record_trace(lattice, slot, pass_index, trace, (energy_differences, probabilities, draws))


@compile_helper
def _measure_observables(
    lattice: PackedLattice, uniform_field: float, task: int, task_count: int
) -> tuple[float, float]:
    """Return one task's terms of the energy and of the spin sum. Each bond is counted once, in its forward direction."""
    energy = 0.0
    spin_sum = 0.0
    block_count = (lattice.slots_per_color - 2 * lattice.margin) // LANES
    for color in range(lattice.color_count):
        spin_offsets = _load_offsets(lattice.neighbor_offsets, color, _SPIN_OFFSETS)
        weight_offsets = _load_offsets(lattice.neighbor_offsets, color, _WEIGHT_OFFSETS)
        forward_count = lattice.forward_counts[color]
        first_slot = color * lattice.slots_per_color + lattice.margin
        stop = first_slot + block_count * (task + 1) // task_count * LANES
        start = first_slot + block_count * task // task_count * LANES
        for chunk_start in range(start, stop, _MEASUREMENT_CHUNK_SIZE):
            weighted_products = broadcast(np.float32(0), LANES)
            spin_sums = products = broadcast(np.int8(0), LANES)
            slots = range(chunk_start, min(chunk_start + _MEASUREMENT_CHUNK_SIZE, stop), LANES)
            if np.isnan(lattice.uniform_weight):
                for slot in slots:
                    spins = _load_interior_spins(lattice, slot)
                    fields = _compute_total_fields(
                        lattice, slot, spin_offsets, weight_offsets, forward_count, 0.0
                    )
                    weighted_products = multiply_add(convert(spins, np.float32), fields, weighted_products)
                    spin_sums = spin_sums + spins
                energy -= sum_lanes(convert(weighted_products, np.float64))
            else:
                for slot in slots:
                    spins = _load_interior_spins(lattice, slot)
                    neighbor_sums = _sum_neighbors(lattice, slot, spin_offsets, forward_count)
                    products = (
                        products + select(spins > 0, neighbor_sums, 0) - select(spins < 0, neighbor_sums, 0)
                    )
                    spin_sums = spin_sums + spins
                energy -= lattice.uniform_weight * sum_lanes(convert(products, np.float32))
            spin_sum += sum_lanes(convert(spin_sums, np.float32))
    return energy - uniform_field * spin_sum, spin_sum


@compile_inline
def _copy_two_color_row(
    lattice: PackedLattice, row: NDArray[np.int8], first_cell: int, into_lattice: bool
) -> int:
    """Copy the leading spins of a row with vector shuffles, and return how many were copied."""
    even_slot = _to_slot(lattice, first_cell)
    odd_slot = _to_slot(lattice, first_cell + 1)
    copied_count = len(row) & -2 if len(row) >= _INTERLEAVED_WIDTH else 0  # "& -2" rounds down to even
    for start in range(0, copied_count, _INTERLEAVED_WIDTH):
        column = min(start, copied_count - _INTERLEAVED_WIDTH)  # the last vector overlaps the previous one
        offset = column >> 1
        if into_lattice:
            even_spins, odd_spins = deinterleave(load(row, column, _INTERLEAVED_WIDTH))
            store(lattice.spins, even_slot + offset, even_spins)
            store(lattice.spins, odd_slot + offset, odd_spins)
        else:
            even_spins = load(lattice.spins, even_slot + offset, LANES)
            odd_spins = load(lattice.spins, odd_slot + offset, LANES)
            store(row, column, interleave(even_spins, odd_spins))
    return copied_count


@compile_helper
def _copy_state(
    lattice: PackedLattice, state: NDArray[np.int8], into_lattice: bool, task: int, task_count: int
) -> None:
    """Copy one task's rows between the packed spins and the row-major `state`, in either direction."""
    row_count = len(lattice.row_cells)
    for row_index in range(row_count * task // task_count, row_count * (task + 1) // task_count):
        row = state[row_index * lattice.width : (row_index + 1) * lattice.width]
        first_cell = lattice.row_cells[row_index]
        copied_count = (
            _copy_two_color_row(lattice, row, first_cell, into_lattice) if lattice.color_count == 2 else 0
        )
        for first_column in range(copied_count, min(copied_count + lattice.color_count, lattice.width)):
            slot = np.uint64(_to_slot(lattice, first_cell + first_column))
            for column in range(
                np.uint64(first_column), np.uint64(lattice.width), np.uint64(lattice.color_count)
            ):
                if into_lattice:
                    lattice.spins[slot] = row[column]
                else:
                    row[column] = lattice.spins[slot]
                slot += np.uint64(1)


@compile_kernel
def sweep_lattice(
    counters: NDArray[np.int64],
    thread_index: int,
    thread_count: int,
    lattice: PackedLattice,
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
    """Run one sweep at each of `betas`. Call it through `run_parallel_kernel`.

    Args:
        clusters: Required by the operation MOVE_CLUSTERS.
        phases: Rows of (operation, first pass, last pass). The first two rows run only before the first sweep, and
            the last row only after the last sweep.
        state: The spins in row-major order. Updated in place.
        first_sweep: The number of earlier sweeps, which keys the random numbers.
        observables: Receives each task's terms of (energy, sum of the spins). Its shape (sweep_count, task_count, 2)
            sets the number of tasks in a phase.
        samples: Receives the state after each sweep. Shape (sweep_count, spin_count), or empty.
        trace: Empty, or of shape (3, slots). It receives each updated slot's energy difference E(down) - E(up), its
            probability of being up, and its uniform draw.
    """
    earlier_task_count = 0
    sweep_count = len(observables)
    for sweep in range(sweep_count):
        key = derive_key(seed, first_sweep + sweep)
        first_phase = 2 * (sweep > 0)
        stop_phase = len(phases) - (sweep < sweep_count - 1)
        for phase in range(first_phase, stop_phase):
            operation = phases[phase, 0]
            pass_index = phases[phase, 1]
            last_pass_index = phases[phase, 2]
            task_count = 1 if operation in (COPY_HALO, MOVE_CLUSTERS) else observables.shape[1]
            for attempt in range(task_count):
                if thread_count > 1:
                    task = claim_task(
                        counters, thread_index, thread_count, attempt, task_count, earlier_task_count
                    )
                else:
                    task = attempt
                if task < 0:
                    continue
                if operation == UPDATE:
                    blocks = lattice.blocks[
                        lattice.block_offsets[pass_index] : lattice.block_offsets[pass_index + 1]
                    ]
                    blocks = blocks[len(blocks) * task // task_count : len(blocks) * (task + 1) // task_count]
                    if len(blocks):
                        _update_blocks(
                            lattice, blocks, pass_index, uniform_field, betas[sweep], metropolis, key, trace
                        )
                elif operation == COPY_HALO:
                    start = lattice.halo_offsets[pass_index]
                    stop = lattice.halo_offsets[last_pass_index + 1]
                    for pair in range(np.uint64(start), np.uint64(stop)):
                        lattice.spins[lattice.halo_pairs[pair, 0]] = lattice.spins[
                            lattice.halo_pairs[pair, 1]
                        ]
                elif operation == MEASURE:
                    energy, spin_sum = _measure_observables(lattice, uniform_field, task, task_count)
                    observables[sweep, task, 0] = energy
                    observables[sweep, task, 1] = spin_sum
                elif operation != MOVE_CLUSTERS:  # LOAD, STORE or STORE_SAMPLE
                    unpacked = samples[sweep] if operation == STORE_SAMPLE else state
                    _copy_state(lattice, unpacked, operation == LOAD, task, task_count)
                elif clusters is not None:
                    move_clusters(clusters, state, uniform_field, betas[sweep], derive_key(key, -2))
                if thread_count > 1:
                    finish_task(counters, thread_index)
            earlier_task_count += task_count
            if thread_count > 1:
                wait_for_tasks(counters, earlier_task_count)
