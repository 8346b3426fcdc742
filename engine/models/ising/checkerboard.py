"""Packs a lattice by checkerboard color, so that the kernel updates each color in one flat, vectorized loop.

A *cell* is a position in the lattice after it is given a one-cell halo, numbered in row-major order. Rows and layers
are padded until their length is 1 modulo the number of colors (two, or three on the triangular lattice), so a cell's
color is its number modulo the number of colors. A *slot* is a cell's index in the packed arrays, which store one
color after another. From a slot of a given color, each neighbor is then at a constant offset.

A sweep consists of *passes*, and no two neighbors are updated in the same one. Normally a spin's pass is its color.
If a periodic side is not a multiple of the number of colors, its last row, column or layer gets later passes.
"""

import functools

import numpy as np
from numpy.typing import NDArray

from engine.kernels import lattice as lattice_kernel
from engine.kernels.buffers import allocate_aligned, round_up
from engine.kernels.lattice import BORDER, CLAMPED, LANES, MAX_NEIGHBORS, PackedLattice
from engine.models.ising.layouts import LatticeShape, require_lattice
from engine.models.ising.model import ALL_INDICES, Indices, NetworkArrayName, SpinNetwork

_VERTICAL_AXIS = 1
_SECOND_BOND = np.array([1])


class LatticePacker:
    """Builds and maintains the arrays that the lattice kernel reads.

    Attributes:
        packed: The kernel's argument. `refresh` may replace it.
    """

    kernel = staticmethod(lattice_kernel.sweep_lattice)

    def __init__(self, network: SpinNetwork) -> None:
        self._network = network
        self._layout = require_lattice(network.layout)
        self._color_count = 3 if self._layout.shape is LatticeShape.TRIANGULAR else 2

        # These are indexed by coordinate: column, row, layer.
        self._side_lengths = np.array([self._layout.width, self._layout.height, self._layout.depth])
        self._halo_widths = (self._side_lengths > 1).astype(int)
        self._cell_strides = np.zeros(3, int)
        cell_count = 1
        for axis, length in enumerate((self._side_lengths + 2 * self._halo_widths).tolist()):
            self._cell_strides[axis] = cell_count
            cell_count = round_up(cell_count * length - 1, self._color_count) + 1

        self._first_spin_cell = int(self._cell_strides @ self._halo_widths)
        # A margin at both ends of each color keeps every vector load of neighbors within the arrays.
        self._margin = round_up(self._first_spin_cell // self._color_count + 2, LANES)
        self._slots_per_color = round_up(cell_count // self._color_count + 2, LANES) + 2 * self._margin
        self._slot_count = self._color_count * self._slots_per_color

        # The pass of each slot if no spin were clamped.
        self._pass_indices = np.full(self._slot_count, BORDER, np.int8)
        self._pack_into(self._pass_indices, self._assign_passes())
        pass_count = self._pass_indices.max() + 1
        blocks_by_pass = [self._find_blocks(pass_index) for pass_index in range(pass_count)]
        self._nonempty_passes = tuple(index for index, blocks in enumerate(blocks_by_pass) if len(blocks))

        self.packed = self._allocate_packed_lattice(blocks_by_pass)
        self.packed.pass_indices[:] = self._pass_indices
        self.refresh("weights", ALL_INDICES)
        if network.fields.any():
            self.refresh("fields", ALL_INDICES)
        if network.clamped.any():
            self.refresh("clamped", ALL_INDICES)

    @property
    def nanoseconds_per_sweep(self) -> float:
        nanoseconds_per_spin = 0.4 if np.isnan(self.packed.uniform_weight) else 0.2
        return nanoseconds_per_spin * self._layout.spin_count + 200

    def get_slots(self, spin_indices: NDArray[np.integer]) -> NDArray[np.integer]:
        return self._to_slots(self._to_cells(*self._layout.to_coordinates(spin_indices)))

    def get_update_order(self) -> NDArray[np.integer]:
        """Return the indices of the free spins, sorted by pass."""
        free_indices = np.flatnonzero(~self._network.clamped)
        return free_indices[np.argsort(self._pass_indices[self.get_slots(free_indices)], kind="stable")]

    def get_phases(
        self, updates_spins: bool, moves_clusters: bool, stores_samples: bool
    ) -> NDArray[np.int64]:
        """Return the kernel's program: rows of (operation, first pass, last pass)."""
        return _build_phases(self._nonempty_passes, updates_spins, moves_clusters, stores_samples)

    def with_free_spins(self, spin_indices: NDArray[np.integer]) -> PackedLattice:
        """Return `packed` with all the other spins marked as clamped. It shares the remaining arrays."""
        pass_indices = np.where(self._pass_indices == BORDER, np.int8(BORDER), np.int8(CLAMPED))
        slots = self.get_slots(spin_indices)
        pass_indices[slots] = self._pass_indices[slots]
        return self.packed._replace(pass_indices=pass_indices)

    def set_thread_count(self, thread_count: int) -> None:
        """Do nothing, because the lattice kernel has no per-thread arrays."""

    def refresh(self, array_name: NetworkArrayName, indices: Indices) -> None:
        """Copy the elements `indices` of the network's weights, fields or clamps to the packed arrays."""
        if array_name == "clamped":
            self._refresh_clamps(indices)
        elif array_name == "fields":
            self._refresh_fields(indices)
        else:
            self._refresh_weights(indices)

    def _refresh_clamps(self, spin_indices: Indices) -> None:
        clamped = self._network.clamped
        if isinstance(spin_indices, slice):
            packed_clamps = np.zeros(self._slot_count, np.bool_)
            self._pack_into(packed_clamps, clamped)
            self.packed.pass_indices[:] = np.where(packed_clamps, CLAMPED, self._pass_indices)
        else:
            slots = self.get_slots(spin_indices)
            self.packed.pass_indices[slots] = np.where(
                clamped[spin_indices], CLAMPED, self._pass_indices[slots]
            )

    def _refresh_fields(self, spin_indices: Indices) -> None:
        fields = self._network.fields
        packed_fields = self.packed.fields
        if not len(packed_fields):
            packed_fields = np.zeros(self._slot_count, np.float32)
        if isinstance(spin_indices, slice):
            self._pack_into(packed_fields, fields)
        else:
            packed_fields[self.get_slots(spin_indices)] = fields[spin_indices]
        has_fields = fields[spin_indices].any() or fields.any()  # the first test usually avoids a full scan
        self.packed = self.packed._replace(fields=packed_fields if has_fields else np.zeros(0, np.float32))
        self._refresh_uniform_weight()

    def _refresh_weights(self, bond_indices: Indices) -> None:
        weights = self._network.weights
        packed_weights = self.packed.weights
        if isinstance(bond_indices, slice):
            for axis, axis_weights in enumerate(weights.reshape(-1, self._layout.spin_count)):
                self._pack_into(packed_weights[axis], axis_weights)
            self._refresh_uniform_weight()
        else:
            axes, spin_indices = np.divmod(bond_indices, self._layout.spin_count)
            packed_weights[axes, self.get_slots(spin_indices)] = weights[bond_indices]
            self._refresh_uniform_weight(bond_indices)
        halo_slots, source_slots = self.packed.halo_pairs.T
        packed_weights[:, halo_slots] = packed_weights[:, source_slots]

    def _refresh_uniform_weight(self, likely_outliers: NDArray[np.integer] = _SECOND_BOND) -> None:
        """Enable the kernel's fast path if all the weights are equal and no spin has a field of its own.

        Args:
            likely_outliers: Indices of bonds to compare first, which usually avoids a scan of all the weights.
        """
        weights = self._network.weights
        is_uniform = (
            not len(self.packed.fields)
            and (weights[likely_outliers] == weights[0]).all()
            and (weights == weights[0]).all()
        )
        self.packed = self.packed._replace(uniform_weight=float(weights[0]) if is_uniform else np.nan)

    def _to_cells(
        self,
        columns: NDArray[np.integer] | int,
        rows: NDArray[np.integer] | int,
        layers: NDArray[np.integer] | int,
    ) -> NDArray[np.int64]:
        column_stride, row_stride, layer_stride = self._cell_strides
        offsets = columns * column_stride + rows * row_stride + layers * layer_stride
        return np.asarray(self._first_spin_cell + offsets)

    def _to_slots(self, cells: NDArray[np.integer]) -> NDArray[np.integer]:
        indices_in_color = cells // self._color_count
        colors = cells - indices_in_color * self._color_count  # faster than NumPy's remainder
        return self._margin + colors * self._slots_per_color + indices_in_color

    def _pack_into(self, destination: NDArray[np.generic], spin_values: NDArray[np.generic]) -> None:
        """Write one value for each spin to that spin's slot, without building an array of all the slots."""
        spin_values = spin_values.reshape(self._side_lengths[::-1])
        step = self._color_count
        # Every `step`-th spin along each axis has the same color, and their slots are `_cell_strides` apart.
        byte_strides = tuple(self._cell_strides[::-1] * destination.itemsize)
        for layer, row, column in np.ndindex(*np.minimum(spin_values.shape, step)):
            sublattice = spin_values[layer::step, row::step, column::step]
            first_slot = self._to_slots(self._to_cells(column, row, layer))
            target = np.lib.stride_tricks.as_strided(destination[first_slot:], sublattice.shape, byte_strides)
            target[:] = sublattice

    def _assign_passes(self) -> NDArray[np.int8]:
        """Return the pass of each spin, shape (depth, height, width)."""
        color_count = self._color_count
        columns, rows, layers = (
            (np.arange(length) % color_count).astype(np.int8) for length in self._side_lengths
        )
        # (column + row + layer) % color_count has only `color_count` distinct rows, which are copied.
        row_patterns = (np.arange(color_count, dtype=np.int8)[:, None] + columns) % color_count
        passes = row_patterns[(layers[:, None] + rows) % color_count]
        for axis, length in enumerate(self._side_lengths.tolist()):
            if self._layout.periodic and length > 1 and length % color_count:
                last_slice = np.moveaxis(passes, 2 - axis, 0)[-1]
                last_slice += color_count << axis
        return passes

    def _find_blocks(self, pass_index: int) -> NDArray[np.integer]:
        """Return the first slot of each vector of `LANES` slots that contains a spin of the pass."""
        mask_words = (self._pass_indices == pass_index).view(np.uint64)  # tests eight slots at a time
        return LANES * np.flatnonzero(mask_words.reshape(-1, LANES // 8).any(axis=1))

    def _find_halo_pairs(self) -> NDArray[np.integer]:
        """Return rows of (halo slot, slot of the spin that it copies). An open lattice has none."""
        pairs: list[NDArray[np.integer]] = [np.zeros((0, 2), int)]
        halo_axes = np.flatnonzero(self._halo_widths).tolist() if self._layout.periodic else []
        for axis in halo_axes:
            ranges = [
                np.arange(-halo_width, length + halo_width)
                for length, halo_width in zip(self._side_lengths, self._halo_widths, strict=True)
            ]
            ranges[axis] = ranges[axis][[0, -1]]
            coordinates = np.array(np.meshgrid(*ranges, indexing="ij")).reshape(3, -1)
            halo_cells = self._to_cells(*coordinates)
            source_cells = self._to_cells(*(coordinates % self._side_lengths[:, None]))
            pairs.append(self._to_slots(np.stack([halo_cells, source_cells], axis=1)))
        return np.concatenate(pairs)

    def _compute_neighbor_offsets(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return the kernel's tables for finding a slot's neighbors.

        Returns:
            For each color, the offsets from a slot to its neighbors and to their bonds' weights, forward neighbors
            first, shape (color_count, 2, MAX_NEIGHBORS); and the number of forward neighbors, shape (color_count,).
        """
        bond_offsets = self._layout.bond_offsets
        offsets = np.zeros((self._color_count, 2, MAX_NEIGHBORS), np.int64)
        forward_counts = np.zeros(self._color_count, np.int64)
        for color in range(self._color_count):
            steps = [(direction, axis) for direction in (1, -1) for axis in range(len(bond_offsets))]
            if self._layout.shape is LatticeShape.HONEYCOMB:
                # Color 0 has no upward bond, and color 1 has no downward bond.
                steps.remove((1 if color else -1, _VERTICAL_AXIS))
            for neighbor_index, (direction, axis) in enumerate(steps):
                neighbor_cell = color + direction * self._cell_strides @ bond_offsets[axis]
                slot_offset = self._to_slots(neighbor_cell) - self._to_slots(np.array(color))
                offsets[color, 0, neighbor_index] = slot_offset
                offsets[color, 1, neighbor_index] = axis * self._slot_count
                if direction > 0:
                    forward_counts[color] += 1
                else:  # a bond's weight is stored at the slot that it leads forward from
                    offsets[color, 1, neighbor_index] += slot_offset
        return offsets, forward_counts

    def _allocate_packed_lattice(self, blocks_by_pass: list[NDArray[np.integer]]) -> PackedLattice:
        """Return the kernel's argument, with its index tables filled in and its values zero."""
        layout = self._layout
        halo_pairs = self._find_halo_pairs()
        source_passes = self._pass_indices[halo_pairs[:, 1]]
        halo_pairs_by_pass = [halo_pairs[source_passes == index] for index in range(len(blocks_by_pass))]
        layers, rows = np.indices((layout.depth, layout.height)).reshape(2, -1)
        neighbor_offsets, forward_counts = self._compute_neighbor_offsets()
        return PackedLattice(
            width=layout.width,
            color_count=self._color_count,
            margin=self._margin,
            slots_per_color=self._slots_per_color,
            degree=layout.degree,
            uniform_weight=np.nan,
            row_cells=self._to_cells(0, rows, layers),
            spins=_allocate_aligned_bytes(self._slot_count),
            pass_indices=_allocate_aligned_bytes(self._slot_count),
            weights=allocate_aligned(len(layout.bond_offsets), self._slot_count),
            fields=np.zeros(0, np.float32),
            neighbor_offsets=neighbor_offsets,
            forward_counts=forward_counts,
            blocks=np.concatenate(blocks_by_pass).astype(np.uint32),
            block_offsets=np.cumsum([0, *map(len, blocks_by_pass)]),
            halo_pairs=np.concatenate(halo_pairs_by_pass).astype(np.uint32),
            halo_offsets=np.cumsum([0, *map(len, halo_pairs_by_pass)]),
        )


def _allocate_aligned_bytes(count: int) -> NDArray[np.int8]:
    return allocate_aligned(count // np.dtype(np.float32).itemsize).view(np.int8)


@functools.cache
def _build_phases(
    passes: tuple[int, ...], updates_spins: bool, moves_clusters: bool, stores_samples: bool
) -> NDArray[np.int64]:
    load_phases = [(lattice_kernel.LOAD, 0, 0), (lattice_kernel.COPY_HALO, 0, passes[-1])]
    store_phase = (lattice_kernel.STORE, 0, 0)
    phases = list(load_phases)
    if updates_spins:
        for pass_index in passes:
            phases.append((lattice_kernel.UPDATE, pass_index, pass_index))
            phases.append((lattice_kernel.COPY_HALO, pass_index, pass_index))
        if moves_clusters:  # a cluster move works on the unpacked spins
            phases += [store_phase, (lattice_kernel.MOVE_CLUSTERS, 0, 0), *load_phases]
    phases.append((lattice_kernel.MEASURE, 0, 0))
    if stores_samples:
        phases.append((lattice_kernel.STORE_SAMPLE, 0, 0))
    phases.append(store_phase)
    return np.array(phases)
