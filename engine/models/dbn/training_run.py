"""The training loop of deep networks, which runs a schedule of phases."""

import copy
import math
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple, Self, override

import numpy as np
from numpy.typing import NDArray

from engine.core import limits
from engine.core.clock import get_work_time
from engine.core.errors import DivergenceError, InputError
from engine.core.tasks import Task, scale_progress
from engine.io.datasets.dataset import ImageDataset
from engine.models.dbn.model_set import DeepModelSet
from engine.models.dbn.phases.autoencoder import AutoencoderFineTuning
from engine.models.dbn.phases.backpropagation import ClassifierFineTuning
from engine.models.dbn.phases.base import CurvePoint, TrainingPhase
from engine.models.dbn.phases.code_smoothing import CodeSmoothingPhase
from engine.models.dbn.phases.pretraining import LayerPretraining
from engine.models.dbn.phases.up_down import UpDownFineTuning
from engine.models.dbn.settings import FineTuningSettings, PhaseKind, PhaseSpec
from engine.models.rbm.settings import TrainingSettings
from engine.models.training import (
    TrainingRun,
    check_not_empty,
    compute_max_slice_updates,
    copy_optimizer_state,
    create_divergence_error,
)

PHASE_TYPES: dict[PhaseKind, type[TrainingPhase]] = {
    PhaseKind.LAYER: LayerPretraining,
    PhaseKind.UP_DOWN: UpDownFineTuning,
    PhaseKind.BACKPROPAGATION: ClassifierFineTuning,
    PhaseKind.UNROLL: AutoencoderFineTuning,
    PhaseKind.SMOOTH_CODES: CodeSmoothingPhase,
}
CURVE_COLUMN_COUNT = len(CurvePoint._fields)

_INTERACTIVE_CHECKS_PER_PHASE = 30
_NONINTERACTIVE_CHECKS_PER_PHASE = 8
_MAX_CURVES = 12
_MAX_CURVE_POINTS = 600
_DIVERGED_ERROR = 1e6
_LAYER_OVERHEAD_WEIGHTS = 5e4  # a layer's fixed cost, as a number of weights

# For training with a time limit.
_MIN_TIME_FRACTION = 0.5  # of its nominal time, which a phase gets however late it starts
_TIMED_SLICES_PER_PHASE = 50  # the learning rate is constant within a slice
_MAX_TIMED_SLICE_UPDATES = 200
_TRAINING_TO_CHECK_TIME_RATIO = 10


class LearningCurve(NamedTuple):
    """The errors during one phase. `points` has one row per check, with the columns of `CurvePoint`."""

    title: str
    metric_name: str
    points: NDArray[np.float64]


