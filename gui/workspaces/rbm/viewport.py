"""The main view of an RBM: its visible layer, hidden layer and weights, side by side."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from engine.core.masks import Stroke
from engine.models.rbm.chains import UNCLAMPED
from engine.models.rbm.conventions import RBMParameters
from engine.scenes.rbm.edits.inputs import Paint
from engine.scenes.rbm.edits.parameters import PaintUnitWeights
from engine.scenes.rbm.snapshot import CompletionResult, RBMSnapshot
from engine.scenes.rbm.state import RBMMode
from gui import text, theme
from gui.widgets.images import (
    create_feature_image,
    create_intensity_image,
    create_weight_image,
    reshape_to_grid,
)
from gui.widgets.layout import create_card, create_column, create_label, create_row
from gui.widgets.pixel_canvas import PixelCanvas
from gui.widgets.tile_grid import TileGrid
from gui.workspaces.rbm.captioned_card import CaptionedCard
from gui.workspaces.rbm.host import NO_UNIT, Brush, RBMHost
from gui.workspaces.rbm.training_card import is_trained

_BRUSH_INTENSITIES = {Brush.ON: 1.0, Brush.OFF: 0.0, Brush.UNKNOWN: None}
_UNKNOWN_PIXEL_INTENSITY = 0.5
_MAX_CAPTIONED_UNITS = 8
_MIN_UNCERTAINTY_SCALE = 0.05  # keeps a nearly certain completion from being amplified to full contrast
_MIN_BIAS_SPREAD = 1e-4  # visible biases that differ by less are treated as uniform, and not displayed


class RBMViewport(QWidget):
    """A row of cards for the layers and parameters.

    Attributes:
        detail_canvas: The active unit's weights while they are painted, or else a completion's statistics.
    """

    hover_text_changed = Signal(str)

    def __init__(self, workspace: RBMHost) -> None:
        super().__init__()
        self._workspace = workspace
        # The engine reuses these objects until they change, so what derives from them is cached by identity.
        self._parameters: RBMParameters | None = None
        self._hidden_clamps: NDArray[np.integer] | None = None
        self._hidden_clamp_mask: NDArray[np.bool_] | None = None

        self.visible_canvas = PixelCanvas("")
        self.visible_canvas.setAccessibleName("The visible plane")
        self.detail_canvas = PixelCanvas("")
        self.hidden_canvas = PixelCanvas(
            "The hidden atoms: amber is on. Click one to select it", show_grid=True
        )
        self.weight_tiles = TileGrid(
            "Each hidden atom's weights: red pixels switch it on, and blue ones off", min_tile_width=42
        )
        self.bias_canvas = PixelCanvas(
            "Each visible atom's own push: what it draws when no hidden atom has a say"
        )
        self._build_layout()
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

        for canvas in (self.visible_canvas, self.detail_canvas):
            canvas.stroke_drawn.connect(self._paint_stroke)
            canvas.cell_hovered.connect(self._on_pixel_hovered)
        self.hidden_canvas.cell_clicked.connect(lambda unit_index, _: workspace.select_unit(unit_index))
        self.hidden_canvas.cell_hovered.connect(self._on_unit_hovered)
        self.weight_tiles.tile_selected.connect(workspace.select_unit)
        self.weight_tiles.tile_hovered.connect(self._on_unit_hovered)

    def show_snapshot(self, snapshot: RBMSnapshot) -> None:
        options = self._workspace.viewport_options
        is_painting_weights = self._workspace.brush is Brush.WEIGHTS
        for canvas in (self.visible_canvas, self.detail_canvas):
            canvas.brush_radius = options.brush_diameter / 2
        self._show_visible_layer(snapshot, options.shows_samples)
        self._detail_card.setVisible(is_painting_weights or snapshot.completion is not None)
        self._weights_card.setVisible(is_painting_weights or snapshot.completion is None)
        if is_painting_weights:
            self._show_active_unit_weights(snapshot)
        elif snapshot.completion:
            self._show_completion(snapshot.completion, options.shows_uncertainty)
        self._show_hidden_layer(snapshot)
        if snapshot.parameters is not self._parameters:
            self._show_parameters(snapshot)

    def show_selection(self, unit_index: int) -> None:
        self.hidden_canvas.selected_index = unit_index
        self.hidden_canvas.update()
        self.weight_tiles.select(unit_index)

    def _build_layout(self) -> None:
        self._visible_card = CaptionedCard((self.visible_canvas, 1))
        self._detail_card = CaptionedCard((self.detail_canvas, 1))
        self._hidden_card = CaptionedCard((self.hidden_canvas, 1))
        self._weights_card = CaptionedCard((self.weight_tiles, 1))
        self._bias_card = create_card(create_label("Visible biases", "heading"), (self.bias_canvas, 1))
        middle_column = create_column((self._hidden_card, 3), (self._bias_card, 2), spacing=6)
        self.setLayout(
            create_row(
                (self._visible_card, 10),
                (self._detail_card, 10),
                (middle_column, 5),
                (self._weights_card, 10),
            )
        )
        self._detail_card.hide()

    def _show_visible_layer(self, snapshot: RBMSnapshot, shows_samples: bool) -> None:
        is_gaussian = bool(snapshot.visible_std)
        clamp_mask = None
        if snapshot.mode is RBMMode.DRAW:
            image = snapshot.canvas
            title = "Visible plane"
            caption = "Draw here; the right button erases"
            if snapshot.training.is_running:
                caption = "Training… Daydream shows what it knows"
        elif snapshot.mode is RBMMode.GENERATE:
            # The means of an untrained binary RBM are uniform, so only its samples show any activity.
            shows_means = not shows_samples and (is_gaussian or is_trained(snapshot.training))
            image = snapshot.visible_means if shows_means else snapshot.visible_states
            title = "Visible plane: daydream"
            caption = "Plain Gibbs sampling"
            if snapshot.uses_adaptation:
                caption = "Wandering: not an equilibrium sample"
        elif snapshot.denoise:
            image = np.where(snapshot.known_mask, snapshot.canvas, _UNKNOWN_PIXEL_INTENSITY)
            title = "The noisy picture"
            caption = "Every pixel is evidence, and none is sure"
        else:
            shows_means = is_gaussian and not shows_samples
            image = snapshot.visible_means if shows_means else snapshot.visible_states
            clamp_mask = snapshot.known_mask
            title = "Visible plane: a sample"
            caption = "Pixels in the green frame are clamped"
        self.visible_canvas.show_image(create_intensity_image(image), clamp_mask)
        self._visible_card.set_texts(title, caption)

    def _show_active_unit_weights(self, snapshot: RBMSnapshot) -> None:
        unit_index = self._workspace.active_unit
        weights = snapshot.parameters.weights[:, unit_index].reshape(snapshot.canvas.shape)
        self.detail_canvas.show_image(create_weight_image(weights))
        self._detail_card.set_texts(
            f"Weights of {snapshot.convention.get_hidden_name(unit_index)}", "Paint here; right button erases"
        )

    def _show_completion(self, completion: CompletionResult, shows_uncertainty: bool) -> None:
        if shows_uncertainty:
            relative_std = completion.std / max(float(completion.std.max()), _MIN_UNCERTAINTY_SCALE)
            self.detail_canvas.show_image(create_intensity_image(relative_std, theme.current.spin_colormap))
            self._detail_card.set_texts("Uncertainty", "Amber where the samples differ most")
        else:
            self.detail_canvas.show_image(create_intensity_image(completion.mean))
            self._detail_card.set_texts("Best estimate", "The mean of many samples")

    def _show_hidden_layer(self, snapshot: RBMSnapshot) -> None:
        if snapshot.hidden_clamps is not self._hidden_clamps:
            self._hidden_clamps = snapshot.hidden_clamps
            self._hidden_clamp_mask = reshape_to_grid(snapshot.hidden_clamps != UNCLAMPED)
        hidden_count = len(snapshot.hidden_states)
        image = create_intensity_image(reshape_to_grid(snapshot.hidden_states), theme.current.spin_colormap)
        self.hidden_canvas.show_image(image, self._hidden_clamp_mask, hidden_count)
        noun = "atoms" if hidden_count > 1 else "atom"
        self._hidden_card.set_texts("Hidden plane", f"{hidden_count} {noun}")

    def _show_parameters(self, snapshot: RBMSnapshot) -> None:
        parameters = snapshot.parameters
        convention = snapshot.convention
        image_shape = snapshot.canvas.shape
        hidden_count = len(snapshot.hidden_states)
        self._parameters = parameters

        @cache
        def render_weights(unit_index: int) -> QImage:
            return create_feature_image(parameters.weights[:, unit_index].reshape(image_shape))

        def get_caption(unit_index: int) -> str:
            return convention.get_hidden_name(unit_index).removeprefix("hidden ")

        has_captions = hidden_count <= _MAX_CAPTIONED_UNITS
        self.weight_tiles.show_tiles(
            hidden_count, image_shape, render_weights, get_caption if has_captions else None
        )
        self._bias_card.setVisible(bool(np.ptp(parameters.visible_bias) > _MIN_BIAS_SPREAD))
        self.bias_canvas.show_image(create_weight_image(parameters.visible_bias.reshape(image_shape)))
        # Testing one column first usually avoids scanning the whole matrix.
        has_weights = parameters.weights[:, 0].any() or parameters.weights.any()
        caption = "Red is positive, blue negative" if has_weights else "All zero, until it is trained"
        self._weights_card.set_texts("Weights of each hidden atom", caption)

    def _paint_stroke(self, stroke: Stroke, is_right_button: bool, gesture: object) -> None:
        workspace = self._workspace
        if workspace.brush is Brush.WEIGHTS:
            weight = 0.0 if is_right_button else workspace.viewport_options.brush_weight
            edit = PaintUnitWeights(workspace.active_unit, stroke, weight)
            workspace.session.apply_edit(edit, gesture=gesture)
        else:
            brush = Brush.OFF if is_right_button else workspace.brush
            workspace.session.apply_edit(Paint(stroke, _BRUSH_INTENSITIES[brush]), gesture=gesture)

    def _on_pixel_hovered(self, pixel_index: int) -> None:
        snapshot = self._workspace.snapshot
        description = ""
        if snapshot and 0 <= pixel_index < snapshot.canvas.size:
            description = _describe_pixel(snapshot, pixel_index, self._workspace.selected_unit)
        self.hover_text_changed.emit(description)

    def _on_unit_hovered(self, unit_index: int) -> None:
        snapshot = self._workspace.snapshot
        description = ""
        if snapshot and 0 <= unit_index < len(snapshot.hidden_states):
            description = _describe_hidden_unit(snapshot, unit_index)
        self.hover_text_changed.emit(description)


def _describe_pixel(snapshot: RBMSnapshot, pixel_index: int, selected_unit: int) -> str:
    row, column = divmod(pixel_index, snapshot.canvas.shape[1])
    bias = text.format_number(snapshot.parameters.visible_bias[pixel_index], 3)
    description = f"Row {row}, column {column}: bias {bias}"
    if selected_unit != NO_UNIT:
        weight = text.format_number(snapshot.parameters.weights[pixel_index, selected_unit], 3)
        description += f", weight to {snapshot.convention.get_hidden_name(selected_unit)} {weight}"
    return description


def _describe_hidden_unit(snapshot: RBMSnapshot, unit_index: int) -> str:
    name = text.capitalize_first(snapshot.convention.get_hidden_name(unit_index))
    bias = text.format_number(snapshot.parameters.hidden_bias[unit_index], 3)
    return f"{name}: bias {bias}, chance of being on {snapshot.hidden_probabilities[unit_index]:.0%}"
