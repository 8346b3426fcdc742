"""A parsed command line, with the scene and the dataset that it names."""

from argparse import Namespace
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from engine.cli.console import log_message, open_progress_bar
from engine.cli.graph_arguments import get_graph_options
from engine.core.errors import InputError
from engine.io.graphs.options import GraphOptions
from engine.runtime.scene import Scene
from engine.scenes.files import SpecScene, load_scene
from engine.scenes.presets import PRESET_DIRECTORY, find_unambiguous_scene

# The dataset readers are imported on use, so that the commands without DATA start sooner.
if TYPE_CHECKING:
    from engine.io.datasets.dataset import ImageDataset
    from engine.io.datasets.loading import DatasetSource
    from engine.io.datasets.model_input import ModelInput


class ImageModel(Protocol):
    """The input layout of an RBM or a deep network."""

    @property
    def shape(self) -> tuple[int, int]: ...

    @property
    def column_names(self) -> tuple[str, ...]: ...


class CommandContext:
    def __init__(self, options: Namespace) -> None:
        self.options = options

    @cached_property
    def scene(self) -> Scene:
        return load_scene_argument(self.options.scene, self.options.seed, get_graph_options(self.options))

    @property
    def thread_count(self) -> int:
        from engine.kernels.thread_pool import DEFAULT_THREAD_COUNT

        return self.options.threads or DEFAULT_THREAD_COUNT

    def require_simulation[Kind](self, simulation_type: type[Kind], description: str) -> Kind:
        """Return the scene's simulation, or raise an InputError that asks for `description`."""
        if not isinstance(self.scene.simulation, simulation_type):
            raise InputError(
                f"{self.options.scene}: `{self.options.command}` needs {description}, which this scene is not"
            )
        return self.scene.simulation

    def load_dataset(self, model: ImageModel | None = None) -> ImageDataset:
        """Read DATA and log its warnings. With a `model`, read it at that model's size and with its columns."""
        from engine.io.datasets.model_input import ModelInput

        size = self.options.size
        model_input = None
        if model is not None:
            height, width = model.shape
            if size not in (None, (width, height)):
                model_name = getattr(self.options, "scene", None) or self.options.out
                raise InputError(f"--size: {model_name} takes images of {width}x{height}")
            size = width, height
            model_input = ModelInput(size, model.column_names)
        dataset = self.load_dataset_at_size(size, model_input)
        for entry in dataset.skipped_files:
            log_message(f"skipped {entry}")
        for warning in dataset.warnings:
            log_message(warning)
        return dataset

    def load_dataset_at_size(
        self, size: tuple[int, int] | None, model_input: ModelInput | None = None
    ) -> ImageDataset:
        """Read DATA at `size`, which is (width, height)."""
        from engine.io.datasets.loading import load_dataset
        from engine.io.datasets.options import ReadOptions

        values = {field.name: getattr(self.options, field.name) for field in fields(ReadOptions)}
        values["size"] = size
        read_options = ReadOptions(**{name: value for name, value in values.items() if value is not None})
        with open_progress_bar() as on_progress:
            return load_dataset(
                self._dataset_source,
                read_options,
                lambda done_count, total_count: on_progress(done_count / max(total_count, 1)),
                model_input,
            )

    @cached_property
    def _dataset_source(self) -> DatasetSource:
        from engine.api.datasets import BUILTIN_PREFIX, is_standard_dataset, resolve_dataset_source

        name: str = self.options.data
        if is_standard_dataset(name) and Path(name).exists():
            log_message(f"reading ./{name}; {BUILTIN_PREFIX}{name} names the standard data set")
        return resolve_dataset_source(name, lambda path: load_scene_argument(str(path)))


def load_scene_argument(
    name: str, seed: int | None = None, graph_options: GraphOptions | None = None
) -> Scene:
    """Load a preset or a file, and log which other files a user's TOML scene reads."""
    path = find_unambiguous_scene(name)
    if path != Path(name) and Path(name).is_dir():
        log_message(f"opening the preset {name}; ./{name} names the directory")
    scene = load_scene(path, seed, graph_options or GraphOptions())
    if isinstance(scene, SpecScene) and scene.referenced_files and path.parent != PRESET_DIRECTORY:
        log_message(f"{path} reads {', '.join(scene.referenced_files)}")
    return scene
