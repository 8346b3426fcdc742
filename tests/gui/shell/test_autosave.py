"""Autosave, and recovery after a crash."""

import os
import subprocess
import sys

import numpy as np
import pytest

from engine.scenes.files import load_scene
from gui.shell import autosave
from tests.conftest import ROOT
from tests.gui.helpers import close_window, type_first_bond_weight

# Importing the driver replaces SPINDREAM_HOME, which this window must share with the test.
TRAINING_WINDOW_SCRIPT = """
import os
home = os.environ["SPINDREAM_HOME"]
from tests.support.driver import start_driver
os.environ["SPINDREAM_HOME"] = home

from PySide6.QtWidgets import QApplication
from gui.shell import application, autosave

autosave.EDIT_DELAY_SECONDS = 0.3
driver = start_driver(application.create_window(QApplication()), preset="three-images")
from engine.scenes.rbm.state import RBMState
driver.workspace.change_setting(RBMState.settings, "epoch_count", 1_000_000)
driver.click(driver.workspace.inspector.train_button)
driver.wait(60)
"""


@pytest.fixture(autouse=True)
def _short_autosave_delays(monkeypatch):
    monkeypatch.setattr(autosave, "EDIT_DELAY_SECONDS", 0.02)
    monkeypatch.setattr(autosave, "THROTTLE_FACTOR", 0)


def list_autosaves(home):
    return list(home.glob("autosave/*/*.spindream"))


def list_autosave_directory(home):
    """Return the names of all slots and lock files."""
    return [path.name for path in (home / "autosave").iterdir()]


def load_autosaved_simulations(home):
    return [load_scene(path).simulation for path in list_autosaves(home)]


def test_scene_of_window_killed_during_training_is_recovered(driver, answer, home, tmp_path):
    def has_autosaved_training_progress():
        assert process.poll() is None, "the training window exited early"
        driver.wait(0.1)
        simulations = load_autosaved_simulations(home)
        return any(simulation.training_run.progress.update_count > 0 for simulation in simulations)

    window = driver.window
    with subprocess.Popen(
        [sys.executable, "-c", TRAINING_WINDOW_SCRIPT], cwd=ROOT, env=os.environ
    ) as process:
        try:
            driver.pause()
            driver.wait_until(has_autosaved_training_progress)
            window.file_menu.autosave.offer_recovery()
            assert not window.notices.banners  # because the other process still holds the lock
        finally:
            process.kill()

    [autosave_path] = list_autosaves(home)
    expected_weights = load_scene(autosave_path).simulation.rbm.weights
    window.file_menu.autosave.offer_recovery()
    assert "“three-images”" in driver.read_notice("recovery", "Recover")
    np.testing.assert_array_equal(driver.snapshot.parameters.weights, expected_weights)
    assert driver.workspace.inspector.train_button.text() == "Go on"
    assert len(driver.snapshot.training_set) == 3
    assert driver.frame.is_modified
    assert list_autosaves(home) == [autosave_path]
    assert not window.notices.banners

    answer(tmp_path / "recovered")
    driver.trigger_menu_action("Save as")
    assert list_autosave_directory(home) == []


def test_autosave_tracks_edits_and_is_deleted_when_changes_are_discarded(driver, answer, home):
    def wait_for_autosaved_weight(expected_weight):
        def load_weights():
            return [simulation.network.weights[0] for simulation in load_autosaved_simulations(home)]

        driver.wait_until(lambda: load_weights() == [expected_weight])

    for weight in (5, 7):
        type_first_bond_weight(driver, weight)
        wait_for_autosaved_weight(weight)

    answer("Discard")
    driver.open_preset("star")
    assert list_autosaves(home) == []

    type_first_bond_weight(driver, 3)
    driver.wait_until(lambda: list_autosaves(home))
    answer("Discard")
    close_window(driver)
    assert list_autosave_directory(home) == []


def test_autosaves_are_offered_newest_first_and_corrupt_one_remains_until_discarded(driver, home):
    (home / "autosave" / "3-empty").mkdir(parents=True)
    for name in ("1-old", "2-new"):
        slot_directory = home / "autosave" / name
        slot_directory.mkdir()
        (slot_directory / f"{name}.spindream").write_text("not an archive")

    driver.window.file_menu.autosave.offer_recovery()
    assert "2-new" in driver.read_notice("recovery", "Recover")
    assert "is damaged" in driver.error_messages.pop()
    assert "2-new" in driver.read_notice("recovery", "Discard")
    assert "1-old" in driver.read_notice("recovery", "Close")
    close_window(driver)
    assert list_autosave_directory(home) == ["1-old"]


def test_unwritable_state_directory_is_reported_once(driver, home):
    home.write_text("a file, so that the directory cannot be created")
    driver.window.file_menu.autosave.offer_recovery()
    for weight in (5, 7):
        type_first_bond_weight(driver, weight)
        driver.wait_until(lambda: driver.error_messages)
        driver.wait(0.1)
        driver.wait_until_idle()

    assert len(driver.error_messages) == 1
    assert "Autosave is not working" in driver.error_messages.pop()
    assert driver.snapshot.rendering.weights.max() == 7
