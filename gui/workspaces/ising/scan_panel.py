"""The temperature scan panel: five observables with error bars, plotted over their exact curves."""

from functools import partial
from typing import override

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from pyqtgraph.GraphicsScene.mouseEvents import MouseClickEvent
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLayout

from engine.core.errors import InputError
from engine.core.schema import validate_model
from engine.models.ising.layouts import LatticeLayout
from engine.models.ising.scan import ERROR_COLUMNS, MEAN_COLUMNS, SIZE_COLUMN, TEMPERATURE_COLUMN, ScanConfig
from engine.models.ising.theory import OBSERVABLE_NAMES
from engine.runtime.edits import SetValue
from engine.runtime.runner import SceneRunner
from engine.scenes.ising.experiments import ExperimentResults
from engine.scenes.ising.snapshot import IsingSnapshot
from engine.scenes.ising.state import IsingState
from gui import text, theme
from gui.widgets.layout import (
    create_button,
    create_column,
    create_group,
    create_label,
    create_line_edit,
    create_row,
)
from gui.widgets.legend import Legend
from gui.widgets.live_plot import LivePlot
from gui.widgets.number_fields import NumberEdit
from gui.workspaces.base import Panel, Workspace
from gui.workspaces.ising.rounding import round_significant

# The axis label and tooltip of each plot, in the order of OBSERVABLE_NAMES.
_PLOT_TOOLTIPS = {
    "energy": "The mean energy per atom",
    "|magnetisation|": "The mean size of the magnetisation per atom. Dashed: the infinite lattice",
    "specific heat": "How much the energy fluctuates, per atom. It peaks near the critical temperature",
    "susceptibility": "How much the size of the magnetisation fluctuates, per atom",
    "Binder cumulant": "1 − ⟨m⁴⟩ / 3⟨m²⟩². Every size's curve passes through one point at the critical temperature",
}
_MAGNETIZATION_INDEX = 1
_GRID_COLUMN_COUNT = 3
_Y_AXIS = 1

# These values are always in view, so that the axes do not move while points arrive.
_MIN_Y_RANGES = {"abs_magnetisation": (0, 1), "binder": (0.1, 2 / 3)}

# The pyqtgraph symbol of each lattice size, and the matching character for the legend.
_SERIES_SYMBOLS = ("o", "s", "t1", "d", "t", "p", "h", "star")
_LEGEND_SYMBOLS = "●■▲◆▼⬟⬢★"

_INFINITE_SIZE = 0  # the key of the infinite lattice in `ExperimentResults.exact_curves`
_NO_SIZE = -1  # matches no results, which clears a series


class _Series:
    """The measurements and the exact curve of one observable at one lattice size."""

    def __init__(self, plot: LivePlot, series_index: int) -> None:
        color = theme.SERIES_COLORS[series_index]
        self.exact_line = plot.add_line(color, 1)
        self.error_bars = pg.ErrorBarItem(x=np.zeros(0), y=np.zeros(0), pen=color)
        plot.addItem(self.error_bars)
        self.scatter = plot.add_scatter(color, _SERIES_SYMBOLS[series_index], 5)
        self.scatter.setPen(None)

    def show_measurements(self, results: ExperimentResults, size: int, observable_index: int) -> None:
        points = results.scan_points[results.scan_points[:, SIZE_COLUMN] == size]
        temperatures = points[:, TEMPERATURE_COLUMN]
        means = points[:, MEAN_COLUMNS][:, observable_index]
        errors = points[:, ERROR_COLUMNS][:, observable_index]
        self.scatter.setData(temperatures, means, name=f"size {size}")
        self.error_bars.setData(x=temperatures, y=means, height=2 * errors)


