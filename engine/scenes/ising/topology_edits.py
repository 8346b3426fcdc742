"""Edits of a network's structure: its spins, its bonds and its variable type."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Self, override

import numpy as np

from engine.core.disk_arrays import copy_in_chunks, spill_to_disk
from engine.core.errors import InputError
from engine.core.vartype import Vartype
from engine.models.ising.layouts import GraphLayout, LatticeLayout, LatticeShape, require_lattice
from engine.models.ising.model import SpinNetwork
from engine.models.ising.resizing import create_resized_layout, resize_network
from engine.runtime.edits import Edit, RestoreState
from engine.scenes.ising.display_grid import DisplayGrid
from engine.scenes.ising.state import IsingState

MAX_EDITABLE_SPINS = 400  # the largest graph that the window draws at its spins' own positions
_DEPTH_OFFSET = (0.8, 0.5)  # the (x, y) shift across the depth of a cubic lattice that is drawn as a graph


class TopologyEdit(Edit[IsingState]):
    """An edit that replaces the network with a transformed one."""

    @abstractmethod
    def transform_network(self, network: SpinNetwork) -> SpinNetwork:
        """Return a new network, which may share the arrays that do not change."""

    @override
    def apply(self, state: IsingState) -> Edit[IsingState]:
        old_network = state.network
        state.replace_network(self.transform_network(old_network))
        return RestoreState(_NetworkMemento.from_network(old_network), self.label)


@dataclass(frozen=True)
class _NetworkMemento:
    """A network with its own copy of the weights, which is on disk if it is large."""

    network: SpinNetwork

    @classmethod
    def from_network(cls, network: SpinNetwork) -> Self:
        # The weights are copied even if the next network shares them: undoing a later topology edit replaces
        # that array, so undoing a weight edit would no longer reach this one.
        return cls(replace(network, weights=spill_to_disk(network.weights)))

    @property
    def nbytes(self) -> int:
        network = self.network
        nbytes = network.weights.nbytes + network.state.nbytes + network.clamped.nbytes
        if network.fields.any():  # zeros that were never written occupy no memory
            nbytes += network.fields.nbytes
        if isinstance(network.layout, GraphLayout):
            nbytes += network.layout.edges.nbytes + network.layout.positions.nbytes
        return nbytes

    def capture(self, state: IsingState) -> Self:
        return self.from_network(state.network)

    def restore(self, state: IsingState) -> None:
        weights = copy_in_chunks(self.network.weights, np.empty_like(self.network.weights))
        state.replace_network(replace(self.network, weights=weights))


@dataclass
class ResizeLattice(TopologyEdit):
    """Change a lattice's size and boundary, and its shape unless `shape` is None. See `resize_network`."""

    width: int
    height: int
    periodic: bool
    depth: int = 1
    shape: LatticeShape | None = None
    label = "Change lattice"

    @classmethod
    def from_shape(cls, lattice: LatticeLayout, shape: LatticeShape) -> Self:
        """Return the edit that gives `lattice` another shape and about the same number of spins."""
        side_length = round(lattice.spin_count ** (1 / shape.dimension_count))
        side_length = min(max(2, side_length), shape.max_side_length)
        if lattice.shape.dimension_count == shape.dimension_count == 2:
            width, height = lattice.size
        else:
            width = height = side_length
        if shape is LatticeShape.HONEYCOMB:  # it can be periodic only if both sides are even
            width += width % 2
            height += height % 2
        return cls(width, height, lattice.periodic, side_length, shape)

    @override
    def transform_network(self, network: SpinNetwork) -> SpinNetwork:
        lattice = require_lattice(network.layout)
        size = (self.width, self.height, self.depth)
        return resize_network(
            network, create_resized_layout(self.shape or lattice.shape, size, self.periodic)
        )


class ConvertToGraph(TopologyEdit):
    """Convert a lattice to a graph, whose spins and bonds can be added, moved and deleted."""

    label = "Turn into a network"

    @override
    def transform_network(self, network: SpinNetwork) -> SpinNetwork:
        lattice = require_lattice(network.layout)
        if lattice.spin_count > MAX_EDITABLE_SPINS:
            raise InputError(
                f"Only a lattice of up to {MAX_EDITABLE_SPINS} atoms can be turned into a network; "
                f"this one has {lattice.spin_count:,}."
            )
        bond_indices, edges = lattice.list_bonds()
        grid = DisplayGrid.from_layout(lattice)
        layers, indices_in_layer = np.divmod(np.arange(lattice.spin_count), grid.spin_count)
        layer_offsets = layers[:, None] * _DEPTH_OFFSET / lattice.depth
        positions = grid.to_positions(grid.to_cells(indices_in_layer)) + layer_offsets
        return replace(network, layout=GraphLayout(edges, positions), weights=network.weights[bond_indices])


