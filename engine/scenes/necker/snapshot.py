"""What the window draws of a Necker cube scene."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.models.necker.model import Percept, compute_corner_nearness, split_cubes
from engine.scenes.ising.snapshot import IsingSnapshot, create_ising_snapshot
from engine.scenes.necker.state import NeckerState


@dataclass(frozen=True, eq=False)
class NeckerSnapshot(IsingSnapshot):
    """The values of a `NeckerState` at one instant.

    Attributes:
        corner_nearness: The result of `compute_corner_nearness`. Shape (CORNER_COUNT,).
        clamped_corners: Whether either unit of each corner is clamped. Shape (CORNER_COUNT,).
    """

    percept: Percept
    reversal_count: int
    harmony: float
    corner_nearness: NDArray[np.int64]
    clamped_corners: NDArray[np.bool_]
    dominance_curve: NDArray[np.float64]


def create_necker_snapshot(state: NeckerState) -> NeckerSnapshot:
    clamped_from_above, clamped_from_below = split_cubes(state.network.clamped)
    return NeckerSnapshot(
        **vars(create_ising_snapshot(state)),
        percept=state.percept,
        reversal_count=state.reversal_count,
        harmony=state.harmony,
        corner_nearness=compute_corner_nearness(state.network.state),
        clamped_corners=clamped_from_above | clamped_from_below,
        dominance_curve=state.dominance_curve.points,
    )
