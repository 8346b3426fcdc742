"""The diagram of a deep network: its layers from the bottom up, and the connections between them."""

import math
from typing import NamedTuple, override

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from engine.models.dbn.inputs import DBNMode
from engine.models.dbn.model_set import ModelVariant
from engine.scenes.dbn.snapshot import DBNSnapshot
from gui import text, theme
from gui.widgets.images import create_intensity_image, create_weight_image, fit_rectangle
from gui.workspaces.dbn.charts import fit_font_to_row
from gui.workspaces.dbn.stack_layout import LabelPlacement, UnitGrid, compute_stack_layout

_TOOLTIP = (
    "Each square is an atom; amber is on. Point at one to see what it stands for, and click to clamp it"
)
_LINEAR_COLOR_LIMIT = 2.0  # the activation of a linear unit at which its color saturates
_LAYER_CONNECTION_COUNT = 7
_LABEL_CONNECTION_COUNT = 3

# In pixels.
_MIN_CELL_SIZE_FOR_GRID_LINES = 6
_CLAMP_LINE_WIDTH = 2.5
_MAX_ARROWHEAD_LENGTH = 8
_ARROWHEAD_HALF_WIDTH = 5.5


class UnitAddress(NamedTuple):
    layer: int  # hidden layers are numbered from 1
    unit_index: int


