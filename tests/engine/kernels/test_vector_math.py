import numba
import numpy as np

from engine.kernels.simd import BLOCK, load, store
from engine.kernels.vector_math import exp, log


@numba.njit
def apply_exp_and_log(inputs, exponentials, logarithms):
    for offset in range(0, len(inputs), BLOCK):
        store(exponentials, offset, exp(load(inputs, offset, BLOCK)))
        store(logarithms, offset, log(load(exponentials, offset, BLOCK)))


def test_exp_matches_numpy_and_log_inverts_it():
    inputs = np.linspace(-30, 30, 4096, dtype=np.float32)
    exponentials = np.empty_like(inputs)
    logarithms = np.empty_like(inputs)

    apply_exp_and_log(inputs, exponentials, logarithms)

    np.testing.assert_allclose(exponentials, np.exp(inputs.astype(np.float64)), rtol=1e-6)
    np.testing.assert_allclose(logarithms, inputs, atol=1e-5)
