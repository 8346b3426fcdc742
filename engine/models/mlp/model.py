"""The multilayer perceptron: each layer computes y = f(x W + b) from the layer below."""

from collections.abc import Sequence
from enum import StrEnum
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.core.numerics import sigmoid, softmax
from engine.kernels import backpropagation
from engine.kernels.backpropagation import BatchBuffers, Objective, run_batches
from engine.kernels.buffers import allocate_aligned, from_panels, round_up, to_panels
from engine.kernels.descent import OptimizerState
from engine.kernels.rbm_gibbs import TILE
from engine.kernels.simd import BLOCK
from engine.kernels.thread_pool import run_parallel_kernel
from engine.models.mlp.packing import (
    allocate_batch_buffers,
    allocate_packed_layers,
    create_forward_schedule,
    get_row_capacity,
)

type BufferName = Literal["preactivations", "activations", "derivatives", "errors"]

_VALUES_PER_CHUNK = 2**18
_MIN_CHUNK_SIZE = 128
_MIN_PARALLEL_OPERATION_COUNT = 4e6  # multiply-adds per batch, below which one thread is faster
_UNUSED_OPTIMIZER = OptimizerState(0.0, 0.0, allocate_aligned(0), allocate_aligned(0))


class Activation(StrEnum):
    """An activation function f."""

    LINEAR = "linear"
    SIGMOID = "sigmoid"
    TANH = "tanh"
    RELU = "relu"
    SOFTMAX = "softmax"  # output layer only

    def apply(self, preactivations: NDArray[np.floating]) -> NDArray[np.floating]:
        """Evaluate f with NumPy, on an array of shape (example_count, unit_count)."""
        match self:
            case Activation.LINEAR:
                return preactivations
            case Activation.SIGMOID:
                return sigmoid(preactivations)
            case Activation.TANH:
                return np.tanh(preactivations)
            case Activation.RELU:
                return np.maximum(preactivations, 0)
            case Activation.SOFTMAX:
                return softmax(preactivations)


_KERNEL_CODES = {
    Activation.LINEAR: backpropagation.LINEAR,
    Activation.SIGMOID: backpropagation.SIGMOID,
    Activation.TANH: backpropagation.TANH,
    Activation.RELU: backpropagation.RELU,
    Activation.SOFTMAX: backpropagation.SOFTMAX,
}
_INITIALIZATION_GAINS = {Activation.RELU: 2**0.5, Activation.SIGMOID: 2.0}


class Layer(NamedTuple):
    """A fully connected layer.

    Attributes:
        weights: Shape (input_count, unit_count).
        biases: Shape (unit_count,).
    """

    weights: NDArray[np.floating]
    biases: NDArray[np.floating]
    activation: Activation


def create_random_layer(
    input_count: int, unit_count: int, activation: Activation, rng: np.random.Generator
) -> Layer:
    """Draw weights from N(0, gain^2 / input_count), which preserves the variance from layer to layer.

    The biases have the standard deviation gain / (input_count + 1). With few inputs they keep the units'
    boundaries from all passing through the origin; with many they are negligible.
    """
    gain = _INITIALIZATION_GAINS.get(activation, 1.0)
    weights = rng.normal(0, gain / input_count**0.5, (input_count, unit_count))
    biases = rng.normal(0, gain / (input_count + 1), unit_count)
    return Layer(weights, biases, activation)


