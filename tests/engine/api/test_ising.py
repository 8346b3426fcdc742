"""The Ising functions of the Python API, against brute-force enumeration and the commands."""

import dataclasses
import itertools
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from engine import api
from engine.api import InputError, IsingModel

TRIANGLE_EDGES = [[0, 1], [1, 2], [0, 2]]


def create_random_couplings(spin_count, seed):
    """Return an upper-triangular weight matrix and a vector of fields."""
    rng = np.random.default_rng(seed)
    return np.triu(rng.normal(size=(spin_count, spin_count)), 1), rng.normal(size=spin_count)


@given(
    spin_count=st.integers(1, 6),
    seed=st.integers(0, 1000),
    vartype=st.sampled_from(["spin", "binary"]),
    is_clamped=st.booleans(),
)
def test_exact_solution_matches_brute_force(spin_count, seed, vartype, is_clamped):
    weights, fields = create_random_couplings(spin_count, seed)
    model = IsingModel.from_matrix(weights, fields, vartype=vartype, clamps={0: 1} if is_clamped else None)
    states = np.array(list(itertools.product([-1 if vartype == "spin" else 0, 1], repeat=spin_count)))
    if is_clamped:
        states = states[states[:, 0] == 1]
    energies = -np.einsum("ni,ij,nj->n", states, weights, states) - states @ fields
    boltzmann_factors = np.exp(-energies / 1.5)

    result = api.solve_exact(model, temperature=1.5)

    np.testing.assert_allclose(model.compute_energies(states), energies, atol=1e-12)
    assert result.log_z == pytest.approx(np.log(boltzmann_factors.sum()))
    np.testing.assert_allclose(result.means, boltzmann_factors @ states / boltzmann_factors.sum(), atol=1e-9)
    assert model.compute_energies(result.ground_state) == pytest.approx(energies.min())


def test_symmetric_triangular_and_sparse_matrices_give_same_model():
    upper, _ = create_random_couplings(5, 0)
    expected = IsingModel.from_matrix(upper)
    for matrix in (upper.T, upper + upper.T, sparse.coo_matrix(upper + upper.T), upper.tolist()):
        actual = IsingModel.from_matrix(matrix)
        np.testing.assert_array_equal(actual.edges, expected.edges)
        np.testing.assert_array_equal(actual.weights, expected.weights)


@pytest.mark.parametrize("shape", ["square", "triangular", "honeycomb", "chain"])
@pytest.mark.parametrize("boundary", ["open", "periodic"])
def test_lattice_equals_graph_with_same_edges(shape, boundary):
    edges = IsingModel.from_lattice(4, shape=shape, boundary=boundary).edges
    weights = np.random.default_rng(0).normal(size=len(edges))
    lattice = IsingModel.from_lattice(4, weights, 0.3, shape=shape, boundary=boundary)
    expected = api.solve_exact(IsingModel(edges, weights, 0.3))
    assert api.solve_exact(lattice).log_z == pytest.approx(expected.log_z)


@pytest.mark.parametrize("sampler", ["auto", "metropolis", "wolff", "swendsen-wang", "tempering"])
def test_sampling_agrees_with_exact_solution(sampler):
    model = IsingModel.from_matrix(*create_random_couplings(6, 1), clamps={2: -1})
    result = api.sample_ising(
        model, temperature=2, n_sweeps=4000, sampler=sampler, return_samples=True, random_state=0
    )
    expected_energy = api.solve_exact(model, temperature=2).energy
    assert result.energy == pytest.approx(expected_energy, abs=4 * result.energy_error)
    assert model.compute_energies(result.samples).mean() == pytest.approx(result.energy)
    assert (result.samples[:, 2] == -1).all()


def test_sampling_equals_run_command_and_leaves_model_unchanged(command):
    expected = command("run mixed-weights --sweeps 300 --seed 4")
    del expected["updates_per_second"]
    expected.pop("warning", None)
    model = api.load_model("mixed-weights")
    for _ in range(2):
        result = dataclasses.asdict(api.sample_ising(model, n_sweeps=300, random_state=4))
        np.testing.assert_equal({key: result[key] for key in expected}, expected)


