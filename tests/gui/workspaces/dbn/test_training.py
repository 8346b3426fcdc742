"""Stacking and fine-tuning from the deep network workspace."""

import numpy as np

from tests.gui.workspaces.dbn.helpers import open_analysis_panel


def run_training(driver, start_button):
    driver.click(start_button)
    driver.wait_until(lambda: not driver.snapshot.training.is_running)
    driver.wait_until_idle()


def test_trained_rbm_can_be_stacked_and_fine_tuned(driver, answer):
    driver.open_preset("three-images")
    driver.train()
    rbm_weights = driver.snapshot.parameters.weights
    answer("Discard")
    driver.click(driver.workspace.inspector.training_card.stack_button)
    driver.window.activateWindow()
    np.testing.assert_array_equal(driver.snapshot.models.stack[0].weights, rbm_weights)
    assert driver.frame.is_modified

    card = driver.workspace.inspector.training_card
    driver.type_into(card.layer_size_field, "12")
    run_training(driver, card.add_layer_button)
    assert open_analysis_panel(driver, "code").tiles.tile_count == 3
    assert driver.snapshot.analysis.codes.shape == (3, 12)

    driver.click(card.fine_tuning_section.header_button)
    run_training(driver, card.backpropagation_button)
    expected_label = driver.snapshot.training_set.labels[0]
    assert driver.workspace.viewport.output_title.text() == f"It says: {expected_label}"
    driver.undo()
    assert driver.snapshot.models.classifier is None
