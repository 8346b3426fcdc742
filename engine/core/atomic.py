"""Atomic file writes: a failure, a kill or Ctrl-C leaves the old file intact."""

import os
import secrets
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from engine.core.errors import InputError, error_context

_WRITE_BITS = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


class FileVersion(NamedTuple):
    """File metadata that changes when any program rewrites or replaces the file."""

    modified_ns: int
    size: int
    inode: int


def get_file_version(path: Path) -> FileVersion | None:
    """Return None if `path` does not exist or cannot be accessed."""
    try:
        status = path.stat()
    except OSError, ValueError:
        return None
    return FileVersion(status.st_mtime_ns, status.st_size, status.st_ino)


def has_changed(path: Path, expected_version: FileVersion | None) -> bool:
    """Whether replacing `path` would discard something that was written after `expected_version`."""
    return get_file_version(path) not in (None, expected_version)


def is_same_file(first: Path, second: Path) -> bool:
    """Whether both exist and are one file, through any link or spelling of the path."""
    try:
        return first.samefile(second)
    except OSError, ValueError:
        return False


def check_output_file(path: Path, suffixes: tuple[str, ...]) -> None:
    """Raise InputError if `path` is not writable, or if its suffix is not in `suffixes`."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: the name must end in {' or '.join(suffixes)}")
    check_writable(path)


def check_writable(path: Path) -> None:
    """Raise InputError if `path` or its directory is read-only. A rename alone would ignore the file's mode."""
    with error_context(path):
        directory = path.resolve().parent
        if not directory.is_dir():
            raise InputError(f"cannot be written: the directory {directory} does not exist")
        if not os.access(directory, os.W_OK):
            raise InputError(f"cannot be written: the directory {directory} is read-only")
        try:
            mode = path.stat().st_mode
        except FileNotFoundError:
            return
        if not stat.S_ISREG(mode):
            raise InputError("cannot be written: it is a directory or a device")
        if not (mode & _WRITE_BITS and os.access(path, os.W_OK)):  # root passes os.access on any file
            raise InputError("is read-only, so it is not replaced; choose another name")


@contextmanager
def open_atomic(path: Path, validate: Callable[[Path], object] | None = None) -> Iterator[BinaryIO]:
    """Yield a temporary file that replaces `path` on success. `validate` may reject it by raising."""
    check_writable(path)
    target = path.resolve()  # a symbolic link keeps pointing at the file
    temporary_path = target.with_name(f".spindream-{secrets.token_hex(6)}.part")
    try:
        with temporary_path.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if validate:
            validate(temporary_path)
        with suppress(FileNotFoundError):
            shutil.copymode(target, temporary_path)
        temporary_path.replace(target)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}") from None
    finally:
        with suppress(OSError):
            temporary_path.unlink()
