"""Editing an Ising model in the viewport with the mouse and keyboard."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor

from engine.core.vartype import Vartype
from engine.models.ising.model import WeightPattern
from gui import theme
from tests.gui.workspaces.ising.helpers import (
    CHECKBOX_INDICATOR,
    get_bond_position,
    get_clamp_mask,
    get_spin_position,
    get_state,
    get_weights,
)
from tests.support.driver import RIGHT_BUTTON


def test_dragging_bond_changes_weight_in_one_undo_step(driver):
    driver.set_full_speed()
    start = get_bond_position(driver, 8)
    path = [start + QPointF(0, offset) for offset in range(0, 500, 50)]
    driver.drag(driver.workspace.viewport, *path)
    assert get_weights(driver)[8] == -14
    for _ in range(20):
        driver.select_tool("Step")
        state = driver.snapshot.rendering.state
        assert state[8] == -state[9]

    driver.undo()
    assert get_weights(driver)[8] == 1
    driver.redo()
    assert get_weights(driver)[8] == -14


@pytest.mark.parametrize("weight_text", ["999", "-0.0001", "0.123456789"])
def test_typing_on_selected_bond_sets_exact_weight(driver, weight_text):
    workspace = driver.workspace
    driver.click(workspace.viewport, get_bond_position(driver, 26))
    driver.enter_text(weight_text)
    assert get_weights(driver)[26] == float(weight_text)
    assert workspace.inspector.selection_card.weight_slider.number_edit.text() == weight_text
    assert workspace.viewport.hasFocus()
    weight_field = workspace.tool_controller.weight_field
    assert weight_field.isHidden()
    assert weight_field.height() < 40


def test_click_flips_spin_and_clamp_tool_fixes_it(driver):
    viewport = driver.workspace.viewport
    driver.pause()
    initial_state = get_state(driver)
    position = get_spin_position(driver, 5)
    driver.click(viewport, position)
    assert np.flatnonzero(get_state(driver) != initial_state).tolist() == [5]
    actual_color = viewport.grab().toImage().pixelColor((position + QPointF(14, 8)).toPoint())
    expected_color = theme.current.down if initial_state[5] > 0 else theme.current.up
    assert actual_color == QColor(expected_color)

    driver.select_tool("Pin")
    driver.click(viewport, position)
    assert np.flatnonzero(get_clamp_mask(driver)).tolist() == [5]
    for _ in range(15):
        driver.select_tool("Step")
        assert get_state(driver)[5] == -initial_state[5]
    driver.click(viewport, position)
    assert not get_clamp_mask(driver).any()


def test_brushes_paint_weights_spins_and_clamps_while_running(driver):
    lattice_shape = (64, 96)
    driver.open_preset("equal-weights")
    viewport = driver.workspace.viewport
    inspector = driver.workspace.inspector
    stroke = [QPointF(*viewport.to_screen(np.array([column, 20]))) for column in (10, 30, 50)]

    driver.select_tool("Weights")
    driver.type_into(inspector.brush_weight_slider.number_edit, "-2")
    driver.drag(viewport, *stroke)
    weights = get_weights(driver).reshape(2, *lattice_shape)
    assert (weights[:, 19:22, 10:50] == -2).all()
    assert (weights[:, 30:] == 1).all()
    np.testing.assert_array_equal(driver.snapshot.rendering.weights, weights.mean(axis=0))
    driver.undo()
    assert (get_weights(driver) == 1).all()

    driver.select_tool("Down")
    driver.click(inspector.clamp_painted_checkbox, CHECKBOX_INDICATOR)
    driver.drag(viewport, *stroke)
    driver.select_tool("Step")
    assert (get_state(driver).reshape(lattice_shape)[20, 10:50] == -1).all()
    assert get_clamp_mask(driver).reshape(lattice_shape)[20, 10:50].all()

    driver.select_tool("Pin")
    driver.drag(viewport, *stroke, button=RIGHT_BUTTON)
    assert not get_clamp_mask(driver).any()

    driver.click(inspector.model_card.fill_buttons[WeightPattern.GAUSSIAN])
    assert get_weights(driver).std() == pytest.approx(1, abs=0.05)


def test_graph_can_be_built_edited_and_converted_while_running(driver):
    driver.open_preset("three-atoms")
    viewport = driver.workspace.viewport
    inspector = driver.workspace.inspector
    driver.select_tool("Build")
    driver.click(viewport, get_spin_position(driver, 1) + QPointF(0, 85))
    driver.drag(viewport, *(get_spin_position(driver, spin_index) for spin_index in (3, 1, 0)))
    assert driver.snapshot.layout.edges.tolist() == [[0, 1], [1, 2], [3, 0]]

    driver.select_tool("Edit")
    destination = get_spin_position(driver, 3) + QPointF(120, 0)
    driver.drag(viewport, get_spin_position(driver, 3), destination)
    assert (get_spin_position(driver, 3) - destination).manhattanLength() < 2

    driver.click(viewport, destination)
    driver.type_into(inspector.selection_card.name_field, "<b>D")
    driver.type_into(inspector.selection_card.bias_slider.number_edit, "12.5")
    driver.click(viewport, get_spin_position(driver, 1))
    driver.press_key(Qt.Key.Key_Delete)
    assert driver.snapshot.layout.names == ("A", "C", "<b>D")
    assert driver.snapshot.layout.edges.tolist() == [[2, 0]]
    assert driver.snapshot.rendering.fields.tolist() == [0, 0, 12.5]
    assert driver.frame.is_playing

    driver.wait_until(lambda: driver.snapshot.comparison)
    expected_probabilities = driver.snapshot.comparison.exact.probabilities
    driver.click(inspector.model_card.advanced_section.header_button)
    driver.select_option(inspector.model_card.vartype_combo, "0 and 1")
    assert driver.snapshot.vartype is Vartype.BINARY
    assert set(driver.snapshot.rendering.state) <= {0, 1}
    np.testing.assert_allclose(driver.snapshot.comparison.exact.probabilities, expected_probabilities)
