"""A form with a control for each field of `ReadOptions` that applies to an import.

The dictionaries in this module are keyed by the field's name.
"""

import re
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QHBoxLayout, QWidget

from engine.io.datasets.options import CropBox, ReadOptions
from engine.io.limits import MAX_DATASET_VALUES, MAX_FILE_SIDE, MAX_IMAGE_PIXELS
from gui.widgets.layout import (
    CollapsibleSection,
    ComboBox,
    create_button,
    create_check_box,
    create_column,
    create_group,
    create_label,
    create_line_edit,
    create_row,
)
from gui.widgets.number_fields import NumberEdit, Slider

_TITLES = {
    "size": "Size",
    "fit": "Other aspects",
    "count": "Only the first",
    "threshold": "Threshold",
    "sketch": "Photograph of a sketch",
    "normalise": "Stretch the contrast",
    "invert": "Swap black and white",
    "labels": "Labels",
    "shape": "Stored size",
    "label_column": "Label column",
    "label_name": "Label name",
    "label_case": "Label case",
    "header": "First row",
    "black": "Black is",
    "white": "White is",
    "variable": "Array",
    "transpose": "Stored column by column",
}
_CHECK_BOX_TOOLTIPS = {
    "sketch": "Turn pencil on paper into white strokes on black, whatever the light",
    "normalise": "Make each picture's darkest grey black and its lightest white",
    "invert": "Nets learn best from white strokes on black",
    "transpose": "For pictures that lie on their sides",
    "threshold": "Make every pixel black or white",
}
_COMBO_BOX_TOOLTIPS = {
    "fit": "What happens to a picture whose aspect is not that of the size",
    "label_column": "Where each row's label is",
    "label_case": "Whether labels that differ only in case are one class",
    "header": "What a first row such as 0,1,2,3 is",
}
# The field's value for each item's text.
_COMBO_BOX_ITEMS: dict[str, dict[str, object]] = {
    "fit": {"Keep the middle": "crop", "Add a border": "pad", "Stretch": "stretch"},
    "label_column": {"Work it out": None, "first": "first", "last": "last", "none": "none"},
    "label_case": {"Work it out": None, "ignore": "ignore", "keep": "keep"},
    "header": {"Work it out": None, "names the columns": "yes", "is a picture": "no"},
}
# The fields in the collapsible section that an error message may ask for.
_FILE_LAYOUT_FIELDS = (
    "shape",
    "label_column",
    "label_name",
    "label_case",
    "header",
    "black",
    "white",
    "variable",
)
_FIELDS_BY_FLAG = {f"--{name.replace('_', '-')}": name for name in _TITLES}
_FLAG_PATTERN = re.compile(rf"(?:{'|'.join(_FIELDS_BY_FLAG)})\b")

_DEFAULT_THRESHOLD = 0.5
_MAX_NAME_LENGTH = 200
_SIZE_FIELD_DIGITS = 6
_CHOOSE_LABEL_FILE_TEXT = "From a file…"


