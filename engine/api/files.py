"""Loading datasets and models, saving models, and opening one in the window."""

import re
import subprocess
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from engine.api.datasets import resolve_dataset_source
from engine.api.parameters import ProgressCallback
from engine.core.atomic import check_output_file
from engine.core.errors import InputError
from engine.core.paths import get_state_directory
from engine.core.schema import suggest_choice
from engine.io.datasets import loading
from engine.io.datasets.options import ReadOptions
from engine.io.graphs.options import AmbiguousGraphError, GraphOptions
from engine.io.labels import restore_integer_labels
from engine.runtime.scene import Scene
from engine.scenes.files import ARCHIVE_SUFFIX, load_scene, save_scene
from engine.scenes.presets import find_unambiguous_scene

_MAIN_SCRIPT = Path(__file__).parents[2] / "main.py"
_MODEL_TYPE_BY_KIND = {
    "spins": "IsingModel",
    "necker": "IsingModel",
    "hopfield": "HopfieldNetwork",
    "boltzmann": "BoltzmannMachine",
    "rbm": "RBM",
    "deep": "DeepBeliefNetwork",
}


@runtime_checkable
class Model(Protocol):
    """An `IsingModel` or a fitted estimator."""

    def to_scene(self) -> Scene: ...


@dataclass(frozen=True, eq=False)
class Dataset:
    """Images as training sees them; the arrays of `spindream convert`.

    Attributes:
        images: Shape (n_images, height, width), from 0 (black) to 1 (white).
        labels: Shape (n_images,): integers if every label is one, and otherwise strings. None without labels.
        file_names: One for each image, if they came from image files.
    """

    images: NDArray[np.float32]
    labels: NDArray[Any] | None
    file_names: tuple[str, ...]


def load_dataset(
    source: str | PathLike[str], *, progress_callback: ProgressCallback = None, **options: Any
) -> Dataset:
    """Read anything that a command accepts as DATA. Each file that is skipped raises a warning.

    Args:
        options: The commands' options for reading data, such as `size=(28, 28)` (width, height), `count=100`,
            `labels="labels.csv"` or `label_column="first"`.
    """
    if options.get("labels") is not None:
        options["labels"] = Path(options["labels"])

    def report_progress(done_count: int, total_count: int) -> None:
        if progress_callback:
            progress_callback(done_count / max(total_count, 1))

    dataset_source = resolve_dataset_source(source if isinstance(source, str) else Path(source))
    with _translate_flags():
        dataset = loading.load_dataset(dataset_source, _build_options(ReadOptions, options), report_progress)
    for message in (*(f"skipped {entry}" for entry in dataset.skipped_files), *dataset.warnings):
        warnings.warn(message, stacklevel=2)
    labels = None if dataset.labels is None else restore_integer_labels(dataset.labels)
    return Dataset(dataset.images, labels, dataset.file_names)


def load_model(path_or_preset: str | PathLike[str], **options: Any) -> Any:
    """Load anything that a command accepts as SCENE, as an `IsingModel` or a fitted estimator.

    Args:
        options: The commands' options for reading a graph file, such as `format="qubo"`.
    """
    path = find_unambiguous_scene(path_or_preset) if isinstance(path_or_preset, str) else Path(path_or_preset)
    if options.get("index_base") is not None:
        options["index_base"] = str(options["index_base"])
    with _translate_flags():
        scene = load_scene(path, graph_options=_build_options(GraphOptions, options))
    simulation: Any = scene.simulation
    if simulation.kind not in _MODEL_TYPE_BY_KIND:
        raise InputError(
            f"{path_or_preset}: a {simulation.kind} scene has no Python model; `spindream export` writes its arrays"
        )
    type_name = _MODEL_TYPE_BY_KIND[simulation.kind]
    if simulation.kind == "deep":
        if not simulation.models.stack:
            raise InputError(f"{path_or_preset}: has no trained layer")
        if simulation.models.autoencoder and not simulation.models.classes:
            type_name = "DeepAutoencoder"
    # By name, so that loading an Ising model does not import scikit-learn.
    return resolve_name(f"engine.api:{type_name}").from_scene(scene)


def save_model(model: Model, path: str | PathLike[str]) -> None:
    """Write `model` atomically to a `.spindream` file, which the window and the commands open."""
    if not isinstance(model, Model):
        raise InputError(f"model: should be an IsingModel or an estimator, not {type(model).__name__}")
    check_output_file(Path(path), (ARCHIVE_SUFFIX,))
    save_scene(Path(path), model.to_scene())


def show(model: Model) -> subprocess.Popen[bytes]:
    """Open a copy of `model` in the window, in another process, and return that process without waiting.

    The copy is in the user's state directory, not a temporary one, because File > Save writes to it.
    """
    directory = get_state_directory() / "shown"
    directory.mkdir(parents=True, exist_ok=True)
    path = directory / f"{type(model).__name__}-{time.time_ns()}{ARCHIVE_SUFFIX}"
    save_model(model, path)
    # In a session of its own, the window outlives Ctrl-C at the Python prompt.
    return subprocess.Popen([sys.executable, _MAIN_SCRIPT, path], start_new_session=True)


@contextmanager
def _translate_flags() -> Iterator[None]:
    """Re-raise a reader's error with keyword arguments in place of the flags that it suggests."""
    try:
        yield
    except AmbiguousGraphError as error:
        lines = [f"{error.question}. Give one of:"]
        for interpretation in error.interpretations:
            arguments = ", ".join(f"{name}={value!r}" for name, value in interpretation.options.items())
            lines.append(f"  {arguments}: {interpretation.description}")
        raise InputError("\n".join(lines)) from None
    except InputError as error:
        message = str(error)
        for field in (*fields(ReadOptions), *fields(GraphOptions)):
            flag = "--" + field.name.replace("_", "-")
            message = re.sub(rf"{flag}(?![\w-])", f"`{field.name}`", message)
        raise InputError(message) from None


def _build_options[Options: (ReadOptions, GraphOptions)](
    options_type: type[Options], options: dict[str, Any]
) -> Options:
    names = [field.name for field in fields(options_type)]
    for name in options:
        if name not in names:
            raise InputError(f"unknown option {name!r}; {suggest_choice(name, names)}")
    return options_type(**options)
