"""Closed-form solutions, compared with reference values, enumeration and sampling."""

import numpy as np
import pytest

from engine.core.tasks import run_to_completion
from engine.models.ising.exact import compute_exact_distribution
from engine.models.ising.samplers import SamplerKind, create_sampler
from engine.models.ising.theory import (
    CRITICAL_TEMPERATURES,
    OBSERVABLE_NAMES,
    compute_spontaneous_magnetization,
    compute_torus_log_z,
    find_exact_solution,
)
from tests.support.reference_models import create_lattice_network


def compute_exact_observables(network, temperature):
    solution = find_exact_solution(network)
    return dict(zip(OBSERVABLE_NAMES, solution(temperature), strict=True))


def test_critical_temperatures():
    expected = {"square": 2.269185, "triangular": 3.640957, "honeycomb": 1.51865, "cubic": 4.51152}
    assert dict(CRITICAL_TEMPERATURES) == pytest.approx(expected, abs=2e-6)


@pytest.mark.parametrize(
    ("side_length", "log_z", "energy", "specific_heat"),
    [
        (8, 0.9397153248, -1.491589107, 1.1455592),
        (16, 0.9321963150, -1.453064853, 1.4987050),
        (32, 0.9303203902, -1.433658466, 1.8467676),
    ],
)
def test_square_torus_at_critical_temperature(side_length, log_z, energy, specific_heat):
    network = create_lattice_network(side_length, side_length)
    temperature = CRITICAL_TEMPERATURES["square"]
    observables = compute_exact_observables(network, temperature)
    assert compute_torus_log_z(network.layout, 1 / temperature) == pytest.approx(log_z, abs=1e-9)
    assert observables["energy"] == pytest.approx(energy, abs=2e-5)
    assert observables["specific_heat"] == pytest.approx(specific_heat, abs=2e-5)


@pytest.mark.parametrize(("temperature", "energy"), [(2, -1.745565), (2.5, -1.106079), (3, -0.817310)])
def test_large_torus_matches_onsager_energy(temperature, energy):
    observables = compute_exact_observables(create_lattice_network(256, 256), temperature)
    assert observables["energy"] == pytest.approx(energy, abs=1e-6)


def test_square_lattice_spontaneous_magnetization():
    magnetization = compute_spontaneous_magnetization("square", np.array(2 / 2.269185))
    assert magnetization == pytest.approx(0.911319, abs=1e-6)


@pytest.mark.parametrize("shape", ["square", "triangular", "honeycomb"])
def test_spontaneous_magnetization_matches_sampling(shape):
    relative_temperature = 0.9
    network = create_lattice_network(96, 96, shape=shape)
    temperatures = np.full(4000, relative_temperature * CRITICAL_TEMPERATURES[shape])
    result = create_sampler(network, SamplerKind.GIBBS, seed=0).run_sweeps(0, temperatures)

    magnetization = result.observables[500:, 1].mean() / network.spin_count
    expected = compute_spontaneous_magnetization(shape, np.array(relative_temperature))
    assert magnetization == pytest.approx(expected, abs=0.003)


@pytest.mark.parametrize("weight", [0.7, -1.0])
@pytest.mark.parametrize(
    ("shape", "width", "height"),
    [("square", 10, 2), ("triangular", 6, 3), ("triangular", 5, 4), ("honeycomb", 10, 2), ("chain", 17, 1)],
)
def test_closed_form_energy_matches_enumeration(shape, width, height, weight):
    network = create_lattice_network(width, height, weight=weight, shape=shape)
    for temperature in (0.7, 4.0):
        distribution = run_to_completion(compute_exact_distribution(network, temperature))
        expected = distribution.mean_energy / network.spin_count
        assert compute_exact_observables(network, temperature)["energy"] == pytest.approx(expected, abs=1e-6)
