"""The values that lessons can read and set in a Necker cube scene. docs/lessons.md defines each name."""

from collections.abc import Callable
from typing import SupportsFloat

from engine.scenes.ising.metrics import SPIN_METRICS, SPIN_SETTERS
from engine.scenes.necker.state import NeckerState

METRICS: dict[str, Callable[[NeckerState], SupportsFloat | str | None]] = {
    **SPIN_METRICS,
    "harmony": lambda state: state.harmony,
    "reading": lambda state: state.percept,
    "flips": lambda state: state.reversal_count,
}
SETTERS = SPIN_SETTERS
