"""The Ising inspector's controls, and the workspace's playback and warnings."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication

from engine.models.ising.samplers import SamplerKind
from engine.scenes.ising.rendering import SHADE_COUNT, Diagram, Raster
from tests.gui.workspaces.ising.helpers import (
    CHECKBOX_INDICATOR,
    enter_temperature,
    get_spin_position,
    get_state,
)


def scroll_at_center(widget, step_count):
    position = QPointF(widget.rect().center())
    event = QWheelEvent(
        position,
        position,
        QPoint(),
        QPoint(0, 120 * step_count),
        Qt.MouseButton.NoButton,
        Qt.KeyboardModifier.NoModifier,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(widget, event)


def test_default_scene_runs_and_single_step_updates_energy(driver):
    initial_state = driver.snapshot.rendering.state
    driver.wait_until(lambda: (driver.snapshot.rendering.state != initial_state).any())
    driver.pause()
    sweep_count = driver.snapshot.sweep_count
    driver.select_tool("Step")
    assert driver.snapshot.sweep_count == sweep_count + 1

    energy = driver.query_simulation(lambda simulation: simulation.network.compute_energy())
    energy_text = driver.workspace.inspector.observables_card.energy_label.text()
    assert energy_text.replace("−", "-") == f"Energy  {energy:.6g}"
    _, energies_per_spin = driver.workspace.panel.energy_line.getData()
    assert energies_per_spin[-1] == pytest.approx(driver.snapshot.energy / 24)


def test_reset_is_reproducible_per_seed_and_undoable(driver):
    def reset_and_step():
        driver.select_tool("Reset")
        driver.select_tool("Step")
        return get_state(driver).tolist()

    driver.pause()
    expected_state = reset_and_step()
    assert reset_and_step() == expected_state
    driver.type_into(driver.window.status_bar.seed_edit, "7")
    assert reset_and_step() != expected_state
    driver.undo()
    assert get_state(driver).tolist() == expected_state


def test_invalid_temperature_is_rejected(driver):
    inspector = driver.workspace.inspector
    for invalid_text in ("warm", "-1", "nan", "1,000"):
        enter_temperature(driver, invalid_text)
        assert driver.snapshot.temperature == 1.8
        assert inspector.temperature_slider.number_edit.text() == "1.8"
        assert f"“{invalid_text}” is not a number from 0" in driver.window.error_banner.message_label.text()

    enter_temperature(driver, "2,5")
    driver.type_into(inspector.field_slider.number_edit, "-0.25")
    assert driver.snapshot.temperature == 2.5
    assert driver.snapshot.field == -0.25


@pytest.mark.usefixtures("answer")  # fails the test if a dialog opens
def test_largest_lattice_renders_as_raster_until_zoomed_in(driver):
    viewport = driver.workspace.viewport
    model_card = driver.workspace.inspector.model_card
    driver.click(model_card.advanced_section.header_button)
    for side_length in (2, 4096):
        for size_field in model_card.size_fields[:2]:
            driver.type_into(size_field, str(side_length))
        assert driver.snapshot.layout.spin_count == side_length**2
    driver.click(model_card.periodic_checkbox, CHECKBOX_INDICATOR)
    assert driver.snapshot.layout.periodic
    raster = driver.snapshot.rendering
    assert isinstance(raster, Raster)
    assert raster.shades.shape[0] < 1.2 * viewport.height()

    scroll_at_center(viewport, step_count=26)
    driver.pause()
    diagram = driver.snapshot.rendering
    assert isinstance(diagram, Diagram)
    assert len(diagram.spin_indices) < 200
    np.testing.assert_array_equal(diagram.state, get_state(driver)[diagram.spin_indices])


def test_every_lattice_shape_supports_painting_and_flipping(driver):
    viewport = driver.workspace.viewport
    inspector = driver.workspace.inspector
    driver.pause()
    driver.click(inspector.model_card.advanced_section.header_button)
    for shape_name in ("Triangular", "Honeycomb", "Cubic", "Chain"):
        driver.select_option(inspector.model_card.shape_combo, shape_name)
        assert driver.snapshot.layout.shape == shape_name.lower()
        if shape_name == "Cubic":
            slider = inspector.layer_slider.slider
            driver.click(slider, QPoint(slider.width() - 1, 5))
            assert driver.snapshot.rendering.spin_indices.tolist() == list(range(18, 27))
        spin_index = int(driver.snapshot.rendering.spin_indices[4])
        driver.select_tool("Down")
        driver.click(viewport, get_spin_position(driver, spin_index))
        assert driver.snapshot.rendering.state[4] == -1
        driver.select_tool("Edit")
        driver.click(viewport, get_spin_position(driver, spin_index))
        assert get_state(driver)[spin_index] == 1


def test_flipped_cluster_is_highlighted_until_disabled(driver):
    driver.open_preset("cluster-flips")
    driver.pause()
    while not driver.snapshot.cluster_size:
        driver.select_tool("Step")
    cluster_mask = driver.query_simulation(lambda simulation: simulation.sampler.cluster_mask.copy())
    highlight_mask = driver.snapshot.rendering.shades.ravel() >= 2 * SHADE_COUNT
    np.testing.assert_array_equal(highlight_mask, cluster_mask)

    driver.click(driver.workspace.inspector.observables_card.cluster_checkbox)
    assert driver.snapshot.rendering.shades.max() < SHADE_COUNT


@pytest.mark.parametrize(
    ("button_name", "expected_sampler"),
    [("tempering_button", SamplerKind.TEMPERING), ("raise_temperature_button", SamplerKind.GIBBS)],
)
def test_mixing_warning_offers_working_remedies(driver, button_name, expected_sampler):
    driver.open_preset("three-atoms")
    workspace = driver.workspace
    driver.set_full_speed()
    enter_temperature(driver, "1")
    driver.wait_until(workspace.mixing_banner.isVisible)

    driver.click(getattr(workspace, button_name))
    driver.wait_until(lambda: driver.snapshot.comparison.sample_count > 300_000)
    assert driver.snapshot.sampler_kind is expected_sampler
    assert driver.snapshot.comparison.total_variation < 0.01
    assert not workspace.mixing_banner.isVisible()
