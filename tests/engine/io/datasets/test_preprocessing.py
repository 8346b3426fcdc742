"""Resizing and intensity adjustments."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from engine.io.datasets.loading import load_dataset
from engine.io.datasets.options import ReadOptions
from engine.io.datasets.pixels import resize_images
from engine.io.datasets.preprocessing import choose_training_size

SIZES = st.tuples(st.integers(1, 40), st.integers(1, 40))


@pytest.mark.parametrize(
    ("file_size", "expected"),
    [((64, 64), (64, 64)), ((92, 112), (23, 28)), ((256, 256), (32, 32)), ((4000, 3000), (36, 27))],
)
def test_only_large_images_are_downscaled_by_default(file_size, expected):
    assert choose_training_size(file_size) == expected


@pytest.mark.parametrize(
    ("fit", "expected"),
    [("crop", [[0, 0], [0, 0]]), ("stretch", [[0.5, 0], [0.5, 0]]), ("pad", [[0.25, 0], [0.25, 0]])],
)
def test_fit_mode_determines_how_aspect_ratio_changes(fit, expected):
    image = np.float32([[1, 0, 0, 0], [1, 0, 0, 0]])

    assert resize_images(image[None], (2, 2), fit)[0].tolist() == expected


@given(input_shape=SIZES, output_size=SIZES)
def test_stretching_preserves_mean_intensity(input_shape, output_size):
    images = np.random.default_rng(0).random((2, *input_shape), np.float32)
    width, height = output_size

    resized = resize_images(images, output_size, "stretch")

    assert resized.shape == (2, height, width)
    assert resized.mean(axis=(1, 2)) == pytest.approx(images.mean(axis=(1, 2)), abs=1e-4)


def test_normalizing_inverting_and_thresholding_binarize_a_low_contrast_drawing(tmp_path):
    diagonal = np.eye(4, dtype=np.uint8)
    path = tmp_path / "drawing.png"
    Image.fromarray(200 - 20 * diagonal).save(path)

    dataset = load_dataset(path, ReadOptions(normalise=True, invert=True, threshold=0.5))

    np.testing.assert_array_equal(dataset.images[0], diagonal)
