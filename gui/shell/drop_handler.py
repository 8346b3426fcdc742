"""Routing of dropped and pasted files, images and text."""

import tempfile
from pathlib import Path

from PySide6.QtCore import QMimeData, Qt
from PySide6.QtGui import QImage

from engine.core.atomic import open_atomic
from engine.core.errors import InputError
from engine.io.datasets.loading import has_image_paths
from engine.scenes import presets
from engine.scenes.files import is_scene_file
from gui.session import Session
from gui.shell.documents import DocumentController
from gui.workspaces.base import Workspace

_IMAGE_IMPORT_PRESET = "draw"
_TOML_MARKERS = ("[model", "[[steps]]")  # of a scene and of a lesson


def is_supported_mime_data(mime_data: QMimeData) -> bool:
    """Return whether `mime_data` has local files, an image or text. Remote URLs are never fetched."""
    if _get_local_paths(mime_data) or mime_data.hasImage():
        return True
    return mime_data.hasText() and not mime_data.hasUrls()


class DropHandler:
    """Passes data to the open `workspace` if that accepts it, and otherwise opens a scene for it."""

    def __init__(self, session: Session, documents: DocumentController) -> None:
        self.workspace: Workspace | None = None
        self._session = session
        self._documents = documents
        self._temporary_directory: tempfile.TemporaryDirectory[str] | None = None
        documents.images_found.connect(lambda path: self._import_images([path]))

    def handle_mime_data(self, mime_data: QMimeData | None) -> None:
        if mime_data is None or not is_supported_mime_data(mime_data):
            self._session.error_occurred.emit("There is no file, picture, table or scene there to paste.")
            return
        if paths := _get_local_paths(mime_data):
            self.handle_files(paths)
            return
        try:
            path = self._write_temporary_file(mime_data)
        except (InputError, OSError) as error:
            self._session.error_occurred.emit(f"The data cannot be pasted: {error}")
        else:
            self.handle_files([path], Path("Pasted scene"))

    def handle_files(self, paths: list[Path], display_path: Path | None = None) -> None:
        """Import or open `paths`. `display_path` is passed to `DocumentController.open`."""
        if not is_scene_file(paths[0]) and self.workspace and self.workspace.handle_dropped_files(paths):
            return
        if has_image_paths(paths):
            self._import_images(paths)
        else:
            self._documents.open(paths[0], display_path=display_path)

    def close(self) -> None:
        if self._temporary_directory:
            self._temporary_directory.cleanup()

    def _import_images(self, paths: list[Path]) -> None:
        """Show the import preview, after opening a scene that trains on images if the open scene does not."""
        from gui.workspaces.image_model import ImageModelWorkspace  # imported late to keep start-up fast

        def show_preview(_frame: object = None) -> None:
            if isinstance(self.workspace, ImageModelWorkspace):
                self.workspace.load_images(paths)

        def show_preview_at_next_frame() -> None:
            self._session.frame_ready.connect(show_preview, Qt.ConnectionType.SingleShotConnection)

        if isinstance(self.workspace, ImageModelWorkspace):
            show_preview()
        else:
            self._documents.open(presets.find_scene(_IMAGE_IMPORT_PRESET), show_preview_at_next_frame)

    def _write_temporary_file(self, mime_data: QMimeData) -> Path:
        """Store an image or text in a file, so that the ordinary file readers handle it."""
        if self._temporary_directory is None:
            self._temporary_directory = tempfile.TemporaryDirectory(prefix="spindream-")
        directory = Path(self._temporary_directory.name)
        text = mime_data.text()

        # Spreadsheets provide copied cells both as tab-separated text and as an image.
        if mime_data.hasImage() and "\t" not in text:
            path = directory / "pasted picture.png"
            if not QImage(mime_data.imageData()).save(str(path)):
                raise InputError("the image is empty, or the disk is full")
            return path

        is_toml = any(marker in text for marker in _TOML_MARKERS)
        path = directory / ("pasted scene.toml" if is_toml else "pasted table.txt")
        with open_atomic(path) as stream:
            stream.write(text.encode(errors="replace"))
        return path


def _get_local_paths(mime_data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in mime_data.urls() if url.isLocalFile()]
