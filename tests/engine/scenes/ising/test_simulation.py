"""Advancing an Ising scene: partial sweeps, slow motion and annealing."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.tasks import run_to_completion
from engine.models.ising.exact import compute_exact_distribution
from engine.models.ising.model import WeightPattern
from engine.models.ising.samplers import SamplerKind
from engine.scenes.ising.simulation import IsingSimulation
from engine.scenes.ising.update_trace import compute_up_probabilities
from tests.support.reference_models import compute_reference_energy, create_lattice_network

LAYOUT_NAMES = ["lattice", "graph"]


def run_traced_update(simulation):
    """Advance by one slow-motion update, check its trace against the definitions, and return the trace."""
    network = simulation.network
    down_state = network.state.copy()
    up_state = network.state.copy()

    simulation.advance(simulation.step_size)

    trace = simulation.create_snapshot().last_update
    down_state[trace.spin_index] = -1
    up_state[trace.spin_index] = 1
    down_energy, up_energy = compute_reference_energy(network, np.array([down_state, up_state]))
    assert trace.energy_difference == pytest.approx(down_energy - up_energy, abs=1e-5)

    local_field = sum(term.weight * term.value for term in trace.terms) + trace.field
    assert trace.energy_difference == pytest.approx(2 * local_field, abs=1e-5)

    expected_probability = compute_up_probabilities(
        trace.energy_difference / simulation.temperature, simulation.sampler_kind, is_up=trace.old_value > 0
    )
    assert trace.up_probability == pytest.approx(expected_probability, abs=1e-5)

    expected_state = up_state if trace.uniform_draw < trace.up_probability else down_state
    np.testing.assert_array_equal(network.state, expected_state)
    return trace


@given(
    layout_name=st.sampled_from(LAYOUT_NAMES),
    sampler_kind=st.sampled_from(SamplerKind),
    slow_motion=st.booleans(),
    update_counts=st.lists(st.integers(1, 40), max_size=8),
)
def test_result_is_independent_of_step_sizes(
    create_simulation, layout_name, sampler_kind, slow_motion, update_counts
):
    sweep_count = 60
    reference = create_simulation(layout_name, sampler_kind)
    reference.advance(sweep_count)

    simulation = create_simulation(layout_name, sampler_kind, slow_motion)
    for update_count in update_counts:
        simulation.advance(update_count * simulation.min_step)
    simulation.advance(sweep_count - sum(update_counts) * simulation.min_step)

    assert simulation.sweep_count == sweep_count
    assert simulation.update_index == 0
    np.testing.assert_array_equal(simulation.network.state, reference.network.state)


@pytest.mark.parametrize("sampler_kind", [SamplerKind.GIBBS, SamplerKind.METROPOLIS])
@pytest.mark.parametrize("layout_name", LAYOUT_NAMES)
def test_slow_motion_traces_are_correct_and_reversible(create_simulation, layout_name, sampler_kind):
    simulation = create_simulation(layout_name, sampler_kind, slow_motion=True)
    initial_state = simulation.network.state.copy()

    traces = [run_traced_update(simulation) for _ in range(50)]
    for _ in traces:
        simulation.step_back()

    np.testing.assert_array_equal(simulation.network.state, initial_state)
    assert run_traced_update(simulation).uniform_draw == traces[0].uniform_draw


@pytest.mark.parametrize("weight_scale", [1e-4, 1, 999])
def test_default_annealing_schedule_finds_ground_state(weight_scale):
    network = create_lattice_network(5, 4)
    network.weights[:] = WeightPattern.GAUSSIAN.generate_weights(
        len(network.weights), seed=3, scale=weight_scale
    )
    simulation = IsingSimulation.from_network(network, temperature=1, seed=0)

    simulation.start_annealing()
    simulation.advance(simulation.annealing_schedule.sweep_count)

    assert simulation.anneal_sweep_index is None
    best_energy, best_state = simulation.best
    distribution = run_to_completion(compute_exact_distribution(network, 1))
    assert best_energy == pytest.approx(distribution.ground_energy, rel=1e-6)
    assert best_energy == pytest.approx(compute_reference_energy(network, best_state), rel=1e-6)
