"""Timing, reporting and data helpers that the benchmarks share."""

import json
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

from engine.io.datasets.loading import load_dataset
from engine.io.datasets.options import ReadOptions

REPOSITORY_ROOT = Path(__file__).resolve().parents[2]
DATA_DIRECTORY = Path(os.environ.get("SPINDREAM_DATA", REPOSITORY_ROOT.parent / "shared" / "data"))
SPINDREAM_COMMAND = (sys.executable, str(REPOSITORY_ROOT / "main.py"))
LABEL_WIDTH = 61


def measure_seconds(function):
    start_time = time.perf_counter()
    function()
    return time.perf_counter() - start_time


def measure_median_seconds(function, repeat_count=3):
    """With at least three repeats, the median excludes a first call that compiles."""
    return statistics.median(measure_seconds(function) for _ in range(repeat_count))


def print_result(label, result):
    print(f"{label:{LABEL_WIDTH}} {result}", flush=True)


def run_command(*arguments):
    """Run a Spindream command in a subprocess, and return its JSON report."""
    command = [*SPINDREAM_COMMAND, *map(str, arguments), "--json"]
    return json.loads(subprocess.check_output(command))


def load_mnist(split, **options):
    """`split` is "train" or "t10k". `options` are fields of ReadOptions."""
    return load_dataset(DATA_DIRECTORY / "mnist" / f"{split}-images-idx3-ubyte.gz", ReadOptions(**options))


def flatten_images(images):
    return images.reshape(len(images), -1)


def get_resident_megabytes():
    """Linux only."""
    page_count = int(Path("/proc/self/statm").read_text().split()[1])
    return page_count * os.sysconf("SC_PAGESIZE") / 1e6


def get_peak_megabytes():
    """Return the peak resident memory since the last `reset_peak_memory`. Linux only."""
    peak_kilobytes = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    return int(peak_kilobytes) / 1024


def reset_peak_memory():
    Path("/proc/self/clear_refs").write_text("5")  # see proc_pid_clear_refs(5)


def pop_peak_memory():
    """Return the formatted peak resident memory, and start a new measurement."""
    peak_megabytes = get_peak_megabytes()
    reset_peak_memory()
    return f"{peak_megabytes:.0f} MB"
