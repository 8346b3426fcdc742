"""The memory layout, work buffers and job schedules that the backpropagation kernel requires.

Each layer is padded to whole tiles, and the layers are stored end to end in flat arrays. Layer 0 is the input.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from engine.kernels import backpropagation
from engine.kernels.backpropagation import BatchBuffers, PackedLayers
from engine.kernels.buffers import allocate_aligned, round_up
from engine.kernels.rbm_gibbs import TILE, LayerBuffers
from engine.kernels.simd import BLOCK
from engine.kernels.thread_pool import CPU_COUNT


def allocate_packed_layers(layer_sizes: Sequence[int], activation_codes: Sequence[int]) -> PackedLayers:
    """Allocate zeroed parameters: the biases of all layers, followed by each layer's weights."""
    padded_sizes = np.array([round_up(size) for size in layer_sizes])
    unit_offsets = np.cumsum([0, *padded_sizes])
    weight_offsets = np.cumsum([0, unit_offsets[-1], *(padded_sizes[1:] * padded_sizes[:-1])])
    parameter_count = weight_offsets[-1]
    # Errors are not propagated to the input, so only a network with a hidden layer needs the transpose.
    has_hidden_layer = len(layer_sizes) > 2
    return PackedLayers(
        sizes=np.array(layer_sizes),
        activation_codes=np.array(activation_codes),
        unit_offsets=unit_offsets,
        weight_offsets=weight_offsets,
        parameters=allocate_aligned(parameter_count),
        transposed_weights=allocate_aligned(parameter_count if has_hidden_layer else 0),
    )


def allocate_batch_buffers(packed: PackedLayers, batch_size: int) -> BatchBuffers:
    """Allocate the per-example values of every layer, for at least `batch_size` examples."""
    row_count = round_up(max(batch_size, 1), BLOCK)
    layer_count = len(packed.sizes)
    unit_count = packed.unit_offsets[-1]
    scratch_row_count = CPU_COUNT * TILE  # one tile per thread
    scratch_indices = np.zeros((scratch_row_count, row_count + BLOCK), np.int32)
    return BatchBuffers(
        preactivations=allocate_aligned(row_count * unit_count),
        activations=allocate_aligned(row_count * unit_count),
        derivatives=allocate_aligned(row_count * unit_count),
        errors=allocate_aligned(row_count * unit_count),
        active_indices=np.zeros(row_count * (unit_count + BLOCK * layer_count), np.int32),
        active_counts=np.zeros((layer_count, row_count), np.int32),
        error_panels=allocate_aligned(unit_count // TILE, row_count, TILE),
        transposed_activations=LayerBuffers(
            allocate_aligned(scratch_row_count, row_count),
            allocate_aligned(scratch_row_count, TILE),
            allocate_aligned(0, 0),
            scratch_indices,
            np.zeros(scratch_row_count, np.int32),
        ),
    )


def get_row_capacity(buffers: BatchBuffers) -> int:
    """Return the number of examples that `buffers` can hold."""
    return buffers.active_counts.shape[1]


def create_forward_schedule(packed: PackedLayers, last_layer: int) -> NDArray[np.int64]:
    """Return the (job, layer index, task count) rows of a forward pass from the input to `last_layer`."""
    tile_counts = np.diff(packed.unit_offsets) // TILE
    jobs = [(backpropagation.LOAD_INPUTS, 0, 1)]
    for layer_index in range(1, last_layer + 1):
        jobs.append((backpropagation.FORWARD, layer_index, tile_counts[layer_index]))
        jobs.append((backpropagation.FINALIZE_LAYER, layer_index, 1))
    return np.array(jobs, np.int64)


def create_training_schedule(packed: PackedLayers) -> NDArray[np.int64]:
    """Return the (job, layer index, task count) rows of a forward pass, a backward pass and an update."""
    depth = len(packed.sizes) - 1
    tile_counts = np.diff(packed.unit_offsets) // TILE
    jobs = [(backpropagation.OUTPUT_ERRORS, depth, 1)]
    for layer_index in range(depth - 1, 0, -1):
        jobs.append((backpropagation.BACKWARD, layer_index, tile_counts[layer_index]))
        jobs.append((backpropagation.INDEX_ERRORS, layer_index, 1))
    for layer_index in range(1, depth + 1):
        task_count = tile_counts[layer_index - 1] + 1  # the extra task updates the biases
        jobs.append((backpropagation.UPDATE, layer_index, task_count))
    return np.concatenate([create_forward_schedule(packed, depth), np.array(jobs, np.int64)])
