"""The contrastive divergence update and its options."""

import numpy as np
import pytest

from engine.io.datasets.faces import generate_faces
from engine.io.datasets.loading import load_dataset
from engine.io.datasets.options import ReadOptions
from engine.models.rbm.diagnostics import CurveColumn
from tests.engine.models.rbm.factories import run_training, start_training
from tests.support.reference_models import compute_centering_likelihoods, create_random_rbm


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"method": "pcd", "gibbs_steps": 2, "batch_size": 7},
        {"centering": False, "weight_decay": 0.1},
        {"visible_type": "gaussian"},
        {"momentum": 0.5},
    ],
)
@pytest.mark.parametrize("density", [0.1, 0.8])
def test_single_update_matches_the_formula(settings, density):
    learning_rate = 0.01
    images = np.random.default_rng(0).random((40, 9, 15)) < density
    initial_rbm = create_random_rbm(
        (9, 15), 70, scale=0.1, visible_std=0.5 if "visible_type" in settings else 0.0
    )
    training_run = start_training(images, rbm=initial_rbm.copy(), learning_rate=learning_rate, **settings)
    training_run.train_single_update()

    update = training_run.update_breakdown
    positive = update.positive_phase
    negative = update.negative_phase
    for phase in (positive, negative):
        expected_means = initial_rbm.compute_hidden_means(phase.visible * initial_rbm.visible_scale)
        np.testing.assert_allclose(phase.hidden, expected_means, atol=1e-5)

    hyperparameters = training_run.hyperparameters
    gradient = np.column_stack(
        [
            update.compute_correlation(positive, hidden_index)
            - update.compute_correlation(negative, hidden_index)
            for hidden_index in range(initial_rbm.hidden_count)
        ]
    )
    weight_step = (gradient - hyperparameters.weight_decay * initial_rbm.weights) * (
        1 - hyperparameters.momentum
    )
    visible_step = (positive.visible - negative.visible).mean(axis=0) - weight_step @ update.hidden_center
    hidden_step = (positive.hidden - negative.hidden).mean(axis=0) - update.visible_center @ weight_step
    rbm = training_run.rbm
    np.testing.assert_allclose(rbm.weights, initial_rbm.weights + learning_rate * weight_step, atol=1e-6)
    np.testing.assert_allclose(
        rbm.visible_bias, initial_rbm.visible_bias + learning_rate * visible_step, atol=1e-5
    )
    np.testing.assert_allclose(
        rbm.hidden_bias, initial_rbm.hidden_bias + learning_rate * hidden_step, atol=1e-5
    )

    # The kernel updates W and its transpose separately, and repacking derives both from W.
    repacked_rbm = rbm.with_hidden_units(np.arange(rbm.hidden_count))
    np.testing.assert_array_equal(rbm.to_visible.weights, repacked_rbm.to_visible.weights)


@pytest.mark.parametrize("batch_size", [64, 101])
def test_dense_binary_batches_give_the_same_weights_on_any_thread_count(batch_size):
    images = np.random.default_rng(0).random((300, 19, 13)) < 0.6
    settings = {"epoch_count": 2, "hidden_count": 50, "batch_size": batch_size, "gibbs_steps": 20}
    single_threaded = run_training(images, thread_count=1, **settings)
    multi_threaded = run_training(images, thread_count=2, **settings)
    np.testing.assert_array_equal(single_threaded.rbm.weights, multi_threaded.rbm.weights)


def test_sparsity_target_lowers_the_mean_activation_at_a_small_cost_in_error():
    faces = generate_faces(3000, 0).images
    dense_run = run_training(faces, epoch_count=60, sparsity_target=0)
    sparse_run = run_training(faces, epoch_count=60, sparsity_target=0.1)
    assert dense_run.rbm.statistics.mean_activations.mean() > 0.4
    assert 0.08 < sparse_run.rbm.statistics.mean_activations.mean() < 0.18
    dense_error = dense_run.curve.points[-1, CurveColumn.TRAINING_ERROR]
    sparse_error = sparse_run.curve.points[-1, CurveColumn.TRAINING_ERROR]
    assert sparse_error < 1.3 * dense_error


def test_centering_makes_training_invariant_to_inverting_the_images(shared_data):
    digits = load_dataset(shared_data / "mnist/train-images-idx3-ubyte.gz", ReadOptions(threshold=0.5)).images
    centered, centered_inverted, uncentered_inverted = compute_centering_likelihoods(digits, epoch_count=4)
    assert centered_inverted == pytest.approx(centered, abs=2.5)
    assert uncentered_inverted < centered - 10
