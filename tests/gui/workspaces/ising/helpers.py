"""Queries that the Ising workspace tests share."""

from PySide6.QtCore import QPoint

from gui.workspaces.ising.viewport import HitTarget

CHECKBOX_INDICATOR = QPoint(8, 8)  # the middle of a wide checkbox is not clickable


def get_spin_position(driver, spin_index):
    return driver.workspace.viewport.get_target_position(HitTarget("spin", spin_index))


def get_bond_position(driver, bond_index):
    return driver.workspace.viewport.get_target_position(HitTarget("bond", bond_index))


def get_state(driver):
    return driver.query_simulation(lambda simulation: simulation.network.state.copy())


def get_weights(driver):
    return driver.query_simulation(lambda simulation: simulation.network.weights.copy())


def get_clamp_mask(driver):
    return driver.query_simulation(lambda simulation: simulation.network.clamped.copy())


def enter_temperature(driver, temperature_text):
    driver.type_into(driver.workspace.inspector.temperature_slider.number_edit, temperature_text)
