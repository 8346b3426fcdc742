"""The latency from a key press until a lesson step's page, scene and panel are painted, under Xvfb."""

import statistics
import time
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt

from engine.scenes import presets
from tests.benchmarks.common import pop_peak_memory, print_result
from tests.benchmarks.gui_support import run_in_window, start_virtual_display


class StepTiming(NamedTuple):
    seconds: float
    step_title: str


def time_navigation(driver, navigate):
    start_time = time.perf_counter()
    navigate()
    driver.wait_until_idle()
    driver.window.repaint()
    return StepTiming(time.perf_counter() - start_time, driver.window.lesson_controller.page.step.title)


def print_timings(label, timings):
    median_seconds = statistics.median(timing.seconds for timing in timings)
    slowest = max(timings)
    print_result(
        f"{label}: median and slowest",
        f"{median_seconds:.2f} s, {slowest.seconds:.2f} s ({slowest.step_title})",
    )


def benchmark_navigation(driver):
    press_page_down = partial(driver.press_key, Qt.Key.Key_PageDown)
    press_page_up = partial(driver.press_key, Qt.Key.Key_PageUp)
    for name in presets.LESSONS:
        forward_timings = [time_navigation(driver, partial(driver.window.gallery.preset_selected.emit, name))]
        transition_count = len(driver.window.lesson_controller.lesson.steps) - 1
        forward_timings += [time_navigation(driver, press_page_down) for _ in range(transition_count)]
        backward_timings = [time_navigation(driver, press_page_up) for _ in range(transition_count)]
        print_timings(f"{name}, forward", forward_timings)
        print_timings(f"{name}, backward", backward_timings)
        print_result("   peak memory, including the earlier lessons", pop_peak_memory())


def main():
    with start_virtual_display():
        run_in_window(benchmark_navigation)
