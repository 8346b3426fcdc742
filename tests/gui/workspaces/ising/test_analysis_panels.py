"""The panels that explain the current model: exact distribution, slow motion and energy terms."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from tests.gui.workspaces.ising.helpers import enter_temperature, get_spin_position
from tests.support.reference_models import enumerate_distribution


def test_exact_table_matches_samples_tracks_edits_and_loads_states(driver):
    driver.open_preset("three-atoms")
    panel = driver.workspace.panel
    driver.set_full_speed()
    driver.wait_until(lambda: driver.snapshot.comparison.sample_count > 200_000)
    driver.pause()
    assert driver.snapshot.comparison.total_variation < 0.01
    *exact_cells, frequency_cell = panel.table.format_cells(0)
    assert exact_cells == ["−149", "4.437", "32.1%"]
    assert float(frequency_cell.removesuffix("%")) == pytest.approx(32.1, abs=1)

    enter_temperature(driver, "50")
    driver.select_tool("Pin")
    driver.click(driver.workspace.viewport, get_spin_position(driver, 0))
    _, probabilities = driver.query_simulation(
        lambda simulation: enumerate_distribution(simulation.network, 50)
    )
    np.testing.assert_allclose(driver.snapshot.comparison.exact.probabilities, np.sort(probabilities)[::-1])
    assert "All 4 states     0 visits" in panel.summary_label.text()

    driver.click(panel.table.viewport(), panel.table.get_column_rect(3).center())
    assert driver.snapshot.energy == 149
    assert driver.snapshot.comparison.current_rank == 3


def test_exact_panel_truncates_table_and_shows_histogram_for_24_spins(driver):
    def has_enough_samples():
        comparison = driver.snapshot.comparison
        return comparison is not None and comparison.sample_count > 1_500_000

    panel = driver.open_panel("exact")
    driver.set_full_speed()
    driver.wait_until(has_enough_samples)
    driver.pause()
    assert "likeliest 4,096 of 16,777,216" in panel.summary_label.text()
    assert panel.histogram_plot.isVisible()
    _, frequencies = panel.sampled_histogram.getData()
    _, probabilities = panel.exact_histogram.getData()
    np.testing.assert_allclose(frequencies, probabilities, atol=0.01)


def test_slow_motion_shows_sampler_values_and_steps_back(driver):
    step_count = 5
    panel = driver.open_panel("slow-motion")
    assert driver.frame.speed == pytest.approx(1 / 24)
    driver.click(panel.next_button)
    first_update = driver.snapshot.last_update
    first_state = driver.snapshot.rendering.state

    for _ in range(step_count):
        driver.click(panel.next_button)
        update = driver.query_simulation(lambda simulation: simulation.update_history[-1].trace)
        assert f"{update.up_probability:.4f}" in panel.outcome_label.text()
        assert f"{update.uniform_draw:.4f}" in panel.outcome_label.text()
        assert panel.probability_marker.getData()[1].tolist() == [update.up_probability]
        assert panel.random_draw_marker.getData()[1].tolist() == [update.uniform_draw]
        assert f"<b>{update.energy_difference:.4g}</b>".replace("-", "−") in panel.local_field_label.text()

    for _ in range(step_count):
        driver.click(panel.back_button)
    assert driver.snapshot.last_update is first_update
    np.testing.assert_array_equal(driver.snapshot.rendering.state, first_state)
    driver.open_panel("history")
    assert driver.frame.speed == 3


def test_energy_terms_are_listed_and_highlighted_on_hover(driver):
    driver.open_preset("star")
    viewport = driver.workspace.viewport
    energy_label = driver.workspace.inspector.observables_card.energy_label
    assert [(term.name, term.energy) for term in driver.workspace.panel.terms] == [
        ("centre – west", -99),
        ("centre – east", -50),
        ("centre – north", -1),
        ("centre – south", 1),
    ]

    driver.open_panel("history")
    image_before_hover = viewport.grab().toImage()
    QTest.mouseMove(driver.window.windowHandle(), energy_label.mapTo(driver.window, QPoint(20, 5)))
    assert viewport.show_bond_energies
    assert viewport.show_frustration
    assert viewport.grab().toImage() != image_before_hover

    driver.click(viewport, get_spin_position(driver, 3))
    assert energy_label.text() == "Energy  −151"
