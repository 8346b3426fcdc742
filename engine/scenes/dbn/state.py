"""The data of a deep network scene, and the inference results that are derived from it."""

import copy
from contextlib import suppress
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import DivergenceError
from engine.core.tasks import Task
from engine.io.datasets.dataset import ImageDataset
from engine.models.dbn.few_shot import NearestCentroidClassifier
from engine.models.dbn.inference import InferenceResult, create_result_from_sampler, run_inference
from engine.models.dbn.inputs import DBNMode, InputState
from engine.models.dbn.model_set import DeepModelSet, ModelVariant
from engine.models.dbn.normalization import StrokeNormalizer
from engine.models.dbn.sampling import BeliefNetSampler
from engine.models.dbn.settings import FineTuningSettings
from engine.models.dbn.training_run import DBNTrainingRun
from engine.models.rbm.settings import TrainingSettings
from engine.runtime.edits import Setting


class InitialState(NamedTuple):
    """What Reset restores."""

    training_run: DBNTrainingRun
    input_state: InputState


class _CanvasCache(NamedTuple):
    canvas: NDArray[np.float32]
    normalizer: StrokeNormalizer | None
    image: NDArray[np.float32]


class _ClassifierCache(NamedTuple):
    inputs: tuple[DeepModelSet, ImageDataset, ModelVariant]
    classifier: NearestCentroidClassifier


