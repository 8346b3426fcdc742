"""Reading of MATLAB 7.3 files, which are HDF5, into the representation that `scipy.io.loadmat` uses."""

import io
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

_MAX_NESTING_DEPTH = 20
# Counted on every read, so that shared references cannot multiply without limit.
_OVERHEAD_BYTES_PER_DATASET = 256

type _Node = h5py.Group | h5py.Dataset
type _Value = np.ndarray | csc_array | None


def load_hdf5_variables(data: bytes, max_bytes: int) -> dict[str, _Value]:
    """Return the variables of a file by name. A value that only MATLAB can decode is None.

    Raises:
        ValueError: If the values exceed `max_bytes`, are nested too deeply, or refer to another file.
    """
    with h5py.File(io.BytesIO(data), "r") as file:
        reader = _NodeReader(file, max_bytes)
        names = [name for name in file if not name.startswith("#")]  # groups such as #refs# are internal
        return {name: reader.read_node(_get_member(file, name), depth=0) for name in names}


class _NodeReader:
    """Converts HDF5 nodes recursively, and limits the total number of bytes read."""

    def __init__(self, file: h5py.File, max_bytes: int) -> None:
        self._file = file
        self._max_bytes = max_bytes
        self._byte_count = 0

    def read_node(self, node: _Node, depth: int) -> _Value:
        if depth > _MAX_NESTING_DEPTH:
            raise ValueError(f"cell arrays or structs are nested more than {_MAX_NESTING_DEPTH} deep")
        if "MATLAB_object_decode" in node.attrs:
            return None
        if not isinstance(node, h5py.Group):
            return self._read_array(node, depth)
        if "MATLAB_sparse" in node.attrs:
            return self._read_sparse_matrix(node)
        return self._read_struct(node, depth)

    def _read_array(self, dataset: h5py.Dataset, depth: int) -> np.ndarray | None:
        is_text = dataset.attrs.get("MATLAB_class") in (b"char", "char")
        if dataset.attrs.get("MATLAB_empty"):  # the dataset then holds the shape, not the values
            return np.empty((0, 0), np.str_ if is_text else np.float64)
        values = np.atleast_2d(self._read_values(dataset)).T  # MATLAB is column-major
        if h5py.check_ref_dtype(dataset.dtype):
            return self._read_cell_array(values, depth)
        if is_text:
            return np.array([row.astype("<u2").tobytes().decode("utf-16-le") for row in values])
        if values.dtype.names == ("real", "imag"):
            return _to_complex(values)
        return values if values.dtype.kind in "biufc" else None

    def _read_cell_array(self, references: NDArray[np.object_], depth: int) -> NDArray[np.object_]:
        cells = np.empty(references.shape, object)
        for index, reference in np.ndenumerate(references):
            cells[index] = self.read_node(self._file[reference], depth + 1)
        return cells

    def _read_sparse_matrix(self, group: h5py.Group) -> csc_array:
        values = self._read_optional_vector(group, "data")
        row_indices = self._read_optional_vector(group, "ir").astype(np.int64)
        column_offsets = self._read_optional_vector(group, "jc").astype(np.int64)
        if values.dtype.names:
            values = _to_complex(values)
        shape = (int(group.attrs["MATLAB_sparse"]), len(column_offsets) - 1)
        return csc_array((values, row_indices, column_offsets), shape)

    def _read_optional_vector(self, group: h5py.Group, name: str) -> np.ndarray:
        if name not in group:  # an all-zero sparse matrix has no `data` or `ir`
            return np.empty(0)
        return self._read_values(_get_member(group, name)).ravel()

    def _read_struct(self, group: h5py.Group, depth: int) -> np.ndarray | None:
        """Return a 1 x 1 structured array. Each field of a struct array is a cell array in it, as in the file."""
        fields = {name: self.read_node(_get_member(group, name), depth + 1) for name in group}
        if not fields:
            return None
        record = np.empty((1, 1), [(name, object) for name in fields])
        for name, value in fields.items():
            record[name][0, 0] = value
        return record

    def _read_values(self, dataset: h5py.Dataset) -> np.ndarray:
        if dataset.external or dataset.is_virtual:
            raise ValueError(f"{dataset.name} is stored in another file, which is not opened")
        self._byte_count += dataset.nbytes + _OVERHEAD_BYTES_PER_DATASET
        if self._byte_count > self._max_bytes:
            raise ValueError(f"it expands to more than {self._max_bytes >> 20:,} MB")
        return np.asarray(dataset[()])


def _get_member(group: h5py.Group, name: str) -> _Node:
    # Soft links are rejected too, because their path may pass through an external link.
    if not isinstance(group.get(name, getlink=True), h5py.HardLink):
        raise ValueError(f"{name} is a link, and links are not followed")
    return group[name]


def _to_complex(values: NDArray[Any]) -> NDArray[np.complexfloating]:
    return values["real"] + 1j * values["imag"]
