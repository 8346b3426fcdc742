"""Saves lesson progress in the background, so that closing the window needs no confirmation."""

import time
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QTimer

from engine.core.errors import InputError
from engine.lessons.persistence import PersistentLessonSession
from engine.runtime.runner import SceneRunner
from engine.runtime.worker import Frame
from gui.autosave_timing import EDIT_DELAY_SECONDS, THROTTLE_FACTOR
from gui.session import Session

_MAX_THROTTLE_SECONDS = 30.0  # the longest pause that a slow save imposes on the next automatic one

type _WriteFunction = Callable[[], None]


class ProgressAutosaver(QObject):
    """Copies changed steps on the worker thread, and writes the copies on the session's writer thread."""

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self._lesson_sessions: list[PersistentLessonSession] = []
        self._saved_command_count = -1
        self._earliest_save_time = 0.0
        self._has_last_save_failed = False
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._on_timeout)

    def add_lesson_session(self, lesson_session: PersistentLessonSession) -> None:
        self._lesson_sessions.append(lesson_session)

    def schedule_save(self, frame: Frame) -> None:
        """Start the save timer if `frame` shows an unsaved command, or a modified scene that is still running."""
        has_new_commands = frame.executed_command_count > self._saved_command_count
        is_changing = frame.is_modified and not frame.is_idle
        if (has_new_commands or is_changing) and not self._timer.isActive():
            delay_seconds = max(EDIT_DELAY_SECONDS, self._earliest_save_time - time.perf_counter())
            self._timer.start(round(1000 * delay_seconds))

    def save(self, include_playback: bool = True, on_finished: Callable[[str], object] | None = None) -> None:
        """Save the progress of every lesson asynchronously.

        Args:
            include_playback: Save the current step even if it has only played since the last save.
                A step that is training is saved in either case.
            on_finished: Receives the error message, which is empty on success. Without it, the first of a
                series of failures is shown in the window.
        """
        lesson_sessions = list(self._lesson_sessions)
        on_written = partial(self._on_written, time.perf_counter(), on_finished)

        def prepare_writes(runner: SceneRunner) -> list[_WriteFunction]:
            active_runner = runner if include_playback or runner.simulation.is_learning else None
            return [lesson_session.prepare_save(active_runner) for lesson_session in lesson_sessions]

        def start_writes(write_functions: list[_WriteFunction]) -> None:
            self._session.write_async(partial(_run_writes, write_functions), on_written)

        self._timer.stop()
        self._session.post(prepare_writes, start_writes)
        self._saved_command_count = self._session.posted_command_count

    def _on_timeout(self) -> None:
        self.save(include_playback=False)

    def _on_written(
        self, start_time: float, on_finished: Callable[[str], object] | None, error_message: str
    ) -> None:
        now = time.perf_counter()
        self._earliest_save_time = now + min(THROTTLE_FACTOR * (now - start_time), _MAX_THROTTLE_SECONDS)
        if error_message:
            self._invalidate_saved_versions()
        is_first_failure = bool(error_message) and not self._has_last_save_failed
        self._has_last_save_failed = bool(error_message)
        if on_finished:
            on_finished(error_message)
        elif is_first_failure:
            self._session.error_occurred.emit(
                f"The lesson's progress cannot be saved, so save the scene manually: {error_message}. "
                "Set SPINDREAM_HOME to use another directory."
            )

    def _invalidate_saved_versions(self) -> None:
        lesson_sessions = list(self._lesson_sessions)

        def invalidate(_: SceneRunner) -> None:
            for lesson_session in lesson_sessions:
                lesson_session.invalidate_saved_versions()

        self._session.post(invalidate)


def _run_writes(write_functions: list[_WriteFunction]) -> str:
    """Return the message of the first error, or an empty string."""
    try:
        for write in write_functions:
            write()
    except InputError as error:
        return str(error)
    return ""
