"""Block Gibbs sampling of an RBM: a matrix product, an activation function and a random draw for each layer.

Binary units are mostly off, so a product is a sum over the weight rows of the active units. Weights are stored in
panels of TILE columns, whose sums stay in registers. The sparse and the dense product add in the same order, so
the choice between them never changes a result.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.kernels.jit import compile_helper, compile_inline, compile_kernel
from engine.kernels.rng import derive_key, draw_normal, draw_uniform, draw_uniform_scalar
from engine.kernels.simd import (
    BLOCK,
    HAS_AVX512,
    broadcast,
    compress,
    convert,
    get_lane_indices,
    load,
    multiply_add,
    select,
    store,
    sum_lanes,
)
from engine.kernels.vector_math import exp, sigmoid, softplus

TILE = 64  # the number of columns in a panel
_DENSE_MIN_ACTIVITY = 0.4  # the fraction of active units above which the dense product is faster
_DENSE_WIDTH = 64 if HAS_AVX512 else 16  # four rows of sums must fit in the registers
_DENSE_DEPTH = 128  # the number of panel rows that stay in the L1 cache
_RECOMPUTE_INTERVAL = 64  # Gibbs steps between full products, which bounds the accumulated rounding error


class LayerParameters(NamedTuple):
    """The parameters of one layer's conditional distribution, given the other layer.

    A layer is padded to a multiple of TILE with units that are clamped to 0.

    Attributes:
        weights: Shape (panel_count, units of the other layer, TILE).
        bias: Shape (padded units,).
        free_mask: Shape (padded units,), with 0 for clamped units.
        is_gaussian: Whether the units are Gaussian with unit variance, rather than binary.
        label_count: The number of leading units that form a one-hot softmax group, at most TILE.
    """

    weights: NDArray[np.float32]
    bias: NDArray[np.float32]
    free_mask: NDArray[np.int8]
    is_gaussian: bool
    label_count: int = 0


class LayerBuffers(NamedTuple):
    """One layer's values, with a row for each image or chain.

    Attributes:
        states: Shape (rows, padded units).
        preactivations: The weighted sums, including the bias. Same shape.
        means: The conditional means from which the states were drawn. Same shape.
        active_indices: The columns of each row's nonzero states. Shape (rows, padded units + BLOCK).
        active_counts: The number of valid entries in each row of `active_indices`.
    """

    states: NDArray[np.float32]
    preactivations: NDArray[np.float32]
    means: NDArray[np.float32]
    active_indices: NDArray[np.int32]
    active_counts: NDArray[np.int32]


@compile_helper
def find_active_units(layer: LayerBuffers, start_row: int, stop_row: int) -> None:
    """Update `active_indices` and `active_counts` from the states of these rows."""
    width = layer.states.shape[1]
    index_stride = layer.active_indices.shape[1]
    for row in range(start_row, stop_row):
        active_count = 0
        for column in range(0, width, BLOCK):
            is_active = load(layer.states, row * width + column, BLOCK) != 0.0
            indices, index_count = compress(get_lane_indices(BLOCK) + column, is_active)
            store(layer.active_indices, row * index_stride + active_count, indices)
            active_count += index_count
        layer.active_counts[row] = active_count


@compile_inline
def _multiply_four_rows(
    source: LayerBuffers,
    row: int,
    units: range,
    panel: NDArray[np.float32],
    output: NDArray[np.float32],
    output_offset: int,
) -> None:
    """Multiply four rows of states by `panel[units]`. Accumulate into `output` unless `units` starts at 0."""
    width = source.states.shape[1]
    stride = output.shape[1]
    for column in range(0, TILE, _DENSE_WIDTH):
        offset = output_offset + column
        sums0 = sums1 = sums2 = sums3 = broadcast(np.float32(0), _DENSE_WIDTH)
        if units.start:
            sums0 = load(output, offset, _DENSE_WIDTH)
            sums1 = load(output, offset + stride, _DENSE_WIDTH)
            sums2 = load(output, offset + 2 * stride, _DENSE_WIDTH)
            sums3 = load(output, offset + 3 * stride, _DENSE_WIDTH)
        for unit in units:
            weights = load(panel, unit * TILE + column, _DENSE_WIDTH)
            index = row * width + unit
            sums0 = multiply_add(sum_lanes(load(source.states, index, 1)), weights, sums0)
            sums1 = multiply_add(sum_lanes(load(source.states, index + width, 1)), weights, sums1)
            sums2 = multiply_add(sum_lanes(load(source.states, index + 2 * width, 1)), weights, sums2)
            sums3 = multiply_add(sum_lanes(load(source.states, index + 3 * width, 1)), weights, sums3)
        for row_offset, sums in enumerate((sums0, sums1, sums2, sums3)):
            store(output, offset + row_offset * stride, sums)


@compile_helper
def multiply_panel(
    source: LayerBuffers,
    start_row: int,
    stop_row: int,
    panel: NDArray[np.float32],
    output: NDArray[np.float32],
    column: int,
) -> None:
    """Set `output[rows, column : column + TILE] = source.states[rows] @ panel`.

    `find_active_units` must have run on those rows of `source`.
    """
    active_count = 0
    for row in range(start_row, stop_row):
        active_count += source.active_counts[row]
    if active_count > _DENSE_MIN_ACTIVITY * (stop_row - start_row) * len(panel):
        dense_stop_row = stop_row - (stop_row - start_row) % 4
        for first_unit in range(0, len(panel), _DENSE_DEPTH):
            units = range(first_unit, min(first_unit + _DENSE_DEPTH, len(panel)))
            for row in range(start_row, dense_stop_row, 4):
                _multiply_four_rows(source, row, units, panel, output, row * output.shape[1] + column)
        start_row = dense_stop_row  # the sparse product handles the remaining rows
    for row in range(start_row, stop_row):
        sums = broadcast(np.float32(0), TILE)
        states = source.states[row]
        active_indices = source.active_indices[row]
        for entry in range(np.uint64(source.active_counts[row])):
            unit = np.uint32(active_indices[entry])
            sums = multiply_add(states[unit], load(panel, unit * TILE, TILE), sums)
        store(output, row * output.shape[1] + column, sums)


@compile_helper
def compute_softmax(logits: NDArray[np.float32], output: NDArray[np.float32], size: int, beta: float) -> None:
    """Set `output[:size] = softmax(beta * logits[:size])`, and leave the rest of `output` unchanged."""
    max_logit = logits[0]
    for unit in range(size):
        max_logit = max(max_logit, logits[unit])
    normalizer = np.float32(0)
    for column in range(0, size, BLOCK):
        exponentials = exp((load(logits, column, BLOCK) - max_logit) * beta)
        normalizer += sum_lanes(select(get_lane_indices(BLOCK) + column < size, exponentials, 0.0))
    for column in range(0, size, BLOCK):
        probabilities = exp((load(logits, column, BLOCK) - max_logit) * beta) / normalizer
        is_in_range = get_lane_indices(BLOCK) + column < size
        store(output, column, select(is_in_range, probabilities, load(output, column, BLOCK)))


@compile_helper
def _sample_label(layer: LayerBuffers, row: int, label_count: int, beta: float, key: int) -> None:
    """Turn on one of the row's first `label_count` units, by inverse transform sampling."""
    probabilities = layer.means[row]
    states = layer.states[row]
    compute_softmax(layer.preactivations[row], probabilities, label_count, beta)
    remainder = draw_uniform_scalar(key, row * len(states))
    for unit in range(label_count):
        states[unit] = remainder >= 0 and (remainder < probabilities[unit] or unit == label_count - 1)
        remainder -= probabilities[unit]


