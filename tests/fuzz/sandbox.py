"""Prevents the fuzzed process from using the network, or writing outside its temporary directory."""

import os
import sys
import tempfile
from pathlib import Path

import platformdirs
from PySide6.QtCore import QSettings

from tests.fuzz.faults import format_caller_stack

_NETWORK_EVENTS = ("socket.connect", "socket.getaddrinfo")


def install_sandbox(directory, faults):
    """Redirect user state to `directory`, and block violations with an audit hook that records them in `faults`.

    The kernel cache and `__pycache__` directories stay writable, so that nothing is compiled twice.
    """
    home_directory = str(directory / "home")
    tempfile.tempdir = str(directory)
    os.environ["SPINDREAM_HOME"] = home_directory
    os.environ["SPINDREAM_MIRROR"] = "nowhere:"  # an invalid URL, so that every download fails
    QSettings.setPath(QSettings.Format.NativeFormat, QSettings.Scope.UserScope, home_directory)

    kernel_cache_directory = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("spindream")
    writable_paths = [directory, Path(os.devnull), Path(kernel_cache_directory).resolve()]

    def on_audit_event(event, args):
        if event in _NETWORK_EVENTS or (event == "open" and _is_forbidden_write(args, writable_paths)):
            faults.record(f"{event} {args}", format_caller_stack())
            raise PermissionError(event)

    sys.addaudithook(on_audit_event)


def _is_forbidden_write(open_args, writable_paths):
    file, _mode, flags = open_args
    is_descriptor = isinstance(file, int)
    if is_descriptor or not flags & (os.O_WRONLY | os.O_RDWR):
        return False
    path = Path(os.fsdecode(file)).resolve()
    if "__pycache__" in path.parts:
        return False
    return not any(path.is_relative_to(writable_path) for writable_path in writable_paths)
