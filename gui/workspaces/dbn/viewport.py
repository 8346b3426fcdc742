"""The main view of a deep network: its input, its layers and its output, side by side."""

from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from engine.core.masks import Stroke
from engine.models.dbn.inputs import DBNMode
from engine.models.dbn.model_set import ModelVariant
from engine.models.dbn.normalization import upscale_images
from engine.models.dbn.sampling import NO_LABEL
from engine.scenes.dbn.edits.inputs import CycleClamp, FixCode, Paint, ShowImage, ShowNextImage, UpdateInput
from engine.scenes.dbn.snapshot import DBNSnapshot
from gui.widgets.images import create_intensity_image
from gui.widgets.layout import create_button, create_column, create_group, create_row
from gui.widgets.pixel_canvas import PixelCanvas
from gui.workspaces.base import Workspace
from gui.workspaces.dbn.charts import ProbabilityBars
from gui.workspaces.dbn.layer_stack import LayerStackView, UnitAddress
from gui.workspaces.dbn.output_card import OutputCard
from gui.workspaces.rbm.captioned_card import CaptionedCard

VARIANT_NAMES = {
    ModelVariant.STACK: "The stack (no labels)",
    ModelVariant.BELIEF_NET: "Belief net (up-down)",
    ModelVariant.CLASSIFIER: "Recogniser (backpropagation)",
    ModelVariant.AUTOENCODER: "Autoencoder",
}


class Brush(Enum):
    DRAW = auto()
    ERASE = auto()
    OCCLUDE = auto()


_BRUSH_INTENSITIES = {Brush.DRAW: 1.0, Brush.ERASE: 0.0, Brush.OCCLUDE: None}
_ERASER_SCALE = 2.5  # the size of the erasing and occluding brushes relative to the pen
_MIN_BRUSH_RADIUS = 0.5  # in canvas pixels
_UNKNOWN_PIXEL_INTENSITY = 0.4

# The stretch factors of the three cards.
_SIDE_STRETCH = 4
_LAYER_STACK_STRETCH = 5
_CODE_MAP_STRETCH = 8


