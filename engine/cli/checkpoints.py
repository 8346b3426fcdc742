"""Saving a training run periodically, at its end, and when it is interrupted."""

import math
import re
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from engine.core.atomic import get_file_version, has_changed
from engine.core.clock import get_work_time, pause_work_clock
from engine.core.tasks import Task

CHECKPOINT_SECONDS = 60
_GRACE_SECONDS = 10
_STOP_SIGNALS = [member for member in signal.Signals if member.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_CHECKPOINT_SUFFIX = "-stopped"


class Checkpointer:
    """Chooses the files of a training run, so that an unfinished run replaces no other work.

    Checkpoints go to `checkpoint_path`, which is the file of the unfinished run that is being continued.
    Without one they go to `output_path` if that does not exist, and else to NAME-stopped.spindream.
    """

    def __init__(
        self, output_path: Path, checkpoint_path: Path | None, log: Callable[[str], object], advice: str
    ) -> None:
        """`advice` tells the user how to continue an interrupted run."""
        self.output_path = output_path
        self.checkpoint_path = checkpoint_path or _find_unused_path(output_path)
        self._log = log
        self._advice = advice
        self._versions = {path: get_file_version(path) for path in (output_path, self.checkpoint_path)}

    def run_task[Result](
        self, task: Task[Result], save: Callable[[Path], object], stop: Callable[[], object] = lambda: None
    ) -> Task[Result]:
        """Run `task`, and save its state at the end. `stop` prepares an interrupted state for `save`."""
        last_saved = get_work_time()
        with _defer_signals() as received_signals, closing(task):
            try:
                while not received_signals:
                    yield next(task)
                    if get_work_time() - last_saved >= CHECKPOINT_SECONDS:
                        self.checkpoint_path = self._write(self.checkpoint_path, save)
                        last_saved = get_work_time()
            except StopIteration as task_end:
                self._write_result(save)
                if received_signals:
                    self._log(f"Training had finished, and is saved as {self.output_path}.")
                return task_end.value
            except GeneratorExit:
                self._write_interrupted(save, stop)
                raise
            except Exception:
                if self.checkpoint_path.exists():
                    self._log(f"The last checkpoint is {self.checkpoint_path}")
                raise
            self._write_interrupted(save, stop)
        raise AssertionError("leaving `_defer_signals` raises after a signal")

    def _write_result(self, save: Callable[[Path], object]) -> None:
        self._write(self.output_path, save)
        checkpoint = self.checkpoint_path
        if checkpoint != self.output_path and not has_changed(checkpoint, self._versions[checkpoint]):
            checkpoint.unlink(missing_ok=True)

    def _write_interrupted(self, save: Callable[[Path], object], stop: Callable[[], object]) -> None:
        stop()
        path = self._write(self.checkpoint_path, save)
        note = "" if path == self.output_path else f"; {self.output_path} is unchanged"
        self._log(f"Saved the interrupted run as {path}{note}. {self._advice}")

    def _write(self, path: Path, save: Callable[[Path], object]) -> Path:
        """Return the path written: `path`, unless another program has written to it during the run."""
        if has_changed(path, self._versions[path]):
            changed_path, path = path, _find_unused_path(path)
            self._log(f"{changed_path} changed on disk during training, so this run is saved as {path}")
        with pause_work_clock():
            save(path)
        self._versions[path] = get_file_version(path)
        return path


def list_checkpoints(output_path: Path) -> list[Path]:
    """Return the NAME-stopped files that were written after `output_path`, newest first."""

    def get_modified_time(path: Path) -> int:
        version = get_file_version(path)
        return version.modified_ns if version else 0

    pattern = f"{re.escape(output_path.stem)}({_CHECKPOINT_SUFFIX})+{re.escape(output_path.suffix)}"
    paths = [path for path in output_path.parent.iterdir() if re.fullmatch(pattern, path.name)]
    newer_paths = [path for path in paths if get_modified_time(path) >= get_modified_time(output_path)]
    return sorted(newer_paths, key=get_modified_time, reverse=True)


def _find_unused_path(path: Path) -> Path:
    while path.exists():
        path = path.with_stem(path.stem + _CHECKPOINT_SUFFIX)
    return path


@contextmanager
def _defer_signals() -> Iterator[list[int]]:
    """Record the signals that stop a run, and act on exit, so that none lands inside an update or a save.

    Repeats are ignored for `_GRACE_SECONDS`, since people and process groups send two; a later one forces the exit.
    """
    received_signals: list[int] = []
    first_received_at = math.inf
    is_main_thread = threading.current_thread() is threading.main_thread()
    handlers = {
        signal_number: handler
        for signal_number in _STOP_SIGNALS
        if is_main_thread and (handler := signal.getsignal(signal_number)) not in (None, signal.SIG_IGN)
    }

    def record_signal(signal_number: int, _frame: object) -> None:
        nonlocal first_received_at
        first_received_at = min(first_received_at, time.monotonic())
        if time.monotonic() - first_received_at > _GRACE_SECONDS:
            raise KeyboardInterrupt
        received_signals.append(signal_number)

    for signal_number in handlers:
        signal.signal(signal_number, record_signal)
    try:
        yield received_signals
    finally:
        for signal_number, handler in handlers.items():
            signal.signal(signal_number, handler)
    if received_signals:
        raise (
            KeyboardInterrupt
            if received_signals[0] == signal.SIGINT
            else SystemExit(128 + received_signals[0])
        )
