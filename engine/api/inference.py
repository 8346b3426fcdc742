"""Applying a trained RBM or deep network to images of shape (image_count, height, width)."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from engine.core.batches import map_chunks
from engine.core.errors import InputError
from engine.core.tasks import Task
from engine.io.datasets.dataset import ImageDataset
from engine.models.dbn.model_set import DeepModelSet, ModelVariant
from engine.models.rbm.likelihood import compute_log_likelihoods
from engine.models.rbm.model import RBMModel
from engine.scenes.dbn.simulation import IMPUTATION_ITERATIONS

type Images = NDArray[np.float32]

_CHUNK_SIZE = 500
_LIKELIHOOD_CHUNK_SIZE = 2000


def score_images(rbm: RBMModel, images: Images, log_z: float, seed: int) -> NDArray[np.float64]:
    """Compute ln P(image) for each image. For binary units, gray pixels are first binarized at random."""
    chunks = np.array_split(images, len(images) // _LIKELIHOOD_CHUNK_SIZE + 1)
    return np.concatenate(
        [compute_log_likelihoods(rbm, chunk, log_z, seed + index) for index, chunk in enumerate(chunks)]
    )


def list_classifier_variants(models: DeepModelSet, support_set: ImageDataset) -> list[ModelVariant]:
    """Return the variants that can classify, most accurate first.

    The unsupervised variants classify by nearest centroid, from the labeled examples in `support_set`.
    """
    supervised = (ModelVariant.CLASSIFIER, ModelVariant.BELIEF_NET)
    variants = [variant for variant in supervised if models.classes.get(variant)]
    if len(support_set):
        unsupervised = (ModelVariant.STACK, ModelVariant.AUTOENCODER)
        variants += [variant for variant in unsupervised if variant in models.networks]
    if not variants:
        raise InputError("this model knows no labels; train a deep belief network on labelled images")
    return variants


def classify_images(
    models: DeepModelSet, variant: ModelVariant, support_set: ImageDataset, images: Images, thread_count: int
) -> Task[tuple[tuple[str, ...], NDArray[np.float32]]]:
    """Return the class names, and their probabilities with shape (image_count, class_count)."""
    few_shot_classifier = None
    if variant not in models.classes:
        few_shot_classifier = models.fit_few_shot_classifier(support_set, variant)
    probabilities = yield from _map_images(
        lambda chunk: models.predict_proba(chunk, variant, few_shot_classifier, thread_count), images
    )
    return (few_shot_classifier.classes if few_shot_classifier else models.classes[variant]), probabilities


def normalize_drawings(models: DeepModelSet, images: Images) -> Task[Images]:
    """Center and rescale the drawings whose size, position or stroke width differs from the training set's."""
    if not models.normalizer:
        return images
    return (yield from _map_images(models.normalize_images, images))


def reconstruct_images(
    models: DeepModelSet, variant: ModelVariant, images: Images, thread_count: int
) -> Task[Images]:
    return _map_images(lambda chunk: models.networks[variant].reconstruct(chunk, thread_count), images)


def score_anomalies(
    models: DeepModelSet, variant: ModelVariant, images: Images, thread_count: int
) -> Task[NDArray[np.float32]]:
    """Return one score for each image, which is higher the worse the image is reconstructed."""
    return _map_images(lambda chunk: models.compute_anomaly_scores(chunk, variant, thread_count), images)


def impute_images(
    models: DeepModelSet, images: Images, known_mask: NDArray[np.bool_], thread_count: int
) -> Task[Images]:
    """Fill the pixels outside `known_mask`, of shape (height, width), by iterated reconstruction."""
    network = models.networks[models.unsupervised_variant]

    def impute_chunk(chunk: Images) -> Images:
        estimates = models.mean_image
        for _ in range(IMPUTATION_ITERATIONS):
            estimates = network.impute(chunk, known_mask, estimates, thread_count)
        return np.where(known_mask, chunk, estimates)

    return _map_images(impute_chunk, images)


def _map_images(
    transform: Callable[[Images], NDArray[np.float32]], images: Images
) -> Task[NDArray[np.float32]]:
    return map_chunks(lambda rows: transform(images[rows]), len(images), _CHUNK_SIZE)
