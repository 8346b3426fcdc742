"""The interface between the training loop and one phase of a schedule."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError
from engine.core.tasks import Task
from engine.io.datasets.dataset import ImageDataset
from engine.models.dbn.anomaly import compute_squared_error
from engine.models.dbn.encoder_decoder import EncoderDecoder
from engine.models.dbn.model_set import DeepModelSet
from engine.models.dbn.settings import FineTuningSettings, PhaseSpec, get_sorted_classes, is_large_dataset
from engine.models.rbm.settings import TrainingSettings
from engine.models.training import OptimizerArrays, resolve_validation_count

SQUARED_ERROR_METRIC = "Squared error"
ERROR_RATE_METRIC = "Mistakes (%)"

_MONITOR_BATCH_SIZE = 200
_LARGE_VALIDATION_BATCH_SIZE = 500


class CurvePoint(NamedTuple):
    epoch: float
    training_error: float
    validation_error: float  # NaN without a validation set


class TrainingPhase(ABC):
    """One phase of a schedule. The training loop runs `prepare`, then `train` repeatedly, then `finalize`.

    Attributes:
        cost_per_weight: The approximate duration per weight, relative to that of pretraining a layer.
        optimizer_array_names: The keys of `get_optimizer_state`, spelled as in saved files.
        models: The models to start from. When resuming, they include the first `update_count` updates.
        update_count: The number of updates so far. The training loop advances it.
        classes: The class names in output order, or () if the phase uses no labels.
        class_indices: Each image's index into `classes`, shape (image_count,).
    """

    cost_per_weight: ClassVar[float]
    optimizer_array_names: ClassVar[tuple[str, ...]]

    # These are defined once `prepare` has finished.
    title: str
    metric_name: str  # of `compute_error`
    epoch_count: int
    updates_per_epoch: int
    learning_rate: float
    operations_per_update: float

    def __init__(
        self,
        models: DeepModelSet,
        training_set: ImageDataset,
        spec: PhaseSpec,
        settings: TrainingSettings,
        fine_tuning: FineTuningSettings,
        seed: int,
        update_count: int,
    ) -> None:
        self.models = models
        self.training_set = training_set
        self.spec = spec
        self.settings = settings
        self.fine_tuning = fine_tuning
        self.seed = seed
        self.update_count = update_count
        self.is_large_dataset = is_large_dataset(training_set)
        validation_count = resolve_validation_count(settings.validation_count, len(training_set))
        self.validation_indices, self.train_indices = training_set.split_indices(validation_count)
        self.classes: tuple[str, ...] = ()
        self.class_indices = np.zeros(len(training_set), np.int64)

    @property
    def total_update_count(self) -> int:
        return self.epoch_count * self.updates_per_epoch

    @abstractmethod
    def prepare(self, thread_count: int) -> Task[None]:
        """Choose the hyperparameters, and build the trainer and its inputs."""

    @abstractmethod
    def train(self, run_fractions: NDArray[np.float64], thread_count: int) -> None:
        """Run one update for each of `run_fractions`, its position from 0 to 1 in the learning rate schedule."""

    @abstractmethod
    def export_models(self) -> DeepModelSet | None:
        """Return `models` with a copy of the current weights, or None if they are not finite."""

    @abstractmethod
    def compute_error(self, models: DeepModelSet, indices: NDArray[np.int64]) -> float:
        """Return the phase's metric for exported `models`, on the images at `indices`."""

    @abstractmethod
    def get_optimizer_state(self) -> OptimizerArrays:
        """Return views of the arrays, other than the weights, that resuming needs."""

    def finalize(self, models: DeepModelSet) -> DeepModelSet:
        """Return the last exported `models`, with any post-processing that is too slow for every check."""
        return models

    def compute_curve_point(self, models: DeepModelSet) -> CurvePoint:
        training_error = self.compute_error(models, self.train_indices[:_MONITOR_BATCH_SIZE])
        validation_error = math.nan
        if len(self.validation_indices):
            batch_size = _LARGE_VALIDATION_BATCH_SIZE if self.is_large_dataset else _MONITOR_BATCH_SIZE
            validation_error = self.compute_error(models, self.validation_indices[:batch_size])
        return CurvePoint(self.update_count / self.updates_per_epoch, training_error, validation_error)

    def _compute_reconstruction_error(self, network: EncoderDecoder, indices: NDArray[np.int64]) -> float:
        images = self.training_set.images[indices]
        return compute_squared_error(images, network.reconstruct(images))

    def _compute_error_percentage(
        self, probabilities: NDArray[np.floating], indices: NDArray[np.int64]
    ) -> float:
        return 100 * float(np.mean(probabilities.argmax(axis=1) != self.class_indices[indices]))

    def _choose_epoch_count(self, large_dataset_epoch_count: int, min_update_count: int) -> int:
        """Return the user's choice, or else a fixed count for a large dataset, or else enough for the updates."""
        if self.is_large_dataset:
            default_count = large_dataset_epoch_count
        else:
            default_count = math.ceil(min_update_count / self.updates_per_epoch)
        return self.fine_tuning.epoch_count or self.settings.epoch_count or default_count

    def _select_labeled_images(self) -> None:
        """Set `classes` and `class_indices`, and remove the unlabeled images from both splits."""
        labels = self.training_set.filled_labels
        self.classes = get_sorted_classes(self.training_set)
        unique_labels, inverse_indices = np.unique(labels, return_inverse=True)
        unique_class_indices = [self.classes.index(label) if label else -1 for label in unique_labels]
        self.class_indices = np.array(unique_class_indices)[inverse_indices]
        self.validation_indices = self.validation_indices[labels[self.validation_indices] != ""]
        self.train_indices = self.train_indices[labels[self.train_indices] != ""]
        if not len(self.train_indices):
            raise InputError("Every labelled image is held out. Label more images, or reduce held_out.")
