"""The triangle-wave field of a hysteresis experiment, and measurements of the resulting magnetization loop."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from engine.core import limits
from engine.core.schema import StrictModel

STEPS_PER_CYCLE = 200  # the field is constant within a step


class HysteresisConfig(StrictModel):
    """A cycle takes the field from +amplitude to -amplitude and back."""

    amplitude: float = Field(default=1.0, gt=0, le=limits.MAX_MAGNITUDE)
    sweeps_per_cycle: Annotated[int, Field(alias="sweeps", ge=STEPS_PER_CYCLE, le=10**9)] = 2000

    @property
    def sweeps_per_step(self) -> int:
        return self.sweeps_per_cycle // STEPS_PER_CYCLE

    def compute_fields(self, step_indices: NDArray[np.integer] | int) -> NDArray[np.float64]:
        """Return the field at each step. The indices may extend over several cycles."""
        steps_in_cycle = np.asarray(step_indices) % STEPS_PER_CYCLE
        wave = np.abs(4 * steps_in_cycle - 2 * STEPS_PER_CYCLE) - STEPS_PER_CYCLE
        return self.amplitude * wave / STEPS_PER_CYCLE


class HysteresisLoop(NamedTuple):
    """The measurements of one cycle.

    Attributes:
        area: The area of the loop, which is the energy dissipated per spin.
        remanence: The magnetization that remains at zero field.
        coercive_field: The opposing field that reverses the magnetization, or None if the amplitude is too small.
    """

    area: float
    remanence: float
    coercive_field: float | None


def measure_loop(cycle: NDArray[np.float64]) -> HysteresisLoop:
    """Measure one cycle, given as rows of (field, magnetization) with shape (STEPS_PER_CYCLE, 2)."""
    fields, magnetizations = cycle.T
    area = abs(magnetizations @ (np.roll(fields, -1) - np.roll(fields, 1))) / 2  # the shoelace formula
    remanence = (magnetizations[STEPS_PER_CYCLE // 4] - magnetizations[3 * STEPS_PER_CYCLE // 4]) / 2
    return HysteresisLoop(float(area), float(remanence), _find_coercive_field(fields, magnetizations))


def _find_coercive_field(fields: NDArray[np.float64], magnetizations: NDArray[np.float64]) -> float | None:
    """Return half the distance between the fields at which the two branches of the loop reverse."""
    threshold = 0.5 if magnetizations.min() >= 0 else 0.0  # 0/1 spins reverse at one half
    falling_fields, rising_fields = np.split(fields, 2)
    falling_branch, rising_branch = np.split(magnetizations, 2)
    is_down = falling_branch < threshold
    is_up = rising_branch > threshold
    if not (falling_branch[0] > threshold and is_down.any() and is_up.any()):
        return None
    return float(rising_fields[is_up.argmax()] - falling_fields[is_down.argmax()]) / 2
