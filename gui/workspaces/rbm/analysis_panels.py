"""Panels that display an RBM's samples, and the hidden representation of its input."""

from typing import override

import numpy as np

from engine.scenes.rbm.snapshot import RBMSnapshot
from gui import theme
from gui.widgets.images import create_intensity_image, create_weight_image, reshape_to_grid
from gui.widgets.layout import create_column, create_label, create_live_label, create_row
from gui.widgets.pixel_canvas import PixelCanvas
from gui.widgets.tile_grid import TileGrid
from gui.workspaces.base import Panel
from gui.workspaces.rbm.host import NO_UNIT, RBMHost

_MAX_FEATURE_COUNT = 8
_ACTIVE_PROBABILITY = 0.5  # a hidden unit above this probability counts as active


class SamplesPanel(Panel):
    """The current states of several independent chains, free-running or clamped for completion."""

    title = "Many at once"
    tooltip = "A wall of daydreams or, while completing, several plausible completions"
    refresh_interval = 0.03

    def __init__(self, workspace: RBMHost) -> None:
        super().__init__()
        self._caption_label = create_live_label("muted")
        self.tiles = TileGrid("Each is a chain of its own", placeholder_text="Press Play to start them.")
        self.setLayout(create_column(self._caption_label, (self.tiles, 1)))

    @override
    def show_snapshot(self, snapshot: RBMSnapshot) -> None:
        if snapshot.completion:
            images = snapshot.completion.samples
            self._caption_label.setText("Different completions, each of which the machine finds plausible")
        else:
            images = np.zeros(0, np.float32) if snapshot.sample_grid is None else snapshot.sample_grid
            self._caption_label.setText("Separate daydreams of the same machine")
        self.tiles.show_tiles(
            len(images), snapshot.canvas.shape, lambda index: create_intensity_image(images[index])
        )


class CodePanel(Panel):
    """The hidden probabilities for the current input, and the weights of the most active units.

    Attributes:
        feature_units: The hidden unit of each feature tile, by decreasing preactivation.
    """

    title = "Code"
    tooltip = "The hidden code of the picture on the visible plane, and the features that make it up"
    refresh_interval = 0.15

    def __init__(self, workspace: RBMHost) -> None:
        super().__init__()
        self._workspace = workspace
        self.feature_units: list[int] = []
        self.code_canvas = PixelCanvas("Each hidden atom's chance of being on", show_grid=True)
        self.code_canvas.cell_clicked.connect(lambda unit_index, _: workspace.select_unit(unit_index))
        self.feature_tiles = TileGrid(
            "Click one to select its atom", placeholder_text="No hidden atom answers to this picture."
        )
        self.feature_tiles.tile_selected.connect(self._on_feature_selected)
        code_column = create_column(create_label("The picture's code", "muted"), (self.code_canvas, 1))
        feature_column = create_column(
            create_label("The features that it excites most, and their chances of being on", "muted"),
            (self.feature_tiles, 1),
        )
        self.setLayout(create_row((code_column, 1), (feature_column, 4)))

    @override
    def show_snapshot(self, snapshot: RBMSnapshot) -> None:
        probabilities = snapshot.hidden_probabilities
        weights = snapshot.parameters.weights
        image_shape = snapshot.canvas.shape
        code_image = create_intensity_image(reshape_to_grid(probabilities), theme.current.spin_colormap)
        self.code_canvas.show_image(code_image, cell_count=len(probabilities))

        # Probabilities saturate at 1, so the units are ranked by preactivation.
        active_units = np.flatnonzero(probabilities > _ACTIVE_PROBABILITY)
        order = np.argsort(-snapshot.hidden_preactivations[active_units], kind="stable")
        units = active_units[order[:_MAX_FEATURE_COUNT]].tolist()
        self.feature_units = units
        self.feature_tiles.show_tiles(
            len(units),
            image_shape,
            lambda index: create_weight_image(weights[:, units[index]].reshape(image_shape)),
            lambda index: f"{probabilities[units[index]]:.0%}",
        )

    def _on_feature_selected(self, tile_index: int) -> None:
        self._workspace.select_unit(self.feature_units[tile_index] if tile_index >= 0 else NO_UNIT)
