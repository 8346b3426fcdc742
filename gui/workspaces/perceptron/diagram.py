"""A diagram of the neurons and their connections, with an editable tag for each parameter."""

from typing import NamedTuple, override

import numpy as np
from PySide6.QtCore import QLineF, QPointF
from PySide6.QtGui import QColor, QPainter

from engine.models.perceptron.circuit import MAX_PARAMETER, TruthTable
from engine.models.perceptron.gates import INPUT_PAIRS
from engine.models.perceptron.neuron import Neuron
from gui import text, theme
from gui.widgets.drawing import draw_bonds, draw_tag
from gui.widgets.number_diagram import NumberDiagram
from gui.workspaces.perceptron.drawing import draw_bit, draw_centered_text, get_neuron_color
from gui.workspaces.perceptron.text import INPUT_NAMES, get_input_names, get_neuron_names

# Each node's x as a fraction of the width, and its y in rows from the middle. The two inputs come first.
_SINGLE_NEURON_LAYOUT = ((0.16, -1), (0.16, 1), (0.72, 0))
_HIDDEN_LAYER_LAYOUT = ((0.09, -1), (0.09, 1), (0.5, -1), (0.5, 1), (0.88, 0))
_INPUT_COUNT = len(INPUT_NAMES)

# Lengths are in pixels.
_MAX_RADIUS = 36
_HIT_RADIUS = 20
_TAG_OFFSET = 15
_LABEL_OFFSET = 14
_TAG_HEIGHT = 24
_CONNECTION_SCALE = 90

_INPUT_RADIUS_RATIO = 0.75
_MIN_WEIGHT_RANGE = 1.5


class Parameter(NamedTuple):
    """Identifies a weight or a threshold. `parameter_name` is a field of `Neuron`."""

    neuron_index: int
    parameter_name: str

    @property
    def is_weight(self) -> bool:
        return self.parameter_name != "threshold"

    @property
    def input_index(self) -> int:
        """Which of its neuron's two inputs a weight multiplies."""
        return Neuron._fields.index(self.parameter_name)


