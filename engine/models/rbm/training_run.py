"""The training loop of an RBM, with monitoring and rollback on divergence."""

import copy
from typing import NamedTuple, Self, override

import numpy as np
from numpy.typing import NDArray

from engine.core.clock import get_work_time
from engine.core.curve import Curve
from engine.core.tasks import Task
from engine.io.datasets.dataset import ImageDataset
from engine.models.rbm.diagnostics import (
    CURVE_COLUMN_COUNT,
    CurveColumn,
    MonitorBatch,
    TrainingDiagnostics,
    compute_curve_point,
    compute_diagnostics,
    has_diverged,
)
from engine.models.rbm.hyperparameters import ResolvedHyperparameters, resolve_hyperparameters
from engine.models.rbm.model import ActivationStatistics, RBMModel
from engine.models.rbm.settings import TrainingSettings
from engine.models.rbm.trainer import RBMTrainer, TrainingProgress, initialize_rbm
from engine.models.rbm.update_breakdown import UpdateBreakdown
from engine.models.training import TrainingRun, compute_max_slice_updates, create_divergence_error

_CHECKS_PER_RUN = 40
_MIN_CHECK_INTERVAL = 20  # updates
_MAX_CHECK_INTERVAL = 1000
_TRAINING_TO_CHECK_COST_RATIO = 30
_MAX_PREVIOUS_CURVES = 4
_FINAL_STATISTICS_OPERATIONS = 1e9


class _Checkpoint(NamedTuple):
    """The model at its latest successful check."""

    rbm: RBMModel
    progress: TrainingProgress


