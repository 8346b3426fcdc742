"""Conversion of a Boltzmann machine scene to and from an archive, and export of its arrays.

The archive of the underlying Ising state is nested under the key `network`, and shares the same set of members.
"""

import math
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, PositiveInt

from engine.core.errors import InputError
from engine.core.schema import BoundedFloat, Count, StrictModel, validate_model
from engine.io.archive import Archive
from engine.models.boltzmann.config import BoltzmannConfig
from engine.models.boltzmann.exact import to_pair_matrix
from engine.models.boltzmann.inputs import InputMode, InputPattern
from engine.models.boltzmann.task import Goal, TrainingTask
from engine.runtime.serialization import (
    ArrayMember,
    Attribute,
    dump_arrays,
    dump_description,
    load_arrays,
    load_description,
)
from engine.scenes.boltzmann.state import LEARNING_CURVE_COLUMN_COUNT, AppliedInput, BoltzmannState
from engine.scenes.ising.serialization import (
    deserialize_ising_state,
    export_ising_arrays,
    serialize_ising_state,
)

_InputDescription = tuple[tuple[Literal[-1, 0, 1], ...], BoundedFloat]  # the fields of an InputPattern


class _BoltzmannDescription(StrictModel):
    """The JSON part of an archive. A field with no `Attribute` goes through a constructor or a check."""

    network: dict[str, Any]
    shape: tuple[PositiveInt, PositiveInt]
    goal: Goal
    config: Annotated[BoltzmannConfig, Field(alias="recipe"), Attribute()]
    is_training: Annotated[bool, Field(alias="learning"), Attribute()]
    weight_update_count: Annotated[int, Field(alias="learned", ge=0, lt=10**15), Attribute()]
    training_cost: Annotated[Count, Field(alias="cost"), Attribute()]
    goal_reached: Annotated[bool, Field(alias="reached"), Attribute()]
    position: Annotated[Count, Attribute("trainer.position")]  # after `config`, which replaces the trainer
    input_pattern: Annotated[_InputDescription, Field(alias="input")]
    applied_input: Annotated[tuple[_InputDescription, InputMode] | None, Field(alias="given")]


_TRAINING_MEMBERS = (
    ArrayMember("sums", "trainer.sums", np.int64, (2, "moment_count")),
    ArrayMember("means", "trainer.means", np.float64, (2, "moment_count")),
    ArrayMember("learning_curve", "learning_curve", np.float64, (None, LEARNING_CURVE_COLUMN_COUNT)),
)


def serialize_boltzmann_state(state: BoltzmannState) -> Archive:
    """Return the archive of `state`, which shares its arrays."""
    ising_archive = serialize_ising_state(state)
    applied_input = state.applied_input
    description = dump_description(
        _BoltzmannDescription,
        state,
        network=ising_archive.metadata,
        shape=state.task.shape,
        goal=state.task.goal,
        input_pattern=_describe_input(state.input_pattern),
        applied_input=(_describe_input(applied_input.pattern), applied_input.mode) if applied_input else None,
    )
    arrays = ising_archive.arrays | {"patterns": state.task.patterns} | dump_arrays(_TRAINING_MEMBERS, state)
    return Archive(description, arrays)


def deserialize_boltzmann_state[State: BoltzmannState](state_type: type[State], archive: Archive) -> State:
    """Construct a `state_type` from the result of `serialize_boltzmann_state`. Raise InputError if it is invalid."""
    description = validate_model(_BoltzmannDescription, archive.metadata, "state")
    if description.network.get("grid"):
        raise InputError("state.network.grid: must be null, because a Boltzmann machine is not a lattice")
    state = deserialize_ising_state(state_type, archive.with_metadata(description.network))

    visible_count = math.prod(description.shape)
    if visible_count > state.network.spin_count:
        raise InputError(
            f"state.shape: has {visible_count:,} visible atoms, but the machine has {state.network.spin_count} atoms"
        )
    patterns = archive.get_array("patterns", np.bool_, None, visible_count)
    state.task = TrainingTask(patterns, description.shape, description.goal)
    state.input_pattern = _load_input(description.input_pattern, visible_count, "state.input")
    if description.applied_input:
        input_description, mode = description.applied_input
        state.applied_input = AppliedInput(_load_input(input_description, visible_count, "state.given"), mode)

    load_description(description, state)
    if description.position >= state.trainer.sweeps_per_update:
        raise InputError(
            f"state.position: {description.position} is past the end of a weight update; "
            f"it must be less than {state.trainer.sweeps_per_update}"
        )
    load_arrays(_TRAINING_MEMBERS, archive, state, moment_count=state.trainer.sums.shape[1])
    return state


def export_boltzmann_arrays(state: BoltzmannState) -> dict[str, Any]:
    """Return the model's arrays, under the names that docs/commands.md lists."""
    network = state.free_network
    zero_diagonal = np.zeros(network.spin_count)
    weight_matrix = to_pair_matrix(network.layout, np.concatenate([network.weights, zero_diagonal]))
    return export_ising_arrays(state) | {
        "weight_matrix": np.nan_to_num(weight_matrix),
        "biases": network.fields,
        "patterns": state.task.patterns,
        "learning_curve": state.learning_curve,
    }


def _describe_input(pattern: InputPattern) -> tuple[tuple[int, ...], float]:
    return pattern.values, pattern.strength


def _load_input(description: _InputDescription, visible_count: int, key: str) -> InputPattern:
    values, strength = description
    if len(values) != visible_count:
        raise InputError(f"{key}: has {len(values):,} entries for {visible_count} visible atoms")
    return InputPattern(values, strength)
