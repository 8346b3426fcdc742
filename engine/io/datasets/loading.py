"""The entry point for loading an `ImageDataset` from any source.

To keep start-up fast, the modules that import Pillow, clevercsv, SciPy or scikit-learn are imported on first use.
"""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError
from engine.io.datasets.data_files import read_data_file
from engine.io.datasets.dataset import ImageDataset, RawDataset
from engine.io.datasets.downloads import RemoteDataset
from engine.io.datasets.intensities import find_value_range, to_grayscale, to_intensities
from engine.io.datasets.model_input import ModelInput
from engine.io.datasets.options import ReadOptions
from engine.io.datasets.pixels import get_image_size
from engine.io.datasets.preprocessing import (
    adjust_intensities,
    choose_training_size,
    compute_cropped_size,
    convert_mixed_sizes,
    crop_and_resize,
)
from engine.io.file_names import IMAGE_SUFFIXES, ImageFiles
from engine.io.file_reader import ProgressCallback
from engine.io.limits import check_dataset_size

if TYPE_CHECKING:
    from engine.io.datasets.decoding import ImageDecoder

BUILTIN_DATASETS = ("faces", "digits")

_DEFAULT_FACE_COUNT = 6000
_CHUNK_PIXELS = 2**20

DatasetSource = str | Path | Sequence[Path] | RemoteDataset | ImageDataset


def load_dataset(
    source: DatasetSource,
    options: ReadOptions = ReadOptions(),  # noqa: B008 (frozen)
    progress: ProgressCallback | None = None,
    model: ModelInput | None = None,
) -> ImageDataset:
    """Load images and preprocess them into the form that a model receives.

    Args:
        source: A file, a directory, a list of image files, a download, a dataset to preprocess again, or one of
            `BUILTIN_DATASETS`. Only a `str` names a built-in dataset: `Path("faces")` is a path.
        options: How to interpret and preprocess the source.
        progress: Called with (completed_count, total_count). It may raise an exception to cancel.
        model: The input of an existing model, to which the columns of a table are matched.

    Raises:
        InputError: If the source is unreadable, too large, or ambiguous without further options.
    """
    return DatasetLoader(source, model=model).load(options, progress or _discard_progress)


def read_image(path: Path, size: tuple[int, int] | None) -> NDArray[np.float32]:
    """Return one image file as intensities of shape (height, width), resized as `load_dataset` would."""
    return DatasetLoader(path).load_image_file(path, ReadOptions(size=size)).images[0]


def is_image_file_source(source: DatasetSource) -> bool:
    """Return whether `source` is one or more paths that all have an image suffix."""
    paths = [source] if isinstance(source, Path) else source
    return isinstance(paths, list | tuple) and all(path.suffix.lower() in IMAGE_SUFFIXES for path in paths)


def has_image_paths(paths: Sequence[Path]) -> bool:
    """Return whether any path is a directory, or is named like an image file or an IDX file of images."""
    return any(is_image_file_source(path) or "idx3" in path.name or _is_directory(path) for path in paths)


