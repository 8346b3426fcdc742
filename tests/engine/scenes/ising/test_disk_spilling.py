"""Large arrays in the undo history, in autosave copies and in exports are kept in temporary files."""

import copy
import tempfile

import numpy as np
import pytest

from engine.core import disk_arrays
from engine.core.masks import Stroke
from engine.io.archive import read_archive, write_archive
from engine.io.array_export import write_arrays
from engine.models.ising.layouts import LatticeLayout
from engine.models.ising.model import SpinNetwork, WeightPattern
from engine.runtime.history import History
from engine.scenes.files import copy_archive
from engine.scenes.ising.edits import FillWeights, PaintWeights, ResetChain
from engine.scenes.ising.simulation import IsingSimulation
from engine.scenes.ising.topology_edits import ResizeLattice


@pytest.fixture
def simulation():
    layout = LatticeLayout(9, 8, periodic=True)
    weights = WeightPattern.GAUSSIAN.generate_weights(layout.weight_count, seed=1)
    return IsingSimulation.from_network(SpinNetwork.from_weights(layout, weights), temperature=1, seed=0)


def enable_spilling_of_all_arrays(monkeypatch):
    monkeypatch.setattr(disk_arrays, "MIN_SPILLED_BYTES", 1)
    monkeypatch.setattr(disk_arrays, "_CHUNK_BYTES", 1)


@pytest.mark.parametrize("directory_exists", [True, False])
def test_undo_restores_spilled_weights(simulation, directory_exists, monkeypatch, tmp_path):
    enable_spilling_of_all_arrays(monkeypatch)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path if directory_exists else tmp_path / "missing"))
    is_memory_mapped = disk_arrays.spill_to_disk(np.ones(3)).base is not None
    assert is_memory_mapped == directory_exists

    history = History(simulation)
    previous_weights = []
    for edit in (
        PaintWeights(Stroke((1, 1), (6, 5), 2), weight=3),
        ResizeLattice(12, 5, periodic=False),
        FillWeights(WeightPattern.PLUS_MINUS, scale=2, seed=0),
        ResetChain(),
    ):
        previous_weights.append(simulation.network.weights.copy())
        history.apply(edit)
    assert not list(tmp_path.iterdir()), "a temporary file has a name, and would outlive a crash"

    for expected_weights in reversed(previous_weights):
        history.undo()
        simulation.advance(2)
        np.testing.assert_array_equal(simulation.network.weights, expected_weights)
        sampler_energy, _ = simulation.observables
        assert sampler_energy == pytest.approx(simulation.network.compute_energy(), abs=1e-3)


def test_spilled_archive_is_saved_completely(simulation, monkeypatch, tmp_path):
    expected = copy_archive(simulation.to_archive())
    enable_spilling_of_all_arrays(monkeypatch)
    spilled = copy_archive(simulation.to_archive())
    FillWeights(WeightPattern.EQUAL, scale=2, seed=0).apply(simulation)

    path = tmp_path / "scene.spindream"
    for _ in range(2):  # the first write releases the mapped pages, and the second must read them again
        write_archive(path, spilled)
        np.testing.assert_equal(read_archive(path).arrays, expected.arrays)


def test_spilled_bonds_are_exported_completely(simulation, monkeypatch, tmp_path):
    ResizeLattice(9, 8, periodic=False).apply(simulation)  # some weights then belong to no bond
    expected = copy.deepcopy(simulation.export_arrays())
    enable_spilling_of_all_arrays(monkeypatch)

    path = tmp_path / "arrays.npz"
    write_arrays(path, simulation.export_arrays())

    with np.load(path) as actual:
        np.testing.assert_equal(dict(actual), expected)
