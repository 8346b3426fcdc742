"""Moves an autoencoder's codes towards their neighbors, so that nearby codes more often share a class."""

from typing import override

import numpy as np
from numpy.typing import NDArray

from engine.core.batches import BatchSampler
from engine.core.clock import pause_work_clock
from engine.core.tasks import Task
from engine.models.dbn.encoder_decoder import EncoderDecoder
from engine.models.dbn.few_shot import normalize_rows
from engine.models.dbn.model_set import DeepModelSet, ModelVariant
from engine.models.dbn.phases.autoencoder import get_reconstruction_loss
from engine.models.dbn.phases.backpropagation import compute_learning_rates
from engine.models.dbn.phases.base import SQUARED_ERROR_METRIC, TrainingPhase
from engine.models.mlp.model import MLP, Layer
from engine.models.mlp.training import Loss, MLPTrainer, TrainingConfig
from engine.models.training import OptimizerArrays

_NEIGHBOR_COUNT = 10
_DIFFUSION_STEPS = 4
_MAX_INDEXED_CODES = 60_000
_QUERY_CHUNK_SIZE = 256
_BATCH_SIZE = 128


class CodeSmoothingPhase(TrainingPhase):
    """The encoder regresses onto smoothed codes, and the decoder keeps learning to invert it. It uses no labels."""

    title = "Gathering"
    metric_name = SQUARED_ERROR_METRIC
    cost_per_weight = 5.0
    optimizer_array_names = ("targets", "up_moments", "down_moments")

    _target_codes: NDArray[np.float32]
    _encoder_trainer: MLPTrainer
    _decoder_trainer: MLPTrainer
    _batch_sampler: BatchSampler

    @override
    def prepare(self, thread_count: int) -> Task[None]:
        autoencoder = self.models.networks[ModelVariant.AUTOENCODER]
        self._target_codes = np.zeros((len(self.training_set), autoencoder.layer_sizes[-1]), np.float32)
        if not self.update_count:  # a resumed phase receives the targets with its optimizer state
            codes = yield from autoencoder.encode_in_chunks(self.training_set.images, thread_count)
            self._target_codes[:] = yield from smooth_codes(codes, self.train_indices[:_MAX_INDEXED_CODES])

        layers = autoencoder.to_layers()
        self._encoder_trainer = self._create_trainer(layers[: autoencoder.depth], Loss.SQUARED_ERROR)
        self._decoder_trainer = self._create_trainer(
            layers[autoencoder.depth :], get_reconstruction_loss(self.models)
        )
        self._batch_sampler = BatchSampler(self.train_indices, _BATCH_SIZE, self.seed)
        self.updates_per_epoch = self._batch_sampler.batches_per_epoch
        self.learning_rate = self.fine_tuning.learning_rate or 0.002
        self.epoch_count = self._choose_epoch_count(large_dataset_epoch_count=20, min_update_count=2000)
        self.operations_per_update = 4.0 * _BATCH_SIZE * autoencoder.encoder_weight_count

    @override
    def train(self, run_fractions: NDArray[np.float64], thread_count: int) -> None:
        encoder = self._encoder_trainer.network
        learning_rates = compute_learning_rates(run_fractions, self.learning_rate, self.total_update_count)
        batch_indices = self._batch_sampler.get_batch_indices(self.update_count, len(run_fractions))
        for indices, learning_rate in zip(batch_indices, learning_rates, strict=True):
            images = self.training_set.images[indices].reshape(_BATCH_SIZE, -1)
            self._encoder_trainer.step(images, self._target_codes[indices], learning_rate, thread_count)
            codes = encoder.get_layer_buffer(self._encoder_trainer.buffers, "activations", encoder.depth)
            self._decoder_trainer.step(codes, images, learning_rate, thread_count)

    @override
    def export_models(self) -> DeepModelSet | None:
        layers = self._encoder_trainer.network.get_layers() + self._decoder_trainer.network.get_layers()
        autoencoder = EncoderDecoder.from_layers(layers)
        return self.models.with_autoencoder(autoencoder) if autoencoder.is_finite() else None

    @override
    def finalize(self, models: DeepModelSet) -> DeepModelSet:
        return models.with_calibration(self.training_set, ModelVariant.AUTOENCODER)

    @override
    def compute_error(self, models: DeepModelSet, indices: NDArray[np.int64]) -> float:
        return self._compute_reconstruction_error(models.networks[ModelVariant.AUTOENCODER], indices)

    @override
    def get_optimizer_state(self) -> OptimizerArrays:
        arrays = self._target_codes, self._encoder_trainer.moments, self._decoder_trainer.moments
        return dict(zip(self.optimizer_array_names, arrays, strict=True))

    def _create_trainer(self, layers: list[Layer], loss: Loss) -> MLPTrainer:
        trainer = MLPTrainer(MLP(layers), TrainingConfig(loss=loss), self.seed)
        trainer.update_count = self.update_count
        return trainer


def smooth_codes(
    codes: NDArray[np.float32], candidate_indices: NDArray[np.int64]
) -> Task[NDArray[np.float32]]:
    """Add to each code's direction its diffusion over the nearest-neighbor graph, and restore the overall scale.

    Args:
        codes: Shape (image_count, code_size).
        candidate_indices: The rows of `codes` that may serve as neighbors.
    """
    with pause_work_clock():  # the first import takes about a second
        from sklearn.neighbors import NearestNeighbors

    directions = normalize_rows(codes)
    search = NearestNeighbors(algorithm="brute").fit(directions[candidate_indices])
    # One more is needed, because a candidate is its own nearest neighbor.
    neighbor_count = min(_NEIGHBOR_COUNT + 1, len(candidate_indices))
    chunks = []
    for start in range(0, len(codes), _QUERY_CHUNK_SIZE):
        _, positions = search.kneighbors(directions[start : start + _QUERY_CHUNK_SIZE], neighbor_count)
        chunks.append(positions)
        yield 0.0
    neighbor_indices = candidate_indices[np.concatenate(chunks)]

    diffused_directions = directions
    for _ in range(_DIFFUSION_STEPS):
        diffused_directions = diffused_directions[neighbor_indices].mean(axis=1)
        yield 0.0
    smoothed_codes = directions + diffused_directions
    return smoothed_codes * (codes.std() / (smoothed_codes.std() + 1e-9))
