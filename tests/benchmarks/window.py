"""The window's launch time, frame rate and stalls under Xvfb, and its speed relative to the commands."""

import math
import os
import statistics
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from PIL import ImageGrab
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest

from engine.io.datasets.faces import generate_faces
from engine.models.ising.model import WeightPattern
from engine.models.rbm.settings import TrainingSettings
from engine.runtime.edits import SetValue
from engine.scenes.ising.edits import FillWeights
from engine.scenes.ising.state import IsingState
from engine.scenes.ising.topology_edits import ResizeLattice
from engine.scenes.rbm.edits.inputs import SwitchMode
from engine.scenes.rbm.edits.training_set import SetTrainingSet
from engine.scenes.rbm.state import RBMMode, RBMState
from gui import theme
from tests.benchmarks.common import (
    SPINDREAM_COMMAND,
    load_mnist,
    pop_peak_memory,
    print_result,
    reset_peak_memory,
    run_command,
)
from tests.benchmarks.gui_support import (
    EventLoopMeter,
    apply_edits,
    measure_response_seconds,
    run_in_window,
    set_speed,
    start_virtual_display,
)
from tests.support.driver import LEFT_BUTTON, NO_MODIFIERS

# Launch is detected in screenshots of this region, by counting the pixels that have the color of an up spin.
VIEWPORT_REGION = (300, 150, 1000, 550)
MIN_LATTICE_PIXELS = 3000
MIN_CHANGED_PIXELS = 300
SCREENSHOT_INTERVAL_SECONDS = 0.05
TRAINING_ROUND_COUNT = 5


def measure_launch(environment):
    """Return the seconds until the window appears, and until its lattice first changes."""
    up_spin_blue = QColor(theme.LIGHT.up).blue()
    window_seconds = None
    initial_pixel_count = None
    start_time = time.perf_counter()
    with subprocess.Popen(SPINDREAM_COMMAND, env=environment) as process:
        while process.poll() is None:
            screenshot = np.array(ImageGrab.grab(VIEWPORT_REGION, xdisplay=environment["DISPLAY"]))
            elapsed_seconds = time.perf_counter() - start_time
            if window_seconds is None and screenshot.any():
                window_seconds = elapsed_seconds
            pixel_count = int(np.sum(screenshot[..., 2] == up_spin_blue))
            if initial_pixel_count is None:
                if pixel_count > MIN_LATTICE_PIXELS:
                    initial_pixel_count = pixel_count
            elif abs(pixel_count - initial_pixel_count) > MIN_CHANGED_PIXELS:
                process.kill()
                return window_seconds, elapsed_seconds
            time.sleep(SCREENSHOT_INTERVAL_SECONDS)
    raise RuntimeError(f"the application exited with status {process.returncode} before its lattice changed")


def benchmark_launch():
    with tempfile.TemporaryDirectory() as cache_directory:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache_directory}
        for label in ("First launch, with an empty kernel cache", "Second launch", "Third launch"):
            window_seconds, animation_seconds = measure_launch(environment)
            print_result(label, f"window {window_seconds:.2f} s, spins changing {animation_seconds:.2f} s")


def benchmark_exact_panel(driver):
    height = 4
    driver.open_panel("exact")
    for width in (6, 3):
        apply_edits(driver, ResizeLattice(width, height, False))
        driver.wait(1)
        latencies = []
        for temperature in (1, 2, 3):
            set_temperature = partial(apply_edits, driver, SetValue(IsingState.temperature, temperature))
            latencies.append(
                measure_response_seconds(driver, set_temperature, lambda snapshot: snapshot.comparison)
            )
        print_result(
            f"Exact panel after an edit, {width * height} spins, slowest of 3",
            f"{1000 * max(latencies):.0f} ms",
        )

    def has_converged(snapshot):
        return snapshot.comparison.sample_count > 1000 and snapshot.comparison.total_variation < 0.01

    driver.open_preset("three-atoms")
    seconds = measure_response_seconds(driver, partial(set_speed, driver, math.inf), has_converged)
    print_result("Three spins at full speed, to within 1% of exact", f"{1000 * seconds:.0f} ms")


