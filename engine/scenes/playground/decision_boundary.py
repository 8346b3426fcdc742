"""Extraction of the boundaries between predicted classes on a grid."""

import numpy as np
from numpy.typing import NDArray

_CELL_CORNERS = np.array([[0, 0], [0, 1], [1, 1], [1, 0]])  # (row, column) offsets, clockwise


def find_boundary_segments(labels: NDArray[np.int64], margins: NDArray[np.float32]) -> NDArray[np.float64]:
    """Run marching squares, generalized to any number of classes.

    The boundary crosses each edge between two classes where the linearly interpolated margin is zero. In each cell
    the first two crossings are joined, and so are the last two if there are more.

    Args:
        labels: The predicted class at each grid point, shape (side, side).
        margins: The difference between the two largest logits, same shape.

    Returns:
        Line segments, shape (segment_count, 2, 2). Each end is (x, y) as a fraction of the grid's side, with the
        origin at the top left.
    """
    top_left = labels[:-1, :-1]
    is_mixed = (top_left != labels[:-1, 1:]) | (top_left != labels[1:, 1:]) | (top_left != labels[1:, :-1])

    # The four edges of each mixed cell, shape (cell_count, 4, 2).
    edge_starts = np.argwhere(is_mixed)[:, None] + _CELL_CORNERS
    edge_ends = np.roll(edge_starts, -1, axis=1)
    start_index = (edge_starts[..., 0], edge_starts[..., 1])
    end_index = (edge_ends[..., 0], edge_ends[..., 1])
    fractions = margins[start_index] / (margins[start_index] + margins[end_index] + 1e-30)
    crossings = edge_starts + (edge_ends - edge_starts) * fractions[..., None]

    # Move the edges that the boundary does cross to the front, in their original order.
    is_crossed = labels[start_index] != labels[end_index]
    order = np.argsort(~is_crossed, axis=1, kind="stable")
    crossings = np.take_along_axis(crossings, order[..., None], axis=1)
    crossing_counts = is_crossed.sum(axis=1)

    segments = np.concatenate(
        [crossings[:, :2], crossings[crossing_counts == 3, 1:3], crossings[crossing_counts == 4, 2:]]
    )
    return (segments[..., ::-1] + 0.5) / len(labels)
