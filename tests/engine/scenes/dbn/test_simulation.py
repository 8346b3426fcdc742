"""Inference and undo in a deep network scene."""

import numpy as np
import pytest

from engine.models.dbn.inputs import DBNMode
from engine.models.dbn.settings import PhaseKind, PhaseSpec
from engine.runtime.history import History
from engine.scenes.dbn.edits.inputs import UpdateInput
from engine.scenes.dbn.edits.models import RemoveLayer, Train
from engine.scenes.dbn.simulation import DBNSimulation
from tests.engine.models.dbn.factories import (
    FULL_SCHEDULE,
    get_small_faces,
    get_trained_models,
    run_training,
    to_grayscale,
)


@pytest.mark.parametrize("image_count", [2, 9])
@pytest.mark.parametrize("is_grayscale", [False, True])
def test_every_mode_works_after_training_on_very_few_images(image_count, is_grayscale):
    training_set = get_small_faces().select(np.arange(image_count))
    if is_grayscale:
        training_set = to_grayscale(training_set)
    simulation = DBNSimulation(run_training(training_set, FULL_SCHEDULE).models, training_set, seed=0)
    assert simulation.models.stack[0].is_gaussian == is_grayscale
    for mode in DBNMode:
        UpdateInput(mode=mode).apply(simulation)
        simulation.advance(2)
        assert np.isfinite(np.concatenate(simulation.inference.activations)).all(), mode


def test_undo_during_training_restores_the_models_and_redo_the_partly_trained_ones():
    original_models = get_trained_models()
    simulation = DBNSimulation(original_models, get_small_faces(), seed=0)
    history = History(simulation)
    history.apply(RemoveLayer())
    history.apply(Train([PhaseSpec(kind=PhaseKind.LAYER, unit_count=7)]))
    while len(simulation.models.stack) < 2:
        simulation.run_background_slice(True)
    assert simulation.is_learning
    assert simulation.models.classifier is None

    history.undo()
    history.undo()
    assert not simulation.is_learning
    assert simulation.models is original_models

    history.redo()
    history.redo()
    assert simulation.models.stack_network.layer_sizes == (24, 7)
    assert simulation.training_run.schedule
