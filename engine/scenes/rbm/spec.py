"""The `[model]` table of an RBM scene: a blank model, weights typed as ASCII patterns, or a saved model."""

import math
import string
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from engine.core import limits
from engine.core.errors import InputError
from engine.core.schema import BoundedFloat, StrictModel, validate_model
from engine.core.vartype import Vartype
from engine.io.ascii_patterns import format_ascii_pattern, parse_ascii_pattern
from engine.models.rbm.conventions import ParameterConvention, RBMParameters, get_parameters
from engine.models.rbm.model import RBMModel
from engine.scenes.rbm.edits.inputs import SwitchMode
from engine.scenes.rbm.edits.model import replace_model
from engine.scenes.rbm.image_spec import (
    PIXEL_LEGEND,
    ImageModelSpec,
    format_dream_command,
    format_setting_flags,
    format_train_command,
    load_training_set,
)
from engine.scenes.rbm.simulation import RBMSimulation
from engine.scenes.rbm.state import DEFAULT_HIDDEN_COUNT, MIN_TEMPERATURE, RBMMode, RBMState
from engine.scenes.references import load_referenced_simulation

_HiddenCount = Annotated[int, Field(ge=1, le=limits.MAX_HIDDEN_UNITS)]

_WEIGHT_LEGEND = {"#": 1.0, "+": 1.0, "-": -1.0, ".": 0.0}
_MAX_INLINE_VALUES = 20_000  # more weights or pixels than this are saved in an archive
_UNIFORM_BIAS_TOLERANCE = 1e-5


class _HiddenUnitSpec(StrictModel):
    """A hidden unit whose weights are `scale` times a pattern. `legend` gives values to further characters."""

    name: str = ""
    ascii_pattern: Annotated[str, Field(alias="picture")]
    scale: Annotated[BoundedFloat, Field(alias="weight")] = 1.0
    legend: dict[str, BoundedFloat] = Field(default_factory=dict)
    bias: BoundedFloat = 0.0


class _RBMSpec(ImageModelSpec):
    vartype: Annotated[Vartype, Field(alias="values")] = Vartype.BINARY
    hidden: _HiddenCount | list[_HiddenUnitSpec] = DEFAULT_HIDDEN_COUNT
    visible_bias: BoundedFloat = 0.0
    mode: Annotated[RBMMode, Field(alias="activity")] = RBMMode.DRAW
    temperature: float = Field(1.0, ge=MIN_TEMPERATURE, le=limits.MAX_MAGNITUDE)


def build_simulation(table: dict[str, Any], seed: int, base_directory: Path) -> RBMSimulation:
    spec = validate_model(_RBMSpec, table, "model")
    if spec.archive_name:
        source: RBMSimulation = load_referenced_simulation(RBMSimulation, spec.archive_name, base_directory)
        training_set = load_training_set(spec, base_directory, source.rbm.shape, source.rbm.column_names)
        simulation = RBMSimulation(source.rbm, training_set, seed)
        source.training_run.mark_trained_on(training_set)  # so that Train continues the saved model
        replace_model(simulation, source.training_run, source.convention)
    else:
        simulation = RBMSimulation(
            _build_rbm(spec), load_training_set(spec, base_directory, spec.shape), seed
        )
        hidden_names = tuple(unit.name for unit in spec.hidden) if isinstance(spec.hidden, list) else ()
        simulation.convention = ParameterConvention(spec.vartype, hidden_names)
    simulation.mark_initial_state()
    simulation.settings = spec.training
    simulation.temperature = spec.temperature
    if spec.mode is RBMMode.COMPLETE:
        SwitchMode(spec.mode).apply(simulation)  # it also chooses an image and a mask
    simulation.mode = spec.mode
    return simulation


def to_spec(state: RBMState, archive_name: str) -> dict[str, Any]:
    """Return the `[model]` table. Weights or images that cannot be written inline refer to `archive_name`."""
    table: dict[str, Any] = {"kind": "rbm"}
    table |= _describe_parameters(state) or {"machine": archive_name}
    table |= {"activity": state.mode.value, "temperature": state.temperature}
    training_set = state.training_set
    if training_set.images.size > _MAX_INLINE_VALUES or not np.isin(training_set.images, (0, 1)).all():
        table["data"] = archive_name
    elif len(training_set):
        table["drawings"] = [
            {"label": training_set.get_label(index), "picture": format_ascii_pattern(image, PIXEL_LEGEND)}
            for index, image in enumerate(training_set.images)
        ]
    if settings := state.settings.model_dump(exclude_none=True):
        table["training"] = settings
    return table


