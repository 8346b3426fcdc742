"""Small RBMs and training sets for the tests of the model and of its scene."""

import itertools

import numpy as np

from engine.core.masks import Stroke
from engine.core.tasks import run_to_completion
from engine.io.datasets.dataset import ImageDataset
from engine.models.rbm.likelihood import compute_exact_log_z
from engine.models.rbm.model import RBMModel
from engine.models.rbm.settings import TrainingSettings
from engine.models.rbm.training_run import RBMTrainingRun
from tests.support.reference_models import FACE_STROKES, find_nearest_images


def create_two_pixel_rbm():
    """Return a model with one hidden unit, whose probabilities can be computed by hand."""
    return RBMModel((1, 2), np.array([[2.0], [2.0]]), np.array([-1.0, -1.0]), np.array([-2.0]))


def compute_log_z(rbm):
    return run_to_completion(compute_exact_log_z(rbm)).value


def draw_three_faces(seed):
    """Return three 32x32 faces. Each stroke is shifted at random, by an amount that depends on `seed`."""
    rng = np.random.default_rng(seed)
    shift_std = 0.3 * (seed % 3)
    faces = np.zeros((3, 32, 32), np.float32)
    for face, strokes in zip(faces, FACE_STROKES, strict=True):
        for stroke in strokes:
            points = np.array(stroke) + rng.normal(0, shift_std, 2)
            for start, end in itertools.pairwise(points):
                face.flat[Stroke(start, end, 1).find_covered_cells(32, 32)] = 1
    return faces


def count_matching_frames(frames, images):
    """Return, for each of `images`, the number of `frames` that clearly show it."""
    image_indices = find_nearest_images(frames, images)
    return np.bincount(image_indices[image_indices >= 0], minlength=len(images))


def start_training(images, seed=0, rbm=None, **settings):
    """Return a started run of `rbm`, by default a new model. `settings` goes to `TrainingSettings`."""
    training_set = ImageDataset(images)
    training_settings = TrainingSettings(**settings)
    training_run = (
        RBMTrainingRun(rbm) if rbm else RBMTrainingRun.from_scratch(training_set, training_settings, seed)
    )
    training_run.start(training_set, training_settings, seed)
    return training_run


def run_training(images, seed=0, rbm=None, thread_count=1, **settings):
    """Return a finished run. See `start_training`."""
    training_run = start_training(images, seed, rbm, **settings)
    run_to_completion(training_run.train(thread_count))
    return training_run
