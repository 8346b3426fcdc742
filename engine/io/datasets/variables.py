"""Selection of the images and the labels among the named arrays of an `.npz` or `.mat` file.

An array's key is its name, which for a field of a MATLAB struct has the form "struct.field".
"""

import re

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError
from engine.io.arrays import format_shape, is_numeric
from engine.io.datasets.dataset import RawDataset
from engine.io.datasets.layout import extract_images, is_image_shape
from engine.io.datasets.model_input import ModelInput
from engine.io.datasets.options import ReadOptions
from engine.io.headings import LABEL_HEADINGS
from engine.io.labels import is_one_hot, to_labels
from engine.io.messages import format_list

# The part of an image key that its label key replaces, as in x_train and y_train.
_IMAGE_WORD_PATTERN = re.compile(r"images?|imgs?|inputs?|data|features|fea|^x|x$|(?<=[_.])x|x(?=_)")
_LABEL_WORDS = (*LABEL_HEADINGS, "t")
_LABEL_KEY_SUFFIXES = ("_labels", "labels", "_label", "label")
_LABEL_KEY_PATTERN = re.compile(r".*(label|target).*|classes|y_?(train|test|val\w*)|(train|test|val\w*)_?y")
_MAX_LISTED_KEYS = 12
_ONE_HOT_SAMPLE_SIZE = 100
_MIN_CELL_PIXELS = 4

type _Arrays = dict[str, np.ndarray]


def extract_dataset(
    arrays: _Arrays, location: str, options: ReadOptions, model: ModelInput | None, is_matlab: bool
) -> RawDataset:
    """Find the image array and its labels. The `variable` and `label_name` options override the choice."""
    image_key = _find_image_key(arrays, location, options)
    label_key = None if options.labels else _find_label_key(arrays, image_key, location, options)
    image_location = f"{location}, {image_key}"
    label_location = f"{location}, {label_key}"
    images = arrays[image_key]
    raw_labels = None if label_key is None else arrays[label_key]
    if images.dtype == object:
        images, raw_labels = _unpack_cell_array(images, raw_labels, image_location, label_location)
    elif is_matlab and images.ndim > 1:
        images = _move_image_axis_first(images, raw_labels, image_location, options)

    image_count = len(images) if images.ndim else 1
    labels = None if raw_labels is None else to_labels(raw_labels, label_location, image_count)
    if images.dtype == object:  # of different sizes
        return RawDataset(images, labels)
    dataset = extract_images(images, image_location, options, model, has_labels=labels is not None)
    return dataset if labels is None else dataset._replace(labels=labels)


def read_label_variable(
    arrays: _Arrays, image_count: int, location: str, options: ReadOptions
) -> NDArray[np.str_]:
    """Return the labels from a label file: `options.label_name`, or else the only plausible array."""
    candidates = [key for key in arrays if _is_label_key(key)] or list(arrays)
    key = options.label_name or (candidates[0] if len(candidates) == 1 else None)
    if key not in arrays:
        raise InputError(f"{location}: choose the labels among {_format_keys(arrays)} with --label-name")
    return to_labels(arrays[key], f"{location}, {key}", image_count)


def _format_keys(arrays: _Arrays) -> str:
    return format_list(list(arrays), _MAX_LISTED_KEYS)


def _get_field_name(key: str) -> str:
    return key.rpartition(".")[2].lower()


def _is_label_key(key: str) -> bool:
    field_name = _get_field_name(key)
    return field_name in LABEL_HEADINGS or bool(_LABEL_KEY_PATTERN.fullmatch(field_name))


def _find_image_key(arrays: _Arrays, location: str, options: ReadOptions) -> str:
    if options.variable:
        if options.variable not in arrays:
            raise InputError(
                f"{location}: no array is called {options.variable!r}; choose among {_format_keys(arrays)} "
                "with --variable"
            )
        return options.variable
    if "images" in arrays:
        return "images"

    candidates = [key for key, array in arrays.items() if _can_hold_images(array) and not _is_label_key(key)]
    if len(candidates) > 1:
        candidates = [key for key in candidates if not _is_one_hot_matrix(arrays[key])] or candidates
    candidates = [key for key in candidates if _get_field_name(key) == "images"] or candidates
    if len(candidates) == 1:
        return candidates[0]
    cause = "several arrays may hold the images" if candidates else "no array looks like images"
    if any(array.size == 0 for array in arrays.values()):
        cause += " (MATLAB objects cannot be read)"
    raise InputError(f"{location}: {cause}; choose among {_format_keys(arrays)} with --variable")


def _can_hold_images(array: np.ndarray) -> bool:
    if array.dtype == object:
        return any(cell.size >= _MIN_CELL_PIXELS and is_numeric(cell) for cell in array.flat)
    return array.squeeze().ndim > 1 and array.size > 0 and is_numeric(array)


def _is_one_hot_matrix(array: np.ndarray) -> bool:
    """Return whether either the rows or the columns are one-hot, judged by a sample."""
    if array.ndim != 2:
        return False
    return is_one_hot(array[:_ONE_HOT_SAMPLE_SIZE]) or is_one_hot(array.T[:_ONE_HOT_SAMPLE_SIZE])


