"""The RBM workspace, which connects the viewport, training set, inspector and panels to the session."""

from functools import partial
from typing import Any, ClassVar, override

import numpy as np
from PySide6.QtWidgets import QWidget

from engine.io.datasets.dataset import ImageDataset
from engine.io.datasets.loading import DatasetSource, is_image_file_source
from engine.io.datasets.model_input import ModelInput
from engine.runtime.scene import PresentationSettings
from engine.runtime.worker import Frame
from engine.scenes.rbm.edits.inputs import SwitchMode, UpdateInput
from engine.scenes.rbm.edits.training_set import SetTrainingSet
from engine.scenes.rbm.snapshot import RBMSnapshot, RBMView
from engine.scenes.rbm.state import RBMMode
from gui.importing.sources import open_import_preview
from gui.session import Session
from gui.widgets.layout import create_group
from gui.workspaces.image_model import ImageModelWorkspace
from gui.workspaces.rbm.analysis_panels import CodePanel, SamplesPanel
from gui.workspaces.rbm.exact_panel import ExactPanel
from gui.workspaces.rbm.host import NO_UNIT, Brush, ViewportOptions
from gui.workspaces.rbm.inspector import RBMInspector
from gui.workspaces.rbm.learning_panels import DiagnosticsPanel, LearningPanel
from gui.workspaces.rbm.planes_panel import PlanesPanel
from gui.workspaces.rbm.training_card import TrainingCard, is_trained
from gui.workspaces.rbm.training_set_strip import TrainingSetStrip
from gui.workspaces.rbm.update_panel import UpdatePanel
from gui.workspaces.rbm.viewport import RBMViewport

# The label, tooltip, shortcut and icon name of each toolbar action.
_MODE_SPECS = {
    RBMMode.DRAW: (
        "Draw",
        "Hold the visible plane at your drawing, and see the hidden plane respond",
        "1",
        "pencil-outline",
    ),
    RBMMode.GENERATE: ("Daydream", "Let both planes run free", "2", "thought-bubble-outline"),
    RBMMode.COMPLETE: (
        "Complete",
        "Clamp some pixels, and let the machine fill in the rest",
        "3",
        "puzzle-outline",
    ),
}
_BRUSH_SPECS = {
    Brush.ON: ("On", "Paint pixels on, and clamp them", "O", "brush"),
    Brush.OFF: ("Off", "Erase: paint pixels off, and clamp them", "E", "eraser"),
    Brush.UNKNOWN: ("Unknown", "Free pixels, for the machine to fill in", "U", "help-circle-outline"),
    Brush.WEIGHTS: ("Weights", "Paint the selected hidden atom's weights", "W", "vector-line"),
}
_TRAINING_PANELS = ("health", "update", "history")
_DEFAULT_BRUSH_WIDTHS_PER_SIDE = 15


