"""The values that lessons can read and set in a Boltzmann machine scene. docs/lessons.md defines each name."""

from collections.abc import Callable
from typing import SupportsFloat

from engine.scenes.boltzmann.state import BoltzmannState
from engine.scenes.ising.metrics import SPIN_METRICS, SPIN_SETTERS


def _get_kl_divergence(state: BoltzmannState) -> float | None:
    fit = state.evaluation.fit
    return None if fit is None else fit.kl_divergence


def _get_total_pattern_probability(state: BoltzmannState) -> float | None:
    fit = state.evaluation.fit
    return None if fit is None else fit.total_probability


def _matches_training_pattern(state: BoltzmannState) -> bool:
    """Return whether the visible units equal one of the training patterns."""
    task = state.task
    visible_state = state.network.state[: task.visible_count]
    is_equal = (task.patterns > 0) == (visible_state > 0)  # (pattern_count, visible_count)
    return bool(is_equal.all(axis=1).any())


METRICS: dict[str, Callable[[BoltzmannState], SupportsFloat | str | None]] = {
    **SPIN_METRICS,
    "meets_goal": lambda state: state.is_goal_met,
    "updates": lambda state: state.weight_update_count,
    "rate": lambda state: state.config.learning_rate,
    "hidden": lambda state: state.network.spin_count - state.task.visible_count,
    "input_way": lambda state: state.input_mode,
    "divergence": _get_kl_divergence,
    "share": _get_total_pattern_probability,
    "shows_pattern": _matches_training_pattern,
}
SETTERS = SPIN_SETTERS
