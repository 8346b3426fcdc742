"""Reading of the variables of MATLAB `.mat` files as NumPy arrays.

SciPy's and HDF5's readers can crash or hang on a damaged file, so they run in a subprocess.
"""

import faulthandler
import io
import math
import struct
import zlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.io.arrays import is_numeric
from engine.io.file_reader import wrap_parse_errors
from engine.io.limits import MAX_DATASET_VALUES, MAX_FILE_BYTES, compute_decompression_limit
from engine.io.subprocess_parser import parse_in_subprocess

MAT_MAGIC = (b"MATLAB 5", b"MATLAB 7.3 MAT")

_HDF5_MAGIC = b"\x89HDF"
_HDF5_OFFSET = 512
_HEADER_BYTES = 128
_LITTLE_ENDIAN_MARK = b"IM"  # the last two bytes of the header
_COMPRESSED_ELEMENT_TYPE = 15
_CHUNK_BYTES = 2**14
_BYTES_PER_DOUBLE = 8
_MIN_TIMEOUT_SECONDS = 6
_MIN_BYTES_PER_SECOND = 100_000

# Takes a file's contents and the limit on its decompressed size, and returns its variables as `loadmat` does.
type _VariableLoader = Callable[[bytes, int], dict[str, Any]]


def read_mat(data: bytes, location: str, *, keep_sparse: bool = False) -> dict[str, np.ndarray]:
    """Parse the contents of a `.mat` file, and return its variables by name, in MATLAB's axis order.

    - The fields of a struct are separate variables, named "struct.field".
    - A cell array of scalars or of strings becomes a numeric or text array.
    - Any other cell array becomes an object array of arrays. Each field of a struct array is treated likewise.
    - A value that only MATLAB can decode, such as a table, becomes an empty object array.
    - A sparse matrix becomes a dense array, or with `keep_sparse` a `scipy.sparse.coo_array`.
    """
    crash_message = "cannot be read as a MATLAB file: it is damaged, or too large for the available memory"
    return parse_in_subprocess(_parse_mat, data, location, keep_sparse, crash_message=crash_message)


def _parse_mat(data: bytes, location: str, keep_sparse: bool) -> dict[str, np.ndarray]:
    load_variables = _import_loader(data)
    # Unlike a Python timer, faulthandler also terminates a loop in C code.
    timeout_seconds = _MIN_TIMEOUT_SECONDS + len(data) / _MIN_BYTES_PER_SECOND
    faulthandler.dump_traceback_later(timeout_seconds, exit=True)
    max_values = min(MAX_DATASET_VALUES, compute_decompression_limit(len(data)))
    max_bytes = min(MAX_FILE_BYTES, _BYTES_PER_DOUBLE * max_values)
    with wrap_parse_errors(location, "a MATLAB file"):
        arrays: dict[str, Any] = {}
        for name, value in load_variables(data, max_bytes).items():
            if not name.startswith("__"):  # such as SciPy's __header__
                arrays.update(_flatten_variable(name, value))
        faulthandler.cancel_dump_traceback_later()
        if not arrays:
            raise ValueError("it holds no variables")
        sparse_matrices = {name: array for name, array in arrays.items() if not isinstance(array, np.ndarray)}
        dense_value_count = sum(math.prod(matrix.shape) for matrix in sparse_matrices.values())
        if not keep_sparse and dense_value_count > max_values:
            raise ValueError(f"it expands to more than {max_values:,} values")
        for name, matrix in sparse_matrices.items():
            arrays[name] = matrix.tocoo() if keep_sparse else matrix.toarray()
    return arrays


