"""Sampling and annealing of sparse graphs, against dwave-samplers."""

import math
import statistics
import time

import numpy as np
from dimod import BinaryQuadraticModel
from dwave.samplers import SimulatedAnnealingSampler

from engine.models.ising.ground_state import GroundStateSearch
from engine.scenes.files import load_scene
from tests.benchmarks.common import DATA_DIRECTORY, print_result
from tests.benchmarks.lattice import compare_update_rates
from tests.support.reference_models import create_random_graph

GSET_NAMES = ("G1", "G11", "G22", "G32")
RANDOM_GRAPH_SIZES = (10_000, 300_000)
SEED_COUNT = 9
SEARCH_TIMEOUT_SECONDS = 6
RELATIVE_TEMPERATURE = 0.7  # in units of the root mean square local field
PEER_UPDATE_COUNT = 15_000_000
PEER_READ_COUNT = 8
PEER_SWEEPS_PER_READ = 20_000


def run_dwave_annealer(network, **options):
    """Return the lowest energy found, and the seconds spent sampling."""
    couplings = (*network.layout.edges.T, -network.weights)  # in dimod, a negative coupling aligns
    model = BinaryQuadraticModel.from_numpy_vectors(np.zeros(network.spin_count), couplings, 0, "SPIN")
    result = SimulatedAnnealingSampler().sample(model, seed=1, **options)
    return result.first.energy, result.info["timing"]["sampling_ns"] / 1e9


def measure_time_to_energy(network, target_energy, seed):
    """Return the seconds on one thread, including setup, or infinity if the search times out."""
    start_time = time.perf_counter()
    search = GroundStateSearch(network, seed)
    for _ in search.run_for(SEARCH_TIMEOUT_SECONDS):
        if search.best and search.best[0] <= target_energy:
            return time.perf_counter() - start_time
    return math.inf


def benchmark_sampling(networks):
    print(f"Million updates per second, at {RELATIVE_TEMPERATURE} of the root mean square local field")
    for name, network in networks.items():
        rms_local_field = np.sqrt(2 * (network.weights**2).sum() / network.spin_count)
        temperature = RELATIVE_TEMPERATURE * rms_local_field
        sweep_count = PEER_UPDATE_COUNT // network.spin_count
        _, peer_seconds = run_dwave_annealer(
            network, beta_schedule_type="custom", beta_schedule=[1 / temperature] * sweep_count
        )
        peer_rates = {"dwave-samplers": sweep_count * network.spin_count / peer_seconds}
        compare_update_rates(name, network, temperature, peer_rates)


def benchmark_max_cut(simulations):
    print(
        f"Seconds to the best cut of dwave-samplers' {PEER_READ_COUNT} reads of {PEER_SWEEPS_PER_READ:,} sweeps"
    )
    GroundStateSearch(simulations["G11"].network, 0)  # compiles its setup before anything is timed
    for name, simulation in simulations.items():
        network = simulation.network
        energy, peer_seconds = run_dwave_annealer(
            network, num_reads=PEER_READ_COUNT, num_sweeps=PEER_SWEEPS_PER_READ
        )
        search_seconds = [measure_time_to_energy(network, energy, seed) for seed in range(SEED_COUNT)]
        median_seconds = statistics.median(search_seconds)
        print_result(
            f"{name}, cut {simulation.compute_cut(energy, network.state):.0f}",
            f"median {median_seconds:.3f}, slowest {max(search_seconds):.2f}, "
            f"peer {peer_seconds:.1f}: {peer_seconds / median_seconds:.0f}x",
        )


def main():
    simulations = {
        name: load_scene(DATA_DIRECTORY / "gset" / f"{name}.txt", 0).simulation for name in GSET_NAMES
    }
    networks = {name: simulation.network for name, simulation in simulations.items()}
    for spin_count in RANDOM_GRAPH_SIZES:
        networks[f"{spin_count:,} spins of mean degree 6"] = create_random_graph(spin_count, 3 * spin_count)
    benchmark_sampling(networks)
    benchmark_max_cut(simulations)
