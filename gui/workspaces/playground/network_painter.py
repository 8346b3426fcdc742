"""Draws the network diagram: each unit as an image of its activations, and each weight as a line."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from engine.models.playground.update_trace import UpdateTrace
from engine.scenes.playground.evaluation import MAX_DISPLAYED_UNITS
from engine.scenes.playground.snapshot import PlaygroundSnapshot
from gui import theme
from gui.widgets.drawing import draw_bonds, draw_tag, resize_font
from gui.workspaces.playground.markers import create_activation_image, draw_markers, get_activation_colormap
from gui.workspaces.playground.network_layout import NetworkElement, NetworkLayout
from gui.workspaces.playground.text import format_compact_number, list_drawn_input_names

_MIN_WEIGHT_RANGE = 3.0  # the weight that is drawn thickest, unless the layer has a larger one
_DIMMED_CONNECTION_OPACITY = 0.1
_DIMMED_UNIT_OPACITY = 0.25
_PULSE_TRAVEL = 0.88  # the fraction of a connection that a pulse covers
_MIN_PULSE_RADIUS = 0.8
_MAX_TAGGED_WEIGHTS = 12  # in a larger layer, an update is shown as dots rather than as numbers
_MAX_FONT_PIXELS = 15
_CAPTION_WIDTH = 100


@dataclass
class NetworkPainter:
    """The state of one paint event.

    In slow motion, only the units that the trace has reached and the connections of its phase are emphasized.
    Otherwise a hovered unit emphasizes its own connections.

    Attributes:
        height: The widget's height.
        pulse_progress: From 0 to 1, in the animation of the current slow-motion phase.
    """

    painter: QPainter
    snapshot: PlaygroundSnapshot
    layout: NetworkLayout
    height: int
    hovered_element: NetworkElement | None
    pulse_progress: float

    def paint(self) -> None:
        for layer_index in range(1, len(self.layout.connections)):
            self._paint_connections(layer_index)
        self._paint_hovered_connection()
        self._paint_input_names()
        self._paint_layer_captions()
        for layer_index, thumbnails in enumerate(self.snapshot.evaluation.thumbnails):
            for unit_index, thumbnail in enumerate(thumbnails):
                self._paint_unit(NetworkElement(layer_index, unit_index), thumbnail)
        self.painter.setOpacity(1)
        self._paint_class_markers()

    def _paint_connections(self, layer_index: int) -> None:
        lines = self.layout.connections[layer_index]
        weights = self.snapshot.evaluation.layers[layer_index - 1].weights[: len(lines), :MAX_DISPLAYED_UNITS]
        weight_range = max(_MIN_WEIGHT_RANGE, float(np.abs(weights).max()))
        is_emphasized = self._find_emphasized_connections(layer_index)
        # There are four levels of opacity, so that a few calls draw all the lines.
        levels = np.ceil(4 * np.sqrt(np.abs(weights) / weight_range)).clip(1)
        opacities = np.where(is_emphasized, levels**1.3 / 7, _DIMMED_CONNECTION_OPACITY)
        for opacity in np.unique(opacities).tolist():
            mask = opacities == opacity
            self.painter.setOpacity(opacity)
            draw_bonds(self.painter, lines[mask], weights[mask], _get_line_scale(weights.size), weight_range)
        self.painter.setOpacity(1)
        if self.snapshot.trace and is_emphasized.all():
            self._paint_pulses(self.snapshot.trace, layer_index, weights)

    def _find_emphasized_connections(self, layer_index: int) -> NDArray[np.bool]:
        """Return a mask of shape (source_count, drawn unit count)."""
        shape = self.layout.connections[layer_index].shape[:2]
        trace = self.snapshot.trace
        if trace:
            # Activations arrive through the weights into a layer, and errors through the weights out of it.
            active_layer = trace.layer_index if trace.is_forward else trace.layer_index + 1
            return np.full(shape, trace.is_update or layer_index == active_layer)
        hovered = self.hovered_element
        if hovered is None or not hovered.is_unit:
            return np.ones(shape, bool)
        mask = np.zeros(shape, bool)
        if hovered.layer_index == layer_index:
            mask[:, hovered.unit_index] = True
        elif hovered.layer_index == layer_index - 1:
            mask[np.array(self.layout.enabled_units[hovered.layer_index]) == hovered.unit_index] = True
        return mask

    def _paint_pulses(self, trace: UpdateTrace, layer_index: int, weights: NDArray[np.floating]) -> None:
        """Draw on each connection the activation or error term that it carries, or the change of its weight."""
        source_count, unit_count = weights.shape
        fractions: NDArray[np.float64] | float
        if trace.is_update:
            values = trace.weight_changes[layer_index][:source_count, :unit_count]
            fractions = (
                0.35 + 0.35 * (np.arange(source_count) % 2)[:, None, None]
            )  # staggered against overlaps
        elif trace.is_forward:
            values = trace.activations[layer_index - 1][:source_count, None] * weights
            fractions = _PULSE_TRAVEL * self.pulse_progress
        else:
            values = trace.errors[layer_index][:unit_count] * weights
            fractions = 1 - _PULSE_TRAVEL * self.pulse_progress
        lines = self.layout.connections[layer_index]
        positions = lines[..., :2] + fractions * (lines[..., 2:] - lines[..., :2])
        points = [QPointF(x, y) for x, y in positions.reshape(-1, 2).tolist()]
        values = np.nan_to_num(values).ravel()

        if trace.is_update and len(values) <= _MAX_TAGGED_WEIGHTS:
            for point, value in zip(points, values.tolist(), strict=True):
                sign = "+" if value > 0 else ""
                draw_tag(self.painter, point, sign + format_compact_number(value), _get_sign_color(value))
        else:
            self._paint_dots(points, values, is_error=not (trace.is_forward or trace.is_update))

    def _paint_dots(self, points: list[QPointF], values: NDArray[np.floating], is_error: bool) -> None:
        """Draw dots whose areas are proportional to the magnitudes of `values`."""
        max_radius = 7 if len(values) < 30 else 4.5
        magnitudes = np.abs(values)
        radii = max_radius * np.sqrt(magnitudes / (magnitudes.max() or 1))
        self.painter.setPen(QPen(QColor(theme.current.card), 1))
        for point, radius, value in zip(points, radii.tolist(), values.tolist(), strict=True):
            if radius > _MIN_PULSE_RADIUS:
                self.painter.setBrush(
                    QColor(theme.current.frustrated if is_error else _get_sign_color(value))
                )
                self.painter.drawEllipse(point, radius, radius)

    def _paint_hovered_connection(self) -> None:
        hovered = self.hovered_element
        if hovered is None or hovered.is_unit:
            return
        line = self.layout.connections[hovered.layer_index][hovered.source_index, hovered.unit_index]
        self.painter.setPen(QPen(QColor(theme.current.accent), 4))
        self.painter.drawLine(QLineF(*line.tolist()))

    def _paint_input_names(self) -> None:
        metrics = self.painter.fontMetrics()
        line_height = metrics.height()
        width = self.layout.label_width - 5
        alignment = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        for unit_index, name in enumerate(list_drawn_input_names(self.snapshot.problem)):
            is_enabled = unit_index in self.layout.enabled_units[0]
            self.painter.setPen(QColor(theme.current.text if is_enabled else theme.current.muted))
            rect = QRectF(0, self.layout.centers[0][unit_index, 1] - line_height, width, 2 * line_height)
            self.painter.drawText(
                rect, alignment, metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, round(width))
            )

    def _paint_layer_captions(self) -> None:
        """Title the input and output layers, and give their sizes if some of their units are not drawn."""
        line_height = self.painter.fontMetrics().height()
        has_space_for_titles = self.layout.column_pitch > 3.6 * line_height
        self.painter.setPen(QColor(theme.current.muted))
        for layer_index, title in ((0, "inputs"), (-1, "output")):
            left = self.layout.centers[layer_index][0, 0] - _CAPTION_WIDTH / 2
            if has_space_for_titles:
                rect = QRectF(left, 0, _CAPTION_WIDTH, line_height + 6)
                self.painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, title)
            unit_count = self.snapshot.problem.layer_sizes[layer_index]
            if unit_count > MAX_DISPLAYED_UNITS:
                rect = QRectF(left, self.height - line_height, _CAPTION_WIDTH, line_height)
                self.painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, f"of {unit_count}")

    def _paint_unit(self, unit: NetworkElement, thumbnail: NDArray[np.floating]) -> None:
        colors = theme.current
        trace = self.snapshot.trace
        rect = self.layout.get_unit_rect(unit.layer_index, unit.unit_index)
        is_hovered = unit == self.hovered_element
        is_active = unit.unit_index in self.layout.enabled_units[unit.layer_index]
        if trace and trace.is_forward and unit.layer_index > trace.layer_index:
            is_active = False  # the forward pass has not reached it
        self.painter.setOpacity(1 if is_hovered or is_active else _DIMMED_UNIT_OPACITY)

        highlight_color = colors.accent if is_hovered else None
        if trace is None or not is_active:
            self.painter.drawImage(rect, create_activation_image(thumbnail, contrast=0.9))
        elif not trace.is_forward and unit.layer_index >= trace.layer_index:
            error = float(trace.errors[unit.layer_index][unit.unit_index])
            self._paint_value(rect, error, QColor(colors.card), colors.frustrated)
            highlight_color = colors.frustrated
        else:
            network_index = self.layout.enabled_units[unit.layer_index].index(unit.unit_index)
            activation = float(trace.activations[unit.layer_index][network_index])
            self._paint_value(rect, activation, _get_activation_color(activation), colors.text)
            if unit.layer_index == trace.layer_index:
                highlight_color = colors.accent

        pen = QPen(QColor(highlight_color), 2.5) if highlight_color else QPen(QColor(colors.muted), 1.2)
        self.painter.setPen(pen)
        self.painter.setBrush(Qt.BrushStyle.NoBrush)
        self.painter.drawRoundedRect(rect, 2, 2)

    def _paint_value(self, rect: QRectF, value: float, background: QColor, text_color: str) -> None:
        painter = self.painter
        painter.fillRect(rect, background)
        painter.save()
        painter.setPen(QColor(text_color))
        painter.setFont(resize_font(painter.font(), min(0.28 * rect.width(), _MAX_FONT_PIXELS), bold=True))
        painter.drawText(
            rect.adjusted(-9, 0, 9, 0), Qt.AlignmentFlag.AlignCenter, format_compact_number(value)
        )
        painter.restore()

    def _paint_class_markers(self) -> None:
        """Draw each class's marker on the right edge of its softmax output."""
        centers = self.layout.centers[-1]
        if len(centers) > 1:
            positions = centers + np.array([1, -0.6]) * self.layout.unit_sides[-1] / 2
            draw_markers(self.painter, positions, np.arange(len(centers)), radius=5)


def _get_line_scale(connection_count: int) -> int:
    """Return the scale for `draw_bonds`. Lines are thinner in a denser layer."""
    if connection_count < 20:
        return 75
    if connection_count < 70:
        return 48
    return 30


def _get_sign_color(value: float) -> str:
    return theme.current.positive if value > 0 else theme.current.negative


def _get_activation_color(activation: float) -> QColor:
    """Return a color from the middle of the colormap, which is pale enough to be a background for text."""
    index = round(127.5 + 80 * np.tanh(np.nan_to_num(activation)))
    return QColor(get_activation_colormap(theme.current)[index])
