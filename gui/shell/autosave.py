"""Periodic saving of a modified scene, and its recovery after a crash.

Each window autosaves into a directory of its own, and holds a lock file next to that directory. A directory
whose lock can be acquired belongs to a process that has ended.
"""

import secrets
import shutil
import time
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer

from engine.core.errors import InputError
from engine.core.paths import get_state_directory
from engine.io.archive import Archive
from engine.runtime.runner import SceneRunner
from engine.runtime.worker import Frame
from engine.scenes.files import ARCHIVE_SUFFIX, copy_archive, create_scene_archive, write_scene_archive
from gui.autosave_timing import EDIT_DELAY_SECONDS, RUNNING_INTERVAL_SECONDS, THROTTLE_FACTOR
from gui.memory import trim_heap
from gui.session import Session
from gui.shell.documents import DocumentController
from gui.widgets.banner import NoticeArea
from gui.widgets.layout import create_button

_MAX_STEM_LENGTH = 60
_RECOVERED_LABEL = " (recovered)"


class _AutosaveSlot:
    """A lockable directory that contains at most one scene archive."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.lock = QLockFile(f"{directory}.lock")
        self.lock.setStaleLockTime(0)  # the lock never expires while its process is alive

    def find_archive(self) -> Path | None:
        return next(self.directory.glob(f"*{ARCHIVE_SUFFIX}"), None)

    def write(self, stem: str, archive: Archive) -> None:
        """Replace the slot's archive, or create one that is named after `stem`."""
        self.directory.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self.lock.isLocked():
            self.lock.tryLock(0)
        self.directory.mkdir(exist_ok=True)
        write_scene_archive(self.find_archive() or self.directory / f"{stem}{ARCHIVE_SUFFIX}", archive)

    def delete(self) -> None:
        shutil.rmtree(self.directory, ignore_errors=True)
        self.lock.unlock()


