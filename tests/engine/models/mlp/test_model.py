import numpy as np
import pytest

from engine.models.mlp.model import MLP, Activation, create_random_layer


@pytest.fixture
def network():
    rng = np.random.default_rng(0)
    return MLP(
        [
            create_random_layer(5, 66, Activation.TANH, rng),
            create_random_layer(66, 3, Activation.SOFTMAX, rng),
        ]
    )


def test_predict_matches_numpy_across_several_chunks(network):
    rng = np.random.default_rng(1)
    inputs = rng.normal(size=(5000, 5)).astype(np.float32)
    inputs[rng.random(inputs.shape) < 0.3] = 0  # the kernel skips zeros
    expected = inputs
    for weights, biases, activation in network.get_layers():
        expected = activation.apply(expected @ weights + biases)
    np.testing.assert_allclose(network.predict(inputs), expected, atol=2e-6)


def test_predict_accepts_zero_examples(network):
    assert network.predict(np.empty((0, 5))).shape == (0, 3)
