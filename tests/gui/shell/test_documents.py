"""Opening and saving scenes, and the confirmation of unsaved changes."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QPushButton

from engine.runtime.edits import SetValue
from engine.scenes import presets
from engine.scenes.files import load_scene, save_scene
from engine.scenes.ising.state import IsingState
from gui.importing.preview import ImportPreviewDialog
from tests.conftest import ROOT
from tests.gui.helpers import type_first_bond_weight

GRAPH_CASES_DIRECTORY = ROOT / "tests" / "cases" / "graphs"
CONTROL = Qt.KeyboardModifier.ControlModifier


def create_choice_response(button_prefix, expected_question=""):
    """Return a response for the `answer` fixture, which clicks the button that starts with `button_prefix`."""

    def click_button(dialog):
        question = dialog.findChild(QLabel).text()
        [button] = [
            button for button in dialog.findChildren(QPushButton) if button.text().startswith(button_prefix)
        ]
        QTest.mouseClick(button, Qt.MouseButton.LeftButton)
        assert expected_question in question  # after the click, so that a failure leaves no dialog open

    return click_button


def wait_for_dialogs(driver):
    driver.wait_until(lambda: QApplication.activeModalWidget() is None)
    driver.wait_until_idle()
    driver.wait_until_idle()  # for the commands that the dialog's callback has posted


def get_weights(driver):
    return driver.query_simulation(lambda simulation: simulation.network.weights.tolist())


def test_unsaved_changes_can_be_kept_saved_and_reopened(driver, answer, tmp_path):
    path = tmp_path / "saved.spindream"
    type_first_bond_weight(driver, 999)
    answer("Cancel", "Cancel")
    driver.open_file(presets.find_scene("star"))
    driver.window.close()
    assert driver.window.isVisible()
    assert driver.snapshot.layout.spin_count == 24

    answer("Save", path.with_suffix(""))
    driver.open_preset("star")
    assert load_scene(path).simulation.network.weights[0] == 999

    answer(path)
    driver.window.activateWindow()
    driver.wait_until_idle()
    driver.press_key(Qt.Key.Key_O, CONTROL)
    assert driver.snapshot.rendering.weights.max() == 999
    assert not driver.window.isWindowModified()
    driver.window.close()
    assert not driver.window.isVisible()


def test_failed_save_cancels_closing(driver, answer, tmp_path):
    type_first_bond_weight(driver, 999)
    driver.window.documents.source_path = tmp_path / "missing" / "saved.spindream"
    answer("Save")
    driver.window.close()
    driver.wait_until_idle()
    assert "cannot be written" in driver.error_messages.pop()
    assert driver.window.isVisible()
    assert driver.frame.is_modified


def test_corrupt_file_shows_plain_text_error_and_leaves_scene_unchanged(driver, answer, tmp_path):
    type_first_bond_weight(driver, 999)
    path = tmp_path / "<b>bad.spindream"
    path.write_text("not an archive")
    driver.open_file(path)

    error_message = driver.error_messages.pop()
    banner = driver.window.error_banner
    assert "<b>bad.spindream: is damaged" in error_message
    assert banner.isVisible()
    assert banner.message_label.text() == error_message
    assert banner.message_label.textFormat() == Qt.TextFormat.PlainText
    assert driver.snapshot.rendering.weights.max() == 999
    assert driver.frame.is_playing


def test_training_marks_scene_modified_only_if_long_or_scene_was_saved(driver, answer, tmp_path):
    def set_tiny_training_budget(runner):
        runner.discardable_seconds = 1e-9

    driver.open_preset("circles")
    driver.pause()
    driver.press_key(Qt.Key.Key_Period)
    assert not driver.frame.is_modified

    driver.window.session.post(set_tiny_training_budget)
    driver.press_key(Qt.Key.Key_Period)
    assert driver.frame.is_modified

    answer(tmp_path / "saved")
    driver.trigger_menu_action("Save as")
    assert not driver.frame.is_modified

    driver.window.activateWindow()
    driver.open_file(tmp_path / "saved.spindream")
    assert not driver.frame.is_modified
    driver.press_key(Qt.Key.Key_Period)
    assert driver.frame.is_modified


def test_save_prompts_only_if_file_changed_on_disk(driver, answer, tmp_path):
    path = tmp_path / "shared.spindream"
    copy_path = tmp_path / "copy.spindream"

    def save_externally(temperature):
        scene = load_scene(presets.find_scene("star"))
        scene.simulation.temperature = temperature
        save_scene(path, scene)

    def save_in_window(temperature):
        """Return the temperature that `path` contains afterwards."""
        driver.window.session.apply_edit(SetValue(IsingState.temperature, temperature))
        driver.window.activateWindow()
        driver.wait_until_idle()
        driver.press_key(Qt.Key.Key_S, CONTROL)
        wait_for_dialogs(driver)
        return load_scene(path).simulation.temperature

    save_externally(1)
    driver.open_file(path)
    assert save_in_window(2) == 2
    assert save_in_window(3) == 3

    save_externally(4)
    answer(create_choice_response("Cancel", "shared.spindream has changed on disk"))
    assert save_in_window(5) == 4
    answer(create_choice_response("Replace"))
    assert save_in_window(6) == 6

    save_externally(7)
    answer(create_choice_response("Keep both"), copy_path)
    assert save_in_window(8) == 7
    assert load_scene(copy_path).simulation.temperature == 8


def test_ambiguous_graph_file_prompts_for_interpretation_and_reports_format(driver, answer):
    path = GRAPH_CASES_DIRECTORY / "qubo_mqlib.txt"
    answer(create_choice_response("Cancel", "qubo_mqlib.txt, line 4: atom 1 is bonded to itself"))
    driver.drop_files(path)
    wait_for_dialogs(driver)
    assert driver.window.documents.source_path == presets.find_scene(presets.DEFAULT_PRESET)

    answer(create_choice_response("MQLib"))
    driver.drop_files(path)
    wait_for_dialogs(driver)
    assert "Read as MQLib QUBO: 4 atoms (0/1, counted from 1 in the file" in driver.read_notice("read")
    assert get_weights(driver) == [8, -5, 2, 6]


def test_notice_reopens_graph_file_in_another_format(driver):
    driver.drop_files(GRAPH_CASES_DIRECTORY / "dimacs.col")
    assert set(get_weights(driver)) == {1}

    [menu] = [button.menu() for button in driver.window.notices.findChildren(QPushButton) if button.menu()]
    [action] = [action for action in menu.actions() if action.text().startswith("Gset")]
    menu.popup(driver.window.pos())
    QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(action).center())
    driver.wait_until_idle()
    assert set(get_weights(driver)) == {-1}
    assert "Read as Gset" in driver.read_notice("read")


@pytest.mark.parametrize("file_name", ["images.npz", "images.csv"])
def test_data_file_opened_as_scene_shows_import_preview(driver, answer, tmp_path, file_name):
    images = np.random.default_rng(0).integers(0, 2, (5, 4, 4))
    np.savez(tmp_path / "images.npz", images=images)
    np.savetxt(tmp_path / "images.csv", images.reshape(5, 16), fmt="%d", delimiter=",")
    answer(tmp_path / file_name)
    driver.trigger_menu_action("Open scene")
    np.testing.assert_array_equal(driver.preview.dataset.images, images)
    driver.accept_preview()
    assert driver.query_simulation(lambda simulation: len(simulation.training_set)) == 5


def test_square_table_can_be_opened_as_image(driver, answer, tmp_path):
    np.savetxt(tmp_path / "image.csv", np.eye(7), fmt="%d", delimiter=",")
    answer(create_choice_response("Images"))
    driver.open_file(tmp_path / "image.csv")
    driver.wait_until(lambda: driver.window.findChild(ImportPreviewDialog))
    np.testing.assert_array_equal(driver.preview.dataset.images[0], np.eye(7))


def test_edge_list_dropped_on_rbm_opens_as_network(driver, tmp_path):
    path = tmp_path / "bonds.txt"
    path.write_text("0 1 0.5\n1 2 -1\n")
    driver.open_preset("draw")
    driver.drop_files(path)
    assert driver.snapshot.rendering.weights.tolist() == [0.5, -1]
