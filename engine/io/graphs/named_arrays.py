"""Parsing of graphs in `.npy`, `.npz` and `.mat` files: a matrix or an array of edges, with fields and settings."""

import io
import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError
from engine.core.vartype import Vartype
from engine.io.arrays import NPY_MAGIC, ZIP_MAGIC, format_shape, is_numeric, parse_npy, read_npz
from engine.io.file_reader import wrap_parse_errors
from engine.io.graphs.graph_data import GraphData, check_spin_count
from engine.io.graphs.matrices import check_matrix_side, convert_dense_matrix, convert_sparse_matrix
from engine.io.graphs.options import (
    QUBO_INTERPRETATION,
    AmbiguousGraphError,
    GraphOptions,
    Interpretation,
    NotAGraphError,
)
from engine.io.graphs.selection import (
    FIELD_NAMES,
    MAX_LISTED_NAMES,
    UNAMBIGUOUS_FIELD_NAMES,
    WEIGHT_NAMES,
    describe_unused,
    select_by_name,
)
from engine.io.graphs.spin_numbering import build_indexed_graph
from engine.io.matlab import MAT_MAGIC, read_mat

if TYPE_CHECKING:
    from scipy.sparse import coo_array

ARRAY_MAGIC = (NPY_MAGIC, ZIP_MAGIC, *MAT_MAGIC)

_EDGE_KEYS = ("bonds", "edges")
# The members that `scipy.sparse.save_npz` writes.
_REQUIRED_SPARSE_KEYS = {"format", "shape", "data"}
_SPARSE_KEYS = _REQUIRED_SPARSE_KEYS | {"indices", "indptr", "row", "col", "coords", "offsets", "_is_array"}
# The members that identify a file exported by Spindream, and its members that are not part of the model.
_EXPORT_KEYS = {"weights", "fields", "state", "clamped", "temperature"}
_EXPORT_RESULT_KEYS = {
    "state",
    "stable",
    "patterns",
    "harmony",
    "reading",
    "weight_matrix",
    "biases",
    "learning_curve",
}

type _Array = np.ndarray | coo_array
type _Arrays = dict[str, _Array]


def parse_arrays(data: bytes, location: str, options: GraphOptions) -> GraphData:
    """Parse the contents of a file that starts with one of `ARRAY_MAGIC`, and add a note on any unused arrays."""
    # Each `_pop` function removes the arrays that it uses.
    arrays = _load_arrays(data, location)
    if "images" in arrays:
        raise NotAGraphError(f"{location}: holds images, not a weight matrix")
    is_export = _EXPORT_KEYS.issubset(arrays)
    edge_key = next(
        (key for key in arrays if key.lower() in _EDGE_KEYS and _has_edge_shape(arrays[key])), None
    )
    graph = (
        _pop_edges(arrays, edge_key, location, options)
        if edge_key
        else _pop_matrix(arrays, location, options)
    )
    _pop_settings(graph, arrays, location)
    if is_export:
        graph.default_options = GraphOptions(duplicates="sum" if edge_key else None)
        arrays = {key: array for key, array in arrays.items() if key not in _EXPORT_RESULT_KEYS}
    _pop_scalar_weight(graph, arrays)

    field_key = _find_field_key(arrays, graph.spin_count, location, options)
    if field_key:
        graph.fields = np.resize(_to_vector(arrays[field_key]), graph.spin_count)  # repeats a scalar
    graph.notes += describe_unused("arrays", arrays, field_key)
    return graph


