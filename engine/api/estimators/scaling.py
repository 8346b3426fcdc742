"""The affine map between the user's values and the engine's intensities, which run from 0 to 1."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError
from engine.io.datasets.intensities import MIN_8_BIT_MAXIMUM, RANGE_TOLERANCE

_MAX_RANGE_EXCESS = 0.5  # as a fraction of the fitted range; less than this is clipped


@dataclass(frozen=True, eq=False)
class ValueScale:
    """intensity = (value - low) / (high - low), for values of shape (n_samples, n_features).

    `low` and `high` have shape () or (n_features,). The default is the identity.
    """

    low: NDArray[np.float64] = field(default_factory=lambda: np.zeros(()))
    high: NDArray[np.float64] = field(default_factory=lambda: np.ones(()))

    @classmethod
    def from_values(cls, values: NDArray[Any], is_table: bool) -> Self:
        """Fit the range of all pixels together, or of each column of a table, unless they are intensities already."""
        minimum = float(values.min())
        maximum = float(values.max())
        if minimum >= -RANGE_TOLERANCE and maximum <= 1 + RANGE_TOLERANCE:
            return cls()
        if values.dtype == np.uint8 and not is_table and maximum >= MIN_8_BIT_MAXIMUM:
            return cls()
        if minimum == maximum:
            return cls(np.array(min(minimum, 0.0)), np.array(max(maximum, 1.0)))
        if not is_table:
            return cls(np.array(minimum), np.array(maximum))
        low = values.min(axis=0).astype(np.float64)
        high = values.max(axis=0).astype(np.float64)
        is_constant = low == high
        return cls(np.where(is_constant, minimum, low), np.where(is_constant, maximum, high))

    @property
    def is_identity(self) -> bool:
        return bool((self.low == 0).all() and (self.high == 1).all())

    def convert_bytes(self, values: NDArray[Any]) -> NDArray[Any]:
        """For a model of intensities, map uint8 from 0..255 to 0..1, unless it holds only zeros and ones."""
        if self.is_identity and values.dtype == np.uint8 and values.max(initial=0) > 1:
            return values / np.float32(255)
        return values

    def compute_log_jacobian(self, feature_count: int) -> float:
        """Return what to add to the log-density of intensities to get the log-density of values."""
        return -float(np.broadcast_to(np.log(self.high - self.low), feature_count).sum())

    def to_intensities(self, values: NDArray[Any], clip: bool = True) -> NDArray[np.float32]:
        """Scale `values`, and by default clip them to [0, 1]. NaN is kept.

        Raises:
            InputError: The values are so far outside the fitted range that they must be on another scale.
        """
        values = self.convert_bytes(values)
        minimum = float(np.fmin.reduce(values, axis=None))
        maximum = float(np.fmax.reduce(values, axis=None))
        low = float(self.low.min())
        high = float(self.high.max())
        margin = _MAX_RANGE_EXCESS * (high - low)
        if minimum < low - margin or maximum > high + margin:
            raise InputError(
                f"X: has values from {minimum:g} to {maximum:g}, and the model takes {low:g} to {high:g}; "
                "rescale X, or pass 8-bit images as uint8"
            )
        if not self.is_identity:
            values = (values - self.low) / (self.high - self.low)
        if clip and (not self.is_identity or minimum < 0 or maximum > 1):
            values = values.clip(0, 1)
        # Numba would compile another kernel for a read-only array.
        return np.require(values, np.float32, ["C", "W"])

    def from_intensities(self, intensities: NDArray[np.floating]) -> NDArray[np.float32]:
        if not self.is_identity:
            intensities = self.low + (self.high - self.low) * intensities
        return intensities.astype(np.float32, copy=False)
