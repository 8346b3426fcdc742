"""The panels that break down an RBM's update, hidden code and exact distribution."""

import numpy as np
import pytest

from tests.gui.workspaces.rbm.helpers import click_tile


def test_update_panel_matches_weight_change_and_code_panel_lists_active_units(driver):
    driver.open_preset("three-images")
    update_panel = driver.open_panel("update")
    for _ in range(7):
        driver.click(update_panel.next_button)
    assert [canvas.isVisible() for canvas in update_panel.step_canvases] == [True] * 7

    initial_weights = driver.snapshot.parameters.weights[:, 0]
    driver.click(update_panel.next_button)
    breakdown = driver.snapshot.training.update_breakdown
    data_correlation = breakdown.compute_correlation(breakdown.positive_phase, 0)
    model_correlation = breakdown.compute_correlation(breakdown.negative_phase, 0)
    expected_change = breakdown.learning_rate * (data_correlation - model_correlation)
    actual_change = driver.snapshot.parameters.weights[:, 0] - initial_weights
    np.testing.assert_allclose(actual_change, expected_change, atol=1e-6)

    driver.train()
    click_tile(driver, driver.workspace.training_set_strip.tiles, 2)
    code_panel = driver.open_panel("code")
    [probabilities] = driver.query_simulation(
        lambda simulation: simulation.rbm.compute_hidden_means(simulation.training_set.images[2:])
    )
    assert code_panel.feature_units
    assert set(code_panel.feature_units) <= set(np.flatnonzero(probabilities > 0.5))


def test_exact_panel_sums_hidden_states_and_removes_experts(driver):
    driver.open_preset("two-planes")
    panel = driver.workspace.panel
    click_tile(driver, panel.image_tiles, 3)
    full_distribution = driver.snapshot.distribution
    assert panel.image_tiles.tile_count == 512
    assert panel.hidden_state_tiles.tile_count == 16
    marginal_percent = float(panel.marginal_label.text().split()[-1].removesuffix("%"))
    assert marginal_percent == pytest.approx(100 * full_distribution.probabilities[3], rel=0.01)

    driver.click(panel.remove_expert_button)
    assert panel.hidden_state_tiles.tile_count == 8
    assert driver.snapshot.distribution.entropy > full_distribution.entropy
