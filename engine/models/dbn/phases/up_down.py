"""The up-down (contrastive wake-sleep) algorithm of Hinton, Osindero and Teh (2006)."""

from dataclasses import replace
from typing import override

import numpy as np
from numpy.typing import NDArray

from engine.core.batches import BatchSampler
from engine.core.tasks import Task
from engine.io.datasets.dataset import ImageDataset
from engine.models.dbn.belief_net import BeliefNet
from engine.models.dbn.model_set import DeepModelSet, ModelVariant
from engine.models.dbn.phases.base import ERROR_RATE_METRIC, SQUARED_ERROR_METRIC, TrainingPhase
from engine.models.mlp.model import MLP, Activation
from engine.models.mlp.training import Loss, MLPTrainer, OptimizerKind, TrainingConfig
from engine.models.rbm.hyperparameters import resolve_hyperparameters
from engine.models.rbm.model import ActivationStatistics
from engine.models.rbm.settings import TrainingSettings
from engine.models.rbm.trainer import OPTIMIZER_ARRAY_NAMES, RBMTrainer, TrainingProgress
from engine.models.training import OptimizerArrays

_MIN_BATCH_SIZE = 10
_MAX_BATCH_SIZE = 100
_LOWER_RATE_RATIO = 0.07  # the lower layers' learning rate, relative to the top RBM's
_LINEAR_RATE_RATIO = 0.1  # a further factor for a linear output layer
_LARGE_DATASET_LOWER_INTERVAL = 10  # updates; the top RBM has far more to learn than the lower layers
_CENTERING_SAMPLE_SIZE = 2000
# The number of images from which the activation statistics are estimated.
_INTERIM_SAMPLE_SIZE = 100
_FINAL_SAMPLE_SIZE = 3000