def measure_paint_seconds(canvas, column, row):
    meter = EventLoopMeter(canvas)
    QTest.mouseClick(canvas, LEFT_BUTTON, NO_MODIFIERS, canvas.get_cell_center(column, row).toPoint())
    return meter.run_until(lambda: canvas.image.pixelColor(column, row).red()).elapsed_seconds


def measure_training(driver, low_overhead=False):
    """Click Train, and return a meter of the hidden layer's view that covers the whole run."""
    driver.click(driver.workspace.inspector.train_button)
    meter = EventLoopMeter(driver.workspace.viewport.hidden_canvas, low_overhead)
    return meter.run_until(lambda: not driver.snapshot.training.is_running)


def benchmark_rbm(driver):
    driver.open_preset("draw")
    canvas = driver.workspace.viewport.visible_canvas
    latencies = [measure_paint_seconds(canvas, column, row=9) for column in range(2, 30, 3)]
    print_result(f"Click to painted pixel, slowest of {len(latencies)}", f"{1000 * max(latencies):.0f} ms")

    driver.open_preset("faces")
    set_speed(driver, 120)
    meter = measure_training(driver)
    print_result("Training on the built-in faces, while sampling", f"{meter.elapsed_seconds:.1f} s, {meter}")


def compare_training_speed(driver, name, training_set, epoch_count):
    """Alternate between the command and the window, so that background load affects both equally."""
    frame_rates = []
    relative_speeds = []
    with tempfile.TemporaryDirectory() as directory:
        dataset_path = Path(directory, "images.npy")
        np.save(dataset_path, training_set.images)
        reset_peak_memory()
        for round_index in range(TRAINING_ROUND_COUNT):
            driver.open_preset("draw")
            driver.pause()
            output_path = Path(directory, f"{round_index}.spindream")
            report = run_command("train", dataset_path, "--epochs", epoch_count, "--out", output_path)

            settings_edit = SetValue(RBMState.settings, TrainingSettings(epoch_count=epoch_count))
            apply_edits(driver, SetTrainingSet(training_set), settings_edit, SwitchMode(RBMMode.GENERATE))
            set_speed(driver, 60)
            driver.wait_until_idle()
            meter = measure_training(driver, low_overhead=True)
            frame_rates.append(meter.frame_rate)
            relative_speeds.append(report["seconds"] / meter.elapsed_seconds)
    print_result(
        f"Training on {name}",
        f"{statistics.median(frame_rates):.0f} frames/s; {statistics.median(relative_speeds):.0%} of the command's "
        f"speed (minimum {min(relative_speeds):.0%}); peak memory {pop_peak_memory()}",
    )


def benchmark_training_speed(driver):
    compare_training_speed(driver, "faces", generate_faces(6000, 0), epoch_count=150)
    compare_training_speed(driver, "MNIST", load_mnist("train"), epoch_count=14)


def benchmark_large_lattices(driver):
    def measure_viewport():
        return EventLoopMeter(driver.workspace.viewport).run_for(5)

    report = run_command("run", "critical-point", "--sweeps", 3000, "--burn-in", 0, "--threads", 1)
    driver.open_preset("critical-point")
    driver.wait(1)
    initial_update_count = driver.snapshot.update_count
    meter = measure_viewport()
    update_rate = (driver.snapshot.update_count - initial_update_count) / meter.elapsed_seconds
    print_result(
        "1024x1024", f"{meter}; {update_rate / report['updates_per_second']:.0%} of the command's speed"
    )

    apply_edits(driver, ResizeLattice(4096, 4096, True))
    driver.wait(3)
    print_result("4096x4096", f"{measure_viewport()}; peak memory {pop_peak_memory()}")

    apply_edits(driver, FillWeights(WeightPattern.GAUSSIAN, 1, 0))
    driver.wait_until_idle()
    print_result("4096x4096 spin glass", f"{measure_viewport()}; peak memory {pop_peak_memory()}")


def main():
    with start_virtual_display():
        benchmark_launch()
        run_in_window(
            benchmark_exact_panel, benchmark_rbm, benchmark_large_lattices, benchmark_training_speed
        )
