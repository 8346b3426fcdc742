"""Plots of mixing time against weight magnitude, and of KL divergence against the annealing schedule."""

from typing import override

import numpy as np

from engine.models.boltzmann.mixing import (
    ANNEALING_SWEEP_COUNTS,
    INITIAL_TEMPERATURES,
    MAX_MIXING_SWEEPS,
    UPDATES_PER_SCHEDULE,
)
from engine.scenes.boltzmann.snapshot import BoltzmannSnapshot
from gui import theme
from gui.widgets.layout import create_column, create_label, create_live_label, create_row
from gui.widgets.live_plot import LivePlot
from gui.workspaces.base import Panel, Workspace

# The axes always include these ranges.
_MIN_WEIGHT_RMS_RANGE = (0, 0.5)
_MIN_DIVERGENCE_RANGE = (0, 1)


class MixingPanel(Panel):
    title = "Why it failed"
    tooltip = "Fresh copies of this machine show what made it too slow to use"
    height_fraction = 0.48

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.mixing_plot = LivePlot(
            "size of the weights, as it learns",
            "sweeps to equilibrium",
            "Until runs that start on the patterns have forgotten four fifths of which; "
            f"it gives up at {MAX_MIXING_SWEEPS:,}",
        )
        self.mixing_plot.getAxis("left").setLogMode(True)
        self.mixing_plot.setYRange(0, np.log10(MAX_MIXING_SWEEPS), padding=0.05)
        self.mixing_line = self.mixing_plot.add_line(theme.current.accent)
        self._mixing_markers = self.mixing_plot.add_scatter(theme.current.accent, size=7)

        self.schedule_plot = LivePlot(
            "cooling sweeps in each run",
            "divergence (nats)",
            f"After {UPDATES_PER_SCHEDULE} updates with each annealing schedule, as the mean of several machines",
        )
        self.schedule_plot.getAxis("bottom").setLogMode(True)
        self.schedule_plot.setXRange(0, np.log10(ANNEALING_SWEEP_COUNTS[-1]), padding=0.04)
        self.schedule_plot.add_legend()
        self.schedule_lines = [
            self.schedule_plot.add_line(
                color, name=f"from T = {temperature:g}" if temperature > 1 else "no heat"
            )
            for temperature, color in zip(INITIAL_TEMPERATURES, theme.SERIES_COLORS, strict=False)
        ]

        self.status_label = create_live_label("muted")
        mixing_heading = create_label("Equilibrium gets ever slower", "heading")
        schedule_heading = create_label("The schedule decides what is learned", "heading")
        plot_row = create_row(
            (create_column(mixing_heading, (self.mixing_plot, 1)), 1),
            (create_column(schedule_heading, (self.schedule_plot, 1)), 1),
        )
        self.setLayout(create_column((plot_row, 1), self.status_label))

    @override
    def show_snapshot(self, snapshot: BoltzmannSnapshot) -> None:
        results = snapshot.mixing_results
        if results is None:
            return
        _, weight_rms, mixing_times = results.mixing_times.T
        for item in (self.mixing_line, self._mixing_markers):
            item.setData(weight_rms, np.log10(mixing_times))
        self.mixing_plot.ensure_in_view(0, np.append(weight_rms, _MIN_WEIGHT_RMS_RANGE))

        for line, divergences in zip(self.schedule_lines, results.schedule_divergences, strict=True):
            is_measured = np.isfinite(divergences)
            line.setData(np.log10(ANNEALING_SWEEP_COUNTS)[is_measured], divergences[is_measured])
        all_divergences = np.nan_to_num(results.schedule_divergences)
        self.schedule_plot.ensure_in_view(1, np.append(all_divergences, _MIN_DIVERGENCE_RANGE))

        if snapshot.experiment_progress < 1:
            self.status_label.setText(f"Measuring… {snapshot.experiment_progress:.0%}")
        else:
            self.status_label.setText(_summarize_mixing(snapshot, mixing_times.max()))


def _summarize_mixing(snapshot: BoltzmannSnapshot, max_mixing_time: float) -> str:
    qualifier = "over " if max_mixing_time >= MAX_MIXING_SWEEPS else ""
    summary = (
        f"Equilibrium came to need {qualifier}{max_mixing_time:,.0f} sweeps, "
        f"and each run is given {snapshot.config.sweeps_per_run:,}."
    )
    if snapshot.evaluation.fit is None:
        summary += " It is too large for an exact divergence."
    return summary