def _import_loader(data: bytes) -> _VariableLoader:
    """Import the libraries for this file's version before the timeout starts, since that can take seconds."""
    from scipy.io import loadmat

    if data.startswith(_HDF5_MAGIC, _HDF5_OFFSET):
        from engine.io.matlab_hdf5 import load_hdf5_variables

        return load_hdf5_variables

    def load_variables(data: bytes, max_bytes: int) -> dict[str, Any]:
        if data.startswith(b"MATLAB"):  # version 4 has no header and no compression
            _check_decompressed_size(data, max_bytes)
        return dict(loadmat(io.BytesIO(data), spmatrix=False))

    return load_variables


def _check_decompressed_size(data: bytes, max_bytes: int) -> None:
    """Decompress and discard every element, raising ValueError once the total exceeds `max_bytes`.

    SciPy decompresses without a limit, and the header of a cell array or struct does not declare its size.
    """
    is_little_endian = data[_HEADER_BYTES - 2 : _HEADER_BYTES] == _LITTLE_ENDIAN_MARK
    tag = struct.Struct("<II" if is_little_endian else ">II")
    offset = _HEADER_BYTES
    byte_count = 0
    while offset + tag.size <= len(data):
        element_type, element_bytes = tag.unpack_from(data, offset)
        offset += tag.size
        element = memoryview(data)[offset : offset + element_bytes]
        offset += element_bytes
        if element_type != _COMPRESSED_ELEMENT_TYPE:
            continue
        decompressor = zlib.decompressobj()
        for start in range(0, len(element), _CHUNK_BYTES):
            byte_count += len(decompressor.decompress(element[start : start + _CHUNK_BYTES]))
            if byte_count > max_bytes:
                raise ValueError(f"it expands to more than {max_bytes >> 20:,} MB")


def _flatten_variable(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Yield (dotted name, dense or sparse array) for each leaf of a variable, by the rules of `read_mat`."""
    if _is_opaque(value):
        yield name, np.empty(0, object)
    elif not isinstance(value, np.ndarray):  # a sparse matrix
        if hasattr(value, "check_format"):
            value.check_format()  # SciPy does not validate the indices when it converts the matrix
        yield name, value
    elif value.dtype.names:  # a struct
        for field in value.dtype.names:
            cells = value[field]
            yield from _flatten_variable(f"{name}.{field}", cells.item() if cells.size == 1 else cells)
    elif value.dtype != object:
        yield name, np.asarray(value)
    elif _contains_uniform_structs(value):
        struct_array = np.concatenate([cell.ravel() for cell in value.flat]).reshape(value.shape)
        yield from _flatten_variable(name, struct_array)
    elif value.size == 1 and not _is_numeric_or_text(value.item()):
        yield from _flatten_variable(name, value.item())
    else:
        yield name, _convert_cell_array(value)


def _is_opaque(value: object) -> bool:
    """Return whether only MATLAB can decode `value`."""
    from scipy.io.matlab import MatlabFunction, MatlabObject, MatlabOpaque

    return value is None or isinstance(value, MatlabFunction | MatlabObject | MatlabOpaque)


def _is_numeric_or_text(value: object) -> bool:
    return isinstance(value, np.ndarray) and (is_numeric(value) or value.dtype.kind == "U")


def _contains_uniform_structs(cells: NDArray[np.object_]) -> bool:
    """Return whether every cell is a scalar struct, and all have the same fields."""
    field_names = {
        cell.dtype.names if isinstance(cell, np.ndarray) and cell.size == 1 else None for cell in cells.flat
    }
    return len(field_names) == 1 and None not in field_names


def _convert_cell_array(cells: NDArray[np.object_]) -> np.ndarray:
    if not all(map(_is_numeric_or_text, cells.flat)):
        return np.empty(0, object)
    if all(map(_is_scalar_or_string, cells.flat)):
        return np.array([cell.item() if cell.size else "" for cell in cells.flat]).reshape(cells.shape)
    return np.asarray(cells)


def _is_scalar_or_string(cell: np.ndarray) -> bool:
    is_empty_string = cell.dtype.kind == "U" and cell.size == 0
    return cell.size == 1 or is_empty_string