@compile_helper
def sample_tile(
    parameters: LayerParameters,
    target: LayerBuffers,
    tile: int,
    start_row: int,
    stop_row: int,
    beta: float,
    bias_offsets: NDArray[np.float32],
    key: int,
    is_incremental: bool,
) -> None:
    """Compute the means and sample the states of TILE columns of `target`. Clamped units keep their states.

    Args:
        target: On entry, `target.means` holds the matrix product.
        bias_offsets: An additional bias, shaped like `target.states`, or an empty array.
        is_incremental: Whether the product is of the other layer's changes since the last call, and so is added
            to the previous preactivations instead of the bias.
    """
    width = target.states.shape[1]
    for row in range(start_row, stop_row):
        for column in range(tile * TILE, (tile + 1) * TILE, BLOCK):
            offset = row * width + column
            base = (
                load(target.preactivations, offset, BLOCK)
                if is_incremental
                else load(parameters.bias, column, BLOCK)
            )
            preactivations = load(target.means, offset, BLOCK) + base
            store(target.preactivations, offset, preactivations)
            if len(bias_offsets):
                preactivations = preactivations + load(bias_offsets, offset, BLOCK)
            counters = get_lane_indices(BLOCK) + offset
            if parameters.is_gaussian:
                means = preactivations
                states = multiply_add(1 / np.sqrt(beta), draw_normal(key, counters), means)
            else:
                means = sigmoid(preactivations * beta)
                states = select(draw_uniform(key, counters) < means, np.float32(1), np.float32(0))
            is_free = load(parameters.free_mask, column, BLOCK) != 0
            old_states = load(target.states, offset, BLOCK)
            store(target.means, offset, select(is_free, means, old_states))
            store(target.states, offset, select(is_free, states, old_states))
        if parameters.label_count and tile == 0 and parameters.free_mask[0]:
            _sample_label(target, row, parameters.label_count, beta, key)