class LayerStackView(QWidget):
    """Draws the input image and each hidden layer's activations.

    Attributes:
        shows_samples: Whether binary units show their sampled states instead of their probabilities.
    """

    unit_hovered = Signal(object)  # a UnitAddress, or None
    unit_clicked = Signal(int, int)  # the layer and the unit index

    def __init__(self) -> None:
        super().__init__()
        self.shows_samples = True
        self._snapshot: DBNSnapshot | None = None
        self._hovered_unit: UnitAddress | None = None
        self._grids: list[UnitGrid] = []  # as last painted
        self.setMouseTracking(True)
        self.setMinimumSize(180, 150)
        self.setToolTip(text.format_tooltip(_TOOLTIP))
        self.setAccessibleName("The layers of the net")

    def show_snapshot(self, snapshot: DBNSnapshot) -> None:
        self._snapshot = snapshot
        self.update()

    def get_unit_position(self, layer: int, unit_index: int) -> QPointF:
        return self._grids[layer - 1].get_cell_rect(unit_index).center()

    def get_csv_rows(self) -> list[tuple[object, ...]]:
        rows: list[tuple[object, ...]] = [("layer", "atom", "value")]
        layer_activations = self._snapshot.inference.activations if self._snapshot else []
        for layer, activations in enumerate(layer_activations, start=1):
            if activations is not None:
                rows += [(layer, index, value) for index, value in enumerate(activations.tolist())]
        return rows

    def get_keyboard_stops(self) -> NDArray[np.float64]:
        cells = [grid.get_cell_rect(index) for grid in self._grids for index in range(grid.unit_count)]
        return np.array([cell.center().toTuple() for cell in cells])

    @override
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._set_hovered_unit(self._find_unit_at(event.position()))

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._set_hovered_unit(self._find_unit_at(event.position()))
        if self._hovered_unit:
            self.unit_clicked.emit(*self._hovered_unit)

    @override
    def leaveEvent(self, event: QEvent) -> None:
        self._set_hovered_unit(None)

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        snapshot = self._snapshot
        if snapshot is None:
            return
        layer_count = len(snapshot.inference.activations)
        layer_sizes = snapshot.models.networks[snapshot.variant].layer_sizes[:layer_count]
        label_placement = _choose_label_placement(snapshot)
        size_label_width = self.fontMetrics().horizontalAdvance("4,096")
        bounds = QRectF(self.rect()).adjusted(size_label_width + 6, 1, -2, -1)
        layout = compute_stack_layout(bounds, layer_sizes, label_placement, self.fontMetrics().height())
        self._grids = layout.grids
        image = _get_bottom_image(snapshot)
        layer_rects = [fit_rectangle(image.shape, layout.input_area), *(grid.bounds for grid in layout.grids)]

        with QPainter(self) as painter:
            painter.drawImage(layer_rects[0], create_intensity_image(image))
            for layer, grid in enumerate(layout.grids, start=1):
                self._draw_units(painter, snapshot, layer, grid)
                self._draw_outlines(painter, snapshot, layer, grid)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(theme.current.muted))
            for layer_rect, unit_count in zip(layer_rects, (image.size, *layer_sizes), strict=True):
                self._draw_unit_count(painter, unit_count, layer_rect.center().y(), size_label_width)
            if layer_count == 0:
                message_rect = QRectF(0, 0, self.width(), layer_rects[0].top())
                painter.drawText(
                    message_rect, Qt.AlignmentFlag.AlignCenter, "No layers yet.\nPress Add a layer."
                )
            for lower_layer in range(layer_count):
                _draw_connections(
                    painter, snapshot, lower_layer, layer_rects[lower_layer], layer_rects[lower_layer + 1]
                )
            if label_placement is not LabelPlacement.NONE:
                self._draw_label_units(painter, snapshot, layout.label_area, label_placement)
                _draw_label_connections(painter, layout.label_area, layer_rects[-1], label_placement)

    def _find_unit_at(self, position: QPointF) -> UnitAddress | None:
        for layer, grid in enumerate(self._grids, start=1):
            unit_index = grid.find_unit_at(position)
            if unit_index is not None:
                return UnitAddress(layer, unit_index)
        return None

    def _set_hovered_unit(self, unit: UnitAddress | None) -> None:
        if unit != self._hovered_unit:
            self._hovered_unit = unit
            self.unit_hovered.emit(unit)
            self.update()

    def _draw_unit_count(self, painter: QPainter, unit_count: int, center_y: float, width: int) -> None:
        line_height = self.fontMetrics().height()
        bounds = QRectF(0, center_y - line_height, width, 2 * line_height)
        painter.drawText(
            bounds, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, f"{unit_count:,}"
        )

    def _draw_units(self, painter: QPainter, snapshot: DBNSnapshot, layer: int, grid: UnitGrid) -> None:
        colors = theme.current
        values = snapshot.inference.activations[layer - 1]
        padding_count = -grid.unit_count % grid.column_count
        if values is None:  # the pass has not reached this layer
            painter.fillRect(grid.bounds, QColor(colors.line))
        else:
            is_linear = snapshot.variant is ModelVariant.AUTOENCODER and layer == len(self._grids)
            states = snapshot.sampled_states[layer - 1]
            if self.shows_samples and not is_linear and states is not None:
                values = states.astype(np.float32)
            padded = np.pad(values, (0, padding_count)).reshape(-1, grid.column_count)
            painter.drawImage(grid.bounds, render_activations(padded, is_linear))
        if padding_count:
            first_empty_cell = grid.get_cell_rect(grid.unit_count)
            painter.fillRect(first_empty_cell.adjusted(0, 0, grid.bounds.width(), 1), QColor(colors.card))
        if grid.cell_size >= _MIN_CELL_SIZE_FOR_GRID_LINES:
            _draw_grid_lines(painter, grid)

    def _draw_outlines(self, painter: QPainter, snapshot: DBNSnapshot, layer: int, grid: UnitGrid) -> None:
        """Outline the layer if its code is fixed, its clamped units, and its hovered unit."""

        def draw_outline(rect: QRectF) -> None:
            painter.drawRect(rect.adjusted(-1, -1, 1, 1))

        painter.setPen(QPen(QColor(theme.current.clamp), _CLAMP_LINE_WIDTH))
        if _get_fixed_layer(snapshot) == layer:
            draw_outline(grid.bounds)
        for clamped_layer, unit_index in snapshot.input_state.clamps:
            if clamped_layer == layer:
                draw_outline(grid.get_cell_rect(unit_index))
        if self._hovered_unit and self._hovered_unit.layer == layer:
            painter.setPen(QPen(QColor(theme.current.text), 2))
            draw_outline(grid.get_cell_rect(self._hovered_unit.unit_index))

    def _draw_label_units(
        self, painter: QPainter, snapshot: DBNSnapshot, area: QRectF, placement: LabelPlacement
    ) -> None:
        colors = theme.current
        classes = snapshot.inference.classes
        probabilities = snapshot.inference.probabilities
        assert probabilities is not None
        column_count = len(classes)
        if placement is LabelPlacement.BESIDE_PENULTIMATE_LAYER:
            max_row_count = max(1, area.height() // (0.8 * self.fontMetrics().height()))
            column_count = math.ceil(len(classes) / max_row_count)
        width = area.width() / column_count
        height = area.height() / math.ceil(len(classes) / column_count)
        is_generating = snapshot.input_state.mode is DBNMode.GENERATE
        fit_font_to_row(painter, self, height)
        for class_index, (name, probability) in enumerate(zip(classes, probabilities, strict=True)):
            row, column = divmod(class_index, column_count)
            cell = QRectF(area.left() + column * width, area.top() + row * height, width - 1, height - 1)
            color_index = round(255 * float(np.clip(probability, 0, 1)))
            painter.fillRect(cell, QColor(colors.spin_colormap[color_index]))
            painter.setPen(QColor("black" if probability > 0.5 else "white"))
            elided_name = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, round(width))
            painter.drawText(cell, Qt.AlignmentFlag.AlignCenter, elided_name)
            if is_generating and class_index == snapshot.input_state.clamped_label:
                painter.setPen(QPen(QColor(colors.clamp), _CLAMP_LINE_WIDTH))
                painter.drawRect(cell)


def render_activations(grid: NDArray[np.floating], is_linear: bool) -> QImage:
    """Render a 2-D array of activations: signed values if `is_linear`, or else values in [0, 1]."""
    if is_linear:
        return create_weight_image(grid, _LINEAR_COLOR_LIMIT)
    return create_intensity_image(grid, theme.current.spin_colormap)


