"""Measures a Markov chain at a fixed temperature, and checks convergence against chains with other initial states."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from engine.core.tasks import Task
from engine.models.ising.annealing import AnnealingSchedule
from engine.models.ising.averages import BatchMeans, Estimate
from engine.models.ising.model import SpinNetwork
from engine.models.ising.samplers import Sampler, SamplerKind, create_sampler

MAX_MEASURED_SPINS = 1000  # the largest network in which the mean of every spin is measured
SLICE_NANOSECONDS = 3e6  # the target duration of one kernel call

_QUENCHED_CHAIN_COUNT = 4  # later diagnostic chains are annealed to the temperature
_ANNEALED_CHAIN_COUNT = 3
_MAX_TEMPERED_DIAGNOSTIC_SPINS = 100
_DISAGREEMENT_THRESHOLD = 4.5  # in standard errors
_HIGH_VARIANCE_THRESHOLD = 2  # in standard errors
_HIGH_VARIANCE_RATIO = 10
_RELATIVE_ROUNDING_TOLERANCE = 1e-6


def estimate_sweeps_per_slice(sampler: Sampler) -> int:
    """Return the number of sweeps, at least one, that take about `SLICE_NANOSECONDS`."""
    return max(1, int(SLICE_NANOSECONDS / sampler.nanoseconds_per_sweep))


class MarkovChain:
    """Runs a sampler at a fixed temperature, and accumulates a measurement after each sweep.

    Attributes:
        batch_means: Its columns are the energy, |magnetization| per spin and then, in a network of up to
            `MAX_MEASURED_SPINS`, the value of each spin.
    """

    def __init__(self, sampler: Sampler, temperature: float, first_sweep: int = 0) -> None:
        self.sampler = sampler
        self._temperature = temperature
        self._sweep_index = first_sweep
        self._spin_count = sampler.network.spin_count
        self._measures_spins = self._spin_count <= MAX_MEASURED_SPINS
        self.batch_means = BatchMeans(2 + self._spin_count if self._measures_spins else 2)

    def run_sweeps(
        self,
        sweep_count: int,
        measure: bool = True,
        on_samples: Callable[[NDArray[np.int8]], None] | None = None,
    ) -> Task[None]:
        """Advance the chain, yielding the completed fraction after each slice of a few milliseconds.

        Args:
            measure: False for burn-in, which records nothing.
            on_samples: Receives the spin values after each sweep of a slice, shape (slice_length, spin_count).
                During burn-in the array has no rows.
        """
        store_samples = measure and (self._measures_spins or on_samples is not None)
        completed_count = 0
        while completed_count < sweep_count:
            slice_length = min(estimate_sweeps_per_slice(self.sampler), sweep_count - completed_count)
            temperatures = np.full(slice_length, self._temperature)
            observables, samples = self.sampler.run_sweeps(self._sweep_index, temperatures, store_samples)
            self._sweep_index += slice_length
            completed_count += slice_length
            if measure:
                observables[:, 1] = np.abs(observables[:, 1]) / self._spin_count
                if self._measures_spins:
                    self.batch_means.add_measurements(observables, samples)
                else:
                    self.batch_means.add_measurements(observables)
            if on_samples:
                on_samples(samples)
            yield completed_count / sweep_count


def create_diagnostic_chains(
    network: SpinNetwork, sampler_kind: SamplerKind, temperature: float, seed: int, thread_count: int = 1
) -> list[Callable[[], MarkovChain]]:
    """Return factories of chains whose initial states are far from each other and from the network's state.

    The chains do not change `network`. They are created on demand, because each may take much memory.
    """
    initial_states = _create_overdispersed_states(network, seed)

    def create_chain(chain_index: int) -> MarkovChain:
        # Cluster moves can take mirror-image states, and so every chain, to the same one of two modes. Parallel
        # tempering does not share that failure.
        uses_tempering = (
            not sampler_kind.is_single_flip
            and chain_index == len(initial_states) - 1
            and network.spin_count <= _MAX_TEMPERED_DIAGNOSTIC_SPINS
        )
        sampler = create_sampler(
            replace(network, state=initial_states[chain_index]),
            SamplerKind.TEMPERING if uses_tempering else sampler_kind,
            seed + ((chain_index + 1) << 32),
        )
        sampler.thread_count = thread_count
        if chain_index >= _QUENCHED_CHAIN_COUNT:  # annealing finds a deep but narrow minimum more often
            schedule = AnnealingSchedule.from_energy_scales(network.compute_energy_scales())
            temperatures = schedule.compute_temperatures(np.arange(schedule.sweep_count))
            sampler.run_sweeps(-schedule.sweep_count, temperatures.clip(temperature))
        return MarkovChain(sampler, temperature)

    return [partial(create_chain, chain_index) for chain_index in range(len(initial_states))]


def run_diagnostic_chain(
    create_chain: Callable[[], MarkovChain], burn_in_count: int, sweep_count: int
) -> Task[Estimate]:
    """Create a chain, discard `burn_in_count` sweeps, and return the means over the next `sweep_count`."""
    chain = create_chain()
    total_count = burn_in_count + sweep_count
    for progress in chain.run_sweeps(burn_in_count, measure=False):
        yield progress * burn_in_count / total_count
    for progress in chain.run_sweeps(sweep_count):
        yield (burn_in_count + progress * sweep_count) / total_count
    return chain.batch_means.estimate_means()


def combine_chain_estimates(main: Estimate, diagnostics: list[Estimate]) -> tuple[Estimate, bool]:
    """Check the main chain's estimate against those of the diagnostic chains.

    Returns:
        An estimate, and whether all the chains agree. If they do, it has the main chain's mean. Otherwise it has
        the mean over all the chains, and its error covers every one of them.
    """
    means = np.array([main.mean, *(diagnostic.mean for diagnostic in diagnostics)])
    if any(_is_significantly_different(main, diagnostic) for diagnostic in diagnostics):
        pooled_mean = means.mean(axis=0)
        spread = np.abs(means - pooled_mean).max(axis=0)
        return Estimate(pooled_mean, np.maximum(main.error, spread), main.sample_count), False
    # A chain that crossed a barrier only once or twice underestimates its error, so the error is raised until the
    # diagnostic chains' mean is within three of it.
    offset = np.abs(means[1:].mean(axis=0) - main.mean)
    return main._replace(error=np.maximum(main.error, offset / 3)), True


def detect_nonconvergence(
    network: SpinNetwork, sampler_kind: SamplerKind, temperature: float, seed: int, sweep_count: int
) -> Task[bool]:
    """Return whether chains of `sweep_count` sweeps from different initial states disagree on any mean."""
    estimates = []
    for create_chain in create_diagnostic_chains(network, sampler_kind, temperature, seed):
        estimate = yield from run_diagnostic_chain(create_chain, sweep_count // 10, sweep_count)
        estimates.append(estimate)
    _, chains_agree = combine_chain_estimates(estimates[0], estimates[1:])
    return not chains_agree


def _create_overdispersed_states(network: SpinNetwork, seed: int) -> list[NDArray[np.int8]]:
    """Return all up, all down and a random state. A small network adds its inverted state and more random ones."""
    rng = np.random.default_rng([seed, 1])
    states = [network.create_state(True), network.create_state(False), network.sample_random_state(rng)]
    if network.spin_count <= MAX_MEASURED_SPINS:
        states.append(network.create_state(network.state <= 0))
        states.extend(network.sample_random_state(rng) for _ in range(_ANNEALED_CHAIN_COUNT))
    return states


def _is_significantly_different(main: Estimate, diagnostic: Estimate) -> bool:
    # A short chain may never visit the rare states, and then reports too small an error of its own.
    expected_error = main.error * np.sqrt(main.sample_count / diagnostic.sample_count)
    combined_error = np.hypot(np.maximum(diagnostic.error, expected_error), main.error)
    # A chain that varies far more than the main chain has probably found another mode, so less evidence suffices.
    has_high_variance = diagnostic.error > _HIGH_VARIANCE_RATIO * expected_error
    threshold = np.where(has_high_variance, _HIGH_VARIANCE_THRESHOLD, _DISAGREEMENT_THRESHOLD)
    tolerance = threshold * combined_error + _RELATIVE_ROUNDING_TOLERANCE * np.abs(main.mean)
    return bool((np.abs(diagnostic.mean - main.mean) > tolerance).any())
