"""Runs the playground scene. One step is one epoch."""

import time
from typing import Self, override

import numpy as np
from numpy.typing import NDArray

from engine.io.archive import Archive
from engine.models.playground.training_run import MLPTrainingRun
from engine.runtime.edits import Edit
from engine.runtime.simulation import Simulation
from engine.scenes.playground import serialization, snapshot
from engine.scenes.playground.edits import RestartTraining
from engine.scenes.playground.evaluation import EvaluationCache
from engine.scenes.playground.loss_surface import LossSurfaceRenderer
from engine.scenes.playground.snapshot import PlaygroundSnapshot, PlaygroundView
from engine.scenes.playground.state import PlaygroundState

_SLICE_SECONDS = 0.004


class PlaygroundSimulation(PlaygroundState, Simulation[PlaygroundView, PlaygroundSnapshot]):
    kind = "feedforward"
    learns_while_playing = True

    def __init__(self, training_run: MLPTrainingRun, seed: int) -> None:
        super().__init__(training_run, seed)
        self._view = PlaygroundView()
        self._is_playing = False
        self._updates_per_slice = 1.0
        self._evaluation_cache = EvaluationCache()
        self._loss_surface_renderer = LossSurfaceRenderer()

    @property
    @override
    def is_finished(self) -> bool:
        return self.training_run.stop_reason is not None

    @property
    @override
    def min_step(self) -> float:
        """One update, or in slow motion one phase of an update."""
        return 1 / (self.training_run.updates_per_epoch * self.phases_per_update)

    @property
    @override
    def step_size(self) -> float:
        """The rest of the current epoch, or in slow motion one phase."""
        if self.is_slow_motion:
            return self.min_step
        return 1 - self.training_run.batch_index / self.training_run.updates_per_epoch

    @property
    @override
    def steps_per_slice(self) -> float:
        return self._updates_per_slice / self.training_run.updates_per_epoch

    @override
    def advance(self, step_count: float) -> None:
        phase_count = round(step_count / self.min_step)
        update_count, self.phase = divmod(self.phase + phase_count, self.phases_per_update)
        start_time = time.perf_counter()
        self.training_run.train(update_count)
        if update_count:
            self._adjust_slice_size(update_count, time.perf_counter() - start_time)

    @override
    def on_edit(self) -> None:
        super().on_edit()
        self._evaluation_cache.cancel_throttle()

    @override
    def run_background_slice(self, is_playing: bool) -> bool:
        self._is_playing = is_playing
        image_size = self._view.loss_surface_size
        if image_size is None or not self.problem.has_training_examples:
            self._loss_surface_renderer.clear()
            return False
        return self._loss_surface_renderer.run_slice(
            self.training_run, image_size, is_playing, _SLICE_SECONDS
        )

    @override
    def set_view(self, view: PlaygroundView) -> None:
        self._view = view
        self._evaluation_cache.cancel_throttle()

    @override
    def create_snapshot(self) -> PlaygroundSnapshot:
        is_training = self._is_playing and not self.is_finished
        evaluation = self._evaluation_cache.get_evaluation(
            self.training_run, self._view.selected_unit, is_training
        )
        return snapshot.create_snapshot(self, evaluation, self._loss_surface_renderer.image)

    @override
    def create_reset_edit(self) -> Edit[PlaygroundState]:
        return RestartTraining()

    @override
    def to_archive(self) -> Archive:
        return serialization.dump_state(self)

    @classmethod
    @override
    def from_archive(cls, archive: Archive) -> Self:
        return serialization.load_state(cls, archive)

    @override
    def export_arrays(self) -> dict[str, NDArray[np.generic]]:
        return serialization.export_arrays(self)

    def _adjust_slice_size(self, update_count: int, elapsed_seconds: float) -> None:
        """Estimate how many updates fit in a slice. The estimate at most doubles, because timings are noisy."""
        estimate = update_count * _SLICE_SECONDS / (elapsed_seconds + 1e-6)
        self._updates_per_slice = max(1.0, min(estimate, 2 * self._updates_per_slice))
