"""The search for an Ising model's ground state, by simulated annealing."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.api.ising_model import IsingModel, validate_ising_model
from engine.api.parameters import (
    ProgressCallback,
    RandomState,
    resolve_seed,
    resolve_thread_count,
    validate_float,
)
from engine.core.clock import get_work_time
from engine.core.tasks import Task, run_to_completion, scale_progress
from engine.kernels.thread_pool import CPU_COUNT, run_concurrently
from engine.models.ising.ground_state import GroundStateSearch, uses_replicas
from engine.scenes.ising.simulation import IsingSimulation


@dataclass(frozen=True, eq=False)
class GroundStateResult:
    """The best state found, which is not proven optimal. The fields are the JSON keys of `spindream anneal`.

    Attributes:
        cut: The weight of the cut for a Max-Cut problem, and otherwise None.
        state: Shape (n_spins,).
    """

    cut: float | None
    energy: float
    seconds: float
    state: NDArray[np.int8]


def find_ground_state(
    model: IsingModel,
    *,
    time_limit: float = 5.0,
    random_state: RandomState = None,
    n_jobs: int | None = None,
    progress_callback: ProgressCallback = None,
) -> GroundStateResult:
    """Anneal repeatedly for `time_limit` seconds, not counting compilation, and return the best state."""
    time_limit = validate_float(time_limit, "time_limit", 0.001)
    simulation = validate_ising_model(model).create_simulation(resolve_seed(random_state))
    task = run_ground_state_search(simulation, time_limit, resolve_thread_count(n_jobs))
    return run_to_completion(task, progress_callback)


def run_ground_state_search(
    simulation: IsingSimulation, time_limit: float, thread_count: int
) -> Task[GroundStateResult]:
    """Run an independent search on each thread, or for a large model one search whose sweeps they share."""
    network = simulation.network
    search_count = min(thread_count, CPU_COUNT) if uses_replicas(network) else 1
    searches = [
        GroundStateSearch(network, simulation.seed, index, thread_count) for index in range(search_count)
    ]
    start_time = get_work_time()
    background_tasks = [search.run_for(time_limit) for search in searches[1:]]
    with run_concurrently(background_tasks, len(background_tasks)) as collect_results:
        yield from searches[0].run_for(time_limit)
        yield from scale_progress(collect_results, 1, 1)
    energy, state = min((search.best for search in searches if search.best), key=lambda best: best[0])
    cut = simulation.compute_cut(energy, state)
    return GroundStateResult(
        cut=int(cut) if cut is not None and cut.is_integer() else cut,
        energy=simulation.to_reported_energy(energy),
        seconds=get_work_time() - start_time,
        state=state,
    )
