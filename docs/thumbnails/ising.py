"""Gallery thumbnails of the lattice and graph presets."""

from unittest.mock import patch

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRect, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from engine.models.ising.layouts import LatticeLayout
from engine.models.ising.theory import find_exact_solution
from engine.scenes.ising.rendering import Raster
from engine.scenes.ising.simulation import IsingSimulation
from engine.scenes.ising.topology_edits import ResizeLattice
from engine.scenes.ising.view import IsingView
from gui import theme
from gui.widgets import drawing
from gui.widgets.images import create_indexed_image
from gui.workspaces.ising.viewport import IsingViewport

_MAX_DRAWN_SPINS = 1000  # a larger lattice gets one pixel for each spin
_MAX_PATCH_SIDE = 396
_HEAT_CAPACITY_INDEX = 2  # in the result of an exact solution

# In pixels.
_VIEWPORT_SIDE = 300
_VIEWPORT_CROP = QRect(46, 46, 208, 208)
_PIXELS_PER_UNIT = {"triangular-antiferromagnet": 60, "honeycomb": 36, "max-cut": 60}
_PLOT_SIDE = 264
_PLOT_MARGIN = 22
_PLOT_LINE_WIDTH = 9


def render_thumbnail(preset_name: str, simulation: IsingSimulation) -> QImage:
    if preset_name == "hysteresis":
        return _render_curves([_compute_hysteresis_loop(simulation)])
    if preset_name == "find-tc":
        return _render_curves([_compute_heat_capacity_curve(simulation, side) for side in (8, 16, 64)])
    if simulation.network.spin_count > _MAX_DRAWN_SPINS:
        return _render_lattice_patch(simulation)
    return _render_viewport(preset_name, simulation)


def _render_lattice_patch(simulation: IsingSimulation) -> QImage:
    layout = simulation.network.layout
    assert isinstance(layout, LatticeLayout)
    is_quench = simulation.temperature < 1
    simulation.advance(25 if is_quench else 2000)  # a quench is shown while its domains are still small

    # With a cluster sampler, wait for a cluster of moderate size. The mask is updated in place.
    cluster_mask = simulation.sampler.cluster_mask
    while cluster_mask is not None and not 0.15 < cluster_mask.mean() < 0.4:
        simulation.advance(1)

    side = min(layout.width, layout.height, _MAX_PATCH_SIDE)
    simulation.set_view(IsingView((0, 0, side - 1, side - 1)))
    raster = simulation.create_snapshot().rendering
    assert isinstance(raster, Raster)
    return create_indexed_image(raster.shades, drawing.create_patch_colormap()).copy()


def _render_viewport(preset_name: str, simulation: IsingSimulation) -> QImage:
    layout = simulation.network.layout
    if simulation.initial_state is None:
        simulation.advance(5)
    simulation.set_view(IsingView(scale=100))
    viewport = IsingViewport()
    viewport.resize(_VIEWPORT_SIDE, _VIEWPORT_SIDE)
    viewport.show_snapshot(simulation.create_snapshot())

    if preset_name in _PIXELS_PER_UNIT:
        viewport.zoom(1)  # turns off fitting to the widget, which would overwrite the scale
        viewport.scale = _PIXELS_PER_UNIT[preset_name]
    elif isinstance(layout, LatticeLayout):
        is_large = layout.spin_count > 100
        viewport.center = np.full(2, 2.5 if is_large else 1.5)
        viewport.scale = 52 if is_large else 104
    else:
        viewport.scale = 125 / np.ptp(layout.positions, axis=0).max() + 10
    with patch.object(drawing, "MIN_SCALE_FOR_WEIGHT_LABELS", np.inf):  # text is illegible in a thumbnail
        return viewport.grab(_VIEWPORT_CROP).toImage()


def _compute_hysteresis_loop(simulation: IsingSimulation) -> NDArray[np.float64]:
    simulation.experiment_runner.start_hysteresis()
    simulation.advance(simulation.hysteresis_config.sweeps_per_cycle)
    return simulation.experiment_runner.hysteresis_trace


def _compute_heat_capacity_curve(simulation: IsingSimulation, side: int) -> NDArray[np.float64]:
    """Return the exact (temperature, heat capacity) points of a periodic lattice of `side` x `side` spins."""
    solve = find_exact_solution(ResizeLattice(side, side, True).transform_network(simulation.network))
    assert solve
    temperatures = np.linspace(1.7, 3, 90)
    return np.array([(temperature, solve(temperature)[_HEAT_CAPACITY_INDEX]) for temperature in temperatures])


def _render_curves(curves: list[NDArray[np.float64]]) -> QImage:
    """Plot arrays of shape (point_count, 2) on a common scale, without axes."""
    all_points = np.concatenate(curves)
    minimum = all_points.min(axis=0)
    extent = np.ptp(all_points, axis=0)
    image = QImage(_PLOT_SIDE, _PLOT_SIDE, QImage.Format.Format_RGB32)
    image.fill(theme.current.card)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for curve, color in zip(curves, theme.SERIES_COLORS, strict=False):
            pen = QPen(QColor(color), _PLOT_LINE_WIDTH)
            pen.setCapStyle(Qt.PenCapStyle.RoundCap)
            pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
            painter.setPen(pen)
            points = _PLOT_MARGIN + (_PLOT_SIDE - 2 * _PLOT_MARGIN) * (curve - minimum) / extent
            painter.drawPolyline([QPointF(x, _PLOT_SIDE - y) for x, y in points])
    return image
