"""The time and memory to load datasets, and to reject files that exceed a limit."""

import gzip
import struct
import tempfile
import time
import tracemalloc
import zipfile
import zlib
from functools import partial
from pathlib import Path

import numpy as np

from engine.core.errors import InputError
from engine.io.datasets.loading import load_dataset
from engine.io.file_names import IMAGE_SUFFIXES
from engine.scenes.files import load_scene
from tests.benchmarks.common import DATA_DIRECTORY, load_mnist, measure_median_seconds, print_result

IMAGE_COUNTS = (15_000, 30_000, 60_000)
DATASET_PATTERNS = ("mnist/*images*", "mnist-csv/*", "optdigits/*.t??")
SCENE_SUFFIXES = (".toml", ".edges", ".spindream")
IDX_IMAGE_MAGIC = 0x803
EXPANDED_ZIP_MEGABYTES = 2100


def measure_peak_megabytes(function):
    tracemalloc.start()
    function()
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak_bytes // 2**20


def create_idx_header(image_count):
    return struct.pack(">4I", IDX_IMAGE_MAGIC, image_count, 28, 28)


def benchmark_public_data():
    image_paths = [path for path in DATA_DIRECTORY.rglob("*") if path.suffix.lower() in IMAGE_SUFFIXES]
    print_result("image files that load", f"{len(load_dataset(image_paths).images)} of {len(image_paths)}")
    for path in sorted(path for pattern in DATASET_PATTERNS for path in DATA_DIRECTORY.glob(pattern)):
        dataset = load_dataset(path)
        print_result(path.name, f"{dataset.images.shape}, {len(dataset.classes)} classes")
    for path in sorted(DATA_DIRECTORY.glob("gset/*")):
        network = load_scene(path).simulation.network
        print_result(path.name, f"{network.spin_count} spins, {len(network.weights)} bonds")


def format_csv_lines(labels, pixels, delimiter, format_level):
    """Return one line per image. `format_level` converts a gray level from 0 to 255 to its text."""
    level_texts = np.array([format_level(level) for level in range(256)], object)
    return [
        delimiter.join([str(label), *level_texts[image.ravel()]]) + "\n"
        for label, image in zip(labels, pixels, strict=True)
    ]


def report_load_cost(label, path, repeat_count=3):
    load = partial(load_dataset, path)
    print_result(
        label, f"{measure_median_seconds(load, repeat_count):.2f} s, {measure_peak_megabytes(load)} MB"
    )


def benchmark_load_speed(directory):
    dataset = load_mnist("train")
    print_result(
        "60,000 digits from gzipped IDX", f"{measure_median_seconds(partial(load_mnist, 'train')):.2f} s"
    )

    path = directory / "digits"
    pixels = np.rint(dataset.images * 255).astype(np.uint8)
    for image_count in IMAGE_COUNTS:
        path.write_bytes(create_idx_header(image_count) + pixels[:image_count].tobytes())
        report_load_cost(f"{image_count:,} from IDX", path, repeat_count=5)

    csv_dialects = {
        "CSV": (",", str),
        "CSV with decimal commas": (";", lambda level: f"{level / 255:.3g}".replace(".", ",")),
    }
    for name, (delimiter, format_level) in csv_dialects.items():
        lines = format_csv_lines(dataset.labels, pixels, delimiter, format_level)
        for image_count in IMAGE_COUNTS:
            path.write_text("".join(lines[:image_count]))
            report_load_cost(f"{image_count:,} from {name}", path)


def create_png_header(side_length):
    """Return the start of an 8-bit grayscale PNG, up to an empty data chunk."""
    signature = b"\x89PNG\r\n\x1a\n"
    fields = struct.pack(">IIBBBBB", side_length, side_length, 8, 0, 0, 0, 0)
    chunk = b"IHDR" + fields
    return (
        signature
        + struct.pack(">I", len(fields))
        + chunk
        + struct.pack(">I", zlib.crc32(chunk))
        + b"\0\0\0\0IDAT"
    )


def create_npy_header(shape):
    description = f"{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}}}".encode().ljust(117) + b"\n"
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(description)) + description


def write_oversized_files(directory):
    """Write small files that declare, or decompress to, more data than the limits allow. Return their paths."""
    contents = {
        "lattice.toml": b'[model]\nkind = "lattice"\nsize = [100000, 100000]',
        "hidden units.toml": b'[model]\nkind = "rbm"\nsize = [28, 28]\nhidden = 100000000',
        "spins.edges": b"0 4000000000 1\n",
        "pixels.png": create_png_header(60_000),
        "header.npy": create_npy_header((99_999_999, 99_999)),
        "header.idx": create_idx_header(2**31),
        "expanding.csv.gz": gzip.compress(b"0," * 2**19) * 3000,
    }
    for name, content in contents.items():
        (directory / name).write_bytes(content)

    npz_path = directory / "expanding.npz"
    with zipfile.ZipFile(npz_path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("scene.json", "{}")
        with archive.open("images.npy", "w", force_zip64=True) as member:
            for _ in range(EXPANDED_ZIP_MEGABYTES):
                member.write(bytes(2**20))
    scene_path = npz_path.with_suffix(".spindream")
    scene_path.hardlink_to(npz_path)
    return [*(directory / name for name in contents), npz_path, scene_path]


def get_rejection_message(path):
    load = load_scene if path.suffix in SCENE_SUFFIXES else load_dataset
    try:
        load(path)
    except InputError as error:
        return str(error).removeprefix(str(path))
    raise AssertionError(f"{path} was accepted")


def benchmark_limits(directory):
    for path in write_oversized_files(directory):
        start_time = time.perf_counter()
        message = get_rejection_message(path)
        seconds = time.perf_counter() - start_time
        peak_megabytes = measure_peak_megabytes(partial(get_rejection_message, path))
        print_result(path.name, f"{seconds:.3f} s, {peak_megabytes} MB{message[:90]}")


def main():
    benchmark_public_data()
    with tempfile.TemporaryDirectory() as directory:
        benchmark_limits(Path(directory))
        benchmark_load_speed(Path(directory))
