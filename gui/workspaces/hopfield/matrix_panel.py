"""The weight matrix of a Hopfield network, and one of its rows as an image."""

import math
from typing import override

import numpy as np
from PySide6.QtWidgets import QWidget

from engine.scenes.hopfield.snapshot import HopfieldSnapshot
from engine.scenes.ising.snapshot import get_display_size
from gui import text
from gui.widgets.images import create_weight_image
from gui.widgets.layout import create_column, create_label, create_live_label, create_row
from gui.widgets.pixel_canvas import PixelCanvas
from gui.workspaces.base import Panel, Workspace

_MAX_MATRIX_SIDE = 512  # a larger matrix is subsampled
_COLOR_SCALE_QUANTILE = 0.99


class MatrixPanel(Panel):
    """Shows the weights, which change only with the memories or the size.

    Attributes:
        weights: The displayed matrix, which may be subsampled.
        selected_spin: The spin whose row is shown as an image, or -1 before the first snapshot.
    """

    title = "Weight matrix"
    tooltip = "The weight between every pair of atoms"
    height_fraction = 0.45

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.weights = np.zeros((0, 0))
        self.selected_spin = -1
        self._stride = 1
        self._snapshot: HopfieldSnapshot | None = None  # the one from which `weights` was computed

        self.matrix_canvas = PixelCanvas(
            "A row and a column for each atom. Point at a row to see it as a picture"
        )
        self.matrix_canvas.cell_hovered.connect(self._on_matrix_hovered)
        self.row_canvas = PixelCanvas(
            "One atom's weights, each drawn where the other atom is. Click another atom"
        )
        self.row_canvas.cell_clicked.connect(lambda spin_index, _: self._show_row(spin_index))
        self._matrix_title = create_live_label("heading")
        self._row_title = create_live_label("heading")
        self._scale_label = create_label(style="muted", wrap=True)
        self.weight_label = create_label(wrap=True)

        matrix_column = create_column(self._matrix_title, (self.matrix_canvas, 1))
        row_column = create_column(self._row_title, (self.row_canvas, 1))
        captions = QWidget()
        captions.setLayout(create_column(self._scale_label, self.weight_label, None))
        self.setLayout(create_row((matrix_column, 1), (row_column, 1), (captions, 1), spacing=12))

    @override
    def show_snapshot(self, snapshot: HopfieldSnapshot) -> None:
        previous = self._snapshot
        if previous and previous.layout == snapshot.layout and previous.memories == snapshot.memories:
            return
        self._snapshot = snapshot
        self._show_matrix(snapshot)
        if 0 <= self.selected_spin < snapshot.layout.spin_count:
            self._show_row(self.selected_spin)
        else:
            width, height = get_display_size(snapshot.layout)
            default_row = height * 2 // 3
            self._show_row(default_row * width + width // 2)

    def _show_matrix(self, snapshot: HopfieldSnapshot) -> None:
        spin_count = snapshot.layout.spin_count
        self._stride = math.ceil(spin_count / _MAX_MATRIX_SIDE)
        spin_indices = np.arange(0, spin_count, self._stride)
        self.weights = snapshot.memories.factors.compute_block(spin_indices, spin_indices)
        color_limit = float(np.quantile(np.abs(self.weights), _COLOR_SCALE_QUANTILE))
        self.matrix_canvas.show_image(create_weight_image(self.weights, color_limit))

        title = "Every atom with every other" if self._stride == 1 else f"One atom in {self._stride}"
        self._matrix_title.setText(title)
        maximum = text.format_number(max(self.weights.max(), 0), 2)
        minimum = text.format_number(self.weights.min(), 2)
        self._scale_label.setText(
            f"Red weights, up to {maximum}, line two atoms up. Blue ones, down to {minimum}, oppose them. "
            "No atom is joined to itself."
        )

    def _show_row(self, spin_index: int) -> None:
        assert self._snapshot is not None  # the canvases have no cells before the first snapshot
        layout = self._snapshot.layout
        width, height = get_display_size(layout)
        row = self._snapshot.memories.factors.compute_block(
            np.array([spin_index]), np.arange(layout.spin_count)
        )
        self.selected_spin = spin_index
        self.row_canvas.selected_index = spin_index
        self.row_canvas.show_image(create_weight_image(row.reshape(height, width)))
        self.row_canvas.update()
        self._row_title.setText(f"Weights of {layout.get_spin_name(spin_index)}")

    def _on_matrix_hovered(self, cell: int) -> None:
        if cell < 0 or self._snapshot is None:
            return
        row, column = divmod(cell, len(self.weights))
        row_name = self._snapshot.layout.get_spin_name(row * self._stride)
        column_name = self._snapshot.layout.get_spin_name(column * self._stride)
        weight = text.format_number(self.weights[row, column], 3)
        self.weight_label.setText(f"Between {row_name} and {column_name}: {weight}")
        self._show_row(row * self._stride)
