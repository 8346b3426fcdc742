"""What the window draws of a Boltzmann machine scene."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.models.boltzmann.config import BoltzmannConfig
from engine.models.boltzmann.inputs import InputMode, InputPattern, PersistenceResults
from engine.models.boltzmann.machine import Connectivity, detect_connectivity
from engine.models.boltzmann.mixing import MixingResults
from engine.models.boltzmann.task import TrainingTask
from engine.scenes.boltzmann.experiments import BoltzmannExperiments
from engine.scenes.boltzmann.state import BoltzmannState, Evaluation
from engine.scenes.ising.snapshot import IsingSnapshot, create_ising_snapshot


@dataclass(frozen=True)
class TrainingSweep:
    """The position of a sweep within a weight update.

    Attributes:
        phase_index: 0 for the clamped phase, and 1 for the free phase.
        run_index: The index of the run within its phase.
        sweep_index: The index of the sweep within its run.
        pattern_index: The clamped pattern, or None in the free phase.
        is_measuring: Whether annealing is over, so that the sweep's moments are accumulated.
    """

    phase_index: int
    run_index: int
    runs_per_phase: int
    sweep_index: int
    pattern_index: int | None
    temperature: float
    is_measuring: bool


@dataclass(frozen=True, eq=False)
class BoltzmannSnapshot(IsingSnapshot):
    """The values of a `BoltzmannState` at one instant. Attributes that are not listed here are documented there.

    Attributes:
        connectivity: None for a custom graph.
        last_sweep: None unless training has run at least one sweep.
        evaluation: During training, it lags behind the weights by about 0.1 s.
        sampled_means: The moments of the last weight update, in the layout of `ExactFit.means`.
        baseline_curve: `RBMBaseline.curve`. Like the other experiments' results, it is None until its panel opens.
        experiment_progress: The progress of the open panel's experiment, from 0 to 1.
    """

    task: TrainingTask
    config: BoltzmannConfig
    connectivity: Connectivity | None
    is_training: bool
    last_sweep: TrainingSweep | None
    weight_update_count: int
    training_cost: int
    goal_reached: bool
    evaluation: Evaluation
    learning_curve: NDArray[np.float64]
    sampled_means: NDArray[np.float64]
    input_pattern: InputPattern
    input_mode: InputMode | None
    persistence_results: PersistenceResults | None
    mixing_results: MixingResults | None
    baseline_curve: NDArray[np.float64] | None
    experiment_progress: float


def create_boltzmann_snapshot(state: BoltzmannState, experiments: BoltzmannExperiments) -> BoltzmannSnapshot:
    return BoltzmannSnapshot(
        **vars(create_ising_snapshot(state)),
        task=state.task,
        config=state.config,
        connectivity=detect_connectivity(state.network, state.task.visible_count),
        is_training=state.is_training,
        last_sweep=_locate_last_sweep(state),
        weight_update_count=state.weight_update_count,
        training_cost=state.training_cost,
        goal_reached=state.goal_reached,
        evaluation=state.last_evaluation,
        learning_curve=state.learning_curve,
        sampled_means=state.trainer.means.copy(),
        input_pattern=state.input_pattern,
        input_mode=state.input_mode,
        persistence_results=experiments.persistence.result if experiments.persistence else None,
        mixing_results=experiments.mixing.result if experiments.mixing else None,
        baseline_curve=experiments.baseline.curve if experiments.baseline else None,
        experiment_progress=experiments.get_progress(state.view.panel),
    )


def _locate_last_sweep(state: BoltzmannState) -> TrainingSweep | None:
    trainer = state.trainer
    config = state.config
    has_started = trainer.position > 0 or state.weight_update_count > 0
    if not (state.is_training and has_started):
        return None
    last_position = (trainer.position - 1) % trainer.sweeps_per_update
    run_in_update, sweep_index = divmod(last_position, config.sweeps_per_run)
    phase_index, run_index = divmod(run_in_update, trainer.runs_per_phase)
    return TrainingSweep(
        phase_index=phase_index,
        run_index=run_index,
        runs_per_phase=trainer.runs_per_phase,
        sweep_index=sweep_index,
        pattern_index=run_index // config.runs_per_pattern if phase_index == 0 else None,
        temperature=float(config.compute_temperatures()[sweep_index]),
        is_measuring=sweep_index >= config.annealing_sweeps,
    )
