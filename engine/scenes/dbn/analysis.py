"""Results over the whole training set that the panels show. Only the open panel's is computed, in slices."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.core.batches import map_chunks
from engine.core.tasks import BackgroundTask, Task
from engine.io.datasets.dataset import ImageDataset
from engine.models.dbn.anomaly import compute_squared_error
from engine.models.dbn.augmentation import corrupt_images
from engine.models.dbn.encoder_decoder import EncoderDecoder
from engine.models.dbn.few_shot import CodeMetric, NearestCentroidClassifier, compute_class_selectivity
from engine.models.dbn.inputs import DBNMode
from engine.models.dbn.model_set import DeepModelSet, ModelVariant
from engine.models.dbn.settings import get_sorted_classes
from engine.scenes.dbn.state import DBNState

MAX_ENCODED_IMAGES = 10_000
_MAX_EVALUATED_IMAGES = 10_000
_FEATURE_SAMPLE_SIZE = 1000
_TOP_SAMPLES_PER_UNIT = 6
_SELECTIVITY_SAMPLE_SIZE = 2000
_PCA_SAMPLE_SIZE = 1000
_PCA_EXAMPLE_COUNT = 40
_SLICE_SECONDS = 0.004


@dataclass(frozen=True, eq=False)
class EncodedImages:
    """The codes of the first MAX_ENCODED_IMAGES images, shape (image_count, code_size)."""

    training_set: ImageDataset
    network: EncoderDecoder
    codes: NDArray[np.float32]
    squared_norms: NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class UnitFeatures:
    """What each unit represents. Both attributes have one array per layer, with one row per unit.

    Attributes:
        features: See `EncoderDecoder.features`.
        top_sample_indices: The images that activate the unit most, in no particular order.
    """

    training_set: ImageDataset
    features: tuple[NDArray[np.floating], ...]
    top_sample_indices: list[NDArray[np.intp]]


@dataclass(frozen=True, eq=False)
class ClassSelectivity:
    """How the top layer's units relate to the classes.

    Attributes:
        selectivity: See `compute_class_selectivity`; shape (class_count, unit_count).
        features: Shape (unit_count, pixel_count).
        code_accuracy: Of few-shot classification from codes, on images outside the support set. It is None
            unless the support set has two classes and such images exist.
        pixel_accuracy: The same from raw pixels.
    """

    classes: tuple[str, ...]
    selectivity: NDArray[np.float32]
    features: NDArray[np.floating]
    code_accuracy: float | None
    pixel_accuracy: float | None


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A classifier's errors.

    Attributes:
        confusion_matrix: Counts, indexed by (true class, predicted class).
        misclassified_images: As the classifier received them, after corruption.
        true_labels: Indices into `classes` for `misclassified_images`, as are `predicted_labels`.
    """

    classes: tuple[str, ...]
    confusion_matrix: NDArray[np.int64]
    misclassified_images: NDArray[np.float32]
    true_labels: NDArray[np.int64]
    predicted_labels: NDArray[np.int64]
    uses_validation_set: bool


@dataclass(frozen=True, eq=False)
class AnomalyRanking:
    training_set: ImageDataset
    order: NDArray[np.intp]  # image indices, by descending score
    scores: NDArray[np.float32]  # by image index


@dataclass(frozen=True, eq=False)
class PCAComparison:
    """The autoencoder against PCA with the same code size.

    Attributes:
        images: Originals, autoencoder reconstructions and PCA reconstructions, shape (3, count, height, width).
        errors: The squared errors of the autoencoder and of PCA.
    """

    images: NDArray[np.float32]
    errors: tuple[float, float]
    code_size: int


type AnalysisResult = (
    EncodedImages | UnitFeatures | ClassSelectivity | Evaluation | AnomalyRanking | PCAComparison
)


class _Request(NamedTuple):
    """A call that computes a result. The arguments are immutable, so equal requests have equal results."""

    function: Callable[..., Task[AnalysisResult]]
    arguments: tuple[object, ...]


class _Job(NamedTuple):
    request: _Request
    task: BackgroundTask[AnalysisResult]


