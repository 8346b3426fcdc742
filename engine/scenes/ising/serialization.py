"""Conversion of an Ising scene to and from an archive, and export of its arrays."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from engine.core.disk_arrays import spill_to_disk
from engine.core.errors import InputError
from engine.core.schema import BoundedFloat, Count, Seed, StrictModel, Temperature, validate_model
from engine.core.vartype import Vartype
from engine.io.archive import Archive
from engine.io.limits import MAX_GRAPH_SPINS
from engine.models.ising.annealing import AnnealingSchedule
from engine.models.ising.hysteresis import STEPS_PER_CYCLE, HysteresisConfig
from engine.models.ising.layouts import GraphLayout, LatticeLayout, LatticeShape
from engine.models.ising.model import SpinNetwork
from engine.models.ising.samplers import SamplerKind
from engine.models.ising.scan import COLUMN_COUNT, ScanConfig, TemperatureScan
from engine.runtime.serialization import (
    ArrayMember,
    Attribute,
    dump_arrays,
    dump_description,
    load_arrays,
    load_description,
)
from engine.scenes.ising.experiments import ExperimentRunner
from engine.scenes.ising.state import CURVE_COLUMN_COUNT, IsingState


class _LatticeDescription(StrictModel):
    width: int
    height: int
    periodic: bool
    shape: LatticeShape = LatticeShape.SQUARE
    depth: int = 1


class _ScanDescription(StrictModel):
    config: Annotated[ScanConfig, Field(alias="plan")]
    seed: Seed
    is_running: Annotated[bool, Field(alias="running")]


class _IsingDescription(StrictModel):
    """The JSON part of an archive. A field with no `Attribute` goes through a constructor or a check."""

    lattice: Annotated[_LatticeDescription | None, Field(alias="grid")]
    names: tuple[str, ...]
    vartype: Annotated[Vartype, Field(alias="values")]
    field: BoundedFloat
    temperature: Temperature
    sampler_kind: Annotated[SamplerKind, Field(alias="sampler")]
    seed: Seed
    sweep_count: Annotated[Count, Field(alias="sweeps")]
    update_index: Annotated[Count, Field(alias="cursor")]
    custom_schedule: Annotated[AnnealingSchedule | None, Field(alias="schedule"), Attribute()]
    anneal_sweep_index: Annotated[Count | None, Field(alias="cooled"), Attribute()]
    best_energy: float | None
    max_cut: Annotated[bool, Attribute()] = False
    maximize: Annotated[bool, Attribute()] = Field(default=False, exclude_if=lambda value: not value)
    custom_scan_config: Annotated[ScanConfig | None, Field(alias="scan_plan"), Attribute()] = None
    scan: _ScanDescription | None = None
    custom_hysteresis_config: Annotated[
        HysteresisConfig | None,
        Field(alias="loop_plan"),
        Attribute("experiment_runner.custom_hysteresis_config"),
    ] = None
    hysteresis_sweep_index: Annotated[
        Count | None, Field(alias="swept"), Attribute("experiment_runner.hysteresis_sweep_index")
    ] = None


# The other members are conditional, or are converted when they are loaded.
_NETWORK_MEMBERS = (
    ArrayMember("weights", "weights", np.float64, ("weight_count",)),
    ArrayMember("fields", "fields", np.float64, ("spin_count",), optional=True),
    ArrayMember("state", "state", np.int8, ("spin_count",)),
    ArrayMember("clamped", "clamped", np.bool_, ("spin_count",)),
)


def serialize_ising_state(state: IsingState) -> Archive:
    """Return the archive of `state`, which shares its arrays. A scan of an earlier model is left out."""
    network = state.network
    layout = network.layout
    runner = state.experiment_runner
    scan = runner.scan if runner.scan_is_current else None
    description = dump_description(
        _IsingDescription,
        state,
        lattice=_describe_lattice(layout) if isinstance(layout, LatticeLayout) else None,
        names=layout.names if isinstance(layout, GraphLayout) else (),
        vartype=network.vartype,
        field=network.uniform_field,
        temperature=state.temperature,
        sampler_kind=state.sampler_kind,
        seed=state.seed,
        sweep_count=state.sweep_count,
        update_index=state.update_index,
        best_energy=state.best[0] if state.best else None,
        scan=_describe_scan(scan, runner.is_scanning) if scan else None,
    )

    arrays = dump_arrays(_NETWORK_MEMBERS, network)
    if not network.fields.any():
        del arrays["fields"]
    arrays["hot_states"] = state.sampler.replica_states
    arrays["curve"] = state.curve.points
    if state.initial_state is not None and state.has_initial_state:
        arrays["start"] = state.initial_state
    if state.best:
        arrays["best"] = state.best[1]
    if scan:
        arrays["scan"] = scan.points
    if len(runner.hysteresis_trace):
        arrays["trail"] = runner.hysteresis_trace
    if isinstance(layout, GraphLayout):
        arrays["ends"] = layout.edges
        arrays["positions"] = layout.positions
    return Archive(description, arrays)


def deserialize_ising_state[State: IsingState](state_type: type[State], archive: Archive) -> State:
    """Construct a `state_type` from the result of `serialize_ising_state`. Raise InputError if it is invalid."""
    description = validate_model(_IsingDescription, archive.metadata, "state")
    network = _load_network(description, archive)
    state = state_type(network, description.temperature, description.seed, description.sampler_kind)
    load_description(description, state)

    updates_per_sweep = round(1 / state.min_step)
    if description.update_index >= updates_per_sweep:
        raise InputError(
            f"state.cursor: {description.update_index} is past the end of a sweep; "
            f"it must be less than {updates_per_sweep}"
        )
    replica_states = _load_spins(archive, "hot_states", network, None)
    state.set_chain_position(description.sweep_count, description.update_index, replica_states)
    state.curve.append_rows(archive.get_array("curve", np.float64, None, CURVE_COLUMN_COUNT))
    if "start" in archive.arrays:
        state.initial_state = _load_spins(archive, "start", network)
    if description.best_energy is not None:
        state.best = (description.best_energy, _load_spins(archive, "best", network))
    _load_experiments(state.experiment_runner, network, description, archive)
    return state


def export_ising_arrays(state: IsingState) -> dict[str, Any]:
    """Return the network's arrays, under the names that docs/commands.md lists."""
    network = state.network
    layout = network.layout
    bond_indices, edges = layout.list_bonds()
    edges = spill_to_disk(edges)  # frees memory for the copy of the weights
    has_unused_weights = len(bond_indices) < len(network.weights)
    arrays: dict[str, Any] = {
        "bonds": edges,
        "weights": network.weights[bond_indices] if has_unused_weights else network.weights,
        "fields": network.compute_total_fields() if network.uniform_field else network.fields,
        "state": network.state,
        "clamped": network.clamped,
        "temperature": state.temperature,
        "values": [network.vartype.low_value, 1],
    }
    if isinstance(layout, LatticeLayout):
        arrays |= {"lattice": layout.shape.value, "size": layout.size, "periodic": layout.periodic}
    elif layout.names:
        arrays["atom_names"] = np.array(layout.names)
    return arrays | state.get_objective_flags()