class RBMWorkspace(ImageModelWorkspace):
    """The workspace of an RBM. It implements `RBMHost`."""

    settings_name = "RbmWorkspace"  # the key of the saved splitter sizes
    help_text = (
        "A restricted Boltzmann machine is a network folded into two planes. Every visible atom (a pixel) is "
        "joined to every hidden atom, and to nothing else.\n\n"
        "1. Draw on the visible plane and press Add to pictures, or open some. "
        "Click a picture to label, update or delete it.\n"
        "2. Press Train. It changes the weights until those pictures have low energy.\n"
        "3. Daydream lets it wander among what it has learned.\n"
        "4. Complete clamps part of a picture (the green frame), and the machine fills in the rest.\n\n"
        "Click a hidden atom, or its weights, to clamp it, remove it or paint its weights by hand."
    )
    panel_types: ClassVar[dict[str, Any]] = {
        "history": LearningPanel,
        "health": DiagnosticsPanel,
        "update": UpdatePanel,
        "code": CodePanel,
        "dreams": SamplesPanel,
        "planes": PlanesPanel,
        "exact": ExactPanel,
    }
    viewport: RBMViewport

    def __init__(self, parent: QWidget, session: Session, presentation: PresentationSettings) -> None:
        super().__init__(parent, session, presentation)
        self.brush = Brush.ON
        self.selected_unit = NO_UNIT
        self._pending_unit = NO_UNIT
        self._image_shape: tuple[int, ...] = ()
        self.viewport = RBMViewport(self)
        self.viewport.hover_text_changed.connect(self.hover_text_changed)
        self.training_set_strip = TrainingSetStrip(self)
        self.inspector = RBMInspector(self, TrainingCard(self))
        self.mode_actions = self.add_tools(self._select_mode, _MODE_SPECS)
        self.brush_actions = self.add_tools(self._select_brush, _BRUSH_SPECS)
        self.brush_actions[self.brush].setChecked(True)
        self.build_layout(create_group((self.viewport, 1), self.training_set_strip), self.inspector)

    @property
    def active_unit(self) -> int:
        return max(self.selected_unit, 0)

    @property
    def viewport_options(self) -> ViewportOptions:
        return self.inspector.get_viewport_options()

    def select_unit(self, unit_index: int) -> None:
        """Select a hidden unit, or deselect with `NO_UNIT`. The weight brush always keeps a selection."""
        self.selected_unit = max(unit_index, 0) if self.brush is Brush.WEIGHTS else unit_index
        self.viewport.show_selection(self.selected_unit)
        self.redraw()
        self.refresh_panel()

    def select_unit_when_added(self, unit_index: int) -> None:
        """Select a hidden unit once a snapshot contains it."""
        self._pending_unit = unit_index

    @override
    def preview_images(self, source: DatasetSource) -> None:
        snapshot: RBMSnapshot = self.snapshot
        height, width = snapshot.canvas.shape
        size = (width, height)
        open_preview = partial(open_import_preview, self, self.session, source)
        if not is_image_file_source(source):
            model = ModelInput(size, snapshot.column_names, is_replaceable=True)
            open_preview(self.use_dataset, model=model)
        elif isinstance(source, list) and len(source) > 1:
            is_size_fixed = len(snapshot.training_set) > 0 or snapshot.parameters.weights.any()
            append_images = partial(self.use_dataset, append=True)
            open_preview(append_images, size if is_size_fixed else None, "Add to the pictures")
        else:
            open_preview(self._load_input_image, size, "Put it on the visible plane")

    @override
    def use_dataset(self, dataset: ImageDataset, append: bool = False) -> None:
        snapshot: RBMSnapshot = self.snapshot
        gesture = object()
        self.session.apply_edit(SetTrainingSet(dataset, append=append), gesture=gesture)
        self.session.apply_edit(SwitchMode(snapshot.mode), gesture=gesture)
        hint = f"Opened {len(dataset):,} pictures."
        if not append and (len(snapshot.training_set) > 0 or is_trained(snapshot.training)):
            replaced = "pictures" if dataset.shape == snapshot.canvas.shape else "pictures and machine"
            hint += f" They replace the old {replaced}; Undo brings those back."
        self.hint_changed.emit(f"{hint} Press Train to learn them.")

    @override
    def create_view(self) -> RBMView:
        # In completion mode, the samples panel shows the completion's own chains.
        needs_free_chains = self.snapshot is not None and self.snapshot.mode is not RBMMode.COMPLETE
        return RBMView(
            show_sample_grid=self.panel_name == "dreams" and needs_free_chains,
            expert_count=self.panel.expert_count if self.panel_name == "exact" else None,
        )

    @override
    def show_snapshot(self, snapshot: RBMSnapshot) -> None:
        self._update_selection(len(snapshot.hidden_states))
        if snapshot.canvas.shape != self._image_shape:
            self._image_shape = snapshot.canvas.shape
            brush_size = max(1, round(max(self._image_shape) / _DEFAULT_BRUSH_WIDTHS_PER_SIDE))
            self.inspector.brush_size_slider.show_value(brush_size)
        if self.session.is_synchronized:
            self.mode_actions[snapshot.mode].setChecked(True)
        self.set_panel_available("exact", snapshot.has_exact_distribution)
        self._update_training_visibility(snapshot)
        self.viewport.show_snapshot(snapshot)
        self.training_set_strip.show_snapshot(snapshot)
        self.inspector.show_snapshot(snapshot, self.session.is_synchronized)

    @override
    def format_progress(self, frame: Frame) -> str:
        snapshot: RBMSnapshot = frame.snapshot
        height, width = snapshot.canvas.shape
        unit_type = "Gaussian" if snapshot.visible_std else "binary"
        status = f"   Frame {snapshot.frame_count:,}     {width}×{height} {unit_type} visible atoms"
        return status if frame.is_playing else f"{status}     paused"

    def _update_selection(self, hidden_count: int) -> None:
        """Select a pending unit that now exists, or drop the selection of a unit that no longer does."""
        has_pending_unit_arrived = 0 <= self._pending_unit < hidden_count
        if has_pending_unit_arrived or self.selected_unit >= hidden_count:
            self.selected_unit = min(self._pending_unit, hidden_count - 1)
            self._pending_unit = NO_UNIT
            self.viewport.show_selection(self.selected_unit)

    def _update_training_visibility(self, snapshot: RBMSnapshot) -> None:
        """Hide the training controls of an RBM with hand-set weights until the user draws or adds images."""
        has_manual_weights = bool(snapshot.convention.hidden_names)
        is_visible = not has_manual_weights or len(snapshot.training_set) > 0 or snapshot.mode is RBMMode.DRAW
        self.training_set_strip.setVisible(is_visible)
        self.inspector.training_card.setVisible(is_visible)
        for name in _TRAINING_PANELS:
            self.set_panel_available(name, is_visible)

    def _load_input_image(self, dataset: ImageDataset) -> None:
        """Copy the dataset's first image to the visible layer, and complete it if the RBM is trained."""
        snapshot: RBMSnapshot = self.snapshot
        gesture = object()
        edit = UpdateInput(
            canvas=dataset.images[0], known_mask=np.ones_like(snapshot.known_mask), denoise=False
        )
        mode = RBMMode.COMPLETE if is_trained(snapshot.training) else RBMMode.DRAW
        self.session.apply_edit(edit, "Open a picture", gesture)
        self.session.apply_edit(SwitchMode(mode), gesture=gesture)

    def _select_mode(self, mode: RBMMode) -> None:
        self.session.apply_edit(SwitchMode(mode))
        self.session.set_playing()
        if self.brush is Brush.UNKNOWN and mode is RBMMode.DRAW:  # its first stroke would leave this mode
            self.brush_actions[Brush.ON].trigger()

    def _select_brush(self, brush: Brush) -> None:
        self.brush = brush
        self.select_unit(self.selected_unit)


WORKSPACE = RBMWorkspace
