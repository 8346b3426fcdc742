"""Plots of the loss and the accuracy against the epoch."""

from typing import override

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray

from engine.scenes.playground.snapshot import PlaygroundSnapshot
from gui import theme
from gui.widgets.layout import create_row
from gui.widgets.live_plot import LivePlot
from gui.workspaces.base import Panel, Workspace

_SCORE_SCALES = (1, 1, 100, 100)  # for the fields of Scores; accuracies are plotted as percentages
_MIN_PLOTTED_EPOCHS = 20
_MIN_LOSS_RANGE = (0.0, 0.1)
_MIN_ACCURACY_RANGE = (60.0, 100.0)


class LearningCurvePanel(Panel):
    """`lines` has one line for each field of `Scores`. The previous training run is drawn faintly behind them."""

    title = "Loss and accuracy"
    tooltip = "The learning curves, on the training examples and on those held out for testing"
    refresh_interval = 0.2
    height_fraction = 0.28

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        colors = theme.current
        note = "The faint lines are the run before."
        self._loss_plot = LivePlot("epoch", "loss", f"The mean loss, without any penalty. {note}")
        self._accuracy_plot = LivePlot(
            "epoch", "accuracy, %", f"The share of examples that the net gets right. {note}"
        )
        self._legend = self._loss_plot.add_legend()
        self._legend.setColumnCount(2)

        self._previous_lines: list[pg.PlotCurveItem] = []
        self.lines: list[pg.PlotCurveItem] = []
        for plot in (self._loss_plot, self._accuracy_plot):
            self._previous_lines.append(plot.add_line(colors.line, 1))
            self._previous_lines.append(plot.add_line(colors.line, 1, dashed=True))
            self.lines.append(plot.add_line(colors.accent, name="training"))
            self.lines.append(plot.add_line(colors.positive, dashed=True, name="test"))
        self._best_epoch_marker = self._loss_plot.add_scatter(colors.positive, "t1", 10)
        self._shown_curve: NDArray[np.float64] | None = None
        self._shown_previous_curve: NDArray[np.float64] | None = None
        self.setLayout(create_row(self._loss_plot, self._accuracy_plot))

    @override
    def show_snapshot(self, snapshot: PlaygroundSnapshot) -> None:
        self._legend.setVisible(snapshot.problem.has_test_examples)
        # Curves are immutable, and most snapshots share them, so the same array need not be plotted again.
        if snapshot.curve is not self._shown_curve:
            _plot_curve(self.lines, snapshot.curve)
            self._shown_curve = snapshot.curve
        if snapshot.previous_curve is not self._shown_previous_curve:
            _plot_curve(self._previous_lines, snapshot.previous_curve)
            self._shown_previous_curve = snapshot.previous_curve
        self._show_best_epoch(snapshot)

        epoch_range = np.array([0, max(_MIN_PLOTTED_EPOCHS, snapshot.epoch)])
        self._loss_plot.ensure_in_view(0, epoch_range, headroom=0.6)
        self._accuracy_plot.ensure_in_view(0, epoch_range, headroom=0.6)
        scores = snapshot.curve[:, 1:] * _SCORE_SCALES
        _fit_y_axis(self._loss_plot, scores[:, :2], _MIN_LOSS_RANGE)
        _fit_y_axis(self._accuracy_plot, scores[:, 2:], _MIN_ACCURACY_RANGE)

    def _show_best_epoch(self, snapshot: PlaygroundSnapshot) -> None:
        if snapshot.best_epoch and len(snapshot.curve):
            epochs, _, test_losses, *_ = snapshot.curve.T
            test_loss = np.interp(snapshot.best_epoch, epochs, test_losses)
            self._best_epoch_marker.setData([snapshot.best_epoch], [test_loss])
        else:
            self._best_epoch_marker.setData([], [])


def _plot_curve(lines: list[pg.PlotCurveItem], curve: NDArray[np.float64]) -> None:
    """Plot rows of (epoch, *Scores), with one line for each score."""
    epochs, *score_columns = curve.T
    for line, scores, scale in zip(lines, score_columns, _SCORE_SCALES, strict=True):
        if np.isfinite(scores).any():
            line.setData(epochs, scale * scores)
        else:  # the scores of an empty test set are all NaN
            line.setData([], [])


def _fit_y_axis(plot: LivePlot, values: NDArray[np.float64], min_range: tuple[float, float]) -> None:
    plot.ensure_in_view(1, np.append(values[np.isfinite(values)], min_range), headroom=0.1)
