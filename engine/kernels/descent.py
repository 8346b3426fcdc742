"""One optimizer step. Gradient descent, momentum and Adam are cases of one rule, for a gradient g:

    m <- momentum * m + (1 - momentum) * g
    v <- beta2 * v + (1 - beta2) * g^2
    parameters <- parameters - learning_rate * m / (sqrt(v) + epsilon)

With beta2 = 0 there is no division, and m <- momentum * m + g, which is heavy-ball momentum.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.kernels.jit import compile_inline, compile_kernel
from engine.kernels.simd import BLOCK, Vector, load, multiply_add, select, sqrt, store

_ADAM_EPSILON = 1e-8

# Arithmetic on denormal numbers is about 100 times slower, so the moving averages are kept out of that range.
_DENORMAL_THRESHOLD = 1e-30
_SQUARING_SCALE = 1e15  # applied before squaring, so that the square is not denormal either


class OptimizerState(NamedTuple):
    """The coefficients and moving averages of the update rule.

    Attributes:
        mean: m, shaped like the parameters.
        mean_square: v, shaped like the parameters.
    """

    momentum: float
    beta2: float
    mean: NDArray[np.floating]
    mean_square: NDArray[np.floating]


@compile_inline
def compute_corrected_rate(
    optimizer: OptimizerState, learning_rate: float, step_index: int
) -> tuple[float, float]:
    """Return the learning rate and epsilon, with Adam's bias correction folded in. `step_index` starts at 0."""
    if not optimizer.beta2:
        return learning_rate, 0.0
    rms_correction = (1 - optimizer.beta2 ** float(step_index + 1)) ** 0.5
    corrected_rate = learning_rate * rms_correction / (1 - optimizer.momentum ** float(step_index + 1))
    return corrected_rate, _ADAM_EPSILON * rms_correction


@compile_inline
def update_block(
    optimizer: OptimizerState,
    parameters: NDArray[np.floating],
    offset: int,
    gradient: Vector,
    rate_and_epsilon: tuple[float, float],
) -> None:
    """Update the BLOCK parameters that start at `offset`, with the result of `compute_corrected_rate`."""
    learning_rate, epsilon = rate_and_epsilon
    direction = gradient
    if optimizer.momentum:
        increment = gradient * (1 - optimizer.momentum) if optimizer.beta2 else gradient
        direction = multiply_add(optimizer.momentum, load(optimizer.mean, offset, BLOCK), increment)
        scaled_square = direction * _SQUARING_SCALE * (direction * _SQUARING_SCALE)
        direction = select(scaled_square < _DENORMAL_THRESHOLD, 0.0, direction)
        store(optimizer.mean, offset, direction)
    if optimizer.beta2:
        increment = multiply_add(1 - optimizer.beta2, gradient * gradient, _DENORMAL_THRESHOLD)
        mean_square = multiply_add(optimizer.beta2, load(optimizer.mean_square, offset, BLOCK), increment)
        store(optimizer.mean_square, offset, mean_square)
        direction = direction / (sqrt(mean_square) + epsilon)
    store(parameters, offset, multiply_add(-learning_rate, direction, load(parameters, offset, BLOCK)))


@compile_kernel
def update_parameters(
    optimizer: OptimizerState,
    parameters: NDArray[np.floating],
    gradient: NDArray[np.floating],
    learning_rate: float,
    step_index: int,
) -> None:
    """Take one step in place. All arrays have the same dtype, and a size that is a multiple of BLOCK."""
    rate_and_epsilon = compute_corrected_rate(optimizer, learning_rate, step_index)
    for offset in range(0, parameters.size, BLOCK):
        update_block(optimizer, parameters, offset, load(gradient, offset, BLOCK), rate_and_epsilon)
