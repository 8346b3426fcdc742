"""The panels that run experiments: annealing, temperature scans and hysteresis."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest

from engine.models.ising.scan import ERROR_COLUMNS, MEAN_COLUMNS, SIZE_COLUMN
from tests.gui.workspaces.ising.helpers import enter_temperature, get_spin_position
from tests.support.reference_models import compute_reference_energy, create_lattice_network, run_scan


def drag_handle_up(driver, plot, handle, distance):
    """Drag a pyqtgraph item by `distance` pixels, slowly enough for pyqtgraph to recognize a drag."""
    window = driver.window.windowHandle()
    start = plot.mapTo(driver.window, plot.mapFromScene(handle.scenePos()))
    end = start - QPoint(0, distance)
    QTest.mouseMove(window, start)
    QTest.mousePress(window, Qt.MouseButton.LeftButton, pos=start)
    for position in ((start + end) / 2, end):
        driver.wait(0.05)
        QTest.mouseMove(window, position)
    QTest.mouseRelease(window, Qt.MouseButton.LeftButton, pos=end)
    driver.wait_until_idle()


def test_annealing_uses_edited_schedule_and_loads_best_state(driver):
    driver.open_preset("spin-glass")
    panel = driver.workspace.panel
    default_schedule = driver.snapshot.annealing_schedule
    driver.type_into(panel.sweep_count_field, "300")
    drag_handle_up(driver, panel.plot, panel.knot_handles[2], distance=15)
    schedule = driver.snapshot.annealing_schedule
    assert schedule.sweep_count == 300
    assert schedule.knots[2] > 1.5 * default_schedule.knots[2]

    driver.set_full_speed()
    driver.click(panel.start_button)
    driver.wait_until(lambda: driver.snapshot.anneal_sweep_index is None)
    assert driver.snapshot.temperature == pytest.approx(schedule.knots[-1])

    enter_temperature(driver, "9")
    driver.click(panel.load_best_button)
    energy = driver.query_simulation(
        lambda simulation: compute_reference_energy(simulation.network, simulation.network.state)
    )
    assert driver.snapshot.best_energy == pytest.approx(energy)
    assert energy / driver.snapshot.layout.spin_count < -1.1

    driver.click(panel.default_button)
    assert driver.snapshot.annealing_schedule == default_schedule


def test_max_cut_shows_cut_weight_and_search_finds_optimum(driver):
    optimal_cut = 49
    driver.open_preset("max-cut")
    panel = driver.open_panel("annealing")
    driver.click(driver.workspace.viewport, get_spin_position(driver, 9))
    diagram = driver.snapshot.rendering
    is_cut = diagram.state[diagram.edges].prod(axis=1) < 0
    expected_cut = -diagram.weights[is_cut].sum()
    assert driver.workspace.inspector.observables_card.cut_label.text() == f"Cut  {expected_cut:.0f}"

    driver.click(panel.search_button)
    driver.wait_until(lambda: driver.snapshot.best_cut == optimal_cut)
    driver.wait_until_idle()
    driver.click(panel.load_best_button)
    assert driver.snapshot.cut == optimal_cut
    assert panel.best_label.text() == f"Best cut  {optimal_cut}"


def test_scan_plots_engine_results_and_click_sets_temperature(driver):
    workspace = driver.workspace
    assert not workspace.tabs.isTabVisible(list(workspace.panel_types).index("scan"))
    driver.open_preset("find-tc")
    panel = driver.open_panel("scan")
    driver.type_into(panel.config_fields["sweeps"], "2000")
    driver.type_into(panel.config_fields["count"], "6")
    driver.type_into(panel.sizes_field, "8, 16")
    driver.click(panel.start_button)
    driver.wait_until(lambda: driver.snapshot.experiment_results.scan_progress is None)
    driver.wait_until_idle()

    scan = run_scan(create_lattice_network(4, 4), 0, first=1.8, last=2.8, count=6, sizes=(8, 16), sweeps=2000)
    expected_points = scan.points[scan.points[:, SIZE_COLUMN] == 16]
    _, size_16_series = panel.series
    for observable_index, series in enumerate(size_16_series):
        expected_means = expected_points[:, MEAN_COLUMNS][:, observable_index]
        expected_errors = expected_points[:, ERROR_COLUMNS][:, observable_index]
        np.testing.assert_allclose(series.scatter.getData()[1], expected_means)
        np.testing.assert_allclose(series.error_bars.opts["height"], 2 * expected_errors)
    _, exact_specific_heats = size_16_series[2].exact_line.getData()
    assert exact_specific_heats.max() == pytest.approx(1.552, abs=0.002)
    displayed_critical_temperature = float(panel.result_label.text().split()[2])
    expected_critical_temperature = scan.estimate_critical_temperature().temperature
    assert displayed_critical_temperature == pytest.approx(expected_critical_temperature, abs=0.001)

    plot = panel.plots[4]
    driver.click(plot.viewport(), plot.mapFromScene(plot.plotItem.vb.mapViewToScene(QPointF(2.3, 0.5))))
    assert driver.snapshot.temperature == pytest.approx(2.3, abs=0.02)

    driver.type_into(panel.sizes_field, "eight")
    error_message = driver.error_messages.pop()
    assert "whole numbers" in error_message
    assert "“eight”" in error_message


def test_hysteresis_plots_loop_and_stop_resets_field(driver):
    driver.open_preset("hysteresis")
    panel = driver.open_panel("hysteresis")
    driver.click(panel.start_button)
    driver.set_full_speed()
    driver.wait_until(lambda: driver.snapshot.experiment_results.hysteresis_loop)
    driver.click(panel.stop_button)

    area = driver.query_simulation(lambda simulation: simulation.experiment_runner.hysteresis_loop.area)
    assert area > 1
    assert panel.area_label.text() == f"Loop area  {area:.3g}"
    assert driver.snapshot.field == 0
    _, magnetizations = panel.previous_cycle_line.getData()
    assert np.ptp(magnetizations) > 1.9
