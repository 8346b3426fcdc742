"""The hyperparameters of Boltzmann machine learning."""

from enum import StrEnum
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from engine.core.schema import StrictModel


class UpdateRule(StrEnum):
    """How a weight's step follows from g = <s_i s_j>_clamped - <s_i s_j>_free."""

    SAMPLED = "sampled"  # learning_rate * g, with g estimated by Gibbs sampling
    SIGN = "sign"  # learning_rate * sign(g), as in Ackley, Hinton and Sejnowski (1985)
    EXACT = "exact"  # learning_rate * g, with g summed over all states


class BoltzmannConfig(StrictModel):
    """The `[model.learning]` table. The inspector shows a number field for each field that has a title."""

    rule: UpdateRule = UpdateRule.SAMPLED
    centered: Annotated[bool, Field(alias="centred")] = False
    learning_rate: Annotated[float, Field(alias="rate")] = Field(
        default=0.2, ge=0, le=1000, title="Learning rate", description="The size of each update"
    )
    initial_temperature: Annotated[float, Field(alias="hot")] = Field(
        default=2.0,
        ge=1,
        le=1e6,
        title="Starting heat",
        description="The temperature from which each run cools to 1",
    )
    annealing_sweeps: Annotated[int, Field(alias="cooling")] = Field(
        default=10,
        ge=0,
        le=10_000,
        title="Cooling sweeps",
        description="How long each run cools (anneals) before anything is counted",
    )
    measurement_sweeps: Annotated[int, Field(alias="measuring")] = Field(
        default=10,
        ge=1,
        le=10_000,
        title="Counting sweeps",
        description="The sweeps of each run, at temperature 1, over which the correlations are counted",
    )
    runs_per_pattern: Annotated[int, Field(alias="repeats")] = Field(
        default=1,
        ge=1,
        le=1000,
        title="Runs a pattern",
        description="How often each pattern is shown for one update",
    )
    on_to_off_noise: Annotated[float, Field(alias="dropping")] = Field(
        default=0.0,
        ge=0,
        le=0.5,
        title="Noise: on to off",
        description="The chance that an atom that is on in the pattern is clamped off. Noise keeps the weights finite",
    )
    off_to_on_noise: Annotated[float, Field(alias="noise")] = Field(
        default=0.0,
        ge=0,
        le=0.5,
        title="Noise: off to on",
        description="The chance that an atom that is off in the pattern is clamped on",
    )
    weight_decay: Annotated[float, Field(alias="decay")] = Field(
        default=0.0,
        ge=0,
        le=0.1,
        title="Weight decay",
        description="How hard weights and biases are pulled towards zero",
    )

    @property
    def sweeps_per_run(self) -> int:
        return self.annealing_sweeps + self.measurement_sweeps

    def compute_temperatures(self) -> NDArray[np.float64]:
        """Return the temperature of each sweep of a run: a geometric decay to 1, and then 1."""
        annealing_temperatures = np.geomspace(self.initial_temperature, 1, self.annealing_sweeps + 1)[:-1]
        return np.concatenate([annealing_temperatures, np.ones(self.measurement_sweeps)])
