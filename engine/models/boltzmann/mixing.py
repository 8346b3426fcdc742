"""Two measurements of why general Boltzmann machines are impractical to train.

The mixing time grows with the weights, and the result of training depends on the annealing schedule.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from engine.core.tasks import Task, scale_progress
from engine.models.boltzmann.config import BoltzmannConfig, UpdateRule
from engine.models.boltzmann.ensemble import ChainEnsemble
from engine.models.boltzmann.exact import MAX_EXACT_UNIT_COUNT, compute_exact_fit
from engine.models.boltzmann.machine import compute_weight_rms, create_untrained_network
from engine.models.boltzmann.task import TrainingTask
from engine.models.boltzmann.trainer import BoltzmannTrainer
from engine.models.ising.model import SpinNetwork

MAX_MIXING_SWEEPS = 20_000
_MIN_CHAIN_COUNT = 240
_CORRELATION_THRESHOLD = 0.2
_CHECK_INTERVAL_GROWTH = 1.1
_MEASURED_UPDATE_COUNTS = np.unique(np.geomspace(1, 4000, 22).astype(int)).tolist()

INITIAL_TEMPERATURES = (1.0, 3.0, 10.0)
ANNEALING_SWEEP_COUNTS = (1, 2, 4, 8, 16, 32, 64, 128)
UPDATES_PER_SCHEDULE = 300
_SEEDS_PER_SCHEDULE = 5


def measure_mixing_time(network: SpinNetwork, task: TrainingTask, seed: int) -> Task[int]:
    """Return the number of sweeps at T = 1 until chains decorrelate from the patterns on which they start.

    Let f be the fraction of chains that are nearest to their own initial pattern, among K distinct patterns. In
    equilibrium f = 1/K, whatever the patterns' probabilities, so the correlation (K f - 1) / (K - 1) decays from 1
    to 0. The measurement stops when it reaches 0.2, or after MAX_MIXING_SWEEPS.
    """
    distinct_task = replace(task, patterns=np.unique(task.patterns, axis=0))
    pattern_count = len(distinct_task.patterns)
    initial_indices = np.arange(pattern_count).repeat(math.ceil(_MIN_CHAIN_COUNT / pattern_count))
    ensemble = ChainEnsemble(network, distinct_task.patterns[initial_indices], seed)
    while ensemble.sweep_count < MAX_MIXING_SWEEPS:
        next_check = min(int(_CHECK_INTERVAL_GROWTH * ensemble.sweep_count) + 1, MAX_MIXING_SWEEPS)
        for _ in ensemble.run_until(next_check):
            yield 0.0  # the total is unknown
        retained_fraction = np.mean(distinct_task.classify_states(ensemble.states) == initial_indices)
        if retained_fraction * pattern_count - 1 <= _CORRELATION_THRESHOLD * (pattern_count - 1):
            break
    return ensemble.sweep_count


@dataclass(frozen=True, eq=False)
class MixingResults:
    """The measurements of a `MixingExperiment`.

    Attributes:
        mixing_times: Rows of (weight updates, root mean square of the weights, mixing time in sweeps).
        schedule_divergences: The mean KL divergence after UPDATES_PER_SCHEDULE updates, or NaN if not yet measured.
            Shape (len(INITIAL_TEMPERATURES), len(ANNEALING_SWEEP_COUNTS)).
    """

    mixing_times: NDArray[np.float64]
    schedule_divergences: NDArray[np.float64]


class MixingExperiment:
    """Trains new machines with the layout of `network`. `result` is replaced after every measurement."""

    def __init__(self, network: SpinNetwork, task: TrainingTask, config: BoltzmannConfig, seed: int) -> None:
        if config.rule is UpdateRule.EXACT:  # the exact gradient does not depend on mixing
            config = config.model_copy(update={"rule": UpdateRule.SAMPLED})
        self._layout = network.layout
        self._vartype = network.vartype
        self._task = task
        self._config = config
        self._seed = seed
        self.result = MixingResults(
            mixing_times=np.zeros((0, 3)),
            schedule_divergences=np.full((len(INITIAL_TEMPERATURES), len(ANNEALING_SWEEP_COUNTS)), np.nan),
        )

    def run(self) -> Task[MixingResults]:
        """Measure the mixing times, and then compare the schedules if the KL divergence is tractable."""
        yield from scale_progress(self._measure_mixing_times(), 0, 0.5)
        if self._layout.spin_count <= MAX_EXACT_UNIT_COUNT:
            yield from scale_progress(self._compare_schedules(), 0.5, 1)
        return self.result

    def _create_trainer(self, config: BoltzmannConfig) -> BoltzmannTrainer:
        network = create_untrained_network(self._layout, self._vartype)
        return BoltzmannTrainer(network, self._task.patterns, config)

    def _measure_mixing_times(self) -> Task[None]:
        trainer = self._create_trainer(self._config)
        completed_count = 0
        for index, update_count in enumerate(_MEASURED_UPDATE_COUNTS):
            progress = index / len(_MEASURED_UPDATE_COUNTS)
            for _ in trainer.run_updates(completed_count, update_count - completed_count, self._seed):
                yield progress
            completed_count = update_count
            measurement = measure_mixing_time(trainer.network, self._task, self._seed)
            mixing_time = yield from scale_progress(measurement, progress, progress)
            row = (update_count, compute_weight_rms(trainer.network), mixing_time)
            self.result = replace(self.result, mixing_times=np.vstack([self.result.mixing_times, row]))
            if mixing_time >= MAX_MIXING_SWEEPS:
                break

    def _compare_schedules(self) -> Task[None]:
        for column, annealing_sweeps in enumerate(ANNEALING_SWEEP_COUNTS):
            progress = column / len(ANNEALING_SWEEP_COUNTS)
            for row, temperature in enumerate(INITIAL_TEMPERATURES):
                config = self._config.model_copy(
                    update={"initial_temperature": temperature, "annealing_sweeps": annealing_sweeps}
                )
                mean_divergence = yield from scale_progress(self._evaluate_config(config), progress, progress)
                divergences = self.result.schedule_divergences.copy()
                divergences[row, column] = mean_divergence
                self.result = replace(self.result, schedule_divergences=divergences)

    def _evaluate_config(self, config: BoltzmannConfig) -> Task[float]:
        """Return the KL divergence after training with `config`, averaged over several seeds."""
        divergences = []
        for seed in range(self._seed, self._seed + _SEEDS_PER_SCHEDULE):
            trainer = self._create_trainer(config)
            for _ in trainer.run_updates(0, UPDATES_PER_SCHEDULE, seed):
                yield 0.0
            divergences.append(compute_exact_fit(trainer.network, self._task.patterns).kl_divergence)
        return float(np.mean(divergences))
