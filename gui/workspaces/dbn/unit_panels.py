"""Panels about hidden units: their features, and their use for few-shot classification."""

from functools import partial
from typing import override

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from engine.io.datasets.dataset import ImageDataset
from engine.scenes.dbn.analysis import ClassSelectivity, UnitFeatures
from engine.scenes.dbn.edits.inputs import CycleClamp
from engine.scenes.dbn.edits.training_set import AddSupportImage, AddSupportImagePerClass, ClearSupportSet
from engine.scenes.dbn.snapshot import DBNSnapshot
from gui.widgets.images import create_feature_image
from gui.widgets.layout import (
    create_button,
    create_column,
    create_group,
    create_label,
    create_line_edit,
    create_live_label,
    create_row,
)
from gui.widgets.tile_grid import TileGrid
from gui.workspaces.base import Workspace
from gui.workspaces.dbn.analysis_panel import AnalysisPanel
from gui.workspaces.dbn.image_tiles import ImageTiles

_SELECTIVE_UNIT_COUNT = 12  # in total, divided evenly among the classes
_MAX_LABEL_LENGTH = 200


class FeaturesPanel(AnalysisPanel[UnitFeatures]):
    """Each unit's feature in pixel space, and the images that most activate the hovered unit.

    Attributes:
        layer_tiles: One grid per hidden layer. Layers are numbered from 1.
    """

    title = "Atoms"
    tooltip = "The picture that each atom stands for, layer by layer"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.layer_tiles: list[TileGrid] = []
        self._layer_row = create_row(spacing=10)
        self.top_image_tiles = ImageTiles(
            self._session,
            min_tile_width=30,
            placeholder_text="Point at an atom to see the pictures that excite it most",
        )
        self.top_image_tiles.setFixedWidth(7 * self.fontMetrics().height())
        feature_column = create_column(self.heading_label, (self._layer_row, 1))
        image_column = create_column(create_label("It likes", "muted"), (self.top_image_tiles, 1))
        self.setLayout(create_row((feature_column, 1), image_column))

    @override
    def show_result(self, result: UnitFeatures | None, snapshot: DBNSnapshot) -> None:
        features_by_layer = result.features if result else ()
        image_shape = snapshot.models.shape
        while len(self.layer_tiles) < len(features_by_layer):
            self._add_layer_tiles()
        for index, tiles in enumerate(self.layer_tiles):
            tiles.setVisible(index < len(features_by_layer))
        for tiles, features in zip(self.layer_tiles, features_by_layer, strict=False):
            tiles.show_tiles(len(features), image_shape, partial(_render_feature, features, image_shape))
        if result:
            self.heading_label.setText(
                "Each layer's atoms, the lowest layer on the left. Point at one; click to clamp it"
            )

    def _add_layer_tiles(self) -> None:
        layer = len(self.layer_tiles) + 1
        tiles = TileGrid(
            f"Layer {layer}: red is the ink that each atom adds, and blue what it takes away",
            min_tile_width=40,
        )
        tiles.tile_hovered.connect(partial(self._show_top_images, layer))
        tiles.tile_selected.connect(partial(self._on_unit_clicked, layer))
        self.layer_tiles.append(tiles)
        self._layer_row.addWidget(tiles, 1)

    def _on_unit_clicked(self, layer: int, unit_index: int) -> None:
        if unit_index >= 0:
            self._session.apply_edit(CycleClamp(layer, unit_index))

    def _show_top_images(self, layer: int, unit_index: int) -> None:
        if self._result and unit_index >= 0:
            image_indices = self._result.top_sample_indices[layer - 1][unit_index]
            self.top_image_tiles.show_images(self._result.training_set.images, image_indices)


class FewShotPanel(AnalysisPanel[ClassSelectivity]):
    """The labeled support set of the nearest-centroid classifier, and the most class-selective top units."""

    title = "Name it"
    tooltip = "Name a picture of each kind, and the rest are classed by their codes. No weight changes"
    unavailable_message = "With labelled pictures, this shows which top atoms prefer each label."

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._support_set: ImageDataset | None = None
        support_group = self._create_support_group()
        self.selective_unit_tiles = TileGrid(
            "The top atoms that are most often on for one label and off for the others", min_tile_width=36
        )
        unit_column = create_column(self.heading_label, (self.selective_unit_tiles, 1))
        self.setLayout(create_row((support_group, 4), (unit_column, 5), spacing=14))

    @override
    def show_snapshot(self, snapshot: DBNSnapshot) -> None:
        support_set = snapshot.support_set
        if support_set is not self._support_set:
            self._support_set = support_set
            self.support_tiles.show_images(support_set.images, get_caption=support_set.get_label)
            self.clear_button.setEnabled(len(support_set) > 0)
        super().show_snapshot(snapshot)

    @override
    def show_result(self, result: ClassSelectivity | None, snapshot: DBNSnapshot) -> None:
        image_shape = snapshot.models.shape
        self.accuracy_label.setText(_format_accuracies(result))
        if result is None:
            self.selective_unit_tiles.show_tiles(0, image_shape, lambda _: QImage())
            return
        units_per_class = max(1, _SELECTIVE_UNIT_COUNT // len(result.classes))
        top_units = np.argsort(-result.selectivity, axis=1)[:, :units_per_class]  # one row per class
        self.heading_label.setText("Top atoms that prefer a label they were never told")
        self.selective_unit_tiles.show_tiles(
            top_units.size,
            image_shape,
            partial(_render_feature, result.features[top_units.ravel()], image_shape),
            lambda tile_index: result.classes[tile_index // top_units.shape[1]],
        )

    def _create_support_group(self) -> QWidget:
        self.label_field = create_line_edit(
            "A name, such as happy", "What to call the picture on the canvas", _MAX_LABEL_LENGTH
        )
        self.label_field.returnPressed.connect(self._add_support_image)
        self.add_button = create_button(
            "Name it", "Give that name to the picture on the canvas", self._add_support_image, primary=True
        )
        self.add_per_class_button = create_button(
            "Name one of each",
            "Name one more picture of each label, from the pictures",
            lambda: self._session.apply_edit(AddSupportImagePerClass()),
        )
        self.clear_button = create_button(
            "Forget",
            "Forget every name",
            lambda: self._session.apply_edit(ClearSupportSet(), "Forget the names"),
        )
        self.support_tiles = ImageTiles(
            self._session, min_tile_width=36, single_row=True, placeholder_text="Nothing is named yet"
        )
        self.accuracy_label = create_live_label(
            tooltip="The share of the other pictures that are classed rightly from the named ones"
        )
        return create_group(
            create_row((self.label_field, 1), self.add_button),
            create_row(self.add_per_class_button, self.clear_button),
            (self.support_tiles, 1),
            self.accuracy_label,
        )

    def _add_support_image(self) -> None:
        self._session.apply_edit(AddSupportImage(self.label_field.text()))
        self.label_field.clearFocus()


def _render_feature(features: NDArray[np.float32], image_shape: tuple[int, int], index: int) -> QImage:
    return create_feature_image(features[index].reshape(image_shape))


def _format_accuracies(result: ClassSelectivity | None) -> str:
    if result is None or result.code_accuracy is None:
        return ""
    return f"Right: {result.code_accuracy:.0%} by codes, {result.pixel_accuracy:.0%} by raw pixels"
