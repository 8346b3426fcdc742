"""Exact evaluation of a small Boltzmann machine, by summing over all of its states at T = 1.

With P the distribution of the patterns and Q the machine's marginal distribution of the visible units,

    KL(P || Q) = sum_v P(v) ln(P(v) / Q(v))
    -dKL/dw_ij = <s_i s_j>_clamped - <s_i s_j>_free
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from engine.models.boltzmann.machine import clamp_leading_units
from engine.models.ising.exact import compute_pair_means
from engine.models.ising.layouts import GraphLayout, LatticeLayout
from engine.models.ising.model import SpinNetwork

MAX_EXACT_UNIT_COUNT = 20
_MIN_NORM_PRODUCT = 1e-300


@dataclass(frozen=True, eq=False)
class ExactFit:
    """How well a machine models its patterns.

    Attributes:
        kl_divergence: KL(P || Q), in nats.
        pattern_probabilities: Q(v) for each pattern. Shape (pattern_count,).
        total_probability: The sum of Q(v) over the distinct patterns.
        means: <s_i s_j> for each bond, followed by <s_i> for each unit. Row 0 is the clamped phase, and row 1 the
            free phase. Shape (2, bond_count + unit_count).
    """

    kl_divergence: float
    pattern_probabilities: NDArray[np.float64]
    total_probability: float
    means: NDArray[np.float64]

    @property
    def gradient(self) -> NDArray[np.float64]:
        """The gradient of -KL with respect to the weights and then the biases."""
        return self.means[0] - self.means[1]


def compute_exact_fit(network: SpinNetwork, patterns: NDArray[np.bool_]) -> ExactFit:
    """Evaluate `network`, ignoring its clamps, on `patterns` of shape (pattern_count, visible_count)."""
    distinct_patterns, inverse, counts = np.unique(patterns, axis=0, return_inverse=True, return_counts=True)
    data_probabilities = counts / len(patterns)

    log_z, free_moments = compute_pair_means(replace(network, clamped=np.zeros(network.spin_count, bool)))
    clamped_results = [
        compute_pair_means(clamp_leading_units(network, pattern)) for pattern in distinct_patterns
    ]
    clamped_log_zs, moments_by_pattern = zip(*clamped_results, strict=True)
    log_probabilities = np.array(clamped_log_zs) - log_z
    probabilities = np.exp(log_probabilities)
    kl_divergence = float(data_probabilities @ (np.log(data_probabilities) - log_probabilities))

    clamped_moments = np.tensordot(data_probabilities, moments_by_pattern, axes=1)
    moments = np.stack([clamped_moments, free_moments])  # (2, unit_count, unit_count)
    _, edges = network.layout.list_bonds()
    bond_means = moments[:, edges[:, 0], edges[:, 1]]
    unit_means = moments.diagonal(axis1=1, axis2=2)
    return ExactFit(
        kl_divergence=max(0.0, kl_divergence),  # rounding can make it slightly negative
        pattern_probabilities=probabilities[inverse.ravel()],
        total_probability=float(probabilities.sum()),
        means=np.concatenate([bond_means, unit_means], axis=1),
    )


def to_pair_matrix(layout: LatticeLayout | GraphLayout, values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Arrange one value per bond, followed by one per unit, as a symmetric (unit_count, unit_count) matrix.

    The units' values are on the diagonal, and pairs with no bond are NaN.
    """
    _, edges = layout.list_bonds()
    bond_values = values[: len(edges)]
    matrix = np.full((layout.spin_count, layout.spin_count), np.nan)
    matrix[edges[:, 0], edges[:, 1]] = bond_values
    matrix[edges[:, 1], edges[:, 0]] = bond_values
    np.fill_diagonal(matrix, values[len(edges) :])
    return matrix


def compute_cosine_similarity(first: NDArray[np.float64], second: NDArray[np.float64]) -> float:
    """Return the cosine of the angle between two vectors, or 0 if either is zero."""
    norm_product = np.linalg.norm(first) * np.linalg.norm(second)
    return float(first @ second / max(norm_product, _MIN_NORM_PRODUCT))
