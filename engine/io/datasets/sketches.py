"""Conversion of a photograph of a drawing on paper to white strokes on a black background."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from engine.io.datasets.options import FitMode
from engine.io.datasets.pixels import resize_images, resize_to_max_side

_MAX_WORKING_SIDE = 800  # pixels
_MAX_STROKE_WIDTH = 1 / 16  # as a fraction of the longer side
_MIN_FILTER_SIZE = 3  # pixels
_MIN_PAPER_INTENSITY = 0.2  # limits the amplification of noise in dark regions
_MIN_STROKE_CONTRAST = 0.03  # as a fraction of the paper's intensity
_NOISE_THRESHOLD_FACTOR = 2.2


def convert_sketch(image: NDArray[np.float32], size: tuple[int, int], fit: FitMode) -> NDArray[np.float32]:
    """Extract the strokes from one (height, width) image, and resize them to `size` (width, height)."""
    strokes = _extract_strokes(resize_to_max_side(image, _MAX_WORKING_SIDE))
    return _normalize_strokes(resize_images(strokes[None], size, fit)[0])


def _extract_strokes(image: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return how much darker each pixel is than the paper around it, which cancels uneven lighting and shadows."""
    # A morphological closing removes dark features that are narrower than the filter.
    filter_size = max(_MIN_FILTER_SIZE, round(max(image.shape) * _MAX_STROKE_WIDTH))
    paper = ndimage.grey_closing(image, filter_size)
    contrast = (paper - image) / np.maximum(paper, _MIN_PAPER_INTENSITY)
    noise_level = np.median(contrast)  # most pixels are blank paper
    threshold = max(_MIN_STROKE_CONTRAST, _NOISE_THRESHOLD_FACTOR * noise_level)
    return (contrast - threshold).clip(0, 1).astype(np.float32)


def _normalize_strokes(strokes: NDArray[np.float32]) -> NDArray[np.float32]:
    """Scale the median stroke to white, because downscaling reduces a thin line to a low intensity."""
    if not strokes.any():
        return strokes
    is_stroke = strokes > strokes.max() / 4
    return (strokes / np.median(strokes[is_stroke])).clip(0, 1)
