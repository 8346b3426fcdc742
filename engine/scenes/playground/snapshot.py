"""What the window draws of the playground scene."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.models.playground.problem import ClassificationProblem
from engine.models.playground.settings import PlaygroundSettings
from engine.models.playground.training_run import StopReason
from engine.models.playground.update_trace import UpdateTrace, trace_next_update
from engine.scenes.playground.evaluation import Evaluation, UnitIndex
from engine.scenes.playground.loss_surface import LossSurfaceImage
from engine.scenes.playground.state import PlaygroundState


class PlaygroundView(NamedTuple):
    """What the window requests.

    Attributes:
        selected_unit: The unit whose activations replace the predictions on the map.
        loss_surface_size: The loss surface's (width, height) in pixels, or None while its panel is closed.
    """

    selected_unit: UnitIndex | None = None
    loss_surface_size: tuple[int, int] | None = None


@dataclass(frozen=True)
class PlaygroundSnapshot:
    """An immutable view of a `PlaygroundState`.

    Attributes:
        update_index: The position of the next update in the sequence of mini-batches.
        curve: Rows of (epoch, *Scores).
        previous_curve: The same, for the preceding training run.
        best_epoch: The epoch with the lowest test loss.
        trace: The next update, in slow motion.
    """

    settings: PlaygroundSettings
    problem: ClassificationProblem
    evaluation: Evaluation
    epoch: int
    update_index: int
    curve: NDArray[np.float64]
    previous_curve: NDArray[np.float64]
    best_epoch: int | None
    stop_reason: StopReason | None
    is_slow_motion: bool
    trace: UpdateTrace | None
    loss_surface: LossSurfaceImage | None


def create_snapshot(
    state: PlaygroundState, evaluation: Evaluation, loss_surface: LossSurfaceImage | None
) -> PlaygroundSnapshot:
    run = state.training_run
    can_train = run.problem.has_training_examples
    return PlaygroundSnapshot(
        settings=run.settings,
        problem=run.problem,
        evaluation=evaluation,
        epoch=run.epoch,
        update_index=run.update_index,
        curve=run.curve.points,
        previous_curve=run.previous_curve,
        best_epoch=run.best_checkpoint.epoch if run.best_checkpoint else None,
        stop_reason=run.stop_reason if can_train else StopReason.NO_DATA,
        is_slow_motion=state.is_slow_motion,
        trace=trace_next_update(run, state.phase) if state.is_slow_motion and can_train else None,
        loss_surface=loss_surface,
    )
