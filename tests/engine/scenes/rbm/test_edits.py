"""Edits of an RBM scene, and undoing them."""

import numpy as np
import pytest

from engine.core.errors import DivergenceError
from engine.core.masks import Stroke
from engine.core.vartype import Vartype
from engine.models.rbm.conventions import get_parameters
from engine.models.rbm.settings import TrainingSettings
from engine.runtime.history import History
from engine.scenes.rbm.edits.model import Train, TrainOnce
from engine.scenes.rbm.edits.parameters import AddHiddenUnit, PaintUnitWeights, RemoveHiddenUnit
from engine.scenes.rbm.edits.training_set import DeleteImage
from tests.engine.models.rbm.factories import draw_three_faces
from tests.support.reference_models import create_rbm_simulation, load_preset, train_rbm

NOISE_IMAGES = np.random.default_rng(0).random((30, 8, 8))


def test_undoing_train_stops_training_and_restores_the_previous_model():
    simulation = create_rbm_simulation(draw_three_faces(seed=0))
    history = History(simulation)
    history.apply(Train())
    simulation.training_run.train_slice()
    trained_weights = simulation.rbm.weights

    history.undo()
    assert simulation.training_run.is_blank
    assert not simulation.run_background_slice(True)

    history.redo()
    np.testing.assert_array_equal(simulation.rbm.weights, trained_weights)


def test_reset_restores_the_initial_model_and_keeps_the_training_set():
    simulation = train_rbm(create_rbm_simulation(NOISE_IMAGES, epoch_count=1))
    assert not simulation.run_background_slice(True)
    simulation.create_reset_edit().apply(simulation)
    assert simulation.training_run.is_blank
    assert len(simulation.training_set) == len(NOISE_IMAGES)


def test_train_resumes_an_interrupted_run():
    expected = train_rbm(create_rbm_simulation(NOISE_IMAGES, epoch_count=10))
    simulation = create_rbm_simulation(NOISE_IMAGES, epoch_count=10)
    Train().apply(simulation)
    simulation.training_run.train_slice(max_updates=4)
    assert simulation.training_run.is_unfinished
    np.testing.assert_array_equal(train_rbm(simulation).rbm.weights, expected.rbm.weights)


def test_diverging_single_update_keeps_the_previous_model():
    simulation = train_rbm(create_rbm_simulation(NOISE_IMAGES, epoch_count=3))
    trained_weights = simulation.rbm.weights
    simulation.settings = TrainingSettings(learning_rate=1000)
    with pytest.raises(DivergenceError):
        TrainOnce(from_scratch=True).apply(simulation)
    np.testing.assert_array_equal(simulation.rbm.weights, trained_weights)


def test_editing_the_training_set_discards_the_likelihood_estimate():
    simulation = train_rbm(load_preset("three-images"))
    simulation.measure_likelihood()
    while simulation.run_background_slice(False):
        pass
    assert simulation.create_snapshot().training.likelihood.training < 0

    DeleteImage(0).apply(simulation)
    assert simulation.create_snapshot().training.likelihood is None


def test_editing_hidden_units_keeps_the_spin_biases_at_zero():
    simulation = load_preset("two-planes")
    PaintUnitWeights(hidden_index=0, stroke=Stroke((1, 1), (1, 1), 0.5), weight=2).apply(simulation)
    AddHiddenUnit().apply(simulation)
    RemoveHiddenUnit(1).apply(simulation)

    parameters = get_parameters(simulation.rbm, Vartype.SPIN)
    center_pixel = 4
    assert parameters.weights[center_pixel].tolist() == pytest.approx([2, 0, -0.7, 0])
    np.testing.assert_allclose(parameters.visible_bias, 0, atol=1e-5)
    np.testing.assert_allclose(parameters.hidden_bias, 0, atol=1e-5)
    assert simulation.convention.hidden_names == ("top", "bottom", "alternate")
