"""Edits of a Necker cube scene."""

from dataclasses import dataclass
from typing import override

import numpy as np

from engine.models.necker.model import CORNER_COUNT, NEARNESS_FROM_ABOVE
from engine.runtime.edits import Edit
from engine.scenes.ising.edits import ClampSpins
from engine.scenes.ising.state import IsingState


@dataclass
class ClampCorner(Edit[IsingState]):
    """Clamp both units of a corner so that it is near or far, or unclamp them if `is_near` is None."""

    corner: int
    is_near: bool | None
    label = "Hold a corner"

    @override
    def apply(self, state: IsingState) -> Edit[IsingState] | None:
        unit_indices = np.array([self.corner, self.corner + CORNER_COUNT])
        if self.is_near is None:
            return ClampSpins(unit_indices, clamped=False).apply(state)
        is_from_above = self.is_near == (NEARNESS_FROM_ABOVE[self.corner] > 0)
        return ClampSpins(unit_indices, up=np.array([is_from_above, not is_from_above]), clamped=True).apply(
            state
        )
