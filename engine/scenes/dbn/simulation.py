"""Advances a deep network scene. A step is one frame of the current mode, and training runs in background slices."""

import time
from contextlib import suppress
from typing import Any, Self, override

import numpy as np
from numpy.typing import NDArray

from engine.core.tasks import Task
from engine.io.archive import Archive
from engine.io.datasets.dataset import ImageDataset
from engine.models.dbn.inputs import DBNMode
from engine.models.dbn.model_set import DeepModelSet
from engine.runtime.simulation import Simulation
from engine.scenes.dbn import serialization
from engine.scenes.dbn.analysis import AnalysisCache
from engine.scenes.dbn.edits.inputs import UpdateInput
from engine.scenes.dbn.edits.models import Reset
from engine.scenes.dbn.model_serialization import export_model_set
from engine.scenes.dbn.snapshot import DBNSnapshot, create_snapshot
from engine.scenes.dbn.state import DBNState

IMPUTATION_ITERATIONS = 30
_MIN_PHASE_SECONDS = 1.5  # a small layer would otherwise be learned too fast to observe


class DBNSimulation(DBNState, Simulation[str, DBNSnapshot]):
    """Its view is the name of the open panel, or ""."""

    kind = "deep"
    uses_all_cores = True

    def __init__(self, models: DeepModelSet, training_set: ImageDataset, seed: int) -> None:
        super().__init__(models, training_set, seed)
        self.view = ""
        self.analysis = AnalysisCache()
        self._phase_start_time: float | None = None

    @property
    @override
    def steps_per_slice(self) -> float:
        return 1

    @override
    def advance(self, step_count: float, /) -> None:
        for _ in range(round(step_count)):
            self.frame_count += 1
            if self.sampler:
                self.sampler.advance(self.input_state.sample_independently)
                self.invalidate_inference()
            elif self.input_state.mode is DBNMode.RECONSTRUCT:
                self._advance_imputation()

    @override
    def run_background_slice(self, is_playing: bool, /) -> bool:
        has_analyzed = self.analysis.run_background_slice(self, self.view)
        task = self.training_task
        if task is None or not is_playing or self._should_delay_training():
            return has_analyzed
        previous_models = self.models
        self.training_task = None  # a task that finishes or raises is not resumed
        with suppress(StopIteration):
            self.training_progress = next(task)
            self.training_task = task
        if self.models is not previous_models:
            self.on_models_trained(previous_models)
        return True

    @override
    def start_training(self) -> None:
        super().start_training()
        self._phase_start_time = None

    def generate_frames(self, frame_count: int, label: str | None) -> Task[NDArray[np.float32]]:
        """Switch to GENERATE mode, and return images of class `label`, or of the scene's own clamped label if None."""
        if label is None:
            UpdateInput(mode=DBNMode.GENERATE).apply(self)
        else:
            # Clearing the selection chooses the belief net, which has the label units.
            label_index = self.models.get_label_index(label, "--label")
            UpdateInput(mode=DBNMode.GENERATE, clamped_label=label_index, selected_variants={}).apply(self)
        assert self.sampler, "the stack has no layers"
        return self.sampler.generate_frames(
            frame_count, self.models.shape, self.input_state.sample_independently
        )

    @override
    def set_view(self, view: str, /) -> None:
        self.view = view

    @override
    def create_snapshot(self) -> DBNSnapshot:
        return create_snapshot(self, self.view, self.analysis)

    @override
    def create_reset_edit(self) -> Reset:
        return Reset()

    @override
    def to_archive(self) -> Archive:
        return serialization.to_archive(self.create_checkpoint())

    @classmethod
    @override
    def from_archive(cls, archive: Archive, /) -> Self:
        return serialization.from_archive(cls, archive)

    @override
    def export_arrays(self) -> dict[str, Any]:
        return export_model_set(self.models)

    def _advance_imputation(self) -> None:
        if self.imputation_count >= IMPUTATION_ITERATIONS:
            return
        if self.inference.reconstruction is not None:
            self.imputed_image = self.inference.reconstruction
        self.imputation_count += 1
        self.invalidate_inference()

    def _should_delay_training(self) -> bool:
        """Return whether the active phase would finish in less than `_MIN_PHASE_SECONDS`."""
        phase = self.training_run.active_phase
        if phase is None:  # the next phase is being prepared
            self._phase_start_time = None
            return False
        now = time.perf_counter()
        min_elapsed_seconds = _MIN_PHASE_SECONDS * phase.update_count / phase.total_update_count
        if self._phase_start_time is None:
            self._phase_start_time = now - min_elapsed_seconds
        return now - self._phase_start_time < min_elapsed_seconds