def _load_arrays(data: bytes, location: str) -> _Arrays:
    if data.startswith(NPY_MAGIC):
        array = parse_npy(data, location)
        is_edge_array = _has_edge_shape(array) and not _is_square(array)
        return {"edges" if is_edge_array else "weights": array}
    if data.startswith(MAT_MAGIC):
        return dict(read_mat(data, location, keep_sparse=True))
    members = read_npz(data, location)  # which validates every size before SciPy reads the file
    if not _REQUIRED_SPARSE_KEYS.issubset(members):
        return dict(members)

    from scipy import sparse

    with wrap_parse_errors(location, "a SciPy sparse matrix"):
        check_spin_count(int(members["shape"].max()), location)
        matrix = sparse.load_npz(io.BytesIO(data))
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)  # the conversion does not validate the indices
        other_arrays = {key: array for key, array in members.items() if key not in _SPARSE_KEYS}
        return {**other_arrays, "weights": sparse.coo_array(matrix)}


def _has_edge_shape(array: _Array) -> bool:
    """Return whether each row can be two endpoints and an optional weight."""
    return array.ndim == 2 and array.shape[1] in (2, 3)


def _is_square(array: _Array) -> bool:
    return array.ndim == 2 and array.shape[0] == array.shape[1]


def _is_vector(array: _Array, length: int) -> bool:
    return is_numeric(array) and array.shape in ((length,), (length, 1), (1, length))


def _is_scalar(array: _Array) -> bool:
    return is_numeric(array) and math.prod(array.shape) == 1


def _to_vector(array: _Array) -> NDArray[np.float64]:
    dense_array = array if isinstance(array, np.ndarray) else array.toarray()
    return dense_array.ravel().astype(np.float64)


def _add_struct_fields(known_names: tuple[str, ...], keys: list[str]) -> tuple[str, ...]:
    """Extend `known_names` with the MATLAB struct fields among `keys`, such as model.J, that end in one of them."""
    struct_fields = [key.lower() for key in keys if key.rpartition(".")[2].lower() in known_names]
    return (*known_names, *struct_fields)


def _pop_matrix(arrays: _Arrays, location: str, options: GraphOptions) -> GraphData:
    square_keys = [key for key, array in arrays.items() if is_numeric(array) and _is_square(array)]
    # MATLAB stores every scalar as a 1 x 1 matrix.
    candidates = [key for key in square_keys if arrays[key].shape[0] > 1 or key == "weights"]
    matrix_key = None
    if candidates:
        known_names = _add_struct_fields((*WEIGHT_NAMES, "q"), candidates)
        matrix_key = select_by_name("weights", options, candidates, known_names, location, accept_single=True)
    if not matrix_key:
        contents = ", ".join(
            f"{key} ({format_shape(arrays[key].shape)})" for key in list(arrays)[:MAX_LISTED_NAMES]
        )
        raise NotAGraphError(
            f"{location}: expected a square matrix, or an array called edges with one bond per row, "
            f"but found {contents}"
        )
    if matrix_key == "Q" and not options.format and not options.diagonal:
        raise AmbiguousGraphError(
            f"{location}: the matrix is named Q",
            [QUBO_INTERPRETATION, Interpretation("the weights of an Ising model", {"format": "matrix"})],
        )

    matrix = arrays.pop(matrix_key)
    if isinstance(matrix, np.ndarray):
        check_matrix_side(len(matrix), location)
        graph = convert_dense_matrix(matrix)
    else:
        graph = convert_sparse_matrix(matrix, location)
    if not np.isfinite(graph.weights).all():
        raise InputError(f"{location}: the weights hold NaN or infinity")
    return graph


def _pop_edges(arrays: _Arrays, edge_key: str, location: str, options: GraphOptions) -> GraphData:
    rows = arrays.pop(edge_key)
    if not isinstance(rows, np.ndarray) or not is_numeric(rows) or not np.isfinite(rows).all():
        raise InputError(f"{location}: {edge_key} must be a dense array of finite numbers")
    spin_count = None
    if "clamped" in arrays:  # an export has one flag per spin
        spin_count = len(arrays["clamped"].ravel())
        check_spin_count(spin_count, location)
    elif len(rows) == 0:
        raise InputError(f"{location}: {edge_key} is empty")

    indices = rows[:, :2]
    weights = _pop_weights(arrays, rows, location, options)
    if spin_count is None:
        field_sizes = (array.size for key, array in arrays.items() if key.lower() in FIELD_NAMES)
        spin_count = next((size for size in field_sizes if size > 1), None)
    if spin_count and not options.index_base and indices.max(initial=0) < spin_count:
        options = replace(options, index_base="0")

    def locate_row(row: int) -> str:
        return f"{location}, {edge_key}[{row}]"

    return build_indexed_graph("edge-list", indices, weights, options, locate_row, spin_count)


