"""The panel that reveals one contrastive-divergence update step by step."""

from typing import NamedTuple, override

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage

from engine.models.rbm.update_breakdown import UpdateBreakdown
from engine.scenes.rbm.edits.model import TrainOnce
from engine.scenes.rbm.snapshot import RBMSnapshot
from gui import text, theme
from gui.widgets.images import create_intensity_image, create_weight_image, reshape_to_grid
from gui.widgets.layout import create_button, create_column, create_label, create_live_label, create_row
from gui.widgets.pixel_canvas import PixelCanvas
from gui.workspaces.base import Panel
from gui.workspaces.rbm.host import RBMHost

_STEP_COUNT = 7


class _Step(NamedTuple):
    title: str
    image: QImage
    explanation: str


class UpdatePanel(Panel):
    """Images of the two phases of an update, and of dw = rate * (<v h>_data - <v h>_model) for one unit."""

    title = "One update"
    tooltip = "Step through one update of contrastive divergence"

    def __init__(self, workspace: RBMHost) -> None:
        super().__init__()
        self._workspace = workspace
        self.visible_step_count = 0
        self.step_canvases = [PixelCanvas("") for _ in range(_STEP_COUNT)]
        self._step_labels = [create_live_label("muted") for _ in range(_STEP_COUNT)]
        step_row = create_row()
        for canvas, label in zip(self.step_canvases, self._step_labels, strict=True):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
            step_row.addLayout(create_column((canvas, 1), label, spacing=0), 1)
        self.next_button = create_button(
            "Make one update",
            "Show the next part, or make another update",
            self._on_next_clicked,
            "step-forward",
            primary=True,
        )
        self.explanation_label = create_label(wrap=True)
        self.explanation_label.setAlignment(Qt.AlignmentFlag.AlignTop)
        footer = create_row(self.next_button, (self.explanation_label, 1), spacing=10)
        self.setLayout(create_column((step_row, 1), footer))

    @override
    def show_snapshot(self, snapshot: RBMSnapshot) -> None:
        self.next_button.setEnabled(len(snapshot.training_set) > 0)
        self.next_button.setText("Next part" if self._has_next_step(snapshot) else "Make one update")
        breakdown = snapshot.training.update_breakdown
        if breakdown is None:
            self._clear_steps()
            return
        steps = [
            *_create_sampling_steps(snapshot, breakdown),
            *_create_gradient_steps(snapshot, breakdown, self._workspace.active_unit),
        ]
        for index, step in enumerate(steps):
            is_visible = index < self.visible_step_count
            self.step_canvases[index].setVisible(is_visible)
            self.step_canvases[index].show_image(step.image)
            self._step_labels[index].setText(step.title if is_visible else "")
        current_step = steps[max(self.visible_step_count - 1, 0)]
        self.explanation_label.setText(current_step.explanation)

    def _clear_steps(self) -> None:
        self.explanation_label.setText(
            "Training repeats one small step thousands of times. Make one, and follow its seven parts."
        )
        for canvas, label in zip(self.step_canvases, self._step_labels, strict=True):
            canvas.hide()
            label.setText("")

    def _has_next_step(self, snapshot: RBMSnapshot) -> bool:
        return snapshot.training.update_breakdown is not None and 0 < self.visible_step_count < _STEP_COUNT

    def _on_next_clicked(self) -> None:
        if self._has_next_step(self._workspace.snapshot):
            self.visible_step_count += 1
            self._workspace.refresh_panel()
        else:
            self.visible_step_count = 1
            self._workspace.session.apply_edit(TrainOnce())


def _create_sampling_steps(snapshot: RBMSnapshot, breakdown: UpdateBreakdown) -> list[_Step]:
    """Show the visible and hidden layers in both phases, for the first image of the batch."""
    positive = breakdown.positive_phase
    negative = breakdown.negative_phase
    image_shape = snapshot.canvas.shape
    pixel_scale = snapshot.visible_std or 1  # Gaussian units are stored in standard deviations
    colormap = theme.current.spin_colormap
    source = "chain that it keeps running" if breakdown.is_persistent else "states, giving a reconstruction"
    return [
        _Step(
            "data",
            create_intensity_image(positive.visible[0].reshape(image_shape) * pixel_scale),
            "A training picture is held on the visible plane "
            f"(this update's batch has {len(positive.visible)}).",
        ),
        _Step(
            "hidden",
            create_intensity_image(reshape_to_grid(positive.hidden[0]), colormap),
            "The hidden atoms respond to it.",
        ),
        _Step(
            "model's picture",
            create_intensity_image(negative.visible[0].reshape(image_shape) * pixel_scale),
            f"The visible plane is freed, and is drawn from the hidden {source}.",
        ),
        _Step(
            "hidden again",
            create_intensity_image(reshape_to_grid(negative.hidden[0]), colormap),
            "The hidden atoms respond to the machine's own picture.",
        ),
    ]


def _create_gradient_steps(snapshot: RBMSnapshot, breakdown: UpdateBreakdown, unit_index: int) -> list[_Step]:
    """Show <v h>_data and <v h>_model on a common color scale, and their difference, for one hidden unit."""
    image_shape = snapshot.canvas.shape
    data_correlation = breakdown.compute_correlation(breakdown.positive_phase, unit_index).reshape(
        image_shape
    )
    model_correlation = breakdown.compute_correlation(breakdown.negative_phase, unit_index).reshape(
        image_shape
    )
    max_magnitude = float(np.abs([data_correlation, model_correlation]).max())
    unit_name = snapshot.convention.get_hidden_name(unit_index)
    learning_rate = text.format_number(breakdown.learning_rate, 3)
    return [
        _Step(
            "data × hidden",
            create_weight_image(data_correlation, max_magnitude),
            f"Over the batch: how each pixel goes with {unit_name} in the data…",
        ),
        _Step(
            "model × hidden",
            create_weight_image(model_correlation, max_magnitude),
            "…and how it goes with that atom in the machine's own pictures.",
        ),
        _Step(
            "difference",
            create_weight_image(data_correlation - model_correlation),
            f"The difference, times the rate {learning_rate}, is added to that atom's weights. "
            "Select another atom to see its share.",
        ),
    ]
