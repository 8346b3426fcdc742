"""Generates the input files of the `features` benchmark. Run as a module, it writes to the current directory."""

import os
import subprocess
import sys
import tempfile
from contextlib import chdir, contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

from engine.io.datasets.faces import generate_faces
from tests.benchmarks.common import REPOSITORY_ROOT, flatten_images, load_mnist

_SEED = 77  # differs from the seeds on which the defaults were tuned
_LATTICE_TEMPLATE = (
    '[model]\nkind = "lattice"\nsize = [{width}, {height}]\nweights = "gaussian"\ntemperature = 1.3\n'
)
_LATTICE_SIZES = {"24.toml": (6, 4), "96.toml": (96, 80), "4096.toml": (4096, 4096)}
_GRAPH_SPIN_COUNTS = {"sparse.txt": 100_000, "million.txt": 1_000_000}
_GRAPH_MEAN_DEGREE = 5


@contextmanager
def enter_input_directory():
    """Change to a temporary directory that holds every input file."""
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        # In a subprocess, so that generating the files does not add to the memory that is measured.
        command = [sys.executable, "-m", "tests.benchmarks.feature_inputs"]
        subprocess.run(command, env=os.environ | {"PYTHONPATH": str(REPOSITORY_ROOT)}, check=True)
        yield


def write_ising_files():
    for name, (width, height) in _LATTICE_SIZES.items():
        Path(name).write_text(_LATTICE_TEMPLATE.format(width=width, height=height))
    rng = np.random.default_rng(_SEED)
    for name, spin_count in _GRAPH_SPIN_COUNTS.items():
        edges = rng.integers(spin_count, size=(_GRAPH_MEAN_DEGREE * spin_count // 2, 2))
        edges = np.unique(np.sort(edges), axis=0)
        edges = edges[edges[:, 0] != edges[:, 1]]
        np.savetxt(name, np.column_stack([edges, rng.normal(size=len(edges))]), "%d %d %.3f")


def write_face_files():
    faces = generate_faces(6000, _SEED)
    pixels = (255 * faces.images).astype(np.uint8)

    # 60,000 faces: ten shifted copies of each as arrays, and ten identical copies as text.
    shifts = [(row_shift, column_shift) for row_shift in (0, 1) for column_shift in range(-2, 3)]
    shifted_pixels = np.concatenate([np.roll(pixels, shift, axis=(1, 2)) for shift in shifts])
    np.savez("many.npz", images=shifted_pixels, labels=np.tile(faces.labels, len(shifts)))
    lines = [
        ",".join([f"mood {label}", *map(str, row)]) + "\n"
        for label, row in zip(faces.labels, flatten_images(pixels).tolist(), strict=True)
    ]
    Path("60000.csv").write_text("".join(lines) * 10)

    # The image count, height and width are all odd, so none is a multiple of a kernel's vector width.
    odd_pixels = pixels[:4999, 3:].repeat(2, axis=2)[..., :61]
    np.savez("odd.npz", images=odd_pixels, labels=faces.labels[:4999])

    Image.fromarray(pixels[0]).convert("RGB").resize((4032, 3024)).save("photograph.jpg")
    Path("images").mkdir()
    for index, image in enumerate(pixels[:1000]):
        Image.fromarray(image).resize((150, 150)).save(f"images/{index}.png")


def write_digit_files():
    images = load_mnist("t10k").images
    pixels = (255 * images).astype(np.uint8)
    np.savez("10000.npz", images=images)
    np.savetxt("10000.csv", flatten_images(pixels), "%d", ",")
    Image.fromarray(pixels[0]).save("one.png")


if __name__ == "__main__":
    write_ising_files()
    write_face_files()
    write_digit_files()
