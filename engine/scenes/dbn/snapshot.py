"""The immutable copy of a deep network scene that the window draws."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.io.datasets.dataset import ImageDataset
from engine.models.dbn.few_shot import find_nearest_codes
from engine.models.dbn.inference import InferenceResult
from engine.models.dbn.inputs import InputState
from engine.models.dbn.model_set import DeepModelSet, ModelVariant
from engine.models.dbn.settings import FineTuningSettings, PhaseSpec
from engine.models.dbn.training_run import LearningCurve
from engine.models.rbm.settings import TrainingSettings
from engine.scenes.dbn.analysis import AnalysisCache, AnalysisResult, EncodedImages
from engine.scenes.dbn.state import DBNState

_NEIGHBOR_COUNT = 24


@dataclass(frozen=True)
class TrainingStatus:
    is_running: bool
    progress: float  # of the whole schedule, from 0 to 1
    phase_title: str  # "" unless a phase is active
    schedule: tuple[PhaseSpec, ...]  # the remaining phases
    curves: tuple[LearningCurve, ...]
    settings: TrainingSettings
    fine_tuning: FineTuningSettings


@dataclass(frozen=True)
class DBNSnapshot:
    """The attributes of `DBNState`, and the results for the open panel.

    Attributes:
        sampled_states: A binary sample of each of `inference.activations`.
        analysis: The result for `panel`, once it has been computed.
        code: The canvas's code, for the "map" and "related" panels.
        neighbor_indices: The training images whose codes are nearest to `code`, for the "related" panel.
    """

    models: DeepModelSet
    training_set: ImageDataset
    support_set: ImageDataset
    input_state: InputState
    variant: ModelVariant
    inference: InferenceResult
    sampled_states: list[NDArray[np.bool_] | None]
    frame_count: int
    training: TrainingStatus
    panel: str
    analysis: AnalysisResult | None
    is_analyzing: bool
    code: NDArray[np.float32] | None
    neighbor_indices: NDArray[np.intp] | None


def create_snapshot(state: DBNState, panel: str, analysis: AnalysisCache) -> DBNSnapshot:
    result = analysis.get_result(state, panel)
    code = None
    neighbor_indices = None
    # During training the result may be out of date, and so for images of another size.
    if (
        isinstance(result, EncodedImages)
        and panel != "code"
        and result.training_set.shape == state.models.shape
    ):
        code = result.network.encode(state.canvas_image[None])[0]
        if panel == "related":
            neighbor_indices = find_nearest_codes(result.codes, result.squared_norms, code, _NEIGHBOR_COUNT)
    return DBNSnapshot(
        models=state.models,
        training_set=state.training_set,
        support_set=state.support_set,
        input_state=state.input_state,
        variant=state.variant,
        inference=state.inference,
        sampled_states=_sample_states(state),
        frame_count=state.frame_count,
        training=_create_training_status(state),
        panel=panel,
        analysis=result,
        is_analyzing=analysis.is_busy,
        code=code,
        neighbor_indices=neighbor_indices,
    )


def _sample_states(state: DBNState) -> list[NDArray[np.bool_] | None]:
    rng = np.random.default_rng([state.seed, state.frame_count])
    return [
        None if probabilities is None else rng.random(len(probabilities), np.float32) < probabilities
        for probabilities in state.inference.activations
    ]


def _create_training_status(state: DBNState) -> TrainingStatus:
    training_run = state.training_run
    return TrainingStatus(
        is_running=state.is_learning,
        progress=state.training_progress,
        phase_title=training_run.active_phase.title if training_run.active_phase else "",
        schedule=training_run.schedule,
        curves=training_run.curves,
        settings=state.settings,
        fine_tuning=state.fine_tuning,
    )
