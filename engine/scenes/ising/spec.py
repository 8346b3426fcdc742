"""Conversion between an Ising scene and the `[model]` table of a scene file."""

from collections.abc import Sized
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from engine.core import limits
from engine.core.errors import InputError, error_context
from engine.core.schema import BoundedFloat, Seed, StrictModel, Temperature, suggest_choice, validate_model
from engine.core.vartype import Vartype
from engine.io.archive import Archive
from engine.io.limits import MAX_GRAPH_SPINS
from engine.models.ising.hysteresis import HysteresisConfig
from engine.models.ising.layouts import GraphLayout, LatticeLayout, LatticeShape, compute_ring_positions
from engine.models.ising.model import SpinNetwork, WeightPattern
from engine.models.ising.samplers import SamplerKind
from engine.models.ising.scan import ScanConfig
from engine.scenes.ising.simulation import IsingSimulation
from engine.scenes.ising.state import IsingState
from engine.scenes.references import load_referenced_simulation

BondList = list[tuple[int, int, BoundedFloat]]  # (first spin, second spin, weight)

_MAX_LIST_LENGTH = 5000  # an exported scene that would need a longer list refers to an archive instead
_WEIGHT_SAMPLE_SIZE = 1000
_MIN_COMMAND_SWEEPS = 2
_DEFAULT_COMMAND_SWEEPS = 1000


class _IsingSpec(StrictModel):
    """The keys that lattices and graphs share."""

    kind: str
    bonds: BondList = Field(default_factory=list)
    fields: list[BoundedFloat] | BoundedFloat = 0.0
    clamps: list[tuple[int, int]] = Field(default_factory=list)  # (spin index, value)
    state: list[int] | None = None
    temperature: Temperature = 1.0
    sampler: SamplerKind = SamplerKind.GIBBS
    max_cut: bool = False
    maximize: bool = False
    scan: ScanConfig | None = None
    hysteresis: HysteresisConfig | None = None


class _LatticeSpec(_IsingSpec):
    """`weights` is a number or the name of a `WeightPattern`, and `bonds` overrides individual weights."""

    shape: LatticeShape = LatticeShape.SQUARE
    size: tuple[int, ...] = Field(max_length=3)
    boundary: Literal["periodic", "open"] = "periodic"
    weights: BoundedFloat | str = 1.0
    weights_seed: Seed = 0


class _GraphSpec(_IsingSpec):
    spin_count: Annotated[int, Field(alias="atoms", ge=1, le=MAX_GRAPH_SPINS)]
    positions: list[tuple[BoundedFloat, BoundedFloat]] | None = None
    names: list[str] | None = None
    vartype: Annotated[Vartype, Field(alias="values")] = Vartype.SPIN


class _ArchiveSpec(StrictModel):
    """Takes the network from an archive in the scene file's directory."""

    kind: str
    archive_name: Annotated[str, Field(alias="machine")]
    temperature: Temperature | None = None
    sampler: SamplerKind | None = None


def build_lattice(table: dict[str, Any], seed: int, base_directory: Path) -> IsingSimulation:
    """Build a scene from a table with `kind = "lattice"`."""
    if "machine" in table:
        return _build_from_archive(table, seed, base_directory)
    spec = validate_model(_LatticeSpec, table, "model")
    with error_context("model.size"):
        layout = LatticeLayout.from_size(spec.shape, spec.size, spec.boundary == "periodic")
    weights = _generate_lattice_weights(spec, layout.weight_count)
    check_bonds(spec.bonds, layout.spin_count)
    for index, (first_spin, second_spin, weight) in enumerate(spec.bonds):
        bond_indices, neighbors = layout.find_neighbors(first_spin)
        if second_spin not in neighbors:
            raise InputError(f"model.bonds[{index}]: atoms {first_spin} and {second_spin} are not neighbours")
        weights[bond_indices[neighbors == second_spin][0]] = weight
    return _build_simulation(SpinNetwork.from_weights(layout, weights), spec, seed)


def build_network(table: dict[str, Any], seed: int, base_directory: Path) -> IsingSimulation:
    """Build a scene from a table with `kind = "network"`."""
    if "machine" in table:
        return _build_from_archive(table, seed, base_directory)
    spec = validate_model(_GraphSpec, table, "model")
    check_bonds(spec.bonds, spec.spin_count)
    _check_length(spec.positions, spec.spin_count, "model.positions")
    _check_length(spec.names, spec.spin_count, "model.names")
    bond_rows = np.array(spec.bonds).reshape(-1, 3)
    edges = bond_rows[:, :2].astype(np.int32)
    weights = bond_rows[:, 2].copy()
    positions = np.array(spec.positions) if spec.positions else compute_ring_positions(spec.spin_count)
    layout = GraphLayout(edges, positions, tuple(spec.names or ()))
    return _build_simulation(SpinNetwork.from_weights(layout, weights, spec.vartype), spec, seed)