@dataclass
class ConvertVartype(TopologyEdit):
    """Convert a graph between ±1 and 0/1 spins, preserving the probability of every state."""

    vartype: Vartype
    label = "Change the atoms' values"

    @override
    def transform_network(self, network: SpinNetwork) -> SpinNetwork:
        _require_graph(network)  # the lattice kernel and lattice archives support only ±1 spins
        return network.to_vartype(self.vartype)


@dataclass
class AddSpin(TopologyEdit):
    """Append a free spin that is up and has no bond, field or name."""

    position: tuple[float, float]
    label = "Add atom"

    @override
    def transform_network(self, network: SpinNetwork) -> SpinNetwork:
        graph = _require_graph(network)
        if graph.spin_count >= MAX_EDITABLE_SPINS:
            raise InputError(
                f"The editor takes up to {MAX_EDITABLE_SPINS} atoms; open larger networks as edge lists."
            )
        positions = np.vstack([graph.positions, self.position])
        names = (*graph.names, "") if graph.names else ()
        return replace(
            network,
            layout=GraphLayout(graph.edges, positions, names),
            fields=np.append(network.fields, 0.0),
            state=np.append(network.state, np.int8(1)),
            clamped=np.append(network.clamped, False),
        )


@dataclass
class DeleteSpin(TopologyEdit):
    """Delete a spin and its bonds. The indices of the later spins decrease by one."""

    spin_index: int
    label = "Delete atom"

    @override
    def apply(self, state: IsingState) -> Edit[IsingState]:
        if self.spin_index < state.protected_spin_count:
            raise InputError(
                f"Atom {self.spin_index} cannot be deleted: "
                f"this scene needs its first {state.protected_spin_count} atoms."
            )
        return super().apply(state)

    @override
    def transform_network(self, network: SpinNetwork) -> SpinNetwork:
        graph = _require_graph(network, self.spin_index)
        if graph.spin_count == 1:
            raise InputError("A network needs at least one atom.")
        spin_mask = np.arange(graph.spin_count) != self.spin_index
        bond_mask = (graph.edges != self.spin_index).all(axis=1)
        edges = graph.edges[bond_mask]
        edges[edges > self.spin_index] -= 1
        names = graph.names[: self.spin_index] + graph.names[self.spin_index + 1 :]
        return replace(
            network,
            layout=GraphLayout(edges, graph.positions[spin_mask], names),
            weights=network.weights[bond_mask],
            fields=network.fields[spin_mask],
            state=network.state[spin_mask],
            clamped=network.clamped[spin_mask],
        )


@dataclass
class AddBond(TopologyEdit):
    first_spin: int
    second_spin: int
    weight: float
    label = "Add bond"

    @override
    def transform_network(self, network: SpinNetwork) -> SpinNetwork:
        graph = _require_graph(network, self.first_spin, self.second_spin)
        if self.first_spin == self.second_spin:
            raise InputError(f"A bond cannot join atom {self.first_spin} to itself.")
        _, neighbors = graph.find_neighbors(self.first_spin)
        if self.second_spin in neighbors:
            raise InputError(f"Atoms {self.first_spin} and {self.second_spin} are already joined.")
        edges = np.vstack([graph.edges, np.array([self.first_spin, self.second_spin], np.int32)])
        weights = np.append(network.weights, self.weight)
        return replace(network, layout=replace(graph, edges=edges), weights=weights)


@dataclass
class DeleteBond(TopologyEdit):
    bond_index: int
    label = "Delete bond"

    @override
    def transform_network(self, network: SpinNetwork) -> SpinNetwork:
        graph = _require_graph(network)
        bond_mask = np.arange(len(graph.edges)) != self.bond_index
        layout = replace(graph, edges=graph.edges[bond_mask])
        return replace(network, layout=layout, weights=network.weights[bond_mask])


@dataclass
class MoveOrRenameSpin(Edit[IsingState]):
    """Set a spin's position or name, where it is not None. The energy is unchanged, so the statistics continue."""

    spin_index: int
    position: tuple[float, float] | None = None
    name: str | None = None

    @override
    def apply(self, state: IsingState) -> Edit[IsingState]:
        graph = _require_graph(state.network, self.spin_index)
        positions = graph.positions.copy()
        names = list(graph.names or [""] * graph.spin_count)
        inverse = MoveOrRenameSpin(self.spin_index, tuple(positions[self.spin_index]), names[self.spin_index])
        if self.position is not None:
            positions[self.spin_index] = self.position
        if self.name is not None:
            names[self.spin_index] = self.name
        state.network.layout = GraphLayout(graph.edges, positions, tuple(names) if any(names) else ())
        return inverse


def _require_graph(network: SpinNetwork, *spin_indices: int) -> GraphLayout:
    """Return the layout, or raise InputError unless it is a graph that contains all of `spin_indices`."""
    if not isinstance(network.layout, GraphLayout):
        raise InputError("A lattice's atoms and bonds are fixed; turn it into a network first.")
    for spin_index in spin_indices:
        if not 0 <= spin_index < network.spin_count:
            raise InputError(f"There is no atom {spin_index}; the network has {network.spin_count:,} atoms.")
    return network.layout