class Autosave(QObject):
    """Keeps an autosave of the open scene while it is modified, and offers abandoned autosaves for recovery."""

    def __init__(self, session: Session, documents: DocumentController, notices: NoticeArea) -> None:
        super().__init__(documents)
        self._session = session
        self._documents = documents
        self._notices = notices
        self._root_directory = get_state_directory() / "autosave"
        self._slot: _AutosaveSlot | None = None
        self._offered_slot: _AutosaveSlot | None = None
        self._saved_command_count = -1
        self._earliest_save_time = 0.0
        self._is_writing = False
        self._is_suspended = False
        self._has_reported_error = False

        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._on_timeout)
        session.frame_ready.connect(self._on_frame_ready)
        documents.opened.connect(self.discard)

    def discard(self) -> None:
        """Delete the open scene's autosave, because its changes have been saved or discarded."""
        self._timer.stop()
        self._saved_command_count = -1
        if self._slot:
            self._session.write_async(self._slot.delete)
            self._slot = None

    def set_suspended(self, is_suspended: bool) -> None:
        """Suspend or resume autosaving. During a lesson the frames belong to other scenes."""
        if is_suspended and self._timer.isActive():
            # The scheduled save happens now, even behind another write, because the scene is about to be replaced.
            self._timer.stop()
            self._save()
        self._is_suspended = is_suspended

    def offer_recovery(self) -> None:
        """Show a notice for the newest abandoned autosave. Recovering or discarding it offers the next."""
        self._notices.dismiss_notice("recovery")
        directories = [path for path in self._root_directory.glob("*") if path.is_dir()]
        for directory in sorted(directories, key=lambda path: path.name, reverse=True):
            slot = _AutosaveSlot(directory)
            if not slot.lock.tryLock(0):
                continue
            if archive_path := slot.find_archive():
                self._show_recovery_notice(slot, archive_path)
                return
            slot.delete()

    def close(self) -> None:
        """Delete this window's autosave, and leave an offered autosave for the next start."""
        self.discard()
        if self._offered_slot:
            self._offered_slot.lock.unlock()

    def _show_recovery_notice(self, slot: _AutosaveSlot, archive_path: Path) -> None:
        self._offered_slot = slot
        modification_time = time.localtime(archive_path.stat().st_mtime)
        timestamp = time.strftime("%d %B at %H:%M", modification_time).lstrip("0")
        recover = partial(self._recover, slot, archive_path)
        discard = partial(self._discard_offered_slot, slot)
        self._notices.show_notice(
            "recovery",
            f"Spindream ended with unsaved work on “{archive_path.stem}”, from {timestamp}.",
            create_button("Recover", "Open that work as it was", recover, primary=True),
            create_button("Discard", "Delete that work for good. Close keeps it for the next start", discard),
        )

    def _recover(self, slot: _AutosaveSlot, archive_path: Path) -> None:
        def on_success() -> None:
            # This window adopts the slot, so that the archive remains until the scene is saved or discarded.
            self._slot = slot
            self._offered_slot = None
            self._documents.mark_modified()
            self.offer_recovery()

        display_path = Path(archive_path.stem.removesuffix(_RECOVERED_LABEL) + _RECOVERED_LABEL)
        self._documents.open(archive_path, on_success, display_path)

    def _discard_offered_slot(self, slot: _AutosaveSlot) -> None:
        slot.delete()
        self.offer_recovery()

    def _on_frame_ready(self, frame: Frame) -> None:
        if self._is_suspended:
            return
        if not frame.is_modified:
            if frame.executed_command_count == self._session.posted_command_count:
                self.discard()
        elif frame.executed_command_count > self._saved_command_count:
            self._schedule_save(EDIT_DELAY_SECONDS)
        elif not frame.is_idle:
            # The last save that a run schedules also captures its final state.
            self._schedule_save(RUNNING_INTERVAL_SECONDS)

    def _schedule_save(self, delay_seconds: float) -> None:
        """Start the timer, unless it would already expire sooner."""
        delay_ms = 1000 * max(delay_seconds, self._earliest_save_time - time.perf_counter())
        if not self._timer.isActive() or self._timer.remainingTime() > delay_ms:
            self._timer.start(round(delay_ms))

    def _on_timeout(self) -> None:
        if self._is_writing:
            self._timer.start(round(1000 * EDIT_DELAY_SECONDS))
        else:
            self._save()

    def _save(self) -> None:
        """Copy the scene on the worker, and then write the copy on the writer thread."""
        if self._slot is None:
            # Sorting the directories by name sorts them by age.
            self._slot = _AutosaveSlot(self._root_directory / f"{time.time():.0f}-{secrets.token_hex(4)}")
        slot = self._slot
        source_path = self._documents.source_path
        stem = source_path.stem[:_MAX_STEM_LENGTH] if source_path else "scene"
        start_time = time.perf_counter()

        def start_write(archive: Archive) -> None:
            if slot is not self._slot:  # it has been discarded meanwhile
                return
            self._is_writing = True
            self._session.write_async(
                partial(_try_write, slot, stem, archive),
                partial(self._on_write_result, start_time),
                self._on_write_finished,
            )

        self._session.post(_copy_scene_archive, start_write)
        self._saved_command_count = self._session.posted_command_count

    def _on_write_finished(self) -> None:
        self._is_writing = False

    def _on_write_result(self, start_time: float, error_message: str) -> None:
        now = time.perf_counter()
        self._earliest_save_time = now + THROTTLE_FACTOR * (now - start_time)
        if error_message and not self._has_reported_error:
            self._session.error_occurred.emit(
                f"Autosave is not working, so save manually: {error_message}. "
                "Set SPINDREAM_HOME to a writable directory."
            )
        self._has_reported_error = bool(error_message)


def _copy_scene_archive(runner: SceneRunner) -> Archive:
    """Return an archive that shares no array with the running simulation."""
    return copy_archive(create_scene_archive(runner.get_current_scene()))


def _try_write(slot: _AutosaveSlot, stem: str, archive: Archive) -> str:
    """Write `archive` to `slot`. Return an error message, or "" on success."""
    try:
        slot.write(stem, archive)
    except InputError as error:
        return str(error)
    except OSError as error:
        return f"{error.filename}: {error.strerror}"
    trim_heap()  # releases the memory that the preceding edits have freed
    return ""
