"""The run-time state of a lesson. Each step has its own scene and undo history, which persist between visits."""

import itertools
import time
from collections.abc import Collection
from typing import NamedTuple

from engine.core.errors import error_context
from engine.lessons.goals import MetricValue, is_goal_met
from engine.lessons.lesson import Lesson, Step, format_step_location
from engine.lessons.metrics import read_metrics
from engine.lessons.step_scenes import create_step_scene
from engine.runtime.runner import SceneRunner

# While a scene plays, a report is reused for this many times as long as it took to compute.
_REPORT_THROTTLE_FACTOR = 10

_state_ids = itertools.count()


class StepReport(NamedTuple):
    metrics: dict[str, MetricValue]
    is_solved: bool


class StepVersion(NamedTuple):
    """Changes when a step is restarted or edited, or starts or stops training. Playback does not change it."""

    state_id: int
    change_count: int
    is_learning: bool


class StepState:
    """The scene and progress of one step.

    Attributes:
        uses_fallback: Whether this step, or one that it continues, started from an `otherwise` scene.
        source_version: The version of the continued step that the scene was copied from, if any.
        is_outdated: Whether the continued step has changed since then, while this step has changes of its own.
        is_restored: Whether the scene was loaded from saved progress.
        is_solved: Whether the challenge's goal has ever been met.
    """

    def __init__(
        self, runner: SceneRunner, step: Step, uses_fallback: bool, source_version: StepVersion | None
    ) -> None:
        self.runner = runner
        self.step = step
        self.uses_fallback = uses_fallback
        self.source_version = source_version
        self.is_outdated = False
        self.is_restored = False
        self.is_solved = False
        self._id = next(_state_ids)
        self._report = StepReport({}, is_solved=False)
        self._report_expiry_time = 0.0
        runner.report_callback = self.update_report

    @property
    def version(self) -> StepVersion:
        return StepVersion(self._id, self.runner.history.change_count, self.runner.simulation.is_learning)

    @property
    def has_progress(self) -> bool:
        """Whether rebuilding the scene would lose something that the user did."""
        return self.is_restored or self.is_solved or self.runner.history.change_count > 0

    def update_report(self, force: bool = True) -> StepReport:
        """Read the step's metrics and check its challenge. Without `force`, a recent report may be reused."""
        start_time = time.perf_counter()
        if force or start_time > self._report_expiry_time:
            metrics = read_metrics(self.runner.simulation, self.step.metric_names)
            if self.step.challenge and is_goal_met(self.step.challenge.goal, metrics):
                self.is_solved = True
            self._report = StepReport(metrics, self.is_solved)
            elapsed_seconds = time.perf_counter() - start_time
            self._report_expiry_time = start_time + _REPORT_THROTTLE_FACTOR * elapsed_seconds
        return self._report

    def close(self) -> None:
        """Break the reference cycle through the runner, so that the scene's arrays are freed at once."""
        self.runner.report_callback = None


class LessonSession:
    """The states of the steps that have been opened. Use it only on the worker thread.

    Attributes:
        step_states: Keyed by `Lesson.step_keys`, so that they survive reloading a lesson whose text has changed.
    """

    def __init__(self) -> None:
        self.step_states: dict[str, StepState] = {}

    def open_step(self, lesson: Lesson, index: int) -> StepState:
        """Return the state of a step, creating it, and those of the steps that it continues, as needed.

        If the continued step has changed, a step without progress is rebuilt from it, and a step with
        progress is only marked as outdated.

        Raises:
            InputError: The step's scene cannot be built, or lacks a metric or setting that the step names.
        """
        step = lesson.steps[index]
        key = lesson.step_keys[index]
        source = self.open_step(lesson, lesson.get_step_index(step.continues)) if step.continues else None
        with error_context(format_step_location(index, step.title)):
            if source and step.otherwise and not _can_continue(step, source):
                source = None
            source_version = source.version if source else None
            state = self.step_states.get(key) or self._restore_step(key, step, source_version)
            if state is None or (state.source_version != source_version and not state.has_progress):
                state = _create_step_state(lesson, step, source)
            state.step = step
            state.is_outdated = state.source_version != source_version
            state.update_report()
        previous_state = self.step_states.get(key)
        if previous_state and previous_state is not state:
            previous_state.close()
        self.step_states[key] = state
        return state

    def discard_steps(self, keys: Collection[str]) -> None:
        for key in keys:
            if state := self.step_states.pop(key, None):
                state.close()

    def _restore_step(self, key: str, step: Step, source_version: StepVersion | None) -> StepState | None:
        """Return the step's saved state, if there is one. This base class saves nothing."""
        return None


def validate_lesson(lesson: Lesson) -> None:
    """Build every scene of `lesson`, including the fallbacks, and raise InputError at the first error."""
    session = LessonSession()
    with error_context(lesson.path):
        for index, step in enumerate(lesson.steps):
            if step.has_scene and not _needs_earlier_steps(lesson, index):
                session.discard_steps(lesson.step_keys)  # bounds the memory that a long lesson takes
            session.open_step(lesson, index)
            if step.otherwise:
                with error_context(format_step_location(index, step.title)):
                    fallback_scene = create_step_scene(lesson, step, None)
                    read_metrics(fallback_scene.simulation, step.metric_names)


def _needs_earlier_steps(lesson: Lesson, index: int) -> bool:
    """Return whether any step from `index` onward continues a step before `index`."""
    return any(
        step.continues and lesson.get_step_index(step.continues) < index for step in lesson.steps[index:]
    )


def _can_continue(step: Step, source: StepState) -> bool:
    if source.uses_fallback:
        return False
    return is_goal_met(step.when, read_metrics(source.runner.simulation, step.when))


def _create_step_state(lesson: Lesson, step: Step, source: StepState | None) -> StepState:
    if source is None:
        scene = create_step_scene(lesson, step, None)
        return StepState(SceneRunner(scene), step, uses_fallback=bool(step.otherwise), source_version=None)
    source_version = source.version
    scene = create_step_scene(lesson, step, source.runner.get_current_scene())
    return StepState(SceneRunner(scene), step, source.uses_fallback, source_version)
