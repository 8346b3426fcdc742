"""The playground's resumable training loop, with its learning curves and stopping criteria."""

from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.core.batches import BatchSampler
from engine.core.curve import Curve
from engine.models.mlp.loss_plane import LossPlane
from engine.models.mlp.model import MLP, create_random_layer
from engine.models.mlp.training import MLPTrainer
from engine.models.playground.problem import ClassificationProblem, ClassificationResult, Scores
from engine.models.playground.settings import MAX_WEIGHT, PlaygroundSettings

CURVE_COLUMN_COUNT = 1 + len(Scores._fields)
_CURVE_CAPACITY = 2000
# A point is recorded whenever the epoch has grown by 1 / density, so the length is logarithmic in the epoch count.
_CURVE_DENSITY = 50
_TRAJECTORY_DENSITY = 12
_MAX_TRAJECTORY_VALUES = 1_000_000
_MIN_TRAJECTORY_CAPACITY = 8
_MAX_TRAJECTORY_CAPACITY = 128
_MAX_EXAMPLES_PER_CALL = 2**18  # bounds the size of the batch index array
_MAX_LOSS_PLANE_EXAMPLES = 1000
_LOSS_EXPLOSION_FACTOR = 10  # relative to the initial loss, or to 1 if that is larger
_ACCURACY_TOLERANCE = 1e-12


class StopReason(StrEnum):
    """Why training stopped. The value of each stopping criterion is the key of the setting that controls it."""

    MAX_EPOCHS = "epochs"
    TARGET_ACCURACY = "target_accuracy"
    TARGET_LOSS = "target_loss"
    EARLY_STOPPING = "early_stopping"
    LOSS_EXPLODED = "rate"
    # These two are not criteria: they stop training every time that they occur.
    WEIGHTS_DIVERGED = "runaway"
    NO_DATA = "no-data"


class Checkpoint(NamedTuple):
    epoch: int
    test_loss: float
    parameters: NDArray[np.float32]


