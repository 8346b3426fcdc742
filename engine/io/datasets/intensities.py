"""Conversion of stored pixel values to intensities, where 0 is black and 1 is white."""

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError
from engine.io.datasets.options import ReadOptions

RANGE_TOLERANCE = 1e-3  # filters and rounded decimals leave values slightly out of range
_MIN_RANGE_WIDTH = 1e-30
_LUMA_WEIGHTS = np.array([0.299, 0.587, 0.114], np.float32)  # ITU-R BT.601
_SENSOR_MAXIMA = (2**10 - 1, 2**12 - 1, 2**14 - 1)  # of 10-, 12- and 14-bit data stored as uint16
MIN_8_BIT_MAXIMUM = 2**6  # uint8 data below this may be nearly black, or may have fewer bits

type ValueRange = tuple[float, float]  # the stored values that represent black and white


def find_value_range(images: np.ndarray, location: str, options: ReadOptions) -> ValueRange:
    """Return the values that represent black and white in `images`, of shape (image_count, ...).

    `options.black` and `options.white` override the range that is inferred from the data.

    Raises:
        InputError: If a value is not finite or lies outside the range, or the range cannot be inferred.
    """
    minimum = float(images.min())
    maximum = float(images.max())
    if not np.isfinite([minimum, maximum]).all():
        is_finite = np.isfinite(images).reshape(len(images), -1).all(axis=1)
        raise InputError(f"{location}, image {is_finite.argmin() + 1}: holds NaN or infinity")

    default_black, default_white = _infer_value_range(images.dtype, minimum, maximum) or (0, None)
    black = default_black if options.black is None else options.black
    white = default_white if options.white is None else options.white
    message = f"{location}: the values range from {minimum:g} to {maximum:g}"
    if white is None:
        raise InputError(f"{message}, {_suggest_range_options(images.dtype, minimum, maximum)}")
    margin = RANGE_TOLERANCE * (white - black)
    if white - black < _MIN_RANGE_WIDTH or minimum < black - margin or maximum > white + margin:
        raise InputError(f"{message}, which does not fit --black {black:g} and --white {white:g}")
    return black, white


def to_intensities(values: np.ndarray, black: float, white: float) -> NDArray[np.float32]:
    """Return (values - black) / (white - black), clipped to [0, 1], as a new C-contiguous array."""
    intensities = values.astype(np.float32, order="C")
    if black != 0:
        intensities -= black
    intensities /= white - black
    return intensities.clip(0, 1, out=intensities)


def to_grayscale(images: NDArray[np.float32]) -> NDArray[np.float32]:
    """Convert RGB images (image_count, height, width, 3) to luma. Grayscale images are returned unchanged."""
    return images @ _LUMA_WEIGHTS if images.ndim == 4 else images


def _infer_value_range(dtype: np.dtype, minimum: float, maximum: float) -> ValueRange | None:
    """Return the conventional range that the extreme values imply, or None if they imply none."""
    if minimum < -RANGE_TOLERANCE:
        is_signed_unit_range = -1 - RANGE_TOLERANCE <= minimum <= -0.5 and maximum <= 1 + RANGE_TOLERANCE
        return (-1, 1) if is_signed_unit_range else None
    if maximum <= 1 + RANGE_TOLERANCE:
        return 0, 1
    if maximum == 16:  # the UCI optical digits
        return 0, 16
    if 128 <= maximum <= 255 + RANGE_TOLERANCE or (dtype == np.uint8 and maximum >= MIN_8_BIT_MAXIMUM):
        return 0, 255
    if dtype.type is np.uint16:
        if maximum in _SENSOR_MAXIMA:
            return 0, maximum
        if maximum >= 2**15:
            return 0, 2**16 - 1
    return None


def _suggest_range_options(dtype: np.dtype, minimum: float, maximum: float) -> str:
    if dtype.kind == "u" and dtype.itemsize <= 2:
        smallest_white = 2 ** int(maximum).bit_length() - 1
        return (
            f"so they may be dark {8 * dtype.itemsize}-bit images (--white {np.iinfo(dtype).max}) or have "
            f"a smaller range, such as --white {smallest_white}"
        )
    flags = "--black and --white" if minimum < 0 else "--white"
    return f"which is none of 0..1, 0..16, 0..255 and -1..1; give {flags}"
