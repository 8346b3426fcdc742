"""Independent samples per second of the cluster samplers at Tc, on one thread, against mcising and peapods."""

import os

import numpy as np

from engine.models.ising.averages import BatchMeans
from engine.models.ising.layouts import LatticeShape
from engine.models.ising.samplers import SamplerKind, create_sampler
from engine.models.ising.theory import CRITICAL_TEMPERATURES
from tests.benchmarks.common import measure_median_seconds, print_result
from tests.support.reference_models import create_lattice_network

# The peers read this when they start their thread pools, so they are imported inside the functions.
os.environ["RAYON_NUM_THREADS"] = "1"

CRITICAL_TEMPERATURE = float(CRITICAL_TEMPERATURES[LatticeShape.SQUARE])
SWEEP_COUNTS = {32: 40_000, 128: 10_000}  # by side length
TIMING_DIVISOR = 20  # a timed run is this many times shorter than the run that estimates the autocorrelation


def estimate_samples_per_measurement(energies, magnetizations):
    """Return the effective sample size per measurement, of the energy or of m², whichever is smaller.

    The effective sample size is variance / standard_error². The first tenth of the series is burn-in.
    """
    series = np.column_stack([energies, np.square(magnetizations)])[len(energies) // 10 :]
    batch_means = BatchMeans(2)
    batch_means.add_measurements(series)
    effective_sample_sizes = series.var(axis=0) / batch_means.estimate_means().error ** 2
    return effective_sample_sizes.min() / len(series)


def measure_sweep_rate(run_sweeps, sweep_count):
    timed_sweep_count = sweep_count // TIMING_DIVISOR
    return timed_sweep_count / measure_median_seconds(lambda: run_sweeps(timed_sweep_count))


def measure_spindream(side_length, sampler_kind, sweep_count):
    sampler = create_sampler(create_lattice_network(side_length, side_length), sampler_kind, 0)
    energies, magnetizations = sampler.run_sweeps(0, np.full(sweep_count, CRITICAL_TEMPERATURE)).observables.T

    def run_sweeps(count):
        sampler.run_sweeps(sweep_count, np.full(count, CRITICAL_TEMPERATURE))

    return estimate_samples_per_measurement(energies, magnetizations) * measure_sweep_rate(
        run_sweeps, sweep_count
    )


def measure_mcising(side_length, sampler_kind, sweep_count):
    from mcising import IsingSimulation

    model = IsingSimulation(side_length, 1.0, 0.0, 0.0, 0.0, 0, sampler_kind.value.replace("-", "_"))
    model.set_spins(np.ones_like(model.get_spins()))
    # Its Wolff sweep flips a single cluster, so it is measured only after every third.
    sweeps_per_measurement = 3 if sampler_kind is SamplerKind.WOLFF else 1
    series = model.production_sweeps(
        sweep_count // sweeps_per_measurement,
        sweeps_per_measurement,
        temperature=CRITICAL_TEMPERATURE,
        store_configs=False,
    )
    samples_per_measurement = estimate_samples_per_measurement(series["energies"], series["magnetizations"])
    sweep_rate = measure_sweep_rate(
        lambda count: model.sweep(count, temperature=CRITICAL_TEMPERATURE), sweep_count
    )
    return samples_per_measurement / sweeps_per_measurement * sweep_rate


def measure_peapods(side_length, sampler_kind, sweep_count):
    from peapods import Ising

    model = Ising((side_length, side_length), temperatures=np.array([CRITICAL_TEMPERATURE]))
    cluster_mode = "wolff" if sampler_kind is SamplerKind.WOLFF else "sw"

    def run_sweeps(count):
        result = model.sample(
            count, cluster_update_interval=1, cluster_mode=cluster_mode, warmup_ratio=0, sequential=True
        )
        return result["energies"][0], result["mags"][0]

    # It returns only averages, so the series takes one call per sweep.
    energies, magnetizations = np.transpose([run_sweeps(1) for _ in range(sweep_count)])
    return estimate_samples_per_measurement(energies, magnetizations) * measure_sweep_rate(
        run_sweeps, sweep_count
    )


def main():
    for side_length, sweep_count in SWEEP_COUNTS.items():
        for sampler_kind in (SamplerKind.WOLFF, SamplerKind.SWENDSEN_WANG):
            rate = measure_spindream(side_length, sampler_kind, sweep_count)
            mcising_rate = measure_mcising(side_length, sampler_kind, sweep_count)
            peapods_rate = measure_peapods(side_length, sampler_kind, sweep_count)
            speedup = rate / max(mcising_rate, peapods_rate)
            print_result(
                f"{side_length}x{side_length} {sampler_kind}",
                f"{rate:,.0f}, mcising {mcising_rate:,.0f}, peapods {peapods_rate:,.0f}: {speedup:.1f}x",
            )
