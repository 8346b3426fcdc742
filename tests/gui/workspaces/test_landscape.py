import numpy as np
from PySide6.QtCore import Qt

from engine.models.landscape.settings import DescentMethod
from tests.support.workspace_helpers import get_hint, run_until_paused

RESIZE_DELAY_SECONDS = 0.06


def get_status_text(driver):
    return driver.workspace.inspector.status_labels[DescentMethod.GRADIENT_DESCENT].text()


def test_click_starts_trajectory_and_restarts_improve_on_it(driver):
    driver.open_preset("local-minima")
    workspace = driver.workspace
    driver.wait(RESIZE_DELAY_SECONDS)
    start_position = (-1.2, 1)
    driver.click(workspace.map_view, workspace.map_view.map_to_point(*start_position))
    run_until_paused(driver)

    path = driver.query_simulation(lambda simulation: simulation.batches[-1].path[:, 0])
    losses = path[:, 2]
    _, plotted_losses = workspace.panel.lines["Plain descent"].getData()
    np.testing.assert_allclose(path[0, :2], start_position, atol=0.02)
    np.testing.assert_array_equal(plotted_losses, losses)
    assert get_status_text(driver) == "stuck"

    driver.click(workspace.inspector.search_button)
    run_until_paused(driver)
    assert driver.query_simulation(lambda simulation: simulation.lowest_loss) < losses[-1] - 0.3


def test_divergence_pauses_with_hint_until_learning_rate_is_lowered(driver):
    driver.open_preset("too-fast")
    run_until_paused(driver)
    assert "1.1 is too high" in get_hint(driver)
    assert "only below 1." in get_hint(driver)
    assert "x = 8.9161" in driver.workspace.panel.steps_label.text()

    driver.type_into(driver.workspace.inspector.controls["rate"].number_edit, "0.4")
    driver.press_key(Qt.Key.Key_Space)
    run_until_paused(driver)
    assert get_status_text(driver).startswith("flag")
    assert "too high" not in get_hint(driver)
