"""The gallery thumbnail of the Necker cube preset."""

import numpy as np
from PySide6.QtGui import QImage

from engine.models.necker.model import CORNER_COUNT
from engine.scenes.necker.simulation import NeckerSimulation
from gui.workspaces.necker.cube import CubeView


def render_thumbnail(preset_name: str, simulation: NeckerSimulation) -> QImage:
    """Render the cube with all the units of the first interpretation on, and those of the second off."""
    simulation.network.state[:] = np.arange(2 * CORNER_COUNT) < CORNER_COUNT
    snapshot = simulation.create_snapshot()
    view = CubeView()
    view.setStyleSheet("background: white")
    view.resize(264, 264)
    view.show_cube(snapshot.corner_nearness, snapshot.clamped_corners, snapshot.percept)
    return view.grab().toImage()
