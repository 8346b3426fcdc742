"""Temperature scans: their standard errors, and their estimates of the critical temperature."""

import numpy as np
import pytest

from engine.models.ising.scan import ERROR_COLUMNS, MEAN_COLUMNS
from engine.models.ising.theory import CRITICAL_TEMPERATURES, OBSERVABLE_NAMES, find_exact_solution
from tests.support.reference_models import create_lattice_network, run_scan


def measure_point(network, seed, temperature, sweep_count):
    scan = run_scan(
        network,
        seed,
        first_temperature=temperature,
        last_temperature=temperature,
        temperature_count=1,
        sweep_count=sweep_count,
    )
    [point] = scan.points
    return point


def scan_antiferromagnet(shape):
    network = create_lattice_network(18, 18, weight=-1, shape=shape)
    return run_scan(
        network, seed=0, first_temperature=0.5, last_temperature=3.5, temperature_count=16, sweep_count=2000
    )


def test_standard_errors_have_normal_coverage():
    network = create_lattice_network(4, 4)
    temperature = 2.3
    points = np.array([measure_point(network, seed, temperature, sweep_count=1000) for seed in range(200)])

    expected_means = find_exact_solution(network)(temperature)
    z_scores = np.abs(points[:, MEAN_COLUMNS] - expected_means) / points[:, ERROR_COLUMNS]
    np.testing.assert_allclose((z_scores < 1).mean(axis=0), 0.683, atol=0.1)
    np.testing.assert_allclose((z_scores < 2).mean(axis=0), 0.954, atol=0.05)


def test_binder_cumulant_at_critical_temperature():
    point = measure_point(create_lattice_network(32, 32), seed=0, temperature=2.269185, sweep_count=20_000)
    binder = point[MEAN_COLUMNS][OBSERVABLE_NAMES.index("binder")]
    assert binder == pytest.approx(0.61069, abs=0.005)


@pytest.mark.parametrize("shape", ["square", "triangular", "honeycomb"])
def test_coarse_scan_finds_critical_temperature_within_one_percent(shape):
    expected = CRITICAL_TEMPERATURES[shape]
    scan = run_scan(
        create_lattice_network(4, 4, shape=shape),
        seed=0,
        first_temperature=0.7 * expected,
        last_temperature=1.4 * expected,
        temperature_count=6,
        sizes=(12, 24),
    )
    assert scan.estimate_critical_temperature().temperature == pytest.approx(expected, rel=0.01)


def test_chain_has_no_critical_temperature():
    scan = run_scan(
        create_lattice_network(8, 1, shape="chain"),
        seed=0,
        first_temperature=0.5,
        last_temperature=3,
        temperature_count=6,
        sizes=(16, 64),
        sweep_count=2000,
    )
    assert scan.estimate_critical_temperature() is None


def test_single_size_estimates_critical_temperature_from_specific_heat():
    estimate = scan_antiferromagnet("square").estimate_critical_temperature()
    assert estimate.temperature == pytest.approx(2.3, abs=0.1)


def test_specific_heat_peak_of_frustrated_lattice_is_not_a_transition():
    assert scan_antiferromagnet("triangular").estimate_critical_temperature() is None
