"""The preprocessing that `ReadOptions` selects: cropping, resizing and intensity adjustments."""

import itertools
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from engine.io.datasets.intensities import find_value_range, to_grayscale, to_intensities
from engine.io.datasets.options import CropBox, ReadOptions
from engine.io.datasets.pixels import get_image_size, resize_images
from engine.io.limits import check_dataset_size

_MAX_UNSCALED_PIXELS = 64 * 64
_MAX_DOWNSCALED_PIXELS = 32 * 32


def choose_training_size(size: tuple[int, int]) -> tuple[int, int]:
    """Return the default (width, height) for image files of `size`.

    A small image keeps its size. A larger one is reduced by an integer factor, so that pixels merge evenly.
    """
    width, height = size
    if width * height <= _MAX_UNSCALED_PIXELS:
        return size
    candidates = (
        (max(1, round(width / factor)), max(1, round(height / factor))) for factor in itertools.count(2)
    )
    return next(
        candidate for candidate in candidates if candidate[0] * candidate[1] <= _MAX_DOWNSCALED_PIXELS
    )


def compute_cropped_size(size: tuple[int, int], crop: CropBox | None) -> tuple[int, int]:
    """Return the (width, height) of an image of `size` after cropping."""
    if crop is None:
        return size
    rows, columns = _compute_crop_slices(size, crop)
    return columns.stop - columns.start, rows.stop - rows.start


def crop_and_resize(
    images: NDArray[np.float32], size: tuple[int, int], options: ReadOptions
) -> NDArray[np.float32]:
    """Apply the `crop`, `sketch` and `fit` options, and resize to `size` (width, height).

    `images` has the shape (image_count, height, width). The result may be a view of it.
    """
    if options.crop:
        rows, columns = _compute_crop_slices(get_image_size(images), options.crop)
        images = images[:, rows, columns]
    if not options.sketch:
        return resize_images(images, size, options.fit)

    from engine.io.datasets.sketches import convert_sketch  # imports SciPy

    return np.array([convert_sketch(image, size, options.fit) for image in images])


def convert_mixed_sizes(
    images: NDArray[np.object_], location: str, options: ReadOptions
) -> NDArray[np.float32]:
    """Convert raw images of different sizes to intensities of shape (image_count, height, width).

    This applies the `transpose`, `black`, `white`, `crop`, `sketch` and `fit` options. The size is `options.size`,
    or by default the most frequent one.
    """
    # Each image becomes a batch of one.
    batches = [(image.swapaxes(0, 1) if options.transpose else image)[None] for image in images]
    size_counts = Counter(compute_cropped_size(get_image_size(batch), options.crop) for batch in batches)
    [(most_frequent_size, _)] = size_counts.most_common(1)
    size = options.size or most_frequent_size
    check_dataset_size(len(batches), size, location)
    extreme_values = np.array([(batch.min(), batch.max()) for batch in batches])
    black, white = find_value_range(extreme_values, location, options)
    intensities = (to_grayscale(to_intensities(batch, black, white)) for batch in batches)
    return np.concatenate([crop_and_resize(batch, size, options) for batch in intensities])


def adjust_intensities(images: NDArray[np.float32], options: ReadOptions) -> None:
    """Apply the `normalise`, `invert` and `threshold` options to `images` in place, in that order."""
    if options.normalise:
        minimum = images.min(axis=(1, 2), keepdims=True)
        contrast = np.ptp(images, axis=(1, 2), keepdims=True)
        # A uniform image is left unchanged.
        images -= np.where(contrast > 0, minimum, 0)
        images /= np.where(contrast > 0, contrast, 1)
    if options.invert:
        np.subtract(1, images, out=images)
    if options.threshold is not None:
        images[:] = images >= options.threshold


def _compute_crop_slices(size: tuple[int, int], crop: CropBox) -> tuple[slice, slice]:
    """Return the rows and the columns to keep."""
    width, height = size
    left, top, right, bottom = crop
    return _to_slice(height, top, bottom), _to_slice(width, left, right)


def _to_slice(length: int, start_percent: float, stop_percent: float) -> slice:
    """Convert a percentage interval to a slice of at least one pixel."""
    start = min(round(length * start_percent / 100), length - 1)
    stop = max(start + 1, round(length * stop_percent / 100))
    return slice(start, stop)
