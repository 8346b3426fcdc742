import numba
import numpy as np
import pytest
from scipy import stats

from engine.kernels.rng import derive_key, draw_normal, draw_uniform
from engine.kernels.simd import BLOCK, get_lane_indices, store

SIGNIFICANCE_LEVEL = 0.001


@numba.njit
def fill_with_draws(seed, uniform_draws, normal_draws):
    for step in range(len(uniform_draws)):
        key = derive_key(seed, step)
        for offset in range(0, uniform_draws.shape[1], BLOCK):
            counters = get_lane_indices(BLOCK) + offset
            store(uniform_draws[step], offset, draw_uniform(key, counters))
            store(normal_draws[step], offset, draw_normal(key, counters))


@pytest.fixture(scope="module")
def draws():
    """The draws of each distribution, with a row for each step and a column for each counter."""
    uniform_draws, normal_draws = np.empty((2, 1024, 1024), np.float32)
    fill_with_draws(7, uniform_draws, normal_draws)
    return {"uniform": uniform_draws, "norm": normal_draws}


def test_uniform_draws_exclude_zero_and_one(draws):
    assert draws["uniform"].min() > 0
    assert draws["uniform"].max() < 1


@pytest.mark.parametrize("distribution", ["uniform", "norm"])
def test_draws_follow_their_distribution(draws, distribution):
    assert stats.kstest(draws[distribution].ravel(), distribution).pvalue > SIGNIFICANCE_LEVEL


@pytest.mark.parametrize(
    ("step_lag", "counter_lag"), [(0, 1), (0, 2), (0, 32), (0, 512), (1, 0), (1, 1), (2, 0)]
)
def test_uniform_draws_are_pairwise_independent(draws, step_lag, counter_lag):
    original = draws["uniform"]
    shifted = np.roll(original, (step_lag, counter_lag), axis=(0, 1))
    counts, _, _ = np.histogram2d(original.ravel(), shifted.ravel(), bins=16, range=[(0, 1), (0, 1)])
    assert stats.chisquare(counts.ravel()).pvalue > SIGNIFICANCE_LEVEL
