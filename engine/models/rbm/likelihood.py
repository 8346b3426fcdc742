"""The log partition function ln Z, by enumeration or by annealed importance sampling (AIS)."""

import math
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.core.numerics import decode_states, log_sum_exp, logit, softplus
from engine.core.tasks import Task
from engine.kernels.buffers import allocate_layer_buffers, pad_vector
from engine.kernels.rbm_gibbs import accumulate_softplus_differences, run_half_step
from engine.models.rbm.conventions import RBMParameters, get_parameters
from engine.models.rbm.model import EMPTY_BUFFER, RBMModel

_MAX_ENUMERATED_UNITS = 20
_DEFAULT_MAX_EXACT_TERMS = 1 << 30
_TERMS_PER_CHUNK = 1 << 18


class LogZEstimate(NamedTuple):
    value: float
    standard_error: float  # over the runs of AIS; 0 if exact
    method: Literal["exact", "ais"]


def estimate_log_z(
    rbm: RBMModel,
    seed: int,
    run_count: int = 100,
    step_count: int = 10_000,
    max_exact_terms: float = _DEFAULT_MAX_EXACT_TERMS,
) -> Task[LogZEstimate]:
    """Return ln Z exactly if its sum has at most `max_exact_terms` terms, and otherwise by AIS."""
    if count_exact_terms(rbm) <= max_exact_terms:
        return compute_exact_log_z(rbm)
    return estimate_log_z_by_ais(rbm, seed, run_count, step_count)


def compute_log_likelihoods(
    rbm: RBMModel, images: NDArray[np.floating], log_z: float, seed: int
) -> NDArray[np.float64]:
    """Return ln P(image) = -F(image) - ln Z, shape (image_count,).

    For Gaussian units it is a density over pixel intensities. For binary units each pixel is first sampled,
    using `seed`, with its intensity as the probability.
    """
    if rbm.is_gaussian:
        return -rbm.compute_free_energy(images) - log_z - rbm.visible_count * np.log(rbm.visible_std)
    binary_images = np.random.default_rng(seed).random(images.shape, np.float32) < images
    return -rbm.compute_free_energy(binary_images.astype(np.float32)) - log_z


def count_exact_terms(rbm: RBMModel) -> float:
    """Return the number of terms that `compute_exact_log_z` sums, or infinity if that is infeasible."""
    if rbm.is_gaussian:
        enumerated_count = rbm.hidden_count
        marginalized_count = rbm.visible_count
    else:
        enumerated_count, marginalized_count = sorted((rbm.hidden_count, rbm.visible_count))
    if enumerated_count > _MAX_ENUMERATED_UNITS:
        return math.inf
    return 2.0**enumerated_count * marginalized_count


def compute_exact_log_z(rbm: RBMModel) -> Task[LogZEstimate]:
    log_z = yield from enumerate_log_z(get_parameters(rbm), rbm.is_gaussian)
    return LogZEstimate(log_z, 0.0, "exact")


def enumerate_log_z(parameters: RBMParameters, is_gaussian: bool = False) -> Task[float]:
    """Sum over the states of the smaller binary layer, marginalizing the other layer in closed form."""
    weights, visible_bias, hidden_bias = (array.astype(np.float64) for array in parameters)
    if is_gaussian or len(hidden_bias) < len(visible_bias):
        weights = weights.T
        enumerated_bias = hidden_bias
        marginalized_bias = visible_bias
    else:
        enumerated_bias = visible_bias
        marginalized_bias = hidden_bias
    state_count = 1 << len(enumerated_bias)
    chunk_size = max(1, _TERMS_PER_CHUNK // len(marginalized_bias))
    chunk_log_sums = []
    for start in range(0, state_count, chunk_size):
        codes = np.arange(start, min(start + chunk_size, state_count))
        states = decode_states(codes, len(enumerated_bias)).astype(np.float64)
        marginal_log_z = compute_layer_log_z(states @ weights + marginalized_bias, is_gaussian)
        chunk_log_sums.append(log_sum_exp(states @ enumerated_bias + marginal_log_z))
        yield start / state_count
    return log_sum_exp(np.array(chunk_log_sums))


def estimate_log_z_by_ais(rbm: RBMModel, seed: int, run_count: int, step_count: int) -> Task[LogZEstimate]:
    """Anneal from a base-rate model to `rbm` (Salakhutdinov and Murray, 2008).

    The base-rate model has no weights, and visible biases that reproduce the mean training image.

    Args:
        run_count: The number of independent annealing runs, at least 2.
        step_count: The number of evenly spaced inverse temperatures after 0.
    """
    base_bias = _compute_base_rate_bias(rbm)
    padded_base_bias = pad_vector(base_bias)
    bias_difference = pad_vector(rbm.visible_bias - base_bias)
    visible = allocate_layer_buffers(run_count, rbm.visible_count)
    hidden = allocate_layer_buffers(run_count, rbm.hidden_count)
    log_weights = np.zeros(run_count)
    betas = np.linspace(0, 1, step_count + 1).tolist()
    for step, (beta, next_beta) in enumerate(pairwise(betas)):
        # Scaling the hidden states scales the weights, and leaves the variance of Gaussian units unchanged.
        hidden.states[:] *= beta
        to_visible = rbm.to_visible._replace(bias=padded_base_bias + np.float32(beta) * bias_difference)
        run_half_step(to_visible, hidden, visible, 1.0, EMPTY_BUFFER, seed, 2 * step)
        run_half_step(rbm.to_hidden, visible, hidden, next_beta, EMPTY_BUFFER, seed, 2 * step + 1)
        log_weights += (next_beta - beta) * np.einsum("ij,j->i", visible.states, bias_difference)
        accumulate_softplus_differences(hidden.preactivations, beta, next_beta, log_weights)
        yield step / step_count

    base_log_z = compute_layer_log_z(base_bias[None], rbm.is_gaussian)[0] + rbm.hidden_count * np.log(2)
    log_z = base_log_z + log_sum_exp(log_weights) - np.log(run_count)
    importance_weights = np.exp(log_weights - log_weights.max())
    standard_error = importance_weights.std(ddof=1) / importance_weights.mean() / np.sqrt(run_count)
    return LogZEstimate(float(log_z), float(standard_error), "ais")


def compute_layer_log_z(preactivations: NDArray[np.floating], is_gaussian: bool) -> NDArray[np.float64]:
    """Return the log partition function of independent units, for each row of their `preactivations` x.

    A binary unit contributes ln(1 + e^x), and a Gaussian unit (x^2 + ln 2 pi) / 2.
    """
    if is_gaussian:
        return ((preactivations**2 + np.log(2 * np.pi)) / 2).sum(axis=1)
    return softplus(preactivations).sum(axis=1)


def _compute_base_rate_bias(rbm: RBMModel) -> NDArray[np.float64]:
    if rbm.statistics is None:
        return rbm.visible_bias.astype(np.float64)
    mean_image = rbm.statistics.mean_image.astype(np.float64)
    return mean_image / rbm.visible_std if rbm.is_gaussian else logit(mean_image.clip(0.001, 0.999))
