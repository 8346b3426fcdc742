"""The RBM presets do what they claim."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsRegressor

from engine.core.masks import Stroke, create_half_mask
from engine.core.tasks import run_to_completion
from engine.io.datasets.faces import generate_faces
from engine.io.datasets.loading import load_dataset
from engine.io.datasets.options import ReadOptions
from engine.models.rbm.completion import complete_images
from engine.models.rbm.diagnostics import CurveColumn
from engine.scenes.rbm.edits.inputs import AddNoise, SwitchMode
from engine.scenes.rbm.edits.parameters import PaintUnitWeights
from engine.scenes.rbm.state import RBMMode
from tests.engine.models.rbm.factories import count_matching_frames, run_training
from tests.support.reference_models import load_preset, train_rbm


def sample_visible_states(simulation, frame_count):
    """Return which pixels are on in each frame, shape (frame_count, visible_count)."""
    frames = []
    for _ in range(frame_count):
        simulation.advance(1)
        frames.append(simulation.create_snapshot().visible_states.ravel() > 0)
    return np.array(frames)


def flatten(images):
    return images.reshape(len(images), -1)


def compute_mean_squared_error(actual, expected):
    return np.mean((actual - expected) ** 2)


def test_wired_face_generates_faces_and_loses_the_nose_when_its_weights_are_erased():
    simulation = load_preset("wired-face")
    feature_masks = simulation.rbm.weights.T > 0
    frames = sample_visible_states(simulation, 3000)
    has_eyes, has_nose, has_mouth, has_smile, has_frown = (
        frames[:, mask].all(axis=1) for mask in feature_masks
    )
    assert (has_eyes & has_nose & has_mouth).mean() > 0.8
    assert frames[:, ~feature_masks.any(axis=0)].mean() < 0.02
    assert (has_smile & ~has_frown).mean() > 0.15
    assert (has_frown & ~has_smile).mean() > 0.15
    assert (has_smile & has_frown).mean() < 0.05

    nose_index = 1
    PaintUnitWeights(nose_index, Stroke((5.5, 5.5), (5.5, 5.5), 1), weight=0).apply(simulation)
    assert sample_visible_states(simulation, 300)[:, feature_masks[nose_index]].mean() < 0.02


def test_stripes_generates_both_patterns():
    frames = sample_visible_states(load_preset("stripes"), 3000)
    for pattern in ([1, 0, 1, 0], [0, 1, 0, 1]):
        assert (frames == pattern).all(axis=1).mean() > 0.2


def test_one_image_is_learned_by_the_weights_unless_training_is_centered():
    simulation = train_rbm(load_preset("one-image"))
    images = simulation.training_set.images
    assert np.corrcoef(simulation.rbm.weights[:, 0], images.ravel())[0, 1] > 0.9
    assert not simulation.rbm.visible_bias.any()
    curve = simulation.training_run.curve.points
    for column in (CurveColumn.LOG_ODDS, CurveColumn.LOG_LIKELIHOOD):
        assert curve[-1, column] > curve[0, column] + 100

    centered_rbm = run_training(images, hidden_count=1).rbm
    assert np.abs(centered_rbm.weights).max() < 0.2


@pytest.mark.parametrize("seed", range(3))
def test_three_images_share_weights_for_common_pixels_and_are_all_generated(seed):
    simulation = train_rbm(load_preset("three-images", seed))
    images = simulation.training_set.images
    weights = simulation.rbm.weights
    is_always_on = images.all(axis=0).ravel()
    is_always_off = ~images.any(axis=0).ravel()
    assert weights[is_always_on].min() > 0
    assert weights[is_always_off].max() < 0
    frames = run_to_completion(simulation.sampler.generate_frames(600))
    assert count_matching_frames(frames, images).min() >= 60


@pytest.fixture(scope="module")
def training_faces():
    """The images that the weights of "trained-faces" were trained on."""
    return generate_faces(6000, 0)


def test_trained_faces_generates_every_mood(training_faces):
    classifier = LogisticRegression().fit(flatten(training_faces.images), training_faces.labels)
    frames = run_to_completion(load_preset("trained-faces").sampler.generate_frames(600))
    predicted_moods = classifier.predict(flatten(frames))
    for mood in training_faces.classes:
        assert np.count_nonzero(predicted_moods == mood) > 90, mood


def test_trained_faces_completes_unseen_faces_better_than_nearest_neighbors(training_faces):
    rbm = load_preset("trained-faces").rbm
    test_images = generate_faces(300, 2).images
    known_mask = create_half_mask(rbm.shape, "bottom")
    completed = run_to_completion(complete_images(rbm, test_images, known_mask, seed=0, thread_count=2))
    np.testing.assert_array_equal(completed[:, known_mask], test_images[:, known_mask])

    baseline = KNeighborsRegressor(20).fit(
        training_faces.images[:, known_mask], training_faces.images[:, ~known_mask]
    )
    expected = test_images[:, ~known_mask]
    baseline_error = compute_mean_squared_error(baseline.predict(test_images[:, known_mask]), expected)
    assert compute_mean_squared_error(completed[:, ~known_mask], expected) < baseline_error


def test_trained_digits_completes_unseen_digits(shared_data):
    rbm = load_preset("trained-digits").rbm
    options = ReadOptions(count=100, threshold=0.5)
    digits = load_dataset(shared_data / "mnist/t10k-images-idx3-ubyte.gz", options).images
    known_mask = create_half_mask(rbm.shape, "bottom")
    completed = run_to_completion(complete_images(rbm, digits, known_mask, seed=0, thread_count=2))
    assert compute_mean_squared_error(completed[:, ~known_mask], digits[:, ~known_mask]) < 0.062


@pytest.mark.parametrize("preset_name", ["trained-faces", "trained-digits", "trained-portraits"])
def test_trained_models_remove_noise(preset_name):
    simulation = load_preset(preset_name)
    simulation.advance(20)
    SwitchMode(RBMMode.COMPLETE).apply(simulation)
    clean_image = simulation.canvas
    AddNoise().apply(simulation)
    simulation.advance(30)
    denoised_error = compute_mean_squared_error(simulation.create_snapshot().completion.mean, clean_image)
    assert denoised_error < 0.4 * compute_mean_squared_error(simulation.canvas, clean_image)
