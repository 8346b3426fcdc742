"""The Necker cube network: 16 binary units, each a hypothesis about the depth of one corner of a line drawing.

The drawing consists of two squares. Corner i is on the right of its square if bit 0 of i is set, at the bottom if
bit 1 is, and on the upper right square if bit 2 is. Unit i is the hypothesis that corner i belongs to a cube seen
from above, whose near face is the lower left square. Unit 8 + i is the same for a cube seen from below.
"""

from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from engine.core.vartype import Vartype
from engine.models.ising.annealing import AnnealingSchedule
from engine.models.ising.layouts import GraphLayout
from engine.models.ising.model import SpinNetwork

CORNER_COUNT = 8
UNIT_COUNT = 2 * CORNER_COUNT
_RIGHT_BIT = 1
_BOTTOM_BIT = 2
_UPPER_SQUARE_BIT = 4
_UPPER_SQUARE_OFFSET = (0.42, -0.34)  # in side lengths, with y pointing down
_SECOND_CUBE_OFFSET = (2.15, 0.16)  # the same, from units 0-7 to units 8-15 in the network's layout

CUBE_EDGES = [
    (corner, corner | bit)
    for corner in range(CORNER_COUNT)
    for bit in (_RIGHT_BIT, _BOTTOM_BIT, _UPPER_SQUARE_BIT)
    if not corner & bit
]
_SQUARE = np.array([(0.0, 0.0), (1.0, 0.0), (0.0, 1.0), (1.0, 1.0)])
CORNER_POSITIONS = np.concatenate([_SQUARE, _SQUARE + _UPPER_SQUARE_OFFSET])
NEARNESS_FROM_ABOVE = np.repeat([1, -1], CORNER_COUNT // 2)  # 1 for the near corners, and -1 for the far ones

DEFAULT_EXCITATION = 1.0
DEFAULT_INHIBITION = -1.5
DEFAULT_BIAS = 0.5

REVERSAL_TEMPERATURE = 1.0  # the percept reverses about once in 100 sweeps
QUENCH_SCHEDULE = AnnealingSchedule(knots=(20.0, 0.02), sweep_count=2)
SLOW_COOLING_SCHEDULE = AnnealingSchedule(knots=(3.0, 1.2, 0.8, 0.5, 0.02), sweep_count=300)

DOMINANCE_THRESHOLD = 6  # the smallest |dominance| at which a state counts as one of the two cubes
_TIE_TOLERANCE = 1e-9


class Percept(StrEnum):
    FROM_ABOVE = "from above"
    FROM_BELOW = "from below"
    IMPOSSIBLE = "impossible"  # a local minimum with parts of both cubes
    UNDECIDED = "undecided"


def create_necker_network(
    excitation: float = DEFAULT_EXCITATION,
    inhibition: float = DEFAULT_INHIBITION,
    bias: float = DEFAULT_BIAS,
) -> SpinNetwork:
    """Build the network. The excitatory bonds come first, and the inhibitory bonds last.

    Args:
        excitation: The weight between adjacent corners of the same cube.
        inhibition: The weight between hypotheses of different cubes that claim the same corner of the drawing, or
            the same corner of the solid.
        bias: The uniform field.
    """
    excitatory_edges = [(i + offset, j + offset) for offset in (0, CORNER_COUNT) for i, j in CUBE_EDGES]
    inhibitory_edges = [
        (corner, CORNER_COUNT + competitor)
        for corner in range(CORNER_COUNT)
        for competitor in (corner, corner ^ _UPPER_SQUARE_BIT)
    ]
    layout = GraphLayout(
        np.array(excitatory_edges + inhibitory_edges, np.int32),
        np.concatenate([CORNER_POSITIONS, CORNER_POSITIONS + _SECOND_CUBE_OFFSET]),
        tuple(_format_unit_name(unit) for unit in range(UNIT_COUNT)),
    )
    weights = np.array(
        [excitation] * len(excitatory_edges) + [inhibition] * len(inhibitory_edges), np.float64
    )
    network = SpinNetwork.from_weights(layout, weights, Vartype.BINARY)
    network.uniform_field = bias
    return network


def _format_unit_name(unit: int) -> str:
    corner = unit % CORNER_COUNT
    is_from_above = unit < CORNER_COUNT
    is_near_from_above = NEARNESS_FROM_ABOVE[corner] > 0
    depth = "near" if is_near_from_above == is_from_above else "far"
    vertical = "lower" if corner & _BOTTOM_BIT else "upper"
    horizontal = "right" if corner & _RIGHT_BIT else "left"
    percept = Percept.FROM_ABOVE if is_from_above else Percept.FROM_BELOW
    return f"{depth} {vertical} {horizontal}, {percept}"


def split_cubes[Scalar: np.generic](values: NDArray[Scalar]) -> tuple[NDArray[Scalar], NDArray[Scalar]]:
    """Split the last axis into the units of the cube from above and of the cube from below, dropping any others."""
    return values[..., :CORNER_COUNT], values[..., CORNER_COUNT:UNIT_COUNT]


def compute_dominance(states: NDArray[np.int8]) -> NDArray[np.int64]:
    """Return the number of active units in the cube from above, minus that in the cube from below.

    Args:
        states: Shape (..., spin_count).
    """
    from_above, from_below = split_cubes(states > 0)
    return from_above.sum(axis=-1) - from_below.sum(axis=-1)


def compute_corner_nearness(state: NDArray[np.int8]) -> NDArray[np.int64]:
    """Return 1 for each corner that is near, -1 if it is far, and 0 if both or neither of its units are on."""
    from_above, from_below = split_cubes((state > 0).astype(np.int64))
    return (from_above - from_below) * NEARNESS_FROM_ABOVE


def classify_percept(network: SpinNetwork) -> Percept:
    dominance = int(compute_dominance(network.state))
    if abs(dominance) >= DOMINANCE_THRESHOLD:
        return Percept.FROM_ABOVE if dominance > 0 else Percept.FROM_BELOW
    from_above, from_below = split_cubes(network.state > 0)
    if from_above.any() and from_below.any() and _is_local_minimum(network):
        return Percept.IMPOSSIBLE
    return Percept.UNDECIDED


def _is_local_minimum(network: SpinNetwork) -> bool:
    """Return whether no flip of a free unit lowers the energy."""
    _, edges = network.layout.list_bonds()
    terms = network.weights[:, None] * network.state[edges[:, ::-1]]  # each bond's field on its two ends
    local_fields = np.bincount(edges.ravel(), terms.ravel(), minlength=network.spin_count)
    total_fields = local_fields + network.fields + network.uniform_field
    alignments = total_fields * np.where(network.state > 0, 1, -1)
    return bool((alignments[~network.clamped] >= -_TIE_TOLERANCE).all())
