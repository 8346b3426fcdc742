"""Panels that plot an RBM's learning curves and training diagnostics."""

import html
from typing import override

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import Qt

from engine.io.datasets.dataset import ImageDataset
from engine.models.rbm.diagnostics import CurveColumn, TrainingDiagnostics
from engine.models.rbm.hyperparameters import TINY_DATASET_SIZE
from engine.scenes.rbm.snapshot import RBMSnapshot, TrainingStatus
from gui import text, theme
from gui.widgets.layout import create_button, create_column, create_label, create_row
from gui.widgets.live_plot import LivePlot
from gui.workspaces.base import Panel, Workspace

_MAX_LEGEND_ROWS = 4
_MAX_LEGEND_LABEL_LENGTH = 10
_DEFAULT_ERROR_LIMIT = 0.1
_MIN_FREE_ENERGY_DEPTH = 50  # a fixed axis range makes the deepening of the minima visible
_MARKER_LABEL_POSITIONS = (0.9, 0.73, 0.56, 0.39)  # fractions of the height, cycled to avoid overlaps

_ACTIVATION_BIN_COUNT = 20
_UPDATE_SCALE = 1000


class LearningPanel(Panel):
    """The reconstruction error and, for a tiny training set, each image's log odds and free-energy profile."""

    title = "Learning"
    tooltip = "The learning curve; with a few pictures, how each becomes likely"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        colors = theme.current
        self._curve: NDArray[np.float64] | None = None
        self._training_set: ImageDataset | None = None
        self._setting_markers: list[pg.InfiniteLine] = []

        self.error_plot = LivePlot(
            "epoch",
            "squared error",
            "A pixel's mean squared error: how well pictures are rebuilt from their hidden atoms. "
            "Grey lines are earlier runs; dotted marks are changes of setting",
        )
        self._error_legend = self.error_plot.add_legend()
        self._previous_runs_line = self.error_plot.add_line(colors.line)
        self.training_error_line = self.error_plot.add_line(colors.accent, name="training")
        self.validation_error_line = self.error_plot.add_line(colors.positive, dashed=True, name="held out")

        image_colors = theme.SERIES_COLORS[:TINY_DATASET_SIZE]
        self.log_odds_plot = LivePlot(
            "epoch",
            "ln odds over noise",
            "How much likelier each picture is than a random one, as a natural logarithm",
        )
        self.log_odds_lines = [self.log_odds_plot.add_line(color) for color in image_colors]
        self._image_legend = self.log_odds_plot.add_legend()
        self._image_legend.anchor((1, 1), (1, 1), (-4, -4))  # the bottom right corner
        self.free_energy_plot = LivePlot(
            "picture", "free energy", "The energy wells: a path that morphs each picture into the next"
        )
        self.free_energy_lines = [self.free_energy_plot.add_line(color) for color in image_colors]
        self.setLayout(create_row(self.error_plot, self.log_odds_plot, self.free_energy_plot))

    @override
    def show_snapshot(self, snapshot: RBMSnapshot) -> None:
        is_tiny_dataset = 0 < len(snapshot.training_set) <= TINY_DATASET_SIZE
        self.log_odds_plot.setVisible(is_tiny_dataset)
        self.free_energy_plot.setVisible(is_tiny_dataset)
        if is_tiny_dataset and snapshot.training_set is not self._training_set:
            self._show_image_names(snapshot.training_set)
        training = snapshot.training
        if training.curve is self._curve:
            return
        self._curve = training.curve
        last_epoch = _compute_epoch_limit(training)
        self._show_errors(training, last_epoch)
        self._show_log_odds(training, last_epoch)
        self._show_free_energies(training.diagnostics)
        self._show_setting_changes(training)

    def _show_image_names(self, training_set: ImageDataset) -> None:
        self._training_set = training_set
        image_count = len(training_set)
        ticks = [(position, str(position)) for position in range(1, image_count + 1)]
        self.free_energy_plot.getAxis("bottom").setTicks([ticks])
        self._image_legend.clear()
        self._image_legend.setColumnCount(2 if image_count > _MAX_LEGEND_ROWS else 1)
        for index, line in enumerate(self.log_odds_lines[:image_count]):
            label = training_set.get_label(index)[:_MAX_LEGEND_LABEL_LENGTH]
            self._image_legend.addItem(line, html.escape(label) or f"picture {index + 1}")

    def _show_errors(self, training: TrainingStatus, last_epoch: float) -> None:
        curve = training.curve
        errors = curve[:, CurveColumn.TRAINING_ERROR]
        is_empty = len(curve) == 0 and not training.previous_curves
        self.error_plot.show_placeholder("Press Train, and the error falls here." if is_empty else "")
        self.training_error_line.setData(curve[:, CurveColumn.EPOCH], errors)
        _plot_column(self.validation_error_line, curve, CurveColumn.VALIDATION_ERROR)
        self._error_legend.setVisible(_has_values(curve, CurveColumn.VALIDATION_ERROR))
        self._previous_runs_line.setData(*_join_error_curves(training.previous_curves).T)
        max_error = errors.max(initial=0) or _DEFAULT_ERROR_LIMIT
        self.error_plot.setRange(xRange=(0, last_epoch), yRange=(0, max_error), padding=0.03)

    def _show_log_odds(self, training: TrainingStatus, last_epoch: float) -> None:
        for image_index, line in enumerate(self.log_odds_lines):
            _plot_column(line, training.curve, CurveColumn.LOG_ODDS + image_index)
        self.log_odds_plot.setXRange(0, last_epoch, padding=0.03)

    def _show_free_energies(self, diagnostics: TrainingDiagnostics | None) -> None:
        """Plot each image's profile over a unit interval that is centered on its position, counted from 1."""
        profiles = diagnostics.free_energy_profiles if diagnostics else None
        if profiles is None:
            profiles = np.zeros((0, 0))
        for image_index, line in enumerate(self.free_energy_lines):
            profile = profiles[image_index] if image_index < len(profiles) else np.zeros(0)
            line.setData(image_index + np.linspace(0.5, 1.5, len(profile)), profile)
        self.free_energy_plot.setYRange(profiles.min(initial=-_MIN_FREE_ENERGY_DEPTH), 0)

    def _show_setting_changes(self, training: TrainingStatus) -> None:
        """Keep one labeled vertical line for each hyperparameter change during the run."""
        markers = self._setting_markers
        color = theme.current.muted
        while len(markers) > len(training.setting_changes):
            self.error_plot.removeItem(markers.pop())
        for epoch, description in training.setting_changes[len(markers) :]:
            position = _MARKER_LABEL_POSITIONS[len(markers) % len(_MARKER_LABEL_POSITIONS)]
            marker = pg.InfiniteLine(
                epoch,
                pen=pg.mkPen(color, style=Qt.PenStyle.DotLine),
                label=description.replace("{", "").replace("}", ""),  # pyqtgraph treats it as a format string
                labelOpts={"position": position, "color": color},
            )
            markers.append(marker)
            self.error_plot.addItem(marker)