class UpDownFineTuning(TrainingPhase):
    """Unties the stack's recognition and generative weights, and adds label units if there are labels.

    Each update has three parts:

    1. Wake: images are sampled upward, and each generative layer learns to predict the layer below.
    2. The top RBM learns the resulting codes and their labels by contrastive divergence.
    3. Sleep: its negative samples are sampled downward, and each recognition layer learns to predict the layer above.
    """

    title = "Up-down"
    cost_per_weight = 3.0
    optimizer_array_names = OPTIMIZER_ARRAY_NAMES

    _belief_net: BeliefNet
    _top_trainer: RBMTrainer
    _recognition_trainers: list[MLPTrainer]
    _generative_trainers: list[MLPTrainer]
    _batch_sampler: BatchSampler

    @override
    def prepare(self, thread_count: int) -> Task[None]:
        if len(self.training_set.classes) > 1:
            self._select_labeled_images()
        self.metric_name = ERROR_RATE_METRIC if self.classes else SQUARED_ERROR_METRIC
        self._belief_net = _copy_weights(self._get_initial_belief_net())
        yield 0.0

        batch_size = min(_MAX_BATCH_SIZE, max(len(self.train_indices), _MIN_BATCH_SIZE))
        lower_layers = self._belief_net.lower_layers
        self._top_trainer = yield from self._create_top_trainer(batch_size, thread_count)
        self._recognition_trainers = [
            self._create_layer_trainer(layer) for layer in lower_layers.encoder_layers
        ]
        self._generative_trainers = [
            self._create_layer_trainer(layer) for layer in lower_layers.decoder_layers
        ]
        self._batch_sampler = BatchSampler(self.train_indices, batch_size, self.seed)
        self.updates_per_epoch = self._batch_sampler.batches_per_epoch
        self.learning_rate = self.fine_tuning.learning_rate or (0.7 if self.is_large_dataset else 0.2)
        self.epoch_count = self._choose_epoch_count(large_dataset_epoch_count=55, min_update_count=2500)
        lower_operations = 3 * batch_size * lower_layers.encoder_weight_count
        self.operations_per_update = self._top_trainer.operations_per_update + lower_operations

    @override
    def train(self, run_fractions: NDArray[np.float64], thread_count: int) -> None:
        batch_indices = self._batch_sampler.get_batch_indices(self.update_count, len(run_fractions))
        for offset, (indices, run_fraction) in enumerate(zip(batch_indices, run_fractions, strict=True)):
            learning_rate = self.learning_rate * (1 - run_fraction)
            self._run_update(self.update_count + offset, indices, learning_rate, thread_count)

    @override
    def export_models(self) -> DeepModelSet | None:
        if not (self._belief_net.top_rbm.is_finite() and self._belief_net.lower_layers.is_finite()):
            return None
        return self._build_models(_copy_weights(self._belief_net), _INTERIM_SAMPLE_SIZE)

    @override
    def finalize(self, models: DeepModelSet) -> DeepModelSet:
        belief_net = models.get_generative_model(ModelVariant.BELIEF_NET)
        return self._build_models(replace(belief_net, top_rbm=belief_net.top_rbm.copy()), _FINAL_SAMPLE_SIZE)

    @override
    def compute_error(self, models: DeepModelSet, indices: NDArray[np.int64]) -> float:
        if not self.classes:
            return self._compute_reconstruction_error(models.networks[ModelVariant.BELIEF_NET], indices)
        probabilities = models.predict_proba(self.training_set.images[indices], ModelVariant.BELIEF_NET)
        return self._compute_error_percentage(probabilities, indices)

    @override
    def get_optimizer_state(self) -> OptimizerArrays:
        return self._top_trainer.get_state()

    def _get_initial_belief_net(self) -> BeliefNet:
        # The labels may have been edited while the phase was stopped.
        has_same_classes = self.models.classes.get(ModelVariant.BELIEF_NET) == self.classes
        if self.update_count and has_same_classes and self.models.belief_net:
            return self.models.belief_net
        return self.models.stack_belief_net.with_label_units(len(self.classes))

    def _create_top_trainer(self, batch_size: int, thread_count: int) -> Task[RBMTrainer]:
        """The trainer's own dataset only sets its centering offsets, because `_run_update` supplies each batch."""
        top_rbm = self._belief_net.top_rbm
        indices = self.train_indices[:_CENTERING_SAMPLE_SIZE]
        pretrained_layers = self.models.stack_belief_net.lower_layers
        codes = yield from pretrained_layers.encode_in_chunks(self.training_set.images[indices], thread_count)
        inputs = ImageDataset(self._belief_net.build_top_inputs(codes, self.class_indices[indices])[:, None])
        is_wide = top_rbm.hidden_count > 2 * top_rbm.visible_count
        settings = TrainingSettings(
            # Short chains from the data leave a wide top layer with a spurious mode, whose images are gray.
            method="pcd" if self.is_large_dataset else "cd",
            gibbs_steps=1 if self.is_large_dataset else 10,
            batch_size=batch_size,
            weight_decay=1e-5,
            sparsity_target=0.05 if is_wide else 0.0,
            mirror=False,
            validation_count=0,
        )
        hyperparameters = resolve_hyperparameters(inputs, settings, top_rbm)
        progress = TrainingProgress(update_count=self.update_count)
        return RBMTrainer(top_rbm, inputs, hyperparameters, progress, self.seed)

    def _create_layer_trainer(self, layer: MLP) -> MLPTrainer:
        is_linear = layer.activation_functions[-1] is Activation.LINEAR
        loss = Loss.SQUARED_ERROR if is_linear else Loss.CROSS_ENTROPY
        return MLPTrainer(layer, TrainingConfig(OptimizerKind.SGD, loss), self.seed)

    def _run_update(
        self, update_index: int, indices: NDArray[np.int64], learning_rate: float, thread_count: int
    ) -> None:
        top_rbm = self._belief_net.top_rbm
        rng = np.random.default_rng([self.seed, update_index])
        lower_interval = _LARGE_DATASET_LOWER_INTERVAL if self.is_large_dataset else 1
        lower_rate = _LOWER_RATE_RATIO * learning_rate if update_index % lower_interval == 0 else 0.0

        images = self.training_set.images[indices].reshape(len(indices), -1)
        codes = self._run_wake_phase(images, lower_rate, rng, thread_count)
        top_inputs = self._belief_net.build_top_inputs(codes, self.class_indices[indices])
        self._top_trainer.train_on_batch(
            top_inputs / np.float32(top_rbm.visible_scale), learning_rate, thread_count
        )
        if lower_rate:
            negative_states = self._top_trainer.buffers.visible.states[self._top_trainer.negative_rows]
            sampled_codes = negative_states[:, top_rbm.label_count : top_rbm.visible_count]
            self._run_sleep_phase(sampled_codes, lower_rate, rng, thread_count)

    def _run_wake_phase(
        self, images: NDArray[np.float32], learning_rate: float, rng: np.random.Generator, thread_count: int
    ) -> NDArray[np.float32]:
        """Return sampled codes of `images`. Unless `learning_rate` is 0, train the generative layers on the way."""
        states = images
        lower_means = images
        for layer, generative_trainer in enumerate(self._generative_trainers):
            means = self._recognition_trainers[layer].network.predict(states, thread_count=thread_count)
            states = _sample_bernoulli(means, rng)
            if learning_rate:
                is_linear = generative_trainer.config.loss is Loss.SQUARED_ERROR
                rate_ratio = _LINEAR_RATE_RATIO if is_linear else 1
                generative_trainer.step(states, lower_means, learning_rate * rate_ratio, thread_count)
            lower_means = means
        return states

    def _run_sleep_phase(
        self, codes: NDArray[np.float32], learning_rate: float, rng: np.random.Generator, thread_count: int
    ) -> None:
        states = codes
        upper_means = codes
        for layer in reversed(range(len(self._generative_trainers))):
            means = self._generative_trainers[layer].network.predict(states, thread_count=thread_count)
            states = means if layer == 0 else _sample_bernoulli(means, rng)  # pixels keep their intensities
            self._recognition_trainers[layer].step(states, upper_means, learning_rate, thread_count)
            upper_means = means

    def _build_models(self, belief_net: BeliefNet, sample_size: int) -> DeepModelSet:
        """Set the statistics of the top RBM of `belief_net`, and return the models with that net."""
        top_rbm = belief_net.top_rbm
        indices = self.train_indices[:sample_size]
        codes = belief_net.lower_layers.encode(self.training_set.images[indices])
        top_inputs = belief_net.build_top_inputs(codes, self.class_indices[indices])
        top_rbm.statistics = ActivationStatistics.from_preactivations(
            top_rbm.compute_preactivations(top_inputs), top_inputs.mean(axis=0), len(self.train_indices)
        )

        # Each class counts the overall mean as one more example, in case the sample has none of that class.
        activations = top_rbm.compute_hidden_means(top_inputs)
        class_memberships = top_inputs[:, : top_rbm.label_count].T
        class_sums = class_memberships @ activations + activations.mean(axis=0)
        class_activations = class_sums / (class_memberships.sum(axis=1)[:, None] + 1)
        return replace(
            self.models,
            belief_net=replace(belief_net, class_activations=class_activations),
            classes=self.models.classes | {ModelVariant.BELIEF_NET: self.classes},
        )


def _copy_weights(belief_net: BeliefNet) -> BeliefNet:
    return BeliefNet(belief_net.lower_layers.copy(), belief_net.top_rbm.copy())


def _sample_bernoulli(probabilities: NDArray[np.float32], rng: np.random.Generator) -> NDArray[np.float32]:
    return (rng.random(probabilities.shape, np.float32) < probabilities).astype(np.float32)
