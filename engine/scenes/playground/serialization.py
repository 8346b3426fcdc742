"""The playground scene's archive and exported arrays."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from engine.core import limits
from engine.core.errors import InputError
from engine.core.schema import Count, Seed, StrictModel, validate_model
from engine.io.archive import Archive
from engine.io.labels import restore_integer_labels
from engine.models.playground.dataset import TabularDataset
from engine.models.playground.problem import ClassificationProblem
from engine.models.playground.settings import (
    MAX_CLASSES,
    MAX_EXAMPLES,
    MAX_INPUTS,
    MAX_WEIGHT,
    PlaygroundSettings,
)
from engine.models.playground.training_run import CURVE_COLUMN_COUNT, Checkpoint, MLPTrainingRun, StopReason
from engine.runtime.serialization import Attribute, dump_description, load_description
from engine.scenes.playground.state import PlaygroundState

_MISSING_SCORE = -1.0  # stands for NaN, which an archive's arrays must not contain
_MOMENT_MEMBERS = ("mean", "mean_square")
# A point that is added on the map can lie in the margin around a table's largest values.
_MAX_INPUT_MAGNITUDE = 2 * limits.MAX_MAGNITUDE


class _Description(StrictModel):
    """The fields without an `Attribute` are constructor arguments, or need conversion.

    Attributes:
        phase: None unless slow motion is on.
        best_checkpoint: Its (epoch, test loss).
    """

    settings: PlaygroundSettings
    seed: Annotated[Seed, Attribute()]
    run_seed: Seed
    input_names: Annotated[tuple[str, ...], Field(min_length=1, max_length=MAX_INPUTS)]
    class_names: Annotated[tuple[str, ...], Field(min_length=2, max_length=MAX_CLASSES)]
    table_name: Annotated[str, Field(alias="table")]
    epoch: Annotated[int, Field(ge=0, lt=2**40), Attribute("training_run.epoch")]
    batch_index: Annotated[Count, Field(alias="position"), Attribute("training_run.batch_index")]
    update_count: Annotated[Count, Field(alias="updates"), Attribute("training_run.trainer.update_count")]
    phase: Count | None
    best_checkpoint: Annotated[tuple[Count, float] | None, Field(alias="best")]
    met_criteria: Annotated[tuple[StopReason, ...], Field(alias="passed")]


def dump_state(state: PlaygroundState) -> Archive:
    run = state.training_run
    dataset = state.dataset
    best = run.best_checkpoint
    description = dump_description(
        _Description,
        state,
        settings=run.settings,
        run_seed=run.seed,
        input_names=dataset.input_names,
        class_names=dataset.class_names,
        table_name=dataset.table_name,
        phase=state.phase if state.is_slow_motion else None,
        best_checkpoint=(best.epoch, best.test_loss) if best else None,
        met_criteria=sorted(run.met_criteria),
    )
    arrays: dict[str, NDArray[np.number]] = {
        "inputs": dataset.inputs,
        "labels": dataset.labels,
        "lots": dataset.split_keys,
        "weights": run.network.get_parameter_vector(),
        "start": run.initial_parameters,
        "best": best.parameters if best else run.initial_parameters,
        "path": run.trajectory.points,
        "curve": np.nan_to_num(run.curve.points, nan=_MISSING_SCORE),
        "earlier": np.nan_to_num(run.previous_curve, nan=_MISSING_SCORE),
    }
    for name, moment in zip(_MOMENT_MEMBERS, run.trainer.moments, strict=True):
        arrays[name] = run.network.unpack_vector(
            moment
        )  # so that files do not depend on the kernel's padding
    return Archive(description, arrays)


def load_state[State: PlaygroundState](state_type: type[State], archive: Archive) -> State:
    description = validate_model(_Description, archive.metadata, "state")
    problem = ClassificationProblem(_load_dataset(archive, description), description.settings)
    run = MLPTrainingRun(problem, description.settings, description.run_seed)
    state = state_type(run, description.seed)
    load_description(description, state)
    run.batch_index = min(run.batch_index, run.updates_per_epoch - 1)
    run.met_criteria = set(description.met_criteria) - {StopReason.WEIGHTS_DIVERGED, StopReason.NO_DATA}
    _load_parameters(archive, description, run)
    _load_history(archive, run)
    if description.phase is not None:
        state.is_slow_motion = True
        state.phase = min(description.phase, state.phases_per_update - 1)
    return state


def export_arrays(state: PlaygroundState) -> dict[str, NDArray[np.generic]]:
    network = state.network
    problem = state.problem
    dataset = state.dataset
    arrays: dict[str, NDArray[np.generic]] = {}
    for layer_index, layer in enumerate(network.get_layers(), 1):
        arrays[f"weights_{layer_index}"] = layer.weights
        arrays[f"biases_{layer_index}"] = layer.biases
    return {
        **arrays,
        "activations": np.array([activation.value for activation in network.activation_functions[1:]]),
        "examples": dataset.inputs,
        "input_mean": problem.input_mean,
        "input_scale": problem.input_scale,
        "inputs": problem.inputs,
        "input_names": np.array(problem.input_names),
        "labels": dataset.labels,
        "class_names": restore_integer_labels(np.array(dataset.class_names)),
        "is_test": problem.is_test,
        "split_keys": dataset.split_keys,
        "column_names": np.array(dataset.input_names),
        "table": np.array(dataset.table_name),
        "settings": np.array(state.settings.model_dump_json()),
        "outputs": network.predict(problem.inputs),
        "curve": state.training_run.curve.points,
    }


def _load_dataset(archive: Archive, description: _Description) -> TabularDataset:
    inputs = archive.get_array("inputs", np.float64, None, len(description.input_names))
    labels = archive.get_array("labels", np.int64, len(inputs))
    split_keys = archive.get_array("lots", np.float64, len(inputs))
    if len(inputs) > MAX_EXAMPLES:
        raise InputError(f"inputs.npy has {len(inputs):,} examples; the maximum is {MAX_EXAMPLES:,}")
    if np.abs(inputs).max(initial=0) > _MAX_INPUT_MAGNITUDE:
        raise InputError(f"inputs.npy has a value beyond ±{_MAX_INPUT_MAGNITUDE:g}")
    class_count = len(description.class_names)
    invalid_labels = labels[(labels < 0) | (labels >= class_count)]
    if len(invalid_labels):
        raise InputError(
            f"labels.npy has the label {invalid_labels[0]}; labels run from 0 to {class_count - 1}"
        )
    return TabularDataset(
        inputs, labels, split_keys, description.input_names, description.class_names, description.table_name
    )


def _load_parameters(archive: Archive, description: _Description, run: MLPTrainingRun) -> None:
    """Assign the current, initial and best parameters and the optimizer's moments to `run`."""
    parameter_count = len(run.initial_parameters)
    run.network.set_parameter_vector(_load_parameter_vector(archive, "weights", parameter_count))
    run.initial_parameters = _load_parameter_vector(archive, "start", parameter_count)
    best_parameters = _load_parameter_vector(archive, "best", parameter_count)
    if description.best_checkpoint:
        run.best_checkpoint = Checkpoint(*description.best_checkpoint, best_parameters)
    for name, moment in zip(_MOMENT_MEMBERS, run.trainer.moments, strict=True):
        moment[:] = run.network.pack_vector(archive.get_array(name, np.float32, parameter_count))


def _load_parameter_vector(archive: Archive, name: str, parameter_count: int) -> NDArray[np.float32]:
    parameters = archive.get_array(name, np.float32, parameter_count)
    if np.abs(parameters).max() > MAX_WEIGHT:
        raise InputError(f"{name}.npy has a weight beyond ±{MAX_WEIGHT:,.0f}")
    return parameters


def _load_history(archive: Archive, run: MLPTrainingRun) -> None:
    run.trajectory.points = archive.get_array("path", np.float64, None, 1 + len(run.initial_parameters))
    run.curve.points = _load_curve(archive, "curve")
    run.previous_curve = _load_curve(archive, "earlier")
    if not (run.curve.points[:, 0] >= 0).all():
        raise InputError("curve.npy has a negative epoch")


def _load_curve(archive: Archive, name: str) -> NDArray[np.float64]:
    points = archive.get_array(name, np.float64, None, CURVE_COLUMN_COUNT)
    return np.where(points == _MISSING_SCORE, np.nan, points)
