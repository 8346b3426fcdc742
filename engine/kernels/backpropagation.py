"""The forward pass, backward pass and optimizer step of a multilayer perceptron, for many mini-batches in one call.

For a layer with inputs x, weights W, biases b and activation function f:

    z = x W + b                        preactivations
    y = f(z)                           activations
    e = dLoss/dz                       errors
    e_below = (e W^T) * f'(z_below)
    dLoss/dW = x^T e

Layers are padded to multiples of TILE and concatenated, so one compiled kernel serves any architecture. The matrix
products are those of `rbm_gibbs`, which skip the units that are zero or dropped out.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.kernels.descent import OptimizerState, compute_corrected_rate, update_block
from engine.kernels.jit import compile_helper, compile_inline, compile_kernel
from engine.kernels.rbm_gibbs import TILE, LayerBuffers, compute_softmax, find_active_units, multiply_panel
from engine.kernels.rng import derive_key, draw_uniform
from engine.kernels.scheduler import claim_task, finish_task, wait_for_tasks
from engine.kernels.simd import (
    BLOCK,
    Vector,
    broadcast,
    get_lane_indices,
    get_matrix_view,
    load,
    multiply_add,
    select,
    store,
    transpose_block,
)
from engine.kernels.vector_math import sigmoid

# Activation codes.
LINEAR, SIGMOID, TANH, RELU, SOFTMAX = range(5)

# The operations of a schedule. Those up to FINALIZE_LAYER belong to the forward pass.
LOAD_INPUTS = 0
FORWARD = 1
FINALIZE_LAYER = 2  # apply softmax if the layer has it, and find the nonzero activations
OUTPUT_ERRORS = 3
BACKWARD = 4
INDEX_ERRORS = 5  # find the nonzero errors
UPDATE = 6  # the last tile stands for the biases

# These bounds keep products out of the slow denormal range.
_MIN_SIGMOID_INPUT = -30.0
_MIN_ERROR = 1e-12
_SQUARING_SCALE = 1e12


class PackedLayers(NamedTuple):
    """The architecture and parameters of a network. Layer 0 is the input.

    Attributes:
        sizes: The number of units in each layer, without padding.
        activation_codes: One of LINEAR, SIGMOID, TANH, RELU and SOFTMAX for each layer.
        unit_offsets: The index of each layer's first unit among all padded units, followed by their total.
        weight_offsets: The index in `parameters` of the weights into each layer, which are stored as panels of
            shape (padded units of the layer below, TILE).
        parameters: The biases of all padded units, followed by the weights.
        transposed_weights: The panels of each W^T, at the same offsets.
    """

    sizes: NDArray[np.int64]
    activation_codes: NDArray[np.int64]
    unit_offsets: NDArray[np.int64]
    weight_offsets: NDArray[np.int64]
    parameters: NDArray[np.float32]
    transposed_weights: NDArray[np.float32]


class BatchBuffers(NamedTuple):
    """The values of one mini-batch. The first five arrays concatenate a (rows, padded units) matrix per layer.

    Attributes:
        preactivations: z.
        activations: y, after dropout.
        derivatives: f'(z), after dropout.
        errors: e.
        active_indices: As in `LayerBuffers`, for the activations or the errors, whichever were indexed last.
        active_counts: Shape (layers, rows).
        error_panels: The errors again, with shape (tiles of all layers, rows, TILE).
        transposed_activations: Scratch space for one transposed tile of activations per thread.
    """

    preactivations: NDArray[np.float32]
    activations: NDArray[np.float32]
    derivatives: NDArray[np.float32]
    errors: NDArray[np.float32]
    active_indices: NDArray[np.int32]
    active_counts: NDArray[np.int32]
    error_panels: NDArray[np.float32]
    transposed_activations: LayerBuffers


class Objective(NamedTuple):
    """The loss and its regularization.

    Attributes:
        is_squared_error: Whether the loss is half the squared error, rather than cross-entropy.
        dropout_rates: The fraction of each layer's units that is dropped.
    """

    is_squared_error: bool
    l1: float
    l2: float
    dropout_rates: NDArray[np.float64]


@compile_helper
def _get_layer_view(
    layers: PackedLayers, batch: BatchBuffers, values: NDArray[np.float32], layer: int
) -> LayerBuffers:
    """View one layer of `batch` in the form that `multiply_panel` takes.

    The view's `states` come from `values`, which is `batch.activations` or `batch.errors`. Its `means` are the
    derivatives.
    """
    row_count = batch.active_counts.shape[1]
    first_unit = layers.unit_offsets[layer]
    width = layers.unit_offsets[layer + 1] - first_unit
    return LayerBuffers(
        get_matrix_view(values, row_count * first_unit, row_count, width),
        get_matrix_view(batch.preactivations, row_count * first_unit, row_count, width),
        get_matrix_view(batch.derivatives, row_count * first_unit, row_count, width),
        get_matrix_view(
            batch.active_indices, row_count * (first_unit + layer * BLOCK), row_count, width + BLOCK
        ),
        batch.active_counts[layer],
    )


@compile_inline
def _draw_dropout_mask(dropout_rate: float, key: int, offset: int) -> Vector:
    """Return 0 for dropped units, and 1 / (1 - dropout_rate) for the others, which preserves the mean."""
    if not dropout_rate:
        return broadcast(np.float32(1), BLOCK)
    is_dropped = draw_uniform(key, get_lane_indices(BLOCK) + offset) < dropout_rate
    return select(is_dropped, np.float32(0), np.float32(1 / (1 - dropout_rate)))


@compile_helper
def _load_inputs(
    view: LayerBuffers,
    inputs: NDArray[np.float32],
    sample_indices: NDArray[np.int64],
    rows: range,
    dropout_rate: float,
    key: int,
) -> None:
    width = view.states.shape[1]
    for row in rows:
        sample = inputs[sample_indices[row]]
        activations = view.states[row]
        for unit in range(np.uint64(len(sample))):
            activations[unit] = sample[unit]
        masked_unit_count = len(sample) if dropout_rate else 0
        for column in range(0, masked_unit_count, BLOCK):
            offset = row * width + column
            masked = load(view.states, offset, BLOCK) * _draw_dropout_mask(dropout_rate, key, offset)
            store(view.states, offset, masked)


@compile_helper
def _propagate_forward(
    layers: PackedLayers,
    batch: BatchBuffers,
    layer: int,
    tile: int,
    rows: range,
    dropout_rate: float,
    key: int,
) -> None:
    """Compute z, y and f'(z) for one tile of `layer`. Softmax needs all tiles, and is left to FINALIZE_LAYER."""
    below = _get_layer_view(layers, batch, batch.activations, layer - 1)
    view = _get_layer_view(layers, batch, batch.activations, layer)
    panel_offset = layers.weight_offsets[layer] + tile * below.states.shape[1] * TILE
    panel = get_matrix_view(layers.parameters, panel_offset, layers.sizes[layer - 1], TILE)
    multiply_panel(below, rows.start, rows.stop, panel, view.preactivations, tile * TILE)

    unit_count = layers.sizes[layer]
    activation_code = layers.activation_codes[layer]
    width = view.states.shape[1]
    for row in rows:
        for column in range(tile * TILE, min((tile + 1) * TILE, unit_count), BLOCK):
            offset = row * width + column
            products = load(view.preactivations, offset, BLOCK)
            values = products + load(layers.parameters, layers.unit_offsets[layer] + column, BLOCK)
            store(view.preactivations, offset, values)
            derivatives = broadcast(np.float32(1), BLOCK)
            if activation_code == SIGMOID:
                values = sigmoid(select(values < _MIN_SIGMOID_INPUT, _MIN_SIGMOID_INPUT, values))
                derivatives = values * (1.0 - values)
            elif activation_code == TANH:
                values = multiply_add(2.0, sigmoid(values + values), -1.0)
                derivatives = 1.0 - values * values
            elif activation_code == RELU:
                derivatives = select(values > 0.0, derivatives, 0.0)
                values = select(values < 0.0, 0.0, values)
            is_in_layer = get_lane_indices(BLOCK) + column < unit_count
            mask = select(is_in_layer, _draw_dropout_mask(dropout_rate, key, offset), 0.0)
            store(view.states, offset, values * mask)
            store(view.means, offset, derivatives * mask)


