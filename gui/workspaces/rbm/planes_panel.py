"""The panel that draws both layers of an RBM in perspective, with one unit's connections between them."""

from enum import IntEnum
from typing import override

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF, QTransform

from engine.scenes.rbm.snapshot import RBMSnapshot
from gui import theme
from gui.widgets.drawing import draw_bonds
from gui.widgets.images import create_intensity_image, reshape_to_grid
from gui.workspaces.base import Panel
from gui.workspaces.rbm.host import NO_UNIT, RBMHost


class Layer(IntEnum):
    VISIBLE = 0
    HIDDEN = 1


_LAYER_CENTERS = {Layer.VISIBLE: 0.2, Layer.HIDDEN: 0.8}  # fractions of the panel's width
_MAX_BOND_COUNT = 60
_MIN_DENSE_BOND_COUNT = 20  # from this count, bonds are drawn thinner and fainter
_MAX_DISK_COUNT = 64  # a larger layer is drawn as an image instead of one disk per unit
_DISK_RADIUS = 0.38  # in cells
_MAX_CELL_SIZE = 60  # in pixels
_FORESHORTENING = 0.8  # the width of a rotated layer relative to a frontal one
_FAR_EDGE_SCALE = 0.85  # the height of a layer's far edge relative to its near edge


class PlanesPanel(Panel):
    """Shows the strongest connections of the clicked visible unit, or else of the active hidden unit."""

    title = "Two planes"
    tooltip = "The machine as a network: bonds run between the planes, and never within one"
    refresh_interval = 0.06

    def __init__(self, workspace: RBMHost) -> None:
        super().__init__()
        self._workspace = workspace
        self._snapshot: RBMSnapshot | None = None
        self._selected_visible_unit = NO_UNIT
        self._selected_hidden_unit = NO_UNIT
        self.setAccessibleName("The two planes, and the bonds between them")
        self.setToolTip("Click an atom in either plane to see its bonds")

    @property
    def _active_hidden_unit(self) -> int:
        return max(self._selected_hidden_unit, 0)

    @override
    def show_snapshot(self, snapshot: RBMSnapshot) -> None:
        has_new_selection = self._selected_hidden_unit != self._workspace.selected_unit
        if has_new_selection or self._selected_visible_unit >= snapshot.canvas.size:
            self._selected_hidden_unit = self._workspace.selected_unit
            self._selected_visible_unit = NO_UNIT
        self._snapshot = snapshot
        self.update()

    def get_unit_position(self, layer: Layer, unit_index: int) -> QPointF:
        _, column_count = self._get_grid_shape(layer)
        return self._compute_projection(layer).map(_get_cell_center(unit_index, column_count))

    def get_keyboard_stops(self) -> NDArray[np.float64]:
        if self._snapshot is None:
            return np.zeros(0)
        positions = []
        for layer in Layer:
            projection = self._compute_projection(layer)
            _, column_count = self._get_grid_shape(layer)
            for unit_index in range(self._count_units(layer)):
                positions.append(projection.map(_get_cell_center(unit_index, column_count)).toTuple())
        return np.array(positions)

    def list_bonds(self) -> tuple[NDArray[np.intp], NDArray[np.floating]]:
        """List the displayed connections, which are the selected unit's nonzero ones of largest magnitude.

        Returns:
            The (visible, hidden) unit indices, shape (bond_count, 2), and the weights, shape (bond_count,).
        """
        assert self._snapshot
        weights = self._snapshot.parameters.weights
        if self._selected_visible_unit != NO_UNIT:
            hidden_units = _find_strongest_indices(weights[self._selected_visible_unit])
            visible_units = np.full_like(hidden_units, self._selected_visible_unit)
        else:
            visible_units = _find_strongest_indices(weights[:, self._active_hidden_unit])
            hidden_units = np.full_like(visible_units, self._active_hidden_unit)
        return np.column_stack([visible_units, hidden_units]), weights[visible_units, hidden_units]

    def get_csv_rows(self) -> list[tuple[object, ...]]:
        unit_pairs, weights = self.list_bonds()
        return [
            ("visible atom", "hidden atom", "weight"),
            *zip(*unit_pairs.T.tolist(), weights.tolist(), strict=True),
        ]

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._snapshot is None:
            return
        for layer in Layer:
            unit_index = self._find_cell_at(layer, event.position())
            if unit_index is None:
                continue
            self._selected_visible_unit = unit_index if layer is Layer.VISIBLE else NO_UNIT
            # The last row of the hidden grid may be padded with empty cells.
            if layer is Layer.HIDDEN and unit_index < self._count_units(layer):
                self._workspace.select_unit(unit_index)
            self.update()

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        snapshot = self._snapshot
        if snapshot is None:
            return
        visible_image = create_intensity_image(snapshot.visible_states)
        hidden_image = create_intensity_image(
            reshape_to_grid(snapshot.hidden_states), theme.current.spin_colormap
        )
        unit_pairs, weights = self.list_bonds()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._draw_layer(painter, Layer.VISIBLE, visible_image)
            self._draw_layer(painter, Layer.HIDDEN, hidden_image)
            painter.resetTransform()
            self._draw_bonds(painter, unit_pairs, weights)
            self._draw_captions(painter, self._describe_bonds(snapshot, len(weights)))

    def _count_units(self, layer: Layer) -> int:
        assert self._snapshot
        return self._snapshot.canvas.size if layer == Layer.VISIBLE else len(self._snapshot.hidden_states)

    def _get_grid_shape(self, layer: Layer) -> tuple[int, ...]:
        assert self._snapshot
        if layer == Layer.VISIBLE:
            return self._snapshot.canvas.shape
        return reshape_to_grid(self._snapshot.hidden_states).shape

    def _find_cell_at(self, layer: Layer, position: QPointF) -> int | None:
        row_count, column_count = self._get_grid_shape(layer)
        inverse_projection, _ = self._compute_projection(layer).inverted()
        point = inverse_projection.map(position)
        if 0 <= point.x() < column_count and 0 <= point.y() < row_count:
            return int(point.y()) * column_count + int(point.x())
        return None

    def _compute_projection(self, layer: Layer) -> QTransform:
        """Map a layer's (column, row) coordinates to an upright quadrilateral that recedes to the right."""
        row_count, column_count = self._get_grid_shape(layer)
        available_height = self.height() - self.fontMetrics().height() - 4
        cell_size = min(available_height * 0.8 / row_count, self.width() * 0.3 / column_count, _MAX_CELL_SIZE)
        center_x = _LAYER_CENTERS[layer] * self.width()
        center_y = available_height / 2
        half_width = column_count * cell_size * _FORESHORTENING / 2
        near_half_height = row_count * cell_size / 2
        far_half_height = _FAR_EDGE_SCALE * near_half_height
        skew = min(available_height * 0.1, half_width / 3)
        corners = [
            QPointF(center_x - half_width, center_y - near_half_height + skew),
            QPointF(center_x + half_width, center_y - far_half_height - skew),
            QPointF(center_x + half_width, center_y + far_half_height - skew),
            QPointF(center_x - half_width, center_y + near_half_height + skew),
        ]
        projection = QTransform()
        QTransform.squareToQuad(QPolygonF(corners), projection)
        return QTransform.fromScale(1 / column_count, 1 / row_count) * projection

    def _draw_layer(self, painter: QPainter, layer: Layer, image: QImage) -> None:
        unit_count = self._count_units(layer)
        painter.setTransform(self._compute_projection(layer))
        painter.setPen(QPen(QColor(theme.current.muted), 0))  # width 0 is one pixel under any transform
        if unit_count > _MAX_DISK_COUNT:
            painter.drawImage(0, 0, image)
        else:
            for unit_index in range(unit_count):
                row, column = divmod(unit_index, image.width())
                painter.setBrush(image.pixelColor(column, row))
                painter.drawEllipse(_get_cell_center(unit_index, image.width()), _DISK_RADIUS, _DISK_RADIUS)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(QRectF(image.rect()))

    def _draw_bonds(
        self, painter: QPainter, unit_pairs: NDArray[np.intp], weights: NDArray[np.floating]
    ) -> None:
        segments = np.zeros((len(unit_pairs), 2, 2))
        for index, (visible_unit, hidden_unit) in enumerate(unit_pairs.tolist()):
            segments[index, 0] = self.get_unit_position(Layer.VISIBLE, visible_unit).toTuple()
            segments[index, 1] = self.get_unit_position(Layer.HIDDEN, hidden_unit).toTuple()
        is_dense = len(segments) >= _MIN_DENSE_BOND_COUNT
        line_scale = 8 if is_dense else 40
        painter.setOpacity(0.55 if is_dense else 0.85)
        draw_bonds(painter, segments, weights, line_scale)
        painter.setOpacity(1)

    def _describe_bonds(self, snapshot: RBMSnapshot, bond_count: int) -> str:
        if self._selected_visible_unit != NO_UNIT:
            name = "this pixel"
        else:
            name = snapshot.convention.get_hidden_name(self._active_hidden_unit)
        if bond_count == 0:
            return f"{name} has no bonds yet"
        if bond_count == _MAX_BOND_COUNT:
            return f"the strongest bonds of “{name}”"
        return f"the bonds of “{name}”"

    def _draw_captions(self, painter: QPainter, bonds_caption: str) -> None:
        line_height = self.fontMetrics().height()
        captions = (
            (_LAYER_CENTERS[Layer.VISIBLE], "visible"),
            (0.5, bonds_caption),
            (_LAYER_CENTERS[Layer.HIDDEN], "hidden"),
        )
        painter.setPen(QColor(theme.current.muted))
        for center_fraction, caption in captions:
            left = (center_fraction - 0.25) * self.width()
            bounds = QRectF(left, self.height() - line_height, self.width() / 2, line_height)
            painter.drawText(bounds, Qt.AlignmentFlag.AlignCenter, caption)


def _get_cell_center(unit_index: int, column_count: int) -> QPointF:
    row, column = divmod(unit_index, column_count)
    return QPointF(column + 0.5, row + 0.5)


def _find_strongest_indices(weights: NDArray[np.floating]) -> NDArray[np.intp]:
    """Return the indices of up to `_MAX_BOND_COUNT` nonzero weights, by decreasing magnitude."""
    count = min(_MAX_BOND_COUNT, int(np.count_nonzero(weights)))
    return np.argsort(-np.abs(weights), kind="stable")[:count]
