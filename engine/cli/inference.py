"""The commands that pass images through a network: `classify`, `reconstruct`, `encode` and `anomalies`."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.api import inference
from engine.cli.context import CommandContext
from engine.core.atomic import check_output_file, open_atomic
from engine.core.errors import InputError
from engine.core.tasks import Report, Task, run_to_completion
from engine.io.array_export import write_images
from engine.io.csv_export import write_csv
from engine.io.datasets.dataset import ImageDataset
from engine.io.labels import restore_integer_labels
from engine.models.dbn.anomaly import compute_squared_error
from engine.models.dbn.inputs import DBNMode, get_canvas_scale
from engine.models.dbn.model_set import DeepModelSet, ModelVariant
from engine.scenes.dbn.simulation import DBNSimulation
from engine.scenes.dbn.stacking import create_stack_simulation
from engine.scenes.rbm.simulation import RBMSimulation

IMAGE_MODEL_DESCRIPTION = "an RBM or a deep net"
_MAX_REREAD_FILES = 2000  # a larger set of drawings is normalized from its downscaled copies
_REPORTED_ANOMALY_COUNT = 10


def handle_classify(context: CommandContext) -> Task[Report]:
    check_output_file(context.options.out, (".npy", ".csv"))
    simulation = require_deep_simulation(context)
    models = simulation.models
    available_variants = inference.list_classifier_variants(models, simulation.support_set)
    variant = _select_variant(context.options.net or available_variants[0], available_variants)
    dataset = _load_normalized_dataset(context, models)
    classes, probabilities = yield from inference.classify_images(
        models, variant, simulation.support_set, dataset.images, context.thread_count
    )
    label_names = np.array(classes)[probabilities.argmax(axis=1)]
    labels = restore_integer_labels(label_names, classes)
    _write_output(
        context.options.out, dataset, labels, {"label": labels, "confidence": probabilities.max(axis=1)}
    )
    report = _create_report(context, dataset, variant)
    if dataset.labels is not None and np.isin(dataset.labels, classes).all():
        report["error_rate"] = float(np.mean(label_names != dataset.labels))
    return report


def handle_reconstruct(context: CommandContext) -> Task[Report]:
    check_output_file(context.options.out, (".npy", ".png"))
    models = require_deep_simulation(context).models
    variant = _select_decoding_variant(models, context.options.net)
    dataset = context.load_dataset(models)
    images = yield from inference.reconstruct_images(models, variant, dataset.images, context.thread_count)
    write_images(context.options.out, images)
    squared_error = compute_squared_error(dataset.images, images)
    return _create_report(context, dataset, variant) | {"squared_error": squared_error}


def handle_encode(context: CommandContext) -> Task[Report]:
    check_output_file(context.options.out, (".npy", ".csv"))
    models = require_deep_simulation(context).models
    variant = _select_decoding_variant(models, context.options.net)
    dataset = context.load_dataset(models)
    codes = yield from models.networks[variant].encode_in_chunks(dataset.images, context.thread_count)
    columns = {f"code_{index}": column for index, column in enumerate(codes.T)}
    _write_output(context.options.out, dataset, codes, columns)
    return _create_report(context, dataset, variant) | {"numbers": codes.shape[1]}


def handle_anomalies(context: CommandContext) -> Task[Report]:
    check_output_file(context.options.out, (".npy", ".csv"))
    models = require_deep_simulation(context).models
    variant = _select_decoding_variant(
        models, context.options.net or DBNMode.DETECT_ANOMALIES.supported_variants[0]
    )
    dataset = _load_normalized_dataset(context, models)
    scores = yield from inference.score_anomalies(models, variant, dataset.images, context.thread_count)

    descending_indices = np.argsort(-scores, kind="stable")
    columns: dict[str, NDArray[Any]] = {"score": scores, "rank": np.argsort(descending_indices) + 1}
    reference_scores = models.reference_scores.get(variant)
    if reference_scores is not None:
        columns["odder_than"] = np.searchsorted(reference_scores, scores) / len(reference_scores)
    _write_output(context.options.out, dataset, scores, columns)

    top_indices = descending_indices[:_REPORTED_ANOMALY_COUNT].tolist()
    top_images = [dataset.file_names[index] for index in top_indices] if dataset.file_names else top_indices
    return _create_report(context, dataset, variant) | {"strangest": top_images}


def require_deep_simulation(context: CommandContext) -> DBNSimulation:
    """Return the scene's trained deep network. An RBM serves as a stack of one layer."""
    source = context.scene.simulation
    if isinstance(source, RBMSimulation):
        simulation = create_stack_simulation(source.rbm, source.training_set, source.seed)
    else:
        simulation = context.require_simulation(DBNSimulation, IMAGE_MODEL_DESCRIPTION)
    if not simulation.models.stack:
        raise InputError(f"{context.options.scene}: is not trained; `spindream train` makes a net that is")
    return simulation


def _select_decoding_variant(models: DeepModelSet, name: str | None) -> ModelVariant:
    available_variants = [variant for variant, network in models.networks.items() if network.decoder_layers]
    return _select_variant(name or models.unsupervised_variant, available_variants)


def _select_variant(name: str, available_variants: list[ModelVariant]) -> ModelVariant:
    if name not in available_variants:
        raise InputError(f"--net {name}: this scene can do that only with {', '.join(available_variants)}")
    return ModelVariant(name)


def _load_normalized_dataset(context: CommandContext, models: DeepModelSet) -> ImageDataset:
    """Read DATA, with its drawings centered and scaled like the training set's unless --as-drawn is given."""
    options = context.options
    is_table = bool(models.column_names) or min(models.shape) == 1
    if options.as_drawn or not models.normalizer or is_table:
        return context.load_dataset(models)
    options.fit = options.fit or "pad"  # cropping could cut off part of a drawing
    dataset = context.load_dataset(models)
    images = run_to_completion(inference.normalize_drawings(models, dataset.images))
    changed_indices = np.flatnonzero((images != dataset.images).any(axis=(1, 2)))
    if len(changed_indices) and dataset.file_names and len(dataset) <= _MAX_REREAD_FILES:
        # Enlarging a small drawing is sharper from a copy at a higher resolution.
        height, width = np.multiply(models.shape, get_canvas_scale(models.shape)).tolist()
        large_images = context.load_dataset_at_size((width, height)).images
        images[changed_indices] = models.normalize_images(large_images[changed_indices])
    return replace(dataset, images=images)


def _write_output(
    path: Path, dataset: ImageDataset, array: NDArray[Any], columns: Mapping[str, NDArray[Any]]
) -> None:
    """Write `array` to a `.npy` file, or `columns` to a CSV file after a column of the images' file names."""
    if path.suffix.lower() == ".npy":
        with open_atomic(path) as stream:
            np.save(stream, array)
        return
    table = {"file": dataset.file_names, **columns} if dataset.file_names else columns
    write_csv(path, [tuple(table), *zip(*table.values(), strict=True)])


def _create_report(context: CommandContext, dataset: ImageDataset, variant: ModelVariant) -> Report:
    return {"out": str(context.options.out), "images": len(dataset), "net": variant.value}
