import numpy as np
import pytest

from engine.models.necker.model import (
    CORNER_COUNT,
    QUENCH_SCHEDULE,
    REVERSAL_TEMPERATURE,
    SLOW_COOLING_SCHEDULE,
    UNIT_COUNT,
    Percept,
)
from engine.scenes.necker.edits import ClampCorner
from tests.support.reference_models import load_preset

CUBE_FROM_ABOVE = np.arange(UNIT_COUNT) < CORNER_COUNT
CUBE_FROM_BELOW = ~CUBE_FROM_ABOVE
RELAXATION_SWEEPS = 30


def anneal(simulation, schedule):
    simulation.custom_schedule = schedule
    simulation.start_annealing()
    simulation.advance(schedule.sweep_count + RELAXATION_SWEEPS)


def list_annealed_percepts(schedule):
    percepts = []
    for seed in range(40):
        simulation = load_preset("necker-cube", seed)
        anneal(simulation, schedule)
        percepts.append(simulation.percept)
    return percepts


def count_reversals(temperature):
    simulation = load_preset("necker-cube")
    simulation.temperature = temperature
    simulation.advance(5000)
    return simulation.reversal_count


def test_quench_often_freezes_an_impossible_figure():
    assert list_annealed_percepts(QUENCH_SCHEDULE).count(Percept.IMPOSSIBLE) >= 6


def test_slow_cooling_always_finds_one_of_the_two_cubes():
    assert set(list_annealed_percepts(SLOW_COOLING_SCHEDULE)) == {Percept.FROM_ABOVE, Percept.FROM_BELOW}


@pytest.mark.parametrize("update_count", [1, 8, 15])
def test_quench_started_in_mid_sweep_heats_every_spin(update_count):
    def run_quench_after(sweep_count, seed):
        simulation = load_preset("necker-cube", seed)
        simulation.advance(sweep_count)
        simulation.network.state[:] = CUBE_FROM_ABOVE
        anneal(simulation, QUENCH_SCHEDULE)
        return simulation.network.state.tolist()

    for seed in range(10):
        assert run_quench_after(update_count / UNIT_COUNT, seed) == run_quench_after(1, seed)


def test_percept_reverses_only_at_a_high_temperature():
    assert count_reversals(temperature=0.4) == 0
    assert 20 < count_reversals(REVERSAL_TEMPERATURE) < 200


@pytest.mark.parametrize(
    ("initial_state", "corner", "is_near", "expected_percept"),
    [
        (CUBE_FROM_BELOW, 0, True, Percept.FROM_ABOVE),
        (CUBE_FROM_ABOVE, 0, False, Percept.FROM_BELOW),
        (CUBE_FROM_ABOVE, 6, True, Percept.FROM_BELOW),
    ],
)
def test_clamping_one_corner_reverses_the_percept(initial_state, corner, is_near, expected_percept):
    simulation = load_preset("necker-cube")
    simulation.network.state[:] = initial_state

    ClampCorner(corner, is_near).apply(simulation)
    simulation.advance(1000)

    assert simulation.percept is expected_percept
    assert simulation.create_snapshot().corner_nearness[corner] == (1 if is_near else -1)
