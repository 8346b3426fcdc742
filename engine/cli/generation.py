"""The commands that use a model generatively: `likelihood`, `dream` and `complete`."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine.api.inference import impute_images, score_images
from engine.cli.context import CommandContext
from engine.cli.inference import IMAGE_MODEL_DESCRIPTION, require_deep_simulation
from engine.core.atomic import check_output_file
from engine.core.errors import InputError
from engine.core.masks import HALVES, create_half_mask
from engine.core.tasks import Report, Task
from engine.io.array_export import write_images
from engine.io.datasets.loading import read_image
from engine.io.limits import MAX_DATASET_VALUES
from engine.models.rbm.completion import complete_images
from engine.models.rbm.likelihood import estimate_log_z
from engine.models.rbm.model import RBMModel
from engine.scenes.dbn.simulation import DBNSimulation
from engine.scenes.rbm.simulation import RBMSimulation


def handle_likelihood(context: CommandContext) -> Task[Report]:
    simulation = context.require_simulation(RBMSimulation, "an RBM")
    dataset = context.load_dataset(simulation.rbm)
    log_z = yield from estimate_log_z(simulation.rbm, simulation.seed)
    log_likelihoods = score_images(simulation.rbm, dataset.images, log_z.value, simulation.seed)
    return {
        "log_likelihood": float(log_likelihoods.mean()),
        "error": log_z.standard_error,
        "method": log_z.method,
        "log_z": log_z.value,
    }


def handle_dream(context: CommandContext) -> Task[Report]:
    options = context.options
    check_output_file(options.out, (".npy", ".gif", ".png"))
    report: Report = {"out": str(options.out), "frames": options.frames}
    if isinstance(context.scene.simulation, DBNSimulation):
        if options.plain or options.temperature is not None:
            raise InputError("--plain and --temperature are for an RBM's daydream")
        deep_simulation = require_deep_simulation(context)
        _check_frame_count(options.frames, deep_simulation.models.shape)
        frames = yield from deep_simulation.generate_frames(options.frames, options.label)
    else:
        simulation = context.require_simulation(RBMSimulation, IMAGE_MODEL_DESCRIPTION)
        if options.label is not None:
            raise InputError(
                f"--label: {options.scene} is an RBM, with no label atoms; train one with --model dbn"
            )
        if options.temperature is not None:
            simulation.temperature = options.temperature
        _check_frame_count(options.frames, simulation.rbm.shape)
        use_standard_gibbs = simulation.use_standard_gibbs or options.plain
        sampler = simulation.sampler
        frames = yield from sampler.generate_frames(
            options.frames, simulation.temperature, use_standard_gibbs
        )
        report["equilibrium"] = not sampler.uses_adaptation(use_standard_gibbs)
        report |= _get_untrained_warning(simulation.rbm)
    write_images(options.out, frames, context.scene.presentation.speed)
    return report


def handle_complete(context: CommandContext) -> Task[Report]:
    options = context.options
    check_output_file(options.out, (".npy", ".png"))
    warning: Report = {}
    if isinstance(context.scene.simulation, DBNSimulation):
        models = require_deep_simulation(context).models
        known_mask = _load_known_mask(options.hide, models.shape)
        task = impute_images(models, context.load_dataset(models).images, known_mask, context.thread_count)
    else:
        simulation = context.require_simulation(RBMSimulation, IMAGE_MODEL_DESCRIPTION)
        rbm = simulation.rbm
        known_mask = _load_known_mask(options.hide, rbm.shape)
        images = context.load_dataset(rbm).images
        task = complete_images(rbm, images, known_mask, simulation.seed, context.thread_count)
        warning = _get_untrained_warning(rbm)
    completed_images = yield from task
    write_images(options.out, completed_images)
    hidden_pixel_count = int((~known_mask).sum())
    return {
        "out": str(options.out),
        "images": len(completed_images),
        "hidden_pixels": hidden_pixel_count,
    } | warning


def _check_frame_count(frame_count: int, image_shape: tuple[int, int]) -> None:
    if frame_count * image_shape[0] * image_shape[1] > MAX_DATASET_VALUES:
        raise InputError(f"--frames {frame_count}: would be more than {MAX_DATASET_VALUES:,} pixels")


def _load_known_mask(hide_option: str, image_shape: tuple[int, int]) -> NDArray[np.bool_]:
    if hide_option in HALVES:
        return create_half_mask(image_shape, hide_option)
    if not Path(hide_option).suffix:
        raise InputError(f"--hide {hide_option}: should be {', '.join(HALVES)} or the name of a mask image")
    height, width = image_shape
    return read_image(Path(hide_option), (width, height)) < 0.5


def _get_untrained_warning(rbm: RBMModel) -> Report:
    if rbm.weights.any():
        return {}
    return {"warning": "this machine is not trained; `spindream train` makes one that is"}
