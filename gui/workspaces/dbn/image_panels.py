"""Panels that list training images: with their codes, by distance to the input, and by anomaly score."""

from pathlib import PurePath
from typing import override

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QImage

from engine.io.datasets.dataset import ImageDataset
from engine.models.dbn.inputs import DBNMode
from engine.models.dbn.model_set import ModelVariant
from engine.scenes.dbn.analysis import MAX_ENCODED_IMAGES, AnomalyRanking, EncodedImages
from engine.scenes.dbn.edits.inputs import UpdateInput
from engine.scenes.dbn.edits.training_set import AddImage
from engine.scenes.dbn.snapshot import DBNSnapshot
from gui import text
from gui.widgets.images import reshape_to_grid
from gui.widgets.layout import create_button, create_column, create_line_edit, create_row
from gui.workspaces.dbn.analysis_panel import AnalysisPanel
from gui.workspaces.dbn.image_tiles import DEFAULT_TILE_WIDTH, ImageTiles
from gui.workspaces.dbn.layer_stack import render_activations
from gui.workspaces.image_model import ImageModelWorkspace

_WIDE_TILE_WIDTH = 84  # fits an image beside its code, or a file name
_MAX_LABEL_LENGTH = 200


class TrainingSetPanel(AnalysisPanel[EncodedImages]):
    title = "Pictures"
    tooltip = "Each picture beside its code. The codes are what the next layer learns from"

    def __init__(self, workspace: ImageModelWorkspace) -> None:
        super().__init__(workspace)
        self._training_set: ImageDataset | None = None
        self.tiles = ImageTiles(
            self._session,
            _WIDE_TILE_WIDTH,
            placeholder_text="No pictures yet. Draw one and add it, or open some.",
        )
        self.label_field = create_line_edit(
            "Its label", "The label of the drawing that is added; it may have none", _MAX_LABEL_LENGTH
        )
        self.label_field.setFixedWidth(self.fontMetrics().horizontalAdvance("0" * 11))
        self.add_button = create_button(
            "Add to pictures",
            "Move the drawing from the canvas into the pictures (A)",
            lambda: self._session.apply_edit(AddImage(self.label_field.text())),
            "plus",
        )
        self.add_button.setShortcut("A")
        open_button = workspace.create_open_button("Open other pictures")
        header = create_row((self.heading_label, 1), self.label_field, self.add_button, open_button)
        self.setLayout(create_column(header, (self.tiles, 1)))

    @override
    def show_snapshot(self, snapshot: DBNSnapshot) -> None:
        if snapshot.training_set is not self._training_set:
            self.show_result(None, snapshot)  # displays new images without waiting for their codes
        super().show_snapshot(snapshot)

    @override
    def show_result(self, encoded: EncodedImages | None, snapshot: DBNSnapshot) -> None:
        training_set = snapshot.training_set
        self._training_set = training_set
        image_count = len(training_set)
        heading = "1 picture" if image_count == 1 else f"{image_count:,} pictures"
        if encoded is None or encoded.training_set is not training_set:
            self.heading_label.setText(heading)
            self.tiles.show_dataset(training_set)
            return
        is_linear = encoded.network is snapshot.models.networks.get(ModelVariant.AUTOENCODER)

        def render_code(image_index: int) -> QImage:
            return render_activations(reshape_to_grid(encoded.codes[image_index]), is_linear)

        if image_count > MAX_ENCODED_IMAGES:
            heading = f"The first {MAX_ENCODED_IMAGES:,} of {heading}"
        self.heading_label.setText(f"{heading}, each beside its code in layer {encoded.network.depth}")
        self.tiles.show_dataset(training_set, np.arange(min(image_count, MAX_ENCODED_IMAGES)), render_code)


class NearestNeighborsPanel(AnalysisPanel[EncodedImages]):
    title = "Related"
    tooltip = "The pictures whose codes are nearest to the drawing's"

    def __init__(self, workspace: ImageModelWorkspace) -> None:
        super().__init__(workspace)
        self.neighbor_indices: NDArray[np.integer] = np.zeros(0, int)
        self.tiles = ImageTiles(self._session)
        self.setLayout(create_column(self.heading_label, (self.tiles, 1)))

    @override
    def needs_redraw(self, snapshot: DBNSnapshot) -> bool:
        if snapshot.neighbor_indices is None:
            return False
        return not np.array_equal(snapshot.neighbor_indices, self.neighbor_indices)

    @override
    def show_result(self, encoded: EncodedImages | None, snapshot: DBNSnapshot) -> None:
        self.neighbor_indices = np.zeros(0, int)
        training_set = snapshot.training_set
        if encoded:
            training_set = encoded.training_set
            if snapshot.neighbor_indices is not None:
                self.neighbor_indices = snapshot.neighbor_indices
            self.heading_label.setText(
                f"Of {len(encoded.codes):,} pictures, those whose codes are nearest to the drawing's"
            )
        self.tiles.select(-1)
        self.tiles.show_dataset(training_set, self.neighbor_indices)


class AnomaliesPanel(AnalysisPanel[AnomalyRanking]):
    title = "Anomalies"
    tooltip = "Every picture, ranked by how badly the net redraws it"

    def __init__(self, workspace: ImageModelWorkspace) -> None:
        super().__init__(workspace)
        self.setAccessibleName(self.tooltip)
        self.tiles = ImageTiles(self._session)
        self.tiles.tile_hovered.connect(self._on_tile_hovered)
        self.tiles.tile_selected.connect(self._switch_to_anomaly_mode)
        header = create_row((self.heading_label, 1), workspace.create_open_button("Open other pictures"))
        self.setLayout(create_column(header, (self.tiles, 1)))

    @override
    def show_result(self, ranking: AnomalyRanking | None, snapshot: DBNSnapshot) -> None:
        if ranking is None:
            self.tiles.show_images(snapshot.training_set.images[:0])
            return
        self.heading_label.setText(
            f"{len(ranking.order):,} pictures with their scores, the strangest first. Open a folder to rank it"
        )
        file_names = ranking.training_set.file_names

        def get_caption(image_index: int) -> str:
            score = text.format_number(ranking.scores[image_index], 2)
            return f"{score}\n{PurePath(file_names[image_index]).name}" if file_names else score

        self.tiles.caption_line_count = 2 if file_names else 1
        self.tiles.min_tile_width = _WIDE_TILE_WIDTH if file_names else DEFAULT_TILE_WIDTH
        self.tiles.show_images(ranking.training_set.images, ranking.order, get_caption)

    def get_csv_rows(self) -> list[tuple[object, ...]]:
        rows: list[tuple[object, ...]] = [("picture", "label", "strangeness")]
        if ranking := self._result:
            dataset = ranking.training_set
            for index in ranking.order:
                rows.append(
                    (dataset.get_image_name(index), dataset.get_label(index), float(ranking.scores[index]))
                )
        return rows

    def _on_tile_hovered(self, tile_index: int) -> None:
        ranking = self._result
        description = ""
        if ranking and 0 <= tile_index < len(ranking.order):
            image_index = ranking.order[tile_index]
            name = ranking.training_set.get_image_name(image_index)
            description = f"{name}: strangeness {text.format_number(ranking.scores[image_index], 3)}"
        self._workspace.hover_text_changed.emit(description)

    def _switch_to_anomaly_mode(self) -> None:
        self._session.apply_edit(UpdateInput(mode=DBNMode.DETECT_ANOMALIES), "Notice")
