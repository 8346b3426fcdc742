"""Random warping, occlusion and pixel noise, for data augmentation and for testing robustness.

`images` always has shape (image_count, height, width).
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

# Standard deviations of the displacement, as fractions of the image's shorter side.
_TRANSLATION_STD = 0.015
_AFFINE_STD = 0.05
_LOCAL_WARP_STD = 0.025
_CONTROL_POINTS_PER_SIDE = 4
_LOCAL_WARP_SQUARED_RADIUS = 0.05


def warp_images(
    images: NDArray[np.float32], rng: np.random.Generator, magnitude: float = 1.0
) -> NDArray[np.float32]:
    """Apply a small random affine and elastic distortion to each image, with nearest-neighbor sampling."""
    image_count, height, width = images.shape
    basis = _create_displacement_basis(height, width) * np.float32(magnitude)
    displacements = rng.standard_normal((2, image_count, len(basis)), np.float32) @ basis
    coordinates = np.indices((height, width), np.float32).reshape(2, 1, -1)
    rows, columns = (coordinates + displacements + 0.5).astype(np.int32)
    source_pixels = rows.clip(0, height - 1) * width + columns.clip(0, width - 1)
    return np.take_along_axis(images.reshape(image_count, -1), source_pixels, axis=1).reshape(images.shape)


def sample_rectangle_masks(
    shape: tuple[int, ...], rng: np.random.Generator, sizes: NDArray[np.float64]
) -> NDArray[np.bool_]:
    """Return masks of `shape`, (image_count, height, width), each true in one randomly positioned rectangle.

    Args:
        sizes: The rectangles' heights and widths as fractions of the image's, shape (2, image_count).
    """
    _, height, width = shape
    centers = rng.random(sizes.shape) * (1 - sizes) + sizes / 2
    row_masks = _create_interval_masks(height, centers[0], sizes[0])
    column_masks = _create_interval_masks(width, centers[1], sizes[1])
    return row_masks[:, :, None] & column_masks[:, None, :]


def create_occlusion_masks(shape: tuple[int, ...], occlusion: float, seed: int) -> NDArray[np.bool_]:
    """Return masks of `shape`, (image_count, height, width), true where `corrupt_images` occludes."""
    sizes = np.full((2, shape[0]), occlusion**0.5)
    return sample_rectangle_masks(shape, np.random.default_rng(seed), sizes)


def flip_pixels(
    images: NDArray[np.float32], rng: np.random.Generator, probability: float | NDArray[np.float64]
) -> NDArray[np.float32]:
    """Replace each intensity x by 1 - x with `probability`, which broadcasts against `images`."""
    return np.where(rng.random(images.shape, np.float32) < probability, 1 - images, images)


def corrupt_images(
    images: NDArray[np.float32], noise: float, occlusion: float, seed: int
) -> NDArray[np.float32]:
    """Zero a rectangle of relative area `occlusion` in each image, then flip pixels with probability `noise`."""
    occluded_images = images * ~create_occlusion_masks(images.shape, occlusion, seed)
    return flip_pixels(occluded_images, np.random.default_rng([seed, 1]), noise)


def _create_interval_masks(
    length: int, centers: NDArray[np.float64], sizes: NDArray[np.float64]
) -> NDArray[np.bool_]:
    pixel_centers = (np.arange(length) + 0.5) / length
    return np.abs(pixel_centers - centers[:, None]) < sizes[:, None] / 2


@cache
def _create_displacement_basis(height: int, width: int) -> NDArray[np.float32]:
    """Return smooth scalar fields in units of pixels, shape (field_count, height * width)."""
    y, x = (np.indices((height, width)).reshape(2, -1) + 0.5) / [[height], [width]] - 0.5
    control_points = np.linspace(-0.4, 0.4, _CONTROL_POINTS_PER_SIDE)
    local_fields = [
        _LOCAL_WARP_STD * np.exp(-((y - center_y) ** 2 + (x - center_x) ** 2) / _LOCAL_WARP_SQUARED_RADIUS)
        for center_y in control_points
        for center_x in control_points
    ]
    fields = [np.full_like(y, _TRANSLATION_STD), _AFFINE_STD * y, _AFFINE_STD * x, *local_fields]
    return (np.array(fields) * min(height, width)).astype(np.float32)
