"""The perceptron's panels: the truth table, and the learning curves."""

from typing import override

import numpy as np
from PySide6.QtCore import QModelIndex
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QSizePolicy

from engine.models.perceptron.circuit import TruthTable
from engine.models.perceptron.gates import INPUT_PAIRS, ROW_COUNT
from engine.scenes.perceptron.snapshot import PerceptronSnapshot
from gui import theme
from gui.text import format_number
from gui.widgets.cell_table import Cell, CellTable
from gui.widgets.layout import create_column, create_label, create_row
from gui.widgets.live_plot import LivePlot
from gui.workspaces.base import Panel
from gui.workspaces.perceptron.host import PerceptronHost
from gui.workspaces.perceptron.text import (
    HIDDEN_NAMES,
    INPUT_NAMES,
    OUTPUT_NAME,
    PARAMETER_NAMES,
    format_explanation,
    format_heading,
)

_TARGET_HEADER = "wanted"
_BIT_HEADERS = (*INPUT_NAMES, *HIDDEN_NAMES, OUTPUT_NAME)
_MIN_COLUMN_WIDTH = 26
_COLUMN_PADDING = 22
_MIN_PLOTTED_STEPS = 8


class TruthTablePanel(Panel):
    title = "Truth table"
    tooltip = "What the neuron answers to each pair of inputs, and what is wanted"
    refresh_interval = 0.03

    def __init__(self, workspace: PerceptronHost) -> None:
        super().__init__()
        self._workspace = workspace
        self.table = CellTable(
            "Click a row to show it above, or its “wanted” to change that", show_row_headers=False
        )
        self.table.horizontalHeader().setMinimumSectionSize(_MIN_COLUMN_WIDTH)
        self.table.clicked.connect(self._on_cell_clicked)
        self.heading_label = create_label(style="heading", wrap=True)
        self.explanation_label = create_label(wrap=True)
        for label in (self.heading_label, self.explanation_label):
            label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        text_column = create_column(self.heading_label, self.explanation_label, None)
        self.setLayout(create_row((self.table, 6), (text_column, 5), spacing=16))

    @override
    def show_snapshot(self, snapshot: PerceptronSnapshot) -> None:
        truth_table = snapshot.truth_table
        hidden_names = HIDDEN_NAMES[: truth_table.hidden_count]
        headers = [*INPUT_NAMES, *hidden_names, "sum, threshold", OUTPUT_NAME, _TARGET_HEADER, ""]
        rows = [self._create_cells(truth_table, row_index) for row_index in range(ROW_COUNT)]
        has_new_columns = headers != self.table.cell_model.column_headers
        self.table.show_cells(headers, [""] * ROW_COUNT, lambda row, column: rows[row][column])
        if has_new_columns:
            self._resize_columns(headers)
        self.heading_label.setText(format_heading(snapshot))
        self.explanation_label.setText(format_explanation(snapshot))

    def _create_cells(self, truth_table: TruthTable, row_index: int) -> list[Cell]:
        colors = theme.current
        output = truth_table.outputs[row_index]
        target = truth_table.targets[row_index]
        weighted_sum = format_number(truth_table.weighted_sums[row_index], 4)
        threshold = format_number(truth_table.neurons[-1].threshold, 4)
        relation = ">" if output else "≤"
        hidden_bits = truth_table.features[row_index, : truth_table.hidden_count]
        values = [
            *INPUT_PAIRS[row_index],
            *hidden_bits,
            f"{weighted_sum} {relation} {threshold}",
            output,
            target,
        ]

        background = QColor(colors.accent_tint) if row_index == self._workspace.selected_row else None
        if output == target:
            result_cell = Cell("right", background, QColor(colors.text))
        else:
            result_cell = Cell("wrong", background, QColor(colors.frustrated))
        return [*(Cell(str(value), background) for value in values), result_cell]

    def _resize_columns(self, headers: list[str]) -> None:
        """Fit the columns of text to their headers, and let the columns of bits share the remaining width."""
        for column, header in enumerate(headers):
            mode = QHeaderView.ResizeMode.Stretch if header in _BIT_HEADERS else QHeaderView.ResizeMode.Fixed
            self.table.horizontalHeader().setSectionResizeMode(column, mode)
            text_width = self.fontMetrics().horizontalAdvance(header or "wrong")
            self.table.setColumnWidth(column, text_width + _COLUMN_PADDING)

    def _on_cell_clicked(self, index: QModelIndex) -> None:
        # The header is read first, because selecting the row refreshes the panel, which can remove columns.
        if self.table.cell_model.column_headers[index.column()] == _TARGET_HEADER:
            self._workspace.toggle_target(index.row())
        self._workspace.select_row(index.row())


class LearningCurvePanel(Panel):
    title = "Learning"
    tooltip = "The mistakes and the weights, step by step"

    def __init__(self, workspace: PerceptronHost) -> None:
        super().__init__()
        self._error_plot = LivePlot("step", "wrong rows", "How many of the four rows are wrong")
        self._error_plot.setYRange(0, ROW_COUNT)
        self._error_line = self._error_plot.add_line(theme.current.frustrated)

        self._parameter_plot = LivePlot("step", "value", "The output neuron's weights and threshold")
        self._parameter_plot.add_legend().setColumnCount(len(PARAMETER_NAMES))
        self._parameter_lines = [
            self._parameter_plot.add_line(color, dashed=name == "threshold", name=name)
            for name, color in zip(PARAMETER_NAMES, theme.SERIES_COLORS, strict=False)
        ]
        self.setLayout(create_row(self._error_plot, self._parameter_plot))

    @override
    def show_snapshot(self, snapshot: PerceptronSnapshot) -> None:
        steps, error_counts, *parameters = snapshot.curve.T
        self._error_line.setData(steps, error_counts)
        for line, values in zip(self._parameter_lines, parameters, strict=True):
            line.setData(steps, values)

        visible_steps = (
            steps if len(steps) > _MIN_PLOTTED_STEPS else np.append(steps, [0, _MIN_PLOTTED_STEPS])
        )
        self._error_plot.ensure_in_view(0, visible_steps)
        self._parameter_plot.ensure_in_view(0, visible_steps)
        self._parameter_plot.ensure_in_view(1, np.append(parameters, [0, 1]), headroom=0.4)
