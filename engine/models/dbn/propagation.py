"""Layer-by-layer mean-field passes through a network, with some units clamped. Layer 0 is the image."""

import numpy as np
from numpy.typing import NDArray

from engine.models.dbn.encoder_decoder import EncoderDecoder

type Clamps = dict[tuple[int, int], int]  # maps (layer, unit index) to 0 or 1


def propagate_up(
    network: EncoderDecoder, values: NDArray[np.floating], start_layer: int, clamps: Clamps
) -> list[NDArray[np.float32]]:
    """Return the activations from `start_layer`, which holds `values`, to the top.

    Every array has shape (image_count, unit_count).
    """
    activations = [_apply_clamps(values, start_layer, clamps)]
    for layer in range(start_layer, network.depth):
        outputs = network.encoder_layers[layer].predict(activations[-1])
        activations.append(_apply_clamps(outputs, layer + 1, clamps))
    return activations


def propagate_down(
    network: EncoderDecoder, values: NDArray[np.floating], start_layer: int, clamps: Clamps
) -> list[NDArray[np.float32]]:
    """Return the activations from the image, clipped to [0, 1], to `start_layer`, which holds `values`."""
    activations = [_apply_clamps(values, start_layer, clamps)]
    for layer in reversed(range(start_layer)):
        outputs = network.decoder_layers[layer].predict(activations[0])
        activations.insert(0, _apply_clamps(outputs, layer, clamps))
    activations[0] = activations[0].clip(0, 1)
    return activations


def _apply_clamps(values: NDArray[np.floating], layer: int, clamps: Clamps) -> NDArray[np.float32]:
    clamped_values = values.astype(np.float32)
    for (clamped_layer, unit_index), value in clamps.items():
        if clamped_layer == layer:
            clamped_values[:, unit_index] = value
    return clamped_values
