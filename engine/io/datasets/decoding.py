"""Decoding of image files to intensities, with one value range and one background for the whole dataset."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError
from engine.io.datasets.intensities import ValueRange, find_value_range, to_intensities
from engine.io.datasets.options import ReadOptions
from engine.io.datasets.rasters import Raster, read_raster
from engine.io.file_reader import ProgressCallback

_MIN_16_BIT_MAXIMUM = 2**14  # no sensor of fewer bits reaches it
_MIN_WHITE_LUMA = 0.9  # above that of yellow
_MIN_LIGHT_LUMA = 0.5
_MAX_SINGLE_COLOR_STD = 0.02  # of the luma


class ValueRangeError(InputError):
    """The value range of the whole dataset is unknown, so skipping the current file would not help."""


class ImageDecoder:
    """Decodes the image files of one dataset consistently.

    The value range of high-bit-depth files and the background of transparent ones depend on all of `paths`,
    regardless of `options.count`. The other files are scanned only when a file requires it.
    """

    def __init__(self, paths: Sequence[Path], location: str, options: ReadOptions) -> None:
        self._paths = paths
        self._location = location
        self._options = options
        self._value_ranges: dict[np.dtype, ValueRange] = {}
        self._all_foregrounds_are_white: bool | None = None  # None until it is needed

    def decode_file(self, path: Path, progress: ProgressCallback) -> NDArray[np.float32]:
        """Return intensities of shape (height, width). `progress` reports on any scan of the other files."""
        raster = read_raster(path)
        image = self._scale_raster(raster, progress)
        if raster.opacity is not None:
            image = self._add_background(image, raster.opacity, progress)
        return image.T if self._options.transpose else image

    def _iter_rasters(self, progress: ProgressCallback) -> Iterator[Raster]:
        """Yield the raster of every readable file."""
        for index, path in enumerate(self._paths):
            progress(index, len(self._paths))
            with suppress(InputError):
                yield read_raster(path)

    def _scale_raster(self, raster: Raster, progress: ProgressCallback) -> NDArray[np.float32]:
        black, white = self._get_value_range(raster, progress)
        image = to_intensities(raster.values, black, white)
        return 1 - image if raster.is_inverted else image

    def _get_value_range(self, raster: Raster, progress: ProgressCallback) -> ValueRange:
        if raster.max_value is None:
            dtype = raster.values.dtype
            if dtype not in self._value_ranges:
                self._value_ranges[dtype] = self._scan_value_range(dtype, progress)
            return self._value_ranges[dtype]
        # A `white` above this file's maximum is meant for other files, of a higher bit depth.
        if self._options.white is not None and self._options.white <= raster.max_value:
            return self._find_value_range(raster.values)
        return 0, raster.max_value

    def _scan_value_range(self, dtype: np.dtype, progress: ProgressCallback) -> ValueRange:
        """Return the common range of all files of `dtype`."""
        is_inferred = self._options.black is None and self._options.white is None
        extreme_values = []
        for raster in self._iter_rasters(progress):
            if raster.values.dtype != dtype:
                continue
            maximum = raster.values.max()
            if is_inferred and dtype == np.uint16 and maximum >= _MIN_16_BIT_MAXIMUM:
                return 0, 2**16 - 1
            extreme_values += [raster.values.min(), maximum]
        return self._find_value_range(np.array(extreme_values, dtype))

    def _find_value_range(self, values: np.ndarray) -> ValueRange:
        try:
            return find_value_range(values[None], self._location, self._options)
        except InputError as error:
            raise ValueRangeError(str(error)) from None

    def _add_background(
        self, image: NDArray[np.float32], opacity: NDArray[np.float32], progress: ProgressCallback
    ) -> NDArray[np.float32]:
        """Composite onto white, or onto black if every transparent image in the dataset has a white foreground."""
        mean, std = _measure_foreground(image, opacity)
        is_white = mean >= _MIN_WHITE_LUMA
        if is_white and self._has_only_white_foregrounds(progress):
            return image * opacity
        # A light foreground is inverted, so that it remains visible on white.
        is_light = is_white or (mean >= _MIN_LIGHT_LUMA and std <= _MAX_SINGLE_COLOR_STD)
        darkness = image if is_light else 1 - image
        return 1 - darkness * opacity

    def _has_only_white_foregrounds(self, progress: ProgressCallback) -> bool:
        if self._all_foregrounds_are_white is None:
            statistics = (
                _measure_foreground(self._scale_raster(raster, progress), raster.opacity)
                for raster in self._iter_rasters(progress)
                if raster.opacity is not None and raster.opacity.any()
            )
            self._all_foregrounds_are_white = all(mean >= _MIN_WHITE_LUMA for mean, _ in statistics)
        return self._all_foregrounds_are_white


def _measure_foreground(image: NDArray[np.float32], opacity: NDArray[np.float32]) -> tuple[float, float]:
    """Return the opacity-weighted mean and standard deviation. A fully transparent image counts as white."""
    if not opacity.any():
        return 1.0, 0.0
    mean = float(np.average(image, weights=opacity))
    variance = float(np.average((image - mean) ** 2, weights=opacity))
    return mean, variance**0.5
