"""Cooperative tasks: generators that yield their progress, so that a caller can display, pace or cancel them."""

import time
from collections.abc import Callable, Generator
from typing import Any

type Task[Result] = Generator[float, None, Result]  # yields the fraction done, from 0 to 1
type Report = dict[str, Any]  # the JSON fields that a command prints


def run_to_completion[Result](
    task: Task[Result], on_progress: Callable[[float], object] | None = None
) -> Result:
    """Exhaust `task` and return its result. `on_progress` receives each fraction that it yields."""
    while True:
        try:
            progress = next(task)
        except StopIteration as stop:
            return stop.value
        if on_progress:
            on_progress(progress)


def scale_progress[Result](task: Task[Result], start: float, end: float) -> Task[Result]:
    """Run `task` as part of a longer one, mapping its progress from [0, 1] to [`start`, `end`]."""
    try:
        while True:
            yield start + (end - start) * next(task)
    except StopIteration as stop:
        return stop.value


class BackgroundTask[Result]:
    """Runs a task in slices of a few milliseconds.

    Attributes:
        result: The task's return value, or None until it finishes.
        progress: The fraction done.
    """

    def __init__(self, task: Task[Result]) -> None:
        self.result: Result | None = None
        self.progress = 0.0
        self._task: Task[Result] | None = task

    def run_slice(self, duration_seconds: float) -> bool:
        """Advance the task for about `duration_seconds`. Return False if it had already ended."""
        task = self._task
        if task is None:
            return False
        self._task = None  # so that a task that raises is not resumed
        deadline = time.perf_counter() + duration_seconds
        try:
            while time.perf_counter() < deadline:
                self.progress = next(task)
            self._task = task
        except StopIteration as stop:
            self.result = stop.value
            self.progress = 1.0
        return True
