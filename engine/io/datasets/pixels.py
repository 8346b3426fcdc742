"""Resizing of grayscale images by area averaging."""

import numpy as np
from numpy.typing import NDArray

from engine.io.datasets.options import FitMode

_ROUNDING_DECIMALS = 5


def resize_images(images: NDArray[np.float32], size: tuple[int, int], fit: FitMode) -> NDArray[np.float32]:
    """Resize images such that each output pixel is the mean of the input area that it covers.

    Args:
        images: Intensities in [0, 1], of shape (image_count, input_height, input_width).
        size: The output (width, height).
        fit: How to handle a different aspect ratio. "crop" keeps the center, "pad" adds a border of each image's
            median edge intensity, and "stretch" scales the two axes independently.

    Returns:
        Shape (image_count, height, width). If the size already matches, `images` itself.
    """
    width, height = size
    input_height, input_width = images.shape[1:]
    if (width, height) == (input_width, input_height):
        return images

    # Input pixels per output pixel.
    x_step = input_width / width
    y_step = input_height / height
    if fit != "stretch":
        uniform_step = min(x_step, y_step) if fit == "crop" else max(x_step, y_step)
        x_step = uniform_step
        y_step = uniform_step

    row_weights = _compute_area_weights(input_height, height, y_step)
    column_weights = _compute_area_weights(input_width, width, x_step)
    resized = row_weights @ images @ column_weights.T
    if fit == "pad":
        edge_pixels = np.hstack([images[:, 0], images[:, -1], images[:, :, 0], images[:, :, -1]])
        padding_fraction = 1 - np.outer(row_weights.sum(axis=1), column_weights.sum(axis=1))
        resized += np.median(edge_pixels, axis=1)[:, None, None] * padding_fraction
    # Rounding keeps white at exactly 1, so that a binary image stays binary.
    resized.round(_ROUNDING_DECIMALS, out=resized)
    return resized.clip(0, 1, out=resized)


def resize_to_max_side(image: NDArray[np.float32], max_side: int) -> NDArray[np.float32]:
    """Downscale one (height, width) image, if necessary, so that neither side exceeds `max_side`."""
    factor = max(1.0, max(image.shape) / max_side)
    height, width = (max(1, round(side / factor)) for side in image.shape)
    return resize_images(image[None], (width, height), "stretch")[0]


def get_image_size(images: np.ndarray) -> tuple[int, int]:
    """Return the (width, height) of `images`, which has the shape (image_count, height, width, ...)."""
    return images.shape[2], images.shape[1]


def _compute_area_weights(input_length: int, output_length: int, step: float) -> NDArray[np.float32]:
    """Return the resampling matrix for one axis, of shape (output_length, input_length).

    Entry (i, j) is the fraction of output pixel i that input pixel j covers. Each output pixel is `step` input
    pixels long, and the two axes have the same center.
    """
    boundaries = input_length / 2 + step * (np.arange(output_length + 1) - output_length / 2)
    cumulative_coverage = (boundaries[:, None] - np.arange(input_length)).clip(0, 1)
    return (np.diff(cumulative_coverage, axis=0) / step).astype(np.float32)
