"""Stopping, resuming and monitoring the training of an RBM."""

import pickle

import numpy as np
import pytest

from engine.core.errors import DivergenceError
from engine.core.tasks import run_to_completion
from engine.io.datasets.dataset import ImageDataset
from engine.io.datasets.faces import generate_faces
from engine.models.rbm.settings import TrainingSettings
from engine.models.rbm.training_run import RBMTrainingRun
from tests.engine.models.rbm.factories import run_training, start_training
from tests.support.reference_models import create_random_rbm

NOISE_IMAGES = np.random.default_rng(0).random((30, 8, 8))


def test_weights_do_not_depend_on_thread_count_interruptions_or_pickling():
    faces = generate_faces(700, 0)
    uninterrupted = run_training(faces.images, thread_count=2, epoch_count=5)
    assert uninterrupted.progress.epochs == 5
    assert uninterrupted.progress.update_count == 35

    settings = TrainingSettings(epoch_count=5)
    interrupted = RBMTrainingRun.from_scratch(faces, settings, seed=0)
    while interrupted.progress.epochs < 5:
        interrupted.start(faces, settings, seed=0)
        interrupted.train_slice(max_updates=4)
        interrupted.stop()
        interrupted = pickle.loads(pickle.dumps(interrupted))
    assert not interrupted.is_unfinished
    np.testing.assert_array_equal(interrupted.rbm.weights, uninterrupted.rbm.weights)


def test_active_run_cannot_be_pickled():
    with pytest.raises(TypeError, match=r"call stop\(\) first"):
        pickle.dumps(start_training(NOISE_IMAGES))


def test_expired_time_limit_still_runs_an_update_and_finishes():
    training_run = start_training(NOISE_IMAGES)
    run_to_completion(training_run.train(time_limit=1e-9))
    assert training_run.progress.update_count > 0
    assert training_run.trainer is None
    assert not training_run.is_unfinished


def test_divergence_restores_the_last_valid_weights_and_training_can_resume():
    training_run = start_training(NOISE_IMAGES, learning_rate=50)
    with pytest.raises(DivergenceError, match=r"diverged at a learning rate of 50.*Reduce the learning rate"):
        run_to_completion(training_run.train())
    assert training_run.trainer is None
    assert np.abs(training_run.rbm.weights).max() < 1

    training_run.start(ImageDataset(NOISE_IMAGES), TrainingSettings(), seed=0)
    run_to_completion(training_run.train())
    assert np.isfinite(training_run.rbm.weights).all()


def test_overfitting_is_reported():
    training_run = run_training(generate_faces(120, 0).images, validation_count=80, epoch_count=800)
    assert "Overfitting" in training_run.diagnostics.warnings[0]


def test_dead_and_saturated_units_are_reported():
    rbm = create_random_rbm((32, 32), 20, scale=0.01)
    rbm.hidden_bias[:5] = -30
    rbm.hidden_bias[5:9] = 30
    training_run = run_training(generate_faces(120, 0).images, rbm=rbm, epoch_count=1)
    dead_warning, saturated_warning = training_run.diagnostics.warnings
    assert dead_warning.startswith("5 of 20 hidden atoms are dead")
    assert saturated_warning.startswith("4 of 20 hidden atoms are saturated")
