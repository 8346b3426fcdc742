"""Few-shot classification and nearest-neighbor search in a network's code space. No weights are trained."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from engine.core.numerics import softmax

NEIGHBOR_COUNT = 6
_MIN_CODES_FOR_METRIC = 10 * NEIGHBOR_COUNT
_MAX_METRIC_RANK = 96
_CHUNK_SIZE = 256
_SIMILARITY_SCALE = 8.0  # the inverse temperature of the softmax over cosine similarities


class CodeMetric(NamedTuple):
    """A cosine similarity that downweights the directions in which nearest neighbors differ.

    Those directions mostly vary within a class, and finding them needs no labels. A code x is mapped to
    (x - center)(I - M^T M) and normalized.

    Attributes:
        center: Shape (code_size,).
        metric_matrix: M, shape (rank, code_size). The rows are orthogonal, and the squared length of a row is
            the fraction of that direction that is removed.
    """

    center: NDArray[np.float32]
    metric_matrix: NDArray[np.float32]

    @classmethod
    def create_isotropic(cls, center: NDArray[np.float32]) -> Self:
        return cls(center, np.zeros((0, len(center)), np.float32))

    @classmethod
    def fit(cls, codes: NDArray[np.float32]) -> Self:
        """Estimate the metric from unlabeled `codes`, shape (image_count, code_size)."""
        center = codes.mean(axis=0)
        if len(codes) <= _MIN_CODES_FOR_METRIC:
            return cls.create_isotropic(center)
        variances, axes = decompose_neighbor_covariance(codes)
        removed_fractions = variances / (variances + variances.mean() + 1e-12)
        metric_matrix = (axes * np.sqrt(removed_fractions)).T[-_MAX_METRIC_RANK:]
        return cls(center, metric_matrix.astype(np.float32))

    def transform(self, codes: NDArray[np.float32]) -> NDArray[np.float32]:
        """Return unit vectors whose dot products are the similarities of `codes`."""
        deviations = codes - self.center
        return normalize_rows(deviations - deviations @ self.metric_matrix.T @ self.metric_matrix)


class NearestCentroidClassifier(NamedTuple):
    """Assigns a code to the class whose examples' mean direction is the most similar to it.

    Attributes:
        classes: In order of first occurrence among the examples.
        centroids: Unit vectors, shape (len(classes), code_size).
    """

    classes: tuple[str, ...]
    metric: CodeMetric
    centroids: NDArray[np.float32]

    @classmethod
    def fit(cls, codes: NDArray[np.float32], labels: NDArray[np.str_], metric: CodeMetric) -> Self:
        classes = tuple(dict.fromkeys(labels.tolist()))
        class_means = _compute_class_means(metric.transform(codes), labels, classes)
        return cls(classes, metric, normalize_rows(class_means))

    def predict_proba(self, codes: NDArray[np.float32]) -> NDArray[np.floating]:
        """Return uncalibrated probabilities, shape (len(codes), len(classes))."""
        return softmax(_SIMILARITY_SCALE * self.metric.transform(codes) @ self.centroids.T)

    def predict(self, codes: NDArray[np.float32]) -> NDArray[np.str_]:
        return np.array(self.classes)[self.predict_proba(codes).argmax(axis=1)]


def decompose_neighbor_covariance(
    points: NDArray[np.floating],
) -> tuple[NDArray[np.floating], NDArray[np.floating]]:
    """Eigendecompose the second moment of the differences between each point and its nearest neighbors.

    Args:
        points: Shape (point_count, dimension), with more than NEIGHBOR_COUNT points.

    Returns:
        The variances in ascending order, and the corresponding axes as columns.
    """
    squared_norms = np.einsum("ij,ij->i", points, points)
    neighbor_indices = np.empty((len(points), NEIGHBOR_COUNT), np.int64)
    for start in range(0, len(points), _CHUNK_SIZE):
        rows = slice(start, start + _CHUNK_SIZE)
        distances = squared_norms - 2 * points[rows] @ points.T  # squared, up to a constant in each row
        np.fill_diagonal(distances[:, start:], np.inf)
        neighbor_indices[rows] = np.argpartition(distances, NEIGHBOR_COUNT - 1, axis=1)[:, :NEIGHBOR_COUNT]
    differences = (points[neighbor_indices] - points[:, None]).reshape(-1, points.shape[1])
    variances, axes = np.linalg.eigh(differences.T @ differences / len(differences))
    return variances.clip(0), axes


def compute_class_selectivity(
    codes: NDArray[np.float32], labels: NDArray[np.str_], classes: tuple[str, ...]
) -> NDArray[np.float32]:
    """Return each unit's mean activation in each class minus its mean over classes, shape (classes, units)."""
    class_means = _compute_class_means(codes, labels, classes)
    return class_means - class_means.mean(axis=0)


def find_nearest_codes(
    codes: NDArray[np.float32], squared_norms: NDArray[np.float32], query: NDArray[np.float32], count: int
) -> NDArray[np.intp]:
    """Return the indices of the `count` rows of `codes` nearest to `query` in Euclidean distance, nearest first."""
    distances = squared_norms - 2 * np.einsum("ij,j->i", codes, query)  # squared, up to a constant
    return np.argsort(distances, kind="stable")[:count]


def normalize_rows(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    """Scale each row to unit length. A zero row stays zero."""
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)


def _compute_class_means(
    vectors: NDArray[np.float32], labels: NDArray[np.str_], classes: tuple[str, ...]
) -> NDArray[np.float32]:
    return np.array([vectors[labels == label].mean(axis=0) for label in classes])
