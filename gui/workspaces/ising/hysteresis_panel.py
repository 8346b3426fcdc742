"""The panel that cycles the external field and plots the resulting hysteresis loop."""

from typing import override

from PySide6.QtWidgets import QLayout

from engine.models.ising.hysteresis import STEPS_PER_CYCLE, HysteresisConfig, HysteresisLoop
from engine.runtime.edits import SetValue
from engine.runtime.runner import SceneRunner
from engine.scenes.ising.snapshot import IsingSnapshot
from engine.scenes.ising.state import IsingState
from gui import text, theme
from gui.widgets.layout import create_button, create_column, create_label, create_live_label, create_row
from gui.widgets.live_plot import LivePlot
from gui.widgets.number_fields import NumberEdit
from gui.workspaces.base import Panel, Workspace
from gui.workspaces.ising.rounding import round_significant

_TARGET_CYCLE_SECONDS = 8


class HysteresisPanel(Panel):
    title = "Hysteresis"
    tooltip = "Sweep the field down and up, and see the magnetisation lag behind it"
    height_fraction = 0.45

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        colors = theme.current
        self._session = workspace.session
        self._config: HysteresisConfig | None = None
        self.plot = LivePlot("field", "magnetisation", "This cycle, over the one before it")
        self.plot.setYRange(-1, 1, padding=0.05)
        self.plot.addLine(x=0, pen=colors.line)
        self.plot.addLine(y=0, pen=colors.line)
        self.previous_cycle_line = self.plot.add_line(colors.muted, 1, name="the cycle before")
        self.current_cycle_line = self.plot.add_line(colors.accent, name="this cycle")
        self._state_marker = self.plot.add_scatter(colors.positive, size=13)
        self.setLayout(create_row((self.plot, 2), (self._create_controls(), 1), spacing=12))

    @override
    def show_snapshot(self, snapshot: IsingSnapshot) -> None:
        results = snapshot.experiment_results
        if self._session.is_synchronized and results.hysteresis_config != self._config:
            self._show_config(results.hysteresis_config)
        self.start_button.setVisible(not results.is_hysteresis_running)
        self.stop_button.setVisible(results.is_hysteresis_running)

        # The trace has (field, magnetization) rows, and starts with the last complete cycle if there is one.
        trace = results.hysteresis_trace
        if results.hysteresis_loop:
            self.previous_cycle_line.setData(*trace[: STEPS_PER_CYCLE + 1].T)
            self.current_cycle_line.setData(*trace[STEPS_PER_CYCLE:].T)
        else:
            self.previous_cycle_line.setData([], [])
            self.current_cycle_line.setData(*trace.T)
        self._state_marker.setData([snapshot.field], [snapshot.magnetization])
        self._show_measurements(results.hysteresis_loop)

    def _create_controls(self) -> QLayout:
        self.amplitude_field = NumberEdit("The strongest field, either way", minimum=1e-12)
        self.amplitude_field.changed.connect(lambda value, _: self._update_config(amplitude=value))
        self.sweep_count_field = NumberEdit(
            "Sweeps in one cycle of the field", STEPS_PER_CYCLE, 10**9, is_integer=True
        )
        self.sweep_count_field.changed.connect(self._on_sweep_count_entered)
        self.start_button = create_button(
            "Sweep the field",
            "Down and up, over and over",
            lambda: self._session.post(_start_hysteresis),
            "magnet",
            primary=True,
        )
        self.stop_button = create_button("Stop", "Switch the field off", self._stop_hysteresis, "stop")
        self.area_label = create_live_label("heading", "The heat that each atom gives off in a cycle")
        self.remanence_label = create_live_label(
            tooltip="The magnetisation that is left when the field is back at zero"
        )
        self.coercive_field_label = create_live_label(
            tooltip="The opposing field that it takes to undo the magnetisation"
        )
        return create_column(
            create_row(create_label("Strongest field"), None, self.amplitude_field),
            create_row(create_label("Sweeps a cycle"), None, self.sweep_count_field),
            self.start_button,
            self.stop_button,
            self.area_label,
            self.remanence_label,
            self.coercive_field_label,
            None,
        )

    def _show_config(self, config: HysteresisConfig) -> None:
        self._config = config
        self.amplitude_field.show_value(config.amplitude)
        self.sweep_count_field.show_value(config.sweeps_per_cycle)
        self.plot.setXRange(-config.amplitude, config.amplitude, padding=0.04)

    def _show_measurements(self, loop: HysteresisLoop | None) -> None:
        area, remanence, coercive_field = loop or (None, None, None)
        self.area_label.setText(f"Loop area  {_format_measurement(area)}")
        self.remanence_label.setText(f"Remanence  {_format_measurement(remanence)}")
        self.coercive_field_label.setText(f"Coercive field  {_format_measurement(coercive_field)}")

    def _on_sweep_count_entered(self, sweep_count: int) -> None:
        sweeps_per_step = sweep_count // STEPS_PER_CYCLE
        self._update_config(sweeps_per_cycle=sweeps_per_step * STEPS_PER_CYCLE)

    def _update_config(self, **changes: object) -> None:
        if self._config is None:
            return
        config = self._config.model_copy(update=changes)
        self._config = None  # so that the next snapshot resets the fields to the accepted values
        self._session.apply_edit(SetValue(IsingState.hysteresis_config, config), "Change the field sweep")

    def _stop_hysteresis(self) -> None:
        """Set the field to zero. Any edit of the field ends the experiment."""
        self._session.apply_edit(SetValue(IsingState.field, 0.0), "Change field")


def _start_hysteresis(runner: SceneRunner) -> None:
    """Start cycling the field, at a speed that completes a cycle within a few seconds."""
    simulation = runner.simulation
    config = simulation.hysteresis_config
    # The default amplitude depends on the field, so it must be stored before the field changes.
    simulation.hysteresis_config = config
    runner.history.apply(SetValue(IsingState.field, config.amplitude), "Sweep the field")
    simulation.experiment_runner.start_hysteresis()
    min_speed = round_significant(config.sweeps_per_cycle / _TARGET_CYCLE_SECONDS, 1)
    runner.set_speed(max(runner.speed, min_speed))
    runner.set_playing(True)


def _format_measurement(value: float | None) -> str:
    return "–" if value is None else text.format_number(value, 3)
