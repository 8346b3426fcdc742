"""Elementary functions of float32 vectors. NumPy's versions are scalar calls, which prevent vectorization."""

import numpy as np

from engine.kernels.jit import compile_inline
from engine.kernels.simd import Vector, cast_bits, convert, multiply_add, select

_LN_2 = 0.6931471805599453
_LOG2_E = 1.4426950408889634
_MAX_EXP_ARGUMENT = 80.0
_MANTISSA_BITS = 23
_EXPONENT_BIAS = 127
_ROUNDING_OFFSET = 12582912.0  # 1.5 * 2^23: adding it leaves the nearest integer in a float32's low bits
_SQRT_HALF_OFFSET = 0x004AFB0D  # the bit pattern of 1.0 minus that of sqrt(1/2)


@compile_inline
def exp(x: Vector) -> Vector:
    """Compute e^x to a relative error of a few times 1e-7, with x clipped to [-80, 80].

    With x = n ln 2 + r, a polynomial approximates e^r, and n is added to its exponent bits.
    """
    x = select(x < _MAX_EXP_ARGUMENT, x, _MAX_EXP_ARGUMENT)
    x = select(x > -_MAX_EXP_ARGUMENT, x, -_MAX_EXP_ARGUMENT)
    shifted_exponent = multiply_add(_LOG2_E, x, _ROUNDING_OFFSET)
    remainder = multiply_add(-_LN_2, shifted_exponent - _ROUNDING_OFFSET, x)
    polynomial = multiply_add(0.008297655, remainder, 0.04191538)
    polynomial = multiply_add(polynomial, remainder, 0.16667575)
    polynomial = multiply_add(polynomial, remainder, 0.49998895)
    polynomial = multiply_add(polynomial, remainder, 0.9999997)
    polynomial = multiply_add(polynomial, remainder, 1.0)
    bits = cast_bits(polynomial, np.int32) + (cast_bits(shifted_exponent, np.int32) << _MANTISSA_BITS)
    return cast_bits(bits, np.float32)


@compile_inline
def log(x: Vector) -> Vector:
    """Compute ln x for x > 0.

    With x = 2^n m and m in [sqrt(1/2), sqrt(2)), ln x = n ln 2 + 2 artanh((m - 1) / (m + 1)).
    """
    bits = cast_bits(x, np.int32)
    exponent = ((bits + _SQRT_HALF_OFFSET) >> _MANTISSA_BITS) - _EXPONENT_BIAS
    mantissa = cast_bits(bits - (exponent << _MANTISSA_BITS), np.float32)
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    ratio_squared = ratio * ratio
    series = multiply_add(2 / 7, ratio_squared, 2 / 5)
    series = multiply_add(series, ratio_squared, 2 / 3)
    series = multiply_add(series, ratio_squared, 2.0)
    return multiply_add(_LN_2, convert(exponent, np.float32), series * ratio)


@compile_inline
def sigmoid(x: Vector) -> Vector:
    return 1.0 / (1.0 + exp(0.0 - x))


@compile_inline
def softplus(x: Vector) -> Vector:
    """Compute ln(1 + e^x) as max(x, 0) + ln(1 + e^-|x|), which cannot overflow."""
    return select(x > 0.0, x, 0.0) + log(1.0 + exp(select(x > 0.0, 0.0 - x, x)))
