"""The parts of the main window that lessons use, as protocols, because `gui.shell` imports this package."""

from collections.abc import Collection
from pathlib import Path
from typing import Protocol

from PySide6.QtCore import SignalInstance
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from engine.runtime.scene import PresentationSettings
from gui.session import Session
from gui.widgets.banner import NoticeArea
from gui.widgets.status import StatusBar
from gui.widgets.transport import TransportBar
from gui.workspaces.base import Workspace


class DocumentHost(Protocol):
    """Opens files, and tracks the file of the current scene."""

    source_path: Path | None

    @property
    def lesson_loaded(self) -> SignalInstance: ...

    @property
    def about_to_close(self) -> SignalInstance: ...

    def open(self, path: Path, /) -> None: ...

    def prompt_open(self) -> None: ...


class SceneAutosaver(Protocol):
    """Autosaves the scene outside a lesson."""

    def set_suspended(self, is_suspended: bool, /) -> None: ...


class FileMenuHost(Protocol):
    @property
    def autosave(self) -> SceneAutosaver: ...


class LessonHost(Protocol):
    """The main window, which must also be a QMainWindow."""

    session: Session
    transport: TransportBar
    status_bar: StatusBar
    notices: NoticeArea
    undo_action: QAction
    redo_action: QAction
    workspace: Workspace | None

    @property
    def gallery(self) -> QWidget: ...

    @property
    def documents(self) -> DocumentHost: ...

    @property
    def file_menu(self) -> FileMenuHost: ...

    def create_workspace(self, presentation: PresentationSettings, kind: str, /) -> Workspace:
        """Return a hidden workspace for the session's current scene."""

    def show_workspace(self, workspace: Workspace, hidden_actions: Collection[QAction] = (), /) -> None:
        """Hide the current workspace and show this one, leaving `hidden_actions` off the transport bar."""

    def destroy_workspace(self, workspace: Workspace, /) -> None:
        """Destroy `workspace` once another one has replaced it."""
