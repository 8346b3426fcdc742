"""Gallery thumbnails of the perceptron presets."""

from unittest.mock import patch

from PySide6.QtGui import QImage, QPainter

from engine.scenes.perceptron.edits import create_gate_edit
from engine.scenes.perceptron.simulation import PerceptronSimulation
from gui.workspaces.perceptron import plane

_OVERSAMPLING = 2


def render_thumbnail(preset_name: str, simulation: PerceptronSimulation) -> QImage:
    """Render the input plane with its decision boundaries, without labels."""
    if preset_name == "perceptron":
        create_gate_edit(0, "and").apply(simulation)
    view = plane.GatePlane(shows_hidden_space=False)
    view.show_snapshot(simulation.create_snapshot(), -1)
    view.resize(124, 124)

    plot_rect = view.plot_rect
    image = QImage((plot_rect.size() * _OVERSAMPLING).toSize(), QImage.Format.Format_RGB32)
    with QPainter(image) as painter, patch.object(plane, "draw_tag"):
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(_OVERSAMPLING, _OVERSAMPLING)
        painter.translate(-plot_rect.topLeft())
        view.paint(painter)
    return image
