"""The contents of a graph file."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError
from engine.core.vartype import Vartype
from engine.io.graphs.options import FormatName, GraphOptions
from engine.io.limits import MAX_GRAPH_SPINS


@dataclass(eq=False)
class GraphData:
    """An Ising model as a list of edges.

    A parser stores the file's own entries, which may include diagonal entries and repeated pairs. After
    `apply_format`, each pair has one edge, and the energy is E(s) = -sum_ij weights_ij s_i s_j - sum_i fields_i s_i.

    Attributes:
        format: The format, which determines the signs and scales of the file's numbers.
        spin_count: The number of spins.
        edges: The 0-based spin indices of each edge, of shape (edge_count, 2).
        weights: Shape (edge_count,).
        is_matrix: Whether the file is a matrix, in which an absent entry is a weight of 0.
        is_symmetric: Whether each edge represents two equal entries of a matrix.
        index_base: The file's number for spin 0, or None unless it numbers the spins consecutively.
        names: One name per spin, or empty.
        fields: Shape (spin_count,). Never None after `apply_format`.
        vartype: The values of a spin. Never None after `apply_format`.
        temperature: The temperature of an exported model.
        clamps: The value of each clamped spin, by spin index.
        max_cut: Whether the model is a Max-Cut problem.
        maximize: Whether the file's objective is the negative of the energy.
        line_numbers: The line of each edge, or empty if the file has no lines.
        notes: Messages to the user about what was merged, assumed or ignored.
        default_options: The options that the file itself implies. The user's options override them.
    """

    format: FormatName
    spin_count: int
    edges: NDArray[np.int32]
    weights: NDArray[np.float64]
    is_matrix: bool = False
    is_symmetric: bool = False
    index_base: int | None = None
    names: tuple[str, ...] = ()
    fields: NDArray[np.float64] | None = None
    vartype: Vartype | None = None
    temperature: float = 1.0
    clamps: dict[int, int] = field(default_factory=dict)
    max_cut: bool = False
    maximize: bool = False
    line_numbers: Sequence[int] = ()
    notes: list[str] = field(default_factory=list)
    default_options: GraphOptions = field(default_factory=GraphOptions)

    def get_spin_label(self, index: int) -> str:
        """Return the name or number that the file uses for a spin, for error messages."""
        if self.names:
            return repr(self.names[index][:30])
        return str(index + (self.index_base or 0))


def check_spin_count(spin_count: int, location: str) -> None:
    if not 1 <= spin_count <= MAX_GRAPH_SPINS:
        raise InputError(f"{location}: {spin_count:,} atoms; a graph file has from 1 to {MAX_GRAPH_SPINS:,}")
