import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from engine.models.mlp.model import Activation
from engine.models.playground.settings import DataSource
from gui.workspaces.playground.network_layout import NetworkElement
from tests.support.driver import RIGHT_BUTTON
from tests.support.workspace_helpers import get_column_texts, get_hint, run_until_paused

CHECK_BOX_POSITION = QPointF(8, 8)
PRODUCT_FEATURE = NetworkElement(layer_index=0, unit_index=4)  # x1 * x2


def get_network(driver):
    return driver.query_simulation(lambda simulation: simulation.network.copy())


def get_update_count(driver):
    return driver.query_simulation(lambda simulation: simulation.training_run.trainer.update_count)


def select_data_source(driver, source):
    driver.click(driver.workspace.inspector.data_card.source_buttons[source])


def wait_for_loss_surface(driver):
    """Open the loss surface panel, and return its height map once it is rendered."""
    map_view = driver.open_panel("path").map_view
    driver.wait_until(lambda: map_view.height_map and driver.frame.is_idle)
    return map_view.height_map


def test_network_is_reshaped_edited_and_inspected_in_diagram(driver):
    driver.open_preset("circles")
    driver.pause()
    workspace = driver.workspace
    network_view = workspace.network_view
    driver.click(workspace.inspector.layer_stepper.increment_button)
    driver.click(network_view.unit_steppers[1].decrement_button)
    driver.click(network_view, network_view.get_element_position(PRODUCT_FEATURE))
    driver.select_option(workspace.inspector.controls["activation"], "ReLU")
    network = get_network(driver)
    assert network.layer_sizes == (3, 5, 4, 1)
    assert network.activation_functions[1] is Activation.RELU

    weight_position = network_view.get_element_position(
        NetworkElement(layer_index=3, unit_index=0, source_index=1)
    )
    driver.click(network_view, weight_position)
    driver.enter_text("2.5")
    driver.drag(network_view, weight_position, weight_position + QPointF(0, 50))  # 50 pixels per unit
    table = driver.open_panel("weights").table
    driver.click(table.viewport(), table.visualRect(table.get_model_index(3, 1)).center())
    driver.enter_text("-7")
    driver.wait_until_idle()
    first_layer, _, output_layer = get_network(driver).get_layers()
    assert output_layer.weights[1, 0] == 1.5
    assert first_layer.weights[2, 1] == -7
    assert get_column_texts(table, 1)[3] == "−7"

    hovered_unit = NetworkElement(layer_index=1, unit_index=1)
    QTest.mouseMove(network_view, network_view.get_element_position(hovered_unit).toPoint())
    driver.wait_until_idle()
    x1, x2 = np.moveaxis(workspace.map_view.region.create_grid(72, 72), -1, 0)
    features = np.dstack([x1, x2, x1 * x2])
    expected = np.maximum(0, features @ first_layer.weights[:, 1] + first_layer.biases[1])
    np.testing.assert_allclose(driver.snapshot.evaluation.unit_image, expected / expected.max(), atol=1e-5)


def test_epoch_limit_pauses_and_displays_match_engine_scores(driver):
    driver.open_preset("spirals")
    driver.pause()
    transport = driver.window.transport
    driver.click(transport.widgetForAction(transport.reset_action))
    inspector = driver.workspace.inspector
    driver.click(inspector.stopping_section.header_button)
    driver.type_into(inspector.controls["epochs"].number_edit, "5")
    driver.press_key(Qt.Key.Key_Space)
    run_until_paused(driver)
    assert driver.snapshot.epoch == 5
    assert driver.frame.is_idle
    assert "after 5 epochs" in get_hint(driver)

    scores = driver.query_simulation(lambda simulation: simulation.scores)
    assert [label.text() for label in inspector.score_card.score_labels] == [
        f"{scores.training_loss:.4f}",
        f"{scores.test_loss:.4f}",
        f"{scores.training_accuracy:.1%}",
        f"{scores.test_accuracy:.1%}",
    ]
    last_plotted_values = [line.getData()[1][-1] for line in driver.workspace.panel.lines]
    assert last_plotted_values == pytest.approx(np.multiply(scores, (1, 1, 100, 100)))
    height_map = wait_for_loss_surface(driver)
    assert height_map.min_height < scores.training_loss + 0.01 < height_map.max_height


