"""Undoable changes to the playground scene."""

from dataclasses import dataclass
from typing import Self, override

import numpy as np

from engine.core import limits
from engine.core.errors import InputError
from engine.models.playground.dataset import DEFAULT_CLASS_NAMES, TabularDataset
from engine.models.playground.problem import ClassificationProblem
from engine.models.playground.settings import (
    MAX_EXAMPLES,
    MAX_HIDDEN_LAYERS,
    MAX_LAYER_SIZE,
    MAX_WEIGHT,
    DataSource,
    PlaygroundSettings,
)
from engine.models.playground.synthetic_data import generate_dataset
from engine.models.playground.training_run import MLPTrainingRun
from engine.runtime.edits import Edit, RestoreState
from engine.scenes.playground.state import PlaygroundState

# The keys of the settings on which a random dataset and a ClassificationProblem depend.
_GENERATOR_KEYS = {"count", "noise", "data_seed"}
_PROBLEM_KEYS = {"test_share", "features", "hidden", "activation"}
_DEFAULT_LAYER_SIZE = 4
_DEFAULT_ACTIVATION = "tanh"


@dataclass
class _Memento:
    """A training run and its configuration. The run is shared, not copied, so undo does not rewind its training.

    Attributes:
        nbytes: The size of the objects that only this memento keeps alive.
    """

    training_run: MLPTrainingRun
    problem: ClassificationProblem
    settings: PlaygroundSettings
    seed: int
    nbytes: int = 0

    def capture(self, state: PlaygroundState) -> Self:
        retained_bytes = 0
        if state.training_run is not self.training_run:
            retained_bytes += state.training_run.nbytes
        if state.problem is not self.problem:
            retained_bytes += 2 * state.dataset.nbytes  # the raw and the preprocessed examples
        return type(self)(state.training_run, state.problem, state.settings, state.seed, retained_bytes)

    def restore(self, state: PlaygroundState) -> None:
        state.training_run = self.training_run
        state.seed = self.seed
        self.training_run.configure(self.problem, self.settings)
        state.on_edit()


@dataclass
class ChangeSettings(Edit[PlaygroundState]):
    """Assign settings by their scene file keys.

    Training restarts for a new dataset or architecture. It also restarts for a new split, because the network has
    been trained on some of the new test examples.
    """

    values_by_key: dict[str, object]
    label = "Change a setting"
    marks_modified = False

    @override
    def apply(self, state: PlaygroundState) -> Edit[PlaygroundState] | None:
        settings = state.settings.with_values(self.values_by_key)
        changed_keys = settings.find_changed_keys(state.settings)
        if not changed_keys:
            return None
        if settings.data is DataSource.TABLE and not state.dataset.is_from_table:
            raise InputError(
                "data = 'table' needs an open table. Open a file with a row for each example, "
                "columns of numbers and a column of classes."
            )
        if "data" in changed_keys or (settings.data.is_random and changed_keys & _GENERATOR_KEYS):
            problem = ClassificationProblem(generate_dataset(settings), settings)
            return _apply_configuration(state, problem, settings, restart=True)
        if changed_keys & _PROBLEM_KEYS:
            problem = ClassificationProblem(state.dataset, settings)
            return _apply_configuration(state, problem, settings, restart="test_share" in changed_keys)
        return _apply_configuration(state, state.problem, settings, restart=False)


@dataclass
class ChangeLayerCount(Edit[PlaygroundState]):
    """Add `delta` hidden layers like the last one, or remove layers from the end if `delta` is negative."""

    delta: int
    label = "Change the layers"
    marks_modified = False

    @override
    def apply(self, state: PlaygroundState) -> Edit[PlaygroundState] | None:
        settings = state.settings
        layer_count = min(max(len(settings.hidden_sizes) + self.delta, 0), MAX_HIDDEN_LAYERS)
        values: dict[str, object] = {
            "hidden": _resize_tuple(settings.hidden_sizes or (_DEFAULT_LAYER_SIZE,), layer_count)
        }
        if isinstance(settings.activation, tuple):
            values["activation"] = _resize_tuple(settings.activation, layer_count) or _DEFAULT_ACTIVATION
        return ChangeSettings(values).apply(state)


@dataclass
class ResizeLayer(Edit[PlaygroundState]):
    """Add `delta` units to a hidden layer. The first hidden layer has the index 1."""

    layer_index: int
    delta: int
    label = "Change the layers"
    marks_modified = False

    @override
    def apply(self, state: PlaygroundState) -> Edit[PlaygroundState] | None:
        hidden_sizes = list(state.settings.hidden_sizes)
        if self.layer_index > len(hidden_sizes):
            return None  # the layer was removed while this edit was queued
        unit_count = hidden_sizes[self.layer_index - 1] + self.delta
        hidden_sizes[self.layer_index - 1] = min(max(unit_count, 1), MAX_LAYER_SIZE)
        return ChangeSettings({"hidden": hidden_sizes}).apply(state)


@dataclass
class RestartTraining(Edit[PlaygroundState]):
    """Return to the initial parameters, or with `use_next_seed` draw new ones."""

    use_next_seed: bool = False
    label = "Reset"
    marks_modified = False

    @override
    def apply(self, state: PlaygroundState) -> Edit[PlaygroundState]:
        seed = (state.seed + 1) % (limits.MAX_SEED + 1) if self.use_next_seed else state.seed
        run = _create_successor_run(state.training_run, state.problem, state.settings, seed)
        state.phase = 0
        return RestoreState(_Memento(run, state.problem, state.settings, seed)).apply(state)


