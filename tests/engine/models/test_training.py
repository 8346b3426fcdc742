"""The parts that all training runs share."""

import numpy as np
import pytest

from engine.core.errors import InputError
from engine.io.datasets.dataset import ImageDataset
from engine.models.rbm.model import RBMModel
from engine.models.rbm.training_run import RBMTrainingRun
from engine.models.training import copy_optimizer_state, resolve_validation_count


def test_training_set_is_recognized_after_relabeling_but_not_after_editing_an_image():
    training_set = ImageDataset(np.zeros((3, 2, 2), np.float32))
    training_run = RBMTrainingRun(RBMModel.create_blank(training_set.shape, 1))
    assert not training_run.is_trained_on(training_set)

    training_run.mark_trained_on(training_set)
    assert training_run.is_trained_on(training_set)
    assert training_run.is_trained_on(training_set.with_label(0, "first"))
    assert not training_run.is_trained_on(training_set.with_image(0, np.ones((2, 2))))


def test_copying_optimizer_state_skips_missing_and_resized_arrays():
    source = {"matching": np.ones(2), "resized": np.ones(3)}
    target = {"matching": np.zeros(2), "resized": np.zeros(2), "missing": np.zeros(2)}
    copy_optimizer_state(source, target)
    np.testing.assert_equal(target, {"matching": np.ones(2), "resized": np.zeros(2), "missing": np.zeros(2)})


@pytest.mark.parametrize(("image_count", "expected"), [(999, 0), (1000, 50), (60_000, 500)])
def test_default_validation_count(image_count, expected):
    assert resolve_validation_count(None, image_count) == expected


def test_validation_count_must_leave_a_training_image():
    assert resolve_validation_count(9, image_count=10) == 9
    with pytest.raises(InputError, match="held_out: holding out 10 of 10"):
        resolve_validation_count(10, image_count=10)
