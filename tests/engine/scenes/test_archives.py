"""Saving and loading `.spindream` archives, for every kind of scene."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.core.errors import InputError
from engine.io.archive import read_archive, write_archive
from engine.models.ising.samplers import SamplerKind
from engine.scenes.files import build_scene, load_scene, save_scene
from engine.scenes.presets import PRESET_NAMES, find_scene, list_presets
from engine.scenes.rbm.edits.inputs import SwitchMode
from engine.scenes.rbm.edits.model import Train
from engine.scenes.rbm.state import RBMMode
from engine.scenes.registry import SIMULATION_KINDS
from tests.support.corruption import corrupt_bytes, kill_while_saving, load_and_run_scene

FORMAT_1_DIRECTORY = Path(__file__).parents[1] / "files" / "format-1"
FORMAT_1_PATHS = sorted(FORMAT_1_DIRECTORY.glob("*.spindream"))
FIRST_PRESET_OF_EACH_KIND = list({preset.kind: preset.name for preset in reversed(list_presets())}.values())


def save_and_load(scene, directory):
    save_scene(directory / "saved.spindream", scene)
    return load_scene(directory / "saved.spindream")


def assert_saving_preserves_run(original, directory):
    """Check that 10 steps, saving, loading and 10 more steps equal 20 steps."""
    original.simulation.advance(10 + original.simulation.min_step)
    restored = save_and_load(original, directory)
    assert restored.presentation == original.presentation
    original.simulation.advance(10)
    restored.simulation.advance(10)

    expected = original.simulation.to_archive()
    actual = restored.simulation.to_archive()
    assert actual.metadata | {"seconds": 0} == expected.metadata | {"seconds": 0}
    assert actual.arrays.keys() == expected.arrays.keys()
    for name, array in expected.arrays.items():
        if not name.startswith("curve"):  # which points are plotted depends on the slicing
            np.testing.assert_array_equal(actual.arrays[name], array, name)


@pytest.mark.parametrize("preset_name", PRESET_NAMES)
def test_saving_preserves_run_of_preset(preset_name, tmp_path):
    assert_saving_preserves_run(load_scene(find_scene(preset_name), 3), tmp_path)


def test_saving_preserves_tempering_replicas(tmp_path):
    scene = load_scene(find_scene("mixed-weights"), 3)
    scene.simulation.sampler_kind = SamplerKind.TEMPERING
    assert_saving_preserves_run(scene, tmp_path)


def test_saving_preserves_completion_chains(tmp_path):
    scene = load_scene(find_scene("trained-faces"), 3)
    SwitchMode(RBMMode.COMPLETE).apply(scene.simulation)
    assert_saving_preserves_run(scene, tmp_path)


@pytest.mark.parametrize("preset_name", FIRST_PRESET_OF_EACH_KIND)
@settings(max_examples=3)
@given(seed=st.integers(0, 2**31 - 1), steps_before=st.integers(0, 5), steps_after=st.integers(1, 5))
def test_saving_at_any_step_preserves_run(tmp_path_factory, preset_name, seed, steps_before, steps_after):
    original = load_scene(find_scene(preset_name), seed)
    original.simulation.advance(steps_before + original.simulation.min_step)
    restored = save_and_load(original, tmp_path_factory.getbasetemp())
    original.simulation.advance(steps_after)
    restored.simulation.advance(steps_after)
    np.testing.assert_equal(restored.simulation.export_arrays(), original.simulation.export_arrays())


@pytest.mark.parametrize("training", [{}, {"method": "pcd", "momentum": 0.5, "batch": 2}])
def test_saving_preserves_rbm_training(training, tmp_path):
    model_table = {"kind": "rbm", "size": [8, 8], "data": "faces", "data_count": 7, "training": training}
    original = build_scene({"model": model_table}, tmp_path)
    Train().apply(original.simulation)
    original.simulation.training_run.train_slice(max_updates=9)
    restored = save_and_load(original, tmp_path)
    Train().apply(restored.simulation)
    for scene in (original, restored):
        while scene.simulation.training_run.trainer:
            scene.simulation.training_run.train_slice()
    np.testing.assert_array_equal(restored.simulation.rbm.weights, original.simulation.rbm.weights)


def test_every_kind_has_format_1_file():
    assert {load_scene(path).simulation.kind for path in FORMAT_1_PATHS} == set(SIMULATION_KINDS)


def test_format_1_lattice_loads():
    simulation = load_scene(FORMAT_1_DIRECTORY / "lattice.spindream").simulation
    assert simulation.network.weights[:2].tolist() == [999, -0.0001]
    assert simulation.network.clamped.sum() == 1
    assert simulation.sweep_count == 10


def test_format_1_network_loads():
    simulation = load_scene(FORMAT_1_DIRECTORY / "network.spindream").simulation
    assert simulation.network.layout.names == ("A", "B", "C")
    assert simulation.sampler_kind is SamplerKind.TEMPERING
    assert simulation.best[0] == -149


def test_format_1_rbm_loads():
    simulation = load_scene(FORMAT_1_DIRECTORY / "rbm.spindream").simulation
    assert simulation.training_set.labels.tolist() == ["happy", "sad", "surprised"]
    assert simulation.rbm.hidden_count == 12
    assert simulation.training_run.progress.update_count == 20
    assert simulation.training_run.is_unfinished
    assert not simulation.trains_from_scratch


def test_newer_format_is_refused(tmp_path):
    archive = read_archive(FORMAT_1_PATHS[0])
    archive.metadata["format"] = 2
    write_archive(tmp_path / "newer.spindream", archive)
    with pytest.raises(InputError, match="format 2 is newer than this Spindream reads"):
        load_scene(tmp_path / "newer.spindream")


@pytest.mark.parametrize(
    "original_path",
    [*FORMAT_1_PATHS, *map(find_scene, FIRST_PRESET_OF_EACH_KIND)],
    ids=lambda path: path.name,
)
def test_file_with_corrupted_bytes_runs_or_is_refused_by_name(original_path, tmp_path):
    path = tmp_path / original_path.name
    error_messages = []
    for seed in range(12):
        path.write_bytes(corrupt_bytes(original_path.read_bytes(), seed))
        try:
            load_and_run_scene(path)
        except InputError as error:
            error_messages.append(str(error))
    assert error_messages
    assert all(message.startswith(str(path)) for message in error_messages)


def corrupt_metadata(content, data):
    metadata = json.loads(content)
    key = data.draw(st.sampled_from(sorted(metadata["state"])))
    metadata["state"][key] = data.draw(st.sampled_from([None, -1, 0, 10**9, "x", [], {}]))
    return json.dumps(metadata)


def corrupt_array(content, data):
    array = np.load(io.BytesIO(content))
    variants = [
        array[1:],
        array[None],
        array.astype(str),
        np.full_like(array, 99),
        np.full(array.shape, np.nan),
    ]
    stream = io.BytesIO()
    np.save(stream, data.draw(st.sampled_from(variants)))
    return stream.getvalue()


@settings(max_examples=150)
@given(st.sampled_from(["lattice", "network", "rbm"]), st.data())
def test_archive_with_corrupted_member_runs_or_is_refused_by_name(tmp_path_factory, archive_name, data):
    with zipfile.ZipFile(FORMAT_1_DIRECTORY / f"{archive_name}.spindream") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    member_name = data.draw(st.just("scene.json") | st.sampled_from(sorted(members)))
    if member_name == "scene.json":
        members[member_name] = corrupt_metadata(members[member_name], data)
    elif data.draw(st.booleans()):
        members[member_name] = corrupt_array(members[member_name], data)
    else:
        del members[member_name]
    path = tmp_path_factory.getbasetemp() / "corrupted.spindream"
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)

    try:
        simulation = load_scene(path).simulation
    except InputError as error:
        assert "corrupted.spindream" in str(error)
    else:
        simulation.advance(2)
        assert simulation.create_snapshot().temperature >= 0


def test_kill_during_saving_leaves_intact_file(tmp_path):
    assert kill_while_saving(tmp_path, 2)["whole"] == 2