class DBNViewport(QWidget):
    """Three cards: the canvas or the label units, the layer diagram or the code map, and the output.

    Attributes:
        pen_diameter: In the model's pixels, which are coarser than the canvas's.
    """

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.brush = Brush.DRAW
        self.pen_diameter = 1.0
        self._workspace = workspace
        self._session = workspace.session
        self._hovered_unit: UnitAddress | None = None
        self._code_map: QWidget | None = None
        # The engine reuses these arrays until they change, so the canvas image is cached by their identity.
        self._canvas_source: NDArray[np.float32] | None = None
        self._known_mask: NDArray[np.bool_] | None = None

        self._input_card = self._create_input_card()
        self.layer_stack = LayerStackView()
        self.layer_stack.unit_hovered.connect(self._on_unit_hovered)
        self.layer_stack.unit_clicked.connect(self._on_unit_clicked)
        self._network_layout = create_column((self.layer_stack, 1))
        self._network_card = CaptionedCard((self._network_layout, 1))
        self.output_card = OutputCard()
        self.output_title = self.output_card.title_label
        self._card_row = create_row(
            (self._input_card, _SIDE_STRETCH),
            (self._network_card, _LAYER_STACK_STRETCH),
            (self.output_card, _SIDE_STRETCH),
        )
        self.setLayout(self._card_row)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def add_code_map(self, plot: QWidget) -> None:
        """Take ownership of `plot`, which replaces the layer diagram while the "map" panel is open."""
        self._code_map = plot
        self._network_layout.addWidget(plot, 1)
        plot.hide()

    def show_snapshot(self, snapshot: DBNSnapshot) -> None:
        shows_code_map = self._code_map is not None and self._workspace.panel_name == "map"
        self._show_input(snapshot)
        self._show_network(snapshot, shows_code_map)
        self.output_card.show_snapshot(snapshot, self._hovered_unit, shows_code_map)

    def _create_input_card(self) -> CaptionedCard:
        self.visible_canvas = PixelCanvas("")
        self.visible_canvas.setAccessibleName("The canvas")
        self.visible_canvas.stroke_drawn.connect(self._paint_stroke)
        self.clear_button = create_button("Clear", "Wipe the canvas (C)", self._clear_canvas, "eraser")
        self.clear_button.setShortcut("C")
        self.next_image_button = create_button(
            "Another",
            "Take the next of the pictures (N)",
            lambda: self._session.apply_edit(ShowNextImage()),
            "dice-5-outline",
        )
        self.next_image_button.setShortcut("N")
        self._canvas_group = create_group(
            (self.visible_canvas, 1), create_row(self.clear_button, self.next_image_button, spacing=3)
        )
        self.label_bars = ProbabilityBars("The label atoms. Click one to clamp it, and again to free it")
        self.label_bars.class_clicked.connect(self._toggle_label_clamp)
        card = CaptionedCard((self._canvas_group, 1), (self.label_bars, 1))
        self.label_bars.hide()
        card.caption_label.hide()
        return card

    def _show_input(self, snapshot: DBNSnapshot) -> None:
        """Show the label units while generating with a labeled model, and otherwise the canvas."""
        input_state = snapshot.input_state
        label_probabilities = (
            snapshot.inference.probabilities if input_state.mode is DBNMode.GENERATE else None
        )
        shows_labels = label_probabilities is not None
        self._canvas_group.setVisible(not shows_labels)
        self.label_bars.setVisible(shows_labels)
        self._input_card.caption_label.setVisible(shows_labels)
        self.next_image_button.setEnabled(len(snapshot.training_set) > 0)
        if label_probabilities is None:
            self._show_canvas(snapshot)
        else:
            self.label_bars.show_probabilities(
                snapshot.inference.classes, label_probabilities, input_state.clamped_label
            )
            self._input_card.set_texts("Label atoms", "Click one to clamp it")

    def _show_canvas(self, snapshot: DBNSnapshot) -> None:
        """Show the drawing or, while reconstructing, the corrupted image that the model receives."""
        inference = snapshot.inference
        canvas = snapshot.input_state.canvas
        canvas_scale = len(canvas) // len(inference.input_image)
        brush_scale = 1 if self.brush is Brush.DRAW else _ERASER_SCALE
        brush_radius = canvas_scale * self.pen_diameter / 2 * brush_scale
        self.visible_canvas.brush_radius = max(_MIN_BRUSH_RADIUS, brush_radius)

        is_reconstructing = snapshot.input_state.mode is DBNMode.RECONSTRUCT
        self._input_card.title_label.setText("Spoiled: grey is unknown" if is_reconstructing else "Draw here")
        image = inference.input_image if is_reconstructing else canvas
        if image is self._canvas_source and inference.known_mask is self._known_mask:
            return
        self._canvas_source = image
        self._known_mask = inference.known_mask
        if is_reconstructing:
            image = upscale_images(
                np.where(inference.known_mask, image, _UNKNOWN_PIXEL_INTENSITY), canvas_scale
            )
        self.visible_canvas.show_image(create_intensity_image(image))

    def _show_network(self, snapshot: DBNSnapshot, shows_code_map: bool) -> None:
        self.layer_stack.setVisible(not shows_code_map)
        if self._code_map:
            self._code_map.setVisible(shows_code_map)
        card_index = self._card_row.indexOf(self._network_card)
        stretch = _CODE_MAP_STRETCH if shows_code_map else _LAYER_STACK_STRETCH
        if self._card_row.stretch(card_index) != stretch:  # setting it always invalidates the layout
            self._card_row.setStretch(card_index, stretch)
        self.layer_stack.show_snapshot(snapshot)
        if shows_code_map:
            self._network_card.set_texts("The map of codes", "Each dot is a picture. Drag across them")
        else:
            self._network_card.set_texts(VARIANT_NAMES[snapshot.variant], _describe_layer_stack(snapshot))

    def _paint_stroke(self, stroke: Stroke, is_right_button: bool, gesture: object) -> None:
        input_state = self._workspace.snapshot.input_state
        if input_state.mode is DBNMode.GENERATE:
            self._session.apply_edit(UpdateInput(mode=DBNMode.LAYERS), "Draw", gesture)
        shows_code_map = self.layer_stack.isHidden()
        if shows_code_map and input_state.fixed_code:  # release it, so that the marker tracks the drawing
            self._session.apply_edit(FixCode(False), "Draw", gesture)
        brush = Brush.ERASE if is_right_button else self.brush
        self._session.apply_edit(Paint(stroke, _BRUSH_INTENSITIES[brush]), gesture=gesture)

    def _clear_canvas(self) -> None:
        if snapshot := self._workspace.snapshot:
            self._session.apply_edit(ShowImage(np.zeros_like(snapshot.input_state.canvas)), "Clear")

    def _on_unit_clicked(self, layer: int, unit_index: int) -> None:
        self._session.apply_edit(CycleClamp(layer, unit_index))

    def _toggle_label_clamp(self, class_index: int) -> None:
        is_clamped = class_index == self._workspace.snapshot.input_state.clamped_label
        edit = UpdateInput(clamped_label=NO_LABEL if is_clamped else class_index)
        self._session.apply_edit(edit, "Clamp a label")

    def _on_unit_hovered(self, unit: UnitAddress | None) -> None:
        snapshot = self._workspace.snapshot
        self._hovered_unit = unit
        self._workspace.hover_text_changed.emit(_describe_unit(snapshot, unit))
        self.show_snapshot(snapshot)


def _describe_unit(snapshot: DBNSnapshot, unit: UnitAddress | None) -> str:
    layer_activations = snapshot.inference.activations
    if unit is None or unit.layer > len(layer_activations):
        return ""
    activations = layer_activations[unit.layer - 1]
    if activations is None or unit.unit_index >= len(activations):
        return ""
    return f"Layer {unit.layer}, atom {unit.unit_index}: {activations[unit.unit_index]:.2f}"


def _describe_layer_stack(snapshot: DBNSnapshot) -> str:
    input_state = snapshot.input_state
    if snapshot.training.is_running:
        return f"Training: {snapshot.training.phase_title.lower()}…"
    if input_state.mode is DBNMode.GENERATE:
        if input_state.sample_independently:
            return "Each top atom is drawn on its own"
        return "The top pair dreams; the rest draw it"
    if input_state.fixed_code or input_state.clamps:
        return "Atoms framed in green are held"
    return "Point at an atom; click to clamp it" if snapshot.models.stack else ""
