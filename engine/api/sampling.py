"""Markov chain Monte Carlo estimates of an Ising model's observables."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from engine.api.ising_model import IsingModel, validate_ising_model
from engine.api.parameters import (
    ProgressCallback,
    RandomState,
    resolve_seed,
    resolve_thread_count,
    validate_integer,
)
from engine.core.clock import get_work_time
from engine.core.errors import InputError
from engine.core.tasks import Task, run_to_completion, scale_progress
from engine.io.limits import MAX_FILE_BYTES
from engine.kernels.thread_pool import run_concurrently
from engine.models.ising.chain import (
    MAX_MEASURED_SPINS,
    MarkovChain,
    combine_chain_estimates,
    create_diagnostic_chains,
    run_diagnostic_chain,
)
from engine.scenes.ising.simulation import IsingSimulation

_MIN_BURN_IN_SWEEPS = 100
_MIN_DIAGNOSTIC_SWEEPS = 200


@dataclass(frozen=True, eq=False)
class SamplingResult:
    """Estimates with their standard errors. The fields are the JSON keys of `spindream run`.

    Attributes:
        energy: The mean energy of the whole system.
        abs_magnetisation: The mean of |sum_i s_i| / n_spins.
        converged: Whether chains from other initial states agree. If not, the estimates are averages over all
            the chains, and the errors are their spread.
        means: Each spin's mean, of shape (n_spins,); None above 1,000 spins.
        samples: The state after each measured sweep, of shape (n_sweeps, n_spins), if requested.
    """

    atoms: int
    temperature: float
    sampler: str
    sweeps: int
    burn_in: int
    energy: float
    energy_error: float
    abs_magnetisation: float
    abs_magnetisation_error: float
    converged: bool
    updates_per_second: float
    means: NDArray[np.float64] | None
    means_error: NDArray[np.float64] | None
    samples: NDArray[np.int8] | None = field(default=None, repr=False)


def sample_ising(
    model: IsingModel,
    *,
    temperature: float | None = None,
    n_sweeps: int,
    sampler: str = "auto",
    n_burn_in: int | None = None,
    return_samples: bool = False,
    random_state: RandomState = None,
    n_jobs: int | None = None,
    progress_callback: ProgressCallback = None,
) -> SamplingResult:
    """Estimate averages over P(s) = exp(-E(s) / T) / Z with a new Markov chain.

    Args:
        temperature: T; by default `model.temperature`.
        n_sweeps: The number of measured sweeps. A sweep updates each free spin once.
        sampler: "gibbs", "metropolis", "wolff", "swendsen-wang" or "tempering". "auto" is a loaded scene's own
            sampler, and otherwise Gibbs.
        n_burn_in: Sweeps before the first measurement; by default a tenth of `n_sweeps`.
        return_samples: Whether to store the state after each measured sweep, up to 1 GB.
    """
    sweep_count = validate_integer(n_sweeps, "n_sweeps", 2)
    burn_in = None if n_burn_in is None else validate_integer(n_burn_in, "n_burn_in", 0)
    simulation = validate_ising_model(model).create_simulation(
        resolve_seed(random_state), temperature, sampler
    )
    if return_samples and sweep_count * model.n_spins > MAX_FILE_BYTES:
        raise InputError(
            f"return_samples: {sweep_count:,} sweeps of {model.n_spins:,} spins exceed {MAX_FILE_BYTES >> 30} GB; "
            "`spindream run --out FILE.npy` streams any number to disk"
        )
    sample_chunks: list[NDArray[np.int8]] = []
    on_samples = sample_chunks.append if return_samples else None
    task = run_sampling(simulation, sweep_count, burn_in, resolve_thread_count(n_jobs), on_samples)
    result = run_to_completion(task, progress_callback)
    return replace(result, samples=np.concatenate(sample_chunks)) if return_samples else result


def run_sampling(
    simulation: IsingSimulation,
    sweep_count: int,
    burn_in: int | None,
    thread_count: int,
    on_samples: Callable[[NDArray[np.int8]], None] | None = None,
) -> Task[SamplingResult]:
    """Continue the simulation's chain and measure it. Shorter chains from other initial states check convergence.

    Args:
        on_samples: Receives consecutive measured states, in arrays of shape (chunk_size, spin_count).
    """
    network = simulation.network
    temperature = simulation.temperature
    if burn_in is None:
        burn_in = min(sweep_count, max(sweep_count // 10, _MIN_BURN_IN_SWEEPS))
    if simulation.update_index:  # finish the sweep that a saved scene was in
        simulation.advance(1 - simulation.update_index * simulation.min_step)
    sampler = simulation.sampler
    sampler.measure_observables()  # loads the kernel before the timing starts
    # Threads share each sweep of a large model. For a small one, each runs a chain of its own.
    threads_per_chain = min(thread_count, sampler.task_count)
    sampler.thread_count = threads_per_chain
    chain = MarkovChain(sampler, temperature, simulation.sweep_count)

    start_time = get_work_time()
    yield from scale_progress(chain.run_sweeps(burn_in, measure=False), 0, 0.1)
    sampling_seconds = get_work_time() - start_time

    diagnostic_sweep_count = max(sweep_count // 4, min(sweep_count, _MIN_DIAGNOSTIC_SWEEPS))
    chain_factories = create_diagnostic_chains(
        network, simulation.sampler_kind, temperature, simulation.seed, threads_per_chain
    )
    diagnostic_tasks = [
        run_diagnostic_chain(factory, burn_in, diagnostic_sweep_count) for factory in chain_factories
    ]
    with run_concurrently(diagnostic_tasks, thread_count - threads_per_chain) as collect_results:
        start_time = get_work_time()
        yield from scale_progress(chain.run_sweeps(sweep_count, on_samples=on_samples), 0.1, 0.8)
        sampling_seconds += get_work_time() - start_time
        diagnostic_estimates = yield from scale_progress(collect_results, 0.8, 1)

    estimate, is_converged = combine_chain_estimates(chain.batch_means.estimate_means(), diagnostic_estimates)
    has_spin_means = network.spin_count <= MAX_MEASURED_SPINS
    return SamplingResult(
        atoms=network.spin_count,
        temperature=temperature,
        sampler=simulation.sampler_kind.value,
        sweeps=sweep_count,
        burn_in=burn_in,
        energy=simulation.to_reported_energy(float(estimate.mean[0])),
        energy_error=float(estimate.error[0]),
        abs_magnetisation=float(estimate.mean[1]),
        abs_magnetisation_error=float(estimate.error[1]),
        converged=is_converged,
        updates_per_second=(burn_in + sweep_count) * network.free_spin_count / sampling_seconds,
        means=estimate.mean[2:] if has_spin_means else None,
        means_error=estimate.error[2:].clip(max=1) if has_spin_means else None,
    )