class DiagnosticsPanel(Panel):
    """The log-likelihood or the free-energy gap, and histograms of activations, weights and updates."""

    title = "Monitors"
    tooltip = "Likelihood, overfitting, hidden activity, and the sizes of the weights and their updates"
    refresh_interval = 0.2

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        color = theme.current.accent
        session = workspace.session
        self._displayed_key: tuple[TrainingDiagnostics | None, int] | None = None
        self.fit_plot = LivePlot(
            "epoch",
            "",
            "The exact log-likelihood where that is quick, and else the held-out pictures' free energy "
            "less the training pictures', which grows with overfitting",
        )
        self.fit_line = self.fit_plot.add_line(color)
        activation_plot = LivePlot(
            "hidden activity", "atoms", "How often each hidden atom is on, over the training pictures"
        )
        weight_plot = LivePlot("weight", "", "A histogram of the weights")
        weight_plot.hideAxis("left")
        update_plot = LivePlot(
            f"update × {_UPDATE_SCALE}", "", "A histogram of how far a weight moves in one update"
        )
        update_plot.hideAxis("left")
        self.activation_histogram = activation_plot.add_histogram(color)
        self.weight_histogram = weight_plot.add_histogram(color)
        self.update_histogram = update_plot.add_histogram(color)
        self.measure_button = create_button(
            "Measure likelihood",
            "Exactly where one plane is small, and else by annealed importance sampling (AIS). "
            "It stops any training",
            lambda: session.post(lambda runner: runner.simulation.measure_likelihood()),
        )
        self.likelihood_label = create_label(wrap=True)
        plot_row = create_row(self.fit_plot, activation_plot, weight_plot, update_plot)
        footer = create_row(self.measure_button, (self.likelihood_label, 1))
        self.setLayout(create_column((plot_row, 1), footer, spacing=2))

    @override
    def show_snapshot(self, snapshot: RBMSnapshot) -> None:
        training = snapshot.training
        self.likelihood_label.setText(_format_likelihood(training))
        self.measure_button.setEnabled(len(snapshot.training_set) > 0)
        key = (training.diagnostics, len(training.curve))
        if key != self._displayed_key:
            self._displayed_key = key
            self._show_fit(training.curve)
            self._show_histograms(training.diagnostics)

    def _show_fit(self, curve: NDArray[np.float64]) -> None:
        has_likelihood = _has_values(curve, CurveColumn.LOG_LIKELIHOOD)
        column = CurveColumn.LOG_LIKELIHOOD if has_likelihood else CurveColumn.FREE_ENERGY_GAP
        self.fit_plot.setVisible(_has_values(curve, column))
        self.fit_plot.set_axis_labels("epoch", "log-likelihood" if has_likelihood else "held-out gap")
        _plot_column(self.fit_line, curve, column)

    def _show_histograms(self, diagnostics: TrainingDiagnostics | None) -> None:
        if diagnostics is None:
            counts = np.zeros(1)
            edges = np.arange(2)
            self.activation_histogram.setData(edges, counts, stepMode="center")
            self.weight_histogram.setData(edges, counts, stepMode="center")
            self.update_histogram.setData(edges * _UPDATE_SCALE, counts, stepMode="center")
            return
        activation_counts, activation_edges = np.histogram(
            diagnostics.mean_activations, _ACTIVATION_BIN_COUNT, (0, 1)
        )
        weight_counts, weight_edges = diagnostics.weight_histogram
        update_counts, update_edges = diagnostics.update_histogram
        self.activation_histogram.setData(activation_edges, activation_counts, stepMode="center")
        self.weight_histogram.setData(weight_edges, weight_counts, stepMode="center")
        self.update_histogram.setData(update_edges * _UPDATE_SCALE, update_counts, stepMode="center")


