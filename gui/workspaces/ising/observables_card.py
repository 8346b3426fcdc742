"""The inspector card that displays the current energy and magnetization, and their running means."""

import time
from typing import override

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtWidgets import QFrame

from engine.scenes.ising.snapshot import IsingSnapshot
from gui import text
from gui.session import Session
from gui.widgets.layout import create_check_box, create_group, create_live_label, setup_card

# Above this many sweeps per second, the labels are refreshed at a limited rate to remain legible.
_MAX_UNTHROTTLED_SPEED = 10
_THROTTLED_REFRESH_SECONDS = 0.15

# Indices into `Estimate.mean` and `Estimate.error`.
_ABS_MAGNETIZATION_INDEX = 0
_ENERGY_INDEX = 1

_MEAN_TOOLTIP = "Since the last change, less the first fifth. The error allows for autocorrelation"


class ObservablesCard(QFrame):
    """Labels for the observables, with options for highlighting bonds and clusters in the viewport.

    Attributes:
        highlights_changed: Emitted when `is_energy_hovered` or the frustration checkbox changes.
        clusters_toggled: Emitted when the cluster checkbox changes.
    """

    highlights_changed = Signal()
    clusters_toggled = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.is_energy_hovered = False
        self._session = session
        self._last_refresh_time = 0.0

        self.cut_label = create_live_label(
            "heading", "The total weight of the edges between an up atom and a down one"
        )
        self.energy_label = create_live_label(
            "heading",
            "Each bond adds −weight × its two atoms. While you point here, the bonds show their terms",
        )
        self.mean_energy_label = create_live_label("muted", _MEAN_TOOLTIP)
        self.magnetization_label = create_live_label("heading", "The mean of the atoms' values")
        self.mean_magnetization_label = create_live_label("muted", _MEAN_TOOLTIP)
        self.frustration_checkbox = create_check_box(
            "Highlight frustrated bonds",
            "Those whose atoms are the wrong way for their weight; zoom in to see them",
            lambda _: self.highlights_changed.emit(),
        )
        self.cluster_checkbox = create_check_box(
            "Show the flipped cluster",
            "Mark the atoms that the latest cluster move flipped: purple or cream, or ringed when zoomed in",
            lambda _: self.clusters_toggled.emit(),
        )
        self.cluster_checkbox.setChecked(True)
        self.cluster_size_label = create_live_label("muted", "How many atoms the latest cluster move flipped")
        self._cluster_group = create_group(self.cluster_checkbox, self.cluster_size_label)

        self.energy_label.installEventFilter(self)
        self.cut_label.hide()
        self._cluster_group.hide()
        setup_card(
            self,
            self.cut_label,
            self.energy_label,
            self.mean_energy_label,
            self.magnetization_label,
            self.mean_magnetization_label,
            self.frustration_checkbox,
            self._cluster_group,
        )

    @override
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Enter, QEvent.Type.Leave):
            self.is_energy_hovered = event.type() == QEvent.Type.Enter
            self.highlights_changed.emit()
        return False

    def show_snapshot(self, snapshot: IsingSnapshot) -> None:
        if self._is_throttled():
            return
        self._last_refresh_time = time.perf_counter()
        # The fractional part of a large model's energy fluctuates too fast to read.
        is_precise = abs(snapshot.energy) < 1000 or snapshot.layout.spin_count < 100
        energy = text.format_number(snapshot.energy, 7 if is_precise else 3)
        magnetization = text.format_number(round(snapshot.magnetization, 3))
        self.energy_label.setText(f"Energy  {energy}")
        self.magnetization_label.setText(f"Magnetisation  {magnetization}")
        self.cut_label.setVisible(snapshot.cut is not None)
        self.cut_label.setText(f"Cut  {text.format_number(snapshot.cut or 0, 7)}")
        self._cluster_group.setVisible(snapshot.cluster_size is not None)
        self.cluster_size_label.setText(f"{snapshot.cluster_size or 0:,} atoms flipped at once")
        self.mean_magnetization_label.setText(
            f"mean of |m| {_format_mean(snapshot, _ABS_MAGNETIZATION_INDEX)}"
        )
        self.mean_energy_label.setText(f"mean {_format_mean(snapshot, _ENERGY_INDEX)}")

    def _is_throttled(self) -> bool:
        frame = self._session.frame
        if frame is None or not frame.is_playing or frame.speed <= _MAX_UNTHROTTLED_SPEED:
            return False
        return time.perf_counter() - self._last_refresh_time < _THROTTLED_REFRESH_SECONDS


def _format_mean(snapshot: IsingSnapshot, observable_index: int) -> str:
    estimate = snapshot.estimate
    if estimate is None:
        return "…"
    if snapshot.chains_disagree:
        return "unreliable: it is stuck"
    return text.format_with_error(estimate.mean[observable_index], estimate.error[observable_index])
