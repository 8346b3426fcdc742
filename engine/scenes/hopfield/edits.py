"""Edits of a Hopfield scene's memories, size and cue."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Self, override

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError
from engine.core.masks import Half, create_half_mask
from engine.models.hopfield.memories import (
    MAX_NAME_LENGTH,
    LearningRule,
    Memories,
    binarize_images,
    check_memory_count,
    check_network_size,
)
from engine.models.ising.dense import DenseSpinNetwork
from engine.models.ising.layouts import DenseLayout
from engine.models.ising.model import ALL_INDICES
from engine.runtime.edits import Edit, RestoreState, SetValue
from engine.scenes.hopfield.state import HopfieldState
from engine.scenes.ising.edits import SetSpins


@dataclass
class StoreMemories(Edit[HopfieldState]):
    """Append memories.

    Attributes:
        names: One name for each new memory. Long names are truncated.
        images: The images to binarize and store, of shape (len(names), height, width). None stores the spins.
    """

    names: tuple[str, ...] = ("",)
    images: NDArray[np.number] | None = None
    label = "Store"

    @override
    def apply(self, state: HopfieldState) -> Edit[HopfieldState] | None:
        memories = state.memories
        new_patterns = self._get_patterns(state)
        check_memory_count(len(memories) + len(new_patterns))
        new_names = tuple(name[:MAX_NAME_LENGTH] for name in self.names)
        patterns = np.concatenate([memories.patterns, new_patterns])
        return _set_memories(state, replace(memories, patterns=patterns, names=memories.names + new_names))

    def _get_patterns(self, state: HopfieldState) -> NDArray[np.int8]:
        if self.images is None:
            duplicate_index = state.memories.find_pattern(state.network.state)
            if duplicate_index is not None:
                raise InputError(
                    f"This pattern is already stored as {state.memories.get_name(duplicate_index)}."
                )
            return state.network.state[None]
        if self.images.shape[1:] != state.shape:
            height, width = state.shape
            raise InputError(
                f"The network was resized to {width}×{height} after the images were read. Open them again."
            )
        return binarize_images(self.images)


@dataclass
class RemoveMemory(Edit[HopfieldState]):
    """Remove one memory, and recompute the weights from the others."""

    index: int
    label = "Forget"

    @override
    def apply(self, state: HopfieldState) -> Edit[HopfieldState] | None:
        memories = state.memories
        _check_memory_index(self.index, memories)
        patterns = np.delete(memories.patterns, self.index, axis=0)
        names = memories.names[: self.index] + memories.names[self.index + 1 :]
        return _set_memories(state, replace(memories, patterns=patterns, names=names))


@dataclass
class SetLearningRule(Edit[HopfieldState]):
    rule: LearningRule
    label = "Change the rule"

    @override
    def apply(self, state: HopfieldState) -> Edit[HopfieldState] | None:
        if state.memories.rule is self.rule:
            return None
        return _set_memories(state, replace(state.memories, rule=self.rule))


@dataclass
class ResizeNetwork(Edit[HopfieldState]):
    """Resample the memories and the spins to a new size, by nearest-neighbor interpolation."""

    width: int
    height: int
    label = "Change size"

    @override
    def apply(self, state: HopfieldState) -> Edit[HopfieldState]:
        check_network_size(self.width, self.height)
        old_height, old_width = state.shape
        source_rows = _compute_nearest_indices(old_height, self.height)
        source_columns = _compute_nearest_indices(old_width, self.width)
        source_indices = (source_rows[:, None] * old_width + source_columns).ravel()

        network = DenseSpinNetwork.create_empty(DenseLayout(self.width, self.height))
        network.state[:] = state.network.state[source_indices]
        memories = replace(state.memories, patterns=state.memories.patterns[:, source_indices])
        return RestoreState(_NetworkMemento(network, memories), self.label).apply(state)


@dataclass(frozen=True, eq=False)
class _NetworkMemento:
    network: DenseSpinNetwork
    memories: Memories

    @property
    def nbytes(self) -> int:
        return self.memories.nbytes

    @classmethod
    def capture(cls, state: HopfieldState) -> Self:
        return cls(state.network, state.memories)

    def restore(self, state: HopfieldState) -> None:
        state.replace_network(self.network)
        state.memories = self.memories


class CueEdit(Edit[HopfieldState]):
    """An edit that sets the free spins to a new cue. Clamped spins keep their values."""

    marks_modified = False

    @abstractmethod
    def create_cue(self, state: HopfieldState) -> NDArray[np.bool_]:
        """Return whether each spin is up. Shape (spin_count,)."""

    @override
    def apply(self, state: HopfieldState) -> Edit[Any] | None:
        spins = state.network.create_state(self.create_cue(state))
        return SetSpins(ALL_INDICES, up=spins > 0).apply(state)


@dataclass
class ShowMemory(CueEdit):
    index: int
    label = "Show a memory"

    @override
    def create_cue(self, state: HopfieldState) -> NDArray[np.bool_]:
        _check_memory_index(self.index, state.memories)
        return state.memories.patterns[self.index] > 0


@dataclass
class CorruptCue(CueEdit):
    """Flip a random `fraction` of the spins. 0.5 removes all information, and 1 negates the pattern."""

    fraction: float
    seed: int
    label = "Flip atoms"

    @override
    def create_cue(self, state: HopfieldState) -> NDArray[np.bool_]:
        spin_count = state.network.spin_count
        rng = np.random.default_rng([state.seed, self.seed])
        is_flipped = rng.permutation(spin_count) < round(self.fraction * spin_count)
        return (state.network.state > 0) ^ is_flipped


@dataclass
class EraseCue(CueEdit):
    """Set one half of the spins to down, or all of them if `half` is None."""

    half: Half | None = None
    label = "Erase"

    @override
    def create_cue(self, state: HopfieldState) -> NDArray[np.bool_]:
        if self.half is None:
            return np.zeros(state.network.spin_count, bool)
        is_retained = create_half_mask(state.shape, self.half).ravel()
        return (state.network.state > 0) & is_retained


def _set_memories(state: HopfieldState, memories: Memories) -> Edit[HopfieldState] | None:
    return SetValue(HopfieldState.memories, memories).apply(state)


def _compute_nearest_indices(old_length: int, new_length: int) -> NDArray[np.int64]:
    """Return the index of the old pixel under the center of each new pixel."""
    return ((np.arange(new_length) + 0.5) * old_length / new_length).astype(np.int64)


def _check_memory_index(index: int, memories: Memories) -> None:
    """Reject an edit that was queued before another edit removed the memory that it refers to."""
    if not 0 <= index < len(memories):
        raise InputError(f"There is no memory {index + 1}; the network stores {len(memories)}.")
