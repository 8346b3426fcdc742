"""A plot of KL divergence against training cost, for the machine and for an RBM baseline."""

from typing import override

import numpy as np
from numpy.typing import NDArray

from engine.scenes.boltzmann.snapshot import BoltzmannSnapshot
from gui import text, theme
from gui.widgets.layout import create_group, create_label, create_row
from gui.widgets.legend import Legend
from gui.widgets.live_plot import LivePlot
from gui.workspaces.base import Panel, Workspace

_MACHINE_NAME = "This machine"
_BASELINE_NAME = "RBM (CD-1)"
_TARGET_DIVERGENCE = 0.5  # nats
_TARGET_LINE_LOG_COSTS = (0, 15)  # wider than any view
_MIN_VIEW_CORNERS = ((100, 0), (10_000, 1))  # the axes always include these (cost, divergence) points


class BaselinePanel(Panel):
    title = "Race"
    tooltip = (
        "Against an RBM with as many hidden atoms, which learns the same patterns by contrastive divergence"
    )
    height_fraction = 0.42

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        machine_color = theme.current.accent
        baseline_color = theme.SERIES_COLORS[0]
        self.plot = LivePlot(
            "atom updates", "divergence (nats)", "Both are given the same number of atom updates"
        )
        self.plot.getAxis("bottom").setLogMode(True)
        self._target_line = self.plot.add_line(theme.current.muted, width=1, dashed=True, name="finish")
        self.machine_line = self.plot.add_line(machine_color, name=_MACHINE_NAME)
        self.baseline_line = self.plot.add_line(baseline_color, name=_BASELINE_NAME)

        self.legend = Legend((machine_color, baseline_color))
        self.outcome_label = create_label(wrap=True)
        heading = create_label(f"Atom updates to {_TARGET_DIVERGENCE} nats", "heading")
        summary = create_group(heading, self.legend, self.outcome_label, None)
        self.setLayout(create_row((self.plot, 2), (summary, 1), spacing=12))

    @override
    def show_snapshot(self, snapshot: BoltzmannSnapshot) -> None:
        # Both curves have rows of (cost, divergence). The machine's first row, at cost 0, has no logarithm.
        machine_curve = snapshot.learning_curve[1:, 1:3]
        baseline_curve = np.zeros((0, 2)) if snapshot.baseline_curve is None else snapshot.baseline_curve
        self.machine_line.setData(*_to_plot_coordinates(machine_curve))
        self.baseline_line.setData(*_to_plot_coordinates(baseline_curve))
        self._target_line.setData(list(_TARGET_LINE_LOG_COSTS), [_TARGET_DIVERGENCE, _TARGET_DIVERGENCE])
        log_costs, divergences = _to_plot_coordinates(
            np.vstack([machine_curve, baseline_curve, _MIN_VIEW_CORNERS])
        )
        self.plot.ensure_in_view(0, log_costs)
        self.plot.ensure_in_view(1, divergences, headroom=0.05)

        machine_cost = _find_cost_to_target(machine_curve)
        baseline_cost = _find_cost_to_target(baseline_curve)
        self.legend.show_entries(
            [(_MACHINE_NAME, _format_cost(machine_cost)), (_BASELINE_NAME, _format_cost(baseline_cost))]
        )
        if snapshot.layout.spin_count == snapshot.task.visible_count:
            outcome = "An RBM needs hidden atoms, and this machine has none."
        elif machine_cost and baseline_cost:
            winner = "The RBM" if baseline_cost < machine_cost else _MACHINE_NAME
            ratio = max(machine_cost, baseline_cost) / min(machine_cost, baseline_cost)
            outcome = f"{winner} got there {ratio:.1f} times as cheaply."
        else:
            outcome = "The RBM needs no annealing: its hidden atoms reach equilibrium in one step."
        self.outcome_label.setText(outcome)


def _to_plot_coordinates(curve: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    costs, divergences = curve.T
    return np.log10(costs.clip(min=1)), divergences


def _find_cost_to_target(curve: NDArray[np.float64]) -> float | None:
    """Return the lowest cost at which the curve has reached the target divergence, or None if it has not."""
    costs, divergences = curve.T
    return min(costs[divergences <= _TARGET_DIVERGENCE], default=None)


def _format_cost(cost: float | None) -> str:
    return text.format_si(cost) if cost else "…"
