"""The `.npy`, `.npz` and IDX formats.

A header is checked against the number of bytes that follow it before any memory is allocated. `numpy.load` does
not do that, so a file of a few bytes can make it request terabytes.

Here and in the other readers, `location` is the prefix of error messages, typically the path of the file.
"""

import io
import math
import struct
import sys
import zipfile
from typing import IO

import numpy as np
from numpy.lib import format as npy_format

from engine.core.disk_arrays import write_npy
from engine.core.errors import InputError
from engine.io.file_reader import wrap_parse_errors
from engine.io.limits import MAX_FILE_BYTES, compute_decompression_limit

NPY_MAGIC = b"\x93NUMPY"
ZIP_MAGIC = b"PK\3\4"
# zipfile decompresses the other methods without a size limit.
SUPPORTED_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
NUMERIC_KINDS = "biuf"  # the `dtype.kind` of booleans, signed and unsigned integers, and floats
TEXT_KINDS = "US"

_MAX_NPY_HEADER_BYTES = 10_000
_CHUNK_BYTES = 2**20
_IDX_DTYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_IDX_MAGIC_BYTES = 4  # two zeros, the type code and the number of dimensions
_MAX_IDX_DIMENSIONS = 4


def is_numeric(array: np.ndarray) -> bool:
    """Return whether `array` holds booleans, integers or real floats."""
    return array.dtype.kind in NUMERIC_KINDS


def format_shape(shape: tuple[int, ...]) -> str:
    """Format a shape for an error message, as in "3 x 28 x 28"."""
    return " x ".join(map(str, shape)) or "1"


def read_npy(stream: IO[bytes], byte_count: int, location: str) -> np.ndarray:
    """Read an array of numbers or text from a stream of `byte_count` bytes in `.npy` format.

    The result is writable, C-contiguous and in native byte order.
    """
    with wrap_parse_errors(location, "a NumPy array"):
        start = stream.tell()
        shape, is_fortran_order, dtype = _read_npy_header(stream)
        _check_dtype(dtype, location)
        _check_data_size(shape, dtype, byte_count - (stream.tell() - start), location)
        array = _read_values(stream, math.prod(shape), dtype, location)
        array = array.reshape(shape, order="F" if is_fortran_order else "C")
        array = array.astype(dtype.newbyteorder("="), order="C", copy=False)
        if dtype.kind == "U" and array.reshape(-1).view(np.uint32).max(initial=0) > sys.maxunicode:
            raise InputError(f"{location}: its text is damaged; it is not valid Unicode")
        return array


def parse_npy(data: bytes, location: str) -> np.ndarray:
    """Parse the contents of a `.npy` file. See `read_npy`."""
    return read_npy(io.BytesIO(data), len(data), location)


def read_npz(data: bytes, location: str) -> dict[str, np.ndarray]:
    """Parse the contents of an `.npz` file, and return its arrays by name."""
    with wrap_parse_errors(location, "an .npz file"), zipfile.ZipFile(io.BytesIO(data)) as zip_file:
        members = list_npy_members(zip_file)
        if not members:
            raise InputError(
                f"{location}: a zip file without NumPy arrays; extract its images, or save a spreadsheet as CSV"
            )
        max_bytes = compute_decompression_limit(len(data))
        if sum(member.file_size for member in members) > max_bytes:
            raise InputError(f"{location}: the archive expands to more than {max_bytes >> 20:,} MB")
        arrays = {}
        for member in members:
            name = member.filename.removesuffix(".npy")
            if member.compress_type not in SUPPORTED_ZIP_METHODS:
                raise InputError(f"{location}, {name}: uses a compression method other than Deflate")
            with zip_file.open(member) as stream:
                arrays[name] = read_npy(stream, member.file_size, f"{location}, {name}")
        return arrays


def list_npy_members(zip_file: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    return [member for member in zip_file.infolist() if member.filename.endswith(".npy")]


def write_npy_member(zip_file: zipfile.ZipFile, name: str, array: np.ndarray) -> None:
    with zip_file.open(f"{name}.npy", "w", force_zip64=True) as stream:
        write_npy(stream, array)


def is_idx(data: bytes) -> bool:
    """Return whether `data` starts with the magic number of an IDX file, the format of MNIST."""
    if len(data) < _IDX_MAGIC_BYTES or not data.startswith(b"\0\0"):
        return False
    type_code, dimension_count = data[2:_IDX_MAGIC_BYTES]
    return type_code in _IDX_DTYPES and 1 <= dimension_count <= _MAX_IDX_DIMENSIONS


def parse_idx(data: bytes, location: str) -> np.ndarray:
    """Parse the contents of an IDX file. The result is a read-only, big-endian view of `data`."""
    with wrap_parse_errors(location, "an IDX file"):
        type_code, dimension_count = data[2:_IDX_MAGIC_BYTES]
        dtype = np.dtype(_IDX_DTYPES[type_code])
        shape_struct = struct.Struct(f">{dimension_count}I")
        shape = shape_struct.unpack_from(data, _IDX_MAGIC_BYTES)
        header_bytes = _IDX_MAGIC_BYTES + shape_struct.size
        _check_data_size(shape, dtype, len(data) - header_bytes, location)
        return np.frombuffer(data, dtype, offset=header_bytes).reshape(shape)


def _read_npy_header(stream: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype]:
    """Return the shape, whether the data is in Fortran order, and the dtype."""
    major_version, _ = npy_format.read_magic(stream)
    length_field = stream.read(2 if major_version == 1 else 4)
    # NumPy reads a header of any declared length before it rejects a long one, so it gets a bounded copy.
    header_bytes = min(int.from_bytes(length_field, "little"), _MAX_NPY_HEADER_BYTES)
    header = io.BytesIO(length_field + stream.read(header_bytes))
    if major_version == 1:
        return npy_format.read_array_header_1_0(header)
    return npy_format.read_array_header_2_0(header)


def _read_values(stream: IO[bytes], value_count: int, dtype: np.dtype, location: str) -> np.ndarray:
    """Read a 1-D array in chunks, because reading a zip member at once would hold it in memory twice."""
    values = np.empty(value_count, dtype)
    buffer = values.view(np.uint8).data
    for offset in range(0, len(buffer), _CHUNK_BYTES):
        requested_bytes = min(_CHUNK_BYTES, len(buffer) - offset)
        chunk = stream.read(requested_bytes)
        if len(chunk) < requested_bytes:
            raise InputError(f"{location}: truncated after {offset + len(chunk):,} of {len(buffer):,} bytes")
        buffer[offset : offset + requested_bytes] = chunk
    return values


def _check_dtype(dtype: np.dtype, location: str) -> None:
    if dtype.kind not in NUMERIC_KINDS + TEXT_KINDS or dtype.itemsize == 0:
        contents = "pickled Python objects, which are never loaded" if dtype.hasobject else f"{dtype} values"
        raise InputError(f"{location}: holds {contents}; expected real numbers or text")


def _check_data_size(shape: tuple[int, ...], dtype: np.dtype, actual_bytes: int, location: str) -> None:
    declared_bytes = math.prod(shape) * dtype.itemsize
    if declared_bytes != actual_bytes or min(shape, default=0) < 0:
        raise InputError(
            f"{location}: the header declares {format_shape(shape)} values ({declared_bytes:,} bytes), "
            f"but {actual_bytes:,} bytes follow"
        )
    if declared_bytes > MAX_FILE_BYTES:
        raise InputError(f"{location}: the array is larger than {MAX_FILE_BYTES >> 20:,} MB")
