"""The workspace of a Necker cube scene: the network, beside the cube that it represents."""

from typing import Any, ClassVar, override

from PySide6.QtWidgets import QWidget

from engine.models.necker.model import Percept
from engine.scenes.ising.snapshot import IsingSnapshot
from engine.scenes.necker.edits import ClampCorner
from engine.scenes.necker.snapshot import NeckerSnapshot
from gui.widgets.layout import create_card, create_group, create_label, create_live_label, create_row
from gui.workspaces.ising.annealing_panel import AnnealingPanel
from gui.workspaces.ising.energy_panels import EnergyTermsPanel
from gui.workspaces.ising.exact_panel import ExactPanel
from gui.workspaces.ising.slow_motion_panel import SlowMotionPanel
from gui.workspaces.ising.viewport import IsingViewport
from gui.workspaces.ising.workspace import IsingWorkspace
from gui.workspaces.necker.cube import CubeView
from gui.workspaces.necker.harmony_panel import HarmonyPanel
from gui.workspaces.necker.inspector import NeckerInspector
from gui.workspaces.necker.viewport import NeckerViewport

_PERCEPT_CAPTIONS = {
    Percept.FROM_ABOVE: "A cube seen from above",
    Percept.FROM_BELOW: "A cube seen from below",
    Percept.IMPOSSIBLE: "An impossible figure",
    Percept.UNDECIDED: "Undecided",
}


class NeckerWorkspace(IsingWorkspace):
    settings_name = "NeckerWorkspace"
    help_text = (
        "The drawing can be read as a cube seen from above or from below. Each atom is a guess about one corner "
        "in one reading. Guesses that fit the same cube support each other (solid red), and rivals for a corner "
        "oppose each other (dashed blue). Harmony, the energy with its sign turned, says how well they fit.\n\n"
        "Warm it, and it flips between the readings. Cool it fast, and it may freeze into an impossible figure. "
        "Click a corner of the cube to hold it near or far, and the rest follow.\n\n"
        "The atoms and bonds can be edited as in any network."
    )
    panel_types: ClassVar[dict[str, Any]] = {
        "harmony": HarmonyPanel,
        "terms": EnergyTermsPanel,
        "slow-motion": SlowMotionPanel,
        "exact": ExactPanel,
        "annealing": AnnealingPanel,
    }
    viewport_type = NeckerViewport
    inspector_type = NeckerInspector

    @override
    def create_main_area(self, viewport: IsingViewport) -> QWidget:
        self.cube_view = CubeView()
        self.cube_view.corner_clicked.connect(self._on_corner_clicked)
        self.percept_label = create_live_label("heading")
        hint_label = create_label("Click a corner to hold it", "muted")
        cube_card = create_card(self.percept_label, (self.cube_view, 1), hint_label)
        return create_group(create_row((viewport, 2), (cube_card, 1)))

    @override
    def show_snapshot(self, snapshot: IsingSnapshot) -> None:
        assert isinstance(snapshot, NeckerSnapshot)
        super().show_snapshot(snapshot)
        self.cube_view.show_cube(snapshot.corner_nearness, snapshot.clamped_corners, snapshot.percept)
        self.percept_label.setText(_PERCEPT_CAPTIONS[snapshot.percept])

    def _on_corner_clicked(self, corner: int, is_right_button: bool) -> None:
        """Cycle the corner from free to near, to far, and back to free. The right button always frees it."""
        if is_right_button:
            is_near = None
        elif not self.cube_view.clamped_corners[corner]:
            is_near = True
        elif self.cube_view.corner_nearness[corner] > 0:
            is_near = False
        else:
            is_near = None
        self.session.apply_edit(ClampCorner(corner, is_near))


WORKSPACE = NeckerWorkspace
