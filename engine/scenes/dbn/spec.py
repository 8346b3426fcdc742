"""The `[model]` table of a deep network scene: an empty stack, or a saved deep network or RBM."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from engine.core.errors import InputError
from engine.core.schema import validate_model
from engine.models.dbn.inputs import DBNMode, InputState
from engine.models.dbn.model_set import DeepModelSet, ModelVariant
from engine.models.dbn.settings import FineTuningSettings, PhaseKind
from engine.scenes.dbn.edits.inputs import ShowImage
from engine.scenes.dbn.edits.training_set import AddSupportImagePerClass
from engine.scenes.dbn.simulation import DBNSimulation
from engine.scenes.dbn.stacking import create_stack_simulation
from engine.scenes.dbn.state import DBNState
from engine.scenes.rbm.image_spec import (
    ImageModelSpec,
    format_dream_command,
    format_setting_flags,
    format_train_command,
    load_training_set,
)
from engine.scenes.rbm.simulation import RBMSimulation
from engine.scenes.references import load_referenced_simulation


class _DBNSpec(ImageModelSpec):
    """Adds the initial input and the fine-tuning settings.

    Attributes:
        variant: The network to use in every mode that supports it.
        label: The class to clamp in GENERATE mode.
        image_index: The training image to put on the canvas.
        support_images_per_class: How many training images of each class start in the support set.
    """

    mode: Annotated[DBNMode, Field(alias="activity")] = DBNMode.LAYERS
    variant: Annotated[ModelVariant | None, Field(alias="net")] = None
    label: str | None = None
    image_index: Annotated[int | None, Field(alias="picture", ge=0)] = None
    support_images_per_class: Annotated[int, Field(alias="names", ge=0, le=100)] = 0
    noise: float = Field(0.0, ge=0, le=1)
    occlusion: float = Field(0.0, ge=0, le=1)
    fine_tuning: Annotated[FineTuningSettings, Field(alias="tuning", default_factory=FineTuningSettings)]


def build_simulation(table: dict[str, Any], seed: int, base_directory: Path) -> DBNSimulation:
    spec = validate_model(_DBNSpec, table, "model")
    simulation = _create_simulation(spec, seed, base_directory)
    simulation.settings = spec.training
    simulation.fine_tuning = spec.fine_tuning
    for _ in range(spec.support_images_per_class):
        AddSupportImagePerClass().apply(simulation)
    _set_initial_input(simulation, spec)
    simulation.mark_initial_state()
    return simulation


def to_spec(state: DBNState, archive_name: str) -> dict[str, Any]:
    """Return the `[model]` table, which refers to `archive_name` for the weights and the images."""
    input_state = state.input_state
    table: dict[str, Any] = {
        "kind": "deep",
        "machine": archive_name,
        "activity": input_state.mode.value,
        "net": state.variant.value,
        "noise": input_state.noise,
        "occlusion": input_state.occlusion,
    }
    optional_entries = {
        "data": archive_name if len(state.training_set) else None,
        "label": state.models.get_label_name(input_state.clamped_label),
        "training": state.settings.model_dump(exclude_none=True),
        "tuning": state.fine_tuning.model_dump(exclude_none=True),
    }
    return table | {key: value for key, value in optional_entries.items() if value}


def get_reproduce_command(state: DBNState, scene_name: str) -> list[str]:
    """Return the `train` arguments if the models come from this training set, and otherwise those for the mode."""
    has_layers = bool(state.models.stack)
    if has_layers and state.input_state.mode is DBNMode.GENERATE:
        return format_dream_command(scene_name, state.frame_count, state.seed)
    if has_layers and not state.training_run.is_trained_on(state.training_set):
        command = _choose_inference_command(state)
        return [command, scene_name, scene_name, "--out", f"{command}.npy"]
    options = [
        *_format_architecture_flags(state.models),
        *format_setting_flags(state.settings.model_copy(update={"hidden_count": None})),
        *format_setting_flags(state.fine_tuning),
    ]
    return format_train_command(scene_name, state.seed, options)


def _create_simulation(spec: _DBNSpec, seed: int, base_directory: Path) -> DBNSimulation:
    if not spec.archive_name:
        return DBNSimulation(
            DeepModelSet(spec.shape), load_training_set(spec, base_directory, spec.shape), seed
        )
    source: DBNSimulation | RBMSimulation = load_referenced_simulation(
        (DBNSimulation, RBMSimulation), spec.archive_name, base_directory
    )
    if isinstance(source, RBMSimulation):
        training_set = load_training_set(spec, base_directory, source.rbm.shape, source.rbm.column_names)
        return create_stack_simulation(source.rbm, training_set, seed)
    training_set = load_training_set(spec, base_directory, source.models.shape, source.models.column_names)
    simulation = DBNSimulation(source.models, training_set, seed)
    simulation.training_run.curves = source.training_run.curves
    return simulation


def _set_initial_input(state: DBNState, spec: _DBNSpec) -> None:
    if spec.image_index is not None:
        image_count = len(state.training_set)
        if spec.image_index >= image_count:
            raise InputError(
                f"model.picture: should be less than the image count, {image_count:,}, not {spec.image_index}"
            )
        ShowImage(state.training_set.images[spec.image_index]).apply(state)
    if spec.variant and spec.variant not in state.models.networks:
        raise InputError(
            f"model.net: this model has no {spec.variant}, only {', '.join(state.models.networks)}"
        )
    state.input_state = InputState(
        canvas=state.input_state.canvas,
        known_mask=state.input_state.known_mask,
        mode=spec.mode,
        selected_variants=dict.fromkeys(DBNMode, spec.variant) if spec.variant else {},
        noise=spec.noise,
        occlusion=spec.occlusion,
        clamped_label=state.models.get_label_index(spec.label, "model.label"),
    )
    state.reset_inference()


def _choose_inference_command(state: DBNState) -> str:
    match state.input_state.mode:
        case DBNMode.CLASSIFY:
            return "classify" if any(state.models.classes.values()) else "encode"
        case DBNMode.DETECT_ANOMALIES:
            return "anomalies"
        case _:
            return "reconstruct"


def _format_architecture_flags(models: DeepModelSet) -> list[str]:
    arguments = ["--model", "autoencoder" if models.autoencoder else "dbn"]
    layer_sizes = models.networks[models.unsupervised_variant].layer_sizes
    if layer_sizes:
        arguments += ["--hidden", ",".join(map(str, layer_sizes))]
    if not models.autoencoder:
        arguments += ["--fine-tune", _describe_fine_tuning(models)]
    return arguments


def _describe_fine_tuning(models: DeepModelSet) -> str:
    if models.belief_net and models.classifier:
        return "both"
    if models.belief_net:
        return PhaseKind.UP_DOWN.value
    if models.classifier:
        return PhaseKind.BACKPROPAGATION.value
    return "none"


SIMULATION = DBNSimulation
BUILDERS = {"deep": build_simulation}
