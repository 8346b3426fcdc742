"""Conditions on a scene's metrics, used by a challenge's `goal` and a step's `when`."""

import math
from collections.abc import Mapping
from typing import Annotated, Self

from pydantic import BeforeValidator, model_validator

from engine.core.schema import StrictModel

type MetricValue = bool | float | str | None  # None: the metric does not apply to the current state

_ABSOLUTE_TOLERANCE = 1e-9


class Condition(StrictModel):
    """Inclusive bounds on one metric, a list of accepted values, or both."""

    at_least: float | None = None
    at_most: float | None = None
    one_of: tuple[bool | float | str, ...] = ()

    @model_validator(mode="after")
    def _validate_not_empty(self) -> Self:
        if not self._has_bounds and not self.one_of:
            raise ValueError("should be a value, or have at_least, at_most or one_of")
        return self

    @property
    def _has_bounds(self) -> bool:
        return self.at_least is not None or self.at_most is not None

    def is_met_by(self, value: MetricValue) -> bool:
        """None meets no condition, and a string meets no bound."""
        if value is None:
            return False
        if self.one_of and not any(_is_equal(value, expected) for expected in self.one_of):
            return False
        if isinstance(value, str):
            return not self._has_bounds
        if self.at_least is not None and value < self.at_least:
            return False
        return self.at_most is None or value <= self.at_most


def _expand_shorthand(raw_condition: object) -> object:
    """Convert a bare value or a list of values to a `one_of` table."""
    if isinstance(raw_condition, dict):
        return raw_condition
    if isinstance(raw_condition, list):
        return {"one_of": raw_condition}
    return {"one_of": [raw_condition]}


def _is_equal(actual: float | str, expected: float | str) -> bool:
    if isinstance(actual, str) or isinstance(expected, str):
        return actual == expected
    return math.isclose(actual, expected, abs_tol=_ABSOLUTE_TOLERANCE)


Goal = dict[str, Annotated[Condition, BeforeValidator(_expand_shorthand)]]  # keyed by metric name


def is_goal_met(goal: Goal, metrics: Mapping[str, MetricValue]) -> bool:
    return all(condition.is_met_by(metrics[name]) for name, condition in goal.items())
