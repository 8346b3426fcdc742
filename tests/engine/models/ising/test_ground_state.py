from dataclasses import replace

import numpy as np
import pytest

from engine.core.tasks import run_to_completion
from engine.core.vartype import Vartype
from engine.models.ising.exact import compute_exact_distribution
from engine.models.ising.ground_state import GroundStateSearch
from engine.scenes.files import load_scene
from tests.support.reference_models import create_complete_graph, randomize_network

MAX_ANNEAL_COUNT = 12


@pytest.mark.parametrize("vartype", Vartype)
def test_search_finds_ground_state_and_respects_clamps(vartype):
    network = randomize_network(create_complete_graph(16, vartype), seed=1, clamp_count=3)
    search = GroundStateSearch(network, seed=0)
    run_to_completion(search.run_for(0.02))

    energy, state = search.best
    distribution = run_to_completion(compute_exact_distribution(network, 1))
    assert energy == pytest.approx(distribution.ground_energy)
    assert replace(network, state=state).compute_energy() == energy
    np.testing.assert_array_equal(state[network.clamped], network.state[network.clamped])


@pytest.mark.parametrize(("graph_name", "best_known_cut"), [("G1", 11624), ("G11", 564)])
def test_search_reaches_best_known_gset_cut(graph_name, best_known_cut, shared_data):
    path = shared_data / "gset" / f"{graph_name}.txt"
    if not path.exists():
        pytest.skip(f"needs {path}")
    simulation = load_scene(path).simulation
    search = GroundStateSearch(simulation.network, seed=0)
    for _ in search.run_for(600):  # the number of runs is the limit, so the result does not depend on speed
        is_solved = search.best is not None and simulation.compute_cut(*search.best) == best_known_cut
        if is_solved or search.anneal_count >= MAX_ANNEAL_COUNT:
            break

    _, state = search.best
    first_nodes, second_nodes, weights = np.loadtxt(path, int, skiprows=1, unpack=True)
    is_cut = state[first_nodes - 1] != state[second_nodes - 1]  # the file's indices start at 1
    assert weights[is_cut].sum() == best_known_cut
