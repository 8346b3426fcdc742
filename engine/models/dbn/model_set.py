"""A stack of RBMs, and the networks that have been fine-tuned from it."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError
from engine.core.schema import suggest_choice
from engine.io.datasets.dataset import ImageDataset
from engine.io.datasets.pixels import resize_images
from engine.models.dbn.anomaly import compute_anomaly_scores
from engine.models.dbn.belief_net import BeliefNet
from engine.models.dbn.encoder_decoder import EncoderDecoder
from engine.models.dbn.few_shot import CodeMetric, NearestCentroidClassifier
from engine.models.dbn.normalization import StrokeNormalizer
from engine.models.dbn.sampling import NO_LABEL, BeliefNetSampler
from engine.models.rbm.model import RBMModel

_REFERENCE_IMAGE_COUNT = 300


class ModelVariant(StrEnum):
    """Identifies one network of a `DeepModelSet`."""

    STACK = "stack"
    BELIEF_NET = "belief-net"
    CLASSIFIER = "recogniser"
    AUTOENCODER = "autoencoder"


@dataclass(frozen=True, eq=False)
class PrincipalComponents:
    mean: NDArray[np.float32]  # (feature_count,)
    axes: NDArray[np.float32]  # (component_count, feature_count), orthonormal

    def reconstruct(self, images: NDArray[np.float32]) -> NDArray[np.float32]:
        deviations = images.reshape(len(images), len(self.mean)) - self.mean
        return (deviations @ self.axes.T @ self.axes + self.mean).reshape(images.shape)


@dataclass(frozen=True, eq=False)
class DeepModelSet:
    """The models of one scene. Fine-tuning trains a copy, and leaves the stack unchanged.

    No array in it is ever modified, so the window, a trainer and the undo history can share one instance.

    Attributes:
        shape: The height and width of an image.
        stack: The greedily pretrained RBMs, lowest first.
        classifier: An encoder whose last layer is a softmax over `classes[ModelVariant.CLASSIFIER]`.
        pca: The linear baseline for `autoencoder`, with the same code size.
        classes: The class names of the classifier and of the belief net, in the order of their outputs.
        normalizer: None if the training images are not drawings of a consistent size.
        reference_scores: For each variant, the sorted anomaly scores of a sample of the training set.
        code_metric: For the stack's top-level codes.
        stack_network: `stack` as an encoder and decoder. Passing it only saves rebuilding it.
        column_names: One per pixel, if the models were trained on a table with named columns.
    """

    shape: tuple[int, int]
    stack: tuple[RBMModel, ...] = ()
    belief_net: BeliefNet | None = None
    classifier: EncoderDecoder | None = None
    autoencoder: EncoderDecoder | None = None
    pca: PrincipalComponents | None = None
    classes: dict[ModelVariant, tuple[str, ...]] = field(default_factory=dict)
    normalizer: StrokeNormalizer | None = None
    reference_scores: dict[ModelVariant, NDArray[np.float32]] = field(default_factory=dict)
    code_metric: CodeMetric | None = None
    stack_network: EncoderDecoder = field(default_factory=EncoderDecoder)
    column_names: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.stack_network.depth != len(self.stack):
            object.__setattr__(self, "stack_network", EncoderDecoder.from_stack(self.stack))

    @cached_property
    def networks(self) -> dict[ModelVariant, EncoderDecoder]:
        """The variants that exist. STACK is always present, even with no layers."""
        networks = {
            ModelVariant.STACK: self.stack_network,
            ModelVariant.BELIEF_NET: self.belief_net.network if self.belief_net else None,
            ModelVariant.CLASSIFIER: self.classifier,
            ModelVariant.AUTOENCODER: self.autoencoder,
        }
        return {variant: network for variant, network in networks.items() if network}

    @cached_property
    def stack_belief_net(self) -> BeliefNet:
        """The non-empty stack as a generative model, without fine-tuning or labels."""
        return BeliefNet(self.stack_network.truncate(len(self.stack) - 1), self.stack[-1])

    @property
    def unsupervised_variant(self) -> ModelVariant:
        """The best variant that was trained without labels."""
        return ModelVariant.AUTOENCODER if self.autoencoder else ModelVariant.STACK

    @property
    def has_2d_code(self) -> bool:
        return self.autoencoder is not None and self.autoencoder.layer_sizes[-1] == 2

    @property
    def visible_std(self) -> float:
        """That of the lowest RBM: 0 unless its visible units are Gaussian."""
        return self.stack[0].visible_std if self.stack else 0.0

    @property
    def mean_image(self) -> NDArray[np.float32]:
        """The mean training image, shape (height, width), or zeros if it is unknown."""
        statistics = self.stack[0].statistics if self.stack else None
        return statistics.mean_image.reshape(self.shape) if statistics else np.zeros(self.shape, np.float32)

    @property
    def nbytes(self) -> int:
        # The factor allows for both layouts of each RBM's weights, and for the networks derived from them.
        stack_bytes = sum(6 * rbm.weight_bytes for rbm in self.stack)
        fine_tuned_models = self.belief_net, self.classifier, self.autoencoder
        return stack_bytes + sum(model.nbytes for model in fine_tuned_models if model)

    def with_stack_top(self, depth: int, *upper_rbms: RBMModel) -> DeepModelSet:
        """Return the lowest `depth` RBMs with `upper_rbms` on top, without anything derived from the old stack."""
        stack_network = self.stack_network.truncate(depth).concatenate(EncoderDecoder.from_stack(upper_rbms))
        return DeepModelSet(
            self.shape,
            self.stack[:depth] + upper_rbms,
            normalizer=self.normalizer,
            stack_network=stack_network,
            column_names=self.column_names,
        )

    def with_column_names_from(self, training_set: ImageDataset) -> DeepModelSet:
        """Adopt the column names of `training_set`, unless a layer has already been trained."""
        if self.stack or self.column_names == training_set.column_names:
            return self
        return replace(self, column_names=training_set.column_names)

    def with_autoencoder(self, autoencoder: EncoderDecoder) -> DeepModelSet:
        """Replace the autoencoder, and drop the reference scores of the old one."""
        reference_scores = self.reference_scores.copy()
        reference_scores.pop(ModelVariant.AUTOENCODER, None)
        return replace(self, autoencoder=autoencoder, reference_scores=reference_scores)

    def with_calibration(self, training_set: ImageDataset, variant: ModelVariant) -> DeepModelSet:
        """Estimate the `reference_scores` of `variant`, from validation images first, and the stack's `code_metric`."""
        if not len(training_set) or not self.stack:
            return self
        sample = training_set.subsample
        scores = np.sort(self.compute_anomaly_scores(sample[:_REFERENCE_IMAGE_COUNT], variant))
        code_metric = self.code_metric
        if variant is ModelVariant.STACK:
            code_metric = CodeMetric.fit(self.stack_network.encode(sample))
        return replace(
            self, reference_scores=self.reference_scores | {variant: scores}, code_metric=code_metric
        )

    def compute_anomaly_scores(
        self, images: NDArray[np.float32], variant: ModelVariant, thread_count: int = 1
    ) -> NDArray[np.float32]:
        """Return one score per image of shape (height, width). Higher is more anomalous."""
        return compute_anomaly_scores(images, self.networks[variant].reconstruct(images, thread_count))

    def predict_proba(
        self,
        images: NDArray[np.float32],
        variant: ModelVariant,
        few_shot_classifier: NearestCentroidClassifier | None = None,
        thread_count: int = 1,
    ) -> NDArray[np.floating]:
        """Return class probabilities, shape (image_count, class_count).

        The columns are `few_shot_classifier.classes` if it is given, and otherwise `classes[variant]`.
        """
        if few_shot_classifier:
            return few_shot_classifier.predict_proba(self.networks[variant].encode(images, thread_count))
        if variant is ModelVariant.BELIEF_NET and self.belief_net:
            return self.belief_net.predict_proba(images, thread_count)
        return self.networks[variant].encode(images, thread_count)

    def fit_few_shot_classifier(
        self, support_set: ImageDataset, variant: ModelVariant
    ) -> NearestCentroidClassifier:
        """Return a classifier of the codes of `variant`, from the labeled examples in `support_set`."""
        network = self.networks[variant]
        if variant is ModelVariant.STACK and self.code_metric:
            metric = self.code_metric
        else:
            # An autoencoder's code is centered and whitened at the end of its training.
            metric = CodeMetric.create_isotropic(np.zeros(network.layer_sizes[-1], np.float32))
        return NearestCentroidClassifier.fit(
            network.encode(support_set.images), support_set.filled_labels, metric
        )

    def get_generative_model(self, variant: ModelVariant) -> BeliefNet:
        """Return the fine-tuned belief net if `variant` selects it and it exists, and otherwise the stack."""
        if variant is ModelVariant.BELIEF_NET and self.belief_net:
            return self.belief_net
        return self.stack_belief_net

    def create_sampler(self, variant: ModelVariant, seed: int, chain_count: int = 1) -> BeliefNetSampler:
        return BeliefNetSampler(self.get_generative_model(variant), seed, chain_count)

    def normalize_images(self, images: NDArray[np.float32]) -> NDArray[np.float32]:
        """Convert images of any size to `shape`, matching the training images' framing if there is a normalizer."""
        if self.normalizer:
            return self.normalizer.transform(images, self.shape)
        return resize_images(images, self.shape[::-1], "pad")

    def get_label_index(self, name: str | None, location: str) -> int:
        """Return the index of the belief net's label unit for `name`, or NO_LABEL for None.

        Args:
            location: The key or flag that supplied `name`, for error messages.
        """
        if name is None:
            return NO_LABEL
        classes = self.classes.get(ModelVariant.BELIEF_NET, ())
        if not classes:
            raise InputError(
                f"{location}: this model has no label atoms; up-down fine-tuning on labelled images adds them"
            )
        if name not in classes:
            raise InputError(
                f"{location}: {name!r} is not one of its labels; {suggest_choice(name, list(classes))}"
            )
        return classes.index(name)

    def get_label_name(self, index: int) -> str:
        """Return the class name of the belief net's label unit `index`, or "" if there is no such unit."""
        classes = self.classes.get(ModelVariant.BELIEF_NET, ())
        return classes[index] if 0 <= index < len(classes) else ""