def restore_exported_lattice(archive: Archive, seed: int) -> IsingSimulation | None:
    """Build a scene from the arrays of `export_ising_arrays`, or return None if its bonds are not the lattice's."""
    table = {
        "kind": "lattice",
        "shape": archive.get_array("lattice", np.str_).item(),
        "size": archive.get_array("size", np.int64, None).tolist(),
        "temperature": archive.get_array("temperature", np.float64).item(),
    }
    spec = validate_model(_LatticeSpec, table)
    layout = LatticeLayout.from_size(spec.shape, spec.size, bool(archive.get_array("periodic", np.bool_)))
    bond_indices, edges = layout.list_bonds()
    if not np.array_equal(edges, archive.arrays.get("bonds", ())):
        return None
    network = SpinNetwork.from_weights(layout, np.zeros(layout.weight_count))
    network.weights[bond_indices] = archive.get_array("weights", np.float64, len(edges))
    network.fields[:] = archive.get_array("fields", np.float64, layout.spin_count)
    network.state[:] = network.vartype.to_values(archive.get_array("state", np.int8, layout.spin_count) > 0)
    network.clamped[:] = archive.get_array("clamped", np.bool_, layout.spin_count)
    for name, values in (("weights", network.weights), ("fields", network.fields)):
        max_magnitude = np.abs(values).max()
        if max_magnitude > limits.MAX_MAGNITUDE:
            raise InputError(
                f"{name}: a magnitude of {max_magnitude:g} is larger than {limits.MAX_MAGNITUDE:g}"
            )
    simulation = IsingSimulation.from_network(network, spec.temperature, seed)
    simulation.max_cut = "max_cut" in archive.arrays
    simulation.maximize = "maximize" in archive.arrays
    return simulation


def to_spec(state: IsingState, archive_name: str) -> dict[str, Any]:
    """Return the `[model]` table of a scene. If the network is too large to list, it refers to `archive_name`."""
    network = state.network
    layout = network.layout
    if isinstance(layout, LatticeLayout):
        kind = "lattice"
        layout_keys = _describe_lattice(layout, network.weights)
    else:
        kind = "network"
        layout_keys = _describe_graph(layout, network)
    sampler_keys = {"temperature": state.temperature, "sampler": state.sampler_kind.value}
    clamped_indices = np.flatnonzero(network.clamped)
    lists_every_spin = state.has_initial_state or network.fields.any()
    longest_list_length = network.spin_count if lists_every_spin else len(clamped_indices)
    if layout_keys is None or longest_list_length > _MAX_LIST_LENGTH:
        return {"kind": kind, "machine": archive_name, **sampler_keys}

    table = {"kind": kind, **layout_keys}
    if network.fields.any():
        table["fields"] = network.compute_total_fields().tolist()
    elif network.uniform_field:
        table["fields"] = network.uniform_field
    if len(clamped_indices):
        table["clamps"] = np.column_stack([clamped_indices, network.state[clamped_indices]]).tolist()
    if state.has_initial_state:
        table["state"] = state.create_initial_state().tolist()
    table |= sampler_keys | state.get_objective_flags()
    runner = state.experiment_runner
    for key, config in (("scan", runner.custom_scan_config), ("hysteresis", runner.custom_hysteresis_config)):
        if config:
            table[key] = config.model_dump(mode="json", exclude_none=True)
    return table


def get_reproduce_command(state: IsingState, scene_name: str) -> list[str]:
    """Return the arguments that repeat the sweeps so far. The scene file supplies the temperature and sampler."""
    sweep_count = state.sweep_count if state.sweep_count >= _MIN_COMMAND_SWEEPS else _DEFAULT_COMMAND_SWEEPS
    return ["run", scene_name, "--sweeps", str(sweep_count), "--burn-in", "0", "--seed", str(state.seed)]


def check_bonds(bonds: BondList, spin_count: int) -> None:
    """Raise InputError unless every entry of `model.bonds` joins two different spins that exist."""
    for index, (first_spin, second_spin, _) in enumerate(bonds):
        location = f"model.bonds[{index}]"
        _check_spin_index(first_spin, spin_count, location)
        _check_spin_index(second_spin, spin_count, location)
        if first_spin == second_spin:
            raise InputError(f"{location}: joins atom {first_spin} to itself")


def _generate_lattice_weights(spec: _LatticeSpec, weight_count: int) -> NDArray[np.float64]:
    if not isinstance(spec.weights, str):
        return np.full(weight_count, float(spec.weights))
    pattern_names = [pattern.value for pattern in WeightPattern]
    if spec.weights not in pattern_names:
        suggestion = suggest_choice(spec.weights, pattern_names)
        raise InputError(
            f"model.weights: should be a number or a pattern, not {spec.weights!r}; {suggestion}"
        )
    return WeightPattern(spec.weights).generate_weights(weight_count, spec.weights_seed)


def _build_from_archive(table: dict[str, Any], seed: int, base_directory: Path) -> IsingSimulation:
    spec = validate_model(_ArchiveSpec, table, "model")
    source: IsingState = load_referenced_simulation(IsingSimulation, spec.archive_name, base_directory)
    temperature = source.temperature if spec.temperature is None else spec.temperature
    sampler_kind = spec.sampler or source.sampler_kind
    simulation = IsingSimulation.from_network(
        source.network, temperature, seed, sampler_kind, source.initial_state
    )
    simulation.max_cut = source.max_cut
    simulation.maximize = source.maximize
    return simulation


