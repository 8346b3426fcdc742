"""The panel that compares the exact Boltzmann distribution with the sampler's visit counts."""

from typing import override

import numpy as np
from PySide6.QtCore import Qt

from engine.core import limits
from engine.models.ising.histogram import HistogramComparison
from engine.scenes.ising.analysis import MAX_EXACT_VIEW_SPINS
from engine.scenes.ising.edits import SetSpins
from engine.scenes.ising.snapshot import IsingSnapshot
from gui import text, theme
from gui.widgets.layout import create_column, create_label, create_live_label, create_row
from gui.widgets.live_plot import LivePlot
from gui.workspaces.base import Panel, Workspace
from gui.workspaces.ising.state_table import StateTable, decode_ranked_state

_MIN_SPINS_FOR_HISTOGRAM = 4  # with fewer free spins, the table shows every state without scrolling
_TOO_LARGE_MESSAGE = (
    "Each free atom doubles the number of states. "
    f"They can be summed for up to {limits.MAX_EXACT_SPINS} free atoms, among up to {MAX_EXACT_VIEW_SPINS:,}. "
    "Pin some atoms, or make it smaller under “Laboratory”."
)


class ExactPanel(Panel):
    title = "Exact and sampled"
    tooltip = "Every state's exact probability, and how often the sampler has visited it"
    refresh_interval = 0.05
    height_fraction = 0.5

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._session = workspace.session
        self.summary_label = create_live_label(
            tooltip="The distance is the share of the visits that would have to move to match the exact answer "
            "(total variation)"
        )
        self.table = StateTable()
        self.table.state_clicked.connect(self._load_state)
        self.histogram_plot = LivePlot("energy", "probability", "All the states, gathered by their energy")
        self.histogram_plot.add_legend()
        self.sampled_histogram = self.histogram_plot.add_histogram(theme.current.accent, name="visited")
        self.exact_histogram = self.histogram_plot.add_histogram(
            theme.current.text, filled=False, name="exact"
        )
        self._too_large_label = create_label(style="muted", wrap=True)
        self._too_large_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        content = create_row((self.table, 3), (self.histogram_plot, 2), (self._too_large_label, 1))
        self.setLayout(create_column(self.summary_label, (content, 1), spacing=2))

    @override
    def show_snapshot(self, snapshot: IsingSnapshot) -> None:
        is_enumerable = snapshot.state is not None
        free_spin_count = snapshot.free_spin_count or 0
        shows_histogram = is_enumerable and free_spin_count >= _MIN_SPINS_FOR_HISTOGRAM
        self._too_large_label.setVisible(not is_enumerable)
        self.table.setVisible(is_enumerable)
        self.histogram_plot.setVisible(shows_histogram)
        if not is_enumerable:
            self.summary_label.setText("")
            self._too_large_label.setText(_TOO_LARGE_MESSAGE)
            return
        state_count = 2**free_spin_count
        if snapshot.comparison is None:
            self.summary_label.setText(f"Summing over {state_count:,} states…")
            return
        self.summary_label.setText(_format_summary(snapshot.comparison, state_count))
        self.table.show_snapshot(snapshot)
        if shows_histogram:
            self._show_histograms(snapshot.comparison)

    def _show_histograms(self, comparison: HistogramComparison) -> None:
        centers = comparison.exact.bin_energies
        half_width = (centers[1] - centers[0]) / 2 or 0.5  # the bins coincide if all energies are equal
        edges = np.linspace(centers[0] - half_width, centers[-1] + half_width, len(centers) + 1)
        frequencies = comparison.bin_counts / max(comparison.sample_count, 1)
        self.exact_histogram.setData(edges, comparison.exact.bin_probabilities, stepMode="center")
        self.sampled_histogram.setData(edges, frequencies, stepMode="center")

    def _load_state(self, rank: int) -> None:
        comparison = self.table.comparison
        assert comparison
        edit = SetSpins(comparison.exact.free_indices, decode_ranked_state(comparison, rank))
        self._session.set_playing(False)
        self._session.apply_edit(edit, "Load state")


def _format_summary(comparison: HistogramComparison, state_count: int) -> str:
    exact = comparison.exact
    listed_count = len(exact.state_codes)
    if listed_count == state_count:
        scope = f"All {state_count:,} states"
    else:
        scope = f"The likeliest {listed_count:,} of {state_count:,} states"
    distance = text.format_percent(comparison.total_variation) if comparison.sample_count else "–"
    summary = f"{scope}     {comparison.sample_count:,} visits     distance from exact {distance}"
    if exact.temperature:
        summary += f"     ln Z = {text.format_number(exact.log_z)}"
    return summary
