"""How lessons read, set and clone a deep belief net scene. docs/lessons.md defines each name."""

from collections.abc import Callable
from typing import SupportsFloat

from engine.core.schema import validate_model
from engine.models.dbn.inputs import DBNMode
from engine.models.dbn.settings import FineTuningSettings
from engine.scenes.dbn.edits.inputs import UpdateInput
from engine.scenes.dbn.state import DBNState
from engine.scenes.rbm.metrics import parse_mode

_MAX_COMPARED_IMAGES = 2000  # bounds the cost of each read of `own_drawing`


def finalize_clone(clone: DBNState, source: DBNState) -> None:
    """Share the immutable training set and models with `source`. Resume training, which loading an archive does not."""
    clone.share_data_from(source)
    if source.is_learning:
        clone.start_training()


def _get_code_size(state: DBNState) -> int:
    """Return the size of the top layer, or of the input if there are no layers."""
    layer_sizes = state.models.networks[state.variant].layer_sizes
    return layer_sizes[-1] if layer_sizes else state.models.mean_image.size


def _get_top_class_probability(state: DBNState) -> float | None:
    probabilities = state.inference.probabilities
    return None if probabilities is None else float(probabilities.max())


def _is_original_drawing(state: DBNState) -> bool:
    """Return whether the canvas is neither blank nor a copy of a training image."""
    canvas = state.input_state.canvas
    if not canvas.any():
        return False
    scale = len(canvas) // state.models.shape[0]
    images = state.training_set.images[:_MAX_COMPARED_IMAGES]
    return not (images == canvas[::scale, ::scale]).all(axis=(1, 2)).any()


def _compute_anomaly_quantile(state: DBNState) -> float | None:
    """Return the fraction of the reference images whose anomaly score is below the input's."""
    score = state.inference.anomaly_score
    reference_scores = state.models.reference_scores.get(state.variant)
    if score is None or reference_scores is None:
        return None
    return (reference_scores < score).mean()


def _set_mode(state: DBNState, value: float | str) -> None:
    UpdateInput(mode=parse_mode(DBNMode, value)).apply(state)


def _set_fine_tuning_epochs(state: DBNState, value: float | str) -> None:
    table = state.fine_tuning.model_dump() | {"tuning_epochs": value}
    state.fine_tuning = validate_model(FineTuningSettings, table)


METRICS: dict[str, Callable[[DBNState], SupportsFloat | str | None]] = {
    "pictures": lambda state: len(state.training_set),
    "labels": lambda state: len(state.training_set.classes),
    "training": lambda state: state.is_learning,
    "answer": lambda state: state.predicted_class,
    "activity": lambda state: state.input_state.mode,
    "net": lambda state: state.variant,
    "noise": lambda state: state.input_state.noise,
    "occlusion": lambda state: state.input_state.occlusion,
    "strangeness": lambda state: state.inference.anomaly_score,
    "layers": lambda state: len(state.models.stack),
    "code_size": _get_code_size,
    "label": lambda state: state.models.get_label_name(state.input_state.clamped_label),
    "confidence": _get_top_class_probability,
    "names": lambda state: len(state.support_set),
    "ink": lambda state: state.input_state.canvas.mean(),
    "own_drawing": _is_original_drawing,
    "stranger_than": _compute_anomaly_quantile,
}
SETTERS = {"activity": _set_mode, "tuning_epochs": _set_fine_tuning_epochs}
