"""The values that lessons can read from a playground scene. docs/lessons.md defines each name."""

from collections.abc import Callable
from typing import SupportsFloat

from engine.scenes.playground.state import PlaygroundState

METRICS: dict[str, Callable[[PlaygroundState], SupportsFloat | str | None]] = {
    "accuracy": lambda state: state.accuracy,
    "solved": lambda state: state.is_solved,
    "overfitting": lambda state: state.is_overfitting,
    "epochs": lambda state: state.epoch,
    "data": lambda state: state.settings.data,
    "rate": lambda state: state.settings.learning_rate,
    "l1": lambda state: state.settings.l1,
    "l2": lambda state: state.settings.l2,
    "training_loss": lambda state: state.scores.training_loss,
    "test_loss": lambda state: state.scores.test_loss,
    "hidden": lambda state: sum(state.settings.hidden_sizes),
    "inputs": lambda state: len(state.settings.features),
}
