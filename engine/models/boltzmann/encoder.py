"""The encoder problem of Ackley, Hinton and Sejnowski (1985).

The two halves of the visible units are connected only through the hidden units, which must therefore learn a
distinct code for each pattern.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from engine.models.boltzmann.ensemble import ChainEnsemble
from engine.models.boltzmann.exact import MAX_EXACT_UNIT_COUNT
from engine.models.boltzmann.machine import clamp_leading_units
from engine.models.ising.exact import compute_pair_means
from engine.models.ising.model import SpinNetwork

_MIN_COMPLETION_PROBABILITY = 0.9
_READOUT_TEMPERATURE = 0.25
_ANNEALING_TEMPERATURES = np.geomspace(4, _READOUT_TEMPERATURE, 40)
_CHAINS_PER_PATTERN = 20


@dataclass(frozen=True, eq=False)
class EncoderCodes:
    """The hidden representation of each pattern, at a low temperature.

    Attributes:
        hidden_probabilities: P(hidden unit on | pattern). Shape (pattern_count, hidden_count).
        completion_probabilities: P(second half of the pattern | first half). Shape (pattern_count,).
    """

    hidden_probabilities: NDArray[np.float64]
    completion_probabilities: NDArray[np.float64]

    @property
    def bit_strings(self) -> list[str]:
        """The most probable value of each hidden unit for each pattern, such as "01"."""
        codes = (self.hidden_probabilities > 0.5).astype(int)
        return ["".join(map(str, code)) for code in codes]

    @property
    def distinct_count(self) -> int:
        return len(set(self.bit_strings))

    @property
    def is_solved(self) -> bool:
        """Whether every pattern has its own code, and is completed reliably from its first half."""
        if self.distinct_count < len(self.hidden_probabilities):
            return False
        return bool(self.completion_probabilities.min() >= _MIN_COMPLETION_PROBABILITY)


def compute_encoder_codes(network: SpinNetwork, patterns: NDArray[np.bool_], seed: int = 0) -> EncoderCodes:
    """Compute the codes exactly in a small machine, and estimate them by annealing in a large one."""
    if network.spin_count > MAX_EXACT_UNIT_COUNT:
        return _sample_codes(network, patterns, seed)
    return _enumerate_codes(network, patterns)


def _enumerate_codes(network: SpinNetwork, patterns: NDArray[np.bool_]) -> EncoderCodes:
    visible_count = patterns.shape[1]
    low_value = network.vartype.low_value
    scaled_network = replace(  # `compute_pair_means` works at T = 1
        network,
        weights=network.weights / _READOUT_TEMPERATURE,
        fields=network.fields / _READOUT_TEMPERATURE,
    )
    hidden_probabilities = []
    completion_probabilities = []
    for pattern in patterns:
        pattern_log_z, moments = compute_pair_means(clamp_leading_units(scaled_network, pattern))
        half_log_z, _ = compute_pair_means(clamp_leading_units(scaled_network, pattern[: visible_count // 2]))
        hidden_means = moments.diagonal()[visible_count:]
        hidden_probabilities.append((hidden_means - low_value) / (1 - low_value))
        completion_probabilities.append(np.exp(pattern_log_z - half_log_z))
    return EncoderCodes(np.array(hidden_probabilities), np.array(completion_probabilities))


def _sample_codes(network: SpinNetwork, patterns: NDArray[np.bool_], seed: int) -> EncoderCodes:
    """Anneal chains from random states, with the first half of each pattern clamped."""
    pattern_count, visible_count = patterns.shape
    first_halves = patterns[:, : visible_count // 2]
    clamped_network = clamp_leading_units(network, first_halves[0])  # each chain supplies its own values
    ensemble = ChainEnsemble(clamped_network, first_halves.repeat(_CHAINS_PER_PATTERN, axis=0), seed)
    states = ensemble.sweep(_ANNEALING_TEMPERATURES)
    is_on = states.reshape(pattern_count, _CHAINS_PER_PATTERN, -1) > 0
    is_completed = (is_on[:, :, :visible_count] == patterns[:, None]).all(axis=2)
    return EncoderCodes(is_on[:, :, visible_count:].mean(axis=1), is_completed.mean(axis=1))
