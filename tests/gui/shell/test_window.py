"""The main window: layout, themes, stored settings, and switching between workspaces."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QSplitter

from engine.scenes import presets
from gui import theme
from gui.lessons.page import LessonPage
from gui.memory import destroy_widget
from gui.shell.window import MainWindow
from tests.gui.helpers import close_window, list_last_preset_of_each_kind
from tests.support.driver import Driver
from tests.support.preset_layout import assert_preset_draws_and_fits

# Longer than the delay after which the window destroys a replaced workspace.
DESTRUCTION_WAIT_SECONDS = 0.35


def get_panel_height_fraction(workspace):
    top_height, panel_height = workspace.findChild(QSplitter).sizes()
    return panel_height / (top_height + panel_height)


def test_window_has_icon(driver):
    assert not driver.window.windowIcon().pixmap(32).isNull()


def test_every_preset_draws_and_fits_1280x720(driver):
    driver.window.set_dark_mode(False)
    for preset in presets.list_presets():
        assert_preset_draws_and_fits(driver, preset, with_every_panel=False)


def test_every_panel_of_each_kind_draws_in_dark_theme(driver):
    driver.window.set_dark_mode(True)
    for preset in list_last_preset_of_each_kind():
        assert_preset_draws_and_fits(driver, preset, with_every_panel=True)


@pytest.mark.parametrize("preset", ["perceptron", "landscape"])
def test_idle_scene_is_redrawn_after_theme_change(driver, preset):
    driver.open_preset(preset)
    driver.pause()
    driver.wait_until(lambda: driver.frame.is_idle)
    previous_workspace = driver.workspace
    driver.window.set_dark_mode(True)
    assert driver.workspace is not previous_workspace
    driver.wait_until(lambda: driver.workspace.snapshot is not None)


def test_layout_theme_and_recent_files_are_restored_in_new_window(driver, answer, tmp_path):
    answer(tmp_path / "R&D")
    for menu_text in ("Save as", "Dark", "Gallery"):
        driver.trigger_menu_action(menu_text)
    driver.window.resize(1150, 640)
    splitter_handle = driver.workspace.findChild(QSplitter).handle(1)
    driver.drag(splitter_handle, QPoint(50, 2), QPoint(50, -40))
    expected_fraction = get_panel_height_fraction(driver.workspace)
    close_window(driver)

    theme.current = theme.LIGHT  # as in a new process
    new_driver = Driver(MainWindow(thread_count=1))
    window = new_driver.window
    try:
        assert theme.current is theme.DARK
        assert window.gallery.isHidden()
        assert window.height() == 640
        window.show()
        new_driver.trigger_menu_action("RD.spindream")  # the driver ignores ampersands
        assert window.documents.source_path == tmp_path / "R&D.spindream"
        assert get_panel_height_fraction(window.workspace) == pytest.approx(expected_fraction, abs=0.02)
    finally:
        window.session.close()
        destroy_widget(window)


def test_visible_workspace_is_not_destroyed_before_it_is_replaced(driver):
    driver.window.destroy_workspace(driver.workspace)
    driver.wait(DESTRUCTION_WAIT_SECONDS)
    assert driver.workspace.isVisible()


def test_scene_opened_during_lesson_preserves_lesson_workspace(driver):
    driver.open_file(presets.find_scene("laboratory"))
    step_workspace = driver.workspace
    driver.show_preset("star")
    driver.wait(DESTRUCTION_WAIT_SECONDS)
    assert not driver.window.lesson_controller.is_active

    driver.press_key(Qt.Key.Key_L, Qt.KeyboardModifier.ControlModifier)
    assert driver.workspace is step_workspace
    assert step_workspace.isVisible()


def test_inspector_embedded_in_lesson_page_is_disabled_until_first_frame(driver, monkeypatch):
    def record_inspector(_page, inspector):
        embedded_inspectors.append((inspector, inspector.isEnabled()))

    embedded_inspectors = []
    driver.open_file(presets.find_scene("laboratory"))
    monkeypatch.setattr(LessonPage, "embed_inspector", record_inspector)
    controller = driver.window.lesson_controller
    controller.toggle_projector()
    controller.go_to_next_step()
    driver.wait_until_idle()
    inspector, was_enabled_when_embedded = embedded_inspectors[-1]
    is_enabled_after_frame = inspector.isEnabled()
    controller.toggle_projector()  # before the assertions, because it restores the application's font
    driver.wait_until_idle()

    assert not was_enabled_when_embedded
    assert is_enabled_after_frame
