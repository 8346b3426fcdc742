"""Undoable changes to the landscape scene."""

from dataclasses import dataclass
from typing import Self, override

from engine.models.landscape.restarts import RandomRestartSearch
from engine.models.landscape.settings import LandscapeSettings
from engine.models.landscape.surfaces import get_surface
from engine.models.landscape.trajectories import TrajectoryBatch, TrajectoryStatus
from engine.runtime.edits import Edit, RestoreState
from engine.scenes.landscape.state import LandscapeState


@dataclass
class _Memento:
    """The whole state but its seed. Batches are shared, not copied, so undo does not rewind those that remain."""

    settings: LandscapeSettings
    batches: list[TrajectoryBatch]
    search: RandomRestartSearch | None
    step_count: int

    @property
    def nbytes(self) -> int:
        return sum(batch.history.points.nbytes for batch in self.batches)

    @classmethod
    def capture(cls, state: LandscapeState) -> Self:
        return cls(state.settings, state.batches, state.search, state.step_count)

    def restore(self, state: LandscapeState) -> None:
        previous_settings = state.settings
        state.settings = self.settings
        state.batches = self.batches
        state.search = self.search
        state.step_count = self.step_count
        if self.settings != previous_settings and self.settings.surface == previous_settings.surface:
            # Other hyperparameters may move a trajectory that had converged or diverged.
            for batch in state.all_batches:
                batch.status = TrajectoryStatus.RUNNING


@dataclass
class DropBalls(Edit[LandscapeState]):
    """Start a trajectory of each selected method at `position`."""

    position: tuple[float, float]
    label = "Drop balls"
    marks_modified = False

    @override
    def apply(self, state: LandscapeState) -> Edit[LandscapeState]:
        inverse = _create_restore_edit(_Memento.capture(state))
        state.add_drop(self.position)
        return inverse


class StartRandomRestarts(Edit[LandscapeState]):
    label = "Start many restarts"
    marks_modified = False

    @override
    def apply(self, state: LandscapeState) -> Edit[LandscapeState]:
        inverse = _create_restore_edit(_Memento.capture(state))
        state.start_search()
        return inverse


class ClearTrajectories(Edit[LandscapeState]):
    label = "Clear the balls"
    marks_modified = False

    @override
    def apply(self, state: LandscapeState) -> Edit[LandscapeState]:
        return _clear_state(state, state.settings)


@dataclass
class ChangeLandscapeSettings(Edit[LandscapeState]):
    """Assign settings by their scene file keys.

    A new surface comes with its default learning rate and one drop at its default start. A new selection of methods
    repeats the latest drop.
    """

    values_by_key: dict[str, object]
    label = "Change a setting"
    marks_modified = False

    @override
    def apply(self, state: LandscapeState) -> Edit[LandscapeState] | None:
        previous_settings = state.settings
        settings = previous_settings.with_values(self.values_by_key)
        if settings == previous_settings:
            return None

        if settings.surface != previous_settings.surface:
            surface = get_surface(settings.surface)
            settings = settings.with_values({"rate": surface.default_learning_rate, **self.values_by_key})
            inverse = _clear_state(state, settings)
            state.add_drop(surface.default_start)
            return inverse

        memento = _Memento(settings, state.batches, state.search, state.step_count)
        inverse = _create_restore_edit(memento).apply(state)
        if settings.methods != previous_settings.methods and state.batches:
            _repeat_latest_drop(state)
        return inverse


def create_reset_edit(state: LandscapeState) -> Edit[LandscapeState]:
    """Return the edit that restarts every trajectory and the search from their starting points."""
    batches = [
        TrajectoryBatch(batch.method, batch.drop_index, batch.start_positions, state.surface)
        for batch in state.batches
    ]
    search = None
    if state.search:
        drop_index = state.search.batch.drop_index
        search = RandomRestartSearch.start(state.surface, state.settings, state.seed, drop_index)
    return RestoreState(
        _Memento(state.settings, batches, search, step_count=0), "Reset", marks_modified=False
    )


def _create_restore_edit(memento: _Memento) -> RestoreState[LandscapeState]:
    return RestoreState(memento, marks_modified=False)


def _clear_state(state: LandscapeState, settings: LandscapeSettings) -> RestoreState[LandscapeState]:
    """Remove all trajectories, assign `settings`, and return the inverse edit."""
    return _create_restore_edit(_Memento(settings, batches=[], search=None, step_count=0)).apply(state)


def _repeat_latest_drop(state: LandscapeState) -> None:
    latest_batch = state.batches[-1]
    state.batches = [batch for batch in state.batches if batch.drop_index != latest_batch.drop_index]
    state.add_drop(tuple(latest_batch.start_positions[0]))
