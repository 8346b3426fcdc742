"""Detection of the images and labels in a numeric array.

An ambiguous layout is never guessed. It raises an InputError that names the option that resolves it. A `size` is a
(width, height) pair, as are `options.size` and `options.shape`.
"""

import math

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError
from engine.io.arrays import format_shape, is_numeric
from engine.io.datasets.dataset import RawDataset
from engine.io.datasets.label_position import LabelPosition, detect_label_position
from engine.io.datasets.model_input import ModelInput
from engine.io.datasets.options import LabelColumn, ReadOptions
from engine.io.datasets.pixels import get_image_size
from engine.io.labels import is_one_hot, to_labels
from engine.io.limits import MAX_FILE_SIDE, MAX_IMAGE_SIDE

MIN_IMAGE_PIXELS = 64  # a shorter row is not assumed to be an image just because its length is a square

_MAX_ONE_HOT_COLUMNS = 100
_MIN_COLOR_IMAGE_WIDTH = 16

# The possible sizes of the image in a row, keyed by the number of label columns (0 or 1) that each implies.
type _SizesByLabelCount = dict[int, tuple[int, int]]


def is_image_shape(shape: tuple[int, ...], options: ReadOptions) -> bool:
    """Return whether an array of `shape` can be one image: flattened with an optional label, 2-D, or in color."""
    if len(shape) == 1:
        return any(_infer_image_size(shape[0] - label_count, options) for label_count in (0, 1))
    if len(shape) == 3:
        return shape[2] in (1, 3)
    if options.shape:
        return shape[::-1] == options.shape
    return shape[0] == shape[1]


def extract_images(
    array: np.ndarray, location: str, options: ReadOptions, model: ModelInput | None, has_labels: bool = False
) -> RawDataset:
    """Interpret an array of two to four dimensions as images. A matrix is passed to `extract_row_images`."""
    if not is_numeric(array):
        raise InputError(f"{location}: holds text, not pixels")
    message = f"{location}: holds {format_shape(array.shape)} values"
    if array.size == 0 or not 2 <= array.ndim <= 4:
        raise InputError(f"{message}, which are not images")
    if array.ndim == 2:
        return extract_row_images(array, location, options, model, has_labels=has_labels)

    images = _to_channels_last(array, options)
    channel_shape = images.shape[3:]
    if channel_shape not in ((), (1,), (3,)) or max(images.shape[1:]) > MAX_FILE_SIDE:
        raise InputError(f"{message}; expected count x height x width, optionally with 3 colour channels")
    if options.shape and options.shape != get_image_size(images):
        width, height = options.shape
        raise InputError(f"{message}, which do not fit --shape {width}x{height}")
    return RawDataset(images[..., 0] if channel_shape == (1,) else images)


def extract_row_images(
    matrix: np.ndarray,
    location: str,
    options: ReadOptions,
    model: ModelInput | None,
    *,
    has_labels: bool = False,
    has_variable_names: bool = False,
) -> RawDataset:
    """Interpret a matrix as one flattened image per row, or else as a single image.

    Args:
        matrix: Shape (row_count, column_count). A label column or a one-hot block may be at either end.
        location: The prefix of error messages.
        options: The `shape`, `size` and `label_column` options apply.
        model: The input that an existing model requires, if any.
        has_labels: Whether the labels are known already, so that every column is a pixel.
        has_variable_names: Whether a header names the columns as separate variables, which must not be resized.
    """
    row_count, column_count = matrix.shape
    label_column = "none" if has_labels else options.label_column
    sizes = _list_image_sizes(column_count, label_column, options)
    is_tabular = has_variable_names or (model is not None and model.is_tabular)
    may_be_single_image = (
        row_count == column_count
        and not has_labels
        and label_column in (None, "none")
        and not options.shape
        and not is_tabular
    )
    is_declared_single_image = row_count > 1 and options.shape == (column_count, row_count)
    if is_declared_single_image or (may_be_single_image and not sizes):
        return RawDataset(matrix[None])

    if not sizes and label_column != "none":
        one_hot_split = _split_one_hot(matrix, label_column, options)
        if one_hot_split is not None:
            pixels, labels = one_hot_split
            dataset = extract_row_images(
                pixels, location, options, model, has_labels=True, has_variable_names=has_variable_names
            )
            return dataset._replace(labels=labels)

    if options.size and not options.shape:
        sizes = _select_resizable(sizes, column_count, options.size, model, is_tabular, location)
    if not sizes:
        expected = "that --shape" if options.shape else "square images"
        raise InputError(
            f"{location}: rows of {column_count} values do not make {expected}; give one image's width and height "
            f"with --shape ({column_count}x{row_count} if the whole table is one image)"
        )
    label_count = min(sizes)
    width, height = sizes[label_count]
    if may_be_single_image and column_count <= MAX_IMAGE_SIDE:
        raise InputError(
            f"{location}: may be one image (--shape {column_count}x{row_count}) or one image per row "
            f"(--shape {width}x{height})"
        )

    image_shape = (row_count, height, width)
    if label_count == 0:
        return RawDataset(matrix.reshape(image_shape))
    if (label_column or detect_label_position(matrix, location)) == "first":
        return RawDataset(matrix[:, 1:].reshape(image_shape), to_labels(matrix[:, 0], location))
    return RawDataset(matrix[:, :-1].reshape(image_shape), to_labels(matrix[:, -1], location))


