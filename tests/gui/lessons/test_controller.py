"""Navigation, saved progress and restrictions, using the example lesson from docs/lessons.md."""

import re
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QPlainTextEdit

from engine.scenes import presets
from gui.memory import destroy_widget
from gui.shell.application import create_window
from tests.support.driver import start_driver
from tests.support.solutions import click_controls, enter_value

Key = Qt.Key
CONTROL = Qt.KeyboardModifier.ControlModifier

MANUAL_PATH = Path(__file__).parents[3] / "docs/lessons.md"
[EXAMPLE_LESSON] = re.findall(r"```toml\n(.*?)```", MANUAL_PATH.read_text("utf-8"), re.DOTALL)

# The second step has a misspelled control id and an invalid formula.
RESTRICTED_LESSON = r"""
[[steps]]
title = "<b>A"
scene = "one-image"
lock = ["train", "play", "reset"]
hide = ["draw", "health panel"]

[[steps]]
title = "B"
point = "trian"
formula = '\frac{'
"""


@pytest.fixture
def lesson_path(tmp_path):
    path = tmp_path / "two atoms.toml"
    path.write_text(EXAMPLE_LESSON, "utf-8")
    return path


@pytest.fixture
def controller(driver, answer, lesson_path):
    """The controller, with the example lesson open. `answer` fails the test on an unexpected dialog."""
    driver.drop_files(lesson_path)
    return driver.window.lesson_controller


def set_weight(driver, weight):
    enter_value(driver, "all weights", weight)
    click_controls(driver, "equal")


def get_weight(driver):
    return driver.query_simulation(lambda simulation: simulation.network.weights[0])


def close_window(driver):
    driver.window.close()
    driver.wait_until(lambda: not driver.window.isVisible())


def test_example_lesson_runs_to_completion(driver, controller):
    # Step 1 has a live formula, a hidden control and a highlighted control.
    driver.pause()
    [formula] = controller.page.formulas
    expected_suffix = f"= {driver.snapshot.energy:g}".replace("-", "−")
    driver.wait_until(lambda: formula.plain_text.endswith(expected_suffix))
    assert formula.is_typeset
    assert not driver.find_control("field")
    [outline] = controller.workspace_cache.overlay.outlines
    slider = driver.find_control("temperature")
    assert outline.center() == slider.mapTo(driver.window, slider.rect().center())

    # Step 2 sets and locks the temperature, and has a challenge.
    driver.press_key(Key.Key_Right)
    assert driver.snapshot.temperature == 1
    assert not driver.find_control("temperature").isEnabled()
    challenge_box = controller.page.challenge_box
    set_weight(driver, -1)
    assert not driver.frame.report.is_solved
    assert not challenge_box.hint_label.isVisible()
    driver.click(challenge_box.hint_button)
    assert challenge_box.hint_label.isVisible()
    set_weight(driver, -2)
    driver.wait_until(lambda: challenge_box.status_label.text() == "Solved")

    # Step 3 overrides a key of a preset.
    driver.click(controller.page.next_button)
    assert driver.snapshot.temperature == 1.5
    assert driver.snapshot.layout.spin_count == 96 * 64

    driver.click(controller.page.next_button)
    assert not controller.is_active
    assert driver.window.gallery.isVisible()
    assert driver.find_control("field")


def test_page_down_in_line_edit_commits_value_and_navigates(driver, controller):
    line_edit = driver.find_control("temperature").number_edit
    driver.click(line_edit)
    line_edit.selectAll()
    QTest.keyClicks(line_edit, "7")

    driver.press_key(Key.Key_Right)
    assert controller.step_index == 0

    driver.press_key(Key.Key_PageDown)
    assert controller.step_index == 1
    assert driver.snapshot.temperature == 1

    driver.press_key(Key.Key_Left)
    assert driver.snapshot.temperature == 7
    driver.undo()
    assert driver.snapshot.temperature == 0.5


def test_step_tracks_its_source_until_it_is_edited(driver, controller, answer):
    def set_weight_in_first_step(weight):
        driver.press_key(Key.Key_PageUp)
        set_weight(driver, weight)
        driver.press_key(Key.Key_PageDown)

    driver.press_key(Key.Key_PageDown)
    set_weight_in_first_step(3)
    assert get_weight(driver) == 3

    set_weight(driver, 4)
    set_weight_in_first_step(5)
    assert get_weight(driver) == 4

    answer("Discard")
    driver.click(controller.page.restart_button)
    assert get_weight(driver) == 5


