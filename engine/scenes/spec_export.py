"""Export of a scene as a TOML specification, with the command that reproduces its run."""

import itertools
import os
import shlex
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import tomlkit

from engine.core.atomic import check_output_file, open_atomic
from engine.core.schema import FORMAT_VERSION
from engine.runtime.scene import Scene
from engine.scenes.files import ARCHIVE_SUFFIX, save_scene
from engine.scenes.registry import import_spec_module

_MAX_INLINE_LENGTH = 100  # characters of a list of lists on one line


def export_scene_spec(path: Path, scene: Scene) -> tuple[str, list[Path]]:
    """Write `scene` to the TOML file `path`. Weights too many to list go into a new archive beside it.

    Returns:
        The shell command that reproduces the run from the file's directory, and the paths written.
    """
    check_output_file(path, (".toml",))
    simulation = scene.simulation
    spec_module = import_spec_module(simulation.kind)
    archive_path = _find_unused_archive_path(path)
    model_table = spec_module.to_spec(simulation, archive_path.name)
    needs_archive = archive_path.name in model_table.values()

    # A name that starts with a hyphen would be parsed as an option.
    scene_argument = f".{os.sep}{path.name}" if path.name.startswith("-") else path.name
    command = _format_command(spec_module.get_reproduce_command(simulation, scene_argument))
    comment = "".join(f"# {line}\n" for line in f"To repeat the run: {command}".splitlines())
    table = {
        "format": FORMAT_VERSION,
        **scene.presentation.model_dump(exclude_defaults=True),
        "seed": simulation.seed,
        "model": model_table,
    }
    with open_atomic(path) as stream:
        stream.write((comment + tomlkit.dumps(_to_toml_value(table))).encode(errors="replace"))
        if needs_archive:
            save_scene(archive_path, scene)
    return command, [path, archive_path] if needs_archive else [path]


def _find_unused_archive_path(spec_path: Path) -> Path:
    """Return the first of NAME-weights.spindream, NAME-weights-2.spindream, ... that does not exist."""
    path = spec_path.with_name(f"{spec_path.stem}-weights{ARCHIVE_SUFFIX}")
    counter = itertools.count(2)
    while path.exists():
        path = spec_path.with_name(f"{spec_path.stem}-weights-{next(counter)}{ARCHIVE_SUFFIX}")
    return path


def _format_command(arguments: list[str]) -> str:
    join_arguments = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join_arguments(["spindream", *map(str, arguments)])


def _to_toml_value(value: Any) -> Any:
    """Convert to what tomlkit writes: no NumPy types and no None, with patterns and long lists on several lines."""
    match value:
        case np.ndarray() | np.generic():
            return _to_toml_value(value.tolist())
        case dict():
            return {key: _to_toml_value(item) for key, item in value.items() if item is not None}
        case str():
            return _to_toml_string(str(value))  # str() drops the type of an enum member
        case list() | tuple():
            items = [_to_toml_value(item) for item in value]
            is_long_table = items and isinstance(items[0], list) and len(str(items)) > _MAX_INLINE_LENGTH
            return tomlkit.item(items).multiline(True) if is_long_table else items
        case _:
            return value


def _to_toml_string(text: str) -> Any:
    # A multi-line string would lose a carriage return or a leading newline.
    if "\n" not in text or "\r" in text or text.startswith("\n"):
        return text
    # TOML ignores a newline after the opening quotes, which aligns the first row of a pattern with the others.
    quoted_text = tomlkit.string(text, multiline=True).as_string()
    return tomlkit.value('"""\n' + quoted_text.removeprefix('"""'))
