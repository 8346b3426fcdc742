"""Gallery thumbnails of the loss landscape presets."""

from PySide6.QtCore import QRect
from PySide6.QtGui import QImage

from engine.scenes.landscape.simulation import LandscapeSimulation
from engine.scenes.landscape.snapshot import LandscapeView
from gui.workspaces.landscape.viewport import LandscapeMap

# In pixels.
_VIEW_SIZE = (440, 270)
_CROP_TOP = 32
_CROP_SIDE = 176


def render_thumbnail(preset_name: str, simulation: LandscapeSimulation) -> QImage:
    """Render a square part of the height map, with the trajectories of the first steps."""
    is_diverging = preset_name == "too-fast"
    step_count = 3 if is_diverging else 60
    left_coordinate = -2 if is_diverging else -3.9

    view = LandscapeMap()
    view.resize(*_VIEW_SIZE)
    simulation.set_view(LandscapeView(view.pixel_size))
    simulation.advance(step_count)
    view.show_snapshot(simulation.create_snapshot())
    crop_left = round(view.map_to_point(left_coordinate, 0).x())
    return view.grab(QRect(crop_left, _CROP_TOP, _CROP_SIDE, _CROP_SIDE)).toImage()
