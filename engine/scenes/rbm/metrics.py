"""How lessons read, set and clone an RBM scene. docs/lessons.md defines each name."""

from collections.abc import Callable
from enum import StrEnum
from typing import SupportsFloat

import numpy as np

from engine.core.errors import InputError
from engine.core.schema import suggest_choice
from engine.models.rbm.distribution import (
    MAX_ENUMERATED_UNITS,
    ExactDistribution,
    compute_exact_distribution,
    has_exact_distribution,
)
from engine.scenes.ising.metrics import format_most_probable_states, require_number
from engine.scenes.rbm.edits.inputs import SwitchMode
from engine.scenes.rbm.simulation import RBMSimulation
from engine.scenes.rbm.state import RBMMode

_ERROR_IMAGE_COUNT = 50
_MIN_COMPLETION_FRAMES = 5  # the mean of fewer samples is mostly noise


def parse_mode[Mode: StrEnum](mode_type: type[Mode], value: float | str) -> Mode:
    """Return the member of `mode_type` that the `activity` key of a `set` table names."""
    name = str(value)
    choices = [mode.value for mode in mode_type]
    if name not in choices:
        raise InputError(f"activity: {name!r} is unknown; {suggest_choice(name, choices)}")
    return mode_type(name)


def finalize_clone(clone: RBMSimulation, source: RBMSimulation) -> None:
    """Share the immutable training set with `source`. Resume training, which loading an archive does not."""
    clone.share_data_from(source)
    if source.is_learning:
        clone.start_training()


def _count_active_hidden_units(simulation: RBMSimulation) -> int:
    hidden_means = simulation.rbm.compute_hidden_means(simulation.canvas[np.newaxis])
    return int((hidden_means > 0.5).sum())


def _compute_reconstruction_error(simulation: RBMSimulation) -> float | None:
    """Return the mean squared error on the first images of the training set."""
    if len(simulation.training_set) == 0:
        return None
    images = simulation.training_set.images[:_ERROR_IMAGE_COUNT]
    return float(np.mean((simulation.rbm.reconstruct(images) - images) ** 2))


def _compute_completion_correlation(simulation: RBMSimulation) -> float | None:
    """Return Pearson's r between the completion and the canvas, over the unknown pixels."""
    if simulation.mode != RBMMode.COMPLETE or simulation.completion.frame_count < _MIN_COMPLETION_FRAMES:
        return None
    unknown_mask = ~simulation.known_mask
    estimated = simulation.completion.estimate_mean()[0][unknown_mask]
    actual = simulation.canvas[unknown_mask]
    if estimated.size == 0 or estimated.std() == 0 or actual.std() == 0:
        return None
    return np.corrcoef(estimated, actual)[0, 1]


def _compute_distribution(simulation: RBMSimulation) -> ExactDistribution | None:
    rbm = simulation.rbm
    if rbm.visible_count > MAX_ENUMERATED_UNITS or not has_exact_distribution(rbm):
        return None
    expert_count = simulation.view.expert_count
    if expert_count is None:
        expert_count = rbm.hidden_count
    return compute_exact_distribution(
        rbm, simulation.convention.vartype, simulation.temperature, expert_count
    )


def _find_most_probable_images(simulation: RBMSimulation) -> str | None:
    distribution = _compute_distribution(simulation)
    if distribution is None:
        return None
    return format_most_probable_states(distribution.probabilities, lambda rank: distribution.images[rank])


def _compute_top_probability(simulation: RBMSimulation) -> float | None:
    distribution = _compute_distribution(simulation)
    return None if distribution is None else distribution.probabilities[0]


def _compute_entropy(simulation: RBMSimulation) -> float | None:
    distribution = _compute_distribution(simulation)
    return None if distribution is None else distribution.entropy


def _set_temperature(simulation: RBMSimulation, value: float | str) -> None:
    simulation.temperature = require_number("temperature", value)


def _set_mode(simulation: RBMSimulation, value: float | str) -> None:
    SwitchMode(parse_mode(RBMMode, value)).apply(simulation)


METRICS: dict[str, Callable[[RBMSimulation], SupportsFloat | str | None]] = {
    "pictures": lambda simulation: len(simulation.training_set),
    "labels": lambda simulation: len(simulation.training_set.classes),
    "training": lambda simulation: simulation.is_learning,
    "temperature": lambda simulation: simulation.temperature,
    "activity": lambda simulation: simulation.mode,
    "hidden": lambda simulation: simulation.rbm.hidden_count,
    "epochs": lambda simulation: simulation.training_run.progress.epochs,
    "trained": lambda simulation: simulation.training_run.progress.update_count > 0,
    "weights": lambda simulation: simulation.rbm.visible_count * simulation.rbm.hidden_count,
    "active": _count_active_hidden_units,
    "error": _compute_reconstruction_error,
    "unknown": lambda simulation: 1 - simulation.known_mask.mean(),
    "match": _compute_completion_correlation,
    "likeliest": _find_most_probable_images,
    "top_probability": _compute_top_probability,
    "entropy": _compute_entropy,
}
SETTERS = {"temperature": _set_temperature, "activity": _set_mode}
