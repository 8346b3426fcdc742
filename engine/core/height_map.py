"""Rendering of a scalar field as a hill-shaded contour map."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.core.region import Region

_CONTOUR_COUNT = 16
_MAX_PIXEL_COUNT = 1_500_000
_MIN_SIDE_PIXELS = 8
_FLAT_BRIGHTNESS = 128
_HILLSHADE_CONTRAST = 42
_CONTOUR_CONTRAST = 30
_CONTOUR_HALF_WIDTH_PIXELS = 1.1


class HeightMap(NamedTuple):
    """Two images of a scalar field, which a view combines with its colormap.

    Attributes:
        levels: Colormap indices, from 0 at `min_height` to 255 at `max_height`.
        shading: Brightness: 128 where the field is flat, higher on slopes that face the light, and lower
            along the contour lines.
        heights: The samples that were rendered, on a coarse `region.create_grid`.
    """

    region: Region
    levels: NDArray[np.uint8]
    shading: NDArray[np.uint8]
    min_height: float
    max_height: float
    heights: NDArray[np.float64]


def render_height_map(
    heights: NDArray[np.float64], region: Region, image_size: tuple[int, int], knee: float
) -> HeightMap:
    """Upsample `heights`, and add hill shading and contour lines.

    With t the height rescaled to [0, 1], the level is log(1 + t / knee) / log(1 + 1 / knee).

    Args:
        heights: Samples on `region.create_grid`, shape (row_count, column_count).
        image_size: The (width, height) in pixels. A very large image is rendered at a lower resolution.
        knee: The fraction of the height range below which the contours are densest.
    """
    min_height = float(heights.min())
    max_height = float(heights.max())
    height_range = (max_height - min_height) or 1
    coarse_levels = np.log1p((heights - min_height) / height_range / knee) / np.log1p(1 / knee)

    width, height = image_size
    scale = min(1, (_MAX_PIXEL_COUNT / (width * height)) ** 0.5)
    column_count = max(_MIN_SIDE_PIXELS, round(scale * width))
    row_count = max(_MIN_SIDE_PIXELS, round(scale * height))
    widened_levels = _resample_rows(coarse_levels.T.astype(np.float32), column_count).T
    levels = _resample_rows(widened_levels, row_count)

    colormap_indices = (255 * levels.clip(0, 1)).astype(np.uint8)
    return HeightMap(region, colormap_indices, _compute_shading(levels), min_height, max_height, heights)


def _compute_shading(levels: NDArray[np.float32]) -> NDArray[np.uint8]:
    """Light the surface from the top left, and darken it along antialiased contour lines."""
    row_count = len(levels)
    y_gradient, x_gradient = np.gradient(levels)
    gradient_norm = np.sqrt(y_gradient * y_gradient + x_gradient * x_gradient) + 1e-9
    # Scaling by `row_count` makes the shading independent of the resolution.
    normal_length = np.sqrt(1 + (0.45 * row_count * gradient_norm) ** 2)
    illumination = 0.3 * row_count * (y_gradient + x_gradient) / normal_length

    bands = levels * _CONTOUR_COUNT
    pixels_from_contour = np.abs(bands - np.floor(bands) - 0.5) / (_CONTOUR_COUNT * gradient_norm)
    contour_coverage = np.clip(_CONTOUR_HALF_WIDTH_PIXELS - pixels_from_contour, 0, 1)

    brightness = _FLAT_BRIGHTNESS + _HILLSHADE_CONTRAST * illumination - _CONTOUR_CONTRAST * contour_coverage
    return brightness.astype(np.uint8)


def _resample_rows(values: NDArray[np.float32], row_count: int) -> NDArray[np.float32]:
    """Resample axis 0 with a Catmull-Rom spline, whose continuous derivative leaves no creases in the shading."""
    positions = (np.arange(row_count) + 0.5) * len(values) / row_count - 0.5
    padded = np.pad(values, ((2, 2), (0, 0)), "reflect", reflect_type="odd")
    first_rows = np.floor(positions).astype(int) + 1  # of the four control points, in `padded`
    t = (positions % 1).astype(np.float32)[:, None]
    basis = (
        -t * (1 - t) ** 2,
        2 + t * t * (3 * t - 5),
        t * (1 + t * (4 - 3 * t)),
        t * t * (t - 1),
    )
    return np.sum([weight / 2 * padded[first_rows + offset] for offset, weight in enumerate(basis)], axis=0)
