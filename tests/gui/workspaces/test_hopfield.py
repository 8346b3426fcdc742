import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF

from engine.models.hopfield.capacity import HEBB_CAPACITY
from engine.models.hopfield.memories import LearningRule

# Polylines, in the coordinates of the 24 x 24 network of the preset "hopfield-draw".
HEAD_OUTLINE = [
    (11.5 + 10 * np.cos(angle), 11.5 + 10 * np.sin(angle)) for angle in np.linspace(0, 2 * np.pi, 13)
]
FACE_STROKES = {  # the first name checks that labels do not interpret markup
    "<b>happy": [[(6, 9), (8, 7), (10, 9)], [(13, 9), (15, 7), (17, 9)], [(6, 14), (11.5, 19), (17, 14)]],
    "sad": [[(6, 10), (10, 6)], [(13, 6), (17, 10)], [(7, 18), (11.5, 13), (16, 18)]],
    "sleepy": [[(5, 11), (10, 11)], [(13, 11), (18, 11)], [(7, 16), (16, 16)]],
    "amazed": [[(8, 5), (8, 11)], [(15, 5), (15, 11)], [(9, 14), (14, 14), (14, 19), (9, 19), (9, 14)]],
}


def draw_and_store_faces(driver):
    workspace = driver.workspace
    for name, strokes in FACE_STROKES.items():
        driver.click(workspace.inspector.erase_all_button)
        for stroke in (HEAD_OUTLINE, *strokes):
            points = workspace.viewport.to_screen(np.array(stroke, float))
            driver.drag(workspace.viewport, *(QPointF(*point) for point in points))
        driver.type_into(workspace.pattern_list.name_edit, name)


def select_memory(driver, index):
    tiles = driver.workspace.pattern_list.tiles
    driver.click(tiles.viewport(), tiles.get_tile_rect(index).center())


def run_recall(driver):
    """Click Recall, and return the heading of the result."""
    driver.click(driver.workspace.inspector.recall_button)
    driver.wait_until(lambda: not driver.frame.is_playing)
    driver.wait_until_idle()
    return driver.workspace.pattern_list.result_label.text()


def assert_recall_panel_matches_state(driver):
    panel = driver.workspace.panel
    energy = driver.query_simulation(lambda simulation: simulation.network.compute_energy())
    assert panel.energy_line.yData[-1] == pytest.approx(energy)
    assert panel.energy_line.yData[-1] < panel.energy_line.yData[0]
    final_overlaps = [line.yData[-1] for line in panel.overlap_lines[: len(FACE_STROKES)]]
    assert final_overlaps == driver.snapshot.overlaps.tolist()


def test_drawn_faces_are_recalled_by_the_default_rule_but_not_by_hebb_rule(driver):
    driver.open_preset("hopfield-draw")
    driver.set_full_speed()
    inspector = driver.workspace.inspector
    pattern_list = driver.workspace.pattern_list
    draw_and_store_faces(driver)

    for index, name in enumerate(FACE_STROKES):
        select_memory(driver, index)
        driver.click(inspector.erase_half_buttons["left"] if index % 2 else inspector.corrupt_button)
        assert driver.snapshot.overlaps[index] < 0.9
        assert run_recall(driver) == f"Recalled: {name}"
    assert_recall_panel_matches_state(driver)

    driver.type_into(inspector.noise_field, "100")
    driver.click(inspector.corrupt_button)
    assert run_recall(driver) == "Inverted: amazed"

    driver.select_option(inspector.rule_combo, "Hebb")
    select_memory(driver, 1)
    assert run_recall(driver) == "Not stable: sad"

    driver.click(pattern_list.forget_button)
    assert driver.snapshot.memories.names == ("<b>happy", "sleepy", "amazed")
    driver.undo()
    assert pattern_list.tiles.tile_count == len(FACE_STROKES)


def test_capacity_panel_plots_the_experiment_and_the_theory(driver):
    driver.open_preset("hopfield-capacity")
    driver.wait_until(lambda: driver.snapshot.capacity)
    driver.wait_until_idle()
    panel = driver.workspace.panel

    driver.type_into(panel.spin_count_field, "60")
    driver.wait_until(lambda: driver.snapshot.capacity.progress == 1)
    driver.wait_until_idle()

    assert driver.snapshot.capacity.config.spin_count == 60
    loads, near_rates, _ = driver.snapshot.capacity.curves[LearningRule.HEBB].T
    np.testing.assert_array_equal(panel.recall_lines[LearningRule.HEBB].getData(), [loads, 100 * near_rates])
    assert panel.theory_lines[LearningRule.HEBB].xData[0] == HEBB_CAPACITY


def test_matrix_panel_shows_the_weights_and_follows_a_dropped_image(driver, tmp_path):
    def get_weights():
        return driver.query_simulation(lambda simulation: simulation.export_arrays()["weights"])

    driver.open_preset("hopfield-capacity")  # 10 x 10 spins
    panel = driver.open_panel("matrix")
    np.testing.assert_array_equal(panel.weights, get_weights())
    driver.click(panel.row_canvas, panel.row_canvas.get_cell_center(3, 2))
    assert panel.selected_spin == 23

    image_path = tmp_path / "diagonal.png"
    Image.fromarray(np.uint8(np.eye(10) * 255)).save(image_path)
    assert driver.workspace.handle_dropped_files([image_path])
    driver.wait_until_idle()
    np.testing.assert_array_equal(driver.snapshot.memories.patterns[-1] > 0, np.eye(10).ravel())
    np.testing.assert_array_equal(panel.weights, get_weights())


def test_synchronous_updates_report_a_cycle(driver, tmp_path):
    scene_path = tmp_path / "pair.toml"
    scene_path.write_text(
        'playing = false\n[model]\nkind = "hopfield"\nsize = [2, 1]\nmemories = [{picture = "+-"}]'
    )
    driver.open_file(scene_path)

    driver.select_option(driver.workspace.inspector.update_mode_combo, "All at once")

    assert driver.workspace.pattern_list.result_label.text() == "A cycle of two states"
