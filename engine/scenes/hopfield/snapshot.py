"""What the window draws of a Hopfield scene."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.models.hopfield.capacity import CapacityConfig
from engine.models.hopfield.memories import LearningRule, Memories
from engine.models.hopfield.recall import RecallResult
from engine.scenes.hopfield.state import HopfieldState
from engine.scenes.ising.snapshot import IsingSnapshot, create_ising_snapshot


@dataclass(frozen=True, eq=False)
class CapacityResults:
    """The `config` and `curves` of a `CapacityExperiment`, and its progress from 0 to 1."""

    config: CapacityConfig
    curves: dict[LearningRule, NDArray[np.float64]]
    progress: float


@dataclass(frozen=True, eq=False)
class HopfieldSnapshot(IsingSnapshot):
    """The values of a `HopfieldState` at one instant.

    Attributes:
        overlaps: The overlap of the spins with each memory. Shape (memory_count,).
        recall_curve: Rows of (sweeps since the cue, energy, overlap with each memory).
        capacity: None until the capacity panel is first opened.
    """

    memories: Memories
    synchronous: bool
    recall_result: RecallResult
    overlaps: NDArray[np.float64]
    recall_curve: NDArray[np.float64]
    capacity: CapacityResults | None


def create_hopfield_snapshot(state: HopfieldState, capacity: CapacityResults | None) -> HopfieldSnapshot:
    return HopfieldSnapshot(
        **vars(create_ising_snapshot(state)),
        memories=state.memories,
        synchronous=state.synchronous,
        recall_result=state.recall_result,
        overlaps=state.memories.compute_overlaps(state.network.state),
        recall_curve=state.ensure_recall_curve().points,
        capacity=capacity,
    )
