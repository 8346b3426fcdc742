"""The mapping between spin indices and the cells of the two-dimensional grid on which they are drawn."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from engine.core.masks import Stroke
from engine.models.ising.layouts import GraphLayout, LatticeLayout, LatticeShape

_TRIANGLE_HEIGHT = math.sqrt(3) / 2
_MIN_CHAIN_ROW_LENGTH = 24
_CHAIN_ASPECT_RATIO = 3  # columns per row of a wrapped chain
_IDENTITY_BASIS = ((1, 0), (0, 1))
_BASES = {
    LatticeShape.TRIANGULAR: ((1, 0), (-0.5, _TRIANGLE_HEIGHT)),
    LatticeShape.HONEYCOMB: ((_TRIANGLE_HEIGHT, 0), (0, 1.5)),
    LatticeShape.CHAIN: ((1, 0), (0, 1.5)),
}


@dataclass(frozen=True)
class DisplayGrid:
    """A grid of (column, row) cells, drawn at (x, y) positions at which neighboring spins are 1 apart.

    A cubic lattice shows one layer. A long chain, or a graph that is too large to draw, is wrapped into rows.

    Attributes:
        spin_count: The number of displayed spins. The last row may be incomplete.
        first_spin: The index of the spin in the top left cell.
    """

    width: int
    height: int
    spin_count: int
    first_spin: int = 0
    shape: LatticeShape = LatticeShape.SQUARE

    @classmethod
    def from_layout(cls, layout: LatticeLayout | GraphLayout, layer: int = 0) -> Self:
        spin_count = layout.spin_count
        if isinstance(layout, GraphLayout):
            width = math.ceil(math.sqrt(spin_count))
            return cls(width, math.ceil(spin_count / width), spin_count)
        if layout.shape is LatticeShape.CHAIN:
            width = math.ceil(math.sqrt(spin_count * _CHAIN_ASPECT_RATIO))
            width = max(width, min(spin_count, _MIN_CHAIN_ROW_LENGTH))
            return cls(width, math.ceil(spin_count / width), spin_count, shape=layout.shape)
        spins_per_layer = layout.width * layout.height
        first_spin = spins_per_layer * min(layer, layout.depth - 1)
        return cls(layout.width, layout.height, spins_per_layer, first_spin, layout.shape)

    @property
    def basis(self) -> NDArray[np.float64]:
        """The (x, y) displacements of one column and of one row, as the rows of a (2, 2) matrix."""
        return np.array(_BASES.get(self.shape, _IDENTITY_BASIS), np.float64)

    def to_cells(self, spin_indices: NDArray[np.integer] | int) -> NDArray[np.integer]:
        """Return the (column, row) of each spin, along a new last axis."""
        rows, columns = np.divmod(spin_indices - self.first_spin, self.width)
        return np.stack([columns, rows], axis=-1)

    def to_positions(self, cells: NDArray[np.integer]) -> NDArray[np.float64]:
        """Return the (x, y) of each (column, row). Both have shape (..., 2)."""
        positions = cells @ self.basis
        if self.shape is LatticeShape.HONEYCOMB:  # each row is a zigzag
            positions[..., 1] += 0.25 - 0.5 * (cells.sum(axis=-1) % 2)
        return positions

    def find_spin_at(self, point: tuple[float, float]) -> int | None:
        """Return the index of the spin whose cell contains an (x, y) point, if there is one."""
        column, row = np.rint(self._to_cell_coordinates(np.array(point))).astype(int).tolist()
        cell_index = row * self.width + column
        if 0 <= column < self.width and 0 <= cell_index < self.spin_count:
            return self.first_spin + cell_index
        return None

    def compute_corners(self, margin: float) -> NDArray[np.float64]:
        """Return the (x, y) of the grid's corners, `margin` cells beyond the outermost spins. Shape (4, 2)."""
        corners = _list_corners(-margin, -margin, self.width - 1 + margin, self.height - 1 + margin)
        return corners @ self.basis

    def find_cell_bounds(self, region: tuple[float, float, float, float]) -> tuple[int, int, int, int]:
        """Return the range of cells that covers a region. It always contains at least one cell.

        Both are (left, top, right, bottom). The result's right and bottom are exclusive.
        """
        corners = self._to_cell_coordinates(_list_corners(*region))
        size = np.array([self.width, self.height])
        start = np.floor(corners.min(axis=0)).clip(0, size - 1)
        stop = (np.ceil(corners.max(axis=0)) + 1).clip(start + 1, size)
        return int(start[0]), int(start[1]), int(stop[0]), int(stop[1])

    def find_spins_under(self, stroke: Stroke, bond_offset: tuple[int, int] = (0, 0)) -> NDArray[np.integer]:
        """Return the indices of the spins under a brush stroke.

        Args:
            bond_offset: The (column, row) offset of a neighbor. The midpoint of the bond to that neighbor is
                tested instead of the spin's position.
        """
        if self.shape not in _BASES:
            midpoint_offset = (bond_offset[0] / 2, bond_offset[1] / 2)
            return self.first_spin + stroke.find_covered_cells(self.width, self.height, midpoint_offset)
        # The basis distorts distances, so a wider stroke in cell coordinates selects the candidates.
        start, end = self._to_cell_coordinates(np.array([stroke.start, stroke.end]))
        wide_stroke = replace(stroke, start=tuple(start), end=tuple(end), radius=1.5 * stroke.radius + 1)
        candidates = wide_stroke.find_covered_cells(self.width, self.height)
        cells = self.to_cells(candidates)
        midpoints = (self.to_positions(cells) + self.to_positions(cells + np.array(bond_offset))) / 2
        return candidates[stroke.contains_points(*midpoints.T) & (candidates < self.spin_count)]

    def _to_cell_coordinates(self, positions: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return the fractional (column, row) of each (x, y)."""
        return positions @ np.linalg.inv(self.basis)


def _list_corners(left: float, top: float, right: float, bottom: float) -> NDArray[np.float64]:
    return np.array([(left, top), (right, top), (left, bottom), (right, bottom)])
