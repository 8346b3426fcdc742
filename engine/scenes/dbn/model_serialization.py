"""Converts a `DeepModelSet` to named arrays and back. Layers are numbered from 1 in the names."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeFloat

from engine.core import limits
from engine.core.errors import InputError
from engine.core.schema import Count, StrictModel
from engine.io.archive import Archive
from engine.io.labels import restore_integer_labels
from engine.models.dbn.belief_net import BeliefNet
from engine.models.dbn.encoder_decoder import EncoderDecoder
from engine.models.dbn.few_shot import CodeMetric
from engine.models.dbn.model_set import DeepModelSet, ModelVariant, PrincipalComponents
from engine.models.dbn.normalization import StrokeNormalizer
from engine.models.mlp.model import MLP, Activation, Layer
from engine.models.rbm.model import RBMModel
from engine.scenes.rbm.model_serialization import (
    NamedArrays,
    dump_column_names,
    dump_parameters,
    dump_statistics,
    read_column_names,
    read_rbm,
)

_TOP_RBM_PREFIX = "belief_top_"
_CLASS_ACTIVATIONS_NAME = "belief_class_activity"


class ModelSetMetadata(StrictModel):
    """What the arrays do not say.

    Attributes:
        statistics_image_counts: By the prefix of each RBM that has activation statistics.
    """

    layer_count: Annotated[int, Field(alias="layers", ge=0, le=limits.MAX_LAYERS)]
    visible_std: Annotated[NonNegativeFloat, Field(alias="noise")]
    statistics_image_counts: Annotated[dict[str, Count], Field(alias="habit_images")]
    fine_tuned_variants: Annotated[tuple[ModelVariant, ...], Field(alias="tuned")]
    classes: dict[ModelVariant, tuple[str, ...]]
    normalizer: Annotated[StrokeNormalizer | None, Field(alias="framing")]


def describe_model_set(models: DeepModelSet) -> ModelSetMetadata:
    return ModelSetMetadata(
        layer_count=len(models.stack),
        visible_std=models.visible_std,
        statistics_image_counts={
            prefix: rbm.statistics.image_count
            for prefix, rbm in _get_rbms_by_prefix(models).items()
            if rbm.statistics
        },
        fine_tuned_variants=tuple(
            variant for variant in models.networks if variant is not ModelVariant.STACK
        ),
        classes=models.classes,
        normalizer=models.normalizer,
    )


def dump_model_set(models: DeepModelSet, include_statistics: bool = True) -> NamedArrays:
    """Return the weights and, optionally, what has been estimated from the training set besides them."""
    arrays = dump_column_names(models.column_names)
    for prefix, rbm in _get_rbms_by_prefix(models).items():
        arrays |= dump_parameters(rbm, prefix)
        if include_statistics:
            arrays |= dump_statistics(rbm, prefix)
    if models.belief_net:
        arrays |= _dump_network(models.belief_net.lower_layers, "belief_")
    if models.classifier:
        arrays |= _dump_network(models.classifier, "recogniser_")
    if models.autoencoder:
        arrays |= _dump_network(models.autoencoder, "autoencoder_")
    if include_statistics:
        arrays |= _dump_class_activations(models)
    if include_statistics and models.code_metric:
        arrays["likeness_centre"] = models.code_metric.center
        arrays["likeness_discounts"] = models.code_metric.metric_matrix
    if models.pca:
        arrays["pca_mean"] = models.pca.mean
        arrays["pca_axes"] = models.pca.axes
    if include_statistics:
        arrays |= {f"normal_{variant}": scores for variant, scores in models.reference_scores.items()}
    return arrays


def export_model_set(models: DeepModelSet) -> dict[str, Any]:
    """Return the contents of an exported `.npz` file."""
    arrays: dict[str, Any] = dump_model_set(models, include_statistics=False)
    for variant, classes in models.classes.items():
        arrays[f"{variant}_classes".replace("-", "_")] = restore_integer_labels(np.array(classes, np.str_))
    return arrays | _dump_class_activations(models) | {"shape": models.shape, "noise": models.visible_std}


def read_model_set(archive: Archive, metadata: ModelSetMetadata, shape: tuple[int, int]) -> DeepModelSet:
    """Restore the result of `dump_model_set` or `export_model_set`, for images of `shape`."""
    stack = _read_stack(archive, metadata, shape)
    models = DeepModelSet(
        shape, stack, normalizer=metadata.normalizer, column_names=read_column_names(archive, shape)
    )
    if not stack:
        return models
    layer_sizes = [stack[0].visible_count, *(rbm.hidden_count for rbm in stack)]
    classes = _validate_classes(metadata)
    models = replace(
        models,
        classes=classes,
        code_metric=_read_code_metric(archive, code_size=layer_sizes[-1]),
        reference_scores=_read_reference_scores(archive),
    )
    if ModelVariant.BELIEF_NET in classes:
        label_count = len(classes[ModelVariant.BELIEF_NET])
        belief_net = _read_belief_net(archive, metadata, layer_sizes[:-1], label_count, stack[-1].visible_std)
        models = replace(models, belief_net=belief_net)
    if ModelVariant.CLASSIFIER in classes:
        classifier_sizes = [*layer_sizes, len(classes[ModelVariant.CLASSIFIER])]
        encoder_layers = _read_encoder(archive, "recogniser_", classifier_sizes, Activation.SOFTMAX)
        models = replace(models, classifier=EncoderDecoder(encoder_layers))
    if ModelVariant.AUTOENCODER in metadata.fine_tuned_variants:
        pca = _read_pca(archive, pixel_count=layer_sizes[0], max_code_size=layer_sizes[-1])
        autoencoder_sizes = [*layer_sizes, len(pca.axes)]
        autoencoder = EncoderDecoder(
            _read_encoder(archive, "autoencoder_", autoencoder_sizes, Activation.LINEAR),
            _read_decoder(archive, "autoencoder_", autoencoder_sizes, metadata.visible_std),
        )
        models = replace(models, pca=pca, autoencoder=autoencoder)
    return models


def _get_rbms_by_prefix(models: DeepModelSet) -> dict[str, RBMModel]:
    rbms = {f"stack_{layer}_": rbm for layer, rbm in enumerate(models.stack, 1)}
    if models.belief_net:
        rbms[_TOP_RBM_PREFIX] = models.belief_net.top_rbm
    return rbms


def _dump_network(network: EncoderDecoder, prefix: str) -> NamedArrays:
    arrays: NamedArrays = {}
    for direction, mlps in (("up", network.encoder_layers), ("down", network.decoder_layers)):
        for layer, mlp in enumerate(mlps, 1):
            weights, biases, _ = mlp.get_layer(1)
            arrays[f"{prefix}{direction}_{layer}_weights"] = weights
            arrays[f"{prefix}{direction}_{layer}_bias"] = biases
    return arrays


def _dump_class_activations(models: DeepModelSet) -> NamedArrays:
    if models.belief_net is None or models.belief_net.class_activations is None:
        return {}
    return {_CLASS_ACTIVATIONS_NAME: models.belief_net.class_activations}


def _validate_classes(metadata: ModelSetMetadata) -> dict[ModelVariant, tuple[str, ...]]:
    """Return the classes of the belief net and the classifier, if they exist. Only a belief net may have none."""
    classes: dict[ModelVariant, tuple[str, ...]] = {}
    for variant in (ModelVariant.BELIEF_NET, ModelVariant.CLASSIFIER):
        if variant not in metadata.fine_tuned_variants:
            continue
        classes[variant] = metadata.classes.get(variant, ())
        class_count = len(classes[variant])
        if class_count > limits.MAX_CLASSES or (variant is ModelVariant.CLASSIFIER and not class_count):
            raise InputError(
                f"classes.{variant}: should list from 2 to {limits.MAX_CLASSES} classes, not {class_count}"
            )
    return classes


def _read_stack(archive: Archive, metadata: ModelSetMetadata, shape: tuple[int, int]) -> tuple[RBMModel, ...]:
    stack = []
    visible_std = metadata.visible_std
    for layer in range(1, metadata.layer_count + 1):
        prefix = f"stack_{layer}_"
        rbm = read_rbm(archive, shape, visible_std, metadata.statistics_image_counts.get(prefix), prefix)
        stack.append(rbm)
        # The next RBM's input is one row of binary units.
        shape = 1, rbm.hidden_count
        visible_std = 0.0
    return tuple(stack)


def _read_belief_net(
    archive: Archive,
    metadata: ModelSetMetadata,
    lower_sizes: Sequence[int],
    label_count: int,
    top_visible_std: float,
) -> BeliefNet:
    image_count = metadata.statistics_image_counts.get(_TOP_RBM_PREFIX)
    top_shape = 1, label_count + lower_sizes[-1]
    top_rbm = read_rbm(archive, top_shape, top_visible_std, image_count, _TOP_RBM_PREFIX, label_count)
    lower_layers = EncoderDecoder(
        _read_encoder(archive, "belief_", lower_sizes, Activation.SIGMOID),
        _read_decoder(archive, "belief_", lower_sizes, metadata.visible_std),
    )
    class_activations = archive.get_array(
        _CLASS_ACTIVATIONS_NAME, np.float32, label_count, top_rbm.hidden_count
    )
    return BeliefNet(lower_layers, top_rbm, class_activations)


def _read_encoder(
    archive: Archive, prefix: str, layer_sizes: Sequence[int], top_activation: Activation
) -> tuple[MLP, ...]:
    """`layer_sizes` starts with the pixel count."""
    mlps = []
    for layer, (lower_size, upper_size) in enumerate(pairwise(layer_sizes), 1):
        activation = top_activation if layer == len(layer_sizes) - 1 else Activation.SIGMOID
        mlps.append(_read_layer(archive, f"{prefix}up_{layer}_", lower_size, upper_size, activation))
    return tuple(mlps)


def _read_decoder(
    archive: Archive, prefix: str, layer_sizes: Sequence[int], visible_std: float
) -> tuple[MLP, ...]:
    """`layer_sizes` starts with the pixel count."""
    mlps = []
    for layer, (lower_size, upper_size) in enumerate(pairwise(layer_sizes), 1):
        activation = Activation.LINEAR if layer == 1 and visible_std else Activation.SIGMOID
        mlps.append(_read_layer(archive, f"{prefix}down_{layer}_", upper_size, lower_size, activation))
    return tuple(mlps)


def _read_layer(
    archive: Archive, prefix: str, input_count: int, output_count: int, activation: Activation
) -> MLP:
    weights = archive.get_array(f"{prefix}weights", np.float32, input_count, output_count)
    biases = archive.get_array(f"{prefix}bias", np.float32, output_count)
    return MLP([Layer(weights, biases, activation)])


def _read_pca(archive: Archive, pixel_count: int, max_code_size: int) -> PrincipalComponents:
    axes = archive.get_array("pca_axes", np.float32, None, pixel_count)
    if not 0 < len(axes) <= max_code_size:
        raise InputError(
            f"pca_axes.npy has {len(axes):,} rows; this stack allows a code size from 1 to {max_code_size:,}"
        )
    return PrincipalComponents(archive.get_array("pca_mean", np.float32, pixel_count), axes)


def _read_code_metric(archive: Archive, code_size: int) -> CodeMetric | None:
    if "likeness_centre" not in archive.arrays:
        return None
    return CodeMetric(
        center=archive.get_array("likeness_centre", np.float32, code_size),
        metric_matrix=archive.get_array("likeness_discounts", np.float32, None, code_size),
    )


def _read_reference_scores(archive: Archive) -> dict[ModelVariant, NDArray[np.float32]]:
    scores_by_variant = {
        variant: archive.get_array(f"normal_{variant}", np.float32, None)
        for variant in ModelVariant
        if f"normal_{variant}" in archive.arrays
    }
    return {variant: np.sort(scores) for variant, scores in scores_by_variant.items() if len(scores)}