def test_leaving_and_resuming_preserves_both_scenes(driver, answer, lesson_path, home):
    controller = driver.window.lesson_controller
    set_weight(driver, 9)
    driver.open_file(lesson_path)
    set_weight(driver, 3)
    assert list((home / "autosave").glob("*/*.spindream"))

    driver.press_key(Key.Key_L, CONTROL)
    assert not controller.is_active
    assert get_weight(driver) == 9
    assert driver.window.isWindowModified()

    driver.click(controller.resume_button)
    assert get_weight(driver) == 3

    # The step's undo history survives opening another scene and changing the theme.
    answer("Discard")  # the question concerns the suspended scene, not the lesson
    driver.open_file(presets.find_scene("star"))
    driver.window.set_dark_mode(True)
    driver.press_key(Key.Key_L, CONTROL)
    driver.window.set_dark_mode(False)
    driver.wait_until_idle()
    driver.undo()
    assert get_weight(driver) == 1


def test_progress_survives_closing_and_text_changes(qapp, driver, controller, lesson_path, answer):
    driver.press_key(Key.Key_PageDown)
    set_weight(driver, -2)
    close_window(driver)
    lesson_path.write_text(EXAMPLE_LESSON.replace('task = "', 'task = "Reworded. '), "utf-8")

    new_driver = start_driver(create_window(qapp))
    new_controller = new_driver.window.lesson_controller
    new_driver.open_file(lesson_path)
    assert new_controller.step_index == 1
    assert new_controller.page.step.challenge.task.startswith("Reworded.")
    assert get_weight(new_driver) == -2
    assert new_driver.frame.report.is_solved

    answer("Discard")
    new_driver.read_notice("lesson", "Start afresh")
    new_driver.window.activateWindow()
    new_driver.wait_until_idle()
    new_driver.press_key(Key.Key_PageDown)
    assert new_controller.step_index == 1
    assert get_weight(new_driver) == 1
    assert not new_driver.frame.report.is_solved

    close_window(new_driver)
    destroy_widget(new_driver.window)


def test_closing_asks_for_confirmation_if_saving_fails(driver, controller, answer, home):
    home.mkdir(exist_ok=True)
    (home / "lessons").write_text("a file where the progress directory should be")
    set_weight(driver, 3)

    answer("Cancel")
    driver.window.close()
    driver.wait_until_idle()

    assert driver.window.isVisible()
    assert get_weight(driver) == 3


def test_projector_mode_shows_only_viewport_and_step_controls(driver, controller):
    window = driver.window
    original_font_size = QApplication.font().pointSizeF()

    driver.press_key(Key.Key_F5)
    assert window.isFullScreen()
    assert driver.workspace.viewport.font().pointSizeF() > 1.15 * original_font_size
    assert not window.menuBar().isVisible()
    assert not window.transport.isVisible()
    assert not window.status_bar.isVisible()
    assert driver.find_control("temperature")
    assert not driver.find_control("equal")
    assert driver.workspace.tabs.isVisible()
    driver.press_key(Key.Key_Space)
    assert not driver.frame.is_playing

    driver.press_key(Key.Key_PageDown)
    assert driver.find_control("equal")
    assert not driver.find_control("temperature")
    assert not driver.workspace.tabs.isVisible()

    driver.press_key(Key.Key_Escape)
    assert not window.isFullScreen()
    assert driver.workspace.viewport.font().pointSizeF() == original_font_size
    assert window.menuBar().isVisible()
    assert driver.find_control("temperature")


def test_restrictions_and_authoring_errors(driver, controller, lesson_path):
    lesson_path.write_text(RESTRICTED_LESSON)
    driver.open_file(lesson_path)

    # The shortcuts of the locked Train and Play actions, and of the hidden Draw tool, have no effect.
    for key in (Key.Key_T, Key.Key_Space, Key.Key_1):
        driver.press_key(key)
    assert not driver.frame.undo_label
    assert driver.frame.is_playing
    assert driver.snapshot.mode == "dream"
    assert not driver.workspace.tabs.isTabVisible(1)
    assert not driver.find_control("train").isEnabled()
    assert "<b>A" in [label.text() for label in controller.page.findChildren(QLabel)]

    # The next step reports its errors, and has none of the first step's restrictions.
    driver.press_key(Key.Key_PageDown)
    assert "cannot be typeset" in driver.error_messages[0]
    assert "did you mean 'train'" in driver.error_messages[1]
    driver.error_messages.clear()
    assert driver.find_control("play").isEnabled()
    assert driver.find_control("draw")

    driver.trigger_menu_action("Names for lesson writers")
    control_list, metric_list = driver.window.findChildren(QPlainTextEdit)
    assert "train" in control_list.toPlainText().splitlines()
    assert "pictures = 1" in metric_list.toPlainText().splitlines()
