"""The entry points through which a workspace imports images: the menu actions and the preview dialog."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from engine.io.datasets.dataset import ImageDataset
from engine.io.datasets.downloads import REMOTE_DATASETS
from engine.io.datasets.loading import DatasetSource
from engine.io.datasets.model_input import ModelInput
from gui import settings
from gui.session import Session
from gui.widgets.layout import create_action


def create_import_actions(parent: QWidget, on_selected: Callable[[DatasetSource], object]) -> list[QAction]:
    """Create the actions that select files, a directory or a download.

    `on_selected` is called with the selection, which it typically passes to `open_import_preview`.
    """

    def choose_files() -> None:
        file_names, _ = QFileDialog.getOpenFileNames(
            parent, "Open images or a data file", settings.get_last_directory()
        )
        select_paths(file_names)

    def choose_directory() -> None:
        directory_name = QFileDialog.getExistingDirectory(
            parent, "Open a folder of images", settings.get_last_directory()
        )
        select_paths([directory_name] if directory_name else [])

    def select_paths(names: list[str]) -> None:
        if names:  # empty if the user canceled
            paths = [Path(name) for name in names]
            settings.set_last_directory(paths[0])
            on_selected(paths)

    download_menu = QMenu("Down&load a data set", parent, toolTipsVisible=True)
    for dataset in REMOTE_DATASETS.values():
        tooltip = f"{dataset.description}. It is downloaded once, and kept"
        download_menu.addAction(
            create_action(parent, f"{dataset.title}…", tooltip, partial(on_selected, dataset))
        )
    open_files_action = create_action(
        parent,
        "Open &images or a data file…",
        "Images, or an IDX, NumPy, MATLAB or table file",
        choose_files,
        "Ctrl+I",
    )
    open_directory_action = create_action(
        parent,
        "Open a fol&der of images…",
        "Its sub-folders name the labels",
        choose_directory,
        "Ctrl+Shift+I",
    )
    return [open_files_action, open_directory_action, download_menu.menuAction()]


def open_import_preview(
    parent: QWidget,
    session: Session,
    source: DatasetSource,
    on_accept: Callable[[ImageDataset], object],
    fixed_size: tuple[int, int] | None = None,
    accept_text: str = "",
    model: ModelInput | None = None,
) -> None:
    """Open an `ImportPreviewDialog`, which documents the arguments, and return without waiting for it."""
    from gui.importing.preview import ImportPreviewDialog  # imported late, to keep start-up fast

    ImportPreviewDialog(parent, session, source, on_accept, fixed_size, accept_text, model).open()
