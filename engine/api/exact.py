"""Exact results for a small Ising model, by enumeration."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.api.ising_model import IsingModel, validate_ising_model
from engine.api.parameters import ProgressCallback
from engine.core.errors import InputError
from engine.core.numerics import decode_states
from engine.core.tasks import Task, run_to_completion
from engine.models.ising.exact import compute_exact_distribution
from engine.scenes.ising.simulation import IsingSimulation


@dataclass(frozen=True, eq=False)
class ExactResult:
    """The fields are the JSON keys of `spindream exact`. Energies include the terms of clamped spins.

    Attributes:
        log_z: ln Z, where Z = sum over s of exp(-E(s) / T).
        energy: The mean energy.
        means: Each spin's mean, of shape (n_spins,).
        ground_state: One state of lowest energy, of shape (n_spins,).
    """

    temperature: float
    log_z: float
    energy: float
    means: NDArray[np.float64]
    ground_energy: float
    ground_state: NDArray[np.int8]


def solve_exact(
    model: IsingModel, *, temperature: float | None = None, progress_callback: ProgressCallback = None
) -> ExactResult:
    """Sum over all states of up to 24 free spins, at `temperature` or by default `model.temperature`."""
    simulation = validate_ising_model(model).create_simulation(0, temperature)
    return run_to_completion(run_enumeration(simulation), progress_callback)


def run_enumeration(simulation: IsingSimulation) -> Task[ExactResult]:
    if not simulation.temperature:
        raise InputError("ln Z is infinite at temperature 0; give a temperature above 0")
    network = simulation.network
    distribution = yield from compute_exact_distribution(network, simulation.temperature)
    free_indices = distribution.free_indices
    [is_up] = decode_states(distribution.state_codes[:1], len(free_indices))  # the most probable state
    ground_state = network.state.copy()
    ground_state[free_indices] = network.vartype.to_values(is_up)
    return ExactResult(
        temperature=distribution.temperature,
        log_z=distribution.log_z,
        energy=simulation.to_reported_energy(distribution.mean_energy),
        means=distribution.spin_means,
        ground_energy=simulation.to_reported_energy(distribution.ground_energy),
        ground_state=ground_state,
    )
