import numpy as np
import pytest

from engine.core.numerics import enumerate_binary_states
from engine.core.tasks import run_to_completion
from engine.models.ising.exact import compute_exact_distribution
from engine.models.necker.model import UNIT_COUNT, Percept, classify_percept, create_necker_network

GROUND_ENERGY = -16


def find_strict_local_minima(network):
    weights = np.zeros((UNIT_COUNT, UNIT_COUNT))
    weights[tuple(network.layout.edges.T)] = network.weights
    states = enumerate_binary_states(UNIT_COUNT).astype(np.float64)
    total_fields = states @ (weights + weights.T) + network.uniform_field
    return states[(total_fields * (2 * states - 1) > 0).all(axis=1)]


def test_the_two_cubes_are_the_only_ground_states():
    distribution = run_to_completion(compute_exact_distribution(create_necker_network(), 0.5))
    assert sorted(distribution.state_codes[:2]) == [0x00FF, 0xFF00]
    assert distribution.energies[:2].tolist() == [GROUND_ENERGY, GROUND_ENERGY]
    assert distribution.energies[2] > GROUND_ENERGY
    assert distribution.probabilities[:2].sum() == pytest.approx(0.931, abs=5e-4)


def test_every_other_local_minimum_is_an_impossible_figure():
    network = create_necker_network()
    local_minima = find_strict_local_minima(network)
    assert len(local_minima) == 17
    for state in local_minima:
        network.state[:] = state
        if network.compute_energy() == GROUND_ENERGY:
            assert classify_percept(network) in (Percept.FROM_ABOVE, Percept.FROM_BELOW)
        else:
            assert classify_percept(network) is Percept.IMPOSSIBLE
