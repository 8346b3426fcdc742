"""A bounded buffer of points for a live plot."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Curve:
    """Rows of (x, y1, y2, ...), in increasing x.

    Args:
        capacity: The maximum number of rows.
        decimate: When the buffer is full, drop every other row, and so keep the whole range of x. Otherwise drop
            the oldest rows.

    Attributes:
        points: Shape (row_count, column_count). It is replaced and never mutated, so snapshots can share it.
    """

    def __init__(self, column_count: int, capacity: int = 600, decimate: bool = False) -> None:
        self.points: NDArray[np.float64] = np.empty((0, column_count))
        self._capacity = capacity
        self._decimate = decimate

    def append_rows(self, rows: ArrayLike) -> None:
        points = np.concatenate([self.points, rows])
        if self._decimate and len(points) > self._capacity:
            points = points[::-2][::-1]  # counting from the end keeps the newest row
        self.points = points[-self._capacity :]

    def truncate_after(self, max_x: float) -> None:
        self.points = self.points[self.points[:, 0] <= max_x]
