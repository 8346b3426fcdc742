"""Reading of the separate file that `--fields` names: one value per spin, by position or beside the spin's label."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError
from engine.io.arrays import NPY_MAGIC, is_numeric, parse_npy
from engine.io.delimited import Table, find_numeric_table, split_table
from engine.io.file_reader import decode_lines, read_bytes
from engine.io.graphs.comments import strip_comments
from engine.io.graphs.graph_data import GraphData


def read_fields(path: Path, graph: GraphData) -> NDArray[np.float64]:
    """Return the fields for `graph`, of shape (spin_count,), from a `.npy` file or a text table."""
    location = str(path)
    data = read_bytes(path)
    if data.startswith(NPY_MAGIC):
        fields = parse_npy(data, location)
    else:
        lines = strip_comments(decode_lines(data, location))
        table = split_table(lines, location)
        has_row_per_spin = len(table) >= graph.spin_count > 1
        if has_row_per_spin and len(table.get_cells(-1)) == 2:
            return _read_labeled_fields(table, graph)
        fields = find_numeric_table(lines, location).parse_numbers(np.float64)
    is_vector = fields.size in fields.shape
    if not is_numeric(fields) or not is_vector or fields.size != graph.spin_count:
        raise InputError(
            f"{location}: expected one row or column of {graph.spin_count:,} fields, not {fields.size:,} values"
        )
    return fields.ravel().astype(np.float64)


def _read_labeled_fields(table: Table, graph: GraphData) -> NDArray[np.float64]:
    """Read one row `label, field` per spin, in any order, below an optional header."""
    header_row_count = len(table) - graph.spin_count
    if header_row_count > 1:
        raise InputError(f"{table.name}: has {len(table):,} rows, for {graph.spin_count:,} atoms")
    table = table.drop_rows(header_row_count, [])
    fields = table.parse_numbers(np.float64, text_columns=[0])[:, -1]
    rows_by_label = {label: row for row, label in enumerate(table.get_column(0))}
    index_base = graph.index_base or 0
    labels = graph.names or [str(index_base + index) for index in range(graph.spin_count)]
    if missing_labels := [label for label in labels if label not in rows_by_label]:
        raise InputError(f"{table.name}: has no row for atom {missing_labels[0][:30]!r}")
    return fields[[rows_by_label[label] for label in labels]]
