"""Actions that the deep network workspace tests share."""

import numpy as np


def draw_sketch(driver, strokes):
    """Replace the canvas's contents with `strokes`, whose coordinates are in [0, 1]."""
    driver.click(driver.workspace.viewport.clear_button)
    side_length = len(driver.snapshot.input_state.canvas)
    driver.draw([(np.array(stroke) * side_length).tolist() for stroke in strokes])


def open_analysis_panel(driver, name):
    """Open a panel, and return it once it displays the result of its background analysis."""

    def has_result():
        snapshot = driver.snapshot
        return snapshot.panel == name and snapshot.analysis is not None and not snapshot.is_analyzing

    panel = driver.open_panel(name)
    driver.wait_until(has_result)
    driver.wait_until_idle()
    return panel
