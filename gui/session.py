"""The GUI thread's interface to the worker thread and to the file threads.

No Qt signal crosses threads: `Session` polls for frames and finished futures on a timer.
"""

import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from engine.core.errors import InputError
from engine.runtime.edits import Edit
from engine.runtime.runner import SceneRunner
from engine.runtime.scene import Scene
from engine.runtime.worker import Frame, Worker

type ProgressCallback = Callable[[int, int], None]
"""Receives the number of completed items and the total number."""

_POLL_INTERVAL_MS = 16
_BUSY_TIMEOUT_SECONDS = 0.5
_BUSY_MESSAGE = "Working… the first use on a machine takes a few seconds"


@dataclass(eq=False)
class _PendingCall[Result]:
    """A call on another thread, and the callbacks that run on the GUI thread when it ends."""

    future: Future[Result]
    on_success: Callable[[Result], object] | None
    on_finished: Callable[[], object] | None = None


@dataclass
class _ReadStatus:
    """The state that a read shares with the GUI thread."""

    description: str
    progress_text: str = ""
    is_cancelled: bool = False

    def report_progress(self, completed_count: int, total_count: int) -> None:
        if self.is_cancelled:
            raise CancelledError
        self.progress_text = f" {completed_count:,} of {total_count:,}"


class Session(QObject):
    """Posts commands to the worker, and delivers frames, results and errors on the GUI thread.

    Args:
        thread_count: The number of kernel threads, or None for each scene's default.

    Attributes:
        frame_ready: Emitted with each new `Frame` of the open scene.
        error_occurred: Emitted with an error message for the user.
        busy_changed: Emitted with a description of slow work, and with "" when the work ends.
        frame: The latest frame. After a change of scene it belongs to the previous scene until the next arrives.
        runner: The open scene's runner, for use with `resume`. Only posted commands may access its members.
    """

    frame_ready = Signal(object)
    error_occurred = Signal(str)
    busy_changed = Signal(str)

    def __init__(self, thread_count: int | None) -> None:
        super().__init__()
        self.frame: Frame | None = None
        self.runner: SceneRunner | None = None

        self._worker = Worker(thread_count)
        self._reader = ThreadPoolExecutor(1, "spindream-reader")
        self._writer = ThreadPoolExecutor(1, "spindream-writer")
        self._pending_commands: list[_PendingCall[Any]] = []
        self._pending_writes: deque[_PendingCall[Any]] = deque()
        self._pending_read: _PendingCall[Any] | None = None
        self._read_status = _ReadStatus("")

        self._scene_id = 0
        self._is_frame_provisional = False
        self._is_busy = False
        self._last_response_time = time.perf_counter()
        self._poll_timer = QTimer(self, interval=_POLL_INTERVAL_MS, timerType=Qt.TimerType.PreciseTimer)
        self._poll_timer.timeout.connect(self._poll)

    @property
    def is_synchronized(self) -> bool:
        """Whether the latest frame reflects every posted command, and no callback or read is pending."""
        return (
            self.frame is not None
            and self.frame.executed_command_count == self.posted_command_count
            and not self._pending_commands
            and self._pending_read is None
        )

    @property
    def is_writing(self) -> bool:
        return bool(self._pending_writes)

    @property
    def posted_command_count(self) -> int:
        return self._worker.posted_command_count

    def post[Result](
        self, command: Callable[[SceneRunner], Result], on_success: Callable[[Result], None] | None = None
    ) -> Future[Result]:
        """Run `command` on the worker, and then `on_success` with its result on the GUI thread.

        If `command` raises an exception, `error_occurred` is emitted and `on_success` is not called.
        """
        future = self._worker.post(command)
        if on_success:
            self._pending_commands.append(_PendingCall(future, on_success))
        self._start_polling()
        return future

    def apply_edit(self, edit: Edit[Any], label: str = "", gesture: object = None) -> None:
        """Apply `edit` through the undo history. Consecutive edits with the same `gesture` are undone together."""
        self.post(lambda runner: runner.history.apply(edit, label, gesture))

    def set_playing(self, is_playing: bool = True) -> None:
        self.post(lambda runner: runner.set_playing(is_playing))

    @contextmanager
    def block_worker(self) -> Iterator[None]:
        """Suspend the worker, so that it does not compete for the GIL with slow work on the GUI thread."""
        released = threading.Event()
        self.post(lambda _: released.wait())
        try:
            yield
        finally:
            released.set()

    def create_scene_session(self) -> Session:
        """Return a proxy that is bound to the open scene.

        A workspace outlives its scene briefly, and must not edit the next scene.
        """
        return cast(Session, _SceneSession(self))

    def open(self, scene: Scene) -> None:
        self.resume(SceneRunner(scene))

    def resume(self, runner: SceneRunner) -> None:
        """Make `runner` the worker's current runner. Frames of the previous runner are no longer delivered."""
        self.runner = runner
        self._scene_id += 1
        self._worker.resume(runner, self._scene_id)
        self._start_polling()

    def read_async[Result](
        self,
        description: str,
        read: Callable[[ProgressCallback], Result],
        on_success: Callable[[Result], None],
    ) -> None:
        """Run `read` on the reader thread while the scene keeps running. This cancels the previous read.

        Args:
            description: The text for the status bar, such as "Opening digits".
            read: Receives a progress callback, which raises `CancelledError` once the read is cancelled.
            on_success: Receives the result on the GUI thread.
        """
        self._discard_read()
        self._read_status = _ReadStatus(description)
        future = self._reader.submit(read, self._read_status.report_progress)
        self._pending_read = _PendingCall(future, on_success)
        self._start_polling()

    def write_async[Result](
        self,
        write: Callable[[], Result],
        on_success: Callable[[Result], object] | None = None,
        on_finished: Callable[[], object] | None = None,
    ) -> None:
        """Queue `write` on the writer thread. Writes run in order, and complete even if the window closes.

        Args:
            write: The function to run.
            on_success: Receives the result on the GUI thread.
            on_finished: Runs on the GUI thread before `on_success`, and also after a failure.
        """
        self._pending_writes.append(_PendingCall(self._writer.submit(write), on_success, on_finished))
        self._start_polling()

    def cancel_read(self) -> None:
        self._discard_read()
        self.busy_changed.emit("")

    def close(self, timeout: float | None = None) -> None:
        """Stop all threads. With a `timeout` in seconds, only queued writes are waited for without limit."""
        self._poll_timer.stop()
        self.cancel_read()
        self._reader.shutdown(wait=timeout is None, cancel_futures=True)
        self._writer.shutdown()
        self._worker.close(timeout)

    def _discard_read(self) -> None:
        if self._pending_read:
            self._pending_read.future.cancel()  # effective only if the read has not started
        self._read_status.is_cancelled = True
        self._pending_read = None

    def _start_polling(self) -> None:
        if not self._poll_timer.isActive():
            self._last_response_time = time.perf_counter()
            self._poll_timer.start()

    def _poll(self) -> None:
        self._poll_frame()
        self._poll_commands()
        self._poll_read()
        self._poll_writes()
        while not self._worker.error_messages.empty():
            self.error_occurred.emit(self._worker.error_messages.get())

        # Controls update only from a synchronized frame, and an idle scene produces no further frame.
        if self._is_frame_provisional and self.is_synchronized:
            self._is_frame_provisional = False
            self.frame_ready.emit(self.frame)

        if self.is_synchronized and self.frame and self.frame.is_idle and not self.is_writing:
            self._poll_timer.stop()

    def _poll_frame(self) -> None:
        frame = self._worker.take_frame()
        self._update_busy_state(has_new_frame=frame is not None)
        if frame and frame.scene_id == self._scene_id:
            self.frame = frame
            self._is_frame_provisional = not self.is_synchronized
            self.frame_ready.emit(frame)

    def _update_busy_state(self, has_new_frame: bool) -> None:
        """Notify the user while the worker is unresponsive, typically because it is compiling a kernel."""
        now = time.perf_counter()
        if has_new_frame or self.is_synchronized or self._pending_read:
            self._last_response_time = now
        is_busy = now - self._last_response_time > _BUSY_TIMEOUT_SECONDS
        if is_busy != self._is_busy:
            self._is_busy = is_busy
            self.busy_changed.emit(_BUSY_MESSAGE if is_busy else "")

    def _poll_commands(self) -> None:
        finished_calls = [call for call in self._pending_commands if call.future.done()]
        for call in finished_calls:
            # A callback can open a modal dialog, whose event loop re-enters this method.
            if call not in self._pending_commands:
                continue
            self._pending_commands.remove(call)
            # The worker reports the errors of commands itself.
            if call.on_success and not call.future.exception():
                call.on_success(call.future.result())

    def _poll_read(self) -> None:
        call = self._pending_read
        if call is None:
            return
        status = self._read_status
        if call.future.done():
            self.cancel_read()
            self._dispatch_result(call, status.description)
        else:
            self.busy_changed.emit(f"{status.description}…{status.progress_text}")

    def _poll_writes(self) -> None:
        while self._pending_writes and self._pending_writes[0].future.done():
            self._dispatch_result(self._pending_writes.popleft(), "Writing")

    def _dispatch_result[Result](self, call: _PendingCall[Result], description: str) -> None:
        if call.on_finished:
            call.on_finished()
        error = call.future.exception()
        if isinstance(error, InputError):
            self.error_occurred.emit(str(error))
        elif error:
            self.error_occurred.emit(f"{description} failed: {error!r}")
        elif call.on_success:
            call.on_success(call.future.result())


