"""The restricted Boltzmann machine (RBM), with binary hidden units and binary or Gaussian visible units."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from engine.core.numerics import sigmoid, softplus
from engine.kernels.buffers import (
    allocate_aligned,
    allocate_layer_buffers,
    from_panels,
    pad_vector,
    round_up,
    to_panels,
)
from engine.kernels.rbm_gibbs import TILE, LayerParameters, run_half_step

EMPTY_BUFFER = allocate_aligned(0, 0)  # what the kernels take in place of None for an optional array
_CHUNK_ROWS = 256


@dataclass(frozen=True)
class ActivationStatistics:
    """Statistics of an RBM's units over its training set.

    Attributes:
        mean_image: The mean pixel intensities, shape (visible_count,).
        mean_activations: The mean of P(h_j = 1 | v), shape (hidden_count,).
        preactivation_std: The standard deviation of c_j + (v W)_j, shape (hidden_count,).
        image_count: The number of training images.
    """

    mean_image: NDArray[np.float32]
    mean_activations: NDArray[np.float32]
    preactivation_std: NDArray[np.float32]
    image_count: int

    @classmethod
    def from_preactivations(
        cls, preactivations: NDArray[np.float32], mean_image: NDArray[np.float32], image_count: int
    ) -> Self:
        """Estimate the statistics from a sample's preactivations, shape (sample_size, hidden_count)."""
        # The squares of diverging preactivations overflow float32.
        preactivation_std = preactivations.std(axis=0, dtype=np.float64).astype(np.float32)
        return cls(mean_image, sigmoid(preactivations).mean(axis=0), preactivation_std, image_count)


