"""The `train` command."""

from argparse import Namespace
from pathlib import Path

import numpy as np

from engine.api.dbn_training import (
    FINE_TUNING_PHASES,
    create_dbn_simulation,
    run_dbn_training,
    update_dbn_settings,
)
from engine.api.rbm_training import create_rbm_simulation, run_rbm_training, start_rbm_training
from engine.api.scene_handle import create_image_scene
from engine.cli.checkpoints import Checkpointer
from engine.cli.console import log_message
from engine.cli.context import CommandContext
from engine.cli.reports import to_report
from engine.cli.resume import extend_schedule, load_resumed_scene, load_resumed_training_set
from engine.core.atomic import check_output_file
from engine.core.errors import InputError
from engine.core.schema import StrictModel, validate_model
from engine.core.tasks import Report, Task
from engine.io.archive import Archive
from engine.io.datasets.dataset import ImageDataset
from engine.models.dbn.settings import (
    FineTuningSettings,
    PhaseSpec,
    create_autoencoder_schedule,
    create_belief_net_schedule,
)
from engine.models.rbm.settings import TrainingSettings
from engine.runtime.scene import Scene
from engine.scenes.dbn.edits.inputs import ShowImage
from engine.scenes.dbn.simulation import DBNSimulation
from engine.scenes.files import ARCHIVE_SUFFIX, create_scene_archive, save_scene, write_scene_archive
from engine.scenes.rbm.simulation import RBMSimulation

_HALF_PRECISION_MEMBER_SUFFIXES = ("_weights", "_discounts", "_axes")


def handle_train(context: CommandContext) -> Task[Report]:
    options = context.options
    settings = _parse_settings(TrainingSettings, options)
    fine_tuning = _parse_settings(FineTuningSettings, options)
    if options.seconds and (settings.epoch_count or fine_tuning.epoch_count):
        raise InputError("give --epochs or --seconds, not both")
    check_output_file(options.out, (ARCHIVE_SUFFIX,))
    resumed_scene, checkpoint_path = load_resumed_scene(options) if options.resume else (None, None)
    checkpointer = Checkpointer(options.out, checkpoint_path, log_message, "To continue, add --resume.")

    is_resuming_deep_network = resumed_scene and isinstance(resumed_scene.simulation, DBNSimulation)
    if options.model in ("dbn", "autoencoder") or (options.model is None and is_resuming_deep_network):
        return _train_deep_network(context, resumed_scene, checkpointer, settings, fine_tuning)
    if (
        len(options.hidden or ()) > 1
        or options.fine_tune
        or options.half
        or fine_tuning != FineTuningSettings()
    ):
        raise InputError("several layers, fine-tuning and --half need --model dbn or --model autoencoder")
    return _train_rbm(context, resumed_scene, checkpointer, settings)


def _parse_settings[Settings: StrictModel](settings_type: type[Settings], options: Namespace) -> Settings:
    # --hidden is a list of layer sizes, which each kind of model interprets for itself.
    table = {key: getattr(options, key) for key in settings_type.get_keys() if key != "hidden"}
    return validate_model(settings_type, table)


def _train_rbm(
    context: CommandContext,
    resumed_scene: Scene | None,
    checkpointer: Checkpointer,
    settings: TrainingSettings,
) -> Task[Report]:
    options = context.options
    hidden_count = options.hidden[0] if options.hidden else None
    if resumed_scene is None:
        simulation = create_rbm_simulation(context.load_dataset(), options.seed or 0)
    else:
        simulation = _require_resumed_simulation(resumed_scene, RBMSimulation, "RBM", options.out)
        simulation.training_set = load_resumed_training_set(context, simulation, checkpointer)
        if not simulation.training_run.is_blank and hidden_count not in (None, simulation.rbm.hidden_count):
            raise InputError(
                f"{options.out}: has {simulation.rbm.hidden_count} hidden atoms, which --resume cannot change"
            )
    scene = resumed_scene or create_image_scene(simulation, options.out.stem)
    start_rbm_training(simulation, settings.model_copy(update={"hidden_count": hidden_count}))

    def save_checkpoint(path: Path) -> None:
        simulation.reset_samplers()
        if options.without_images:
            simulation.training_set = ImageDataset.create_empty(simulation.rbm.shape)
        save_scene(path, scene)

    task = run_rbm_training(simulation.training_run, options.seconds, context.thread_count)
    return to_report((yield from checkpointer.run_task(task, save_checkpoint, simulation.training_run.stop)))


def _train_deep_network(
    context: CommandContext,
    resumed_scene: Scene | None,
    checkpointer: Checkpointer,
    settings: TrainingSettings,
    fine_tuning: FineTuningSettings,
) -> Task[Report]:
    options = context.options
    if resumed_scene is None:
        training_set = context.load_dataset()
        simulation = create_dbn_simulation(
            training_set, _create_schedule(training_set, options), options.seed or 0
        )
        if not options.without_images:
            ShowImage(training_set.images[0]).apply(simulation)
    else:
        simulation = _require_resumed_simulation(resumed_scene, DBNSimulation, "deep net", options.out)
        simulation.training_set = load_resumed_training_set(context, simulation, checkpointer)
        extend_schedule(simulation, options)
    scene = resumed_scene or create_image_scene(simulation, options.out.stem)
    update_dbn_settings(simulation, settings, fine_tuning)

    def save_checkpoint(path: Path) -> None:
        if options.without_images:
            simulation.training_set = ImageDataset.create_empty(simulation.models.shape)
        archive = create_scene_archive(scene)
        if options.half and not simulation.training_run.schedule:  # resuming needs full precision
            _round_to_half_precision(archive)
        write_scene_archive(path, archive)

    task = run_dbn_training(simulation, options.seconds, context.thread_count)
    return to_report((yield from checkpointer.run_task(task, save_checkpoint, simulation.training_run.stop)))


def _require_resumed_simulation[Kind](
    scene: Scene, simulation_type: type[Kind], name: str, path: Path
) -> Kind:
    if not isinstance(scene.simulation, simulation_type):
        raise InputError(f"{path}: holds no {name} to resume")
    return scene.simulation


def _create_schedule(training_set: ImageDataset, options: Namespace) -> list[PhaseSpec]:
    layer_sizes = options.hidden or ()
    if options.model == "dbn":
        return create_belief_net_schedule(
            training_set, layer_sizes, FINE_TUNING_PHASES.get(options.fine_tune)
        )
    if options.fine_tune:
        raise InputError("--fine-tune: is for --model dbn; an autoencoder is always tuned by backpropagation")
    return create_autoencoder_schedule(training_set, layer_sizes)


def _round_to_half_precision(archive: Archive) -> None:
    for name, array in archive.arrays.items():
        is_eligible = name.endswith(_HALF_PRECISION_MEMBER_SUFFIXES)
        if is_eligible and np.abs(array).max(initial=0) <= np.finfo(np.float16).max:
            archive.arrays[name] = array.astype(np.float16)
