from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.batches import BatchSampler
from engine.models.mlp.model import MLP, Activation, create_random_layer
from engine.models.mlp.training import Loss, MLPTrainer, OptimizerKind, TrainingConfig, compute_gradient

HIDDEN_ACTIVATIONS = [Activation.LINEAR, Activation.SIGMOID, Activation.TANH, Activation.RELU]
OUTPUT_ACTIVATIONS_AND_LOSSES = [
    (Activation.SIGMOID, Loss.CROSS_ENTROPY),
    (Activation.SOFTMAX, Loss.CROSS_ENTROPY),
    *((activation, Loss.SQUARED_ERROR) for activation in HIDDEN_ACTIVATIONS),
]
SIZES_NEAR_TILE_BOUNDARIES = [1, 2, 15, 17, 64, 65, 140]
DIFFERENCE_STEP = 1e-6
CHECKED_PARAMETER_COUNT = 70


def create_problem(
    layer_sizes, hidden_activation=Activation.TANH, output_activation=Activation.SIGMOID, example_count=7
):
    """Return a random network, inputs of which 30% are zero, and one-hot targets."""
    rng = np.random.default_rng(0)
    activations = [hidden_activation] * (len(layer_sizes) - 2) + [output_activation]
    layers = [
        create_random_layer(input_count, unit_count, activation, rng)
        for (input_count, unit_count), activation in zip(pairwise(layer_sizes), activations, strict=True)
    ]
    inputs = rng.normal(size=(example_count, layer_sizes[0]))
    inputs *= rng.random(inputs.shape) < 0.7
    targets = np.eye(layer_sizes[-1])[rng.integers(layer_sizes[-1], size=example_count)]
    return MLP(layers), inputs.astype(np.float32), targets.astype(np.float32)


def compute_reference_objective(network, parameters, config, inputs, targets, dropout_masks):
    """Compute the regularized loss of `parameters` in float64, without the kernels."""
    activations = inputs.astype(float)
    penalty = 0.0
    for index, (input_count, unit_count) in enumerate(pairwise(network.layer_sizes)):
        weight_count = input_count * unit_count
        weights, biases, parameters = np.split(parameters, [weight_count, weight_count + unit_count])
        if dropout_masks:
            activations = activations * dropout_masks[index]
        preactivations = activations @ weights.reshape(input_count, unit_count) + biases
        activations = network.activation_functions[index + 1].apply(preactivations)
        penalty += config.l1 * np.abs(weights).sum() + config.l2 * (weights**2).sum() / 2
    return config.loss.compute(preactivations, targets, network.activation_functions[-1]).mean() + penalty


def assert_gradient_matches_finite_differences(network, config, inputs, targets, dropout_masks=None):
    gradient = compute_gradient(network, config, inputs, targets)
    parameters = network.get_parameter_vector().astype(float)
    for index in np.random.default_rng(0).permutation(len(parameters))[:CHECKED_PARAMETER_COUNT]:
        offset = np.zeros_like(parameters)
        offset[index] = DIFFERENCE_STEP
        upper = compute_reference_objective(
            network, parameters + offset, config, inputs, targets, dropout_masks
        )
        lower = compute_reference_objective(
            network, parameters - offset, config, inputs, targets, dropout_masks
        )
        expected = (upper - lower) / (2 * DIFFERENCE_STEP)
        assert gradient[index] == pytest.approx(expected, rel=1e-4, abs=3e-6)


@pytest.mark.parametrize("hidden_activation", HIDDEN_ACTIVATIONS)
@pytest.mark.parametrize(("output_activation", "loss"), OUTPUT_ACTIVATIONS_AND_LOSSES)
@pytest.mark.parametrize("regularization", [{}, {"l1": 0.03}, {"l2": 0.2}])
def test_gradient_matches_finite_differences(hidden_activation, output_activation, loss, regularization):
    network, inputs, targets = create_problem((3, 5, 4, 3), hidden_activation, output_activation)
    config = TrainingConfig(loss=loss, **regularization)
    assert_gradient_matches_finite_differences(network, config, inputs, targets)


@given(
    layer_sizes=st.lists(st.sampled_from(SIZES_NEAR_TILE_BOUNDARIES), min_size=2, max_size=4),
    example_count=st.integers(1, 40),
)
def test_gradient_is_correct_near_tile_boundaries(layer_sizes, example_count):
    network, inputs, targets = create_problem(
        layer_sizes, output_activation=Activation.SOFTMAX, example_count=example_count
    )
    assert_gradient_matches_finite_differences(network, TrainingConfig(l1=0.001, l2=0.01), inputs, targets)


def test_dropout_gradient_matches_masked_and_rescaled_network():
    example_count = 50
    network, inputs, targets = create_problem((20, 70, 30, 2), example_count=example_count)
    inputs[inputs == 0] = 5  # so that only dropout produces zeros
    config = TrainingConfig(dropout=0.4, input_dropout=0.2)
    trainer = MLPTrainer(network, config)
    trainer.step(inputs, targets, learning_rate=0)

    dropout_masks = []
    for layer_index, keep_probability in enumerate([0.8, 0.6, 0.6]):
        is_retained = (
            network.get_layer_buffer(trainer.buffers, "activations", layer_index)[:example_count] != 0
        )
        assert is_retained.mean() == pytest.approx(keep_probability, abs=0.04)
        dropout_masks.append(is_retained / keep_probability)
    assert_gradient_matches_finite_differences(network, config, inputs, targets, dropout_masks)


@pytest.mark.parametrize("optimizer", OptimizerKind)
def test_optimizer_matches_textbook_formula(optimizer):
    learning_rate = 0.02
    network, inputs, targets = create_problem((3, 70, 5, 2))
    trainer = MLPTrainer(network.copy(), TrainingConfig(optimizer))
    expected = network.get_parameter_vector()
    first_moment = 0
    second_moment = 0
    for step in range(1, 8):
        network.set_parameter_vector(expected)
        gradient = compute_gradient(network, TrainingConfig(), inputs, targets)
        if optimizer is OptimizerKind.ADAM:
            first_moment = 0.9 * first_moment + 0.1 * gradient
            second_moment = 0.999 * second_moment + 0.001 * gradient**2
            direction = first_moment / (1 - 0.9**step) / (np.sqrt(second_moment / (1 - 0.999**step)) + 1e-8)
        elif optimizer is OptimizerKind.MOMENTUM:
            first_moment = 0.9 * first_moment + gradient
            direction = first_moment
        else:
            direction = gradient
        expected = expected - learning_rate * direction
        trainer.step(inputs, targets, learning_rate)
    np.testing.assert_allclose(trainer.network.get_parameter_vector(), expected, atol=2e-5)


def test_result_is_independent_of_thread_count_and_call_boundaries():
    def train_network(thread_count, updates_per_call):
        example_count = 250
        network, inputs, targets = create_problem(
            (200, 300, 130, 10), Activation.RELU, Activation.SOFTMAX, example_count
        )
        trainer = MLPTrainer(network, TrainingConfig(dropout=0.2))
        sampler = BatchSampler(np.arange(example_count), 60, seed=1)
        for update_count in updates_per_call:
            batch_indices = sampler.get_batch_indices(trainer.update_count, update_count)
            trainer.train_batches(inputs, targets, batch_indices, np.full(update_count, 0.01), thread_count)
        return network.get_parameter_vector()

    expected = train_network(thread_count=1, updates_per_call=[12])
    actual = train_network(thread_count=2, updates_per_call=[1, 7, 4])
    np.testing.assert_array_equal(actual, expected)