class ScanPanel(Panel):
    """The scan's settings, one plot per observable, and the estimated critical temperature.

    Attributes:
        config_fields: The input field for each numeric key of `ScanConfig`.
        series: The plotted series, indexed by lattice size and then by observable.
    """

    title = "Temperature scan"
    tooltip = "Measure at many temperatures and sizes, and find the critical temperature"
    refresh_interval = 0.25
    height_fraction = 0.64

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        muted_color = theme.current.muted
        self._session = workspace.session
        self._results: ExperimentResults | None = None
        self.plots = [
            LivePlot("temperature", label, f"{tooltip}. Click to go there")
            for label, tooltip in _PLOT_TOOLTIPS.items()
        ]
        self.series: list[list[_Series]] = []
        self._infinite_lattice_line = self.plots[_MAGNETIZATION_INDEX].add_line(
            muted_color, 1, dashed=True, name="infinite lattice, exact"
        )
        self._temperature_markers = [
            plot.addLine(x=0, pen=pg.mkPen(muted_color, style=Qt.PenStyle.DotLine)) for plot in self.plots
        ]
        self.setLayout(create_column(self._create_controls(), (self._create_plot_grid(), 1)))

    @override
    def show_snapshot(self, snapshot: IsingSnapshot) -> None:
        results = snapshot.experiment_results
        needs_redraw = self._results is None or not _has_same_plot_data(self._results, results)
        self._results = results
        self.start_button.setVisible(results.scan_progress is None)
        self.stop_button.setVisible(results.scan_progress is not None)
        self._sizes_group.setVisible(isinstance(snapshot.layout, LatticeLayout))
        if self._session.is_synchronized:
            self._show_config(results.scan_config)
        for marker in self._temperature_markers:
            marker.setValue(snapshot.temperature)
        self._show_summary(results)
        if needs_redraw:
            self._redraw_plots(results)

    def get_csv_rows(self) -> list[list[object]]:
        error_names = [f"{name}_error" for name in OBSERVABLE_NAMES]
        rows: list[list[object]] = [["temperature", "size", *OBSERVABLE_NAMES, *error_names]]
        points = self._results.scan_points.tolist() if self._results else []
        for point in points:
            size = int(point[SIZE_COLUMN])
            rows.append([point[TEMPERATURE_COLUMN], size, *point[MEAN_COLUMNS], *point[ERROR_COLUMNS]])
        return rows

    def _create_controls(self) -> QLayout:
        self.start_button = create_button(
            "Scan", "Measure at each temperature and size", self._start_scan, "chart-bell-curve", primary=True
        )
        self.stop_button = create_button("Stop", "Keep what has been measured", self._stop_scan, "stop")
        self.config_fields = {
            "first": NumberEdit("The first temperature", minimum=1e-12),
            "last": NumberEdit("The last temperature", minimum=1e-12),
            "count": NumberEdit("How many temperatures", 1, 1000, is_integer=True),
            "sweeps": NumberEdit("Sweeps measured at each point", 20, 10**9, is_integer=True),
        }
        for key, config_field in self.config_fields.items():
            width_percent = 80 if key == "sweeps" else 60
            config_field.setFixedWidth(config_field.width() * width_percent // 100)
            config_field.changed.connect(lambda value, _, key=key: self._set_config_value(key, value))
        self.sizes_field = create_line_edit(
            "as it is", "The sides of up to eight lattices, such as 16 32 64", 60
        )
        self.sizes_field.editingFinished.connect(self._commit_sizes)
        self._sizes_group = create_group(create_row(create_label("Sizes"), self.sizes_field))
        return create_row(
            self.start_button,
            self.stop_button,
            create_label("from"),
            self.config_fields["first"],
            create_label("to"),
            self.config_fields["last"],
            create_label("Points"),
            self.config_fields["count"],
            create_label("Sweeps"),
            self.config_fields["sweeps"],
            (self._sizes_group, 100),
            None,
        )

    def _create_plot_grid(self) -> QLayout:
        """Arrange the five plots in two rows, with the summary in the sixth cell."""
        grid = QGridLayout()
        grid.setSpacing(0)
        for index, plot in enumerate(self.plots):
            row, column = divmod(index, _GRID_COLUMN_COUNT)
            has_plot_below = index + _GRID_COLUMN_COUNT < len(self.plots)
            plot.setMinimumSize(120, 70)
            plot.getAxis("left").setWidth(56)
            plot.getAxis("bottom").showLabel(not has_plot_below)
            plot.scene().sigMouseClicked.connect(lambda event, plot=plot: self._on_plot_clicked(plot, event))
            grid.addWidget(plot, row, column)
            grid.setColumnStretch(column, 1)
        grid.setRowStretch(0, 8)
        grid.setRowStretch(1, 9)  # taller, for the axis labels

        self.result_label = create_label(style="heading")
        self.detail_label = create_label(style="muted", wrap=True)
        self.legend = Legend(theme.SERIES_COLORS)
        self.legend.setMinimumHeight(0)
        summary = create_column(
            self.result_label, self.detail_label, (self.legend, 1), spacing=2, margins=(10, 0, 0, 0)
        )
        grid.addLayout(summary, 1, 2)
        return grid

    def _show_config(self, config: ScanConfig) -> None:
        attribute_names = config.get_keys()
        for key, config_field in self.config_fields.items():
            config_field.show_value(getattr(config, attribute_names[key]))
        if not self.sizes_field.hasFocus():
            self.sizes_field.setText(" ".join(map(str, config.sizes)))

    def _show_summary(self, results: ExperimentResults) -> None:
        result, detail = _describe_results(results)
        if len(results.scan_points) and not results.scan_is_current:
            detail = "The model has changed since this scan."
        self.result_label.setText(result)
        self.detail_label.setText(detail)
        symbols_and_sizes = zip(_LEGEND_SYMBOLS, results.scan_sizes, strict=False)
        self.legend.show_entries([(f"{symbol} size {size}", "") for symbol, size in symbols_and_sizes])

    def _redraw_plots(self, results: ExperimentResults) -> None:
        for series_index in range(len(self.series), len(results.scan_sizes)):
            self.series.append([_Series(plot, series_index) for plot in self.plots])
        self._infinite_lattice_line.setData(
            *_get_exact_curve(results, _INFINITE_SIZE, _MAGNETIZATION_INDEX).T
        )
        config = results.scan_config
        temperatures = [
            config.first_temperature,
            config.last_temperature,
            *results.scan_points[:, TEMPERATURE_COLUMN],
        ]
        for observable_index, plot in enumerate(self.plots):
            plot.setXRange(min(temperatures), max(temperatures), padding=0.03)
            self._redraw_observable(results, observable_index)

    def _redraw_observable(self, results: ExperimentResults, observable_index: int) -> None:
        y_values = [
            results.scan_points[:, MEAN_COLUMNS][:, observable_index],
            _MIN_Y_RANGES.get(OBSERVABLE_NAMES[observable_index], ()),
        ]
        for series_index, size_series in enumerate(self.series):
            is_used = series_index < len(results.scan_sizes)
            size = results.scan_sizes[series_index] if is_used else _NO_SIZE
            series = size_series[observable_index]
            series.show_measurements(results, size, observable_index)
            curve = _get_exact_curve(results, size, observable_index)
            curve = curve[np.isfinite(curve[:, 1])]
            series.exact_line.setData(*curve.T, name=f"size {size}, exact")
            y_values.append(curve[:, 1])
        all_y_values = np.concatenate(y_values)
        if len(all_y_values):
            self.plots[observable_index].ensure_in_view(_Y_AXIS, all_y_values)

    def _start_scan(self) -> None:
        self.start_button.setFocus()  # commits a value that is still being typed
        self.start_button.clearFocus()
        self._session.post(lambda runner: runner.simulation.experiment_runner.start_scan())

    def _stop_scan(self) -> None:
        self._session.post(lambda runner: runner.simulation.experiment_runner.stop_scan())

    def _commit_sizes(self) -> None:
        if self.sizes_field.isModified():
            self.sizes_field.setModified(False)
            self._session.post(partial(_update_scan_sizes, self.sizes_field.text()))
        self.sizes_field.clearFocus()

    def _set_config_value(self, key: str, value: object) -> None:
        self._session.post(partial(_update_scan_config, key, value))

    def _on_plot_clicked(self, plot: LivePlot, event: MouseClickEvent) -> None:
        clicked_x = plot.plotItem.vb.mapSceneToView(event.scenePos()).x()
        temperature = max(0.0, round_significant(clicked_x, 3))
        self._session.apply_edit(SetValue(IsingState.temperature, temperature), "Change temperature")


def _update_scan_config(key: str, value: object, runner: SceneRunner) -> None:
    """Validate and set one key of the scan's configuration. Runs on the worker thread."""
    values = runner.simulation.experiment_runner.scan_config.model_dump() | {key: value}
    config = validate_model(ScanConfig, values)
    runner.history.apply(SetValue(IsingState.custom_scan_config, config), "Change the scan")


def _update_scan_sizes(sizes_text: str, runner: SceneRunner) -> None:
    """Set the lattice sizes from text with comma or space separators. Runs on the worker thread."""
    try:
        _update_scan_config("sizes", sizes_text.replace(",", " ").split(), runner)
    except InputError:
        raise InputError(
            f"Sizes must be up to eight whole numbers of at least 2, such as 16 32 64; got “{sizes_text}”."
        ) from None


def _has_same_plot_data(previous: ExperimentResults, current: ExperimentResults) -> bool:
    """Compare the arrays by identity, since the engine replaces them whenever they change."""
    return (
        previous.scan_points is current.scan_points
        and previous.exact_curves is current.exact_curves
        and previous.scan_config == current.scan_config
    )


def _get_exact_curve(results: ExperimentResults, size: int, observable_index: int) -> NDArray[np.float64]:
    """Return (temperature, value) rows, which are empty if no exact curve is known for `size`."""
    if size not in results.exact_curves:
        return np.zeros((0, 2))
    return results.exact_curves[size][:, [0, 1 + observable_index]]


def _describe_results(results: ExperimentResults) -> tuple[str, str]:
    """Return the heading and the detail text of the summary."""
    if results.scan_progress is not None:
        return f"Scanning… {results.scan_progress:.0%}", "Dots are measured; lines are exact."
    if estimate := results.critical_estimate:
        detail = f"Where {estimate.criterion}."
        if results.known_critical_temperature:
            detail += f" Known: {results.known_critical_temperature:.5g}."
        return f"Tc = {text.format_with_error(estimate.temperature, estimate.error)}", detail
    if len(results.scan_points):
        return "No transition found", "Try other temperatures, or more sweeps."
    return "Press Scan", "Dots will be measured; lines are exact."
