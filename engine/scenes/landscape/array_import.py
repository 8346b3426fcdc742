"""Rebuilds a loss landscape from the arrays that `export` writes."""

from pathlib import Path

import numpy as np

from engine.io.archive import Archive
from engine.runtime.simulation import Simulation
from engine.scenes.landscape.spec import BUILDERS


def build_from_arrays(archive: Archive, seed: int) -> Simulation:
    table = {"kind": "landscape", "surface": archive.get_array("surface", np.str_).item()}
    return BUILDERS["landscape"](table, seed, Path())
