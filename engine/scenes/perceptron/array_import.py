"""Rebuilds a perceptron from the arrays that `export` writes."""

from pathlib import Path

import numpy as np

from engine.io.archive import Archive
from engine.runtime.simulation import Simulation
from engine.scenes.perceptron.spec import BUILDERS


def build_from_arrays(archive: Archive, seed: int) -> Simulation:
    weights = archive.get_array("weights", np.float64, None, 2)
    thresholds = archive.get_array("thresholds", np.float64, len(weights))
    neurons = np.column_stack([weights, thresholds]).tolist()  # the output neuron is last
    table = {
        "kind": "perceptron",
        "gate": archive.get_array("wanted", np.int64, 4).tolist(),
        "neuron": neurons[-1] if neurons else [],
        "hidden": neurons[:-1] or None,
    }
    return BUILDERS["perceptron"](table, seed, Path())
