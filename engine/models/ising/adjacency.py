"""Converts a network's bonds to the arrays that the graph kernel and the cluster kernel read."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from engine.core.vartype import Vartype
from engine.kernels.buffers import round_up
from engine.kernels.clusters import LANES, ClusterData
from engine.kernels.graph import Adjacency
from engine.models.ising.model import SpinNetwork


def build_adjacency(network: SpinNetwork) -> tuple[Adjacency, NDArray[np.signedinteger]]:
    """Return the network in compressed sparse row form, in which each bond has an entry at both of its spins.

    Returns:
        The adjacency, with copies of the weights and the total fields, and the bond index of each entry.
    """
    bond_indices, edges = network.layout.list_bonds()
    entry_order = np.argsort(edges.ravel(), kind="stable")
    entry_bonds = bond_indices[entry_order // 2]
    degrees = np.bincount(edges.ravel(), minlength=network.spin_count)
    adjacency = Adjacency(
        offsets=np.concatenate([[0], degrees.cumsum()]).astype(np.uint64),
        neighbors=edges[:, ::-1].ravel()[entry_order].astype(np.uint32),
        weights=network.weights[entry_bonds],
        fields=network.compute_total_fields(),
        low_value=network.vartype.low_value,
    )
    return adjacency, entry_bonds


class ClusterBuffers:
    """Owns the inputs and the work arrays of Wolff or Swendsen-Wang cluster moves.

    Swendsen-Wang visits every bond once, so it reads an edge list. Wolff grows one cluster from spin to spin, so
    it reads an adjacency list.

    Attributes:
        data: The kernel's argument. `refresh` replaces it.
    """

    def __init__(self, network: SpinNetwork, is_swendsen_wang: bool) -> None:
        self._network = network
        if is_swendsen_wang:
            self._entry_bonds, edges = network.layout.list_bonds()
            offsets = np.zeros(0, np.uint64)
            sources, targets = np.ascontiguousarray(edges.T, np.uint32)
        else:
            adjacency, self._entry_bonds = build_adjacency(network)
            offsets = adjacency.offsets
            sources = np.zeros(0, np.uint32)
            targets = adjacency.neighbors
        padded_entry_count = round_up(len(targets), LANES)
        padded_spin_count = round_up(network.spin_count, LANES)
        self.data = ClusterData(
            is_swendsen_wang=is_swendsen_wang,
            low_value=network.vartype.low_value,
            has_fields_or_clamps=False,
            offsets=offsets,
            bond_sources=sources,
            bond_targets=targets,
            weights=np.zeros(padded_entry_count, np.float32),
            bond_probabilities=np.zeros(padded_entry_count, np.float32),
            active_bond_signs=np.zeros(padded_entry_count, np.int8),
            cached_beta=np.zeros(1),
            fields=network.fields,
            clamped=network.clamped,
            spins=np.zeros(padded_spin_count, np.int8),
            members=np.zeros(padded_spin_count + 1, np.uint32),
            active_bonds=np.zeros(len(sources) + 1, np.uint32),
            flip_energies=np.zeros(padded_spin_count if is_swendsen_wang else 0, np.float32),
            flipped=np.zeros(padded_spin_count, np.int8),
        )
        self.refresh()

    @property
    def cluster_mask(self) -> NDArray[np.bool_]:
        """Whether the last move flipped each spin. This is a view, which the next move overwrites."""
        return self.data.flipped[: self._network.spin_count].view(bool)

    def refresh(self) -> None:
        """Copy the network's current weights and fields, converted to ±1 spins."""
        network = self._network
        if network.vartype is not Vartype.SPIN:
            # The kernel receives the uniform field separately, at each call.
            network = replace(network, uniform_field=0.0).to_vartype(Vartype.SPIN)
        self.data.weights[: len(self._entry_bonds)] = network.weights[self._entry_bonds]
        self.data.cached_beta[0] = np.nan  # invalidates `bond_probabilities`
        has_fields_or_clamps = bool(network.fields.any() or network.clamped.any())
        self.data = self.data._replace(fields=network.fields, has_fields_or_clamps=has_fields_or_clamps)
