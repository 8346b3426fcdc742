"""Temperature schedules for simulated annealing."""

import functools
from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from engine.core import limits
from engine.core.schema import StrictModel
from engine.models.ising.model import EnergyScales

MIN_ANNEALING_TEMPERATURE = 1e-20
_DEFAULT_KNOT_COUNT = 5

_PositiveTemperature = Annotated[float, Field(gt=0, le=limits.MAX_MAGNITUDE)]


class AnnealingSchedule(StrictModel):
    """A temperature for each sweep, whose logarithm is piecewise linear.

    Attributes:
        knots: The temperatures at evenly spaced sweeps, from the first sweep to the last.
    """

    knots: tuple[_PositiveTemperature, ...] = Field(min_length=2, max_length=64)
    sweep_count: Annotated[int, Field(alias="sweeps", ge=2, le=10**9)] = 1000

    @classmethod
    @functools.lru_cache(8)
    def from_energy_scales(cls, scales: EnergyScales) -> Self:
        """Return a geometric schedule from the melting to the freezing temperature, to three significant digits."""
        first_temperature, last_temperature = np.clip(
            [scales.melting_temperature, scales.freezing_temperature],
            MIN_ANNEALING_TEMPERATURE,
            limits.MAX_MAGNITUDE,
        )
        knots = np.geomspace(first_temperature, last_temperature, _DEFAULT_KNOT_COUNT)
        return cls(knots=tuple(float(f"{knot:.3g}") for knot in knots))

    def compute_temperatures(self, sweep_indices: NDArray[np.integer]) -> NDArray[np.float64]:
        """Return the temperature of each sweep. After the last sweep it stays at the last knot."""
        knot_sweeps = np.linspace(0, self.sweep_count - 1, len(self.knots))
        return np.exp(np.interp(sweep_indices, knot_sweeps, np.log(self.knots)))
