"""Switches the main window between the steps of a lesson and the scene that was open before it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QMainWindow, QMessageBox, QWidget

from engine.lessons.lesson import Lesson
from engine.lessons.persistence import PersistentLessonSession
from engine.lessons.session import StepReport, StepState
from engine.runtime.runner import SceneRunner
from engine.runtime.scene import PresentationSettings
from engine.runtime.worker import Frame
from engine.scenes import presets
from gui.lessons.autosave import ProgressAutosaver
from gui.lessons.host import LessonHost
from gui.lessons.menu import LessonMenu
from gui.lessons.page import LessonPage
from gui.lessons.projector import ProjectorMode
from gui.lessons.workspace_cache import WorkspaceCache
from gui.widgets.layout import create_button, create_column
from gui.workspaces.base import Workspace

_NOTICE_TOPIC = "lesson"


@dataclass
class _SuspendedScene:
    """The scene that was open before the lesson, which leaving the lesson restores."""

    runner: SceneRunner
    workspace: Workspace | None  # None after a change of theme or font
    source_path: Path | None
    is_gallery_visible: bool


class _OpenedStep(NamedTuple):
    """A step's state, with the values that were read from it and its session on the worker thread."""

    state: StepState
    presentation: PresentationSettings
    report: StepReport
    solved_keys: set[str]
    error_messages: list[str]


