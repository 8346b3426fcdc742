"""The export commands of the File menu.

The modules that only an export needs are imported on first use, to keep start-up fast.
"""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QApplication, QWidget

from engine.io.array_export import write_arrays
from engine.io.csv_export import write_csv
from engine.io.edge_list_export import write_edge_list
from engine.runtime.runner import SceneRunner
from gui.session import Session
from gui.shell.documents import DocumentController
from gui.widgets.banner import NoticeArea
from gui.widgets.layout import create_button
from gui.workspaces.base import Workspace

if TYPE_CHECKING:
    from gui.exporting.recorder import GIFRecorder


class ExportController:
    """Prompts for an output path, writes the file on another thread, and shows a notice when it is written."""

    def __init__(self, session: Session, documents: DocumentController, notices: NoticeArea) -> None:
        self._session = session
        self._documents = documents
        self._notices = notices
        self._recorder: GIFRecorder | None = None

    def export_view(self, workspace: Workspace) -> None:
        """Let the user choose one of the workspace's views and a format, and export that view."""
        from gui.exporting import csv_export, figures
        from gui.exporting.figure_dialog import ExportFormat, FigureDialog
        from gui.shell.view_discovery import find_views

        self._notices.dismiss_notice("export")  # which would reduce the size of the views
        dialog = FigureDialog(workspace, find_views(workspace))
        dialog.exec()
        view = dialog.selected_view
        export_format = dialog.selected_format
        dialog.deleteLater()

        # The contents are captured before the file dialog opens, because the scene keeps running behind it.
        match export_format:
            case ExportFormat.PNG:
                image = figures.render_image(view)
                self._export_contents("Export the figure", "PNG figures", ".png", figures.write_png, image)
            case ExportFormat.SVG:
                document = figures.render_svg(view)
                self._export_contents("Export the figure", "SVG figures", ".svg", figures.write_svg, document)
            case ExportFormat.CSV:
                rows = csv_export.extract_rows(view)
                self._export_contents("Export the numbers", "Tables", ".csv", write_csv, rows)
            case ExportFormat.GIF:
                self.start_recording(view)
            case ExportFormat.CLIPBOARD:
                QApplication.clipboard().setImage(figures.render_image(view))
                self._notices.show_notice("export", "The picture is on the clipboard.")

    def start_recording(self, view: QWidget) -> None:
        from gui.exporting.recorder import GIFRecorder

        self.stop_recording()
        self._notices.dismiss_notice("export")
        if path := self._documents.prompt_output_path("Record a GIF", "GIF films", ".gif"):
            self._recorder = GIFRecorder(view, path, self._session, self._notices)

    def stop_recording(self) -> None:
        if self._recorder:
            self._recorder.stop()
            self._recorder.deleteLater()
            self._recorder = None

    def export_arrays(self) -> None:
        if path := self._documents.prompt_output_path("Export arrays for NumPy", "NumPy arrays", ".npz"):
            self._session.post(
                lambda runner: write_arrays(path, runner.simulation.export_arrays()),
                lambda _: self._notify_written(path),
            )

    def export_edge_list(self) -> None:
        if path := self._documents.prompt_output_path("Export an edge list", "Edge lists", ".csv"):
            self._session.post(
                lambda runner: write_edge_list(path, runner.simulation.export_arrays()),
                lambda warning: self._notify_written(path, warning),
            )

    def export_scene_spec(self) -> None:
        """Write the scene as TOML, and show the command that reproduces its run."""
        path = self._documents.prompt_output_path("Export the set-up", "Written scenes", ".toml")
        if path is None:
            return

        def write_spec(runner: SceneRunner) -> tuple[str, list[Path]]:
            from engine.scenes.spec_export import export_scene_spec

            return export_scene_spec(path, runner.get_current_scene())

        def on_success(result: tuple[str, list[Path]]) -> None:
            command, written_paths = result
            copy_button = create_button(
                "Copy the command",
                "Put it on the clipboard",
                lambda: QApplication.clipboard().setText(command),
            )
            file_list = " and ".join([str(path), *(extra_path.name for extra_path in written_paths[1:])])
            message = f"Wrote {file_list}. In that folder, this repeats the run:\n{command}"
            self._notices.show_notice("export", message, copy_button)

        self._session.post(write_spec, on_success)

    def _export_contents[Contents](
        self,
        title: str,
        file_type: str,
        suffix: str,
        write: Callable[[Path, Contents], object],
        contents: Contents,
    ) -> None:
        if path := self._documents.prompt_output_path(title, file_type, suffix):
            self._session.write_async(lambda: write(path, contents), lambda _: self._notify_written(path))

    def _notify_written(self, path: Path, warning: str = "") -> None:
        self._notices.show_notice("export", f"Wrote {path}. {warning}".strip())
