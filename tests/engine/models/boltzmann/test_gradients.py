import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.core.numerics import enumerate_binary_states
from engine.core.vartype import Vartype
from engine.models.boltzmann.config import BoltzmannConfig
from engine.models.boltzmann.exact import compute_exact_fit
from engine.models.boltzmann.machine import Connectivity, create_machine
from engine.models.boltzmann.trainer import BoltzmannTrainer

VISIBLE_COUNT = 4
HIDDEN_COUNT = 3
PATTERNS = np.array([[1, 1, 0, 0], [0, 1, 1, 0], [0, 1, 1, 0], [1, 0, 0, 1]], bool)
DATA_PROBABILITIES = np.array([0.25, 0.5, 0.5, 0.25])  # the second pattern is listed twice


def create_random_machine(seed, vartype, connectivity=Connectivity.ALL):
    network = create_machine(VISIBLE_COUNT, HIDDEN_COUNT, connectivity, vartype)
    rng = np.random.default_rng(seed)
    scale = 1 / (1 - vartype.low_value) ** 2
    network.weights[:] = rng.normal(0, scale, len(network.weights))
    network.fields[:] = rng.normal(0, scale, len(network.fields))
    return network


def compute_reference_divergence(network):
    """Compute the KL divergence from the definition of the Boltzmann distribution."""
    states = np.where(enumerate_binary_states(network.spin_count), 1, network.vartype.low_value)
    bond_products = states[:, network.layout.edges].prod(axis=2)
    boltzmann_factors = np.exp(bond_products @ network.weights + states @ network.fields)
    visible_states = states[:, :VISIBLE_COUNT] > 0
    marginals = [boltzmann_factors[(visible_states == pattern).all(axis=1)].sum() for pattern in PATTERNS]
    model_probabilities = np.array(marginals) / boltzmann_factors.sum()
    return np.mean(np.log(DATA_PROBABILITIES / model_probabilities))


@settings(max_examples=6)
@given(seed=st.integers(0, 999), vartype=st.sampled_from(Vartype), connectivity=st.sampled_from(Connectivity))
def test_exact_gradient_matches_finite_differences(seed, vartype, connectivity):
    network = create_random_machine(seed, vartype, connectivity)
    fit = compute_exact_fit(network, PATTERNS)
    divergence = compute_reference_divergence(network)

    step = 1e-7
    derivatives = []
    for parameters in (network.weights, network.fields):
        for index in range(len(parameters)):
            parameters[index] += step
            derivatives.append((compute_reference_divergence(network) - divergence) / step)
            parameters[index] -= step

    assert fit.kl_divergence == pytest.approx(divergence)
    np.testing.assert_allclose(fit.gradient, -np.array(derivatives), atol=1e-5)


@pytest.mark.parametrize("vartype", Vartype)
def test_update_follows_sampled_moments_that_match_exact_ones(vartype):
    network = create_random_machine(1, vartype)
    fit = compute_exact_fit(network, PATTERNS)
    initial_parameters = np.concatenate([network.weights, network.fields])
    config = BoltzmannConfig(learning_rate=0.5, measurement_sweeps=100, runs_per_pattern=500)
    trainer = BoltzmannTrainer(network, PATTERNS, config)

    update_count = trainer.run_sweeps(trainer.sweeps_per_update, seed=0, first_sweep=0)

    assert update_count == 1
    np.testing.assert_allclose(trainer.means, fit.means, atol=0.012)
    clamped_means, free_means = trainer.means
    step = np.concatenate([network.weights, network.fields]) - initial_parameters
    np.testing.assert_allclose(step, config.learning_rate * (clamped_means - free_means), atol=1e-12)
