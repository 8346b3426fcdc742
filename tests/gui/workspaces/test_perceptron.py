from PySide6.QtCore import QPointF, Qt

from engine.models.perceptron.geometry import compute_boundary_segment
from gui.workspaces.perceptron.diagram import Parameter
from tests.support.workspace_helpers import get_column_texts, run_until_paused

HANDLE_DISTANCE = 0.55
CHECK_BOX_POSITION = QPointF(8, 8)
# The truth table's columns. A hidden layer inserts two before them.
OUTPUT_COLUMN = 3
RESULT_COLUMN = 5
AND_OUTPUTS = ["0", "0", "0", "1"]
OR_OUTPUTS = ["0", "1", "1", "1"]
XOR_OUTPUTS = ["0", "1", "1", "0"]


def drag_in_plane(driver, start, end):
    plane = driver.workspace.input_plane
    driver.drag(plane, plane.map_to_point(*start), plane.map_to_point(*end))


def test_editing_boundary_and_threshold_updates_truth_table(driver):
    driver.open_preset("perceptron")
    table = driver.workspace.panel.table
    for handle_index, destination in enumerate([(0.1, 1.4), (1.4, 0.1)]):
        handles = compute_boundary_segment(driver.snapshot.truth_table.neurons[0], HANDLE_DISTANCE)
        drag_in_plane(driver, handles[handle_index], destination)
    drag_in_plane(driver, (0.5, 0.5), (0.75, 0.75))
    assert driver.query_simulation(lambda simulation: simulation.is_solved)
    assert get_column_texts(table, OUTPUT_COLUMN) == AND_OUTPUTS

    drag_in_plane(driver, (0.75, 0.75), (0.25, 0.25))
    assert get_column_texts(table, OUTPUT_COLUMN) == OR_OUTPUTS
    assert get_column_texts(table, RESULT_COLUMN) == ["right", "wrong", "wrong", "right"]
    driver.undo()
    assert get_column_texts(table, OUTPUT_COLUMN) == AND_OUTPUTS

    diagram = driver.workspace.diagram
    threshold_position = diagram.get_element_position(Parameter(0, "threshold"))
    driver.click(diagram, threshold_position)
    driver.enter_text("-1")
    driver.drag(diagram, threshold_position, threshold_position - QPointF(0, 25))  # 50 pixels per unit
    assert driver.query_simulation(lambda simulation: simulation.truth_table.neurons[0].threshold) == -0.5

    driver.press_key(Qt.Key.Key_Space)
    run_until_paused(driver)
    assert get_column_texts(table, OUTPUT_COLUMN) == AND_OUTPUTS


def test_xor_is_explained_and_solved_with_hidden_layer(driver):
    driver.open_preset("perceptron-xor")
    inspector = driver.workspace.inspector
    panel = driver.workspace.panel
    driver.set_full_speed()
    driver.wait_until(lambda: "goes round" in panel.heading_label.text())
    assert "Both cannot hold" in panel.explanation_label.text()

    driver.pause()
    driver.click(inspector.hidden_layer_checkbox, CHECK_BOX_POSITION)
    gate_by_neuron = {"Hidden neuron h₁": "nand", "Hidden neuron h₂": "or", "Output neuron y": "and"}
    for neuron_name, gate in gate_by_neuron.items():
        driver.select_option(inspector.neuron_combo_box, neuron_name)
        driver.click(inspector.gate_buttons[gate])
    assert get_column_texts(panel.table, OUTPUT_COLUMN + 2) == XOR_OUTPUTS
    assert panel.heading_label.text() == "Every row is right"

    diagram = driver.workspace.diagram
    assert diagram.get_element_name(Parameter(0, "w1")) == "from x₁ to h₁"
    assert diagram.get_element_name(Parameter(2, "w2")) == "from h₂ to y"
