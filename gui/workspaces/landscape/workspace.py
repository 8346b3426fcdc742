"""Connects the landscape's map, inspector and panels to its simulation."""

from typing import ClassVar, override

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from engine.runtime.edits import Edit
from engine.runtime.runner import SceneRunner
from engine.runtime.scene import PresentationSettings
from engine.runtime.worker import Frame
from engine.scenes.landscape.edits import DropBalls
from engine.scenes.landscape.snapshot import LandscapeSnapshot, LandscapeView
from engine.scenes.landscape.state import LandscapeState
from gui import text
from gui.session import Session
from gui.widgets.layout import create_card
from gui.workspaces.base import Panel, Workspace
from gui.workspaces.landscape.inspector import LandscapeInspector
from gui.workspaces.landscape.panels import CrossSectionPanel, LossCurvePanel
from gui.workspaces.landscape.styles import METHOD_NAMES
from gui.workspaces.landscape.viewport import LandscapeMap

_RESIZE_DEBOUNCE_MS = 30  # the previous image is stretched in the meantime


class LandscapeWorkspace(Workspace):
    step_name = "step"
    max_speed = 1000
    help_text = (
        "Learning is going downhill: the two directions are weights, and the height is the loss. The flag marks "
        "the deepest point.\n\n"
        "Click to drop a ball of each ticked kind. They move by the very rules that train the nets. A ball that "
        "stops short of the flag is stuck in a local minimum; noise can shake it out.\n\n"
        "Many restarts drops plain balls all over, in rounds. Half of each round starts near the best place that "
        "any of them has found.\n\n"
        "“A real net's loss” is that of a 2-4-1 net on the circles, in a plane through its own training."
    )
    panel_types: ClassVar[dict[str, type[Panel]]] = {"loss": LossCurvePanel, "path": CrossSectionPanel}

    def __init__(self, parent: QWidget, session: Session, presentation: PresentationSettings) -> None:
        super().__init__(parent, session, presentation)
        self._map_size: tuple[int, int] | None = None
        resize_timer = QTimer(self, singleShot=True, interval=_RESIZE_DEBOUNCE_MS)
        resize_timer.timeout.connect(self._on_map_resized)

        self.map_view = LandscapeMap()
        self.map_view.resized.connect(resize_timer.start)
        self.map_view.hover_text_changed.connect(self.hover_text_changed)
        self.map_view.position_clicked.connect(self._on_map_clicked)

        self.viewport = create_card(self.map_view)
        self.inspector = LandscapeInspector(self)
        self.build_layout(self.viewport, self.inspector)

    def apply_and_play(self, edit: Edit[LandscapeState]) -> None:
        """Apply an edit that starts new trajectories, and resume playback in the same worker command."""

        def apply_edit(runner: SceneRunner) -> None:
            runner.history.apply(edit)
            runner.set_playing(True)

        self.session.post(apply_edit)

    @override
    def create_view(self) -> LandscapeView:
        if self._map_size is None:
            self._map_size = self.map_view.pixel_size
        return LandscapeView(self._map_size, shows_cross_section=self.panel_name == "path")

    @override
    def show_snapshot(self, snapshot: LandscapeSnapshot) -> None:
        self.map_view.show_snapshot(snapshot)
        self.inspector.show_snapshot(snapshot)
        self.update_hint(_format_divergence_hint(snapshot))

    @override
    def format_progress(self, frame: Frame) -> str:
        suffix = "" if frame.is_playing else "     paused"
        return f"   Step {frame.snapshot.step_count:,}{suffix}"

    def _on_map_resized(self) -> None:
        self._map_size = self.map_view.pixel_size
        self.send_view()

    def _on_map_clicked(self, position: tuple[float, float]) -> None:
        self.apply_and_play(DropBalls(position))


def _format_divergence_hint(snapshot: LandscapeSnapshot) -> str:
    """Return an explanation if a trajectory has diverged, and otherwise "", which restores the scene's hint."""
    if snapshot.divergence is None:
        return ""
    method, max_stable_rate = snapshot.divergence
    learning_rate = snapshot.settings.learning_rate
    sentences = [
        f"A rate of {text.format_number(learning_rate)} is too high: the {METHOD_NAMES[method]} ball overshot by "
        "more and more, so it is paused at its last sound step."
    ]
    if max_stable_rate <= learning_rate:
        sentences.append(f"Plain steps settle here only below {text.format_number(max_stable_rate, 2)}.")
    sentences.append("Lower the rate, and Play.")
    return " ".join(sentences)


WORKSPACE = LandscapeWorkspace
