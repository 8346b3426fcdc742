"""Edits of a network's weights, fields, clamps and spin values. topology_edits.py changes its structure."""

from dataclasses import dataclass
from typing import Any, Self, override

import numpy as np
from numpy.typing import NDArray

from engine.core.disk_arrays import copy_in_chunks, spill_to_disk
from engine.core.errors import InputError
from engine.core.masks import Stroke
from engine.core.schema import validate_number
from engine.models.ising.layouts import require_lattice
from engine.models.ising.model import ALL_INDICES, Indices, NetworkArrayName, WeightPattern
from engine.runtime.edits import Edit, RestoreState
from engine.scenes.ising.display_grid import DisplayGrid
from engine.scenes.ising.state import IsingState


@dataclass
class SetElements(Edit[IsingState]):
    """Assign elements of one of the network's arrays. The inverse stores only the elements that changed.

    Attributes:
        indices: An index array, or `ALL_INDICES`.
        values: One value for each index, or a scalar.
    """

    array_name: NetworkArrayName
    indices: Indices
    values: NDArray[Any] | float

    @override
    def apply(self, state: IsingState) -> SetElements | None:
        array = getattr(state.network, self.array_name)
        if isinstance(self.indices, slice):
            old_values = spill_to_disk(array)
            copy_in_chunks(np.asarray(self.values), array)
            state.on_array_edited(self.array_name, self.indices)
            return SetElements(self.array_name, self.indices, old_values)

        _check_indices(self.indices, len(array), "bond" if self.array_name == "weights" else "atom")
        values = np.broadcast_to(self.values, self.indices.shape)
        is_changed = array[self.indices] != values
        changed_indices = self.indices[is_changed]
        if not len(changed_indices):
            return None
        old_values = spill_to_disk(array[changed_indices])
        array[changed_indices] = values[is_changed]
        state.on_array_edited(self.array_name, changed_indices)
        return SetElements(self.array_name, spill_to_disk(changed_indices), old_values)


@dataclass
class SetWeight(Edit[IsingState]):
    bond_index: int
    weight: float
    label = "Change weight"

    @override
    def apply(self, state: IsingState) -> Edit[IsingState] | None:
        weight = validate_number(self.weight, "A weight")
        return SetElements("weights", np.array([self.bond_index]), weight).apply(state)


@dataclass
class SetSpinField(Edit[IsingState]):
    """Set one spin's own field, which adds to the uniform field."""

    spin_index: int
    field: float
    label = "Change an atom's field"

    @override
    def apply(self, state: IsingState) -> Edit[IsingState] | None:
        field = validate_number(self.field, "A field")
        return SetElements("fields", np.array([self.spin_index]), field).apply(state)


@dataclass
class PaintWeights(Edit[IsingState]):
    """Set the weight of each bond in the displayed layer whose midpoint is under a brush stroke."""

    stroke: Stroke
    weight: float
    label = "Paint weights"

    @override
    def apply(self, state: IsingState) -> Edit[IsingState] | None:
        lattice = require_lattice(state.network.layout)
        grid = DisplayGrid.from_layout(lattice, state.view.layer)
        indices_by_axis = [
            axis * lattice.spin_count + grid.find_spins_under(self.stroke, offset)
            for axis, offset in enumerate(lattice.in_plane_offsets)
        ]
        weight = validate_number(self.weight, "A weight")
        return SetElements("weights", np.concatenate(indices_by_axis), weight).apply(state)


@dataclass
class FillWeights(Edit[IsingState]):
    """Replace all the weights with `pattern.generate_weights`."""

    pattern: WeightPattern
    scale: float
    seed: int
    label = "Set all weights"

    @override
    def apply(self, state: IsingState) -> Edit[IsingState] | None:
        scale = validate_number(self.scale, "A weight")
        weights = self.pattern.generate_weights(len(state.network.weights), self.seed, scale)
        return SetElements("weights", ALL_INDICES, weights).apply(state)


