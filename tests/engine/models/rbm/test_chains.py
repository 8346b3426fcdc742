"""Gibbs chains, compared with exact distributions."""

import numpy as np
import pytest
from scipy.special import expit

from engine.core.vartype import Vartype
from engine.models.rbm.chains import UNCLAMPED, GibbsChains
from engine.models.rbm.distribution import compute_exact_distribution
from engine.models.rbm.likelihood import compute_log_likelihoods
from tests.engine.models.rbm.factories import compute_log_z
from tests.support.reference_models import compute_state_frequencies, create_random_rbm


@pytest.mark.parametrize("temperature", [1.0, 2.0])
def test_binary_samples_match_enumeration(temperature):
    rbm = create_random_rbm((2, 3), 4)
    exact = compute_exact_distribution(rbm, Vartype.BINARY, temperature, rbm.hidden_count)
    chains = GibbsChains(rbm, chain_count=40_000, seed=0)
    chains.run(40, temperature)
    frequencies = compute_state_frequencies(chains.visible.states[:, : rbm.visible_count], exact.images)
    total_variation = np.abs(frequencies - exact.probabilities).sum() / 2
    assert total_variation < 0.02


def test_gaussian_samples_match_the_reported_density():
    rbm = create_random_rbm((1, 1), 3, visible_std=0.1)
    intensities = np.linspace(-1.5, 1.5, 3001)
    density = np.exp(compute_log_likelihoods(rbm, intensities.reshape(-1, 1, 1), compute_log_z(rbm), seed=0))
    assert np.trapezoid(density, intensities) == pytest.approx(1, abs=1e-4)

    chains = GibbsChains(rbm, chain_count=30_000, seed=0)
    chains.run(50)
    samples = rbm.visible_std * chains.visible.states[:, 0]
    for order in (1, 2):
        expected_moment = np.trapezoid(density * intensities**order, intensities)
        assert np.mean(samples**order) == pytest.approx(expected_moment, rel=0.03)


@pytest.mark.parametrize("visible_std", [0.0, 0.2])
def test_incrementally_updated_preactivations_do_not_drift(visible_std):
    rbm = create_random_rbm((9, 9), 70, scale=0.1, visible_std=visible_std)
    chains = GibbsChains(rbm, chain_count=5, seed=0)
    chains.run(127)  # the kernel recomputes them every 64 steps, so this ends just before that
    expected = chains.hidden.states[:, : rbm.hidden_count] @ rbm.weights.T + rbm.visible_bias
    np.testing.assert_allclose(chains.visible.preactivations[:, : rbm.visible_count], expected, atol=1e-4)


def test_clamped_hidden_units_condition_the_visible_layer_until_released():
    rbm = create_random_rbm((2, 2), 2)
    chains = GibbsChains(rbm, chain_count=5, seed=0)
    chains.clamp_hidden(np.array([1, 0], np.int8))
    chains.run(10)
    expected_means = expit(rbm.weights[:, 0] + rbm.visible_bias)
    np.testing.assert_allclose(chains.visible.means[0, : rbm.visible_count], expected_means, atol=1e-6)

    chains.clamp_hidden(np.array([1, UNCLAMPED], np.int8))
    visited_states = set()
    for _ in range(200):
        chains.run(1)
        visited_states.add(tuple(chains.hidden.states[0, : rbm.hidden_count]))
    assert visited_states == {(1, 0), (1, 1)}
