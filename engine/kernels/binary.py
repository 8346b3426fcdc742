"""Matrix products of 0/1 states with a panel of weights, for training. They only add rows of the panel.

For dense states, the Method of Four Russians tabulates all 16 subset sums of each group of four rows, and then
looks up one sum for each four states. It adds in a different order, so the choice of method must not depend on how
the rows are divided between threads.
"""

import numpy as np
from numpy.typing import NDArray

from engine.kernels.jit import compile_helper, compile_inline
from engine.kernels.rbm_gibbs import TILE, LayerBuffers
from engine.kernels.simd import Vector, broadcast, load, store, to_bitmask

SPAN_SIZE = 32  # the number of panel rows whose subset sums fit in the L1 cache together
_GROUP_SIZE = 4
_SUBSET_COUNT = 2**_GROUP_SIZE
_GROUPS_PER_SPAN = SPAN_SIZE // _GROUP_SIZE
TABLE_SIZE = _GROUPS_PER_SPAN * _SUBSET_COUNT * TILE

# Approximate costs, in processor cycles.
_ROW_ADDITION_COST = 3.5
_TABLE_BUILD_COST = 600  # for each span
_TABLE_LOOKUP_COST = 24  # for each span and row of states


@compile_helper
def should_use_four_russians(source: LayerBuffers, start_row: int, stop_row: int, unit_count: int) -> bool:
    """Estimate whether `multiply_four_russians` is faster than `multiply_binary` for these rows."""
    active_count = 0
    for row in range(start_row, stop_row):
        active_count += source.active_counts[row]
    direct_cost = active_count * _ROW_ADDITION_COST
    span_count = -(-unit_count // SPAN_SIZE)
    return direct_cost > span_count * (_TABLE_BUILD_COST + _TABLE_LOOKUP_COST * (stop_row - start_row))


@compile_helper
def multiply_binary(
    source: LayerBuffers,
    start_row: int,
    stop_row: int,
    panel: NDArray[np.float32],
    output: NDArray[np.float32],
    column: int,
) -> None:
    """Compute the product of `multiply_panel`, by adding the panel's row for each active unit."""
    for row in range(start_row, stop_row):
        sums = broadcast(np.float32(0), TILE)
        active_indices = source.active_indices[row]
        for entry in range(np.uint64(source.active_counts[row])):
            sums = sums + load(panel, np.uint32(active_indices[entry]) * TILE, TILE)
        store(output, row * output.shape[1] + column, sums)


@compile_inline
def _load_row_or_zeros(panel: NDArray[np.float32], unit: int) -> Vector:
    return load(panel, unit * TILE, TILE) if unit < len(panel) else broadcast(np.float32(0), TILE)


@compile_inline
def _build_subset_sums(panel: NDArray[np.float32], first_unit: int, table: NDArray[np.float32]) -> None:
    """Fill `table`, of shape (group, subset bitmask, TILE). The empty subset is never written, and stays zero."""
    for group in range(_GROUPS_PER_SPAN):
        group_offset = group * _SUBSET_COUNT * TILE
        unit = first_unit + _GROUP_SIZE * group
        row0 = _load_row_or_zeros(panel, unit)
        row1 = _load_row_or_zeros(panel, unit + 1)
        row2 = _load_row_or_zeros(panel, unit + 2)
        row3 = _load_row_or_zeros(panel, unit + 3)
        store(table, group_offset + TILE, row0)
        store(table, group_offset + 2 * TILE, row1)
        store(table, group_offset + 3 * TILE, row0 + row1)
        for index, high_sum in enumerate((row2, row3, row2 + row3)):
            offset = group_offset + 4 * (index + 1) * TILE  # index + 1 is the bitmask's two high bits
            store(table, offset, high_sum)
            store(table, offset + TILE, high_sum + row0)
            store(table, offset + 2 * TILE, high_sum + row1)
            store(table, offset + 3 * TILE, high_sum + (row0 + row1))


@compile_helper
def multiply_four_russians(
    source: LayerBuffers,
    start_row: int,
    stop_row: int,
    panel: NDArray[np.float32],
    output: NDArray[np.float32],
    column: int,
    table: NDArray[np.float32],
) -> None:
    """Compute the product of `multiply_panel`, by looking up subset sums.

    Args:
        source: Its states must be padded to a multiple of SPAN_SIZE columns.
        table: Scratch space of TABLE_SIZE elements, initially zero.
    """
    for first_unit in range(0, len(panel), SPAN_SIZE):
        _build_subset_sums(panel, first_unit, table)
        for row in range(start_row, stop_row):
            states = load(source.states, row * source.states.shape[1] + first_unit, SPAN_SIZE)
            active_bits = to_bitmask(states != 0.0)
            offset = row * output.shape[1] + column
            sums = load(output, offset, TILE) if first_unit else broadcast(np.float32(0), TILE)
            for group in range(_GROUPS_PER_SPAN):
                subset = (active_bits >> (_GROUP_SIZE * group)) & (_SUBSET_COUNT - 1)
                sums = sums + load(table, (group * _SUBSET_COUNT + subset) * TILE, TILE)
            store(output, offset, sums)
