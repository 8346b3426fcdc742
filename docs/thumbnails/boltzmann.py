"""Gallery thumbnails of the Boltzmann machine presets."""

from unittest.mock import patch

from PySide6.QtGui import QImage

from engine.core.tasks import run_to_completion
from engine.scenes.boltzmann.simulation import BoltzmannSimulation
from gui.workspaces.boltzmann.viewport import RingViewport, render_units

_DEFAULT_UPDATE_COUNT = 3000
_UPDATE_COUNTS = {"race": 60, "too-slow": 20_000}


def render_thumbnail(preset_name: str, simulation: BoltzmannSimulation) -> QImage:
    """Render the trained network, or the visible units of a preset that does not start training."""
    if not simulation.is_training:
        visible_state = simulation.network.state[: simulation.task.visible_count]
        return render_units(visible_state > 0, simulation.task.shape)

    run_to_completion(simulation.train(_UPDATE_COUNTS.get(preset_name, _DEFAULT_UPDATE_COUNT)))
    viewport = RingViewport()
    viewport.graph_margin = 40
    viewport.resize(300, 300)
    viewport.show_snapshot(simulation.create_snapshot())
    with patch.object(RingViewport, "draw_labels"):  # text is illegible in a thumbnail
        return viewport.grab().toImage()
