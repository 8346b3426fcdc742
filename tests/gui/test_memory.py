"""Garbage collection, and the release of closed scenes.

tests/conftest.py also fails any test during which a collection runs outside the main thread.
"""

import gc
import platform
import threading
import weakref

import pytest
import shiboken6
from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QToolButton

from engine.lessons.loading import find_lesson
from engine.lessons.persistence import PersistentLessonSession
from engine.runtime.edits import SetValue
from engine.runtime.worker import Worker
from engine.scenes import presets
from engine.scenes.ising.state import IsingState
from gui.memory import destroy_widget, trim_heap
from gui.shell.application import create_window
from tests.benchmarks.common import get_resident_megabytes
from tests.gui.helpers import list_last_preset_of_each_kind
from tests.support.driver import TIMEOUT_SECONDS, Driver


def test_qt_objects_in_cycles_are_destroyed_on_gui_thread(qapp, monkeypatch):
    def create_worker(*arguments):
        gc_states_at_worker_start.append(gc.isenabled())
        return Worker(*arguments)

    def allocate_containers(_runner):
        """Allocate enough to trigger both an automatic collection and the window's timed collection."""
        return [[] for _ in range(50_000)]

    gc_states_at_worker_start = []
    destroying_threads = []
    monkeypatch.setattr("gui.session.Worker", create_worker)
    gc.enable()  # as in a new process
    window = create_window(qapp, thread_count=1)
    try:
        driver = Driver(window)
        driver.show_preset(presets.DEFAULT_PRESET)
        cyclic_object = QObject()
        cyclic_object.self_reference = cyclic_object
        cyclic_object.destroyed.connect(
            lambda: destroying_threads.append(threading.current_thread()), Qt.ConnectionType.DirectConnection
        )
        del cyclic_object
        containers = window.session.post(allocate_containers).result(TIMEOUT_SECONDS)
        driver.wait_until(lambda: destroying_threads)
        del containers  # if freed earlier, they would not count toward the collection threshold
    finally:
        gc.disable()
        window.session.close()
        destroy_widget(window)

    assert gc_states_at_worker_start == [False]
    assert destroying_threads == [threading.main_thread()]


def test_closed_scene_is_freed_without_garbage_collection(driver, monkeypatch):
    def create_scene_references():
        objects = [driver.window.session.runner.simulation, driver.snapshot]
        training_set = getattr(driver.snapshot, "training_set", None)
        if training_set is not None:
            objects.append(training_set)
        return [weakref.ref(scene_object) for scene_object in objects]

    monkeypatch.setattr(gc, "collect", lambda generation=2: 0)  # the window calls it from timers
    references = []
    for preset in list_last_preset_of_each_kind():
        driver.open_preset(preset.name)
        for panel_name in driver.workspace.panel_types:
            driver.workspace.open_panel(panel_name)
            driver.wait_until_idle()
        references += create_scene_references()

    driver.open_preset(presets.DEFAULT_PRESET)
    driver.wait_until(lambda: all(reference() is None for reference in references))


def test_discarded_lesson_step_is_freed():
    lesson = find_lesson(presets.find_scene("laboratory"))
    session = PersistentLessonSession(lesson)
    step_reference = weakref.ref(session.open_step(lesson, 0))
    step_reference().runner.history.apply(SetValue(IsingState.temperature, 7))
    session.prepare_save(None)
    session.discard_steps(lesson.step_keys)
    gc.collect()
    assert step_reference() is None


def test_rebuilding_transport_bar_leaks_no_button_wrappers(driver):
    def count_deleted_button_wrappers():
        driver.wait(0.05)
        return sum(type(item) is QToolButton and not shiboken6.isValid(item) for item in gc.get_objects())

    # The worker must be idle, because `gc.get_objects` corrupts a tuple that another thread is building.
    driver.pause()
    driver.wait_until(lambda: driver.frame.is_idle)
    initial_count = count_deleted_button_wrappers()
    for _ in range(10):
        driver.window.transport.set_workspace("sweep", 100, driver.workspace.tools)
    assert count_deleted_button_wrappers() <= initial_count


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc retains the freed pages")
def test_trim_heap_reduces_resident_memory():
    blocks = [b"x" * 50_000 for _ in range(2000)]  # 100 MB
    initial_megabytes = get_resident_megabytes()
    blocks[:] = blocks[::20]  # the remaining blocks fragment the heap
    trim_heap()
    assert get_resident_megabytes() < initial_megabytes - 60
