"""Counts how often a chain visits each state and each energy, for comparison with the exact distribution."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.core.numerics import encode_states
from engine.models.ising.exact import ENERGY_BIN_COUNT, ExactDistribution
from engine.models.ising.samplers import SweepResult


@dataclass(frozen=True, eq=False)
class HistogramComparison:
    """A copy of a histogram's counts, with the distribution that they should approach.

    Attributes:
        state_counts: The number of visits to each of `exact.state_codes`.
        bin_counts: The number of visits to each of `exact.bin_energies`.
        sample_count: The total number of visits, including those to states that `exact` does not list.
        current_rank: The index of the current state in `exact.state_codes`, or -1 if it is not listed.
    """

    exact: ExactDistribution
    state_counts: NDArray[np.int64]
    bin_counts: NDArray[np.int64]
    sample_count: int
    current_rank: int

    @property
    def total_variation(self) -> float:
        """Half the sum of |frequency - probability| over the states. All the unlisted states count as one."""
        differences = self.state_counts / max(self.sample_count, 1) - self.exact.probabilities
        unlisted_difference = -differences.sum()
        return float(np.abs(differences).sum() + abs(unlisted_difference)) / 2


class StateHistogram:
    """Visit counts, indexed by a state's rank: its index in `exact.state_codes`."""

    def __init__(self, exact: ExactDistribution) -> None:
        self._exact = exact
        self._unlisted_rank = len(exact.state_codes)
        self._ranks_by_code = np.full(1 << len(exact.free_indices), self._unlisted_rank, np.int16)
        self._ranks_by_code[exact.state_codes] = np.arange(len(exact.state_codes))
        self._counts_by_rank = np.zeros(self._unlisted_rank + 1, np.int64)
        self._bin_counts = np.zeros(ENERGY_BIN_COUNT, np.int64)

    def add_sweeps(self, result: SweepResult) -> None:
        """Count one visit for each sweep. `result` must contain the samples."""
        ranks = self._get_ranks(result.samples)
        self._counts_by_rank += np.bincount(ranks, minlength=len(self._counts_by_rank))
        bin_indices = self._exact.get_bin_indices(result.observables[:, 0])
        self._bin_counts += np.bincount(bin_indices, minlength=ENERGY_BIN_COUNT)

    def compare_with_exact(self, current_state: NDArray[np.int8]) -> HistogramComparison:
        rank = int(self._get_ranks(current_state[None])[0])
        return HistogramComparison(
            exact=self._exact,
            state_counts=self._counts_by_rank[: self._unlisted_rank].copy(),
            bin_counts=self._bin_counts.copy(),
            sample_count=int(self._counts_by_rank.sum()),
            current_rank=-1 if rank == self._unlisted_rank else rank,
        )

    def _get_ranks(self, samples: NDArray[np.int8]) -> NDArray[np.int16]:
        return self._ranks_by_code[encode_states(samples[:, self._exact.free_indices] > 0)]
