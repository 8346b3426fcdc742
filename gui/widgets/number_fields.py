"""Text fields and sliders for one number. A typed number is never rounded."""

import math
from typing import override

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QStatusTipEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QSlider, QWidget

from engine.core import limits
from gui import text
from gui.widgets.layout import create_column, create_label, create_row, measure_digit_width

_FIELD_DIGIT_COUNT = 9
_SLIDER_HANDLE_WIDTH = 14  # as in the style sheet


class NumberEdit(QLineEdit):
    """A text field for a number. Invalid input is reported in a status tip and reverted.

    Args:
        tooltip: The tooltip and accessible name.
        minimum: The smallest accepted value.
        maximum: The largest accepted value.
        is_integer: Whether only integers are accepted.
        optional: Whether an empty field is accepted, as the value None.

    Attributes:
        changed: Emitted with the value that the user enters, and None in place of `NumberSlider`'s gesture.
        value: The last valid value.
    """

    changed = Signal(object, object)

    def __init__(
        self,
        tooltip: str,
        minimum: float = -limits.MAX_MAGNITUDE,
        maximum: float = limits.MAX_MAGNITUDE,
        is_integer: bool = False,
        optional: bool = False,
    ) -> None:
        super().__init__()
        self.value: float | None = None
        self._minimum = minimum
        self._maximum = maximum
        self._is_integer = is_integer
        self._is_optional = optional
        self._should_select_on_release = False
        self.setToolTip(text.format_tooltip(tooltip))
        self.setAccessibleName(tooltip)
        self.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.setFixedWidth(measure_digit_width(self, _FIELD_DIGIT_COUNT) + 8)
        self.editingFinished.connect(self._commit_text)

    def show_value(self, value: float | None) -> None:
        """Display `value` without emitting `changed`, unless the user is typing."""
        if not self.isModified() and (value != self.value or not self.text()):
            self.value = value
            self._update_text()

    @override
    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self._should_select_on_release = event.reason() == Qt.FocusReason.MouseFocusReason

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if self._should_select_on_release and not self.hasSelectedText():
            self.selectAll()
        self._should_select_on_release = False

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._update_text()
        super().keyPressEvent(event)
        if event.key() in (Qt.Key.Key_Escape, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.clearFocus()  # so that Space and Undo apply to the scene again
            event.accept()

    def _update_text(self) -> None:
        self.setText("" if self.value is None else text.format_exact(self.value))
        self.setCursorPosition(0)

    def _commit_text(self) -> None:
        if not self.isModified():
            return
        value = text.parse_number(self.text())
        if value is not None and self._is_valid(value):
            self.value = int(value) if self._is_integer else value
        elif self._is_optional and not self.text().strip():
            self.value = None
        else:
            self._report_invalid_text()
            self._update_text()
            return
        self._update_text()
        self.changed.emit(self.value, None)

    def _is_valid(self, value: float) -> bool:
        if self._is_integer and not value.is_integer():
            return False
        return self._minimum <= value <= self._maximum

    def _report_invalid_text(self) -> None:
        expected_type = "a whole number" if self._is_integer else "a number"
        expected_range = f"from {text.format_number(self._minimum)} to {text.format_number(self._maximum)}"
        # A status tip event propagates to the main window.
        QApplication.sendEvent(
            self, QStatusTipEvent(f"“{self.text()}” is not {expected_type} {expected_range}.")
        )


class Slider(QSlider):
    """A horizontal slider that jumps to a click, and passes wheel events on to the enclosing scroll area.

    Attributes:
        gesture: A token that is replaced at each mouse press, so that one drag is undone as one edit.
    """

    STEP_COUNT = 1000

    def __init__(self, tooltip: str) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.gesture: object = None
        self.setMaximum(self.STEP_COUNT)
        self.setSingleStep(10)
        self.setPageStep(100)
        self.setToolTip(text.format_tooltip(tooltip))
        self.setAccessibleName(tooltip)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def show_fraction(self, fraction: float) -> None:
        """Move the handle to `fraction` of its range without emitting a signal, unless the user is dragging it."""
        if not self.isSliderDown():
            with QSignalBlocker(self):
                self.setValue(round(self.STEP_COUNT * min(max(fraction, 0), 1)))

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.gesture = object()
        offset = event.position().x() - _SLIDER_HANDLE_WIDTH / 2
        track_length = max(1, self.width() - _SLIDER_HANDLE_WIDTH)
        self.setValue(round(self.STEP_COUNT * offset / track_length))
        super().mousePressEvent(event)

    @override
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class NumberSlider(QWidget):
    """A label, a `NumberEdit` and a linear `Slider` for the same number.

    Args:
        name: The label's text.
        tooltip: The tooltip of all three widgets.
        slider_range: The values at the slider's ends. A typed value can be outside this range.
        minimum: The smallest value that can be typed.

    Attributes:
        changed: Emitted with the new value, and the slider's gesture or None if the value was typed.
    """

    changed = Signal(object, object)

    def __init__(
        self,
        name: str,
        tooltip: str,
        slider_range: tuple[float, float],
        minimum: float = -limits.MAX_MAGNITUDE,
    ) -> None:
        super().__init__()
        self.slider_range = slider_range
        self.name_label = create_label(name, tooltip=tooltip)
        self.number_edit = NumberEdit(tooltip, minimum)
        self.slider = Slider(tooltip)
        self.setLayout(
            create_column(create_row(self.name_label, None, self.number_edit), self.slider, spacing=2)
        )
        self.number_edit.setAccessibleName(name or tooltip)
        self.slider.setAccessibleName(name or tooltip)
        self.number_edit.changed.connect(self._on_value_typed)
        self.slider.valueChanged.connect(self._on_slider_moved)

    @property
    def value(self) -> float:
        return self.number_edit.value or 0.0

    def show_value(self, value: float) -> None:
        """Display `value` without emitting `changed`, unless the user is dragging the slider."""
        if not self.slider.isSliderDown():
            self.number_edit.show_value(value)
            self.slider.show_fraction(self._convert_value_to_fraction(value))

    def _convert_value_to_fraction(self, value: float) -> float:
        low, high = self.slider_range
        return (value - low) / (high - low)

    def _convert_position_to_value(self, position: int) -> float:
        """Round to between a hundredth and a thousandth of the range."""
        low, high = self.slider_range
        decimal_count = 2 - math.floor(math.log10(high - low))
        return round(low + (high - low) * position / Slider.STEP_COUNT, decimal_count)

    def _on_value_typed(self, value: float) -> None:
        self.show_value(value)
        self.changed.emit(value, None)

    def _on_slider_moved(self, position: int) -> None:
        value = self._convert_position_to_value(position)
        self.number_edit.show_value(value)
        self.changed.emit(value, self.slider.gesture)


class LogSlider(NumberSlider):
    """A `NumberSlider` with a logarithmic scale. Both ends of `slider_range` must be positive."""

    @override
    def _convert_value_to_fraction(self, value: float) -> float:
        low, high = self.slider_range
        return math.log(max(value, low) / low) / math.log(high / low)

    @override
    def _convert_position_to_value(self, position: int) -> float:
        """Round to two significant digits."""
        low, high = self.slider_range
        return float(f"{low * (high / low) ** (position / Slider.STEP_COUNT):.2g}")
