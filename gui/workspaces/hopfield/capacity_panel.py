"""A plot of recall rate against load for each learning rule, with the theoretical capacities."""

from dataclasses import replace
from typing import Any, override

from engine.models.hopfield.capacity import (
    MAX_EXPERIMENT_SPIN_COUNT,
    compute_theoretical_capacity,
    estimate_capacity,
)
from engine.models.hopfield.memories import LearningRule
from engine.runtime.edits import SetValue
from engine.runtime.runner import SceneRunner
from engine.scenes.hopfield.snapshot import CapacityResults, HopfieldSnapshot
from engine.scenes.hopfield.state import HopfieldState
from gui import text, theme
from gui.widgets.layout import ComboBox, create_column, create_label, create_live_label, create_row
from gui.widgets.legend import Legend
from gui.widgets.live_plot import LivePlot
from gui.widgets.number_fields import NumberEdit
from gui.workspaces.base import Panel, Workspace
from gui.workspaces.hopfield.inspector import RULE_NAMES

_RULES = (LearningRule.HEBB, LearningRule.STORKEY, LearningRule.PSEUDO_INVERSE)
_CURVE_COLUMN_BY_CRITERION = {"Nearly right": 1, "Exactly right": 2}
_MIN_SPIN_COUNT = 20
_MAX_NOISE_PERCENT = 50


class CapacityPanel(Panel):
    title = "Capacity"
    tooltip = "How many random patterns each rule can hold. Your own memories are left alone"
    height_fraction = 0.5

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._session = workspace.session
        self.plot = LivePlot(
            "load (memories ÷ atoms)",
            "cues recalled (%)",
            "The dashed lines are the theory for a very large net: Hebb 0.138 with a few wrong atoms, Storkey "
            "1/√(2 ln N) exactly, and the pseudo-inverse about 0.7 from a damaged cue or 1 from a perfect one",
        )
        self.plot.setRange(xRange=(0, 1), yRange=(0, 100), padding=0.03)
        colors = dict(zip(_RULES, theme.SERIES_COLORS, strict=False))
        self.theory_lines = {
            rule: self.plot.add_line(color, width=1.5, dashed=True, name=f"{rule} in theory")
            for rule, color in colors.items()
        }
        self.recall_lines = {
            rule: self.plot.add_line(color, width=2.5, name=rule.value) for rule, color in colors.items()
        }
        self.legend = Legend(list(colors.values()))
        self.status_label = create_live_label("muted")

        self.spin_count_field = NumberEdit(
            "The size of the nets that are tried", _MIN_SPIN_COUNT, MAX_EXPERIMENT_SPIN_COUNT, is_integer=True
        )
        self.spin_count_field.changed.connect(lambda count, _: self._update_config(spin_count=count))
        self.noise_field = NumberEdit(
            "The per cent of each cue's atoms that are flipped", 0, _MAX_NOISE_PERCENT
        )
        self.noise_field.changed.connect(lambda percent, _: self._update_config(noise=percent / 100))
        self.criterion_combo = ComboBox(
            dict(_CURVE_COLUMN_BY_CRITERION),
            "What counts as recalled. Nearly: up to 5% of the atoms are wrong, and half of the cue's damage is mended",
            lambda _: workspace.refresh_panel(),
        )
        controls = create_column(
            create_row(create_label("Half are lost at", "heading"), None, create_label("(theory)", "muted")),
            self.legend,
            create_row(create_label("Atoms"), None, self.spin_count_field),
            create_row(create_label("Flipped in a cue (%)"), None, self.noise_field),
            create_row(create_label("Count"), (self.criterion_combo, 1)),
            self.status_label,
            None,
            spacing=3,
        )
        self.setLayout(create_row((self.plot, 2), (controls, 1), spacing=12))

    @override
    def show_snapshot(self, snapshot: HopfieldSnapshot) -> None:
        results = snapshot.capacity
        if results is None:
            return
        self._show_curves(results)
        if results.progress < 1:
            self.status_label.setText(f"Measuring… {text.format_percent(round(results.progress, 2))}")
        else:
            self.status_label.setText(f"{results.config.cue_count} cues at each load")
        if self._session.is_synchronized:
            self.spin_count_field.show_value(results.config.spin_count)
            self.noise_field.show_value(round(100 * results.config.noise, 9))

    def _show_curves(self, results: CapacityResults) -> None:
        column = _CURVE_COLUMN_BY_CRITERION[self.criterion_combo.currentText()]
        legend_entries = []
        for rule in _RULES:
            loads = results.curves[rule][:, 0]
            recall_rates = results.curves[rule][:, column]
            theoretical = compute_theoretical_capacity(rule, results.config)
            measured = estimate_capacity(loads, recall_rates)
            self.recall_lines[rule].setData(loads, 100 * recall_rates)
            self.theory_lines[rule].setData([theoretical, theoretical], [0, 100])
            measured_text = "…" if measured is None else f"{measured:.3f}"
            legend_entries.append((RULE_NAMES[rule], f"{measured_text} ({theoretical:.3g})"))
        self.legend.show_entries(legend_entries)

    def _update_config(self, **changes: Any) -> None:
        """Change fields of the `CapacityConfig` on the worker, where the other fields are current."""

        def apply_changes(runner: SceneRunner) -> None:
            state: HopfieldState = runner.simulation
            config = replace(state.capacity_config, **changes)
            runner.history.apply(SetValue(HopfieldState.capacity_config, config), "Change the experiment")

        self._session.post(apply_changes)
