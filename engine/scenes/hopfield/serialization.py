"""Conversion of a Hopfield scene to and from an archive, and export of its arrays.

An archive stores the patterns and the learning rule, from which the weights are recomputed.
"""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from engine.core.errors import InputError
from engine.core.schema import BoundedFloat, Count, Seed, StrictModel, Temperature, validate_model
from engine.core.vartype import Vartype
from engine.io.archive import Archive
from engine.models.hopfield.memories import MAX_MEMORY_COUNT, LearningRule, Memories, check_network_size
from engine.models.ising.dense import DenseSpinNetwork
from engine.models.ising.layouts import DenseLayout
from engine.models.ising.samplers import SamplerKind
from engine.runtime.serialization import (
    ArrayMember,
    Attribute,
    dump_arrays,
    dump_description,
    load_arrays,
    load_description,
)
from engine.scenes.hopfield.state import HopfieldState


class _HopfieldDescription(StrictModel):
    """The JSON part of an archive. A field with no `Attribute` goes through a constructor or a check."""

    size: tuple[int, int]  # (width, height)
    rule: LearningRule
    names: tuple[str, ...] = Field(max_length=MAX_MEMORY_COUNT)
    synchronous: Annotated[bool, Field(alias="at_once"), Attribute()]
    field: Annotated[BoundedFloat, Attribute()]
    temperature: Temperature
    sampler_kind: Annotated[SamplerKind, Field(alias="sampler")]
    seed: Seed
    sweep_count: Annotated[Count, Field(alias="sweeps")]
    update_index: Annotated[Count, Field(alias="cursor")]


# The members that hold spin values are converted when they are loaded, and so are not listed here.
_NETWORK_MEMBERS = (
    ArrayMember("clamped", "clamped", np.bool_, ("spin_count",)),
    ArrayMember("fields", "fields", np.float64, ("spin_count",)),
)


def serialize_hopfield_state(state: HopfieldState) -> Archive:
    """Return the archive of `state`, which shares its arrays."""
    height, width = state.shape
    description = dump_description(
        _HopfieldDescription,
        state,
        size=(width, height),
        rule=state.memories.rule,
        names=state.memories.names,
        temperature=state.temperature,
        sampler_kind=state.sampler_kind,
        seed=state.seed,
        sweep_count=state.sweep_count,
        update_index=state.update_index,
    )
    spin_arrays = {
        "patterns": state.memories.patterns,
        "cue": state.initial_state,
        "state": state.network.state,
    }
    return Archive(description, spin_arrays | dump_arrays(_NETWORK_MEMBERS, state.network))


def deserialize_hopfield_state[State: HopfieldState](state_type: type[State], archive: Archive) -> State:
    """Construct a `state_type` from the result of `serialize_hopfield_state`. Raise InputError if it is invalid."""
    description = validate_model(_HopfieldDescription, archive.metadata, "state")
    check_network_size(*description.size)
    network = DenseSpinNetwork.create_empty(DenseLayout(*description.size))
    spin_count = network.spin_count
    network.state = _load_spins(archive, "state", spin_count)
    load_arrays(_NETWORK_MEMBERS, archive, network, spin_count=spin_count)

    state = state_type(network, description.temperature, description.seed, description.sampler_kind)
    patterns = _load_spins(archive, "patterns", len(description.names), spin_count)
    state.memories = Memories(patterns, description.names, description.rule)
    state.initial_state = _load_spins(archive, "cue", spin_count)
    load_description(description, state)

    updates_per_sweep = round(1 / state.min_step)
    if description.update_index >= updates_per_sweep:
        raise InputError(
            f"state.cursor: {description.update_index} is past the end of a sweep; "
            f"it must be less than {updates_per_sweep}"
        )
    state.set_chain_position(description.sweep_count, description.update_index, state.sampler.replica_states)
    return state


def export_hopfield_arrays(state: HopfieldState) -> dict[str, Any]:
    """Return the model's arrays, under the names that docs/commands.md lists."""
    network = state.network
    memories = state.memories
    spin_indices = np.arange(network.spin_count)
    return {
        "patterns": memories.patterns.reshape(-1, *state.shape),
        "names": np.array(memories.names, str),
        "stable": memories.stable_mask,
        "weights": network.factors.compute_block(spin_indices, spin_indices),
        "fields": network.compute_total_fields(),
        "state": network.state.reshape(state.shape),
        "clamped": network.clamped.reshape(state.shape),
        "temperature": state.temperature,
    }


def _load_spins(archive: Archive, name: str, *shape: int) -> NDArray[np.int8]:
    """Return a member with every element converted to ±1, which the kernels rely on."""
    return Vartype.SPIN.to_values(archive.get_array(name, np.int8, *shape) > 0)
