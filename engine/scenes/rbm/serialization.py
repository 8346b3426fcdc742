"""Saves and restores an RBM scene."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeFloat

from engine.core.schema import Count, Seed, StrictModel, validate_model
from engine.core.vartype import Vartype
from engine.io.archive import Archive
from engine.models.rbm.chains import UNCLAMPED, GibbsChains
from engine.models.rbm.conventions import ParameterConvention
from engine.models.rbm.diagnostics import CURVE_COLUMN_COUNT
from engine.models.rbm.hyperparameters import ResolvedHyperparameters
from engine.models.rbm.model import RBMModel
from engine.models.rbm.settings import TrainingSettings
from engine.models.rbm.trainer import OPTIMIZER_ARRAY_NAMES, TrainingProgress
from engine.models.rbm.training_run import RBMTrainingRun
from engine.runtime.serialization import (
    ArrayMember,
    Attribute,
    dump_arrays,
    dump_description,
    load_arrays,
    load_description,
)
from engine.scenes.rbm.model_serialization import (
    NamedArrays,
    dump_chains,
    dump_column_names,
    dump_dataset,
    dump_parameters,
    dump_statistics,
    load_chains,
    read_column_names,
    read_dataset,
    read_rbm,
    read_scene_shape,
)
from engine.scenes.rbm.state import RBMMode, RBMState


class _ChainStepCounts(StrictModel):
    """Each sampler's position in its stream of random numbers. The keys also prefix the chains' members."""

    exploration: Annotated[Count, Field(alias="wanderer")]
    display: Annotated[Count, Field(alias="dream")]
    clamped: Annotated[Count, Field(alias="held")]
    completion: Count


class _Description(StrictModel):
    visible_std: Annotated[NonNegativeFloat, Field(alias="noise")]
    statistics_image_count: Annotated[Count | None, Field(alias="habit_images")]
    vartype: Annotated[Vartype, Field(alias="values")]
    hidden_names: Annotated[tuple[str, ...], Field(alias="names")]
    mode: Annotated[RBMMode, Field(alias="activity"), Attribute()]
    use_standard_gibbs: Annotated[bool, Field(alias="plain"), Attribute()]
    denoise: Annotated[bool, Field(alias="noisy"), Attribute()]
    temperature: Annotated[float, Attribute()]
    seed: Seed
    frame_count: Annotated[Count, Field(alias="frames"), Attribute()]
    completion_frame_count: Annotated[Count, Field(alias="completion_frames")]
    chain_step_counts: Annotated[_ChainStepCounts, Field(alias="chain_steps")]
    settings: Annotated[TrainingSettings, Attribute()]
    hyperparameters: Annotated[
        ResolvedHyperparameters | None, Field(alias="plan"), Attribute("training_run.hyperparameters")
    ]
    progress: Annotated[TrainingProgress, Attribute("training_run.progress")]
    elapsed_seconds: Annotated[
        NonNegativeFloat, Field(alias="seconds"), Attribute("training_run.elapsed_seconds")
    ]
    is_trained_on_saved_images: Annotated[bool, Field(alias="trained_on_gallery")]
    setting_changes: Annotated[
        tuple[tuple[float, str], ...], Field(alias="marks"), Attribute("training_run.setting_changes")
    ]
    previous_curve_count: Annotated[int, Field(alias="earlier_curves", ge=0, le=100)]


_INPUT_MEMBERS = (
    ArrayMember("canvas", "canvas", np.float32, ("height", "width")),
    ArrayMember("known", "known_mask", np.bool_, ("height", "width")),
    ArrayMember("hidden_clamps", "hidden_clamps", np.int8, ("hidden_count",)),
)


def to_archive(state: RBMState) -> Archive:
    rbm = state.rbm
    training_run = state.training_run
    chains_by_key = _get_chains_by_key(state)
    description = dump_description(
        _Description,
        state,
        visible_std=rbm.visible_std,
        statistics_image_count=rbm.statistics.image_count if rbm.statistics else None,
        vartype=state.convention.vartype,
        hidden_names=state.convention.hidden_names,
        seed=state.seed,
        completion_frame_count=state.completion.frame_count,
        chain_step_counts={key: chains.step_count for key, chains in chains_by_key.items()},
        is_trained_on_saved_images=training_run.is_trained_on(state.training_set),
        previous_curve_count=len(training_run.previous_curves),
    )
    arrays = {
        **dump_parameters(rbm),
        **dump_statistics(rbm),
        **dump_dataset(state.training_set),
        **dump_column_names(rbm.column_names),
        **dump_arrays(_INPUT_MEMBERS, state),
        **_dump_training_arrays(training_run),
    }
    for key, chains in chains_by_key.items():
        arrays |= dump_chains(chains, f"{key}_")
    return Archive(description, arrays)


def from_archive[State: RBMState](state_type: type[State], archive: Archive) -> State:
    description = validate_model(_Description, archive.metadata, "state")
    shape = read_scene_shape(archive)
    rbm = read_rbm(archive, shape, description.visible_std, description.statistics_image_count)
    rbm.column_names = read_column_names(archive, shape)

    state = state_type(rbm, read_dataset(archive, shape), description.seed)
    state.convention = ParameterConvention(description.vartype, description.hidden_names)
    load_description(description, state)
    _load_training_arrays(archive, state.training_run, description.previous_curve_count)
    if description.is_trained_on_saved_images:
        state.training_run.mark_trained_on(state.training_set)
    state.mark_initial_state()

    load_arrays(
        _INPUT_MEMBERS, archive, state, height=shape[0], width=shape[1], hidden_count=rbm.hidden_count
    )
    state.hidden_clamps = state.hidden_clamps.clip(UNCLAMPED, 1)
    state.on_input_changed()

    # The chains come last, because `on_input_changed` reinitializes them.
    state.completion.frame_count = description.completion_frame_count
    step_counts = description.chain_step_counts.model_dump()
    for key, chains in _get_chains_by_key(state).items():
        load_chains(archive, chains, f"{key}_", step_counts[key])
    return state


def export_arrays(rbm: RBMModel) -> dict[str, Any]:
    """Return the contents of an exported `.npz` file, whose parameters are for 0/1 units."""
    arrays: dict[str, Any] = {
        **dump_parameters(rbm),
        **dump_column_names(rbm.column_names),
        "shape": rbm.shape,
    }
    if rbm.is_gaussian:
        arrays["noise"] = rbm.visible_std
    return arrays


def _get_chains_by_key(state: RBMState) -> dict[str, GibbsChains]:
    return {
        "wanderer": state.sampler.exploration_chains,
        "dream": state.sampler.display_chains,
        "held": state.clamped_chain,
        "completion": state.completion.chains,
    }


def _dump_training_arrays(training_run: RBMTrainingRun) -> NamedArrays:
    arrays: NamedArrays = {}
    for index, points in enumerate((training_run.curve.points, *training_run.previous_curves)):
        # An archive holds no NaN, so a mask marks the values that were measured.
        arrays[f"curve_{index}"] = np.nan_to_num(points)
        arrays[f"curve_{index}_measured"] = np.isfinite(points)
    return arrays | {f"trainer_{name}": array for name, array in training_run.optimizer_state.items()}


def _load_training_arrays(archive: Archive, training_run: RBMTrainingRun, previous_curve_count: int) -> None:
    current_curve, *previous_curves = (
        _read_curve(archive, index) for index in range(1 + previous_curve_count)
    )
    training_run.curve.append_rows(current_curve)
    training_run.previous_curves = tuple(previous_curves)
    training_run.optimizer_state = archive.get_optional_arrays("trainer_", OPTIMIZER_ARRAY_NAMES)


def _read_curve(archive: Archive, index: int) -> NDArray[np.float64]:
    points = archive.get_array(f"curve_{index}", np.float64, None, CURVE_COLUMN_COUNT)
    is_measured = archive.get_array(f"curve_{index}_measured", np.bool_, *points.shape)
    return np.where(is_measured, points, np.nan)
