"""The deep network workspace, which connects the viewport, inspector and panels to the session."""

from functools import partial
from typing import Any, ClassVar, override

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from engine.io.datasets.dataset import ImageDataset
from engine.io.datasets.loading import DatasetSource, is_image_file_source
from engine.io.datasets.model_input import ModelInput
from engine.models.dbn.inputs import DBNMode
from engine.models.dbn.settings import PhaseKind
from engine.runtime.scene import PresentationSettings
from engine.runtime.worker import Frame
from engine.scenes.dbn.edits.inputs import ShowImage, UpdateInput
from engine.scenes.dbn.edits.training_set import SetTrainingSet
from engine.scenes.dbn.snapshot import DBNSnapshot
from gui.importing.sources import open_import_preview
from gui.session import Session
from gui.workspaces.dbn.code_map_panel import CodeMapPanel
from gui.workspaces.dbn.evaluation_panels import ConfusionMatrixPanel, LearningPanel, PCAPanel
from gui.workspaces.dbn.image_panels import AnomaliesPanel, NearestNeighborsPanel, TrainingSetPanel
from gui.workspaces.dbn.inspector import DBNInspector
from gui.workspaces.dbn.unit_panels import FeaturesPanel, FewShotPanel
from gui.workspaces.dbn.viewport import Brush, DBNViewport
from gui.workspaces.image_model import ImageModelWorkspace

# The label, tooltip, shortcut and icon name of each toolbar action.
_MODE_SPECS = {
    DBNMode.LAYERS: ("Layers", "Follow a picture up to its code, and back down", "1", "layers-outline"),
    DBNMode.CLASSIFY: ("Recognise", "Have the net say what the drawing is", "2", "eye-outline"),
    DBNMode.GENERATE: (
        "Imagine",
        "Let the top two layers dream, and the rest draw it",
        "3",
        "thought-bubble-outline",
    ),
    DBNMode.RECONSTRUCT: ("Repair", "Rebuild a partial or noisy picture", "4", "puzzle-outline"),
    DBNMode.DETECT_ANOMALIES: (
        "Notice",
        "See how strange the net finds the drawing",
        "5",
        "alert-circle-outline",
    ),
}
_BRUSH_SPECS = {
    Brush.DRAW: ("Pen", "Draw on the canvas", "O", "brush"),
    Brush.ERASE: ("Erase", "Erase; so does the right button", "E", "eraser"),
    Brush.OCCLUDE: ("Hide", "Make pixels unknown, for the net to repair", "H", "help-circle-outline"),
}
_MODE_HINTS = {
    DBNMode.LAYERS: "Draw, or click a picture. Point at an atom to see what it stands for, and step with Up and Down.",
    DBNMode.CLASSIFY: "Press Clear and draw, as small as you like. Then add noise, or cover part of it.",
    DBNMode.GENERATE: "The top two layers dream together. Clamp a label or an atom, and see what the net draws.",
    DBNMode.RECONSTRUCT: "Cover part of the picture, add noise, or paint over it with Hide. The net rebuilds it.",
    DBNMode.DETECT_ANOMALIES: "Draw something that it has never seen. What it cannot redraw, it finds strange.",
}
_TRAINING_HINTS = {
    PhaseKind.LAYER: (
        "The new layer learns the codes of the one under it. Any fine-tuned nets are dropped; Undo restores them."
    ),
    PhaseKind.BACKPROPAGATION: (
        "A copy of the stack learns the labels. Then press Clear and draw, or look at Mistakes."
    ),
    PhaseKind.UP_DOWN: (
        "A copy of the stack learns by waking and sleeping. Then click a label, and it imagines one."
    ),
    PhaseKind.UNROLL: (
        "A copy of the stack learns to squeeze each picture. Then look at PCA, or at the Map of a code of two."
    ),
}
_TRAINING_MODES: dict[PhaseKind | None, DBNMode] = {
    PhaseKind.BACKPROPAGATION: DBNMode.CLASSIFY,
    PhaseKind.UP_DOWN: DBNMode.GENERATE,
}


