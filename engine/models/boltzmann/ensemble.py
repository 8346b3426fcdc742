"""Independent Gibbs chains of one network."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from engine.kernels.boltzmann import sweep_chains
from engine.models.ising.adjacency import build_adjacency
from engine.models.ising.model import SpinNetwork
from engine.models.ising.samplers import MIN_TEMPERATURE

_NANOSECONDS_PER_SLICE = 3_000_000
_NANOSECONDS_PER_UNIT = 20
_NANOSECONDS_PER_BOND = 3
_INITIAL_STATE_STREAM = 3  # separates this generator from the others that the same seed starts


def estimate_sweeps_per_slice(network: SpinNetwork, chain_count: int = 1) -> int:
    """Return the number of sweeps of `chain_count` chains that take a few milliseconds."""
    nanoseconds = _NANOSECONDS_PER_UNIT * network.spin_count + _NANOSECONDS_PER_BOND * len(network.weights)
    return max(1, _NANOSECONDS_PER_SLICE // (chain_count * nanoseconds))


class ChainEnsemble:
    """A batch of Gibbs chains. Clamped units keep their initial values.

    Args:
        leading_units: Whether each of the first n units starts on, with shape (chain_count, n). The other units
            start at random.

    Attributes:
        states: Shape (chain_count, unit_count).
    """

    def __init__(self, network: SpinNetwork, leading_units: NDArray[np.bool_], seed: int) -> None:
        chain_count, leading_count = leading_units.shape
        rng = np.random.default_rng([seed, _INITIAL_STATE_STREAM])
        is_on = rng.integers(0, 2, (chain_count, network.spin_count), bool)
        is_on[:, :leading_count] = leading_units
        self.states = network.vartype.to_values(is_on)
        self.sweep_count = 0
        self._seed = seed
        self._graph, _ = build_adjacency(network)
        self._free_indices = np.flatnonzero(~network.clamped).astype(np.uint32)
        self._sweeps_per_slice = estimate_sweeps_per_slice(network, chain_count)

    def sweep(self, temperatures: NDArray[np.float64]) -> NDArray[np.int8]:
        """Run one sweep at each temperature, and return `self.states`."""
        betas = 1 / np.maximum(temperatures, MIN_TEMPERATURE)
        no_trace = np.zeros((0, 0))
        sweep_chains(
            self._graph, self.states, self._free_indices, betas, self._seed, self.sweep_count, no_trace
        )
        self.sweep_count += len(betas)
        return self.states

    def run_until(self, sweep_count: int) -> Iterator[None]:
        """Sweep at T = 1 until `self.sweep_count` reaches `sweep_count`, yielding every few milliseconds."""
        while self.sweep_count < sweep_count:
            self.sweep(np.ones(min(self._sweeps_per_slice, sweep_count - self.sweep_count)))
            yield
