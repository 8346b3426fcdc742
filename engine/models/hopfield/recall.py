"""Classification of the state that a Hopfield network has reached from a cue."""

from dataclasses import dataclass
from enum import StrEnum
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from engine.models.hopfield.memories import Memories
from engine.models.ising.dense import DenseSpinNetwork

RETRIEVAL_OVERLAP = 0.9  # from this overlap, a state counts as the memory with a few wrong spins
_MIN_MIXTURE_SIZE = 3
_MAX_MIXTURE_SIZE = 15
_TRIPLE_CANDIDATE_COUNT = 7  # every triple of this many nearest memories is tested as a mixture


class RecallOutcome(StrEnum):
    EMPTY = "empty"  # there are no memories
    CONVERGING = "rolling"  # not yet a fixed point
    THERMAL = "warm"  # T > 0, where there are no fixed points
    RECALLED = "recalled"  # equal to a memory
    INVERTED = "inverted"  # at or near the negative of a memory
    MIXTURE = "mixture"  # a majority vote of several memories
    SPURIOUS = "spurious"  # any other local minimum
    CYCLE = "cycle"  # synchronous updates alternate between two states
    UNSTABLE = "unstable"  # the memory is not a fixed point, and the state has moved off it
    CLAMPED = "held"  # a fixed point away from every memory, only because of the clamps


@dataclass(frozen=True)
class RecallResult:
    """An outcome, and the memories that it refers to.

    Attributes:
        memory_indices: The one memory that the outcome concerns, or the components of a mixture.
        hamming_distance: The distance from the state to that one memory, or to its negative if INVERTED.
    """

    outcome: RecallOutcome
    memory_indices: tuple[int, ...] = ()
    hamming_distance: int = 0

    @property
    def is_fixed_point(self) -> bool:
        return self.outcome not in (RecallOutcome.CONVERGING, RecallOutcome.THERMAL, RecallOutcome.CYCLE)


def is_local_minimum(network: DenseSpinNetwork) -> bool:
    """Return whether no flip of a free spin lowers the energy."""
    return np.array_equal(network.compute_greedy_update(network.state), network.state)


def classify_recall(
    network: DenseSpinNetwork,
    memories: Memories,
    cue: NDArray[np.int8],
    synchronous: bool,
    temperature: float,
) -> RecallResult:
    """Classify `network.state`.

    Args:
        cue: The state from which the network started. Shape (spin_count,).
        synchronous: Whether all spins are updated at once, which allows cycles.
    """
    state = network.state
    if not len(memories):
        if not is_local_minimum(network):
            return RecallResult(RecallOutcome.CONVERGING)
        return RecallResult(RecallOutcome.THERMAL if temperature else RecallOutcome.EMPTY)

    overlaps = memories.compute_overlaps(state)
    if temperature:
        outcome = RecallOutcome.THERMAL
    elif is_local_minimum(network):
        return _classify_fixed_point(network, memories, cue, overlaps)
    elif synchronous and _is_two_cycle(network):
        outcome = RecallOutcome.CYCLE
    else:
        outcome = RecallOutcome.CONVERGING
    return _create_result(outcome, memories, int(overlaps.argmax()), state)


def _is_two_cycle(network: DenseSpinNetwork) -> bool:
    next_state = network.compute_greedy_update(network.state)
    return np.array_equal(network.compute_greedy_update(next_state), network.state)


def _classify_fixed_point(
    network: DenseSpinNetwork, memories: Memories, cue: NDArray[np.int8], overlaps: NDArray[np.float64]
) -> RecallResult:
    state = network.state
    cue_index = memories.find_pattern(cue)
    if cue_index is not None and overlaps[cue_index] < 1 and not memories.stable_mask[cue_index]:
        return _create_result(RecallOutcome.UNSTABLE, memories, cue_index, state)

    nearest_index = int(
        np.lexsort((overlaps, np.abs(overlaps)))[-1]
    )  # largest |overlap|, preferring positive
    overlap = overlaps[nearest_index]
    if abs(overlap) < 1:
        mixture_indices = _find_mixture(memories, state, overlaps)
        if mixture_indices:
            return RecallResult(RecallOutcome.MIXTURE, mixture_indices)

    if overlap == 1:
        outcome = RecallOutcome.RECALLED
    elif overlap <= -RETRIEVAL_OVERLAP:
        outcome = RecallOutcome.INVERTED
    elif overlap >= RETRIEVAL_OVERLAP and not memories.stable_mask[nearest_index]:
        outcome = RecallOutcome.UNSTABLE
    elif _has_frustrated_clamp(network):
        outcome = RecallOutcome.CLAMPED
    else:
        outcome = RecallOutcome.SPURIOUS
    return _create_result(outcome, memories, nearest_index, state)


def _has_frustrated_clamp(network: DenseSpinNetwork) -> bool:
    """Return whether a clamped spin opposes its local field."""
    alignments = network.factors.compute_local_fields(network.state) * network.state
    return bool((alignments[network.clamped] < 0).any())


def _create_result(
    outcome: RecallOutcome, memories: Memories, index: int, state: NDArray[np.int8]
) -> RecallResult:
    pattern = memories.patterns[index]
    target = -pattern if outcome is RecallOutcome.INVERTED else pattern
    return RecallResult(outcome, (index,), int((state != target).sum()))


def _find_mixture(
    memories: Memories, state: NDArray[np.int8], overlaps: NDArray[np.float64]
) -> tuple[int, ...]:
    """Find memories, possibly negated, whose majority vote has at most half the error rate of any single memory.

    Returns:
        Their sorted indices, or an empty tuple.
    """
    if len(memories) < _MIN_MIXTURE_SIZE:
        return ()
    ranking = np.argsort(-np.abs(overlaps), kind="stable").tolist()
    candidates = [
        ranking[:size] for size in range(_MIN_MIXTURE_SIZE, min(len(ranking), _MAX_MIXTURE_SIZE) + 1)
    ]
    candidates += [list(triple) for triple in combinations(ranking[:_TRIPLE_CANDIDATE_COUNT], 3)]

    aligned_patterns = memories.patterns * np.where(overlaps < 0, -1, 1)[:, None]
    error_rates = []
    for indices in candidates:
        votes = np.sign(aligned_patterns[indices].sum(axis=0))
        error_rates.append(np.mean(1 - votes * state) / 2)  # a tied vote counts as half an error
    single_error_rate = (1 - abs(overlaps[ranking[0]])) / 2
    if min(error_rates) > single_error_rate / 2:
        return ()
    return tuple(sorted(candidates[int(np.argmin(error_rates))]))
