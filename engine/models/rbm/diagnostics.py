"""Measurements of an RBM during training: the learning curve, histograms, warnings and divergence."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from engine.core.numerics import sigmoid
from engine.core.tasks import run_to_completion
from engine.models.rbm.hyperparameters import TINY_DATASET_SIZE
from engine.models.rbm.likelihood import compute_exact_log_z, compute_log_likelihoods, count_exact_terms
from engine.models.rbm.model import RBMModel
from engine.models.rbm.trainer import RBMTrainer

type Histogram = tuple[NDArray[np.intp], NDArray[np.float64]]  # counts and bin edges

_MONITOR_BATCH_SIZE = 200
_MAX_EXACT_TERMS = 1 << 19  # for the log-likelihood to be affordable at every check
_NOISE_IMAGE_COUNT = 50
_HISTOGRAM_BINS = 31
_HISTOGRAM_SAMPLE_SIZE = 20_000  # weights
_PROFILE_POINTS_PER_SIDE = 11
_DIVERGENCE_ERROR_RATIO = 2.5
_MIN_BASELINE_ERROR = 0.01
_OVERFITTING_ERROR_RATIO = 1.5
_DEAD_ACTIVATION = 0.05
_SATURATED_ACTIVATION = 0.95
_MAX_CONSTANT_UNIT_FRACTION = 0.1


class CurveColumn(IntEnum):
    """The columns of a learning curve. A measurement that does not apply is NaN."""

    EPOCH = 0
    TRAINING_ERROR = 1  # the mean squared reconstruction error per pixel
    VALIDATION_ERROR = 2
    FREE_ENERGY_GAP = 3  # mean F(validation image) - mean F(training image)
    LOG_LIKELIHOOD = 4  # exact, if that is affordable
    LOG_ODDS = 5  # the first of one column per image of a tiny set: ln P(image) - mean ln P(noise image)


CURVE_COLUMN_COUNT = CurveColumn.LOG_ODDS + TINY_DATASET_SIZE


@dataclass(frozen=True, eq=False)
class TrainingDiagnostics:
    """What the training panels show besides the learning curve.

    Attributes:
        mean_activations: Over a batch of training images, shape (hidden_count,).
        update_histogram: Of the mean change of a weight per update since the previous check.
        free_energy_profiles: Along a path through each image of a tiny set, shape (image_count, 21).
        warnings: Advice for the user, in whole sentences.
    """

    mean_activations: NDArray[np.float32]
    weight_histogram: Histogram
    update_histogram: Histogram
    free_energy_profiles: NDArray[np.float64] | None
    warnings: tuple[str, ...]


class MonitorBatch(NamedTuple):
    """Images and their forward pass, which all the measurements of one check share."""

    images: NDArray[np.float32]
    preactivations: NDArray[np.float32]
    hidden_means: NDArray[np.float32]

    @classmethod
    def from_indices(
        cls, trainer: RBMTrainer, indices: NDArray[np.int64], max_size: int = _MONITOR_BATCH_SIZE
    ) -> Self:
        images = trainer.images[np.sort(indices[:max_size])]
        preactivations = trainer.rbm.compute_preactivations(images)
        return cls(images, preactivations, sigmoid(preactivations))


def compute_curve_point(trainer: RBMTrainer, batch: MonitorBatch) -> NDArray[np.float64]:
    """Return one row of the learning curve, indexed by `CurveColumn`. `batch` holds training images."""
    rbm = trainer.rbm
    free_energies = rbm.compute_free_energy(batch.images, batch.preactivations)
    point = np.full(CURVE_COLUMN_COUNT, np.nan)
    point[CurveColumn.EPOCH] = trainer.progress.epochs
    point[CurveColumn.TRAINING_ERROR] = _compute_reconstruction_error(rbm, batch)
    if len(trainer.validation_indices):
        validation_batch = MonitorBatch.from_indices(trainer, trainer.validation_indices)
        validation_energies = rbm.compute_free_energy(
            validation_batch.images, validation_batch.preactivations
        )
        point[CurveColumn.VALIDATION_ERROR] = _compute_reconstruction_error(rbm, validation_batch)
        point[CurveColumn.FREE_ENERGY_GAP] = validation_energies.mean() - free_energies.mean()
    if count_exact_terms(rbm) <= _MAX_EXACT_TERMS:
        log_z = run_to_completion(compute_exact_log_z(rbm)).value
        point[CurveColumn.LOG_LIKELIHOOD] = compute_log_likelihoods(rbm, batch.images, log_z, seed=0).mean()
    if len(batch.images) <= TINY_DATASET_SIZE:
        noise_energies = rbm.compute_free_energy(_generate_noise_images(rbm, _NOISE_IMAGE_COUNT))
        log_odds = noise_energies.mean() - free_energies
        point[CurveColumn.LOG_ODDS : CurveColumn.LOG_ODDS + len(log_odds)] = log_odds
    return point


def compute_diagnostics(
    trainer: RBMTrainer,
    batch: MonitorBatch,
    previous_rbm: RBMModel,
    update_count: int,
    curve: NDArray[np.float64],
) -> TrainingDiagnostics:
    """Summarize the trainer's model. `previous_rbm` is that model as it was `update_count` updates ago."""
    rbm = trainer.rbm
    weights = _sample_weights(rbm)
    mean_updates = (weights - _sample_weights(previous_rbm)) / max(update_count, 1)
    is_tiny_dataset = len(batch.images) <= TINY_DATASET_SIZE
    return TrainingDiagnostics(
        mean_activations=batch.hidden_means.mean(axis=0),
        weight_histogram=np.histogram(weights, _HISTOGRAM_BINS),
        update_histogram=np.histogram(mean_updates, _HISTOGRAM_BINS),
        free_energy_profiles=_compute_free_energy_profiles(rbm, batch.images) if is_tiny_dataset else None,
        warnings=tuple(_list_warnings(batch.hidden_means, curve, trainer.hyperparameters.centering)),
    )


