"""Loading a scene from any supported file, and saving it as a `.spindream` archive."""

import io
import json
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from engine.core import limits
from engine.core.atomic import get_file_version
from engine.core.disk_arrays import is_finite, spill_to_disk
from engine.core.errors import InputError, error_context
from engine.core.schema import (
    FORMAT_VERSION,
    Seed,
    StrictModel,
    check_format_version,
    suggest_choice,
    validate_model,
)
from engine.io.archive import MAX_ARRAY_BYTES, Archive, read_archive, write_archive
from engine.io.file_reader import decode_text
from engine.io.graphs.options import GraphOptions
from engine.runtime.scene import PresentationSettings, Scene
from engine.scenes.references import record_referenced_files
from engine.scenes.registry import SIMULATION_KIND_BY_SPEC_KIND, SIMULATION_KINDS, import_spec_module

ARCHIVE_SUFFIX = ".spindream"
_SPEC_SUFFIXES = (".toml", ".toml.txt")  # Notepad appends .txt
_MAX_SPEC_BYTES = 16 * 2**20
_MAX_REOPENED_BYTES = 16 * 2**20  # reopening a larger scene to validate it would double the memory in use
_DEFAULT_GRAPH_OPTIONS = GraphOptions()


@dataclass
class SpecScene(Scene):
    """A scene that was built from a TOML specification, which read `referenced_files`."""

    referenced_files: tuple[str, ...]


class _SceneSpec(PresentationSettings):
    """The top-level keys of a TOML scene."""

    format: int = FORMAT_VERSION
    seed: Seed = 0
    model: dict[str, Any]


class _ArchiveMetadata(StrictModel):
    """The top-level keys of an archive's scene.json."""

    format: int
    kind: str
    presentation: PresentationSettings = Field(alias="staging")
    state: dict[str, Any]


def is_scene_file(path: Path) -> bool:
    return path.name.lower().endswith((ARCHIVE_SUFFIX, *_SPEC_SUFFIXES))


def load_scene(
    path: Path, seed: int | None = None, graph_options: GraphOptions = _DEFAULT_GRAPH_OPTIONS
) -> Scene:
    """Load an archive, a TOML scene, exported arrays or a graph file.

    Args:
        seed: Replaces the file's seed. With None, a saved scene continues exactly as it would have.
        graph_options: How to read a graph file.
    """
    title = path.stem[: limits.MAX_TITLE_LENGTH]
    has_graph_options = graph_options != _DEFAULT_GRAPH_OPTIONS
    if is_scene_file(path):
        with error_context(path):
            if has_graph_options:
                raise InputError("is a scene, so the options for reading a graph file do not apply")
            if path.exists() and not path.is_file():
                raise InputError("is a directory or a device, not a scene")
            if path.suffix.lower() == ARCHIVE_SUFFIX:
                return _load_archive(path, seed)
            return build_scene({"title": title, **read_spec(path)}, path.parent, seed)

    from engine.scenes.array_import import import_arrays
    from engine.scenes.graph_import import load_graph_scene

    if not has_graph_options and (simulation := import_arrays(path, seed or 0)):
        return Scene(PresentationSettings(title=title), simulation)
    return load_graph_scene(path, graph_options, seed or 0)


def read_spec(path: Path) -> dict[str, Any]:
    """Parse a TOML scene or lesson, and check its format version."""
    if path.stat().st_size > _MAX_SPEC_BYTES:
        raise InputError(f"a TOML scene may have up to {_MAX_SPEC_BYTES >> 20} MB; use an edge list")
    text = decode_text(path.read_bytes(), "its content")
    try:
        table = tomllib.loads(io.StringIO(text, newline=None).read())
    except (ValueError, RecursionError) as error:
        raise InputError(str(error)) from None
    check_format_version(table.get("format", FORMAT_VERSION))
    return table


def build_scene(table: dict[str, Any], base_directory: Path, seed: int | None = None) -> SpecScene:
    """Build the scene of a parsed TOML `table`, whose file names are relative to `base_directory`."""
    spec = validate_model(_SceneSpec, table)
    kind = str(spec.model.get("kind", ""))
    if kind not in SIMULATION_KIND_BY_SPEC_KIND:
        cause = f"{kind!r} is unknown" if kind else "is missing"
        raise InputError(f"model.kind: {cause}; {suggest_choice(kind, SIMULATION_KIND_BY_SPEC_KIND)}")
    build_simulation = import_spec_module(SIMULATION_KIND_BY_SPEC_KIND[kind]).BUILDERS[kind]
    with record_referenced_files() as referenced_files:
        simulation = build_simulation(spec.model, spec.seed if seed is None else seed, base_directory)
    presentation = PresentationSettings(
        **{name: getattr(spec, name) for name in PresentationSettings.model_fields}
    )
    return SpecScene(presentation, simulation, tuple(referenced_files))


def save_scene(path: Path, scene: Scene) -> None:
    write_scene_archive(path, create_scene_archive(scene))


def create_scene_archive(scene: Scene) -> Archive:
    """Serialize `scene`. The arrays may be shared with its simulation."""
    state = scene.simulation.to_archive()
    metadata = {
        "format": FORMAT_VERSION,
        "kind": scene.simulation.kind,
        "staging": scene.presentation.model_dump(),
        "state": state.metadata,
    }
    return Archive(metadata, state.arrays)


def restore_scene(archive: Archive) -> Scene:
    """Invert `create_scene_archive`. The scene may share the archive's arrays."""
    check_format_version(archive.metadata.get("format"))
    metadata = validate_model(_ArchiveMetadata, archive.metadata)
    if metadata.kind not in SIMULATION_KINDS:
        raise InputError(f"holds a scene of the kind {metadata.kind!r}, which needs a newer Spindream")
    simulation_type = import_spec_module(metadata.kind).SIMULATION
    simulation = simulation_type.from_archive(archive.with_metadata(metadata.state))
    archive.check_all_used()
    return Scene(metadata.presentation, simulation)


def write_scene_archive(path: Path, archive: Archive) -> None:
    """Write the result of `create_scene_archive`, unless the file would fail to load."""

    def validate_file(temporary_path: Path) -> None:
        with error_context(f"{path}: not saved, because it would not open again"):
            byte_count = sum(array.nbytes for array in archive.arrays.values())
            if byte_count > MAX_ARRAY_BYTES:
                raise InputError(f"its arrays exceed {MAX_ARRAY_BYTES >> 30} GB")
            if byte_count <= _MAX_REOPENED_BYTES:
                restore_scene(read_archive(temporary_path))
                return
            for name, array in archive.arrays.items():
                if array.dtype.kind == "f" and not is_finite(array):
                    raise InputError(f"{name}.npy holds NaN or infinity")

    write_archive(path, archive, validate_file)


def copy_archive(
    archive: Archive, copy_array: Callable[[NDArray[np.generic]], NDArray[np.generic]] = spill_to_disk
) -> Archive:
    """Return a deep copy. With the default `copy_array`, large arrays are read-only and on disk."""
    arrays = {name: copy_array(array) for name, array in archive.arrays.items()}
    return Archive(json.loads(json.dumps(archive.metadata)), arrays)


def _load_archive(path: Path, seed: int | None) -> Scene:
    file_version = get_file_version(path)  # before reading, so that a concurrent write counts as a change
    scene = restore_scene(read_archive(path))
    scene.file_version = file_version
    if seed is not None:
        scene.simulation.seed = seed
    return scene
