"""The table of scene kinds. A kind's modules are imported on first use, which keeps start-up fast.

To add a kind, write its packages in `engine.scenes` and `gui.workspaces`, and add a line to `SCENE_KINDS`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any, Protocol, SupportsFloat

from engine.runtime.scene import Scene
from engine.runtime.simulation import Simulation

# The first argument of each is a simulation of the kind that provides the function.
type Metric = Callable[[Any], SupportsFloat | str | None]
type Setter = Callable[[Any, float | str], None]
type CloneHook = Callable[[Any, Any], None]


class SpecModule(Protocol):
    """The interface of `engine.scenes.<package>.spec`.

    Attributes:
        SIMULATION: The class that restores the kind's archives.
        BUILDERS: For each `model.kind`, a function of the `[model]` table, the seed and the base directory.
    """

    SIMULATION: type[Simulation]
    BUILDERS: dict[str, Callable[[dict[str, Any], int, Path], Simulation]]

    def to_spec(self, simulation: Any, archive_name: str, /) -> dict[str, Any]:
        """Return the `[model]` table of the current state. Large weights become `machine = archive_name`."""

    def get_reproduce_command(self, simulation: Any, scene_name: str, /) -> list[str]:
        """Return the arguments after `spindream` that reproduce the run."""


@dataclass(frozen=True)
class SceneKind:
    """Lazy access to the modules of one kind of scene.

    Lessons use the kind's `metrics` module, which defines `METRICS`, and may define `SETTERS` and
    `finalize_clone`.

    Attributes:
        package_name: The name of its package, in both `engine.scenes` and `gui.workspaces`.
        spec_kinds: The values of `model.kind` in a TOML scene that it builds.
        stack_builder_name: The `module:function` that implements a lesson's `stack = true`, if there is one.
    """

    package_name: str
    spec_kinds: tuple[str, ...]
    stack_builder_name: str | None = None

    @property
    def metrics(self) -> Mapping[str, Metric]:
        """The values that a lesson can display or check, by name. Each returns None when it does not apply."""
        return self._import_metrics_module().METRICS

    @property
    def setters(self) -> Mapping[str, Setter]:
        """The functions that apply a lesson step's `set` table, by key. Each raises InputError for a bad value."""
        return getattr(self._import_metrics_module(), "SETTERS", {})

    @property
    def clone_hook(self) -> CloneHook | None:
        """A function of (clone, source) that transfers whatever an archive omits or needlessly duplicates."""
        return getattr(self._import_metrics_module(), "finalize_clone", None)

    @property
    def stack_builder(self) -> Callable[[Any], Scene] | None:
        """A function that returns a new scene, whose first layer is the given simulation's model."""
        return resolve_name(self.stack_builder_name) if self.stack_builder_name else None

    def _import_metrics_module(self) -> ModuleType:
        return import_module(f"engine.scenes.{self.package_name}.metrics")


# Keyed by `Simulation.kind`, which archives store.
SCENE_KINDS = {
    "spins": SceneKind("ising", ("lattice", "network")),
    "rbm": SceneKind("rbm", ("rbm",), stack_builder_name="engine.scenes.dbn.stacking:create_stack_scene"),
    "perceptron": SceneKind("perceptron", ("perceptron",)),
    "feedforward": SceneKind("playground", ("feedforward",)),
    "landscape": SceneKind("landscape", ("landscape",)),
    "deep": SceneKind("dbn", ("deep",)),
    "hopfield": SceneKind("hopfield", ("hopfield",)),
    "necker": SceneKind("necker", ("necker",)),
    "boltzmann": SceneKind("boltzmann", ("boltzmann",)),
}
SIMULATION_KINDS = list(SCENE_KINDS)
SIMULATION_KIND_BY_SPEC_KIND = {
    spec_kind: kind for kind, scene_kind in SCENE_KINDS.items() for spec_kind in scene_kind.spec_kinds
}


def get_package_name(kind: str) -> str:
    return SCENE_KINDS[kind].package_name


def import_spec_module(kind: str) -> SpecModule:
    return resolve_name(f"engine.scenes.{get_package_name(kind)}.spec")