@compile_inline
def _store_errors(
    batch: BatchBuffers,
    layer_errors: NDArray[np.float32],
    first_unit: int,
    row: int,
    column: int,
    errors: Vector,
) -> None:
    """Write BLOCK errors to their layer's matrix and to `batch.error_panels`, with tiny ones flushed to zero."""
    scaled_squares = errors * _SQUARING_SCALE * (errors * _SQUARING_SCALE)
    errors = select(scaled_squares < (_MIN_ERROR * _SQUARING_SCALE) ** 2, 0.0, errors)
    store(layer_errors, row * layer_errors.shape[1] + column, errors)
    tile, lane = divmod(first_unit + column, TILE)
    store(batch.error_panels, (tile * batch.error_panels.shape[1] + row) * TILE + lane, errors)


@compile_helper
def _compute_output_errors(
    layers: PackedLayers,
    batch: BatchBuffers,
    layer: int,
    targets: NDArray[np.float32],
    sample_indices: NDArray[np.int64],
    rows: range,
    is_squared_error: bool,
) -> None:
    """Compute e = (y - target) / batch_size, times f'(z) for the squared error."""
    output_view = _get_layer_view(layers, batch, batch.activations, layer)
    error_view = _get_layer_view(layers, batch, batch.errors, layer)
    for row in rows:
        target = targets[sample_indices[row]]
        outputs = output_view.states[row]
        residuals = error_view.states[row]
        for unit in range(np.uint64(len(target))):
            residuals[unit] = outputs[unit] - target[unit]
        for column in range(0, len(target), BLOCK):
            errors = load(residuals, column, BLOCK) * (1 / len(sample_indices))
            if is_squared_error:
                errors = errors * load(output_view.means[row], column, BLOCK)
            _store_errors(batch, error_view.states, layers.unit_offsets[layer], row, column, errors)


