"""Export of an Ising model or an RBM as an edge list that `read_graph` loads as the same model."""

from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from engine.core.atomic import check_output_file, open_atomic
from engine.core.errors import InputError
from engine.core.vartype import Vartype
from engine.io.graphs.comments import format_settings
from engine.io.limits import MAX_GRAPH_SPINS, MAX_LINES

EDGE_LIST_SUFFIXES = (".csv", ".txt")

_HEADINGS = ("source", "target", "weight")
_CHUNK_ROWS = 50_000


def write_edge_list(path: Path, arrays: Mapping[str, Any]) -> str:
    """Write a row `i, j, w_ij` for each edge, a row `i, i, h_i` for each field, and the settings as comments.

    Args:
        path: A `.csv` file is comma-separated, and a `.txt` file space-separated.
        arrays: The result of a simulation's `export_arrays`.

    Returns:
        A warning if the file is too large for `read_graph`, and otherwise an empty string.

    Raises:
        InputError: If the model cannot be represented as an edge list.
    """
    check_output_file(path, EDGE_LIST_SUFFIXES)
    edges, weights, fields = _get_energy_terms(arrays)
    field_indices = np.flatnonzero(fields)
    if len(edges) == 0 and len(field_indices) == 0:
        field_indices = np.array([0])  # the reader requires at least one row
    separator = "," if path.suffix.lower() == ".csv" else " "
    header_lines = [separator.join(_HEADINGS) + "\n", *format_settings(_get_settings(arrays, edges, fields))]
    with open_atomic(path) as stream:
        stream.write("".join(header_lines).encode())
        _write_rows(stream, edges, weights, separator)
        _write_rows(stream, np.column_stack([field_indices, field_indices]), fields[field_indices], separator)
    line_count = len(header_lines) + len(edges) + len(field_indices)
    if len(fields) > MAX_GRAPH_SPINS or line_count > MAX_LINES:
        return (
            f"Spindream opens edge lists of up to {MAX_GRAPH_SPINS:,} atoms and {MAX_LINES:,} lines, and this one "
            "is larger. To open the model again, export its arrays (.npz)."
        )
    return ""


def _write_rows(
    stream: IO[bytes], index_pairs: NDArray[np.integer], values: NDArray[np.floating], separator: str
) -> None:
    row_format = separator.join(["%d", "%d", "%r\n"])
    for start in range(0, len(index_pairs), _CHUNK_ROWS):
        chunk = slice(start, start + _CHUNK_ROWS)
        sources, targets = index_pairs[chunk].T.tolist()
        rows = zip(sources, targets, values[chunk].tolist(), strict=True)
        stream.write("".join([row_format % row for row in rows]).encode())


def _get_energy_terms(
    arrays: Mapping[str, Any],
) -> tuple[NDArray[np.integer], NDArray[np.floating], NDArray[np.floating]]:
    """Return the edges (edge_count, 2), their weights (edge_count,) and the fields (spin_count,)."""
    weights = np.asarray(arrays.get("weights", ()))
    if "bonds" in arrays:
        return arrays["bonds"], weights, arrays["fields"]
    if _is_rbm(arrays):
        if "noise" in arrays:
            raise InputError("An edge list cannot hold an RBM's Gaussian atoms. Export its arrays instead.")
        # The hidden units are numbered after the visible ones.
        visible_count = len(weights)
        edges = np.indices(weights.shape).reshape(2, -1).T + np.array([0, visible_count])
        return edges, weights.ravel(), np.concatenate([arrays["visible_bias"], arrays["hidden_bias"]])
    if "fields" in arrays:  # `weights` is a dense symmetric matrix
        is_edge = np.triu(weights, 1) != 0
        return np.argwhere(is_edge), weights[is_edge], arrays["fields"]
    raise InputError("This scene has no list of bonds between atoms. Export its arrays instead.")


def _get_settings(
    arrays: Mapping[str, Any], edges: NDArray[np.integer], fields: NDArray[np.floating]
) -> dict[str, list[object]]:
    """Return the settings to write as comments, which are none if the edges alone define the model."""
    settings: dict[str, list[object]] = {}
    temperature = float(arrays.get("temperature", 1))
    if temperature != 1:
        settings["temperature"] = [temperature]
    if _is_rbm(arrays) or arrays.get("values", [-1, 1])[0] == 0:
        settings["values"] = [Vartype.BINARY]
    for flag in ("max_cut", "maximize"):
        if arrays.get(flag):
            settings[flag] = ["true"]
    clamped_indices = np.flatnonzero(arrays.get("clamped", False))
    if len(clamped_indices):
        state = arrays["state"].ravel()
        settings["clamps"] = [f"{index}:{state[index]}" for index in clamped_indices]
    if "atom_names" in arrays:
        settings["names"] = [f"{index}:{name}" for index, name in enumerate(arrays["atom_names"]) if name]
    if settings or fields.any() or len(edges) > MAX_LINES or not _is_plain_edge_list(edges, len(fields)):
        return {"atoms": [len(fields)], **settings}
    return {}


def _is_rbm(arrays: Mapping[str, Any]) -> bool:
    return "hidden_bias" in arrays


def _is_plain_edge_list(edges: NDArray[np.integer], spin_count: int) -> bool:
    """Return whether the graph has neither isolated spins nor parallel edges."""
    degrees = np.bincount(edges.ravel(), minlength=spin_count)
    if not degrees.all():
        return False
    pair_keys = np.sort(edges.min(axis=1).astype(np.int64) * spin_count + edges.max(axis=1))
    return bool(np.diff(pair_keys).all())
