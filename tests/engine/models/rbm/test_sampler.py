"""Generating images, which must cover every mode of a model trained on a few."""

import numpy as np
import pytest

from engine.core.masks import create_half_mask
from engine.core.tasks import run_to_completion
from engine.models.rbm.completion import complete_images
from engine.models.rbm.model import RBMModel
from engine.models.rbm.sampler import RBMSampler
from tests.engine.models.rbm.factories import count_matching_frames, draw_three_faces, run_training


def test_frames_of_a_blank_model_are_distinct_and_reproducible():
    def sample_states():
        sampler = RBMSampler(RBMModel.create_blank((8, 8), 5), seed=3)
        states = []
        for _ in range(20):
            sampler.advance()
            states.append(sampler.display_chains.visible.states.tobytes())
        return states

    states = sample_states()
    assert len(set(states)) == 20
    assert sample_states() == states


@pytest.mark.parametrize("seed", range(10))
def test_each_of_three_training_faces_is_generated_and_completed(seed):
    faces = draw_three_faces(seed)
    rbm = run_training(faces, seed).rbm
    frames = run_to_completion(RBMSampler(rbm, seed).generate_frames(600))
    assert count_matching_frames(frames, faces).min() >= 0.15 * len(frames)

    completed = run_to_completion(complete_images(rbm, faces, create_half_mask(rbm.shape, "bottom"), seed))
    wrong_pixel_counts = ((completed > 0.5) != faces).sum(axis=(1, 2))
    assert wrong_pixel_counts.max() <= 2


def test_a_single_training_image_is_reproduced():
    face = draw_three_faces(seed=0)[:1]
    frames = run_to_completion(RBMSampler(run_training(face).rbm, seed=0).generate_frames(20))
    assert np.abs(frames - face).mean() < 0.01


def test_standard_gibbs_chains_reach_both_of_two_patterns():
    patterns = np.float32([[[1, 1, 1, 0, 0, 0]], [[0, 0, 0, 1, 1, 1]]])
    sampler = RBMSampler(run_training(patterns).rbm, seed=0, chain_count=200)
    for _ in range(30):
        sampler.advance(use_standard_gibbs=True)
    assert count_matching_frames(sampler.get_images(), patterns).min() > 40