class DatasetLoader:
    """Loads one source repeatedly with different options, and caches the parsing and decoding between loads.

    Args:
        source: See `load_dataset`.
        max_cache_bytes: The limit on the memory for decoded image files.
        model: See `load_dataset`.

    Attributes:
        source: The source, with a single file as a `Path` and several as a list.
        first_image: The first image of the latest load, before cropping and resizing.
    """

    def __init__(
        self, source: DatasetSource, max_cache_bytes: int = 0, model: ModelInput | None = None
    ) -> None:
        self.source = _normalize_source(source)
        self.first_image: NDArray[np.float32] | None = None
        self._model = model
        self._free_cache_bytes = max_cache_bytes
        # These three are keyed by the result of `_get_decoding_options`.
        self._decoders: dict[ReadOptions, ImageDecoder] = {}
        self._decoded_images: dict[tuple[Path, ReadOptions], NDArray[np.float32]] = {}
        self._typical_sizes: dict[ReadOptions, tuple[int, int]] = {}
        # The latest result of parsing, and the options that produced it.
        self._raw_dataset: RawDataset | None = None
        self._parsing_options: ReadOptions | None = None

    @property
    def is_parsed(self) -> bool:
        """Whether the source has been downloaded or parsed, and the result is cached."""
        return self._parsing_options is not None

    def load(self, options: ReadOptions, progress: ProgressCallback) -> ImageDataset:
        self.first_image = None
        dataset = self._load_unadjusted(options, progress)
        adjust_intensities(dataset.images, options)
        return dataset

    def load_image_file(self, path: Path, options: ReadOptions) -> ImageDataset:
        """Load a single image file, without the intensity adjustments that `load` applies."""
        files = ImageFiles([path], directory=None)
        image = self._decode_file(path, files, options, _discard_progress)
        self.first_image = image
        size = options.size or choose_training_size(
            compute_cropped_size(get_image_size(image[None]), options.crop)
        )
        # The copy keeps later adjustments from modifying the cache.
        dataset = ImageDataset(crop_and_resize(image[None], size, options).copy(), file_names=(path.name,))
        if not options.labels:
            return dataset

        from engine.io.datasets.label_files import read_file_labels

        labels, warnings = read_file_labels(options.labels, files, [path], options)
        return replace(dataset, labels=labels, warnings=warnings)

    def _load_unadjusted(self, options: ReadOptions, progress: ProgressCallback) -> ImageDataset:
        source = self.source
        if isinstance(source, list) or (isinstance(source, Path) and _is_directory(source)):
            return self._load_image_files(source, options, progress)
        raw_dataset: RawDataset | None
        if isinstance(source, ImageDataset):
            if len(source.images) == 0:
                raise InputError("that scene has no images")
            raw_dataset = RawDataset(source.images, source.labels, source.column_names)
        elif isinstance(source, str):
            raw_dataset = _load_builtin(source, options)
            options = replace(options, black=None, white=None)
        else:
            raw_dataset = self._parse_source(source, options, progress)
        if raw_dataset is None:
            assert isinstance(source, Path)
            return self.load_image_file(source, options)
        return self._convert_raw_dataset(raw_dataset, options, progress)

    def _load_image_files(
        self, source: Path | list[Path], options: ReadOptions, progress: ProgressCallback
    ) -> ImageDataset:
        from engine.io.datasets.image_directory import find_typical_size, list_files, read_image_files

        directory = source if isinstance(source, Path) else None
        files = ImageFiles(list_files(source, options.labels), directory)

        def decode(path: Path) -> NDArray[np.float32]:
            return self._decode_file(path, files, options, progress)

        def decode_and_record_first(path: Path) -> NDArray[np.float32]:
            image = decode(path)
            if self.first_image is None:
                self.first_image = image
            return image

        size = options.size
        if size is None:
            key = _get_decoding_options(options)
            if key not in self._typical_sizes:
                self._typical_sizes[key] = find_typical_size(files.paths, decode, progress)
            size = choose_training_size(compute_cropped_size(self._typical_sizes[key], options.crop))
        return read_image_files(files, size, options, decode_and_record_first, progress)

    def _decode_file(
        self, path: Path, files: ImageFiles, options: ReadOptions, progress: ProgressCallback
    ) -> NDArray[np.float32]:
        """Decode `path`, which is one of `files`, or return it from the cache."""
        from engine.io.datasets.decoding import ImageDecoder

        options = _get_decoding_options(options)
        if (path, options) in self._decoded_images:
            return self._decoded_images[path, options]
        if options not in self._decoders:
            location = str(self.source) if isinstance(self.source, Path) else files.location
            self._decoders[options] = ImageDecoder(files.paths, location, options)
        image = self._decoders[options].decode_file(path, progress)
        if image.nbytes <= self._free_cache_bytes:
            self._decoded_images[path, options] = image
            self._free_cache_bytes -= image.nbytes
        return image

    def _parse_source(
        self, source: Path | RemoteDataset, options: ReadOptions, progress: ProgressCallback
    ) -> RawDataset | None:
        """Return the parsed source, from the cache if possible, or None if it is an image file."""
        parsing_options = (
            ReadOptions() if isinstance(source, RemoteDataset) else _get_parsing_options(options)
        )
        if parsing_options != self._parsing_options:
            # The previous result is released first, so that only one is in memory.
            self._parsing_options = None
            self._raw_dataset = None
            if isinstance(source, RemoteDataset):
                self._raw_dataset = source.fetch(progress)
            else:
                self._raw_dataset = read_data_file(source, parsing_options, self._model)
            self._parsing_options = parsing_options
        return self._raw_dataset

    def _convert_raw_dataset(
        self, raw_dataset: RawDataset, options: ReadOptions, progress: ProgressCallback
    ) -> ImageDataset:
        location = str(self.source) if isinstance(self.source, str | Path) else "the images"
        if raw_dataset.values.dtype == object:
            raw_dataset = raw_dataset._replace(
                values=convert_mixed_sizes(raw_dataset.values, location, options)
            )
            # Those options have now been applied.
            options = replace(options, black=0, white=1, crop=None, sketch=False, transpose=False)
        if options.transpose:
            raw_dataset = _transpose_images(raw_dataset)
        model = self._model
        may_be_table = not isinstance(self.source, str | RemoteDataset)
        if model and not model.is_replaceable and (may_be_table or model.column_names):
            raw_dataset = model.align_columns(raw_dataset, location)

        labels = _get_labels(raw_dataset, location, options)
        images = self._preprocess_images(raw_dataset.values, location, options, progress)
        is_resampled = options.crop is not None or images.shape[1:] != raw_dataset.values.shape[1:]
        return ImageDataset(
            images,
            None if labels is None else labels[: len(images)],
            column_names=() if is_resampled else raw_dataset.column_names,
            warnings=raw_dataset.warnings,
        )

    def _preprocess_images(
        self, values: np.ndarray, location: str, options: ReadOptions, progress: ProgressCallback
    ) -> NDArray[np.float32]:
        """Convert the first `options.count` raw images to intensities of the final size, in chunks."""
        image_count = min(len(values), options.count or len(values))
        size = options.size or compute_cropped_size(get_image_size(values), options.crop)
        check_dataset_size(image_count, size, location)
        # The range is that of all images, so that it does not depend on `options.count`.
        black, white = find_value_range(values, location, options)
        width, height = size
        images = np.empty((image_count, height, width), np.float32)
        chunk_size = _CHUNK_PIXELS // max(values[0].size, width * height) + 1
        for start in range(0, image_count, chunk_size):
            progress(start, image_count)
            stop = min(start + chunk_size, image_count)
            chunk = to_grayscale(to_intensities(values[start:stop], black, white))
            if start == 0:
                self.first_image = chunk[0].copy()
            images[start:stop] = crop_and_resize(chunk, size, options)
        return images


