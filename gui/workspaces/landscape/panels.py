"""The landscape's panels: the loss curves, and a cross section of the surface."""

from typing import override

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QColor

from engine.models.landscape.settings import DescentMethod
from engine.scenes.landscape.snapshot import BatchSnapshot, LandscapeSnapshot
from gui import text, theme
from gui.widgets.layout import create_label, create_row
from gui.widgets.live_plot import LivePlot
from gui.workspaces.base import Panel, Workspace
from gui.workspaces.landscape.styles import METHOD_COLORS, METHOD_NAMES

_SEARCH_CURVE_NAME = "Best of the restarts"
_MIN_PLOTTED_STEPS = 10
_LISTED_STEP_COUNT = 7
_FILL_DEPTH = 1e3  # below the profile, far enough to be outside the plot


class LossCurvePanel(Panel):
    """The losses of the latest drop's trajectories and of the search. `lines` is keyed by legend entry."""

    title = "The race"
    tooltip = "Each ball's loss, which is its height, step by step"
    height_fraction = 0.28

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._plot = LivePlot("step", "loss", "Each ball's height. The dashed line is the deepest point")
        self._legend = self._plot.add_legend()
        self._legend_names: list[str] | None = None
        self._minimum_line = self._plot.add_line(theme.current.muted, 1, dashed=True)
        self.lines = {}
        for method in DescentMethod:
            width = 1 if method is DescentMethod.STOCHASTIC else 2
            self.lines[METHOD_NAMES[method]] = self._plot.add_line(METHOD_COLORS[method], width)
        self.lines[_SEARCH_CURVE_NAME] = self._plot.add_line(theme.current.text)
        self.setLayout(create_row(self._plot))

    @override
    def show_snapshot(self, snapshot: LandscapeSnapshot) -> None:
        curves = {
            METHOD_NAMES[method]: _get_loss_curve(batch) for method, batch in snapshot.latest_drop.items()
        }
        if snapshot.search:
            curves[_SEARCH_CURVE_NAME] = snapshot.search.curve
        for name, line in self.lines.items():
            steps, losses = curves.get(name, np.empty((0, 2))).T
            line.setData(steps, losses)
        self._update_legend(list(curves))

        min_loss = snapshot.global_minimum[2]
        steps, losses = np.vstack([[0, min_loss], [_MIN_PLOTTED_STEPS, min_loss], *curves.values()]).T
        self._minimum_line.setData([0, steps.max()], [min_loss, min_loss])
        self._plot.ensure_in_view(0, steps, headroom=0.3)
        self._plot.ensure_in_view(1, losses, headroom=0.25)

    def _update_legend(self, names: list[str]) -> None:
        if names == self._legend_names:
            return
        self._legend_names = names
        self._legend.clear()
        self._legend.setColumnCount(len(self.lines))
        for name in names:
            self._legend.addItem(self.lines[name], name)


class CrossSectionPanel(Panel):
    title = "From the side"
    tooltip = "The ground under the first ball's latest steps"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        colors = theme.current
        self._plot = LivePlot("distance along the latest step", "loss", "A cut through the landscape")
        self._profile_line = self._plot.add_line(colors.accent)
        self._profile_line.setBrush(QColor(colors.accent_tint))
        self._iterate_line = self._plot.add_line(colors.muted, 1)
        self._iterate_markers = self._plot.add_scatter(colors.muted, size=7)
        self._current_marker = self._plot.add_scatter(METHOD_COLORS[DescentMethod.GRADIENT_DESCENT], size=16)

        self.steps_label = create_label(tooltip="The latest steps of that ball")
        widest_line = "step 8888:  x = −8.8888,  y = −8.8888"
        self.steps_label.setFixedWidth(self.fontMetrics().horizontalAdvance(widest_line))
        self.setLayout(create_row((self._plot, 1), self.steps_label, spacing=12))

    @override
    def show_snapshot(self, snapshot: LandscapeSnapshot) -> None:
        section = snapshot.cross_section
        for item in (self._profile_line, self._iterate_line, self._iterate_markers, self._current_marker):
            item.setVisible(section is not None)
        if section is None:
            self.steps_label.setText("Click on the map to drop a ball.")
            return
        distances, losses = section.profile.T
        iterate_distances, iterate_losses = section.iterates.T
        self._profile_line.setData(distances, losses, fillLevel=losses.min() - _FILL_DEPTH)
        self._iterate_line.setData(iterate_distances, iterate_losses)
        self._iterate_markers.setData(iterate_distances, iterate_losses)
        self._current_marker.setData(
            iterate_distances[-1:], iterate_losses[-1:], brush=METHOD_COLORS[section.method]
        )
        self._plot.setXRange(distances[0], distances[-1], padding=0)
        self._plot.ensure_in_view(1, np.append(losses, iterate_losses))
        self.steps_label.setText(_format_latest_steps(snapshot.latest_drop[section.method]))


def _get_loss_curve(batch: BatchSnapshot) -> NDArray[np.float64]:
    """Return rows of (step, loss) for the steps that remain in the trajectory's history."""
    first_step = batch.step_count + 1 - len(batch.path)
    return np.column_stack([np.arange(first_step, batch.step_count + 1), batch.path[:, 0, 2]])


def _format_latest_steps(batch: BatchSnapshot) -> str:
    positions = batch.path[-_LISTED_STEP_COUNT:, 0, :2].round(4).tolist()
    first_step = batch.step_count + 1 - len(positions)
    lines = [METHOD_NAMES[batch.method]]
    for step, (x, y) in enumerate(positions, first_step):
        lines.append(f"step {step}:  x = {text.format_number(x, 5)},  y = {text.format_number(y, 5)}")
    return "\n".join(lines)