class _SceneSession:
    """A proxy of `Session` that discards commands, reads and their results while another scene is open."""

    # Rebound here so that they call this class's `post`.
    apply_edit = Session.apply_edit
    set_playing = Session.set_playing

    def __init__(self, session: Session) -> None:
        assert session.runner
        self._session = session
        self._runner_reference = weakref.ref(session.runner)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._session, name)

    @property
    def _is_scene_open(self) -> bool:
        return self._session.runner is self._runner_reference()

    def post[Result](
        self, command: Callable[[SceneRunner], Result], on_success: Callable[[Result], None] | None = None
    ) -> Future[Result]:
        """Return a cancelled future if another scene is open."""
        if not self._is_scene_open:
            future: Future[Result] = Future()
            future.cancel()
            return future
        guarded_callback = partial(self._call_if_scene_open, on_success) if on_success else None
        return self._session.post(command, guarded_callback)

    def read_async[Result](
        self,
        description: str,
        read: Callable[[ProgressCallback], Result],
        on_success: Callable[[Result], None],
    ) -> None:
        if self._is_scene_open:
            self._session.read_async(description, read, partial(self._call_if_scene_open, on_success))

    def _call_if_scene_open[Result](self, callback: Callable[[Result], None], result: Result) -> None:
        if self._is_scene_open:
            callback(result)
