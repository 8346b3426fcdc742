"""The thread that owns the open scene. It takes commands from a queue, and publishes the latest frame."""

import logging
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from engine.core.errors import DivergenceError, InputError
from engine.kernels.thread_pool import DEFAULT_THREAD_COUNT, INTERACTIVE_THREAD_COUNT
from engine.runtime.runner import SceneRunner
from engine.runtime.scene import Scene

_FRAME_TIMEOUT_SECONDS = 0.035  # two of the window's frame intervals
_BACKOFF_SECONDS = 1 / 120


@dataclass(frozen=True)
class Frame:
    """An immutable view of the open scene, for the GUI thread.

    Attributes:
        snapshot: The result of `Simulation.create_snapshot`, whose type the scene's workspace knows.
        executed_command_count: Equals `Worker.posted_command_count` once the frame reflects every command.
        is_idle: Whether nothing will change until the next command.
        report: The result of `SceneRunner.report_callback`, or None.
    """

    scene_id: int
    snapshot: Any
    seed: int
    is_playing: bool
    speed: float
    min_step: float
    undo_label: str
    redo_label: str
    is_modified: bool
    executed_command_count: int
    is_idle: bool
    report: Any


class Worker:
    """Runs one scene at a time on its own thread. The public methods are for other threads, and do not block.

    Args:
        thread_count: The number of threads for kernels, or None to choose by the kind of scene.

    Attributes:
        error_messages: The messages of failed commands and slices, for the window to display.
    """

    def __init__(self, thread_count: int | None = 1) -> None:
        self.error_messages: queue.SimpleQueue[str] = queue.SimpleQueue()
        self.posted_command_count = 0
        self._executed_command_count = 0
        self._thread_count = thread_count
        # None asks the thread to exit.
        self._commands: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = queue.SimpleQueue()
        self._runner: SceneRunner | None = None
        self._latest_frame: Frame | None = None
        self._taken_frame: Frame | None = None
        self._frame_deadline = 0.0
        # A daemon, so that closing the window need not wait for the compiler.
        self._thread = threading.Thread(target=self._run_loop, name="spindream-worker", daemon=True)
        self._thread.start()

    def post[Result](self, command: Callable[[SceneRunner], Result]) -> Future[Result]:
        """Run `command` on the worker thread, between two slices."""
        return self._enqueue(lambda: command(self._get_runner()))

    def open(self, scene: Scene, scene_id: int) -> Future[None]:
        return self.resume(SceneRunner(scene), scene_id)

    def resume(self, runner: SceneRunner, scene_id: int) -> Future[None]:
        """Make `runner` the current one. The previous runner is suspended, and can be resumed later."""

        def switch_runner() -> None:
            simulation = runner.simulation
            default_thread_count = (
                DEFAULT_THREAD_COUNT if simulation.uses_all_cores else INTERACTIVE_THREAD_COUNT
            )
            simulation.thread_count = self._thread_count or default_thread_count
            runner.scene_id = scene_id
            runner.set_playing(runner.is_playing)  # discards the steps that fell due while it was suspended
            self._runner = runner

        return self._enqueue(switch_runner)

    def take_frame(self) -> Frame | None:
        """Return the latest frame, or None if it was already taken. Taking a frame requests the next."""
        frame = self._latest_frame
        if frame is self._taken_frame:
            return None
        self._taken_frame = frame
        return frame

    def close(self, timeout: float | None = None) -> None:
        """Stop after the pending commands, and wait up to `timeout` seconds for the thread to exit."""
        self._commands.put(None)
        self._thread.join(timeout)

    def _enqueue[Result](self, command: Callable[[], Result]) -> Future[Result]:
        future: Future[Result] = Future()
        self.posted_command_count += 1
        self._commands.put((command, future))
        return future

    def _get_runner(self) -> SceneRunner:
        if self._runner is None:
            raise InputError("No scene is open yet.")
        return self._runner

    @property
    def _is_frame_taken(self) -> bool:
        return self._latest_frame is self._taken_frame

    def _run_loop(self) -> None:
        sleep_seconds: float | None = None
        while True:
            previous_command_count = self._executed_command_count
            try:
                while (
                    entry := self._commands.get(block=sleep_seconds != 0, timeout=sleep_seconds)
                ) is not None:
                    self._execute_command(*entry)
                    del entry  # its result, which may be a copy of the scene, must not outlive the command
                    sleep_seconds = 0
                return
            except queue.Empty:
                sleep_seconds = self._run_slice(self._executed_command_count != previous_command_count)

    def _execute_command[Result](self, command: Callable[[], Result], future: Future[Result]) -> None:
        try:
            future.set_result(command())
        except Exception as error:
            self._report_error(error)
            future.set_exception(error)
        self._executed_command_count += 1

    def _run_slice(self, is_after_command: bool) -> float | None:
        """Run one slice, and publish a frame if one is needed. Return the seconds to sleep, or None to block."""
        runner = self._runner
        if runner is None:
            return None
        try:
            has_changed, sleep_seconds = runner.run_slice()
        except Exception as error:
            self._report_error(error)
            runner.is_playing = False
            has_changed = True
            sleep_seconds = None

        is_idle = sleep_seconds is None
        is_full_speed = sleep_seconds == 0
        # At full speed, a frame that replaced one not yet taken would be wasted work.
        if is_after_command or is_idle or (has_changed and (not is_full_speed or self._is_frame_taken)):
            try:
                self._latest_frame = self._create_frame(runner, is_after_command, is_idle)
            except Exception as error:
                self._report_error(error)
                return None
            self._frame_deadline = time.perf_counter() + _FRAME_TIMEOUT_SECONDS
        return self._get_backoff_seconds() if is_full_speed else sleep_seconds

    def _get_backoff_seconds(self) -> float:
        """Return how long to sleep between two slices at full speed: 0 unless the latest frame is overdue.

        CPython forces a thread switch only after a whole switch interval in which the GIL was never released.
        A slice of many short NumPy or kernel calls releases and retakes it more often than that, and so
        starves a GUI thread on another core for seconds.
        """
        now = time.perf_counter()
        if self._is_frame_taken or now < self._frame_deadline:
            return 0.0
        self._frame_deadline = now + _BACKOFF_SECONDS + _FRAME_TIMEOUT_SECONDS
        return _BACKOFF_SECONDS

    def _create_frame(self, runner: SceneRunner, is_after_command: bool, is_idle: bool) -> Frame:
        simulation = runner.simulation
        history = runner.history
        return Frame(
            scene_id=runner.scene_id,
            snapshot=simulation.create_snapshot(),
            seed=simulation.seed,
            is_playing=runner.is_playing,
            speed=runner.speed,
            min_step=simulation.min_step,
            undo_label=history.undo_label,
            redo_label=history.redo_label,
            is_modified=history.is_modified,
            executed_command_count=self._executed_command_count,
            is_idle=is_idle,
            report=runner.report_callback(is_after_command or is_idle) if runner.report_callback else None,
        )

    def _report_error(self, error: Exception) -> None:
        if isinstance(error, InputError | DivergenceError):
            self.error_messages.put(str(error))
            return
        logging.getLogger(__name__).error("The engine failed", exc_info=error)
        if self._runner:
            self._runner.is_playing = False
        self.error_messages.put(
            f"The scene is paused and kept as it was, after an unexpected error: {error!r}"
        )
