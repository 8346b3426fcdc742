"""The values that lessons can read and set in an Ising scene. docs/lessons.md defines each name."""

import math
from collections.abc import Callable, Iterable
from typing import SupportsFloat

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError
from engine.core.tasks import run_to_completion
from engine.models.ising.exact import ExactDistribution, compute_exact_distribution
from engine.scenes.ising.state import IsingState

_MAX_ENUMERATED_SPINS = 16  # every read of an exact metric enumerates all 2^n states
_MAX_LISTED_TIES = 4
_TIE_RELATIVE_TOLERANCE = 1e-6
_MAX_EXPONENT = 700  # math.exp overflows near 710


def format_state(is_up: Iterable[object]) -> str:
    return "".join("↑" if is_spin_up else "↓" for is_spin_up in is_up)


def format_most_probable_states(
    probabilities: NDArray[np.floating], get_state: Callable[[int], Iterable[object]]
) -> str:
    """Return the most probable states as arrows, such as "↑↓ or ↓↑", or "a tie" if there are too many.

    Args:
        probabilities: Shape (state_count,), in descending order.
        get_state: Maps an index into `probabilities` to one truth value for each spin.
    """
    tied_ranks = np.flatnonzero(probabilities >= probabilities[0] * (1 - _TIE_RELATIVE_TOLERANCE))
    if len(tied_ranks) > _MAX_LISTED_TIES:
        return "a tie"
    return " or ".join(sorted(format_state(get_state(int(rank))) for rank in tied_ranks))


def require_number(key: str, value: float | str) -> float:
    """Return the value of a `set` key, or raise InputError if it is a string."""
    if isinstance(value, str):
        raise InputError(f"{key}: should be a number, not {value!r:.40}")
    return value


def _get_energy(state: IsingState) -> float:
    energy, _ = state.observables
    return energy


def _get_magnetization_per_spin(state: IsingState) -> float:
    _, total_magnetization = state.observables
    return total_magnetization / state.network.spin_count


def _get_last_energy_difference(state: IsingState) -> float | None:
    history = state.update_history
    return history[-1].trace.energy_difference if history else None


def _get_last_up_probability(state: IsingState) -> float | None:
    history = state.update_history
    return history[-1].trace.up_probability if history else None


def _is_enumerable(state: IsingState) -> bool:
    return state.network.spin_count <= _MAX_ENUMERATED_SPINS


def _compute_distribution(state: IsingState) -> ExactDistribution:
    return run_to_completion(compute_exact_distribution(state.network, state.temperature))


def _compute_exp(exponent: float) -> float:
    return math.exp(exponent) if exponent < _MAX_EXPONENT else math.inf


def _format_current_state(state: IsingState) -> str | None:
    return format_state(state.network.state > 0) if _is_enumerable(state) else None


def _find_most_probable_states(state: IsingState) -> str | None:
    if not _is_enumerable(state):
        return None
    distribution = _compute_distribution(state)
    bit_indices = np.arange(len(distribution.free_indices))

    def decode_state(rank: int) -> NDArray[np.bool_]:
        is_up = state.network.state > 0  # a state code omits the clamped spins
        is_up[distribution.free_indices] = (int(distribution.state_codes[rank]) >> bit_indices) & 1
        return is_up

    return format_most_probable_states(distribution.probabilities, decode_state)


def _compute_top_probability(state: IsingState) -> float | None:
    return _compute_distribution(state).probabilities[0] if _is_enumerable(state) else None


def _compute_partition_function(state: IsingState) -> float | None:
    return _compute_exp(_compute_distribution(state).log_z) if _is_enumerable(state) else None


def _compute_state_probability(state: IsingState) -> float | None:
    """Return P(s) = exp(-E(s) / T) / Z for the current state s."""
    if not _is_enumerable(state) or state.temperature == 0:
        return None
    log_z = _compute_distribution(state).log_z
    return _compute_exp(-_get_energy(state) / state.temperature - log_z)


def _get_critical_temperature(state: IsingState) -> float | None:
    estimate = state.experiment_runner.critical_estimate
    return None if estimate is None else estimate.temperature


def _get_loop_area(state: IsingState) -> float | None:
    loop = state.experiment_runner.hysteresis_loop
    return None if loop is None else loop.area


def _get_coercive_field(state: IsingState) -> float | None:
    loop = state.experiment_runner.hysteresis_loop
    return None if loop is None else loop.coercive_field


def _set_temperature(state: IsingState, value: float | str) -> None:
    state.temperature = require_number("temperature", value)


def _set_field(state: IsingState, value: float | str) -> None:
    state.field = require_number("field", value)


# Shared with the scene kinds that derive from IsingState.
SPIN_METRICS: dict[str, Callable[[IsingState], SupportsFloat | str | None]] = {
    "temperature": lambda state: state.temperature,
    "field": lambda state: state.field,
    "sweeps": lambda state: state.sweep_count,
    "atoms": lambda state: state.network.spin_count,
    "energy_per_atom": lambda state: _get_energy(state) / state.network.spin_count,
    "energy": _get_energy,
    "magnetisation": _get_magnetization_per_spin,
    "pinned": lambda state: state.network.spin_count - state.network.free_spin_count,
    "gap": _get_last_energy_difference,
    "chance": _get_last_up_probability,
    "state": _format_current_state,
    "likeliest": _find_most_probable_states,
    "top_probability": _compute_top_probability,
    "z": _compute_partition_function,
    "probability": _compute_state_probability,
}
SPIN_SETTERS = {"temperature": _set_temperature, "field": _set_field}

METRICS: dict[str, Callable[[IsingState], SupportsFloat | str | None]] = {
    **SPIN_METRICS,
    "cut": lambda state: state.cut,
    "best_cut": lambda state: state.best_cut,
    "measured_tc": _get_critical_temperature,
    "loop_area": _get_loop_area,
    "coercive_field": _get_coercive_field,
}
SETTERS = SPIN_SETTERS
