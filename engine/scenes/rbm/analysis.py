"""Results that the RBM's panels show. Each is computed only on request, and none changes the scene."""

import time
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError
from engine.core.tasks import BackgroundTask, Task
from engine.io.datasets.dataset import ImageDataset
from engine.models.rbm.conventions import RBMParameters, get_parameters
from engine.models.rbm.distribution import (
    ExactDistribution,
    compute_exact_distribution,
    has_exact_distribution,
)
from engine.models.rbm.hyperparameters import ResolvedHyperparameters, resolve_hyperparameters
from engine.models.rbm.likelihood import LogZEstimate, compute_log_likelihoods, estimate_log_z
from engine.models.rbm.model import RBMModel
from engine.models.rbm.sampler import RBMSampler
from engine.models.rbm.settings import TrainingSettings
from engine.scenes.rbm.state import RBMState

_SAMPLE_GRID_SIZE = 16
_PARAMETER_REFRESH_SECONDS = 0.2  # per million weights, during training
_SLICE_SECONDS = 0.008

# The window's likelihood estimate is cheaper than the command's.
_AIS_RUN_COUNT = 64
_AIS_STEP_COUNT = 4000
_MAX_EXACT_TERMS = 1 << 28
_LIKELIHOOD_SAMPLE_SIZE = 1000


@dataclass(frozen=True)
class LikelihoodEstimate:
    """Mean log-likelihoods per image, in nats. `validation` is None if no images were held out."""

    log_z: LogZEstimate
    training: float
    validation: float | None


class AnalysisCache:
    """The cached results for one model of an `RBMState`.

    Attributes:
        likelihood: The running or finished estimate, if one has been requested for the current weights.
    """

    def __init__(self) -> None:
        self.likelihood: BackgroundTask[LikelihoodEstimate] | None = None
        self._grid_sampler: RBMSampler | None = None
        self._parameters: RBMParameters | None = None
        self._parameters_time = 0.0
        self._parameters_are_stale = True
        self._distribution: ExactDistribution | None = None
        self._distribution_expert_count: int | None = None
        self._hyperparameters: ResolvedHyperparameters | None = None
        self._hyperparameter_inputs: tuple[ImageDataset, TrainingSettings, RBMModel | None] | None = None

    def invalidate(self) -> None:
        """Discard the results that depend on the weights or the training set."""
        self._parameters_are_stale = True
        self._distribution = None
        self.likelihood = None

    def advance_sample_grid(self, state: RBMState) -> None:
        if self._grid_sampler is None:
            self._grid_sampler = RBMSampler(state.rbm, state.seed + 1, _SAMPLE_GRID_SIZE)
        self._grid_sampler.clamp_hidden(state.hidden_clamps)
        self._grid_sampler.advance(state.temperature, state.use_standard_gibbs)

    def get_sample_grid(self) -> NDArray[np.float32] | None:
        """Return one image from each of several independent chains, or None if they have not been advanced."""
        return self._grid_sampler.get_images() if self._grid_sampler else None

    def start_likelihood_estimate(self, state: RBMState) -> None:
        if not len(state.training_set):
            raise InputError("The likelihood is measured on the training set, which is empty.")
        hyperparameters = state.training_run.hyperparameters
        validation_count = 0
        if hyperparameters and not state.trains_from_scratch:
            validation_count = hyperparameters.validation_count
        task = _estimate_likelihood(state.rbm, state.training_set, validation_count, state.seed)
        self.likelihood = BackgroundTask(task)

    def run_background_slice(self) -> bool:
        """Continue the likelihood estimate. Return whether there was any work to do."""
        return self.likelihood is not None and self.likelihood.run_slice(_SLICE_SECONDS)

    def get_parameters(self, state: RBMState) -> RBMParameters:
        """Return a copy of the parameters in the state's convention. During training it may be slightly out of date."""
        now = time.perf_counter()
        refresh_seconds = 0.0
        if state.is_learning:
            refresh_seconds = _PARAMETER_REFRESH_SECONDS * max(1, state.rbm.padded_weight_count / 1e6)
        is_refresh_due = self._parameters_are_stale and now - self._parameters_time >= refresh_seconds
        if self._parameters is None or is_refresh_due:
            self._parameters = get_parameters(state.rbm, state.convention.vartype)
            self._parameters_time = now
            self._parameters_are_stale = False
        return self._parameters

    def get_next_hyperparameters(self, state: RBMState) -> ResolvedHyperparameters | None:
        """Return the hyperparameters that Train would use now, or None if it would fail."""
        inputs = state.training_set, state.settings, None if state.trains_from_scratch else state.rbm
        if inputs != self._hyperparameter_inputs:
            self._hyperparameter_inputs = inputs
            try:
                self._hyperparameters = resolve_hyperparameters(*inputs)
            except InputError:
                self._hyperparameters = None
        return self._hyperparameters

    def get_distribution(self, state: RBMState, expert_count: int | None) -> ExactDistribution | None:
        """Return the distribution of the first `expert_count` hidden units, if it is requested and feasible."""
        if expert_count is None or not has_exact_distribution(state.rbm):
            return None
        if self._distribution is None or self._distribution_expert_count != expert_count:
            self._distribution = compute_exact_distribution(
                state.rbm, state.convention.vartype, state.temperature, expert_count
            )
            self._distribution_expert_count = expert_count
        return self._distribution


def _estimate_likelihood(
    rbm: RBMModel, training_set: ImageDataset, validation_count: int, seed: int
) -> Task[LikelihoodEstimate]:
    log_z = yield from estimate_log_z(rbm, seed, _AIS_RUN_COUNT, _AIS_STEP_COUNT, _MAX_EXACT_TERMS)

    def compute_mean(indices: NDArray[np.int64]) -> float:
        images = training_set.images[indices[:_LIKELIHOOD_SAMPLE_SIZE]]
        return float(compute_log_likelihoods(rbm, images, log_z.value, seed=0).mean())

    validation_indices, train_indices = training_set.split_indices(validation_count)
    return LikelihoodEstimate(
        log_z,
        training=compute_mean(train_indices) if len(train_indices) else 0.0,
        validation=compute_mean(validation_indices) if len(validation_indices) else None,
    )