class AnalysisCache:
    """The latest result for each panel, by the panel's name, and at most one unfinished job."""

    def __init__(self) -> None:
        self._active_job: _Job | None = None
        self._finished_jobs: dict[str, _Job] = {}

    @property
    def is_busy(self) -> bool:
        return self._active_job is not None

    def get_result(self, state: DBNState, panel: str) -> AnalysisResult | None:
        """Return the result for `panel`, if it is ready. During training it may be for earlier weights."""
        request = _create_request(state, panel)
        job = self._finished_jobs.get(panel)
        if request and job and (job.request == request or state.is_learning):
            return job.task.result
        return None

    def run_background_slice(self, state: DBNState, panel: str) -> bool:
        """Continue computing the result for `panel`. Return whether any work was done or cancelled."""
        request = _create_request(state, panel)
        finished_job = self._finished_jobs.get(panel)
        if request is None or (finished_job and finished_job.request == request):
            was_busy = self.is_busy
            self._active_job = None
            return was_busy

        job = self._active_job
        if job is None or not _should_continue(job, request, state.is_learning):
            job = _Job(request, BackgroundTask(request.function(*request.arguments)))
            self._active_job = job
        has_failed = not job.task.run_slice(_SLICE_SECONDS)  # it raised in the previous slice
        if has_failed or job.task.result is not None:
            self._finished_jobs[panel] = job
            self._active_job = None
        return True


def _should_continue(job: _Job, request: _Request, is_learning: bool) -> bool:
    # Training changes the weights so often that a job would never finish if each change restarted it.
    return job.request == request or (is_learning and job.request.function is request.function)


def _create_request(state: DBNState, panel: str) -> _Request | None:
    """Return the computation that `panel` needs, or None if it has nothing to show."""
    models = state.models
    training_set = state.training_set
    input_state = state.input_state
    if not models.stack or not len(training_set):
        return None
    match panel:
        case "code" | "related":
            return _Request(_encode_images, (training_set, models.networks[state.unsupervised_variant]))
        case "map" if models.has_2d_code:
            return _Request(_encode_images, (training_set, models.autoencoder))
        case "weights":
            return _Request(
                _compute_unit_features, (training_set, models.networks[state.unsupervised_variant])
            )
        case "anomalies":
            variant = input_state.get_variant(models, DBNMode.DETECT_ANOMALIES)
            return _Request(_rank_anomalies, (training_set, models, variant, input_state.normalize_input))
        case "pca" if models.autoencoder:
            return _Request(_compare_with_pca, (training_set, models, state.validation_count))
        case "preferences" if len(training_set.classes) > 1:
            return _Request(
                _measure_selectivity, (training_set, models, state.unsupervised_variant, state.support_set)
            )
        case "mistakes" if len(training_set.classes) > 1:
            variant = input_state.get_variant(models, DBNMode.CLASSIFY)
            if variant in models.classes or len(state.support_set):
                corruption = _Corruption(input_state.noise, input_state.occlusion, state.seed)
                arguments = (
                    training_set,
                    models,
                    variant,
                    state.support_set,
                    state.validation_count,
                    corruption,
                )
                return _Request(_evaluate_classifier, arguments)
    return None


def _encode_images(training_set: ImageDataset, network: EncoderDecoder) -> Task[EncodedImages]:
    codes = yield from network.encode_in_chunks(training_set.images[:MAX_ENCODED_IMAGES])
    return EncodedImages(training_set, network, codes, np.einsum("ij,ij->i", codes, codes))


def _compute_unit_features(training_set: ImageDataset, network: EncoderDecoder) -> Task[UnitFeatures]:
    activations = training_set.images[:_FEATURE_SAMPLE_SIZE]
    top_count = min(_TOP_SAMPLES_PER_UNIT, len(activations))
    top_sample_indices = []
    for layer in network.encoder_layers:
        activations = yield from EncoderDecoder((layer,)).encode_in_chunks(activations)
        partitioned_indices = np.argpartition(-activations.T, top_count - 1, axis=1)
        top_sample_indices.append(partitioned_indices[:, :top_count].copy())  # a view would retain them all
    return UnitFeatures(training_set, network.features, top_sample_indices)


def _measure_selectivity(
    training_set: ImageDataset, models: DeepModelSet, variant: ModelVariant, support_set: ImageDataset
) -> Task[ClassSelectivity]:
    network = models.networks[variant]
    indices, _ = training_set.split_indices(_SELECTIVITY_SAMPLE_SIZE)
    sample = training_set.select(indices[training_set.filled_labels[indices] != ""])
    classes = get_sorted_classes(sample)
    codes = yield from network.encode_in_chunks(sample.images)

    code_accuracy = None
    pixel_accuracy = None
    is_test_image = _find_test_images(sample, support_set)
    if is_test_image.any():
        true_labels = sample.filled_labels[is_test_image]
        code_classifier = models.fit_few_shot_classifier(support_set, variant)
        pixel_classifier = NearestCentroidClassifier.fit(
            _flatten(support_set.images),
            support_set.filled_labels,
            CodeMetric.create_isotropic(training_set.mean_image),
        )
        code_accuracy = float(np.mean(code_classifier.predict(codes[is_test_image]) == true_labels))
        pixel_accuracy = float(
            np.mean(pixel_classifier.predict(_flatten(sample.images[is_test_image])) == true_labels)
        )
    selectivity = compute_class_selectivity(codes, sample.filled_labels, classes)
    return ClassSelectivity(classes, selectivity, network.features[-1], code_accuracy, pixel_accuracy)


