"""Padded, cache-aligned arrays for the RBM and MLP kernels."""

import math

import numpy as np
from numpy.typing import NDArray

from engine.kernels.rbm_gibbs import TILE, LayerBuffers
from engine.kernels.simd import BLOCK

_CACHE_LINE_BYTES = 64


def round_up(count: int, multiple: int = TILE) -> int:
    return -(-count // multiple) * multiple


def allocate_aligned(*shape: int) -> NDArray[np.float32]:
    """Return zeros that start on a cache line. A vector that straddles two lines takes twice as long to load."""
    byte_count = int(math.prod(shape)) * np.dtype(np.float32).itemsize
    buffer = np.zeros(byte_count + _CACHE_LINE_BYTES, np.uint8)
    start = -buffer.ctypes.data % _CACHE_LINE_BYTES
    return buffer[start : start + byte_count].view(np.float32).reshape(shape)


def pad_vector(vector: NDArray[np.number]) -> NDArray[np.float32]:
    """Return an aligned copy of `vector`, padded with zeros to a multiple of TILE."""
    padded = allocate_aligned(round_up(len(vector)))
    padded[: len(vector)] = vector
    return padded


def allocate_layer_buffers(row_count: int, unit_count: int) -> LayerBuffers:
    width = round_up(unit_count)
    return LayerBuffers(
        states=allocate_aligned(row_count, width),
        preactivations=allocate_aligned(row_count, width),
        means=allocate_aligned(row_count, width),
        active_indices=np.zeros((row_count, width + BLOCK), np.int32),
        active_counts=np.zeros(row_count, np.int32),
    )


def to_panels(matrix: NDArray[np.number]) -> NDArray[np.float32]:
    """Split `matrix` into contiguous panels of TILE columns.

    Returns:
        An array of shape (panel_count, rows rounded up to BLOCK, TILE), padded with zeros.
    """
    row_count, column_count = matrix.shape
    panels = allocate_aligned(round_up(column_count) // TILE, round_up(row_count, BLOCK), TILE)
    for panel, start in zip(panels, range(0, column_count, TILE), strict=True):
        panel[:row_count, : column_count - start] = matrix[:, start : start + TILE]
    return panels


def from_panels(panels: NDArray[np.float32], row_count: int, column_count: int) -> NDArray[np.float32]:
    """Invert `to_panels`. The result is a copy, of shape (row_count, column_count)."""
    return np.concatenate(list(panels[:, :row_count]), axis=1)[:, :column_count]
