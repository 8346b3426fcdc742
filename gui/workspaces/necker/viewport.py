"""The Necker cube's network, drawn as two cubes side by side."""

from typing import override

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from engine.models.necker.model import CORNER_COUNT, UNIT_COUNT
from engine.scenes.ising.rendering import Diagram
from engine.scenes.ising.snapshot import IsingSnapshot
from gui import theme
from gui.widgets import drawing
from gui.workspaces.ising.viewport import IsingViewport

_INHIBITORY_OPACITY = 0.35  # faint, so that the two cubes stand out
_CAPTION_GAP = 16  # pixels from the lowest unit to the center of a caption


class NeckerViewport(IsingViewport):
    max_labeled_bonds = 0
    graph_margin = 130

    @override
    def draw_bonds(
        self, painter: QPainter, segments: NDArray[np.float64], weights: NDArray[np.float64]
    ) -> None:
        full_scale_weight = 2 * float(np.abs(weights).max(initial=0))
        is_inhibitory = weights < 0
        for mask, opacity in ((is_inhibitory, _INHIBITORY_OPACITY), (~is_inhibitory, 1.0)):
            painter.setOpacity(opacity)
            drawing.draw_bonds(painter, segments[mask], weights[mask], self.scale, full_scale_weight)

    @override
    def draw_labels(
        self, painter: QPainter, snapshot: IsingSnapshot, diagram: Diagram, points: NDArray[np.float64]
    ) -> None:
        """Draw a caption under each cube, instead of a name for each unit."""
        painter.setPen(QColor(theme.current.text))
        painter.setFont(self.font())
        unit_points = points[:UNIT_COUNT]
        caption_y = unit_points[:, 1].max() + drawing.compute_spin_radius(self.scale) + _CAPTION_GAP
        cubes = unit_points.reshape(2, CORNER_COUNT, 2)
        for corners, viewpoint in zip(cubes, ("above", "below"), strict=True):
            rectangle = QRectF(0, 0, 200, 24)
            rectangle.moveCenter(QPointF(corners[:, 0].mean(), caption_y))
            painter.drawText(rectangle, Qt.AlignmentFlag.AlignCenter, f"corners seen from {viewpoint}")