class MLP:
    """A fully connected feed-forward network with float32 parameters.

    Layer 0 is the input, so the layers that have parameters are indexed from 1 to `depth`.

    Attributes:
        layer_sizes: The unit count of each layer, the input included.
        activation_functions: The activation function of each layer; the input's is linear.
        depth: The number of layers after the input.
        packed: The parameters, in the kernel's layout.
    """

    def __init__(self, layers: Sequence[Layer]) -> None:
        self.layer_sizes = (len(layers[0].weights), *(len(layer.biases) for layer in layers))
        self.activation_functions = (Activation.LINEAR, *(layer.activation for layer in layers))
        self.depth = len(layers)
        activation_codes = [_KERNEL_CODES[activation] for activation in self.activation_functions]
        self.packed = allocate_packed_layers(self.layer_sizes, activation_codes)
        self._inference_buffers: BatchBuffers | None = None
        for layer_index, layer in enumerate(layers, 1):
            self.set_layer(layer_index, layer.weights, layer.biases)

    @property
    def weight_count(self) -> int:
        """The number of weights, excluding the biases."""
        return int(np.dot(self.layer_sizes[1:], self.layer_sizes[:-1]))

    @property
    def nbytes(self) -> int:
        """The approximate size of the parameters and their transpose."""
        return 2 * self.packed.parameters.nbytes

    def get_layer(self, layer_index: int) -> Layer:
        """Return a copy of the parameters of a layer."""
        input_count = self.layer_sizes[layer_index - 1]
        unit_count = self.layer_sizes[layer_index]
        panels = self._get_weight_panels(self.packed.parameters, layer_index, unit_count)
        return Layer(
            from_panels(panels, input_count, unit_count),
            self._get_biases(layer_index).copy(),
            self.activation_functions[layer_index],
        )

    def get_layers(self) -> list[Layer]:
        """Return copies of layers 1 to `depth`."""
        return [self.get_layer(layer_index) for layer_index in range(1, self.depth + 1)]

    def set_layer(
        self, layer_index: int, weights: NDArray[np.floating], biases: NDArray[np.floating]
    ) -> None:
        self._get_biases(layer_index)[:] = biases
        self._write_weight_panels(self.packed.parameters, layer_index, weights)
        if layer_index > 1:
            self._write_weight_panels(self.packed.transposed_weights, layer_index, weights.T)

    def get_parameter_vector(self) -> NDArray[np.float32]:
        """Return a flat copy of the parameters: for each layer, its weights in row-major order, then its biases."""
        return np.concatenate(
            [array.ravel() for layer in self.get_layers() for array in (layer.weights, layer.biases)]
        )

    def set_parameter_vector(self, vector: NDArray[np.floating]) -> None:
        """Assign all parameters, in the order of `get_parameter_vector`."""
        remainder = vector
        for layer_index, (input_count, unit_count) in enumerate(pairwise(self.layer_sizes), 1):
            weight_count = input_count * unit_count
            weights, biases, remainder = np.split(remainder, [weight_count, weight_count + unit_count])
            self.set_layer(layer_index, weights.reshape(input_count, unit_count), biases)

    def unpack_vector(self, packed_values: NDArray[np.float32]) -> NDArray[np.float32]:
        """Convert per-parameter values from the layout of `packed.parameters` to that of `get_parameter_vector`."""
        scratch = self.copy()
        scratch.packed.parameters[:] = packed_values
        return scratch.get_parameter_vector()

    def pack_vector(self, vector: NDArray[np.floating]) -> NDArray[np.float32]:
        """Invert `unpack_vector`."""
        scratch = self.copy()
        scratch.set_parameter_vector(vector)
        return scratch.packed.parameters

    def copy(self) -> MLP:
        return MLP(self.get_layers())

    def is_finite(self) -> bool:
        # Checking the biases suffices, because a non-finite weight reaches them within one update.
        biases = self.packed.parameters[: self.packed.unit_offsets[-1]]
        return bool(np.isfinite(biases).all())

    def predict(self, inputs: NDArray[np.number], thread_count: int = 1) -> NDArray[np.float32]:
        """Return the output activations, shape (example_count, output_count)."""
        return self.compute_layer_values(inputs, [self.depth], thread_count=thread_count)[0]

    def compute_logits(self, inputs: NDArray[np.number]) -> NDArray[np.float32]:
        """Return the output preactivations, shape (example_count, output_count)."""
        return self.compute_layer_values(inputs, [self.depth], "preactivations")[0]

    def compute_layer_values(
        self,
        inputs: NDArray[np.number],
        layer_indices: Sequence[int],
        buffer_name: Literal["preactivations", "activations"] = "activations",
        thread_count: int = 1,
    ) -> list[NDArray[np.float32]]:
        """Run a forward pass, in chunks of bounded memory.

        Args:
            inputs: Shape (example_count, ...), with `layer_sizes[0]` values per example.
            layer_indices: The layers whose values are returned. Later layers are not computed.
            buffer_name: Whether to return the values before or after the activation function.

        Returns:
            For each of `layer_indices`, an array of shape (example_count, unit_count).
        """
        example_count = len(inputs)
        inputs = np.ascontiguousarray(inputs, np.float32).reshape(example_count, self.layer_sizes[0])
        outputs = [np.empty((example_count, self.layer_sizes[index]), np.float32) for index in layer_indices]
        max_chunk_size = round_up(max(_MIN_CHUNK_SIZE, _VALUES_PER_CHUNK // self.packed.unit_offsets[-1]))
        chunk_size = int(min(round_up(example_count, BLOCK), max_chunk_size))
        buffers = self._ensure_inference_buffers(chunk_size)
        schedule = create_forward_schedule(self.packed, max(layer_indices))
        for start in range(0, example_count, max(chunk_size, 1)):
            stop = min(start + chunk_size, example_count)
            self._run_forward_pass(schedule, buffers, inputs, np.arange(start, stop), thread_count)
            for layer_index, output in zip(layer_indices, outputs, strict=True):
                output[start:stop] = self.get_layer_buffer(buffers, buffer_name, layer_index)[: stop - start]
        return outputs

    def get_layer_buffer(
        self, buffers: BatchBuffers, buffer_name: BufferName, layer_index: int
    ) -> NDArray[np.float32]:
        """Return a view of one layer's values in `buffers`, shape (row capacity, unit_count)."""
        row_count = get_row_capacity(buffers)
        start, stop = self.packed.unit_offsets[layer_index : layer_index + 2]
        padded_values = getattr(buffers, buffer_name)[row_count * start : row_count * stop]
        return padded_values.reshape(row_count, -1)[:, : self.layer_sizes[layer_index]]

    def limit_thread_count(self, thread_count: int, buffers: BatchBuffers) -> int:
        """Return `thread_count`, or 1 if a batch in `buffers` is too small to gain from more threads."""
        operation_count = self.weight_count * get_row_capacity(buffers)
        return thread_count if operation_count > _MIN_PARALLEL_OPERATION_COUNT else 1

    def _ensure_inference_buffers(self, batch_size: int) -> BatchBuffers:
        if self._inference_buffers is None or get_row_capacity(self._inference_buffers) < batch_size:
            self._inference_buffers = allocate_batch_buffers(self.packed, batch_size)
        return self._inference_buffers

    def _run_forward_pass(
        self,
        schedule: NDArray[np.int64],
        buffers: BatchBuffers,
        inputs: NDArray[np.float32],
        example_indices: NDArray[np.int64],
        thread_count: int,
    ) -> None:
        # Inference shares the training kernel, so it passes placeholders for the arguments that it does not use.
        objective = Objective(is_squared_error=False, l1=0.0, l2=0.0, dropout_rates=np.zeros(self.depth + 1))
        run_parallel_kernel(
            run_batches,
            self.limit_thread_count(thread_count, buffers),
            schedule,
            self.packed,
            buffers,
            objective,
            _UNUSED_OPTIMIZER,
            inputs,
            inputs,  # targets
            example_indices[None],
            np.zeros(1),  # learning rates
            0,  # seed
            0,  # first update
        )

    def _get_biases(self, layer_index: int) -> NDArray[np.float32]:
        """Return a view of a layer's biases."""
        start = self.packed.unit_offsets[layer_index]
        return self.packed.parameters[start : start + self.layer_sizes[layer_index]]

    def _get_weight_panels(
        self, storage: NDArray[np.float32], layer_index: int, column_count: int
    ) -> NDArray[np.float32]:
        """Return a view of a layer's matrix in `storage`, shape (panel_count, padded row count, TILE)."""
        start, stop = self.packed.weight_offsets[layer_index : layer_index + 2]
        return storage[start:stop].reshape(round_up(column_count) // TILE, -1, TILE)

    def _write_weight_panels(
        self, storage: NDArray[np.float32], layer_index: int, matrix: NDArray[np.floating]
    ) -> None:
        panels = to_panels(matrix)
        self._get_weight_panels(storage, layer_index, matrix.shape[1])[:, : panels.shape[1]] = panels