class RBMModel:
    """The parameters and conditional distributions of an RBM with 0/1 units.

        E(v, h) = - v W h - b v - c h

    Gaussian visible units hold v = pixel / visible_std, and add v v / 2 to the energy.

    Methods accept images of shape (image_count, height, width) or (image_count, visible_count).

    Attributes:
        shape: The height and width of an image.
        visible_bias: b, shape (visible_count,). It is a view of the kernels' buffer, so assign in place.
        hidden_bias: c, shape (hidden_count,), also a view.
        visible_std: The standard deviation of Gaussian visible units in pixel intensities; 0 for binary ones.
        statistics: None until the model has been trained.
        label_count: The number of leading visible units that form a softmax group, of which exactly one is on.
        column_names: One per visible unit, if the model was trained on a table with named columns.
        to_hidden: W and c in the kernels' padded layout.
        to_visible: The transpose of W, and b, in that layout.
    """

    def __init__(
        self,
        shape: tuple[int, int],
        weights: NDArray[np.floating],
        visible_bias: NDArray[np.floating],
        hidden_bias: NDArray[np.floating],
        visible_std: float = 0.0,
        statistics: ActivationStatistics | None = None,
        label_count: int = 0,
        column_names: tuple[str, ...] = (),
    ) -> None:
        self.shape = shape
        self.visible_count: int = weights.shape[0]
        self.hidden_count: int = weights.shape[1]
        self.visible_std = visible_std
        self.statistics = statistics
        self.label_count = label_count
        self.column_names = column_names
        self.to_hidden = LayerParameters(
            to_panels(weights), pad_vector(hidden_bias), _create_free_mask(self.hidden_count), False
        )
        self.to_visible = LayerParameters(
            to_panels(weights.T),
            pad_vector(visible_bias),
            _create_free_mask(self.visible_count),
            self.is_gaussian,
            label_count,
        )
        self.visible_bias: NDArray[np.float32] = self.to_visible.bias[: self.visible_count]
        self.hidden_bias: NDArray[np.float32] = self.to_hidden.bias[: self.hidden_count]

    @classmethod
    def create_blank(cls, shape: tuple[int, int], hidden_count: int) -> Self:
        """Return a binary model whose weights and biases are all zero."""
        visible_count = shape[0] * shape[1]
        return cls(
            shape,
            np.zeros((visible_count, hidden_count), np.float32),
            np.zeros(visible_count, np.float32),
            np.zeros(hidden_count, np.float32),
        )

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        # Default pickling would lose the buffers' alignment and detach the bias views from them.
        parameters = self.shape, self.weights, self.visible_bias, self.hidden_bias, self.visible_std
        return type(self), (*parameters, self.statistics, self.label_count, self.column_names)

    @property
    def weights(self) -> NDArray[np.float32]:
        """A copy of W, shape (visible_count, hidden_count)."""
        return from_panels(self.to_hidden.weights, self.visible_count, self.hidden_count)

    @property
    def label_weights(self) -> NDArray[np.float32]:
        """A copy of the label units' rows of W, shape (label_count, hidden_count)."""
        return from_panels(self.to_hidden.weights, self.label_count, self.hidden_count)

    @property
    def padded_weight_count(self) -> int:
        """The size of W in the kernels' layout, which determines the cost of a matrix product."""
        return self.to_hidden.weights.size

    @property
    def weight_bytes(self) -> int:
        """The memory of one of the two copies of W."""
        return self.to_hidden.weights.nbytes

    @property
    def has_nonzero_weights(self) -> bool:
        return bool(self.to_hidden.weights.any())

    @property
    def is_gaussian(self) -> bool:
        return self.visible_std > 0

    @property
    def visible_type(self) -> Literal["binary", "gaussian"]:
        return "gaussian" if self.is_gaussian else "binary"

    @property
    def visible_scale(self) -> float:
        """The pixel intensity that corresponds to a visible state of 1."""
        return self.visible_std or 1.0

    def compute_preactivations(self, images: NDArray[np.floating]) -> NDArray[np.float32]:
        """Return c + v W, shape (image_count, hidden_count)."""
        states = self.flatten(images) / self.visible_scale
        return _compute_conditional(self.to_hidden, states, "preactivations")[:, : self.hidden_count]

    def compute_hidden_means(self, images: NDArray[np.floating]) -> NDArray[np.float32]:
        """Return P(h_j = 1 | v), shape (image_count, hidden_count)."""
        states = self.flatten(images) / self.visible_scale
        return _compute_conditional(self.to_hidden, states, "means")[:, : self.hidden_count]

    def compute_visible_means(self, hidden_states: NDArray[np.floating]) -> NDArray[np.float32]:
        """Return E[v | h] in pixel intensities, shape (len(hidden_states), visible_count)."""
        means = _compute_conditional(self.to_visible, hidden_states, "means")[:, : self.visible_count]
        return means * np.float32(self.visible_scale)

    def reconstruct(self, images: NDArray[np.floating]) -> NDArray[np.float32]:
        """Return the result of one mean-field pass up and down, in the shape of `images`."""
        return self.compute_visible_means(self.compute_hidden_means(images)).reshape(images.shape)

    def compute_free_energy(
        self, images: NDArray[np.floating], preactivations: NDArray[np.float32] | None = None
    ) -> NDArray[np.float64]:
        """Return F(v) = -ln sum_h exp(-E(v, h)), shape (image_count,).

        Args:
            preactivations: `compute_preactivations(images)`, if the caller already has it.
        """
        if preactivations is None:
            preactivations = self.compute_preactivations(images)
        states = self.flatten(images).astype(np.float64) / self.visible_scale
        visible_terms = states * (self.visible_bias - states / 2 if self.is_gaussian else self.visible_bias)
        return -visible_terms.sum(axis=1) - softplus(preactivations.astype(np.float64)).sum(axis=1)

    def flatten[Scalar: np.generic](self, images: NDArray[Scalar]) -> NDArray[Scalar]:
        return images.reshape(len(images), self.visible_count)

    def to_images(self, visible_values: NDArray[np.float32]) -> NDArray[np.float32]:
        """Convert padded rows of visible states or means to images with intensities in [0, 1]."""
        intensities = visible_values[:, : self.visible_count] * np.float32(self.visible_scale)
        return intensities.clip(0, 1).reshape(-1, *self.shape)

    def get_unit_weights(self, hidden_index: int) -> NDArray[np.float32]:
        """Return a copy of one column of W, shape (visible_count,)."""
        panel, column = divmod(hidden_index, TILE)
        return self.to_hidden.weights[panel, : self.visible_count, column].copy()

    def set_unit_weights(self, hidden_index: int, weights: NDArray[np.floating]) -> None:
        panel, column = divmod(hidden_index, TILE)
        self.to_hidden.weights[panel, : self.visible_count, column] = weights
        self.to_visible.weights[:, hidden_index] = pad_vector(weights).reshape(-1, TILE)

    def is_finite(self) -> bool:
        # An overflow in the weights reaches the biases within one update.
        return bool(np.isfinite(self.visible_bias).all() and np.isfinite(self.hidden_bias).all())

    def copy(self) -> RBMModel:
        # Copying the padded buffers is faster than unpacking W and packing it twice.
        zero_weights = np.broadcast_to(np.float32(0), (self.visible_count, self.hidden_count))
        duplicate = RBMModel(
            self.shape,
            zero_weights,
            self.visible_bias,
            self.hidden_bias,
            self.visible_std,
            self.statistics,
            self.label_count,
            self.column_names,
        )
        duplicate.copy_parameters_from(self)
        return duplicate

    def copy_parameters_from(self, source: RBMModel) -> None:
        """Overwrite the weights and biases in place with those of a model of the same size."""
        self.to_hidden.weights[:] = source.to_hidden.weights
        self.to_hidden.bias[:] = source.to_hidden.bias
        self.to_visible.weights[:] = source.to_visible.weights
        self.to_visible.bias[:] = source.to_visible.bias

    def with_hidden_units(self, hidden_indices: NDArray[np.integer], added_count: int = 0) -> RBMModel:
        """Return a copy with the units `hidden_indices`, followed by `added_count` units with zero weights."""

        def select_units(array: NDArray[np.float32], fill_value: float = 0.0) -> NDArray[np.float32]:
            added_values = np.full((*array.shape[:-1], added_count), fill_value, np.float32)
            return np.concatenate([array[..., hidden_indices], added_values], axis=-1)

        statistics = self.statistics
        if statistics:
            statistics = replace(
                statistics,
                mean_activations=select_units(statistics.mean_activations, fill_value=0.5),
                preactivation_std=select_units(statistics.preactivation_std),
            )
        return RBMModel(
            self.shape,
            select_units(self.weights),
            self.visible_bias,
            select_units(self.hidden_bias),
            self.visible_std,
            statistics,
            column_names=self.column_names,
        )


def _compute_conditional(
    parameters: LayerParameters,
    source_states: NDArray[np.floating],
    buffer_name: Literal["preactivations", "means"],
) -> NDArray[np.float32]:
    """Return one buffer of the target layer, with its padding, for each row of `source_states`."""
    row_count, source_width = source_states.shape
    target_width = len(parameters.bias)
    chunk_size = min(row_count, _CHUNK_ROWS)
    source = allocate_layer_buffers(chunk_size, source_width)
    target = allocate_layer_buffers(chunk_size, target_width)
    output = np.empty((row_count, target_width), np.float32)
    for start in range(0, row_count, _CHUNK_ROWS):
        chunk = source_states[start : start + chunk_size]
        source.states[: len(chunk), :source_width] = chunk
        # The sampled states are discarded, so the seed and the step index are arbitrary.
        run_half_step(parameters, source, target, 1.0, EMPTY_BUFFER, 0, 0)
        output[start : start + chunk_size] = getattr(target, buffer_name)[: len(chunk)]
    return output


def _create_free_mask(unit_count: int) -> NDArray[np.int8]:
    """Return a mask in which the real units are free and the padding is clamped."""
    return (np.arange(round_up(unit_count)) < unit_count).astype(np.int8)
