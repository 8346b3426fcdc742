"""Gallery thumbnails of the playground presets."""

from PySide6.QtGui import QImage

from engine.scenes.playground.simulation import PlaygroundSimulation
from gui.workspaces.playground.decision_map import DecisionMap

_DEFAULT_EPOCH_COUNT = 300
_EPOCH_COUNTS = {"overfitting": 1500}


def render_thumbnail(preset_name: str, simulation: PlaygroundSimulation) -> QImage:
    """Render the decision map after training, without its axes."""
    simulation.advance(_EPOCH_COUNTS.get(preset_name, _DEFAULT_EPOCH_COUNT))
    view = DecisionMap()
    view.resize(200, 200)
    view.show_snapshot(simulation.create_snapshot())
    return view.grab(view.plot_rect.toRect()).toImage()