class CircuitDiagram(NumberDiagram):
    def __init__(self) -> None:
        super().__init__("The neurons, with their weights and thresholds", MAX_PARAMETER)
        self._table: TruthTable | None = None
        self._row_index = 0

    def show_table(self, table: TruthTable, row_index: int) -> None:
        """Show the neurons' parameters, and their values for one row of the truth table."""
        if self._table and table.hidden_count != self._table.hidden_count:
            self.reset_interaction()
        self._table = table
        self._row_index = row_index
        self.update()

    @override
    def list_elements(self) -> list[Parameter]:
        neuron_count = len(self._table.neurons) if self._table else 0
        return [Parameter(index, name) for index in range(neuron_count) for name in Neuron._fields]

    @override
    def find_element_at(self, point: QPointF) -> Parameter | None:
        for parameter in self.list_elements():
            if QLineF(self.get_element_position(parameter), point).length() < _HIT_RADIUS:
                return parameter
        return None

    @override
    def get_element_position(self, element: Parameter) -> QPointF:
        if element.is_weight:
            # The connections into the hidden layer cross in the middle, so their tags are further along.
            is_diagonal = element.input_index != element.neuron_index
            is_crossing = is_diagonal and element.neuron_index < self._get_table().hidden_count
            return self._get_connection(element).pointAt(0.7 if is_crossing else 0.48)
        center = self._get_node_centers()[_INPUT_COUNT + element.neuron_index]
        offset = QPointF(0, self._get_radius() + _TAG_OFFSET)
        is_in_top_row = center.y() < self.height() / 2 - 1
        return center - offset if is_in_top_row else center + offset

    @override
    def get_element_value(self, element: Parameter) -> float:
        return getattr(self._get_table().neurons[element.neuron_index], element.parameter_name)

    @override
    def get_element_name(self, element: Parameter) -> str:
        table = self._get_table()
        neuron_name = get_neuron_names(table)[element.neuron_index]
        if not element.is_weight:
            return f"threshold of {neuron_name}"
        input_name = get_input_names(table, element.neuron_index)[element.input_index]
        return f"from {input_name} to {neuron_name}"

    @override
    def describe_element(self, element: Parameter) -> str:
        prefix = "The weight" if element.is_weight else "The"
        return f"{prefix} {self.get_element_name(element)}: drag up or down, or click to type"

    @override
    def paint(self, painter: QPainter) -> None:
        if self._table is None:
            return
        self._paint_connections(painter)
        self._paint_inputs(painter)
        self._paint_neurons(painter, self._table)
        for parameter in self.list_elements():
            self._paint_tag(painter, parameter)

    def _get_table(self) -> TruthTable:
        assert self._table is not None  # there are no elements to ask about before the first table
        return self._table

    def _get_radius(self) -> float:
        radii_per_width = 13 if self._get_table().hidden_count else 9
        return min(self.width() / radii_per_width, self.height() / 10, _MAX_RADIUS)

    def _get_node_centers(self) -> list[QPointF]:
        """Return the centers of the two inputs, followed by those of the neurons."""
        layout = _HIDDEN_LAYER_LAYOUT if self._get_table().hidden_count else _SINGLE_NEURON_LAYOUT
        row_height = min(0.27 * self.height(), 0.36 * self.width())
        return [QPointF(x * self.width(), self.height() / 2 + y * row_height) for x, y in layout]

    def _get_connection(self, weight: Parameter) -> QLineF:
        centers = self._get_node_centers()
        first_source = _INPUT_COUNT if self._get_table().has_hidden_inputs(weight.neuron_index) else 0
        return QLineF(centers[first_source + weight.input_index], centers[_INPUT_COUNT + weight.neuron_index])

    def _paint_connections(self, painter: QPainter) -> None:
        weights = [parameter for parameter in self.list_elements() if parameter.is_weight]
        values = np.array([self.get_element_value(weight) for weight in weights])
        lines = np.array([self._get_connection(weight).toTuple() for weight in weights])
        draw_bonds(painter, lines, values, _CONNECTION_SCALE, max(_MIN_WEIGHT_RANGE, np.abs(values).max()))

    def _paint_inputs(self, painter: QPainter) -> None:
        radius = _INPUT_RADIUS_RATIO * self._get_radius()
        centers = self._get_node_centers()[:_INPUT_COUNT]
        for center, name, bit in zip(centers, INPUT_NAMES, INPUT_PAIRS[self._row_index], strict=True):
            draw_bit(painter, center, radius, bit)
            self._paint_label(painter, center, radius + _LABEL_OFFSET, name)

    def _paint_neurons(self, painter: QPainter, table: TruthTable) -> None:
        radius = self._get_radius()
        centers = self._get_node_centers()[_INPUT_COUNT:]
        bits = [*table.features[self._row_index, : table.hidden_count], table.outputs[self._row_index]]
        for index, name in enumerate(get_neuron_names(table)):
            draw_bit(painter, centers[index], radius, bits[index], get_neuron_color(table, index))
            label_distance = radius + _LABEL_OFFSET
            if index < table.hidden_count:
                label_distance += _TAG_HEIGHT  # its threshold's tag is on the same side
            gate = table.find_neuron_gate(index)
            self._paint_label(
                painter, centers[index], label_distance, f"{name}: {gate.upper()}" if gate else name
            )

    def _paint_label(self, painter: QPainter, center: QPointF, distance: float, label: str) -> None:
        """Draw `label` below a node of the bottom row, and above any other."""
        offset = QPointF(0, distance)
        is_in_bottom_row = center.y() > self.height() / 2 + 1
        painter.setPen(QColor(theme.current.text))
        draw_centered_text(painter, center + offset if is_in_bottom_row else center - offset, label)

    def _paint_tag(self, painter: QPainter, parameter: Parameter) -> None:
        colors = theme.current
        value = self.get_element_value(parameter)
        label = text.format_number(value, 4)
        if parameter.is_weight:
            outline_color = colors.positive if value > 0 else colors.negative
        else:
            outline_color = colors.muted
            label = f"> {label}" if self._get_table().hidden_count else f"sum > {label}"
        if parameter == self.hovered_element:
            outline_color = colors.accent
        draw_tag(painter, self.get_element_position(parameter), label, outline_color)
