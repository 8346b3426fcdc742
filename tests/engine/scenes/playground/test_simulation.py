import math
from pathlib import Path

import numpy as np
import pytest

from engine.models.playground.training_run import StopReason
from engine.runtime.runner import SceneRunner
from engine.runtime.scene import PresentationSettings, Scene
from engine.scenes.files import load_scene
from engine.scenes.playground.edits import ChangeSettings
from tests.support.reference_models import load_preset

FORMAT_1_DIRECTORY = Path(__file__).parents[2] / "files" / "format-1"


def load_modified_preset(name, seed=None, **values_by_key):
    simulation = load_preset(name, seed)
    ChangeSettings(values_by_key).apply(simulation)
    return simulation


def test_xor_is_solved_for_20_seeds():
    for seed in range(20):
        simulation = load_preset("xor", seed)
        simulation.advance(1000)
        assert simulation.training_run.stop_reason is StopReason.TARGET_LOSS
        assert simulation.export_arrays()["outputs"].round().ravel().tolist() == [0, 1, 1, 0]


def test_spirals_reach_98_percent_accuracy_within_300_epochs():
    for seed in range(5):
        simulation = load_modified_preset("spirals", seed, target_accuracy=0.98)
        simulation.advance(300)  # five seconds at the preset's speed
        assert simulation.training_run.stop_reason is StopReason.TARGET_ACCURACY
        assert simulation.scores.training_accuracy >= 0.98
        assert simulation.scores.test_accuracy >= 0.98


@pytest.mark.parametrize("speed", [math.inf, 3000])
def test_epoch_limit_is_exact_and_leaves_runner_idle(speed):
    simulation = load_modified_preset("circles", epochs=5)
    runner = SceneRunner(Scene(PresentationSettings(speed=speed), simulation))
    while runner.is_playing:
        runner.run_slice()

    updates_per_epoch = 280 // 20  # training examples / batch size
    assert simulation.epoch == 5
    assert simulation.training_run.trainer.update_count == 5 * updates_per_epoch
    assert runner.run_slice() == (False, None)


@pytest.mark.parametrize("activation", ["linear", "relu"])
def test_divergence_stops_training_with_finite_parameters(activation):
    simulation = load_modified_preset("spirals", method="plain", activation=activation, rate=1000)
    simulation.advance(50)
    assert simulation.training_run.stop_reason in (StopReason.WEIGHTS_DIVERGED, StopReason.LOSS_EXPLODED)
    assert simulation.epoch < 50
    assert np.isfinite(simulation.network.get_parameter_vector()).all()
    assert np.isfinite(simulation.create_snapshot().evaluation.confidences).all()


@pytest.mark.parametrize(
    "regularization", [{"l1": 0.005}, {"l2": 0.02}, {"dropout": 0.6}, {"early_stopping": True}]
)
def test_regularization_removes_overfitting(regularization):
    simulation = load_preset("overfitting")
    simulation.advance(1000)
    assert simulation.is_overfitting
    assert simulation.scores.test_loss > 0.8

    ChangeSettings(regularization).apply(simulation)
    simulation.advance(2000)
    assert not simulation.is_overfitting
    assert simulation.scores.test_loss < 0.4


def test_slow_motion_trace_matches_reference_backpropagation():
    simulation = load_modified_preset("xor", batch=1, method="plain")
    simulation.set_slow_motion(True)
    trace = simulation.create_snapshot().trace

    hidden_layer, output_layer = simulation.network.get_layers()
    inputs = trace.activations[0]
    hidden_activations = np.tanh(inputs @ hidden_layer.weights + hidden_layer.biases)
    logits = hidden_activations @ output_layer.weights + output_layer.biases
    output_errors = 1 / (1 + np.exp(-logits)) - trace.target
    hidden_errors = (output_layer.weights @ output_errors) * (1 - hidden_activations**2)
    weight_changes = -simulation.settings.learning_rate * np.outer(inputs, hidden_errors)
    np.testing.assert_allclose(trace.activations[1], hidden_activations, atol=1e-5)
    np.testing.assert_allclose(trace.errors[1], hidden_errors, atol=1e-5)
    np.testing.assert_allclose(trace.weight_changes[1], weight_changes, atol=1e-6)


def test_slow_motion_does_not_change_training():
    reference = load_modified_preset("xor", batch=1, method="plain")
    reference.advance(1)

    simulation = load_modified_preset("xor", batch=1, method="plain")
    simulation.set_slow_motion(True)
    simulation.create_snapshot()
    updates_per_epoch = 4
    phases_per_update = 6
    for _ in range(updates_per_epoch * phases_per_update):
        simulation.advance(simulation.step_size)
    np.testing.assert_array_equal(
        simulation.network.get_parameter_vector(), reference.network.get_parameter_vector()
    )


def test_decision_boundary_lies_where_output_is_one_half():
    simulation = load_preset("circles")
    simulation.advance(100)
    image_fractions = simulation.create_snapshot().evaluation.boundary_segments.reshape(-1, 2)
    points = (image_fractions - 0.5) * (4, -4)  # the map covers [-2, 2], with the y axis up
    assert len(points) > 100
    assert np.abs(simulation.network.predict(points) - 0.5).max() < 0.02


def test_format_1_archive_loads():
    simulation = load_scene(FORMAT_1_DIRECTORY / "feedforward.spindream").simulation
    assert simulation.epoch == 10
    assert simulation.network.layer_sizes == (2, 8, 6, 3)
    assert len(simulation.dataset) == 8
    assert simulation.settings.l2 == 0.02
