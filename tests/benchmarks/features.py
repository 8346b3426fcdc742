"""The time and memory of every feature, through the commands and the window, on small and large inputs.

The environment variable ONLY, a comma-separated list, selects the commands or window benchmarks whose text or
name contains one of its entries. Kernels are compiled on first use, so run this twice on a new machine.
"""

import os
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from functools import partial
from pathlib import Path

from engine.core.masks import Stroke
from engine.core.vartype import Vartype
from engine.io.array_export import write_arrays
from engine.models.dbn.settings import PhaseKind, PhaseSpec
from engine.models.ising.model import WeightPattern
from engine.runtime.edits import SetValue
from engine.scenes import presets
from engine.scenes.dbn.edits import inputs as dbn_input_edits
from engine.scenes.dbn.edits import models as dbn_model_edits
from engine.scenes.dbn.state import DBNState
from engine.scenes.files import save_scene
from engine.scenes.ising import edits as ising_edits
from engine.scenes.ising import topology_edits
from engine.scenes.ising.state import IsingState
from engine.scenes.rbm.edits import model as rbm_model_edits
from engine.scenes.rbm.state import RBMState
from tests.benchmarks.common import (
    LABEL_WIDTH,
    SPINDREAM_COMMAND,
    get_peak_megabytes,
    pop_peak_memory,
    print_result,
    reset_peak_memory,
)
from tests.benchmarks.feature_inputs import enter_input_directory
from tests.benchmarks.gui_support import (
    EventLoopMeter,
    apply_edits,
    measure_response_seconds,
    run_in_window,
    start_virtual_display,
)

COMMANDS = """
--version
presets
exact star
exact 24.toml
run star --sweeps 1000
run 4096.toml --sweeps 20
run sparse.txt --sweeps 500
anneal sparse.txt --seconds 1
scan 24.toml --temperatures 1:3:5 --out a.csv
scan 96.toml --temperatures 1:3:12 --out a.csv
export star --out a.npz
export 4096.toml --out a.npz
export sparse.txt --out a.csv
recall hopfield-faces
learn three-bars
convert one.png --out a.npz
convert photograph.jpg --out a.npz
convert images --out a.npz
convert many.npz --out a.npz
likelihood trained-digits 10000.npz
dream trained-faces --frames 5 --out a.npy
dream trained-digits --frames 2000 --out a.gif
dream digit-stack --label 3 --frames 2000 --out a.npy
complete trained-digits one.png --hide left --out a.npy
complete trained-digits 10000.npz --hide left --out a.npy
complete digit-stack 10000.npz --hide left --out a.npy
classify digit-stack one.png --out a.npy
classify digit-stack 10000.npz --out a.csv
classify face-stack images --out a.csv
encode digit-stack 10000.npz --out a.npy
encode digit-autoencoder 10000.npz --out a.csv
reconstruct digit-autoencoder 10000.npz --out a.npy
anomalies digit-stack 10000.npz --out a.csv
train digits --out a.spindream
train many.npz --epochs 2 --out a.spindream
train odd.npz --hidden 333 --batch 37 --epochs 5 --out a.spindream
train odd.npz --model dbn --hidden 333,77 --epochs 5 --out a.spindream
train many.npz --model dbn --epochs 1 --without-images --out a.spindream
"""

