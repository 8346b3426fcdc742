"""The data of an RBM scene, and the samplers that are derived from it."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.core.schema import validate_number
from engine.io.datasets.dataset import ImageDataset
from engine.models.rbm.chains import UNCLAMPED, GibbsChains
from engine.models.rbm.completion import CompletionSampler
from engine.models.rbm.conventions import ParameterConvention
from engine.models.rbm.model import RBMModel
from engine.models.rbm.sampler import RBMSampler
from engine.models.rbm.settings import TrainingSettings
from engine.models.rbm.training_run import RBMTrainingRun
from engine.runtime.edits import Setting

DEFAULT_HIDDEN_COUNT = 64
MIN_TEMPERATURE = 0.01


class RBMMode(StrEnum):
    DRAW = "draw"  # the visible layer is clamped to the canvas
    GENERATE = "dream"  # both layers are sampled
    COMPLETE = "complete"  # only the known pixels are clamped


class InitialState(NamedTuple):
    """What Reset restores."""

    training_run: RBMTrainingRun
    convention: ParameterConvention


def _validate_temperature(_state: RBMState, temperature: float) -> float:
    return validate_number(temperature, "The temperature", minimum=MIN_TEMPERATURE)


def _apply_to_active_training(state: RBMState, settings: TrainingSettings) -> TrainingSettings:
    """Restart any active training under `settings`. It raises InputError if they do not fit the training set."""
    if state.is_learning:
        state.training_run.start(state.training_set, settings, state.seed)
    return settings


class RBMState:
    """An RBM, its training set and its input.

    The three input arrays are replaced and never modified, so that snapshots and edits can share them. Call
    `on_input_changed` after replacing one.

    Attributes:
        canvas: The input image, shape (height, width).
        known_mask: The pixels of `canvas` that COMPLETE mode conditions on.
        hidden_clamps: 0, 1 or UNCLAMPED for each hidden unit.
        denoise: In COMPLETE mode, treat the known pixels as noisy.
        use_standard_gibbs: In GENERATE mode, sample without bias adaptation.
        sampler: Runs in GENERATE mode.
        clamped_chain: Runs in DRAW mode.
    """

    temperature: Setting[RBMState, float] = Setting(
        validate=_validate_temperature, on_change=lambda state: state.on_weights_changed()
    )
    settings: Setting[RBMState, TrainingSettings] = Setting(validate=_apply_to_active_training)
    use_standard_gibbs: Setting[RBMState, bool] = Setting()

    initial_state: InitialState
    sampler: RBMSampler
    clamped_chain: GibbsChains

    def __init__(self, rbm: RBMModel, training_set: ImageDataset, seed: int) -> None:
        self.training_run = RBMTrainingRun(rbm)
        self.training_set = training_set
        self.convention = ParameterConvention()
        self.settings = TrainingSettings()
        self.canvas: NDArray[np.float32] = np.zeros(rbm.shape, np.float32)
        self.known_mask: NDArray[np.bool_] = np.ones(rbm.shape, np.bool_)
        self.hidden_clamps: NDArray[np.int8] = np.full(rbm.hidden_count, UNCLAMPED, np.int8)
        self.mode = RBMMode.DRAW
        self.denoise = False
        self.use_standard_gibbs = False
        self.temperature = 1.0
        self.frame_count = 0
        self._seed = seed
        self._completion: CompletionSampler | None = None
        self.mark_initial_state()
        self.reset_samplers()

    @property
    def rbm(self) -> RBMModel:
        return self.training_run.rbm

    @property
    def seed(self) -> int:
        return self._seed

    @seed.setter
    def seed(self, seed: int) -> None:
        self._seed = seed
        self.reset_samplers()

    @property
    def is_learning(self) -> bool:
        return self.training_run.trainer is not None

    @property
    def trains_from_scratch(self) -> bool:
        """Whether Train initializes a new model: this one is blank, or was trained on other images or sizes."""
        training_run = self.training_run
        if not training_run.progress.update_count:
            return training_run.is_blank
        matches_size = self.settings.hidden_count in (None, self.rbm.hidden_count)
        matches_type = self.settings.visible_type in (None, self.rbm.visible_type)
        return not (matches_size and matches_type and training_run.is_trained_on(self.training_set))

    @property
    def completion(self) -> CompletionSampler:
        """Runs in COMPLETE mode. It is created on first use, because every change of input discards it."""
        if self._completion is None:
            self._completion = CompletionSampler(
                self.rbm, self.canvas[None], self.known_mask, self.seed, self.denoise
            )
            self._completion.chains.clamp_hidden(self.hidden_clamps)
        return self._completion

    @property
    def active_chains(self) -> GibbsChains:
        """The chains of the current mode. The window shows the first."""
        match self.mode:
            case RBMMode.DRAW:
                return self.clamped_chain
            case RBMMode.GENERATE:
                return self.sampler.display_chains
            case RBMMode.COMPLETE:
                return self.completion.chains

    def mark_initial_state(self) -> None:
        """Make the current model the one that Reset restores."""
        self.initial_state = InitialState(self.training_run.copy(), self.convention)

    def share_data_from(self, source: RBMState) -> None:
        """In a state restored from the archive of `source`, use its immutable training set to save memory."""
        self.training_set = source.training_set
        self.training_run.trained_on = source.training_run.trained_on
        self.initial_state.training_run.trained_on = source.training_run.trained_on

    def start_training(self) -> None:
        self.training_run.start(self.training_set, self.settings, self.seed)

    def stop_training(self) -> None:
        if self.is_learning:
            self.training_run.stop()
            self.reset_samplers()  # so that later frames do not depend on the timing of the training slices

    def reset_samplers(self) -> None:
        """Restart all chains from the seed. Call it after replacing the model."""
        rbm = self.rbm
        if self.canvas.shape != rbm.shape:
            self.canvas = np.zeros(rbm.shape, np.float32)
            self.known_mask = np.ones(rbm.shape, np.bool_)
        if len(self.hidden_clamps) != rbm.hidden_count:
            self.hidden_clamps = np.full(rbm.hidden_count, UNCLAMPED, np.int8)
        self.sampler = RBMSampler(rbm, self.seed)
        self.clamped_chain = GibbsChains(rbm, chain_count=1, seed=self.seed)
        self.on_input_changed()

    def on_input_changed(self) -> None:
        self._completion = None
        self.clamped_chain.initialize_visible(self.canvas.ravel(), clamped=True)
        self.clamped_chain.clamp_hidden(self.hidden_clamps)
        self.sampler.clamp_hidden(self.hidden_clamps)
        if self.mode is RBMMode.DRAW and not self.training_run.is_blank:
            self.clamped_chain.run(1, self.temperature)  # so that the hidden layer responds while paused

    def on_weights_changed(self) -> None:
        """Call it after changing the model's parameters in place."""
        self.invalidate_analysis()
        if self._completion:
            self._completion.reset_mean()

    def invalidate_analysis(self) -> None:
        """Override it to discard results that were computed from the weights or the training set."""
