"""Archive members for the parts that RBM and deep scenes share: an RBM, Gibbs chains and a dataset.

`prefix` precedes each member's name, so that an archive can hold several of one part.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.core import limits
from engine.core.errors import InputError
from engine.io.archive import Archive
from engine.io.datasets.dataset import ImageDataset
from engine.io.limits import MAX_IMAGE_PIXELS
from engine.models.rbm.chains import GibbsChains
from engine.models.rbm.model import ActivationStatistics, RBMModel

type NamedArrays = dict[str, NDArray[Any]]

_QUANTIZATION_CHUNK_SIZE = 1000


def dump_parameters(rbm: RBMModel, prefix: str = "") -> NamedArrays:
    return {
        f"{prefix}weights": rbm.weights,
        f"{prefix}visible_bias": rbm.visible_bias,
        f"{prefix}hidden_bias": rbm.hidden_bias,
    }


def dump_statistics(rbm: RBMModel, prefix: str = "") -> NamedArrays:
    if rbm.statistics is None:
        return {}
    return {
        f"{prefix}habit_mean_image": rbm.statistics.mean_image,
        f"{prefix}habit_activity": rbm.statistics.mean_activations,
        f"{prefix}habit_spread": rbm.statistics.preactivation_std,
    }


def read_rbm(
    archive: Archive,
    shape: tuple[int, int],
    visible_std: float,
    statistics_image_count: int | None,
    prefix: str = "",
    label_count: int = 0,
) -> RBMModel:
    """Read the members of `dump_parameters` and, unless `statistics_image_count` is None, of `dump_statistics`."""
    visible_count = math.prod(shape)
    weights = archive.get_array(f"{prefix}weights", np.float32, visible_count, None)
    hidden_count = weights.shape[1]
    if not (0 < visible_count <= MAX_IMAGE_PIXELS and 0 < hidden_count <= limits.MAX_HIDDEN_UNITS):
        raise InputError(
            f"{prefix}weights.npy has the shape {weights.shape}; an RBM may have from 1 to "
            f"{MAX_IMAGE_PIXELS:,} visible and from 1 to {limits.MAX_HIDDEN_UNITS:,} hidden atoms"
        )
    statistics = None
    if statistics_image_count is not None:
        statistics = ActivationStatistics(
            mean_image=archive.get_array(f"{prefix}habit_mean_image", np.float32, visible_count),
            mean_activations=archive.get_array(f"{prefix}habit_activity", np.float32, hidden_count),
            preactivation_std=archive.get_array(f"{prefix}habit_spread", np.float32, hidden_count),
            image_count=statistics_image_count,
        )
    visible_bias = archive.get_array(f"{prefix}visible_bias", np.float32, visible_count)
    hidden_bias = archive.get_array(f"{prefix}hidden_bias", np.float32, hidden_count)
    return RBMModel(shape, weights, visible_bias, hidden_bias, visible_std, statistics, label_count)


def dump_chains(chains: GibbsChains, prefix: str) -> NamedArrays:
    """Return the chains' own buffers. The step count and the clamps must be saved separately."""
    return {
        f"{prefix}visible": chains.visible.states,
        f"{prefix}visible_means": chains.visible.means,
        f"{prefix}hidden": chains.hidden.states,
        f"{prefix}hidden_means": chains.hidden.means,
        f"{prefix}fatigue": chains.hidden_bias_offsets,
        f"{prefix}mean_sums": chains.visible_mean_sums,
    }


def load_chains(archive: Archive, chains: GibbsChains, prefix: str, step_count: int) -> None:
    """Fill `chains` in place. The number of chains is not part of the format: rows are repeated or dropped."""
    chains.step_count = step_count
    for name, buffer in dump_chains(chains, prefix).items():
        buffer[:] = np.resize(archive.get_array(name, np.float32, None, buffer.shape[1]), buffer.shape)


def dump_dataset(dataset: ImageDataset, prefix: str = "") -> NamedArrays:
    return {
        f"{prefix}images": _quantize_if_lossless(dataset.images),
        f"{prefix}labels": dataset.filled_labels,
        **dump_column_names(dataset.column_names, f"{prefix}image_"),
    }


def read_dataset(archive: Archive, shape: tuple[int, int], prefix: str = "") -> ImageDataset:
    images = archive.get_array(f"{prefix}images", np.float32, None, *shape)
    if archive.arrays[f"{prefix}images"].dtype == np.uint8:
        images /= 255
    labels = archive.get_array(f"{prefix}labels", np.str_, len(images))
    return ImageDataset(images, labels, column_names=read_column_names(archive, shape, f"{prefix}image_"))


def dump_column_names(column_names: tuple[str, ...], prefix: str = "") -> NamedArrays:
    """Return no member if there are no names, so that older versions can open the file."""
    return {f"{prefix}column_names": np.array(column_names)} if column_names else {}


def read_column_names(archive: Archive, shape: tuple[int, int], prefix: str = "") -> tuple[str, ...]:
    name = f"{prefix}column_names"
    if name not in archive.arrays:
        return ()
    return tuple(archive.get_array(name, np.str_, math.prod(shape)).tolist())


def read_scene_shape(archive: Archive) -> tuple[int, int]:
    """Return the model's (height, width), which both kinds of scene store as the shape of their known-pixel mask."""
    height, width = archive.get_array("known", np.bool_, None, None).shape
    if not 0 < height * width <= MAX_IMAGE_PIXELS:
        raise InputError(
            f"known.npy has {height * width:,} pixels; an image may have from 1 to {MAX_IMAGE_PIXELS:,}"
        )
    return height, width


def _quantize_if_lossless(images: NDArray[np.float32]) -> NDArray[np.float32] | NDArray[np.uint8]:
    """Most images were read from 8-bit files, and fit in a quarter of the space."""
    quantized_images = np.empty(images.shape, np.uint8)
    for start in range(0, len(images), _QUANTIZATION_CHUNK_SIZE):
        rows = slice(start, start + _QUANTIZATION_CHUNK_SIZE)
        quantized_images[rows] = np.rint(images[rows] * 255)
        if not np.array_equal(quantized_images[rows] / np.float32(255), images[rows]):
            return images
    return quantized_images
