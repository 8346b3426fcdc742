"""The RBM's conditional distributions and free energy."""

import pickle

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.neural_network import BernoulliRBM

from engine.models.rbm.model import RBMModel
from tests.support.reference_models import create_random_rbm


@given(
    visible_count=st.integers(1, 300),
    hidden_count=st.integers(1, 140),
    image_count=st.integers(1, 11),
    density=st.sampled_from([0.05, 0.5, 1.0]),
    is_grayscale=st.booleans(),
)
def test_conditionals_and_free_energy_match_scikit_learn(
    visible_count, hidden_count, image_count, density, is_grayscale
):
    rbm = create_random_rbm((1, visible_count), hidden_count, scale=0.3)
    rng = np.random.default_rng(image_count)
    images = (rng.random((image_count, visible_count)) < density).astype(np.float32)
    if is_grayscale:
        images *= rng.random(images.shape)
    reference = BernoulliRBM(hidden_count)
    reference.components_ = rbm.weights.T
    reference.intercept_visible_ = rbm.visible_bias
    reference.intercept_hidden_ = rbm.hidden_bias

    hidden_means = rbm.compute_hidden_means(images)
    expected_visible_means = expit(hidden_means @ reference.components_ + reference.intercept_visible_)
    np.testing.assert_allclose(hidden_means, reference.transform(images), atol=1e-5)
    np.testing.assert_allclose(rbm.compute_visible_means(hidden_means), expected_visible_means, atol=1e-5)
    np.testing.assert_allclose(rbm.compute_free_energy(images), reference._free_energy(images), atol=1e-3)


def test_free_energy_does_not_overflow():
    rbm = RBMModel((1, 1), np.array([[1000.0]]), np.zeros(1), np.zeros(1))
    assert rbm.compute_free_energy(np.ones((1, 1, 1))) == -1000


def test_unpickled_model_is_equal_and_its_biases_remain_editable():
    original = create_random_rbm((2, 3), 4, visible_std=0.2)
    restored = pickle.loads(pickle.dumps(original))
    images = np.random.default_rng(0).random((5, 2, 3), np.float32)
    np.testing.assert_array_equal(restored.reconstruct(images), original.reconstruct(images))

    restored.hidden_bias[:] += 1
    expected = original.compute_preactivations(images) + 1
    np.testing.assert_allclose(restored.compute_preactivations(images), expected, atol=1e-5)
