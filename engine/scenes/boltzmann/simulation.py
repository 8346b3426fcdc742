"""Advances a Boltzmann machine scene, by training or by sampling. One step is one sweep."""

import time
from typing import Any, Self, override

import numpy as np

from engine.core.tasks import Task
from engine.io.archive import Archive
from engine.models.boltzmann.machine import compute_weight_rms
from engine.models.boltzmann.trainer import get_next_checkpoint
from engine.models.ising.model import ALL_INDICES, SpinNetwork
from engine.models.ising.samplers import SamplerKind
from engine.runtime.edits import Edit
from engine.scenes.boltzmann.edits import ResetWeights, StartSampling
from engine.scenes.boltzmann.experiments import BoltzmannExperiments
from engine.scenes.boltzmann.serialization import (
    deserialize_boltzmann_state,
    export_boltzmann_arrays,
    serialize_boltzmann_state,
)
from engine.scenes.boltzmann.snapshot import BoltzmannSnapshot, create_boltzmann_snapshot
from engine.scenes.boltzmann.state import BoltzmannState
from engine.scenes.ising.simulation import IsingSimulation

# During training, the interval between evaluations is at least this long, and this many times their duration.
_MIN_EVALUATION_INTERVAL_SECONDS = 0.1
_EVALUATION_THROTTLE_FACTOR = 8


class BoltzmannSimulation(BoltzmannState, IsingSimulation):
    """Trains while `is_training` is set, and otherwise samples like any Ising scene."""

    kind = "boltzmann"

    def __init__(
        self,
        network: SpinNetwork,
        temperature: float,
        seed: int,
        sampler_kind: SamplerKind = SamplerKind.GIBBS,
    ) -> None:
        super().__init__(network, temperature, seed, sampler_kind)
        self._experiments = BoltzmannExperiments()
        self._next_evaluation_time = 0.0
        self._goal_just_reached = False  # whether the last `advance` met the goal for the first time

    @property
    @override
    def is_learning(self) -> bool:
        return self.is_training and not self._goal_just_reached

    @property
    @override
    def is_finished(self) -> bool:
        return self._goal_just_reached

    @property
    @override
    def steps_per_slice(self) -> float:
        if self.is_training:
            return min(self.trainer.sweeps_per_slice, self._count_sweeps_to_checkpoint())
        return super().steps_per_slice

    @override
    def advance(self, step_count: float) -> None:
        self._goal_just_reached = False
        if self.is_training:
            self._run_training_sweeps(round(step_count))
        else:
            super().advance(step_count)

    def train(self, max_updates: int, continue_past_goal: bool = False) -> Task[bool]:
        """Run `max_updates` more weight updates, and return whether the goal is then met.

        Args:
            continue_past_goal: If false, stop at the checkpoint at which the goal is met for the first time.
        """
        start = self.weight_update_count
        stop = start + max_updates
        self.is_training = True
        self._goal_just_reached = False
        while self.weight_update_count < stop and (continue_past_goal or not self._goal_just_reached):
            self.advance(min(self.steps_per_slice, self._count_sweeps_until(stop)))
            yield (self.weight_update_count - start) / max_updates
        return self.is_goal_met

    @override
    def run_background_slice(self, is_playing: bool) -> bool:
        are_weights_changing = is_playing and self.is_training
        start_time = time.perf_counter()
        is_throttled = are_weights_changing and start_time <= self._next_evaluation_time
        if not self.is_evaluation_current and not is_throttled:
            self.update_evaluation()
            duration = time.perf_counter() - start_time
            interval = max(_MIN_EVALUATION_INTERVAL_SECONDS, _EVALUATION_THROTTLE_FACTOR * duration)
            self._next_evaluation_time = start_time + interval
            return True
        if self.view.show_exact and not self.is_training:
            return super().run_background_slice(is_playing)
        return self._experiments.run_slice(self, are_weights_changing)

    @override
    def create_snapshot(self) -> BoltzmannSnapshot:
        return create_boltzmann_snapshot(self, self._experiments)

    @override
    def create_reset_edit(self) -> Edit[BoltzmannState]:
        return ResetWeights() if self.is_training else StartSampling(self.input_mode)

    @override
    def to_archive(self) -> Archive:
        return serialize_boltzmann_state(self)

    @classmethod
    @override
    def from_archive(cls, archive: Archive) -> Self:
        return deserialize_boltzmann_state(cls, archive)

    @override
    def export_arrays(self) -> dict[str, Any]:
        return export_boltzmann_arrays(self)

    def _count_sweeps_until(self, weight_update_count: int) -> int:
        remaining_updates = weight_update_count - self.weight_update_count
        return remaining_updates * self.trainer.sweeps_per_update - self.trainer.position

    def _count_sweeps_to_checkpoint(self) -> int:
        return self._count_sweeps_until(get_next_checkpoint(self.weight_update_count))

    def _run_training_sweeps(self, sweep_count: int) -> None:
        """Train, stopping at every checkpoint so that the learning curve does not depend on the slice lengths."""
        if self.weight_update_count == 0 and not len(self.learning_curve):
            self._record_checkpoint()
        remaining_sweeps = sweep_count
        while remaining_sweeps:
            sweeps_to_checkpoint = self._count_sweeps_to_checkpoint()
            chunk_size = min(remaining_sweeps, sweeps_to_checkpoint)
            update_count = self.trainer.run_sweeps(chunk_size, self.seed, self.sweep_count)
            remaining_sweeps -= chunk_size
            self.sweep_count += chunk_size
            self.weight_update_count += update_count
            self.training_cost += update_count * self.trainer.cost_per_update
            self._cached_observables = None
            if update_count:
                self.on_array_edited("weights", ALL_INDICES)
            if chunk_size == sweeps_to_checkpoint:
                self._record_checkpoint()

    def _record_checkpoint(self) -> None:
        """Extend the learning curve, and test the goal."""
        fit = self.evaluation.fit
        if fit:
            row = (
                self.weight_update_count,
                self.training_cost,
                fit.kl_divergence,
                compute_weight_rms(self.network),
            )
            self.learning_curve = np.vstack([self.learning_curve, row])
        if not self.goal_reached and self.weight_update_count > 0 and self.is_goal_met:
            self.goal_reached = True
            self._goal_just_reached = True
