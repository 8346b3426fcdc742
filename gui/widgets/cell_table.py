"""A table that computes only its visible cells."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, override

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractButton, QFrame, QHeaderView, QSizePolicy, QTableView

from gui import text, theme

_Role = Qt.ItemDataRole
type _ModelIndex = QModelIndex | QPersistentModelIndex


class Cell(NamedTuple):
    text: str
    background: QColor | None = None
    foreground: QColor | None = None


type CellGetter = Callable[[int, int], Cell]
"""Returns the cell at a row index and a column index."""

_CELL_FIELD_BY_ROLE: dict[int, str] = {
    _Role.DisplayRole: "text",
    _Role.EditRole: "text",
    _Role.BackgroundRole: "background",
    _Role.ForegroundRole: "foreground",
}


class CellModel(QAbstractTableModel):
    """A table model that stores no cells, and calls `get_cell` on demand.

    Attributes:
        cell_edited: Emitted with the row index, the column index and the text that the user typed.
    """

    cell_edited = Signal(int, int, str)

    def __init__(self, editable: bool) -> None:
        super().__init__()
        self.column_headers: Sequence[str] = ()
        self.row_headers: Sequence[str] = ()
        self.get_cell: CellGetter = lambda row, column: Cell("")
        self._flags = Qt.ItemFlag.ItemIsEnabled
        if editable:
            self._flags |= Qt.ItemFlag.ItemIsEditable | Qt.ItemFlag.ItemIsSelectable

    @override
    def rowCount(self, parent: _ModelIndex | None = None) -> int:
        return len(self.row_headers)

    @override
    def columnCount(self, parent: _ModelIndex | None = None) -> int:
        return len(self.column_headers)

    @override
    def flags(self, index: _ModelIndex) -> Qt.ItemFlag:
        return self._flags

    @override
    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole
    ) -> str | None:
        headers = self.column_headers if orientation == Qt.Orientation.Horizontal else self.row_headers
        if role == _Role.DisplayRole and section < len(headers):
            return headers[section]
        return None

    @override
    def data(self, index: _ModelIndex, role: int = _Role.DisplayRole) -> object:
        if role == _Role.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignCenter
        if role not in _CELL_FIELD_BY_ROLE:
            return None
        return getattr(self.get_cell(index.row(), index.column()), _CELL_FIELD_BY_ROLE[role])

    @override
    def setData(self, index: _ModelIndex, value: object, role: int = _Role.EditRole) -> bool:
        if value != self.data(index):
            self.cell_edited.emit(index.row(), index.column(), value)
        return True


class CellTable(QTableView):
    """A view of a `CellModel`, whose rows and columns stretch to fill it."""

    def __init__(self, tooltip: str, editable: bool = False, show_row_headers: bool = True) -> None:
        super().__init__(showGrid=False, cornerButtonEnabled=False, wordWrap=False)
        self.cell_model = CellModel(editable)
        self.setModel(self.cell_model)
        self.setFrameShape(QFrame.Shape.NoFrame)
        for widget in (self, *self.findChildren(QAbstractButton)):  # the header's corner is a button
            widget.setToolTip(text.format_tooltip(tooltip))
        self.setAccessibleName(tooltip)
        self.setTabKeyNavigation(False)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        if not editable:
            self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._configure_headers(show_row_headers)

    def show_cells(
        self, column_headers: Sequence[str], row_headers: Sequence[str], get_cell: CellGetter
    ) -> None:
        """Replace the contents. The model is reset only if a header has changed."""
        model = self.cell_model
        if column_headers == model.column_headers and row_headers == model.row_headers:
            model.get_cell = get_cell
            self.viewport().update()
            return
        model.beginResetModel()
        model.column_headers = column_headers
        model.row_headers = row_headers
        model.get_cell = get_cell
        model.endResetModel()

    def get_model_index(self, row: int, column: int) -> QModelIndex:
        return self.cell_model.index(row, column)

    def _configure_headers(self, show_row_headers: bool) -> None:
        colors = theme.current
        self.setStyleSheet(
            "QHeaderView, QHeaderView::section, QTableCornerButton::section"
            f"{{ background: {colors.card}; color: {colors.muted}; border: none; }}"
            "QHeaderView::section { padding: 2px 4px; }"
        )
        self.verticalHeader().setVisible(show_row_headers)
        line_height = self.fontMetrics().height()
        for header, min_section_size in (
            (self.horizontalHeader(), 3 * line_height),
            (self.verticalHeader(), line_height + 3),
        ):
            header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
            header.setMinimumSectionSize(min_section_size)
            header.setHighlightSections(False)
