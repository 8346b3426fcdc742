"""Runs one visit: opens a preset, performs random actions, and then checks saving, threads and undo."""

import threading
from collections import Counter

from PySide6.QtTest import QTest

from engine.core.errors import InputError
from engine.kernels.thread_pool import CPU_COUNT
from engine.scenes import presets
from engine.scenes.files import load_scene, save_scene
from tests.fuzz.actions import CONTROL, Key, RandomActions
from tests.fuzz.dialogs import DialogResponder
from tests.fuzz.discovery import get_blocking_widget
from tests.fuzz.faults import reset_watchdog
from tests.fuzz.input_driver import TIMEOUT_SECONDS, InputDriver, process_events, wait_until
from tests.fuzz.input_files import InputFiles
from tests.fuzz.undo_checker import UndoChecker
from tests.support.driver import LEFT_BUTTON, NO_MODIFIERS

# Most actions are not followed by a wait, so that they reach a window that lags behind the worker.
_SYNCHRONIZE_PROBABILITY = 0.02
_PROCESS_EVENTS_PROBABILITY = 0.1
_MAX_PENDING_COMMANDS = 60
# Without the undo check, the next preset interrupts whatever is running.
_UNDO_CHECK_PROBABILITY = 0.8

_POOL_THREAD_PREFIX = "spindream-helper"  # the kernels' thread pool, which lives as long as the process
_MAX_OTHER_THREADS = 5


