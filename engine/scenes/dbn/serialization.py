"""Saves and restores a deep network scene."""

from typing import Annotated

import numpy as np
from pydantic import Field

from engine.core import limits
from engine.core.errors import InputError
from engine.core.schema import Count, Seed, StrictModel, validate_model
from engine.io.archive import Archive
from engine.models.dbn.inputs import DBNMode, InputState, LayerTraversal
from engine.models.dbn.model_set import ModelVariant
from engine.models.dbn.sampling import NO_LABEL
from engine.models.dbn.settings import FineTuningSettings, PhaseSpec
from engine.models.dbn.training_run import CURVE_COLUMN_COUNT, PHASE_TYPES, DBNTrainingRun, LearningCurve
from engine.models.rbm.chains import GibbsChains
from engine.models.rbm.settings import TrainingSettings
from engine.runtime.serialization import (
    ArrayMember,
    Attribute,
    dump_arrays,
    dump_description,
    load_arrays,
    load_description,
)
from engine.scenes.dbn.model_serialization import (
    ModelSetMetadata,
    describe_model_set,
    dump_model_set,
    read_model_set,
)
from engine.scenes.dbn.state import DBNState
from engine.scenes.rbm.model_serialization import (
    NamedArrays,
    dump_chains,
    dump_dataset,
    load_chains,
    read_dataset,
    read_scene_shape,
)

Fraction = Annotated[float, Field(ge=0, le=1)]

_MISSING_ERROR = -1  # replaces NaN in a learning curve, because an archive holds only finite values


class _Description(StrictModel):
    """The fields from `mode` to `sample_independently` are those of `InputState`, which is immutable."""

    models: Annotated[ModelSetMetadata, Field(alias="nets")]
    seed: Seed
    frame_count: Annotated[Count, Field(alias="frames"), Attribute()]
    imputation_count: Annotated[Count, Field(alias="rounds")]
    chain_step_counts: Annotated[tuple[Count, ...], Field(alias="dream_steps")]
    mode: Annotated[DBNMode, Field(alias="activity")]
    selected_variants: Annotated[dict[DBNMode, ModelVariant], Field(alias="routes")]
    normalize_input: Annotated[bool, Field(alias="tidy")]
    noise: Fraction
    occlusion: Fraction
    traversal: Annotated[tuple[Count, Count] | None, Field(alias="walk")]
    fixed_layer: Annotated[Count | None, Field(alias="held_layer")]
    clamps: list[tuple[Count, Count, bool]]  # layer, unit index and value
    clamped_label: Annotated[int, Field(alias="label", ge=NO_LABEL, lt=limits.MAX_CLASSES)]
    sample_independently: Annotated[bool, Field(alias="independent")]
    settings: Annotated[TrainingSettings, Attribute()]
    fine_tuning: Annotated[FineTuningSettings, Field(alias="tuning"), Attribute()]
    schedule: Annotated[
        tuple[PhaseSpec, ...], Field(alias="steps", max_length=20), Attribute("training_run.schedule")
    ]
    phase_update_count: Annotated[Count, Field(alias="done"), Attribute("training_run.phase_update_count")]
    curve_captions: Annotated[list[tuple[str, str]], Field(alias="records")]  # title and metric name
    is_trained_on_saved_images: Annotated[bool, Field(alias="trained_on_gallery")]
    validation_count: Annotated[Count, Field(alias="held_out"), Attribute("training_run.validation_count")]


_IMPUTATION_MEMBERS = (ArrayMember("guess", "imputed_image", np.float32, ("height", "width")),)


def to_archive(state: DBNState) -> Archive:
    """Save a state whose training run is stopped, such as `state.create_checkpoint()`."""
    training_run = state.training_run
    input_state = state.input_state
    description = dump_description(
        _Description,
        state,
        models=describe_model_set(state.models),
        seed=state.seed,
        imputation_count=state.imputation_count,
        chain_step_counts=[chains.step_count for chains in _list_chains(state)],
        curve_captions=[(curve.title, curve.metric_name) for curve in training_run.curves],
        is_trained_on_saved_images=training_run.is_trained_on(state.training_set),
        **_describe_input_state(input_state),
    )
    arrays = {
        **dump_model_set(state.models),
        **dump_dataset(state.training_set),
        **dump_dataset(state.support_set, "named_"),
        "canvas": input_state.canvas,
        "known": input_state.known_mask,
        **dump_arrays(_IMPUTATION_MEMBERS, state),
    }
    if input_state.fixed_code:
        _, arrays["held"] = input_state.fixed_code
    arrays |= _dump_training_arrays(training_run)
    for index, chains in enumerate(_list_chains(state)):
        arrays |= dump_chains(chains, f"dream_{index}_")
    return Archive(description, arrays)


