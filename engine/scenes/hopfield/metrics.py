"""The values that lessons can read and set in a Hopfield scene. docs/lessons.md defines each name."""

from collections.abc import Callable
from typing import SupportsFloat

from engine.scenes.hopfield.state import HopfieldState
from engine.scenes.ising.metrics import SPIN_METRICS, SPIN_SETTERS

METRICS: dict[str, Callable[[HopfieldState], SupportsFloat | str | None]] = {
    **SPIN_METRICS,
    "rule": lambda state: state.memories.rule,
    "verdict": lambda state: state.recall_result.outcome,
    "memories": lambda state: len(state.memories.patterns),
    "stable_memories": lambda state: state.memories.stable_mask.sum(),
    "load": lambda state: len(state.memories.patterns) / state.network.spin_count,
}
SETTERS = SPIN_SETTERS
