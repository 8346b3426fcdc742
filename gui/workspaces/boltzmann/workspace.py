"""The workspace of a Boltzmann machine scene: the network as a ring, beside its training patterns."""

from dataclasses import replace
from typing import Any, ClassVar, override

import numpy as np
from PySide6.QtWidgets import QWidget

from engine.models.boltzmann.exact import MAX_EXACT_UNIT_COUNT
from engine.models.boltzmann.inputs import InputMode
from engine.runtime.edits import Edit
from engine.runtime.runner import SceneRunner
from engine.runtime.scene import PresentationSettings
from engine.runtime.worker import Frame
from engine.scenes.boltzmann.edits import StartSampling, StartTraining
from engine.scenes.boltzmann.snapshot import BoltzmannSnapshot
from engine.scenes.boltzmann.state import BoltzmannState
from engine.scenes.ising.rendering import Diagram
from engine.scenes.ising.snapshot import IsingSnapshot
from gui.session import Session
from gui.widgets.layout import create_group, create_row
from gui.workspaces.boltzmann.baseline_panel import BaselinePanel
from gui.workspaces.boltzmann.correlations_panel import CorrelationsPanel
from gui.workspaces.boltzmann.divergence_panel import DivergencePanel
from gui.workspaces.boltzmann.inputs_panel import InputsPanel
from gui.workspaces.boltzmann.inspector import BoltzmannInspector
from gui.workspaces.boltzmann.mixing_panel import MixingPanel
from gui.workspaces.boltzmann.pattern_card import PatternCard
from gui.workspaces.boltzmann.phases_panel import PhasesPanel
from gui.workspaces.boltzmann.viewport import RingViewport
from gui.workspaces.ising.exact_panel import ExactPanel
from gui.workspaces.ising.slow_motion_panel import SlowMotionPanel
from gui.workspaces.ising.tools import Tool
from gui.workspaces.ising.viewport import IsingViewport
from gui.workspaces.ising.workspace import IsingWorkspace

# Speeds, in sweeps per second.
_SLOW_TRAINING_SPEED = 15.0
_DEFAULT_TRAINING_SPEED = 30_000.0
_DEFAULT_SAMPLING_SPEED = 30.0
_MAX_PHASE_DISPLAY_SPEED = 150  # above this, the indicators of the current phase would only flicker

_SAMPLING_HEADINGS = {
    None: "Running free",
    InputMode.START: "Running, started on the input",
    InputMode.CLAMP: "Running, clamped to the input",
    InputMode.BIAS: "Running, biased to the input",
}


