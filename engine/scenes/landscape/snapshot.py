"""What the window draws of the landscape scene."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.core.height_map import HeightMap, render_height_map
from engine.models.landscape.settings import DescentMethod, LandscapeSettings
from engine.models.landscape.surfaces import DOMAIN, LossSurface, find_global_minimum
from engine.models.landscape.trajectories import TrajectoryBatch, TrajectoryStatus
from engine.scenes.landscape.state import LandscapeState

_CROSS_SECTION_STEP_COUNT = 12
_CROSS_SECTION_MARGIN = 1.5
_MIN_GRID_SIDE = 4


class LandscapeView(NamedTuple):
    """What the window requests.

    Attributes:
        map_size: The map's (width, height) in pixels, or None before it is laid out.
    """

    map_size: tuple[int, int] | None = None
    shows_cross_section: bool = False


class BatchSnapshot(NamedTuple):
    """An immutable view of a `TrajectoryBatch`.

    Attributes:
        path: The (x, y, loss) at the latest steps, shape (history_length, trajectory_count, 3).
    """

    method: DescentMethod
    drop_index: int
    step_count: int
    status: TrajectoryStatus
    path: NDArray[np.float64]
    is_at_global_minimum: bool


class SearchSnapshot(NamedTuple):
    """An immutable view of a `RandomRestartSearch`."""

    batch: BatchSnapshot
    best_point: NDArray[np.float64]
    round_count: int
    curve: NDArray[np.float64]


class Divergence(NamedTuple):
    """A method that diverged, and the learning rate below which gradient descent is stable at its position."""

    method: DescentMethod
    max_stable_rate: float


class CrossSection(NamedTuple):
    """The loss along the line of one trajectory's latest step.

    Attributes:
        profile: Rows of (distance along the line, loss) on the surface.
        iterates: Rows of (distance along the line, loss) at the trajectory's latest steps.
    """

    method: DescentMethod
    profile: NDArray[np.float64]
    iterates: NDArray[np.float64]


@dataclass(frozen=True)
class LandscapeSnapshot:
    """An immutable view of a `LandscapeState`.

    Attributes:
        global_minimum: Its (x, y, loss).
        training_path: See `LossSurface`.
    """

    settings: LandscapeSettings
    step_count: int
    height_map: HeightMap | None
    global_minimum: NDArray[np.float64]
    training_path: NDArray[np.float64] | None
    batches: list[BatchSnapshot]
    search: SearchSnapshot | None
    divergence: Divergence | None
    cross_section: CrossSection | None

    @property
    def latest_drop(self) -> dict[DescentMethod, BatchSnapshot]:
        return {
            batch.method: batch for batch in self.batches if batch.drop_index == self.batches[-1].drop_index
        }


def create_snapshot(
    state: LandscapeState, view: LandscapeView, height_map: HeightMap | None
) -> LandscapeSnapshot:
    has_cross_section = view.shows_cross_section and len(state.batches) > 0
    return LandscapeSnapshot(
        settings=state.settings,
        step_count=state.step_count,
        height_map=height_map,
        global_minimum=find_global_minimum(state.settings.surface),
        training_path=state.surface.training_path,
        batches=[_create_batch_snapshot(state, batch) for batch in state.batches],
        search=_create_search_snapshot(state),
        divergence=_find_latest_divergence(state),
        cross_section=_compute_cross_section(state) if has_cross_section else None,
    )


def render_surface(surface: LossSurface, map_size: tuple[int, int]) -> HeightMap:
    """Render a region that contains `DOMAIN` and has the aspect ratio of `map_size`."""
    width, height = map_size
    region = DOMAIN.expand_to_aspect_ratio(width / height)
    # Beyond an aspect ratio of 2, fewer rows keep the number of samples constant.
    row_scale = min(1, (2 * height / width) ** 0.5)
    row_count = max(_MIN_GRID_SIDE, round(surface.grid_row_count * row_scale))
    column_count = max(_MIN_GRID_SIDE, round(row_count * width / height))
    losses = surface.compute_losses(region.create_grid(column_count, row_count))
    return render_height_map(losses, region, map_size, surface.contour_knee)


def _create_batch_snapshot(state: LandscapeState, batch: TrajectoryBatch) -> BatchSnapshot:
    return BatchSnapshot(
        method=batch.method,
        drop_index=batch.drop_index,
        step_count=batch.step_count,
        status=batch.status,
        path=batch.path,
        is_at_global_minimum=state.is_global_minimum(batch.losses.min()),
    )


def _create_search_snapshot(state: LandscapeState) -> SearchSnapshot | None:
    search = state.search
    if search is None:
        return None
    batch = _create_batch_snapshot(state, search.batch)
    return SearchSnapshot(batch, search.best_point, search.round_count, search.curve.points)


def _find_latest_divergence(state: LandscapeState) -> Divergence | None:
    for batch in reversed(state.all_batches):
        if batch.status is TrajectoryStatus.DIVERGED:
            max_stable_rate = min(state.surface.compute_max_stable_rate(point) for point in batch.positions)
            return Divergence(batch.method, max_stable_rate)
    return None


def _compute_cross_section(state: LandscapeState) -> CrossSection:
    """Return the cross section for the first trajectory of the latest drop."""
    surface = state.surface
    batch = next(batch for batch in state.batches if batch.drop_index == state.batches[-1].drop_index)
    path = batch.path[-_CROSS_SECTION_STEP_COUNT:, 0]
    position = path[-1, :2]
    has_moved = len(path) > 1
    direction = _normalize_direction(
        position - path[-2, :2] if has_moved else surface.compute_gradients(position)
    )

    iterate_distances = path[:, :2] @ direction
    distances = np.linspace(
        iterate_distances.min() - _CROSS_SECTION_MARGIN,
        iterate_distances.max() + _CROSS_SECTION_MARGIN,
        surface.grid_row_count,
    )
    losses = surface.compute_losses(position + (distances - iterate_distances[-1])[:, None] * direction)
    return CrossSection(
        method=batch.method,
        profile=np.column_stack([distances, losses]),
        iterates=np.column_stack([iterate_distances, path[:, 2]]),
    )


def _normalize_direction(vector: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return a parallel unit vector with x >= 0, so that the plot does not flip when a trajectory oscillates."""
    dx, dy = vector
    if dx:
        angle = np.arctan(dy / dx)
    elif dy:
        angle = np.pi / 2
    else:
        angle = 0.0
    return np.array([np.cos(angle), np.sin(angle)])
