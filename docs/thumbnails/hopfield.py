"""Gallery thumbnails of the Hopfield presets."""

import numpy as np
from PySide6.QtGui import QImage

from engine.io.array_export import tile_images
from engine.scenes.hopfield.simulation import HopfieldSimulation
from gui import theme
from gui.widgets.images import create_intensity_image

# An example drawing, for the preset that starts with a blank canvas.
_HEART_PATTERN = (
    ".##.##.",
    "#..#..#",
    "#.....#",
    "#.....#",
    ".#...#.",
    "..#.#..",
    "...#...",
)


def render_thumbnail(preset_name: str, simulation: HopfieldSimulation) -> QImage:
    if preset_name == "hopfield-capacity":
        patterns = simulation.memories.patterns[:4].reshape(4, *simulation.shape)
        is_up = tile_images((patterns > 0).astype(np.float32), 2, 0) > 0
    elif preset_name == "hopfield-draw":
        characters = np.array([list(row) for row in _HEART_PATTERN])
        is_up = np.pad(characters == "#", 2)
    else:
        if preset_name == "hopfield-hebb":
            simulation.recall()
        is_up = simulation.network.state.reshape(simulation.shape) > 0
    return create_intensity_image(is_up, theme.current.spin_colormap)
