"""Plots of the KL divergence and of the weights' magnitude during training."""

from typing import override

import numpy as np

from engine.scenes.boltzmann.snapshot import BoltzmannSnapshot
from gui import theme
from gui.widgets.layout import create_row
from gui.widgets.live_plot import LivePlot
from gui.workspaces.base import Panel, Workspace

# The axes always include these ranges.
_MIN_X_RANGE = (0, 10)
_MIN_Y_RANGE = (0, 0.1)


class DivergencePanel(Panel):
    title = "Divergence"
    tooltip = "How far the machine is from the data, exactly, as it learns"
    height_fraction = 0.4

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        x_label = "updates of the weights"
        self.divergence_plot = LivePlot(
            x_label, "divergence (nats)", "Kullback–Leibler, summed over every state; 0 is a perfect fit"
        )
        self.divergence_line = self.divergence_plot.add_line(theme.current.accent)
        self.weight_rms_plot = LivePlot(x_label, "size of the weights", "Their root mean square")
        self.weight_rms_line = self.weight_rms_plot.add_line(theme.current.positive)
        self.setLayout(create_row((self.divergence_plot, 3), (self.weight_rms_plot, 2)))

    @override
    def show_snapshot(self, snapshot: BoltzmannSnapshot) -> None:
        update_counts, _, divergences, weight_rms = snapshot.learning_curve.T
        self.divergence_line.setData(update_counts, divergences)
        self.weight_rms_line.setData(update_counts, weight_rms)
        for plot, values in ((self.divergence_plot, divergences), (self.weight_rms_plot, weight_rms)):
            plot.ensure_in_view(0, np.append(update_counts, _MIN_X_RANGE), headroom=0.3)
            plot.ensure_in_view(1, np.append(values, _MIN_Y_RANGE))