def from_archive[State: DBNState](state_type: type[State], archive: Archive) -> State:
    description = validate_model(_Description, archive.metadata, "state")
    shape = read_scene_shape(archive)
    models = read_model_set(archive, description.models, shape)
    state = state_type(models, read_dataset(archive, shape), description.seed)
    state.support_set = read_dataset(archive, shape, "named_")
    if "" in state.support_set.filled_labels:
        raise InputError("named_labels.npy holds an empty label; every named image needs one")
    load_description(description, state)
    _load_training_run(archive, description, state.training_run)
    if description.is_trained_on_saved_images:
        state.training_run.mark_trained_on(state.training_set)
    state.input_state = _read_input_state(archive, description, shape).adapt_to(state.models)
    state.mark_initial_state()
    state.reset_inference()

    # These come last, because `reset_inference` reinitializes them.
    load_arrays(_IMPUTATION_MEMBERS, archive, state, height=shape[0], width=shape[1])
    state.imputation_count = description.imputation_count
    saved_chains = zip(_list_chains(state), description.chain_step_counts, strict=False)
    for index, (chains, step_count) in enumerate(saved_chains):
        load_chains(archive, chains, f"dream_{index}_", step_count)
    return state


def _list_chains(state: DBNState) -> list[GibbsChains]:
    if state.sampler is None:
        return []
    return [state.sampler.top_sampler.exploration_chains, state.sampler.top_sampler.display_chains]


def _describe_input_state(input_state: InputState) -> dict[str, object]:
    return {
        "mode": input_state.mode,
        "selected_variants": input_state.selected_variants,
        "normalize_input": input_state.normalize_input,
        "noise": input_state.noise,
        "occlusion": input_state.occlusion,
        "traversal": input_state.traversal,
        "fixed_layer": input_state.fixed_code[0] if input_state.fixed_code else None,
        "clamps": [
            (layer, unit_index, bool(value)) for (layer, unit_index), value in input_state.clamps.items()
        ],
        "clamped_label": input_state.clamped_label,
        "sample_independently": input_state.sample_independently,
    }


def _read_input_state(archive: Archive, description: _Description, shape: tuple[int, int]) -> InputState:
    canvas_shape = InputState.create_blank(shape).canvas.shape
    fixed_code = None
    if description.fixed_layer:
        fixed_code = description.fixed_layer, archive.get_array("held", np.float32, None)
    return InputState(
        canvas=archive.get_array("canvas", np.float32, *canvas_shape).clip(0, 1),
        known_mask=archive.get_array("known", np.bool_, *shape),
        mode=description.mode,
        selected_variants=description.selected_variants,
        normalize_input=description.normalize_input,
        noise=description.noise,
        occlusion=description.occlusion,
        traversal=LayerTraversal(*description.traversal) if description.traversal else None,
        fixed_code=fixed_code,
        clamps={(layer, unit_index): int(value) for layer, unit_index, value in description.clamps},
        clamped_label=description.clamped_label,
        sample_independently=description.sample_independently,
    )


def _dump_training_arrays(training_run: DBNTrainingRun) -> NamedArrays:
    arrays: NamedArrays = {}
    for index, curve in enumerate(training_run.curves):
        arrays[f"record_{index}"] = np.nan_to_num(curve.points, nan=_MISSING_ERROR)
    for name, array in training_run.optimizer_state.items():
        arrays[f"trainer_{name}"] = array.copy()  # an active phase keeps writing to it
    return arrays


def _load_training_run(archive: Archive, description: _Description, training_run: DBNTrainingRun) -> None:
    for index, (title, metric_name) in enumerate(description.curve_captions):
        points = archive.get_array(f"record_{index}", np.float64, None, CURVE_COLUMN_COUNT)
        training_run.curves += (LearningCurve(title, metric_name, np.where(points < 0, np.nan, points)),)
    if training_run.schedule:
        array_names = PHASE_TYPES[training_run.schedule[0].kind].optimizer_array_names
        training_run.optimizer_state = archive.get_optional_arrays("trainer_", array_names)
    if not training_run.schedule or not training_run.models.stack:
        training_run.phase_update_count = 0  # no phase can be partly trained, whatever the file says
