"""The values that lessons can read from a loss landscape scene. docs/lessons.md defines each name."""

from collections.abc import Callable
from typing import SupportsFloat

from engine.scenes.landscape.state import LandscapeState

METRICS: dict[str, Callable[[LandscapeState], SupportsFloat | str | None]] = {
    "found_deepest": lambda state: state.found_global_minimum,
    "steps": lambda state: state.step_count,
    "diverged": lambda state: state.has_diverged,
    "height": lambda state: state.lowest_loss,
    "surface": lambda state: state.settings.surface,
    "rate": lambda state: state.settings.learning_rate,
    "drops": lambda state: state.next_drop_index,
}
