"""A contour map of the network's loss, in a plane through its training trajectory."""

from typing import override

from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QResizeEvent

from engine.scenes.playground.loss_surface import LossSurfaceImage
from engine.scenes.playground.snapshot import PlaygroundSnapshot
from gui import theme
from gui.widgets.drawing import draw_tag
from gui.widgets.height_map_view import MARKER_TEXT_COLOR, HeightMapView, draw_ball, draw_trajectory
from gui.widgets.layout import create_label, create_row
from gui.workspaces.base import Panel, Workspace

_CAPTION_WIDTH_CHARACTERS = 24


class LossSurfaceMap(HeightMapView):
    resized = Signal()

    def __init__(self) -> None:
        super().__init__("The net's loss surface", ("weights, along the path", "across it"), "loss")
        self._surface: LossSurfaceImage | None = None

    def show_surface(self, surface: LossSurfaceImage | None) -> None:
        self._surface = surface
        self.show_height_map(surface.height_map if surface else None)

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        self.resized.emit()

    @override
    def paint(self, painter: QPainter) -> None:
        super().paint(painter)
        if self._surface is None:
            painter.setPen(QColor(theme.current.muted))
            painter.drawText(self.plot_rect, Qt.AlignmentFlag.AlignCenter, "Surveying…")
            return
        pixels = self.map_to_pixels(self._surface.path)
        draw_trajectory(painter, pixels, theme.current.up, 2.4)
        draw_tag(painter, QPointF(*pixels[0]), "start", MARKER_TEXT_COLOR)
        draw_ball(painter, QPointF(*pixels[-1]), theme.current.up, 7)


class LossSurfacePanel(Panel):
    title = "Loss surface"
    tooltip = "This net's real loss, in a plane of its weights that runs through its own path"
    height_fraction = 0.45

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.map_view = LossSurfaceMap()
        self.map_view.resized.connect(workspace.send_view)  # the engine renders the map at its pixel size
        self._caption_label = create_label(style="muted", wrap=True)
        self._caption_label.setFixedWidth(
            self.fontMetrics().horizontalAdvance("0" * _CAPTION_WIDTH_CHARACTERS)
        )
        self.setLayout(create_row((self.map_view, 1), self._caption_label, spacing=12))

    @override
    def show_snapshot(self, snapshot: PlaygroundSnapshot) -> None:
        surface = snapshot.loss_surface
        self.map_view.show_surface(surface)
        if surface is None:
            return
        parameter_count = sum(layer.weights.size + layer.biases.size for layer in snapshot.evaluation.layers)
        self._caption_label.setText(
            f"The loss on {surface.example_count:,} training examples, in a slice through the net's "
            f"{parameter_count:,} weights and biases.\n\n"
            f"The slice holds the start, epoch {surface.epoch:,}, and "
            f"{surface.explained_fraction:.0%} of the path's spread."
        )
