"""The two conventions for a binary unit's values, and the conversion of a model between them."""

from enum import StrEnum

import numpy as np
from numpy.typing import NDArray


class Vartype(StrEnum):
    """Whether units take the values -1 and +1 (SPIN) or 0 and 1 (BINARY).

    A value s of one type and the value t of another are related by s = a t + (1 - a). Substituting that into the
    energy gives the conversions, which leave the probability of every state unchanged.
    """

    SPIN = "plus-minus"
    BINARY = "zero-one"

    @property
    def low_value(self) -> int:
        return -1 if self is Vartype.SPIN else 0

    def to_values(self, is_up: NDArray[np.bool_] | bool) -> NDArray[np.int8]:
        """Return 1 where `is_up` is true, and `low_value` elsewhere."""
        return np.where(is_up, np.int8(1), np.int8(self.low_value))

    def convert_weights[Float: np.floating](self, target: Vartype, weights: NDArray[Float]) -> NDArray[Float]:
        """Return a² w_ij, the weights for units of type `target`."""
        return weights * self._get_scale(target) ** 2

    def convert_fields[Float: np.floating](
        self, target: Vartype, fields: NDArray[Float], weight_sums: NDArray[Float]
    ) -> NDArray[Float]:
        """Return a (h_i + (1 - a) sum_j w_ij), the fields for units of type `target`.

        Args:
            fields: h_i, of shape (unit_count,).
            weight_sums: sum_j w_ij over the unconverted weights, of shape (unit_count,).
        """
        scale = self._get_scale(target)
        return scale * (fields + (1 - scale) * weight_sums)

    def _get_scale(self, target: Vartype) -> float:
        """Return a."""
        return (1 - self.low_value) / (1 - target.low_value)
