"""Training a deep belief network or an autoencoder without the window."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.core.clock import get_work_time
from engine.core.tasks import Task
from engine.io.datasets.dataset import ImageDataset
from engine.models.dbn.inputs import DBNMode
from engine.models.dbn.model_set import DeepModelSet, ModelVariant
from engine.models.dbn.settings import FineTuningSettings, PhaseKind, PhaseSpec
from engine.models.dbn.training_run import LearningCurve
from engine.models.rbm.settings import TrainingSettings
from engine.scenes.dbn.simulation import DBNSimulation

FINE_TUNING_PHASES = {
    "both": (PhaseKind.UP_DOWN, PhaseKind.BACKPROPAGATION),
    "up-down": (PhaseKind.UP_DOWN,),
    "backpropagation": (PhaseKind.BACKPROPAGATION,),
    "none": (),
}


@dataclass(frozen=True)
class DBNTrainingResult:
    """The JSON keys of `spindream train` for a deep network. `steps` summarizes each phase of this run."""

    epochs: float
    seconds: float
    hidden: list[int]
    steps: list[str]


def create_dbn_simulation(
    training_set: ImageDataset, schedule: Sequence[PhaseSpec], seed: int
) -> DBNSimulation:
    """Return a network with no layers yet, and `schedule` pending."""
    simulation = DBNSimulation(DeepModelSet(training_set.shape), training_set, seed)
    simulation.training_run = simulation.training_run.with_schedule(schedule, training_set)
    return simulation


def update_dbn_settings(
    simulation: DBNSimulation, settings: TrainingSettings, fine_tuning: FineTuningSettings
) -> None:
    """Replace the simulation's settings by the fields that are set in `settings` and `fine_tuning`."""
    simulation.settings = simulation.settings.with_overrides(settings)
    simulation.fine_tuning = simulation.fine_tuning.with_overrides(fine_tuning)


def run_dbn_training(
    simulation: DBNSimulation, time_limit: float | None, thread_count: int
) -> Task[DBNTrainingResult]:
    """Run the pending phases for their planned epochs, or divide `time_limit` seconds between them."""
    training_run = simulation.training_run
    first_curve_index = len(training_run.curves)
    if training_run.phase_update_count:  # an interrupted phase continues its curve
        first_curve_index -= 1
    start_time = get_work_time()
    yield from training_run.train(
        simulation.training_set,
        simulation.settings,
        simulation.fine_tuning,
        simulation.seed,
        thread_count,
        is_interactive=False,
        time_limit=time_limit,
    )
    elapsed_seconds = get_work_time() - start_time

    models = simulation.models
    if models.classifier:
        simulation.input_state = replace(simulation.input_state, mode=DBNMode.CLASSIFY)
    simulation.reset_inference()
    curves = training_run.curves[first_curve_index:]
    return DBNTrainingResult(
        epochs=round(float(sum(curve.points[-1, 0] for curve in curves)), 3),
        seconds=elapsed_seconds,
        hidden=list((models.autoencoder or models.networks[ModelVariant.STACK]).layer_sizes),
        steps=[_summarize_curve(curve) for curve in curves],
    )


def _summarize_curve(curve: LearningCurve) -> str:
    epochs, training_error, validation_error = curve.points[-1]
    summary = f"{curve.title}: {epochs:.3g} epochs; {curve.metric_name.lower()} {training_error:.3g}"
    if np.isfinite(validation_error):
        summary += f", and {validation_error:.3g} held out"
    return summary
