"""Chooses the hyperparameters that the user has left unset, from statistics of the training set."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeFloat

from engine.core.schema import StrictModel
from engine.io.datasets.dataset import ImageDataset
from engine.models.rbm.model import RBMModel
from engine.models.rbm.settings import TrainingSettings
from engine.models.training import check_not_empty, resolve_validation_count

# The image counts at which the defaults change.
TINY_DATASET_SIZE = 8
SMALL_DATASET_SIZE = 500
MEDIUM_DATASET_SIZE = 5000
LARGE_DATASET_SIZE = 20_000

_MIN_BINARY_VARIANCE_RATIO = 0.5
_MIN_VISIBLE_STD = 0.05
_MAX_MIRROR_ASYMMETRY = 0.2
_DEFAULT_EPOCHS = 60
_MAX_DEFAULT_PRESENTATIONS = 3_600_000  # images times epochs


class ResolvedHyperparameters(StrictModel):
    """A value for every field of `TrainingSettings`, with `visible_std` in place of `visible_type`."""

    hidden_count: Annotated[int, Field(alias="hidden")]
    visible_std: Annotated[NonNegativeFloat, Field(alias="noise")]  # 0 for binary visible units
    epoch_count: Annotated[int, Field(alias="epochs")]
    method: Literal["cd", "pcd"]
    gibbs_steps: Annotated[int, Field(alias="steps")]
    batch_size: Annotated[int, Field(alias="batch")]
    learning_rate: Annotated[float, Field(alias="rate")]
    momentum: float
    weight_decay: Annotated[float, Field(alias="decay")]
    sparsity_target: Annotated[float, Field(alias="sparsity")]
    centering: Annotated[bool, Field(alias="centring")]
    learn_biases: Annotated[bool, Field(alias="biases")]
    mirror: bool
    validation_count: Annotated[int, Field(alias="held_out")]

    @property
    def visible_type(self) -> Literal["binary", "gaussian"]:
        return "gaussian" if self.visible_std else "binary"


@dataclass(frozen=True)
class _Defaults:
    """The defaults that depend on the type of visible unit."""

    hidden_count: int
    method: Literal["cd", "pcd"]
    gibbs_steps: int
    batch_size: int
    learning_rate: float
    min_update_count: int
    weight_decay: float = 0.0
    mirror: bool = False


def resolve_hyperparameters(
    training_set: ImageDataset, settings: TrainingSettings, rbm: RBMModel | None = None
) -> ResolvedHyperparameters:
    """Complete `settings` with defaults that suit `training_set`.

    Args:
        rbm: The model whose training continues, if any. Its size and visible type override `settings`.

    Raises:
        InputError: No image is left for training.
    """
    check_not_empty(training_set)
    validation_count = resolve_validation_count(settings.validation_count, len(training_set))
    visible_std = rbm.visible_std if rbm else _choose_visible_std(training_set, settings)
    choose_defaults = _choose_gaussian_defaults if visible_std else _choose_binary_defaults
    defaults = choose_defaults(training_set)
    hidden_count = rbm.hidden_count if rbm else get_or_default(settings.hidden_count, defaults.hidden_count)
    batch_size = get_or_default(settings.batch_size, defaults.batch_size)
    mirror = get_or_default(settings.mirror, defaults.mirror)
    learn_biases = get_or_default(settings.learn_biases, True)
    # Centering works through the biases.
    centering = learn_biases and get_or_default(settings.centering, True)

    rate_factor = min(1, (batch_size / defaults.batch_size) ** 0.5)  # smaller batches are noisier
    if visible_std and not centering:
        # The mean image itself then drives every update.
        rate_factor /= 1 + float(np.mean(training_set.mean_image**2)) / visible_std**2
    default_learning_rate = float(f"{defaults.learning_rate * rate_factor:.2g}")

    images_per_epoch = (len(training_set) - validation_count) * (2 if mirror else 1)
    default_epoch_count = _choose_epoch_count(images_per_epoch, batch_size, defaults.min_update_count)

    return ResolvedHyperparameters(
        hidden_count=hidden_count,
        visible_std=visible_std,
        epoch_count=get_or_default(settings.epoch_count, default_epoch_count),
        method=settings.method or defaults.method,
        gibbs_steps=get_or_default(settings.gibbs_steps, defaults.gibbs_steps),
        batch_size=batch_size,
        learning_rate=get_or_default(settings.learning_rate, default_learning_rate),
        momentum=get_or_default(settings.momentum, 0.0),
        weight_decay=get_or_default(settings.weight_decay, defaults.weight_decay),
        sparsity_target=get_or_default(settings.sparsity_target, 0.0),
        centering=centering,
        learn_biases=learn_biases,
        mirror=mirror,
        validation_count=validation_count,
    )


def get_or_default[Value](value: Value | None, default: Value) -> Value:
    return default if value is None else value


def is_nearly_binary(images: NDArray[np.float32]) -> bool:
    """Return whether the pixel variance is near that of 0/1 pixels with the same mean.

    This holds for drawings and digits, and not for photographs.
    """
    mean = float(images.mean(dtype=np.float64))
    return float(images.var(dtype=np.float64)) >= _MIN_BINARY_VARIANCE_RATIO * mean * (1 - mean)


def uses_binary_units(training_set: ImageDataset, settings: TrainingSettings) -> bool:
    """Return whether a new model gets binary visible units, as opposed to Gaussian ones."""
    if settings.visible_type:
        return settings.visible_type == "binary"
    return is_nearly_binary(training_set.subsample)


def compute_total_variance(training_set: ImageDataset) -> float:
    """Return the sum of the pixels' Bernoulli variances, or 1 if that is larger.

    The change that one update makes to a hidden preactivation is proportional to it.
    """
    mean_image = training_set.mean_image
    return max(float(mean_image @ (1 - mean_image)), 1.0)


def _choose_visible_std(training_set: ImageDataset, settings: TrainingSettings) -> float:
    if uses_binary_units(training_set, settings):
        return 0.0
    return max(float(np.sqrt(training_set.subsample.var(axis=0).mean())), _MIN_VISIBLE_STD)


def _choose_binary_defaults(training_set: ImageDataset) -> _Defaults:
    image_count = len(training_set)
    learning_rate = _choose_binary_learning_rate(image_count, compute_total_variance(training_set))
    if image_count <= TINY_DATASET_SIZE:
        return _Defaults(
            hidden_count=64,
            method="cd",
            gibbs_steps=1,
            batch_size=image_count * (24 // image_count),  # every image equally often
            learning_rate=learning_rate,
            min_update_count=2000,
        )
    if image_count <= SMALL_DATASET_SIZE:
        return _Defaults(
            hidden_count=128 if image_count <= 100 else 256,
            method="pcd",
            gibbs_steps=3,
            batch_size=min(image_count, 50),
            learning_rate=learning_rate,
            min_update_count=3000,
        )
    return _Defaults(
        hidden_count=256 if image_count < LARGE_DATASET_SIZE else 500,
        method="pcd",
        gibbs_steps=1,
        batch_size=100,
        learning_rate=learning_rate,
        min_update_count=3000,
    )


def _choose_binary_learning_rate(image_count: int, total_variance: float) -> float:
    # On a small set a high rate makes the modes too sharp for completion to mix between them.
    if image_count <= SMALL_DATASET_SIZE:
        learning_rate = 0.05
    else:
        learning_rate = float(np.clip(0.15 * (image_count / 60_000) ** 0.7, 0.03, 0.15))
    if image_count > TINY_DATASET_SIZE:
        # With few pixels the preactivations are small, and a low rate would leave them near zero.
        learning_rate = max(learning_rate, min(2 / total_variance, 0.3))
    return min(learning_rate, 12 / total_variance)


def _choose_gaussian_defaults(training_set: ImageDataset) -> _Defaults:
    image_count = len(training_set)
    mean_image = training_set.mean_image.reshape(training_set.shape)
    is_large = image_count > MEDIUM_DATASET_SIZE
    is_symmetric = bool(np.var(mean_image - mean_image[:, ::-1]) < _MAX_MIRROR_ASYMMETRY * np.var(mean_image))
    return _Defaults(
        hidden_count=64 if image_count <= TINY_DATASET_SIZE else 512,
        method="pcd",
        gibbs_steps=1 if is_large else 3,
        batch_size=100 if is_large else 20,
        learning_rate=min(0.01, 0.2 / mean_image.size) * (3 if is_large else 1),
        min_update_count=6000,
        weight_decay=0.1 * min(1, 400 / image_count),
        mirror=is_symmetric and not is_large,
    )


def _choose_epoch_count(images_per_epoch: int, batch_size: int, min_update_count: int) -> int:
    affordable_epoch_count = min(_DEFAULT_EPOCHS, _MAX_DEFAULT_PRESENTATIONS // images_per_epoch + 1)
    updates_per_epoch = math.ceil(images_per_epoch / batch_size)
    return max(affordable_epoch_count, min_update_count // updates_per_epoch)