def _build_simulation(network: SpinNetwork, spec: _IsingSpec, seed: int) -> IsingSimulation:
    """Apply the keys that lattices and graphs share to a network that already has its weights."""
    if isinstance(spec.fields, list):
        _check_length(spec.fields, network.spin_count, "model.fields")
        network.fields[:] = spec.fields
    else:
        network.uniform_field = spec.fields

    _check_length(spec.state, network.spin_count, "model.state")
    for spin_index, value in enumerate(spec.state or ()):
        _check_spin_value(value, network.vartype, f"model.state[{spin_index}]")
        network.state[spin_index] = value

    for index, (spin_index, value) in enumerate(spec.clamps):
        location = f"model.clamps[{index}]"
        _check_spin_index(spin_index, network.spin_count, location)
        _check_spin_value(value, network.vartype, location)
        if network.clamped[spin_index] and network.state[spin_index] != value:
            raise InputError(
                f"{location}: atom {spin_index} is already clamped to {network.state[spin_index]}"
            )
        network.state[spin_index] = value
        network.clamped[spin_index] = True

    initial_state = network.state.copy() if spec.state else None
    simulation = IsingSimulation.from_network(network, spec.temperature, seed, spec.sampler, initial_state)
    simulation.max_cut = spec.max_cut
    simulation.maximize = spec.maximize
    simulation.experiment_runner.custom_scan_config = spec.scan
    simulation.experiment_runner.custom_hysteresis_config = spec.hysteresis
    return simulation


def _describe_lattice(layout: LatticeLayout, weights: NDArray[np.float64]) -> dict[str, Any] | None:
    """Return the keys that define a lattice and its weights, or None if too many bonds would have to be listed."""
    default_weights, is_overridden = _choose_default_weights(weights)
    if np.count_nonzero(is_overridden) > _MAX_LIST_LENGTH:
        return None
    keys: dict[str, Any] = {
        "shape": layout.shape.value,
        "size": list(layout.size),
        "boundary": "periodic" if layout.periodic else "open",
        "weights": default_weights,
    }
    bonds = []
    for bond_index in np.flatnonzero(is_overridden).tolist():
        first_spin = bond_index % layout.spin_count
        bond_indices, neighbors = layout.find_neighbors(first_spin)
        for second_spin in neighbors[bond_indices == bond_index].tolist():  # none if the bond does not exist
            bonds.append([first_spin, second_spin, float(weights[bond_index])])
    if bonds:
        keys["bonds"] = bonds
    return keys


def _choose_default_weights(weights: NDArray[np.float64]) -> tuple[float | str, NDArray[np.bool_]]:
    """Return the value of the `weights` key that matches the most weights, and a mask of those that differ."""
    values, counts = np.unique(weights[:: len(weights) // _WEIGHT_SAMPLE_SIZE + 1], return_counts=True)
    best_default: float | str = float(values[counts.argmax()])
    best_mismatches = weights != best_default
    for pattern in (WeightPattern.GAUSSIAN, WeightPattern.PLUS_MINUS):
        mismatches = weights != pattern.generate_weights(len(weights), seed=0)
        if np.count_nonzero(mismatches) < np.count_nonzero(best_mismatches):
            best_default = pattern.value
            best_mismatches = mismatches
    return best_default, best_mismatches


def _describe_graph(layout: GraphLayout, network: SpinNetwork) -> dict[str, Any] | None:
    """Return the keys that define a graph and its weights, or None if it is too large to list."""
    if max(layout.spin_count, layout.weight_count) > _MAX_LIST_LENGTH:
        return None
    bonds = [
        [*edge, weight] for edge, weight in zip(layout.edges.tolist(), network.weights.tolist(), strict=True)
    ]
    keys: dict[str, Any] = {"atoms": layout.spin_count, "values": network.vartype.value, "bonds": bonds}
    if not np.allclose(layout.positions, compute_ring_positions(layout.spin_count)):
        keys["positions"] = layout.positions.round(4).tolist()
    if layout.names:
        keys["names"] = list(layout.names)
    return keys


def _check_length(entries: Sized | None, spin_count: int, location: str) -> None:
    if entries is not None and len(entries) != spin_count:
        raise InputError(f"{location}: has {len(entries)} entries for {spin_count} atoms")


def _check_spin_index(spin_index: int, spin_count: int, location: str) -> None:
    if not 0 <= spin_index < spin_count:
        raise InputError(f"{location}: there is no atom {spin_index}; the indices are 0 to {spin_count - 1}")


def _check_spin_value(value: int, vartype: Vartype, location: str) -> None:
    if value not in (1, vartype.low_value):
        raise InputError(f"{location}: a {vartype} atom is 1 or {vartype.low_value}, not {value}")


SIMULATION = IsingSimulation
BUILDERS = {"lattice": build_lattice, "network": build_network}
