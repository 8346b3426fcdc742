"""The training patterns of a Boltzmann machine, and its stopping criterion."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from engine.core.errors import InputError

MAX_PATTERN_COUNT = 64

Goal = Annotated[float, Field(gt=0, lt=1)] | Literal["encoder"] | None


@dataclass(frozen=True, eq=False)
class TrainingTask:
    """An immutable training set.

    Attributes:
        patterns: Shape (pattern_count, visible_count). A repeated pattern has proportionally more probability.
        shape: The (rows, columns) in which the visible units are displayed.
        goal: When training pauses: once the patterns' total probability reaches this number, once the "encoder"
            problem is solved, or never.
    """

    patterns: NDArray[np.bool_]
    shape: tuple[int, int]
    goal: Goal = None

    def __post_init__(self) -> None:
        if not 1 <= len(self.patterns) <= MAX_PATTERN_COUNT:
            raise InputError(
                f"A Boltzmann machine needs 1 to {MAX_PATTERN_COUNT} patterns, not {len(self.patterns):,}."
            )
        if self.goal == "encoder" and self.visible_count % 2:
            raise InputError(
                f'The goal "encoder" needs patterns with two equal halves, not {self.visible_count} atoms.'
            )

    @property
    def visible_count(self) -> int:
        return self.patterns.shape[1]

    def find_nearest_patterns(self, queries: NDArray[np.number]) -> NDArray[np.intp]:
        """Return the index of the pattern with the largest overlap with each query. Ties go to the first.

        Args:
            queries: +1 for on, -1 for off and 0 for unknown. Shape (..., visible_count).
        """
        signed_patterns = np.where(self.patterns, 1.0, -1.0)
        return (queries @ signed_patterns.T).argmax(axis=-1)

    def classify_states(self, states: NDArray[np.int8]) -> NDArray[np.intp]:
        """Return the index of the pattern nearest to the visible units of each state, of shape (..., unit_count)."""
        return self.find_nearest_patterns(np.where(states[..., : self.visible_count] > 0, 1.0, -1.0))
