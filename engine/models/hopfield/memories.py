"""The stored patterns of a Hopfield network, and the learning rules that turn them into weights."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import override

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError
from engine.core.vartype import Vartype
from engine.kernels.dense import TIE_TOLERANCE
from engine.models.ising.dense import WeightFactors

MAX_SPIN_COUNT = 4096
MAX_MEMORY_COUNT = 256
MAX_NAME_LENGTH = 40
_PSEUDO_INVERSE_CUTOFF = 1e-11  # relative to the largest eigenvalue; it drops linearly dependent patterns


class LearningRule(StrEnum):
    """A function from the (pattern_count, N) matrix X of ±1 patterns to weights W, whose diagonal is then zeroed."""

    PSEUDO_INVERSE = "pseudo-inverse"  # W = X^T (X X^T)^+ X, the projection onto the patterns' span
    STORKEY = "storkey"  # see `_compute_storkey_factor`
    HEBB = "hebb"  # W = X^T X / N

    def compute_factors(self, patterns: NDArray[np.int8]) -> WeightFactors:
        """Return W in low-rank form, for `patterns` of shape (pattern_count, N)."""
        x = patterns.astype(np.float64)
        pattern_count, spin_count = x.shape
        if self is LearningRule.HEBB or pattern_count == 0:
            return WeightFactors.from_rows(x, x / spin_count)
        if self is LearningRule.PSEUDO_INVERSE:
            inverse_gram = np.linalg.pinv(x @ x.T, rcond=_PSEUDO_INVERSE_CUTOFF, hermitian=True)
            return WeightFactors.from_rows(x, inverse_gram @ x)
        a = _compute_storkey_factor(x)
        return WeightFactors.from_rows(np.concatenate([x, a]), np.concatenate([a, x]))


def _compute_storkey_factor(patterns: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the matrix A, shaped like the patterns X, for which Storkey's rule gives W = X^T A + A^T X.

    For each pattern x in turn, the rule adds (x_i x_j - x_i h_ji - h_ij x_j) / N to w_ij, where h_ij is the local
    field on i from all spins except j. With h = W x, this multiplies W by 1 + 2/N and adds x a^T + a x^T, where
    a = (x/2 - h) / N.
    """
    spin_count = patterns.shape[1]
    factor = np.zeros_like(patterns)
    diagonal = np.zeros(spin_count)
    scale = 1.0  # the product of the terms 1 + 2/N so far, which `factor` and `diagonal` leave out
    for index, pattern in enumerate(patterns):
        x = patterns[:index]
        a = factor[:index]
        local_fields = scale * (a @ pattern @ x + x @ pattern @ a - diagonal * pattern)
        scale *= 1 + 2 / spin_count
        factor[index] = (pattern / 2 - local_fields) / spin_count / scale
        diagonal += 2 * pattern * factor[index]
    return factor * scale


@dataclass(frozen=True, eq=False)
class Memories:
    """An immutable list of named patterns, with a learning rule. Instances compare by value.

    Attributes:
        patterns: ±1, in the order of storage. Shape (memory_count, spin_count).
        names: The name of each pattern, or "" if it has none.
    """

    patterns: NDArray[np.int8]
    names: tuple[str, ...]
    rule: LearningRule = LearningRule.PSEUDO_INVERSE

    def __len__(self) -> int:
        return len(self.patterns)

    @override
    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Memories):
            return NotImplemented
        return (
            self.rule is other.rule
            and self.names == other.names
            and np.array_equal(self.patterns, other.patterns)
        )

    @cached_property
    def factors(self) -> WeightFactors:
        return self.rule.compute_factors(self.patterns)

    @cached_property
    def stable_mask(self) -> NDArray[np.bool_]:
        """Whether each pattern is a fixed point at T = 0. Shape (memory_count,)."""
        alignments = self.factors.compute_local_fields(self.patterns) * self.patterns
        return (alignments >= -TIE_TOLERANCE).all(axis=1)

    @property
    def nbytes(self) -> int:
        return self.factors.nbytes + self.patterns.nbytes

    def get_name(self, index: int) -> str:
        """Return the memory's name, or a numbered default."""
        return self.names[index] or f"memory {index + 1}"

    def compute_overlaps(self, state: NDArray[np.int8]) -> NDArray[np.float64]:
        """Return x . s / N for each pattern x: 1 if s = x, -1 if s = -x, and about 0 if they are unrelated."""
        return self.patterns @ state.astype(np.float64) / len(state)

    def find_pattern(self, state: NDArray[np.int8]) -> int | None:
        """Return the index of the first pattern that equals `state`, or None."""
        indices = np.flatnonzero((self.patterns == state).all(axis=1))
        return int(indices[0]) if len(indices) else None


def check_memory_count(memory_count: int) -> None:
    if memory_count > MAX_MEMORY_COUNT:
        raise InputError(
            f"A Hopfield network can store up to {MAX_MEMORY_COUNT} memories, not {memory_count:,}."
        )


def check_network_size(width: int, height: int) -> None:
    if min(width, height) < 1 or width * height > MAX_SPIN_COUNT:
        raise InputError(
            f"A Hopfield network can have 1 to {MAX_SPIN_COUNT:,} atoms (64×64), not {width}×{height}."
        )


def binarize_images(images: NDArray[np.number]) -> NDArray[np.int8]:
    """Threshold each image at the midpoint of its intensity range, or at 0.5 if it is uniform.

    Args:
        images: Intensities in [0, 1]. Shape (image_count, height, width).

    Returns:
        ±1 patterns of shape (image_count, height * width).
    """
    intensities = images.reshape(len(images), -1).astype(np.float32)
    minima = intensities.min(axis=1, keepdims=True)
    maxima = intensities.max(axis=1, keepdims=True)
    thresholds = np.where(minima < maxima, (minima + maxima) / 2, 0.5)
    return Vartype.SPIN.to_values(intensities >= thresholds)
