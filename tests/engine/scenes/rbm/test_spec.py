"""The `data` key of an RBM's TOML scene."""

from pathlib import Path

import numpy as np
import pytest

from engine.core.errors import InputError
from engine.scenes.files import load_scene
from engine.scenes.rbm.spec import build_simulation

SAVED_SCENE_DIRECTORY = Path(__file__).parents[2] / "files" / "format-1"


@pytest.mark.parametrize("file_name", ["rbm.spindream", "deep.spindream"])
def test_data_may_name_the_training_set_of_a_saved_scene(file_name):
    expected = load_scene(SAVED_SCENE_DIRECTORY / file_name).simulation.training_set
    height, width = expected.shape
    table = {"kind": "rbm", "size": [width, height], "data": file_name}
    actual = build_simulation(table, 0, SAVED_SCENE_DIRECTORY).training_set
    np.testing.assert_array_equal(actual.images, expected.images)
    np.testing.assert_array_equal(actual.filled_labels, expected.filled_labels)


def test_data_rejects_a_saved_scene_without_a_training_set():
    with pytest.raises(InputError, match=r"model\.data: perceptron\.spindream: holds another kind of scene"):
        build_simulation({"kind": "rbm", "data": "perceptron.spindream"}, 0, SAVED_SCENE_DIRECTORY)
