"""Rebuilds a backpropagation playground from the arrays that `export` writes."""

import json
from itertools import pairwise

import numpy as np

from engine.core.errors import InputError
from engine.core.schema import validate_model
from engine.io.archive import Archive
from engine.io.file_reader import wrap_parse_errors
from engine.models.playground.dataset import TabularDataset
from engine.models.playground.settings import PlaygroundSettings
from engine.scenes.playground.simulation import PlaygroundSimulation


def build_from_arrays(archive: Archive, seed: int) -> PlaygroundSimulation:
    with wrap_parse_errors("settings.npy", "JSON"):
        table = json.loads(archive.get_array("settings", np.str_).item())
        settings = validate_model(PlaygroundSettings, table, "settings")
    simulation = PlaygroundSimulation.from_dataset(_read_dataset(archive), settings, seed)
    for layer_index, (input_count, unit_count) in enumerate(pairwise(simulation.network.layer_sizes), 1):
        weights = archive.get_array(f"weights_{layer_index}", np.float64, input_count, unit_count)
        biases = archive.get_array(f"biases_{layer_index}", np.float64, unit_count)
        simulation.network.set_layer(layer_index, weights, biases)
    simulation.training_run.mark_edited()
    return simulation


def _read_dataset(archive: Archive) -> TabularDataset:
    column_names = tuple(archive.get_array("column_names", np.str_, None).tolist())
    class_names = tuple(map(str, np.ravel(archive.arrays.get("class_names", ()))))
    inputs = archive.get_array("examples", np.float64, None, len(column_names))
    labels = archive.get_array("labels", np.int64, len(inputs))
    if not column_names or len(class_names) < 2 or not np.isin(labels, range(len(class_names))).all():
        raise InputError("labels.npy does not fit class_names.npy, or examples.npy has no columns")
    split_keys = archive.get_array("split_keys", np.float64, len(inputs))
    table_name = archive.get_array("table", np.str_).item()
    return TabularDataset(inputs, labels, split_keys, column_names, class_names, table_name)
