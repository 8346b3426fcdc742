"""Spin updates per second on lattices, against the fastest peer. Spindream also measures the energy of each sweep."""

import os
from functools import partial

import numpy as np

from engine.core.tasks import run_to_completion
from engine.models.ising.chain import MarkovChain
from engine.models.ising.layouts import LatticeShape
from engine.models.ising.model import WeightPattern
from engine.models.ising.samplers import SamplerKind, create_sampler
from engine.models.ising.theory import CRITICAL_TEMPERATURES
from tests.benchmarks.common import measure_median_seconds, print_result
from tests.support.reference_models import create_lattice_network

# The peers read this when they start their thread pools, so they are imported inside the functions.
os.environ["RAYON_NUM_THREADS"] = "1"

SIDE_LENGTHS = {
    LatticeShape.SQUARE: (33, 256, 1024, 4096),
    LatticeShape.TRIANGULAR: (256, 1024),
    LatticeShape.HONEYCOMB: (256,),
    LatticeShape.CUBIC: (16, 64),
    LatticeShape.CHAIN: (65536,),
}
SPIN_GLASS_TEMPERATURE = 1.5
CHAIN_TEMPERATURE = 1.0  # a chain has no critical temperature
RUN_NANOSECONDS = 1.5e8
PEAPODS_UPDATE_COUNT = 10_000_000
MCISING_UPDATE_COUNT = 20_000_000
MAX_PEER_SPINS = 2**20


def measure_update_rate(network, temperature, sampler_kind, thread_count=1):
    sampler = create_sampler(network, sampler_kind, 0)
    sampler.thread_count = thread_count
    sweep_count = max(6, int(RUN_NANOSECONDS / sampler.nanoseconds_per_sweep))
    chain = MarkovChain(sampler, temperature)
    seconds = measure_median_seconds(lambda: run_to_completion(chain.run_sweeps(sweep_count)))
    return sweep_count * network.spin_count / seconds


def measure_peapods_rate(size, shape, couplings, temperature):
    """Return the rate of the faster of its two sweep modes."""
    from peapods import Ising

    geometry = "triangular" if shape is LatticeShape.TRIANGULAR else None
    model = Ising(size, couplings=couplings, temperatures=np.array([temperature]), geometry=geometry)
    sweep_count = max(4, PEAPODS_UPDATE_COUNT // model.n_spins)
    seconds = min(
        measure_median_seconds(partial(model.sample, sweep_count, sweep_mode=mode, sequential=True))
        for mode in ("metropolis", "gibbs")
    )
    return sweep_count * model.n_spins / seconds


def measure_mcising_rate(side_length, shape, temperature):
    from mcising import IsingSimulation

    model = IsingSimulation(side_length, 1.0, 0.0, 0.0, 0.0, 0, "metropolis", shape.value)
    sweep_count = max(4, MCISING_UPDATE_COUNT // model.num_sites)
    seconds = measure_median_seconds(partial(model.sweep, sweep_count, temperature=temperature))
    return sweep_count * model.num_sites / seconds


def compare_update_rates(label, network, temperature, peer_rates):
    """Print Spindream's rates and `peer_rates`, and the speedup of one Gibbs thread over the fastest peer."""
    rates = {
        "Gibbs": measure_update_rate(network, temperature, SamplerKind.GIBBS),
        "Metropolis": measure_update_rate(network, temperature, SamplerKind.METROPOLIS),
    }
    if create_sampler(network, SamplerKind.GIBBS, 0).task_count > 1:
        rates["Gibbs on two threads"] = measure_update_rate(network, temperature, SamplerKind.GIBBS, 2)
    result = ", ".join(f"{name} {rate / 1e6:,.0f}" for name, rate in (rates | peer_rates).items())
    if peer_rates:
        result += f": {rates['Gibbs'] / max(peer_rates.values()):.1f}x"
    print_result(label, result)


def benchmark_lattice(shape, side_length):
    size = (side_length,) * shape.dimension_count
    width, height, depth = (*size, 1, 1)[:3]
    network = create_lattice_network(width, height, shape=shape, depth=depth)
    name = f"{shape} {'x'.join(map(str, size))}"
    uses_mcising = network.spin_count <= MAX_PEER_SPINS
    uses_peapods = uses_mcising and shape is not LatticeShape.HONEYCOMB

    temperature = CRITICAL_TEMPERATURES.get(shape, CHAIN_TEMPERATURE)
    peer_rates = {}
    if uses_mcising:
        peer_rates["mcising"] = measure_mcising_rate(side_length, shape, temperature)
    if uses_peapods:
        peer_rates["peapods"] = measure_peapods_rate(size, shape, "ferro", temperature)
    compare_update_rates(f"{name}, equal weights", network, temperature, peer_rates)

    network.weights[:] = WeightPattern.GAUSSIAN.generate_weights(len(network.weights), 0)
    peer_rates = {}
    if uses_peapods:
        peer_rates["peapods"] = measure_peapods_rate(size, shape, "gaussian", SPIN_GLASS_TEMPERATURE)
    compare_update_rates(f"{name}, Gaussian weights", network, SPIN_GLASS_TEMPERATURE, peer_rates)


def main():
    print("Million updates per second")
    for shape, side_lengths in SIDE_LENGTHS.items():
        for side_length in side_lengths:
            benchmark_lattice(shape, side_length)