def test_clicked_points_are_learned_and_color_the_map(driver):
    driver.open_preset("circles")
    map_view = driver.workspace.map_view
    select_data_source(driver, DataSource.POINTS)
    assert "nothing to learn" in get_hint(driver)

    for tool, position in {"Blue": (-1, 1), "Orange": (1, -1), "Green": (1, 1)}.items():
        driver.select_tool(tool)
        driver.click(map_view, map_view.map_to_point(*position))
    driver.click(map_view, map_view.map_to_point(1, 1), RIGHT_BUTTON)
    inputs = driver.query_simulation(lambda simulation: simulation.dataset.inputs)
    np.testing.assert_allclose(inputs, [[-1, 1], [1, -1]], atol=0.02)

    driver.set_full_speed()
    driver.wait_until(lambda: driver.snapshot.evaluation.scores.training_loss < 0.01)
    image = map_view.grab().toImage()
    top_left_color = image.pixelColor(map_view.map_to_point(-1.3, 1.3).toPoint())
    bottom_right_color = image.pixelColor(map_view.map_to_point(1.3, -1.3).toPoint())
    assert top_left_color.blue() > top_left_color.red() + 20
    assert bottom_right_color.red() > bottom_right_color.blue() + 20


def test_table_button_opens_and_trains_on_file(driver, answer, tmp_path):
    # One class name contains markup, which must be displayed as plain text.
    rows = [f"{index},{index % 7},{index % 3},{'<b>big' if index > 20 else 'small'}" for index in range(40)]
    path = tmp_path / "sizes.csv"
    path.write_text("\n".join(["a,b,c,size", *rows]))
    driver.open_preset("circles")
    answer(path)
    select_data_source(driver, DataSource.TABLE)
    assert driver.workspace.inspector.source_label.text() == "sizes.csv: 40 examples"

    driver.set_full_speed()
    driver.wait_until(lambda: driver.snapshot.evaluation.scores.training_accuracy == 1)
    assert driver.snapshot.problem.layer_sizes == (3, 5, 1)
    driver.window.grab()  # an exception during painting fails the test


def test_slow_motion_steps_through_phases_of_one_update(driver):
    driver.open_preset("xor")
    driver.select_tool("Slow motion")
    driver.pause()
    initial_update_count = get_update_count(driver)
    hidden_backward_phase = 4
    hint_prefix_by_phase = {}
    for _ in range(6):
        trace = driver.snapshot.trace
        hint_prefix_by_phase[trace.phase] = get_hint(driver).split(":")[0]
        if trace.phase == hidden_backward_phase:
            displayed_error = get_column_texts(driver.workspace.panel.table, 2)[-1].replace("−", "-")
            assert float(displayed_error) == pytest.approx(trace.errors[1][2], rel=5e-3)
        driver.window.grab()  # an exception during painting fails the test
        driver.press_key(Qt.Key.Key_Period)
    assert hint_prefix_by_phase == {
        0: "Forward",
        1: "Forward",
        2: "Forward",
        3: "Back",
        4: "Back",
        5: "Update",
    }
    assert get_update_count(driver) == initial_update_count + 1

    driver.select_tool("Slow motion")
    assert driver.frame.speed == 60
    assert driver.snapshot.trace is None


def test_overfitting_is_reported_and_early_stopping_reverts_it(driver):
    driver.open_preset("overfitting")
    driver.set_full_speed()
    driver.wait_until(lambda: get_hint(driver).startswith("Overfitting"))
    driver.click(driver.workspace.inspector.controls["patience"].check_box, CHECK_BOX_POSITION)
    run_until_paused(driver)
    assert get_hint(driver).startswith("Stopped early")
    assert driver.snapshot.evaluation.scores.test_loss < 0.3


def test_divergence_pauses_with_hint_and_finite_displays(driver):
    driver.open_preset("spirals")
    inspector = driver.workspace.inspector
    driver.click(inspector.optimizer_section.header_button)
    driver.select_option(inspector.controls["method"], "Plain descent")
    driver.select_option(inspector.controls["activation"], "linear")
    driver.type_into(inspector.controls["rate"].number_edit, "900")
    run_until_paused(driver)
    assert "900 is too high" in get_hint(driver)
    assert np.isfinite(get_network(driver).get_parameter_vector()).all()
    assert np.isfinite(wait_for_loss_surface(driver).max_height)
