"""Layouts, which define the spins that each bond joins: a lattice, all pairs, or an edge list.

Every layout has `spin_count`, `weight_count`, `list_bonds`, `find_neighbors` and `get_spin_name`. A bond index is a
position in a network's `weights`, and an edge is the pair of spin indices that a bond joins.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import Self, override

import numpy as np
from numpy.typing import NDArray

from engine.core import limits
from engine.core.errors import InputError


class LatticeShape(StrEnum):
    SQUARE = "square"
    TRIANGULAR = "triangular"
    HONEYCOMB = "honeycomb"
    CUBIC = "cubic"
    CHAIN = "chain"

    @property
    def dimension_count(self) -> int:
        return {LatticeShape.CHAIN: 1, LatticeShape.CUBIC: 3}.get(self, 2)

    @property
    def max_side_length(self) -> int:
        return _MAX_SIDE_LENGTHS[self.dimension_count]


# By dimension count.
_MAX_SIDE_LENGTHS = {1: limits.MAX_CHAIN_SPINS, 2: limits.MAX_LATTICE_SIDE, 3: limits.MAX_CUBE_SIDE}
_SIZE_FORMATS = {1: "[length]", 2: "[width, height]", 3: "[width, height, depth]"}

_RIGHT = (1, 0, 0)
_DOWN = (0, 1, 0)
_DIAGONAL = (1, 1, 0)
_NEXT_LAYER = (0, 0, 1)
_BOND_OFFSETS = {
    LatticeShape.SQUARE: (_RIGHT, _DOWN),
    LatticeShape.TRIANGULAR: (_RIGHT, _DOWN, _DIAGONAL),
    LatticeShape.HONEYCOMB: (_RIGHT, _DOWN),
    LatticeShape.CUBIC: (_RIGHT, _DOWN, _NEXT_LAYER),
    LatticeShape.CHAIN: (_RIGHT,),
}
_CHUNK_SPIN_COUNT = 2**16  # `list_bonds` works in chunks whose temporary arrays fit in the CPU cache


@dataclass(frozen=True)
class LatticeLayout:
    """A regular lattice, with spin index (layer * height + row) * width + column.

    Bond `axis * spin_count + i` joins spin i to the spin at `bond_offsets[axis]` from it. A honeycomb is stored as
    a square lattice whose downward bonds exist only where row + column is even. The bonds that it lacks, and those
    that would cross an open boundary, have an element in `weights` but join nothing.
    """

    width: int
    height: int
    periodic: bool
    shape: LatticeShape = LatticeShape.SQUARE
    depth: int = 1

    @classmethod
    def from_size(cls, shape: LatticeShape, size: tuple[int, ...], periodic: bool) -> Self:
        """Return a validated layout. `size` has one length for each dimension, optionally followed by ones.

        Raises:
            InputError: `size` does not suit `shape`.
        """
        dimension_count = shape.dimension_count
        side_lengths = list(size[:dimension_count])
        if len(size) < dimension_count or any(length != 1 for length in size[dimension_count:]):
            raise InputError(
                f"a {shape} lattice's size is {_SIZE_FORMATS[dimension_count]}, not {list(size)}"
            )
        if not all(2 <= length <= shape.max_side_length for length in side_lengths):
            raise InputError(
                f"a {shape} lattice's sides must be from 2 to {shape.max_side_length}, not {side_lengths}"
            )
        if shape is LatticeShape.HONEYCOMB and periodic and any(length % 2 for length in side_lengths):
            raise InputError(f"a periodic honeycomb's width and height must be even, not {side_lengths}")
        width, height, depth = (*size, 1, 1)[:3]
        return cls(width, height, periodic, shape, depth)

    @property
    def size(self) -> tuple[int, ...]:
        """The width, height and depth, or as many of them as the lattice has dimensions."""
        return (self.width, self.height, self.depth)[: self.shape.dimension_count]

    @property
    def bond_offsets(self) -> tuple[tuple[int, int, int], ...]:
        """The (column, row, layer) offset from a spin to its neighbor along each bond axis."""
        return _BOND_OFFSETS[self.shape]

    @property
    def in_plane_offsets(self) -> list[tuple[int, int]]:
        """The (column, row) offsets of the bond axes that stay within a layer, which are the leading axes."""
        return [(column, row) for column, row, layer in self.bond_offsets if layer == 0]

    @property
    def degree(self) -> int:
        """The number of bonds of a spin that is not at an open boundary."""
        return 3 if self.shape is LatticeShape.HONEYCOMB else 2 * len(self.bond_offsets)

    @property
    def spin_count(self) -> int:
        return self.width * self.height * self.depth

    @property
    def weight_count(self) -> int:
        return len(self.bond_offsets) * self.spin_count

    def to_coordinates[Index: (int, NDArray[np.integer])](
        self, spin_index: Index
    ) -> tuple[Index, Index, Index]:
        """Return the column, row and layer of one spin, or of each spin in an array."""
        # NumPy vectorizes integer division but not the remainder, so this avoids divmod.
        flat_row = spin_index // self.width
        layer = flat_row // self.height
        return spin_index - flat_row * self.width, flat_row - layer * self.height, layer

    def step_along_axis(
        self, spin_indices: NDArray[np.integer], axis: int, direction: int = 1
    ) -> tuple[NDArray[np.integer], NDArray[np.bool_]]:
        """Return the neighbor of each spin along a bond axis, and whether a bond joins the two.

        Args:
            direction: 1 to add `bond_offsets[axis]`, or -1 to subtract it. Coordinates wrap around.
        """
        coordinates = self.to_coordinates(spin_indices)
        neighbors = spin_indices
        has_bond = np.ones(spin_indices.shape, bool)
        stride = 1
        for coordinate, offset, length in zip(coordinates, self.bond_offsets[axis], self.size, strict=False):
            if offset:
                crosses_boundary = coordinate == (length - 1 if direction > 0 else 0)
                steps = np.where(crosses_boundary, np.int32(1 - length), np.int32(1))
                neighbors = neighbors + direction * stride * steps
                has_bond &= ~crosses_boundary | self.periodic
            stride *= length
        if self.shape is LatticeShape.HONEYCOMB and self.bond_offsets[axis] == _DOWN:
            columns, rows, _ = coordinates
            has_bond &= (columns + rows) % 2 == (0 if direction > 0 else 1)
        return neighbors, has_bond

    def list_bonds(self) -> tuple[NDArray[np.signedinteger], NDArray[np.int32]]:
        """Return the indices of the bonds that exist, shape (bond_count,), and their edges, shape (bond_count, 2)."""
        bond_indices = np.empty(self.weight_count, np.int32)
        edges = np.empty((self.weight_count, 2), np.int32)
        bond_count = 0
        for axis in range(len(self.bond_offsets)):
            for start in range(0, self.spin_count, _CHUNK_SPIN_COUNT):
                spin_indices = np.arange(
                    start, min(start + _CHUNK_SPIN_COUNT, self.spin_count), dtype=np.int32
                )
                neighbors, has_bond = self.step_along_axis(spin_indices, axis)
                bonded_spins = spin_indices[has_bond]
                rows = slice(bond_count, bond_count + len(bonded_spins))
                bond_indices[rows] = axis * self.spin_count + bonded_spins
                edges[rows, 0] = bonded_spins
                edges[rows, 1] = neighbors[has_bond]
                bond_count = rows.stop
        return bond_indices[:bond_count], edges[:bond_count]

    def find_neighbors(self, spin_index: int) -> tuple[NDArray[np.integer], NDArray[np.integer]]:
        """Return the indices of one spin's bonds, and the index of the spin at the other end of each."""
        bond_indices = []
        neighbors = []
        for direction in (1, -1):
            for axis in range(len(self.bond_offsets)):
                [neighbor], [has_bond] = self.step_along_axis(np.array([spin_index]), axis, direction)
                if has_bond:
                    first_spin = spin_index if direction > 0 else neighbor
                    bond_indices.append(axis * self.spin_count + first_spin)
                    neighbors.append(neighbor)
        return np.array(bond_indices), np.array(neighbors)

    def get_spin_name(self, spin_index: int) -> str:
        if self.shape is LatticeShape.CHAIN:
            return f"place {spin_index}"
        column, row, layer = self.to_coordinates(spin_index)
        name = f"row {row}, column {column}"
        return f"layer {layer}, {name}" if self.depth > 1 else name


