"""Initializes an RBM and updates it by contrastive divergence (CD) or persistent CD (PCD)."""

from typing import Annotated, NoReturn

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeFloat

from engine.core.batches import BatchSampler
from engine.core.numerics import logit
from engine.core.schema import Count, StrictModel
from engine.io.datasets.dataset import ImageDataset
from engine.kernels.binary import SPAN_SIZE, TABLE_SIZE
from engine.kernels.buffers import allocate_aligned, allocate_layer_buffers, pad_vector, round_up
from engine.kernels.contrastive_divergence import CDBuffers, CDParameters, run_cd_updates
from engine.kernels.rbm_gibbs import TILE, LayerBuffers
from engine.kernels.scheduler import MAX_THREADS
from engine.kernels.simd import BLOCK
from engine.kernels.thread_pool import run_parallel_kernel
from engine.models.rbm.hyperparameters import ResolvedHyperparameters
from engine.models.rbm.model import RBMModel
from engine.models.training import OptimizerArrays, copy_optimizer_state

OPTIMIZER_ARRAY_NAMES = ("chains", "hidden_centre", "velocity")  # spelled as in saved files

_INITIAL_WEIGHT_STD = 0.01
_CENTERING_RATE = 0.01
_CENTERING_SAMPLE_SIZE = 100
_SPARSITY_COST = 3.0  # at a higher cost the weights grow to counteract it, which degrades the fit
_MIN_PARALLEL_OPERATIONS = 4e6  # per update


class TrainingProgress(StrictModel):
    """How far a model has been trained.

    Attributes:
        update_count: Since initialization. It keys the random numbers.
        epochs: Since initialization, including a fraction of the current one.
        run_epochs: Since the start of the current learning rate schedule.
    """

    update_count: Annotated[Count, Field(alias="updates")] = 0
    epochs: NonNegativeFloat = 0.0
    run_epochs: NonNegativeFloat = 0.0


def initialize_rbm(
    training_set: ImageDataset, hyperparameters: ResolvedHyperparameters, seed: int
) -> RBMModel:
    """Return a model with small random weights, and biases that match the mean image and the sparsity target."""
    visible_std = hyperparameters.visible_std
    hidden_count = hyperparameters.hidden_count
    mean_image = _compute_mean_image(training_set, hyperparameters.mirror)
    weights = np.random.default_rng(seed).normal(0, _INITIAL_WEIGHT_STD, (len(mean_image), hidden_count))

    visible_bias: NDArray[np.floating]
    if visible_std:
        visible_bias = mean_image / visible_std
    else:
        min_probability = np.clip(1 / len(training_set), 0.001, 0.01)
        visible_bias = logit(mean_image.clip(min_probability, 1 - min_probability))
    hidden_probability = np.clip(hyperparameters.sparsity_target or 0.5, 0.001, 0.999)
    hidden_bias = np.full(hidden_count, logit(hidden_probability))
    if hyperparameters.centering:
        # Cancel the mean input that each layer receives through the random weights.
        visible_bias = visible_bias - weights.sum(axis=1) / 2
        hidden_bias -= mean_image / (visible_std or 1) @ weights
    bias_scale = float(hyperparameters.learn_biases)
    return RBMModel(
        training_set.shape, weights, visible_bias * bias_scale, hidden_bias * bias_scale, visible_std
    )


