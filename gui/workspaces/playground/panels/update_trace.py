"""A table of the values that the current slow-motion phase computes."""

from typing import override

import numpy as np
from numpy.typing import NDArray

from engine.models.playground.update_trace import UpdateTrace
from engine.scenes.playground.snapshot import PlaygroundSnapshot
from gui.text import format_number
from gui.widgets.cell_table import Cell, CellTable
from gui.widgets.layout import create_button, create_column, create_label, create_row
from gui.workspaces.base import Panel
from gui.workspaces.playground.host import PlaygroundHost
from gui.workspaces.playground.text import list_unit_headers


class UpdateTracePanel(Panel):
    title = "One example"
    tooltip = "In slow motion, the numbers of the layer that is being worked out"

    def __init__(self, workspace: PlaygroundHost) -> None:
        super().__init__()
        self._heading_label = create_label(style="heading")
        self._start_button = create_button(
            "Start slow motion",
            "Follow one example forward and back",
            workspace.slow_motion_action.trigger,
            primary=True,
        )
        self.table = CellTable("The ringed example's numbers in this layer")
        self.table.horizontalHeader().setMinimumSectionSize(
            self.fontMetrics().horizontalAdvance("neuron 88") + 8
        )
        heading_row = create_row(self._heading_label, self._start_button, None)
        self.setLayout(create_column(heading_row, (self.table, 1)))

    @override
    def show_snapshot(self, snapshot: PlaygroundSnapshot) -> None:
        self._start_button.setVisible(not snapshot.is_slow_motion)
        trace = snapshot.trace
        if trace is None:
            self._heading_label.setText("Follow one example's numbers forward, and its errors back. ")
            self.table.show_cells([], [], lambda row, column: Cell(""))
            return
        values_by_header = _get_table_rows(trace)
        rows = list(values_by_header.values())

        def create_cell(row: int, column: int) -> Cell:
            return Cell(format_number(float(rows[row][column]), 3).replace("e−0", "e−"))

        self._heading_label.setText(_format_heading(trace))
        column_headers = list_unit_headers(snapshot.problem, trace.layer_index)
        self.table.show_cells(column_headers, list(values_by_header), create_cell)


def _get_table_rows(trace: UpdateTrace) -> dict[str, NDArray[np.float32]]:
    """Return the current layer's values by row header. Each has the shape (unit_count,)."""
    layer_index = trace.layer_index
    if layer_index == 0:
        return {"value  y": trace.activations[0]}
    rows = {
        "sum  z = Σ w·x + b": trace.preactivations[layer_index],
        "value  y = f(z)": trace.activations[layer_index],
    }
    if layer_index == trace.depth:
        rows["wanted"] = trace.target
        if not trace.is_forward:
            rows["error  ∂loss/∂z"] = trace.errors[layer_index]
    elif not trace.is_forward:
        rows["slope  f′(z)"] = trace.derivatives[layer_index]
        rows["error  f′(z) · Σ w·error"] = trace.errors[layer_index]
    return rows


def _format_heading(trace: UpdateTrace) -> str:
    if trace.layer_index == 0:
        layer_name = "The inputs"
    elif trace.layer_index == trace.depth:
        layer_name = "The output"
    else:
        layer_name = f"Layer {trace.layer_index}"
    direction = "going forward" if trace.is_forward else "coming back"
    return f"{layer_name}, {direction}"
