"""What the training runs of the RBM and the deep networks have in common."""

from abc import ABC, abstractmethod
from typing import Self
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import DivergenceError, InputError
from engine.io.datasets.dataset import ImageDataset

type OptimizerArrays = dict[str, NDArray[np.float32]]

_OPERATIONS_PER_INTERACTIVE_SLICE = 400e6  # per thread; a few milliseconds
_NONINTERACTIVE_SLICE_FACTOR = 15
_MIN_IMAGES_FOR_VALIDATION = 1000
_MAX_DEFAULT_VALIDATION_COUNT = 500


class TrainingRun(ABC):
    """A model and the state of its training, which can be stopped, saved and resumed.

    The weights depend on the seed and the number of updates, not on the thread count or on where the run
    was interrupted. If training diverges, the run stops, reverts to the weights of its last check and raises
    `DivergenceError`. A stopped run can be pickled.

    Attributes:
        trained_on: The `images_id` of the latest training set, or None before any training.
        optimizer_state: The arrays, other than the weights, that resuming needs: persistent chains,
            velocities or moments. While the run is active they are views of the trainer's buffers.
    """

    def __init__(self) -> None:
        self.trained_on: UUID | None = None
        self.optimizer_state: OptimizerArrays = {}

    @property
    @abstractmethod
    def nbytes(self) -> int:
        """The approximate memory that the undo history retains with this run."""

    @abstractmethod
    def copy(self) -> Self:
        """Return a stopped copy that can be trained without affecting this run."""

    @abstractmethod
    def stop(self) -> None:
        """Check the latest weights and release the trainer. It does nothing to a stopped run.

        Raises:
            DivergenceError: The latest weights have diverged. The run is stopped nevertheless.
        """

    def is_trained_on(self, training_set: ImageDataset) -> bool:
        return self.trained_on == training_set.images_id

    def mark_trained_on(self, training_set: ImageDataset) -> None:
        self.trained_on = training_set.images_id


def copy_optimizer_state(source: OptimizerArrays, target: OptimizerArrays) -> None:
    """Fill each array of `target` from `source`, skipping those that a change of settings has resized."""
    for name, array in target.items():
        if name in source and source[name].shape == array.shape:
            array[:] = source[name]


def compute_max_slice_updates(operations_per_update: float, thread_count: int, is_interactive: bool) -> int:
    """Return how many updates to run between two chances to draw a frame or to handle an interrupt."""
    factor = 1 if is_interactive else _NONINTERACTIVE_SLICE_FACTOR
    return max(1, int(thread_count * _OPERATIONS_PER_INTERACTIVE_SLICE * factor / operations_per_update))


def check_not_empty(training_set: ImageDataset) -> None:
    if not len(training_set):
        raise InputError("The training set is empty. Draw an image and add it, or open a dataset.")


def resolve_validation_count(requested_count: int | None, image_count: int) -> int:
    """Return the number of images to hold out. The default is 5% of a large set and none of a small one.

    Raises:
        InputError: No image would be left for training.
    """
    if requested_count is None:
        if image_count < _MIN_IMAGES_FOR_VALIDATION:
            return 0
        return min(_MAX_DEFAULT_VALIDATION_COUNT, image_count // 20)
    if requested_count >= image_count:
        raise InputError(
            f"held_out: holding out {requested_count} of {image_count} images leaves none to train on; "
            f"the maximum is {image_count - 1}"
        )
    return requested_count


def create_divergence_error(learning_rate: float, restored_epoch: float) -> DivergenceError:
    return DivergenceError(
        f"Training diverged at a learning rate of {learning_rate:g}. The weights were restored to those of "
        f"epoch {round(restored_epoch, 2):g}. Reduce the learning rate and resume."
    )
