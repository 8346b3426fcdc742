"""A neuron's decision boundary as a line in the plane of its inputs.

A boundary is directed: the neuron outputs 1 to the left of the line from its start to its end.
"""

import math

import numpy as np

from engine.models.perceptron.neuron import Neuron

type Point = tuple[float, float]

_CENTER = 0.5  # of the unit square, on both axes
_POLYGON_MARGIN = 10  # larger than any visible region
_MIN_WEIGHT_NORM = 0.5
_DECIMALS = 2  # of the parameters that result from dragging a boundary


def compute_boundary_segment(neuron: Neuron, half_length: float) -> tuple[Point, Point] | None:
    """Return a (start, end) segment of the boundary, or None if the weights are zero.

    The midpoint is the boundary's nearest point to the center of the unit square.
    """
    norm = neuron.weight_norm
    if not norm:
        return None
    normal = np.array([neuron.w1, neuron.w2]) / norm
    midpoint = _CENTER + normal * (neuron.threshold / norm - _CENTER * normal.sum())
    offset = half_length * np.array([normal[1], -normal[0]])
    return tuple(midpoint - offset), tuple(midpoint + offset)


def compute_boundary_distance(neuron: Neuron, point: Point) -> float:
    """Return the distance from `point` to the boundary of a neuron whose weights are not zero."""
    return float(abs(neuron.compute_weighted_sums(np.array(point)) - neuron.threshold) / neuron.weight_norm)


def compute_active_polygon(neuron: Neuron) -> list[Point]:
    """Return a polygon that covers the visible part of the half-plane where the output is 1. It may be empty."""
    extent = _POLYGON_MARGIN + abs(neuron.threshold) / (neuron.weight_norm or 1)
    segment = compute_boundary_segment(neuron, extent)
    if segment is None:
        if neuron.threshold < 0:
            return [(-extent, -extent), (extent, -extent), (extent, extent), (-extent, extent)]
        return []
    start, end = segment
    offset = 3 * extent * np.array([neuron.w1, neuron.w2]) / neuron.weight_norm
    return [start, end, tuple(end + offset), tuple(start + offset)]


def translate_boundary(neuron: Neuron, point: Point) -> Neuron:
    """Return a neuron with the same weights, whose boundary passes through `point`."""
    threshold = float(neuron.compute_weighted_sums(np.array(point)))
    return neuron._replace(threshold=round(threshold, _DECIMALS))


def fit_boundary(neuron: Neuron, start: Point, end: Point) -> Neuron:
    """Return a neuron whose boundary runs from `start` to `end`. The weights keep their norm, unless it is tiny."""
    length = math.dist(start, end)
    if not length:
        return neuron
    scale = max(neuron.weight_norm, _MIN_WEIGHT_NORM) / length
    w1 = round(scale * (start[1] - end[1]), _DECIMALS)
    w2 = round(scale * (end[0] - start[0]), _DECIMALS)
    return translate_boundary(Neuron(w1, w2, threshold=0), start)
