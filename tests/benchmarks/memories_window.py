"""The responsiveness of a 64x64 Hopfield network and of a learning Boltzmann machine, under Xvfb."""

import math

import numpy as np

from engine.models.hopfield.memories import LearningRule
from engine.models.hopfield.recall import RecallOutcome
from engine.scenes.hopfield.edits import CorruptCue, ResizeNetwork, SetLearningRule, ShowMemory, StoreMemories
from tests.benchmarks.common import print_result
from tests.benchmarks.gui_support import (
    EventLoopMeter,
    apply_edits,
    measure_response_seconds,
    run_in_window,
    set_speed,
    start_virtual_display,
)

SIDE_LENGTH = 64
MEMORY_COUNTS = (5, 240)
BOLTZMANN_UPDATE_COUNT = 150


def measure_store_seconds(driver, rule, seed):
    """Store a random pattern under `rule`."""
    apply_edits(driver, SetLearningRule(rule), CorruptCue(0.5, seed))
    driver.wait_until_idle()
    return measure_response_seconds(driver, driver.workspace.pattern_list.store_button.click)


def measure_recall_seconds(driver, seed):
    """Recall the newest memory from a cue with 20% noise."""
    apply_edits(driver, ShowMemory(len(driver.snapshot.memories) - 1), CorruptCue(0.2, seed))
    driver.wait_until_idle()
    recall_button = driver.workspace.inspector.recall_button
    return measure_response_seconds(
        driver, recall_button.click, lambda snapshot: snapshot.recall_result.is_fixed_point
    )


def report_latencies(driver, memory_count):
    set_speed(driver, math.inf)
    driver.wait_until_idle()
    store_seconds = []
    recall_seconds = []
    meter = EventLoopMeter()
    for trial_index, rule in enumerate(2 * list(LearningRule)):
        store_seconds.append(measure_store_seconds(driver, rule, seed=memory_count + trial_index))
        recall_seconds.append(measure_recall_seconds(driver, seed=trial_index))
        if rule is not LearningRule.HEBB:  # which cannot separate the preset's correlated faces
            assert driver.snapshot.recall_result.outcome is RecallOutcome.RECALLED
    meter.run_for(0)
    print_result(
        f"{SIDE_LENGTH}x{SIDE_LENGTH} with {memory_count} memories, slowest over all rules",
        f"store {1000 * max(store_seconds):.0f} ms, recall {1000 * max(recall_seconds):.0f} ms, "
        f"longest stall {meter.max_stall_ms:.0f} ms",
    )


def report_recall_frame_rate(driver):
    apply_edits(driver, SetLearningRule(LearningRule.PSEUDO_INVERSE), ShowMemory(0), CorruptCue(0.25, 0))
    set_speed(driver, 0.5)
    driver.click(driver.workspace.inspector.recall_button)
    print_result("Recall at the preset's speed", EventLoopMeter(driver.workspace.viewport).run_for(1.5))


def benchmark_hopfield(driver):
    rng = np.random.default_rng(0)
    driver.open_preset("hopfield-faces")
    driver.wait(3)
    apply_edits(driver, ResizeNetwork(SIDE_LENGTH, SIDE_LENGTH))
    for memory_count in MEMORY_COUNTS:
        missing_count = memory_count - len(driver.snapshot.memories)
        if missing_count > 0:
            patterns = rng.integers(0, 2, (missing_count, SIDE_LENGTH, SIDE_LENGTH))
            apply_edits(driver, StoreMemories(("",) * missing_count, patterns))
        report_latencies(driver, memory_count)
        report_recall_frame_rate(driver)


def benchmark_boltzmann(driver):
    def is_finished():
        return driver.snapshot.weight_update_count > BOLTZMANN_UPDATE_COUNT or not driver.frame.is_playing

    for preset_name in ("three-bars", "encoder-8-3-8", "too-slow"):
        driver.open_preset(preset_name)
        driver.wait(0.5)
        print_result(preset_name, EventLoopMeter(driver.workspace.viewport).run_until(is_finished))


def main():
    with start_virtual_display():
        run_in_window(benchmark_hopfield, benchmark_boltzmann)
