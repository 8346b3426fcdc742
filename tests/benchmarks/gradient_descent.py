"""The success rates of the playground and landscape presets over many seeds, and their frame rates."""

import numpy as np

from engine.scenes.landscape.edits import ChangeLandscapeSettings, StartRandomRestarts
from engine.scenes.playground.edits import ChangeSettings
from tests.benchmarks.common import print_result
from tests.benchmarks.gui_support import EventLoopMeter, run_in_window, start_virtual_display
from tests.support.reference_models import load_preset

SEED_COUNT = 20
TARGET_ACCURACY = 0.98
MAX_EPOCHS = 5000
MIN_ESCAPE_IMPROVEMENT = 0.1  # the decrease in loss that counts as leaving a local minimum


def report_convergence(preset_name, overrides):
    epoch_counts = []
    for seed in range(SEED_COUNT):
        simulation = load_preset(preset_name, seed)
        ChangeSettings(overrides).apply(simulation)
        simulation.advance(MAX_EPOCHS)
        if simulation.is_finished and simulation.accuracy >= TARGET_ACCURACY:
            epoch_counts.append(simulation.epoch)
    print_result(
        f"{preset_name}: seeds that reach the target",
        f"{len(epoch_counts)} of {SEED_COUNT}; epochs: median {np.median(epoch_counts):.0f}, "
        f"maximum {max(epoch_counts)}",
    )


def report_escape_rate(method_name, escape_edit):
    """Descend into a local minimum, then apply `escape_edit` and continue."""
    escape_count = 0
    global_minimum_count = 0
    for seed in range(SEED_COUNT):
        simulation = load_preset("local-minima", seed)
        simulation.advance(1000)
        local_minimum_loss = simulation.lowest_loss
        escape_edit.apply(simulation)
        simulation.advance(3000)
        if simulation.lowest_loss < local_minimum_loss - MIN_ESCAPE_IMPROVEMENT:
            escape_count += 1
        if simulation.found_global_minimum:
            global_minimum_count += 1
    print_result(
        f"local-minima, with {method_name}",
        f"{escape_count} of {SEED_COUNT} escape, {global_minimum_count} to the global minimum",
    )


def benchmark_seeds():
    report_convergence("xor", {})
    report_convergence("spirals", {"target_accuracy": TARGET_ACCURACY})
    report_escape_rate("noise", ChangeLandscapeSettings({"balls": ["stochastic"]}))
    report_escape_rate("restarts", StartRandomRestarts())


def benchmark_frame_rates(driver):
    def has_reached_target():
        scores = driver.snapshot.evaluation.scores
        return min(scores.training_accuracy, scores.test_accuracy) >= TARGET_ACCURACY

    transport = driver.window.transport
    driver.open_preset("spirals")
    driver.pause()
    transport.reset_action.trigger()
    driver.wait(0.5)
    meter = EventLoopMeter(driver.workspace.map_view)
    transport.play_action.trigger()
    meter.run_until(has_reached_target)
    print_result(
        f"spirals: from Play to {TARGET_ACCURACY:.0%} training and test accuracy",
        f"{meter.elapsed_seconds:.1f} s, {meter}",
    )

    driver.set_full_speed()
    first_epoch = driver.snapshot.epoch
    meter = EventLoopMeter(driver.workspace.map_view).run_for(2)
    epoch_rate = (driver.snapshot.epoch - first_epoch) / meter.elapsed_seconds
    print_result("spirals at full speed", f"{epoch_rate:,.0f} epochs/s, {meter}")

    for preset_name in ("overfitting", "landscape"):
        driver.open_preset(preset_name)
        driver.wait(0.5)
        print_result(preset_name, EventLoopMeter(driver.workspace.map_view).run_for(3))


PARTS = {"seeds": benchmark_seeds}


def main():
    benchmark_seeds()
    with start_virtual_display():
        run_in_window(benchmark_frame_rates)
