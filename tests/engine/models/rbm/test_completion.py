"""Completing images from their known pixels."""

import numpy as np
import pytest

from engine.core.masks import create_half_mask
from engine.core.tasks import run_to_completion
from engine.io.datasets.faces import generate_faces
from engine.models.rbm.completion import complete_images
from tests.engine.models.rbm.factories import create_two_pixel_rbm
from tests.support.reference_models import load_preset


def test_completion_matches_the_exact_conditional_probability():
    images = np.tile(np.float32([[1, 0]]), (100, 1, 1))
    known_mask = np.array([[True, False]])
    completed = run_to_completion(complete_images(create_two_pixel_rbm(), images, known_mask, seed=0))
    assert (completed[:, 0, 0] == 1).all()
    assert completed[:, 0, 1].mean() == pytest.approx(0.606776, abs=0.002)


def test_completion_ignores_the_values_of_unknown_pixels():
    rbm = load_preset("trained-faces").rbm
    faces = generate_faces(2, 2).images
    known_mask = create_half_mask(rbm.shape, "left")
    from_whole_faces = run_to_completion(complete_images(rbm, faces, known_mask, seed=0))
    from_masked_faces = run_to_completion(complete_images(rbm, faces * known_mask, known_mask, seed=0))
    np.testing.assert_array_equal(from_whole_faces, from_masked_faces)
