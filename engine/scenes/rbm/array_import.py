"""Rebuilds an RBM from the arrays that `export` writes."""

import numpy as np

from engine.core.errors import InputError
from engine.core.schema import validate_number
from engine.io.archive import Archive
from engine.io.datasets.dataset import ImageDataset
from engine.scenes.rbm.model_serialization import read_column_names, read_rbm
from engine.scenes.rbm.simulation import RBMSimulation
from engine.scenes.rbm.state import RBMMode

_MAX_FLOAT32_MAGNITUDE = 1e30


def build_from_arrays(archive: Archive, seed: int) -> RBMSimulation:
    visible_std = read_visible_std(archive) if "noise" in archive.arrays else 0.0
    for name in ("weights", "visible_bias", "hidden_bias"):
        array = archive.arrays[name]
        if array.dtype == np.float64:  # as a script that edited the array would save it
            clipped_array = array.clip(-_MAX_FLOAT32_MAGNITUDE, _MAX_FLOAT32_MAGNITUDE)
            archive.arrays[name] = clipped_array.astype(np.float32)
    visible_count = archive.arrays["visible_bias"].size
    shape = read_image_shape(archive) if "shape" in archive.arrays else (1, visible_count)
    rbm = read_rbm(archive, shape, visible_std, None)
    rbm.column_names = read_column_names(archive, shape)
    simulation = RBMSimulation(rbm, ImageDataset.create_empty(shape), seed)
    simulation.mode = RBMMode.GENERATE
    return simulation


def read_visible_std(archive: Archive) -> float:
    return validate_number(float(archive.get_array("noise", np.float64)), "noise", minimum=0)


def read_image_shape(archive: Archive) -> tuple[int, int]:
    height, width = archive.get_array("shape", np.int64, 2).tolist()
    if min(height, width) < 1:
        raise InputError(f"shape.npy: {height} x {width} is not an image's height and width")
    return height, width
