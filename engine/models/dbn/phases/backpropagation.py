"""Fine-tuning by backpropagation with Adam, starting from the stack's weights."""

from abc import abstractmethod
from dataclasses import replace
from typing import override

import numpy as np
from numpy.typing import NDArray

from engine.core.batches import BatchSampler
from engine.core.tasks import Task
from engine.models.dbn.augmentation import flip_pixels, sample_rectangle_masks, warp_images
from engine.models.dbn.encoder_decoder import EncoderDecoder
from engine.models.dbn.model_set import DeepModelSet, ModelVariant
from engine.models.dbn.phases.base import ERROR_RATE_METRIC, TrainingPhase
from engine.models.mlp.model import MLP, Activation, Layer
from engine.models.mlp.training import MLPTrainer, TrainingConfig
from engine.models.rbm.hyperparameters import SMALL_DATASET_SIZE, get_or_default
from engine.models.training import OptimizerArrays

_WARM_UP_FRACTION = 0.03  # without a warm-up, Adam's first steps destroy the pretrained weights
_MIN_BATCH_SIZE = 32
_MAX_BATCH_SIZE = 128
_OVERHEAD_WEIGHTS = 2e5  # the fixed cost per image, as a number of weights
_WARP_MAGNITUDE = 1.4
_LABEL_SMOOTHING = 0.02
_OCCLUSION_PROBABILITY = 0.7
_FLIP_PROBABILITY_RANGE = (-0.2, 0.16)  # a negative draw leaves the image without noise


def compute_learning_rates(
    run_fractions: NDArray[np.float64], peak_rate: float, total_update_count: int
) -> NDArray[np.float64]:
    """Return the rates of a linear warm-up multiplied by a linear decay to zero."""
    warm_up_factors = np.minimum((run_fractions + 1 / total_update_count) / _WARM_UP_FRACTION, 1)
    return peak_rate * warm_up_factors * (1 - run_fractions)


