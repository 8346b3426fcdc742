"""Mouse input in edge cases of the workspaces' views and controls."""

from PySide6.QtCore import QPoint, QPointF

from engine.models.ising.layouts import LatticeShape
from engine.scenes.ising.topology_edits import ResizeLattice

CHECK_BOX_INDICATOR = QPoint(7, 8)


def test_check_box_passes_its_new_state_to_callback(driver):
    driver.open_preset("three-bars")
    inspector = driver.workspace.inspector
    was_centered = driver.snapshot.config.centered
    driver.click(inspector.config_section.header_button)
    driver.click(inspector.centering_checkbox, CHECK_BOX_INDICATOR)
    assert driver.snapshot.config.centered == (not was_centered)


def test_click_on_truth_table_column_that_is_about_to_be_removed(driver):
    driver.open_preset("perceptron-xor")
    driver.pause()
    workspace = driver.workspace
    single_layer_snapshot = driver.snapshot
    driver.click(workspace.hidden_layer_checkbox, CHECK_BOX_INDICATOR)
    table = workspace.panel.table
    stale_column_count = table.cell_model.columnCount()

    workspace.snapshot = single_layer_snapshot  # as when the panel is one frame behind
    table.clicked.emit(table.get_model_index(2, stale_column_count - 1))
    assert workspace.selected_row == 2
    assert table.cell_model.columnCount() < stale_column_count


def test_click_beyond_end_of_folded_chain_hits_nothing(driver):
    driver.open_preset("equal-weights")
    driver.window.session.apply_edit(ResizeLattice(700, 1, True, 1, LatticeShape.CHAIN))
    driver.wait_until_idle()
    viewport = driver.workspace.viewport
    viewport.zoom(100)
    viewport.pan(QPointF(-1e5, -1e5))
    driver.wait_until(lambda: viewport.diagram and len(viewport.diagram.spin_indices) == 0)

    assert viewport.find_target_at(QPointF(5, 5)) is None
    driver.click(viewport, QPointF(5, 5))


def test_dragging_on_code_map_fixes_code_until_user_draws(driver):
    driver.open_preset("digit-map")
    panel = driver.workspace.panel
    driver.wait_until(lambda: panel.neighbor_tiles.tile_count > 0 and panel.plot.isVisible())
    assert 0.7 < panel.plot.width() / panel.plot.height() < 1.5

    driver.drag(panel.plot.viewport(), QPoint(150, 100), QPoint(200, 120))
    assert driver.snapshot.input_state.fixed_code
    driver.draw([[(10, 10), (20, 20)]])
    assert not driver.snapshot.input_state.fixed_code

    # The map replaces the layer stack in the viewport only while its panel is open.
    driver.open_panel("code")
    assert driver.workspace.viewport.layer_stack.isVisible()
    assert panel.plot.isHidden()