def _find_test_images(sample: ImageDataset, support_set: ImageDataset) -> NDArray[np.bool_]:
    """Return a mask of the images whose class is in `support_set`, and which are not themselves in it."""
    if len(support_set.classes) < 2:  # there is nothing to distinguish
        return np.zeros(len(sample), np.bool_)
    support_images = {image.tobytes() for image in support_set.images}
    is_support_image = np.array([image.tobytes() in support_images for image in sample.images], np.bool_)
    return np.isin(sample.filled_labels, support_set.classes) & ~is_support_image


def _flatten(images: NDArray[np.float32]) -> NDArray[np.float32]:
    return images.reshape(len(images), -1)


class _Corruption(NamedTuple):
    noise: float
    occlusion: float
    seed: int


def _evaluate_classifier(
    training_set: ImageDataset,
    models: DeepModelSet,
    variant: ModelVariant,
    support_set: ImageDataset,
    validation_count: int,
    corruption: _Corruption,
) -> Task[Evaluation]:
    """Classify the validation images, or a sample of the training set if there are none."""
    if variant in models.classes:
        few_shot_classifier = None
        classes = models.classes[variant]
    else:
        few_shot_classifier = models.fit_few_shot_classifier(support_set, variant)
        classes = few_shot_classifier.classes
    labels = training_set.filled_labels
    indices, _ = training_set.split_indices(validation_count or _MAX_EVALUATED_IMAGES)
    indices = indices[np.isin(labels[indices], classes)]
    true_labels = np.array([classes.index(label) for label in labels[indices]], np.int64)

    predicted_labels = np.zeros_like(true_labels)
    misclassified_chunks: list[NDArray[np.float32]] = [np.zeros((0, *training_set.shape), np.float32)]
    chunk_size = models.networks[variant].chunk_size
    for start in range(0, len(indices), chunk_size):
        rows = slice(start, start + chunk_size)
        images = corrupt_images(
            training_set.images[indices[rows]],
            corruption.noise,
            corruption.occlusion,
            corruption.seed + start,
        )
        predicted_labels[rows] = models.predict_proba(images, variant, few_shot_classifier).argmax(axis=1)
        misclassified_chunks.append(images[predicted_labels[rows] != true_labels[rows]])
        yield start / len(indices)

    confusion_matrix = np.zeros((len(classes), len(classes)), np.int64)
    np.add.at(confusion_matrix, (true_labels, predicted_labels), 1)
    is_misclassified = predicted_labels != true_labels
    return Evaluation(
        classes=classes,
        confusion_matrix=confusion_matrix,
        misclassified_images=np.concatenate(misclassified_chunks),
        true_labels=true_labels[is_misclassified],
        predicted_labels=predicted_labels[is_misclassified],
        uses_validation_set=validation_count > 0,
    )


def _rank_anomalies(
    training_set: ImageDataset, models: DeepModelSet, variant: ModelVariant, normalize_input: bool
) -> Task[AnomalyRanking]:
    def score_chunk(rows: slice) -> NDArray[np.float32]:
        images = training_set.images[rows]
        return models.compute_anomaly_scores(
            models.normalize_images(images) if normalize_input else images, variant
        )

    scores = yield from map_chunks(score_chunk, len(training_set), models.networks[variant].chunk_size)
    return AnomalyRanking(training_set, np.argsort(-scores, kind="stable"), scores)


def _compare_with_pca(
    training_set: ImageDataset, models: DeepModelSet, validation_count: int
) -> Task[PCAComparison]:
    assert models.pca
    autoencoder = models.networks[ModelVariant.AUTOENCODER]
    indices, _ = training_set.split_indices(validation_count or _PCA_SAMPLE_SIZE)
    images = training_set.images[indices]

    def reconstruct_chunk(rows: slice) -> NDArray[np.float32]:
        return autoencoder.reconstruct(images[rows])

    autoencoder_outputs = yield from map_chunks(reconstruct_chunk, len(images), autoencoder.chunk_size)
    pca_outputs = models.pca.reconstruct(images)
    return PCAComparison(
        images=np.array([array[:_PCA_EXAMPLE_COUNT] for array in (images, autoencoder_outputs, pca_outputs)]),
        errors=(
            compute_squared_error(images, autoencoder_outputs),
            compute_squared_error(images, pca_outputs),
        ),
        code_size=autoencoder.layer_sizes[-1],
    )
