"""The network's predictions and activations over the plotted region, as images."""

import time
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.models.mlp.model import MLP, Activation, Layer
from engine.models.playground.problem import FEATURES, ClassificationProblem, Scores, predict_labels
from engine.models.playground.training_run import MLPTrainingRun
from engine.scenes.playground.decision_boundary import find_boundary_segments

MAX_DISPLAYED_UNITS = 12  # per layer
_THUMBNAIL_SIDE = 24
_MAP_SIDE = 72
_LARGE_NETWORK_MAP_SIDE = 48
_LARGE_NETWORK_WEIGHT_COUNT = 5000
_MAX_LOGIT = 1e30
_HALF_CONFIDENCE_MARGIN = 2.5
_MIN_INTERVAL_SECONDS = 0.006
_MAX_INTERVAL_SECONDS = 0.5
_THROTTLE_FACTOR = 4  # evaluation takes at most 1 / this of the time during training


class UnitIndex(NamedTuple):
    """Identifies a unit. In the input layer of a two-dimensional problem, `unit_index` counts all `FEATURES`."""

    layer_index: int
    unit_index: int


class Evaluation(NamedTuple):
    """A network's outputs and scores at one point in training. Images cover the problem's projection.

    Attributes:
        thumbnails: For each layer, its first units' activations in [-1, 1], shape (unit_count, side, side). The
            input layer of a two-dimensional problem includes the features that are not selected.
        predicted_labels: Shape (side, side).
        confidences: From 0 at a decision boundary towards 1 far from it, shape (side, side).
        boundary_segments: See `find_boundary_segments`.
        unit_image: The activations in [-1, 1] of the unit that the view selects, shape (side, side).
        layers: Copies of the network's parameters.
        is_correct: Whether each example is classified correctly, shape (example_count,).
    """

    thumbnails: list[NDArray[np.floating]]
    predicted_labels: NDArray[np.int64]
    confidences: NDArray[np.floating]
    boundary_segments: NDArray[np.float64]
    unit_image: NDArray[np.floating] | None
    layers: list[Layer]
    scores: Scores
    is_correct: NDArray[np.bool]
    is_overfitting: bool


class GridEvaluator:
    """Evaluates networks on grids of inputs that are preprocessed once for a problem."""

    def __init__(self, problem: ClassificationProblem, weight_count: int) -> None:
        self.problem = problem
        self._side = _MAP_SIDE if weight_count < _LARGE_NETWORK_WEIGHT_COUNT else _LARGE_NETWORK_MAP_SIDE
        self._map_inputs = problem.preprocess(self._create_raw_inputs(self._side))
        self._thumbnail_inputs = problem.preprocess(self._create_raw_inputs(_THUMBNAIL_SIDE))
        input_values = self._compute_all_features(_THUMBNAIL_SIDE)[:, :MAX_DISPLAYED_UNITS]
        self._input_thumbnails = _to_images(input_values, Activation.LINEAR, _THUMBNAIL_SIDE)

    def evaluate(self, run: MLPTrainingRun, selected_unit: UnitIndex | None) -> Evaluation:
        network = run.network
        logits = np.nan_to_num(network.compute_logits(self._map_inputs)).clip(-_MAX_LOGIT, _MAX_LOGIT)
        labels = predict_labels(logits).reshape(self._side, self._side)
        margins = _compute_margins(logits).reshape(self._side, self._side)
        scores, is_correct = run.evaluate()
        return Evaluation(
            thumbnails=self._render_thumbnails(network),
            predicted_labels=labels,
            confidences=margins / (margins + _HALF_CONFIDENCE_MARGIN),
            boundary_segments=find_boundary_segments(labels, margins),
            unit_image=self._render_unit(network, selected_unit) if selected_unit else None,
            layers=network.get_layers(),
            scores=scores,
            is_correct=is_correct,
            is_overfitting=run.is_overfitting,
        )

    def _render_thumbnails(self, network: MLP) -> list[NDArray[np.floating]]:
        layer_values = network.compute_layer_values(self._thumbnail_inputs, range(1, network.depth + 1))
        thumbnails = [self._input_thumbnails]
        for values, activation in zip(layer_values, network.activation_functions[1:], strict=True):
            thumbnails.append(_to_images(values[:, :MAX_DISPLAYED_UNITS], activation, _THUMBNAIL_SIDE))
        return thumbnails

    def _render_unit(self, network: MLP, unit: UnitIndex) -> NDArray[np.floating] | None:
        """Return None if the unit does not exist, because the view can lag behind an edit."""
        layer_index, unit_index = unit
        if layer_index > network.depth:
            return None
        if layer_index == 0:
            values = self._compute_all_features(self._side)
        else:
            values = network.compute_layer_values(self._map_inputs, [layer_index])[0]
        if unit_index >= values.shape[1]:
            return None
        return _to_images(values[:, [unit_index]], network.activation_functions[layer_index], self._side)[0]

    def _compute_all_features(self, side: int) -> NDArray[np.float32]:
        return self.problem.preprocess(self._create_raw_inputs(side), list(FEATURES))

    def _create_raw_inputs(self, side: int) -> NDArray[np.float64]:
        """Return the dataset's columns at each grid point, shape (side * side, column_count)."""
        projection = self.problem.projection
        return projection.origin + projection.region.create_grid(side, side).reshape(-1, 2) @ projection.axes


