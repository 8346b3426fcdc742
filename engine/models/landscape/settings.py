"""The choice of loss surface and optimizers, and their hyperparameters."""

from enum import StrEnum
from typing import Annotated

from pydantic import Field

from engine.core.schema import StrictModel
from engine.models.landscape.surfaces import SurfaceName
from engine.models.mlp.training import OptimizerKind

MAX_LEARNING_RATE = 1000.0
MAX_NOISE_SCALE = 100.0
MAX_NOISE_DECAY_STEPS = 10**9
MAX_RESTARTS_PER_ROUND = 64


class DescentMethod(StrEnum):
    GRADIENT_DESCENT = "plain"
    STOCHASTIC = "stochastic"  # gradient descent with noise added to the gradient
    MOMENTUM = "momentum"
    ADAM = "adam"

    @property
    def optimizer(self) -> OptimizerKind:
        return OptimizerKind.SGD if self is DescentMethod.STOCHASTIC else OptimizerKind(self.value)


class LandscapeSettings(StrictModel):
    """The keys are those of a scene's `[model]` table.

    Attributes:
        methods: The methods that are compared from each starting point.
        noise_scale: The stochastic method's initial multiplier of the gradient noise.
        noise_decay_steps: The number of steps over which that multiplier falls linearly to zero.
        restarts_per_round: The number of parallel trajectories in a random-restart search.
    """

    surface: SurfaceName = "hills"
    methods: Annotated[
        tuple[DescentMethod, ...], Field(alias="balls", min_length=1, max_length=len(DescentMethod))
    ] = tuple(DescentMethod)
    learning_rate: Annotated[float, Field(alias="rate", ge=0, le=MAX_LEARNING_RATE)] = 0.03
    noise_scale: Annotated[float, Field(alias="noise", ge=0, le=MAX_NOISE_SCALE)] = 2.0
    noise_decay_steps: Annotated[int, Field(alias="cooling", ge=1, le=MAX_NOISE_DECAY_STEPS)] = 600
    restarts_per_round: Annotated[int, Field(alias="searchers", ge=2, le=MAX_RESTARTS_PER_ROUND)] = 8
