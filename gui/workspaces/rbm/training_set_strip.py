"""The row of training images under the viewport, with controls to add, relabel and delete them."""

from typing import override

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QWidget

from engine.io.datasets.dataset import ImageDataset
from engine.scenes.rbm.edits.inputs import UpdateInput
from engine.scenes.rbm.edits.training_set import AddImage, DeleteImage, LabelImage, SetTrainingSet
from engine.scenes.rbm.snapshot import RBMSnapshot
from engine.scenes.rbm.state import RBMMode
from gui.widgets.images import create_intensity_image
from gui.widgets.layout import (
    create_action,
    create_button,
    create_column,
    create_group,
    create_line_edit,
    create_live_label,
    create_row,
)
from gui.widgets.tile_grid import TileGrid
from gui.workspaces.image_model import ImageModelWorkspace

_NO_IMAGE = -1
_MAX_LABEL_LENGTH = 200
_LABEL_SAMPLE_SIZE = 1000  # captions are shown if any of this many leading images has a label


class TrainingSetStrip(QFrame):
    def __init__(self, workspace: ImageModelWorkspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._session = workspace.session
        self._training_set: ImageDataset | None = None

        self._title_label = create_live_label("heading")
        self.add_button = create_button(
            "Add to pictures",
            "Move the drawing from the visible plane into the training pictures (A)",
            lambda: self._session.apply_edit(AddImage()),
            "plus",
        )
        self.add_button.setShortcut("A")
        self.open_button = workspace.create_open_button(
            "Use the built-in faces, or open your own pictures",
            create_action(self, "&Remove all pictures", "Empty the gallery", self._remove_all_images),
        )
        self.tiles = TileGrid(
            "Click a picture to put it on the visible plane",
            single_row=True,
            placeholder_text="No training pictures yet. Draw one and add it, or open some.",
        )
        self.tiles.tile_selected.connect(self.select_image)
        self._selection_controls = self._create_selection_controls()

        header = create_column(self._title_label, create_row(self.add_button, self.open_button, spacing=3))
        self.setObjectName("card")
        self.setLayout(create_row(header, (self.tiles, 1), self._selection_controls, margins=(10, 6, 10, 4)))
        self.setFixedHeight(3 * self.fontMetrics().height() + 36)

    def show_snapshot(self, snapshot: RBMSnapshot) -> None:
        self.add_button.setEnabled(snapshot.mode is not RBMMode.GENERATE)
        previous_set = self._training_set
        training_set = snapshot.training_set
        if training_set is previous_set:
            return
        self._training_set = training_set
        self._title_label.setText(f"Training pictures: {len(training_set):,}")
        has_labels = (training_set.filled_labels[:_LABEL_SAMPLE_SIZE] != "").any()
        self.tiles.show_tiles(
            len(training_set),
            training_set.shape,
            lambda index: create_intensity_image(training_set.images[index]),
            training_set.get_label if has_labels else None,
        )
        is_same_size = previous_set is not None and len(previous_set) == len(training_set)
        self._show_selection(self.tiles.selected_index if is_same_size else _NO_IMAGE)

    def select_image(self, index: int) -> None:
        """Select a training image and copy it to the visible layer. An `index` of -1 deselects."""
        self._commit_label()
        self._show_selection(index)
        if index == _NO_IMAGE or self._training_set is None:
            return
        image = self._training_set.images[index]
        if self._workspace.snapshot.mode is RBMMode.GENERATE:  # which would not display the image
            edit = UpdateInput(canvas=image, known_mask=np.ones(image.shape, bool), mode=RBMMode.DRAW)
        else:
            edit = UpdateInput(canvas=image)
        self._session.apply_edit(edit, "Take a picture")

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self._delete_selected_image()
        else:
            event.ignore()

    def _create_selection_controls(self) -> QWidget:
        self.label_field = create_line_edit("Label", "The selected picture's label", _MAX_LABEL_LENGTH)
        self.label_field.editingFinished.connect(self._commit_label)
        self.replace_button = create_button(
            "Update", "Replace the selected picture with what is now drawn", self._replace_selected_image
        )
        self.delete_button = create_button(
            "Delete", "Remove the selected picture (Delete)", self._delete_selected_image
        )
        group = create_group(self.label_field, create_row(self.replace_button, self.delete_button, spacing=3))
        group.setFixedWidth(group.sizeHint().width())
        group.hide()
        return group

    def _show_selection(self, index: int) -> None:
        self.tiles.select(index)
        self._selection_controls.setVisible(index != _NO_IMAGE)
        if index != _NO_IMAGE and self._training_set is not None:
            self.label_field.setText(self._training_set.get_label(index))

    def _commit_label(self) -> None:
        index = self.tiles.selected_index
        if self.label_field.isModified() and index != _NO_IMAGE:
            self.label_field.setModified(False)
            self._session.apply_edit(LabelImage(index, self.label_field.text().strip()))
        self.label_field.clearFocus()

    def _replace_selected_image(self) -> None:
        self._commit_label()
        self._session.apply_edit(AddImage(self.tiles.selected_index), "Update picture")
        self._show_selection(_NO_IMAGE)

    def _delete_selected_image(self) -> None:
        if self.tiles.selected_index != _NO_IMAGE:
            self._session.apply_edit(DeleteImage(self.tiles.selected_index))
            self._show_selection(_NO_IMAGE)

    def _remove_all_images(self) -> None:
        if self._training_set is not None:
            empty_set = ImageDataset.create_empty(self._training_set.shape)
            self._session.apply_edit(SetTrainingSet(empty_set), "Remove all pictures")
