"""Training an RBM without the window, from scratch or from a saved run."""

from dataclasses import dataclass

from engine.core.tasks import Task
from engine.io.datasets.dataset import ImageDataset
from engine.models.rbm.diagnostics import CurveColumn
from engine.models.rbm.model import RBMModel
from engine.models.rbm.settings import TrainingSettings
from engine.models.rbm.training_run import RBMTrainingRun
from engine.scenes.rbm.edits.model import Train
from engine.scenes.rbm.simulation import RBMSimulation
from engine.scenes.rbm.state import RBMMode


@dataclass(frozen=True)
class RBMTrainingResult:
    """The JSON keys of `spindream train`. `epochs` and `seconds` exclude earlier runs."""

    epochs: float
    seconds: float
    hidden: int
    visible: str
    reconstruction_error: float
    warning: str | None


def create_rbm_simulation(training_set: ImageDataset, seed: int) -> RBMSimulation:
    """Return an untrained RBM, whose size `start_rbm_training` will choose."""
    simulation = RBMSimulation(RBMModel.create_blank(training_set.shape, 1), training_set, seed)
    simulation.mode = RBMMode.GENERATE
    return simulation


def is_rbm_training_interrupted(training_run: RBMTrainingRun) -> bool:
    # A run with a time limit can exceed its planned epochs; only finishing sets the two equal.
    hyperparameters = training_run.hyperparameters
    return hyperparameters is not None and training_run.progress.run_epochs != hyperparameters.epoch_count


def start_rbm_training(simulation: RBMSimulation, settings: TrainingSettings) -> None:
    """Initialize an untrained RBM, or resume a trained one. The fields set in `settings` override its own."""
    simulation.settings = simulation.settings.with_overrides(settings)
    Train(simulation.training_run.is_blank).apply(simulation)


def run_rbm_training(
    training_run: RBMTrainingRun, time_limit: float | None, thread_count: int
) -> Task[RBMTrainingResult]:
    """Train a started run for its planned epochs, or for `time_limit` seconds if that is given."""
    hyperparameters = training_run.hyperparameters
    assert hyperparameters is not None
    initial_epochs = training_run.progress.epochs
    initial_seconds = training_run.elapsed_seconds
    yield from training_run.train(thread_count, time_limit)

    epochs = round(training_run.progress.epochs - initial_epochs, 6)
    warnings = training_run.diagnostics.warnings if training_run.diagnostics else ()
    return RBMTrainingResult(
        epochs=int(epochs) if epochs.is_integer() else epochs,
        seconds=training_run.elapsed_seconds - initial_seconds,
        hidden=hyperparameters.hidden_count,
        visible=hyperparameters.visible_type,
        reconstruction_error=float(training_run.curve.points[-1, CurveColumn.TRAINING_ERROR]),
        warning=" ".join(warnings) or None,
    )