@dataclass(frozen=True)
class DenseLayout(LatticeLayout):
    """Spins that are displayed on a grid, with every pair joined: bond `i * spin_count + j` joins i to j > i."""

    periodic: bool = False

    @property
    @override
    def weight_count(self) -> int:
        return self.spin_count**2

    @override
    def list_bonds(self) -> tuple[NDArray[np.signedinteger], NDArray[np.int32]]:
        first_spins, second_spins = np.triu_indices(self.spin_count, 1)
        edges = np.stack([first_spins, second_spins], axis=1, dtype=np.int32)
        return first_spins * self.spin_count + second_spins, edges

    @override
    def find_neighbors(self, spin_index: int) -> tuple[NDArray[np.integer], NDArray[np.integer]]:
        neighbors = np.delete(np.arange(self.spin_count), spin_index)
        bond_indices = np.minimum(neighbors, spin_index) * self.spin_count + np.maximum(neighbors, spin_index)
        return bond_indices, neighbors


@dataclass(frozen=True, eq=False)
class GraphLayout:
    """An arbitrary graph. Its arrays are never mutated, so snapshots and the undo history can share them.

    Attributes:
        edges: The two spin indices of each bond, shape (bond_count, 2).
        positions: Where each spin is drawn, with x to the right, y downward and neighbors about 1 apart.
            Shape (spin_count, 2).
        names: One for each spin, or empty.
    """

    edges: NDArray[np.int32]
    positions: NDArray[np.float64]
    names: tuple[str, ...] = ()

    @property
    def spin_count(self) -> int:
        return len(self.positions)

    @property
    def weight_count(self) -> int:
        return len(self.edges)

    def list_bonds(self) -> tuple[NDArray[np.signedinteger], NDArray[np.int32]]:
        """Return the bond indices, shape (bond_count,), and their edges, shape (bond_count, 2)."""
        return np.arange(len(self.edges)), self.edges

    def find_neighbors(self, spin_index: int) -> tuple[NDArray[np.integer], NDArray[np.integer]]:
        """Return the indices of one spin's bonds, and the index of the spin at the other end of each."""
        bond_indices, columns = np.nonzero(self.edges == spin_index)
        return bond_indices, self.edges[bond_indices, 1 - columns]

    def get_spin_name(self, spin_index: int) -> str:
        if self.names and self.names[spin_index]:
            return self.names[spin_index]
        return f"atom {spin_index}"


def compute_ring_positions(spin_count: int) -> NDArray[np.float64]:
    """Return (x, y) points that are 1 apart on a circle, clockwise from the top. Shape (spin_count, 2)."""
    angles = 2 * np.pi * np.arange(spin_count) / max(spin_count, 1)
    radius = 0.5 / np.sin(np.pi / max(spin_count, 2))
    return radius * np.stack([np.sin(angles), -np.cos(angles)], axis=1)


def require_lattice(layout: LatticeLayout | GraphLayout) -> LatticeLayout:
    """Return `layout`, or raise InputError if it was converted to a graph after an operation was requested."""
    if not isinstance(layout, LatticeLayout):
        raise InputError("That needs a lattice, and this is now a network.")
    return layout