class DBNWorkspace(ImageModelWorkspace):
    settings_name = "DeepWorkspace"  # the key of the saved splitter sizes
    help_text = (
        "A deep belief net is a stack of RBMs, each trained on the codes of the one under it, with no labels.\n\n"
        "1. Add a layer, a few times. Pictures shows each picture beside its code, "
        "and Atoms what each atom stands for.\n"
        "2. Layers follows a drawing up and back down. Click an atom to clamp it: on, off, free.\n"
        "3. Repair and Notice need no labels. Nor does Name it, beyond one picture of each kind.\n"
        "4. Fine-tune a copy of the stack: to Recognise, to Imagine a label, or to an autoencoder, "
        "whose code of two numbers makes a Map."
    )
    panel_types: ClassVar[dict[str, Any]] = {
        "code": TrainingSetPanel,
        "history": LearningPanel,
        "weights": FeaturesPanel,
        "preferences": FewShotPanel,
        "mistakes": ConfusionMatrixPanel,
        "anomalies": AnomaliesPanel,
        "related": NearestNeighborsPanel,
        "pca": PCAPanel,
        "map": CodeMapPanel,
    }
    viewport: DBNViewport

    def __init__(self, parent: QWidget, session: Session, presentation: PresentationSettings) -> None:
        super().__init__(parent, session, presentation)
        self.viewport = DBNViewport(self)
        self.inspector = DBNInspector(self)
        self.mode_actions = self.add_tools(self._select_mode, _MODE_SPECS)
        brush_actions = self.add_tools(self._select_brush, _BRUSH_SPECS)
        brush_actions[self.viewport.brush].setChecked(True)
        self.build_layout(self.viewport, self.inspector)
        self.inspector.viewport_options_changed.connect(self.redraw)
        self.inspector.training_card.training_started.connect(self._on_training_started)
        self.panel_created.connect(self._on_panel_created)
        self.tabs.currentChanged.connect(self.redraw)

    @override
    def preview_images(self, source: DatasetSource) -> None:
        snapshot: DBNSnapshot = self.snapshot
        open_preview = partial(open_import_preview, self, self.session, source)
        is_image_files = is_image_file_source(source)
        has_multiple_files = isinstance(source, list) and len(source) > 1
        if is_image_files and not has_multiple_files:
            height, width = snapshot.input_state.canvas.shape
            open_preview(self._load_input_image, (width, height), "Put it on the canvas")
            return
        # Individual image files extend the training set, and any other source replaces it.
        use_images = partial(self.use_dataset, append=is_image_files)
        is_size_fixed = bool(snapshot.models.stack) or (is_image_files and len(snapshot.training_set) > 0)
        if is_size_fixed:
            height, width = snapshot.models.shape
            size = (width, height)
            open_preview(use_images, size, model=ModelInput(size, snapshot.models.column_names))
        else:
            open_preview(use_images)

    @override
    def use_dataset(self, dataset: ImageDataset, append: bool = False) -> None:
        models = self.snapshot.models
        self.session.apply_edit(SetTrainingSet(dataset, append))
        hint = f"Opened {len(dataset):,} pictures."
        if models.stack and dataset.shape != models.shape:
            hint += " They need a new stack; Undo brings the old one back."
        self.hint_changed.emit(hint)

    @override
    def create_view(self) -> str:
        return self.panel_name

    @override
    def show_snapshot(self, snapshot: DBNSnapshot) -> None:
        if self.session.is_synchronized:
            self.mode_actions[snapshot.input_state.mode].setChecked(True)
        self.set_panel_available("pca", snapshot.models.autoencoder is not None)
        self.set_panel_available("map", snapshot.models.has_2d_code)
        self.viewport.pen_diameter = self.inspector.brush_size_slider.value
        self.viewport.layer_stack.shows_samples = not self.inspector.probabilities_checkbox.isChecked()
        self.viewport.show_snapshot(snapshot)
        self.inspector.show_snapshot(snapshot, self.session.is_synchronized)

    @override
    def format_progress(self, frame: Frame) -> str:
        snapshot: DBNSnapshot = frame.snapshot
        layer_sizes = (
            snapshot.models.mean_image.size,
            *snapshot.models.networks[snapshot.variant].layer_sizes,
        )
        architecture = " – ".join(f"{size:,}" for size in layer_sizes)
        status = f"   Frame {snapshot.frame_count:,}     {architecture} atoms"
        return status if frame.is_playing else f"{status}     paused"

    def _on_panel_created(self, panel: QWidget) -> None:
        if isinstance(panel, CodeMapPanel):
            self.viewport.add_code_map(panel.plot)
            QTimer.singleShot(0, self, self.redraw)

    def _on_training_started(self, kind: PhaseKind | None) -> None:
        """Switch to the mode and panel that show the effect of training. `kind` is None on resuming."""
        edit = UpdateInput(mode=_TRAINING_MODES.get(kind, DBNMode.LAYERS), selected_variants={})
        # Applied outside the history, so that the next undo reverts the training itself.
        self.session.post(lambda runner: edit.apply(runner.simulation))
        if kind is None:
            return
        if kind is not PhaseKind.LAYER:
            self.open_panel("history")
        self.hint_changed.emit(_TRAINING_HINTS[kind])

    def _load_input_image(self, dataset: ImageDataset) -> None:
        self.session.apply_edit(ShowImage(dataset.images[0]))

    def _select_mode(self, mode: DBNMode) -> None:
        self.session.apply_edit(UpdateInput(mode=mode), "Change activity")
        self.session.set_playing()
        self.hint_changed.emit(_MODE_HINTS[mode])

    def _select_brush(self, brush: Brush) -> None:
        self.viewport.brush = brush
        self.redraw()


WORKSPACE = DBNWorkspace
