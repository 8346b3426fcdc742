"""The pretrained deep networks do what their presets claim."""

from functools import cache

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from engine.api.inference import impute_images
from engine.core.masks import create_half_mask
from engine.core.tasks import run_to_completion
from engine.io.datasets.faces import generate_faces
from engine.models.dbn.augmentation import corrupt_images
from engine.models.dbn.few_shot import CodeMetric, NearestCentroidClassifier
from engine.models.dbn.model_set import ModelVariant
from engine.scenes import presets
from engine.scenes.dbn.edits.inputs import UpdateInput
from tests.support import sketches
from tests.support.reference_models import load_preset

load_shared_preset = cache(load_preset)  # for the tests that do not change the scene


def predict_labels(models, images):
    probabilities = models.predict_proba(models.normalize_images(images), ModelVariant.CLASSIFIER)
    return np.array(models.classes[ModelVariant.CLASSIFIER])[probabilities.argmax(axis=1)]


def make_strokes(label, rng):
    if label.isdigit():
        return sketches.make_digit_strokes(int(label), rng)
    return sketches.make_face_strokes(label, rng)


def test_weight_files_total_less_than_25_megabytes():
    total_bytes = sum(path.stat().st_size for path in (presets.PRESET_DIRECTORY / "weights").iterdir())
    assert total_bytes < 25e6


@pytest.mark.parametrize(("noise", "min_accuracy"), [(0, 0.98), (0.1, 0.9)])
def test_classifier_generalizes_to_unseen_faces(noise, min_accuracy):
    simulation = load_shared_preset("face-stack")
    faces = simulation.training_set  # the preset's images are not those that the weights were trained on
    noisy_images = corrupt_images(faces.images, noise, occlusion=0, seed=1)
    assert np.mean(predict_labels(simulation.models, noisy_images) == faces.labels) >= min_accuracy


@pytest.mark.parametrize(("scale", "line_width"), [(1, 8), (0.4, 2)])
@pytest.mark.parametrize("preset_name", ["face-stack", "digit-stack"])
def test_classifier_handles_sketches_of_any_size_position_and_line_width(preset_name, scale, line_width):
    models = load_shared_preset(preset_name).models
    rng = np.random.default_rng(0)
    labels = np.resize(models.classes[ModelVariant.CLASSIFIER], 60)
    drawings = [make_strokes(label, rng) for label in labels]
    images = [
        sketches.render_strokes(
            sketches.scale_and_shift_strokes(strokes, scale, rng), 4 * models.shape[0], line_width
        )
        for strokes in drawings
    ]
    assert np.mean(predict_labels(models, np.array(images)) == labels) >= 0.9


def test_five_shot_classification_is_better_from_codes_than_from_pixels():
    simulation = load_shared_preset("name-the-moods")
    models = simulation.models
    faces = simulation.training_set
    support_set = faces.select(np.arange(15))
    test_set = faces.select(np.arange(15, len(faces)))

    code_classifier = models.fit_few_shot_classifier(support_set, ModelVariant.STACK)
    code_predictions = code_classifier.predict(models.stack_network.encode(test_set.images))
    pixel_classifier = NearestCentroidClassifier.fit(
        support_set.images.reshape(len(support_set), -1),
        support_set.labels,
        CodeMetric.create_isotropic(faces.mean_image),
    )
    pixel_predictions = pixel_classifier.predict(test_set.images.reshape(len(test_set), -1))
    assert np.mean(code_predictions == test_set.labels) > np.mean(pixel_predictions == test_set.labels) + 0.1


def test_samples_follow_the_clamped_label_unless_top_units_are_independent():
    simulation = load_preset("face-stack")
    faces = generate_faces(1500, 2)
    classifier = LogisticRegression(max_iter=60, tol=0.01).fit(
        faces.images.reshape(len(faces), -1), faces.labels
    )

    def measure_label_agreement():
        agreements = []
        for mood in sketches.MOODS:
            frames = run_to_completion(simulation.generate_frames(100, mood))
            agreements.append(classifier.predict(frames.reshape(len(frames), -1)) == mood)
        return np.mean(agreements)

    assert measure_label_agreement() > 0.8
    UpdateInput(sample_independently=True).apply(simulation)
    assert measure_label_agreement() < 0.5


def test_scribbles_houses_and_jumbled_faces_score_as_anomalies():
    simulation = load_shared_preset("face-stack")
    models = simulation.models
    rng = np.random.default_rng(0)
    generators = (
        sketches.make_scribble_strokes,
        sketches.make_house_strokes,
        sketches.make_jumbled_face_strokes,
    )
    anomalies = [generate(rng) for generate in generators for _ in range(15)]
    drawn_faces = [sketches.make_face_strokes(mood, rng) for mood in sketches.MOODS * 8]
    drawings = np.array([sketches.render_strokes(strokes) for strokes in anomalies + drawn_faces])
    images = np.concatenate([models.normalize_images(drawings), simulation.training_set.images[:24]])

    is_anomaly = np.arange(len(images)) < len(anomalies)
    assert roc_auc_score(is_anomaly, models.compute_anomaly_scores(images, ModelVariant.STACK)) > 0.95


def test_imputation_beats_the_mean_face_and_keeps_the_known_pixels():
    simulation = load_shared_preset("face-stack")
    models = simulation.models
    images = simulation.training_set.images[:60]
    known_mask = create_half_mask(models.shape, "bottom")
    imputed_images = run_to_completion(impute_images(models, images, known_mask, thread_count=1))
    np.testing.assert_array_equal(imputed_images[:, known_mask], images[:, known_mask])

    imputation_error = np.mean((imputed_images - images)[:, ~known_mask] ** 2)
    mean_face_error = np.mean((models.mean_image - images)[:, ~known_mask] ** 2)
    assert imputation_error < 0.85 * mean_face_error
