"""`train --resume`: finding the run to continue, and checking the command line against it."""

from argparse import Namespace
from pathlib import Path

import numpy as np

from engine.api.dbn_training import FINE_TUNING_PHASES
from engine.api.rbm_training import is_rbm_training_interrupted
from engine.cli.checkpoints import Checkpointer, list_checkpoints
from engine.cli.console import log_message
from engine.cli.context import CommandContext, load_scene_argument
from engine.core.errors import InputError
from engine.io.datasets.dataset import ImageDataset
from engine.models.dbn.settings import PhaseKind, PhaseSpec, create_unrolling_schedule
from engine.runtime.scene import Scene
from engine.runtime.simulation import Simulation
from engine.scenes.dbn.simulation import DBNSimulation
from engine.scenes.rbm.simulation import RBMSimulation


def load_resumed_scene(options: Namespace) -> tuple[Scene, Path | None]:
    """Return the interrupted run of --out and its file, or else the finished model in --out and None."""
    for path in list_checkpoints(options.out):
        scene = load_scene_argument(str(path))
        if _is_interrupted(scene.simulation) and _matches_options(scene.simulation, options):
            log_message(f"Resuming the interrupted run in {path}")
            return scene, path
    scene = load_scene_argument(str(options.out))
    return scene, options.out if _is_interrupted(scene.simulation) else None


def load_resumed_training_set(
    context: CommandContext, simulation: RBMSimulation | DBNSimulation, checkpointer: Checkpointer
) -> ImageDataset:
    """Read DATA, and check that the resumed `simulation` can be trained on it."""
    model = simulation.rbm if isinstance(simulation, RBMSimulation) else simulation.models
    is_table = (
        bool(model.column_names) or min(model.shape) == 1
    )  # it needs the model's columns, in their order
    training_set = context.load_dataset(model if is_table else None)

    # Finishing a checkpoint replaces --out and deletes the checkpoint, which other data must not cause.
    path = checkpointer.checkpoint_path
    stored_images = simulation.training_set.images
    is_separate_checkpoint = path != checkpointer.output_path and path.exists()
    if (
        is_separate_checkpoint
        and len(stored_images)
        and not np.array_equal(stored_images, training_set.images)
    ):
        raise InputError(
            f"{path}: was trained on other images than {context.options.data}. Give the data that it began "
            f"with, or --out {path} to continue it on these; to continue {checkpointer.output_path}, rename {path}"
        )
    if training_set.shape != model.shape:
        height, width = model.shape
        raise InputError(
            f"{context.options.out}: its images are {width}x{height}; give --size {width}x{height}"
        )
    return training_set


def extend_schedule(simulation: DBNSimulation, options: Namespace) -> None:
    """Keep the pending phases of an interrupted run. For a finished one, add those that the options ask for."""
    training_run = simulation.training_run
    training_set = simulation.training_set
    if training_run.schedule:
        training_run.validate_schedule(training_set)
        return
    current_sizes = [rbm.hidden_count for rbm in simulation.models.stack]
    requested_sizes = options.hidden or current_sizes
    if requested_sizes[: len(current_sizes)] != current_sizes:
        raise InputError(
            f"{options.out}: has layers of {','.join(map(str, current_sizes))}, which --resume can add to but "
            "not change"
        )
    added_sizes = requested_sizes[len(current_sizes) :]
    schedule = [PhaseSpec(kind=PhaseKind.LAYER, unit_count=size) for size in added_sizes]
    if options.model == "autoencoder" and added_sizes:
        schedule[-1:] = create_unrolling_schedule(training_set, added_sizes[-1])
    schedule += [PhaseSpec(kind=kind) for kind in FINE_TUNING_PHASES[options.fine_tune or "none"]]
    if not schedule:
        raise InputError(
            f"{options.out}: its training is finished. Ask for more with --fine-tune, or a longer --hidden"
        )
    simulation.training_run = training_run.with_schedule(schedule, training_set)


def _is_interrupted(simulation: Simulation) -> bool:
    if isinstance(simulation, DBNSimulation):
        return bool(simulation.training_run.schedule)
    return isinstance(simulation, RBMSimulation) and is_rbm_training_interrupted(simulation.training_run)


def _matches_options(simulation: Simulation, options: Namespace) -> bool:
    """Return whether --model and --hidden, where given, are those of this run."""
    if isinstance(simulation, RBMSimulation):
        return options.model in (None, "rbm") and options.hidden in (None, [simulation.rbm.hidden_count])
    assert isinstance(simulation, DBNSimulation)
    sizes = {size for network in simulation.models.networks.values() for size in network.layer_sizes}
    sizes.update(phase.unit_count for phase in simulation.training_run.schedule)
    return options.model != "rbm" and sizes.issuperset(options.hidden or ())