class Fuzzer:
    """Drives one window, and records every violated check in `faults`.

    Attributes:
        check_counts: How often each check has run.
    """

    def __init__(self, driver, faults, directory, seed):
        self.driver = driver
        self.window = driver.window
        self.faults = faults
        self.check_counts = Counter()
        self._seed = seed
        self._session = driver.window.session
        self._files = InputFiles(directory)
        self._input = InputDriver(driver.window, faults, seed)
        self._actions = RandomActions(self._input, self._files)
        self._dialog_responder = DialogResponder(self._input, self._actions, self._files)
        self._checked_runner = None  # the latest runner to get an UndoChecker
        self._session.error_occurred.connect(faults.on_error_message)

    @property
    def action_counts(self):
        return self._input.action_counts

    @property
    def action_count(self):
        return self.action_counts.total()

    def visit_preset(self, visit_index, preset_name, action_count):
        rng = self._input.rng
        rng.seed(f"{self._seed}/{visit_index}")
        self.faults.location = f"visit {visit_index} ({preset_name})"
        self._actions.preset_name = preset_name
        self.open_preset(preset_name)

        final_action_count = self.action_count + action_count
        while self.action_count < final_action_count:
            reset_watchdog()
            self._attach_undo_checker()
            self._actions.run_random_action()
            if (
                rng.random() < _SYNCHRONIZE_PROBABILITY
                or self._count_pending_commands() > _MAX_PENDING_COMMANDS
            ):
                self._input.wait_until_idle()
            elif rng.random() < _PROCESS_EVENTS_PROBABILITY:
                process_events()
            wait_until(lambda: not get_blocking_widget())

        self._check_save_and_load()
        self._check_thread_count()
        if rng.random() < _UNDO_CHECK_PROBABILITY:
            self._check_undo()
        self.driver.error_messages.clear()

    def open_preset(self, preset_name):
        """Open a preset or a lesson from the gallery, discarding any unsaved work."""
        controller = self.window.lesson_controller
        self._input.wait_until_idle()
        self._input.log_action("open preset", preset_name)
        if self._input.call_on_worker(lambda runner: runner.simulation.is_learning):
            self.check_counts["scenes closed while training"] += 1

        self._dialog_responder.should_proceed = True
        if controller.is_active:
            controller.leave_lesson()
        self._click_gallery_item(preset_name)
        self._input.wait_until_idle()
        self._dialog_responder.should_proceed = False
        self._attach_undo_checker()
        self._input.clear_widget_cache()

        opened_path = controller.lesson.path if controller.is_active else self.window.documents.source_path
        if opened_path != presets.find_scene(preset_name):
            self.faults.record(f"the gallery did not open {preset_name}")

    def close_window(self):
        """Close the window, and check that its threads end."""
        self._dialog_responder.should_proceed = True
        self.window.close()
        wait_until(lambda: not self.window.isVisible())
        self._dialog_responder.stop()
        for thread in threading.enumerate():
            if thread is threading.current_thread() or _is_pool_thread(thread):
                continue
            thread.join(TIMEOUT_SECONDS)
            if thread.is_alive():
                self.faults.record(f"thread {thread.name} outlived the window")

    def _click_gallery_item(self, preset_name):
        gallery = self.window.gallery
        item = gallery.items_by_name[preset_name]
        gallery.show()
        gallery.search.setText(item.text())  # which expands the item's topic
        gallery.scrollToItem(item)
        QTest.mouseClick(gallery.viewport(), LEFT_BUTTON, NO_MODIFIERS, gallery.visualItemRect(item).center())
        gallery.search.clear()

    def _count_pending_commands(self):
        return self._session.posted_command_count - self._session.frame.executed_command_count

    def _attach_undo_checker(self):
        if self._checked_runner is not self._session.runner:
            self._checked_runner = self._session.runner
            self._session.post(UndoChecker.get_or_attach)

    def _check_save_and_load(self):
        path = self._files.directory / "check.spindream"

        def save_and_load(runner):
            try:
                save_scene(path, runner.get_current_scene())
                load_scene(path)
            except InputError as error:
                self.faults.record(f"the saved scene does not load: {error}")

        self._input.call_on_worker(save_and_load)
        self.check_counts["scenes saved and loaded"] += 1

    def _check_thread_count(self):
        threads = threading.enumerate()
        pool_thread_count = sum(map(_is_pool_thread, threads))
        if pool_thread_count > CPU_COUNT or len(threads) - pool_thread_count > _MAX_OTHER_THREADS:
            self.faults.record("threads are leaking", str(threads))

    def _check_undo(self):
        """Undo the whole history from the keyboard and compare with the baseline; then redo it, and repeat."""
        self._input.wait_until_idle()
        self._input.get_focus_widget().clearFocus()  # commits a partly typed value
        self._input.wait_until_idle()
        call_on_worker = self._input.call_on_worker
        call_on_worker(lambda runner: runner.set_playing(False))
        labels = call_on_worker(lambda runner: [entry.label for entry in runner.history._undo_stack])
        checker = call_on_worker(UndoChecker.get_or_attach)
        is_undo_locked = self.window.undo_action in self.window.lesson_controller.locked_controls
        if not labels or not checker.has_valid_baseline or is_undo_locked:
            return

        self._undo_and_compare(checker, labels)
        self._repeat_shortcut(Key.Key_Y, len(labels))
        self._undo_and_compare(checker, labels)
        self.check_counts["histories undone"] += 1
        self.check_counts["edits undone"] += len(labels)

    def _undo_and_compare(self, checker, labels):
        self._repeat_shortcut(Key.Key_Z, len(labels))
        if self._input.call_on_worker(lambda runner: runner.history.undo_label):
            self.faults.record("Ctrl+Z did not undo every edit")
        elif differences := self._input.call_on_worker(lambda _: checker.find_differences()):
            kind = self._session.runner.simulation.kind
            self.faults.record(f"undoing a {kind} scene did not restore {differences}", f"{labels}\n")

    def _repeat_shortcut(self, key, press_count):
        self._input.wait_until_idle()
        self.window.activateWindow()
        process_events()
        for _ in range(press_count):
            QTest.keyClick(self.window, key, CONTROL)


def _is_pool_thread(thread):
    return thread.name.startswith(_POOL_THREAD_PREFIX)
