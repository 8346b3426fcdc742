"""Unrolls the stack into a deep autoencoder with a linear code layer (Hinton and Salakhutdinov, 2006)."""

from dataclasses import replace
from typing import override

import numpy as np
from numpy.typing import NDArray

from engine.core.clock import pause_work_clock
from engine.core.numerics import logit
from engine.core.tasks import Task
from engine.models.dbn.encoder_decoder import EncoderDecoder
from engine.models.dbn.few_shot import NEIGHBOR_COUNT, decompose_neighbor_covariance
from engine.models.dbn.model_set import DeepModelSet, ModelVariant, PrincipalComponents
from engine.models.dbn.phases.backpropagation import BackpropPhase
from engine.models.dbn.phases.base import SQUARED_ERROR_METRIC
from engine.models.mlp.model import Activation, Layer
from engine.models.mlp.training import Loss, TrainingConfig
from engine.models.rbm.hyperparameters import SMALL_DATASET_SIZE

_PCA_SAMPLE_SIZE = 10_000
_WHITENING_SAMPLE_SIZE = 5000
_WHITENING_ITERATIONS = 2  # each transformation changes which codes are neighbors
_MIN_RELATIVE_VARIANCE = 1e-4
_WARP_PROBABILITY = 0.3


class AutoencoderFineTuning(BackpropPhase):
    """Minimizes the reconstruction loss of the stack's encoder, a new code layer, and the stack's decoder."""

    title = "Autoencoder"
    metric_name = SQUARED_ERROR_METRIC
    cost_per_weight = 14.0

    @override
    def prepare(self, thread_count: int) -> Task[None]:
        if self.update_count and self.models.autoencoder:
            layers = self.models.autoencoder.to_layers()
        else:
            layers = yield from self._unroll_stack(thread_count)
        yield 0.0

        images = self.training_set.images
        config = TrainingConfig(loss=get_reconstruction_loss(self.models))
        self._create_trainer(layers, config, targets=images.reshape(len(images), -1))
        self.epoch_count = self._choose_epoch_count(
            large_dataset_epoch_count=50,
            min_update_count=4000 if len(self.train_indices) > SMALL_DATASET_SIZE else 1500,
        )

    @override
    def finalize(self, models: DeepModelSet) -> DeepModelSet:
        autoencoder = models.networks[ModelVariant.AUTOENCODER]
        codes = autoencoder.encode(self.training_set.images[self.train_indices[:_WHITENING_SAMPLE_SIZE]])
        layers = whiten_code_layer(autoencoder.to_layers(), codes.astype(np.float64))
        return self._build_models(layers).with_calibration(self.training_set, ModelVariant.AUTOENCODER)

    @override
    def compute_error(self, models: DeepModelSet, indices: NDArray[np.int64]) -> float:
        return self._compute_reconstruction_error(models.networks[ModelVariant.AUTOENCODER], indices)

    def _unroll_stack(self, thread_count: int) -> Task[list[Layer]]:
        """Return the initial layers, and add the PCA baseline to `models`."""
        stack_network = self.models.stack_network
        code_size = self.spec.unit_count
        sample = self.training_set.images[self.train_indices[:_PCA_SAMPLE_SIZE]]
        top_activations = yield from stack_network.encode_in_chunks(sample, thread_count)
        code_layers = _initialize_code_layers(top_activations, code_size)
        yield 0.0

        self.models = replace(self.models, pca=_fit_pca(sample.reshape(len(sample), -1), code_size))
        stack_layers = stack_network.to_layers()
        return [*stack_layers[: stack_network.depth], *code_layers, *stack_layers[stack_network.depth :]]

    @override
    def _augment_batch(
        self, warped_images: NDArray[np.float32], targets: NDArray[np.float32], rng: np.random.Generator
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        is_warped = rng.random((len(warped_images), 1, 1)) < _WARP_PROBABILITY
        images = np.where(is_warped, warped_images, targets.reshape(warped_images.shape))
        return images, images

    @override
    def _build_models(self, layers: list[Layer]) -> DeepModelSet:
        return self.models.with_autoencoder(EncoderDecoder.from_layers(layers))


def get_reconstruction_loss(models: DeepModelSet) -> Loss:
    """Return the negative log-likelihood that matches the type of the visible units."""
    return Loss.SQUARED_ERROR if models.visible_std else Loss.CROSS_ENTROPY


def whiten_code_layer(layers: list[Layer], codes: NDArray[np.float64]) -> list[Layer]:
    """Reparameterize an autoencoder's linear code so that nearest neighbors differ equally in all directions.

    Reconstructions are unchanged, and distances between codes become a much better measure of similarity.

    Args:
        layers: From input to output. The code lies between the middle two.
        codes: Those of a sample of images, shape (image_count, code_size).
    """
    is_constant = not np.ptp(codes, axis=0).any()
    if len(codes) <= 2 * codes.shape[1] + NEIGHBOR_COUNT or is_constant:
        return layers
    mean = codes.mean(axis=0)
    transform = _compute_whitening_transform(codes - mean)
    depth = len(layers) // 2
    encoder_layer = layers[depth - 1]
    decoder_layer = layers[depth]
    return [
        *layers[: depth - 1],
        encoder_layer._replace(
            weights=encoder_layer.weights @ transform, biases=(encoder_layer.biases - mean) @ transform
        ),
        decoder_layer._replace(
            weights=np.linalg.solve(transform, decoder_layer.weights),
            biases=decoder_layer.biases + mean @ decoder_layer.weights,
        ),
        *layers[depth + 1 :],
    ]


def _compute_whitening_transform(centered_codes: NDArray[np.float64]) -> NDArray[np.float64]:
    transform = np.eye(centered_codes.shape[1])
    for _ in range(_WHITENING_ITERATIONS):
        variances, axes = decompose_neighbor_covariance(centered_codes @ transform)
        transform = transform @ axes / np.sqrt(variances + _MIN_RELATIVE_VARIANCE * variances.max() + 1e-12)

    # Rotate onto the principal axes, largest first. Give the first unit variance, and downweight the minor ones.
    whitened_codes = centered_codes @ transform
    variances, axes = np.linalg.eigh(whitened_codes.T @ whitened_codes / len(whitened_codes))
    variances = variances[::-1].clip(_MIN_RELATIVE_VARIANCE * variances.max())
    return transform @ axes[:, ::-1] * (variances / variances[0]) ** 0.25 / variances[0] ** 0.5


def _initialize_code_layers(top_activations: NDArray[np.float32], code_size: int) -> list[Layer]:
    """Return an encoder layer onto standardized principal components, and a least-squares decoder layer."""
    pca = _fit_pca(top_activations, code_size)
    codes = (top_activations - pca.mean) @ pca.axes.T
    code_std = codes.std(axis=0) + 0.01  # the offset protects the components of zero variance
    encoder_weights = pca.axes.T / code_std
    logits = logit(top_activations.clip(0.002, 0.998))
    mean_logits = logits.mean(axis=0)
    decoder_weights = (codes / code_std).T @ (logits - mean_logits) / len(top_activations)
    return [
        Layer(encoder_weights, -pca.mean @ encoder_weights, Activation.LINEAR),
        Layer(decoder_weights, mean_logits, Activation.SIGMOID),
    ]


def _fit_pca(samples: NDArray[np.float32], component_count: int) -> PrincipalComponents:
    """Components beyond the number of samples or features are zero vectors."""
    with pause_work_clock():  # the first import takes about a second
        from sklearn.utils.extmath import randomized_svd

    mean = samples.mean(axis=0)
    _, _, axes = randomized_svd(samples - mean, component_count, n_oversamples=20, n_iter=4, random_state=0)
    return PrincipalComponents(mean, np.pad(axes, ((0, component_count - len(axes)), (0, 0))))
