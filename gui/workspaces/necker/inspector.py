"""The sidebar controls of a Necker cube scene."""

from functools import partial
from typing import override

from engine.models.ising.annealing import AnnealingSchedule
from engine.models.ising.model import ALL_INDICES
from engine.models.necker.model import QUENCH_SCHEDULE, REVERSAL_TEMPERATURE, SLOW_COOLING_SCHEDULE
from engine.runtime.edits import SetValue
from engine.runtime.runner import SceneRunner
from engine.scenes.ising.edits import ClampSpins
from engine.scenes.ising.snapshot import IsingSnapshot
from engine.scenes.ising.state import IsingState
from engine.scenes.necker.snapshot import NeckerSnapshot
from gui import text
from gui.widgets.layout import create_button, create_card, create_live_label, create_row
from gui.workspaces.ising.annealing_panel import start_annealing
from gui.workspaces.ising.host import IsingHost
from gui.workspaces.ising.inspector import IsingInspector

_ENERGY_DIGIT_COUNT = 7


class NeckerInspector(IsingInspector):
    rescales_sliders = False

    def __init__(self, workspace: IsingHost) -> None:
        super().__init__(workspace)
        session = workspace.session
        self.warm_button = create_button(
            "Warm it", "Warm enough to flip between the readings", partial(session.post, _warm_up), "fire"
        )
        self.quench_button = create_button(
            "Cool fast",
            "Melt it and freeze it at once (a quench). Try it several times",
            lambda: session.post(partial(_anneal, schedule=QUENCH_SCHEDULE)),
        )
        self.anneal_button = create_button(
            "Cool slowly",
            "Melt it and cool it gently (annealing)",
            lambda: session.post(partial(_anneal, schedule=SLOW_COOLING_SCHEDULE)),
        )
        self.unclamp_button = create_button(
            "Free every corner",
            "Remove every clamp",
            lambda: session.apply_edit(ClampSpins(ALL_INDICES, clamped=False)),
        )
        cooling_row = create_row(self.quench_button, self.anneal_button)
        self.card_layout.insertWidget(1, create_card(self.warm_button, cooling_row, self.unclamp_button))

        self.harmony_label = create_live_label(
            "heading", "How well the guesses fit together: the energy, with its sign turned"
        )
        self.reversal_label = create_live_label(
            "muted", "How often it has gone from one reading to the other"
        )
        # Two widgets move here from the observables card, which is then hidden.
        harmony_card = create_card(
            self.harmony_label,
            self.observables_card.energy_label,
            self.reversal_label,
            self.observables_card.frustration_checkbox,
        )
        self.card_layout.addWidget(harmony_card)

        self.temperature_slider.slider_range = (0, 2)
        for widget in (self.field_slider, self.observables_card, self.model_card):
            widget.hide()

    @override
    def show_snapshot(self, snapshot: IsingSnapshot, is_synchronized: bool) -> None:
        assert isinstance(snapshot, NeckerSnapshot)
        super().show_snapshot(snapshot, is_synchronized)
        harmony = text.format_number(snapshot.harmony, _ENERGY_DIGIT_COUNT)
        energy = text.format_number(snapshot.energy, _ENERGY_DIGIT_COUNT)
        self.harmony_label.setText(f"Harmony  {harmony}")
        self.observables_card.energy_label.setText(f"Energy  {energy}")
        self.reversal_label.setText(f"Flips between readings  {snapshot.reversal_count:,}")
        self.unclamp_button.setEnabled(bool(snapshot.clamped_corners.any()))


def _warm_up(runner: SceneRunner) -> None:
    runner.history.apply(SetValue(IsingState.temperature, REVERSAL_TEMPERATURE), "Change temperature")
    runner.set_playing(True)


def _anneal(runner: SceneRunner, schedule: AnnealingSchedule) -> None:
    gesture = object()  # makes the schedule and the temperature one undo step
    runner.history.apply(SetValue(IsingState.custom_schedule, schedule), "Anneal", gesture)
    start_annealing(runner, gesture)
