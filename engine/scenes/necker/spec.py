"""The `[model]` table of a Necker cube scene."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from engine.core.schema import BoundedFloat, StrictModel, Temperature, validate_model
from engine.models.ising.model import SpinNetwork
from engine.models.ising.samplers import SamplerKind
from engine.models.necker.model import (
    DEFAULT_BIAS,
    DEFAULT_EXCITATION,
    DEFAULT_INHIBITION,
    create_necker_network,
)
from engine.scenes.ising.spec import get_reproduce_command as get_reproduce_command
from engine.scenes.necker.simulation import NeckerSimulation
from engine.scenes.necker.state import NeckerState
from engine.scenes.references import load_and_reset_simulation


class _NeckerSpec(StrictModel):
    kind: str
    excitation: Annotated[BoundedFloat, Field(alias="agreement")] = DEFAULT_EXCITATION
    inhibition: Annotated[BoundedFloat, Field(alias="rivalry")] = DEFAULT_INHIBITION
    bias: BoundedFloat = DEFAULT_BIAS
    temperature: Temperature = 0.5


def build_necker(table: dict[str, Any], seed: int, base_directory: Path) -> NeckerSimulation:
    if "machine" in table:
        return load_and_reset_simulation(NeckerSimulation, table, seed, base_directory)
    spec = validate_model(_NeckerSpec, table, "model")
    network = create_necker_network(spec.excitation, spec.inhibition, spec.bias)
    return NeckerSimulation.from_network(network, spec.temperature, seed)


def to_spec(state: NeckerState, archive_name: str) -> dict[str, Any]:
    """Return the `[model]` table, which refers to `archive_name` if the keys cannot describe the scene."""
    network = state.network
    excitation, inhibition = network.weights[[0, -1]].tolist() if len(network.weights) else (0, 0)
    standard_network = create_necker_network(excitation, inhibition, network.uniform_field)
    if state.sampler_kind is not SamplerKind.GIBBS or not _is_same_model(network, standard_network):
        return {"kind": "necker", "machine": archive_name}
    return {
        "kind": "necker",
        "agreement": excitation,
        "rivalry": inhibition,
        "bias": network.uniform_field,
        "temperature": state.temperature,
    }


def _is_same_model(first: SpinNetwork, second: SpinNetwork) -> bool:
    """Compare everything that determines the distribution, but not the spin values or the positions."""
    _, first_edges = first.layout.list_bonds()
    _, second_edges = second.layout.list_bonds()
    return (
        first.vartype is second.vartype
        and np.array_equal(first_edges, second_edges)
        and np.array_equal(first.weights, second.weights)
        and np.array_equal(first.compute_total_fields(), second.compute_total_fields())
        and np.array_equal(first.clamped, second.clamped)
    )


SIMULATION = NeckerSimulation
BUILDERS = {"necker": build_necker}