def _pop_weights(
    arrays: _Arrays, edge_rows: np.ndarray, location: str, options: GraphOptions
) -> NDArray[np.float64]:
    """Return the third column of `edge_rows`, or else the array with one weight per edge, or else ones."""
    edge_count, column_count = edge_rows.shape
    if column_count == 3:
        return edge_rows[:, 2].astype(np.float64)
    candidates = [
        key
        for key, array in arrays.items()
        if _is_vector(array, edge_count) and key.lower() not in FIELD_NAMES
    ]
    weight_key = select_by_name("weights", options, candidates, WEIGHT_NAMES, location)
    return _to_vector(arrays.pop(weight_key)) if weight_key else np.ones(edge_count)


def _pop_scalar_weight(graph: GraphData, arrays: _Arrays) -> None:
    """Use a scalar such as J as the weight of every edge, if the graph is unweighted."""
    keys = [key for key, array in arrays.items() if key.lower() in WEIGHT_NAMES and _is_scalar(array)]
    if len(keys) == 1 and (graph.weights == 1).all():
        [key] = keys
        graph.weights = graph.weights * _to_vector(arrays.pop(key))
        graph.notes.append(f"every weight is the value of {key!r}")


def _pop_settings(graph: GraphData, arrays: _Arrays, location: str) -> None:
    """Apply the arrays that an export has besides the weights and the fields."""
    with wrap_parse_errors(location, "an exported model"):
        if "temperature" in arrays and arrays["temperature"].size == 1:
            graph.temperature = float(arrays.pop("temperature").item())
        if "values" in arrays and arrays["values"].tolist() in ([0, 1], [-1, 1]):
            low_value = arrays.pop("values")[0]
            graph.vartype = Vartype.BINARY if low_value == 0 else Vartype.SPIN
        if "clamped" in arrays and "state" in arrays:
            clamped_indices = np.flatnonzero(arrays.pop("clamped"))
            clamped_values = arrays.pop("state").ravel()[clamped_indices]
            graph.clamps = dict(zip(clamped_indices.tolist(), clamped_values.tolist(), strict=True))
        graph.max_cut = bool(arrays.pop("max_cut", False))
        graph.maximize = bool(arrays.pop("maximize", False))
        if "patterns" in arrays:
            arrays.pop("names", None)  # in a Hopfield network's export, these name the patterns
        for key in ("atom_names", "names"):
            if key in arrays and arrays[key].dtype.kind == "U" and arrays[key].size == graph.spin_count:
                graph.names = tuple(arrays.pop(key).ravel().tolist())


def _find_field_key(arrays: _Arrays, spin_count: int, location: str, options: GraphOptions) -> str | None:
    """Return the key of the vector of fields, or of a scalar field that applies to every spin."""
    candidates = [
        key
        for key, array in arrays.items()
        if _is_vector(array, spin_count) or (_is_scalar(array) and key == options.fields)
    ]
    field_key = select_by_name(
        "fields", options, candidates, _add_struct_fields(FIELD_NAMES, candidates), location
    )
    if field_key or options.fields:
        return field_key
    field_key = next((key for key in arrays if key.lower() in UNAMBIGUOUS_FIELD_NAMES), None)
    if field_key and not _is_scalar(arrays[field_key]):
        shape = format_shape(arrays[field_key].shape)
        raise InputError(f"{location}: {field_key} holds {shape} values, for {spin_count:,} atoms")
    return field_key
