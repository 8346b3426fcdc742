"""Disk-backed copies of large arrays that are read at most once, such as those in the undo history."""

import mmap
import sys
import tempfile
from contextlib import suppress
from types import SimpleNamespace
from typing import IO

import numpy as np
from numpy.typing import NDArray

MIN_SPILLED_BYTES = 2**24
_CHUNK_BYTES = 2**24


def spill_to_disk[Scalar: np.generic](array: NDArray[Scalar]) -> NDArray[Scalar]:
    """Copy `array`. A large copy is a read-only memory map of an anonymous temporary file."""
    if array.nbytes >= MIN_SPILLED_BYTES:
        with suppress(OSError), tempfile.TemporaryFile() as file:  # if the disk is full, copy in memory
            file.write(np.ascontiguousarray(array).data)
            file.flush()
            return np.ndarray(array.shape, array.dtype, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    return array.copy()


def copy_in_chunks[Scalar: np.generic](
    source: NDArray[np.generic], target: NDArray[Scalar]
) -> NDArray[Scalar]:
    """Broadcast `source` into `target` and return `target`, with at most one chunk of a spilled source in memory."""
    values = np.broadcast_to(source, target.shape)
    chunk_size = _CHUNK_BYTES // target.itemsize + 1
    for start in range(0, len(target), chunk_size):
        target[start : start + chunk_size] = values[start : start + chunk_size]
        _release_pages(source)
    return target


def is_finite(array: NDArray[np.floating]) -> bool:
    """Check every element, with at most one chunk of a spilled array in memory."""
    values = array.reshape(-1)
    chunk_size = _CHUNK_BYTES // array.itemsize
    for start in range(0, len(values), chunk_size):
        if not np.isfinite(values[start : start + chunk_size]).all():
            return False
        _release_pages(array)
    return True


def write_npy(stream: IO[bytes], array: NDArray[np.generic]) -> None:
    """Write `array` in the `.npy` format, with at most one chunk of a spilled array in memory."""

    def write_chunk(chunk: bytes) -> None:
        stream.write(chunk)
        _release_pages(array)

    np.lib.format.write_array(SimpleNamespace(write=write_chunk), array, allow_pickle=False)


def _release_pages(array: NDArray[np.generic]) -> None:
    """Drop the resident pages of a spilled array. Any other array is left alone."""
    if sys.platform != "win32" and isinstance(array.base, mmap.mmap) and not array.flags.writeable:
        array.base.madvise(mmap.MADV_DONTNEED)
