"""The `[model]` table of a Hopfield scene: memories as ASCII patterns, and a cue."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from engine.core.errors import InputError, error_context
from engine.core.masks import Half
from engine.core.schema import BoundedFloat, Seed, StrictModel, Temperature, validate_model
from engine.io.ascii_patterns import format_ascii_pattern, parse_ascii_pattern
from engine.models.hopfield.memories import (
    MAX_MEMORY_COUNT,
    MAX_NAME_LENGTH,
    MAX_SPIN_COUNT,
    LearningRule,
    check_network_size,
)
from engine.models.ising.dense import DenseSpinNetwork
from engine.models.ising.layouts import DenseLayout
from engine.models.ising.model import ALL_INDICES
from engine.scenes.hopfield.edits import CorruptCue, EraseCue, StoreMemories
from engine.scenes.hopfield.simulation import HopfieldSimulation
from engine.scenes.hopfield.state import HopfieldState
from engine.scenes.ising.edits import SetSpins
from engine.scenes.references import load_and_reset_simulation

_SideLength = Annotated[int, Field(ge=1, le=MAX_SPIN_COUNT)]
_INTENSITY_BY_CHARACTER = {"+": 1.0, "-": 0.0, "#": 1.0, ".": 0.0}


class _MemorySpec(StrictModel):
    ascii_pattern: Annotated[str, Field(alias="picture")]
    name: str = Field(default="", max_length=MAX_NAME_LENGTH)


class _CueSpec(StrictModel):
    """A memory, an ASCII pattern or a blank image, which is then erased and corrupted in that order."""

    memory_index: Annotated[int | None, Field(alias="memory")] = Field(default=None, ge=0)
    ascii_pattern: Annotated[str | None, Field(alias="picture")] = None
    noise: float = Field(default=0.0, ge=0, le=1)
    erased_half: Annotated[Half | None, Field(alias="erase")] = None


class _HopfieldSpec(StrictModel):
    kind: str
    size: tuple[_SideLength, _SideLength] = (16, 16)
    rule: LearningRule = LearningRule.PSEUDO_INVERSE
    update_mode: Annotated[Literal["one-by-one", "all-at-once"], Field(alias="updates")] = "one-by-one"
    temperature: Temperature = 0.0
    field: BoundedFloat = 0.0
    memories: list[_MemorySpec] = Field(default_factory=list, max_length=MAX_MEMORY_COUNT)
    random_memory_count: Annotated[int, Field(alias="random_memories", ge=0, le=MAX_MEMORY_COUNT)] = 0
    random_seed: Seed = 0
    cue: _CueSpec = Field(default_factory=_CueSpec)


def build_hopfield(table: dict[str, Any], seed: int, base_directory: Path) -> HopfieldSimulation:
    if "machine" in table:
        return load_and_reset_simulation(HopfieldSimulation, table, seed, base_directory)
    spec = validate_model(_HopfieldSpec, table, "model")
    with error_context("model.size"):
        check_network_size(*spec.size)
    network = DenseSpinNetwork.create_empty(DenseLayout(*spec.size))
    simulation = HopfieldSimulation(network, spec.temperature, seed)
    simulation.synchronous = spec.update_mode == "all-at-once"
    simulation.field = spec.field
    simulation.memories = replace(simulation.memories, rule=spec.rule)

    images = _create_memory_images(spec, simulation.shape)
    if len(images):
        names = [memory.name for memory in spec.memories] + [""] * spec.random_memory_count
        StoreMemories(tuple(names), images).apply(simulation)

    cue_image = _create_cue_image(spec.cue, images, simulation.shape)
    SetSpins(ALL_INDICES, up=cue_image.ravel() > 0).apply(simulation)
    if spec.cue.erased_half:
        EraseCue(spec.cue.erased_half).apply(simulation)
    CorruptCue(spec.cue.noise, seed=0).apply(simulation)
    return simulation


def to_spec(state: HopfieldState, archive_name: str) -> dict[str, Any]:
    """Return the `[model]` table, which refers to `archive_name` if there are clamps or per-spin fields."""
    if state.network.clamped.any() or state.network.fields.any():
        return {"kind": "hopfield", "machine": archive_name}
    height, width = state.shape
    memories = state.memories
    return {
        "kind": "hopfield",
        "size": (width, height),
        "rule": memories.rule.value,
        "updates": "all-at-once" if state.synchronous else "one-by-one",
        "temperature": state.temperature,
        "field": state.field or None,
        "cue": {"picture": _format_spins(state.initial_state, state.shape)},
        "memories": [
            {"name": name, "picture": _format_spins(pattern, state.shape)}
            for name, pattern in zip(memories.names, memories.patterns, strict=True)
        ],
    }


def get_reproduce_command(state: HopfieldState, scene_name: str) -> list[str]:
    return ["recall", scene_name, "--seed", str(state.seed)]


def _create_memory_images(spec: _HopfieldSpec, shape: tuple[int, int]) -> NDArray[np.float64]:
    """Return the listed memories, followed by the random ones. Shape (memory_count, height, width)."""
    listed_images = [
        parse_ascii_pattern(memory.ascii_pattern, shape, _INTENSITY_BY_CHARACTER, f"model.memories[{index}]")
        for index, memory in enumerate(spec.memories)
    ]
    random_images = np.random.default_rng(spec.random_seed).integers(0, 2, (spec.random_memory_count, *shape))
    return np.array([*listed_images, *random_images], np.float64)


def _create_cue_image(
    cue: _CueSpec, memory_images: NDArray[np.float64], shape: tuple[int, int]
) -> NDArray[np.floating]:
    if cue.ascii_pattern is not None:
        if cue.memory_index is not None:
            raise InputError("model.cue: give either memory or picture, not both")
        return parse_ascii_pattern(cue.ascii_pattern, shape, _INTENSITY_BY_CHARACTER, "model.cue")
    if cue.memory_index is None:
        return np.zeros(shape)
    if cue.memory_index >= len(memory_images):
        raise InputError(
            f"model.cue.memory: must be less than the number of memories ({len(memory_images)}), "
            f"not {cue.memory_index}"
        )
    return memory_images[cue.memory_index]


def _format_spins(spins: NDArray[np.int8], shape: tuple[int, int]) -> str:
    return format_ascii_pattern(spins.reshape(shape) > 0, _INTENSITY_BY_CHARACTER)


SIMULATION = HopfieldSimulation
BUILDERS = {"hopfield": build_hopfield}
