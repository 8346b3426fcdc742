"""An editable table of one layer's weights and biases."""

from typing import override

import numpy as np
from PySide6.QtGui import QColor, QStatusTipEvent
from PySide6.QtWidgets import QApplication, QComboBox

from engine.scenes.playground.edits import SetWeight
from engine.scenes.playground.snapshot import PlaygroundSnapshot
from gui import text, theme
from gui.widgets.cell_table import Cell, CellTable
from gui.widgets.control_id import with_control_id
from gui.widgets.layout import create_column, create_label, create_row
from gui.workspaces.base import Panel, Workspace
from gui.workspaces.playground.text import list_unit_headers

# Only the pale middle of the 256-color map is used, so that the text stays legible.
_COLORMAP_CENTER = 127.5
_COLORMAP_HALF_RANGE = 60


class WeightsPanel(Panel):
    """The table has a column for each unit. Row 0 holds the biases, and each later row the weights of one input."""

    title = "Weights"
    tooltip = "Every weight and bias as a number that can be typed over"
    refresh_interval = 0.25

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._session = workspace.session
        self._layer_combo_box = with_control_id("the layer whose weights are listed", QComboBox())
        self._layer_combo_box.setToolTip(text.format_tooltip("The layer whose weights are listed"))
        self._layer_combo_box.setAccessibleName("Weights into")
        self._layer_combo_box.activated.connect(lambda _: workspace.refresh_panel())

        self.table = CellTable("A column for each neuron. Double-click a number to change it", editable=True)
        self.table.horizontalHeader().setMinimumSectionSize(
            self.fontMetrics().horizontalAdvance("neuron 888") + 8
        )
        self.table.cell_model.cell_edited.connect(self._on_cell_edited)

        selector_column = create_column(create_label("Weights into", "muted"), self._layer_combo_box, None)
        self.setLayout(create_row(selector_column, (self.table, 1), spacing=12))

    @property
    def _layer_index(self) -> int:
        return self._layer_combo_box.currentIndex() + 1

    @override
    def show_snapshot(self, snapshot: PlaygroundSnapshot) -> None:
        layers = snapshot.evaluation.layers
        if self._layer_combo_box.count() != len(layers):
            self._layer_combo_box.clear()
            self._layer_combo_box.addItems([f"layer {index}" for index in range(1, len(layers))])
            self._layer_combo_box.addItem("the output")

        layer = layers[self._layer_index - 1]
        values = np.vstack([layer.biases, layer.weights])
        max_magnitude = max(1e-9, np.abs(values).max())
        color_indices = (_COLORMAP_CENTER + _COLORMAP_HALF_RANGE * values / max_magnitude).astype(int)

        def create_cell(row: int, column: int) -> Cell:
            background = QColor(theme.current.weight_colormap[color_indices[row, column]])
            return Cell(text.format_number(round(float(values[row, column]), 4), 4), background)

        column_headers = list_unit_headers(snapshot.problem, self._layer_index)
        row_headers = ["bias", *list_unit_headers(snapshot.problem, self._layer_index - 1)]
        self.table.show_cells(column_headers, row_headers, create_cell)

    def _on_cell_edited(self, row: int, column: int, cell_text: str) -> None:
        value = text.parse_number(cell_text)
        if value is None:
            QApplication.sendEvent(self, QStatusTipEvent(f"“{cell_text}” is not a number."))
            return
        source_index = None if row == 0 else row - 1
        self._session.apply_edit(SetWeight(self._layer_index, column, source_index, value))
