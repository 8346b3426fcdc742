"""The `[model]` table of a playground scene file."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from engine.core.errors import InputError
from engine.core.schema import validate_model
from engine.models.mlp.model import MLP
from engine.models.playground.dataset import DEFAULT_CLASS_NAMES, TabularDataset
from engine.models.playground.settings import (
    MAX_SYNTHETIC_EXAMPLES,
    MAX_WEIGHT,
    DataSource,
    PlaygroundSettings,
)
from engine.models.playground.synthetic_data import MAX_COORDINATE, generate_dataset
from engine.models.playground.training_run import create_random_network
from engine.scenes.playground.edits import ChangeSettings
from engine.scenes.playground.simulation import PlaygroundSimulation
from engine.scenes.playground.table import read_tabular_dataset
from engine.scenes.playground.table_options import TableOptions
from engine.scenes.references import load_referenced_simulation, resolve_referenced_file

_MAX_INLINE_VALUES = 600  # more points and weights than this are exported as an archive
_VALUES_PER_POINT = 3

_Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
_Label = Annotated[int, Field(ge=0, lt=len(DEFAULT_CLASS_NAMES))]
_Point = tuple[_Coordinate, _Coordinate, _Label]
_Weight = Annotated[float, Field(ge=-MAX_WEIGHT, le=MAX_WEIGHT)]


class _PlaygroundSpec(PlaygroundSettings):
    """The settings, and optionally the examples and the weights. File names are relative to the scene file.

    Attributes:
        table_name: A file of examples, which is read with the `TableOptions` in the next three fields.
        weights: For each layer and each of its units, the incoming weights followed by the bias.
        archive_name: A saved playground, whose examples and weights are used.
    """

    kind: str
    points: list[_Point] = Field(default_factory=list, max_length=MAX_SYNTHETIC_EXAMPLES)
    table_name: Annotated[str | None, Field(alias="table")] = None
    class_column: int | str | None = None
    header: bool | None = None
    ignore_case: bool | None = None
    weights: list[list[list[_Weight]]] | None = None
    slow_motion: bool = False
    archive_name: Annotated[str | None, Field(alias="machine")] = None


def build_playground(model_table: dict[str, Any], seed: int, base_directory: Path) -> PlaygroundSimulation:
    spec = validate_model(_PlaygroundSpec, model_table, "model")
    explicit_values = _get_explicit_settings(spec)
    if spec.archive_name:
        simulation = load_referenced_simulation(PlaygroundSimulation, spec.archive_name, base_directory)
        simulation.seed = seed
        ChangeSettings(explicit_values).apply(simulation)
    else:
        settings = validate_model(PlaygroundSettings, explicit_values, "model")
        dataset = _build_dataset(spec, settings, base_directory)
        simulation = PlaygroundSimulation.from_dataset(dataset, settings, seed)
    if spec.weights is not None:
        _assign_weights(simulation.network, spec.weights)
        simulation.training_run.mark_edited()
    simulation.set_slow_motion(spec.slow_motion)
    return simulation


def to_spec(simulation: PlaygroundSimulation, archive_name: str) -> dict[str, Any]:
    """Return the `[model]` table of the current scene. It names `archive_name` for what it cannot hold inline."""
    model_table = {"kind": "feedforward", **simulation.settings.model_dump(mode="json", exclude_none=True)}
    inline_values = _get_inline_values(simulation)
    if inline_values is None:
        return {**model_table, "machine": archive_name}
    return {**model_table, **inline_values}


def get_reproduce_command(simulation: PlaygroundSimulation, scene_name: str) -> list[str]:
    return [scene_name, "--seed", str(simulation.seed)]


def _get_explicit_settings(spec: _PlaygroundSpec) -> dict[str, object]:
    """Return the settings that the file gives, by key, and the data source that `points` or `table` implies."""
    sources = {"points": spec.points, "table": spec.table_name, "machine": spec.archive_name}
    source_keys = [key for key, value in sources.items() if value]
    if len(source_keys) > 1:
        raise InputError(
            f"model: give only one of points, table and machine, not {' and '.join(source_keys)}"
        )

    values = spec.model_dump(include=set(PlaygroundSettings.model_fields), exclude_unset=True)
    if spec.points or spec.table_name:
        implied_source = DataSource.POINTS if spec.points else DataSource.TABLE
        if values.setdefault("data", implied_source) is not implied_source:
            raise InputError(
                f"model.data: should be {implied_source.value!r} when model.{implied_source.value} is given, "
                f"not {spec.data.value!r}"
            )
    return values


def _build_dataset(
    spec: _PlaygroundSpec, settings: PlaygroundSettings, base_directory: Path
) -> TabularDataset:
    if settings.data is not DataSource.TABLE:
        return _add_points(generate_dataset(settings), spec.points)
    if not spec.table_name:
        raise InputError('model.table: is missing; name a file, as in table = "flowers.csv"')
    path = resolve_referenced_file(spec.table_name, base_directory, "model.table")
    return read_tabular_dataset(path, TableOptions(spec.class_column, spec.header, spec.ignore_case))


def _add_points(dataset: TabularDataset, points: Iterable[_Point]) -> TabularDataset:
    for x, y, label in points:
        dataset = dataset.with_example(np.array([x, y]), label)
    return dataset


def _assign_weights(network: MLP, layers: list[list[list[float]]]) -> None:
    if len(layers) != network.depth:
        raise InputError(
            f"model.weights: should list the {network.depth} layers after the inputs, not {len(layers)}"
        )
    for index, units in enumerate(layers):
        input_count, unit_count = network.layer_sizes[index : index + 2]
        if len(units) != unit_count or any(len(unit) != input_count + 1 for unit in units):
            raise InputError(
                f"model.weights[{index}]: should list {unit_count} neurons, each as {input_count} weights and a bias"
            )
        parameters = np.array(units)
        network.set_layer(index + 1, parameters[:, :-1].T, parameters[:, -1])


def _get_inline_values(simulation: PlaygroundSimulation) -> dict[str, object] | None:
    """Return the `points` and `weights` that the settings and seed do not determine, or None if they do not fit."""
    dataset = simulation.dataset
    if dataset.is_from_table:
        return None
    parameters = simulation.network.get_parameter_vector()
    seeded_parameters = create_random_network(simulation.problem, simulation.seed).get_parameter_vector()
    needs_weights = not np.array_equal(parameters, seeded_parameters)
    needs_points = simulation.settings.data is DataSource.POINTS

    point_value_count = _VALUES_PER_POINT * len(dataset) if needs_points else 0
    weight_value_count = len(parameters) if needs_weights else 0
    if point_value_count + weight_value_count > _MAX_INLINE_VALUES:
        return None

    values: dict[str, object] = {}
    if needs_points:
        rows = zip(dataset.inputs.tolist(), dataset.labels.tolist(), strict=True)
        points = [(x, y, label) for (x, y), label in rows]
        if not _can_rebuild_dataset(simulation, points):
            return None
        values["points"] = [list(point) for point in points]
    if needs_weights:
        values["weights"] = _list_weights(simulation.network)
    return values


def _can_rebuild_dataset(simulation: PlaygroundSimulation, points: list[_Point]) -> bool:
    """Return whether adding `points` in order gives the same split and classes, which erasing can prevent."""
    settings = simulation.settings
    rebuilt = _add_points(generate_dataset(settings), points)
    has_same_split = np.array_equal(rebuilt.get_test_mask(settings.test_fraction), simulation.problem.is_test)
    return has_same_split and rebuilt.class_names == simulation.dataset.class_names


def _list_weights(network: MLP) -> list[list[list[float]]]:
    """Return the `weights` of a scene file, with each float32 in its shortest decimal form."""
    return [
        np.vstack([layer.weights, layer.biases]).T.astype(str).astype(float).tolist()
        for layer in network.get_layers()
    ]


SIMULATION = PlaygroundSimulation
BUILDERS = {"feedforward": build_playground}
