"""A small training set and deep models for the tests of the models and of their scene."""

from functools import cache

import numpy as np

from engine.core.tasks import run_to_completion
from engine.io.datasets.dataset import ImageDataset
from engine.io.datasets.faces import generate_faces
from engine.io.datasets.pixels import resize_images
from engine.models.dbn.model_set import DeepModelSet
from engine.models.dbn.settings import FineTuningSettings, PhaseKind, PhaseSpec
from engine.models.dbn.training_run import DBNTrainingRun
from engine.models.rbm.settings import TrainingSettings
from engine.scenes.dbn.model_serialization import export_model_set

PRETRAINING = [PhaseSpec(kind=PhaseKind.LAYER, unit_count=24), PhaseSpec(kind=PhaseKind.LAYER, unit_count=10)]
FINE_TUNING = [
    PhaseSpec(kind=PhaseKind.UP_DOWN),
    PhaseSpec(kind=PhaseKind.BACKPROPAGATION),
    PhaseSpec(kind=PhaseKind.UNROLL, unit_count=2),
]
FULL_SCHEDULE = [*PRETRAINING, *FINE_TUNING, PhaseSpec(kind=PhaseKind.SMOOTH_CODES)]
SHORT_SETTINGS = TrainingSettings(epoch_count=8)


@cache
def get_small_faces():
    """Return 150 binary 12x12 faces, labeled with three moods."""
    faces = generate_faces(150, 0)
    return ImageDataset(resize_images(faces.images, (12, 12), "stretch") > 0.35, faces.labels)


@cache
def get_trained_models():
    """Return the result of FULL_SCHEDULE on `get_small_faces()`."""
    return run_training(get_small_faces(), FULL_SCHEDULE).models


def to_grayscale(dataset):
    """Return `dataset` with so little contrast that it gets Gaussian visible units."""
    return ImageDataset(0.4 + 0.3 * dataset.images, dataset.labels)


def create_training_run(training_set, schedule):
    return DBNTrainingRun(DeepModelSet(training_set.shape)).with_schedule(schedule, training_set)


def create_training_task(training_run, training_set, settings=SHORT_SETTINGS):
    return training_run.train(training_set, settings, FineTuningSettings(), seed=0)


def run_training(training_set, schedule, settings=SHORT_SETTINGS, augment=None, **options):
    """Return a finished run. `options` goes to `DBNTrainingRun.train`."""
    training_run = create_training_run(training_set, schedule)
    run_to_completion(
        training_run.train(training_set, settings, FineTuningSettings(augment=augment), seed=0, **options)
    )
    return training_run


def assert_same_weights(actual_models, expected_models):
    np.testing.assert_equal(export_model_set(actual_models), export_model_set(expected_models))
