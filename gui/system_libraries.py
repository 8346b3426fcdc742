"""Checks for the Linux system libraries and the display that Qt needs. Without them Qt aborts the process.

.ci/bootstrap.py runs this module before any package is installed, so it imports only the standard library.
"""

import ctypes
import os
import shlex
import shutil
import sys
from typing import NamedTuple


class _Packages(NamedTuple):
    """The packages that provide a library. Fedora and openSUSE install by the library's own name."""

    debian: str
    arch: str


_CORE_LIBRARIES = {
    "libGL.so.1": _Packages("libgl1", "libglvnd"),
    "libEGL.so.1": _Packages("libegl1", "libglvnd"),
    "libglib-2.0.so.0": _Packages("libglib2.0-0", "glib2"),
    "libdbus-1.so.3": _Packages("libdbus-1-3", "dbus"),
    "libfontconfig.so.1": _Packages("libfontconfig1", "fontconfig"),
    "libxkbcommon.so.0": _Packages("libxkbcommon0", "libxkbcommon"),
}
_X11_LIBRARIES = {
    "libX11-xcb.so.1": _Packages("libx11-xcb1", "libx11"),
    "libxkbcommon-x11.so.0": _Packages("libxkbcommon-x11-0", "libxkbcommon-x11"),
    "libxcb-cursor.so.0": _Packages("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": _Packages("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-image.so.0": _Packages("libxcb-image0", "xcb-util-image"),
    "libxcb-keysyms.so.1": _Packages("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-render-util.so.0": _Packages("libxcb-render-util0", "xcb-util-renderutil"),
    "libxcb-util.so.1": _Packages("libxcb-util1", "xcb-util"),
    "libxcb-randr.so.0": _Packages("libxcb-randr0", "libxcb"),
    "libxcb-render.so.0": _Packages("libxcb-render0", "libxcb"),
    "libxcb-shape.so.0": _Packages("libxcb-shape0", "libxcb"),
    "libxcb-shm.so.0": _Packages("libxcb-shm0", "libxcb"),
    "libxcb-sync.so.1": _Packages("libxcb-sync1", "libxcb"),
    "libxcb-xfixes.so.0": _Packages("libxcb-xfixes0", "libxcb"),
    "libxcb-xkb.so.1": _Packages("libxcb-xkb1", "libxcb"),
}
_ALL_LIBRARIES = _CORE_LIBRARIES | _X11_LIBRARIES


def find_missing_libraries(include_x11: bool = True) -> list[str]:
    if sys.platform != "linux":
        return []
    required_libraries = _ALL_LIBRARIES if include_x11 else _CORE_LIBRARIES
    return [name for name in required_libraries if not _can_load_library(name)]


def build_install_command(libraries: list[str]) -> list[str]:
    """Return the command that installs `libraries` when run as root, or [] for an unknown package manager."""
    debian_packages = sorted({_ALL_LIBRARIES[name].debian for name in libraries})
    arch_packages = sorted({_ALL_LIBRARIES[name].arch for name in libraries})
    rpm_capabilities = [f"{name}()(64bit)" for name in libraries]
    commands = (
        ["apt-get", "install", "-y", *debian_packages],
        ["dnf", "install", "-y", *rpm_capabilities],
        ["zypper", "install", "-y", *rpm_capabilities],
        ["pacman", "-S", "--noconfirm", "--needed", *arch_packages],
    )
    return next((command for command in commands if shutil.which(command[0])), [])


def check_display() -> str | None:
    """Return an error message if the window cannot open, and otherwise None."""
    if sys.platform != "linux":
        return None
    default_platform = "wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb"
    platform = os.environ.get("QT_QPA_PLATFORM") or default_platform

    # Qt falls back from Wayland to X11, so only a headless platform can run without the X11 libraries.
    missing_libraries = find_missing_libraries(include_x11=platform.startswith(("xcb", "wayland")))
    if missing_libraries:
        return _describe_missing_libraries(missing_libraries)

    if platform == "xcb" and not _can_connect_to_x_server():
        display = os.environ.get("DISPLAY")
        cause = f"the display {display} does not answer" if display else "there is no display"
        return f"{cause}, so the window cannot open; the commands work without one (see spindream --help)"
    return None


def _describe_missing_libraries(libraries: list[str]) -> str:
    command = build_install_command(libraries)
    if command:
        instructions = f"Install them with:\n\n    sudo {shlex.join(command)}\n"
    else:
        instructions = "Install the packages that provide them."
    return f"the window needs these system libraries: {', '.join(libraries)}\n{instructions}"


def _can_load_library(name: str) -> bool:
    try:
        ctypes.CDLL(name)
    except OSError:
        return False
    return True


def _can_connect_to_x_server() -> bool:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    # The connection stays open: a server resets when its last client disconnects, and refuses Qt meanwhile.
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    return not xcb.xcb_connection_has_error(connection)


# The names that .ci/bootstrap.py looks up.
