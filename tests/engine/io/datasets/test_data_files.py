"""Datasets in one `.npy` or IDX array: layouts, value ranges and labels."""

import gzip
import io
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.errors import InputError
from engine.io.datasets.loading import load_dataset
from engine.io.datasets.options import ReadOptions

PIXELS = np.random.default_rng(0).integers(0, 256, (3, 5, 5), np.uint8)
INTENSITIES = PIXELS / np.float32(255)
IDX_UINT8_TYPE_CODE = 0x08


def encode_npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def encode_idx(array):
    header = struct.pack(f">HBB{array.ndim}I", 0, IDX_UINT8_TYPE_CODE, array.ndim, *array.shape)
    return header + array.tobytes()


@pytest.fixture
def load_bytes(tmp_path):
    """A function that writes bytes to a file, and loads that file as a dataset."""

    def load(data, file_name="images.npy", **options):
        path = tmp_path / file_name
        path.write_bytes(data)
        return load_dataset(path, ReadOptions(**options))

    return load


@pytest.mark.parametrize(
    "array",
    [
        pytest.param(PIXELS, id="uint8"),
        pytest.param(PIXELS.astype(np.int64), id="int64"),
        pytest.param(PIXELS.astype(np.uint16) * 257, id="uint16"),
        pytest.param(INTENSITIES, id="0 to 1"),
        pytest.param(2 * INTENSITIES - 1, id="-1 to 1"),
        pytest.param(PIXELS.reshape(3, 25), id="flattened"),
        pytest.param(PIXELS[:, None], id="channels first"),
        pytest.param(PIXELS[..., None].repeat(3, axis=3), id="RGB"),
    ],
)
def test_conventional_ranges_and_layouts_give_the_same_images(load_bytes, array):
    images = load_bytes(gzip.compress(encode_npy(array)), "images.npy.gz").images

    assert images.dtype == np.float32
    np.testing.assert_allclose(images, INTENSITIES, atol=1e-6)


def test_uint8_array_from_0_to_16_is_scaled_by_16(load_bytes):
    expected = load_dataset("digits", ReadOptions(count=50)).images

    actual = load_bytes(encode_npy(np.uint8(expected * 16))).images

    np.testing.assert_array_equal(actual, expected)


def test_dark_uint8_array_requires_white_option(load_bytes):
    data = encode_npy(np.array([15 * np.eye(8, dtype=np.uint8)] * 2))

    with pytest.raises(InputError, match=r"--white 255.*--white 15"):
        load_bytes(data)
    assert load_bytes(data, white=15).images.max() == 1


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros((0, 4, 4)), "not images"),
        (np.stack([INTENSITIES[0], np.full((5, 5), np.nan), INTENSITIES[2]]), "image 2: holds NaN"),
        (INTENSITIES * 1000, "give --white"),
        (np.zeros((1, 129, 129), bool), "smaller --size"),
        (np.zeros((20, 20, 4), bool), "3 colour channels"),
    ],
    ids=["empty", "NaN", "unknown range", "too large", "RGBA"],
)
def test_invalid_array_is_rejected(load_bytes, array, message):
    with pytest.raises(InputError, match=f"images.npy.*{message}"):
        load_bytes(encode_npy(array))


def test_idx_file_gets_labels_from_matching_file(load_bytes, tmp_path):
    label_data = encode_idx(np.array([4, 0, 9], np.uint8))
    (tmp_path / "train-labels-idx1-ubyte.gz").write_bytes(gzip.compress(label_data))

    dataset = load_bytes(encode_idx(PIXELS), "train-images-idx3-ubyte", count=2)

    np.testing.assert_array_equal(dataset.images, INTENSITIES[:2])
    assert dataset.labels.tolist() == ["4", "0"]


@pytest.mark.parametrize(
    "label_data",
    [
        pytest.param(b"2\r\n0\r\n1\r\n", id="lines"),
        pytest.param(b"id;label\n7;2\n8;0\n9;1", id="column"),
        pytest.param(encode_npy([[2.0], [0.0], [1.0]]), id="floats"),
        pytest.param(encode_npy(np.eye(3)[[2, 0, 1]]), id="one-hot"),
    ],
)
def test_label_file_must_have_one_label_per_image(load_bytes, tmp_path, label_data):
    label_path = tmp_path / "labels"
    label_path.write_bytes(label_data)

    assert load_bytes(encode_npy(PIXELS), labels=label_path).labels.tolist() == ["2", "0", "1"]
    with pytest.raises(InputError, match="3 labels for 2 images"):
        load_bytes(encode_npy(PIXELS[:2]), labels=label_path)


@given(seed=st.integers(0, 999), suffix=st.sampled_from([".idx", ".idx.gz", ".npz"]))
def test_random_dataset_round_trips(tmp_path_factory, seed, suffix):
    rng = np.random.default_rng(seed)
    shape = rng.integers(5, 12, size=3)
    pixels = rng.integers(0, 256, shape, np.uint8)
    path = tmp_path_factory.getbasetemp() / f"dataset{suffix}"
    if suffix == ".npz":
        np.savez_compressed(path, images=pixels)
    elif suffix == ".idx.gz":
        path.write_bytes(gzip.compress(encode_idx(pixels)))
    else:
        path.write_bytes(encode_idx(pixels))

    np.testing.assert_allclose(load_dataset(path).images * 255, pixels, atol=1e-3)
