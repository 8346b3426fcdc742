"""The storage capacity of each learning rule for random patterns. The load is the number of patterns per spin."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.core.tasks import Task, scale_progress
from engine.models.hopfield.memories import LearningRule
from engine.models.hopfield.recall import RETRIEVAL_OVERLAP
from engine.models.ising.dense import DenseSpinNetwork
from engine.models.ising.layouts import DenseLayout
from engine.models.ising.samplers import Sampler, SamplerKind, create_sampler

MAX_EXPERIMENT_SPIN_COUNT = 1000
HEBB_CAPACITY = 0.138  # in an infinite network, allowing a few wrong spins
_PSEUDO_INVERSE_NOISY_CAPACITY = 0.7  # the load up to which it corrects a noisy cue
_LOADS = np.concatenate([np.arange(1, 13) / 50, np.arange(6, 21) / 20]).tolist()  # finer around HEBB_CAPACITY
_MAX_SWEEPS_PER_CUE = 200


@dataclass(frozen=True)
class CapacityConfig:
    """The settings of a capacity measurement.

    Attributes:
        noise: The fraction of each cue's spins that are flipped.
        cue_count: The number of cues at each load.
    """

    spin_count: int = 400
    noise: float = 0.05
    cue_count: int = 40


def compute_theoretical_capacity(rule: LearningRule, config: CapacityConfig) -> float:
    """Return the rule's critical load in a large network. For Storkey's rule, this is for exact recall."""
    if rule is LearningRule.STORKEY:
        return 1 / math.sqrt(2 * math.log(config.spin_count))
    if rule is LearningRule.HEBB:
        return HEBB_CAPACITY
    return _PSEUDO_INVERSE_NOISY_CAPACITY if config.noise else 1.0


def measure_recall_rates(
    rule: LearningRule, config: CapacityConfig, load: float, seed: int
) -> Task[tuple[float, float]]:
    """Return the fractions of cues that converge near their pattern, and exactly to it.

    "Near" needs an overlap of RETRIEVAL_OVERLAP. It also needs half of a noisy cue's errors to be corrected, because
    otherwise a network with no weights would pass.
    """
    spin_count = config.spin_count
    pattern_count = max(1, round(load * spin_count))
    flip_count = round(config.noise * spin_count)
    rng = np.random.default_rng([seed, pattern_count])
    network = DenseSpinNetwork.create_empty(DenseLayout(spin_count, 1))
    sampler = create_sampler(network, SamplerKind.GIBBS, seed)

    error_counts: list[int] = []
    while len(error_counts) < config.cue_count:  # each pattern is cued once, so a low load needs several sets
        patterns = network.vartype.to_values(rng.integers(0, 2, (pattern_count, spin_count), bool))
        network.factors = rule.compute_factors(patterns)
        for pattern in rng.permutation(patterns)[: config.cue_count - len(error_counts)]:
            network.state[:] = pattern
            network.state[rng.permutation(spin_count)[:flip_count]] *= -1
            progress = len(error_counts) / config.cue_count
            yield from scale_progress(_run_to_fixed_point(sampler), progress, progress)
            error_counts.append(int((network.state != pattern).sum()))

    max_error_count = round((1 - RETRIEVAL_OVERLAP) / 2 * spin_count)
    if flip_count:
        max_error_count = min(max_error_count, flip_count // 2)
    errors = np.array(error_counts)
    return float(np.mean(errors <= max_error_count)), float(np.mean(errors == 0))


def _run_to_fixed_point(sampler: Sampler) -> Task[None]:
    zero_temperature = np.zeros(1)
    for sweep in range(_MAX_SWEEPS_PER_CUE):
        previous_state = sampler.network.state.copy()
        sampler.run_sweeps(sweep, zero_temperature)
        yield sweep / _MAX_SWEEPS_PER_CUE
        if np.array_equal(sampler.network.state, previous_state):
            return


def estimate_capacity(loads: NDArray[np.float64], recall_rates: NDArray[np.float64]) -> float | None:
    """Interpolate the load at which the recall rate first falls below 0.5. Return None if it never crosses 0.5."""
    failing_indices = np.flatnonzero(recall_rates < 0.5)
    if not len(failing_indices) or failing_indices[0] == 0:
        return None
    bracket = [failing_indices[0], failing_indices[0] - 1]  # np.interp needs increasing rates
    return float(np.interp(0.5, recall_rates[bracket], loads[bracket]))


class CapacityExperiment:
    """Measures the recall rates of every rule at increasing loads.

    Attributes:
        curves: For each rule, rows of (load, near recall rate, exact recall rate). It is replaced, never modified.
    """

    def __init__(self, config: CapacityConfig, seed: int) -> None:
        self.config = config
        self.seed = seed
        self.curves = {rule: np.zeros((0, 3)) for rule in reversed(LearningRule)}

    def run(self) -> Task[None]:
        for index, load in enumerate(_LOADS):
            progress = index / len(_LOADS)
            for rule, curve in self.curves.items():
                if len(curve) and curve[-1, 1] == 0:  # a rule that recalls nothing also fails at higher loads
                    continue
                measurement = measure_recall_rates(rule, self.config, load, self.seed)
                rates = yield from scale_progress(measurement, progress, progress)
                self.curves = self.curves | {rule: np.vstack([curve, [load, *rates]])}
