"""The per-user directories that Spindream writes to. SPINDREAM_HOME overrides them."""

import os
from pathlib import Path

import platformdirs


def get_state_directory() -> Path:
    """Return the directory of settings, autosaves and lesson progress."""
    return Path(os.environ.get("SPINDREAM_HOME") or platformdirs.user_state_dir("spindream"))


def get_download_directory() -> Path:
    return Path(os.environ.get("SPINDREAM_HOME") or platformdirs.user_cache_dir("spindream")) / "downloads"
