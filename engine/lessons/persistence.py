"""Saves a lesson's progress in the user's state directory.

Each lesson has a directory that holds `progress.json`, and one `<step key>.spindream` for each step with progress.
"""

import hashlib
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import Annotated, override

from pydantic import Field, ValidationError

from engine.core.atomic import get_file_version, has_changed, open_atomic
from engine.core.errors import InputError, error_context
from engine.core.paths import get_state_directory
from engine.core.schema import StrictModel
from engine.io.archive import Archive
from engine.lessons.lesson import Lesson, Step
from engine.lessons.session import LessonSession, StepState, StepVersion
from engine.runtime.runner import SceneRunner
from engine.scenes.files import (
    ARCHIVE_SUFFIX,
    copy_archive,
    create_scene_archive,
    load_scene,
    write_scene_archive,
)

_PROGRESS_FILE_NAME = "progress.json"
_MAX_STEM_LENGTH = 60
_PATH_HASH_LENGTH = 8


class _StepProgress(StrictModel):
    is_solved: Annotated[bool, Field(alias="solved")]
    uses_fallback: Annotated[bool, Field(alias="fell_back")]


class _LessonProgress(StrictModel):
    """The content of `progress.json`."""

    current_step_title: Annotated[str, Field(alias="place")] = ""
    steps: dict[str, _StepProgress] = Field(default_factory=dict)  # by step key


class PersistentLessonSession(LessonSession):
    """A session that restores its steps from disk and saves them there. Several windows may share a lesson.

    Attributes:
        directory: The location of the saved progress.
        current_step_title: The step to reopen the lesson at. The caller updates it.
        error_messages: One for each saved step that could not be restored. The caller clears it.
    """

    def __init__(self, lesson: Lesson) -> None:
        super().__init__()
        self.directory = _get_progress_directory(lesson)
        progress = self._read_progress()
        self.current_step_title = progress.current_step_title
        self.error_messages: list[str] = []
        self._step_progress = dict(progress.steps)
        # Each archive's version when this session last read or wrote it, to detect another window's writes.
        self._file_versions = {key: get_file_version(self._get_archive_path(key)) for key in progress.steps}
        # Each step's version and `is_solved` when it was last saved.
        self._saved_versions: dict[str, tuple[StepVersion, bool]] = {}
        self._keys_to_delete: set[str] = set()

    @property
    def solved_keys(self) -> set[str]:
        saved_keys = {key for key, progress in self._step_progress.items() if progress.is_solved}
        open_keys = {key for key, state in self.step_states.items() if state.is_solved}
        return saved_keys | open_keys

    @override
    def discard_steps(self, keys: Collection[str]) -> None:
        """Discard the steps' states now, and their archives at the next save."""
        super().discard_steps(keys)
        for key in keys:
            self._saved_versions.pop(key, None)
            if self._step_progress.pop(key, None):
                self._keys_to_delete.add(key)

    def prepare_save(self, active_runner: SceneRunner | None) -> Callable[[], None]:
        """Copy the steps that changed since the last save, and return a function that writes the copies.

        Args:
            active_runner: A runner whose step counts as changed, because playback does not change its version.

        Returns:
            A function that any thread can call. If it raises InputError, call `invalidate_saved_versions`.
        """
        archives = {}
        versions = {}
        for key, state in self.step_states.items():
            version = (state.version, state.is_solved)
            is_changed = self._saved_versions.get(key) != version or state.runner is active_runner
            if state.has_progress and is_changed:
                archives[key] = copy_archive(create_scene_archive(state.runner.get_current_scene()))
                versions[key] = version
                self._step_progress[key] = _StepProgress(
                    is_solved=state.is_solved, uses_fallback=state.uses_fallback
                )
        self._saved_versions |= versions  # only once every copy has succeeded
        keys_to_delete = self._keys_to_delete - archives.keys()
        self._keys_to_delete = set()
        progress = _LessonProgress(current_step_title=self.current_step_title, steps=self._step_progress)
        return partial(self._write_progress, progress, archives, keys_to_delete)

    def invalidate_saved_versions(self) -> None:
        """Make the next save include every step that has progress."""
        self._saved_versions.clear()

    @override
    def _restore_step(self, key: str, step: Step, source_version: StepVersion | None) -> StepState | None:
        progress = self._step_progress.get(key)
        if progress is None:
            return None
        path = self._get_archive_path(key)
        try:
            self._file_versions[key] = get_file_version(path)
            runner = SceneRunner(load_scene(path))
        except InputError as error:
            del self._step_progress[key]
            self.error_messages.append(
                f"“{step.title}” was restarted, because its saved progress cannot be read. {error}"
            )
            return None
        if progress.uses_fallback and step.otherwise:
            source_version = None
        state = StepState(runner, step, progress.uses_fallback, source_version)
        state.is_restored = True
        state.is_solved = progress.is_solved
        self._saved_versions[key] = (state.version, state.is_solved)
        return state

    def _get_archive_path(self, key: str) -> Path:
        return self.directory / f"{key}{ARCHIVE_SUFFIX}"

    def _read_progress(self) -> _LessonProgress:
        """Return empty progress if the file is missing or corrupt."""
        try:
            return _LessonProgress.model_validate_json((self.directory / _PROGRESS_FILE_NAME).read_bytes())
        except OSError, ValidationError:
            return _LessonProgress()

    def _write_progress(
        self, progress: _LessonProgress, archives: dict[str, Archive], keys_to_delete: set[str]
    ) -> None:
        """Merge `progress` into the files on disk, without overwriting a step that another window has saved."""
        with error_context(self.directory):
            self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            for key in keys_to_delete:
                self._get_archive_path(key).unlink(missing_ok=True)

        steps = {key: step for key, step in self._read_progress().steps.items() if key not in keys_to_delete}
        has_conflict = False
        for key, archive in archives.items():
            path = self._get_archive_path(key)
            if key in steps and has_changed(path, self._file_versions.get(key)):
                has_conflict = True
                continue
            write_scene_archive(path, archive)
            self._file_versions[key] = get_file_version(path)
            steps[key] = progress.steps[key]

        merged_progress = _LessonProgress(current_step_title=progress.current_step_title, steps=steps)
        with open_atomic(self.directory / _PROGRESS_FILE_NAME) as stream:
            stream.write(merged_progress.model_dump_json(indent=1).encode())
        if has_conflict:
            raise InputError("another window has saved its own progress for the same step of this lesson")


def _get_progress_directory(lesson: Lesson) -> Path:
    name = lesson.path.stem[:_MAX_STEM_LENGTH]
    if not lesson.is_built_in:  # lessons in different directories may share a file name
        path_hash = hashlib.sha256(bytes(lesson.path.resolve())).hexdigest()
        name += f"-{path_hash[:_PATH_HASH_LENGTH]}"
    return get_state_directory() / "lessons" / name
