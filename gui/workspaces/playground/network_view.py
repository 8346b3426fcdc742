"""The interactive network diagram, with the controls of each hidden layer."""

from functools import partial
from typing import override

from PySide6.QtCore import QPointF, QRectF, QVariantAnimation, Signal
from PySide6.QtGui import QPainter, QResizeEvent

from engine.models.playground.problem import ClassificationProblem
from engine.models.playground.settings import MAX_LAYER_SIZE, MAX_WEIGHT
from engine.scenes.playground.snapshot import PlaygroundSnapshot
from gui import text, theme
from gui.widgets.drawing import draw_tag
from gui.widgets.number_diagram import NumberDiagram
from gui.workspaces.playground.layer_controls import ActivationButton, Stepper
from gui.workspaces.playground.network_layout import NetworkElement, NetworkLayout
from gui.workspaces.playground.network_painter import NetworkPainter
from gui.workspaces.playground.text import get_unit_name, list_drawn_input_names

_PULSE_DURATION_MS = 650
_MAX_LABEL_WIDTH_LINES = 7  # in line heights


class NetworkView(NumberDiagram):
    """A connection's value is its weight, and a unit's value is its bias.

    Attributes:
        layer_resize_requested: Emitted with a hidden layer's index, and -1 or 1.
        activation_selected: Emitted with a hidden layer's index and an `Activation`.
    """

    layer_resize_requested = Signal(int, int)
    activation_selected = Signal(int, object)

    def __init__(self) -> None:
        super().__init__("The net, with each neuron's response and each weight", MAX_WEIGHT)
        self.unit_steppers: list[Stepper] = []
        self._activation_buttons: list[ActivationButton] = []
        self._snapshot: PlaygroundSnapshot | None = None
        self._pulse_animation = QVariantAnimation(
            self, startValue=0.0, endValue=1.0, duration=_PULSE_DURATION_MS
        )
        self._pulse_animation.valueChanged.connect(lambda _: self.update())

    def show_snapshot(self, snapshot: PlaygroundSnapshot) -> None:
        previous = self._snapshot
        self._snapshot = snapshot
        if previous is None or not _has_same_layout(previous.problem, snapshot.problem):
            self._update_layout(snapshot.problem)
            self.reset_interaction()

        has_new_phase = _get_trace_position(snapshot) != _get_trace_position(previous)
        if has_new_phase:
            self._pulse_animation.stop()
            if snapshot.trace:
                self._pulse_animation.start()
        # The engine throttles evaluations, so many snapshots share one.
        if previous is None or previous.evaluation is not snapshot.evaluation or has_new_phase:
            self.update()

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._snapshot:
            self._update_layout(self._snapshot.problem)

    @override
    def list_elements(self) -> list[NetworkElement]:
        return self._network_layout.list_elements() if self._snapshot else []

    @override
    def find_element_at(self, point: QPointF) -> NetworkElement | None:
        return self._network_layout.find_element_at(point) if self._snapshot else None

    @override
    def get_element_position(self, element: NetworkElement) -> QPointF:
        return self._network_layout.get_element_position(element)

    @override
    def get_element_value(self, element: NetworkElement) -> float | None:
        if self._snapshot is None or element.layer_index == 0:
            return None
        layer = self._snapshot.evaluation.layers[element.layer_index - 1]
        if element.is_unit:
            return float(layer.biases[element.unit_index])
        return float(layer.weights[element.source_index, element.unit_index])

    @override
    def get_element_name(self, element: NetworkElement) -> str:
        assert self._snapshot is not None
        problem = self._snapshot.problem
        layer_index, unit_index, source_index = element
        unit_name = get_unit_name(problem, layer_index, unit_index)
        if source_index is None:
            return f"bias of {unit_name}"
        source_unit_index = self._network_layout.enabled_units[layer_index - 1][source_index]
        return f"from {get_unit_name(problem, layer_index - 1, source_unit_index)} to {unit_name}"

    @override
    def describe_element(self, element: NetworkElement) -> str:
        assert self._snapshot is not None
        if not element.is_unit:
            return f"{text.capitalize_first(self.get_element_name(element))}: drag, or click to type"
        problem = self._snapshot.problem
        unit_name = get_unit_name(problem, element.layer_index, element.unit_index)
        if element.layer_index > 0:
            return f"{text.capitalize_first(unit_name)}: drag or click to change its bias"
        if problem.is_two_dimensional:
            return f"The input {unit_name}: click to switch it on or off"
        return f"The input {unit_name}"

    @override
    def paint(self, painter: QPainter) -> None:
        if self._snapshot is None:
            return
        network_painter = NetworkPainter(
            painter=painter,
            snapshot=self._snapshot,
            layout=self._network_layout,
            height=self.height(),
            hovered_element=self.hovered_element,
            pulse_progress=self._pulse_animation.currentValue(),
        )
        network_painter.paint()
        if self.hovered_element and not self.number_edit.isVisible():
            self._paint_value_tag(painter, self.hovered_element)

    def _paint_value_tag(self, painter: QPainter, element: NetworkElement) -> None:
        value = self.get_element_value(element)
        if value is None:
            return
        label = text.format_number(value, 3)
        position = self.get_element_position(element)
        if element.is_unit:
            label = f"bias {label}"
            position += QPointF(0, self._network_layout.unit_sides[element.layer_index] / 2 + 8)
            max_x = self.width() - painter.fontMetrics().horizontalAdvance(label) / 2 - 6
            position.setX(min(position.x(), max_x))
        draw_tag(painter, position, label, theme.current.accent)

    def _update_layout(self, problem: ClassificationProblem) -> None:
        metrics = self.fontMetrics()
        line_height = metrics.height()
        name_width = max(metrics.horizontalAdvance(name) for name in list_drawn_input_names(problem))
        label_width = min(name_width, _MAX_LABEL_WIDTH_LINES * line_height) + 8
        # The margins above and below hold the layers' controls.
        bounds = QRectF(self.rect()).adjusted(0, line_height + 10, -line_height / 2, -line_height - 4)
        self._network_layout = NetworkLayout(problem, bounds, label_width)

        hidden_layer_count = len(problem.layer_sizes) - 2
        while len(self.unit_steppers) < hidden_layer_count:
            self._add_layer_controls()
        controls = zip(self.unit_steppers, self._activation_buttons, strict=True)
        for layer_index, (stepper, button) in enumerate(controls, 1):
            layer_exists = layer_index <= hidden_layer_count
            if layer_exists:
                stepper.show_value(problem.layer_sizes[layer_index])
                stepper.fit_to_width(self._network_layout.column_pitch)
                button.show_value(problem.activation_functions[layer_index])
                button.adjustSize()
                x = self._network_layout.centers[layer_index][0, 0]
                stepper.move(round(x - stepper.width() / 2), 0)
                button.move(round(x - button.width() / 2), self.height() - button.height())
            stepper.setVisible(layer_exists)
            button.setVisible(layer_exists)

    def _add_layer_controls(self) -> None:
        layer_index = len(self.unit_steppers) + 1
        stepper = Stepper("neuron", 1, MAX_LAYER_SIZE, partial(self.layer_resize_requested.emit, layer_index))
        stepper.setParent(self)
        self.unit_steppers.append(stepper)
        button = ActivationButton(partial(self.activation_selected.emit, layer_index))
        button.setParent(self)
        self._activation_buttons.append(button)


def _has_same_layout(first: ClassificationProblem, second: ClassificationProblem) -> bool:
    return first.has_same_architecture(second) and first.input_names == second.input_names


def _get_trace_position(snapshot: PlaygroundSnapshot | None) -> tuple[int, int] | None:
    """Return the (update index, phase) that slow motion shows, or None if it is off."""
    if snapshot is None or snapshot.trace is None:
        return None
    return snapshot.update_index, snapshot.trace.phase