def _choose_label_placement(snapshot: DBNSnapshot) -> LabelPlacement:
    if snapshot.inference.probabilities is None or snapshot.variant not in snapshot.models.classes:
        return LabelPlacement.NONE
    if snapshot.variant is ModelVariant.BELIEF_NET:
        return LabelPlacement.BESIDE_PENULTIMATE_LAYER
    return LabelPlacement.ABOVE_TOP_LAYER


def _get_bottom_image(snapshot: DBNSnapshot) -> NDArray[np.float32]:
    """Return the generated image while generating, and otherwise the input."""
    inference = snapshot.inference
    if snapshot.input_state.mode is DBNMode.GENERATE and inference.reconstruction is not None:
        return inference.reconstruction
    return inference.input_image


def _get_fixed_layer(snapshot: DBNSnapshot) -> int | None:
    fixed_code = snapshot.input_state.fixed_code
    return fixed_code[0] if fixed_code else None


def _draw_grid_lines(painter: QPainter, grid: UnitGrid) -> None:
    bounds = grid.bounds
    lines = []
    for column in range(1, grid.column_count):
        x = bounds.left() + grid.cell_size * column
        lines.append(QLineF(x, bounds.top(), x, bounds.bottom()))
    for row in range(1, round(bounds.height() / grid.cell_size)):
        y = bounds.top() + grid.cell_size * row
        lines.append(QLineF(bounds.left(), y, bounds.right(), y))
    painter.setPen(QColor(theme.current.card))
    painter.drawLines(lines)


def _draw_connections(
    painter: QPainter, snapshot: DBNSnapshot, lower_layer: int, lower_rect: QRectF, upper_rect: QRectF
) -> None:
    """Draw the connections above `lower_layer` (0 is the input) as two arrows in the directions of the pass.

    An arrow is highlighted if the pass has traversed it. While generating, the top RBM is undirected.
    """
    mode = snapshot.input_state.mode
    is_top_rbm = lower_layer == len(snapshot.inference.activations) - 1
    if mode is DBNMode.GENERATE and is_top_rbm and not snapshot.input_state.sample_independently:
        _draw_undirected_connections(painter, lower_rect, upper_rect, _LAYER_CONNECTION_COUNT)
        return

    traversal = snapshot.inference.traversal
    fixed_layer = _get_fixed_layer(snapshot)
    is_below_fixed_code = fixed_layer is not None and lower_layer < fixed_layer
    is_below_top = lower_layer < traversal.top_layer
    offset = max(min(lower_rect.width(), upper_rect.width()) * 0.24, 10)
    center_x = lower_rect.center().x()
    arrows = (
        (center_x - offset, mode is not DBNMode.GENERATE),
        (center_x + offset, mode is DBNMode.CLASSIFY),
    )
    for x, points_up in arrows:
        lower_end = QPointF(x, lower_rect.top() - 2)
        upper_end = QPointF(x, upper_rect.bottom() + 2)
        if points_up:
            _draw_arrow(painter, lower_end, upper_end, is_below_top and not is_below_fixed_code)
        else:
            _draw_arrow(
                painter, upper_end, lower_end, is_below_top and lower_layer >= traversal.current_layer
            )


def _draw_label_connections(
    painter: QPainter, label_area: QRectF, top_layer_rect: QRectF, placement: LabelPlacement
) -> None:
    if placement is LabelPlacement.BESIDE_PENULTIMATE_LAYER:
        _draw_undirected_connections(painter, label_area, top_layer_rect, _LABEL_CONNECTION_COUNT)
    else:
        x = top_layer_rect.center().x()
        start = QPointF(x, top_layer_rect.top() - 2)
        _draw_arrow(painter, start, QPointF(x, label_area.bottom() + 2), is_highlighted=True)


def _draw_undirected_connections(
    painter: QPainter, lower_rect: QRectF, upper_rect: QRectF, vertex_count: int
) -> None:
    """Draw a zigzag between two rectangles, with `vertex_count` vertices on the lower one."""
    painter.setPen(QPen(QColor(theme.current.accent), 1.2))
    spacing = lower_rect.width() / vertex_count
    for lower_x in lower_rect.left() + spacing * (np.arange(vertex_count) + 0.5):
        for offset in (-spacing / 2, spacing / 2):
            upper_x = np.clip(lower_x + offset, upper_rect.left(), upper_rect.right())
            painter.drawLine(QLineF(lower_x, lower_rect.top() - 1, upper_x, upper_rect.bottom() + 1))


def _draw_arrow(painter: QPainter, start: QPointF, end: QPointF, is_highlighted: bool) -> None:
    """Draw a vertical arrow with its tip at `end`."""
    color = QColor(theme.current.accent if is_highlighted else theme.current.line)
    head_length = min(_MAX_ARROWHEAD_LENGTH, 0.7 * abs(end.y() - start.y()))
    head_base = end + QPointF(0, math.copysign(head_length, start.y() - end.y()))
    half_width = QPointF(_ARROWHEAD_HALF_WIDTH, 0)
    painter.setPen(QPen(color, 2.5))
    painter.drawLine(start, head_base)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(color)
    painter.drawPolygon(QPolygonF([end, head_base - half_width, head_base + half_width]))
    painter.setBrush(Qt.BrushStyle.NoBrush)