class LessonController(QObject):
    """Opens lessons, navigates their steps and saves their progress.

    Attributes:
        lesson: The most recently opened lesson, which remains set after leaving it.
        step_index: The step that is displayed, or that has been requested.
        solved_keys: The keys of the lesson's steps whose challenges are solved.
        page_container: Holds the current page. The window places it in its layout.
        resume_button: Returns to the lesson after leaving it. The window places it in its layout.
    """

    def __init__(self, host: LessonHost) -> None:
        assert isinstance(host, QMainWindow)
        super().__init__(host)
        self._host: LessonHost = host
        self._window: QMainWindow = host
        self._session = host.session

        self.lesson: Lesson | None = None
        self.step_index = 0
        self.solved_keys: set[str] = set()
        self.lesson_sessions: dict[Path, PersistentLessonSession] = {}
        self.page: LessonPage | None = None
        self.workspace_cache = WorkspaceCache(host, self._window)
        self._autosaver = ProgressAutosaver(host.session, self)
        self._suspended_scene: _SuspendedScene | None = None
        self._current_state: StepState | None = None
        self._latest_request_id = 0  # incrementing it cancels a pending `go_to_step`
        self._projector_mode: ProjectorMode | None = None

        self._page_layout = create_column()
        self.page_container = QWidget()
        self.page_container.setLayout(self._page_layout)
        self.page_container.hide()
        self.resume_button = create_button(
            "Back to the lesson", "It is as you left it (Ctrl+L)", self.toggle_lesson, primary=True
        )
        self.resume_button.hide()
        self.menu = LessonMenu(host, self, self._window)
        self.menu.refresh()

        host.documents.lesson_loaded.connect(self.open_lesson)
        host.documents.about_to_close.connect(self.leave_lesson)

    @property
    def is_active(self) -> bool:
        """Whether the window is displaying a lesson."""
        return self._suspended_scene is not None

    @property
    def is_projecting(self) -> bool:
        return self._projector_mode is not None

    @property
    def title(self) -> str:
        """The title of the displayed lesson, or an empty string."""
        return self.lesson.title if self.lesson and self.is_active else ""

    @property
    def locked_controls(self) -> list[QAction | QWidget]:
        """The window's controls that must stay disabled during the current step."""
        return self.workspace_cache.locked_controls

    def open_lesson(self, lesson: Lesson) -> None:
        """Display `lesson` at the step where it was left, in this window or an earlier one."""
        is_new_session = lesson.path not in self.lesson_sessions
        if is_new_session:
            self.lesson_sessions[lesson.path] = PersistentLessonSession(lesson)
            self._autosaver.add_lesson_session(self.lesson_sessions[lesson.path])
        self.lesson = lesson
        self.go_to_step(lesson.get_step_index(self.lesson_sessions[lesson.path].current_step_title))

        notices = self._host.notices
        referenced_files = [
            name for name, path in lesson.scene_paths.items() if path.parent != presets.PRESET_DIRECTORY
        ]
        if is_new_session and self.step_index > 0:
            restart_button = create_button(
                "Start afresh", "Clear the work of every step", self.restart_lesson
            )
            notices.show_notice(_NOTICE_TOPIC, "The lesson is as you left it last time.", restart_button)
        elif referenced_files:
            message = f"This lesson also read {', '.join(referenced_files)}, from its own folder."
            notices.show_notice(_NOTICE_TOPIC, message)

    def go_to_next_step(self) -> None:
        if self.lesson and self.step_index + 1 < len(self.lesson.steps):
            self.go_to_step(self.step_index + 1)

    def go_to_previous_step(self) -> None:
        if self.step_index > 0:
            self.go_to_step(self.step_index - 1)

    def go_to_step(self, index: int) -> None:
        """Open a step on the worker thread, and then display it.

        `step_index` changes at once, so that the next key press skips a step that fails to open.
        """
        lesson = self.lesson
        assert lesson
        lesson_session = self.lesson_sessions[lesson.path]
        self.step_index = index
        self._latest_request_id += 1
        request_id = self._latest_request_id
        _commit_pending_input()
        self._host.notices.dismiss_notice(_NOTICE_TOPIC)

        def open_step(_: SceneRunner) -> _OpenedStep | None:
            if request_id != self._latest_request_id:  # superseded, as when a key auto-repeats
                return None
            return _open_step(lesson_session, lesson, index)

        def on_opened(opened_step: _OpenedStep | None) -> None:
            if opened_step and request_id == self._latest_request_id:
                self.workspace_cache.prune(self._is_state_open)
                self._show_step(lesson, opened_step)

        self._session.post(open_step, on_opened)

    def toggle_lesson(self) -> None:
        """Leave the lesson or return to it. If none has been opened, open the first built-in lesson."""
        if self.is_active:
            self.leave_lesson()
        elif self.lesson:
            self.go_to_step(self.step_index)
        else:
            first_lesson_name = next(iter(presets.LESSONS))
            self._host.documents.open(presets.find_scene(first_lesson_name))

    def leave_lesson(self) -> None:
        """Save the lesson's progress, and restore the scene that was open before it."""
        self._latest_request_id += 1
        suspended_scene = self._suspended_scene
        if suspended_scene is None:
            return
        _commit_pending_input()
        self._autosaver.save()
        self._suspended_scene = None
        self._current_state = None
        self.workspace_cache.deactivate_current()
        self._set_projecting(False)
        self._host.notices.dismiss_notice(_NOTICE_TOPIC)
        self._resume_scene(suspended_scene)

    def toggle_projector(self) -> None:
        self._set_projecting(not self.is_projecting)
        if not self.is_active:
            self.toggle_lesson()

    def restart_step(self) -> None:
        assert self.lesson
        has_progress = self._current_state is not None and self._current_state.has_progress
        if not has_progress or self._confirm_discard("Drop the work in this step, and start it again?"):
            self._discard_steps((self.lesson.step_keys[self.step_index],))
            self.go_to_step(self.step_index)

    def restart_lesson(self) -> None:
        assert self.lesson
        if self._confirm_discard("Drop the work in every step of this lesson, and start from the beginning?"):
            self._discard_steps(self.lesson.step_keys)
            self.go_to_step(0)

    def save_before_closing(self, on_success: Callable[[], None]) -> None:
        """Save all progress, then call `on_success`. If saving fails, ask the user whether to go on."""
        if not self.lesson_sessions:
            on_success()
            return

        def on_saved(error_message: str) -> None:
            question = f"The lesson's progress cannot be saved: {error_message}.\n\nClose anyway?"
            if not error_message or self._confirm_discard(question):
                on_success()

        _commit_pending_input()
        self._autosaver.save(on_finished=on_saved)

    def rebuild_workspaces(self) -> None:
        """Discard every workspace after a change of theme or font. Each is rebuilt when it is next displayed."""
        if self._suspended_scene and self._suspended_scene.workspace:
            self._host.destroy_workspace(self._suspended_scene.workspace)
            self._suspended_scene.workspace = None
        self.workspace_cache.clear()
        if self.is_active:
            self.go_to_step(self.step_index)

    def show_frame(self, frame: Frame) -> None:
        report: StepReport | None = frame.report
        if not (self.is_active and self.page and report):
            return
        self.page.show_report(report)
        self._autosaver.schedule_save(frame)
        if report.is_solved:
            self.solved_keys.add(self.page.step_key)

    def _is_state_open(self, state: StepState) -> bool:
        return any(state in session.step_states.values() for session in self.lesson_sessions.values())

    def _show_step(self, lesson: Lesson, opened_step: _OpenedStep) -> None:
        if not self.is_active:
            self._suspend_scene()
            if self.is_projecting:
                # Projector mode changed the font before the scene was suspended. This reopens the step.
                self.rebuild_workspaces()
                return
        elif self._current_state and self._current_state.has_progress:
            self._autosaver.save()

        state = opened_step.state
        self._current_state = state
        self.solved_keys = opened_step.solved_keys
        self._session.cancel_read()
        self._session.resume(state.runner)
        self._host.documents.source_path = Path(f"{lesson.path.stem}-step-{self.step_index + 1}.toml")

        page = self._replace_page(lesson, opened_step)
        self.workspace_cache.activate(state, lesson, page, opened_step.presentation, self.is_projecting)

        for message in opened_step.error_messages:
            self._session.error_occurred.emit(message)
        for formula in page.formulas:
            if not formula.is_typeset:
                self._session.error_occurred.emit(f"This formula cannot be typeset: {formula.plain_text}")

    def _replace_page(self, lesson: Lesson, opened_step: _OpenedStep) -> LessonPage:
        if self.page:
            self.page.hide()
            self.page.deleteLater()
        self._update_navigation(is_gallery_visible=False)
        self.page = LessonPage(
            self, lesson, self.step_index, opened_step.state, opened_step.report, self.menu.page_actions
        )
        self._page_layout.addWidget(self.page)
        self.page.show()
        return self.page

    def _suspend_scene(self) -> None:
        host = self._host
        assert self._session.runner
        self._suspended_scene = _SuspendedScene(
            runner=self._session.runner,
            workspace=host.workspace,
            source_path=host.documents.source_path,
            is_gallery_visible=not host.gallery.isHidden(),
        )
        host.file_menu.autosave.set_suspended(True)

    def _resume_scene(self, suspended_scene: _SuspendedScene) -> None:
        host = self._host
        self._session.cancel_read()
        self._session.resume(suspended_scene.runner)
        host.documents.source_path = suspended_scene.source_path
        host.file_menu.autosave.set_suspended(False)
        self._update_navigation(suspended_scene.is_gallery_visible)
        workspace = suspended_scene.workspace
        if workspace is None:
            scene = suspended_scene.runner.scene
            workspace = host.create_workspace(scene.presentation, scene.simulation.kind)
        host.show_workspace(workspace)

    def _update_navigation(self, is_gallery_visible: bool) -> None:
        self._host.gallery.setVisible(is_gallery_visible)
        self.page_container.setVisible(self.is_active)
        self.resume_button.setVisible(not self.is_active)
        self.menu.refresh()

    def _set_projecting(self, is_projecting: bool) -> None:
        if is_projecting == self.is_projecting:
            return
        self.workspace_cache.clear()  # first, or Qt would restyle every cached workspace for the new font
        if self._projector_mode:
            self._projector_mode.restore_window()
        self._projector_mode = ProjectorMode(self._window) if is_projecting else None
        self.rebuild_workspaces()

    def _discard_steps(self, keys: tuple[str, ...]) -> None:
        assert self.lesson
        lesson_session = self.lesson_sessions[self.lesson.path]
        self._session.post(lambda _: lesson_session.discard_steps(keys))

    def _confirm_discard(self, question: str) -> bool:
        discard = QMessageBox.StandardButton.Discard
        cancel = QMessageBox.StandardButton.Cancel
        dialog = QMessageBox(QMessageBox.Icon.Question, "Lesson", question, discard | cancel, self._window)
        dialog.setTextFormat(Qt.TextFormat.PlainText)
        dialog.setDefaultButton(cancel)
        return dialog.exec() == discard


def _open_step(lesson_session: PersistentLessonSession, lesson: Lesson, index: int) -> _OpenedStep:
    """Open a step and record it as the current one. Call it on the worker thread."""
    state = lesson_session.open_step(lesson, index)
    lesson_session.current_step_title = state.step.title
    error_messages = lesson_session.error_messages
    lesson_session.error_messages = []
    return _OpenedStep(
        state=state,
        presentation=state.runner.scene.presentation,
        report=state.update_report(),
        solved_keys=lesson_session.solved_keys,
        error_messages=error_messages,
    )


def _commit_pending_input() -> None:
    """Clear the focus, so that a partly typed value is applied to the scene that is being left."""
    if focus_widget := QApplication.focusWidget():
        focus_widget.clearFocus()
