"""Rendering and hit testing of an Ising model at any zoom. Input handling is in tools.py."""

from typing import Literal, NamedTuple, override

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPixmap, QResizeEvent, QTransform, QWheelEvent
from PySide6.QtWidgets import QWidget

from engine.models.ising.layouts import GraphLayout, LatticeLayout
from engine.scenes.ising.display_grid import DisplayGrid
from engine.scenes.ising.rendering import Diagram, Raster
from engine.scenes.ising.snapshot import IsingSnapshot
from engine.scenes.ising.topology_edits import MAX_EDITABLE_SPINS
from gui import text, theme
from gui.widgets import drawing
from gui.widgets.images import create_indexed_image, create_weight_image, get_pixel_ratio, is_exporting

# Scales are in pixels per world unit, which is the distance between lattice neighbors.
_MAX_SCALE = 420.0
_MAX_FITTED_GRAPH_SCALE = 230.0
_MAX_FITTED_GRID_SCALE = 170.0
_MIN_SCALE_FOR_ENERGY_PREFIX = 90
_ZOOM_PER_WHEEL_STEP = 1.3
_ANGLE_PER_WHEEL_STEP = 120  # Qt's unit is an eighth of a degree

_GRID_MARGIN = 20  # pixels
_MIN_FITTED_SIZE = 20  # pixels
_SPRITE_PADDING = 5  # pixels between a spin's disk and the edge of its sprite
_MAX_BOND_HIT_DISTANCE = 15  # pixels

# Antialiasing is too slow for more lines than these.
_MAX_ANTIALIASED_BONDS = 600
_MAX_ANTIALIASED_HIGHLIGHTS = 50

_HIGHLIGHT_ALPHA = 80
_MAX_NAME_LENGTH = 40
_PLACEHOLDER_LAYOUT = LatticeLayout(2, 2, False)  # used until the first snapshot arrives


class HitTarget(NamedTuple):
    """A spin or a bond, identified by its index in the model."""

    kind: Literal["spin", "bond"]
    element_index: int

    @property
    def is_bond(self) -> bool:
        return self.kind == "bond"

    def find_row(self, diagram: Diagram) -> int | None:
        """Return the first row of the diagram's spin or bond arrays for this target, or None if it has none."""
        indices = diagram.bond_indices if self.is_bond else diagram.spin_indices
        rows = np.flatnonzero(indices == self.element_index)
        return int(rows[0]) if len(rows) else None


class BrushCursor(NamedTuple):
    """The outline of the brush, in pixels."""

    center: QPointF
    radius: float