class DBNState:
    """A set of deep models, their training set and their input.

    Call `reset_inference` after replacing the models, `input_state` or `support_set`.

    Attributes:
        support_set: The examples that the user has labeled for few-shot classification.
        sampler: None unless the mode is GENERATE and the stack has a layer.
        imputed_image: The current estimate of the unknown pixels in RECONSTRUCT mode, shape (height, width).
        imputation_count: The number of iterations that produced `imputed_image`.
        training_task: The active `training_run.train(...)`, if any.
        training_progress: The latest value that it yielded, from 0 to 1.
    """

    settings: Setting[DBNState, TrainingSettings] = Setting()
    fine_tuning: Setting[DBNState, FineTuningSettings] = Setting()

    thread_count = 1
    initial_state: InitialState
    imputed_image: NDArray[np.float32]
    imputation_count: int

    def __init__(self, models: DeepModelSet, training_set: ImageDataset, seed: int) -> None:
        self.training_run = DBNTrainingRun(models.with_column_names_from(training_set))
        self.training_set = training_set
        self.support_set = ImageDataset.create_empty(models.shape)
        self.input_state = InputState.create_blank(models.shape)
        self.settings = TrainingSettings()
        self.fine_tuning = FineTuningSettings()
        self.frame_count = 0
        self.sampler: BeliefNetSampler | None = None
        self.training_task: Task[None] | None = None
        self.training_progress = 0.0
        self._seed = seed
        self._inference: InferenceResult | None = None
        self._canvas_cache: _CanvasCache | None = None
        self._classifier_cache: _ClassifierCache | None = None
        self.mark_initial_state()
        self.reset_inference()

    @property
    def models(self) -> DeepModelSet:
        return self.training_run.models

    @property
    def seed(self) -> int:
        return self._seed

    @seed.setter
    def seed(self, seed: int) -> None:
        self._seed = seed
        self.sampler = None
        self.reset_inference()

    @property
    def is_learning(self) -> bool:
        return self.training_task is not None

    @property
    def variant(self) -> ModelVariant:
        """The variant that the current mode uses."""
        return self.input_state.get_variant(self.models)

    @property
    def unsupervised_variant(self) -> ModelVariant:
        """`variant` if it was trained without labels, and otherwise the best one that was."""
        if self.variant in (ModelVariant.STACK, ModelVariant.AUTOENCODER):
            return self.variant
        return self.models.unsupervised_variant

    @property
    def validation_count(self) -> int:
        """The number of images held out of training, or 0 if the models were trained on other images."""
        return self.training_run.validation_count if self.training_run.is_trained_on(self.training_set) else 0

    @property
    def canvas_image(self) -> NDArray[np.float32]:
        """The canvas at the models' resolution, before corruption. It is cached, because normalizing is slow."""
        input_state = self.input_state
        normalizer = self.models.normalizer if input_state.uses_normalizer else None
        cache = self._canvas_cache
        if cache is None or cache.canvas is not input_state.canvas or cache.normalizer != normalizer:
            cache = _CanvasCache(input_state.canvas, normalizer, input_state.resample_canvas(self.models))
            self._canvas_cache = cache
        return cache.image

    @property
    def inference(self) -> InferenceResult:
        if self._inference is None:
            self._inference = self._run_inference()
        return self._inference

    @property
    def predicted_class(self) -> str:
        """The most probable class, or "" if there are no class probabilities."""
        inference = self.inference
        if inference.probabilities is None:
            return ""
        return inference.classes[int(inference.probabilities.argmax())]

    def mark_initial_state(self) -> None:
        """Make the current models and input the ones that Reset restores."""
        self.initial_state = InitialState(self.training_run.copy(), self.input_state)

    def share_data_from(self, source: DBNState) -> None:
        """In a state restored from the archive of `source`, use its immutable images and models to save memory."""
        self.training_set = source.training_set
        for training_run in (self.training_run, self.initial_state.training_run):
            training_run.trained_on = source.training_run.trained_on
            if source.training_run.active_phase is None:  # otherwise the archive has newer weights
                training_run.models = source.models
        self.reset_inference()

    def create_checkpoint(self) -> Self:
        """Return a state to save, which includes the updates since the last check. This state is unchanged."""
        checkpoint = copy.copy(self)
        checkpoint.training_run = self.training_run.create_checkpoint()
        if checkpoint.models is not self.models:
            checkpoint.sampler = None
            checkpoint.on_models_trained(self.models)
        return checkpoint

    def start_training(self) -> None:
        """Start or resume the remaining schedule. Raise InputError if it does not fit the training set."""
        self.training_run.validate_schedule(self.training_set)
        if self.training_run.schedule:
            self.training_task = self.training_run.train(
                self.training_set,
                self.settings,
                self.fine_tuning,
                self.seed,
                self.thread_count,
                is_interactive=True,
            )

    def stop_training(self) -> None:
        if self.training_task:
            self.training_task = None
            with suppress(DivergenceError):  # the run stops nevertheless
                self.training_run.stop()
            self.reset_inference()

    def on_models_trained(self, previous_models: DeepModelSet) -> None:
        self.input_state = self.input_state.adapt_to(self.models, previous_models)
        self.reset_inference()

    def reset_inference(self) -> None:
        """Discard the inference result, restart imputation, and update the sampler's model and clamps."""
        self.invalidate_inference()
        self.imputed_image = self.models.mean_image
        self.imputation_count = 0
        if self.input_state.mode is not DBNMode.GENERATE or not self.models.stack:
            self.sampler = None
            return
        belief_net = self.models.get_generative_model(self.variant)
        if self.sampler is None or self.sampler.belief_net is not belief_net:
            self.sampler = BeliefNetSampler(belief_net, self.seed)
        self.sampler.set_clamps(self.input_state.clamped_label, self.input_state.clamps)

    def invalidate_inference(self) -> None:
        """Call it after advancing `sampler` or `imputed_image`."""
        self._inference = None

    def _run_inference(self) -> InferenceResult:
        input_image, known_mask = self.input_state.corrupt_image(self.canvas_image, self.seed)
        if self.sampler:
            return create_result_from_sampler(
                self.sampler, self.models.classes.get(self.variant, ()), input_image, known_mask
            )
        return run_inference(
            self.models,
            self.input_state,
            input_image,
            known_mask,
            self.imputed_image,
            self._get_few_shot_classifier(),
        )

    def _get_few_shot_classifier(self) -> NearestCentroidClassifier | None:
        if (
            self.input_state.mode is not DBNMode.CLASSIFY
            or not len(self.support_set)
            or not self.models.stack
        ):
            return None
        inputs = self.models, self.support_set, self.unsupervised_variant
        if self._classifier_cache is None or self._classifier_cache.inputs != inputs:
            classifier = self.models.fit_few_shot_classifier(self.support_set, self.unsupervised_variant)
            self._classifier_cache = _ClassifierCache(inputs, classifier)
        return self._classifier_cache.classifier