def _find_label_key(arrays: _Arrays, image_key: str, location: str, options: ReadOptions) -> str | None:
    """Return the key of the labels of `arrays[image_key]`, or None if it has none."""
    if options.label_name:
        if options.label_name not in arrays:
            raise InputError(
                f"{location}: no array is called {options.label_name!r}; --label-name takes {_format_keys(arrays)}"
            )
        return options.label_name

    keys_by_lowercase = {key.lower(): key for key in arrays if key != image_key}
    for lowercase_key in _list_conventional_label_keys(image_key, len(arrays)):
        key = keys_by_lowercase.get(lowercase_key)
        # The name t often means time, so it counts only if it is one-hot, as in MATLAB's examples.
        if key is not None and (lowercase_key != "t" or _is_one_hot_matrix(arrays[key])):
            return key

    candidates = [key for key in keys_by_lowercase.values() if _can_hold_labels(arrays, key, image_key)]
    if len(candidates) > 1:
        raise InputError(f"{location}: the labels may be {format_list(candidates)}; choose with --label-name")
    return candidates[0] if candidates else None


def _get_struct_prefix(key: str) -> str:
    """Return the lower-case part of `key` that precedes the field name, including the dot."""
    struct_name, dot, _ = key.lower().rpartition(".")
    return struct_name + dot


def _list_conventional_label_keys(image_key: str, array_count: int) -> list[str]:
    """Return the lower-case keys that conventionally accompany `image_key`, by priority."""
    prefix = _get_struct_prefix(image_key)
    field_name = _get_field_name(image_key)
    keys = [prefix + _IMAGE_WORD_PATTERN.sub(word, field_name, count=1) for word in _LABEL_WORDS]
    keys += [prefix + name for name in LABEL_HEADINGS]
    keys += LABEL_HEADINGS
    keys += [prefix + field_name + suffix for suffix in _LABEL_KEY_SUFFIXES]
    if image_key == "arr_0" and array_count == 2:  # np.savez(file, images, labels)
        keys.append("arr_1")
    return keys


def _can_hold_labels(arrays: _Arrays, key: str, image_key: str) -> bool:
    """Return whether `key` is named like labels, is in the images' struct, and has a matching length."""
    images = arrays[image_key]
    if not key.lower().startswith(_get_struct_prefix(image_key)) or not _is_label_key(key):
        return False
    # An array such as label_names has one entry per class, which can only label the rows of a cell array.
    if key.lower().endswith("names") and images.dtype != object:
        return False
    possible_counts = (images.shape[0], images.shape[-1], images.size) if images.ndim else ()
    return max(arrays[key].shape, default=0) in possible_counts


def _unpack_cell_array(
    cells: NDArray[np.object_], labels: np.ndarray | None, location: str, label_location: str
) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the images in the non-empty cells of a MATLAB cell array, and their labels.

    Images of one shape are stacked. Otherwise the result is a 1-D object array.
    """
    is_filled = np.array([cell.size > 0 for cell in cells.flat], bool).reshape(cells.shape)
    images = list(cells[is_filled])
    if not images or not all(map(is_numeric, images)):
        raise InputError(f"{location}: is not an array of numbers, or a cell array of them")
    if labels is not None:
        labels = _select_cell_labels(labels, is_filled, label_location)

    if len({image.shape for image in images}) == 1:
        stacked_images = np.stack(images)
        are_vectors = max(images[0].shape) == images[0].size
        if are_vectors:
            stacked_images = stacked_images.reshape(len(images), -1)
        return stacked_images, labels
    if any(min(image.shape[:2]) < 2 or image.shape[2:] not in ((), (3,)) for image in images):
        raise InputError(f"{location}: the cells differ in size, and are not all grayscale or RGB images")
    return cells[is_filled], labels


def _select_cell_labels(labels: np.ndarray, is_filled: NDArray[np.bool], location: str) -> np.ndarray:
    """Return the labels of the non-empty cells. A grid of cells may have one label per row or per column."""
    is_grid = is_filled.ndim == 2 and min(is_filled.shape) > 1
    if not is_grid:
        return labels.ravel()[is_filled.ravel()] if labels.size == is_filled.size else labels
    if labels.shape != is_filled.shape:
        labels = to_labels(labels, location)
        if len(labels) not in is_filled.shape:
            raise InputError(f"{location}: {len(labels):,} labels for {format_shape(is_filled.shape)} cells")
        has_label_per_row = len(labels) == len(is_filled)
        labels = np.broadcast_to(labels[:, None] if has_label_per_row else labels, is_filled.shape)
    return labels[is_filled]


def _move_image_axis_first(
    array: np.ndarray, labels: np.ndarray | None, location: str, options: ReadOptions
) -> np.ndarray:
    """Return `array` with the image index on axis 0.

    MATLAB code conventionally indexes images on the last axis, but `.mat` files written from Python use the first.
    """
    rotated = np.moveaxis(array, -1, 0)
    if labels is not None and len(array) != len(rotated):
        first_axis_matches = len(array) in labels.shape
        last_axis_matches = len(rotated) in labels.shape
        if first_axis_matches == last_axis_matches:
            last_axis_matches = len(rotated) == max(labels.shape)
        return rotated if last_axis_matches else array

    candidates = [candidate for candidate in (array, rotated) if is_image_shape(candidate.shape[1:], options)]
    if len(candidates) == 1:
        return candidates[0]
    if options.shape or (array.ndim == 2 and (not candidates or len(array) == len(rotated))):
        return array
    raise InputError(
        f"{location}: in {format_shape(array.shape)} values, the images may be indexed by the first or the last "
        "axis; give one image's width and height with --shape"
    )
