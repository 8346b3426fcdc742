"""The exact distribution of a binary RBM that has a layer small enough to enumerate."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.core.numerics import enumerate_binary_states
from engine.core.tasks import run_to_completion
from engine.core.vartype import Vartype
from engine.models.rbm.conventions import RBMParameters, get_parameters
from engine.models.rbm.likelihood import compute_layer_log_z, enumerate_log_z
from engine.models.rbm.model import RBMModel

MAX_ENUMERATED_UNITS = 12
_MAX_TERMS = 1 << 21
_MAX_LISTED_IMAGES = 512
_TIE_DECIMALS = 9  # log-probabilities that agree to this precision are listed in enumeration order


@dataclass(frozen=True, eq=False)
class ExactDistribution:
    """P(v), as a sum over hidden states or as a product of one expert per hidden unit.

    Attributes:
        parameters: For 0/1 units, divided by the temperature, and restricted to the included experts.
        is_exhaustive: Whether `images` were chosen from all visible states. Otherwise they were chosen from
            the modes of P(v | h), one for each hidden state.
        images: The most probable images first, shape (image_count, visible_count).
        probabilities: Of `images`, shape (image_count,).
        entropy: Of the visible layer in bits, if `is_exhaustive`.
    """

    parameters: RBMParameters
    log_z: float
    is_exhaustive: bool
    images: NDArray[np.bool_]
    probabilities: NDArray[np.float64]
    entropy: float | None

    def compute_probabilities(self, images: NDArray[np.bool_ | np.floating]) -> NDArray[np.float64]:
        """Return P(v) for each row of `images`, which has shape (image_count, visible_count)."""
        return np.exp(_compute_unnormalized_log_probabilities(self.parameters, images) - self.log_z)

    def compute_joint_probabilities(
        self, image: NDArray[np.bool_ | np.floating]
    ) -> NDArray[np.float64] | None:
        """Return P(image, h) for every h, where unit j is bit j of the index, or None if there are too many."""
        weights, visible_bias, hidden_bias = self.parameters
        if len(hidden_bias) > MAX_ENUMERATED_UNITS:
            return None
        hidden_states = enumerate_binary_states(len(hidden_bias))
        return np.exp(hidden_states @ (image @ weights + hidden_bias) + image @ visible_bias - self.log_z)


def has_exact_distribution(rbm: RBMModel) -> bool:
    """Return whether `compute_exact_distribution` supports `rbm` and is fast enough to run interactively."""
    smaller_count, larger_count = sorted((rbm.visible_count, rbm.hidden_count))
    if rbm.is_gaussian or smaller_count > MAX_ENUMERATED_UNITS:
        return False
    return larger_count * 2**smaller_count <= _MAX_TERMS


def compute_exact_distribution(
    rbm: RBMModel, vartype: Vartype, temperature: float, expert_count: int
) -> ExactDistribution:
    """Return the distribution of the model that has only the first `expert_count` hidden units.

    Args:
        vartype: The convention in which the other units are removed. It determines the remaining visible biases.
    """
    weights, visible_bias, hidden_bias = (
        array.astype(np.float64) / temperature for array in get_parameters(rbm, vartype)
    )
    parameters = RBMParameters(weights[:, :expert_count], visible_bias, hidden_bias[:expert_count])
    parameters = parameters.convert(vartype, Vartype.BINARY)
    log_z = run_to_completion(enumerate_log_z(parameters))

    is_exhaustive = rbm.visible_count <= MAX_ENUMERATED_UNITS
    images = (
        enumerate_binary_states(rbm.visible_count) if is_exhaustive else _find_conditional_modes(parameters)
    )
    log_probabilities = _compute_unnormalized_log_probabilities(parameters, images) - log_z
    entropy = float(-np.exp(log_probabilities) @ log_probabilities / np.log(2)) if is_exhaustive else None
    order = np.argsort(-log_probabilities.round(_TIE_DECIMALS), kind="stable")[:_MAX_LISTED_IMAGES]
    probabilities = np.exp(log_probabilities[order])
    return ExactDistribution(parameters, log_z, is_exhaustive, images[order], probabilities, entropy)


def _find_conditional_modes(parameters: RBMParameters) -> NDArray[np.bool_]:
    """Return the distinct modes of P(v | h) over all hidden states, in order of first occurrence."""
    hidden_states = enumerate_binary_states(len(parameters.hidden_bias))
    modes = hidden_states @ parameters.weights.T + parameters.visible_bias > 0
    return np.array(list({mode.tobytes(): mode for mode in modes}.values()))


def _compute_unnormalized_log_probabilities(
    parameters: RBMParameters, images: NDArray[np.bool_ | np.floating]
) -> NDArray[np.float64]:
    preactivations = images @ parameters.weights + parameters.hidden_bias
    return images @ parameters.visible_bias + compute_layer_log_z(preactivations, is_gaussian=False)
