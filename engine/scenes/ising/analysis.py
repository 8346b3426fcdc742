"""Equilibrium statistics of a running chain, at one temperature and one energy function."""

import numpy as np

from engine.core import limits
from engine.core.tasks import BackgroundTask
from engine.models.ising.averages import BatchMeans, Estimate
from engine.models.ising.chain import detect_nonconvergence
from engine.models.ising.exact import compute_exact_distribution
from engine.models.ising.histogram import HistogramComparison, StateHistogram
from engine.models.ising.model import SpinNetwork
from engine.models.ising.samplers import SamplerKind, SweepResult

MAX_EXACT_VIEW_SPINS = 1024  # including the clamped spins
DIAGNOSTIC_SWEEP_COUNT = 20_000
_MAX_DIAGNOSTIC_SPINS = 64
_BURN_IN_FRACTION = 0.2
_MIN_ESTIMATE_SWEEPS = 20
_ESTIMATE_REFRESH_RATIO = 1.05
_EXACT_SLICE_SECONDS = 0.012
_DIAGNOSTIC_SLICE_SECONDS = 0.002


class EquilibriumAnalysis:
    """Running means, a comparison with the exact distribution, and a convergence check.

    Any change to the model or the temperature invalidates it, so the state then creates a new one.

    Attributes:
        supports_exact: Whether the network is small enough for the window to enumerate its states.
    """

    def __init__(
        self, network: SpinNetwork, sampler_kind: SamplerKind, temperature: float, seed: int
    ) -> None:
        self.supports_exact = (
            network.spin_count <= MAX_EXACT_VIEW_SPINS and network.free_spin_count <= limits.MAX_EXACT_SPINS
        )
        self._network = network
        self._batch_means = BatchMeans(2)
        self._estimate: Estimate | None = None
        self._histogram: StateHistogram | None = None
        self._exact_task = BackgroundTask(compute_exact_distribution(network, temperature))
        self._diagnostic_task = BackgroundTask(
            detect_nonconvergence(network, sampler_kind, temperature, seed, DIAGNOSTIC_SWEEP_COUNT)
        )

    @property
    def needs_samples(self) -> bool:
        """Whether `add_sweeps` reads the spin values of each sweep, and not only the observables."""
        return self._histogram is not None

    @property
    def chains_disagree(self) -> bool:
        """Whether the convergence check has finished, and found that the result depends on the initial state."""
        return bool(self._diagnostic_task.result)

    def run_background_slice(self, needs_exact: bool) -> bool:
        """Continue the enumeration, or else the convergence check. Return whether there was any work."""
        if needs_exact and self.supports_exact and self._exact_task.run_slice(_EXACT_SLICE_SECONDS):
            if self._exact_task.result:
                self._histogram = StateHistogram(self._exact_task.result)
            return True
        if self._network.spin_count > _MAX_DIAGNOSTIC_SPINS:
            return False
        return self._diagnostic_task.run_slice(_DIAGNOSTIC_SLICE_SECONDS)

    def add_sweeps(self, result: SweepResult) -> None:
        abs_magnetizations = np.abs(result.observables[:, 1:]) / self._network.spin_count
        energies = result.observables[:, :1]
        self._batch_means.add_measurements(abs_magnetizations, energies)
        if self._histogram:
            self._histogram.add_sweeps(result)

    def estimate_means(self) -> Estimate | None:
        """Return the means of |magnetization| per spin and of the energy, or None if there are too few sweeps.

        The result is cached until the number of sweeps has grown by 5%.
        """
        cached_sweep_count: float = _MIN_ESTIMATE_SWEEPS
        if self._estimate:
            cached_sweep_count = self._estimate.sample_count / (1 - _BURN_IN_FRACTION)
        if self._batch_means.count > _ESTIMATE_REFRESH_RATIO * cached_sweep_count:
            self._estimate = self._batch_means.estimate_means(_BURN_IN_FRACTION)
        return self._estimate

    def compare_with_exact(self) -> HistogramComparison | None:
        """Return the visit counts and the exact distribution, or None until the enumeration has finished."""
        return self._histogram.compare_with_exact(self._network.state) if self._histogram else None
