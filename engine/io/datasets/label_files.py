"""Labels from a separate file, matched to the images by file name or else by position."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError
from engine.io.arrays import NPY_MAGIC, ZIP_MAGIC, is_idx, parse_idx, parse_npy, read_npz
from engine.io.datasets.label_tables import LabelList, parse_label_table
from engine.io.datasets.options import ReadOptions
from engine.io.datasets.variables import read_label_variable
from engine.io.file_names import ImageFiles, has_image_suffix
from engine.io.file_reader import read_bytes
from engine.io.labels import to_labels
from engine.io.matlab import MAT_MAGIC, read_mat
from engine.io.messages import format_list
from engine.io.subprocess_parser import parse_without_blocking


def read_labels(label_path: Path, image_count: int, options: ReadOptions) -> NDArray[np.str_]:
    """Return the labels, of shape (image_count,), for images that have no file names."""
    labels = _read_label_list(label_path, image_count, None, options).labels
    _check_label_count(len(labels), image_count, str(label_path))
    return labels


def read_file_labels(
    label_path: Path, candidate_files: ImageFiles, loaded_paths: Sequence[Path], options: ReadOptions
) -> tuple[NDArray[np.str_], tuple[str, ...]]:
    """Return the labels of image files, and warnings about duplicate or unused rows.

    Args:
        label_path: The label file.
        candidate_files: All files that were found, including any that are unreadable or beyond `options.count`.
        loaded_paths: The files that were decoded. The result has one label for each.
        options: The options that select the header and the label column.
    """
    location = str(label_path)
    loaded_set = set(loaded_paths)
    image_paths = [
        path for path in candidate_files.paths if path in loaded_set or has_image_suffix(path.name)
    ]
    files = ImageFiles(image_paths, candidate_files.directory)
    loaded_indices = [index for index, path in enumerate(image_paths) if path in loaded_set]
    label_list = _read_label_list(label_path, len(image_paths), files, options)
    if label_list.rows_by_file is not None:
        return _select_labels_by_name(label_list, files, loaded_indices, location)

    labels = label_list.labels
    if len(labels) == len(image_paths):  # an unreadable image still has its row
        return labels[loaded_indices], ()
    is_truncated = len(loaded_indices) == options.count
    has_gaps = loaded_indices[-1] >= len(loaded_indices)
    if is_truncated and not has_gaps:
        labels = labels[: options.count]
    _check_label_count(len(labels), len(loaded_indices), location)
    return labels, ()


def _read_label_list(
    path: Path, image_count: int, files: ImageFiles | None, options: ReadOptions
) -> LabelList:
    location = str(path)
    data = read_bytes(path)
    if is_idx(data):
        return LabelList(to_labels(parse_idx(data, location), location, image_count))
    if data.startswith(NPY_MAGIC):
        return LabelList(to_labels(parse_npy(data, location), location, image_count))
    if data.startswith(ZIP_MAGIC):
        return _read_label_arrays(read_npz(data, location), location, image_count, files, options)
    if data.startswith(MAT_MAGIC):
        return _read_label_arrays(read_mat(data, location), location, image_count, files, options)
    return parse_without_blocking(parse_label_table, data, location, image_count, files, options)


def _read_label_arrays(
    arrays: dict[str, np.ndarray],
    location: str,
    image_count: int,
    files: ImageFiles | None,
    options: ReadOptions,
) -> LabelList:
    """Read the label array. An array of image file names, if there is one, is matched like a table's column."""
    for key, array in arrays.items():
        if files is None or array.dtype.kind != "U":
            continue
        file_names = [text.strip() for text in array.ravel().tolist()]
        if file_names and all(map(has_image_suffix, file_names)):
            other_arrays = {other_key: arrays[other_key] for other_key in arrays if other_key != key}
            labels = read_label_variable(other_arrays, len(file_names), location, options)
            _check_label_count(len(labels), len(file_names), location)
            return LabelList(labels, file_names, files.match_names(file_names))
    return LabelList(read_label_variable(arrays, image_count, location, options))


def _check_label_count(label_count: int, image_count: int, location: str) -> None:
    if label_count == image_count:
        return
    message = f"{location}: {label_count:,} labels for {image_count:,} images"
    if label_count == image_count + 1:
        message += "; if the first row is a header, give --header yes"
    raise InputError(message)


def _select_labels_by_name(
    label_list: LabelList, files: ImageFiles, loaded_indices: list[int], location: str
) -> tuple[NDArray[np.str_], tuple[str, ...]]:
    """Return the label of each loaded file and any warnings, or raise InputError if a label is not unique."""
    labels = label_list.labels
    listed_names = label_list.file_names
    rows_by_file = label_list.rows_by_file
    assert rows_by_file is not None

    unlabeled_names = [files.get_display_name(index) for index in loaded_indices if not rows_by_file[index]]
    if unlabeled_names:
        raise InputError(f"{location}: no row names {format_list(unlabeled_names)}")
    file_count_by_row = Counter(row for rows in rows_by_file for row in rows)
    for file_index in loaded_indices:
        rows = rows_by_file[file_index]
        if file_count_by_row[rows[0]] > 1:
            matching_names = [
                files.get_display_name(index)
                for index, other_rows in enumerate(rows_by_file)
                if rows[0] in other_rows
            ]
            raise InputError(
                f"{location}: {listed_names[rows[0]]} matches more than one image ({format_list(matching_names)}); "
                "list each with its directory and suffix"
            )
        if len(rows) > 1 and len(set(labels[rows])) > 1:
            raise InputError(
                f"{location}: {files.get_display_name(file_index)} is listed {len(rows)} times, with different "
                f"labels: {format_list(labels[rows].tolist())}"
            )

    warnings = []
    if duplicate_names := [listed_names[rows[0]] for rows in rows_by_file if len(rows) > 1]:
        warnings.append(f"{location}: listed more than once: {format_list(duplicate_names)}")
    if unmatched_names := [name for row, name in enumerate(listed_names) if row not in file_count_by_row]:
        warnings.append(f"{location}: no image was found for {format_list(unmatched_names)}")
    selected_rows = [rows_by_file[index][0] for index in loaded_indices]
    return labels[selected_rows], tuple(warnings)
