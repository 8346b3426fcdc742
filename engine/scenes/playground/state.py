"""The data of the playground scene."""

from typing import Self

from engine.models.mlp.model import MLP
from engine.models.playground.dataset import TabularDataset
from engine.models.playground.problem import ClassificationProblem, Scores
from engine.models.playground.settings import PlaygroundSettings
from engine.models.playground.training_run import MLPTrainingRun
from engine.models.playground.update_trace import count_phases


class PlaygroundState:
    """A training run, and the progress of its slow-motion display.

    Attributes:
        seed: The seed of the next training run. It can be changed without affecting the current one.
        is_slow_motion: Whether each update is divided into the phases of an `UpdateTrace`.
        phase: The displayed phase of the next update, from 0 to `phases_per_update - 1`.
    """

    def __init__(self, training_run: MLPTrainingRun, seed: int) -> None:
        self.training_run = training_run
        self.seed = seed
        self.is_slow_motion = False
        self.phase = 0

    @classmethod
    def from_dataset(cls, dataset: TabularDataset, settings: PlaygroundSettings, seed: int) -> Self:
        """Return a scene with an untrained network."""
        return cls(MLPTrainingRun(ClassificationProblem(dataset, settings), settings, seed), seed)

    @property
    def settings(self) -> PlaygroundSettings:
        return self.training_run.settings

    @property
    def problem(self) -> ClassificationProblem:
        return self.training_run.problem

    @property
    def dataset(self) -> TabularDataset:
        return self.problem.dataset

    @property
    def network(self) -> MLP:
        return self.training_run.network

    @property
    def epoch(self) -> int:
        return self.training_run.epoch

    @property
    def scores(self) -> Scores:
        return self.training_run.scores

    @property
    def accuracy(self) -> float:
        """The test accuracy, or the training accuracy if the test set is empty."""
        return self.scores.test_accuracy if self.problem.has_test_examples else self.scores.training_accuracy

    @property
    def is_solved(self) -> bool:
        """Whether there are examples, and all of them are classified correctly."""
        return len(self.dataset) > 0 and bool(self.training_run.evaluate().is_correct.all())

    @property
    def is_overfitting(self) -> bool:
        return self.training_run.is_overfitting

    @property
    def phases_per_update(self) -> int:
        return count_phases(self.network.depth) if self.is_slow_motion else 1

    def set_slow_motion(self, is_enabled: bool) -> None:
        self.is_slow_motion = is_enabled
        self.phase = 0

    def on_edit(self) -> None:
        """Restore the invariants after an edit, which may have removed layers and so phases."""
        self.phase = min(self.phase, self.phases_per_update - 1)
