"""Commands, reads and frames that are still pending when the scene changes."""

import threading

from PySide6.QtTest import QTest

from tests.gui.helpers import block_worker


def test_queued_lattice_edit_is_rejected_after_conversion_to_network(driver):
    convert_button = driver.find_button("Turn into a network")
    with block_worker(driver):
        convert_button.click()
        convert_button.click()
    assert "needs a lattice" in driver.error_messages.pop()


def test_uncommitted_number_is_not_applied_to_next_scene(driver):
    number_edit = driver.workspace.inspector.temperature_slider.number_edit
    driver.click(number_edit)
    QTest.keyClicks(number_edit, "77")
    driver.open_preset("star")
    assert driver.snapshot.temperature < 77
    assert driver.frame.undo_label == ""


def test_read_result_for_closed_scene_is_discarded(driver):
    read_released = threading.Event()
    results = []
    driver.workspace.session.read_async("Reading", lambda _: read_released.wait(30), results.append)
    driver.show_preset("star")
    read_released.set()
    driver.wait_until_idle()
    assert results == []


def test_run_button_ignores_frame_of_previous_scene(driver):
    previous_frame = driver.frame
    driver.open_preset("three-bars")
    driver.window.session.frame = previous_frame  # as after returning to a lesson step
    driver.click(driver.workspace.inspector.run_button)
    assert not driver.snapshot.is_training
