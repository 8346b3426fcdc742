"""The built-in scenes and lessons, which presets/index.toml lists."""

import tomllib
from pathlib import Path
from typing import NamedTuple

from engine.core.errors import InputError

PRESET_DIRECTORY = Path(__file__).parents[2] / "presets"
LESSON_DIRECTORY = PRESET_DIRECTORY / "lessons"

_INDEX = tomllib.loads((PRESET_DIRECTORY / "index.toml").read_text("utf-8"))
DEFAULT_PRESET: str = _INDEX["default"]
LESSONS: dict[str, str] = _INDEX["lessons"]  # title by name
TOPICS: dict[str, list[str]] = _INDEX["topics"]  # preset names by topic
PRESET_NAMES = tuple(name for names in TOPICS.values() for name in names)


class Preset(NamedTuple):
    name: str
    title: str
    kind: str
    hint: str
    topic: str

    @property
    def thumbnail_path(self) -> Path:
        return PRESET_DIRECTORY / "pictures" / f"{self.name}.png"


def list_presets() -> list[Preset]:
    """Return the built-in scenes, in the order of the window's gallery."""
    presets = []
    for topic, names in TOPICS.items():
        for name in names:
            spec = tomllib.loads(find_scene(name).read_text("utf-8"))
            presets.append(Preset(name, spec["title"], spec["model"]["kind"], spec["hint"], topic))
    return presets


def find_scene(name: str) -> Path:
    """Return the file of a preset's or a built-in lesson's name. Any other `name` is taken as a path.

    Raises:
        InputError: `name` has no suffix and does not exist, so it is probably a misspelled preset.
    """
    if name in PRESET_NAMES:
        return PRESET_DIRECTORY / f"{name}.toml"
    if name in LESSONS:
        return LESSON_DIRECTORY / f"{name}.toml"
    if Path(name).suffix or Path(name).exists():
        return Path(name)

    from engine.core.schema import suggest_choice  # imports pydantic, which is slow

    suggestion = suggest_choice(name, [*PRESET_NAMES, *LESSONS])
    raise InputError(f"{name}: is neither a preset nor a file; {suggestion}")


def find_unambiguous_scene(name: str) -> Path:
    """Like `find_scene`, but refuse a `name` that is both a preset and a file in the working directory."""
    path = find_scene(name)
    if path != Path(name) and Path(name).is_file():
        raise InputError(f"{name}: is both a preset and a file; write ./{name} for the file, or {path}")
    return path
