"""Edits of a Boltzmann machine scene: its mode, parameters, architecture, input and training set."""

from dataclasses import dataclass, replace
from typing import Self, override

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError
from engine.core.schema import validate_number
from engine.models.boltzmann.inputs import InputMode
from engine.models.boltzmann.machine import (
    Connectivity,
    copy_network,
    create_machine,
    create_untrained_network,
)
from engine.models.ising.model import SpinNetwork
from engine.runtime.edits import Edit, RestoreState, SetValue
from engine.scenes.boltzmann.state import LEARNING_CURVE_COLUMN_COUNT, AppliedInput, BoltzmannState

_MEMENTO_OVERHEAD_BYTES = 2000
_NEXT_INPUT_VALUE = {0: 1, 1: -1, -1: 0}


@dataclass(frozen=True, eq=False)
class _TrainingMemento:
    """A copy of the network, and the attributes that training changes."""

    network: SpinNetwork
    is_training: bool
    learning_curve: NDArray[np.float64]
    applied_input: AppliedInput | None = None
    weight_update_count: int = 0
    training_cost: int = 0
    goal_reached: bool = False
    sweep_count: int = 0
    update_index: int = 0

    @property
    def nbytes(self) -> int:
        return (
            2 * self.network.weights.nbytes + _MEMENTO_OVERHEAD_BYTES
        )  # the edges are as large as the weights

    @classmethod
    def capture(cls, state: BoltzmannState) -> Self:
        return cls(
            network=copy_network(state.network),
            is_training=state.is_training,
            learning_curve=state.learning_curve,
            applied_input=state.applied_input,
            weight_update_count=state.weight_update_count,
            training_cost=state.training_cost,
            goal_reached=state.goal_reached,
            sweep_count=state.sweep_count,
            update_index=state.update_index,
        )

    def restore(self, state: BoltzmannState) -> None:
        state.replace_network(self.network)
        state.is_training = self.is_training
        state.learning_curve = self.learning_curve
        state.applied_input = self.applied_input
        state.weight_update_count = self.weight_update_count
        state.training_cost = self.training_cost
        state.goal_reached = self.goal_reached
        state.sweep_count = self.sweep_count
        state.update_index = self.update_index


class StartTraining(Edit[BoltzmannState]):
    """Remove any input and clamps, and resume training. The inverse restores the weights of this moment."""

    label = "Learn"

    @override
    def apply(self, state: BoltzmannState) -> Edit[BoltzmannState]:
        inverse = RestoreState(_TrainingMemento.capture(state))
        if not state.is_training:
            state.replace_network(copy_network(state.free_network))
            state.is_training = True
            state.applied_input = None
        return inverse


@dataclass
class StartSampling(Edit[BoltzmannState]):
    """Stop training, and restart the chain with the input applied in `input_mode`, or with no input."""

    input_mode: InputMode | None
    label = "Give the input"
    marks_modified = False

    @override
    def apply(self, state: BoltzmannState) -> Edit[BoltzmannState]:
        inverse = RestoreState(_TrainingMemento.capture(state))
        rng = np.random.default_rng([state.seed, state.sweep_count])
        state.replace_network(state.input_pattern.apply(state.free_network, self.input_mode, rng))
        state.is_training = False
        state.applied_input = AppliedInput(state.input_pattern, self.input_mode) if self.input_mode else None
        return inverse


class ResetWeights(Edit[BoltzmannState]):
    """Set all weights and biases to zero, and discard the progress of training."""

    label = "Forget everything"

    @override
    def apply(self, state: BoltzmannState) -> Edit[BoltzmannState]:
        return _restart_training(state, create_untrained_network(state.network.layout, state.network.vartype))


@dataclass
class RebuildMachine(Edit[BoltzmannState]):
    """Replace the network with an untrained one that has the same visible units."""

    hidden_count: int
    connectivity: Connectivity
    label = "Rebuild the machine"

    @override
    def apply(self, state: BoltzmannState) -> Edit[BoltzmannState]:
        network = create_machine(
            state.task.visible_count, self.hidden_count, self.connectivity, state.network.vartype
        )
        return _restart_training(state, network)


@dataclass
class SetHyperparameter(Edit[BoltzmannState]):
    """Set one field of the `BoltzmannConfig`, identified by its key in a scene file."""

    key: str
    value: object
    label = "Change how it learns"
    marks_modified = False

    @override
    def apply(self, state: BoltzmannState) -> Edit[BoltzmannState] | None:
        config = state.config.with_values({self.key: self.value})
        return SetValue(BoltzmannState.config, config).apply(state)


@dataclass
class CycleInputValue(Edit[BoltzmannState]):
    """Change one unit of the input from unspecified to on, from on to off, or from off to unspecified."""

    unit_index: int
    label = "Change the input"
    marks_modified = False

    @override
    def apply(self, state: BoltzmannState) -> Edit[BoltzmannState] | None:
        values = list(state.input_pattern.values)
        values[self.unit_index] = _NEXT_INPUT_VALUE[values[self.unit_index]]
        input_pattern = replace(state.input_pattern, values=tuple(values))
        return SetValue(BoltzmannState.input_pattern, input_pattern).apply(state)


@dataclass
class SetInputStrength(Edit[BoltzmannState]):
    strength: float
    label = "Change the input"
    marks_modified = False

    @override
    def apply(self, state: BoltzmannState) -> Edit[BoltzmannState] | None:
        strength = validate_number(self.strength, "The bias strength", minimum=0)
        input_pattern = replace(state.input_pattern, strength=strength)
        return SetValue(BoltzmannState.input_pattern, input_pattern).apply(state)


@dataclass
class AddPattern(Edit[BoltzmannState]):
    """Append a pattern of shape (visible_count,) to the training set."""

    pattern: NDArray[np.bool_]
    label = "Add a pattern"

    @override
    def apply(self, state: BoltzmannState) -> Edit[BoltzmannState] | None:
        return _set_patterns(state, np.vstack([state.task.patterns, self.pattern]))


@dataclass
class RemovePattern(Edit[BoltzmannState]):
    index: int
    label = "Remove a pattern"

    @override
    def apply(self, state: BoltzmannState) -> Edit[BoltzmannState] | None:
        patterns = state.task.patterns
        if not 0 <= self.index < len(patterns):  # an earlier queued edit may have removed it
            raise InputError(f"There is no pattern {self.index + 1}; the training set has {len(patterns)}.")
        return _set_patterns(state, np.delete(patterns, self.index, axis=0))


def _restart_training(state: BoltzmannState, network: SpinNetwork) -> Edit[BoltzmannState]:
    empty_curve = np.zeros((0, LEARNING_CURVE_COLUMN_COUNT))
    return RestoreState(_TrainingMemento(network, state.is_training, empty_curve)).apply(state)


def _set_patterns(state: BoltzmannState, patterns: NDArray[np.bool_]) -> Edit[BoltzmannState] | None:
    return SetValue(BoltzmannState.task, replace(state.task, patterns=patterns)).apply(state)