class BoltzmannWorkspace(IsingWorkspace):
    settings_name = "BoltzmannWorkspace"
    max_speed = 2_000_000
    help_text = (
        "A Boltzmann machine learns weights under which its visible atoms, left alone, show the patterns. First "
        "each pattern is clamped on them while the hidden atoms cool to equilibrium; then all the atoms run free. "
        "A weight grows if its two atoms were on together more often when clamped than when free.\n\n"
        "Learn goes on from the present weights, and Reset, while it learns, forgets them. Run stops the learning, "
        "and the machine is then a network like any other: pin its atoms, or open the exact view.\n\n"
        "Point at a bond to read its weight, and drag it to change it. Build adds hidden atoms and bonds, and "
        "Delete removes the selected one."
    )
    panel_types: ClassVar[dict[str, Any]] = {
        "phases": PhasesPanel,
        "correlations": CorrelationsPanel,
        "divergence": DivergencePanel,
        "inputs": InputsPanel,
        "race": BaselinePanel,
        "mixing": MixingPanel,
        "exact": ExactPanel,
        "slow-motion": SlowMotionPanel,
    }
    viewport_type = RingViewport
    inspector_type = BoltzmannInspector

    def __init__(self, parent: QWidget, session: Session, presentation: PresentationSettings) -> None:
        super().__init__(parent, session, presentation)
        self._training_speed = _DEFAULT_TRAINING_SPEED
        self._update_training_speed(presentation.speed)

    def start_training(self, slowly: bool = False) -> None:
        self._apply_and_play(StartTraining(), _SLOW_TRAINING_SPEED if slowly else self._training_speed)

    def start_sampling(self, input_mode: InputMode | None) -> None:
        """Sample with the input applied in `input_mode`. If the scene is already sampling, keep its speed."""
        frame = self.session.frame
        speed = frame.speed if frame and not self.snapshot.is_training else _DEFAULT_SAMPLING_SPEED
        self._apply_and_play(StartSampling(input_mode), speed)

    @override
    def create_main_area(self, viewport: IsingViewport) -> QWidget:
        self.pattern_card = PatternCard(self.session)
        return create_group(create_row((viewport, 4), (self.pattern_card, 3)))

    @override
    def get_available_tools(self, snapshot: IsingSnapshot) -> set[Tool]:
        assert isinstance(snapshot, BoltzmannSnapshot)
        tools = super().get_available_tools(snapshot)
        return tools - {Tool.CLAMP} if snapshot.is_training else tools

    @override
    def is_panel_available(self, name: str, snapshot: IsingSnapshot) -> bool:
        assert isinstance(snapshot, BoltzmannSnapshot)
        if name in ("exact", "slow-motion"):
            return not snapshot.is_training
        if name in ("divergence", "race"):
            return snapshot.layout.spin_count <= MAX_EXACT_UNIT_COUNT
        return True

    @override
    def show_snapshot(self, snapshot: IsingSnapshot) -> None:
        assert isinstance(snapshot, BoltzmannSnapshot)
        frame = self.session.frame
        sweep = snapshot.last_sweep
        if snapshot.is_training and frame:
            self._update_training_speed(frame.speed)

        if not snapshot.is_training or frame is None:
            heading = _SAMPLING_HEADINGS[snapshot.input_mode]
        elif sweep is None:
            heading = "Ready to learn"
        elif frame.is_playing and frame.speed > _MAX_PHASE_DISPLAY_SPEED:
            heading = "Clamped and free, in turn"
        elif sweep.pattern_index is None:
            heading = "Free phase"
            snapshot = _with_clamp_markers(snapshot, unit_count=0)
        else:
            heading = f"Clamped to pattern {sweep.pattern_index + 1}"
            snapshot = _with_clamp_markers(snapshot, unit_count=snapshot.task.visible_count)
        super().show_snapshot(snapshot)
        self.pattern_card.show_snapshot(snapshot, heading)

    @override
    def format_progress(self, frame: Frame) -> str:
        snapshot: BoltzmannSnapshot = frame.snapshot
        progress = f"   Sweep {snapshot.sweep_count:,}"
        if snapshot.is_training:
            progress += f"     Weight updates {snapshot.weight_update_count:,}"
        if not frame.is_playing:
            progress += "     paused"
        return progress

    def _update_training_speed(self, speed: float) -> None:
        """Remember `speed` for the Learn button, unless it is a slow speed for watching the phases."""
        if speed > _MAX_PHASE_DISPLAY_SPEED:
            self._training_speed = speed

    def _apply_and_play(self, edit: Edit[BoltzmannState], speed: float) -> None:
        def start(runner: SceneRunner) -> None:
            runner.history.apply(edit)
            runner.set_speed(speed)
            runner.set_playing(True)

        self.session.post(start)


def _with_clamp_markers(snapshot: BoltzmannSnapshot, unit_count: int) -> BoltzmannSnapshot:
    """Draw the first `unit_count` units as clamped. Training clamps them in the kernel, not in the network."""
    assert isinstance(snapshot.rendering, Diagram)
    clamped = np.arange(snapshot.layout.spin_count) < unit_count
    return replace(snapshot, rendering=replace(snapshot.rendering, clamped=clamped))


WORKSPACE = BoltzmannWorkspace