class EvaluationCache:
    """Holds the latest `Evaluation`, and limits the time that is spent on refreshing it during training."""

    def __init__(self) -> None:
        self._evaluator: GridEvaluator | None = None
        self._evaluation: Evaluation | None = None
        self._key: tuple[MLPTrainingRun, int, UnitIndex | None] | None = None
        self._next_refresh_time = 0.0

    def cancel_throttle(self) -> None:
        """Let the next request refresh an outdated evaluation at once."""
        self._next_refresh_time = 0.0

    def get_evaluation(
        self, run: MLPTrainingRun, selected_unit: UnitIndex | None, is_training: bool
    ) -> Evaluation:
        """Return an evaluation of `run`. It may be slightly out of date if `is_training`."""
        key = (run, run.version, selected_unit)
        is_throttled = is_training and time.perf_counter() < self._next_refresh_time
        if self._evaluation is not None and (key == self._key or is_throttled):
            return self._evaluation
        if self._evaluator is None or self._evaluator.problem is not run.problem:
            self._evaluator = GridEvaluator(run.problem, run.network.weight_count)

        start_time = time.perf_counter()
        self._evaluation = self._evaluator.evaluate(run, selected_unit)
        self._key = key
        interval = _THROTTLE_FACTOR * (time.perf_counter() - start_time)
        self._next_refresh_time = start_time + min(
            max(interval, _MIN_INTERVAL_SECONDS), _MAX_INTERVAL_SECONDS
        )
        return self._evaluation


def _compute_margins(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return the difference between the two largest logits of each row. A single logit is compared with 0."""
    if logits.shape[1] == 1:
        return np.abs(logits[:, 0])
    sorted_logits = np.sort(logits)
    return sorted_logits[:, -1] - sorted_logits[:, -2]


def _to_images(values: NDArray[np.float32], activation: Activation, side: int) -> NDArray[np.floating]:
    """Rescale activations of shape (side * side, unit_count) to [-1, 1], with shape (unit_count, side, side)."""
    images: NDArray[np.floating] = np.nan_to_num(values.T)
    if activation in (Activation.SIGMOID, Activation.SOFTMAX):
        images = 2 * images - 1
    elif activation is not Activation.TANH:  # unbounded, so each unit is scaled by its own maximum
        images = images / np.maximum(np.abs(images).max(axis=1, keepdims=True), 1e-6)
    return images.reshape(-1, side, side)
