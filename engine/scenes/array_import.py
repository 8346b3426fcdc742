"""Recognizes the `.npz` that `export` writes for a model that is not a plain graph, and rebuilds the model."""

import os
import zipfile
from pathlib import Path
from pkgutil import resolve_name

from engine.core.errors import error_context
from engine.io.archive import Archive
from engine.io.arrays import read_npz
from engine.io.file_reader import read_bytes
from engine.runtime.simulation import Simulation

# The members that identify each kind of export, and its function of (archive, seed) under `engine.scenes`.
_BUILDER_NAMES = {
    ("lattice", "size", "periodic"): "ising.spec:restore_exported_lattice",
    ("weights", "visible_bias", "hidden_bias"): "rbm.array_import:build_from_arrays",
    ("stack_1_weights",): "dbn.array_import:build_from_arrays",
    ("shape", "noise"): "dbn.array_import:build_from_arrays",  # with no layers yet
    ("weights", "thresholds", "wanted"): "perceptron.array_import:build_from_arrays",
    ("surface", "heights"): "landscape.array_import:build_from_arrays",
    ("weights_1", "activations", "examples"): "playground.array_import:build_from_arrays",
}


def import_arrays(path: Path, seed: int) -> Simulation | None:
    """Return the model without its training history or images, or None if `path` is not such a file."""
    member_names = _list_member_names(path)
    for required_names, builder_name in _BUILDER_NAMES.items():
        if member_names.issuperset(required_names):
            archive = Archive({}, read_npz(read_bytes(path), str(path)))
            with error_context(path):
                return resolve_name(f"engine.scenes.{builder_name}")(archive, seed)
    return None


def _list_member_names(path: Path) -> set[str]:
    """Return the names of an `.npz` file's arrays, or an empty set for any other path."""
    if not os.path.isfile(path):  # noqa: PTH113 (never raises)
        return set()
    try:
        with zipfile.ZipFile(path) as zip_file:
            return {name.removesuffix(".npy") for name in zip_file.namelist()}
    except OSError, ValueError, NotImplementedError, zipfile.BadZipFile:
        return set()