@compile_helper
def _propagate_backward(
    layers: PackedLayers, batch: BatchBuffers, layer: int, tile: int, rows: range
) -> None:
    """Compute the errors of one tile of `layer` from those of the layer above."""
    above = _get_layer_view(layers, batch, batch.errors, layer + 1)
    view = _get_layer_view(layers, batch, batch.errors, layer)
    panel_offset = layers.weight_offsets[layer + 1] + tile * above.states.shape[1] * TILE
    panel = get_matrix_view(layers.transposed_weights, panel_offset, layers.sizes[layer + 1], TILE)
    multiply_panel(above, rows.start, rows.stop, panel, view.states, tile * TILE)
    for row in rows:
        for column in range(tile * TILE, min((tile + 1) * TILE, layers.sizes[layer]), BLOCK):
            errors = load(view.states[row], column, BLOCK) * load(view.means[row], column, BLOCK)
            _store_errors(batch, view.states, layers.unit_offsets[layer], row, column, errors)


@compile_helper
def _update_weights(
    layers: PackedLayers,
    batch: BatchBuffers,
    objective: Objective,
    optimizer: OptimizerState,
    rate_and_epsilon: tuple[float, float],
    layer: int,
    input_tile: int,
    thread_index: int,
) -> None:
    """Update the weights into `layer` from one tile of the layer below."""
    inputs = _get_layer_view(layers, batch, batch.activations, layer - 1).states
    scratch = batch.transposed_activations
    parameters = layers.parameters
    row_count, input_width = inputs.shape
    output_count = layers.sizes[layer]
    output_width = layers.unit_offsets[layer + 1] - layers.unit_offsets[layer]
    first_input = input_tile * TILE
    scratch_row = thread_index * TILE
    input_count = min(TILE, layers.sizes[layer - 1] - input_tile * TILE)

    # Transpose the tile's activations, so that x^T e is a product of sparse rows.
    for unit in range(0, input_count, BLOCK):
        for row in range(0, row_count, BLOCK):
            target_offset = (scratch_row + unit) * row_count + row
            source_offset = row * input_width + first_input + unit
            transpose_block(inputs, source_offset, input_width, scratch.states, target_offset, row_count)
    find_active_units(scratch, scratch_row, scratch_row + input_count)

    for output_tile in range(output_width // TILE):
        errors = batch.error_panels[layers.unit_offsets[layer] // TILE + output_tile]
        gradients = scratch.preactivations
        multiply_panel(scratch, scratch_row, scratch_row + input_count, errors, gradients, np.int64(0))
        weight_offset = layers.weight_offsets[layer] + (output_tile * input_width + first_input) * TILE
        column_count = min(TILE, output_count - output_tile * TILE)
        for unit in range(input_count):
            for column in range(0, column_count, BLOCK):
                offset = weight_offset + unit * TILE + column
                gradient = load(gradients[scratch_row + unit], column, BLOCK)
                weights = load(parameters, offset, BLOCK)
                if objective.l2:
                    gradient = multiply_add(objective.l2, weights, gradient)
                if objective.l1:  # add l1 * sign(weights)
                    gradient = select(
                        weights > 0.0,
                        gradient + objective.l1,
                        select(weights < 0.0, gradient - objective.l1, gradient),
                    )
                update_block(optimizer, parameters, offset, gradient, rate_and_epsilon)

        # Refresh W^T. The first layer has none, because no error is propagated to the input.
        transposed_offset = (
            layers.weight_offsets[layer] + (input_tile * output_width + output_tile * TILE) * TILE
        )
        for column in range(0, column_count if layer > 1 else 0, BLOCK):
            for unit in range(0, input_count, BLOCK):
                source_offset = weight_offset + unit * TILE + column
                target_offset = transposed_offset + column * TILE + unit
                transpose_block(
                    parameters, source_offset, TILE, layers.transposed_weights, target_offset, TILE
                )


@compile_helper
def _update_biases(
    layers: PackedLayers,
    batch: BatchBuffers,
    optimizer: OptimizerState,
    rate_and_epsilon: tuple[float, float],
    layer: int,
) -> None:
    for unit in range(layers.unit_offsets[layer], layers.unit_offsets[layer] + layers.sizes[layer], BLOCK):
        errors = batch.error_panels[unit // TILE]
        gradient = broadcast(np.float32(0), BLOCK)
        for row in range(len(errors)):
            gradient = gradient + load(errors[row], unit % TILE, BLOCK)
        update_block(optimizer, layers.parameters, unit, gradient, rate_and_epsilon)


@compile_kernel
def run_batches(
    counters: NDArray[np.int64],
    thread_index: int,
    thread_count: int,
    schedule: NDArray[np.int64],
    layers: PackedLayers,
    batch: BatchBuffers,
    objective: Objective,
    optimizer: OptimizerState,
    inputs: NDArray[np.float32],
    targets: NDArray[np.float32],
    batch_indices: NDArray[np.int64],
    learning_rates: NDArray[np.float64],
    seed: int,
    first_update: int,
) -> None:
    """Execute `schedule` once for each row of `batch_indices`. Call it through `run_parallel_kernel`.

    Args:
        schedule: A row of (operation, layer, tile_count) for each phase.
        inputs: Shape (sample_count, input units).
        targets: Shape (sample_count, output units).
        batch_indices: Indices of samples, of shape (update_count, batch_size).
        learning_rates: Shape (update_count,).
        first_update: The number of earlier updates, for dropout's random numbers and Adam's bias correction.
    """
    batch_size = batch_indices.shape[1]
    earlier_task_count = 0
    for update in range(len(batch_indices)):
        rate_and_epsilon = compute_corrected_rate(optimizer, learning_rates[update], first_update + update)
        for phase in range(len(schedule)):
            operation = schedule[phase, 0]
            layer = schedule[phase, 1]
            tile_count = schedule[phase, 2]
            # With fewer tiles than threads, the batch's rows are split into chunks as well.
            chunk_count = thread_count if tile_count < thread_count and operation != UPDATE else 1
            key = derive_key(derive_key(seed, first_update + update), layer)
            dropout_rate = objective.dropout_rates[layer]
            task_count = tile_count * chunk_count

            for attempt in range(task_count):
                task = claim_task(
                    counters, thread_index, thread_count, attempt, task_count, earlier_task_count
                )
                if task < 0:
                    continue
                tile, chunk = divmod(task, chunk_count)
                rows = range(chunk * batch_size // chunk_count, (chunk + 1) * batch_size // chunk_count)
                if operation == FORWARD:
                    _propagate_forward(layers, batch, layer, tile, rows, dropout_rate, key)
                elif operation == BACKWARD:
                    _propagate_backward(layers, batch, layer, tile, rows)
                elif operation == UPDATE and tile < tile_count - 1:
                    _update_weights(
                        layers, batch, objective, optimizer, rate_and_epsilon, layer, tile, thread_index
                    )
                elif operation == UPDATE:
                    _update_biases(layers, batch, optimizer, rate_and_epsilon, layer)
                else:
                    values = batch.activations if operation <= FINALIZE_LAYER else batch.errors
                    view = _get_layer_view(layers, batch, values, layer)
                    if operation == LOAD_INPUTS:
                        _load_inputs(view, inputs, batch_indices[update], rows, dropout_rate, key)
                    elif operation == OUTPUT_ERRORS:
                        _compute_output_errors(
                            layers,
                            batch,
                            layer,
                            targets,
                            batch_indices[update],
                            rows,
                            objective.is_squared_error,
                        )
                    elif operation == FINALIZE_LAYER and layers.activation_codes[layer] == SOFTMAX:
                        for row in rows:
                            logits = view.preactivations[row]
                            compute_softmax(logits, view.states[row], layers.sizes[layer], np.float64(1))
                    find_active_units(view, rows.start, rows.stop)
                finish_task(counters, thread_index)
            earlier_task_count += task_count
            wait_for_tasks(counters, earlier_task_count)