class RBMTrainingRun(TrainingRun):
    """An RBM and its training history. Call `start`, and then `train` or repeatedly `train_slice`.

    Attributes:
        hyperparameters: Those of the latest `start`.
        trainer: None unless training is active.
        elapsed_seconds: The time spent in updates, excluding checks.
        curve: One row per check, indexed by `CurveColumn`.
        previous_curves: The curves of the models that this one replaced, oldest first.
        setting_changes: The epoch and a description of each change of hyperparameters.
        update_breakdown: Set by `train_single_update`, until training starts again.
    """

    def __init__(self, rbm: RBMModel) -> None:
        super().__init__()
        self.rbm = rbm
        self.progress = TrainingProgress()
        self.hyperparameters: ResolvedHyperparameters | None = None
        self.trainer: RBMTrainer | None = None
        self.elapsed_seconds = 0.0
        self.curve = Curve(CURVE_COLUMN_COUNT, decimate=True)
        self.previous_curves: tuple[NDArray[np.float64], ...] = ()
        self.setting_changes: tuple[tuple[float, str], ...] = ()
        self.diagnostics: TrainingDiagnostics | None = None
        self.update_breakdown: UpdateBreakdown | None = None
        self._checkpoint: _Checkpoint | None = None

    @classmethod
    def from_scratch(cls, training_set: ImageDataset, settings: TrainingSettings, seed: int) -> Self:
        """Return a stopped run of a newly initialized model."""
        return cls(initialize_rbm(training_set, resolve_hyperparameters(training_set, settings), seed))

    @property
    @override
    def nbytes(self) -> int:
        return 3 * self.rbm.weight_bytes  # the weights in both layouts, and their velocity

    @property
    def is_blank(self) -> bool:
        """Whether the model has been neither trained nor given any weights."""
        return not self.progress.update_count and not self.rbm.has_nonzero_weights

    @property
    def is_unfinished(self) -> bool:
        """Whether a learning rate schedule has been started and not completed."""
        if self.hyperparameters is None:
            return False
        return self.progress.run_epochs < self.hyperparameters.epoch_count

    @override
    def copy(self) -> Self:
        return self.with_model(self.rbm.copy())

    def with_model(self, rbm: RBMModel) -> Self:
        """Return a stopped copy of the training history that continues with `rbm`."""
        duplicate = copy.copy(self)
        duplicate.rbm = rbm
        duplicate.curve = copy.copy(self.curve)
        duplicate.optimizer_state = {name: array.copy() for name, array in self.optimizer_state.items()}
        duplicate.update_breakdown = None
        duplicate._release_trainer()
        return duplicate

    def with_new_model(self, training_set: ImageDataset, settings: TrainingSettings, seed: int) -> Self:
        """Return `from_scratch(...)`, with this run's learning curves for comparison."""
        curves = self.previous_curves
        if len(self.curve.points):
            curves += (self.curve.points,)
        training_run = self.from_scratch(training_set, settings, seed)
        training_run.previous_curves = curves[-_MAX_PREVIOUS_CURVES:]
        return training_run

    def start(self, training_set: ImageDataset, settings: TrainingSettings, seed: int) -> None:
        """Resume an unfinished learning rate schedule under `settings`, or else begin a new one.

        Raises:
            InputError: No image is left for training.
        """
        hyperparameters = resolve_hyperparameters(training_set, settings, self.rbm)
        if self.hyperparameters and hyperparameters != self.hyperparameters:
            description = _describe_changes(self.hyperparameters, hyperparameters)
            self.setting_changes += ((self.progress.epochs, description),)
        if not self.is_unfinished or self.progress.run_epochs >= hyperparameters.epoch_count:
            self._set_run_epochs(0.0)
        self.hyperparameters = hyperparameters
        self.update_breakdown = None
        self.rbm.column_names = self.rbm.column_names or training_set.column_names
        self.mark_trained_on(training_set)
        self.trainer = RBMTrainer(self.rbm, training_set, hyperparameters, self.progress, seed)
        self.trainer.load_state(self.optimizer_state)
        self.optimizer_state = self.trainer.get_state()
        self._checkpoint = None
        self._run_check(self.trainer)

    def train(self, thread_count: int = 1, time_limit: float | None = None) -> Task[None]:
        """Train a started run to its end. The task yields only while the run is unfinished.

        Args:
            time_limit: Train for this many seconds, and at least one update, whatever the epoch count.
        """
        start_time = get_work_time()
        initial_update_count = self.progress.update_count
        while self.trainer:
            if time_limit is None:
                self.train_slice(thread_count)
                fraction = self.progress.run_epochs / self._get_hyperparameters().epoch_count
            else:
                fraction = (get_work_time() - start_time) / time_limit
                if fraction >= 1 and self.progress.update_count > initial_update_count:
                    self.finish()
                else:
                    self.train_slice(thread_count, run_fraction=fraction)
            if self.trainer:
                yield min(fraction, 1.0)

    def train_slice(
        self, thread_count: int = 1, max_updates: int | None = None, run_fraction: float | None = None
    ) -> None:
        """Run at least one update of a started run, and any check that falls due.

        Args:
            max_updates: Give it for an interactive run, which has shorter slices and more frequent checks.
            run_fraction: The position in the learning rate schedule. With it, the caller must call `finish`.
        """
        trainer = self.trainer
        assert trainer, "call start() first"
        is_interactive = max_updates is not None
        check_interval = self._choose_check_interval(trainer, max_updates)
        updates_until_check = check_interval - self.progress.update_count % check_interval
        update_limits = [
            updates_until_check,
            compute_max_slice_updates(trainer.operations_per_update, thread_count, is_interactive),
        ]
        if max_updates is not None:
            update_limits.append(max_updates)
        if run_fraction is None:
            update_limits.append(trainer.remaining_update_count)
        update_count = max(1, min(update_limits))

        start_time = get_work_time()
        trainer.train(update_count, thread_count, run_fraction)
        self.elapsed_seconds += get_work_time() - start_time
        self.progress = trainer.progress
        if run_fraction is None and not trainer.remaining_update_count:
            self.finish()
        elif update_count == updates_until_check or not self.rbm.is_finite():
            self._run_check(trainer)

    def train_single_update(self) -> None:
        """Run one update of a started run, record its `update_breakdown`, and stop."""
        trainer = self.trainer
        assert trainer, "call start() first"
        self.train_slice(max_updates=1)
        self.stop()
        self.update_breakdown = UpdateBreakdown.from_last_update(trainer)

    @override
    def stop(self) -> None:
        if self.trainer:
            self._run_check(self.trainer, is_final=True)
        self._release_trainer()

    def finish(self) -> None:
        """Stop, and mark the learning rate schedule as complete."""
        self.stop()
        self._set_run_epochs(float(self._get_hyperparameters().epoch_count))

    def _get_hyperparameters(self) -> ResolvedHyperparameters:
        assert self.hyperparameters, "call start() first"
        return self.hyperparameters

    def _set_run_epochs(self, run_epochs: float) -> None:
        self.progress = self.progress.model_copy(update={"run_epochs": run_epochs})

    def _release_trainer(self) -> None:
        self.trainer = None
        self._checkpoint = None

    def _choose_check_interval(self, trainer: RBMTrainer, max_updates: int | None) -> int:
        """Return the number of updates between checks. It does not affect the trained weights."""
        total_update_count = trainer.hyperparameters.epoch_count * trainer.updates_per_epoch
        interval = min(max(_MIN_CHECK_INTERVAL, total_update_count // _CHECKS_PER_RUN), _MAX_CHECK_INTERVAL)
        operations_per_check = 1000 * self.rbm.padded_weight_count + 1e8
        affordable_interval = int(
            _TRAINING_TO_CHECK_COST_RATIO * operations_per_check / trainer.operations_per_update
        )
        if max_updates is None:
            return max(interval, affordable_interval)
        if self.progress.update_count < interval:
            return interval // 4  # the curve is steepest at the start
        if min(max_updates, affordable_interval) > interval:
            return 2 * interval  # the run is behind its pace, and checks are expensive
        return interval

    def _run_check(self, trainer: RBMTrainer, is_final: bool = False) -> None:
        """Test for divergence, and update the curve, the diagnostics, the statistics and the checkpoint."""
        with np.errstate(all="ignore"):
            batch = MonitorBatch.from_indices(trainer, trainer.train_indices)
            point = compute_curve_point(trainer, batch)
            self._revert_if_diverged(trainer, batch, point[CurveColumn.TRAINING_ERROR])

        previous = self._checkpoint or _Checkpoint(self.rbm, self.progress)
        new_update_count = self.progress.update_count - previous.progress.update_count
        if new_update_count or not len(self.curve.points):
            self.curve.append_rows(point[None])
        if new_update_count or self.diagnostics is None:
            self.diagnostics = compute_diagnostics(
                trainer, batch, previous.rbm, new_update_count, self.curve.points
            )
        if self.progress.update_count:
            self._update_statistics(trainer, batch, is_final)
        if not is_final:
            self._save_checkpoint()

    def _revert_if_diverged(self, trainer: RBMTrainer, batch: MonitorBatch, error: float) -> None:
        checkpoint = self._checkpoint
        if checkpoint is None:
            return
        initial_error = self.curve.points[0, CurveColumn.TRAINING_ERROR]
        if has_diverged(trainer, batch, error, initial_error):
            self.rbm.copy_parameters_from(checkpoint.rbm)
            self.progress = checkpoint.progress
            self.optimizer_state = {}
            self._release_trainer()
            raise create_divergence_error(trainer.hyperparameters.learning_rate, checkpoint.progress.epochs)

    def _update_statistics(self, trainer: RBMTrainer, batch: MonitorBatch, is_final: bool) -> None:
        if is_final:
            # The sampler's bias adaptation depends on these statistics, so the last estimate uses more images.
            sample_size = int(np.clip(_FINAL_STATISTICS_OPERATIONS / self.rbm.padded_weight_count, 200, 2000))
            batch = MonitorBatch.from_indices(trainer, trainer.train_indices, sample_size)
        self.rbm.statistics = ActivationStatistics.from_preactivations(
            batch.preactivations, trainer.mean_image, len(trainer.train_indices)
        )

    def _save_checkpoint(self) -> None:
        if self._checkpoint:
            rbm_copy = self._checkpoint.rbm
            rbm_copy.copy_parameters_from(self.rbm)
        else:
            rbm_copy = self.rbm.copy()
        self._checkpoint = _Checkpoint(rbm_copy, self.progress)


def _describe_changes(old: ResolvedHyperparameters, new: ResolvedHyperparameters) -> str:
    """Return the changed keys with their new values, such as "rate 0.01, held out 50"."""
    old_values = old.model_dump()
    changes = [
        f"{key.replace('_', ' ')} {value}"
        for key, value in new.model_dump().items()
        if value != old_values[key]
    ]
    return ", ".join(changes)
