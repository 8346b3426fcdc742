"""Solutions to the challenges of the built-in lessons, as mouse and keyboard input.

`SOLUTIONS` maps the title of a step to a function that receives the GUI driver.
"""

from PySide6.QtCore import QPoint

from gui.workspaces.ising.viewport import HitTarget

# The strokes of each labeled face, as lists of (column, row) points.
FACE_DRAWINGS = {
    "happy": [[(10, 9), (10, 12)], [(21, 9), (21, 12)], [(7, 18), (12, 24), (19, 24), (24, 18)]],
    "sad": [[(7, 11), (12, 8)], [(19, 8), (24, 11)], [(7, 26), (12, 19), (19, 19), (24, 26)]],
    "flat": [[(6, 6), (12, 6)], [(19, 6), (25, 6)], [(15, 10), (15, 16)], [(5, 22), (26, 22)]],
}


def click_controls(driver, *control_ids):
    """Click each control near its left edge, where a check box has its indicator."""
    for control_id in control_ids:
        control = driver.find_control(control_id)
        driver.click(getattr(control, "check_box", control), QPoint(8, control.height() // 2))


def enter_value(driver, control_id, value):
    control = driver.find_control(control_id)
    driver.type_into(getattr(control, "number_edit", control), str(value))


def _wait_for_metrics(driver, condition):
    driver.wait_until(lambda: condition(driver.frame.report.metrics))
    driver.wait_until_idle()


def _click_tile(driver, tiles, tile_index):
    driver.click(tiles.viewport(), tiles.get_tile_rect(tile_index).center())


def _get_spin_position(driver, spin_index):
    return driver.workspace.viewport.get_target_position(HitTarget("spin", spin_index))


def _draw_sketch(driver, *strokes):
    """Clear the canvas and draw strokes whose coordinates are fractions of its side length."""
    click_controls(driver, "clear")
    side_length = len(driver.snapshot.input_state.canvas)
    driver.draw([[(side_length * x, side_length * y) for x, y in stroke] for stroke in strokes])


def _flip_fourth_spin(driver):
    driver.click(driver.workspace.viewport, _get_spin_position(driver, 3))


def _set_weight_and_field(driver):
    bond_midpoint = (_get_spin_position(driver, 1) + _get_spin_position(driver, 2)) / 2
    driver.click(driver.workspace.viewport, bond_midpoint)
    driver.enter_text("-60")
    assert driver.frame.report == ({"likeliest": "↑↓↑ or ↓↑↓", "pinned": 0}, False)
    enter_value(driver, "field", 10)


def _paint_stripe_weights(driver):
    click_controls(driver, "weights")
    driver.draw([[(1, 0)]])
    enter_value(driver, "brush weight", -5)
    driver.draw([[(2, 0)]])


def _draw_and_train_faces(driver):
    training_set_strip = driver.workspace.training_set_strip
    for image_index, (label, strokes) in enumerate(FACE_DRAWINGS.items()):
        driver.draw(strokes)
        click_controls(driver, "add to pictures")
        _click_tile(driver, training_set_strip.tiles, image_index)
        enter_value(driver, "label", label)
        click_controls(driver, "clear")
    click_controls(driver, "train")


def _mask_canvas_row(driver):
    click_controls(driver, "unknown")
    enter_value(driver, "brush size", 5)
    driver.draw([[(0, 13), (31, 13)]])


def _add_two_layers(driver):
    for layer_count in (2, 3):
        click_controls(driver, "add a layer")
        driver.wait_until(lambda expected=layer_count: len(driver.snapshot.models.stack) == expected)
        _wait_for_metrics(driver, lambda metrics: not metrics["training"])


def _repeat_fast_cooling(driver):
    driver.set_full_speed()
    for _ in range(40):
        click_controls(driver, "cool fast")
        driver.wait_until(lambda: driver.snapshot.anneal_sweep_index is None)
        if driver.snapshot.percept == "impossible":
            return


def _recall_from_inverted_cue(driver):
    enter_value(driver, "the per cent of the atoms to flip", 90)
    driver.set_full_speed()
    click_controls(driver, "flip at random", "recall")


def _train_encoder(driver):
    enter_value(driver, "hidden atoms", 2)
    driver.set_full_speed()
    click_controls(driver, "learn")


def _paint_hidden_unit(driver):
    _click_tile(driver, driver.workspace.viewport.weight_tiles, 3)
    click_controls(driver, "weights")
    driver.draw([[(1, 1)]])


def _set_nand_weights(driver):
    enter_value(driver, "weight w1", -1)
    enter_value(driver, "weight w2", -1)
    enter_value(driver, "threshold", -1.5)


def _set_xor_threshold(driver):
    driver.select_option(driver.find_control("the neuron to change"), "Output neuron y")
    enter_value(driver, "threshold", 1.5)


def _remove_two_units(driver):
    for _ in range(2):
        driver.click(driver.workspace.network_view.unit_steppers[0].decrement_button)
    driver.set_full_speed()


def _step_with_large_rate(driver):
    enter_value(driver, "learning rate", 0.5)
    click_controls(driver, "step")


def _run_restarts(driver):
    driver.set_full_speed()
    click_controls(driver, "many restarts")


def _train_with_l2_penalty(driver):
    driver.set_full_speed()
    click_controls(driver, "l2 penalty", "play")


def _set_critical_temperature(driver):
    def is_scan_finished():
        if driver.query_simulation(lambda simulation: simulation.experiment_runner.is_scanning):
            driver.wait(0.1)  # frequent queries would slow the worker down
            return False
        return True

    click_controls(driver, "scan")
    driver.wait_until(is_scan_finished)
    driver.wait_until_idle()
    enter_value(driver, "temperature", round(driver.frame.report.metrics["measured_tc"], 3))


def _close_hysteresis_loop(driver):
    driver.set_full_speed()
    click_controls(driver, "sweep the field")
    _wait_for_metrics(driver, lambda metrics: metrics["loop_area"])
    assert not driver.frame.report.is_solved
    enter_value(driver, "temperature", 4)


def _set_low_temperature(driver):
    enter_value(driver, "temperature", 0.4)
    driver.set_full_speed()


def _start_annealing(driver):
    click_controls(driver, "anneal")


SOLUTIONS = {
    "Energy": _flip_fourth_spin,
    "Choosing the odds": _set_weight_and_field,
    "Stripes": _paint_stripe_weights,
    "Your own drawings": _draw_and_train_faces,
    "Completion": _mask_canvas_row,
    "Codes of codes": _add_two_layers,
    "Anomalies": lambda driver: _draw_sketch(driver, [(0.1, 0.1), (0.9, 0.9)], [(0.9, 0.1), (0.1, 0.9)]),
    "A hasty conclusion": _repeat_fast_cooling,
    "False memories": _recall_from_inverted_cue,
    "Three ways to give an input": lambda driver: click_controls(driver, "bias"),
    "Inventing a code": _train_encoder,
    "A product of experts": _paint_hidden_unit,
    "To see is to explain": lambda driver: _draw_sketch(driver, [(0.25, 0.25), (0.72, 0.25), (0.45, 0.85)]),
    "Wire a gate": _set_nand_weights,
    "Two lines will": _set_xor_threshold,
    "Lines make a ring": _remove_two_units,
    "The size of a step": _step_with_large_rate,
    "Stuck in a hollow": _run_restarts,
    "Keeping it simple": _train_with_l2_penalty,
    "Find the critical temperature": _set_critical_temperature,
    "Hysteresis": _close_hysteresis_loop,
    "No way to please everyone": _set_low_temperature,
    "Max-Cut": _start_annealing,
}