def _has_values(curve: NDArray[np.float64], column: int) -> bool:
    return bool(np.isfinite(curve[:, column]).any())


def _plot_column(line: pg.PlotCurveItem, curve: NDArray[np.float64], column: int) -> None:
    """Plot one column against the epoch, skipping the rows in which it was not measured (NaN)."""
    measured_rows = curve[np.isfinite(curve[:, column])]
    line.setData(measured_rows[:, CurveColumn.EPOCH], measured_rows[:, column])


def _join_error_curves(curves: tuple[NDArray[np.float64], ...]) -> NDArray[np.float64]:
    """Concatenate the (epoch, training error) rows of several runs, with NaN rows to break the line."""
    segments = [np.zeros((0, 2))]
    for curve in curves:
        segments.append(curve[:, [CurveColumn.EPOCH, CurveColumn.TRAINING_ERROR]])
        segments.append(np.full((1, 2), np.nan))
    return np.concatenate(segments)


def _compute_epoch_limit(training: TrainingStatus) -> float:
    """Return the end of the epoch axis, which covers the rest of the current run and all previous runs."""
    last_epoch = training.progress.epochs
    if training.is_running and training.hyperparameters:
        last_epoch += training.hyperparameters.epoch_count - training.progress.run_epochs
    previous_last_epochs = [curve[-1, CurveColumn.EPOCH] for curve in training.previous_curves]
    return max([last_epoch or 1, *previous_last_epochs])


def _format_likelihood(training: TrainingStatus) -> str:
    estimate = training.likelihood
    if estimate is None:
        progress = training.likelihood_progress
        return "" if progress is None else f"Measuring… {progress:.0%}"
    message = f"Log-likelihood {text.format_number(estimate.training, 4)} a picture"
    if estimate.validation is not None:
        message += f", held out {text.format_number(estimate.validation, 4)}"
    if estimate.log_z.method == "exact":
        return f"{message} (exact)"
    return f"{message} (AIS, ± {estimate.log_z.standard_error:.2g} over its runs; it can flatter)"
