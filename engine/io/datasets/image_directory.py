"""Datasets with one file per image, from a directory tree or from a list of paths."""

import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError
from engine.io.datasets.dataset import ImageDataset
from engine.io.datasets.decoding import ValueRangeError
from engine.io.datasets.label_files import read_file_labels
from engine.io.datasets.options import ReadOptions
from engine.io.datasets.preprocessing import crop_and_resize
from engine.io.file_names import ImageFiles
from engine.io.file_reader import ProgressCallback
from engine.io.limits import check_dataset_size

_SYSTEM_FILE_NAMES = ("__macosx", "thumbs.db", "desktop.ini")
_SIZE_SAMPLE_FILES = 50
_SORT_KEY_DIGITS = 20

type DecodeFunction = Callable[[Path], NDArray[np.float32]]  # returns intensities of shape (height, width)


def list_files(source: Path | Sequence[Path], label_file: Path | None) -> Sequence[Path]:
    """Return the candidate image files, excluding `label_file`.

    A directory is searched recursively, without hidden files, and sorted in natural order. A list keeps its order.
    """
    paths = sorted(_walk_directory(source), key=_get_natural_sort_key) if isinstance(source, Path) else source
    if label_file is None:
        return paths
    # Comparing the names first avoids resolving every path.
    return [path for path in paths if path.name != label_file.name or path.resolve() != label_file.resolve()]


def read_image_files(
    files: ImageFiles,
    size: tuple[int, int],
    options: ReadOptions,
    decode: DecodeFunction,
    progress: ProgressCallback,
) -> ImageDataset:
    """Decode up to `options.count` files and resize them to `size` (width, height). Unreadable files are skipped.

    The labels come from `options.labels`, or else from the subdirectories of `files.directory`.
    """
    location = files.location
    file_count = len(files.paths)
    capacity = min(file_count, options.count or file_count)
    check_dataset_size(capacity, size, location)
    width, height = size
    images = np.empty((capacity, height, width), np.float32)
    loaded_paths: list[Path] = []
    loaded_names = []
    skipped_files = []
    for index, path in enumerate(files.paths):
        if len(loaded_paths) == capacity:
            break
        progress(index, file_count)
        name = files.get_display_name(index)
        try:
            images[len(loaded_paths)] = crop_and_resize(decode(path)[None], size, options)[0]
        except ValueRangeError:
            raise
        except InputError as error:
            skipped_files.append(name + str(error).removeprefix(str(path)))
        else:
            loaded_paths.append(path)
            loaded_names.append(name)
    progress(file_count, file_count)
    if not loaded_paths:
        cause = f" ({skipped_files[0]})" if skipped_files else ""
        raise InputError(f"{location}: no images found{cause}")

    labels: NDArray[np.str_] | None
    if options.labels:
        labels, warnings = read_file_labels(options.labels, files, loaded_paths, options)
    else:
        labels = _get_directory_labels(loaded_paths, files.directory)
        warnings = ()
    return ImageDataset(
        images[: len(loaded_paths)],
        labels,
        skipped_files=tuple(skipped_files),
        file_names=tuple(loaded_names),
        warnings=warnings,
    )


def find_typical_size(
    paths: Sequence[Path], decode: DecodeFunction, progress: ProgressCallback
) -> tuple[int, int]:
    """Return the most frequent (width, height) in a sample of the files, or (1, 1) if none is readable.

    The sample spans all of `paths`, so the result does not depend on the `count` option. Among equally frequent
    sizes, the one of median area is chosen.
    """
    stride = len(paths) // _SIZE_SAMPLE_FILES + 1
    for offset in range(stride):  # a later offset is needed only if every sampled file is unreadable
        size_counts: Counter[tuple[int, int]] = Counter()
        for path in paths[offset::stride]:
            progress(0, len(paths))
            try:
                height, width = decode(path).shape
            except ValueRangeError:
                raise
            except InputError:
                continue
            size_counts[width, height] += 1
        if size_counts:
            max_count = max(size_counts.values())
            modes = [size for size, count in size_counts.items() if count == max_count]
            modes.sort(key=lambda size: size[0] * size[1])
            return modes[len(modes) // 2]
    return 1, 1


def _get_directory_labels(paths: Sequence[Path], root: Path | None) -> NDArray[np.str_] | None:
    """Label each file with its subdirectory of `root`. Return None if no file is in a subdirectory."""
    parents = [path.parent for path in paths]
    if root is None or set(parents) == {root}:
        return None
    root_name = root.resolve().name
    return np.array(
        [root_name if parent == root else parent.relative_to(root).as_posix() for parent in parents]
    )


def _walk_directory(root: Path) -> list[Path]:
    paths: list[Path] = []
    visited_directories = set()  # prevents cycles through symbolic links

    def on_error(error: OSError) -> None:
        # A directory that cannot be listed is treated as a file, so that it is reported as skipped.
        paths.append(Path(error.filename))

    for parent, directory_names, file_names in os.walk(root, followlinks=True, onerror=on_error):
        visited_directories.add(os.path.realpath(parent))
        directory_names[:] = [
            name
            for name in directory_names
            if not _is_hidden(name) and os.path.realpath(Path(parent, name)) not in visited_directories
        ]
        paths.extend(Path(parent, name) for name in file_names if not _is_hidden(name))
    return paths


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name.lower() in _SYSTEM_FILE_NAMES


def _get_natural_sort_key(path: Path) -> list[tuple[list[str], str]]:
    """Compare numbers by value and letters case-insensitively, so that s2 precedes S10."""
    key = []
    for part in path.parts:
        tokens = re.split(r"(\d+)", part.casefold())
        padded_tokens = [token.zfill(_SORT_KEY_DIGITS) if token.isdigit() else token for token in tokens]
        key.append((padded_tokens, part))
    return key
