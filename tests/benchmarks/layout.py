"""Checks that every panel of every preset draws and fits a 1280x720 screen, in both themes."""

from PySide6.QtWidgets import QApplication

from engine.scenes import presets
from gui.shell.application import create_window
from tests.benchmarks.common import print_result
from tests.benchmarks.gui_support import start_virtual_display
from tests.support.driver import start_driver
from tests.support.preset_layout import assert_preset_draws_and_fits


def main():
    all_presets = presets.list_presets()
    with start_virtual_display():
        driver = start_driver(create_window(QApplication([])))
        for is_dark in (False, True):
            driver.window.set_dark_mode(is_dark)
            for preset in all_presets:
                assert_preset_draws_and_fits(driver, preset, with_every_panel=True)
        assert driver.error_messages == []
        print_result("Presets that draw and fit, with every panel", len(all_presets))
        driver.window.session.close()
