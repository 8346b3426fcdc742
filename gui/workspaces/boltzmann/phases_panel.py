"""The annealing schedule of the clamped and the free phase, with a marker at the current sweep."""

from functools import partial
from typing import override

import numpy as np

from engine.models.boltzmann.config import BoltzmannConfig
from engine.scenes.boltzmann.snapshot import BoltzmannSnapshot, TrainingSweep
from gui import theme
from gui.widgets.layout import (
    create_button,
    create_column,
    create_group,
    create_label,
    create_live_label,
    create_row,
)
from gui.widgets.live_plot import LivePlot
from gui.workspaces.base import Panel
from gui.workspaces.boltzmann.host import BoltzmannHost


class PhasePlot:
    """The title and the temperature plot of one phase."""

    def __init__(self, title: str, color: str) -> None:
        self._title = title
        self.title_label = create_live_label("heading")
        self.plot = LivePlot(
            "sweep of the run",
            "temperature",
            "It cools along the thin line (annealing), and counts along the thick one",
        )
        self._temperature_line = self.plot.add_line(color, width=1.5)
        self._measurement_line = self.plot.add_line(color, width=6)
        self.marker = self.plot.add_scatter(theme.current.positive, size=14)

    def show_schedule(self, config: BoltzmannConfig) -> None:
        temperatures = config.compute_temperatures()
        self._temperature_line.setData(np.arange(1, len(temperatures) + 1), temperatures)
        self._measurement_line.setData([config.annealing_sweeps + 0.5, config.sweeps_per_run + 0.5], [1, 1])
        self.plot.setRange(
            xRange=(0, config.sweeps_per_run + 1), yRange=(0, temperatures[0] * 1.15), padding=0
        )

    def show_sweep(self, sweep: TrainingSweep | None) -> None:
        """Mark `sweep`, or nothing if this phase is not the current one."""
        if sweep is None:
            self.title_label.setText(self._title)
            self.marker.setData([], [])
        else:
            self.title_label.setText(f"{self._title}: {sweep.run_index + 1} of {sweep.runs_per_phase}")
            self.marker.setData([sweep.sweep_index + 1], [sweep.temperature])


class PhasesPanel(Panel):
    title = "Two phases"
    tooltip = "Each run cools to equilibrium, and then counts which atoms are on together"
    refresh_interval = 0.06
    height_fraction = 0.4

    def __init__(self, workspace: BoltzmannHost) -> None:
        super().__init__()
        self._config: BoltzmannConfig | None = None
        self.phase_plots = [
            PhasePlot("1  Clamped to a pattern", theme.current.clamp),
            PhasePlot("2  Free", theme.current.accent),
        ]
        self.status_label = create_live_label("muted")
        self.slow_button = create_button(
            "Watch slowly",
            "Learn a few sweeps a second",
            partial(workspace.start_training, slowly=True),
            "tortoise",
        )
        rule_label = create_label(
            "Each by rate × (how often its atoms were on together when clamped − when free).", wrap=True
        )
        update_group = create_group(
            create_label("3  Move the weights", "heading"),
            rule_label,
            None,
            self.status_label,
            self.slow_button,
        )
        phase_columns = [(create_column(phase.title_label, (phase.plot, 1)), 3) for phase in self.phase_plots]
        self.setLayout(create_row(*phase_columns, (update_group, 2), spacing=10))

    @override
    def show_snapshot(self, snapshot: BoltzmannSnapshot) -> None:
        if snapshot.config != self._config:
            self._config = snapshot.config
            for phase_plot in self.phase_plots:
                phase_plot.show_schedule(snapshot.config)

        sweep = snapshot.last_sweep
        for phase_index, phase_plot in enumerate(self.phase_plots):
            phase_plot.show_sweep(sweep if sweep and sweep.phase_index == phase_index else None)
        if sweep is None:
            self.status_label.setText("")
        else:
            self.status_label.setText("Now: counting" if sweep.is_measuring else "Now: cooling")
