"""Decoding of image files: formats, bit depths, transparency and orientation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from engine.core.errors import InputError
from engine.io.datasets.loading import load_dataset, read_image
from engine.io.datasets.options import ReadOptions

DIAGONAL = np.eye(8, dtype=np.uint8)
BLACK = (0, 0, 0)
WHITE = (255, 255, 255)
NON_WHITE_COLORS = [
    BLACK,
    (0, 0, 255),
    (0, 255, 0),
    (255, 165, 0),
    (255, 0, 0),
    (80, 160, 255),
    (255, 255, 0),
]


def write_transparent_drawings(directory, colors):
    """Write one PNG per color, with an opaque diagonal line on a transparent background."""
    for index, color in enumerate(colors):
        Image.fromarray(DIAGONAL[..., None] * np.uint8([*color, 255])).save(directory / f"{index}.png")


def compute_max_difference(images):
    """Return the largest mean absolute difference between any image and the first."""
    return np.abs(images - images[0]).mean(axis=(1, 2)).max()


@given(
    seed=st.integers(0, 999),
    image_format=st.sampled_from(["PNG", "BMP", "GIF", "TIFF", "PPM"]),
    mode=st.sampled_from(["L", "RGB"]),
)
def test_random_image_round_trips_regardless_of_suffix(tmp_path_factory, seed, image_format, mode):
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 40, size=2)
    pixels = rng.integers(0, 256, shape, np.uint8)
    path = tmp_path_factory.getbasetemp() / "image.JPG"
    Image.fromarray(pixels).convert(mode).save(path, image_format)

    np.testing.assert_allclose(load_dataset(path).images[0] * 255, pixels, atol=1e-3)


def test_cmyk_image_is_converted_to_grayscale(tmp_path):
    path = tmp_path / "image.tiff"
    Image.fromarray(255 * DIAGONAL).convert("CMYK").save(path)

    np.testing.assert_array_equal(read_image(path, size=None), DIAGONAL)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_white_is_zero_tiff_is_inverted(tmp_path, dtype):
    path = tmp_path / "image.tif"
    Image.fromarray(DIAGONAL * dtype(np.iinfo(dtype).max)).save(path)
    photometric_tag = b"\x06\x01\x03\0\1\0\0\0"
    path.write_bytes(path.read_bytes().replace(photometric_tag + b"\1", photometric_tag + b"\0"))

    np.testing.assert_array_equal(load_dataset(path).images[0], 1 - DIAGONAL)


def test_oversized_image_is_rejected_from_its_header(tmp_path):
    path = tmp_path / "image.pgm"
    path.write_bytes(b"P5 10000 10000 255 ")

    with pytest.raises(InputError, match="10000x10000 is more than"):
        load_dataset(path)


@pytest.mark.parametrize(
    ("color", "expected"), [(BLACK, 1 - DIAGONAL), (WHITE, DIAGONAL)], ids=["black", "white"]
)
def test_foreground_on_transparent_background_stays_visible(tmp_path, color, expected):
    # The transparent pixels have the foreground's color, so only the alpha channel shows the line.
    path = tmp_path / "drawing.PNG"
    Image.fromarray(np.dstack([np.full((8, 8, 3), color, np.uint8), 255 * DIAGONAL])).save(path)

    np.testing.assert_array_equal(read_image(path, size=None), expected)


@pytest.mark.parametrize(
    "colors", [NON_WHITE_COLORS, [WHITE, *NON_WHITE_COLORS]], ids=["without white", "with white"]
)
@pytest.mark.parametrize("count", [None, 1])
def test_transparent_drawings_of_mixed_colors_become_dark_on_white(tmp_path, colors, count):
    write_transparent_drawings(tmp_path, colors)

    images = load_dataset(tmp_path, ReadOptions(count=count)).images

    assert (images[:, DIAGONAL == 0] == 1).all()
    assert images[:, DIAGONAL == 1].max() <= 0.5


def test_transparent_drawings_that_are_all_white_get_black_background(tmp_path):
    write_transparent_drawings(tmp_path, [WHITE, WHITE])

    np.testing.assert_array_equal(load_dataset(tmp_path).images, [DIAGONAL, DIAGONAL])


@pytest.mark.parametrize("suffix", [".png", ".pgm", ".tif"])
def test_16_bit_image_is_not_clipped(tmp_path, suffix):
    path = tmp_path / f"image{suffix}"
    Image.fromarray(np.array([[0, 13107, 65535]], np.uint16)).save(path)

    assert read_image(path, size=None)[0] == pytest.approx([0, 0.2, 1])


@pytest.mark.parametrize("white", [255, 1023, 4095, 65535])
def test_16_bit_files_share_one_value_range(tmp_path, white):
    Image.fromarray(DIAGONAL * np.uint16(white // 3)).save(tmp_path / "0.png")
    Image.fromarray(DIAGONAL * np.uint16(white)).save(tmp_path / "1.png")

    assert load_dataset(tmp_path / "1.png").images.max() == 1
    assert load_dataset(tmp_path, ReadOptions(count=1)).images.max() == pytest.approx(1 / 3)


def test_float_files_share_one_value_range(tmp_path):
    Image.fromarray(DIAGONAL * np.float32(1)).save(tmp_path / "0.tif")
    Image.fromarray(DIAGONAL * np.float32(255)).save(tmp_path / "1.tif")

    assert load_dataset(tmp_path).images.max(axis=(1, 2)) == pytest.approx([1 / 255, 1])


def test_ambiguous_16_bit_range_raises_instead_of_skipping_the_file(tmp_path):
    Image.fromarray(DIAGONAL * np.uint8(255)).save(tmp_path / "0.png")
    Image.fromarray(DIAGONAL * np.uint16(2730)).save(tmp_path / "1.png")

    with pytest.raises(InputError, match=r"--white 65535.*--white 4095"):
        load_dataset(tmp_path)
    images = load_dataset(tmp_path, ReadOptions(white=4095)).images

    assert images.max(axis=(1, 2)) == pytest.approx([1, 2 / 3])


def test_all_exif_orientations_give_the_same_image(shared_data):
    images = load_dataset(shared_data / "image-formats/exif-orientation").images

    assert images.shape == (8, 26, 39)
    assert compute_max_difference(images) < 0.01  # not 0, because each image shows its orientation's number


def test_every_variant_in_pngsuite_is_decoded(shared_data):
    directory = shared_data / "image-formats/pngsuite"
    transparent_images = np.array([read_image(path, size=None) for path in directory.glob("tb*.png")])

    assert len(load_dataset(directory).images) == 161
    assert compute_max_difference(transparent_images) < 0.01


def test_every_variant_in_bmpsuite_is_decoded(shared_data):
    images = load_dataset(shared_data / "image-formats/bmpsuite").images
    true_color_images = images[-6:]  # the others are dithered, or have another width

    assert len(images) == 21
    assert compute_max_difference(true_color_images) < 0.01