@dataclass
class SetSpins(Edit[IsingState]):
    """Set the values of spins, and clamp or unclamp them.

    Attributes:
        selection: An index array, `ALL_INDICES`, or a brush stroke on the displayed layer of a lattice.
        up: Whether each selected spin, or all of them, becomes up. None leaves the values unchanged.
        clamped: Whether each selected spin, or all of them, becomes clamped. None leaves the clamps unchanged.
    """

    selection: Indices | Stroke
    up: NDArray[np.bool_] | bool | None = None
    clamped: NDArray[np.bool_] | bool | None = None
    label = "Paint atoms"
    marks_modified = False

    @override
    def apply(self, state: IsingState) -> Edit[IsingState] | None:
        network = state.network
        indices = self._resolve_selection(state)
        inverse = SetSpins(indices)
        is_changed = False
        if self.up is not None:
            inverse.up = network.state[indices] > 0
            if SetElements("state", indices, network.vartype.to_values(self.up)).apply(state):
                is_changed = True
        if self.clamped is not None:
            inverse.clamped = network.clamped[indices].copy()
            if SetElements("clamped", indices, np.asarray(self.clamped, np.bool_)).apply(state):
                is_changed = True
        return inverse if is_changed else None

    def _resolve_selection(self, state: IsingState) -> Indices:
        if isinstance(self.selection, Stroke):
            grid = DisplayGrid.from_layout(require_lattice(state.network.layout), state.view.layer)
            return grid.find_spins_under(self.selection)
        if not isinstance(self.selection, slice):
            _check_indices(self.selection, state.network.spin_count, "atom")
        return self.selection


class ClampSpins(SetSpins):
    """The same change as `SetSpins`, but one that marks the scene as modified."""

    label = "Clamp atoms"
    marks_modified = True


@dataclass
class FlipSpin(Edit[IsingState]):
    spin_index: int
    label = "Flip atom"
    marks_modified = False

    @override
    def apply(self, state: IsingState) -> Edit[IsingState] | None:
        indices = np.array([self.spin_index])
        _check_indices(indices, state.network.spin_count, "atom")
        return SetSpins(indices, up=state.network.state[indices] <= 0).apply(state)


class LoadBestState(Edit[IsingState]):
    """Set the spins to the lowest-energy state found so far, if there is one."""

    label = "Load the best state"
    marks_modified = False

    @override
    def apply(self, state: IsingState) -> Edit[IsingState] | None:
        if state.best is None:
            return None
        _, best_spins = state.best
        return SetSpins(ALL_INDICES, up=best_spins > 0).apply(state)


class ResetChain(Edit[IsingState]):
    """Return to sweep 0 and the initial spin values, and stop annealing and hysteresis."""

    label = "Reset"
    marks_modified = False

    @override
    def apply(self, state: IsingState) -> Edit[IsingState]:
        memento = _ChainMemento(
            spins=state.create_initial_state(),
            sweep_count=0,
            update_index=0,
            replica_states=state.sampler.replica_states[:0],
        )
        return RestoreState(memento, self.label, self.marks_modified).apply(state)


@dataclass(frozen=True, eq=False)
class _ChainMemento:
    """The spin values and the position of the Markov chain."""

    spins: NDArray[np.int8]
    sweep_count: int
    update_index: int
    replica_states: NDArray[np.int8]

    @property
    def nbytes(self) -> int:
        return self.spins.nbytes + self.replica_states.nbytes

    def capture(self, state: IsingState) -> Self:
        spins = spill_to_disk(state.network.state)
        return type(self)(spins, state.sweep_count, state.update_index, state.sampler.replica_states)

    def restore(self, state: IsingState) -> None:
        state.network.state[:] = self.spins
        state.anneal_sweep_index = None
        state.experiment_runner.stop_hysteresis()
        state.update_history.clear()
        state.set_chain_position(self.sweep_count, self.update_index, self.replica_states)


def _check_indices(indices: NDArray[np.integer], count: int, element_name: str) -> None:
    """Reject an edit that was queued before another edit deleted the spin or bond that it refers to."""
    if not len(indices):
        return
    for index in (indices.min(), indices.max()):
        if not 0 <= index < count:
            raise InputError(
                f"There is no {element_name} {index}; the network has {count:,} {element_name}s."
            )