class BackpropPhase(TrainingPhase):
    """Trains one MLP that maps images to targets. A subclass's `prepare` must call `_create_trainer`."""

    optimizer_array_names = ("moments",)

    _trainer: MLPTrainer
    _batch_sampler: BatchSampler
    _targets: NDArray[np.float32]

    @property
    def uses_augmentation(self) -> bool:
        return get_or_default(self.fine_tuning.augment, not self.is_large_dataset)

    @override
    def train(self, run_fractions: NDArray[np.float64], thread_count: int) -> None:
        images = self.training_set.images
        learning_rates = compute_learning_rates(run_fractions, self.learning_rate, self.total_update_count)
        batch_indices = self._batch_sampler.get_batch_indices(self.update_count, len(run_fractions))
        if not self.uses_augmentation:
            flat_images = images.reshape(len(images), -1)
            self._trainer.train_batches(
                flat_images, self._targets, batch_indices, learning_rates, thread_count
            )
            return
        for indices, learning_rate in zip(batch_indices, learning_rates, strict=True):
            rng = np.random.default_rng([self.seed, self._trainer.update_count])
            warped_images = warp_images(images[indices], rng, _WARP_MAGNITUDE)
            inputs, targets = self._augment_batch(warped_images, self._targets[indices], rng)
            self._trainer.step(
                inputs.reshape(len(indices), -1),
                targets.reshape(len(indices), -1),
                learning_rate,
                thread_count,
            )

    @override
    def export_models(self) -> DeepModelSet | None:
        network = self._trainer.network
        return self._build_models(network.get_layers()) if network.is_finite() else None

    @override
    def get_optimizer_state(self) -> OptimizerArrays:
        return {"moments": self._trainer.moments}

    def _create_trainer(
        self, layers: list[Layer], config: TrainingConfig, targets: NDArray[np.float32]
    ) -> None:
        """Set up training towards `targets`, which has one row per image of the training set."""
        batch_size = min(_MAX_BATCH_SIZE, max(len(self.train_indices), _MIN_BATCH_SIZE))
        self._trainer = MLPTrainer(MLP(layers), config, self.seed)
        self._trainer.update_count = self.update_count
        self._targets = targets
        self._batch_sampler = BatchSampler(self.train_indices, batch_size, self.seed)
        self.updates_per_epoch = self._batch_sampler.batches_per_epoch
        self.learning_rate = self.fine_tuning.learning_rate or (0.002 if self.is_large_dataset else 0.004)
        effective_weight_count = self._trainer.network.weight_count + _OVERHEAD_WEIGHTS
        self.operations_per_update = 2.0 * batch_size * effective_weight_count

    @abstractmethod
    def _augment_batch(
        self, warped_images: NDArray[np.float32], targets: NDArray[np.float32], rng: np.random.Generator
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Return a batch's inputs and targets, given its warped images and its original targets."""

    @abstractmethod
    def _build_models(self, layers: list[Layer]) -> DeepModelSet:
        """Return `models` with the trained network's `layers`."""


class ClassifierFineTuning(BackpropPhase):
    """Adds a softmax layer to the stack's encoder, and minimizes the cross-entropy of the labels."""

    title = "Backpropagation"
    metric_name = ERROR_RATE_METRIC
    cost_per_weight = 4.0

    @override
    def prepare(self, thread_count: int) -> Task[None]:
        self._select_labeled_images()
        layers = self._create_initial_layers()
        yield 0.0

        dropout = get_or_default(self.fine_tuning.dropout, 0.2 if self.is_large_dataset else 0.1)
        uses_input_dropout = not self.models.visible_std and not self.uses_augmentation
        config = TrainingConfig(dropout=dropout, input_dropout=dropout if uses_input_dropout else 0.0)
        class_count = len(self.classes)
        class_targets = np.eye(class_count) * (1 - _LABEL_SMOOTHING) + _LABEL_SMOOTHING / class_count
        self._create_trainer(layers, config, class_targets.astype(np.float32)[self.class_indices])
        self.epoch_count = self._choose_epoch_count(
            large_dataset_epoch_count=40,
            min_update_count=6000 if len(self.train_indices) > SMALL_DATASET_SIZE else 3000,
        )

    @override
    def compute_error(self, models: DeepModelSet, indices: NDArray[np.int64]) -> float:
        probabilities = models.predict_proba(self.training_set.images[indices], ModelVariant.CLASSIFIER)
        return self._compute_error_percentage(probabilities, indices)

    def _create_initial_layers(self) -> list[Layer]:
        models = self.models
        # The labels may have been edited while the phase was stopped.
        has_same_classes = models.classes.get(ModelVariant.CLASSIFIER) == self.classes
        if self.update_count and has_same_classes and models.classifier:
            return models.classifier.to_layers()
        encoder = EncoderDecoder(models.stack_network.encoder_layers)
        class_count = len(self.classes)
        weights = np.zeros((encoder.layer_sizes[-1], class_count))
        return [*encoder.to_layers(), Layer(weights, np.zeros(class_count), Activation.SOFTMAX)]

    @override
    def _augment_batch(
        self, warped_images: NDArray[np.float32], targets: NDArray[np.float32], rng: np.random.Generator
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        if self.models.visible_std:
            return warped_images, targets  # occlusion and pixel flips do not suit photographs
        # Occluding a horizontal band keeps the classifier from relying on one feature, such as the eyebrows.
        batch_size = len(warped_images)
        band_sizes = np.array([rng.uniform(0.2, 0.55, batch_size), rng.uniform(0.5, 1, batch_size)])
        is_occluded = rng.random(batch_size) < _OCCLUSION_PROBABILITY
        occluded_images = warped_images * ~sample_rectangle_masks(
            warped_images.shape, rng, band_sizes * is_occluded
        )
        flip_probabilities = rng.uniform(*_FLIP_PROBABILITY_RANGE, (batch_size, 1, 1))
        return flip_pixels(occluded_images, rng, flip_probabilities), targets

    @override
    def _build_models(self, layers: list[Layer]) -> DeepModelSet:
        classifier = EncoderDecoder(tuple(MLP([layer]) for layer in layers))
        classes = self.models.classes | {ModelVariant.CLASSIFIER: self.classes}
        return replace(self.models, classifier=classifier, classes=classes)