class IsingViewport(QWidget):
    """A zoomable view of a snapshot's rendering: a `Diagram` of spins and bonds, or a `Raster` image.

    Attributes:
        max_labeled_bonds: The bond count above which weights and spin names are not drawn.
        graph_margin: The pixels that fitting reserves around a graph for its spin names.
        center: The world coordinates of the widget's center, shape (2,).
        scale: Pixels per world unit.
        layer_index: The displayed slice of a cubic lattice.
        pending_bond: The screen endpoints of a bond that is being dragged out.
        show_bond_energies: Whether bonds are labeled with their energies instead of their weights.
        show_frustration: Whether bonds with positive energy are highlighted.
        show_last_update: Whether the most recently updated spin and its bonds are highlighted.
    """

    view_changed = Signal()
    max_labeled_bonds = 600
    graph_margin = 125

    def __init__(self) -> None:
        super().__init__()
        self.snapshot: IsingSnapshot | None = None
        self.center: NDArray[np.float64] = np.zeros(2)
        self.scale = 1.0
        self.layer_index = 0
        self.selected_target: HitTarget | None = None
        self.hovered_target: HitTarget | None = None
        self.brush_cursor: BrushCursor | None = None
        self.pending_bond: tuple[QPointF, QPointF] | None = None
        self.show_bond_energies = False
        self.show_frustration = False
        self.show_last_update = False
        self._refits_on_resize = True  # until the user zooms or pans
        self._bond_cache_key: object = None
        self._bond_cache = QPixmap()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("The atoms and their bonds")
        self.setMouseTracking(True)
        self.setMinimumSize(300, 180)

    @property
    def diagram(self) -> Diagram | None:
        """The current rendering, or None if it is a raster."""
        if self.snapshot and isinstance(self.snapshot.rendering, Diagram):
            return self.snapshot.rendering
        return None

    @property
    def _model_layout(self) -> LatticeLayout | GraphLayout:
        return self.snapshot.layout if self.snapshot else _PLACEHOLDER_LAYOUT

    @property
    def _display_grid(self) -> DisplayGrid:
        return DisplayGrid.from_layout(self._model_layout, self.layer_index)

    def show_snapshot(self, snapshot: IsingSnapshot) -> None:
        previous = self.snapshot
        self.snapshot = snapshot
        # Editing a graph also replaces its layout, but must not move the view.
        if previous is None or _get_lattice(previous) != _get_lattice(snapshot):
            self.zoom_to_fit()
        self.update()

    def to_screen(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        """Convert world coordinates of shape (..., 2) to pixels."""
        return (points - self.center) * self.scale + (self.width() / 2, self.height() / 2)

    def to_world(self, position: QPointF) -> tuple[float, float]:
        """Convert a position in pixels to world coordinates."""
        offset = np.array(position.toTuple()) - (self.width() / 2, self.height() / 2)
        x, y = offset / self.scale + self.center
        return float(x), float(y)

    def get_target_position(self, target: HitTarget) -> QPointF | None:
        """Return the pixel position of a spin or of a bond's label, or None if it is not in the diagram."""
        diagram = self.diagram
        if diagram is None:
            return None
        row = target.find_row(diagram)
        if row is None:
            return None
        positions = diagram.label_positions if target.is_bond else diagram.positions
        return QPointF(*self.to_screen(positions[row]))

    def get_keyboard_stops(self) -> NDArray[np.float64] | None:
        """Return the pixel positions of all spins and bond labels, or None for a raster."""
        diagram = self.diagram
        if diagram is None:
            return None
        return self.to_screen(np.vstack([diagram.positions, diagram.label_positions]))

    def find_target_at(self, position: QPointF) -> HitTarget | None:
        """Return the spin under a pixel position or, failing that, the nearest bond within range."""
        if self.snapshot is None:
            return None
        diagram = self.diagram
        if diagram is None:
            spin_index = self._display_grid.find_spin_at(self.to_world(position))
            return None if spin_index is None else HitTarget("spin", spin_index)

        point = np.array(position.toTuple())
        spin_distances = np.linalg.norm(self.to_screen(diagram.positions) - point, axis=1)
        if spin_distances.min(initial=np.inf) <= drawing.compute_spin_radius(self.scale) + 2:
            return HitTarget("spin", int(diagram.spin_indices[spin_distances.argmin()]))
        bond_distances = _compute_segment_distances(point, self.to_screen(diagram.segments))
        if bond_distances.min(initial=np.inf) <= min(_MAX_BOND_HIT_DISTANCE, self.scale / 4):
            return HitTarget("bond", int(diagram.bond_indices[bond_distances.argmin()]))
        return None

    def zoom_to_fit(self) -> None:
        self.center, self.scale = self._compute_fitted_view()
        self._refits_on_resize = True
        self._notify_view_changed()

    def zoom(self, factor: float, anchor: QPointF | None = None) -> None:
        """Multiply the scale by `factor`, keeping the pixel position `anchor` (default: the center) fixed."""
        fixed_point = np.array(self.to_world(anchor)) if anchor else self.center
        _, fitted_scale = self._compute_fitted_view()
        new_scale = min(max(self.scale * factor, fitted_scale / 2), _MAX_SCALE)
        self.center = fixed_point + (self.center - fixed_point) * self.scale / new_scale
        self.scale = new_scale
        self._refits_on_resize = False
        self._notify_view_changed()

    def pan(self, pixel_offset: QPointF) -> None:
        self.center = self.center - np.array(pixel_offset.toTuple()) / self.scale
        self._refits_on_resize = False
        self._notify_view_changed()

    @override
    def wheelEvent(self, event: QWheelEvent) -> None:
        step_count = event.angleDelta().y() / _ANGLE_PER_WHEEL_STEP
        self.zoom(_ZOOM_PER_WHEEL_STEP**step_count, event.position())

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._refits_on_resize:
            self.zoom_to_fit()
        self._notify_view_changed()

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        snapshot = self.snapshot
        with QPainter(self) as painter:
            if snapshot is None:
                self._draw_background(painter)
            elif isinstance(snapshot.rendering, Diagram):
                self._draw_diagram(painter, snapshot, snapshot.rendering)
            else:
                self._draw_raster(painter, snapshot, snapshot.rendering)
            self._draw_tool_overlay(painter)

    def draw_bonds(self, painter: QPainter, lines: NDArray[np.float64], weights: NDArray[np.float64]) -> None:
        """Draw the bonds. Subclasses override this to change their style.

        Args:
            lines: The endpoints in pixels, shape (bond_count, 2, 2).
            weights: Shape (bond_count,).
        """
        drawing.draw_bonds(painter, lines, weights, self.scale)

    def draw_labels(
        self, painter: QPainter, snapshot: IsingSnapshot, diagram: Diagram, points: NDArray[np.float64]
    ) -> None:
        """Draw the spins' names (in a graph) and nonzero fields. Subclasses override this.

        Args:
            points: The spin positions in pixels, shape (spin_count, 2).
        """
        if not self._can_label_bonds(diagram):
            return
        layout = snapshot.layout
        is_graph = isinstance(layout, GraphLayout)
        rows = np.arange(len(points)) if is_graph else np.flatnonzero(diagram.fields)
        offset = drawing.compute_spin_radius(self.scale) * 0.8 + 4
        painter.setPen(QColor(theme.current.text))
        for row in rows.tolist():
            label = ""
            if isinstance(layout, GraphLayout):
                name = layout.names[row] if layout.names else ""
                label = name[:_MAX_NAME_LENGTH] or str(row)
            if diagram.fields[row]:
                label += f"  field {text.format_number(diagram.fields[row], 3)}"
            painter.drawText(QPointF(*points[row] + (offset, -offset)), label)

    def _compute_fitted_view(self) -> tuple[NDArray[np.float64], float]:
        """Return the center and the scale at which the whole model is visible."""
        layout = self._model_layout
        if isinstance(layout, GraphLayout) and layout.spin_count <= MAX_EDITABLE_SPINS:
            points = layout.positions
            margin = self.graph_margin
            max_scale = _MAX_FITTED_GRAPH_SCALE
        else:
            # A small periodic lattice needs extra padding for the bonds that wrap around its edges.
            shows_wrapping_bonds = (
                isinstance(layout, LatticeLayout) and layout.periodic and layout.spin_count < 1000
            )
            points = self._display_grid.compute_corners(0.85 if shows_wrapping_bonds else 0.4)
            margin = _GRID_MARGIN
            max_scale = _MAX_FITTED_GRID_SCALE
        lower = points.min(axis=0)
        upper = points.max(axis=0)
        available_size = (np.array([self.width(), self.height()]) - margin).clip(_MIN_FITTED_SIZE)
        scale = float((available_size / (upper - lower).clip(1e-9)).min())
        return (lower + upper) / 2, min(scale, max_scale)

    def _notify_view_changed(self) -> None:
        self.view_changed.emit()
        self.update()

    def _can_label_bonds(self, diagram: Diagram) -> bool:
        is_zoomed_in = self.scale >= drawing.MIN_SCALE_FOR_WEIGHT_LABELS
        return is_zoomed_in and len(diagram.bond_indices) <= self.max_labeled_bonds

    def _draw_background(self, painter: QPainter) -> None:
        painter.fillRect(self.rect(), QColor(theme.current.card))

    def _draw_raster(self, painter: QPainter, snapshot: IsingSnapshot, raster: Raster) -> None:
        self._draw_background(painter)
        if raster.weights is None:
            image = create_indexed_image(raster.shades, drawing.create_patch_colormap())
        else:
            image = create_weight_image(raster.weights)
        grid = self._display_grid
        origin = self.to_screen((np.array([raster.left, raster.top]) - 0.5) @ grid.basis)
        pixel_basis = grid.basis * raster.stride * self.scale
        painter.save()
        painter.setTransform(QTransform(*pixel_basis.ravel(), *origin), combine=True)
        painter.drawImage(QRectF(image.rect()), image)
        painter.restore()

        if self.show_last_update and snapshot.last_update:
            position = grid.to_positions(grid.to_cells(snapshot.last_update.spin_index))
            radius = self.scale + 3
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.setPen(QPen(QColor("#ffffff"), 3))
            painter.drawEllipse(QPointF(*self.to_screen(position)), radius, radius)

    def _draw_diagram(self, painter: QPainter, snapshot: IsingSnapshot, diagram: Diagram) -> None:
        segments = self.to_screen(diagram.segments)
        spin_positions = self.to_screen(diagram.positions)
        label_positions = self.to_screen(diagram.label_positions)
        has_labels = self._can_label_bonds(diagram)
        updated_spin = None
        if self.show_last_update and snapshot.last_update:
            updated_spin = HitTarget("spin", snapshot.last_update.spin_index)

        painter.setFont(drawing.resize_font(self.font(), min(max(self.scale / 8, 11), 17)))
        weight_label_count = len(label_positions) if has_labels and not self.show_bond_energies else 0
        self._draw_cached_bonds(painter, segments, diagram.weights, label_positions[:weight_label_count])
        self._draw_bond_highlights(painter, diagram, segments, updated_spin)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if has_labels and self.show_bond_energies:
            prefix = "E " if self.scale > _MIN_SCALE_FOR_ENERGY_PREFIX else " "
            drawing.draw_value_tags(painter, label_positions, diagram.bond_energies, prefix)
        self._draw_spins(painter, snapshot, diagram, spin_positions)
        self._draw_spin_highlights(painter, updated_spin)
        self.draw_labels(painter, snapshot, diagram, spin_positions)

    def _draw_cached_bonds(
        self,
        painter: QPainter,
        segments: NDArray[np.float64],
        weights: NDArray[np.float64],
        label_positions: NDArray[np.float64],
    ) -> None:
        """Draw the background and the bonds through a pixmap, since they change far less often than spins."""

        def draw_layer(layer_painter: QPainter) -> None:
            self._draw_background(layer_painter)
            layer_painter.setRenderHint(
                QPainter.RenderHint.Antialiasing, len(segments) < _MAX_ANTIALIASED_BONDS
            )
            layer_painter.setFont(painter.font())
            self.draw_bonds(layer_painter, segments, weights)
            drawing.draw_value_tags(layer_painter, label_positions, weights[: len(label_positions)])

        if is_exporting(painter):  # a figure needs vector output, or a higher resolution than the cache's
            draw_layer(painter)
            return
        cache_key = (segments.tobytes(), weights.tobytes(), len(label_positions), self.size())
        if cache_key != self._bond_cache_key:
            pixmap = QPixmap(self.size() * self.devicePixelRatioF())
            pixmap.setDevicePixelRatio(self.devicePixelRatioF())
            with QPainter(pixmap) as cache_painter:
                draw_layer(cache_painter)
            self._bond_cache = pixmap
            self._bond_cache_key = cache_key
        painter.drawPixmap(0, 0, self._bond_cache)

    def _draw_bond_highlights(
        self,
        painter: QPainter,
        diagram: Diagram,
        segments: NDArray[np.float64],
        updated_spin: HitTarget | None,
    ) -> None:
        colors = theme.current
        highlights = [
            (colors.accent, diagram.bond_indices == target.element_index)
            for target in (self.hovered_target, self.selected_target)
            if target and target.is_bond
        ]
        if self.show_frustration:
            highlights.append((colors.frustrated, diagram.bond_energies > 0))
        if updated_spin:
            highlights.append((colors.accent, (diagram.edges == updated_spin.element_index).any(axis=1)))
        line_width = min(self.scale / 3.5, 26)
        for color_name, mask in highlights:
            color = QColor(color_name)
            color.setAlpha(_HIGHLIGHT_ALPHA)
            painter.setRenderHint(
                QPainter.RenderHint.Antialiasing, int(mask.sum()) < _MAX_ANTIALIASED_HIGHLIGHTS
            )
            painter.setPen(QPen(color, line_width, c=Qt.PenCapStyle.FlatCap))
            painter.drawLines(drawing.to_qt_lines(segments[mask]))

    def _draw_spins(
        self, painter: QPainter, snapshot: IsingSnapshot, diagram: Diagram, positions: NDArray[np.float64]
    ) -> None:
        radius = drawing.compute_spin_radius(self.scale)
        cluster_ring_radius = 1.15 * radius + 2
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.current.frustrated))
        for x, y in positions[diagram.cluster_mask].tolist():
            painter.drawEllipse(QPointF(x, y), cluster_ring_radius, cluster_ring_radius)

        pixel_ratio = get_pixel_ratio(painter, self)
        sprites = [
            drawing.render_spin_sprite(
                theme.current, snapshot.vartype, is_up, is_clamped, round(radius), pixel_ratio
            )
            for is_clamped in (False, True)
            for is_up in (False, True)
        ]
        sprite_indices = 2 * diagram.clamped + (diagram.state > 0)
        corners = np.rint(positions - round(radius) - _SPRITE_PADDING).astype(int)
        for (x, y), sprite_index in zip(corners.tolist(), sprite_indices.tolist(), strict=True):
            painter.drawPixmap(x, y, sprites[sprite_index])

    def _draw_spin_highlights(self, painter: QPainter, updated_spin: HitTarget | None) -> None:
        radius = drawing.compute_spin_radius(self.scale) + _SPRITE_PADDING
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for target, line_width in ((self.hovered_target, 1.5), (self.selected_target, 3), (updated_spin, 5)):
            if target is None or target.is_bond:
                continue
            if position := self.get_target_position(target):
                painter.setPen(QPen(QColor(theme.current.accent), line_width))
                painter.drawEllipse(position, radius, radius)

    def _draw_tool_overlay(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if self.pending_bond:
            painter.setPen(QPen(QColor(theme.current.accent), 3))
            painter.drawLine(*self.pending_bond)
        if cursor := self.brush_cursor:
            # Black over white is visible on every background.
            for color, line_width in (("#ffffff", 3.5), ("#000000", 1.2)):
                painter.setPen(QPen(QColor(color), line_width))
                painter.drawEllipse(cursor.center, cursor.radius, cursor.radius)


def _get_lattice(snapshot: IsingSnapshot) -> LatticeLayout | None:
    return snapshot.layout if isinstance(snapshot.layout, LatticeLayout) else None


def _compute_segment_distances(
    point: NDArray[np.float64], segments: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Return the distance from `point`, shape (2,), to each of `segments`, shape (segment_count, 2, 2)."""
    starts = segments[:, 0]
    directions = segments[:, 1] - starts
    squared_lengths = (directions**2).sum(axis=1).clip(1e-9)
    fractions = (((point - starts) * directions).sum(axis=1) / squared_lengths).clip(0, 1)
    nearest_points = starts + fractions[:, None] * directions
    return np.linalg.norm(nearest_points - point, axis=1)
