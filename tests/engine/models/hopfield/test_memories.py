from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.models.hopfield.memories import LearningRule, Memories

SPIN_COUNT = 12


def compute_storkey_weights(patterns):
    weights = np.zeros((SPIN_COUNT, SPIN_COUNT))
    for x in patterns:
        h = (weights @ x)[:, None] - weights * x  # h[i, j] is the local field on i from all spins except j
        weights = weights + (np.outer(x, x) - x[:, None] * h.T - h * x) / SPIN_COUNT
        np.fill_diagonal(weights, 0)
    return weights


REFERENCE_RULES = {
    LearningRule.HEBB: lambda patterns: patterns.T @ patterns / SPIN_COUNT,
    LearningRule.PSEUDO_INVERSE: lambda patterns: np.linalg.pinv(patterns) @ patterns,
    LearningRule.STORKEY: compute_storkey_weights,
}


@pytest.mark.parametrize("rule", LearningRule)
@settings(max_examples=5)
@given(pattern_count=st.integers(1, 9), seed=st.integers(0, 999))
def test_low_rank_weights_match_the_textbook_rule(rule, pattern_count, seed):
    patterns = np.random.default_rng(seed).choice(np.int8([-1, 1]), (pattern_count, SPIN_COUNT))
    expected = REFERENCE_RULES[rule](patterns.astype(np.float64))
    np.fill_diagonal(expected, 0)

    spin_indices = np.arange(SPIN_COUNT)
    actual = rule.compute_factors(patterns).compute_block(spin_indices, spin_indices)

    np.testing.assert_allclose(actual, expected, atol=1e-9)


def test_memories_compare_by_value():
    memories = Memories(np.int8([[1, -1]]), names=("first",))
    assert memories == replace(memories, patterns=memories.patterns.copy())
    assert memories != replace(memories, patterns=-memories.patterns)
    assert memories != replace(memories, names=("second",))
    assert memories != replace(memories, rule=LearningRule.HEBB)
