"""Loads corrupted files of every format under memory and time limits, and kills a process as it saves. Linux only."""

import gzip
import resource
import signal
import tempfile
import time
import warnings
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.io import savemat

from engine.core.errors import InputError
from engine.io.datasets.loading import load_dataset
from engine.scenes import presets
from tests.benchmarks.common import REPOSITORY_ROOT, print_result
from tests.support.corruption import corrupt_bytes, kill_while_saving, load_and_run_scene

VARIANTS_PER_FILE = 300
VARIANTS_PER_MATLAB_FILE = 20  # each is parsed in a subprocess, which is slow
KILL_COUNT = 50
TIMEOUT_SECONDS = 10
MAX_ADDRESS_SPACE_BYTES = 4 * 2**30
GRAPH_FILES = {
    "gset.txt": "4 3\n1 2 1\n2 3 -1\n3 4 1\n",
    "numbered.csv": "source,target,weight\n0,1,0.5\n1,2,-2\n",
    "named.csv": "from,to,weight\nAnn,Bob,0.5\nBob,Cy,-2\n",
    "matrix.csv": "0,1,0,2\n1,0,3,0\n0,3,0,0\n2,0,0,0\n",
}


class LoadTimeout(BaseException):
    """Not an Exception, so that a reader cannot convert it to an InputError."""


def raise_timeout(_signal_number, _frame):
    raise LoadTimeout


@contextmanager
def limit_address_space(byte_count):
    original_limits = resource.getrlimit(resource.RLIMIT_AS)
    _, hard_limit = original_limits
    resource.setrlimit(resource.RLIMIT_AS, (byte_count, hard_limit))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, original_limits)


def write_dataset_files(directory):
    """Write one small valid dataset in each format, and return the paths."""
    pixels = np.random.default_rng(0).integers(0, 256, (3, 8, 8), np.uint8)
    idx_bytes = b"\0\0\x08\x03" + np.array(pixels.shape, ">u4").tobytes() + pixels.tobytes()
    (directory / "dataset.csv").write_text("label;p0;p1;p2;p3\n3;0;0,5;1;1\n4;1;0;0;1\n")
    (directory / "dataset.idx").write_bytes(idx_bytes)
    (directory / "dataset.idx.gz").write_bytes(gzip.compress(idx_bytes, mtime=0))
    for suffix in ("png", "jpg", "bmp", "gif", "pgm", "tiff", "webp"):
        Image.fromarray(pixels[0]).save(directory / f"dataset.{suffix}")
    np.save(directory / "dataset.npy", pixels)
    np.savez_compressed(directory / "dataset.npz", images=pixels, labels=["a", "b", "c"])
    savemat(directory / "dataset.mat", {"images": pixels})
    return sorted(directory.glob("dataset.*"))


def write_graph_files(directory):
    for name, text in GRAPH_FILES.items():
        (directory / f"graph-{name}").write_text(text)
    np.save(directory / "graph-matrix.npy", 1 - np.eye(4))
    return sorted(directory.glob("graph-*"))


def list_scene_files():
    """Return the first preset of each kind, and an archive of each kind."""
    preset_paths = {
        preset.kind: presets.find_scene(preset.name) for preset in reversed(presets.list_presets())
    }
    archive_paths = (REPOSITORY_ROOT / "tests/engine/files/format-1").iterdir()
    return [*preset_paths.values(), *archive_paths]


def classify_load(load, path, label):
    """Return the outcome of `load(path)`, and print any error other than an InputError."""
    signal.alarm(TIMEOUT_SECONDS)
    try:
        with warnings.catch_warnings(action="ignore"):
            load(path)
    except InputError as error:
        return "rejected" if str(path) in str(error) else "rejected without naming the file"
    except (Exception, LoadTimeout) as error:
        print_result(label, repr(error)[:150])
        return "failed"
    finally:
        signal.alarm(0)
    return "loaded"


def benchmark_corrupted_files(directory):
    loaders = dict.fromkeys(write_dataset_files(directory), load_dataset)
    loaders |= dict.fromkeys([*write_graph_files(directory), *list_scene_files()], load_and_run_scene)
    outcome_counts = Counter()
    timings = []
    signal.signal(signal.SIGALRM, raise_timeout)
    with limit_address_space(MAX_ADDRESS_SPACE_BYTES):
        for original_path, load in loaders.items():
            load(original_path)  # compiles the kernels, outside the time limit
            path = directory / f"corrupted-{original_path.name}"
            variant_count = VARIANTS_PER_MATLAB_FILE if path.suffix == ".mat" else VARIANTS_PER_FILE
            for seed in range(variant_count):
                path.write_bytes(corrupt_bytes(original_path.read_bytes(), seed))
                label = f"{original_path.name}, seed {seed}"
                start_time = time.perf_counter()
                outcome_counts[classify_load(load, path, label)] += 1
                timings.append((time.perf_counter() - start_time, label))

    max_seconds, slowest_label = max(timings)
    print_result(
        f"{outcome_counts.total():,} corrupted variants of {len(loaders)} files", dict(outcome_counts)
    )
    print_result("slowest load", f"{max_seconds:.2f} s ({slowest_label})")
    print_result("peak memory", f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")


def benchmark_interrupted_saves(directory):
    counts = kill_while_saving(directory, KILL_COUNT)
    print_result(
        f"{KILL_COUNT} kills during saving",
        f"{counts['whole']} files intact; {counts['interrupted']} kills interrupted a write",
    )


def main():
    with tempfile.TemporaryDirectory() as directory:
        benchmark_corrupted_files(Path(directory))
        benchmark_interrupted_saves(Path(directory))
