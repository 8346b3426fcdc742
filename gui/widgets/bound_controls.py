"""Controls that are bound to named settings."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from PySide6.QtWidgets import QLayout, QWidget

from engine.core import limits
from gui.widgets.layout import ComboBox, create_check_box, create_label, create_row
from gui.widgets.number_fields import LogSlider, NumberEdit, NumberSlider


class OptionalNumberField(QWidget):
    """A check box that enables a number. Typing a number also enables it.

    Args:
        title: The text of the check box.
        number_edit: The field for the number.
        tooltip: The tooltip of the check box.
        default: The number that is displayed initially.
        on_change: Receives the number, or None when the check box is cleared.
    """

    def __init__(
        self,
        title: str,
        number_edit: NumberEdit,
        tooltip: str,
        default: float,
        on_change: Callable[[float | None], None],
    ) -> None:
        super().__init__()
        self.number_edit = number_edit
        self.check_box = create_check_box(
            title, tooltip, lambda is_checked: on_change(number_edit.value if is_checked else None)
        )
        number_edit.show_value(default)
        number_edit.changed.connect(lambda value, _: on_change(value))
        self.setLayout(create_row(self.check_box, None, number_edit))

    def show_value(self, value: float | None) -> None:
        """Display `value`. None and 0 clear the check box, and leave the displayed number unchanged."""
        self.check_box.setChecked(bool(value))
        if value:
            self.number_edit.show_value(value)


class BoundControls(dict[str, Any]):
    """Controls by setting name. Each `add_*` method creates one, and returns the item to put in a layout.

    Args:
        on_change: Receives the changed values by setting name, and the gesture of a drag or else None.
    """

    def __init__(self, on_change: Callable[[dict[str, Any], object], None]) -> None:
        super().__init__()
        self._on_change = on_change

    def add_slider(
        self, name: str, title: str, tooltip: str, slider_range: tuple[float, float], log_scale: bool = False
    ) -> QWidget:
        """Add a slider. It accepts a typed negative value only if `slider_range` includes negative values."""
        slider_type = LogSlider if log_scale else NumberSlider
        minimum = 0 if slider_range[0] >= 0 else -limits.MAX_MAGNITUDE
        slider = slider_type(title, tooltip, slider_range, minimum)
        slider.changed.connect(lambda value, gesture: self._notify_change(name, value, gesture))
        self[name] = slider
        return slider

    def add_number_edit(
        self, name: str, title: str, tooltip: str, minimum: float, maximum: float, is_integer: bool = False
    ) -> QLayout:
        number_edit = NumberEdit(tooltip, minimum, maximum, is_integer)
        number_edit.changed.connect(lambda value, _: self._notify_change(name, value))
        self[name] = number_edit
        return create_row(create_label(title, tooltip=tooltip), None, number_edit)

    def add_combo_box(self, name: str, title: str, tooltip: str, options: Mapping[str, object]) -> QLayout:
        combo_box = ComboBox(options, tooltip, partial(self._notify_change, name))
        self[name] = combo_box
        return create_row((create_label(title, tooltip=tooltip), 2), (combo_box, 3))

    def add_optional_number(
        self,
        name: str,
        title: str,
        tooltip: str,
        default: float,
        maximum: float,
        off_value: float | None = None,
    ) -> QWidget:
        """Add an `OptionalNumberField`, which reports `off_value` when disabled.

        If `default` is an `int`, the field accepts only integers.
        """
        number_edit = NumberEdit(tooltip, 0, maximum, is_integer=isinstance(default, int))
        field = OptionalNumberField(
            title, number_edit, tooltip, default, lambda value: self._notify_change(name, value or off_value)
        )
        self[name] = field
        return field

    def show_values(self, values: Mapping[str, object]) -> None:
        for name, control in self.items():
            control.show_value(values[name])

    def _notify_change(self, name: str, value: object, gesture: object = None) -> None:
        self._on_change({name: value}, gesture)
