"""The clock for time limits and reported durations. It is paused while Numba compiles or loads a kernel."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import override

from numba.core import event


class _WorkClock(event.Listener):
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pause_depth = 0
        self._paused_at = 0.0
        self._paused_seconds = 0.0

    def get_time(self) -> float:
        with self._lock:
            now = self._paused_at if self._pause_depth else time.perf_counter()
            return now - self._paused_seconds

    @override
    def on_start(self, _event: object) -> None:
        with self._lock:
            if not self._pause_depth:
                self._paused_at = time.perf_counter()
            self._pause_depth += 1

    @override
    def on_end(self, _event: object) -> None:
        with self._lock:
            if self._pause_depth == 1:
                self._paused_seconds += time.perf_counter() - self._paused_at
            # Another thread may have been compiling when this listener was registered.
            self._pause_depth = max(0, self._pause_depth - 1)


_clock = _WorkClock()
event.register("numba:compiler_lock", _clock)


def get_work_time() -> float:
    """Return the seconds since an arbitrary origin, like `time.perf_counter`."""
    return _clock.get_time()


@contextmanager
def pause_work_clock() -> Iterator[None]:
    """Exclude the block, such as writing a checkpoint, from time limits."""
    _clock.on_start(None)
    try:
        yield
    finally:
        _clock.on_end(None)
