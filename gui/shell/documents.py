"""Opening and saving scenes, and the confirmation before unsaved changes are lost."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from engine.core.atomic import get_file_version, has_changed
from engine.io.graphs.options import AmbiguousGraphError, FormatName, GraphOptions, NotAGraphError
from engine.lessons.lesson import Lesson
from engine.lessons.loading import find_lesson
from engine.runtime.runner import SceneRunner
from engine.runtime.scene import Scene
from engine.scenes import presets
from engine.scenes.files import ARCHIVE_SUFFIX, SpecScene, load_scene, save_scene
from engine.scenes.graph_import import GraphScene
from gui import settings, text
from gui.session import Session
from gui.widgets.choice_dialog import prompt_choice
from gui.workspaces import get_workspace_class

type _Callback = Callable[[], object]
type _ReadResult = Scene | Lesson | AmbiguousGraphError | NotAGraphError

_Button = QMessageBox.StandardButton
_UNSAVED_CHANGES_QUESTION = "This scene has changes that are not saved. Save them?"
_DERIVED_SCENE_QUESTION = "Your work goes on in a new scene, and this one closes. Save it first?"


@dataclass(frozen=True)
class _OpenRequest:
    """The arguments of `DocumentController.open`."""

    path: Path
    on_success: _Callback | None
    display_path: Path | None
    graph_options: GraphOptions


class DocumentController(QObject):
    """Loads and saves the window's scene, and tracks its file.

    Attributes:
        opened: Emitted with the `PresentationSettings` and the kind of a scene that has been opened.
        saved: Emitted after the scene has been written to `source_path`.
        about_to_close: Emitted before the scene is replaced or the user is asked about it, so that an active
            lesson restores it first.
        close_cancelled: Emitted when the user cancels an operation, so that the open scene stays open.
        lesson_loaded: Emitted with the `Lesson` that an opened file contains.
        graph_loaded: Emitted with a summary of how a graph file was read, and a callback that takes a format
            name and reopens the file in that format.
        images_found: Emitted with the path of an opened file that contains images instead of a scene.
        source_path: The file that the scene was opened from or last saved to, or a name for a scene without one.
        referenced_files: The names of the other files that the user's scene file refers to.
    """

    opened = Signal(object, str)
    saved = Signal()
    about_to_close = Signal()
    close_cancelled = Signal()
    lesson_loaded = Signal(object)
    graph_loaded = Signal(str, object)
    images_found = Signal(object)

    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self.source_path: Path | None = None
        self.referenced_files: tuple[str, ...] = ()
        self._window = window
        self._session = session

    def prompt_open(self) -> None:
        filters = f"Scenes, lessons, graphs and data (*);;Scenes and lessons (*{ARCHIVE_SUFFIX} *.toml)"
        file_name, _ = QFileDialog.getOpenFileName(
            self._window, "Open a scene, a lesson or a graph", self._get_initial_directory(), filters
        )
        if file_name:
            self.open(Path(file_name))

    def open(
        self,
        path: Path,
        on_success: _Callback | None = None,
        display_path: Path | None = None,
        graph_options: GraphOptions = GraphOptions(),  # noqa: B008 (frozen)
    ) -> None:
        """Read a scene, lesson, graph or data file on the reader thread, and then show it.

        The user is asked about unsaved changes only after the read, so that an invalid file changes nothing.

        Args:
            path: The file to read.
            on_success: Called after a scene has been opened.
            display_path: The `source_path` for a file that is not the user's own, such as pasted text.
            graph_options: How to read a graph file.
        """
        self._start_read(_OpenRequest(path, on_success, display_path, graph_options))

    def open_derived_scene(self, scene: Scene) -> None:
        """Replace the open scene with `scene`, which was derived from it and has no file."""

        def show_derived_scene() -> None:
            self.show_scene(Path(scene.presentation.title), scene)
            self.mark_modified()

        self.confirm_close(show_derived_scene, _DERIVED_SCENE_QUESTION)

    def show_scene(self, path: Path, scene: Scene) -> None:
        """Replace the open scene with `scene` without confirmation, and make `path` the `source_path`."""
        self.about_to_close.emit()  # a lesson can have started since the confirmation
        self.source_path = path
        self.referenced_files = ()
        self._session.open(scene)

        is_user_file = self._get_user_file() is not None
        if is_user_file:
            settings.add_recent_file(path)
            if isinstance(scene, SpecScene):
                self.referenced_files = scene.referenced_files
            if _is_archive(path):
                self._session.post(_count_all_training_as_changes)

        self.opened.emit(scene.presentation, scene.simulation.kind)
        if isinstance(scene, GraphScene):
            display_path = None if is_user_file else path
            self.graph_loaded.emit(scene.read_summary, partial(self._reload_graph, scene.path, display_path))

    def mark_modified(self) -> None:
        def set_modified(runner: SceneRunner) -> None:
            runner.history.is_modified = True

        self._session.post(set_modified)

    def save(self, on_success: _Callback | None = None) -> None:
        """Write the scene to `source_path` if that is an archive, and otherwise prompt for a path."""
        if self.source_path and _is_archive(self.source_path):
            self._write_scene(self.source_path, on_success, overwrite=False)
        else:
            self.save_as(on_success)

    def save_as(self, on_success: _Callback | None = None, default_stem: str = "") -> None:
        if path := self.prompt_output_path(
            "Save the scene", "Spindream scenes", ARCHIVE_SUFFIX, default_stem
        ):
            self._write_scene(path, on_success, overwrite=True)
        else:
            self.close_cancelled.emit()

    def confirm_close(self, on_confirmed: _Callback, question: str = _UNSAVED_CHANGES_QUESTION) -> None:
        """Call `on_confirmed` if the scene is unmodified, or once the user has saved or discarded the changes."""

        def confirm(is_modified: bool) -> None:
            answer = self._prompt_save_changes(question) if is_modified else _Button.Discard
            if answer == _Button.Save:
                self.save(on_confirmed)
            elif answer == _Button.Discard:
                on_confirmed()
            else:
                self.close_cancelled.emit()

        self.about_to_close.emit()
        frame = self._session.frame
        if frame is None:
            confirm(is_modified=False)
        elif self._session.is_synchronized:
            confirm(frame.is_modified)
        else:
            self._session.post(lambda runner: runner.history.is_modified, confirm)

    def prompt_output_path(
        self, title: str, file_type: str, suffix: str, default_stem: str = ""
    ) -> Path | None:
        """Show a save dialog. Return a path that ends in `suffix`, or None if nothing is to be written.

        Args:
            title: The dialog's title.
            file_type: The name of the dialog's file filter.
            suffix: The file extension, including its dot.
            default_stem: The suggested file name, by default that of `source_path`.
        """
        if not default_stem:
            default_stem = self.source_path.stem if self.source_path else "scene"
        dialog = QFileDialog(self._window, title, self._get_initial_directory(), f"{file_type} (*{suffix})")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(suffix)
        dialog.selectFile(default_stem + suffix)
        if not dialog.exec():
            return None
        path = Path(dialog.selectedFiles()[0])
        settings.set_last_directory(path)
        if path.suffix.lower() == suffix:
            return path

        # The dialog appends no suffix to a name such as "run.2", so it has not confirmed overwriting this path.
        path = path.with_name(path.name + suffix)
        if path.exists():
            self._session.error_occurred.emit(
                f"{path} already exists. Choose it by its full name to replace it."
            )
            return None
        return path

    def _start_read(self, request: _OpenRequest) -> None:
        # The reader thread receives only plain data, because `request.on_success` can refer to Qt objects.
        read_file = partial(_read_file, request.path, request.graph_options)
        self._session.read_async(
            f"Opening {request.path.stem}", lambda _: read_file(), partial(self._handle_read_result, request)
        )

    def _retry_read(self, request: _OpenRequest, option_overrides: dict[str, Any]) -> None:
        graph_options = replace(request.graph_options, **option_overrides)
        self._start_read(replace(request, graph_options=graph_options))

    def _handle_read_result(self, request: _OpenRequest, result: _ReadResult) -> None:
        match result:
            case Scene():
                self.confirm_close(partial(self._show_requested_scene, request, result))
            case AmbiguousGraphError():
                self._prompt_graph_interpretation(request, result)
            case NotAGraphError():
                self.images_found.emit(request.path)
            case Lesson():
                if not result.is_built_in and request.display_path is None:
                    settings.add_recent_file(request.path)
                self.lesson_loaded.emit(result)

    def _show_requested_scene(self, request: _OpenRequest, scene: Scene) -> None:
        self.show_scene(request.display_path or request.path, scene)
        if request.on_success:
            request.on_success()

    def _prompt_graph_interpretation(self, request: _OpenRequest, error: AmbiguousGraphError) -> None:
        path = request.path
        answers: dict[str, _Callback] = {}
        for description, options in error.interpretations:
            answers[text.capitalize_first(description)] = partial(self._retry_read, request, options)
        if error.may_be_images:
            answers["Images, not a network"] = partial(self.images_found.emit, path)
        question = f"{error.question.replace(str(path), path.name, 1)}. How should the file be read?"
        prompt_choice(self._window, "Open a graph file", question, answers, self.close_cancelled.emit)

    def _reload_graph(self, path: Path, display_path: Path | None, format_name: FormatName) -> None:
        self.open(path, display_path=display_path, graph_options=GraphOptions(format=format_name))

    def _prompt_save_changes(self, question: str) -> int:
        buttons = _Button.Save | _Button.Discard | _Button.Cancel
        message_box = QMessageBox(QMessageBox.Icon.Question, "Unsaved work", question, buttons, self._window)
        message_box.setTextFormat(Qt.TextFormat.PlainText)
        message_box.setDefaultButton(_Button.Save)
        return message_box.exec()

    def _get_user_file(self) -> Path | None:
        """Return `source_path` if it is an existing file and not a preset."""
        path = self.source_path
        if path and path.parent != presets.PRESET_DIRECTORY and path.is_file():
            return path
        return None

    def _get_initial_directory(self) -> str:
        user_file = self._get_user_file()
        return str(user_file.parent) if user_file else settings.get_last_directory()

    def _write_scene(self, path: Path, on_success: _Callback | None, overwrite: bool) -> None:
        """Save on the worker. Without `overwrite`, ask before replacing a file that has changed externally."""

        def write(runner: SceneRunner) -> bool:
            if not overwrite and has_changed(path, runner.scene.file_version):
                return False
            save_scene(path, runner.get_current_scene())
            runner.scene.file_version = get_file_version(path)
            runner.history.is_modified = runner.simulation.is_learning
            _count_all_training_as_changes(runner)
            return True

        def on_result(is_written: bool) -> None:
            if not is_written:
                self._prompt_save_conflict(path, on_success)
                return
            self.source_path = path
            settings.add_recent_file(path)
            self.saved.emit()
            if on_success:
                on_success()

        self._session.post(write, on_result)

    def _prompt_save_conflict(self, path: Path, on_success: _Callback | None) -> None:
        save_copy = partial(self.save_as, on_success, f"{path.stem} (copy)")
        overwrite_file = partial(self._write_scene, path, on_success, overwrite=True)
        answers: dict[str, _Callback] = {
            "Keep both: save this scene under another name…": save_copy,
            "Replace the file, and discard its changes": overwrite_file,
        }
        question = f"{path.name} has changed on disk since this window opened or saved it."
        prompt_choice(self._window, "The file has changed", question, answers, self.close_cancelled.emit)


def _is_archive(path: Path) -> bool:
    return path.suffix.lower() == ARCHIVE_SUFFIX


def _count_all_training_as_changes(runner: SceneRunner) -> None:
    """Brief training of a preset is discarded without confirmation, but training of a saved scene is not."""
    runner.discardable_seconds = 0


def _read_file(path: Path, graph_options: GraphOptions) -> _ReadResult:
    """Load a lesson or a scene. Return, instead of raising, an error that the window can resolve."""
    if lesson := find_lesson(path):
        return lesson
    try:
        scene = load_scene(path, graph_options=graph_options)
    except AmbiguousGraphError as error:
        return error
    except NotAGraphError as error:
        if graph_options != GraphOptions():  # the user has stated that it is a graph
            raise
        return error
    get_workspace_class(scene.simulation.kind)  # imports the workspace here, instead of on the GUI thread
    return scene
