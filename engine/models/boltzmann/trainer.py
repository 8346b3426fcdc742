"""The Boltzmann learning algorithm, resumable after any sweep."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError
from engine.kernels.boltzmann import MachineBuffers, TrainingParameters, run_training_sweeps, update_weights
from engine.models.boltzmann.config import BoltzmannConfig, UpdateRule
from engine.models.boltzmann.ensemble import estimate_sweeps_per_slice
from engine.models.boltzmann.exact import MAX_EXACT_UNIT_COUNT, compute_exact_fit
from engine.models.ising.adjacency import build_adjacency
from engine.models.ising.model import SpinNetwork

# Every one of the first updates, and then steps of 5%, up to about 10^18.
_CHECKPOINTS = np.unique((1.05 ** np.arange(850)).astype(np.int64))


def get_next_checkpoint(update_count: int) -> int:
    """Return the next number of weight updates, after `update_count`, at which a model is evaluated."""
    return int(_CHECKPOINTS[np.searchsorted(_CHECKPOINTS, update_count, "right")])


class BoltzmannTrainer:
    """Trains a network in place, changing its weights, fields and state.

    A weight update has a clamped phase, with `config.runs_per_pattern` runs for each pattern, and then a free phase
    with as many runs. Each run anneals from a random state, and then accumulates moments at T = 1.

    Args:
        patterns: Values of the network's leading units. Shape (pattern_count, visible_count).

    Attributes:
        position: The number of sweeps of the current update that have run.
        sums: The moments accumulated so far in the current update, shaped like `means`.
        means: The sampled moments of the last complete update, in the layout of `ExactFit.means`.

    Raises:
        InputError: The rule is EXACT, and the network is too large to enumerate.
    """

    def __init__(self, network: SpinNetwork, patterns: NDArray[np.bool_], config: BoltzmannConfig) -> None:
        if config.rule is UpdateRule.EXACT and network.spin_count > MAX_EXACT_UNIT_COUNT:
            raise InputError(
                f"The exact gradient supports up to {MAX_EXACT_UNIT_COUNT} atoms, not {network.spin_count}."
            )
        self.network = network
        self.patterns = patterns
        self.config = config
        self.runs_per_phase = len(patterns) * config.runs_per_pattern
        self.sweeps_per_update = 2 * self.runs_per_phase * config.sweeps_per_run
        self.position = 0
        self.sums = np.zeros((2, len(network.weights) + network.spin_count), np.int64)
        self.means = np.zeros(self.sums.shape)
        self._buffers = _create_buffers(network)
        self._parameters = _create_parameters(patterns, config)

    @property
    def sweeps_per_slice(self) -> int:
        """The number of sweeps that take a few milliseconds."""
        sweep_count = estimate_sweeps_per_slice(self.network)
        if self.config.rule is UpdateRule.EXACT:  # each update also enumerates all states
            return min(sweep_count, self.sweeps_per_update)
        return sweep_count

    @property
    def cost_per_update(self) -> int:
        """The number of single-unit updates in one weight update. The clamped phase skips the visible units."""
        unit_count = self.network.spin_count
        hidden_count = unit_count - self.patterns.shape[1]
        return self.sweeps_per_update // 2 * (hidden_count + unit_count)

    def run_updates(self, first_update: int, update_count: int, seed: int) -> Iterator[None]:
        """Run whole weight updates, after `first_update` earlier ones, yielding every few milliseconds."""
        sweeps_per_slice = self.sweeps_per_slice
        start = first_update * self.sweeps_per_update
        stop = (first_update + update_count) * self.sweeps_per_update
        for first_sweep in range(start, stop, sweeps_per_slice):
            self.run_sweeps(min(sweeps_per_slice, stop - first_sweep), seed, first_sweep)
            yield

    def run_sweeps(self, sweep_count: int, seed: int, first_sweep: int) -> int:
        """Continue training for `sweep_count` sweeps, and return the number of weight updates that this completed.

        Args:
            first_sweep: The number of earlier sweeps, which together with `seed` determines the random numbers.
        """
        buffers = self._buffers
        buffers.graph.weights[:] = buffers.weights[buffers.bond_indices]  # the caller may have edited them
        is_exact = self.config.rule is UpdateRule.EXACT
        update_count = 0
        sweep = first_sweep
        stop = first_sweep + sweep_count
        while sweep < stop:
            chunk_size = stop - sweep
            if is_exact:  # the kernel must stop at the end of each update, which is then applied here
                chunk_size = min(chunk_size, self.sweeps_per_update - self.position)
            run_training_sweeps(
                buffers,
                self._parameters,
                self.sums,
                self.means,
                not is_exact,
                seed,
                sweep,
                self.position,
                chunk_size,
            )
            completed_count, self.position = divmod(self.position + chunk_size, self.sweeps_per_update)
            if is_exact and completed_count:
                update_weights(
                    buffers, self._parameters, compute_exact_fit(self.network, self.patterns).means
                )
            update_count += completed_count
            sweep += chunk_size
        return update_count


def _create_buffers(network: SpinNetwork) -> MachineBuffers:
    """Return buffers that share the network's weights, fields and state."""
    graph, bond_indices = build_adjacency(network)
    _, edges = network.layout.list_bonds()
    return MachineBuffers(
        graph=graph._replace(fields=network.fields),
        weights=network.weights,
        bond_indices=bond_indices,
        edges=np.ascontiguousarray(edges, np.int32),
        unit_indices=np.arange(network.spin_count, dtype=np.uint32),
        state=network.state,
    )


def _create_parameters(patterns: NDArray[np.bool_], config: BoltzmannConfig) -> TrainingParameters:
    # An int in place of a float would compile another specialization of the kernel.
    return TrainingParameters(
        patterns=patterns.repeat(config.runs_per_pattern, axis=0),
        betas=1 / config.compute_temperatures(),
        measurement_sweeps=config.measurement_sweeps,
        on_to_off_noise=float(config.on_to_off_noise),
        off_to_on_noise=float(config.off_to_on_noise),
        learning_rate=float(config.learning_rate),
        weight_decay=float(config.weight_decay),
        use_sign=config.rule is UpdateRule.SIGN,
        centered=config.centered,
    )
