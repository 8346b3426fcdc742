"""An axis-aligned rectangle in data coordinates."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray


class Region(NamedTuple):
    """The bounds of a plot. The y axis points up, so `bottom < top`."""

    left: float
    right: float
    bottom: float
    top: float

    @classmethod
    def from_points(cls, points: NDArray[np.floating], margin: float) -> Self:
        """Return the padded bounding box of `points`.

        Args:
            points: Shape (point_count, 2).
            margin: The padding on each side, as a fraction of the extent along that axis. An axis of zero
                extent is padded by 1.
        """
        low = points.min(axis=0).astype(float)
        high = points.max(axis=0).astype(float)
        padding = np.where(high > low, margin * (high - low), 1.0)
        left, bottom = low - padding
        right, top = high + padding
        return cls(left, right, bottom, top)

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    def expand_to_aspect_ratio(self, aspect_ratio: float) -> Region:
        """Return the smallest concentric region that contains this one and has width / height = `aspect_ratio`."""
        x_padding = max(0, aspect_ratio * self.height - self.width) / 2
        y_padding = max(0, self.width / aspect_ratio - self.height) / 2
        return Region(
            self.left - x_padding, self.right + x_padding, self.bottom - y_padding, self.top + y_padding
        )

    def create_grid(self, column_count: int, row_count: int) -> NDArray[np.float64]:
        """Return the (x, y) pixel centers of an image of the region, with row 0 at the top.

        Returns:
            Shape (row_count, column_count, 2).
        """
        x = self.left + self.width * (np.arange(column_count) + 0.5) / column_count
        y = self.top - self.height * (np.arange(row_count) + 0.5) / row_count
        return np.stack(np.meshgrid(x, y), axis=-1)