def _to_channels_last(array: np.ndarray, options: ReadOptions) -> np.ndarray:
    """Rearrange a 3-D or 4-D array as (image_count, height, width), with any channel axis at the end."""
    if array.ndim == 4:
        return array if array.shape[3] in (1, 3) else np.moveaxis(array, 1, -1)
    if options.shape:
        has_leading_image_axes = options.shape == (array.shape[1], array.shape[0]) != get_image_size(array)
        if not has_leading_image_axes:
            return array
        # The last axis is either the channels of one image or the image index.
        return array[None] if array.shape[2] == 3 else np.moveaxis(array, -1, 0)
    is_single_color_image = array.shape[2] in (1, 3, 4) and array.shape[1] >= _MIN_COLOR_IMAGE_WIDTH
    return array[None] if is_single_color_image else array


def _infer_image_size(pixel_count: int, options: ReadOptions) -> tuple[int, int] | None:
    """Return the size with `pixel_count` pixels: `options.shape` if given, or else a square or `options.size`."""
    if options.shape:
        return options.shape if math.prod(options.shape) == pixel_count else None
    side = math.isqrt(max(pixel_count, 0))
    if side > 1 and side**2 == pixel_count:
        return side, side
    if options.size and math.prod(options.size) == pixel_count:
        return options.size
    return None


def _list_image_sizes(
    column_count: int, label_column: LabelColumn | None, options: ReadOptions
) -> _SizesByLabelCount:
    match label_column:
        case None:
            label_counts = [0, 1]
        case "none":
            label_counts = [0]
        case _:
            label_counts = [1]
    sizes = {}
    for label_count in label_counts:
        if size := _infer_image_size(column_count - label_count, options):
            sizes[label_count] = size
    return sizes


def _select_resizable(
    sizes: _SizesByLabelCount,
    column_count: int,
    target_size: tuple[int, int],
    model: ModelInput | None,
    is_tabular: bool,
    location: str,
) -> _SizesByLabelCount:
    """Return those of the inferred `sizes` that may be converted to `target_size`.

    Resizing mixes neighboring values, which is meaningful for the pixels of an image but not for tabular data.
    """
    expected_count = math.prod(target_size)
    is_flat_target = min(target_size) == 1
    can_resize = not is_tabular and not is_flat_target
    for label_count, size in sizes.items():
        if math.prod(size) != expected_count:
            continue
        if model and size != target_size and can_resize:
            raise InputError(
                f"{location}: each row may be an image of the model's size (--shape {target_size[0]}x{target_size[1]}) "
                f"or a square one to resize (--shape {size[0]}x{size[1]})"
            )
        return {label_count: size if can_resize else target_size}

    min_pixels = MIN_IMAGE_PIXELS if model else 0
    resizable_sizes = {
        label_count: size for label_count, size in sizes.items() if math.prod(size) >= min_pixels
    }
    if can_resize and resizable_sizes:
        return resizable_sizes
    if not sizes and model is None:
        return {}
    message = f"{location}: has {column_count:,} columns, and {expected_count:,} are expected"
    if is_flat_target or (model and model.is_tabular):
        raise InputError(message)
    raise InputError(f"{message}; if each row is an image to resize, give its width and height with --shape")


def _split_one_hot(
    matrix: np.ndarray, position: LabelPosition | None, options: ReadOptions
) -> tuple[np.ndarray, NDArray[np.str_]] | None:
    """Split rows that consist of an image and a one-hot block into pixels and labels, or return None.

    `position` is the end at which the block must be. None accepts either end, but not both.
    """
    column_count = matrix.shape[1]
    min_pixels = 1 if options.shape else MIN_IMAGE_PIXELS
    max_class_count = min(_MAX_ONE_HOT_COLUMNS, column_count - min_pixels)
    for class_count in range(2, max_class_count + 1):
        if not _infer_image_size(column_count - class_count, options):
            continue
        splits = []
        if position != "first":
            splits.append((matrix[:, :-class_count], matrix[:, -class_count:]))
        if position != "last":
            splits.append((matrix[:, class_count:], matrix[:, :class_count]))
        valid_splits = [(pixels, block) for pixels, block in splits if is_one_hot(block)]
        if len(valid_splits) == 1:
            [(pixels, block)] = valid_splits
            digit_count = len(str(class_count))
            return pixels, block.argmax(axis=1).astype(f"U{digit_count}")
    return None
