"""The `[model]` table of a landscape scene file."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from engine.core.schema import validate_model
from engine.models.landscape.settings import LandscapeSettings
from engine.models.landscape.surfaces import MAX_COORDINATE, get_surface
from engine.scenes.landscape.simulation import LandscapeSimulation
from engine.scenes.landscape.state import MAX_DROPS

_Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]


class _LandscapeSpec(LandscapeSettings):
    """The settings and the initial trajectories. An omitted learning rate is the surface's default.

    Attributes:
        drops: The starting position of each drop. By default there is one, at the surface's default start.
        restarts: Whether a random-restart search is running.
    """

    kind: str
    drops: Annotated[list[tuple[_Coordinate, _Coordinate]] | None, Field(max_length=MAX_DROPS)] = None
    restarts: bool = False


def build_landscape(model_table: dict[str, Any], seed: int, base_directory: Path) -> LandscapeSimulation:
    spec = validate_model(_LandscapeSpec, model_table, "model")
    surface = get_surface(spec.surface)
    explicit_values = spec.model_dump(include=set(LandscapeSettings.model_fields), exclude_unset=True)
    settings = LandscapeSettings(learning_rate=surface.default_learning_rate).with_values(explicit_values)

    simulation = LandscapeSimulation(settings, seed)
    drop_positions = [surface.default_start] if spec.drops is None else spec.drops
    for position in drop_positions:
        simulation.add_drop(position)
    if spec.restarts:
        simulation.start_search()
    return simulation


def to_spec(simulation: LandscapeSimulation, archive_name: str) -> dict[str, Any]:
    """Return the `[model]` table that restarts the current trajectories."""
    position_by_drop = {batch.drop_index: batch.start_positions[0].tolist() for batch in simulation.batches}
    return {
        "kind": "landscape",
        **simulation.settings.model_dump(mode="json"),
        "drops": list(position_by_drop.values()),
        "restarts": simulation.search is not None,
    }


def get_reproduce_command(simulation: LandscapeSimulation, scene_name: str) -> list[str]:
    return [scene_name, "--seed", str(simulation.seed)]


SIMULATION = LandscapeSimulation
BUILDERS = {"landscape": build_landscape}
