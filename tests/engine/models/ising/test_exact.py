"""Exact enumeration, compared with closed forms and with a direct sum."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.errors import InputError
from engine.core.tasks import run_to_completion
from engine.core.vartype import Vartype
from engine.models.ising.exact import MAX_LISTED_STATES, compute_exact_distribution
from tests.support.reference_models import (
    compute_reference_energy,
    create_graph_network,
    create_lattice_network,
    enumerate_distribution,
    load_preset,
    randomize_network,
)


def compute_distribution(network, temperature=1.0):
    return run_to_completion(compute_exact_distribution(network, temperature))


def test_star_preset():
    simulation = load_preset("star")
    sampler_energy, _ = simulation.observables
    assert sampler_energy == -149
    assert simulation.network.compute_energy() == -149
    assert compute_distribution(simulation.network).ground_energy == -151


def test_three_spin_preset():
    network = load_preset("three-atoms").network
    cold = compute_distribution(network, temperature=1)
    assert cold.energies.tolist() == [-149, -149, -49, -49, 49, 49, 149, 149]
    np.testing.assert_allclose(cold.probabilities[:2], 0.5)

    hot = compute_distribution(network, temperature=100)
    np.testing.assert_allclose(hot.probabilities[::2], [0.321184, 0.118157, 0.044346, 0.016314], atol=1e-6)


def test_frustrated_triangle_has_six_ground_states():
    distribution = compute_distribution(load_preset("frustrated-triangle").network)
    np.testing.assert_allclose(distribution.probabilities, [0.165655] * 6 + [0.003034] * 2, atol=1e-6)


def test_3x3_torus_energies():
    network = create_lattice_network(3, 3)
    assert network.compute_energy() == -18
    single_flip_energies = compute_distribution(network).energies[2:20]
    assert single_flip_energies.tolist() == [-10] * 18

    network.uniform_field = 0.5
    assert network.compute_energy() == -22.5
    assert compute_distribution(network).ground_energy == -22.5


def test_pair_means_in_uniform_field():
    distribution = compute_distribution(create_graph_network(2, [(0, 1, 1)], field=0.5))
    np.testing.assert_allclose(distribution.spin_means, 0.700185, atol=1e-6)


def test_pair_alignment_probability():
    distribution = compute_distribution(create_graph_network(2, [(0, 1, 0.5)]))
    assert distribution.probabilities[:2].sum() == pytest.approx(0.731059, abs=1e-6)


def test_conversion_to_binary_preserves_probabilities():
    network = create_graph_network(2, [(0, 1, 1)]).to_vartype(Vartype.BINARY)
    assert network.weights.tolist() == [4]
    assert network.fields.tolist() == [-2, -2]
    assert compute_distribution(network).probabilities[:2].sum() == pytest.approx(0.880797, abs=1e-6)


def test_large_weight_does_not_overflow():
    distribution = compute_distribution(create_graph_network(2, [(0, 1, 999)]))
    assert distribution.log_z == pytest.approx(999 + np.log(2), abs=1e-6)


def test_subnormal_weight_does_not_overflow_bin_indices():
    distribution = compute_distribution(create_graph_network(2, [(0, 1, 1e-320)]))
    assert distribution.log_z == pytest.approx(np.log(4))
    assert distribution.bin_probabilities.sum() == pytest.approx(1)
    energies_with_rounding_error = np.array([-1e-7, 1e-7])
    assert distribution.get_bin_indices(energies_with_rounding_error).tolist() == [0, 0]


def test_too_many_free_spins_are_rejected_before_any_work():
    task = compute_exact_distribution(create_lattice_network(6, 6), 1)
    with pytest.raises(InputError, match="24 free atoms, and this network has 36"):
        next(task)


def test_open_chain_of_24_spins_matches_closed_form():
    weights = np.random.default_rng(0).normal(size=23)
    bonds = [(index, index + 1, weight) for index, weight in enumerate(weights)]
    distribution = compute_distribution(create_graph_network(24, bonds))

    first_excited_energy = 2 * np.abs(weights).min() - np.abs(weights).sum()
    assert distribution.log_z == pytest.approx(np.log(2) + np.log(2 * np.cosh(weights)).sum())
    assert distribution.mean_energy == pytest.approx(-weights @ np.tanh(weights))
    assert distribution.energies[2] == pytest.approx(first_excited_energy)
    assert distribution.bin_probabilities.sum() == pytest.approx(1)


@given(
    width=st.integers(2, 5),
    height=st.integers(2, 3),
    periodic=st.booleans(),
    clamp_count=st.integers(0, 4),
    temperature=st.floats(0.1, 5),
    vartype=st.sampled_from(Vartype),
)
def test_random_lattice_matches_direct_sum(width, height, periodic, clamp_count, temperature, vartype):
    lattice = create_lattice_network(width, height, periodic)
    original = randomize_network(lattice, seed=clamp_count, clamp_count=clamp_count)
    network = original.to_vartype(vartype)
    states, probabilities = enumerate_distribution(network, temperature)
    _, original_probabilities = enumerate_distribution(original, temperature)
    np.testing.assert_allclose(probabilities, original_probabilities, atol=1e-12)

    distribution = compute_distribution(network, temperature)

    energies = compute_reference_energy(network, states)
    largest_probabilities = np.sort(probabilities)[::-1][:MAX_LISTED_STATES]
    np.testing.assert_allclose(distribution.spin_means, probabilities @ states, atol=1e-9)
    np.testing.assert_allclose(distribution.probabilities, largest_probabilities, atol=1e-12)
    assert distribution.mean_energy == pytest.approx(probabilities @ energies)
    assert distribution.log_z == pytest.approx(np.logaddexp.reduce(-energies / temperature))
