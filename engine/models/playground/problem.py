"""A dataset prepared for training: its split, preprocessing, target encoding and scoring."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.core.region import Region
from engine.models.mlp.model import MLP, Activation
from engine.models.mlp.training import Loss
from engine.models.playground.dataset import TabularDataset
from engine.models.playground.settings import Feature, PlaygroundSettings
from engine.models.playground.synthetic_data import MAX_COORDINATE

_MAX_PCA_EXAMPLES = 2000
_PLOT_MARGIN = 0.08
_CONSTANT_COLUMN_TOLERANCE = 1e-12


class FeatureDefinition(NamedTuple):
    display_name: str
    compute: Callable[[NDArray[np.float64], NDArray[np.float64]], NDArray[np.float64]]


FEATURES: dict[Feature, FeatureDefinition] = {
    "x1": FeatureDefinition("x₁", lambda x1, x2: x1),
    "x2": FeatureDefinition("x₂", lambda x1, x2: x2),
    "x1^2": FeatureDefinition("x₁²", lambda x1, x2: x1 * x1),
    "x2^2": FeatureDefinition("x₂²", lambda x1, x2: x2 * x2),
    "x1*x2": FeatureDefinition("x₁x₂", lambda x1, x2: x1 * x2),
    "sin x1": FeatureDefinition("sin 3x₁", lambda x1, x2: np.sin(3 * x1)),
    "sin x2": FeatureDefinition("sin 3x₂", lambda x1, x2: np.sin(3 * x2)),
}


class Scores(NamedTuple):
    """Means over each split, or NaN if it is empty. The losses exclude the regularization terms."""

    training_loss: float
    test_loss: float
    training_accuracy: float
    test_accuracy: float


class ClassificationResult(NamedTuple):
    scores: Scores
    is_correct: NDArray[np.bool]  # (example_count,)


class InputProjection(NamedTuple):
    """The plane in which a dataset is plotted. Its point (u, v) is the raw input `origin + (u, v) @ axes`.

    Attributes:
        origin: Shape (column_count,).
        axes: Shape (2, column_count).
        positions: The examples' (u, v), shape (example_count, 2).
        region: The plotted range of (u, v).
    """

    origin: NDArray[np.float64]
    axes: NDArray[np.float64]
    positions: NDArray[np.floating]
    region: Region
    axis_names: tuple[str, str]


class ClassificationProblem:
    """The network's inputs, targets and architecture for a dataset. It is not modified after construction.

    A table's columns are standardized with the statistics of the training set. A dataset with two columns is then
    mapped to the selected `FEATURES`.

    Attributes:
        features: The selected features in the order of `FEATURES`, or none unless `is_two_dimensional`.
        is_test: Shape (example_count,).
        input_mean: Shape (column_count,).
        input_scale: Shape (column_count,).
        inputs: The preprocessed examples, shape (example_count, layer_sizes[0]).
        targets: Shape (example_count, layer_sizes[-1]): the label for two classes, and one-hot rows for more.
    """

    def __init__(self, dataset: TabularDataset, settings: PlaygroundSettings) -> None:
        self.dataset = dataset
        column_count = dataset.inputs.shape[1]
        self.is_two_dimensional = column_count == 2
        self.features: list[Feature] = []
        if self.is_two_dimensional:
            self.features = [feature for feature in FEATURES if feature in settings.features]

        self.is_test = dataset.get_test_mask(settings.test_fraction)
        self.train_indices = np.flatnonzero(~self.is_test)
        self.test_indices = np.flatnonzero(self.is_test)

        self.input_mean: NDArray[np.float64] = np.zeros(column_count)
        self.input_scale: NDArray[np.float64] = np.ones(column_count)
        if dataset.is_from_table and self.has_training_examples:
            self.input_mean, self.input_scale = _fit_standardization(dataset.inputs[self.train_indices])
        self.inputs = self.preprocess(dataset.inputs)

        class_count = len(dataset.class_names)
        one_hot_targets = np.eye(class_count, dtype=np.float32)
        if class_count == 2:
            output_activation = Activation.SIGMOID
            self.targets = one_hot_targets[:, 1:][dataset.labels]
        else:
            output_activation = Activation.SOFTMAX
            self.targets = one_hot_targets[dataset.labels]

        self.layer_sizes = (self.inputs.shape[1], *settings.hidden_sizes, self.targets.shape[1])
        self.activation_functions = (Activation.LINEAR, *settings.hidden_activations, output_activation)

    @property
    def has_training_examples(self) -> bool:
        return len(self.train_indices) > 0

    @property
    def has_test_examples(self) -> bool:
        return len(self.test_indices) > 0

    @property
    def input_names(self) -> list[str]:
        """The display name of each of the network's inputs."""
        if self.is_two_dimensional:
            return [FEATURES[feature].display_name for feature in self.features]
        return list(self.dataset.input_names)

    @cached_property
    def projection(self) -> InputProjection:
        """The dataset's own axes if it has at most two columns, and otherwise its first two principal components."""
        column_names = self.dataset.input_names
        column_count = len(column_names)
        positions: NDArray[np.floating]
        if column_count <= 2:
            origin: NDArray[np.float64] = np.zeros(column_count)
            axes = np.eye(2)[:, :column_count]
            positions = self.dataset.inputs @ np.eye(2)[:column_count]
            axis_names = (column_names[0], column_names[1] if column_count == 2 else "")
        else:
            components = self._compute_principal_components()
            origin = self.input_mean
            axes = components * self.input_scale
            positions = self.inputs @ components.T.astype(np.float32)
            axis_names = ("first principal component", "second principal component")

        if self.dataset.is_from_table and len(positions):
            region = Region.from_points(positions, _PLOT_MARGIN)
        else:
            region = Region(-MAX_COORDINATE, MAX_COORDINATE, -MAX_COORDINATE, MAX_COORDINATE)
        return InputProjection(origin, axes, positions, region, axis_names)

    def has_same_architecture(self, other: ClassificationProblem) -> bool:
        """Return whether a network for this problem also applies to `other`."""
        return (
            self.layer_sizes == other.layer_sizes
            and self.activation_functions == other.activation_functions
            and self.features == other.features
        )

    def preprocess(
        self, raw_inputs: NDArray[np.float64], features: Sequence[Feature] | None = None
    ) -> NDArray[np.float32]:
        """Map rows of the dataset's columns to rows of network inputs.

        Args:
            raw_inputs: Shape (row_count, column_count).
            features: Replaces `self.features`, if the dataset has two columns.
        """
        inputs = (raw_inputs - self.input_mean) / self.input_scale
        if self.is_two_dimensional:
            x1, x2 = inputs.T
            inputs = np.column_stack(
                [FEATURES[feature].compute(x1, x2) for feature in features or self.features]
            )
        return np.ascontiguousarray(inputs, np.float32)

    def evaluate(self, network: MLP, loss: Loss) -> ClassificationResult:
        """Classify every example, and score both splits."""
        logits = network.compute_logits(self.inputs)
        with np.errstate(invalid="ignore", over="ignore"):  # a diverged network or an empty split scores NaN
            losses = loss.compute(logits, self.targets, self.activation_functions[-1])
            is_correct = predict_labels(logits) == self.dataset.labels
            training_loss, test_loss = self._average_by_split(losses)
            training_accuracy, test_accuracy = self._average_by_split(is_correct)
        scores = Scores(training_loss, test_loss, training_accuracy, test_accuracy)
        return ClassificationResult(scores, is_correct)

    def _average_by_split(self, values: NDArray[np.float64] | NDArray[np.bool]) -> list[float]:
        """Return the mean of `values` over the training set and over the test set."""
        sums = np.bincount(self.is_test, weights=values, minlength=2)
        return (sums / (len(self.train_indices), len(self.test_indices))).tolist()

    def _compute_principal_components(self) -> NDArray[np.float64]:
        """Return the two leading directions of the standardized training inputs, shape (2, column_count)."""
        stride = len(self.train_indices) // _MAX_PCA_EXAMPLES + 1
        sample = self.inputs[self.train_indices[::stride]]
        _, eigenvectors = np.linalg.eigh(sample.T.astype(float) @ sample)  # in ascending order of eigenvalue
        return eigenvectors[:, :-3:-1].T


def predict_labels(logits: NDArray[np.float32]) -> NDArray[np.int64]:
    """Return the most probable class for each row of `logits`. A single column is the logit of class 1."""
    if logits.shape[1] == 1:
        return (logits[:, 0] > 0).astype(np.int64)
    return logits.argmax(axis=1)


def _fit_standardization(inputs: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the mean and the scale of each column. A constant column has the scale 1."""
    mean = inputs.mean(axis=0)
    # The lower bound keeps a rare value in an almost constant column from dominating the other inputs.
    spread = np.maximum(inputs.std(axis=0), np.ptp(inputs, axis=0) / 10)
    return mean, np.where(spread > _CONSTANT_COLUMN_TOLERANCE * np.abs(mean), spread, 1.0)
