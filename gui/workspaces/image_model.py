"""The base class of the workspaces whose models train on images."""

from functools import partial
from pathlib import Path
from typing import override

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from engine.core.schema import StrictModel
from engine.io.datasets.dataset import ImageDataset
from engine.io.datasets.loading import DatasetSource, load_dataset
from engine.runtime.edits import Setting, SetValue
from engine.runtime.runner import SceneRunner
from engine.runtime.scene import PresentationSettings
from gui.importing.sources import create_import_actions
from gui.session import Session
from gui.widgets.layout import create_action, create_button
from gui.workspaces.base import Workspace


class ImageModelWorkspace(Workspace):
    """A workspace that imports images and edits training settings.

    A subclass implements `preview_images` and `use_dataset`.
    """

    step_name = "frame"
    max_speed = 120

    def __init__(self, parent: QWidget, session: Session, presentation: PresentationSettings) -> None:
        super().__init__(parent, session, presentation)
        faces_action = create_action(
            self,
            "Use the built-in &faces",
            "6,000 happy, sad and neutral faces",
            partial(self.load_images, "faces"),
        )
        self.file_actions = [faces_action, *create_import_actions(self, self.load_images)]

    def preview_images(self, source: DatasetSource, /) -> None:
        """Open the import preview for `source`.

        A single image goes onto the canvas, several are appended to the training set, and a dataset replaces it.
        """
        raise NotImplementedError

    def use_dataset(self, dataset: ImageDataset, /, append: bool = False) -> None:
        """Replace the training set with `dataset`, or append `dataset` to it."""
        raise NotImplementedError

    @override
    def handle_dropped_files(self, paths: list[Path], /) -> bool:
        from engine.io.graphs.reader import is_graph_file  # imported late to keep start-up fast

        if is_graph_file(paths[0]):
            return False
        self.load_images(paths)
        return True

    def load_images(self, source: DatasetSource) -> None:
        """Use the built-in dataset that a string `source` names, or preview any other `source`."""
        if isinstance(source, str):
            self.call_when_ready(partial(self._load_built_in_dataset, source))
        else:
            self.call_when_ready(partial(self.preview_images, source))

    def create_open_button(self, tooltip: str, *extra_actions: QAction) -> QPushButton:
        """Return a button whose menu lists `file_actions` and then `extra_actions`."""
        button = create_button("Open…", tooltip, lambda: None, "folder-open-outline")
        menu = QMenu(button)
        menu.addActions([*self.file_actions, *extra_actions])
        button.setMenu(menu)
        return button

    def change_setting[State, Model: StrictModel](
        self, setting: Setting[State, Model], field_name: str, value: object
    ) -> None:
        """Replace one field of the model that `setting` holds, reading the others on the worker thread."""

        def apply_change(runner: SceneRunner) -> None:
            settings: Model = getattr(runner.simulation, setting.name)
            key = type(settings).model_fields[field_name].alias or field_name
            edit = SetValue(setting, settings.model_copy(update={field_name: value}))
            runner.history.apply(edit, f"Change {key.replace('_', ' ')}")

        self.session.post(apply_change)

    def _load_built_in_dataset(self, name: str) -> None:
        self.session.read_async(
            "Drawing pictures", lambda on_progress: load_dataset(name, progress=on_progress), self.use_dataset
        )
