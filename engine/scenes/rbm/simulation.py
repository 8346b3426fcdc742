"""Advances an RBM scene. A step is one frame of the current mode, and training runs in background slices."""

import time
from typing import Any, Self, override

from engine.io.archive import Archive
from engine.io.datasets.dataset import ImageDataset
from engine.models.rbm.model import RBMModel
from engine.models.rbm.trainer import RBMTrainer
from engine.runtime.simulation import Simulation
from engine.scenes.rbm import serialization
from engine.scenes.rbm.analysis import AnalysisCache
from engine.scenes.rbm.edits.model import Reset
from engine.scenes.rbm.snapshot import RBMSnapshot, RBMView, create_snapshot
from engine.scenes.rbm.state import RBMMode, RBMState

_MIN_TRAINING_SECONDS = 2.5  # a few drawings would otherwise be learned too fast to observe
_MIN_UPDATES_PER_SLICE = 5


class RBMSimulation(RBMState, Simulation[RBMView, RBMSnapshot]):
    kind = "rbm"
    uses_all_cores = True

    analysis: AnalysisCache

    def __init__(self, rbm: RBMModel, training_set: ImageDataset, seed: int) -> None:
        super().__init__(rbm, training_set, seed)
        self.view = RBMView()
        self._training_start_time = 0.0

    @property
    @override
    def steps_per_slice(self) -> float:
        return 1

    @override
    def advance(self, step_count: float, /) -> None:
        for _ in range(round(step_count)):
            match self.mode:
                case RBMMode.DRAW:
                    self.clamped_chain.run(1, self.temperature)
                case RBMMode.GENERATE:
                    self.sampler.advance(self.temperature, self.use_standard_gibbs)
                case RBMMode.COMPLETE:
                    self.completion.advance(self.temperature)
            if self.view.show_sample_grid:
                self.analysis.advance_sample_grid(self)
            self.frame_count += 1

    @override
    def run_background_slice(self, is_playing: bool, /) -> bool:
        trainer = self.training_run.trainer
        if trainer is None or not is_playing:
            return self.analysis.run_background_slice()
        due_update_count = self._count_due_updates(trainer)
        if due_update_count < _MIN_UPDATES_PER_SLICE:
            return False
        try:
            self.training_run.train_slice(self.thread_count, due_update_count)
        finally:
            self.on_weights_changed()
            if not self.is_learning:  # it has finished or diverged
                self.reset_samplers()
        return True

    @override
    def start_training(self) -> None:
        super().start_training()
        training_run = self.training_run
        assert training_run.hyperparameters
        completed_fraction = training_run.progress.run_epochs / training_run.hyperparameters.epoch_count
        self._training_start_time = time.perf_counter() - _MIN_TRAINING_SECONDS * completed_fraction

    def measure_likelihood(self) -> None:
        """Stop training, and start estimating the log-likelihood in background slices."""
        self.stop_training()
        self.analysis.start_likelihood_estimate(self)

    @override
    def reset_samplers(self) -> None:
        super().reset_samplers()
        self.analysis = AnalysisCache()

    @override
    def invalidate_analysis(self) -> None:
        self.analysis.invalidate()

    @override
    def set_view(self, view: RBMView, /) -> None:
        self.view = view

    @override
    def create_snapshot(self) -> RBMSnapshot:
        return create_snapshot(self, self.view, self.analysis)

    @override
    def create_reset_edit(self) -> Reset:
        return Reset()

    @override
    def to_archive(self) -> Archive:
        return serialization.to_archive(self)

    @classmethod
    @override
    def from_archive(cls, archive: Archive, /) -> Self:
        return serialization.from_archive(cls, archive)

    @override
    def export_arrays(self) -> dict[str, Any]:
        return serialization.export_arrays(self.rbm)

    def _count_due_updates(self, trainer: RBMTrainer) -> int:
        """Return how many updates may run now, if the whole run is to last `_MIN_TRAINING_SECONDS`."""
        elapsed_fraction = (time.perf_counter() - self._training_start_time) / _MIN_TRAINING_SECONDS
        due_epochs = elapsed_fraction * trainer.hyperparameters.epoch_count - trainer.progress.run_epochs
        return int(due_epochs * trainer.updates_per_epoch)
