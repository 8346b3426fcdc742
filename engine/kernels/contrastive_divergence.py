"""Centered contrastive divergence (CD), for many mini-batches in one call.

With visible offsets mu and hidden offsets lambda, the gradients of the weights and of the two biases are

    dW = <(v - mu)(h - lambda)>_data - <(v - mu)(h - lambda)>_model
    db = <v>_data - <v>_model - dW lambda
    dc = <h>_data - <h>_model - mu dW

Only lambda is subtracted before the matrix product. The term in mu is subtracted afterwards, which keeps v sparse.
The first `batch_size` rows of each layer hold the data, and the next `batch_size` rows the model's chains.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.kernels.binary import multiply_binary, multiply_four_russians, should_use_four_russians
from engine.kernels.jit import compile_helper, compile_kernel
from engine.kernels.rbm_gibbs import (
    TILE,
    LayerBuffers,
    LayerParameters,
    find_active_units,
    multiply_panel,
    sample_tile,
)
from engine.kernels.rng import derive_key, draw_uniform
from engine.kernels.scheduler import claim_task, finish_task, wait_for_tasks
from engine.kernels.simd import (
    BLOCK,
    broadcast,
    get_lane_indices,
    load,
    multiply_add,
    prefetch,
    select,
    store,
    sum_lanes,
    transpose_block,
)

_UPDATE_PHASE_COUNT = 3  # hidden statistics; weights and visible bias; hidden bias


class CDParameters(NamedTuple):
    """The hyperparameters of an update, apart from the learning rate.

    Attributes:
        persistent: Whether the chains continue from the last update (PCD) instead of starting at the data.
        centering_rate: The rate at which lambda moves towards <h>_data. At 0, lambda is constant.
        bias_rate_ratio: The learning rate of the biases, divided by that of the weights.
        sparsity_target: The desired mean hidden activity.
        sparsity_cost: The weight of the sparsity penalty.
    """

    gibbs_steps: int
    persistent: bool
    momentum: float
    weight_decay: float
    centering_rate: float
    bias_rate_ratio: float
    sparsity_target: float
    sparsity_cost: float


class CDBuffers(NamedTuple):
    """The parameters, chains and scratch space of training.

    Attributes:
        visible_center: mu, of shape (visible_count,), without padding.
        hidden_center: lambda, padded.
        velocity: Shaped like `to_hidden.weights`, or empty without momentum.
        transposed_visible: The transpose of the visible states. Its `preactivations` receive one panel of the
            gradient, and its `means` accumulate the terms of dW lambda.
        hidden_deviations: (h - lambda) / batch_size, negated for the chains. Shape (panel_count, rows, TILE).
        hidden_difference: <h>_data - <h>_model.
        sparsity_gradient: The sparsity penalty's term in the gradient of the hidden bias.
        hidden_bias_corrections: Each visible tile's term of mu dW. Shape (visible tiles, padded hidden units).
        sum_tables: Scratch space for `multiply_four_russians`. Shape (threads, TABLE_SIZE).
    """

    to_hidden: LayerParameters
    to_visible: LayerParameters
    visible: LayerBuffers
    hidden: LayerBuffers
    visible_center: NDArray[np.float32]
    hidden_center: NDArray[np.float32]
    velocity: NDArray[np.float32]
    transposed_visible: LayerBuffers
    hidden_deviations: NDArray[np.float32]
    hidden_difference: NDArray[np.float32]
    sparsity_gradient: NDArray[np.float32]
    hidden_bias_corrections: NDArray[np.float32]
    sum_tables: NDArray[np.float32]


@compile_helper
def _multiply(
    is_binary: bool,
    use_four_russians: bool,
    source: LayerBuffers,
    rows: range,
    panel: NDArray[np.float32],
    output: NDArray[np.float32],
    column: int,
    sum_table: NDArray[np.float32],
) -> None:
    if not is_binary:
        multiply_panel(source, rows.start, rows.stop, panel, output, column)
    elif use_four_russians:
        multiply_four_russians(source, rows.start, rows.stop, panel, output, column, sum_table)
    else:
        multiply_binary(source, rows.start, rows.stop, panel, output, column)


@compile_helper
def _load_images(
    buffers: CDBuffers,
    images: NDArray[np.float32],
    image_indices: NDArray[np.int64],
    start_row: int,
    stop_row: int,
    key: int,
) -> None:
    """Copy images to the visible layer. Binary units are sampled, with the intensities as probabilities."""
    visible = buffers.visible
    width = buffers.visible.states.shape[1]
    for row in range(start_row, stop_row):
        image = images[image_indices[row]]
        states = visible.states[row]
        prefetch_size = len(image) * (row + 1 < stop_row)  # 0 for the last row
        for pixel in range(0, prefetch_size, BLOCK):
            prefetch(images, image_indices[row + 1] * len(image) + pixel)
        for pixel in range(np.uint64(len(image))):
            states[pixel] = image[pixel]
        if not buffers.to_visible.is_gaussian:
            for offset in range(row * width, (row + 1) * width, BLOCK):
                draws = draw_uniform(key, get_lane_indices(BLOCK) + offset)
                is_on = draws < load(visible.states, offset, BLOCK)
                store(visible.states, offset, select(is_on, np.float32(1), np.float32(0)))
    find_active_units(visible, start_row, stop_row)


@compile_helper
def _run_half_step(
    buffers: CDBuffers,
    config: CDParameters,
    half_step: int,
    tile: int,
    start_row: int,
    stop_row: int,
    key: int,
    sum_table: NDArray[np.float32],
) -> None:
    """Sample one tile of a layer.

    Half-step 0 samples the hidden layer given the data. Later ones advance the chains: odd half-steps sample the
    visible layer, and even ones the hidden layer.
    """
    visible = buffers.visible
    hidden = buffers.hidden
    batch_size = len(buffers.hidden.states) // 2
    parameters, source, target = (
        (buffers.to_visible, hidden, visible) if half_step % 2 else (buffers.to_hidden, visible, hidden)
    )
    base_row = batch_size if half_step else 0
    beta = np.float64(1)
    no_offsets = hidden.states[:0]
    panel = parameters.weights[tile]
    is_binary = half_step % 2 == 1 or not buffers.to_visible.is_gaussian
    # The whole batch decides the method, so that the result does not depend on the thread count.
    use_four_russians = should_use_four_russians(source, base_row, base_row + batch_size, len(panel))
    rows = range(base_row + start_row, base_row + stop_row)
    _multiply(is_binary, use_four_russians, source, rows, panel, target.means, tile * TILE, sum_table)
    sample_tile(
        parameters,
        target,
        tile,
        base_row + start_row,
        base_row + stop_row,
        beta,
        no_offsets,
        key,
        np.bool_(False),
    )
    if half_step == 0 and not config.persistent:  # the chains start from the data's hidden states
        width = hidden.states.shape[1]
        for offset in range(start_row * width + tile * TILE, stop_row * width, width):
            store(hidden.states, offset + batch_size * width, load(hidden.states, offset, TILE))


@compile_helper
def _compute_hidden_statistics(buffers: CDBuffers, config: CDParameters, tile: int) -> None:
    """Update lambda, `hidden_difference`, `sparsity_gradient` and `hidden_deviations` for one hidden tile."""
    means = buffers.hidden.means
    column = tile * TILE
    batch_size = len(means) // 2
    width = means.shape[1]
    data_sums = model_sums = broadcast(np.float32(0), TILE)
    for row in range(batch_size):
        data_sums = data_sums + load(means, row * width + column, TILE)
        model_sums = model_sums + load(means, (batch_size + row) * width + column, TILE)
    data_means = data_sums / batch_size
    model_means = model_sums / batch_size

    center = load(buffers.hidden_center, column, TILE)
    center = multiply_add(config.centering_rate, data_means - center, center)
    store(buffers.hidden_center, column, center)
    store(buffers.hidden_difference, column, data_means - model_means)

    sparsity_gradient = (config.sparsity_target - data_means) * config.sparsity_cost
    is_free = load(buffers.to_hidden.free_mask, column, TILE) != 0
    store(buffers.sparsity_gradient, column, select(is_free, sparsity_gradient, 0.0))

    for row in range(2 * batch_size):
        scale = (1 if row < batch_size else -1) / batch_size
        deviations = buffers.hidden_deviations[tile]
        store(deviations, row * TILE, (load(means, row * width + column, TILE) - center) * scale)


@compile_helper
def _update_visible_tile(
    buffers: CDBuffers, config: CDParameters, tile: int, learning_rate: float, sum_table: NDArray[np.float32]
) -> None:
    """Update the biases of TILE visible units, and both copies of their weights."""
    states = buffers.visible.states
    transposed = buffers.transposed_visible
    batch_size = len(buffers.hidden.means) // 2
    width = states.shape[1]
    row_count = transposed.states.shape[1]

    # Transpose the tile's states, so that the gradient is a product of sparse rows.
    start = tile * TILE
    padded_stop = min(start + TILE, -(-len(buffers.visible_center) // BLOCK) * BLOCK)
    for pixel in range(start, padded_stop, BLOCK):
        for row in range(0, row_count, BLOCK):
            transpose_block(
                states, row * width + pixel, width, transposed.states, pixel * row_count + row, row_count
            )
    stop = min(padded_stop, len(buffers.visible_center))
    find_active_units(transposed, start, stop)

    # Apply the term <v>_data - <v>_model to the bias.
    difference = broadcast(np.float32(0), TILE)
    for row in range(batch_size):
        data_states = load(states, row * width + start, TILE)
        chain_states = load(states, (batch_size + row) * width + start, TILE)
        difference = difference + (data_states - chain_states)
    bias = buffers.to_visible.bias
    bias_rate = learning_rate * config.bias_rate_ratio
    store(bias, start, multiply_add(bias_rate / batch_size, difference, load(bias, start, TILE)))

    # Update the weights one hidden tile at a time, and accumulate dW lambda and mu dW.
    visible_corrections = transposed.means  # each pixel's dW lambda, not yet summed over the lanes
    for pixel in range(start, stop):
        store(visible_corrections, pixel * TILE, broadcast(np.float32(0), TILE))
    is_binary = not buffers.to_visible.is_gaussian
    use_four_russians = should_use_four_russians(transposed, start, stop, 2 * batch_size)
    for hidden_tile in range(len(buffers.hidden_deviations)):
        weights = buffers.to_hidden.weights[hidden_tile]
        column = hidden_tile * TILE
        deviations = buffers.hidden_deviations[hidden_tile]
        pixels = range(start, stop)
        products = transposed.preactivations
        _multiply(
            is_binary, use_four_russians, transposed, pixels, deviations, products, np.int64(0), sum_table
        )
        hidden_difference = load(buffers.hidden_difference, column, TILE)
        hidden_center = load(buffers.hidden_center, column, TILE)
        hidden_correction = broadcast(np.float32(0), TILE)
        for pixel in range(start, stop):
            offset = pixel * TILE
            pixel_center = buffers.visible_center[pixel]
            old_weights = load(weights, offset, TILE)
            step = multiply_add(-pixel_center, hidden_difference, load(products, offset, TILE))
            step = multiply_add(-config.weight_decay, old_weights, step)
            if len(buffers.velocity):
                velocity = buffers.velocity[hidden_tile]
                step = multiply_add(config.momentum, load(velocity, offset, TILE) - step, step)
                store(velocity, offset, step)
            store(weights, offset, multiply_add(learning_rate, step, old_weights))
            hidden_correction = multiply_add(pixel_center, step, hidden_correction)
            correction = multiply_add(step, hidden_center, load(visible_corrections, offset, TILE))
            store(visible_corrections, offset, correction)
        store(buffers.hidden_bias_corrections[tile], column, hidden_correction)

        reverse_weights = buffers.to_visible.weights[tile]
        for unit in range(column, min(column + TILE, len(reverse_weights)), BLOCK):
            for pixel in range(start, padded_stop, BLOCK):
                source_offset = pixel * TILE + unit - column
                target_offset = unit * TILE + pixel - start
                transpose_block(weights, source_offset, TILE, reverse_weights, target_offset, TILE)

    # Apply the term dW lambda to the bias.
    for pixel in range(start, stop):
        bias[pixel] -= learning_rate * sum_lanes(load(visible_corrections, pixel * TILE, TILE))


@compile_helper
def _update_hidden_bias(buffers: CDBuffers, config: CDParameters, learning_rate: float) -> None:
    bias = buffers.to_hidden.bias
    for column in range(0, len(bias), TILE):
        gradient = load(buffers.hidden_difference, column, TILE) + load(
            buffers.sparsity_gradient, column, TILE
        )
        step = gradient * config.bias_rate_ratio
        for tile in range(len(buffers.hidden_bias_corrections)):
            step = step - load(buffers.hidden_bias_corrections[tile], column, TILE)
        store(bias, column, multiply_add(learning_rate, step, load(bias, column, TILE)))


@compile_kernel
def run_cd_updates(
    counters: NDArray[np.int64],
    thread_index: int,
    thread_count: int,
    buffers: CDBuffers,
    config: CDParameters,
    images: NDArray[np.float32],
    batch_indices: NDArray[np.int64],
    learning_rates: NDArray[np.float64],
    seed: int,
    first_update: int,
) -> None:
    """Run one update for each row of `batch_indices`. Call it through `run_parallel_kernel`.

    Each half-step has two phases: find the active units of the source layer, and sample the target layer.
    Three more phases update the parameters. A task is one tile of units for one chunk of the batch's rows.

    Args:
        images: Shape (image_count, visible_count).
        batch_indices: Indices into `images`, of shape (update_count, batch_size).
        learning_rates: Shape (update_count,).
        first_update: The number of earlier updates, which keys the random numbers.
    """
    batch_size = batch_indices.shape[1]
    hidden_tile_count = len(buffers.hidden_deviations)
    visible_tile_count = len(buffers.hidden_bias_corrections)
    sampling_phase_count = 2 * (1 + 2 * config.gibbs_steps)
    earlier_task_count = 0
    sum_table = buffers.sum_tables[thread_index]
    for update in range(len(batch_indices)):
        key = derive_key(seed, first_update + update)
        for phase in range(sampling_phase_count + _UPDATE_PHASE_COUNT):
            half_step = phase // 2
            samples_layer = phase % 2
            if phase < sampling_phase_count:
                target_tile_count = visible_tile_count if half_step % 2 else hidden_tile_count
                tile_count = target_tile_count if samples_layer else 1
                chunk_count = thread_count if tile_count < thread_count else 1
            else:
                if phase == sampling_phase_count:
                    tile_count = hidden_tile_count
                elif phase == sampling_phase_count + 1:
                    tile_count = visible_tile_count
                else:
                    tile_count = 1
                chunk_count = 1
            task_count = tile_count * chunk_count

            for attempt in range(task_count):
                task = claim_task(
                    counters, thread_index, thread_count, attempt, task_count, earlier_task_count
                )
                if task < 0:
                    continue
                tile, chunk = divmod(task, chunk_count)
                start_row = chunk * batch_size // chunk_count
                stop_row = (chunk + 1) * batch_size // chunk_count
                if phase == 0:
                    _load_images(
                        buffers, images, batch_indices[update], start_row, stop_row, derive_key(key, -1)
                    )
                elif phase < sampling_phase_count and samples_layer:
                    step_key = derive_key(key, half_step + (half_step > 0))
                    _run_half_step(buffers, config, half_step, tile, start_row, stop_row, step_key, sum_table)
                elif phase < sampling_phase_count:
                    source = buffers.hidden if half_step % 2 else buffers.visible
                    find_active_units(source, batch_size + start_row, batch_size + stop_row)
                elif phase == sampling_phase_count:
                    _compute_hidden_statistics(buffers, config, tile)
                elif phase == sampling_phase_count + 1:
                    _update_visible_tile(buffers, config, tile, learning_rates[update], sum_table)
                else:
                    _update_hidden_bias(buffers, config, learning_rates[update])
                finish_task(counters, thread_index)
            earlier_task_count += task_count
            wait_for_tasks(counters, earlier_task_count)
