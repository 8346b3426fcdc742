from pathlib import Path

import numpy as np
import pytest

from engine.models.landscape.settings import DescentMethod
from engine.models.landscape.trajectories import TrajectoryStatus
from engine.scenes.files import load_scene
from engine.scenes.landscape.edits import ChangeLandscapeSettings, StartRandomRestarts
from tests.support.reference_models import load_preset

FORMAT_1_DIRECTORY = Path(__file__).parents[2] / "files" / "format-1"


def test_divergence_pauses_at_last_valid_step_and_can_resume():
    simulation = load_preset("too-fast")
    simulation.advance(10_000)

    # On x^2 + y^2 at a learning rate of 1.1, each step multiplies x by 1 - 2 * 1.1.
    [batch] = simulation.batches
    np.testing.assert_allclose(batch.path[:, 0, 0], (-1.2) ** np.arange(13))
    assert simulation.is_finished
    assert simulation.has_diverged
    divergence = simulation.create_snapshot().divergence
    assert divergence.method is DescentMethod.GRADIENT_DESCENT
    assert divergence.max_stable_rate == pytest.approx(1)

    ChangeLandscapeSettings({"rate": 0.3}).apply(simulation)
    simulation.advance(100)
    assert simulation.found_global_minimum
    assert not simulation.has_diverged


def test_momentum_converges_faster_than_gradient_descent_in_ravine():
    simulation = load_preset("landscape")
    ChangeLandscapeSettings({"surface": "ravine", "balls": ["plain", "momentum"]}).apply(simulation)
    simulation.advance(150)

    gradient_descent_batch, momentum_batch = simulation.batches
    assert momentum_batch.losses[0] < 0.01
    assert gradient_descent_batch.losses[0] > 0.1


@pytest.mark.parametrize(
    "edit",
    [StartRandomRestarts(), ChangeLandscapeSettings({"balls": ["stochastic"]})],
    ids=["restarts", "noise"],
)
def test_randomized_methods_escape_local_minimum(edit):
    simulation = load_preset("local-minima")
    simulation.advance(2000)
    assert simulation.batches[0].status is TrajectoryStatus.CONVERGED
    assert simulation.lowest_loss > 1

    edit.apply(simulation)
    simulation.advance(2000)
    assert simulation.is_finished
    assert simulation.found_global_minimum


def test_format_1_archive_loads():
    simulation = load_scene(FORMAT_1_DIRECTORY / "landscape.spindream").simulation
    assert simulation.step_count == 10
    assert len(simulation.batches) == 4
    assert len(simulation.search.batch.start_positions) == 8
