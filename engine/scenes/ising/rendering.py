"""The visible part of a network as arrays for the window to draw, at no more than screen resolution."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.core.vartype import Vartype
from engine.models.ising.layouts import DenseLayout, GraphLayout, LatticeLayout
from engine.models.ising.model import SpinNetwork
from engine.scenes.ising.display_grid import DisplayGrid
from engine.scenes.ising.topology_edits import MAX_EDITABLE_SPINS
from engine.scenes.ising.view import IsingView

SHADE_COUNT = 5  # a pixel shows 0 to 4 up spins
_MIN_DIAGRAM_SCALE = 20  # pixels per spin
_MIN_DENSE_DIAGRAM_SCALE = 40
_MIN_SCREEN_PIXELS_PER_RASTER_PIXEL = 0.9
_STUB_LENGTH = 0.62  # the drawn fraction of a bond that wraps around a periodic boundary


@dataclass(frozen=True, eq=False)
class Diagram:
    """The n visible spins and b visible bonds, to be drawn individually.

    Attributes:
        spin_indices: Shape (n,).
        positions: The (x, y) of each spin, shape (n, 2).
        state: Spin values, shape (n,).
        clamped: Shape (n,).
        fields: Each spin's own field, without the uniform field. Shape (n,).
        cluster_mask: Whether the last cluster move flipped each spin, shape (n,).
        bond_indices: Shape (b,). A bond that wraps around a boundary appears twice, as a stub at each end.
        segments: The (x, y) of both ends of each bond's line, shape (b, 2, 2).
        edges: The two spin indices of each bond, shape (b, 2).
        weights: Shape (b,).
        bond_energies: -w_ij s_i s_j, shape (b,).
        label_positions: The (x, y) of each bond's midpoint, as if a stub had its full length. Shape (b, 2).
    """

    spin_indices: NDArray[np.integer]
    positions: NDArray[np.float64]
    state: NDArray[np.int8]
    clamped: NDArray[np.bool_]
    fields: NDArray[np.float64]
    cluster_mask: NDArray[np.bool_]
    bond_indices: NDArray[np.integer]
    segments: NDArray[np.float64]
    edges: NDArray[np.integer]
    weights: NDArray[np.float64]
    bond_energies: NDArray[np.float64]
    label_positions: NDArray[np.float64]
    is_lattice: bool


@dataclass(frozen=True, eq=False)
class Raster:
    """The visible cells of the display grid, as an image.

    Attributes:
        left: The column of the first pixel's cell.
        top: The row of the first pixel's cell.
        stride: Cells per pixel, along each axis.
        shades: The number of up spins in a 2x2 block at each pixel, or 0 or 4 if `stride` is 1. A clamp adds
            `SHADE_COUNT`, and a flip by the last cluster move adds twice that. Shape (height, width).
        weights: The mean weight of each pixel's right and lower bonds, if the view asks for it.
    """

    left: int
    top: int
    stride: int
    shades: NDArray[np.uint8]
    weights: NDArray[np.float32] | None


class _BondGeometry(NamedTuple):
    """The attributes of a `Diagram` that depend only on which bonds are visible."""

    bond_indices: NDArray[np.integer]
    segments: NDArray[np.float64]
    edges: NDArray[np.integer]
    label_positions: NDArray[np.float64]


def render_network(
    network: SpinNetwork, view: IsingView, cluster_mask: NDArray[np.bool_] | None
) -> Diagram | Raster:
    """Return a diagram of a small graph or a zoomed-in lattice, and a raster of anything else.

    Args:
        cluster_mask: The spins to highlight, shape (spin_count,), or None.
    """
    layout = network.layout
    if isinstance(layout, GraphLayout) and layout.spin_count <= MAX_EDITABLE_SPINS:
        return _create_graph_diagram(network, layout, cluster_mask)
    min_diagram_scale = _MIN_DENSE_DIAGRAM_SCALE if isinstance(layout, DenseLayout) else _MIN_DIAGRAM_SCALE
    if isinstance(layout, LatticeLayout) and view.scale >= min_diagram_scale:
        return _create_lattice_diagram(network, layout, view, cluster_mask)
    return _create_raster(network, view, cluster_mask)


def _create_graph_diagram(
    network: SpinNetwork, graph: GraphLayout, cluster_mask: NDArray[np.bool_] | None
) -> Diagram:
    bond_indices, edges = graph.list_bonds()
    segments = graph.positions[edges]
    bonds = _BondGeometry(bond_indices, segments, edges, label_positions=segments.mean(axis=1))
    return _create_diagram(network, np.arange(graph.spin_count), graph.positions, bonds, cluster_mask)


def _create_lattice_diagram(
    network: SpinNetwork, lattice: LatticeLayout, view: IsingView, cluster_mask: NDArray[np.bool_] | None
) -> Diagram:
    grid = DisplayGrid.from_layout(lattice, view.layer)
    left, top, right, bottom = grid.find_cell_bounds(view.region)
    cell_indices = (np.arange(top, bottom)[:, None] * grid.width + np.arange(left, right)).ravel()
    spin_indices = grid.first_spin + cell_indices[cell_indices < grid.spin_count]
    positions = grid.to_positions(grid.to_cells(spin_indices))
    bonds = _compute_lattice_bond_geometry(lattice, grid, spin_indices)
    return _create_diagram(network, spin_indices, positions, bonds, cluster_mask)


def _compute_lattice_bond_geometry(
    lattice: LatticeLayout, grid: DisplayGrid, spin_indices: NDArray[np.integer]
) -> _BondGeometry:
    """Return the in-plane bonds of the spins. A bond between cells that are not adjacent becomes two stubs."""
    empty = _BondGeometry(np.zeros(0, int), np.zeros((0, 2, 2)), np.zeros((0, 2), int), np.zeros((0, 2)))
    if isinstance(lattice, DenseLayout):
        return empty
    cells = grid.to_cells(spin_indices)
    positions = grid.to_positions(cells)
    groups = [empty]
    for axis, offset in enumerate(lattice.in_plane_offsets):
        for direction in (1, -1):
            neighbors, has_bond = lattice.step_along_axis(spin_indices, axis, direction)
            adjacent_cells = cells + direction * np.array(offset)
            adjacent_positions = grid.to_positions(adjacent_cells)
            is_stub = (grid.to_cells(neighbors) != adjacent_cells).any(axis=1)
            lengths = np.where(is_stub, _STUB_LENGTH, 1)
            end_positions = positions + (adjacent_positions - positions) * lengths[:, None]
            # A bond starts at the spin that defines its index, so the backward direction swaps the ends.
            segments = np.stack([positions, end_positions][::direction], axis=1)
            edges = np.stack([spin_indices, neighbors][::direction], axis=1)
            midpoints = (positions + adjacent_positions) / 2
            is_drawn = has_bond if direction > 0 else has_bond & is_stub
            bond_indices = axis * lattice.spin_count + edges[is_drawn, 0]
            groups.append(
                _BondGeometry(bond_indices, segments[is_drawn], edges[is_drawn], midpoints[is_drawn])
            )
    return _BondGeometry(*(np.concatenate(arrays) for arrays in zip(*groups, strict=True)))


def _create_diagram(
    network: SpinNetwork,
    spin_indices: NDArray[np.integer],
    positions: NDArray[np.float64],
    bonds: _BondGeometry,
    cluster_mask: NDArray[np.bool_] | None,
) -> Diagram:
    weights = network.weights[bonds.bond_indices] if len(bonds.bond_indices) else np.zeros(0)
    return Diagram(
        spin_indices=spin_indices,
        positions=positions,
        state=network.state[spin_indices],
        clamped=network.clamped[spin_indices],
        fields=network.fields[spin_indices],
        cluster_mask=np.zeros(len(spin_indices), bool)
        if cluster_mask is None
        else cluster_mask[spin_indices],
        bond_indices=bonds.bond_indices,
        segments=bonds.segments,
        edges=bonds.edges,
        weights=weights,
        bond_energies=-weights * network.state[bonds.edges].prod(axis=1),
        label_positions=bonds.label_positions,
        is_lattice=isinstance(network.layout, LatticeLayout),
    )


@dataclass(frozen=True)
class _RasterWindow:
    """Selects every `stride`-th cell of a range of rows and columns, which excludes `right` and `bottom`."""

    grid: DisplayGrid
    left: int
    top: int
    right: int
    bottom: int
    stride: int

    @classmethod
    def from_view(cls, grid: DisplayGrid, view: IsingView) -> _RasterWindow:
        left, top, right, bottom = grid.find_cell_bounds(view.region)
        stride = max(1, math.ceil(_MIN_SCREEN_PIXELS_PER_RASTER_PIXEL / view.scale))
        if stride > 1:  # each pixel also reads the next row and the next column
            right = max(right - 1, 1)
            bottom = max(bottom - 1, 1)
        # Aligning to the stride selects the same cells during panning, which prevents flicker.
        return cls(grid, left - left % stride, top - top % stride, right, bottom, stride)

    def extract_pixels[Scalar: np.generic](
        self, spin_values: NDArray[Scalar], row_offset: int = 0, column_offset: int = 0
    ) -> NDArray[Scalar]:
        """Return a two-dimensional image, usually a view, of an array of shape (spin_count,)."""
        grid = self.grid
        displayed_values = spin_values[grid.first_spin : grid.first_spin + grid.spin_count]
        if grid.spin_count == grid.width * grid.height:
            image = displayed_values.reshape(grid.height, grid.width)
        else:
            image = np.resize(displayed_values, (grid.height, grid.width))
        rows = slice(self.top + row_offset, self.bottom + row_offset, self.stride)
        columns = slice(self.left + column_offset, self.right + column_offset, self.stride)
        return image[rows, columns]


def _create_raster(network: SpinNetwork, view: IsingView, cluster_mask: NDArray[np.bool_] | None) -> Raster:
    layout = network.layout
    window = _RasterWindow.from_view(DisplayGrid.from_layout(layout, view.layer), view)
    shades = _count_up_spins(network, window)
    clamped = window.extract_pixels(network.clamped)
    if clamped.any():
        shades += clamped * np.uint8(SHADE_COUNT)
    if cluster_mask is not None:
        shades += (window.extract_pixels(cluster_mask) & ~clamped) * np.uint8(2 * SHADE_COUNT)

    weights = None
    if view.show_weights and isinstance(layout, LatticeLayout):
        weights_by_axis = network.weights.reshape(len(layout.bond_offsets), -1)
        right_weights = window.extract_pixels(weights_by_axis[0])
        lower_axis = min(1, len(weights_by_axis) - 1)  # a chain has only one axis
        lower_weights = window.extract_pixels(weights_by_axis[lower_axis])
        weights = np.add(right_weights, lower_weights, dtype=np.float32) / 2
    return Raster(window.left, window.top, window.stride, shades, weights)


def _count_up_spins(network: SpinNetwork, window: _RasterWindow) -> NDArray[np.uint8]:
    """Return a new image with values from 0 to 4.

    A subsampled image averages 2x2 blocks, so that an antiferromagnet is gray and not one sublattice's color.
    """
    if window.stride == 1:
        return (window.extract_pixels(network.state) > 0) * np.uint8(SHADE_COUNT - 1)
    corners = [window.extract_pixels(network.state, row, column) for row, column in np.ndindex(2, 2)]
    sums = corners[0] + corners[1] + corners[2] + corners[3]
    if network.vartype is Vartype.SPIN:
        sums = (sums + 4) >> 1  # from -4..4 to 0..4
    return sums.view(np.uint8)
