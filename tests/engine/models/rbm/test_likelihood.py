"""The partition function, log-likelihoods and the exact distribution."""

import numpy as np
import pytest

from engine.core.numerics import enumerate_binary_states
from engine.core.tasks import run_to_completion
from engine.core.vartype import Vartype
from engine.models.rbm.distribution import compute_exact_distribution
from engine.models.rbm.likelihood import compute_log_likelihoods, estimate_log_z_by_ais
from engine.models.rbm.model import RBMModel
from tests.engine.models.rbm.factories import compute_log_z, create_two_pixel_rbm
from tests.support.reference_models import create_random_rbm, load_preset


def test_two_pixel_model_matches_the_closed_form():
    rbm = create_two_pixel_rbm()
    log_z = compute_log_z(rbm)
    [log_likelihood] = compute_log_likelihoods(rbm, np.ones((1, 1, 2)), log_z, seed=0)
    assert log_z == pytest.approx(1.319671, abs=1e-6)
    assert np.exp(log_likelihood) == pytest.approx(0.303388, abs=1e-6)


def test_log_z_does_not_overflow():
    rbm = RBMModel.create_blank((28, 28), 10)
    assert compute_log_z(rbm) == pytest.approx((28 * 28 + 10) * np.log(2), abs=1e-4)


@pytest.mark.parametrize("visible_std", [0.0, 0.2])
def test_ais_matches_enumeration(visible_std):
    rbm = create_random_rbm((6, 10), 12, scale=0.3, visible_std=visible_std)
    estimate = run_to_completion(estimate_log_z_by_ais(rbm, seed=0, run_count=100, step_count=2000))
    assert 0 < estimate.standard_error < 0.1
    assert estimate.value == pytest.approx(compute_log_z(rbm), abs=4 * estimate.standard_error)


@pytest.fixture(scope="module")
def spin_rbm():
    """A 3x3 model with four hidden units, and no biases in the +-1 convention."""
    return load_preset("two-planes").rbm


def test_exact_distribution_matches_the_likelihood_and_is_symmetric_under_inversion(spin_rbm):
    distribution = compute_exact_distribution(spin_rbm, Vartype.SPIN, 1, spin_rbm.hidden_count)
    images = enumerate_binary_states(spin_rbm.visible_count).astype(np.float32)
    probabilities = distribution.compute_probabilities(images)
    log_likelihoods = compute_log_likelihoods(spin_rbm, images, compute_log_z(spin_rbm), seed=0)
    np.testing.assert_allclose(probabilities, np.exp(log_likelihoods), rtol=1e-5)
    np.testing.assert_allclose(probabilities, distribution.compute_probabilities(1 - images), rtol=1e-5)


def test_joint_probabilities_sum_to_the_marginal(spin_rbm):
    distribution = compute_exact_distribution(spin_rbm, Vartype.SPIN, 1, spin_rbm.hidden_count)
    joint_probabilities = distribution.compute_joint_probabilities(distribution.images[0])
    assert len(joint_probabilities) == 16
    assert joint_probabilities.sum() == pytest.approx(distribution.probabilities[0])


def test_each_expert_lowers_the_entropy(spin_rbm):
    entropies = [
        compute_exact_distribution(spin_rbm, Vartype.SPIN, 1, expert_count).entropy
        for expert_count in range(spin_rbm.hidden_count + 1)
    ]
    assert entropies[0] == pytest.approx(spin_rbm.visible_count)
    assert (np.diff(entropies) < 0).all()
