"""The File menu."""

from functools import partial

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from gui import settings, text
from gui.session import Session
from gui.shell.autosave import Autosave
from gui.shell.documents import DocumentController
from gui.shell.drop_handler import DropHandler
from gui.shell.export_controller import ExportController
from gui.widgets.banner import NoticeArea
from gui.widgets.layout import add_menu_action
from gui.workspaces.base import Workspace


class FileMenu(QMenu):
    """The File menu, which also owns the controllers for drops, autosaves and exports."""

    def __init__(
        self, window: QWidget, session: Session, documents: DocumentController, notices: NoticeArea
    ) -> None:
        super().__init__("&File", window)
        self.drop_handler = DropHandler(session, documents)
        self.autosave = Autosave(session, documents, notices)
        self._exporter = ExportController(session, documents, notices)
        self._documents = documents
        self._workspace: Workspace | None = None

        add_menu_action(self, "&Open scene…", documents.prompt_open, QKeySequence.StandardKey.Open)
        self._recent_menu = self.addMenu("Open &recent")
        self._recent_menu.setToolTipsVisible(True)
        add_menu_action(self, "&Save", documents.save, QKeySequence.StandardKey.Save)
        add_menu_action(self, "Save &as…", documents.save_as, "Ctrl+Shift+S")
        self.addSeparator()
        # The workspace's `file_actions` are inserted between these two separators.
        self._export_separator = self.addSeparator()
        add_menu_action(self, "Export a &figure or its numbers…", self._export_view, "Ctrl+P")
        add_menu_action(self, "Record the stage as a &GIF…", self._record_viewport)
        add_menu_action(self, "&Export arrays…", self._exporter.export_arrays, "Ctrl+E")
        add_menu_action(self, "Export an edge lis&t…", self._exporter.export_edge_list)
        add_menu_action(self, "Export the set-&up and its command…", self._exporter.export_scene_spec)
        self.addSeparator()
        add_menu_action(self, "&Quit", window.close, "Ctrl+Q")
        self.aboutToShow.connect(self._populate_recent_menu)

    def set_workspace(self, workspace: Workspace) -> None:
        """End any recording, and replace the previous workspace's actions with those of `workspace`."""
        self._exporter.stop_recording()
        if self._workspace:
            for action in self._workspace.file_actions:
                self.removeAction(action)
        self._workspace = workspace
        self.drop_handler.workspace = workspace
        self.insertActions(self._export_separator, workspace.file_actions)

    def shutdown(self) -> None:
        """End any recording, and delete the autosave and the temporary files."""
        self._exporter.stop_recording()
        self.autosave.close()
        self.drop_handler.close()

    def _export_view(self) -> None:
        if self._workspace:
            self._exporter.export_view(self._workspace)

    def _record_viewport(self) -> None:
        if self._workspace:
            self._exporter.start_recording(self._workspace.viewport)

    def _populate_recent_menu(self) -> None:
        menu = self._recent_menu
        menu.clear()
        for path in settings.get_recent_files():
            action = add_menu_action(menu, path.name.replace("&", "&&"), partial(self._documents.open, path))
            action.setToolTip(text.format_tooltip(str(path)))
        menu.setEnabled(not menu.isEmpty())
        menu.addSeparator()
        add_menu_action(menu, "&Clear this list", settings.clear_recent_files)
