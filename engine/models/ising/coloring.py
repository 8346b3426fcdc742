"""Packs a large graph by color, so that the kernel can update many spins at once.

No bond joins two spins of the same color. A *slot* is a spin's index in the packed arrays, which store one color
after another, each padded to whole vectors. Each slot's bonds are padded to whole groups of `BOND_GROUP_SIZE`.
"""

import itertools

import numpy as np
from numpy.typing import NDArray

from engine.kernels import sparse as sparse_kernel
from engine.kernels.buffers import round_up
from engine.kernels.graph import Adjacency
from engine.kernels.sparse import (
    BOND_GROUP_SIZE,
    CHUNK_SIZE,
    FIXED_POINT_ONE,
    LANES,
    PackedGraph,
    color_greedily,
)
from engine.models.ising.adjacency import build_adjacency
from engine.models.ising.model import Indices, NetworkArrayName, SpinNetwork

_MIN_WEIGHT_SUM = 1e-30  # keeps the fixed-point scale positive when all the weights are zero


class GraphPacker:
    """Builds and maintains the arrays that the sparse kernel reads.

    Attributes:
        packed: The kernel's argument. `refresh` and `set_thread_count` may replace it.
    """

    kernel = staticmethod(sparse_kernel.sweep_sparse)

    def __init__(self, network: SpinNetwork) -> None:
        self._network = network
        adjacency, self._entry_bonds = build_adjacency(network)
        degrees = np.diff(adjacency.offsets).astype(int)
        colors = _color_spins(adjacency)
        # Sorting each color by degree makes the length of the loop over a spin's bonds predictable for the CPU.
        self._spin_order = np.lexsort((degrees, colors))
        slots, self._color_offsets = _assign_slots(self._spin_order, np.bincount(colors))
        slot_count = int(self._color_offsets[-1])
        spin_indices = np.full(slot_count, -1, np.int32)
        spin_indices[slots] = np.arange(network.spin_count)

        group_counts = np.zeros(slot_count, np.uint32)
        group_counts[slots] = (degrees + BOND_GROUP_SIZE - 1) // BOND_GROUP_SIZE
        group_offsets = np.zeros(slot_count + 1, np.uint32)
        group_counts.cumsum(dtype=np.uint32, out=group_offsets[1:])
        # For each entry of the adjacency: the slot that it belongs to, and its index in the packed bond arrays.
        self._entry_slots = slots.repeat(degrees)
        shifts = BOND_GROUP_SIZE * group_offsets[slots].astype(int) - adjacency.offsets[:-1].astype(int)
        self._entry_positions = np.arange(len(self._entry_bonds)) + shifts.repeat(degrees)
        # A padding bond joins a slot to itself, with weight 0.
        neighbors = np.arange(slot_count, dtype=np.uint32).repeat(BOND_GROUP_SIZE * group_counts)
        neighbors[self._entry_positions] = slots[adjacency.neighbors]

        self.packed = PackedGraph(
            low_value=network.vartype.low_value,
            scale=1.0,
            spin_indices=spin_indices,
            slots=slots,
            free_mask=np.zeros(slot_count, np.int8),
            spins=np.zeros(slot_count, np.int8),
            group_offsets=group_offsets,
            neighbors=neighbors,
            weights=np.zeros(len(neighbors), np.int64),
            fields=np.zeros(0),
            local_fields=np.zeros((1, slot_count), np.int64),
            flipped_slots=np.zeros((1, CHUNK_SIZE + LANES), np.int32),
        )
        self._refresh_weights()
        self._refresh_fields()
        self._refresh_clamps()

    @property
    def nanoseconds_per_sweep(self) -> float:
        return 1.5 * len(self.packed.spins) + 0.15 * len(self.packed.weights) + 50 * len(self._color_offsets)

    def get_slots(self, spin_indices: NDArray[np.integer]) -> NDArray[np.integer]:
        return self.packed.slots[spin_indices]

    def get_update_order(self) -> NDArray[np.integer]:
        """Return the indices of the free spins, sorted by slot."""
        return self._spin_order[~self._network.clamped[self._spin_order]]

    def get_phases(
        self, updates_spins: bool, moves_clusters: bool, stores_samples: bool
    ) -> NDArray[np.int64]:
        """Return the kernel's program: rows of (operation, first slot, end slot)."""
        slot_count = len(self.packed.spins)
        load_phase = (sparse_kernel.LOAD, 0, slot_count)
        store_phase = (sparse_kernel.STORE, 0, slot_count)
        phases = [load_phase]
        if updates_spins:
            color_ranges = itertools.pairwise(self._color_offsets.tolist())
            phases += [(sparse_kernel.UPDATE, start, stop) for start, stop in color_ranges]
            if moves_clusters:  # a cluster move works on the unpacked spins
                phases += [store_phase, (sparse_kernel.MOVE_CLUSTERS, 0, slot_count), load_phase]
        phases.append((sparse_kernel.MEASURE, 0, slot_count))
        if stores_samples:
            phases.append((sparse_kernel.STORE_SAMPLE, 0, slot_count))
        phases.append(store_phase)
        return np.array(phases)

    def with_free_spins(self, spin_indices: NDArray[np.integer]) -> PackedGraph:
        """Return `packed` with all the other spins marked as clamped. It shares the remaining arrays."""
        free_mask = np.zeros_like(self.packed.free_mask)
        free_mask[self.get_slots(spin_indices)] = 1
        return self.packed._replace(free_mask=free_mask)

    def set_thread_count(self, thread_count: int) -> None:
        """Give each thread its own row of the work arrays, preserving the sum of the local fields."""
        if thread_count == len(self.packed.local_fields):
            return
        local_fields = np.zeros((thread_count, len(self.packed.spins)), np.int64)
        local_fields[0] = self.packed.local_fields.sum(axis=0)
        flipped_slots = np.zeros((thread_count, CHUNK_SIZE + LANES), np.int32)
        self.packed = self.packed._replace(local_fields=local_fields, flipped_slots=flipped_slots)

    def refresh(self, array_name: NetworkArrayName, indices: Indices) -> None:
        """Copy the network's weights, fields or clamps to the packed arrays: all of them, whatever `indices` is."""
        if array_name == "clamped":
            self._refresh_clamps()
        elif array_name == "fields":
            self._refresh_fields()
        else:
            self._refresh_weights()

    def _refresh_clamps(self) -> None:
        self.packed.free_mask[self.packed.slots] = ~self._network.clamped

    def _refresh_fields(self) -> None:
        fields = np.zeros(len(self.packed.spins))
        fields[self.packed.slots] = self._network.fields
        self.packed = self.packed._replace(fields=fields if fields.any() else fields[:0])

    def _refresh_weights(self) -> None:
        """Convert the weights to fixed point, with a scale at which no local field can overflow."""
        packed = self.packed
        weights = self._network.weights[self._entry_bonds]
        max_weight_sum = np.bincount(self._entry_slots, np.abs(weights), minlength=1).max()
        # With a power of two, integer weights are represented exactly.
        scale = 2.0 ** np.ceil(np.log2(max(max_weight_sum, _MIN_WEIGHT_SUM)))
        packed.weights[self._entry_positions] = np.rint(weights * (FIXED_POINT_ONE / scale))
        # The kernel's LOAD phase then adds the contribution of every spin to the local fields again.
        packed.spins[:] = 0
        packed.local_fields[:] = 0
        self.packed = packed._replace(scale=float(scale))


def _color_spins(adjacency: Adjacency) -> NDArray[np.int32]:
    """Return a color for each spin that differs from the colors of its neighbors."""
    spin_count = len(adjacency.offsets) - 1
    colors = np.full(spin_count, -1, np.int32)
    scratch = np.full(spin_count, -1, np.int32)
    color_greedily(adjacency.offsets, adjacency.neighbors, colors, scratch)
    return colors


def _assign_slots(
    spin_order: NDArray[np.integer], color_sizes: NDArray[np.integer]
) -> tuple[NDArray[np.uint32], NDArray[np.integer]]:
    """Return the slot of each spin, and the first slot of each color followed by the total number of slots.

    Args:
        spin_order: All the spin indices, sorted by color.
        color_sizes: The number of spins of each color.
    """
    color_offsets = np.cumsum([0, *(round_up(size, LANES) for size in color_sizes.tolist())])
    unpadded_offsets = color_sizes.cumsum() - color_sizes
    preceding_padding = color_offsets[:-1] - unpadded_offsets
    slots = np.empty(len(spin_order), np.uint32)
    slots[spin_order] = np.arange(len(spin_order)) + preceding_padding.repeat(color_sizes)
    return slots, color_offsets