def _describe_lattice(lattice: LatticeLayout) -> _LatticeDescription:
    return _LatticeDescription(
        width=lattice.width,
        height=lattice.height,
        periodic=lattice.periodic,
        shape=lattice.shape,
        depth=lattice.depth,
    )


def _describe_scan(scan: TemperatureScan, is_running: bool) -> _ScanDescription:
    # The resolved sampler is stored, because the scene's own may have changed since the scan started.
    config = scan.config.model_copy(update={"sampler": scan.sampler_kind})
    return _ScanDescription(config=config, seed=scan.seed, is_running=is_running)


def _load_network(description: _IsingDescription, archive: Archive) -> SpinNetwork:
    layout: LatticeLayout | GraphLayout
    if lattice := description.lattice:
        size = (lattice.width, lattice.height, lattice.depth)
        layout = LatticeLayout.from_size(lattice.shape, size, lattice.periodic)
        if description.vartype is not Vartype.SPIN:
            raise InputError(f"state.values: must be {Vartype.SPIN} for a lattice, not {description.vartype}")
    else:
        layout = _load_graph(archive, description.names)
    network = SpinNetwork.from_weights(layout, np.zeros(0), description.vartype)  # weights are loaded next
    network.uniform_field = description.field
    load_arrays(
        _NETWORK_MEMBERS, archive, network, weight_count=layout.weight_count, spin_count=layout.spin_count
    )
    network.state = network.vartype.to_values(network.state > 0)  # the kernels accept no other values
    return network


def _load_graph(archive: Archive, names: tuple[str, ...]) -> GraphLayout:
    edges = archive.get_array("ends", np.int32, None, 2)
    positions = archive.get_array("positions", np.float64, None, 2)
    spin_count = len(positions)
    if not 0 < spin_count <= MAX_GRAPH_SPINS:
        raise InputError(f"positions.npy has {spin_count:,} atoms; it must have 1 to {MAX_GRAPH_SPINS:,}")
    if len(names) not in (0, spin_count):
        raise InputError(f"state.names: has {len(names):,} entries for {spin_count:,} atoms")
    is_out_of_range = (edges < 0) | (edges >= spin_count)
    is_self_loop = edges[:, 0] == edges[:, 1]
    if is_out_of_range.any() or is_self_loop.any():
        raise InputError(
            f"ends.npy has a bond that does not join two different atoms from 0 to {spin_count - 1}"
        )
    return GraphLayout(edges, positions, names)


def _load_spins(archive: Archive, name: str, network: SpinNetwork, *leading_shape: None) -> NDArray[np.int8]:
    """Return a member of shape (*leading_shape, spin_count), with every element made a valid spin value."""
    spins = archive.get_array(name, np.int8, *leading_shape, network.spin_count)
    return network.vartype.to_values(spins > 0)


def _load_experiments(
    runner: ExperimentRunner, network: SpinNetwork, description: _IsingDescription, archive: Archive
) -> None:
    if "trail" in archive.arrays:
        max_row_count = 2 * STEPS_PER_CYCLE - 1
        runner.hysteresis_trace = archive.get_array("trail", np.float64, None, 2)[:max_row_count]
    if description.scan:
        scan = TemperatureScan(
            network, description.sampler_kind, description.scan.config, description.scan.seed
        )
        scan.points = archive.get_array("scan", np.float64, None, COLUMN_COUNT)
        runner.load_scan(scan, description.scan.is_running)