def get_reproduce_command(state: RBMState, scene_name: str) -> list[str]:
    """Return the `train` arguments if they reproduce the model, and otherwise the `dream` arguments."""
    if _is_result_of_single_run(state):
        return format_train_command(scene_name, state.seed, format_setting_flags(state.settings))
    return format_dream_command(scene_name, state.frame_count, state.seed, state.use_standard_gibbs)


def _is_result_of_single_run(state: RBMState) -> bool:
    """Return whether one run from scratch, with fixed settings, has trained the model since the scene opened."""
    training_run = state.training_run
    progress = training_run.progress
    return (
        training_run.hyperparameters is not None
        and progress != state.initial_state.training_run.progress
        and progress.epochs == progress.run_epochs
        and not training_run.setting_changes
        and not state.trains_from_scratch
    )


def _build_rbm(spec: _RBMSpec) -> RBMModel:
    visible_count = math.prod(spec.shape)
    weights: NDArray[np.floating]
    if isinstance(spec.hidden, int):
        weights = np.zeros((visible_count, spec.hidden), np.float32)
        hidden_bias = np.zeros(spec.hidden)
    elif 0 < len(spec.hidden) <= limits.MAX_HIDDEN_UNITS:
        patterns = [_parse_unit_weights(unit, index, spec.shape) for index, unit in enumerate(spec.hidden)]
        weights = np.reshape(patterns, (-1, visible_count)).T
        hidden_bias = np.array([unit.bias for unit in spec.hidden])
    else:
        raise InputError(
            f"model.hidden: should list from 1 to {limits.MAX_HIDDEN_UNITS} atoms, not {len(spec.hidden)}"
        )
    parameters = RBMParameters(weights, np.full(visible_count, spec.visible_bias), hidden_bias)
    return RBMModel(spec.shape, *parameters.convert(spec.vartype, Vartype.BINARY))


def _parse_unit_weights(unit: _HiddenUnitSpec, index: int, shape: tuple[int, int]) -> NDArray[np.floating]:
    legend = _WEIGHT_LEGEND | unit.legend
    return unit.scale * parse_ascii_pattern(unit.ascii_pattern, shape, legend, f"model.hidden[{index}]")


def _describe_parameters(state: RBMState) -> dict[str, Any] | None:
    """Return the keys that define the model inline, or None if it is trained or the keys cannot express it."""
    rbm = state.rbm
    convention = state.convention
    weights, visible_bias, hidden_bias = get_parameters(rbm, convention.vartype)
    if (
        state.training_run.progress.update_count
        or rbm.is_gaussian
        or np.ptp(visible_bias) > _UNIFORM_BIAS_TOLERANCE
    ):
        return None
    table: dict[str, Any] = {
        "size": rbm.shape[::-1],
        "values": convention.vartype.value,
        "visible_bias": _round_to_single_precision(visible_bias[0]),
    }
    if not (weights.any() or hidden_bias.any() or convention.hidden_names):
        return table | {"hidden": rbm.hidden_count}
    if weights.size > _MAX_INLINE_VALUES:
        return None
    unit_tables = []
    for index, unit_weights in enumerate(weights.T):
        name = convention.hidden_names[index] if index < len(convention.hidden_names) else ""
        unit_table = _describe_hidden_unit(name, unit_weights.reshape(rbm.shape), hidden_bias[index])
        if unit_table is None:
            return None
        unit_tables.append(unit_table)
    return table | {"hidden": unit_tables}


def _describe_hidden_unit(name: str, weights: NDArray[np.floating], bias: float) -> dict[str, Any] | None:
    """Return the table of a `_HiddenUnitSpec`, or None if `weights` has more distinct values than there are letters."""
    scale = np.abs(weights).max() or 1.0
    values = [_round_to_single_precision(value) for value in (weights / scale).flat]
    extra_values = sorted(set(values) - set(_WEIGHT_LEGEND.values()))
    if len(extra_values) > len(string.ascii_lowercase):
        return None
    legend = dict(zip(string.ascii_lowercase, extra_values, strict=False))
    table: dict[str, Any] = {
        "name": name,
        "weight": _round_to_single_precision(scale),
        "bias": _round_to_single_precision(bias),
        "picture": format_ascii_pattern(np.reshape(values, weights.shape), _WEIGHT_LEGEND | legend),
    }
    if legend:
        table["legend"] = legend
    return table


def _round_to_single_precision(value: float | np.floating) -> float:
    """Round to 7 significant digits, so that float32's 0.1 is written as 0.1."""
    return float(f"{value:.7g}") + 0.0  # the addition turns -0.0 into 0.0


SIMULATION = RBMSimulation
BUILDERS = {"rbm": build_simulation}
