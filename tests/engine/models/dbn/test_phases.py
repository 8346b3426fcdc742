"""What each phase of training achieves."""

import numpy as np

from engine.core.tasks import run_to_completion
from engine.models.dbn.anomaly import compute_squared_error
from engine.models.dbn.encoder_decoder import EncoderDecoder
from engine.models.dbn.phases.autoencoder import whiten_code_layer
from engine.models.dbn.phases.base import CurvePoint
from engine.models.dbn.phases.code_smoothing import smooth_codes
from engine.models.dbn.settings import PhaseKind, PhaseSpec
from engine.models.rbm.settings import TrainingSettings
from tests.engine.models.dbn.factories import (
    FINE_TUNING,
    PRETRAINING,
    assert_same_weights,
    get_small_faces,
    get_trained_models,
    run_training,
)


def test_fine_tuning_leaves_the_stack_unchanged():
    stack_after_fine_tuning = get_trained_models().with_stack_top(len(PRETRAINING))
    assert_same_weights(stack_after_fine_tuning, run_training(get_small_faces(), PRETRAINING).models)


def test_each_fine_tuning_phase_lowers_its_error_and_the_autoencoder_beats_pca():
    faces = get_small_faces()
    pretraining = [PhaseSpec(kind=PhaseKind.LAYER, unit_count=size) for size in (64, 48)]
    training_run = run_training(
        faces, pretraining + FINE_TUNING, TrainingSettings(epoch_count=300), augment=False
    )

    fine_tuning_curves = training_run.curves[len(pretraining) :]
    assert len(fine_tuning_curves) == len(FINE_TUNING)
    for curve in fine_tuning_curves:
        initial_error = CurvePoint(*curve.points[0]).training_error
        final_error = CurvePoint(*curve.points[-1]).training_error
        assert final_error < 0.9 * initial_error, curve.title

    models = training_run.models
    autoencoder_error = compute_squared_error(faces.images, models.autoencoder.reconstruct(faces.images))
    pca_error = compute_squared_error(faces.images, models.pca.reconstruct(faces.images))
    assert autoencoder_error < pca_error


def test_smoothing_tightens_clusters_relative_to_their_separation():
    def compute_relative_spread(cluster):
        return cluster.std(axis=0).sum() / cluster[:, 0].mean()

    codes = np.random.default_rng(0).normal(size=(400, 8))
    codes[:200, 0] += 3
    codes[200:, 0] -= 3
    smoothed_codes = run_to_completion(smooth_codes(codes, np.arange(len(codes))))
    assert compute_relative_spread(smoothed_codes[:200]) < 0.9 * compute_relative_spread(codes[:200])


def test_whitening_changes_the_codes_but_not_the_reconstructions():
    original = get_trained_models().autoencoder
    images = get_small_faces().images
    codes = original.encode(images)
    skewed_codes = codes.astype(float) * [3, 1] + 1
    whitened = EncoderDecoder.from_layers(whiten_code_layer(original.to_layers(), skewed_codes))
    assert np.abs(whitened.encode(images) - codes).max() > 0.1
    np.testing.assert_allclose(whitened.reconstruct(images), original.reconstruct(images), atol=1e-3)
