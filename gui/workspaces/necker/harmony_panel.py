"""Plots of the Necker cube's harmony and dominant percept over time."""

from typing import override

import numpy as np

from engine.models.necker.model import CORNER_COUNT
from engine.scenes.necker.snapshot import NeckerSnapshot
from gui import theme
from gui.widgets.layout import create_row
from gui.widgets.live_plot import LivePlot
from gui.workspaces.base import Panel, Workspace

_MIN_VISIBLE_SWEEPS = 10


class HarmonyPanel(Panel):
    title = "Harmony and reading"
    tooltip = "How well the guesses fit, and which cube they favour"
    height_fraction = 0.37

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.harmony_plot = LivePlot(
            "sweep", "harmony", "The energy, with its sign turned. It is highest in the two true cubes"
        )
        self.harmony_line = self.harmony_plot.add_line(theme.current.accent, width=1)
        self.dominance_plot = LivePlot(
            "sweep",
            "below  ↔  above",
            "The atoms that are on for the cube from above, less those for the other",
        )
        self.dominance_plot.setYRange(-CORNER_COUNT, CORNER_COUNT, padding=0.05)
        self.dominance_line = self.dominance_plot.add_line(theme.current.positive, width=1)
        self.setLayout(create_row(self.harmony_plot, self.dominance_plot))

    @override
    def show_snapshot(self, snapshot: NeckerSnapshot) -> None:
        sweeps, energies, _ = snapshot.curve.T
        harmonies = -energies
        self.harmony_line.setData(sweeps, harmonies)
        self.dominance_line.setData(*snapshot.dominance_curve.T)
        if not len(sweeps):
            return
        self.harmony_plot.ensure_in_view(1, np.append(harmonies, 0), headroom=0.1)
        sweep_range = np.array([sweeps[0], max(sweeps[-1], sweeps[0] + _MIN_VISIBLE_SWEEPS)])
        for plot in (self.harmony_plot, self.dominance_plot):
            plot.ensure_in_view(0, sweep_range, headroom=0.3)