class RBMTrainer:
    """Updates `rbm` in place, any number of mini-batches at a time.

    The weight gradient is <(v - mu)(h - lambda)>_data - <(v - mu)(h - lambda)>_model. With centering, mu is the
    mean image and lambda a running mean of the hidden activations; otherwise both are zero. The learning rate
    decays linearly to zero over `hyperparameters.epoch_count` epochs.

    Attributes:
        images: The training set's images, followed by their mirror images if `hyperparameters.mirror`.
        train_indices: Into `images`.
        validation_indices: Into `images`.
        learning_rate: That of the latest update.
        buffers: The kernel's working arrays. In each layer, the first `batch_size` rows are the latest
            positive phase, and the next `batch_size` rows the negative phase.
    """

    def __init__(
        self,
        rbm: RBMModel,
        training_set: ImageDataset,
        hyperparameters: ResolvedHyperparameters,
        progress: TrainingProgress,
        seed: int,
    ) -> None:
        self.rbm = rbm
        self.hyperparameters = hyperparameters
        self.progress = progress
        self.seed = seed
        self.learning_rate = hyperparameters.learning_rate
        self.mean_image = _compute_mean_image(training_set, hyperparameters.mirror)
        self.images = training_set.images
        self.validation_indices, self.train_indices = training_set.split_indices(
            hyperparameters.validation_count
        )
        if hyperparameters.mirror:
            self.images = np.concatenate([self.images, self.images[:, :, ::-1]])
            mirrored_indices = self.train_indices + len(training_set)
            self.train_indices = np.column_stack([self.train_indices, mirrored_indices]).ravel()
        self._visible_states = rbm.flatten(self.images)
        if rbm.is_gaussian:
            self._visible_states = self._visible_states / np.float32(rbm.visible_std)
        self._batch_sampler = BatchSampler(self.train_indices, hyperparameters.batch_size, seed)
        self._kernel_parameters = _create_kernel_parameters(hyperparameters)
        self.buffers = self._allocate_buffers()

    def __reduce__(self) -> NoReturn:
        # The unpickled buffers would no longer share their weights with `rbm`.
        raise TypeError("cannot pickle an active training run; call stop() first")

    @property
    def updates_per_epoch(self) -> int:
        return self._batch_sampler.batches_per_epoch

    @property
    def remaining_update_count(self) -> int:
        remaining_epochs = self.hyperparameters.epoch_count - self.progress.run_epochs
        return max(0, round(remaining_epochs * self.updates_per_epoch))

    @property
    def operations_per_update(self) -> float:
        """An empirical estimate of the cost of one update, in multiplications."""
        hyperparameters = self.hyperparameters
        effective_weight_count = (self.rbm.visible_count + 200) * round_up(self.rbm.hidden_count)
        passes_per_image = 0.6 + 0.4 * hyperparameters.gibbs_steps
        return effective_weight_count * (hyperparameters.batch_size * passes_per_image + 10)

    @property
    def positive_rows(self) -> slice:
        return slice(0, self.hyperparameters.batch_size)

    @property
    def negative_rows(self) -> slice:
        return slice(self.hyperparameters.batch_size, 2 * self.hyperparameters.batch_size)

    def train(
        self,
        update_count: int,
        thread_count: int = 1,
        run_fraction: float | NDArray[np.float64] | None = None,
    ) -> None:
        """Run the next `update_count` updates.

        Args:
            run_fraction: The position in the learning rate schedule, from 0 to 1, for all the updates or for
                each. By default it is the fraction of the epochs that is complete.
        """
        progress = self.progress
        updates_per_epoch = self.updates_per_epoch
        first_run_update = round(progress.run_epochs * updates_per_epoch)
        if run_fraction is None:
            run_updates = first_run_update + np.arange(update_count)
            run_fraction = run_updates / (self.hyperparameters.epoch_count * updates_per_epoch)
        decay_factors = (1 - np.full(update_count, run_fraction)).clip(0)
        learning_rates = self.hyperparameters.learning_rate * decay_factors
        batch_indices = self._batch_sampler.get_batch_indices(progress.update_count, update_count)
        if self.operations_per_update <= _MIN_PARALLEL_OPERATIONS:
            thread_count = 1
        self._run_kernel(self._visible_states, batch_indices, learning_rates, thread_count)
        self.learning_rate = float(learning_rates[-1])
        self.progress = TrainingProgress(
            update_count=progress.update_count + update_count,
            epochs=round(progress.epochs * updates_per_epoch + update_count) / updates_per_epoch,
            run_epochs=(first_run_update + update_count) / updates_per_epoch,
        )

    def train_on_batch(
        self, visible_states: NDArray[np.float32], learning_rate: float, thread_count: int = 1
    ) -> None:
        """Run one update on `visible_states`, shape (batch_size, visible_count). It counts towards no epoch."""
        batch_indices = np.arange(self.hyperparameters.batch_size)[None]
        self._run_kernel(visible_states, batch_indices, np.array([learning_rate]), thread_count)
        self.progress = self.progress.model_copy(update={"update_count": self.progress.update_count + 1})

    def get_state(self) -> OptimizerArrays:
        """Return views of the arrays that a new trainer needs in order to continue identically."""
        buffers = self.buffers
        arrays = buffers.hidden.states[self.negative_rows], buffers.hidden_center, buffers.velocity
        return dict(zip(OPTIMIZER_ARRAY_NAMES, arrays, strict=True))

    def load_state(self, optimizer_state: OptimizerArrays) -> None:
        """Adopt another trainer's `get_state()`, as far as it fits this model and these hyperparameters."""
        copy_optimizer_state(optimizer_state, self.get_state())
        if not self.hyperparameters.centering:
            self.buffers.hidden_center[:] = 0
        self.buffers.hidden.states[:, self.rbm.hidden_count :] = 0  # the model may have lost hidden units

    def _run_kernel(
        self,
        visible_states: NDArray[np.float32],
        batch_indices: NDArray[np.int64],
        learning_rates: NDArray[np.float64],
        thread_count: int,
    ) -> None:
        run_parallel_kernel(
            run_cd_updates,
            thread_count,
            self.buffers,
            self._kernel_parameters,
            visible_states,
            batch_indices,
            learning_rates,
            self.seed,
            self.progress.update_count,
        )

    def _allocate_buffers(self) -> CDBuffers:
        rbm = self.rbm
        row_count = 2 * self.hyperparameters.batch_size
        padded_row_count = round_up(row_count, SPAN_SIZE)
        visible_width = round_up(rbm.visible_count)
        hidden_width = round_up(rbm.hidden_count)

        visible_center = np.zeros(rbm.visible_count, np.float32)
        hidden_center = allocate_aligned(hidden_width)
        if self.hyperparameters.centering:
            sample = self.images[self.train_indices[:_CENTERING_SAMPLE_SIZE]]
            visible_center = self.mean_image * np.float32(1 / rbm.visible_scale)
            hidden_center = pad_vector(rbm.compute_hidden_means(sample).mean(axis=0))
        velocity_shape = rbm.to_hidden.weights.shape if self.hyperparameters.momentum else (0, 0, 0)

        return CDBuffers(
            to_hidden=rbm.to_hidden,
            to_visible=rbm.to_visible,
            visible=allocate_layer_buffers(padded_row_count, visible_width),
            hidden=allocate_layer_buffers(row_count, hidden_width),
            visible_center=visible_center,
            hidden_center=hidden_center,
            velocity=allocate_aligned(*velocity_shape),
            transposed_visible=LayerBuffers(
                states=allocate_aligned(visible_width, padded_row_count),
                preactivations=allocate_aligned(visible_width, TILE),
                means=allocate_aligned(visible_width, TILE),
                active_indices=np.zeros((visible_width, padded_row_count + BLOCK), np.int32),
                active_counts=np.zeros(visible_width, np.int32),
            ),
            hidden_deviations=allocate_aligned(hidden_width // TILE, row_count, TILE),
            hidden_difference=allocate_aligned(hidden_width),
            sparsity_gradient=allocate_aligned(hidden_width),
            hidden_bias_corrections=allocate_aligned(visible_width // TILE, hidden_width),
            sum_tables=allocate_aligned(MAX_THREADS, TABLE_SIZE),
        )


def _create_kernel_parameters(hyperparameters: ResolvedHyperparameters) -> CDParameters:
    # An int in place of a float would make Numba compile another specialization.
    return CDParameters(
        gibbs_steps=hyperparameters.gibbs_steps,
        persistent=hyperparameters.method == "pcd",
        momentum=float(hyperparameters.momentum),
        weight_decay=float(hyperparameters.weight_decay),
        centering_rate=_CENTERING_RATE if hyperparameters.centering else 0.0,
        bias_rate_ratio=1.0 if hyperparameters.learn_biases else 0.0,
        sparsity_target=float(hyperparameters.sparsity_target),
        sparsity_cost=_SPARSITY_COST if hyperparameters.sparsity_target > 0 else 0.0,
    )


def _compute_mean_image(training_set: ImageDataset, mirror: bool) -> NDArray[np.float32]:
    if not mirror:
        return training_set.mean_image
    mean_image = training_set.mean_image.reshape(training_set.shape)
    return ((mean_image + mean_image[:, ::-1]) / np.float32(2)).ravel()
