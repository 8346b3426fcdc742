"""Playback of one scene at its chosen speed."""

import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from engine.runtime.history import History
from engine.runtime.scene import Scene

MIN_SLEEP_SECONDS = 1 / 120
_DISCARDABLE_TRAINING_SECONDS = 10.0  # a preset that trained for less than this is quick to train again
_MAX_BACKLOG_SECONDS = 0.1  # after a slow slice, playback catches up by no more than this


class SliceResult(NamedTuple):
    has_changed: bool
    sleep_seconds: float | None  # until the next slice is due; None if only a command can change the scene


class SceneRunner:
    """A scene with its undo history and playback state. Only the worker thread may use it.

    Attributes:
        scene_id: Identifies the scene in each frame, so that the window can drop the frames of a previous scene.
        simulation: Untyped here, because commands cross the thread boundary from a workspace that knows the kind.
        speed: Steps per second; infinite for as fast as possible.
        discardable_seconds: The remaining training time that may be discarded without asking the user to save.
        report_callback: Computes `Frame.report`. Its argument is whether a cached report would be too stale.
    """

    def __init__(self, scene: Scene, scene_id: int = 0) -> None:
        self.scene = scene
        self.scene_id = scene_id
        self.simulation: Any = scene.simulation
        self.history: History[Any] = History(self.simulation)
        self.is_playing = scene.presentation.playing
        self.speed = scene.presentation.speed
        self.discardable_seconds = _DISCARDABLE_TRAINING_SECONDS
        self.report_callback: Callable[[bool], object] | None = None
        self._pending_steps = 0.0
        self._last_slice_time = time.perf_counter()

    def get_current_scene(self) -> Scene:
        """Return the scene with the current speed and play state, as it should be saved."""
        playback = {"speed": self.speed, "playing": self.is_playing}
        return Scene(self.scene.presentation.model_copy(update=playback), self.simulation)

    def set_playing(self, is_playing: bool) -> None:
        self.is_playing = is_playing
        self._pending_steps = 0.0
        self._last_slice_time = time.perf_counter()

    def set_speed(self, speed: float) -> None:
        self.speed = speed

    def step(self) -> None:
        """Pause, and advance by one step."""
        self.is_playing = False
        self._advance(self.simulation.step_size)

    def run_slice(self) -> SliceResult:
        """Run a few milliseconds of background work, and of the steps that are due."""
        has_background_work = self.simulation.run_background_slice(self.is_playing)
        if not self.is_playing:
            return SliceResult(has_background_work, 0.0 if has_background_work else None)

        min_step = self.simulation.min_step
        step_count = self._take_due_steps(min_step)
        if step_count:
            self._advance(step_count)
            self.is_playing = not self.simulation.is_finished
        if has_background_work or self._pending_steps >= min_step or math.isinf(self.speed):
            return SliceResult(True, 0.0)
        elapsed_seconds = time.perf_counter() - self._last_slice_time
        seconds_until_due = (min_step - self._pending_steps) / self.speed - elapsed_seconds
        return SliceResult(step_count > 0, max(MIN_SLEEP_SECONDS, seconds_until_due))

    def _take_due_steps(self, min_step: float) -> float:
        """Return the multiple of `min_step` that this slice should advance by, and leave the remainder pending."""
        now = time.perf_counter()
        max_steps = max(min_step, self.simulation.steps_per_slice)
        if math.isinf(self.speed):
            due_steps = max_steps
        else:
            due_steps = self._pending_steps + (now - self._last_slice_time) * self.speed
            due_steps = min(due_steps, min_step + _MAX_BACKLOG_SECONDS * self.speed)
        step_count = math.floor(min(due_steps, max_steps) / min_step + 1e-9) * min_step
        self._pending_steps = due_steps - step_count
        self._last_slice_time = now
        return step_count

    def _advance(self, step_count: float) -> None:
        start_time = time.perf_counter()
        self.simulation.advance(step_count)
        if self.simulation.learns_while_playing:
            self.discardable_seconds -= time.perf_counter() - start_time
            self.history.is_modified |= self.discardable_seconds <= 0
