import pytest

from engine.core.tasks import run_to_completion
from engine.models.boltzmann.inputs import PERSISTENCE_CONDITIONS, InputMode, PersistenceExperiment
from tests.support.reference_models import load_preset

WRONG_UNIT = 3  # on in the preset's input, but off in the nearest pattern


@pytest.fixture(scope="module")
def results():
    simulation = load_preset("three-inputs")
    experiment = PersistenceExperiment(
        simulation.free_network, simulation.task, simulation.input_pattern, seed=0
    )
    return run_to_completion(experiment.run(sweep_count=1500))


def get_target_fractions(results, mode):
    return results.curves[:, 1 + PERSISTENCE_CONDITIONS.index(mode)]


def get_wrong_unit_mean(results, mode):
    return results.visible_means[PERSISTENCE_CONDITIONS.index(mode), WRONG_UNIT]


def test_initial_state_decays_to_the_control_level(results):
    fractions = get_target_fractions(results, InputMode.START)
    control_fractions = get_target_fractions(results, None)
    assert fractions[0] > 0.9
    assert fractions[-1] < 0.45
    assert fractions[-1] == pytest.approx(control_fractions[-1], abs=0.08)


def test_clamped_input_persists_with_its_error(results):
    assert get_target_fractions(results, InputMode.CLAMP)[-1] == 1
    assert get_wrong_unit_mean(results, InputMode.CLAMP) == 1


def test_biased_input_persists_and_its_error_is_corrected(results):
    assert get_target_fractions(results, InputMode.BIAS)[-1] > 0.97
    assert get_wrong_unit_mean(results, InputMode.BIAS) < 0.3
