"""Greedy layer-wise pretraining: one more RBM, trained on the codes of the stack below it."""

from dataclasses import replace
from typing import override

import numpy as np
from numpy.typing import NDArray

from engine.core.tasks import Task
from engine.io.datasets.dataset import ImageDataset
from engine.models.dbn.anomaly import compute_squared_error
from engine.models.dbn.model_set import DeepModelSet, ModelVariant
from engine.models.dbn.normalization import StrokeNormalizer
from engine.models.dbn.phases.base import SQUARED_ERROR_METRIC, TrainingPhase
from engine.models.rbm.hyperparameters import (
    SMALL_DATASET_SIZE,
    compute_total_variance,
    resolve_hyperparameters,
    uses_binary_units,
)
from engine.models.rbm.model import ActivationStatistics, RBMModel
from engine.models.rbm.settings import TrainingSettings
from engine.models.rbm.trainer import OPTIMIZER_ARRAY_NAMES, RBMTrainer, TrainingProgress, initialize_rbm
from engine.models.training import OptimizerArrays

# The number of images from which the activation statistics are estimated.
_INTERIM_SAMPLE_SIZE = 100
_FINAL_SAMPLE_SIZE = 1000


class LayerPretraining(TrainingPhase):
    metric_name = SQUARED_ERROR_METRIC
    cost_per_weight = 1.0
    optimizer_array_names = OPTIMIZER_ARRAY_NAMES

    _lower_depth: int  # the number of RBMs below the new one
    _trainer: RBMTrainer

    @override
    def prepare(self, thread_count: int) -> Task[None]:
        stack = self.models.stack
        resumed_rbm = stack[-1] if self.update_count else None
        self._lower_depth = len(stack) - 1 if resumed_rbm else len(stack)
        self.title = f"Layer {self._lower_depth + 1}"
        inputs = self.training_set
        if self._lower_depth:
            lower_network = self.models.stack_network.truncate(self._lower_depth)
            codes = yield from lower_network.encode_in_chunks(inputs.images, thread_count)
            inputs = ImageDataset(codes[:, None])
        else:
            self.models = replace(self.models, normalizer=StrokeNormalizer.fit(inputs.subsample))
        hyperparameters = resolve_hyperparameters(inputs, self._choose_settings(inputs), resumed_rbm)
        yield 0.0

        rbm = resumed_rbm.copy() if resumed_rbm else initialize_rbm(inputs, hyperparameters, self.seed)
        progress = TrainingProgress(update_count=self.update_count)
        self._trainer = RBMTrainer(rbm, inputs, hyperparameters, progress, self.seed)
        self.epoch_count = hyperparameters.epoch_count
        self.learning_rate = hyperparameters.learning_rate
        self.updates_per_epoch = self._trainer.updates_per_epoch
        self.operations_per_update = self._trainer.operations_per_update

    @override
    def train(self, run_fractions: NDArray[np.float64], thread_count: int) -> None:
        self._trainer.train(len(run_fractions), thread_count, run_fractions)

    @override
    def export_models(self) -> DeepModelSet | None:
        rbm = self._trainer.rbm
        return self._append_to_stack(rbm.copy(), _INTERIM_SAMPLE_SIZE) if rbm.is_finite() else None

    @override
    def finalize(self, models: DeepModelSet) -> DeepModelSet:
        models = self._append_to_stack(models.stack[-1].copy(), _FINAL_SAMPLE_SIZE)
        return models.with_calibration(self.training_set, ModelVariant.STACK)

    @override
    def compute_error(self, models: DeepModelSet, indices: NDArray[np.int64]) -> float:
        inputs = self._trainer.images[indices]
        return compute_squared_error(inputs, models.stack[-1].reconstruct(inputs))

    @override
    def get_optimizer_state(self) -> OptimizerArrays:
        return self._trainer.get_state()

    def _append_to_stack(self, rbm: RBMModel, sample_size: int) -> DeepModelSet:
        """Set the statistics of `rbm`, and return the models with it on top of the lower RBMs."""
        trainer = self._trainer
        preactivations = rbm.compute_preactivations(trainer.images[trainer.train_indices[:sample_size]])
        rbm.statistics = ActivationStatistics.from_preactivations(
            preactivations, trainer.mean_image, len(self.train_indices)
        )
        return self.models.with_stack_top(self._lower_depth, rbm)

    def _choose_settings(self, inputs: ImageDataset) -> TrainingSettings:
        """Return the user's settings, with the layer's own requirements and defaults."""
        settings = self.settings.model_copy(update={"hidden_count": self.spec.unit_count})
        if self._lower_depth:
            settings = settings.model_copy(update={"visible_type": "binary", "mirror": False})
        if not uses_binary_units(inputs, settings):
            return settings
        return self._choose_binary_defaults(inputs).with_overrides(settings)

    def _choose_binary_defaults(self, inputs: ImageDataset) -> TrainingSettings:
        """Return defaults that give useful codes. Those of a single RBM aim at a good density model instead."""
        total_variance = compute_total_variance(inputs)
        if self.is_large_dataset and self.spec.dense_codes:
            return TrainingSettings(
                method="cd", weight_decay=1e-4, learning_rate=min(0.15, 30 / total_variance), epoch_count=10
            )
        if self.is_large_dataset:
            is_wide = self.spec.unit_count > 2 * inputs.mean_image.size
            return TrainingSettings(
                method="cd",
                weight_decay=1e-4,
                learning_rate=min(1.0 if is_wide else 0.8, 80 / total_variance),
                sparsity_target=0.05 if is_wide else 0.1,
                epoch_count=15 if is_wide else 20,
            )
        if self._lower_depth:
            max_learning_rate = 2.5 if len(inputs) > SMALL_DATASET_SIZE else 0.2
            return TrainingSettings(
                method="cd", gibbs_steps=5, learning_rate=min(max_learning_rate, 150 / total_variance)
            )
        return TrainingSettings()
