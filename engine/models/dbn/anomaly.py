"""Reconstruction errors, which score anomalies without any labels."""

import numpy as np
from numpy.typing import NDArray

# As a fraction of the image's side. A stroke that is reconstructed one pixel away should not count as an error.
_BLUR_STD = 0.05


def compute_anomaly_scores(
    images: NDArray[np.float32], reconstructions: NDArray[np.float32]
) -> NDArray[np.float32]:
    """Return |blur(image - reconstruction)|^2 / sqrt(sum(image) + 1), shape (image_count,).

    The denominator keeps an image from scoring high merely because it has many bright pixels.

    Args:
        images: Shape (image_count, height, width), as is `reconstructions`.
    """
    _, height, width = images.shape
    blurred_residuals = _create_blur_matrix(height) @ (images - reconstructions) @ _create_blur_matrix(width)
    scores = (blurred_residuals**2).sum(axis=(1, 2)) / np.sqrt(images.sum(axis=(1, 2)) + 1)
    return scores.astype(np.float32, copy=False)


def compute_squared_error(images: NDArray[np.floating], reconstructions: NDArray[np.floating]) -> float:
    """Return the squared error summed over pixels and averaged over images."""
    return float(((images - reconstructions) ** 2).sum(dtype=np.float64)) / len(images)


def _create_blur_matrix(length: int) -> NDArray[np.float32]:
    """Return the symmetric matrix of a Gaussian blur along one axis."""
    positions = np.arange(length, dtype=np.float32)
    kernel = np.exp(-0.5 * ((positions - positions[:, None]) / (_BLUR_STD * length)) ** 2)
    return kernel / kernel[length // 2].sum()
