"""Three ways of presenting an input to a Boltzmann machine, and an experiment on how long each one persists."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from engine.core.tasks import Task
from engine.models.boltzmann.ensemble import ChainEnsemble
from engine.models.boltzmann.machine import copy_network
from engine.models.boltzmann.task import TrainingTask
from engine.models.ising.model import SpinNetwork

DEFAULT_INPUT_STRENGTH = 6.0
PERSISTENCE_CHAIN_COUNT = 200
PERSISTENCE_SWEEP_COUNT = 5000
_MAX_CURVE_POINT_COUNT = 40


class InputMode(StrEnum):
    """Every mode initializes the specified units to the input."""

    START = "start"  # and does nothing more
    CLAMP = "clamp"  # and clamps them
    BIAS = "bias"  # and biases them towards it


PERSISTENCE_CONDITIONS = (*InputMode, None)  # None is the control, with no input


@dataclass(frozen=True)
class InputPattern:
    """A partial assignment of the visible units.

    Attributes:
        values: For each visible unit, 1 for on, -1 for off, or 0 for unspecified.
        strength: With `InputMode.BIAS`, the energy by which a unit prefers its specified value.
    """

    values: tuple[int, ...]
    strength: float = DEFAULT_INPUT_STRENGTH

    def compute_biases(self, network: SpinNetwork) -> NDArray[np.float64]:
        """Return what `InputMode.BIAS` adds to the visible biases. Shape (visible_count,)."""
        return np.array(self.values) * self.strength / (1 - network.vartype.low_value)

    def apply(self, network: SpinNetwork, mode: InputMode | None, rng: np.random.Generator) -> SpinNetwork:
        """Return a copy of `network` with this input, or with none if `mode` is None.

        All other units are unclamped and set at random.
        """
        result = copy_network(network)
        result.clamped[:] = False
        result.state[:] = result.sample_random_state(rng)
        if mode is None:
            return result
        values = np.array(self.values)
        specified_indices = np.flatnonzero(values)
        result.state[specified_indices] = result.vartype.to_values(values[specified_indices] > 0)
        if mode is InputMode.CLAMP:
            result.clamped[specified_indices] = True
        elif mode is InputMode.BIAS:
            result.fields[: len(values)] += self.compute_biases(result)
        return result


@dataclass(frozen=True, eq=False)
class PersistenceResults:
    """The measurements of a `PersistenceExperiment`, for each of `PERSISTENCE_CONDITIONS`.

    Attributes:
        target_index: The index of the training pattern that is nearest to the input.
        curves: Rows of the sweep count, followed by each condition's fraction of chains that are nearest to the
            target pattern. Shape (point_count, 1 + condition_count).
        visible_means: The fraction of chains in which each visible unit is on, at the last point.
            Shape (condition_count, visible_count).
    """

    target_index: int
    curves: NDArray[np.float64]
    visible_means: NDArray[np.float64]


class PersistenceExperiment:
    """Runs an ensemble at T = 1 for each input mode. `result` is replaced after every measurement."""

    def __init__(
        self, network: SpinNetwork, task: TrainingTask, input_pattern: InputPattern, seed: int
    ) -> None:
        self._task = task
        self._ensembles = []
        rng = np.random.default_rng(seed)
        specified_indices = np.flatnonzero(input_pattern.values)
        for mode in PERSISTENCE_CONDITIONS:
            input_network = input_pattern.apply(network, mode, rng)
            ensemble = ChainEnsemble(input_network, np.zeros((PERSISTENCE_CHAIN_COUNT, 0), bool), seed)
            if mode is not None:
                ensemble.states[:, specified_indices] = input_network.state[specified_indices]
            self._ensembles.append(ensemble)
        self.result = PersistenceResults(
            target_index=int(task.find_nearest_patterns(np.array(input_pattern.values))),
            curves=np.zeros((0, 1 + len(PERSISTENCE_CONDITIONS))),
            visible_means=np.zeros((len(PERSISTENCE_CONDITIONS), task.visible_count)),
        )

    def run(self, sweep_count: int = PERSISTENCE_SWEEP_COUNT) -> Task[PersistenceResults]:
        """Measure at logarithmically spaced sweep counts, up to `sweep_count`."""
        checkpoints = np.unique(np.geomspace(1, sweep_count, _MAX_CURVE_POINT_COUNT).round().astype(int))
        for checkpoint in checkpoints.tolist():
            for ensemble in self._ensembles:
                for _ in ensemble.run_until(checkpoint):
                    yield checkpoint / sweep_count
            self._record_point(checkpoint)
        return self.result

    def _record_point(self, sweep_count: int) -> None:
        states = np.array([ensemble.states for ensemble in self._ensembles])  # (conditions, chains, units)
        target_index = self.result.target_index
        fractions = (self._task.classify_states(states) == target_index).mean(axis=1)
        self.result = PersistenceResults(
            target_index=target_index,
            curves=np.vstack([self.result.curves, [sweep_count, *fractions]]),
            visible_means=(states[..., : self._task.visible_count] > 0).mean(axis=1),
        )
