"""A form that is generated from a pydantic model of training settings."""

from typing import get_args

from pydantic.fields import FieldInfo
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.core.schema import StrictModel
from gui import text
from gui.widgets.layout import ComboBox, create_column, create_label, create_row
from gui.widgets.number_fields import NumberEdit

_AUTO_LABEL = "auto"
_WIDEST_OPTION_LABEL = "auto: gaussian"
_DEFAULT_MINIMUM = 1e-12  # for a field without an inclusive lower bound, which must be positive
_DEFAULT_MAXIMUM = 1e9


class SettingsForm(QWidget):
    """One labeled control for each field of `model`.

    Each field has the type `T | None`, where `T` is `int`, `float`, `bool` or a `Literal`. None means that the
    value is chosen automatically from the data.

    Attributes:
        changed: Emitted with a field's name and its new value.
        controls: The controls, by field name.
    """

    changed = Signal(str, object)

    def __init__(self, model: type[StrictModel], excluded_fields: tuple[str, ...] = ()) -> None:
        super().__init__()
        self.controls: dict[str, NumberEdit | ComboBox] = {}
        self._shown_models: tuple[StrictModel, StrictModel | None] | None = None
        rows = []
        for name, field in model.model_fields.items():
            if name in excluded_fields:
                continue
            self.controls[name] = self._create_control(name, field)
            label = create_label(field.title or field.alias or name, tooltip=field.description or "")
            rows.append(create_row(label, None, self.controls[name]))
        self.setLayout(create_column(*rows, spacing=3))

    def show_settings(self, settings: StrictModel, resolved_settings: StrictModel | None) -> None:
        """Display `settings`, and for its automatic fields the values in `resolved_settings`."""
        if self._shown_models == (settings, resolved_settings):
            return
        self._shown_models = (settings, resolved_settings)
        for name, control in self.controls.items():
            value = getattr(settings, name)
            resolved_value = getattr(resolved_settings, name, None)
            control.show_value(value)
            if isinstance(control, ComboBox):
                control.setItemText(0, _format_auto_option(resolved_value if value is None else None))
            elif resolved_value is None:
                control.setPlaceholderText(_AUTO_LABEL)
            else:
                control.setPlaceholderText(text.format_number(resolved_value))

    def _create_control(self, name: str, field: FieldInfo) -> NumberEdit | ComboBox:
        value_type = get_args(field.annotation)[0]
        tooltip = field.description or ""
        if value_type in (int, float):
            minimum = _get_bound(field, "ge", _DEFAULT_MINIMUM)
            maximum = _get_bound(field, "le", _DEFAULT_MAXIMUM)
            number_edit = NumberEdit(tooltip, minimum, maximum, is_integer=value_type is int, optional=True)
            number_edit.changed.connect(lambda value, _: self.changed.emit(name, value))
            return number_edit

        values = (True, False) if value_type is bool else get_args(value_type)
        options = {_AUTO_LABEL: None} | {_format_option(value): value for value in values}
        combo_box = ComboBox(options, tooltip, lambda value: self.changed.emit(name, value))
        combo_box.setFixedWidth(self.fontMetrics().horizontalAdvance(_WIDEST_OPTION_LABEL) + 30)
        return combo_box


def _get_bound(field: FieldInfo, constraint_name: str, default: float) -> float:
    """Return the value of the pydantic constraint "ge" or "le" of `field`."""
    for constraint in field.metadata:
        if hasattr(constraint, constraint_name):
            return getattr(constraint, constraint_name)
    return default


def _format_option(value: bool | str) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return value


def _format_auto_option(resolved_value: bool | str | None) -> str:
    return _AUTO_LABEL if resolved_value is None else f"{_AUTO_LABEL}: {_format_option(resolved_value)}"
