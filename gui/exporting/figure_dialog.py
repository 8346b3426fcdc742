"""The dialog in which the user chooses a view and an export format."""

from enum import Enum, auto
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QDialog, QListWidget, QWidget

from gui.exporting.csv_export import has_tabular_data
from gui.exporting.figures import render_image
from gui.widgets.layout import (
    create_button,
    create_card,
    create_column,
    create_label,
    create_row,
    measure_digit_width,
)


class ExportFormat(Enum):
    PNG = auto()
    SVG = auto()
    CSV = auto()
    GIF = auto()
    CLIPBOARD = auto()


# The text, tooltip and icon name of each format's button.
_FORMAT_BUTTONS = {
    ExportFormat.PNG: ("PNG…", "A picture, three times as fine as the screen", "image-outline"),
    ExportFormat.SVG: ("SVG…", "A drawing that stays sharp at any size", "vector-curve"),
    ExportFormat.CSV: ("Numbers (CSV)…", "A plot's numbers, for a spreadsheet", "table"),
    ExportFormat.GIF: ("Record a GIF…", "Film this view while you go on using it", "record-rec"),
    ExportFormat.CLIPBOARD: ("Copy", "Put the picture on the clipboard", "content-copy"),
}
_PREVIEW_SIZE = QSize(560, 330)
_LIST_WIDTH_IN_CHARACTERS = 38


class FigureDialog(QDialog):
    """Lists `views` by name, with a preview of the selected view and a button for each format.

    Attributes:
        selected_format: The format that the user chose, or None if the dialog was cancelled.
    """

    def __init__(self, parent: QWidget, views: dict[str, QWidget]) -> None:
        super().__init__(parent)
        self.selected_format: ExportFormat | None = None
        self._views = list(views.values())
        self.setWindowTitle("Export a figure")

        self.view_list = QListWidget()
        self.view_list.setWordWrap(True)
        self.view_list.setSpacing(3)
        self.view_list.setObjectName("gallery")
        self.view_list.setAccessibleName("The views of this scene")
        self.view_list.setFixedWidth(measure_digit_width(self, _LIST_WIDTH_IN_CHARACTERS))
        self.view_list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.view_list.addItems(list(views))

        self._preview_label = create_label()
        self._preview_label.setFixedSize(_PREVIEW_SIZE)
        self._preview_label.setAlignment(Qt.AlignmentFlag.AlignCenter)

        self.format_buttons = {
            export_format: create_button(
                title, tooltip, partial(self._select_format, export_format), icon_name
            )
            for export_format, (title, tooltip, icon_name) in _FORMAT_BUTTONS.items()
        }
        preview_row = create_row(self.view_list, create_card(self._preview_label), spacing=10)
        button_row = create_row(
            create_label("Open another panel to export that one.", "muted"),
            None,
            *self.format_buttons.values(),
            create_button("Cancel", "Export nothing", self.reject),
        )
        self.setLayout(create_column(preview_row, button_row, spacing=10, margins=(10, 10, 10, 10)))

        self.view_list.currentRowChanged.connect(self._show_selected_view)
        self.view_list.setCurrentRow(0)

    @property
    def selected_view(self) -> QWidget:
        return self._views[self.view_list.currentRow()]

    def _show_selected_view(self) -> None:
        pixel_ratio = self.devicePixelRatioF()
        image = render_image(self.selected_view).scaled(
            _PREVIEW_SIZE * pixel_ratio,
            Qt.AspectRatioMode.KeepAspectRatio,
            Qt.TransformationMode.SmoothTransformation,
        )
        image.setDevicePixelRatio(pixel_ratio)
        self._preview_label.setPixmap(QPixmap.fromImage(image))
        self.format_buttons[ExportFormat.CSV].setEnabled(has_tabular_data(self.selected_view))

    def _select_format(self, export_format: ExportFormat) -> None:
        self.selected_format = export_format
        self.accept()
