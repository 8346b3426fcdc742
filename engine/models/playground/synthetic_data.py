"""Generators of two-dimensional classification datasets.

Each `_sample_*` function maps class labels and two uniform variates in [0, 1), all of shape (example_count,), to
points in the complex plane.
"""

import numpy as np
from numpy.typing import NDArray

from engine.models.playground.dataset import TabularDataset
from engine.models.playground.settings import DataSource, PlaygroundSettings

MAX_COORDINATE = 2.0
_CLIP_COORDINATE = 0.98 * MAX_COORDINATE  # keeps noisy points inside the plot
_MAX_NOISE_STD = 0.6  # at noise = 1

type _Labels = NDArray[np.int64]
type _Variates = NDArray[np.float64]
type _Points = NDArray[np.inexact]  # complex


def generate_dataset(settings: PlaygroundSettings) -> TabularDataset:
    """Return the dataset that `settings.data` names. It is empty for the sources that the user supplies."""
    if settings.data is DataSource.XOR:
        corners = np.array([[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]])
        # A split key of 1 keeps every row of the truth table in the training set.
        return TabularDataset(corners, labels=np.array([0, 1, 1, 0]), split_keys=np.ones(4))
    if not settings.data.is_random:
        return TabularDataset(np.empty((0, 2)), labels=np.empty(0, np.int64), split_keys=np.empty(0))

    rng = np.random.default_rng(settings.data_seed)
    example_count = settings.example_count
    class_count = 3 if settings.data is DataSource.BLOBS else 2
    labels = np.arange(example_count) % class_count
    u, v = rng.random((2, example_count))
    noise = rng.normal(size=example_count) + 1j * rng.normal(size=example_count)
    points = _SAMPLERS[settings.data](labels, u, v) + _MAX_NOISE_STD * settings.noise * noise
    inputs = np.column_stack([points.real, points.imag]).clip(-_CLIP_COORDINATE, _CLIP_COORDINATE)
    return TabularDataset.from_arrays(inputs, labels, settings.data_seed)


def _sample_quadrants(labels: _Labels, u: _Variates, v: _Variates) -> _Points:
    """Four squares, with opposite quadrants in the same class."""
    first_quadrant_points = 0.12 + 1.68 * u + 1j * (0.12 + 1.68 * v)
    is_opposite = np.arange(len(labels)) // 2 % 2
    quarter_turns = labels + 2 * is_opposite
    return first_quadrant_points * 1j**quarter_turns


def _sample_circles(labels: _Labels, u: _Variates, v: _Variates) -> _Points:
    """A disk of class 1 inside a ring of class 0."""
    radii = np.where(labels, 0.85 * v**0.5, 1.25 + 0.55 * v)
    return radii * np.exp(2j * np.pi * u)


def _sample_moons(labels: _Labels, u: _Variates, v: _Variates) -> _Points:
    """Two interleaved half rings, symmetric about the origin."""
    half_ring_points = (0.95 + 0.3 * v) * np.exp(1j * np.pi * u)
    return (2 * labels - 1) * (half_ring_points - 0.55 - 0.25j)


def _sample_spirals(labels: _Labels, u: _Variates, v: _Variates) -> _Points:
    """Two spiral arms of 1.75 turns, symmetric about the origin."""
    arm_fractions = (np.arange(len(labels)) + u) / len(labels)
    radii = 0.12 + 1.68 * arm_fractions + 0.08 * (v - 0.5)
    return (2 * labels - 1) * radii * np.exp(3.5j * np.pi * arm_fractions)


def _sample_blobs(labels: _Labels, u: _Variates, v: _Variates) -> _Points:
    """Three Gaussian clusters at the corners of an equilateral triangle."""
    centers = 1.1j * np.exp(2j * np.pi * labels / 3) - 0.2j
    offsets = 0.3 * np.sqrt(-2 * np.log1p(-v)) * np.exp(2j * np.pi * u)  # the Box-Muller transform
    return centers + offsets


_SAMPLERS = {
    DataSource.QUADRANTS: _sample_quadrants,
    DataSource.CIRCLES: _sample_circles,
    DataSource.MOONS: _sample_moons,
    DataSource.SPIRALS: _sample_spirals,
    DataSource.BLOBS: _sample_blobs,
}
