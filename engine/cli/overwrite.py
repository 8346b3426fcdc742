"""Refuses an `--out` that would replace one of the command's own inputs."""

import os
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from engine.core.atomic import check_writable, is_same_file
from engine.core.errors import InputError, error_context
from engine.io.file_names import has_image_suffix
from engine.scenes.files import ARCHIVE_SUFFIX, is_scene_file, read_spec
from engine.scenes.presets import find_scene

_FILE_OPTIONS = ("labels", "hide", "fields")


def check_output_path(options: Namespace) -> None:
    check_writable(options.out)
    if not options.out.exists():
        return
    for role, path in _iter_input_paths(vars(options)):
        if is_same_file(options.out, path):
            raise InputError(f"--out {options.out}: would replace {path}, which {role}; choose another name")


def _iter_input_paths(options: dict[str, Any]) -> Iterator[tuple[str, Path]]:
    """Yield each input's role and path, except a saved scene that the command is meant to update."""
    for name in _FILE_OPTIONS:
        if options.get(name):
            yield f"--{name} names", Path(options[name])
    if "scene" in options:
        path = find_scene(options["scene"])
        if not (options["command"] == "learn" and _is_saved_scene(path)):
            yield "is the scene", path
        yield from _iter_referenced_paths(path)
    if "data" in options:
        path = Path(options["data"])
        if not (options.get("resume") and is_scene_file(path)):
            yield "is the data", path
            yield from _iter_referenced_paths(path)
        yield from _iter_data_members(path)


def _is_saved_scene(path: Path) -> bool:
    return path.suffix.lower() == ARCHIVE_SUFFIX


def _iter_referenced_paths(path: Path) -> Iterator[tuple[str, Path]]:
    """Yield the files that a TOML scene may read: any string in its [model] table, since building it is slow."""
    if not is_scene_file(path) or _is_saved_scene(path):
        return
    with error_context(path):
        model = read_spec(path).get("model")
    for value in model.values() if isinstance(model, dict) else ():
        if isinstance(value, str) and value:
            yield f"{path} reads", path.parent / value
            yield from _iter_data_members(path.parent / value)


def _iter_data_members(path: Path) -> Iterator[tuple[str, Path]]:
    from engine.io.datasets.image_directory import list_files
    from engine.io.labels import find_idx_label_file

    if os.path.isdir(path):  # noqa: PTH112 (never raises)
        for member in list_files(path, None):
            if has_image_suffix(member.name):
                yield f"is one of the images in {path}", member
    elif path.name and (labels_path := find_idx_label_file(path)):
        yield f"holds the labels of {path}", labels_path
