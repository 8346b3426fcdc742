"""Files of format 1 open whole, and a file whose members do not fit the format is refused."""

import io
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

from tests.golden import adapter
from tests.golden.commands import FIXTURES

SAVED_FILES = [
    *FIXTURES.glob("*.spindream"),
    *(FIXTURES.parents[1] / "engine/files/format-1").glob("*.spindream"),
]
each_saved_file = pytest.mark.parametrize(
    "path", sorted(SAVED_FILES), ids=lambda path: f"{path.parents[1].name}/{path.stem}"
)


def read_members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_members(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, contents in members.items():
            archive.writestr(name, contents)


def assert_keeps_values(actual, expected, location):
    """`actual` may have more keys, which later versions add with a default."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_keeps_values(actual[key], value, f"{location}.{key}")
    else:
        assert actual == expected, location


@each_saved_file
def test_opening_and_saving_keeps_every_key_and_array(path, tmp_path):
    adapter.copy_scene(path, tmp_path / "copy.spindream")
    expected, actual = read_members(path), read_members(tmp_path / "copy.spindream")
    assert_keeps_values(json.loads(actual.pop("scene.json")), json.loads(expected.pop("scene.json")), "scene")
    assert actual.keys() == expected.keys()
    for name in expected:
        arrays = [np.load(io.BytesIO(members[name])) for members in (actual, expected)]
        np.testing.assert_array_equal(*arrays, err_msg=name, strict=True)


@each_saved_file
def test_renamed_member_is_refused(path, tmp_path):
    members = read_members(path)
    for name in members.keys() - {"scene.json"}:
        renamed = {
            key.replace(".npy", "_renamed.npy") if key == name else key: data for key, data in members.items()
        }
        write_members(tmp_path / "renamed.spindream", renamed)
        with pytest.raises(ValueError, match=name.removesuffix(".npy")):
            adapter.copy_scene(tmp_path / "renamed.spindream", tmp_path / "copy.spindream")


@pytest.mark.parametrize(
    ("file_name", "member"),
    [
        ("rbm-training", "trainer_velocity"),
        ("deep-layer", "trainer_chains"),
        ("deep-gather", "trainer_targets"),
    ],
)
def test_incomplete_optimizer_state_is_refused(file_name, member, tmp_path):
    members = read_members(FIXTURES / f"{file_name}.spindream")
    del members[f"{member}.npy"]
    write_members(tmp_path / "incomplete.spindream", members)
    with pytest.raises(ValueError, match=f"{member}.npy is missing"):
        adapter.copy_scene(tmp_path / "incomplete.spindream", tmp_path / "copy.spindream")


def test_renamed_step_counter_is_refused(tmp_path):
    members = read_members(FIXTURES / "rbm-training.spindream")
    members["scene.json"] = members["scene.json"].replace(b'"wanderer"', b'"exploration"')
    write_members(tmp_path / "renamed.spindream", members)
    with pytest.raises(ValueError, match="exploration"):
        adapter.copy_scene(tmp_path / "renamed.spindream", tmp_path / "copy.spindream")


def test_lesson_progress_is_restored(home):
    shutil.copytree(FIXTURES / "home", Path(home))
    current_step, solved_keys, arrays = adapter.load_lesson_step("magnets", 0)
    assert current_step == "Energy"
    assert solved_keys == {"b784a2b63e919fc0"}
    assert arrays["weights"][0] == -7.5
