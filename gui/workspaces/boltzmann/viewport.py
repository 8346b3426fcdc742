"""Drawings of a Boltzmann machine's units: as a ring with its bonds, and as an image."""

from typing import override

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from engine.scenes.boltzmann.snapshot import BoltzmannSnapshot
from engine.scenes.ising.rendering import Diagram
from engine.scenes.ising.snapshot import IsingSnapshot
from gui import theme
from gui.widgets import drawing
from gui.widgets.images import create_intensity_image
from gui.workspaces.ising.viewport import IsingViewport

# The weight of the thickest line, for 0/1 units. It is fixed, so that the lines visibly grow during training.
_FULL_SCALE_WEIGHT = 5.0
_BOND_WIDTH_FACTOR = 1.6
# Rows of (lower bound, upper bound, opacity), with the bounds as fractions of the full-scale weight.
_OPACITY_BANDS = ((0, 0.1, 0.3), (0.1, 0.3, 0.6), (0.3, np.inf, 1.0))

_MIN_SCALE_FOR_NAMES = 26  # pixels per unit of length
_NAME_GAP = 17  # pixels from a unit's edge to the center of its name


def render_units(activities: NDArray[np.bool_ | np.floating], shape: tuple[int, int]) -> QImage:
    """Draw activities in [0, 1] as an image of `shape`, in the colors of spins."""
    return create_intensity_image(activities.reshape(shape).astype(float), theme.current.spin_colormap)


class RingViewport(IsingViewport):
    max_labeled_bonds = 12
    graph_margin = 96

    @override
    def draw_bonds(
        self, painter: QPainter, segments: NDArray[np.float64], weights: NDArray[np.float64]
    ) -> None:
        value_range = 1 - self.snapshot.vartype.low_value if self.snapshot else 1
        full_scale = max(_FULL_SCALE_WEIGHT / value_range**2, float(np.abs(weights).max(initial=0)))
        magnitudes = np.abs(weights) / full_scale
        for lower_bound, upper_bound, opacity in _OPACITY_BANDS:
            mask = (lower_bound <= magnitudes) & (magnitudes < upper_bound)
            painter.setOpacity(opacity)
            drawing.draw_bonds(
                painter, segments[mask], weights[mask], _BOND_WIDTH_FACTOR * self.scale, full_scale
            )

    @override
    def draw_labels(
        self, painter: QPainter, snapshot: IsingSnapshot, diagram: Diagram, points: NDArray[np.float64]
    ) -> None:
        assert isinstance(snapshot, BoltzmannSnapshot)
        if self.scale >= _MIN_SCALE_FOR_NAMES:
            self._draw_unit_names(painter, snapshot, points)
        visible_count = snapshot.task.visible_count
        rectangle = QRectF(self.rect()).adjusted(10, 6, -10, -6)
        painter.setPen(QColor(theme.current.text))
        painter.drawText(rectangle, Qt.AlignmentFlag.AlignTop, f"{visible_count} visible")
        painter.setPen(QColor(theme.current.accent))
        painter.drawText(rectangle, Qt.AlignmentFlag.AlignBottom, f"{len(points) - visible_count} hidden")

    def _draw_unit_names(
        self, painter: QPainter, snapshot: BoltzmannSnapshot, points: NDArray[np.float64]
    ) -> None:
        """Draw each name radially outside its unit."""
        directions = points - self.to_screen(np.zeros(2))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True).clip(min=1e-9)
        centers = points + directions * (drawing.compute_spin_radius(self.scale) + _NAME_GAP)
        for unit, center in enumerate(centers.tolist()):
            rectangle = QRectF(0, 0, 160, 20)
            rectangle.moveCenter(QPointF(*center))
            is_visible = unit < snapshot.task.visible_count
            painter.setPen(QColor(theme.current.text if is_visible else theme.current.accent))
            painter.drawText(rectangle, Qt.AlignmentFlag.AlignCenter, snapshot.layout.get_spin_name(unit))
