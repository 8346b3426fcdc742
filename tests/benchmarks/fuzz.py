"""A long run of the GUI fuzzer that tracks memory use. The part `closing` times quitting during compilation."""

import ctypes
import os
import sys
import time
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtWidgets import QApplication

from engine.scenes import presets
from tests.benchmarks.common import get_resident_megabytes, print_result
from tests.fuzz.runner import exit_with_fault_summary, run_fuzzer
from tests.support.shutdown import measure_shutdown_while_compiling

SEED = int(os.environ.get("SPINDREAM_SEED", 0))
MIN_ACTION_COUNT = 100_000
MIN_DURATION_SECONDS = 1800
ACTIONS_PER_VISIT = 800
VISITS_PER_SAMPLE = 4
SUMMARY_INTERVAL_COUNT = 5
CLEANUP_DELAY_SECONDS = 0.7  # the window frees the previous scene from a timer


class MemorySample(NamedTuple):
    elapsed_minutes: float
    resident_megabytes: float
    heap_megabytes: float
    python_block_count: float
    widget_count: float

    def __str__(self):
        return (
            f"minute {self.elapsed_minutes:.1f}: {self.resident_megabytes:.0f} MB resident, "
            f"{self.heap_megabytes:.0f} MB allocated, {self.python_block_count:,.0f} Python blocks, "
            f"{self.widget_count:,.0f} widgets"
        )


class MallocInfo(ctypes.Structure):
    """glibc's `struct mallinfo2`."""

    _fields_ = tuple(
        (name, ctypes.c_size_t)
        for name in (
            *("arena", "ordblks", "smblks", "hblks", "hblkhd"),
            *("usmblks", "fsmblks", "uordblks", "fordblks", "keepcost"),
        )
    )


def get_heap_megabytes():
    """Return the memory that malloc has allocated, excluding the freed blocks that it retains."""
    mallinfo2 = ctypes.CDLL(None).mallinfo2
    mallinfo2.restype = MallocInfo
    info = mallinfo2()
    return (info.hblkhd + info.uordblks) / 1e6  # in separate mappings, and in the arenas


def discard_lesson_steps(window):
    """A lesson retains every visited step, which would look like a leak until all have been visited."""

    def discard_all_steps(lesson_session, _runner):
        lesson_session.discard_steps(list(lesson_session.step_states))

    controller = window.lesson_controller
    controller.leave_lesson()
    controller.workspace_cache.clear()
    for lesson_session in controller.lesson_sessions.values():
        window.session.post(partial(discard_all_steps, lesson_session))


def sample_memory(fuzzer, start_time):
    """Always measure with the same small scene open, so that only leaked memory varies."""
    discard_lesson_steps(fuzzer.window)
    fuzzer.open_preset(presets.DEFAULT_PRESET)
    fuzzer.driver.wait(CLEANUP_DELAY_SECONDS)
    widget_count = len(QApplication.allWidgets())
    return MemorySample(
        elapsed_minutes=(time.monotonic() - start_time) / 60,
        resident_megabytes=get_resident_megabytes(),
        heap_megabytes=get_heap_megabytes(),
        python_block_count=sys.getallocatedblocks(),
        widget_count=widget_count,
    )


def print_summary(fuzzer, samples):
    print_result("actions", f"{fuzzer.action_count:,}")
    for name, count in [*fuzzer.action_counts.most_common(), *fuzzer.check_counts.items()]:
        print_result(name, f"{count:,}")
    intervals = np.array_split(samples, min(SUMMARY_INTERVAL_COUNT, len(samples)))
    for number, interval in enumerate(intervals, start=1):
        print_result(f"median of interval {number} of the run", MemorySample(*np.median(interval, axis=0)))
    print_result("faults", fuzzer.faults.counts.total())


def benchmark_shutdown():
    first_preset_by_kind = {preset.kind: preset for preset in reversed(presets.list_presets())}
    for preset in first_preset_by_kind.values():
        seconds = measure_shutdown_while_compiling(preset.name)
        result = "compiles nothing" if seconds is None else f"{seconds:.1f} s"
        print_result(f"quitting {preset.name} while it compiles", result)


PARTS = {"closing": benchmark_shutdown}


def main():
    start_time = time.monotonic()
    samples = []

    def on_visit_finished(fuzzer):
        if fuzzer.check_counts["scenes saved and loaded"] % VISITS_PER_SAMPLE != 0:  # one check per visit
            return
        samples.append(sample_memory(fuzzer, start_time))
        print_result(
            f"{fuzzer.action_count:,} actions, {fuzzer.check_counts['histories undone']} histories undone",
            f"{samples[-1]}; {time.process_time():.0f} s of CPU",
        )

    def should_stop(fuzzer):
        return (
            fuzzer.action_count >= MIN_ACTION_COUNT and time.monotonic() - start_time >= MIN_DURATION_SECONDS
        )

    fuzzer = run_fuzzer(SEED, should_stop, on_visit_finished, ACTIONS_PER_VISIT)
    print_summary(fuzzer, samples)
    exit_with_fault_summary(fuzzer)
