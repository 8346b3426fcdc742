"""The behavior that all workspaces inherit."""

import numpy as np
import pytest
from PySide6.QtTest import QTest

from engine.scenes.registry import SIMULATION_KINDS
from gui.workspaces import get_workspace_class
from tests.gui.helpers import block_worker
from tests.support.driver import LEFT_BUTTON

# Users' settings files contain these names.
STORED_SETTINGS_NAMES = {
    "spins": "SpinWorkspace",
    "necker": "NeckerWorkspace",
    "hopfield": "HopfieldWorkspace",
    "boltzmann": "BoltzmannWorkspace",
    "rbm": "RbmWorkspace",
    "deep": "DeepWorkspace",
    "perceptron": "PerceptronWorkspace",
    "feedforward": "PlaygroundWorkspace",
    "landscape": "LandscapeWorkspace",
}


def test_settings_names_match_stored_settings(qapp):
    actual_names = {kind: get_workspace_class(kind).settings_name for kind in SIMULATION_KINDS}
    assert actual_names == STORED_SETTINGS_NAMES


def test_controls_are_disabled_until_first_frame(driver):
    with block_worker(driver):
        driver.show_preset("draw")
        driver.wait(0.02)
        train_button = driver.workspace.inspector.train_button
        QTest.mouseClick(train_button, LEFT_BUTTON)
        assert not train_button.isEnabled()
    assert driver.workspace.isEnabled()
    assert driver.workspace.viewport.hasFocus()


@pytest.mark.parametrize("preset", ["draw", "face-map"])
def test_images_dropped_before_first_frame_are_previewed(driver, preset, tmp_path):
    path = tmp_path / "images.npy"
    np.save(path, np.stack([np.eye(32)] * 3))
    driver.show_preset(preset)
    assert driver.workspace.handle_dropped_files([path])
    driver.wait_until_idle()
    assert len(driver.preview.dataset.images) == 3
    driver.preview.reject()


def test_each_panel_opens_at_its_own_height(driver):
    driver.open_preset("three-atoms")
    driver.open_panel("terms")
    terms_height = driver.workspace.tabs.height()
    driver.open_panel("exact")
    assert driver.workspace.tabs.height() > 1.3 * terms_height
