"""Inference in trained deep models."""

import itertools
import pickle

import numpy as np

from engine.models.dbn.model_set import ModelVariant
from tests.engine.models.dbn.factories import assert_same_weights, get_small_faces, get_trained_models


def test_stack_network_composes_the_conditional_means_of_its_rbms():
    models = get_trained_models()
    images = get_small_faces().images
    lower_rbm, upper_rbm = models.stack
    expected_codes = upper_rbm.compute_hidden_means(lower_rbm.compute_hidden_means(images))
    expected_pixels = lower_rbm.compute_visible_means(upper_rbm.compute_visible_means(expected_codes))

    network = models.networks[ModelVariant.STACK]
    np.testing.assert_allclose(network.encode(images), expected_codes, atol=1e-4)
    np.testing.assert_allclose(network.decode(expected_codes), expected_pixels, atol=1e-4)


def test_belief_net_label_probabilities_match_enumeration():
    belief_net = get_trained_models().belief_net
    top_rbm = belief_net.top_rbm
    images = get_small_faces().images[:5]
    codes = belief_net.lower_layers.encode(images)
    hidden_states = np.array(list(itertools.product((0, 1), repeat=top_rbm.hidden_count)))
    unnormalized_probabilities = np.empty((len(images), top_rbm.label_count))
    for label_index in range(top_rbm.label_count):
        visible = belief_net.build_top_inputs(codes, np.full(len(images), label_index)).astype(float)
        negative_energies = (
            visible @ top_rbm.weights @ hidden_states.T
            + (visible @ top_rbm.visible_bias)[:, None]
            + hidden_states @ top_rbm.hidden_bias
        )
        unnormalized_probabilities[:, label_index] = np.exp(negative_energies).sum(axis=1)

    expected = unnormalized_probabilities / unnormalized_probabilities.sum(axis=1, keepdims=True)
    assert expected.shape == (5, 3)
    np.testing.assert_allclose(belief_net.predict_proba(images), expected, atol=1e-4)


def test_unpickled_models_have_the_same_weights_and_outputs():
    original = get_trained_models()
    restored = pickle.loads(pickle.dumps(original))
    assert_same_weights(restored, original)
    images = get_small_faces().images[:5]
    for variant in ModelVariant:
        np.testing.assert_array_equal(
            restored.networks[variant].encode(images), original.networks[variant].encode(images)
        )
