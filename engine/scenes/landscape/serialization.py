"""The landscape scene's archive and exported arrays."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from engine.core.errors import InputError
from engine.core.schema import Count, Seed, StrictModel, validate_model
from engine.io.archive import Archive
from engine.models.landscape.restarts import RandomRestartSearch
from engine.models.landscape.settings import MAX_RESTARTS_PER_ROUND, DescentMethod, LandscapeSettings
from engine.models.landscape.surfaces import DOMAIN, MAX_COORDINATE, LossSurface
from engine.models.landscape.trajectories import TrajectoryBatch, TrajectoryStatus
from engine.runtime.serialization import (
    ArrayMember,
    Attribute,
    dump_arrays,
    dump_description,
    load_arrays,
    load_description,
)
from engine.scenes.landscape.state import MAX_DROPS, LandscapeState

_MAX_BATCHES = MAX_DROPS * len(DescentMethod) + 1  # the extra one is the search's


class _BatchDescription(StrictModel):
    method: Annotated[DescentMethod, Field(alias="roller"), Attribute()]
    drop_index: Annotated[Count, Field(alias="drop"), Attribute()]
    step_count: Annotated[Count, Field(alias="age"), Attribute()]
    status: Annotated[TrajectoryStatus, Field(alias="motion"), Attribute()]


class _Description(StrictModel):
    """If there is a search, `search` is its (round count, last improved round), and its batch is the last."""

    settings: Annotated[LandscapeSettings, Field(alias="rules"), Attribute()]
    seed: Annotated[Seed, Attribute()]
    step_count: Annotated[Count, Field(alias="steps"), Attribute()]
    batches: Annotated[tuple[_BatchDescription, ...], Field(alias="flocks", max_length=_MAX_BATCHES)]
    search: tuple[Count, Count] | None


_SEARCH_ARRAYS = (
    ArrayMember("best", "best_point", np.float64, (3,)),
    ArrayMember("search_curve", "curve.points", np.float64, (None, 2)),
)


def dump_state(state: LandscapeState) -> Archive:
    search = state.search
    description = dump_description(
        _Description,
        state,
        batches=[dump_description(_BatchDescription, batch) for batch in state.all_batches],
        search=(search.round_count, search.last_improved_round) if search else None,
    )
    arrays = dump_arrays(_SEARCH_ARRAYS, search) if search else {}
    for index, batch in enumerate(state.all_batches):
        arrays[f"starts_{index}"] = batch.start_positions
        arrays[f"moments_{index}"] = batch.moments
        arrays[f"track_{index}"] = batch.path
    return Archive(description, arrays)


def load_state[State: LandscapeState](state_type: type[State], archive: Archive) -> State:
    description = validate_model(_Description, archive.metadata, "state")
    state = state_type(description.settings, description.seed)
    load_description(description, state)
    state.batches = [
        _load_batch(archive, index, batch_description, state.surface)
        for index, batch_description in enumerate(description.batches)
    ]
    if description.search and state.batches:
        batch = state.batches.pop()
        state.search = RandomRestartSearch(batch, batch.best_point, *description.search)
        load_arrays(_SEARCH_ARRAYS, archive, state.search)
        if len(state.search.curve.points) == 0:
            raise InputError("search_curve.npy is empty; it should have at least one row")
    return state


def export_arrays(state: LandscapeState) -> dict[str, NDArray[np.generic]]:
    surface = state.surface
    grid = DOMAIN.create_grid(2 * surface.grid_row_count, surface.grid_row_count)
    arrays: dict[str, NDArray[np.generic]] = {
        "x": grid[0, :, 0],
        "y": grid[:, 0, 1],
        "heights": surface.compute_losses(grid),
        "surface": np.array(state.settings.surface),
    }
    for batch in state.batches:
        arrays[f"{batch.method.value}_{batch.drop_index + 1}"] = batch.path[:, 0]
    if state.search:
        arrays["best"] = state.search.best_point
    return arrays


def _load_batch(
    archive: Archive, index: int, description: _BatchDescription, surface: LossSurface
) -> TrajectoryBatch:
    start_positions = archive.get_array(f"starts_{index}", np.float64, None, 2)
    trajectory_count = len(start_positions)
    if not 1 <= trajectory_count <= MAX_RESTARTS_PER_ROUND:
        raise InputError(
            f"starts_{index}.npy has {trajectory_count:,} rows; it should have 1 to {MAX_RESTARTS_PER_ROUND}"
        )
    path = archive.get_array(f"track_{index}", np.float64, None, trajectory_count, 3)
    if len(path) == 0:
        raise InputError(f"track_{index}.npy is empty; it should have at least one step")
    _check_positions(start_positions, f"starts_{index}.npy")
    _check_positions(path[-1, :, :2], f"track_{index}.npy")

    batch = TrajectoryBatch(description.method, description.drop_index, start_positions, surface)
    load_description(description, batch)
    batch.history.points = path.reshape(len(path), -1)
    batch.moments[:] = archive.get_array(f"moments_{index}", np.float64, *batch.moments.shape)
    return batch


def _check_positions(positions: NDArray[np.float64], member_name: str) -> None:
    magnitude = np.abs(positions).max()
    if magnitude > MAX_COORDINATE:
        raise InputError(
            f"{member_name} has a coordinate of magnitude {magnitude:g}; the maximum is {MAX_COORDINATE:g}"
        )
