"""The playground's display names, number formats and hints."""

import numpy as np
from numpy.typing import NDArray

from engine.models.playground.problem import FEATURES, ClassificationProblem
from engine.models.playground.training_run import StopReason
from engine.models.playground.update_trace import UpdateTrace
from engine.scenes.playground.evaluation import MAX_DISPLAYED_UNITS
from engine.scenes.playground.snapshot import PlaygroundSnapshot
from gui.text import format_number

_MAX_LISTED_VALUES = 4


def list_drawn_input_names(problem: ClassificationProblem) -> list[str]:
    """Return the inputs in the diagram. For a two-dimensional problem they include the unselected features."""
    if problem.is_two_dimensional:
        return [feature.display_name for feature in FEATURES.values()]
    return problem.input_names[:MAX_DISPLAYED_UNITS]


def get_unit_name(problem: ClassificationProblem, layer_index: int, unit_index: int) -> str:
    """Return the name of a unit in the diagram, for use in a sentence."""
    if layer_index == 0:
        return list_drawn_input_names(problem)[unit_index]
    if layer_index < len(problem.layer_sizes) - 1:
        return f"neuron {unit_index + 1} of layer {layer_index}"
    if problem.layer_sizes[-1] == 1:
        return "the output"
    return f"the output for {problem.dataset.class_names[unit_index]}"


def list_unit_headers(problem: ClassificationProblem, layer_index: int) -> list[str]:
    """Return a table header for each unit of a layer."""
    if layer_index == 0:
        return problem.input_names
    if layer_index < len(problem.layer_sizes) - 1:
        return [f"neuron {index + 1}" for index in range(problem.layer_sizes[layer_index])]
    if problem.layer_sizes[-1] == 1:
        return ["output"]
    return list(problem.dataset.class_names)


def format_compact_number(value: float) -> str:
    """Format `value` in about five characters, without rounding a small value to zero."""
    if 0 < abs(value) < 0.005:
        formatted = f"{value:.0e}".replace("e-0", "e-")
    elif abs(value) < 10:
        formatted = f"{value:.2f}"
    else:
        formatted = f"{value:.0f}"
    return formatted.replace("-", "−")


def format_hint(snapshot: PlaygroundSnapshot) -> str:
    """Return the most important message about the current state, or "" to restore the scene's own hint."""
    stop_message = _describe_premature_stop(snapshot)
    if stop_message:
        return stop_message
    if snapshot.trace:
        return _describe_phase(snapshot.trace, snapshot.problem.dataset.class_names[snapshot.trace.label])
    if snapshot.stop_reason is StopReason.MAX_EPOCHS:
        return (
            f"Stopped after {snapshot.epoch:,} epochs, as asked. "
            "Play goes on; Reset returns to the same starting weights."
        )
    if snapshot.stop_reason:
        metric = "loss" if snapshot.stop_reason is StopReason.TARGET_LOSS else "accuracy"
        return f"Reached the target {metric} in {snapshot.epoch:,} epochs. Press Reset, then Slow motion, to see how."
    if snapshot.evaluation.is_overfitting and snapshot.best_epoch is not None:
        return (
            f"Overfitting: the test loss was lowest at epoch {snapshot.best_epoch:,}, "
            "and the net is now learning noise. Tick L1, L2, Dropout or Early stopping."
        )
    if not snapshot.problem.is_two_dimensional:
        return "The net sees every column. The map and the neurons' pictures are a flat slice through them."
    return ""


def _describe_premature_stop(snapshot: PlaygroundSnapshot) -> str:
    """Return why training stopped before any target was met, or "" if it did not."""
    settings = snapshot.settings
    cause = f"A rate of {format_number(settings.learning_rate)} is too high: each step overshoots the valley"
    match snapshot.stop_reason:
        case StopReason.NO_DATA:
            return "There is nothing to learn yet. Click on the map to add points, and change colour in the bar above."
        case StopReason.WEIGHTS_DIVERGED:
            return (
                f"{cause}, and the weights ran away. The last sound ones are kept. Lower it, Reset and Play."
            )
        case StopReason.LOSS_EXPLODED:
            return f"{cause}, so the loss has grown tenfold. Lower it, Reset and Play."
        case StopReason.EARLY_STOPPING:
            return (
                f"Stopped early: the test loss had not fallen for {settings.early_stopping_epochs:,} epochs, "
                f"so the net is back at its best, from epoch {snapshot.best_epoch:,}."
            )
    return ""


def _describe_phase(trace: UpdateTrace, class_name: str) -> str:
    if trace.is_update:
        averaging = f", averaged over the batch of {trace.batch_size}" if trace.batch_size > 1 else ""
        return f"Update: each weight's gradient is its input × its neuron's error{averaging}. It steps the other way."
    if trace.is_forward:
        return _describe_forward_phase(trace, class_name)
    if trace.layer_index == trace.depth:
        errors = _format_values(trace.errors[-1])
        return f"Back: the output's error is {errors}, the slope of the loss against its sum."
    return (
        f"Back: each neuron of layer {trace.layer_index} adds up weight × error from the right, "
        "times its activation's slope."
    )


def _describe_forward_phase(trace: UpdateTrace, class_name: str) -> str:
    activations = _format_values(trace.activations[trace.layer_index])
    if trace.layer_index == 0:
        return f"Forward: the ringed example, which is {class_name}, goes in as {activations}."
    if trace.layer_index == trace.depth:
        return f"Forward: the output is {activations}, and {_format_values(trace.target)} is wanted."
    return (
        f"Forward: each neuron of layer {trace.layer_index} adds up weight × value and its bias, "
        "then applies its activation."
    )


def _format_values(values: NDArray[np.float32]) -> str:
    formatted = ", ".join(format_number(round(value, 4), 3) for value in values[:_MAX_LISTED_VALUES].tolist())
    return f"{formatted} …" if len(values) > _MAX_LISTED_VALUES else formatted
