import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from engine.models.boltzmann import mixing
from engine.models.boltzmann.exact import to_pair_matrix
from engine.models.boltzmann.inputs import InputMode, PersistenceExperiment

STEP_KEY = Qt.Key.Key_Period


def wait_for_background_work(driver):
    driver.wait_until(lambda: driver.frame.is_idle)
    driver.wait_until_idle()


def assert_correlations_panel_shows(driver, sampled_means, fit):
    panel = driver.open_panel("correlations")
    clamped_means, free_means = sampled_means
    expected_by_view = {
        panel.clamped_view: clamped_means,
        panel.free_view: free_means,
        panel.difference_view: clamped_means - free_means,
        panel.gradient_view: fit.gradient,
    }
    for view, expected in expected_by_view.items():
        np.testing.assert_array_equal(view.values, to_pair_matrix(driver.snapshot.layout, expected))

    driver.click(panel.exact_checkbox)
    QTest.mouseMove(panel.clamped_view, panel.clamped_view.get_cell_center(1, 0).toPoint())
    assert panel.caption_label.text().startswith("v1 × v2: 0.333 clamped")


def assert_stepping_shows_both_phases(driver):
    """Step from the start of a weight update, in a machine with 9 visible and 3 hidden units."""
    workspace = driver.workspace
    clamped_plot, _ = driver.open_panel("phases").phase_plots

    driver.press_key(STEP_KEY)
    assert workspace.pattern_card.heading_label.text() == "Clamped to pattern 1"
    assert workspace.viewport.diagram.clamped.tolist() == [True] * 9 + [False] * 3
    _, marker_temperatures = clamped_plot.marker.getData()
    assert marker_temperatures.tolist() == [driver.snapshot.config.initial_temperature]

    driver.query_simulation(lambda simulation: simulation.advance(simulation.trainer.sweeps_per_update // 2))
    driver.press_key(STEP_KEY)
    assert workspace.pattern_card.heading_label.text() == "Free phase"
    assert not workspace.viewport.diagram.clamped.any()


def test_panels_show_the_results_of_training(driver):
    driver.open_preset("race")
    driver.set_full_speed()
    wait_for_background_work(driver)
    workspace = driver.workspace
    fit = driver.query_simulation(lambda simulation: simulation.evaluation.fit)
    sampled_means = driver.query_simulation(lambda simulation: simulation.trainer.means.copy())

    assert workspace.inspector.outcome_label.text() == "It reached its goal of 95%."
    assert workspace.panel.outcome_label.text().startswith("The RBM got there")
    np.testing.assert_array_equal(workspace.panel.baseline_line.yData, driver.snapshot.baseline_curve[:, 1])
    assert driver.open_panel("divergence").divergence_line.yData[-1] == fit.kl_divergence
    assert_correlations_panel_shows(driver, sampled_means, fit)
    assert_stepping_shows_both_phases(driver)

    driver.click(workspace.inspector.reset_weights_button)
    assert not workspace.viewport.diagram.weights.any()
    driver.undo()
    assert driver.snapshot.evaluation.fit.kl_divergence == fit.kl_divergence


def test_inputs_panel_edits_applies_and_measures_the_input(driver, monkeypatch):
    monkeypatch.setattr(PersistenceExperiment.run, "__defaults__", (300,))  # fewer sweeps
    driver.open_preset("three-inputs")
    workspace = driver.workspace
    panel = workspace.panel

    driver.click(panel.input_canvas, panel.input_canvas.get_cell_center(2, 2))
    assert driver.snapshot.input_pattern.values == (1, 1, 1, 1, -1, -1, -1, -1, 0)

    for mode, clamped_count in ((InputMode.START, 0), (InputMode.CLAMP, 8), (InputMode.BIAS, 0)):
        driver.click(panel.mode_buttons[mode])
        assert driver.snapshot.input_mode is mode
        assert workspace.viewport.diagram.clamped.sum() == clamped_count

    driver.pause()
    wait_for_background_work(driver)
    _, *fractions = driver.snapshot.persistence_results.curves.T
    np.testing.assert_array_equal([line.yData for line in panel.lines], 100 * np.array(fractions))


def test_mixing_panel_plots_mixing_times_and_schedules(driver, monkeypatch):
    max_mixing_sweeps = 100
    monkeypatch.setattr(mixing, "MAX_MIXING_SWEEPS", max_mixing_sweeps)
    monkeypatch.setattr(mixing, "UPDATES_PER_SCHEDULE", 40)
    monkeypatch.setattr(mixing, "_SEEDS_PER_SCHEDULE", 1)
    driver.open_preset("three-inputs")
    driver.pause()

    panel = driver.open_panel("mixing")
    wait_for_background_work(driver)

    results = driver.snapshot.mixing_results
    _, _, mixing_times = results.mixing_times.T
    assert mixing_times[0] == 1
    assert mixing_times[-1] == max_mixing_sweeps
    np.testing.assert_allclose(10**panel.mixing_line.yData, mixing_times)
    np.testing.assert_array_equal([line.yData for line in panel.schedule_lines], results.schedule_divergences)
