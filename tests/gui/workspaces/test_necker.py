from engine.models.necker.model import Percept
from tests.support.driver import RIGHT_BUTTON

MAX_HARMONY = 16
MAX_QUENCH_COUNT = 60


def test_quench_can_freeze_an_impossible_figure(driver):
    driver.open_preset("necker-cube")
    driver.set_full_speed()
    workspace = driver.workspace

    for _ in range(MAX_QUENCH_COUNT):
        driver.click(workspace.inspector.quench_button)
        driver.wait_until(lambda: driver.snapshot.anneal_sweep_index is None)
        if workspace.percept_label.text() == "An impossible figure":
            break

    assert workspace.cube_view.percept is Percept.IMPOSSIBLE
    assert driver.snapshot.harmony < MAX_HARMONY


def test_percept_reverses_when_warm_and_follows_a_clamped_corner(driver):
    driver.open_preset("necker-cube")
    driver.set_full_speed()
    workspace = driver.workspace
    cube_view = workspace.cube_view

    driver.click(workspace.inspector.warm_button)
    driver.wait_until(lambda: driver.snapshot.reversal_count > 5)

    driver.type_into(workspace.inspector.temperature_slider.number_edit, "0.5")
    corner_position = cube_view.get_corner_position(0)
    driver.click(cube_view, corner_position)  # clamps it as near
    driver.wait_until(lambda: workspace.percept_label.text() == "A cube seen from above")
    driver.click(cube_view, corner_position)  # clamps it as far
    driver.wait_until(lambda: workspace.percept_label.text() == "A cube seen from below")
    driver.click(cube_view, corner_position, RIGHT_BUTTON)
    driver.pause()
    assert not cube_view.clamped_corners.any()

    harmony = -driver.query_simulation(lambda simulation: simulation.network.compute_energy())
    assert workspace.panel.harmony_line.yData[-1] == harmony
    assert workspace.inspector.harmony_label.text() == f"Harmony  {harmony:g}"