@compile_helper
def _sample_layer(
    parameters: LayerParameters,
    source: LayerBuffers,
    target: LayerBuffers,
    beta: float,
    bias_offsets: NDArray[np.float32],
    key: int,
    is_incremental: bool,
) -> None:
    start_row = np.int64(0)  # a literal 0 would compile another specialization of each helper
    stop_row = len(source.states)
    find_active_units(source, start_row, stop_row)
    for tile in range(len(parameters.weights)):
        multiply_panel(source, start_row, stop_row, parameters.weights[tile], target.means, tile * TILE)
        sample_tile(parameters, target, tile, start_row, stop_row, beta, bias_offsets, key, is_incremental)


@compile_kernel
def run_half_step(
    parameters: LayerParameters,
    source: LayerBuffers,
    target: LayerBuffers,
    beta: float,
    bias_offsets: NDArray[np.float32],
    seed: int,
    step: int,
) -> None:
    """Sample every row of `target`, given `source.states`. `bias_offsets` is as in `sample_tile`."""
    _sample_layer(parameters, source, target, beta, bias_offsets, derive_key(seed, step), np.bool_(False))


@compile_kernel
def run_chains(
    to_hidden: LayerParameters,
    to_visible: LayerParameters,
    visible: LayerBuffers,
    hidden: LayerBuffers,
    state_changes: tuple[LayerBuffers, LayerBuffers],
    beta: float,
    bias_adaptation: NDArray[np.float32],
    adaptation_rates: NDArray[np.float32],
    mean_activity: NDArray[np.float32],
    recovery_rate: float,
    visible_mean_sums: NDArray[np.float32],
    seed: int,
    first_step: int,
    step_count: int,
) -> None:
    """Run Gibbs steps on every chain, and add each step's visible means to `visible_mean_sums`.

    Args:
        state_changes: Scratch buffers for the last change of the visible and of the hidden states. Far fewer
            units flip in a step than are on, so most steps multiply only these changes.
        bias_adaptation: An offset a of the hidden biases, shaped like `hidden.states`, or an empty array. After
            each step, a <- a * (1 - recovery_rate) - adaptation_rates * (h - mean_activity).
    """
    for step in range(first_step, first_step + step_count):
        is_incremental = (step - first_step) % _RECOMPUTE_INTERVAL > 0
        for half_step in range(2):  # 0 samples the hidden layer, and 1 the visible layer
            parameters, source, target = (
                (to_visible, hidden, visible) if half_step else (to_hidden, visible, hidden)
            )
            bias_offsets = bias_adaptation[:0] if half_step else bias_adaptation
            changes = state_changes[1 - half_step].states
            for offset in range(0, changes.size, BLOCK):
                store(changes, offset, load(target.states, offset, BLOCK))
            key = derive_key(seed, 2 * step + half_step)
            inputs = state_changes[half_step] if is_incremental else source
            _sample_layer(parameters, inputs, target, beta, bias_offsets, key, is_incremental)
            for offset in range(0, changes.size, BLOCK):
                store(changes, offset, load(target.states, offset, BLOCK) - load(changes, offset, BLOCK))
        for offset in range(0, bias_adaptation.size, BLOCK):
            column = offset % bias_adaptation.shape[1]
            excess_activity = load(hidden.states, offset, BLOCK) - load(mean_activity, column, BLOCK)
            decayed = load(bias_adaptation, offset, BLOCK) * (1 - recovery_rate)
            store(bias_adaptation, offset, decayed - load(adaptation_rates, column, BLOCK) * excess_activity)
        for offset in range(0, visible_mean_sums.size, BLOCK):
            sums = load(visible_mean_sums, offset, BLOCK) + load(visible.means, offset, BLOCK)
            store(visible_mean_sums, offset, sums)


@compile_kernel
def accumulate_softplus_differences(
    preactivations: NDArray[np.float32], old_beta: float, new_beta: float, log_weights: NDArray[np.float64]
) -> None:
    """Add the hidden layer's term of one step of annealed importance sampling to each row's log weight.

    The term is the sum of softplus(new_beta * x) - softplus(old_beta * x) over the row's preactivations x.
    """
    width = preactivations.shape[1]
    for row in range(len(preactivations)):
        differences = broadcast(np.float32(0), BLOCK)
        for offset in range(row * width, (row + 1) * width, BLOCK):
            x = load(preactivations, offset, BLOCK)
            differences = differences + (softplus(x * new_beta) - softplus(x * old_beta))
        log_weights[row] += sum_lanes(convert(differences, np.float64))
