"""The panel that edits and runs an annealing schedule."""

from typing import override

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtWidgets import QLayout

from engine.models.ising.annealing import AnnealingSchedule
from engine.runtime.edits import SetValue
from engine.runtime.runner import SceneRunner
from engine.scenes.ising.edits import LoadBestState
from engine.scenes.ising.experiments import SEARCH_SECONDS
from engine.scenes.ising.snapshot import IsingSnapshot
from engine.scenes.ising.state import IsingState
from gui import text, theme
from gui.widgets.layout import create_button, create_column, create_label, create_live_label, create_row
from gui.widgets.live_plot import LivePlot
from gui.widgets.number_fields import NumberEdit
from gui.workspaces.base import Panel, Workspace
from gui.workspaces.ising.rounding import round_significant

_TARGET_DURATION_SECONDS = 6
_MIN_LOG_TEMPERATURE = -20
_MAX_LOG_TEMPERATURE = 12
_LOG_AXIS_PADDING = 0.4  # in decades


class AnnealingPanel(Panel):
    """A plot of the schedule with a draggable handle on each knot, and the best state found so far.

    The plot's y coordinate is log10 of the temperature.
    """

    title = "Annealing"
    tooltip = "Cool slowly, to find a state of low energy"
    height_fraction = 0.37

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._session = workspace.session
        self._schedule: AnnealingSchedule | None = None
        self._drag_gesture: object = None
        self.plot = LivePlot("sweep", "temperature", "The cooling schedule. Drag its points up or down")
        self.plot.getAxis("left").setLogMode(True)
        self._schedule_line = self.plot.add_line(theme.current.accent)
        self._progress_marker = self.plot.add_scatter(theme.current.positive, size=13)
        self.knot_handles: list[pg.TargetItem] = []
        self.setLayout(create_row((self.plot, 3), (self._create_controls(), 2), spacing=12))

    @override
    def show_snapshot(self, snapshot: IsingSnapshot) -> None:
        is_editing = self._drag_gesture is not None or not self._session.is_synchronized
        if snapshot.annealing_schedule != self._schedule and not is_editing:
            self._show_schedule(snapshot.annealing_schedule)
        if snapshot.anneal_sweep_index is None:
            self._progress_marker.setData([], [])
        else:
            self._progress_marker.setData([snapshot.anneal_sweep_index], [np.log10(snapshot.temperature)])
        self.default_button.setEnabled(snapshot.has_custom_schedule)
        self.load_best_button.setEnabled(snapshot.best_energy is not None)
        self.best_label.setText(_format_best_result(snapshot))
        progress = snapshot.experiment_results.search_progress
        self.search_button.setEnabled(progress is None)
        self.search_button.setText("Search hard" if progress is None else f"Searching… {progress:.0%}")

    def _create_controls(self) -> QLayout:
        self.temperature_fields = [
            NumberEdit(f"The {endpoint} temperature", minimum=1e-20) for endpoint in ("first", "last")
        ]
        for temperature_field in self.temperature_fields:
            temperature_field.changed.connect(self._on_temperature_entered)
        self.sweep_count_field = NumberEdit("How many sweeps the cooling takes", 2, 10**9, is_integer=True)
        self.sweep_count_field.changed.connect(lambda value, _: self._update_schedule(sweep_count=value))
        self.default_button = create_button(
            "Default", "The schedule that suits these weights", lambda: self._set_custom_schedule(None)
        )
        self.start_button = create_button(
            "Anneal",
            "Follow the schedule from its start",
            lambda: self._session.post(start_annealing),
            "snowflake",
            primary=True,
        )
        self.search_button = create_button(
            "Search hard",
            f"Anneal many hidden copies, as fast as can be, for {SEARCH_SECONDS} seconds",
            lambda: self._session.post(_start_search),
        )
        self.best_label = create_live_label("heading", "The lowest energy met while annealing")
        self.load_best_button = create_button(
            "Load it", "Pause, and show the best state", self._load_best_state
        )
        first_field, last_field = self.temperature_fields
        return create_column(
            create_row(create_label("From"), None, first_field, create_label("to"), last_field),
            create_row(create_label("Sweeps"), None, self.sweep_count_field, self.default_button),
            create_row((self.start_button, 1), (self.search_button, 1)),
            create_row((self.best_label, 1), self.load_best_button),
            None,
        )

    def _show_schedule(self, schedule: AnnealingSchedule) -> None:
        self._schedule = schedule
        self._show_knots(schedule)
        sweeps, log_temperatures = _compute_knot_coordinates(schedule)
        y_range = (log_temperatures.min() - _LOG_AXIS_PADDING, log_temperatures.max() + _LOG_AXIS_PADDING)
        self.plot.setRange(xRange=(0, schedule.sweep_count), yRange=y_range, padding=0.03)
        self.sweep_count_field.show_value(schedule.sweep_count)
        for handle in self.knot_handles:
            self.plot.removeItem(handle)
        self.knot_handles = [self._add_handle(point) for point in zip(sweeps, log_temperatures, strict=True)]

    def _show_knots(self, schedule: AnnealingSchedule) -> None:
        """Update the line and the temperature fields, but not the handles, which may be being dragged."""
        self._schedule_line.setData(*_compute_knot_coordinates(schedule))
        first_field, last_field = self.temperature_fields
        first_field.show_value(schedule.knots[0])
        last_field.show_value(schedule.knots[-1])

    def _add_handle(self, point: tuple[float, float]) -> pg.TargetItem:
        pen = pg.mkPen(theme.current.accent, width=2)
        handle = pg.TargetItem(point, size=14, symbol="o", brush=theme.current.card, pen=pen)
        self.plot.addItem(handle)
        handle.sigPositionChanged.connect(self._on_handle_dragged)
        handle.sigPositionChangeFinished.connect(self._on_handle_released)
        return handle

    def _on_handle_dragged(self) -> None:
        if self._drag_gesture is None:
            self._drag_gesture = object()
        log_temperatures = [handle.pos().y() for handle in self.knot_handles]
        temperatures = 10 ** np.clip(log_temperatures, _MIN_LOG_TEMPERATURE, _MAX_LOG_TEMPERATURE)
        self._update_schedule(knots=tuple(round_significant(value, 3) for value in temperatures))

    def _on_handle_released(self) -> None:
        self._drag_gesture = None
        self._schedule = None  # so that the next snapshot moves the handles back onto the line

    def _on_temperature_entered(self) -> None:
        """Replace the schedule with a geometric one between the two entered temperatures."""
        first, last = (temperature_field.value or 1.0 for temperature_field in self.temperature_fields)
        knots = np.geomspace(first, last, len(self.knot_handles))
        self._update_schedule(knots=tuple(knots.tolist()))

    def _update_schedule(self, **changes: object) -> None:
        if self._schedule is None:
            return
        schedule = self._schedule.model_copy(update=changes)
        self._show_knots(schedule)
        self._set_custom_schedule(schedule, self._drag_gesture)

    def _set_custom_schedule(self, schedule: AnnealingSchedule | None, gesture: object = None) -> None:
        self._session.apply_edit(SetValue(IsingState.custom_schedule, schedule), "Change schedule", gesture)

    def _load_best_state(self) -> None:
        self._session.set_playing(False)
        self._session.apply_edit(LoadBestState())


