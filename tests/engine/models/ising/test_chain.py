"""The standard errors and the convergence check of a measured chain, combined as the `run` command does."""

from dataclasses import asdict

import numpy as np
import pytest

from engine.api.sampling import run_sampling
from engine.core.tasks import run_to_completion
from engine.models.ising.samplers import SamplerKind
from engine.scenes.ising.simulation import IsingSimulation
from tests.support.reference_models import (
    create_barrier_network,
    create_graph_network,
    create_lattice_network,
    enumerate_distribution,
    randomize_network,
)

CRITICAL_TEMPERATURE = 2.269185
CRITICAL_ENERGIES_PER_SPIN = {
    8: -1.491589107,
    16: -1.453064853,
    32: -1.433658466,
}  # by the torus's side length


def measure_chain(network, temperature, sweep_count, seed=0, kind=SamplerKind.GIBBS, thread_count=1):
    simulation = IsingSimulation.from_network(network, temperature, seed, kind)
    return run_to_completion(run_sampling(simulation, sweep_count, burn_in=None, thread_count=thread_count))


def test_standard_error_of_independent_samples():
    sweep_count = 10_000
    result = measure_chain(create_graph_network(1), temperature=1, sweep_count=sweep_count)
    assert result.converged
    assert result.means_error[0] == pytest.approx(1 / np.sqrt(sweep_count), rel=0.15)


@pytest.mark.parametrize("kind", [SamplerKind.GIBBS, SamplerKind.METROPOLIS])
@pytest.mark.parametrize("side_length", CRITICAL_ENERGIES_PER_SPIN)
def test_energy_of_critical_torus(side_length, kind):
    network = create_lattice_network(side_length, side_length)
    result = measure_chain(network, CRITICAL_TEMPERATURE, sweep_count=400_000, seed=1, kind=kind)

    expected_energy = CRITICAL_ENERGIES_PER_SPIN[side_length] * network.spin_count
    assert result.converged
    assert result.energy_error / network.spin_count < 0.002
    assert result.energy == pytest.approx(expected_energy, abs=4 * result.energy_error)


def test_standard_errors_have_normal_coverage_at_critical_temperature():
    results = [
        measure_chain(create_lattice_network(8, 8), CRITICAL_TEMPERATURE, sweep_count=4000, seed=seed)
        for seed in range(80)
    ]
    expected_energy = 64 * CRITICAL_ENERGIES_PER_SPIN[8]
    z_scores = np.array([(result.energy - expected_energy) / result.energy_error for result in results])
    assert 0.55 < (np.abs(z_scores) < 1).mean() < 0.85
    assert np.mean([result.converged for result in results]) > 0.9


@pytest.mark.parametrize("temperature", [1, 6, 9, 12, 15, 20, 100])
def test_standard_errors_cover_true_means_when_mixing_is_slow(temperature):
    for seed in range(12):
        result = measure_chain(create_barrier_network(), temperature, sweep_count=5000, seed=seed)
        # By symmetry, the true means are 0.
        np.testing.assert_array_less(np.abs(result.means), 4.5 * result.means_error)
        if temperature <= 6:
            assert not result.converged
        if temperature >= 100:
            assert result.converged


@pytest.mark.parametrize("kind", SamplerKind)
def test_standard_errors_cover_true_means_in_cold_spin_glass(kind):
    temperature = 0.15
    for seed in range(10):
        network = randomize_network(create_lattice_network(4, 3), seed)
        states, probabilities = enumerate_distribution(network, temperature)

        result = measure_chain(network, temperature, sweep_count=4000, seed=seed, kind=kind)

        deviations = np.abs(result.means - probabilities @ states)
        np.testing.assert_array_less(deviations, 5 * result.means_error + 0.02)
        if kind is SamplerKind.TEMPERING:
            assert result.converged


def test_result_is_independent_of_thread_count():
    def measure_with_threads(thread_count):
        network = create_lattice_network(4, 4)
        result = asdict(measure_chain(network, temperature=0.5, sweep_count=500, thread_count=thread_count))
        del result["updates_per_second"]
        return result

    np.testing.assert_equal(measure_with_threads(2), measure_with_threads(1))
