"""Undo of edits that also change derived or secondary state."""

import numpy as np

from engine.core.masks import Stroke
from engine.core.vartype import Vartype
from engine.models.rbm.conventions import ParameterConvention
from engine.runtime.edits import SetValue
from engine.runtime.history import History
from engine.runtime.runner import SceneRunner
from engine.scenes import presets
from engine.scenes.files import load_scene
from engine.scenes.ising.state import IsingState
from engine.scenes.rbm.edits.model import Train
from engine.scenes.rbm.edits.parameters import PaintUnitWeights
from tests.fuzz.undo_checker import UndoChecker


def load_preset(name):
    return load_scene(presets.find_scene(name))


def create_runner_during_training():
    runner = SceneRunner(load_preset("faces"))
    Train().apply(runner.simulation)  # outside the history, as in a lesson
    runner.simulation.training_run.train_slice(max_updates=100)
    return runner


def test_undoing_necker_cube_cooling_restores_schedule(driver):
    def get_schedule():
        return driver.query_simulation(lambda simulation: simulation.custom_schedule)

    driver.open_preset("necker-cube")
    original_schedule = get_schedule()
    driver.click(driver.find_button("Cool fast"))
    assert get_schedule() != original_schedule
    driver.undo()
    assert get_schedule() == original_schedule
    assert driver.frame.undo_label == ""


def test_undoing_scan_config_change_restores_automatic_config():
    simulation = load_preset("equal-weights").simulation
    experiment_runner = simulation.experiment_runner
    custom_config = experiment_runner.scan_config.model_copy(update={"temperature_count": 3})
    inverse_edit = SetValue(IsingState.custom_scan_config, custom_config).apply(simulation)
    assert experiment_runner.scan_config.temperature_count == 3
    inverse_edit.apply(simulation)
    assert experiment_runner.custom_scan_config is None


def test_undoing_large_painted_weight_restores_biases_exactly():
    simulation = load_preset("wired-face").simulation
    simulation.convention = ParameterConvention(Vartype.SPIN)
    simulation.rbm.visible_bias[:] += np.float32(0.001)
    original_bias = simulation.rbm.visible_bias.copy()
    history = History(simulation)

    history.apply(PaintUnitWeights(0, Stroke((0, 0), (4, 4), 2), 1e6))
    painted_bias = simulation.rbm.visible_bias.copy()
    assert not np.array_equal(painted_bias, original_bias)
    history.undo()
    np.testing.assert_array_equal(simulation.rbm.visible_bias, original_bias)
    history.redo()
    np.testing.assert_array_equal(simulation.rbm.visible_bias, painted_bias)


def test_undoing_reset_during_training_equals_stopping_training():
    runner = create_runner_during_training()
    checker = UndoChecker.get_or_attach(runner)
    runner.history.apply(runner.simulation.create_reset_edit())
    runner.history.undo()

    stopped_simulation = create_runner_during_training().simulation
    stopped_simulation.stop_training()
    np.testing.assert_equal(vars(runner.simulation.rbm.statistics), vars(stopped_simulation.rbm.statistics))
    assert checker.find_differences() == []
