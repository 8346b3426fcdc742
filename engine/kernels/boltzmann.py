"""Boltzmann machine learning that can stop after any sweep, and Gibbs sampling of many independent chains.

A weight update consists of a clamped phase and a free phase, with the same number of runs. Each run starts from a
random state, anneals, and then measures the moments <s_i s_j> of the bonds and <s_i> of the units.
Arrays of moments have shape (2, bond_count + unit_count), with the clamped phase in row 0.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.kernels.graph import Adjacency, update_spins
from engine.kernels.jit import compile_helper, compile_inline, compile_kernel
from engine.kernels.rng import derive_key, draw_uniform_scalar


class MachineBuffers(NamedTuple):
    """The arrays of a Boltzmann machine, whose visible units come first.

    Attributes:
        graph: Its fields are the biases. Its weights are copies of `weights`, which each update refreshes.
        weights: Shape (bond_count,).
        bond_indices: The bond of each entry of `graph`.
        edges: The two units of each bond. Shape (bond_count, 2).
        unit_indices: `arange(unit_count)`.
    """

    graph: Adjacency
    weights: NDArray[np.float64]
    bond_indices: NDArray[np.int64]
    edges: NDArray[np.int32]
    unit_indices: NDArray[np.uint32]
    state: NDArray[np.int8]


class TrainingParameters(NamedTuple):
    """The data and hyperparameters of training.

    Attributes:
        patterns: The pattern of each clamped run. Shape (runs per phase, visible_count).
        betas: The inverse temperature of each sweep of a run.
        measurement_sweeps: The number of sweeps at the end of a run over which moments are accumulated.
        on_to_off_noise: The probability that a unit that is on in the pattern is clamped off.
        off_to_on_noise: The probability that a unit that is off in the pattern is clamped on.
        use_sign: Whether each step is the learning rate times only the sign of the gradient.
        centered: Whether the products are of deviations from the clamped means.
    """

    patterns: NDArray[np.bool_]
    betas: NDArray[np.float64]
    measurement_sweeps: int
    on_to_off_noise: float
    off_to_on_noise: float
    learning_rate: float
    weight_decay: float
    use_sign: bool
    centered: bool


@compile_helper
def _initialize_run(machine: MachineBuffers, config: TrainingParameters, run: int, key: int) -> None:
    """Randomize the state. In a clamped run, set the visible units to the run's pattern, with noise."""
    runs_per_phase, visible_count = config.patterns.shape
    for unit in range(len(machine.state)):
        draw = draw_uniform_scalar(key, unit)
        on_probability = 0.5
        if run < runs_per_phase and unit < visible_count:
            on_probability = (
                1 - config.on_to_off_noise if config.patterns[run, unit] else config.off_to_on_noise
            )
        machine.state[unit] = 1 if draw < on_probability else machine.graph.low_value


@compile_helper
def _accumulate_moments(machine: MachineBuffers, sums: NDArray[np.int64]) -> None:
    state = machine.state
    edges = machine.edges
    for bond in range(len(edges)):
        sums[bond] += state[np.uint32(edges[bond, 0])] * state[np.uint32(edges[bond, 1])]
    for unit in range(len(state)):
        sums[len(edges) + unit] += state[unit]


@compile_inline
def _compute_step(config: TrainingParameters, gradient: float) -> float:
    return config.learning_rate * (np.sign(gradient) if config.use_sign else gradient)


@compile_kernel
def update_weights(machine: MachineBuffers, config: TrainingParameters, means: NDArray[np.float64]) -> None:
    """Move the weights and biases along the difference between the clamped and the free moments in `means`.

    Weight decay also applies to the biases, so that a unit that is never on can recover.
    """
    bond_count = len(machine.weights)
    biases = machine.graph.fields
    decay = min(config.learning_rate * config.weight_decay, 1.0)
    clamped_means = means[0, bond_count:]
    free_means = means[1, bond_count:]
    for bond in range(bond_count):
        i = machine.edges[bond, 0]
        j = machine.edges[bond, 1]
        center_i = clamped_means[i] * config.centered  # 0 without centering
        center_j = clamped_means[j] * config.centered
        gradient = means[0, bond] - means[1, bond]
        gradient -= center_i * (clamped_means[j] - free_means[j]) + center_j * (
            clamped_means[i] - free_means[i]
        )
        step = _compute_step(config, gradient) - decay * machine.weights[bond]
        machine.weights[bond] += step
        biases[i] -= step * center_j
        biases[j] -= step * center_i
    for unit in range(len(biases)):
        biases[unit] += _compute_step(config, clamped_means[unit] - free_means[unit]) - decay * biases[unit]
    for entry in range(len(machine.bond_indices)):
        machine.graph.weights[entry] = machine.weights[machine.bond_indices[entry]]


@compile_kernel
def run_training_sweeps(
    machine: MachineBuffers,
    config: TrainingParameters,
    sums: NDArray[np.int64],
    means: NDArray[np.float64],
    should_update_weights: bool,
    seed: int,
    first_sweep: int,
    position: int,
    sweep_count: int,
) -> None:
    """Continue training for `sweep_count` sweeps.

    Args:
        sums: The moments accumulated so far in the current update.
        means: Receives the mean moments at the end of each update.
        should_update_weights: Whether to call `update_weights` with those means.
        first_sweep: The number of all earlier sweeps, which keys the random numbers.
        position: The number of sweeps of the current update that have already run.
    """
    runs_per_phase, visible_count = config.patterns.shape
    sweeps_per_run = len(config.betas)
    run, sweep_in_run = divmod(position, sweeps_per_run)
    for sweep in range(first_sweep, first_sweep + sweep_count):
        key = derive_key(seed, sweep)
        is_free_phase = run >= runs_per_phase
        if sweep_in_run == 0:
            _initialize_run(machine, config, run, derive_key(key, -1))
        free_units = machine.unit_indices[0 if is_free_phase else visible_count :]
        no_trace = means[:0]
        update_spins(
            machine.graph, machine.state, free_units, config.betas[sweep_in_run], False, key, no_trace
        )
        sweep_in_run += 1
        if sweep_in_run > sweeps_per_run - config.measurement_sweeps:
            _accumulate_moments(machine, sums[int(is_free_phase)])
        if sweep_in_run == sweeps_per_run:
            run += 1
            sweep_in_run = 0
        if run == 2 * runs_per_phase:
            run = 0
            for phase in range(2):
                for index in range(sums.shape[1]):
                    means[phase, index] = sums[phase, index] / (runs_per_phase * config.measurement_sweeps)
                    sums[phase, index] = 0
            if should_update_weights:
                update_weights(machine, config, means)


@compile_kernel
def sweep_chains(
    graph: Adjacency,
    states: NDArray[np.int8],
    free_indices: NDArray[np.uint32],
    betas: NDArray[np.float64],
    seed: int,
    first_sweep: int,
    no_trace: NDArray[np.float64],
) -> None:
    """Run one Gibbs sweep at each of `betas` on every row of `states`, with independent random numbers.

    Args:
        no_trace: An empty 2-D array, which a kernel cannot allocate itself.
    """
    for chain in range(len(states)):
        for sweep in range(len(betas)):
            key = derive_key(derive_key(seed, first_sweep + sweep), chain)
            update_spins(graph, states[chain], free_indices, betas[sweep], False, key, no_trace)
