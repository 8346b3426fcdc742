"""The parts of a TOML scene that RBM and deep scenes share: the image size, the training set and its settings."""

from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from engine.core.errors import InputError, error_context
from engine.core.schema import Seed, StrictModel, check_format_version
from engine.io.archive import read_archive
from engine.io.ascii_patterns import parse_ascii_pattern
from engine.io.datasets.dataset import ImageDataset
from engine.io.datasets.loading import BUILTIN_DATASETS, DatasetSource, load_dataset
from engine.io.datasets.model_input import ModelInput
from engine.io.datasets.options import ReadOptions
from engine.io.limits import MAX_IMAGE_SIDE
from engine.models.rbm.settings import TrainingSettings
from engine.scenes.rbm.model_serialization import read_dataset, read_scene_shape
from engine.scenes.references import resolve_referenced_file

SideLength = Annotated[int, Field(ge=1, le=MAX_IMAGE_SIDE)]

PIXEL_LEGEND = {"#": 1.0, ".": 0.0}
_KINDS_WITH_TRAINING_SET = ("rbm", "deep")
_DEFAULT_FRAME_COUNT = 100
_MAX_FRAME_COUNT = 1000


class _DrawingSpec(StrictModel):
    ascii_pattern: Annotated[str, Field(alias="picture")]
    label: str = ""


class ImageModelSpec(StrictModel):
    """The keys of `[model]` for any model that is trained on images. Paths are relative to the scene file.

    Attributes:
        size: (width, height). It is ignored if `archive_name` is given.
        archive_name: A `.spindream` file whose model to use.
        data: A built-in dataset, a data file, a directory, or a `.spindream` file whose training set to use.
        drawings: Images that are appended to `data`.
    """

    kind: str
    size: tuple[SideLength, SideLength] = (32, 32)
    archive_name: Annotated[str | None, Field(alias="machine")] = None
    data: str | None = None
    data_count: int | None = Field(None, ge=1)
    data_seed: Seed = 0
    drawings: list[_DrawingSpec] = Field(default_factory=list)
    training: TrainingSettings = Field(default_factory=TrainingSettings)

    @property
    def shape(self) -> tuple[int, int]:
        width, height = self.size
        return height, width


def load_training_set(
    spec: ImageModelSpec, base_directory: Path, shape: tuple[int, int], column_names: tuple[str, ...] = ()
) -> ImageDataset:
    """Return the images of `spec.data` and `spec.drawings`, for a model with this `shape` and `column_names`."""
    training_set = ImageDataset.create_empty(shape)
    if spec.data:
        size = shape[1], shape[0]
        options = ReadOptions(size=size, count=spec.data_count, seed=spec.data_seed)
        model_input = ModelInput(size, column_names) if spec.archive_name else None
        source = _resolve_data_source(spec.data, base_directory)
        training_set = load_dataset(source, options, model=model_input)
    if not spec.drawings:
        return training_set
    images = [
        parse_ascii_pattern(drawing.ascii_pattern, shape, PIXEL_LEGEND, f"model.drawings[{index}]")
        for index, drawing in enumerate(spec.drawings)
    ]
    labels = [drawing.label for drawing in spec.drawings]
    return training_set.concatenate(ImageDataset(np.array(images, np.float32), np.array(labels)))


def format_setting_flags(settings: StrictModel) -> list[str]:
    """Return the command-line arguments for the fields of `settings` that are not None."""
    arguments = []
    for key, value in settings.model_dump(exclude_none=True).items():
        flag = key.replace("_", "-")
        if isinstance(value, bool):
            arguments.append(f"--{flag}" if value else f"--no-{flag}")
        else:
            arguments += [f"--{flag}", str(value)]
    return arguments


def format_dream_command(
    scene_name: str, frame_count: int, seed: int, use_standard_gibbs: bool = False
) -> list[str]:
    """Return the arguments that generate the `frame_count` frames shown so far, within limits."""
    arguments = [
        "dream",
        scene_name,
        "--frames",
        str(min(frame_count, _MAX_FRAME_COUNT) or _DEFAULT_FRAME_COUNT),
    ]
    if use_standard_gibbs:
        arguments.append("--plain")
    return [*arguments, "--seed", str(seed), "--out", "dream.gif"]


def format_train_command(scene_name: str, seed: int, options: list[str]) -> list[str]:
    output_name = f"{Path(scene_name).stem}-again.spindream"
    return ["train", scene_name, "--seed", str(seed), *options, "--out", output_name]


def _resolve_data_source(name: str, base_directory: Path) -> DatasetSource:
    """A file takes precedence over a built-in dataset of the same name, unless the name starts with "builtin:"."""
    builtin_name = name.removeprefix("builtin:")
    if builtin_name in BUILTIN_DATASETS and (builtin_name != name or not (base_directory / name).exists()):
        return builtin_name
    path = resolve_referenced_file(name, base_directory, "model.data")
    if name.lower().endswith(".spindream"):
        with error_context(f"model.data: {name}"):
            return _read_saved_training_set(path)
    if not path.exists():
        raise InputError(
            f"model.data: {name} is not {', '.join(BUILTIN_DATASETS)} or a file beside the scene"
        )
    return path


def _read_saved_training_set(path: Path) -> ImageDataset:
    archive = read_archive(path)
    check_format_version(archive.metadata.get("format"))
    if archive.metadata.get("kind") not in _KINDS_WITH_TRAINING_SET:
        raise InputError(f"holds another kind of scene than {' or '.join(_KINDS_WITH_TRAINING_SET)}")
    return read_dataset(archive, read_scene_shape(archive))