# Runs a command and prints its peak memory in MB. A child's peak starts from its parent's, so the parent is minimal.
LAUNCHER_SCRIPT = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)
"""
FOLLOW_UP_SECONDS = 0.25  # stalls are still attributed to an operation for this long after it ends
LISTED_PRESET_COUNT = 6


def is_selected(name):
    return any(fragment in name for fragment in os.environ.get("ONLY", "").split(","))


def time_command(command_line):
    command = [sys.executable, "-S", "-c", LAUNCHER_SCRIPT, *SPINDREAM_COMMAND, *command_line.split()]
    start_time = time.perf_counter()
    process = subprocess.run(command, capture_output=True, text=True)
    seconds = time.perf_counter() - start_time
    label = command_line[:LABEL_WIDTH]
    if process.returncode == 0:
        print_result(label, f"{seconds:5.2f} s {int(process.stdout):5} MB")
    else:
        print_result(label, f"failed: {process.stderr[:200]}")


def benchmark_commands():
    with enter_input_directory():
        for command_line in filter(is_selected, COMMANDS.strip().splitlines()):
            time_command(command_line)


def time_operation(driver, label, start_operation, is_finished=lambda: True):
    """Print the time until the window shows the operation's effect, the longest stall and the peak memory."""
    meter = EventLoopMeter()
    start_operation()
    meter.run_until(lambda: driver.window.session.is_synchronized and is_finished())
    max_stall_ms = max(meter.max_stall_ms, EventLoopMeter().run_for(FOLLOW_UP_SECONDS).max_stall_ms)
    print_result(
        label,
        f"{1000 * meter.elapsed_seconds:6.0f} ms, stall {max_stall_ms:4.0f} ms, peak {pop_peak_memory()}",
    )
    assert not driver.error_messages, driver.error_messages


def time_worker_command(driver, label, command):
    time_operation(driver, label, partial(driver.window.session.post, command))


def time_opening(driver, label, file_name):
    time_operation(driver, label, partial(driver.window.documents.open, Path(file_name).resolve()))


def time_edit_and_undo(driver, label, edit):
    time_operation(driver, label, partial(apply_edits, driver, edit))
    time_worker_command(driver, "   undo", lambda runner: runner.history.undo())


def time_training(driver, label, train_edit):
    start_training = partial(apply_edits, driver, train_edit)
    time_operation(driver, label, start_training, lambda: not driver.snapshot.training.is_running)


def time_save_and_export(driver, label):
    def save(runner):
        save_scene(Path("a.spindream"), runner.get_current_scene())

    def export(runner):
        write_arrays(Path("a.npz"), runner.simulation.export_arrays())

    time_worker_command(driver, f"{label}: save", save)
    time_worker_command(driver, "   export", export)
    time_opening(driver, "   open", "a.spindream")


def time_import(driver, label, file_name, is_finished=lambda: True):
    driver.open_preset("faces")
    drop_file = partial(driver.workspace.handle_dropped_files, [Path(file_name).resolve()])
    time_operation(driver, f"{label}: preview", drop_file)
    time_operation(driver, "   accept", driver.accept_preview, is_finished)


def benchmark_presets(driver):
    measurements = defaultdict(dict)  # by quantity, and then by preset
    for preset in reversed(presets.list_presets()):
        reset_peak_memory()
        meter = EventLoopMeter()
        driver.window.gallery.preset_selected.emit(preset.name)
        meter.run_until(lambda: driver.window.session.is_synchronized)
        playback_meter = EventLoopMeter().run_for(0.7)
        measurements["opening in ms"][preset.name] = 1000 * meter.elapsed_seconds
        measurements["longest stall in ms"][preset.name] = max(
            meter.max_stall_ms, playback_meter.max_stall_ms
        )
        measurements["peak memory in MB"][preset.name] = get_peak_megabytes()
    reset_peak_memory()

    for quantity, values in measurements.items():
        worst_names = sorted(values, key=values.get, reverse=True)[:LISTED_PRESET_COUNT]
        worst_results = ", ".join(f"{name} {values[name]:.0f}" for name in worst_names)
        print_result(
            f"Presets: {quantity}", f"median {statistics.median(values.values()):.0f}; {worst_results}"
        )


def benchmark_rbm_datasets(driver):
    for file_name in ("images", "10000.csv", "60000.csv"):
        time_import(driver, file_name, file_name)
    time_import(driver, "60,000 faces", "many.npz", lambda: len(driver.snapshot.training_set) == 60_000)
    settings = driver.snapshot.settings.model_copy(update={"epoch_count": 3})
    apply_edits(driver, SetValue(RBMState.settings, settings))
    time_training(driver, "   train 3 epochs", rbm_model_edits.Train())
    time_save_and_export(driver, "60,000 faces")


