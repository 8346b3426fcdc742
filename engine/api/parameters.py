"""Validation of the parameters that the public functions and the estimators share."""

import math
from collections.abc import Callable
from enum import StrEnum
from numbers import Integral, Real

import numpy as np

from engine.core import limits
from engine.core.errors import InputError
from engine.io.limits import MAX_DATASET_VALUES
from engine.kernels.thread_pool import CPU_COUNT, DEFAULT_THREAD_COUNT

type RandomState = int | np.random.Generator | np.random.RandomState | None
type ProgressCallback = Callable[[float], object] | None


def resolve_seed(random_state: RandomState) -> int:
    """Return an integer as it is, so that it matches `--seed`. Otherwise draw a seed; for None, a new one each time."""
    if random_state is None:
        random_state = np.random.default_rng()
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(limits.MAX_SEED))
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(limits.MAX_SEED))
    return validate_integer(random_state, "random_state", 0, limits.MAX_SEED)


def resolve_thread_count(n_jobs: int | None) -> int:
    """Return the commands' default for None. A negative value counts back from all cores, as in joblib."""
    if n_jobs is None:
        return DEFAULT_THREAD_COUNT
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise InputError(f"n_jobs: should be None or a nonzero integer, not {n_jobs!r}")
    return int(n_jobs) if n_jobs > 0 else max(1, CPU_COUNT + 1 + int(n_jobs))


def validate_integer(value: object, name: str, minimum: int, maximum: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not minimum <= int(value) <= maximum:
        bounds = f"of at least {minimum:,}" if math.isinf(maximum) else f"from {minimum:,} to {maximum:,}"
        raise InputError(f"{name}: should be an integer {bounds}, not {value!r}")
    return int(value)


def validate_float(value: object, name: str, minimum: float) -> float:
    if not isinstance(value, Real) or not minimum <= float(value) <= limits.MAX_MAGNITUDE:
        raise InputError(
            f"{name}: should be a number from {minimum:g} to {limits.MAX_MAGNITUDE:g}, not {value!r}"
        )
    return float(value)


def validate_time_limit(time_limit: float | None, epoch_count: int | None) -> float | None:
    if time_limit is None:
        return None
    if epoch_count is not None:
        raise InputError("give a number of epochs or time_limit, not both")
    return validate_float(time_limit, "time_limit", 0.001)


def validate_sample_count(n_samples: object, values_per_sample: int) -> int:
    return validate_integer(n_samples, "n_samples", 1, MAX_DATASET_VALUES // values_per_sample)


def validate_choice[Choice: StrEnum](value: object, name: str, choices: type[Choice]) -> Choice:
    for choice in choices:
        if isinstance(value, str) and value == choice:
            return choice
    raise InputError(f"{name}: should be one of {', '.join(choices)}, not {value!r}")
