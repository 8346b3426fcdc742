"""The immutable copy of an RBM scene that the window draws."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.io.datasets.dataset import ImageDataset
from engine.models.rbm.completion import CompletionSampler
from engine.models.rbm.conventions import ParameterConvention, RBMParameters
from engine.models.rbm.diagnostics import TrainingDiagnostics
from engine.models.rbm.distribution import ExactDistribution, has_exact_distribution
from engine.models.rbm.hyperparameters import ResolvedHyperparameters
from engine.models.rbm.settings import TrainingSettings
from engine.models.rbm.trainer import TrainingProgress
from engine.models.rbm.update_breakdown import UpdateBreakdown
from engine.scenes.rbm.analysis import AnalysisCache, LikelihoodEstimate
from engine.scenes.rbm.state import RBMMode, RBMState

_COMPLETION_SAMPLE_COUNT = 8


@dataclass(frozen=True)
class RBMView:
    """The optional results that the window is showing.

    Attributes:
        expert_count: The number of hidden units whose exact distribution to compute, or None for no distribution.
    """

    show_sample_grid: bool = False
    expert_count: int | None = None


@dataclass(frozen=True, eq=False)
class CompletionResult:
    mean: NDArray[np.float32]  # (height, width)
    std: NDArray[np.float32]  # (height, width)
    samples: NDArray[np.float32]  # (sample_count, height, width)


@dataclass(frozen=True, eq=False)
class TrainingStatus:
    """The attributes of `RBMTrainingRun` that the window shows.

    Attributes:
        hyperparameters: Those of the active run or else of the next one; None if training cannot start.
        likelihood_progress: From 0 to 1, or None if no estimate has been requested.
    """

    is_running: bool
    trains_from_scratch: bool
    is_unfinished: bool
    hyperparameters: ResolvedHyperparameters | None
    progress: TrainingProgress
    elapsed_seconds: float
    curve: NDArray[np.float64]
    previous_curves: tuple[NDArray[np.float64], ...]
    setting_changes: tuple[tuple[float, str], ...]
    diagnostics: TrainingDiagnostics | None
    update_breakdown: UpdateBreakdown | None
    likelihood: LikelihoodEstimate | None
    likelihood_progress: float | None


@dataclass(frozen=True, eq=False)
class RBMSnapshot:
    """The attributes of `RBMState`, and the first chain of the current mode.

    Attributes:
        visible_states: In pixel intensities, shape (height, width), as is `visible_means`.
        hidden_states: Shape (hidden_count,), as are the other hidden arrays.
        parameters: In `convention`. It is the same object until the parameters change.
        completion: In COMPLETE mode.
        sample_grid: If the view asks for it, shape (chain_count, height, width).
        distribution: If the view asks for it and `has_exact_distribution`.
    """

    mode: RBMMode
    frame_count: int
    temperature: float
    use_standard_gibbs: bool
    uses_adaptation: bool
    denoise: bool
    visible_std: float
    column_names: tuple[str, ...]
    canvas: NDArray[np.float32]
    known_mask: NDArray[np.bool_]
    visible_states: NDArray[np.float32]
    visible_means: NDArray[np.float32]
    hidden_states: NDArray[np.bool_]
    hidden_probabilities: NDArray[np.float32]
    hidden_preactivations: NDArray[np.float32]
    hidden_clamps: NDArray[np.int8]
    parameters: RBMParameters
    convention: ParameterConvention
    training_set: ImageDataset
    settings: TrainingSettings
    training: TrainingStatus
    completion: CompletionResult | None
    sample_grid: NDArray[np.float32] | None
    has_exact_distribution: bool
    distribution: ExactDistribution | None


def create_snapshot(state: RBMState, view: RBMView, analysis: AnalysisCache) -> RBMSnapshot:
    rbm = state.rbm
    chains = state.active_chains
    return RBMSnapshot(
        mode=state.mode,
        frame_count=state.frame_count,
        temperature=state.temperature,
        use_standard_gibbs=state.use_standard_gibbs,
        uses_adaptation=state.sampler.uses_adaptation(state.use_standard_gibbs),
        denoise=state.denoise,
        visible_std=rbm.visible_std,
        column_names=rbm.column_names,
        canvas=state.canvas,
        known_mask=state.known_mask,
        visible_states=rbm.to_images(chains.visible.states)[0],
        visible_means=rbm.to_images(chains.visible.means)[0],
        hidden_states=chains.hidden.states[0, : rbm.hidden_count] > 0,
        hidden_probabilities=chains.hidden.means[0, : rbm.hidden_count].copy(),
        hidden_preactivations=chains.hidden.preactivations[0, : rbm.hidden_count].copy(),
        hidden_clamps=state.hidden_clamps,
        parameters=analysis.get_parameters(state),
        convention=state.convention,
        training_set=state.training_set,
        settings=state.settings,
        training=_create_training_status(state, analysis),
        completion=_create_completion_result(state.completion) if state.mode is RBMMode.COMPLETE else None,
        sample_grid=analysis.get_sample_grid() if view.show_sample_grid else None,
        has_exact_distribution=has_exact_distribution(rbm),
        distribution=analysis.get_distribution(state, view.expert_count),
    )


def _create_completion_result(sampler: CompletionSampler) -> CompletionResult:
    return CompletionResult(
        mean=sampler.estimate_mean()[0],
        std=sampler.estimate_std()[0],
        samples=sampler.get_samples()[0, :_COMPLETION_SAMPLE_COUNT],
    )


def _create_training_status(state: RBMState, analysis: AnalysisCache) -> TrainingStatus:
    training_run = state.training_run
    likelihood = analysis.likelihood
    return TrainingStatus(
        is_running=state.is_learning,
        trains_from_scratch=state.trains_from_scratch,
        is_unfinished=training_run.is_unfinished,
        hyperparameters=training_run.hyperparameters
        if state.is_learning
        else analysis.get_next_hyperparameters(state),
        progress=training_run.progress,
        elapsed_seconds=training_run.elapsed_seconds,
        curve=training_run.curve.points,
        previous_curves=training_run.previous_curves,
        setting_changes=training_run.setting_changes,
        diagnostics=training_run.diagnostics,
        update_breakdown=training_run.update_breakdown,
        likelihood=likelihood.result if likelihood else None,
        likelihood_progress=likelihood.progress if likelihood else None,
    )
