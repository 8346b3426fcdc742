"""The interface through which the worker advances, draws and saves every kind of scene."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self, override

from engine.io.archive import Archive
from engine.runtime.edits import Edit


class Simulation[View = Any, Snapshot = Any](ABC):
    """Advances the state of one scene.

    The same seed, edits and step count give the same result, however the steps are divided between calls.
    The worker runs it in time slices of a few milliseconds.
    Members refer back to their simulation only weakly, so that closing a scene frees its arrays at once.

    Attributes:
        kind: The scene kind's name in archives and in the registry.
        uses_all_cores: Whether its frames are cheap enough that no core is reserved for drawing.
        learns_while_playing: Whether `advance` alone updates the model's parameters.
    """

    kind: ClassVar[str]
    uses_all_cores: ClassVar[bool] = False
    learns_while_playing: ClassVar[bool] = False
    seed: int
    thread_count = 1

    @property
    def min_step(self) -> float:
        """The smallest fraction of a step that `advance` accepts."""
        return 1.0

    @property
    def step_size(self) -> float:
        """The number of steps that the Step button advances by."""
        return 1.0

    @property
    def is_learning(self) -> bool:
        """Whether training is in progress, so that the scene changes without an edit."""
        return False

    @property
    def is_finished(self) -> bool:
        """Whether the last `advance` reached a goal, such as an epoch count, at which playback pauses."""
        return False

    @property
    @abstractmethod
    def steps_per_slice(self) -> float:
        """The approximate number of steps that take a few milliseconds."""

    @abstractmethod
    def advance(self, step_count: float, /) -> None:
        """Advance by `step_count`, which is a multiple of `min_step`."""

    @abstractmethod
    def run_background_slice(self, is_playing: bool, /) -> bool:
        """Run a few milliseconds of work that the speed setting does not limit. Return whether there was any."""

    @abstractmethod
    def set_view(self, view: View, /) -> None:
        """Set the visible region and panel, which select what snapshots and background slices compute."""

    @abstractmethod
    def create_snapshot(self) -> Snapshot:
        """Return what the window draws. It shares no array that changes afterwards."""

    @abstractmethod
    def create_reset_edit(self) -> Edit[Any]:
        """Return the edit that the Reset button applies."""

    @abstractmethod
    def to_archive(self) -> Archive:
        """Return the whole state, without changing it. The arrays may be shared with the simulation."""

    @classmethod
    @abstractmethod
    def from_archive(cls, archive: Archive, /) -> Self:
        """Restore the result of `to_archive`. Raise InputError if `archive` is invalid."""

    @abstractmethod
    def export_arrays(self) -> dict[str, Any]:
        """Return the model's arrays, under the names that docs/commands.md lists."""


class SetSeed(Edit[Simulation[Any, Any]]):
    """Change the seed, which every kind of scene has."""

    marks_modified = False

    def __init__(self, seed: int) -> None:
        self.seed = seed

    @override
    def apply(self, simulation: Simulation[Any, Any], /) -> SetSeed | None:
        previous_seed = simulation.seed
        simulation.seed = self.seed
        return None if previous_seed == self.seed else SetSeed(previous_seed)
