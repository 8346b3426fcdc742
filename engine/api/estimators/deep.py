"""The deep belief network and the deep autoencoder as scikit-learn estimators."""

from collections.abc import Sequence
from typing import Any, Literal, Self, override

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, ClassNamePrefixFeaturesOutMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, check_consistent_length, column_or_1d

from engine.api import inference
from engine.api.dbn_training import (
    FINE_TUNING_PHASES,
    create_dbn_simulation,
    run_dbn_training,
    update_dbn_settings,
)
from engine.api.estimators.base import Float32TransformerMixin, SceneEstimator, get_settings_parameters
from engine.api.estimators.rbm import LAYER_SETTING_KEYS
from engine.api.parameters import (
    ProgressCallback,
    RandomState,
    resolve_seed,
    resolve_thread_count,
    validate_integer,
    validate_sample_count,
    validate_time_limit,
)
from engine.api.scene_handle import SceneHandle, create_image_scene
from engine.core import limits
from engine.core.errors import InputError
from engine.core.schema import suggest_choice
from engine.core.tasks import run_to_completion
from engine.io.datasets.dataset import ImageDataset
from engine.io.labels import restore_integer_labels
from engine.models.dbn.encoder_decoder import EncoderDecoder
from engine.models.dbn.model_set import DeepModelSet, ModelVariant
from engine.models.dbn.sampling import NO_LABEL
from engine.models.dbn.settings import (
    FineTuningSettings,
    PhaseKind,
    PhaseSpec,
    create_autoencoder_schedule,
    create_belief_net_schedule,
)
from engine.models.rbm.settings import TrainingSettings
from engine.runtime.scene import Scene
from engine.scenes.dbn.simulation import DBNSimulation

_FINE_TUNING_KEYS = {
    "n_tuning_epochs": "tuning_epochs",
    "tuning_learning_rate": "tuning_rate",
    "dropout": "dropout",
    "augment": "distort",
}