def has_diverged(trainer: RBMTrainer, batch: MonitorBatch, error: float, initial_error: float) -> bool:
    """Return whether the reconstruction `error` far exceeds both `initial_error` and that of the mean image."""
    if not trainer.rbm.is_finite() or np.isnan(error):
        return True
    mean_image_error = np.mean((trainer.rbm.flatten(batch.images) - trainer.mean_image) ** 2)
    baseline_error = max(float(mean_image_error), initial_error, _MIN_BASELINE_ERROR)
    return error >= _DIVERGENCE_ERROR_RATIO * baseline_error


def _compute_reconstruction_error(rbm: RBMModel, batch: MonitorBatch) -> float:
    residuals = rbm.compute_visible_means(batch.hidden_means) - rbm.flatten(batch.images)
    return float(np.mean(np.square(residuals, dtype=np.float64)))


def _sample_weights(rbm: RBMModel) -> NDArray[np.float64]:
    """Return the weights of evenly spaced hidden units, one row per unit."""
    stride = max(1, rbm.hidden_count * rbm.visible_count // _HISTOGRAM_SAMPLE_SIZE)
    return np.array([rbm.get_unit_weights(index) for index in range(0, rbm.hidden_count, stride)], np.float64)


def _generate_noise_images(rbm: RBMModel, image_count: int) -> NDArray[np.float32]:
    return np.random.default_rng(0).integers(0, 2, (image_count, *rbm.shape)).astype(np.float32)


def _compute_free_energy_profiles(rbm: RBMModel, images: NDArray[np.float32]) -> NDArray[np.float64]:
    """Return the free energy, relative to its maximum, along a path through each image.

    A path runs from halfway to the previous image to halfway to the next, by exchanging pixels in a fixed random
    order. The images form a cycle, and the neighbor of a single image is a noise image.
    """
    cycle = images if len(images) > 1 else np.concatenate([images, _generate_noise_images(rbm, 1)])
    pixel_ranks = np.random.default_rng(1).random(rbm.shape)
    fractions = np.linspace(0, 0.5, _PROFILE_POINTS_PER_SIDE)[:, None, None]
    profiles = []
    for index, image in enumerate(images):
        from_previous = np.where(pixel_ranks > 1 - fractions[:0:-1], cycle[index - 1], image)
        to_next = np.where(pixel_ranks < fractions, cycle[(index + 1) % len(cycle)], image)
        profiles.append(rbm.compute_free_energy(np.concatenate([from_previous, to_next])))
    free_energies = np.array(profiles)
    return free_energies - free_energies.max()


def _list_warnings(
    hidden_means: NDArray[np.float32], curve: NDArray[np.float64], centering: bool
) -> list[str]:
    image_count, hidden_count = hidden_means.shape
    warnings = []
    if image_count == 1 and centering:
        warnings.append(
            "One picture is its own mean, so the visible biases hold it all and the weights stay blank."
        )
    if image_count > TINY_DATASET_SIZE:
        dead_count = int((hidden_means.max(axis=0) < _DEAD_ACTIVATION).sum())
        saturated_count = int((hidden_means.min(axis=0) > _SATURATED_ACTIVATION).sum())
        remedy = "a lower learning rate" if centering else "centring"
        for unit_count, condition in ((dead_count, "dead: off"), (saturated_count, "saturated: on")):
            if unit_count > _MAX_CONSTANT_UNIT_FRACTION * hidden_count:
                warnings.append(
                    f"{unit_count} of {hidden_count} hidden atoms are {condition} for every picture, "
                    f"so they say nothing. Train afresh with {remedy}."
                )
    if len(curve):
        training_error = curve[-1, CurveColumn.TRAINING_ERROR]
        if curve[-1, CurveColumn.VALIDATION_ERROR] > _OVERFITTING_ERROR_RATIO * training_error:
            warnings.append(
                "Overfitting: it rebuilds its training pictures much better than the held-out ones. "
                "Try more pictures, fewer hidden atoms or weight decay."
            )
    return warnings
