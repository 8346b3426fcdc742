"""Selections of grid cells: those under a brush stroke, and half of an image."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

Half = Literal["top", "bottom", "left", "right"]
HALVES: tuple[Half, ...] = get_args(Half)
_TOLERANCE = 1e-9  # so that rounding does not exclude a cell whose center is on the stroke's outline


@dataclass(frozen=True)
class Stroke:
    """The points within `radius` of the segment from `start` to `end`.

    Points are (x, y), and the cell (row, column) has its center at (column, row).
    """

    start: tuple[float, float]
    end: tuple[float, float]
    radius: float

    def find_covered_cells(
        self, width: int, height: int, offset: tuple[float, float] = (0, 0)
    ) -> NDArray[np.int64]:
        """Return the flat indices of the cells whose centers, shifted by `offset`, lie in the stroke.

        The stroke is convex, so it covers one interval of each row, and the cost is independent of the grid's size.
        """
        endpoints = np.subtract([self.start, self.end], offset)
        top = endpoints[:, 1].min() - self.radius
        bottom = endpoints[:, 1].max() + self.radius
        rows = np.arange(max(0, math.ceil(top)), min(height, math.floor(bottom) + 1))
        crossings = self._compute_outline_crossings(endpoints, rows)
        first_columns = np.ceil(np.fmin.reduce(crossings, initial=width) - _TOLERANCE).clip(0).astype(int)
        last_columns = np.floor(np.fmax.reduce(crossings, initial=-1) + _TOLERANCE).clip(max=width - 1)
        cell_counts = (last_columns.astype(int) + 1 - first_columns).clip(0)
        # Concatenate one range of indices for each row, without a Python loop.
        output_starts = cell_counts.cumsum() - cell_counts
        row_offsets = rows * width + first_columns - output_starts
        return np.arange(cell_counts.sum()) + row_offsets.repeat(cell_counts)

    def contains_points(self, x: NDArray[np.floating], y: NDArray[np.floating]) -> NDArray[np.bool_]:
        x = x - self.start[0]
        y = y - self.start[1]
        dx, dy = np.subtract(self.end, self.start)
        nearest_fraction = ((x * dx + y * dy) / max(dx * dx + dy * dy, 1e-12)).clip(0, 1)
        return (x - nearest_fraction * dx) ** 2 + (y - nearest_fraction * dy) ** 2 <= self.radius**2

    def _compute_outline_crossings(
        self, endpoints: NDArray[np.float64], rows: NDArray[np.int64]
    ) -> NDArray[np.float64]:
        """Return the x at which each row crosses the two end circles (twice each) and the two straight sides.

        The result has shape (6, len(rows)), with NaN where there is no crossing.
        """
        dx, dy = endpoints[1] - endpoints[0]
        with np.errstate(invalid="ignore", divide="ignore"):
            half_chords = np.sqrt(self.radius**2 - (rows - endpoints[:, 1:]) ** 2)
            side_starts = endpoints[0] + np.outer([-1, 1], [-dy, dx]) * self.radius / np.hypot(dx, dy)
            fractions = (rows - side_starts[:, 1:]) / dy
            is_on_side = (fractions >= 0) & (fractions <= 1)
            side_crossings = np.where(is_on_side, side_starts[:, :1] + fractions * dx, np.nan)
        return np.vstack([endpoints[:, :1] - half_chords, endpoints[:, :1] + half_chords, side_crossings])


def create_half_mask(shape: tuple[int, int], hidden_half: str) -> NDArray[np.bool_]:
    """Return a mask of `shape` (height, width) that is False on `hidden_half`, one of `HALVES`."""
    rows, columns = np.indices(shape)
    is_top = rows < shape[0] // 2
    is_left = columns < shape[1] // 2
    return {"top": ~is_top, "bottom": is_top, "left": ~is_left, "right": is_left}[hidden_half]
