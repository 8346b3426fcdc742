"""Edits of an Ising scene reach the sampler, and can be undone and redone exactly."""

import copy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.errors import InputError
from engine.core.masks import Stroke
from engine.core.vartype import Vartype
from engine.models.ising.model import WeightPattern
from engine.models.ising.samplers import SamplerKind
from engine.runtime.edits import SetValue
from engine.runtime.history import History
from engine.scenes.ising.edits import (
    ClampSpins,
    FillWeights,
    FlipSpin,
    PaintWeights,
    ResetChain,
    SetSpinField,
    SetWeight,
)
from engine.scenes.ising.simulation import IsingSimulation
from engine.scenes.ising.state import IsingState
from engine.scenes.ising.topology_edits import (
    AddBond,
    AddSpin,
    ConvertVartype,
    DeleteBond,
    DeleteSpin,
    MoveOrRenameSpin,
    ResizeLattice,
)
from tests.support.reference_models import compute_reference_energy, create_random_graph, randomize_network

# The ranges include invalid values, such as missing spins and negative temperatures.
POINTS = st.tuples(st.floats(-1, 6), st.floats(-1, 4))
STROKES = st.builds(Stroke, POINTS, POINTS, st.floats(0.4, 2))
INDICES = st.integers(0, 8)
VALUES = st.floats(-9, 9)
COMMON_EDITS = [
    st.builds(SetWeight, INDICES, VALUES),
    st.builds(SetSpinField, INDICES, VALUES),
    st.builds(FlipSpin, INDICES),
    st.builds(FillWeights, st.sampled_from(WeightPattern), scale=VALUES, seed=st.integers(0, 8)),
    st.builds(SetValue, st.sampled_from([IsingState.temperature, IsingState.field]), VALUES),
    st.builds(SetValue, st.just(IsingState.sampler_kind), st.sampled_from(SamplerKind)),
    st.just(ResetChain()),
]
EDITS_BY_LAYOUT = {
    "lattice": st.one_of(
        *COMMON_EDITS,
        st.builds(PaintWeights, STROKES, VALUES),
        st.builds(ClampSpins, STROKES, up=st.booleans(), clamped=st.booleans()),
        st.builds(ResizeLattice, width=st.integers(1, 7), height=st.integers(2, 5), periodic=st.booleans()),
    ),
    "graph": st.one_of(
        *COMMON_EDITS,
        st.builds(AddSpin, POINTS),
        st.builds(DeleteSpin, INDICES),
        st.builds(AddBond, INDICES, INDICES, VALUES),
        st.builds(DeleteBond, INDICES),
        st.builds(MoveOrRenameSpin, INDICES, POINTS, st.text(max_size=3)),
        st.builds(ConvertVartype, st.sampled_from(Vartype)),
    ),
}


def export_parameters(simulation):
    """Return the exported arrays as lists, without the spin values, which sampling changes."""
    arrays = simulation.export_arrays()
    del arrays["state"]
    return {name: np.asarray(array).tolist() for name, array in arrays.items()}


@pytest.mark.parametrize("layout_name", EDITS_BY_LAYOUT)
@given(data=st.data())
def test_random_edits_reach_sampler_and_undo_and_redo_exactly(create_simulation, layout_name, data):
    simulation = create_simulation(layout_name)
    history = History(simulation)
    edits = data.draw(st.lists(EDITS_BY_LAYOUT[layout_name], min_size=4, max_size=12))
    original_parameters = export_parameters(simulation)

    for edit in edits:
        try:
            history.apply(edit)
        except InputError:
            continue
        simulation.advance(3 * simulation.min_step)
        expected_energy = compute_reference_energy(simulation.network, simulation.network.state)
        assert simulation.create_snapshot().energy == pytest.approx(expected_energy, abs=1e-3)
    edited_parameters = export_parameters(simulation)

    for _ in edits:
        history.undo()
        simulation.advance(1)
    assert export_parameters(simulation) == original_parameters

    for _ in edits:
        history.redo()
        simulation.advance(1)
    assert export_parameters(simulation) == edited_parameters


def test_undo_restores_weight_changed_between_two_topology_edits(create_simulation):
    simulation = create_simulation("graph")
    history = History(simulation)
    original_weights = simulation.network.weights.copy()

    edits = [AddSpin((0.0, 0.0)), SetWeight(0, 7.0), DeleteSpin(0)]
    for edit in edits:
        history.apply(edit)
    for _ in edits:
        history.undo()

    np.testing.assert_array_equal(simulation.network.weights, original_weights)


def test_edited_large_graph_matches_new_simulation_across_partial_sweeps():
    network = randomize_network(create_random_graph(500, 1500), seed=0)
    simulation = IsingSimulation.from_network(network, temperature=1.0, seed=0)
    simulation.advance(3)
    for edit in (SetWeight(7, 99), SetSpinField(3, -4), FlipSpin(5), ClampSpins(np.arange(9), clamped=True)):
        edit.apply(simulation)
    reference = IsingSimulation(copy.deepcopy(network), temperature=1.0, seed=0)
    reference.sweep_count = simulation.sweep_count

    reference.advance(2)
    partial_sweep = 100 * simulation.min_step
    for _ in range(2):
        simulation.advance(partial_sweep)
        simulation.advance(1 - partial_sweep)

    np.testing.assert_array_equal(network.state, reference.network.state)
    sampler_energy, _ = simulation.observables
    assert sampler_energy == pytest.approx(network.compute_energy())


def test_lattice_cannot_be_converted_to_binary_spins(create_simulation):
    with pytest.raises(InputError, match="network first"):
        ConvertVartype(Vartype.BINARY).apply(create_simulation("lattice"))