class OptionsForm(QWidget):
    """Edits the options for reading a dataset.

    Args:
        fixed_size: The (width, height) that the model requires, or None if the user may choose it.
        has_multiple_images: Whether to show the controls that apply only to a dataset, not to a single image.

    Attributes:
        changed: Emitted when the user changes any option.
    """

    changed = Signal()

    def __init__(self, fixed_size: tuple[int, int] | None, has_multiple_images: bool) -> None:
        super().__init__()
        self._label_path: Path | None = None
        self.check_boxes = {
            name: create_check_box(_TITLES[name], tooltip, self._on_edited)
            for name, tooltip in _CHECK_BOX_TOOLTIPS.items()
        }
        self.combo_boxes = {
            name: ComboBox(items, _COMBO_BOX_TOOLTIPS[name], self._on_edited)
            for name, items in _COMBO_BOX_ITEMS.items()
        }
        self.size_fields = {
            "size": _create_size_fields("that the net will see", MAX_IMAGE_PIXELS),
            "shape": _create_size_fields("of one picture as the file stores it", MAX_FILE_SIDE),
        }
        self.number_fields = {
            "count": _create_integer_field("How many pictures to take", MAX_DATASET_VALUES),
            "black": NumberEdit("The stored number that means black", optional=True),
            "white": NumberEdit("The stored number that means white", optional=True),
        }
        self.text_fields = {
            "variable": create_line_edit(
                "its name", "The array of an .npz or .mat file that holds the pictures", _MAX_NAME_LENGTH
            ),
            "label_name": create_line_edit(
                "heading or array", "The column or array that holds the labels", _MAX_NAME_LENGTH
            ),
        }
        self.threshold_slider = Slider("Greys from here up become white")
        self.label_file_button = create_button(
            _CHOOSE_LABEL_FILE_TEXT,
            "A table of file names and labels, one label a line, or an array",
            self._toggle_label_file,
        )

        self.number_fields["count"].setPlaceholderText("all")
        self.threshold_slider.show_fraction(_DEFAULT_THRESHOLD)
        if fixed_size is not None:
            self._lock_size(fixed_size)
        self._connect_signals()
        self._file_layout_section = self._create_file_layout_section()
        self._build_layout(has_multiple_images)

    def get_options(self, crop: CropBox | None) -> ReadOptions:
        """Return the options that the controls show, with `crop` added.

        Raises:
            InputError: If they are invalid, such as a size with too many pixels.
        """
        values: dict[str, Any] = {}
        for name, check_box in self.check_boxes.items():
            values[name] = check_box.isChecked()
        for name, combo_box in self.combo_boxes.items():
            values[name] = _COMBO_BOX_ITEMS[name][combo_box.currentText()]
        for name, number_field in self.number_fields.items():
            values[name] = number_field.value
        for name, text_field in self.text_fields.items():
            values[name] = text_field.text().strip() or None
        for name, (width_field, height_field) in self.size_fields.items():
            # If only one side is given, the size is a square.
            width = width_field.value or height_field.value
            height = height_field.value or width_field.value
            values[name] = (width, height) if width else None
        threshold = self.threshold_slider.value() / Slider.STEP_COUNT
        values["threshold"] = threshold if self.check_boxes["threshold"].isChecked() else None
        return ReadOptions(**values, crop=crop, labels=self._label_path)

    def show_default_size(self, size: tuple[int, int]) -> None:
        """Show the (width, height) of the loaded images as the placeholder of the size fields."""
        for field, side in zip(self.size_fields["size"], size, strict=True):
            field.setPlaceholderText(str(side))

    def reveal_controls(self, error_message: str) -> None:
        """Expand the collapsible section if `error_message` mentions the flag of a control in it."""
        flags = _FLAG_PATTERN.findall(error_message)
        if any(_FIELDS_BY_FLAG[flag] in _FILE_LAYOUT_FIELDS for flag in flags):
            self._file_layout_section.header_button.setChecked(True)

    def _lock_size(self, size: tuple[int, int]) -> None:
        for field, side in zip(self.size_fields["size"], size, strict=True):
            field.show_value(side)
            field.setEnabled(False)
            field.setToolTip("The net in this scene sees pictures of this size")

    def _connect_signals(self) -> None:
        for number_field in (
            *self.size_fields["size"],
            *self.size_fields["shape"],
            *self.number_fields.values(),
        ):
            number_field.changed.connect(self._on_edited)
        for text_field in self.text_fields.values():
            text_field.textEdited.connect(self._on_edited)
        self.threshold_slider.valueChanged.connect(self._on_threshold_moved)

    def _create_file_layout_section(self) -> CollapsibleSection:
        return CollapsibleSection(
            "How the file is laid out",
            "For tables and arrays that could be read in two ways",
            self._create_size_row("shape"),
            _create_stretched_row("label_column", self.combo_boxes["label_column"]),
            _create_stretched_row("label_name", self.text_fields["label_name"]),
            _create_stretched_row("label_case", self.combo_boxes["label_case"]),
            _create_stretched_row("header", self.combo_boxes["header"]),
            _create_right_aligned_row("black", self.number_fields["black"]),
            _create_right_aligned_row("white", self.number_fields["white"]),
            _create_stretched_row("variable", self.text_fields["variable"]),
            self.check_boxes["transpose"],
        )

    def _build_layout(self, has_multiple_images: bool) -> None:
        dataset_controls = create_group(
            _create_right_aligned_row("count", self.number_fields["count"]),
            _create_right_aligned_row("labels", self.label_file_button),
        )
        self.setLayout(
            create_column(
                self._create_size_row("size"),
                _create_stretched_row("fit", self.combo_boxes["fit"]),
                self.check_boxes["sketch"],
                self.check_boxes["normalise"],
                self.check_boxes["invert"],
                create_row(self.check_boxes["threshold"], (self.threshold_slider, 1)),
                dataset_controls,
                self._file_layout_section,
                None,
                spacing=7,
            )
        )
        # Only after it has a parent, since it would otherwise appear as a window.
        dataset_controls.setVisible(has_multiple_images)

    def _create_size_row(self, name: str) -> QHBoxLayout:
        width_field, height_field = self.size_fields[name]
        return _create_right_aligned_row(name, width_field, create_label("×"), height_field)

    def _on_edited(self, *_: object) -> None:
        self.changed.emit()

    def _on_threshold_moved(self) -> None:
        self.check_boxes["threshold"].setChecked(True)
        self.changed.emit()

    def _toggle_label_file(self) -> None:
        """Ask for a label file, or clear the current one."""
        if self._label_path is None:
            file_name, _ = QFileDialog.getOpenFileName(self, "Open a file of labels")
            self._label_path = Path(file_name) if file_name else None
        else:
            self._label_path = None
        self.label_file_button.setText("Forget the file" if self._label_path else _CHOOSE_LABEL_FILE_TEXT)
        self.changed.emit()


def replace_flags_with_titles(error_message: str) -> str:
    """Rewrite a reader's error message to name the form's controls in place of command-line flags."""
    for item_text, value in _COMBO_BOX_ITEMS["header"].items():
        if value is not None:
            error_message = error_message.replace(f"--header {value}", f"--header {item_text}")
    return _FLAG_PATTERN.sub(lambda match: f"“{_TITLES[_FIELDS_BY_FLAG[match[0]]]}”", error_message)


def _create_integer_field(tooltip: str, maximum: int) -> NumberEdit:
    return NumberEdit(tooltip, minimum=1, maximum=maximum, is_integer=True, optional=True)


def _create_size_fields(tooltip_suffix: str, maximum: int) -> tuple[NumberEdit, NumberEdit]:
    """Create the fields for a width and a height."""
    width_field = _create_integer_field(f"The width {tooltip_suffix}", maximum)
    height_field = _create_integer_field(f"The height {tooltip_suffix}", maximum)
    for field in (width_field, height_field):
        field.setFixedWidth(field.fontMetrics().horizontalAdvance("0" * _SIZE_FIELD_DIGITS))
    return width_field, height_field


def _create_stretched_row(name: str, control: QWidget) -> QHBoxLayout:
    return create_row(create_label(_TITLES[name]), (control, 1))


def _create_right_aligned_row(name: str, *controls: QWidget) -> QHBoxLayout:
    return create_row(create_label(_TITLES[name]), None, *controls)
