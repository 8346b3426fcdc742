"""Painting an RBM's visible layer and editing its hidden units."""

import numpy as np
from PySide6.QtCore import QPoint

from engine.scenes.rbm.state import RBMMode
from gui.workspaces.rbm.planes_panel import Layer
from tests.gui.workspaces.rbm.helpers import click_tile, collect_snapshots
from tests.support.driver import RIGHT_BUTTON

CHECKBOX_INDICATOR = QPoint(8, 8)  # the middle of a wide checkbox is not clickable


def test_click_paints_only_the_pixel_under_the_pointer(driver, tmp_path):
    scene_path = tmp_path / "tiny.toml"
    scene_path.write_text('[model]\nkind = "rbm"\nsize = [3, 2]\n')
    driver.open_file(scene_path)
    canvas = driver.workspace.viewport.visible_canvas
    driver.draw([[(2.3, -0.3)]])
    assert driver.snapshot.canvas.tolist() == [[0, 0, 1], [0, 0, 0]]

    screenshot = canvas.grab().toImage()
    intensities = np.zeros((2, 3), int)
    for row, column in np.ndindex(intensities.shape):
        position = canvas.get_cell_center(column + 0.2, row).toPoint()
        intensities[row, column] = screenshot.pixelColor(position).red()
    assert intensities.tolist() == [[0, 0, 255], [0, 0, 0]]

    driver.draw([[(2, 0)]], RIGHT_BUTTON)
    assert not driver.snapshot.canvas.any()


def test_brushes_clamp_and_unclamp_pixels_for_completion(driver):
    driver.open_preset("trained-faces")
    samples_panel = driver.open_panel("dreams")
    driver.wait_until(lambda: samples_panel.tiles.tile_count == 16)
    driver.draw([[(10, 22), (21, 22)]])
    assert driver.snapshot.mode is RBMMode.COMPLETE
    driver.select_tool("Off")
    driver.draw([[(10, 26), (21, 26)]])
    driver.select_tool("Unknown")
    driver.draw([[(21, 20), (21, 28)]])
    for snapshot in collect_snapshots(driver, 6):
        assert snapshot.visible_states[22, 10:19].all()
        assert not snapshot.visible_states[26, 10:19].any()
        assert not snapshot.known_mask[:, 21].any()
        assert not snapshot.known_mask[:18].any()

    completion = driver.snapshot.completion
    distinct_samples = {sample.tobytes() for sample in completion.samples}
    assert len(distinct_samples) == 8
    assert samples_panel.tiles.tile_count == 8
    assert not completion.std[driver.snapshot.known_mask].any()
    assert completion.std.max() > 0.4

    detail_canvas = driver.workspace.viewport.detail_canvas
    assert detail_canvas.image.allGray()
    driver.click(driver.workspace.inspector.mode_card.uncertainty_checkbox, CHECKBOX_INDICATOR)
    assert not detail_canvas.image.allGray()


def test_hidden_units_can_be_clamped_painted_added_and_removed(driver):
    driver.open_preset("wired-face")
    workspace = driver.workspace
    unit_card = workspace.inspector.unit_card
    planes_panel = workspace.panel
    driver.set_full_speed()
    driver.click(planes_panel, planes_panel.get_unit_position(Layer.HIDDEN, 3))
    assert workspace.selected_unit == 3
    _, bond_weights = planes_panel.list_bonds()
    assert sorted(bond_weights) == [-7, -7, 7, 7]
    driver.select_option(unit_card.clamp_combo, "Clamped on")
    for snapshot in collect_snapshots(driver, 10)[1:]:
        assert snapshot.hidden_states[3]

    click_tile(driver, workspace.viewport.weight_tiles, 1)
    driver.select_tool("Weights")
    driver.draw([[(5, 5), (6, 5), (6, 6), (5, 6)]], RIGHT_BUTTON, workspace.viewport.detail_canvas)
    assert not driver.snapshot.parameters.weights[:, 1].any()
    erased_regions = [snapshot.visible_states[5:7, 5:7] for snapshot in collect_snapshots(driver, 20)[1:]]
    assert np.mean(erased_regions) < 0.1

    driver.click(unit_card.add_button)
    driver.draw([[(0, 0)]])
    assert workspace.selected_unit == 5
    assert driver.snapshot.parameters.weights[0, 5] == 5
    driver.click(unit_card.remove_button)
    assert len(driver.snapshot.hidden_states) == 5
