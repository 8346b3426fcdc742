"""A deep belief net: directed lower layers under an RBM that models their codes jointly with the labels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from engine.core.numerics import softmax, softplus
from engine.models.dbn.encoder_decoder import EncoderDecoder
from engine.models.rbm.model import RBMModel


@dataclass(frozen=True, eq=False)
class BeliefNet:
    """The model of Hinton, Osindero and Teh (2006).

    Attributes:
        lower_layers: The recognition weights (encoder) and the generative weights (decoder).
        top_rbm: Its visible units are `top_rbm.label_count` one-hot labels, followed by the lower layers' code.
        class_activations: The top RBM's mean hidden activations for each class, shape (label_count, hidden_count).
    """

    lower_layers: EncoderDecoder
    top_rbm: RBMModel
    class_activations: NDArray[np.floating] | None = None

    @property
    def nbytes(self) -> int:
        return self.lower_layers.nbytes + 2 * self.top_rbm.weight_bytes

    @cached_property
    def network(self) -> EncoderDecoder:
        """All the layers, including the top RBM's hidden layer, with the label units off."""
        top_rbm = self.top_rbm
        code_units = slice(top_rbm.label_count, None)
        unlabeled_rbm = RBMModel(
            top_rbm.shape,
            top_rbm.weights[code_units],
            top_rbm.visible_bias[code_units],
            top_rbm.hidden_bias,
            top_rbm.visible_std,
        )
        return self.lower_layers.concatenate(EncoderDecoder.from_stack([unlabeled_rbm]))

    def with_label_units(self, label_count: int) -> BeliefNet:
        """Return this unlabeled net with `label_count` label units, whose weights and biases are zero."""
        top_rbm = self.top_rbm
        weights = np.pad(top_rbm.weights, ((label_count, 0), (0, 0)))
        visible_bias = np.pad(top_rbm.visible_bias, (label_count, 0))
        labeled_rbm = RBMModel(
            (1, len(visible_bias)),
            weights,
            visible_bias,
            top_rbm.hidden_bias,
            top_rbm.visible_std,
            label_count=label_count,
        )
        return BeliefNet(self.lower_layers, labeled_rbm)

    def build_top_inputs(
        self, codes: NDArray[np.float32], class_indices: NDArray[np.integer] | None = None
    ) -> NDArray[np.float32]:
        """Return the top RBM's visible values, one row per code. Without `class_indices` no label is on."""
        label_count = self.top_rbm.label_count
        inputs = np.zeros((len(codes), self.top_rbm.visible_count), np.float32)
        inputs[:, label_count:] = codes
        if class_indices is not None and label_count:
            inputs[np.arange(len(codes)), class_indices] = 1
        return inputs

    def predict_proba(self, images: NDArray[np.float32], thread_count: int = 1) -> NDArray[np.floating]:
        """Return P(label | image), shape (image_count, label_count)."""
        return self.predict_proba_from_codes(self.lower_layers.encode(images, thread_count))

    def predict_proba_from_codes(self, codes: NDArray[np.float32]) -> NDArray[np.floating]:
        """Return P(label | code) exactly, as the softmax over labels of the negative free energy."""
        top_rbm = self.top_rbm
        preactivations = top_rbm.compute_preactivations(self.build_top_inputs(codes))
        hidden_terms = [
            softplus(preactivations + weights).sum(axis=1, dtype=np.float64)
            for weights in top_rbm.label_weights
        ]
        return softmax(top_rbm.visible_bias[: top_rbm.label_count] + np.column_stack(hidden_terms))
