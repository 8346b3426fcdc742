"""The fine-tuning settings of deep networks, and their training schedules: lists of phases."""

import math
from collections.abc import Sequence
from enum import StrEnum
from typing import Annotated

from pydantic import Field

from engine.core import limits
from engine.core.errors import InputError
from engine.core.schema import StrictModel
from engine.io.datasets.dataset import ImageDataset
from engine.models.rbm.hyperparameters import LARGE_DATASET_SIZE, SMALL_DATASET_SIZE
from engine.models.rbm.model import RBMModel
from engine.models.rbm.settings import MAX_EPOCHS, MAX_LEARNING_RATE, define_setting

_SMALL_IMAGE_PIXELS = 256
_DEFAULT_CODE_SIZE = 30
_MIN_SMOOTHED_CODE_SIZE = 4


class FineTuningSettings(StrictModel):
    """The hyperparameters that the user has chosen. Each phase fills in those that are None."""

    epoch_count: int | None = define_setting(
        "tuning_epochs", "Tuning epochs", "Passes through the pictures when fine-tuning", ge=1, le=MAX_EPOCHS
    )
    learning_rate: float | None = define_setting(
        "tuning_rate",
        "Tuning rate",
        "The size of the largest updates when fine-tuning",
        gt=0,
        le=MAX_LEARNING_RATE,
    )
    dropout: float | None = define_setting(
        "dropout", "Dropout", "The share of atoms silenced at random during backpropagation", ge=0, le=0.9
    )
    augment: bool | None = define_setting(
        "distort",
        "Distort",
        "Bend, cover and speckle the pictures for backpropagation, so that a few stand for many",
    )


class PhaseKind(StrEnum):
    LAYER = "layer"  # pretrain one more RBM on top of the stack
    UP_DOWN = "up-down"  # fine-tune the stack as a belief net
    BACKPROPAGATION = "backpropagation"  # fine-tune the stack as a classifier
    UNROLL = "unroll"  # fine-tune the stack as an autoencoder
    SMOOTH_CODES = "gather"  # move the autoencoder's codes towards their neighbors


class PhaseSpec(StrictModel):
    """One entry of a training schedule.

    Attributes:
        unit_count: Of the new layer for LAYER, or of the code for UNROLL.
        dense_codes: For LAYER, omit the sparsity target. Sparse codes classify better, and dense ones reconstruct better.
    """

    kind: PhaseKind
    unit_count: Annotated[int, Field(alias="size", ge=0, le=limits.MAX_HIDDEN_UNITS)] = 0
    dense_codes: Annotated[bool, Field(alias="dense")] = False


def is_large_dataset(training_set: ImageDataset) -> bool:
    return len(training_set) >= LARGE_DATASET_SIZE


def choose_layer_sizes(training_set: ImageDataset) -> tuple[int, ...]:
    """Return the default stack. Only a large dataset can train a wide top layer; others get narrowing layers."""
    if is_large_dataset(training_set):
        return 500, 500, 2000
    if math.prod(training_set.shape) < _SMALL_IMAGE_PIXELS:
        return 64, 64  # with more units, each one's signal is smaller than its sampling noise
    if len(training_set) > SMALL_DATASET_SIZE:
        return 256, 192, 128, 96
    return 128, 96


def suggest_next_layer_size(training_set: ImageDataset, stack: Sequence[RBMModel]) -> int:
    """Return the default unit count of a layer added on top of `stack`."""
    default_sizes = choose_layer_sizes(training_set)
    if not stack or (is_large_dataset(training_set) and len(stack) < len(default_sizes)):
        return default_sizes[len(stack)]
    top_size = stack[-1].hidden_count
    smaller_sizes = [size for size in default_sizes if size < top_size]
    return max(smaller_sizes, default=max(2, top_size * 2 // 3))


def create_belief_net_schedule(
    training_set: ImageDataset, layer_sizes: Sequence[int], fine_tuning_kinds: Sequence[PhaseKind] | None
) -> list[PhaseSpec]:
    """Return pretraining of each layer, followed by fine-tuning.

    Args:
        layer_sizes: Empty for the default stack.
        fine_tuning_kinds: None for up-down and backpropagation if the images are labeled, and nothing otherwise.
    """
    if fine_tuning_kinds is None:
        is_labeled = len(training_set.classes) > 1
        fine_tuning_kinds = (PhaseKind.UP_DOWN, PhaseKind.BACKPROPAGATION) if is_labeled else ()
    layer_sizes = layer_sizes or choose_layer_sizes(training_set)
    pretraining = [PhaseSpec(kind=PhaseKind.LAYER, unit_count=size) for size in layer_sizes]
    return pretraining + [PhaseSpec(kind=kind) for kind in fine_tuning_kinds]


def create_autoencoder_schedule(training_set: ImageDataset, layer_sizes: Sequence[int]) -> list[PhaseSpec]:
    """Return pretraining and unrolling. The last of `layer_sizes` is the code; leave it empty for the default."""
    *hidden_sizes, code_size = layer_sizes or _choose_autoencoder_sizes(training_set)
    if not hidden_sizes:
        raise InputError(f"An autoencoder needs a layer under its code, such as 256,{code_size}.")
    pretraining = [
        PhaseSpec(kind=PhaseKind.LAYER, unit_count=size, dense_codes=True) for size in hidden_sizes
    ]
    return pretraining + create_unrolling_schedule(training_set, code_size)


def create_unrolling_schedule(training_set: ImageDataset, code_size: int) -> list[PhaseSpec]:
    """Return the phases that turn an existing stack into an autoencoder."""
    schedule = [PhaseSpec(kind=PhaseKind.UNROLL, unit_count=code_size)]
    # Smoothing needs close neighbors. It also normalizes the codes, which would collapse a 2-D map to a circle.
    if is_large_dataset(training_set) and code_size >= _MIN_SMOOTHED_CODE_SIZE:
        schedule.append(PhaseSpec(kind=PhaseKind.SMOOTH_CODES))
    return schedule


def get_sorted_classes(dataset: ImageDataset) -> tuple[str, ...]:
    """Return the classes in output order: text labels alphabetically, then integer labels by value."""
    return tuple(sorted(dataset.classes, key=lambda label: (len(label) if label.isdecimal() else 0, label)))


def _choose_autoencoder_sizes(training_set: ImageDataset) -> tuple[int, ...]:
    if is_large_dataset(training_set):
        return 1000, 500, 250, _DEFAULT_CODE_SIZE
    return *choose_layer_sizes(training_set)[:2], _DEFAULT_CODE_SIZE
