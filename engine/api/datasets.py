"""What a DATA argument names: a built-in set, a download, a scene's training images, or a file."""

from collections.abc import Callable
from pathlib import Path

from engine.core.errors import InputError
from engine.io.datasets.dataset import ImageDataset
from engine.io.datasets.downloads import REMOTE_DATASETS
from engine.io.datasets.loading import BUILTIN_DATASETS, DatasetSource
from engine.runtime.scene import Scene
from engine.scenes.files import is_scene_file, load_scene

BUILTIN_PREFIX = "builtin:"


def is_standard_dataset(name: str) -> bool:
    return name in BUILTIN_DATASETS or name in REMOTE_DATASETS


def resolve_dataset_source(
    name: str | Path, scene_loader: Callable[[Path], Scene] = load_scene
) -> DatasetSource:
    """Resolve `name`. A file or directory takes precedence over a standard set, unless `BUILTIN_PREFIX` is given."""
    path = Path(name)
    if isinstance(name, str) and not (is_standard_dataset(name) and path.exists()):
        standard_name = name.removeprefix(BUILTIN_PREFIX)
        if is_standard_dataset(standard_name):
            return REMOTE_DATASETS.get(standard_name, standard_name)
    if not is_scene_file(path):
        return path
    training_set = getattr(scene_loader(path).simulation, "training_set", None)
    if not training_set:
        raise InputError(f"{path}: this scene has no training images")
    labels = training_set.filled_labels
    return ImageDataset(
        training_set.images, labels if all(labels) else None, column_names=training_set.column_names
    )
