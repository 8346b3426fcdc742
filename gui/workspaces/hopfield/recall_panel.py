"""Plots of the energy, and of the overlap with each memory, since the last cue."""

from typing import override

import numpy as np

from engine.scenes.hopfield.snapshot import HopfieldSnapshot
from gui import theme
from gui.widgets.layout import create_row
from gui.widgets.legend import Legend
from gui.widgets.live_plot import LivePlot
from gui.workspaces.base import Panel, Workspace

# The memories with the largest |overlap| get a color and a legend entry, and the next ones a gray line.
_MAX_LABELED_MEMORIES = 6
_MAX_UNLABELED_MEMORIES = 24
_MIN_OVERLAP_RANGE = (0.8, 1)


class RecallPanel(Panel):
    title = "Energy and overlaps"
    tooltip = "The energy on the way downhill, and how like each memory the atoms are"
    height_fraction = 0.4

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        x_label = "sweeps since the cue"
        self.energy_plot = LivePlot(x_label, "energy", "One by one at temperature 0, it can only fall")
        self.energy_line = self.energy_plot.add_line(theme.current.accent)
        self._current_energy_marker = self.energy_plot.add_scatter(theme.current.accent, size=9)

        colors = theme.SERIES_COLORS[:_MAX_LABELED_MEMORIES]
        self.overlap_plot = LivePlot(
            x_label, "overlap", "1 is the memory itself, −1 its negative, and about 0 a stranger"
        )
        self._unlabeled_line = self.overlap_plot.add_line(theme.current.line, width=1)
        self.overlap_lines = [self.overlap_plot.add_line(color) for color in colors]
        self.legend = Legend(colors)
        self.setLayout(create_row((self.energy_plot, 3), (self.overlap_plot, 3), (self.legend, 2)))

    @override
    def show_snapshot(self, snapshot: HopfieldSnapshot) -> None:
        sweeps = snapshot.recall_curve[:, 0]
        energies = snapshot.recall_curve[:, 1]
        self.energy_line.setData(sweeps, energies)
        self._current_energy_marker.setData(sweeps[-1:], energies[-1:])
        self.energy_plot.ensure_in_view(1, energies)
        self._show_overlaps(snapshot)
        sweep_range = np.array([sweeps[0], max(sweeps[-1], sweeps[0] + 1)])
        for plot in (self.energy_plot, self.overlap_plot):
            plot.ensure_in_view(0, sweep_range)

    def _show_overlaps(self, snapshot: HopfieldSnapshot) -> None:
        sweeps = snapshot.recall_curve[:, 0]
        overlaps = snapshot.recall_curve[:, 2:]  # (point_count, memory_count)
        ranking = np.argsort(-np.abs(snapshot.overlaps), kind="stable").tolist()
        labeled_indices = sorted(ranking[:_MAX_LABELED_MEMORIES])
        unlabeled_indices = ranking[_MAX_LABELED_MEMORIES:][:_MAX_UNLABELED_MEMORIES]

        legend_entries = []
        for line, index in zip(self.overlap_lines, labeled_indices, strict=False):
            name = snapshot.memories.get_name(index)
            line.setData(sweeps, overlaps[:, index])
            line.opts["name"] = name  # the series name in a CSV export
            legend_entries.append((name, f"{snapshot.overlaps[index]:.2f}"))
        for line in self.overlap_lines[len(labeled_indices) :]:
            line.setData([], [])
        self.legend.show_entries(legend_entries)

        # One item draws all the gray curves, separated by NaN.
        self._unlabeled_line.setData(
            np.tile(np.append(sweeps, np.nan), len(unlabeled_indices)),
            np.ravel([np.append(overlaps[:, index], np.nan) for index in unlabeled_indices]),
        )
        self.overlap_plot.ensure_in_view(1, np.append(overlaps, _MIN_OVERLAP_RANGE), headroom=0.05)
