"""Decoding of one image file into its stored pixel values, before any scaling."""

import io
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.TiffImagePlugin import BITSPERSAMPLE, PHOTOMETRIC_INTERPRETATION

from engine.core.errors import InputError
from engine.io.datasets.intensities import to_intensities
from engine.io.file_reader import read_bytes, wrap_parse_errors
from engine.io.limits import MAX_FILE_PIXELS, MAX_FILE_SIDE

# An allowlist, because Pillow passes some formats, such as EPS, to external programs.
_ALLOWED_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP")
_MIN_JPEG_DRAFT_SIZE = (1024, 1024)
_TIFF_WHITE_IS_ZERO = 0
_MAX_8_BIT_VALUE = 2**8 - 1
_MAX_12_BIT_VALUE = 2**12 - 1


@dataclass(frozen=True)
class Raster:
    """A grayscale image in the numeric type of its file.

    Attributes:
        values: Shape (height, width), with any EXIF rotation applied.
        opacity: Alpha in [0, 1], of the same shape, or None if the image is opaque.
        max_value: The largest value that the format can store, or None if the file does not determine it. For
            example, 16-bit files often hold the output of a 12-bit sensor.
        is_inverted: Whether 0 represents white.
    """

    values: np.ndarray
    opacity: NDArray[np.float32] | None = None
    max_value: int | None = _MAX_8_BIT_VALUE
    is_inverted: bool = False


def read_raster(path: Path) -> Raster:
    """Decode an image file. A very large JPEG is decoded at a reduced resolution."""
    location = str(path)
    data = read_bytes(path)
    with wrap_parse_errors(location, "an image"), warnings.catch_warnings(action="ignore"):
        image = _open_image(data, location)
        image.draft(None, _MIN_JPEG_DRAFT_SIZE)
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith(("I", "F")):  # more than 8 bits, which `convert` would clip
            return _read_high_depth_raster(image, location)
        if not image.has_transparency_data:
            return Raster(np.asarray(image.convert("L")))
        luma, alpha = map(np.asarray, image.convert("RGBA").convert("LA").split())
        if alpha.min() == _MAX_8_BIT_VALUE:
            return Raster(luma)
        return Raster(luma, opacity=to_intensities(alpha, 0, _MAX_8_BIT_VALUE))


def _open_image(data: bytes, location: str) -> Image.Image:
    """Parse the header and check the size, without decoding the pixels."""
    try:
        image = Image.open(io.BytesIO(data), formats=_ALLOWED_FORMATS)
    except UnidentifiedImageError:
        raise InputError(f"{location}: not a PNG, JPEG, BMP, GIF, PGM, TIFF or WebP image") from None
    except Image.DecompressionBombError:
        raise InputError(f"{location}: more than {MAX_FILE_PIXELS:,} pixels") from None
    if image.width * image.height > MAX_FILE_PIXELS or max(image.size) > MAX_FILE_SIDE:
        raise InputError(
            f"{location}: {image.width}x{image.height} is more than {MAX_FILE_PIXELS:,} pixels, "
            f"or {MAX_FILE_SIDE:,} per side"
        )
    return image


def _read_high_depth_raster(image: Image.Image, location: str) -> Raster:
    values = np.asarray(image)
    if not np.isfinite(values).all():
        raise InputError(f"{location}: holds NaN or infinity")
    is_16_bit = image.mode.startswith("I;16") or (image.mode == "I" and image.format == "PPM")
    if is_16_bit:
        values = values.astype(np.uint16)
    is_opaque = values != image.info.get("transparency", np.nan)
    tiff_tags = getattr(image, "tag_v2", {})
    return Raster(
        values,
        opacity=None if is_opaque.all() else is_opaque.astype(np.float32),
        max_value=_MAX_12_BIT_VALUE if tiff_tags.get(BITSPERSAMPLE) == (12,) else None,
        # Pillow applies this tag only to images of up to 8 bits.
        is_inverted=tiff_tags.get(PHOTOMETRIC_INTERPRETATION) == _TIFF_WHITE_IS_ZERO,
    )