def benchmark_dbn_training(driver):
    driver.open_preset("build-a-stack")
    fine_tuning = driver.snapshot.training.fine_tuning.model_copy(update={"epoch_count": 15})
    apply_edits(driver, SetValue(DBNState.fine_tuning, fine_tuning))
    for phase in (
        PhaseSpec(kind=PhaseKind.LAYER, unit_count=192),
        PhaseSpec(kind=PhaseKind.UP_DOWN),
        PhaseSpec(kind=PhaseKind.UNROLL, unit_count=2),
    ):
        time_training(driver, f"Stack: {phase.kind}", dbn_model_edits.Train([phase]))


def benchmark_dbn_inference(driver):
    driver.open_preset("digit-stack")
    driver.click(driver.workspace.viewport.clear_button)
    latencies = []
    for row in range(20, 90, 7):
        paint_edit = dbn_input_edits.Paint(Stroke((50, row), (52, row + 7), 3), 1.0)
        latencies.append(measure_response_seconds(driver, partial(apply_edits, driver, paint_edit)))
    print_result(
        "Digits: stroke to prediction",
        f"median {1000 * statistics.median(latencies):.0f} ms, slowest {1000 * max(latencies):.0f} ms",
    )
    for panel_name in ("weights", "preferences", "mistakes", "anomalies", "related"):
        open_panel = partial(driver.workspace.open_panel, panel_name)
        time_operation(driver, f"   panel {panel_name}", open_panel, lambda: driver.snapshot.analysis)


def benchmark_sparse_graphs(driver):
    time_opening(driver, "100,000 spins: open", "sparse.txt")
    print_result("   running", EventLoopMeter(driver.workspace.viewport).run_for(2))
    for edit in (
        ising_edits.SetWeight(9000, 2.5),
        topology_edits.AddBond(3, 77_777, 1),
        topology_edits.DeleteSpin(5),
        topology_edits.ConvertVartype(Vartype.BINARY),
    ):
        time_edit_and_undo(driver, f"100,000 spins: {type(edit).__name__}", edit)
    time_save_and_export(driver, "100,000 spins")
    time_opening(driver, "1,000,000 spins: open", "million.txt")


def benchmark_large_lattice(driver):
    time_opening(driver, "4096x4096: open", "4096.toml")
    stroke = Stroke((100, 100), (3000, 2500), 150)
    for edit in (
        ising_edits.FlipSpin(5_000_000),
        ising_edits.SetWeight(9_000_000, 2.5),
        ising_edits.SetSpinField(7, 1),
        ising_edits.SetSpins(stroke, up=True),
        ising_edits.ClampSpins(stroke, clamped=True),
        ising_edits.PaintWeights(stroke, -1),
        ising_edits.FillWeights(WeightPattern.PLUS_MINUS, 1, 3),
        SetValue(IsingState.temperature, 2.0),
        ising_edits.ResetChain(),
        topology_edits.ResizeLattice(4000, 4096, False),
    ):
        time_edit_and_undo(driver, f"4096x4096: {type(edit).__name__}", edit)
    time_save_and_export(driver, "4096x4096")

    time_edit_and_undo(driver, "4096x4096: open boundaries", topology_edits.ResizeLattice(4096, 4096, False))
    driver.window.session.post(lambda runner: runner.history.redo())
    time_save_and_export(driver, "4096x4096, open boundaries")


def benchmark_window():
    benchmarks = (
        benchmark_presets,
        benchmark_rbm_datasets,
        benchmark_dbn_training,
        benchmark_dbn_inference,
        benchmark_sparse_graphs,
        benchmark_large_lattice,
    )
    with enter_input_directory(), start_virtual_display():
        run_in_window(*(benchmark for benchmark in benchmarks if is_selected(benchmark.__name__)))


PARTS = {"shell": benchmark_commands, "window": benchmark_window}


def main():
    for benchmark in PARTS.values():
        benchmark()
