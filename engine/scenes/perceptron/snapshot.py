"""What the window draws of the perceptron scene."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.models.perceptron.circuit import PerceptronUpdate, TruthTable
from engine.scenes.perceptron.state import PerceptronState


@dataclass(frozen=True)
class PerceptronSnapshot:
    """An immutable view of a `PerceptronState`.

    Attributes:
        cycle_length: The period in steps of the cycle that training has entered, if any.
        curve: Rows of (step, error count, w1, w2, threshold).
    """

    truth_table: TruthTable
    learning_rate: float
    step_count: int
    last_update: PerceptronUpdate | None
    cycle_length: int | None
    curve: NDArray[np.float64]


def create_snapshot(state: PerceptronState) -> PerceptronSnapshot:
    return PerceptronSnapshot(
        truth_table=state.truth_table,
        learning_rate=state.circuit.learning_rate,
        step_count=state.step_count,
        last_update=state.last_update,
        cycle_length=state.find_cycle_length(),
        curve=state.curve.points,
    )
