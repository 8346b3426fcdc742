"""The workspace of a Hopfield scene: the spins as an image, beside the stored memories."""

import math
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, override

import numpy as np
from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QFileDialog, QWidget

from engine.io.datasets.loading import read_image
from engine.io.file_names import IMAGE_SUFFIXES
from engine.models.hopfield.memories import check_memory_count
from engine.runtime.edits import Edit
from engine.runtime.scene import PresentationSettings
from engine.runtime.worker import Frame
from engine.scenes.hopfield.edits import StoreMemories
from engine.scenes.hopfield.snapshot import HopfieldSnapshot
from engine.scenes.hopfield.state import HopfieldState
from engine.scenes.ising.snapshot import IsingSnapshot, get_display_size
from gui.session import ProgressCallback, Session
from gui.widgets.layout import create_action, create_group, create_row
from gui.workspaces.hopfield.capacity_panel import CapacityPanel
from gui.workspaces.hopfield.inspector import HopfieldInspector
from gui.workspaces.hopfield.matrix_panel import MatrixPanel
from gui.workspaces.hopfield.pattern_list import PatternList
from gui.workspaces.hopfield.recall_panel import RecallPanel
from gui.workspaces.ising.exact_panel import ExactPanel
from gui.workspaces.ising.slow_motion_panel import SlowMotionPanel
from gui.workspaces.ising.tools import Tool
from gui.workspaces.ising.viewport import IsingViewport
from gui.workspaces.ising.workspace import IsingWorkspace

# The default brush is about one spin wide in an image of this many pixels a side.
_TYPICAL_IMAGE_SIDE = 300
_MIN_DEFAULT_BRUSH_SIZE = 12


class HopfieldWorkspace(IsingWorkspace):
    settings_name = "HopfieldWorkspace"
    max_speed = 1000
    help_text = (
        "Every atom is joined to every other. Storing a picture sets the weights so that it lies at the bottom "
        "of a valley of energy, and a damaged copy then rolls down to it.\n\n"
        "Draw on the atoms (the right button erases) and press Store. Click a memory to put it on the atoms, "
        "damage it with the brush or the buttons, and press Recall. Reset brings the damaged cue back.\n\n"
        "Pin clamps the atoms that you are sure of. Image files dropped on the window are stored as memories."
    )
    panel_types: ClassVar[dict[str, Any]] = {
        "recall": RecallPanel,
        "matrix": MatrixPanel,
        "capacity": CapacityPanel,
        "slow-motion": SlowMotionPanel,
        "exact": ExactPanel,
    }
    tool_specs: ClassVar[dict[Tool, tuple[str, str, str, str]]] = {
        Tool.UP: ("Draw", "Draw on the atoms; the right button erases", "O", "brush"),
        Tool.DOWN: ("Erase", "Turn atoms down", "E", "eraser"),
        Tool.EDIT: ("Flip", "Click an atom to flip it", "F", "cursor-default-outline"),
        Tool.CLAMP: IsingWorkspace.tool_specs[Tool.CLAMP],
    }
    inspector_type = HopfieldInspector

    def __init__(self, parent: QWidget, session: Session, presentation: PresentationSettings) -> None:
        super().__init__(parent, session, presentation)
        self._spin_count: int | None = None  # of the last snapshot
        self.file_actions = [
            create_action(
                self, "Store &images…", "Store image files as memories", self._choose_image_files, "Ctrl+I"
            )
        ]
        self.select_tool(Tool.UP)
        self.viewport.installEventFilter(self)

    def pause_and_apply(self, edit: Edit[HopfieldState]) -> None:
        """Apply `edit` with playback paused, so that the user sees the cue before it converges."""
        self.session.set_playing(False)
        self.session.apply_edit(edit)

    @override
    def create_main_area(self, viewport: IsingViewport) -> QWidget:
        self.pattern_list = PatternList()
        self.pattern_list.edit_requested.connect(self.pause_and_apply)
        self.pattern_list.hover_text_changed.connect(self.hover_text_changed)
        return create_group(create_row((viewport, 1), (self.pattern_list, 1)))

    @override
    def get_available_tools(self, snapshot: IsingSnapshot) -> set[Tool]:
        return set(self.tool_specs)

    @override
    def is_panel_available(self, name: str, snapshot: IsingSnapshot) -> bool:
        if name == "exact":
            return snapshot.state is not None
        return super().is_panel_available(name, snapshot)

    @override
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Pause when the user starts to draw at T = 0, where the next sweep would erase the stroke."""
        if event.type() == QEvent.Type.MouseButtonPress and self.snapshot and self.snapshot.temperature == 0:
            self.session.set_playing(False)
        return False

    @override
    def handle_dropped_files(self, paths: list[Path]) -> bool:
        if not all(path.suffix.lower() in IMAGE_SUFFIXES for path in paths):
            return False
        self.call_when_ready(partial(self._store_image_files, paths))
        return True

    @override
    def show_snapshot(self, snapshot: IsingSnapshot) -> None:
        assert isinstance(snapshot, HopfieldSnapshot)
        super().show_snapshot(snapshot)
        self.pattern_list.show_snapshot(snapshot)
        if self._spin_count is None:  # whether the tool has a brush is known only from the first snapshot
            self.inspector.show_tool(self.tool_controller.tool, self.tool_controller.is_brush_active)
        if self._spin_count != snapshot.layout.spin_count:
            self._spin_count = snapshot.layout.spin_count
            pixels_per_spin = round(_TYPICAL_IMAGE_SIDE / math.sqrt(self._spin_count))
            self.inspector.brush_size_slider.show_value(max(_MIN_DEFAULT_BRUSH_SIZE, pixels_per_spin))

    @override
    def format_progress(self, frame: Frame) -> str:
        snapshot: HopfieldSnapshot = frame.snapshot
        progress = (
            f"   Sweep {snapshot.sweep_count:,}"
            f"     Load {len(snapshot.memories)} in {snapshot.layout.spin_count:,} atoms"
        )
        if frame.is_playing:
            return progress
        status = "at rest" if snapshot.recall_result.is_fixed_point else "paused"
        return f"{progress}     {status}"

    def _choose_image_files(self) -> None:
        file_names, _ = QFileDialog.getOpenFileNames(self, "Store images as memories")
        if file_names:
            self.call_when_ready(partial(self._store_image_files, [Path(name) for name in file_names]))

    def _store_image_files(self, paths: list[Path]) -> None:
        size = get_display_size(self.snapshot.layout)
        self.session.read_async(
            "Reading the images", partial(_read_images, paths, size), self.session.apply_edit
        )


def _read_images(paths: list[Path], size: tuple[int, int], on_progress: ProgressCallback) -> StoreMemories:
    """Read the images at (width, height) `size`, and return the edit that stores them under their file names."""
    check_memory_count(len(paths))
    images = []
    for index, path in enumerate(paths):
        on_progress(index, len(paths))
        images.append(read_image(path, size))
    return StoreMemories(tuple(path.stem for path in paths), np.array(images))


WORKSPACE = HopfieldWorkspace
