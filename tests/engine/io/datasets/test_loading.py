"""`load_dataset` across sources: built-in datasets, missing input, corrupted files and lazy imports."""

import gzip
import io
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from engine.core.errors import InputError
from engine.io.datasets.faces import generate_faces
from engine.io.datasets.loading import load_dataset
from engine.io.datasets.options import ReadOptions

PROJECT_ROOT = Path(__file__).parents[4]
PIXELS = np.random.default_rng(0).integers(0, 256, (3, 4, 4), np.uint8)


def capture_bytes(write, *arguments, **keywords):
    """Return the bytes that `write(stream, ...)` writes."""
    stream = io.BytesIO()
    write(stream, *arguments, **keywords)
    return stream.getvalue()


VALID_FILES = {
    "images.npy": capture_bytes(np.save, PIXELS / 255),
    "images.npz": capture_bytes(np.savez_compressed, images=PIXELS, labels=["a", "b", "c"]),
    "images.idx": struct.pack(">4I", 0x803, *PIXELS.shape) + PIXELS.tobytes(),
    "images.csv": b'label;a;b;c;d\n"x";0;0,5;1;1\ny;1;0;0;1\n',
    "images.csv.gz": gzip.compress(b"3,0,0.5,1,1\n4,1,0,0,1\n", mtime=0),
    **{
        f"image.{image_format}": capture_bytes(Image.fromarray(PIXELS[0]).save, image_format)
        for image_format in ("png", "jpeg", "bmp", "gif", "tiff")
    },
}


@pytest.mark.parametrize("file_name", VALID_FILES)
@given(offset=st.integers(0, 999), patch=st.binary(max_size=3), truncate=st.booleans())
def test_corrupted_file_gives_valid_images_or_input_error(
    tmp_path_factory, file_name, offset, patch, truncate
):
    data = VALID_FILES[file_name]
    offset %= len(data)
    remainder = b"" if truncate else data[offset + len(patch) :]
    path = tmp_path_factory.getbasetemp() / file_name
    path.write_bytes(data[:offset] + patch + remainder)

    try:
        images = load_dataset(path).images
    except InputError as error:
        assert str(error).startswith(str(path))
    else:
        assert images.min() >= 0
        assert images.max() <= 1


def test_options_apply_to_builtin_faces():
    expected = generate_faces(4, seed=3)

    actual = load_dataset("faces", ReadOptions(count=4, seed=3, invert=True))

    np.testing.assert_array_equal(actual.images, 1 - expected.images)
    np.testing.assert_array_equal(actual.labels, expected.labels)


def test_excessive_face_count_is_rejected():
    with pytest.raises(InputError, match="smaller --count"):
        load_dataset("faces", ReadOptions(count=10**9))


@pytest.mark.parametrize(("name", "builtin_side"), [("faces", 32), ("digits", 8)])
def test_commands_prefer_local_directory_to_builtin_dataset(command, tmp_path, name, builtin_side):
    (tmp_path / name).mkdir()
    Image.new("L", (2, 2)).save(tmp_path / name / "image.png")
    (tmp_path / "scene.toml").write_text(f'[model]\nkind = "rbm"\ndata = "{name}"')

    assert command(f"convert {name} --out output.npz")["size"] == [2, 2]
    assert command("convert scene.toml --out output.npz")["images"] == 1
    assert command(f"convert builtin:{name} --count 1 --out output.npz")["size"] == [
        builtin_side,
        builtin_side,
    ]


def test_missing_file_is_reported(tmp_path):
    with pytest.raises(InputError, match="missing: no such file"):
        load_dataset(tmp_path / "missing")


def test_empty_directory_is_reported(tmp_path):
    with pytest.raises(InputError, match="no images found"):
        load_dataset(tmp_path)


@pytest.mark.parametrize(
    ("module", "excluded_libraries"),
    [
        ("engine.io.datasets.loading", {"PIL", "scipy", "sklearn", "clevercsv"}),
        ("engine.io.graphs.options", {"numpy", "pydantic", "ftfy"}),
    ],
)
def test_import_does_not_load_heavy_libraries(module, excluded_libraries):
    script = f"import sys, {module}; print(*sys.modules)"

    imported_modules = subprocess.check_output(
        [sys.executable, "-c", script], cwd=PROJECT_ROOT, text=True
    ).split()

    assert excluded_libraries.intersection(imported_modules) == set()
