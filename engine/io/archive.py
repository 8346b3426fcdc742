"""The `.spindream` archive: a zip file with one JSON document of metadata and any number of `.npy` arrays."""

import json
import zipfile
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.core.atomic import open_atomic
from engine.core.errors import InputError
from engine.io.arrays import SUPPORTED_ZIP_METHODS, list_npy_members, read_npy, write_npy_member

MAX_ARRAY_BYTES = 2 * 2**30  # of all arrays together, decompressed

_METADATA_MEMBER = "scene.json"
_MAX_METADATA_BYTES = 64 * 2**20
_COMPRESSION_LEVEL = 1
_COMPRESSION_SAMPLE_BYTES = 2**16
_MAX_COMPRESSION_RATIO = 0.7  # compressed size / original size


@dataclass
class Archive:
    """The contents of an archive.

    Attributes:
        metadata: JSON-serializable settings and state.
        arrays: The arrays by name, without the `.npy` suffix. Those read from a file are not yet validated.
        used_names: The names of the arrays that `get_array` has returned.
    """

    metadata: dict[str, Any]
    arrays: dict[str, np.ndarray]
    used_names: set[str] = field(default_factory=set, compare=False)

    def with_metadata(self, metadata: dict[str, Any]) -> Archive:
        """Return an archive for a nested section of the metadata. It shares `arrays` and `used_names`."""
        return Archive(metadata, self.arrays, self.used_names)

    def get_array[Scalar: np.generic](
        self, name: str, dtype: type[Scalar], *shape: int | None
    ) -> NDArray[Scalar]:
        """Return a validated array, which is safe to pass to a kernel, and mark it as used.

        Args:
            name: The array's name, without the `.npy` suffix.
            dtype: The type of the result. The stored type must be convertible to it without loss.
            *shape: The expected length of each axis. None accepts any length.

        Raises:
            InputError: If the array is missing, has another shape or type, or is not finite.
        """
        if name not in self.arrays:
            raise InputError(f"{name}.npy is missing")
        array = self.arrays[name]
        self.used_names.add(name)
        if not _matches_shape(array.shape, shape):
            expected_shape = ", ".join("any" if length is None else str(length) for length in shape)
            raise InputError(
                f"{name}.npy has the shape {array.shape}, which does not fit the scene; expected ({expected_shape})"
            )
        # NumPy regards a cast from numbers to text as safe.
        is_text = array.dtype.kind == "U"
        expects_text = dtype is np.str_
        if not np.can_cast(array.dtype, dtype) or is_text != expects_text:
            raise InputError(f"{name}.npy holds {array.dtype} values, not {np.dtype(dtype).name}")
        if array.dtype.kind == "f" and not np.isfinite(array).all():
            raise InputError(f"{name}.npy holds NaN or infinity")
        return array.astype(dtype, copy=False)

    def get_optional_arrays(self, prefix: str, names: Iterable[str]) -> dict[str, NDArray[np.float32]]:
        """Return the arrays `prefix + name`, of any shape, keyed by `name`.

        The arrays are optional only as a group: the result is empty if no array's name starts with `prefix`,
        and otherwise all of them are required.
        """
        if not any(key.startswith(prefix) for key in self.arrays):
            return {}
        shapes = {key: array.shape for key, array in self.arrays.items()}
        return {
            name: self.get_array(prefix + name, np.float32, *shapes.get(prefix + name, ())) for name in names
        }

    def check_all_used(self) -> None:
        """Raise InputError if an array was never read, because the next save would silently drop it."""
        if unused_names := sorted(self.arrays.keys() - self.used_names):
            raise InputError(
                f"{unused_names[0]}.npy is not part of this kind of scene, or needs a newer Spindream"
            )


def write_archive(path: Path, archive: Archive, validate: Callable[[Path], object] | None = None) -> None:
    """Write `archive` to `path` atomically.

    `validate` is called with the complete temporary file. If it raises, `path` is left unchanged.
    """
    with (
        open_atomic(path, validate) as stream,
        zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=_COMPRESSION_LEVEL) as zip_file,
    ):
        zip_file.writestr(_METADATA_MEMBER, json.dumps(archive.metadata, indent=1))
        for name, array in archive.arrays.items():
            zip_file.compression = zipfile.ZIP_DEFLATED if _should_compress(array) else zipfile.ZIP_STORED
            write_npy_member(zip_file, name, array)


def read_archive(path: Path) -> Archive:
    """Read all members of an archive into memory.

    Raises:
        InputError: If the file is damaged, is too large, or is not an archive. The message does not include
            `path`, which the caller adds.
    """
    try:
        with zipfile.ZipFile(path) as zip_file:
            _check_members(zip_file)
            metadata_bytes = zip_file.getinfo(_METADATA_MEMBER).file_size
            with zip_file.open(_METADATA_MEMBER) as stream:
                metadata = json.loads(stream.read(metadata_bytes))
            arrays = {}
            for member in list_npy_members(zip_file):
                with zip_file.open(member) as stream:
                    name = member.filename.removesuffix(".npy")
                    arrays[name] = read_npy(stream, member.file_size, member.filename)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError) as error:
        raise InputError(f"is damaged, or is not a saved Spindream scene ({error})") from None
    if not isinstance(metadata, dict):
        raise InputError(f"{_METADATA_MEMBER} does not describe a scene; expected a JSON object")
    return Archive(metadata, arrays)


def _check_members(zip_file: zipfile.ZipFile) -> None:
    """Check the declared sizes and the compression methods before anything is decompressed."""
    if zip_file.getinfo(_METADATA_MEMBER).file_size > _MAX_METADATA_BYTES:
        raise InputError(f"{_METADATA_MEMBER} unpacks to more than {_MAX_METADATA_BYTES >> 20} MB")
    if sum(member.file_size for member in list_npy_members(zip_file)) > MAX_ARRAY_BYTES:
        raise InputError(f"unpacks to more than {MAX_ARRAY_BYTES >> 30} GB")
    if any(member.compress_type not in SUPPORTED_ZIP_METHODS for member in zip_file.infolist()):
        raise InputError("is damaged, or uses a compression method other than Deflate")


def _matches_shape(actual: tuple[int, ...], expected: tuple[int | None, ...]) -> bool:
    if len(actual) != len(expected):
        return False
    return all(expected[axis] in (None, length) for axis, length in enumerate(actual))


def _should_compress(array: np.ndarray) -> bool:
    """Test a sample from the middle, because random weights take seconds to deflate and become no smaller."""
    if array.nbytes < _COMPRESSION_SAMPLE_BYTES:
        return True
    start = array.size // 2
    sample = array.flat[start : start + _COMPRESSION_SAMPLE_BYTES // array.itemsize].tobytes()
    return len(zlib.compress(sample, _COMPRESSION_LEVEL)) < _MAX_COMPRESSION_RATIO * len(sample)