class _DeepEstimator(ClassNamePrefixFeaturesOutMixin, Float32TransformerMixin, SceneEstimator[DBNSimulation]):
    """A stack of RBMs that is pretrained layer by layer, and then fine-tuned.

    A parameter that is None is chosen from the data, as by `spindream train`. Those not listed are as in `RBM`,
    and apply to pretraining.

    Args:
        hidden_layer_sizes: The number of units in each layer, from the input upward.
        dropout: The fraction of units that backpropagation drops.
        augment: Whether backpropagation sees randomly warped, occluded and noisy images.
        time_limit: Seconds for all phases together, in place of their epoch counts.
    """

    _simulation_type = DBNSimulation

    def __init__(
        self,
        hidden_layer_sizes: Sequence[int] | None = None,
        *,
        n_epochs: int | None = None,
        learning_rate: float | None = None,
        batch_size: int | None = None,
        visible_type: Literal["binary", "gaussian"] | None = None,
        n_validation: int | None = None,
        n_tuning_epochs: int | None = None,
        tuning_learning_rate: float | None = None,
        dropout: float | None = None,
        augment: bool | None = None,
        time_limit: float | None = None,
        store_images: bool = False,
        random_state: RandomState = None,
        n_jobs: int | None = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.n_epochs = n_epochs
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.visible_type = visible_type
        self.n_validation = n_validation
        self.n_tuning_epochs = n_tuning_epochs
        self.tuning_learning_rate = tuning_learning_rate
        self.dropout = dropout
        self.augment = augment
        self.time_limit = time_limit
        self.store_images = store_images
        self.random_state = random_state
        self.n_jobs = n_jobs

    def transform(self, X: ArrayLike) -> NDArray[np.float32]:
        """Compute the top layer's activations, as `spindream encode` does. The shape is (n_samples, code_size)."""
        return run_to_completion(self._network.encode_in_chunks(self._validate_images(X), self._thread_count))

    def inverse_transform(self, X: ArrayLike) -> NDArray[np.float32]:
        """Decode codes of shape (n_samples, code_size)."""
        codes = self._validate_codes(X, self._n_features_out)
        return self._from_images(self._network.decode(codes, self._thread_count))

    def impute(self, X: ArrayLike, mask: ArrayLike | None = None) -> NDArray[np.floating]:
        """Fill in missing values by iterated reconstruction. The arguments are those of `RBM.impute`."""

        def complete_group(images: inference.Images, known_mask: NDArray[np.bool_]) -> inference.Images:
            return run_to_completion(
                inference.impute_images(self._models, images, known_mask, self._thread_count)
            )

        return self._impute(X, mask, complete_group)

    @property
    def _models(self) -> DeepModelSet:
        return self._simulation.models

    @property
    def _network(self) -> EncoderDecoder:
        return self._models.networks[self._models.unsupervised_variant]

    @property
    def _n_features_out(self) -> int:
        return self._network.layer_sizes[-1]

    @property
    def _thread_count(self) -> int:
        return resolve_thread_count(self.n_jobs)

    def _validate_layer_sizes(self) -> list[int]:
        if self.hidden_layer_sizes is None:
            return []
        sizes = np.ravel(self.hidden_layer_sizes).tolist()
        return [validate_integer(size, "hidden_layer_sizes", 1, limits.MAX_HIDDEN_UNITS) for size in sizes]

    def _train(
        self, training_set: ImageDataset, schedule: list[PhaseSpec], progress_callback: ProgressCallback
    ) -> None:
        settings = self._build_settings(TrainingSettings, LAYER_SETTING_KEYS)
        fine_tuning = self._build_settings(FineTuningSettings, _FINE_TUNING_KEYS)
        time_limit = validate_time_limit(self.time_limit, self.n_epochs or self.n_tuning_epochs)
        simulation = create_dbn_simulation(training_set, schedule, resolve_seed(self.random_state))
        update_dbn_settings(simulation, settings, fine_tuning)
        run_to_completion(run_dbn_training(simulation, time_limit, self._thread_count), progress_callback)
        if not self.store_images:
            simulation.training_set = ImageDataset.create_empty(training_set.shape)
        self._handle = SceneHandle(create_image_scene(simulation, type(self).__name__), DBNSimulation)

    @override
    def _get_model_shape(self) -> tuple[int, int]:
        return self._models.shape

    @override
    def _get_model_parameters(self) -> dict[str, Any]:
        return {
            "hidden_layer_sizes": self._network.layer_sizes or None,
            **get_settings_parameters(self._simulation.settings, LAYER_SETTING_KEYS),
            **get_settings_parameters(self._simulation.fine_tuning, _FINE_TUNING_KEYS),
        }


class DeepAutoencoder(_DeepEstimator):
    """A pretrained stack of RBMs, unrolled and fine-tuned by backpropagation (Hinton and Salakhutdinov, 2006).

    The last of `hidden_layer_sizes` is the size of the linear code.
    """

    def fit(self, X: ArrayLike, y: object = None, *, progress_callback: ProgressCallback = None) -> Self:
        """Train from scratch. `y` is ignored."""
        training_set = ImageDataset(self._validate_training_images(X, copy=self.store_images))
        schedule = create_autoencoder_schedule(training_set, self._validate_layer_sizes())
        self._train(training_set, schedule, progress_callback)
        return self

    def score_samples(self, X: ArrayLike) -> NDArray[np.float32]:
        """Compute the negated score of `spindream anomalies --as-drawn`, so that outliers score lower."""
        images = self._validate_images(X)
        task = inference.score_anomalies(self._models, ModelVariant.AUTOENCODER, images, self._thread_count)
        return -run_to_completion(task)


class DeepBeliefNetwork(ClassifierMixin, _DeepEstimator):
    """A deep belief network (Hinton, Osindero and Teh, 2006), and the classifier that is fine-tuned from it.

    The other parameters are those of `DeepAutoencoder`.

    Args:
        fine_tune: "up-down" tunes the generative model, "backpropagation" tunes a classifier, and there are "both"
            and "none". The default is "both" with labels, or "backpropagation" for one layer, and "none" without.

    Attributes:
        classes_: The labels, in the order of the columns of `predict_proba`.
    """

    def __init__(
        self,
        hidden_layer_sizes: Sequence[int] | None = None,
        *,
        fine_tune: Literal["both", "up-down", "backpropagation", "none"] | None = None,
        n_epochs: int | None = None,
        learning_rate: float | None = None,
        batch_size: int | None = None,
        visible_type: Literal["binary", "gaussian"] | None = None,
        n_validation: int | None = None,
        n_tuning_epochs: int | None = None,
        tuning_learning_rate: float | None = None,
        dropout: float | None = None,
        augment: bool | None = None,
        time_limit: float | None = None,
        store_images: bool = False,
        random_state: RandomState = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            hidden_layer_sizes,
            n_epochs=n_epochs,
            learning_rate=learning_rate,
            batch_size=batch_size,
            visible_type=visible_type,
            n_validation=n_validation,
            n_tuning_epochs=n_tuning_epochs,
            tuning_learning_rate=tuning_learning_rate,
            dropout=dropout,
            augment=augment,
            time_limit=time_limit,
            store_images=store_images,
            random_state=random_state,
            n_jobs=n_jobs,
        )
        self.fine_tune = fine_tune

    @classmethod
    @override
    def from_scene(cls, scene: Scene) -> Self:
        estimator = super().from_scene(scene)
        names = {name for classes in estimator._models.classes.values() for name in classes}
        names = names or set(estimator._simulation.support_set.classes)
        estimator.classes_ = np.unique(restore_integer_labels(np.array(sorted(names), np.str_)))
        return estimator

    def fit(
        self, X: ArrayLike, y: ArrayLike | None = None, *, progress_callback: ProgressCallback = None
    ) -> Self:
        """Train from scratch. Without `y`, of shape (n_samples,), the network can encode and sample only."""
        if self.fine_tune is not None and self.fine_tune not in FINE_TUNING_PHASES:
            raise InputError(
                f"fine_tune: should be one of {', '.join(FINE_TUNING_PHASES)}, not {self.fine_tune!r}"
            )
        images = self._validate_training_images(X, copy=self.store_images)
        if y is None:
            self.classes_ = np.empty(0, np.str_)
            training_set = ImageDataset(images)
        else:
            self.classes_, class_indices = _encode_labels(y, len(images))
            training_set = ImageDataset(images, np.array(self._class_names)[class_indices])
        layer_sizes = self._validate_layer_sizes()
        phases = None if self.fine_tune is None else FINE_TUNING_PHASES[self.fine_tune]
        if len(layer_sizes) == 1:
            if phases is None and y is not None:
                phases = FINE_TUNING_PHASES["backpropagation"]
            elif phases and PhaseKind.UP_DOWN in phases:
                raise InputError(f"fine_tune: {self.fine_tune!r} needs at least two hidden_layer_sizes")
        schedule = create_belief_net_schedule(training_set, layer_sizes, phases)
        self._train(training_set, schedule, progress_callback)
        return self

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float32]:
        """Compute class probabilities of shape (n_samples, n_classes), as `spindream classify --as-drawn` does."""
        images = self._validate_images(X)
        support_set = self._simulation.support_set
        variant = inference.list_classifier_variants(self._models, support_set)[0]
        task = inference.classify_images(self._models, variant, support_set, images, self._thread_count)
        names, probabilities = run_to_completion(task)
        output = np.zeros((len(images), len(self.classes_)), np.float32)
        output[:, [self._class_names.index(name) for name in names]] = probabilities
        return output

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        probabilities = self.predict_proba(X)
        return self.classes_[probabilities.argmax(axis=1)]

    def sample(
        self,
        n_samples: int = 1,
        *,
        label: object = None,
        random_state: RandomState = None,
        progress_callback: ProgressCallback = None,
    ) -> NDArray[np.float32]:
        """Generate consecutive frames, as `spindream dream` does. `label` clamps one of `classes_`."""
        models = self._models
        frame_count = validate_sample_count(n_samples, self.n_features_in_)
        sampler = models.create_sampler(ModelVariant.BELIEF_NET, self._resolve_sampling_seed(random_state))
        sampler.set_clamps(self._find_label_unit(label), {})
        return self._from_images(
            run_to_completion(sampler.generate_frames(frame_count, models.shape), progress_callback)
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags

    @property
    def _class_names(self) -> list[str]:
        """The text that the engine stores for each of `classes_`."""
        return [str(label) for label in self.classes_]

    def _find_label_unit(self, label: object) -> int:
        if label is None:
            return NO_LABEL
        names = self._models.classes.get(ModelVariant.BELIEF_NET)
        if not names:
            raise InputError("label: this model has no label units; fit it with y and up-down fine-tuning")
        for candidate, name in zip(self.classes_.tolist(), self._class_names, strict=True):
            if candidate == label and name in names:
                return names.index(name)
        raise InputError(f"label: {label!r} is not in classes_; {suggest_choice(str(label), names)}")


def _encode_labels(y: ArrayLike, sample_count: int) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Return the sorted classes, and each sample's index among them."""
    labels = column_or_1d(y, warn=True)
    assert_all_finite(labels, input_name="y")
    check_classification_targets(labels)
    check_consistent_length(labels, range(sample_count))
    classes, class_indices = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise InputError(
            "y: has one class, and classification needs at least 2; omit y to train without labels"
        )
    if "" in classes.tolist():
        raise InputError("y: holds an empty label")
    return classes, class_indices
