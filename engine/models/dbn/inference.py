"""Runs one input through a deep network, recording every layer's activations for display."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from engine.models.dbn.few_shot import NearestCentroidClassifier
from engine.models.dbn.inputs import DBNMode, InputState, LayerTraversal
from engine.models.dbn.model_set import DeepModelSet, ModelVariant
from engine.models.dbn.propagation import propagate_down, propagate_up
from engine.models.dbn.sampling import BeliefNetSampler


@dataclass(frozen=True, eq=False)
class InferenceResult:
    """A network's response to one image.

    Attributes:
        input_image: After normalization and corruption, shape (height, width).
        known_mask: The pixels of `input_image` that are observed.
        activations: For each layer above the image, shape (unit_count,), or None above `traversal.top_layer`.
        reconstruction: The decoded or generated image, if the traversal has returned to layer 0.
        probabilities: The probability of each of `classes`, when classifying or when generating with label units.
    """

    input_image: NDArray[np.float32]
    known_mask: NDArray[np.bool_]
    activations: list[NDArray[np.float32] | None]
    traversal: LayerTraversal
    reconstruction: NDArray[np.float32] | None = None
    classes: tuple[str, ...] = ()
    probabilities: NDArray[np.floating] | None = None
    anomaly_score: float | None = None


def run_inference(
    models: DeepModelSet,
    input_state: InputState,
    input_image: NDArray[np.float32],
    known_mask: NDArray[np.bool_],
    imputed_image: NDArray[np.float32],
    few_shot_classifier: NearestCentroidClassifier | None = None,
) -> InferenceResult:
    """Propagate `input_image` through the network that `input_state` selects.

    Args:
        imputed_image: Supplies the pixels outside `known_mask`.
        few_shot_classifier: Classifies the code of a network that was trained without labels.
    """
    variant = input_state.get_variant(models)
    network = models.networks[variant]
    result = InferenceResult(input_image, known_mask, [], LayerTraversal(0, 0))
    if not network.depth:
        return result
    pixels = np.where(known_mask, input_image, imputed_image).reshape(1, -1)
    activations = propagate_up(network, pixels, 0, input_state.clamps)
    if input_state.mode is DBNMode.CLASSIFY:
        return _add_classification(result, models, variant, activations, few_shot_classifier)
    result = _add_reconstruction(result, models, input_state, activations)
    if input_state.mode is DBNMode.DETECT_ANOMALIES:
        return replace(
            result, anomaly_score=float(models.compute_anomaly_scores(input_image[None], variant)[0])
        )
    return result


def create_result_from_sampler(
    sampler: BeliefNetSampler,
    classes: tuple[str, ...],
    input_image: NDArray[np.float32],
    known_mask: NDArray[np.bool_],
) -> InferenceResult:
    """Return the current state of the sampler's first chain. The input is only passed on for display."""
    pixels, *activations = (layer[0] for layer in sampler.compute_activations())
    return InferenceResult(
        input_image,
        known_mask,
        list(activations),
        LayerTraversal(top_layer=len(activations), current_layer=0),
        reconstruction=pixels.reshape(input_image.shape),
        classes=classes,
        probabilities=sampler.get_label_probabilities() if classes else None,
    )


def _add_classification(
    result: InferenceResult,
    models: DeepModelSet,
    variant: ModelVariant,
    activations: list[NDArray[np.float32]],
    few_shot_classifier: NearestCentroidClassifier | None,
) -> InferenceResult:
    classes = models.classes.get(variant, ())
    hidden_activations = activations[1:]
    probabilities = None
    if variant is ModelVariant.CLASSIFIER:
        probabilities = hidden_activations.pop()[0]  # the softmax layer is not displayed as a hidden layer
    elif variant is ModelVariant.BELIEF_NET and models.belief_net:
        top_rbm_inputs = activations[-2]
        probabilities = models.belief_net.predict_proba_from_codes(top_rbm_inputs)[0]
    elif few_shot_classifier:
        classes = few_shot_classifier.classes
        probabilities = few_shot_classifier.predict_proba(activations[-1])[0]
    depth = len(hidden_activations)
    return replace(
        result,
        activations=[layer[0] for layer in hidden_activations],
        traversal=LayerTraversal(top_layer=depth, current_layer=depth),
        classes=classes,
        probabilities=probabilities,
    )


def _add_reconstruction(
    result: InferenceResult,
    models: DeepModelSet,
    input_state: InputState,
    activations: list[NDArray[np.float32]],
) -> InferenceResult:
    """Decode from the top of the traversal. It overwrites entries of `activations`."""
    network = models.networks[input_state.get_variant(models)]
    is_layers_mode = input_state.mode is DBNMode.LAYERS
    manual_traversal = input_state.traversal if is_layers_mode else None
    traversal = manual_traversal or LayerTraversal(top_layer=network.depth, current_layer=0)
    if input_state.fixed_code and is_layers_mode:
        fixed_layer, code = input_state.fixed_code
        activations[fixed_layer:] = propagate_up(network, code[None], fixed_layer, input_state.clamps)

    top_layer = traversal.top_layer
    decoded_activations = propagate_down(network, activations[top_layer], top_layer, input_state.clamps)
    if manual_traversal or input_state.fixed_code:
        decoded_layers = slice(traversal.current_layer, top_layer)
        activations[decoded_layers] = decoded_activations[decoded_layers]
    return replace(
        result,
        activations=[
            activations[layer][0] if layer <= top_layer else None for layer in range(1, len(activations))
        ],
        traversal=traversal,
        reconstruction=decoded_activations[0].reshape(models.shape) if traversal.is_complete else None,
    )
