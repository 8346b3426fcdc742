"""Overflow-safe elementary functions, and integer codes for binary states.

SciPy has most of the functions, but importing it would slow start-up.
"""

import numpy as np
from numpy.typing import NDArray

_MAX_SOFTPLUS_EXPONENT = 60  # beyond this the correction is below rounding, and exp would give denormals


def sigmoid[Float: np.floating](x: NDArray[Float]) -> NDArray[Float]:
    """Compute 1 / (1 + exp(-x))."""
    return np.add(0.5, 0.5 * np.tanh(0.5 * x))


def logit[Float: np.floating](probability: NDArray[Float]) -> NDArray[Float]:
    """Compute ln(p / (1 - p)), the inverse of `sigmoid`."""
    return np.log(probability / (1 - probability))


def softplus[Float: np.floating](x: NDArray[Float]) -> NDArray[Float]:
    """Compute ln(1 + exp(x)), several times faster than `np.logaddexp`."""
    return np.maximum(x, 0) + np.log1p(np.exp(-np.minimum(np.abs(x), _MAX_SOFTPLUS_EXPONENT)))


def softmax[Float: np.floating](x: NDArray[Float]) -> NDArray[Float]:
    """Compute exp(x) / sum(exp(x)) along the last axis."""
    return np.exp(x - np.logaddexp.reduce(x, axis=-1, keepdims=True))


def log_sum_exp(x: NDArray[np.floating]) -> float:
    """Compute ln(sum(exp(x))) over all elements."""
    maximum = x.max()
    return float(maximum + np.log(np.exp(x - maximum).sum()))


def encode_states(states: NDArray[np.bool_]) -> NDArray[np.int32]:
    """Pack each row of `states`, of shape (state_count, unit_count), into an integer whose bit i is unit i."""
    codes = np.zeros(len(states), np.int32)
    for unit_index in range(states.shape[1]):
        codes |= states[:, unit_index].astype(np.int32) << unit_index
    return codes


def decode_states(codes: NDArray[np.integer], unit_count: int) -> NDArray[np.bool_]:
    """Invert `encode_states`. The result has shape (len(codes), unit_count)."""
    return ((codes[:, None] >> np.arange(unit_count)) & 1).astype(bool)


def enumerate_binary_states(unit_count: int) -> NDArray[np.bool_]:
    """Return all states in the order of their codes, with shape (2 ** unit_count, unit_count)."""
    return decode_states(np.arange(1 << unit_count), unit_count)
