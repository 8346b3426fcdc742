"""Reads the named values that a lesson displays or checks. Each scene kind defines its own in `metrics.py`."""

import math
from collections.abc import Iterable
from typing import SupportsFloat

import numpy as np

from engine.core.errors import InputError
from engine.core.schema import suggest_choice
from engine.lessons.goals import MetricValue
from engine.runtime.simulation import Simulation
from engine.scenes.registry import SCENE_KINDS


def list_metric_names(kind: str) -> list[str]:
    return list(SCENE_KINDS[kind].metrics)


def read_metrics(simulation: Simulation, names: Iterable[str]) -> dict[str, MetricValue]:
    """Return the current value of each named metric, with None for one that is undefined or not finite.

    Raises:
        InputError: The simulation's kind has no metric with one of the `names`.
    """
    metrics = SCENE_KINDS[simulation.kind].metrics
    values = {}
    for name in names:
        if name not in metrics:
            raise InputError(
                f"this scene has no metric named {name!r}; {suggest_choice(name, list(metrics))}"
            )
        values[name] = _to_builtin(metrics[name](simulation))
    return values


def _to_builtin(value: SupportsFloat | str | None) -> MetricValue:
    """Convert NumPy scalars, integers and string enums to bool, float or str."""
    if value is None:
        return None
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bool | np.bool_):
        return bool(value)
    return float(value) if math.isfinite(value) else None