class DBNTrainingRun(TrainingRun):
    """A `DeepModelSet` and the phases that remain to be trained. Call `with_schedule`, and then `train`.

    Attributes:
        models: The weights as of the latest check, which have never diverged.
        schedule: The remaining phases, starting with any that is partly trained.
        phase_update_count: The number of updates of `schedule[0]` that `models` includes.
        curves: One per phase, oldest first.
        validation_count: The number of images that the latest phase held out.
        active_phase: None unless training is active.
    """

    def __init__(self, models: DeepModelSet) -> None:
        super().__init__()
        self.models = models
        self.schedule: tuple[PhaseSpec, ...] = ()
        self.phase_update_count = 0
        self.curves: tuple[LearningCurve, ...] = ()
        self.validation_count = 0
        self.active_phase: TrainingPhase | None = None

    @property
    @override
    def nbytes(self) -> int:
        return self.models.nbytes

    @override
    def copy(self) -> Self:
        # Every attribute is replaced rather than modified, and a new phase copies the optimizer state.
        duplicate = copy.copy(self)
        duplicate.active_phase = None
        return duplicate

    def create_checkpoint(self) -> Self:
        """Return the run as `stop` would leave it, without affecting this one.

        During training it shares `optimizer_state` with the active phase, so use it before training continues.
        """
        checkpoint = copy.copy(self)
        with suppress(DivergenceError):  # the checkpoint then has the last valid weights
            checkpoint.stop()
        return checkpoint

    def with_schedule(
        self, schedule: Sequence[PhaseSpec], training_set: ImageDataset, models: DeepModelSet | None = None
    ) -> Self:
        """Return a stopped copy with `schedule` in place of any remaining phases, and optionally other `models`.

        Raises:
            InputError: See `validate_schedule`.
        """
        training_run = self.copy()
        training_run.models = models or self.models
        training_run.schedule = tuple(schedule)
        training_run.phase_update_count = 0
        training_run.optimizer_state = {}
        training_run.validate_schedule(training_set)
        return training_run

    def validate_schedule(self, training_set: ImageDataset) -> None:
        """Raise InputError now for a phase that would fail after minutes of training the earlier ones."""
        if not self.schedule:
            return
        check_not_empty(training_set)
        if self.schedule[0].kind is PhaseKind.SMOOTH_CODES and not self.models.autoencoder:
            raise InputError("Code smoothing needs an autoencoder. Unroll the stack first.")
        layer_sizes = self._get_completed_layer_sizes()
        for spec in self.schedule:
            if spec.kind is PhaseKind.LAYER:
                layer_sizes.append(spec.unit_count)
            _validate_phase(spec, layer_sizes, training_set)

    def train(
        self,
        training_set: ImageDataset,
        settings: TrainingSettings,
        fine_tuning: FineTuningSettings,
        seed: int,
        thread_count: int = 1,
        is_interactive: bool = False,
        time_limit: float | None = None,
    ) -> Task[None]:
        """Train every phase of `schedule`. To interrupt it, drop the task and call `stop`.

        Args:
            is_interactive: Use shorter slices and more frequent checks. The weights are the same.
            time_limit: Divide this many seconds among the phases, whatever their epoch counts.
        """
        start_time = get_work_time()
        costs = self._estimate_phase_costs()
        progress_bounds = np.cumsum([0, *costs]) / sum(costs)
        for start, end in pairwise(progress_bounds):
            spec = self.schedule[0]
            phase = PHASE_TYPES[spec.kind](
                self.models, training_set, spec, settings, fine_tuning, seed, self.phase_update_count
            )
            yield from scale_progress(phase.prepare(thread_count), start, start)
            self._activate_phase(phase)
            if time_limit is None:
                task = self._train_for_epochs(phase, thread_count, is_interactive)
            else:
                # Preparation and checks also take time, which all the remaining phases give up in proportion.
                remaining_seconds = max(
                    start_time + time_limit - get_work_time(), _MIN_TIME_FRACTION * time_limit * (1 - start)
                )
                task = self._train_for_seconds(
                    phase, thread_count, remaining_seconds * (end - start) / (1 - start)
                )
            yield from scale_progress(task, start, end)
            self._run_check()
            yield end
            self._complete_phase(phase)

    @override
    def stop(self) -> None:
        self._run_check()
        self.active_phase = None

    def _activate_phase(self, phase: TrainingPhase) -> None:
        copy_optimizer_state(self.optimizer_state, phase.get_optimizer_state())
        if not self.phase_update_count:
            curve = LearningCurve(phase.title, phase.metric_name, np.zeros((0, CURVE_COLUMN_COUNT)))
            self.curves = (*self.curves, curve)[-_MAX_CURVES:]
        self.active_phase = phase
        self.validation_count = len(phase.validation_indices)
        self.mark_trained_on(phase.training_set)

    def _complete_phase(self, phase: TrainingPhase) -> None:
        self.models = phase.finalize(self.models)
        self.schedule = self.schedule[1:]
        self.phase_update_count = 0
        self.optimizer_state = {}
        self.active_phase = None

    def _run_check(self) -> None:
        """Test the active phase for divergence, and bring `models` and the learning curve up to date with it."""
        phase = self.active_phase
        if phase is None or phase.update_count == self.phase_update_count:
            return
        with np.errstate(all="ignore"):
            models = phase.export_models()
            point = phase.compute_curve_point(models) if models else None
        if models is None or point is None or not point.training_error < _DIVERGED_ERROR:  # NaN counts too
            self.active_phase = None
            self.optimizer_state = {}
            raise create_divergence_error(
                phase.learning_rate, self.phase_update_count / phase.updates_per_epoch
            )
        self.models = models
        self.phase_update_count = phase.update_count
        self.optimizer_state = phase.get_optimizer_state()
        if self.curves:
            *earlier_curves, curve = self.curves
            points = np.vstack([curve.points, point])[-_MAX_CURVE_POINTS:]
            self.curves = (*earlier_curves, curve._replace(points=points))

    def _train_for_epochs(self, phase: TrainingPhase, thread_count: int, is_interactive: bool) -> Task[None]:
        total_count = phase.total_update_count
        check_count = _INTERACTIVE_CHECKS_PER_PHASE if is_interactive else _NONINTERACTIVE_CHECKS_PER_PHASE
        slice_size = min(
            compute_max_slice_updates(phase.operations_per_update, thread_count, is_interactive),
            max(1, total_count // (2 * check_count)),
        )
        checked_fraction = -math.inf
        while phase.update_count < total_count:
            slice_end = min(phase.update_count + slice_size, total_count)
            run_fractions = np.arange(phase.update_count, slice_end) / total_count
            phase.train(run_fractions, thread_count)
            phase.update_count = slice_end
            fraction = run_fractions[-1]
            yield fraction
            if fraction - checked_fraction >= 1 / check_count:
                checked_fraction = fraction
                self._run_check()
                yield fraction

    def _train_for_seconds(self, phase: TrainingPhase, thread_count: int, time_limit: float) -> Task[None]:
        """Train for `time_limit` seconds, and at least one update. The measured speed determines the slice size."""
        slice_seconds = time_limit / _TIMED_SLICES_PER_PHASE
        max_slice_size = min(
            compute_max_slice_updates(phase.operations_per_update, thread_count, is_interactive=False),
            _MAX_TIMED_SLICE_UPDATES,
        )
        start_time = get_work_time()
        next_check_time = start_time
        slice_size = 1
        fraction = 0.0
        while fraction < 1:
            slice_start_time = get_work_time()
            phase.train(np.full(slice_size, fraction), thread_count)
            phase.update_count += slice_size
            now = get_work_time()
            updates_per_second = slice_size / max(now - slice_start_time, 1e-6)
            slice_size = int(np.clip(updates_per_second * slice_seconds, 1, max_slice_size))
            yield fraction
            if now >= next_check_time:
                self._run_check()
                check_seconds = get_work_time() - now
                next_check_time = now + max(
                    time_limit / _NONINTERACTIVE_CHECKS_PER_PHASE,
                    _TRAINING_TO_CHECK_TIME_RATIO * check_seconds,
                )
            fraction = (get_work_time() - start_time) / time_limit

    def _get_completed_layer_sizes(self) -> list[int]:
        """Return the stack's hidden layer sizes, without a top layer that `schedule[0]` is still training."""
        layer_sizes = [rbm.hidden_count for rbm in self.models.stack]
        if self.phase_update_count and self.schedule[0].kind is PhaseKind.LAYER:
            return layer_sizes[:-1]
        return layer_sizes

    def _estimate_phase_costs(self) -> list[float]:
        """Return the relative duration of each phase of `schedule`."""
        layer_sizes = [math.prod(self.models.shape), *self._get_completed_layer_sizes()]
        costs = []
        for spec in self.schedule:
            if spec.kind is PhaseKind.LAYER:
                layer_sizes.append(spec.unit_count)
            weight_counts = [
                below * above + _LAYER_OVERHEAD_WEIGHTS for below, above in pairwise(layer_sizes)
            ]
            trained_weight_count = weight_counts[-1] if spec.kind is PhaseKind.LAYER else sum(weight_counts)
            costs.append(PHASE_TYPES[spec.kind].cost_per_weight * trained_weight_count)
        return costs


def _validate_phase(spec: PhaseSpec, layer_sizes: Sequence[int], training_set: ImageDataset) -> None:
    """Check one phase, given the stack's `layer_sizes` including any layer that the phase adds."""
    if spec.kind in (PhaseKind.LAYER, PhaseKind.UNROLL) and not spec.unit_count:
        raise InputError("A layer needs at least one atom, not 0.")
    if not layer_sizes:
        raise InputError("Add a layer first: there is nothing to fine-tune yet.")
    if len(layer_sizes) > limits.MAX_LAYERS:
        raise InputError(f"A stack may have up to {limits.MAX_LAYERS} layers, not {len(layer_sizes)}.")
    if spec.kind is PhaseKind.BACKPROPAGATION:
        _validate_class_count(training_set)
    if spec.kind is PhaseKind.UP_DOWN and len(training_set.classes) > 1:
        _validate_class_count(training_set)
        if len(layer_sizes) < 2:
            raise InputError(
                "Up-down fine-tuning with labels needs a stack of two or more layers. Add another layer first."
            )
    if spec.kind is PhaseKind.UNROLL and spec.unit_count > layer_sizes[-1]:
        raise InputError(
            f"A code of size {spec.unit_count} is wider than the {layer_sizes[-1]} atoms under it."
        )


def _validate_class_count(training_set: ImageDataset) -> None:
    class_count = len(training_set.classes)
    if class_count < 2:
        raise InputError(
            f"Classification needs at least two different labels, and the images have {class_count}."
        )
    if class_count > limits.MAX_CLASSES:
        raise InputError(
            f"The images have {class_count:,} different labels; the limit is {limits.MAX_CLASSES}."
        )