def start_annealing(runner: SceneRunner, gesture: object = None) -> None:
    """Start the schedule, at a speed that finishes it within a few seconds. Runs on the worker thread.

    Args:
        gesture: Merges the temperature change with earlier edits of the same gesture into one undo step.
    """
    schedule = runner.simulation.annealing_schedule
    runner.history.apply(SetValue(IsingState.temperature, schedule.knots[0]), "Anneal", gesture)
    runner.simulation.start_annealing()
    min_speed = round_significant(schedule.sweep_count / _TARGET_DURATION_SECONDS, 1)
    runner.set_speed(max(runner.speed, min_speed))
    runner.set_playing(True)


def _start_search(runner: SceneRunner) -> None:
    runner.simulation.experiment_runner.start_search()


def _compute_knot_coordinates(schedule: AnnealingSchedule) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the sweep index and the log10 temperature of each knot."""
    return np.linspace(0, schedule.sweep_count, len(schedule.knots)), np.log10(schedule.knots)


def _format_best_result(snapshot: IsingSnapshot) -> str:
    is_max_cut = snapshot.cut is not None
    name = "cut" if is_max_cut else "energy"
    value = snapshot.best_cut if is_max_cut else snapshot.best_energy
    value_text = "–" if value is None else text.format_number(value, 7)
    return f"Best {name}  {value_text}"
