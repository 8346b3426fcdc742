"""The values that lessons can read from a perceptron scene. docs/lessons.md defines each name."""

from collections.abc import Callable
from typing import SupportsFloat

from engine.scenes.perceptron.state import PerceptronState

_OUTPUT_NEURON_INDEX = -1

METRICS: dict[str, Callable[[PerceptronState], SupportsFloat | str | None]] = {
    "gate": lambda state: state.gate,
    "steps": lambda state: state.step_count,
    "solved": lambda state: state.is_solved,
    "mistakes": lambda state: state.truth_table.error_count,
    "rate": lambda state: state.circuit.learning_rate,
    "w1": lambda state: state.truth_table.neurons[_OUTPUT_NEURON_INDEX].w1,
    "w2": lambda state: state.truth_table.neurons[_OUTPUT_NEURON_INDEX].w2,
    "threshold": lambda state: state.truth_table.neurons[_OUTPUT_NEURON_INDEX].threshold,
    "hidden": lambda state: len(state.circuit.neurons) - 1,
}
