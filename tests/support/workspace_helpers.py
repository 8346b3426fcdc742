"""Queries and actions that the perceptron, playground and landscape workspace tests share."""


def get_column_texts(table, column):
    return [table.get_model_index(row, column).data() for row in range(table.cell_model.rowCount())]


def get_hint(driver):
    return driver.window.hint_banner.message_label.text()


def run_until_paused(driver):
    """Run a scene that is playing at full speed, until it pauses itself."""
    driver.set_full_speed()
    driver.wait_until(lambda: not driver.frame.is_playing)
    driver.wait_until_idle()
