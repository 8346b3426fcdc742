"""Export of arrays and grayscale images as `.npz`, `.npy`, `.png` and `.gif` files."""

import math
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.core.atomic import check_output_file, open_atomic
from engine.io.arrays import write_npy_member

_PNG_GAP_INTENSITY = 96  # of 255
_GIF_TARGET_SIDE = 192  # pixels
_MIN_FRAME_MILLISECONDS = 20  # browsers slow down shorter frames


def write_arrays(path: Path, arrays: Mapping[str, ArrayLike]) -> None:
    """Write an uncompressed `.npz` file atomically."""
    check_output_file(path, (".npz",))
    with open_atomic(path) as stream, zipfile.ZipFile(stream, "w") as zip_file:
        for name, array in arrays.items():
            write_npy_member(zip_file, name, np.asarray(array))


def write_images(path: Path, images: np.ndarray, frames_per_second: float = 12) -> None:
    """Write grayscale images atomically, in the format that the suffix of `path` selects.

    Args:
        path: A `.npy` file stores the array unchanged, a `.png` file tiles the images in a square grid, and a
            `.gif` file is an enlarged animation.
        images: Intensities in [0, 1], of shape (image_count, height, width).
        frames_per_second: The frame rate of a GIF.
    """
    with open_atomic(path) as stream:
        match path.suffix.lower():
            case ".npy":
                np.save(stream, images)
            case ".png":
                _write_png_grid(stream, _to_uint8(images))
            case _:
                _write_gif(stream, _to_uint8(images), frames_per_second)


def tile_images[Scalar: np.generic](
    images: NDArray[Scalar], column_count: int, gap_value: int
) -> NDArray[Scalar]:
    """Arrange images in a grid, in row-major order, with a one-pixel gap between neighbors.

    Args:
        images: Shape (image_count, height, width).
        column_count: The number of images in each row of the grid.
        gap_value: The pixel value of the gaps and of any unused cells.

    Returns:
        One image of shape (row_count * (height + 1) - 1, column_count * (width + 1) - 1).
    """
    image_count, height, width = images.shape
    row_count = math.ceil(image_count / column_count)
    cells = np.full((row_count * column_count, height + 1, width + 1), gap_value, images.dtype)
    cells[:image_count, :height, :width] = images
    grid = cells.reshape(row_count, column_count, height + 1, width + 1).swapaxes(1, 2)
    return grid.reshape(row_count * (height + 1), -1)[:-1, :-1]


def _to_uint8(images: np.ndarray) -> NDArray[np.uint8]:
    return np.rint(images * 255).astype(np.uint8)


def _write_png_grid(stream: IO[bytes], images: NDArray[np.uint8]) -> None:
    from PIL import Image

    column_count = math.ceil(math.sqrt(len(images)))
    Image.fromarray(tile_images(images, column_count, _PNG_GAP_INTENSITY)).save(stream, "PNG")


def _write_gif(stream: IO[bytes], images: NDArray[np.uint8], frames_per_second: float) -> None:
    from PIL import Image

    scale = max(1, _GIF_TARGET_SIDE // max(images.shape[1:]))
    frames = (Image.fromarray(image.repeat(scale, axis=0).repeat(scale, axis=1)) for image in images)
    duration = max(_MIN_FRAME_MILLISECONDS, 1000 / frames_per_second)
    next(frames).save(stream, "GIF", save_all=True, append_images=frames, duration=duration, loop=0)
