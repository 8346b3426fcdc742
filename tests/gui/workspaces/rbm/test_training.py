"""Training an RBM from the window, and the panels that report on it."""

import numpy as np
from PySide6.QtCore import Qt

from engine.models.rbm.diagnostics import CurveColumn
from tests.gui.workspaces.rbm.helpers import click_tile, collect_snapshots
from tests.support.reference_models import FACE_STROKES, find_nearest_images


def test_drawn_faces_are_learned_generated_and_completed(driver):
    driver.open_preset("draw")
    workspace = driver.workspace
    for strokes in FACE_STROKES:
        driver.draw(strokes)
        driver.click(workspace.training_set_strip.add_button)
    faces = driver.snapshot.training_set.images
    assert len(faces) == 3
    assert not driver.snapshot.canvas.any()

    driver.train()
    panel = workspace.panel
    _, plotted_errors = panel.training_error_line.getData()
    np.testing.assert_array_equal(
        plotted_errors, driver.snapshot.training.curve[:, CurveColumn.TRAINING_ERROR]
    )
    for index in range(len(faces)):
        _, log_odds = panel.log_odds_lines[index].getData()
        assert log_odds[-1] > log_odds[0] + 50
        _, free_energies = panel.free_energy_lines[index].getData()
        assert free_energies[10] < free_energies[[0, -1]].min() - 20  # the face is at the profile's center

    sample_count = 200
    driver.set_full_speed()
    driver.select_tool("Daydream")
    samples = np.array([snapshot.visible_means for snapshot in collect_snapshots(driver, sample_count)])
    nearest_faces = find_nearest_images(samples, faces)
    for index in range(len(faces)):
        assert np.count_nonzero(nearest_faces == index) >= 0.15 * sample_count

    driver.select_tool("Complete")
    driver.click(workspace.inspector.mode_card.hide_half_buttons["bottom"])
    for index, face in enumerate(faces):
        click_tile(driver, workspace.training_set_strip.tiles, index)
        snapshots = collect_snapshots(driver, 10)
        for snapshot in snapshots:
            np.testing.assert_array_equal(snapshot.visible_states[:16], face[:16])
        completed_face = snapshots[-1].completion.mean > 0.5
        assert np.count_nonzero(completed_face != face) <= 2


def test_training_accepts_changes_stops_and_keeps_previous_curves(driver, tmp_path):
    driver.open_preset("faces")
    card = driver.workspace.inspector.training_card
    controls = card.settings_form.controls
    driver.click(card.settings_section.header_button)
    driver.type_into(controls["epoch_count"], "5000")
    driver.click(card.train_button)
    driver.wait_until(lambda: driver.snapshot.training.progress.epochs > 2)
    driver.type_into(controls["learning_rate"], "0.01")
    assert driver.snapshot.training.is_running
    _, change_description = driver.snapshot.training.setting_changes[0]
    assert change_description == "rate 0.01"

    checkpoint_path = tmp_path / "half way.spindream"
    driver.window.documents.source_path = checkpoint_path
    driver.press_key(Qt.Key.Key_S, Qt.KeyboardModifier.ControlModifier)
    assert checkpoint_path.exists()
    assert driver.frame.is_modified

    driver.click(card.train_button)
    stopped_status = driver.snapshot.training
    errors = stopped_status.curve[:, CurveColumn.TRAINING_ERROR]
    assert card.train_button.text() == "Go on"
    assert errors[-1] < 0.7 * errors[0]
    engine_weights = driver.query_simulation(lambda simulation: simulation.rbm.weights)
    np.testing.assert_array_equal(driver.snapshot.parameters.weights, engine_weights)

    diagnostics_panel = driver.open_panel("health")
    _, unit_counts = diagnostics_panel.activation_histogram.getData()
    assert unit_counts.sum() == 256
    driver.click(diagnostics_panel.measure_button)
    driver.wait_until(lambda: "AIS" in diagnostics_panel.likelihood_label.text())
    assert -500 < driver.snapshot.training.likelihood.validation < -50

    driver.type_into(controls["epoch_count"], "1")
    driver.click(card.alternate_train_button)
    driver.wait_until(lambda: not driver.snapshot.training.is_running)
    assert driver.snapshot.training.previous_curves[0] is stopped_status.curve
    driver.undo()
    assert driver.snapshot.training.progress == stopped_status.progress