def _discard_progress(completed_count: int, total_count: int) -> None:
    pass


def _is_directory(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 (this function never raises)


def _normalize_source(source: DatasetSource) -> str | Path | list[Path] | RemoteDataset | ImageDataset:
    if isinstance(source, str):
        return source if source in BUILTIN_DATASETS else Path(source)
    if isinstance(source, Sequence):
        paths = [Path(path) for path in source]
        return paths[0] if len(paths) == 1 else paths
    return source


def _get_decoding_options(options: ReadOptions) -> ReadOptions:
    """Return only the options that affect the decoding of an image file, as a cache key."""
    return ReadOptions(transpose=options.transpose, black=options.black, white=options.white)


def _get_parsing_options(options: ReadOptions) -> ReadOptions:
    """Return only the options that affect the layout of an array or a table, as a cache key."""
    return ReadOptions(
        size=options.size,
        labels=options.labels,
        shape=options.shape,
        label_column=options.label_column,
        label_name=options.label_name,
        label_case=options.label_case,
        header=options.header,
        variable=options.variable,
    )


def _load_builtin(name: str, options: ReadOptions) -> RawDataset:
    if name == "faces":
        from engine.io.datasets.faces import FACE_SIDE, generate_faces

        image_count = options.count or _DEFAULT_FACE_COUNT
        check_dataset_size(image_count, (FACE_SIDE, FACE_SIDE), name)
        if options.size:
            check_dataset_size(image_count, options.size, name)
        faces = generate_faces(image_count, options.seed)
        return RawDataset(faces.images, faces.labels)

    from sklearn.datasets import load_digits

    digits = load_digits()
    return RawDataset(digits.images, digits.target.astype("U1"))


def _transpose_images(dataset: RawDataset) -> RawDataset:
    """Swap the rows and columns of each image, and reorder the column names to match."""
    width, _ = get_image_size(dataset.values)
    column_names = tuple(name for column in range(width) for name in dataset.column_names[column::width])
    return dataset._replace(values=dataset.values.swapaxes(1, 2), column_names=column_names)


def _get_labels(dataset: RawDataset, location: str, options: ReadOptions) -> NDArray[np.str_] | None:
    """Return one label per image, from the file `options.labels` if it is given and otherwise from `dataset`."""
    image_count = len(dataset.values)
    if options.labels:
        from engine.io.datasets.label_files import read_labels

        return read_labels(options.labels, image_count, options)
    if dataset.labels is not None and len(dataset.labels) != image_count:
        raise InputError(f"{location}: {len(dataset.labels):,} labels for {image_count:,} images")
    return dataset.labels