@dataclass
class UseTable(Edit[PlaygroundState]):
    """Restart training on a dataset that was read from a file, with a test set."""

    dataset: TabularDataset
    label = "Open a table"

    @override
    def apply(self, state: PlaygroundState) -> Edit[PlaygroundState]:
        test_fraction = state.settings.test_fraction or PlaygroundSettings().test_fraction
        settings = state.settings.with_values({"data": DataSource.TABLE, "test_share": test_fraction})
        return _apply_configuration(
            state, ClassificationProblem(self.dataset, settings), settings, restart=True
        )


@dataclass
class AddPoint(Edit[PlaygroundState]):
    position: tuple[float, float]
    class_index: int
    label = "Add points"

    @override
    def apply(self, state: PlaygroundState) -> Edit[PlaygroundState]:
        dataset = state.dataset
        if not state.problem.is_two_dimensional:
            raise InputError(
                f"Points can be added only to a table with 2 inputs; this one has {len(dataset.input_names)}."
            )
        class_count = len(dataset.class_names if dataset.is_from_table else DEFAULT_CLASS_NAMES)
        if self.class_index >= class_count:
            raise InputError(
                f"Cannot add a point of class {self.class_index + 1}: there are {class_count} classes."
            )
        if len(dataset) >= MAX_EXAMPLES:
            raise InputError(f"Cannot add a point: the maximum is {MAX_EXAMPLES:,} examples.")
        return _replace_examples(state, dataset.with_example(np.array(self.position), self.class_index))


@dataclass
class ErasePoints(Edit[PlaygroundState]):
    """Remove the examples within `radius` of `center`; by default, all of them.

    Attributes:
        center: In the coordinates of the problem's projection.
        radius: As a fraction of the side of the projection's region.
    """

    center: tuple[float, float] = (0.0, 0.0)
    radius: float = np.inf
    label = "Erase points"

    @override
    def apply(self, state: PlaygroundState) -> Edit[PlaygroundState] | None:
        projection = state.problem.projection
        offsets = (projection.positions - self.center) / (projection.region.width, projection.region.height)
        is_retained = np.hypot(*offsets.T) > self.radius
        if is_retained.all():
            return None
        return _replace_examples(state, state.dataset.select_examples(is_retained))


@dataclass
class SetWeight(Edit[PlaygroundState]):
    """Assign the weight from unit `source_index` of the preceding layer, or the bias if that is None."""

    layer_index: int
    unit_index: int
    source_index: int | None
    value: float
    label = "Change a weight"

    @override
    def apply(self, state: PlaygroundState) -> Edit[PlaygroundState] | None:
        if not abs(self.value) <= MAX_WEIGHT:
            raise InputError(f"A weight must lie within ±{MAX_WEIGHT:,.0f}, not {self.value:g}.")
        network = state.network
        if not self._is_within_bounds(network.layer_sizes):
            return None  # the architecture changed while this edit was queued
        weights, biases, _ = network.get_layer(self.layer_index)
        parameters = biases if self.source_index is None else weights[self.source_index]
        previous_value = float(parameters[self.unit_index])
        parameters[self.unit_index] = self.value
        network.set_layer(self.layer_index, weights, biases)
        state.training_run.mark_edited()
        state.on_edit()
        return SetWeight(self.layer_index, self.unit_index, self.source_index, previous_value)

    def _is_within_bounds(self, layer_sizes: tuple[int, ...]) -> bool:
        return (
            0 < self.layer_index < len(layer_sizes)
            and self.unit_index < layer_sizes[self.layer_index]
            and (self.source_index is None or self.source_index < layer_sizes[self.layer_index - 1])
        )


def _resize_tuple[Item](items: tuple[Item, ...], length: int) -> tuple[Item, ...]:
    """Truncate `items` to `length`, or extend it with copies of its last item."""
    return (items + items[-1:] * length)[:length]


def _replace_examples(state: PlaygroundState, dataset: TabularDataset) -> Edit[PlaygroundState]:
    """Continue training on a dataset that the user has edited, and return the inverse edit."""
    settings = state.settings.with_values(
        {"data": DataSource.TABLE if dataset.is_from_table else DataSource.POINTS}
    )
    return _apply_configuration(state, ClassificationProblem(dataset, settings), settings, restart=False)


def _apply_configuration(
    state: PlaygroundState, problem: ClassificationProblem, settings: PlaygroundSettings, restart: bool
) -> Edit[PlaygroundState]:
    """Assign the problem and settings, and return the inverse edit. A new architecture always restarts training."""
    run = state.training_run
    if restart or not problem.has_same_architecture(run.problem):
        run = _create_successor_run(run, problem, settings, state.seed)
    return RestoreState(_Memento(run, problem, settings, state.seed)).apply(state)


def _create_successor_run(
    previous_run: MLPTrainingRun, problem: ClassificationProblem, settings: PlaygroundSettings, seed: int
) -> MLPTrainingRun:
    """Return an untrained run that can be compared with `previous_run`.

    It inherits the initial parameters if the architecture and seed are unchanged, and the learning curve as
    `previous_curve` if the dataset is.
    """
    initial_parameters = None
    if seed == previous_run.seed and problem.has_same_architecture(previous_run.problem):
        initial_parameters = previous_run.initial_parameters
    run = MLPTrainingRun(problem, settings, seed, initial_parameters)
    if problem.dataset is previous_run.problem.dataset:
        run.previous_curve = (
            previous_run.previous_curve if previous_run.is_untrained else previous_run.curve.points
        )
    return run
