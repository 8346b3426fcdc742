import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.core.tasks import run_to_completion
from engine.models.boltzmann.config import UpdateRule
from engine.models.boltzmann.ensemble import ChainEnsemble
from engine.scenes.boltzmann.simulation import BoltzmannSimulation
from tests.support.reference_models import load_preset


def test_exact_rule_lowers_the_divergence_monotonically():
    simulation = load_preset("three-bars")
    simulation.config = simulation.config.model_copy(
        update={"rule": UpdateRule.EXACT, "annealing_sweeps": 0, "measurement_sweeps": 1}
    )

    run_to_completion(simulation.train(60))

    _, _, divergences, _ = simulation.learning_curve.T
    assert divergences[0] == pytest.approx(
        np.log(2**9 / 3)
    )  # 3 patterns, under a uniform distribution on 9 units
    assert len(divergences) > 1
    assert (np.diff(divergences) < 0).all()


def test_trained_machine_corrects_a_cue_at_zero_temperature_and_mixes_at_unit_temperature():
    simulation = load_preset("three-bars")
    is_goal_met = run_to_completion(simulation.train(2000))
    assert is_goal_met
    assert simulation.is_finished
    fit = simulation.evaluation.fit
    assert fit.total_probability >= 0.95

    patterns = simulation.task.patterns
    visible_count = simulation.task.visible_count
    cue = np.arange(visible_count) < 4  # the first bar, with one extra unit on
    ensemble = ChainEnsemble(simulation.free_network, np.tile(cue, (300, 1)), seed=0)
    visible_states = ensemble.sweep(np.zeros(10))[:, :visible_count] > 0
    assert (visible_states == patterns[0]).all()

    visible_states = ensemble.sweep(np.ones(3000))[:, :visible_count] > 0
    frequencies = (visible_states[:, None] == patterns).all(axis=2).mean(axis=0)
    np.testing.assert_allclose(frequencies, fit.pattern_probabilities, atol=0.09)


@pytest.mark.parametrize("seed", range(8))
def test_4_2_4_encoder_learns_a_distinct_code_for_each_pattern(seed):
    simulation = load_preset("encoder-4-2-4", seed)
    assert len(simulation.network.weights) == 2 * 6 + 8 * 2  # within the two halves, and to the hidden units

    is_goal_met = run_to_completion(simulation.train(5000))

    assert is_goal_met
    assert sorted(simulation.evaluation.codes.bit_strings) == ["00", "01", "10", "11"]


@settings(max_examples=5)
@given(slice_lengths=st.lists(st.integers(1, 400), min_size=2, max_size=6))
def test_training_does_not_depend_on_slicing_or_saving(slice_lengths):
    expected = load_preset("encoder-4-2-4")
    expected.advance(sum(slice_lengths))

    actual = load_preset("encoder-4-2-4")
    for sweep_count in slice_lengths:
        actual.advance(sweep_count)
        actual = BoltzmannSimulation.from_archive(actual.to_archive())

    np.testing.assert_equal(actual.export_arrays(), expected.export_arrays())
