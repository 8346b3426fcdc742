import numpy as np
import pytest

from engine.core.numerics import enumerate_binary_states
from engine.models.boltzmann.exact import compute_exact_fit
from engine.models.boltzmann.rbm_baseline import RBMBaseline
from tests.support.reference_models import load_preset

HIDDEN_COUNT = 3
MAX_COST = 50_000


@pytest.fixture(scope="module")
def task():
    return load_preset("race").task


@pytest.fixture(scope="module")
def baseline(task):
    baseline = RBMBaseline(task, HIDDEN_COUNT, learning_rate=0.2, seed=0)
    while baseline.train_slice(MAX_COST):
        pass
    return baseline


def test_training_stops_at_the_cost_limit(task, baseline):
    assert baseline.cost_per_update == len(task.patterns) * (2 * HIDDEN_COUNT + task.visible_count)
    final_cost, _ = baseline.curve[-1]
    assert 0.9 * MAX_COST < final_cost <= MAX_COST


def test_divergence_matches_the_rbm_free_energy(task, baseline):
    rbm = baseline._trainer.rbm
    log_z = np.logaddexp.reduce(-rbm.compute_free_energy(enumerate_binary_states(task.visible_count)))
    expected = rbm.compute_free_energy(task.patterns).mean() + log_z - np.log(len(task.patterns))

    actual = compute_exact_fit(baseline.to_network(), task.patterns).kl_divergence

    assert actual == pytest.approx(expected, abs=1e-4)
    assert actual < 1
