"""User settings that persist between runs, in `settings.ini` in the state directory.

If that file cannot be written, the settings last until the process exits. Keys are stored on users'
machines, so they must not change.
"""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings

from engine.core.paths import get_state_directory

GEOMETRY_KEY = "geometry"
GALLERY_HIDDEN_KEY = "gallery-hidden"
THEME_KEY = "theme"
PANEL_HEIGHT_KEY_TEMPLATE = "panel-share/{workspace}-{panel}"
_LAST_DIRECTORY_KEY = "folder"
_RECENT_FILES_KEY = "recent"

_MAX_RECENT_FILES = 10


def get_value[Value](key: str, default: Value) -> Value:
    """Return the value of `key`, converted to the type of `default`."""
    value: Any = _open_settings().value(key, default, type(default))
    return value


def set_value(key: str, value: object) -> None:
    _open_settings().setValue(key, value)


def get_last_directory() -> str:
    """Return the directory in which the user last chose a file, or "" if there is none."""
    return get_value(_LAST_DIRECTORY_KEY, "")


def set_last_directory(file_path: Path) -> None:
    """Store the directory that contains `file_path`."""
    set_value(_LAST_DIRECTORY_KEY, str(file_path.absolute().parent))


def get_recent_files() -> list[Path]:
    """Return the recently used files, the most recent first."""
    entries: list[object] = get_value(_RECENT_FILES_KEY, [])
    return [Path(entry) for entry in entries if isinstance(entry, str)]


def add_recent_file(path: Path) -> None:
    """Move `path` to the front of the recent files, and make its directory the last directory."""
    unique_paths = list(dict.fromkeys([path.absolute(), *get_recent_files()]))
    set_value(_RECENT_FILES_KEY, [str(recent_path) for recent_path in unique_paths[:_MAX_RECENT_FILES]])
    set_last_directory(path)


def clear_recent_files() -> None:
    set_value(_RECENT_FILES_KEY, [])


def _open_settings() -> QSettings:
    return QSettings(str(get_state_directory() / "settings.ini"), QSettings.Format.IniFormat)
