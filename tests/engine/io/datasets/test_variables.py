"""Selection of the images and labels among the named arrays of `.npz` and `.mat` files."""

import numpy as np
import pytest
from scipy.io import savemat

from engine.core.errors import InputError
from engine.io.datasets.loading import load_dataset
from engine.io.datasets.options import ReadOptions

PIXELS = np.random.default_rng(0).integers(0, 256, (3, 5, 5), np.uint8)
INTENSITIES = PIXELS / np.float32(255)


@pytest.mark.parametrize(
    ("arrays", "options"),
    [
        ({"arr_0": PIXELS, "arr_1": [2, 0, 1]}, {}),
        ({"X_train": PIXELS, "Y_train": np.eye(3)[[2, 0, 1]]}, {}),
        ({"images": PIXELS, "label_names": ["a", "b", "c"], "classes": [2, 0, 1]}, {}),
        ({"images": PIXELS, "person": [2, 0, 1], "age": [30, 40, 50]}, {"label_name": "person"}),
    ],
    ids=["positional", "one-hot", "beside class names", "label_name"],
)
def test_npz_label_array_is_found(tmp_path, arrays, options):
    path = tmp_path / "dataset.npz"
    np.savez(path, **arrays)

    assert load_dataset(path, ReadOptions(**options)).labels.tolist() == ["2", "0", "1"]


def test_npz_with_several_datasets_requires_variable_option(tmp_path):
    path = tmp_path / "splits.npz"
    np.savez(path, x_train=PIXELS, y_train=["a", "b", "c"], x_test=PIXELS[1:], y_test=[5, 6])

    with pytest.raises(InputError, match="x_train, y_train, x_test, y_test with --variable"):
        load_dataset(path)
    dataset = load_dataset(path, ReadOptions(variable="x_test"))

    np.testing.assert_array_equal(dataset.images, INTENSITIES[1:])
    assert dataset.labels.tolist() == ["5", "6"]


@pytest.mark.parametrize(
    ("variables", "options", "expected_labels"),
    [
        ({"images": PIXELS, "labels": np.array(["1", "2", "3"], object)}, {}, ["1", "2", "3"]),
        ({"X": np.moveaxis(PIXELS, 0, -1), "y": [1, 2, 3]}, {}, ["1", "2", "3"]),
        ({"faces": PIXELS.T.reshape(25, 3)}, {"transpose": True}, None),
    ],
    ids=["first axis", "last axis", "flattened columns"],
)
def test_image_axis_of_mat_file_is_detected(tmp_path, variables, options, expected_labels):
    path = tmp_path / "dataset.mat"
    savemat(path, variables, do_compression=True)

    dataset = load_dataset(path, ReadOptions(**options))

    np.testing.assert_array_equal(dataset.images, INTENSITIES)
    np.testing.assert_array_equal(dataset.labels, expected_labels)


def test_mat_file_that_crashes_scipy_raises_input_error(tmp_path):
    path = tmp_path / "dataset.mat"
    savemat(path, {"images": INTENSITIES})
    data = bytearray(path.read_bytes())
    value_type_offset = data.index(b"images") + 8
    data[value_type_offset] = 200
    path.write_bytes(data)

    with pytest.raises(InputError, match="cannot be read as a MATLAB file"):
        load_dataset(path)
