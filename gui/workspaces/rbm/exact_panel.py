"""The panel for the exact distribution of a small RBM, as a sum over hidden states and a product of experts."""

from typing import override

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QImage

from engine.core.numerics import decode_states
from engine.models.rbm.distribution import ExactDistribution
from engine.scenes.rbm.snapshot import RBMSnapshot
from gui import text, theme
from gui.widgets.images import create_intensity_image, reshape_to_grid
from gui.widgets.layout import create_button, create_column, create_live_label, create_row
from gui.widgets.tile_grid import TileGrid
from gui.workspaces.base import Panel, Workspace

_ALL_EXPERTS = 1 << 20  # exceeds any hidden unit count, so it also includes units that are added later
_MIN_TILE_WIDTH = 50

# Images are drawn with reduced contrast, so that a tile's edge is visible in either theme.
_OFF_INTENSITY = 0.3
_CONTRAST = 0.6


class ExactPanel(Panel):
    """Tiles of P(v) for each visible image v, and of P(v, h) for the selected image and each hidden state h.

    Attributes:
        expert_count: How many leading hidden units (experts) the distribution includes.
    """

    title = "Exact"
    tooltip = (
        "The exact probability of each visible image, as a sum over hidden states and a product of experts"
    )
    height_fraction = 0.42

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.expert_count = _ALL_EXPERTS
        self._hidden_count = 1
        self._displayed_key: tuple[ExactDistribution, int] | None = None

        self.image_tiles = TileGrid(
            "Click an image to see the hidden states that add up to it", _MIN_TILE_WIDTH
        )
        self.image_tiles.selected_index = 0
        self.image_tiles.tile_selected.connect(self._on_image_selected)
        self.hidden_state_tiles = TileGrid(
            "Each hidden state's share of the image's probability",
            _MIN_TILE_WIDTH,
            placeholder_text="Too many hidden states to list.",
        )
        self.images_label = create_live_label("muted")
        self.marginal_label = create_live_label("muted")
        self.experts_label = create_live_label()
        self.remove_expert_button = create_button(
            "−", "Switch out the last hidden atom", lambda: self._change_expert_count(-1)
        )
        self.add_expert_button = create_button(
            "+",
            "Switch in one more hidden atom: the distribution is multiplied by its opinion",
            lambda: self._change_expert_count(1),
        )
        image_column = create_column(self.images_label, (self.image_tiles, 1), spacing=2)
        hidden_column = create_column(self.marginal_label, (self.hidden_state_tiles, 1), spacing=2)
        tile_row = create_row((image_column, 1), (hidden_column, 1), spacing=10)
        footer = create_row(self.remove_expert_button, self.add_expert_button, (self.experts_label, 1))
        self.setLayout(create_column((tile_row, 1), footer, spacing=2))

    @override
    def show_snapshot(self, snapshot: RBMSnapshot) -> None:
        self._hidden_count = len(snapshot.hidden_states)
        distribution = snapshot.distribution
        if distribution is None:
            return
        self._show_experts(distribution, snapshot.visible_states)
        image_index = min(self.image_tiles.selected_index, len(distribution.images) - 1)
        self.image_tiles.select(image_index)
        if self._displayed_key != (distribution, image_index):
            self._displayed_key = (distribution, image_index)
            self._show_images(distribution, snapshot.canvas.shape)
            self._show_hidden_states(distribution, image_index)

    def _show_experts(self, distribution: ExactDistribution, visible_states: NDArray[np.float32]) -> None:
        expert_count = _count_experts(distribution)
        summary = f"{expert_count} of {self._hidden_count} experts switched in"
        if distribution.entropy is not None:
            summary += f"; entropy {distribution.entropy:.2f} bits"
        probability = float(distribution.compute_probabilities(visible_states.reshape(1, -1).round())[0])
        self.experts_label.setText(
            f"{summary}. The visible plane as it is now: {text.format_percent(probability)}"
        )
        self.remove_expert_button.setEnabled(expert_count > 0)
        self.add_expert_button.setEnabled(expert_count < self._hidden_count)

    def _show_images(self, distribution: ExactDistribution, image_shape: tuple[int, ...]) -> None:
        def render_image(index: int) -> QImage:
            image = distribution.images[index].reshape(image_shape)
            return create_intensity_image(_OFF_INTENSITY + _CONTRAST * image)

        if distribution.is_exhaustive:
            self.images_label.setText("Every image, likeliest first")
        else:
            self.images_label.setText("Each hidden state's favourite image")
        self.image_tiles.show_tiles(
            len(distribution.images),
            image_shape,
            render_image,
            lambda index: _format_short_percent(distribution.probabilities[index]),
        )

    def _show_hidden_states(self, distribution: ExactDistribution, image_index: int) -> None:
        expert_count = _count_experts(distribution)
        image = distribution.images[image_index]
        probabilities = distribution.compute_joint_probabilities(image) if expert_count else None
        if probabilities is None:
            self.marginal_label.setText("")
            self.hidden_state_tiles.show_tiles(0, (1, 1), lambda _: QImage(), lambda _: "")
            return
        marginal = text.format_percent(probabilities.sum())
        self.marginal_label.setText(f"Its {len(probabilities):,} hidden states add up to {marginal}")
        # `probabilities` is indexed by state code, so its argsort lists the codes in decreasing probability.
        state_codes = np.argsort(-probabilities, kind="stable")
        state_grids = [reshape_to_grid(state) for state in decode_states(state_codes, expert_count)]
        self.hidden_state_tiles.show_tiles(
            len(state_grids),
            state_grids[0].shape,
            lambda index: create_intensity_image(state_grids[index], theme.current.spin_colormap),
            lambda index: _format_short_percent(probabilities[state_codes[index]]),
        )

    def _on_image_selected(self, index: int) -> None:
        if index >= 0:
            self.image_tiles.select(index)
            self._workspace.refresh_panel()

    def _change_expert_count(self, increment: int) -> None:
        expert_count = max(0, min(self.expert_count, self._hidden_count) + increment)
        self.expert_count = _ALL_EXPERTS if expert_count >= self._hidden_count else expert_count
        self._workspace.send_view()


def _count_experts(distribution: ExactDistribution) -> int:
    return len(distribution.parameters.hidden_bias)


def _format_short_percent(probability: float) -> str:
    """Format a probability to fit under a tile."""
    if probability < 1e-4:
        return "<0.01%"
    digit_count = 3 if probability > 0.99 else 2  # two digits would print 100 as 1e+02
    return f"{100 * probability:.{digit_count}g}%"
