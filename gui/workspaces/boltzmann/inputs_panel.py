"""An editor for the input pattern, and a plot of how long each input mode retains it."""

from functools import partial
from typing import override

import numpy as np
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QLayout

from engine.models.boltzmann.inputs import PERSISTENCE_CHAIN_COUNT, PERSISTENCE_SWEEP_COUNT, InputMode
from engine.scenes.boltzmann.edits import CycleInputValue, SetInputStrength
from engine.scenes.boltzmann.snapshot import BoltzmannSnapshot
from gui import theme
from gui.widgets.images import create_indexed_image
from gui.widgets.layout import create_button, create_column, create_label, create_live_label, create_row
from gui.widgets.legend import Legend
from gui.widgets.live_plot import LivePlot
from gui.widgets.number_fields import NumberEdit
from gui.widgets.pixel_canvas import PixelCanvas
from gui.widgets.tile_grid import TileGrid
from gui.workspaces.base import Panel
from gui.workspaces.boltzmann.host import BoltzmannHost
from gui.workspaces.boltzmann.viewport import render_units

# The label and the tooltip of each mode's button.
_MODE_BUTTON_TEXTS = {
    InputMode.START: ("Start", "Give the input as the state that it starts from, which heat wears away"),
    InputMode.CLAMP: ("Clamp", "Hold the input's atoms fixed, mistakes and all"),
    InputMode.BIAS: ("Bias", "Push the input's atoms with a strong bias, which the others can still outvote"),
}
_CONDITION_NAMES = ("start", "clamp", "bias", "none")  # in the order of PERSISTENCE_CONDITIONS
_LINE_WIDTHS = (2.5, 6, 2, 1.5)  # "clamp" is wide, because "bias" often lies on top of it at 100%
_UNSPECIFIED_COLOR = "#999999"


class InputsPanel(Panel):
    title = "Inputs"
    tooltip = "Three ways of giving it an input, and which of them last"
    height_fraction = 0.48

    def __init__(self, workspace: BoltzmannHost) -> None:
        super().__init__()
        self._session = workspace.session
        input_column = self._create_input_column(workspace)

        self.plot = LivePlot(
            "sweeps",
            "runs on the answer (%)",
            f"Of {PERSISTENCE_CHAIN_COUNT} runs at temperature 1, those nearest to the input's pattern",
        )
        self.plot.getAxis("bottom").setLogMode(True)
        self.plot.setRange(xRange=(0, np.log10(PERSISTENCE_SWEEP_COUNT)), yRange=(0, 100), padding=0.04)
        colors = [*theme.SERIES_COLORS[: len(InputMode)], theme.current.muted]
        self.lines = [
            self.plot.add_line(color, width=width, dashed=name == "none", name=name)
            for name, color, width in zip(_CONDITION_NAMES, colors, _LINE_WIDTHS, strict=True)
        ]
        self.status_label = create_live_label("muted")
        plot_column = create_column((self.plot, 1), self.status_label)

        self.legend = Legend(colors)
        self.mean_tiles = TileGrid("How often each visible atom is on at the end", min_tile_width=24)
        result_column = create_column(
            create_label("In the end", "heading"), self.legend, (self.mean_tiles, 1)
        )
        self.setLayout(create_row((input_column, 3), (plot_column, 6), (result_column, 3), spacing=10))

    @override
    def show_snapshot(self, snapshot: BoltzmannSnapshot) -> None:
        self._show_input(snapshot)
        self._show_results(snapshot)
        results = snapshot.persistence_results
        if results is None:
            status = "This is measured once the learning pauses."
        elif not any(snapshot.input_pattern.values):
            status = "Click the grey atoms to make an input."
        else:
            status = f"The answer is pattern {results.target_index + 1}. Equilibrium forgets any start."
        self.status_label.setText(status)

    def _create_input_column(self, workspace: BoltzmannHost) -> QLayout:
        session = workspace.session
        self.input_canvas = PixelCanvas(
            "Click an atom to make it on, off, or not given (grey)", show_grid=True
        )
        self.input_canvas.cell_clicked.connect(lambda unit, _: session.apply_edit(CycleInputValue(unit)))
        self.mode_buttons = {
            mode: create_button(label, tooltip, partial(workspace.start_sampling, mode))
            for mode, (label, tooltip) in _MODE_BUTTON_TEXTS.items()
        }
        self.strength_field = NumberEdit("The energy that a biased atom gains by agreeing with the input", 0)
        self.strength_field.changed.connect(
            lambda strength, _: session.apply_edit(SetInputStrength(strength))
        )
        return create_column(
            create_label("The input", "heading"),
            (self.input_canvas, 1),
            create_row(*self.mode_buttons.values(), spacing=3),
            create_row(create_label("Bias strength"), None, self.strength_field),
        )

    def _show_input(self, snapshot: BoltzmannSnapshot) -> None:
        palette = [
            QColor(color).rgb() for color in (theme.current.down, _UNSPECIFIED_COLOR, theme.current.up)
        ]
        color_indices = np.reshape(snapshot.input_pattern.values, snapshot.task.shape) + 1
        self.input_canvas.show_image(create_indexed_image(color_indices, palette))
        if self._session.is_synchronized:
            self.strength_field.show_value(snapshot.input_pattern.strength)

    def _show_results(self, snapshot: BoltzmannSnapshot) -> None:
        results = snapshot.persistence_results
        curves = results.curves if results else np.zeros((0, 1 + len(_CONDITION_NAMES)))
        sweeps, *fractions_by_condition = curves.T
        legend_entries = []
        for name, line, fractions in zip(_CONDITION_NAMES, self.lines, fractions_by_condition, strict=True):
            line.setData(np.log10(sweeps), 100 * fractions)
            legend_entries.append((name, f"{fractions[-1]:.0%}" if len(fractions) else ""))
        self.legend.show_entries(legend_entries)

        shape = snapshot.task.shape
        visible_means = results.visible_means if results else np.zeros(0)
        self.mean_tiles.show_tiles(
            len(visible_means),
            shape,
            lambda index: render_units(visible_means[index], shape),
            lambda index: _CONDITION_NAMES[index],
        )