def test_ground_state_search_finds_exact_minimum():
    model = IsingModel.from_matrix(*create_random_couplings(12, 2))
    progress_values = []
    result = api.find_ground_state(
        model, time_limit=0.05, random_state=0, progress_callback=progress_values.append
    )
    assert result.energy == pytest.approx(api.solve_exact(model).ground_energy)
    assert model.compute_energies(result.state) == pytest.approx(result.energy)
    assert 0 <= min(progress_values) <= max(progress_values) <= 1


def test_scan_measures_unevenly_spaced_temperatures():
    model = IsingModel.from_lattice(4)
    table = api.scan_temperatures(model, [5.0, 2.0, 2.3], sizes=[4, 6], n_sweeps=2000, random_state=0).table
    assert table["temperature"].tolist() == [2.0, 2.3, 5.0] * 2
    assert table["size"].tolist() == [4, 4, 4, 6, 6, 6]
    assert (np.abs(table["energy"] - table["exact_energy"]) < 5 * table["energy_error"]).all()


def test_maximization_format_keeps_its_sign():
    model = api.load_model(Path(__file__).parents[2] / "cases/graphs/qubo_mqlib.txt", format="mqlib")
    result = api.solve_exact(model)
    assert result.ground_energy == 3.5
    assert model.compute_energies(result.ground_state) == 3.5


def test_model_survives_saving_and_pickling(command):
    model = IsingModel(TRIANGLE_EDGES, [1, -2, 3], [0, 0.5, 0, 1], vartype="binary", clamps={1: 0})
    expected_log_z = api.solve_exact(model).log_z
    api.save_model(model, "model.spindream")
    assert command("exact model.spindream")["log_z"] == expected_log_z
    for restored in (api.load_model("model.spindream"), pickle.loads(pickle.dumps(model))):
        assert restored.clamps == {1: 0}
        assert api.solve_exact(restored).log_z == expected_log_z


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: IsingModel([[0, 0]], 1), r"edges\[0\]: joins a spin to itself"),
        (lambda: IsingModel([[0, -1]], 1), "edges: should hold integers"),
        (lambda: IsingModel([[0, 1.5]], 1), "edges: should hold integers"),
        (lambda: IsingModel([0, 1, 2], 1), r"edges: should have shape \(n_edges, 2\)"),
        (lambda: IsingModel(TRIANGLE_EDGES, [1, 2]), r"weights: .* shape \(3,\)"),
        (lambda: IsingModel(TRIANGLE_EDGES, np.nan), "weights: holds NaN"),
        (lambda: IsingModel(TRIANGLE_EDGES, 1j), "weights: should be an array of real numbers"),
        (lambda: IsingModel(TRIANGLE_EDGES, 1, [0, 0]), "fields has only 2 entries"),
        (lambda: IsingModel(TRIANGLE_EDGES, 1, clamps={0: 0}), r"clamps\[0\]: should be -1 or 1"),
        (lambda: IsingModel(TRIANGLE_EDGES, 1, clamps={3: 1}), "from 0 to 2"),
        (lambda: IsingModel.from_matrix([[0, 1], [2, 0]]), "symmetric or triangular"),
        (lambda: IsingModel.from_matrix([[1, 1], [1, 0]]), "diagonal should be zero"),
        (lambda: IsingModel.from_lattice(10**6), "size: "),
        (lambda: IsingModel(TRIANGLE_EDGES, 1).compute_energies([0, 1, 1]), "are -1 and 1"),
        (lambda: api.solve_exact(IsingModel.from_lattice(8)), "up to 24"),
        (lambda: api.solve_exact(np.eye(2)), "should be an IsingModel"),
        (
            lambda: api.sample_ising(IsingModel.from_lattice(4), n_sweeps=9, sampler="x"),
            "sampler: should be one",
        ),
        (lambda: api.sample_ising(IsingModel.from_lattice(4), n_sweeps=9, temperature=-1), "temperature: "),
        (lambda: api.scan_temperatures(IsingModel.from_lattice(4), []), "temperatures: is empty"),
    ],
)
def test_invalid_argument_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