class MLPTrainingRun:
    """A network and the history of its training.

    Args:
        seed: Determines the initial parameters, the batch order and the dropout masks.
        initial_parameters: Replaces the random initial parameters.

    Attributes:
        epoch: The number of completed epochs.
        batch_index: The number of completed updates in the current epoch.
        curve: Rows of (epoch, *Scores).
        previous_curve: The points of the preceding run's curve, for comparison.
        trajectory: Rows of (epoch, *parameters).
        best_checkpoint: The parameters with the lowest test loss that has been recorded.
        stop_reason: Why the latest call to `train` stopped, if it did.
        met_criteria: The criteria that have stopped training. Each stops it only once, so that it can be resumed.
        version: Increases whenever the parameters, the problem or the settings change.
    """

    def __init__(
        self,
        problem: ClassificationProblem,
        settings: PlaygroundSettings,
        seed: int,
        initial_parameters: NDArray[np.float32] | None = None,
    ) -> None:
        self.problem = problem
        self.settings = settings
        self.seed = seed
        self.network = create_random_network(problem, seed)
        if initial_parameters is not None:
            self.network.set_parameter_vector(initial_parameters)
        self.initial_parameters = self.network.get_parameter_vector()
        self.trainer = MLPTrainer(self.network, settings.training_config, seed)

        self.epoch = 0
        self.batch_index = 0
        self.curve = Curve(CURVE_COLUMN_COUNT, _CURVE_CAPACITY)
        self.previous_curve = self.curve.points
        self.trajectory = _create_trajectory(len(self.initial_parameters))
        self.best_checkpoint: Checkpoint | None = None
        self.stop_reason: StopReason | None = None
        self.met_criteria: set[StopReason] = set()
        self.version = 0
        self._cached_result: ClassificationResult | None = None
        self._reset_batch_sampler()

    @property
    def update_index(self) -> int:
        """The position of the next update in the sequence of mini-batches."""
        return self.epoch * self.updates_per_epoch + self.batch_index

    @property
    def is_untrained(self) -> bool:
        return self.update_index == 0

    @property
    def nbytes(self) -> int:
        """The approximate size of the parameters, optimizer state, checkpoints and trajectory."""
        return 4 * self.network.nbytes + self.trajectory.points.nbytes

    @property
    def scores(self) -> Scores:
        return self.evaluate().scores

    @property
    def is_overfitting(self) -> bool:
        """Whether the test loss is well above both its own minimum and the training loss."""
        if self.best_checkpoint is None:
            return False
        min_test_loss = self.best_checkpoint.test_loss
        scores = self.scores
        return scores.test_loss > max(1.5 * min_test_loss, min_test_loss + 0.1, 2 * scores.training_loss)

    def evaluate(self) -> ClassificationResult:
        """Return the current network's results on the dataset. They are cached until `version` changes."""
        if self._cached_result is None:
            self._cached_result = self.problem.evaluate(self.network, self.settings.loss)
        return self._cached_result

    def configure(self, problem: ClassificationProblem, settings: PlaygroundSettings) -> None:
        """Continue from the current parameters, with a problem of the same architecture and other settings."""
        changed_keys = settings.find_changed_keys(self.settings)
        self.met_criteria = {reason for reason in self.met_criteria if reason.value not in changed_keys}
        if problem is not self.problem or settings.loss != self.settings.loss:
            self.best_checkpoint = None  # its test loss is no longer comparable
        if settings.optimizer != self.settings.optimizer:
            self.trainer = MLPTrainer(self.network, settings.training_config, self.seed)
        self.problem = problem
        self.settings = settings
        self.trainer.config = settings.training_config
        self._reset_batch_sampler()
        self.mark_edited()

    def mark_edited(self) -> None:
        """Refresh derived state after an edit. Before any training, the edited parameters become the initial ones."""
        self._invalidate_cache()
        self.stop_reason = None
        if self.is_untrained:
            self.initial_parameters = self.network.get_parameter_vector()
            self.best_checkpoint = None
            self.curve.truncate_after(-1)
            self.trajectory.truncate_after(-1)

    def get_next_batch_indices(self, batch_count: int) -> NDArray[np.int64]:
        """Return the examples of the next updates, shape (batch_count, batch_size), without advancing."""
        return self._batch_sampler.get_batch_indices(self.update_index, batch_count)

    def train(self, update_count: int) -> None:
        """Apply `update_count` updates, or fewer if training stops and sets `stop_reason`."""
        if not self.problem.has_training_examples:
            self.stop_reason = StopReason.NO_DATA
            return
        self.stop_reason = None
        if len(self.curve.points) == 0:
            self._record_scores()
        remaining_count = update_count
        while remaining_count and not self.stop_reason:
            updates_until_scoring = (
                self._find_next_scored_epoch() * self.updates_per_epoch - self.update_index
            )
            max_chunk_size = _MAX_EXAMPLES_PER_CALL // self.settings.batch_size
            chunk_size = min(remaining_count, updates_until_scoring, max_chunk_size)
            self._train_until_divergence(chunk_size)
            remaining_count -= chunk_size
            if chunk_size == updates_until_scoring and not self.stop_reason:
                self._record_scores()
                self._apply_stopping_criteria()

    def create_loss_plane(self) -> LossPlane:
        """Return the plane that fits the trajectory so far, with the loss on a sample of the training set."""
        indices = self.problem.train_indices
        if len(indices) > _MAX_LOSS_PLANE_EXAMPLES:
            indices = np.random.default_rng(0).choice(indices, _MAX_LOSS_PLANE_EXAMPLES, replace=False)
        trajectory = np.vstack(
            [self.initial_parameters, self.trajectory.points[:, 1:], self.network.get_parameter_vector()]
        )
        inputs = self.problem.inputs[indices]
        targets = self.problem.targets[indices]
        return LossPlane(self.network, self.settings.loss, inputs, targets, trajectory)

    def _reset_batch_sampler(self) -> None:
        train_indices = self.problem.train_indices
        batch_size = max(1, min(self.settings.batch_size, len(train_indices)))
        self._batch_sampler = BatchSampler(train_indices, batch_size, self.seed)
        self.updates_per_epoch = max(1, self._batch_sampler.batches_per_epoch)
        self.batch_index = min(self.batch_index, self.updates_per_epoch - 1)

    def _invalidate_cache(self) -> None:
        self._cached_result = None
        self.version += 1

    def _find_next_scored_epoch(self) -> int:
        """Return the next epoch at which the curve or a stopping criterion needs the scores."""
        settings = self.settings
        is_enabled = {
            StopReason.TARGET_ACCURACY: settings.target_accuracy is not None,
            StopReason.TARGET_LOSS: settings.target_loss is not None,
            StopReason.EARLY_STOPPING: settings.early_stopping,
        }
        if any(is_enabled[reason] and reason not in self.met_criteria for reason in is_enabled):
            return self.epoch + 1
        epoch = _find_next_recorded_epoch(self.curve, _CURVE_DENSITY)
        if settings.max_epochs is not None and StopReason.MAX_EPOCHS not in self.met_criteria:
            epoch = min(epoch, settings.max_epochs)
        return max(epoch, self.epoch + 1)

    def _train_until_divergence(self, update_count: int) -> None:
        """Apply the updates. If they diverge, bisect them, and stop before the first that does."""
        if self._try_updates(update_count):
            return
        if update_count == 1:
            self.stop_reason = StopReason.WEIGHTS_DIVERGED
            # The accumulated momentum would make training diverge again at any learning rate.
            self.trainer = MLPTrainer(self.network, self.trainer.config, self.seed)
            return
        first_half = update_count // 2
        self._train_until_divergence(first_half)
        if not self.stop_reason:
            self._train_until_divergence(update_count - first_half)

    def _try_updates(self, update_count: int) -> bool:
        """Apply the updates and return True, or roll them all back and return False if they diverge."""
        trainer = self.trainer
        packed = self.network.packed
        arrays = (packed.parameters, packed.transposed_weights, trainer.moments)
        backups = [array.copy() for array in arrays]
        previous_update_count = trainer.update_count

        batch_indices = self.get_next_batch_indices(update_count)
        learning_rates = np.full(update_count, self.settings.learning_rate)
        trainer.train_batches(self.problem.inputs, self.problem.targets, batch_indices, learning_rates)
        self._invalidate_cache()

        # Both comparisons are false for NaN.
        if np.abs(packed.parameters).max() <= MAX_WEIGHT and trainer.moments.max() < np.inf:
            self.epoch, self.batch_index = divmod(self.update_index + update_count, self.updates_per_epoch)
            return True
        for array, backup in zip(arrays, backups, strict=True):
            array[:] = backup
        trainer.update_count = previous_update_count
        trainer.buffers.errors[:] = 0
        return False

    def _record_scores(self) -> None:
        scores = self.scores
        if self.epoch >= _find_next_recorded_epoch(self.curve, _CURVE_DENSITY):
            self.curve.append_rows(np.array([[self.epoch, *scores]]))
        if self.epoch >= _find_next_recorded_epoch(self.trajectory, _TRAJECTORY_DENSITY):
            self.trajectory.append_rows(np.append(self.epoch, self.network.get_parameter_vector())[None])
        min_test_loss = self.best_checkpoint.test_loss if self.best_checkpoint else np.inf
        if scores.test_loss < min_test_loss:
            self.best_checkpoint = Checkpoint(
                self.epoch, scores.test_loss, self.network.get_parameter_vector()
            )

    def _apply_stopping_criteria(self) -> None:
        newly_met = [reason for reason in self._list_satisfied_criteria() if reason not in self.met_criteria]
        self.met_criteria.update(newly_met)
        self.stop_reason = newly_met[0] if newly_met else None
        if self.stop_reason is StopReason.EARLY_STOPPING and self.best_checkpoint:
            self.network.set_parameter_vector(self.best_checkpoint.parameters)
            self._invalidate_cache()

    def _list_satisfied_criteria(self) -> list[StopReason]:
        """Return the criteria that the current scores satisfy, in order of precedence."""
        settings = self.settings
        scores = self.scores
        best = self.best_checkpoint
        accuracy = np.fmin(scores.training_accuracy, scores.test_accuracy)  # ignores an empty test set's NaN
        initial_loss = self.curve.points[0, 1]

        reasons = []
        if settings.early_stopping and best and self.epoch - best.epoch >= settings.early_stopping_epochs:
            reasons.append(StopReason.EARLY_STOPPING)
        if settings.target_accuracy and accuracy >= settings.target_accuracy - _ACCURACY_TOLERANCE:
            reasons.append(StopReason.TARGET_ACCURACY)
        if settings.target_loss and scores.training_loss <= settings.target_loss:
            reasons.append(StopReason.TARGET_LOSS)
        if settings.max_epochs and self.epoch >= settings.max_epochs:
            reasons.append(StopReason.MAX_EPOCHS)
        if not scores.training_loss < _LOSS_EXPLOSION_FACTOR * max(1, initial_loss):  # also true for NaN
            reasons.append(StopReason.LOSS_EXPLODED)
        return reasons


def create_random_network(problem: ClassificationProblem, seed: int) -> MLP:
    """Return a network of the problem's architecture, with the initial parameters that `seed` determines."""
    rng = np.random.default_rng(seed)
    layer_shapes = pairwise(problem.layer_sizes)
    layers = [
        create_random_layer(input_count, unit_count, activation, rng)
        for (input_count, unit_count), activation in zip(
            layer_shapes, problem.activation_functions[1:], strict=True
        )
    ]
    return MLP(layers)


def _create_trajectory(parameter_count: int) -> Curve:
    capacity = _MAX_TRAJECTORY_VALUES // parameter_count
    capacity = min(max(capacity, _MIN_TRAJECTORY_CAPACITY), _MAX_TRAJECTORY_CAPACITY)
    return Curve(1 + parameter_count, capacity, decimate=True)


def _find_next_recorded_epoch(curve: Curve, density: int) -> int:
    if len(curve.points) == 0:
        return 0
    last_epoch = int(curve.points[-1, 0])
    return last_epoch + 1 + last_epoch // density
