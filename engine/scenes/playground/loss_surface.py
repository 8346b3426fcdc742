"""The loss surface panel's image, which is computed in background slices."""

import time
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.core.height_map import HeightMap, render_height_map
from engine.core.region import Region
from engine.core.tasks import BackgroundTask, Task
from engine.models.playground.training_run import MLPTrainingRun

_GRID_COLUMN_COUNT = 36
_GRID_ROW_COUNT = 16
_PATH_MARGIN = 0.25
_CONTOUR_KNEE = 0.03
_REFRESH_DELAY_SECONDS = 0.4  # between images, during training


class LossSurfaceImage(NamedTuple):
    """The rendered `LossPlane` of a training run at `epoch`. See that class for the other attributes."""

    height_map: HeightMap
    path: NDArray[np.float64]
    explained_fraction: float
    example_count: int
    epoch: int


def render_loss_surface(run: MLPTrainingRun, image_size: tuple[int, int]) -> Task[LossSurfaceImage]:
    """Render the loss around the run's trajectory, as it is at the task's first step."""
    plane = run.create_loss_plane()
    epoch = run.epoch
    width, height = image_size
    region = Region.from_points(plane.path, _PATH_MARGIN).expand_to_aspect_ratio(width / height)
    losses = yield from plane.evaluate_loss_grid(region.create_grid(_GRID_COLUMN_COUNT, _GRID_ROW_COUNT))
    height_map = render_height_map(losses, region, image_size, _CONTOUR_KNEE)
    return LossSurfaceImage(height_map, plane.path, plane.explained_fraction, plane.example_count, epoch)


class LossSurfaceRenderer:
    """Keeps `image` up to date with a training run. The previous image remains until the next one is complete."""

    def __init__(self) -> None:
        self.image: LossSurfaceImage | None = None
        self._task: BackgroundTask[LossSurfaceImage] | None = None
        self._request: tuple[MLPTrainingRun, tuple[int, int]] | None = None
        self._rendered_version = 0
        self._next_refresh_time = 0.0

    def clear(self) -> None:
        self.image = None
        self._task = None
        self._request = None

    def run_slice(
        self, run: MLPTrainingRun, image_size: tuple[int, int], is_playing: bool, seconds: float
    ) -> bool:
        """Render for about `seconds` if the image is out of date. Return whether there was any work."""
        request = (run, image_size)
        is_outdated = self._task is None and run.version != self._rendered_version
        is_throttled = is_playing and time.perf_counter() <= self._next_refresh_time
        # A new request replaces a task in progress. Training does not, or the task would never complete.
        if request != self._request or (is_outdated and not is_throttled):
            self._task = BackgroundTask(render_loss_surface(run, image_size))
            self._request = request
            self._rendered_version = run.version
        if self._task is None:
            return False

        self._task.run_slice(seconds)
        if self._task.result:
            self.image = self._task.result
            self._task = None
            self._next_refresh_time = time.perf_counter() + _REFRESH_DELAY_SECONDS
        return True
