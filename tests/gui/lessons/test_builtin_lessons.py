"""Visits every step of every built-in lesson, forward and backward, and solves each challenge."""

import pytest
from PySide6.QtCore import Qt

from engine.scenes import presets
from tests.support.solutions import FACE_DRAWINGS, SOLUTIONS, click_controls

WINDOW_SIZE = (1280, 690)
# The highlighted control of these steps appears only after a unit is selected.
STEPS_WITHOUT_INITIAL_HIGHLIGHT = {"A face, wired by hand"}


def assert_page_shows_step(driver, step):
    page = driver.window.lesson_controller.page
    assert page.step.title == step.title
    assert driver.error_messages == []
    assert driver.window.size().toTuple() == WINDOW_SIZE
    for formula in page.formulas:
        assert formula.is_typeset
        assert "<" not in formula.plain_text


def solve_challenge(driver, step):
    status_label = driver.window.lesson_controller.page.challenge_box.status_label
    driver.wait(0.15)  # playback alone must not solve it
    assert not driver.frame.report.is_solved, step.title
    assert status_label.text() == "Challenge", step.title
    SOLUTIONS[step.title](driver)
    driver.wait_until(lambda: status_label.text() == "Solved")


def assert_classifies_user_drawings(driver):
    """Fine-tune the stack that the earlier solutions trained, and classify the faces that they drew."""
    assert driver.window.lesson_controller.page.origin_label.text() == "With your own machine"
    assert driver.snapshot.training_set.labels.tolist() == list(FACE_DRAWINGS)
    assert len(driver.snapshot.models.stack) == 3
    click_controls(driver, "to recognise")
    driver.wait_until(lambda: driver.snapshot.models.classifier and not driver.snapshot.training.is_running)
    for expected_label in ("sad", "flat", "happy"):
        click_controls(driver, "another")
        assert driver.frame.report.metrics["answer"] == expected_label


@pytest.mark.parametrize("name", presets.LESSONS)
def test_lesson_can_be_completed_and_revisited(driver, answer, name):
    window = driver.window
    controller = window.lesson_controller
    gallery_item = window.gallery.items_by_name[name]
    driver.click(window.gallery.viewport(), window.gallery.visualItemRect(gallery_item).center())
    assert controller.lesson.title == presets.LESSONS[name]
    steps = controller.lesson.steps
    chapters_with_challenge = {step.chapter for step in steps if step.challenge}
    assert chapters_with_challenge == {step.chapter for step in steps}

    visited_steps = []
    for step in steps:
        assert_page_shows_step(driver, step)
        assert step.point
        if step.title not in STEPS_WITHOUT_INITIAL_HIGHLIGHT:
            assert controller.workspace_cache.overlay.outlines, step.title
        if step.challenge:
            solve_challenge(driver, step)
        if step.title == "Recognition":
            assert_classifies_user_drawings(driver)
        visited_steps.append((step, window.session.runner, driver.frame.undo_label))
        driver.press_key(Qt.Key.Key_PageDown)

    for step, runner, undo_label in reversed(visited_steps):
        assert_page_shows_step(driver, step)
        assert window.session.runner is runner
        assert driver.frame.undo_label == undo_label
        assert driver.frame.report.is_solved == bool(step.challenge)
        driver.press_key(Qt.Key.Key_PageUp)
    assert controller.step_index == 0
