"""The panel that breaks one spin update into its local field, probability and random draw."""

import html
from typing import NamedTuple, override

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QSizePolicy

from engine.core.vartype import Vartype
from engine.models.ising.samplers import SamplerKind
from engine.runtime.runner import SceneRunner
from engine.scenes.ising.snapshot import IsingSnapshot
from engine.scenes.ising.update_trace import UpdateTrace, compute_up_probabilities
from gui import text, theme
from gui.widgets.layout import create_button, create_column, create_label, create_row
from gui.widgets.live_plot import LivePlot
from gui.workspaces.base import Panel, Workspace

_MAX_NEIGHBOR_ROWS = 5
_X_LIMIT = 6  # the plot spans [-_X_LIMIT, _X_LIMIT] in energy difference / temperature
_CURVE_POINT_COUNT = 121
_MIN_TEMPERATURE = 1e-300  # avoids a division by zero


class _LocalFieldRow(NamedTuple):
    name_html: str
    product: str
    value: float


class SlowMotionPanel(Panel):
    title = "Slow motion"
    tooltip = "Why an atom flips, one update at a time"
    refresh_interval = 0.05
    height_fraction = 0.42

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        colors = theme.current
        session = workspace.session
        self.local_field_label = _create_rich_text_label()
        self.outcome_label = _create_rich_text_label()
        self.plot = LivePlot(
            "energy gap ÷ temperature",
            "chance of up",
            "The chance rises with the gap; the cross is the random draw",
        )
        self.plot.setRange(xRange=(-_X_LIMIT, _X_LIMIT), yRange=(0, 1), padding=0.05)
        self._probability_curve = self.plot.add_line(colors.muted)
        self._probability_bar = self.plot.add_line(colors.up, 6)
        self.probability_marker = self.plot.add_scatter(colors.accent, size=14)
        self.random_draw_marker = self.plot.add_scatter(colors.text, "x", 15)
        self.back_button = create_button(
            "Back", "Undo the latest update", lambda: session.post(_step_back), "step-backward"
        )
        self.next_button = create_button(
            "Next update",
            "Pause, and update one more atom",
            lambda: session.post(SceneRunner.step),
            "step-forward",
            primary=True,
        )
        field_column = create_column(create_label("1  The pulls", "heading"), (self.local_field_label, 1))
        probability_column = create_column(create_label("2  The chance", "heading"), (self.plot, 1))
        outcome_column = create_column(
            create_label("3  The draw", "heading"),
            (self.outcome_label, 1),
            create_row(self.back_button, (self.next_button, 1)),
        )
        self.setLayout(
            create_row((field_column, 5), (probability_column, 5), (outcome_column, 4), spacing=14)
        )

    @override
    def show_snapshot(self, snapshot: IsingSnapshot) -> None:
        update = snapshot.last_update
        was_up = update is not None and bool(update.old_value > 0)
        x_values = np.linspace(-_X_LIMIT, _X_LIMIT, _CURVE_POINT_COUNT)
        self._probability_curve.setData(
            x_values, compute_up_probabilities(x_values, snapshot.sampler_kind, was_up)
        )
        self.back_button.setEnabled(snapshot.update_history_length > 0)
        if update is None:
            self._clear_update()
        else:
            self._show_update(update, snapshot.vartype)

    def _clear_update(self) -> None:
        self.local_field_label.setText("Press <b>Next update</b>, or Play, to see one atom make up its mind.")
        self.outcome_label.setText("")
        for item in (self._probability_bar, self.probability_marker, self.random_draw_marker):
            item.setData([], [])

    def _show_update(self, update: UpdateTrace, vartype: Vartype) -> None:
        scaled_difference = update.energy_difference / max(update.temperature, _MIN_TEMPERATURE)
        x = float(np.clip(scaled_difference, -_X_LIMIT, _X_LIMIT))
        self._probability_bar.setData([x, x], [0, update.up_probability])
        self.probability_marker.setData([x], [update.up_probability])
        self.random_draw_marker.setData([x], [update.uniform_draw])
        self.local_field_label.setText(_format_local_field(update, vartype))
        self.outcome_label.setText(_format_outcome(update, vartype))


def _step_back(runner: SceneRunner) -> None:
    runner.set_playing(False)
    runner.simulation.step_back()


def _create_rich_text_label() -> QLabel:
    label = QLabel(wordWrap=True, textFormat=Qt.TextFormat.RichText, alignment=Qt.AlignmentFlag.AlignTop)
    label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
    return label


def _list_local_field_rows(update: UpdateTrace) -> list[_LocalFieldRow]:
    """List the terms w_ij s_j by decreasing |w_ij|, with the weakest merged, and then the field h_i."""
    rows = [
        _LocalFieldRow(
            html.escape(term.name),
            f"{text.format_number(term.weight, 3)} × {text.format_number(term.value)}",
            term.weight * term.value,
        )
        for term in sorted(update.terms, key=lambda term: -abs(term.weight))
    ]
    if len(rows) > _MAX_NEIGHBOR_ROWS:
        merged_rows = rows[_MAX_NEIGHBOR_ROWS - 1 :]
        rows = rows[: _MAX_NEIGHBOR_ROWS - 1]
        rows.append(_LocalFieldRow(f"{len(merged_rows)} more", "", sum(row.value for row in merged_rows)))
    if update.field:
        rows.append(_LocalFieldRow("field", "", update.field))
    return rows


def _format_local_field(update: UpdateTrace, vartype: Vartype) -> str:
    """Return an HTML table that derives E(down) - E(up) = (up - down) * (sum_j w_ij s_j + h_i)."""
    rows = _list_local_field_rows(update)
    rows_html = "".join(
        f"<tr><td>{row.name_html}</td><td align=right>{row.product}</td>"
        f"<td align=right>&nbsp; {text.format_number(row.value, 3)}</td></tr>"
        for row in rows
    )
    local_field = text.format_number(sum(row.value for row in rows), 4)
    energy_difference = text.format_number(update.energy_difference, 4)
    return (
        f"On <b>{html.escape(update.name)}</b>, weight × neighbour:<table width=100%>{rows_html}"
        f"<tr><td><b>energy gap</b></td><td align=right>{1 - vartype.low_value} × {local_field}</td>"
        f"<td align=right><b>{energy_difference}</b></td></tr></table>"
    )


def _format_outcome(update: UpdateTrace, vartype: Vartype) -> str:
    """Return HTML that compares the uniform draw with the probability of the up state."""
    up_name = "up" if vartype is Vartype.SPIN else "on"
    down_name = "down" if vartype is Vartype.SPIN else "off"
    new_state_name = up_name if update.new_value > 0 else down_name
    probability_name = "Metropolis's chance" if update.sampler_kind is SamplerKind.METROPOLIS else "chance"
    relation = "below" if update.uniform_draw < update.up_probability else "not below"
    verb = "stays" if update.new_value == update.old_value else "flips"
    return (
        f"At temperature {text.format_number(update.temperature, 4)}, "
        f"the {probability_name} of {up_name} is <b>{update.up_probability:.4f}</b>.<br>"
        f"The random draw, <b>{update.uniform_draw:.4f}</b>, is {relation} it, "
        f"so the atom <b>{verb} {new_state_name}</b>."
    )
