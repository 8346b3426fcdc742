"""The generator of the built-in `faces` dataset."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from engine.io.datasets.faces import generate_faces


@pytest.fixture(scope="module")
def training_set():
    return generate_faces(1500, seed=0)


@pytest.fixture(scope="module")
def validation_set():
    return generate_faces(300, seed=1)


def test_smaller_dataset_is_prefix_of_larger_one(training_set):
    np.testing.assert_array_equal(generate_faces(10, seed=0).images, training_set.images[:10])


def test_faces_are_distinct(training_set, validation_set):
    images = [*training_set.images, *validation_set.images]

    assert len({image.tobytes() for image in images}) == len(images)


@pytest.mark.parametrize("rows", [slice(0, 16), slice(16, 32)], ids=["top", "bottom"])
def test_mood_is_predictable_from_either_half(training_set, validation_set, rows):
    def get_features(dataset):
        return dataset.images[:, rows].reshape(len(dataset.images), -1)

    classifier = LogisticRegression().fit(get_features(training_set), training_set.labels)

    assert classifier.score(get_features(validation_set), validation_set.labels) > 0.95
