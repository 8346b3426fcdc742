"""The contract that every sampler must satisfy, on every layout."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.vartype import Vartype
from engine.models.ising.layouts import LatticeShape
from engine.models.ising.samplers import SamplerKind, create_sampler
from tests.support.reference_models import (
    compute_reference_energy,
    compute_state_frequencies,
    create_barrier_network,
    create_complete_graph,
    create_graph_network,
    create_lattice_network,
    create_random_graph,
    enumerate_distribution,
    randomize_network,
)

SINGLE_FLIP_KINDS = [SamplerKind.GIBBS, SamplerKind.METROPOLIS]
CLUSTER_KINDS = [SamplerKind.WOLFF, SamplerKind.SWENDSEN_WANG]
TRIANGULAR_TORUS_BONDS = [
    (3 * row + column, 3 * ((row + row_offset) % 3) + (column + column_offset) % 3, 0)
    for row, column in np.ndindex(3, 3)
    for row_offset, column_offset in ((0, 1), (1, 0), (1, 1))
]


def create_random_lattice(width, height, seed, clamp_count=1, **options):
    return randomize_network(create_lattice_network(width, height, **options), seed, clamp_count)


NETWORK_FACTORIES = {
    "2x2 torus": lambda: create_random_lattice(2, 2, seed=0, clamp_count=0),
    "3x3 torus": lambda: create_random_lattice(3, 3, seed=1, clamp_count=2),
    "4x3 torus": lambda: create_random_lattice(4, 3, seed=2, clamp_count=4),
    "5x2 torus": lambda: create_random_lattice(5, 2, seed=3, clamp_count=3),
    "3x3 open": lambda: create_random_lattice(3, 3, seed=4, periodic=False),
    "2x4 open": lambda: create_random_lattice(2, 4, seed=5, periodic=False),
    "uniform 4x2 torus": lambda: create_lattice_network(4, 2, weight=0.3),
    "triangular lattice": lambda: create_random_lattice(4, 2, seed=9, shape="triangular"),
    "triangular antiferromagnet": lambda: create_lattice_network(2, 3, weight=-0.4, shape="triangular"),
    "honeycomb": lambda: create_random_lattice(4, 2, seed=10, shape="honeycomb"),
    "cube": lambda: create_random_lattice(2, 2, seed=11, shape="cubic", depth=2),
    "ring": lambda: create_random_lattice(7, 1, seed=12, shape="chain"),
    "complete graph": lambda: randomize_network(create_complete_graph(6), seed=6),
    "binary complete graph": lambda: randomize_network(create_complete_graph(6, Vartype.BINARY), seed=7),
    "triangular torus as a graph": lambda: randomize_network(
        create_graph_network(9, TRIANGULAR_TORUS_BONDS), seed=8, clamp_count=2
    ),
    "no bonds": lambda: create_graph_network(2),
    "frustrated triangle": lambda: create_graph_network(3, [(0, 1, -1), (1, 2, -1), (0, 2, -1)]),
}


def run_sampler(network, kind, sweep_count, temperature=1.0, seed=0, store_samples=True):
    sampler = create_sampler(network, kind, seed)
    return sampler.run_sweeps(0, np.full(sweep_count, temperature), store_samples)


def compute_total_variation(frequencies, probabilities):
    return np.abs(frequencies - probabilities).sum() / 2


def tile_network(network, copy_count):
    """Return a graph that consists of disconnected copies of `network`."""
    first_spins = network.spin_count * np.arange(copy_count)
    edges = (network.layout.edges + first_spins[:, None, None]).reshape(-1, 2)
    bonds = np.column_stack([edges, np.tile(network.weights, copy_count)])
    tiled = create_graph_network(
        network.spin_count * copy_count, bonds, network.uniform_field, network.vartype
    )
    tiled.fields[:] = np.tile(network.fields, copy_count)
    tiled.state[:] = np.tile(network.state, copy_count)
    tiled.clamped[:] = np.tile(network.clamped, copy_count)
    return tiled


@pytest.mark.parametrize("kind", SamplerKind)
@pytest.mark.parametrize("network_name", NETWORK_FACTORIES)
def test_samples_match_enumeration(network_name, kind):
    network = NETWORK_FACTORIES[network_name]()
    states, probabilities = enumerate_distribution(network, temperature=1.5)

    observables, samples = run_sampler(network, kind, 300_000, temperature=1.5)

    frequencies = compute_state_frequencies(samples, states)
    assert frequencies.sum() == pytest.approx(1), "a clamped spin changed"
    assert compute_total_variation(frequencies, probabilities) < 0.016
    energies, spin_sums = observables[:500].T
    np.testing.assert_allclose(energies, compute_reference_energy(network, samples[:500]), atol=1e-4)
    np.testing.assert_array_equal(spin_sums, samples[:500].sum(axis=1))


@pytest.mark.parametrize("kind", SINGLE_FLIP_KINDS + CLUSTER_KINDS)
@pytest.mark.parametrize("vartype", Vartype)
def test_large_graph_of_independent_components_matches_enumeration(kind, vartype):
    component = randomize_network(create_complete_graph(6, vartype), seed=6)
    network = tile_network(component, 70)  # large enough to be updated by color
    states, probabilities = enumerate_distribution(component, temperature=1.5)

    observables, samples = run_sampler(network, kind, 3000, temperature=1.5)

    frequencies = compute_state_frequencies(samples.reshape(-1, component.spin_count), states)
    assert compute_total_variation(frequencies, probabilities) < 0.012
    np.testing.assert_allclose(
        observables[:50, 0], compute_reference_energy(network, samples[:50]), atol=1e-9
    )


@pytest.mark.parametrize("kind", SamplerKind)
def test_pair_mean_in_uniform_field(kind):
    result = run_sampler(create_graph_network(2, [(0, 1, 1)], field=0.5), kind, 400_000)
    assert result.samples.mean() == pytest.approx(0.700185, abs=0.007)


@pytest.mark.parametrize("kind", SINGLE_FLIP_KINDS)
def test_single_flips_do_not_cross_high_barrier(kind):
    first_spin_values = run_sampler(create_barrier_network(), kind, 50_000).samples[10:, 0]
    assert len(np.unique(first_spin_values)) == 1


@pytest.mark.parametrize("kind", [SamplerKind.TEMPERING, *CLUSTER_KINDS])
def test_tempering_and_cluster_moves_cross_high_barrier(kind):
    first_spin_values = run_sampler(create_barrier_network(), kind, 50_000).samples[10:, 0]
    assert (first_spin_values > 0).mean() == pytest.approx(0.5, abs=0.02)


def test_wolff_is_not_biased_by_cluster_size():
    samples = run_sampler(create_graph_network(2, [(0, 1, 0.5)]), SamplerKind.WOLFF, 400_000).samples
    assert (samples[:, 0] == samples[:, 1]).mean() == pytest.approx(0.731059, abs=0.002)


@pytest.mark.parametrize("kind", SINGLE_FLIP_KINDS)
@pytest.mark.parametrize(("side_length", "expected"), [(8, 1.1455592), (16, 1.4987050), (32, 1.8467676)])
def test_specific_heat_of_critical_torus(side_length, expected, kind):
    temperature = 2.269185
    network = create_lattice_network(side_length, side_length)
    result = run_sampler(network, kind, 400_000, temperature, seed=2, store_samples=False)
    specific_heat = result.observables[5000:, 0].var() / temperature**2 / network.spin_count
    assert specific_heat == pytest.approx(expected, rel=0.04)


@pytest.mark.parametrize(
    ("temperature", "expected_energy", "expected_magnetization"),
    [(2, -1.745565, 0.911319), (2.5, -1.106079, None), (3, -0.817310, None)],
)
def test_large_torus_with_odd_sides_matches_onsager(temperature, expected_energy, expected_magnetization):
    network = create_lattice_network(201, 133)
    result = run_sampler(network, SamplerKind.GIBBS, 6000, temperature, store_samples=False)
    energy, magnetization = result.observables[500:].mean(axis=0) / network.spin_count
    assert energy == pytest.approx(expected_energy, abs=0.002)
    if expected_magnetization is not None:
        assert magnetization == pytest.approx(expected_magnetization, abs=0.001)


@given(width=st.integers(2, 140), height=st.integers(2, 9), periodic=st.booleans(), seed=st.integers(0, 100))
def test_energy_never_increases_at_zero_temperature(width, height, periodic, seed):
    network = create_random_lattice(width, height, seed, clamp_count=2, periodic=periodic)
    clamped_values = network.state[network.clamped]

    observables, samples = run_sampler(network, SamplerKind.GIBBS, 6, temperature=0.0, seed=seed)

    energies = observables[:, 0]
    np.testing.assert_allclose(energies, compute_reference_energy(network, samples), atol=1e-3)
    assert (np.diff(energies) < 1e-3).all()
    assert (samples[:, network.clamped] == clamped_values).all()


@pytest.mark.parametrize(
    "create_network",
    [lambda: create_lattice_network(3, 3, weight=0), lambda: create_graph_network(9)],
    ids=["lattice", "graph"],
)
def test_spin_with_zero_local_field_is_unbiased_at_zero_temperature(create_network):
    result = run_sampler(create_network(), SamplerKind.GIBBS, 5000, temperature=0.0)
    assert result.samples.mean() == pytest.approx(0, abs=0.02)


@given(
    shape=st.sampled_from(LatticeShape),
    size=st.tuples(st.integers(2, 7), st.integers(2, 7), st.integers(2, 7)),
    periodic=st.booleans(),
    has_uniform_weights=st.booleans(),
)
def test_lattice_sweep_equals_sequential_updates(shape, size, periodic, has_uniform_weights):
    """The two differ if neighbors are updated in the same pass, or if a spin reads a stale halo cell."""
    side_lengths = size[: shape.dimension_count]
    if shape is LatticeShape.HONEYCOMB and periodic:
        side_lengths = [length + length % 2 for length in side_lengths]
    width, height, depth = (*side_lengths, 1, 1)[:3]
    network = create_lattice_network(width, height, periodic, weight=0.3, shape=shape, depth=depth)
    if not has_uniform_weights:
        randomize_network(network, seed=width)
    network.uniform_field = 0.1
    initial_state = network.sample_random_state(np.random.default_rng(0))
    sampler = create_sampler(network, SamplerKind.METROPOLIS, seed=3)
    temperature = 2.0

    network.state[:] = initial_state
    [(energy, _)], [swept_state] = sampler.run_sweeps(0, np.array([temperature]), store_samples=True)
    assert energy == pytest.approx(compute_reference_energy(network, swept_state), abs=1e-3)

    network.state[:] = initial_state
    total_fields = network.compute_total_fields()
    for spin_index in sampler.get_update_order():
        bond_indices, neighbors = network.layout.find_neighbors(spin_index)
        local_field = network.weights[bond_indices] @ network.state[neighbors] + total_fields[spin_index]
        [(energy_difference, _, _)] = sampler.update_spins(0, temperature, np.array([spin_index]))
        assert energy_difference == pytest.approx(2 * local_field, abs=1e-4)
    np.testing.assert_array_equal(network.state, swept_state)


@pytest.mark.parametrize("kind", [SamplerKind.GIBBS, SamplerKind.WOLFF])
@pytest.mark.parametrize(
    "create_network",
    [
        lambda: create_lattice_network(601, 400, shape="triangular"),
        lambda: create_random_graph(40_000, 100_000),
    ],
    ids=["lattice", "graph"],
)
def test_result_is_independent_of_thread_count(kind, create_network):
    def run_with_threads(thread_count):
        sampler = create_sampler(create_network(), kind, seed=0)
        assert sampler.task_count > 1
        sampler.thread_count = thread_count
        return sampler.run_sweeps(0, np.full(4, 3.7), store_samples=True)

    np.testing.assert_equal(run_with_threads(2), run_with_threads(1))
