"""A deterministic encoder from images to codes, paired with a decoder from codes to images."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from engine.core.batches import map_chunks
from engine.core.tasks import Task
from engine.models.mlp.model import MLP, Activation, Layer
from engine.models.rbm.model import RBMModel

_OPERATIONS_PER_CHUNK = 4e8
_MIN_CHUNK_SIZE = 16
_MAX_CHUNK_SIZE = 512
_MAX_FEATURE_WEIGHT = 100


@dataclass(frozen=True, eq=False)
class EncoderDecoder:
    """Layer 0 is the image. Each connection is a one-layer MLP, so that it can be run or trained alone.

    Attributes:
        encoder_layers: Item n maps layer n to layer n + 1.
        decoder_layers: Item n maps layer n + 1 to layer n. A classifier has none.
    """

    encoder_layers: tuple[MLP, ...] = ()
    decoder_layers: tuple[MLP, ...] = ()

    @classmethod
    def from_layers(cls, layers: Sequence[Layer]) -> Self:
        """Split the layers of an unrolled autoencoder, given from input to output, into its two halves."""
        networks = tuple(MLP([layer]) for layer in layers)
        depth = len(layers) // 2
        return cls(networks[:depth], networks[depth:][::-1])

    @classmethod
    def from_stack(cls, stack: Sequence[RBMModel]) -> Self:
        """Use each RBM's weights in both directions, lowest RBM first."""
        encoder_layers = []
        decoder_layers = []
        for rbm in stack:
            weights = rbm.weights
            scale = rbm.visible_scale
            visible_activation = Activation.LINEAR if rbm.is_gaussian else Activation.SIGMOID
            encoder_layers.append(Layer(weights / scale, rbm.hidden_bias, Activation.SIGMOID))
            decoder_layers.append(Layer(weights.T * scale, rbm.visible_bias * scale, visible_activation))
        return cls.from_layers(encoder_layers + decoder_layers[::-1])

    @property
    def depth(self) -> int:
        return len(self.encoder_layers)

    @property
    def layer_sizes(self) -> tuple[int, ...]:
        """The unit counts of the layers above the image."""
        return tuple(layer.layer_sizes[-1] for layer in self.encoder_layers)

    @property
    def encoder_weight_count(self) -> int:
        return sum(layer.weight_count for layer in self.encoder_layers)

    @property
    def chunk_size(self) -> int:
        """The number of images that take a few milliseconds to encode."""
        image_count = _OPERATIONS_PER_CHUNK / max(1, self.encoder_weight_count)
        return int(np.clip(image_count, _MIN_CHUNK_SIZE, _MAX_CHUNK_SIZE))

    @property
    def nbytes(self) -> int:
        return sum(layer.packed.parameters.nbytes for layer in self.encoder_layers + self.decoder_layers)

    @cached_property
    def features(self) -> tuple[NDArray[np.floating], ...]:
        """For each layer, shape (unit_count, pixel_count): each unit's image if the decoder were linear.

        The scale is arbitrary.
        """
        features: list[NDArray[np.floating]] = []
        for layer in self.decoder_layers:
            weights = layer.get_layer(1).weights
            # A product of diverging weights would overflow.
            weights = weights / max(1.0, float(np.abs(weights).max()) / _MAX_FEATURE_WEIGHT)
            features.append(weights @ features[-1] if features else weights)
        return tuple(features)

    def to_layers(self) -> list[Layer]:
        """Return copies of the weights, from input to output. It is the inverse of `from_layers`."""
        return [layer.get_layer(1) for layer in self.encoder_layers + self.decoder_layers[::-1]]

    def copy(self) -> EncoderDecoder:
        return EncoderDecoder(
            tuple(layer.copy() for layer in self.encoder_layers),
            tuple(layer.copy() for layer in self.decoder_layers),
        )

    def is_finite(self) -> bool:
        return all(layer.is_finite() for layer in self.encoder_layers + self.decoder_layers)

    def concatenate(self, upper: EncoderDecoder) -> EncoderDecoder:
        """Return this network with `upper` on top. The weights are shared."""
        return EncoderDecoder(
            self.encoder_layers + upper.encoder_layers, self.decoder_layers + upper.decoder_layers
        )

    def truncate(self, depth: int) -> EncoderDecoder:
        """Return the lowest `depth` layers. The weights are shared."""
        return EncoderDecoder(self.encoder_layers[:depth], self.decoder_layers[:depth])

    def encode(self, images: NDArray[np.float32], thread_count: int = 1) -> NDArray[np.float32]:
        """Return the top layer's activations, shape (image_count, code_size). `images` may be flat or not."""
        values = images.reshape(len(images), math.prod(images.shape[1:]))
        for layer in self.encoder_layers:
            values = layer.predict(values, thread_count=thread_count)
        return values

    def encode_in_chunks(
        self, images: NDArray[np.float32], thread_count: int = 1
    ) -> Task[NDArray[np.float32]]:
        """Like `encode`, as a task that yields every few milliseconds."""
        if not self.encoder_layers:
            return self.encode(images)

        def encode_chunk(rows: slice) -> NDArray[np.float32]:
            return self.encode(images[rows], thread_count)

        return (yield from map_chunks(encode_chunk, len(images), self.chunk_size))

    def decode(self, codes: NDArray[np.float32], thread_count: int = 1) -> NDArray[np.float32]:
        """Return intensities in [0, 1], shape (len(codes), pixel_count)."""
        values = codes
        for layer in reversed(self.decoder_layers):
            values = layer.predict(values, thread_count=thread_count)
        return values.clip(0, 1)

    def reconstruct(self, images: NDArray[np.float32], thread_count: int = 1) -> NDArray[np.float32]:
        """Encode and decode. The result has the shape of `images`."""
        return self.decode(self.encode(images, thread_count), thread_count).reshape(images.shape)

    def impute(
        self,
        images: NDArray[np.float32],
        known_mask: NDArray[np.bool_],
        estimates: NDArray[np.float32],
        thread_count: int = 1,
    ) -> NDArray[np.float32]:
        """Run one iteration of imputation: reconstruct `images`, with `estimates` for the unknown pixels."""
        return self.reconstruct(np.where(known_mask, images, estimates), thread_count)
