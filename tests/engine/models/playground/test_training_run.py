import pytest

from engine.models.playground.problem import ClassificationProblem
from engine.models.playground.settings import DataSource, PlaygroundSettings
from engine.models.playground.synthetic_data import generate_dataset
from engine.models.playground.training_run import MLPTrainingRun


def test_loss_plane_contains_initial_and_final_losses():
    settings = PlaygroundSettings(data=DataSource.CIRCLES)
    run = MLPTrainingRun(ClassificationProblem(generate_dataset(settings), settings), settings, seed=0)
    initial_loss = run.scores.training_loss
    run.train(60 * run.updates_per_epoch)

    plane = run.create_loss_plane()
    assert plane.compute_loss(plane.path[0]) == pytest.approx(initial_loss, rel=1e-4)
    assert plane.compute_loss(plane.path[-1]) == pytest.approx(run.scores.training_loss, rel=1e-4)
