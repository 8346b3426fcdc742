"""Over many seeds, how often a temperature scan's error bars cover the exact values, and its error in Tc."""

import numpy as np

from engine.models.ising.layouts import LatticeShape
from engine.models.ising.samplers import SamplerKind
from engine.models.ising.scan import ERROR_COLUMNS, MEAN_COLUMNS
from engine.models.ising.theory import CRITICAL_TEMPERATURES, find_exact_solution
from tests.benchmarks.common import print_result
from tests.support.reference_models import create_lattice_network, run_scan

COVERAGE_CASES = (
    (8, SamplerKind.WOLFF),
    (16, SamplerKind.WOLFF),
    (16, SamplerKind.GIBBS),
    (32, SamplerKind.GIBBS),
)
COVERAGE_SEED_COUNT = 400
CRITICAL_TEMPERATURE_SEED_COUNT = 10
# Indices into a scan point's means and errors.
ENERGY_INDEX = 0
HEAT_CAPACITY_INDEX = 2


def benchmark_error_bar_coverage(side_length, sampler_kind):
    """Correct error bars cover 68% of the runs within one standard error, and 95% within two."""
    temperature = float(CRITICAL_TEMPERATURES[LatticeShape.SQUARE])
    network = create_lattice_network(side_length, side_length)
    config = {"first": temperature, "last": temperature, "count": 1, "sampler": sampler_kind}
    points = np.array([run_scan(network, seed, **config).points[0] for seed in range(COVERAGE_SEED_COUNT)])
    exact_means = find_exact_solution(network)(temperature)
    z_scores = np.abs(points[:, MEAN_COLUMNS] - exact_means) / points[:, ERROR_COLUMNS]

    results = []
    for limit in (1, 2):
        coverage = np.mean(z_scores < limit, axis=0)
        results.append(
            f"within {limit} SE: energy {coverage[ENERGY_INDEX]:.0%}, "
            f"heat capacity {coverage[HEAT_CAPACITY_INDEX]:.0%}"
        )
    print_result(f"{side_length}x{side_length} at Tc, {sampler_kind}", "; ".join(results))


def benchmark_critical_temperature(shape, expected):
    is_cubic = shape is LatticeShape.CUBIC
    side_lengths = (6, 10) if is_cubic else (16, 32)
    config = {"first": 0.7 * expected, "last": 1.4 * expected, "count": 9, "sizes": side_lengths}
    estimates = []
    for seed in range(CRITICAL_TEMPERATURE_SEED_COUNT):
        network = create_lattice_network(4, 4, shape=shape, depth=4 if is_cubic else 1)  # the scan resizes it
        estimates.append(run_scan(network, seed, **config).estimate_critical_temperature())

    temperatures = np.array([estimate.temperature for estimate in estimates])
    max_relative_error = np.abs(temperatures / expected - 1).max()
    mean_reported_error = np.mean([estimate.error for estimate in estimates])
    print_result(
        f"Tc, {shape}, sizes {side_lengths}",
        f"mean {temperatures.mean():.4f} (expected {expected:.4f}), worst {max_relative_error:.2%}, "
        f"standard deviation {temperatures.std(ddof=1):.4f}, reported error {mean_reported_error:.4f}",
    )


def main():
    for side_length, sampler_kind in COVERAGE_CASES:
        benchmark_error_bar_coverage(side_length, sampler_kind)
    for shape, expected in CRITICAL_TEMPERATURES.items():
        benchmark_critical_temperature(shape, expected)
