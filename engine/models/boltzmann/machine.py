"""Construction of the spin network of a Boltzmann machine."""

from dataclasses import replace
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError
from engine.core.vartype import Vartype
from engine.models.ising.layouts import GraphLayout, LatticeLayout, compute_ring_positions
from engine.models.ising.model import SpinNetwork

MAX_UNIT_COUNT = 128


class Connectivity(StrEnum):
    ALL = "all"
    RESTRICTED = "restricted"  # only between visible and hidden units
    ENCODER = "encoder"  # the same, and also within each half of the visible units

    def list_edges(self, visible_count: int, hidden_count: int) -> NDArray[np.int32]:
        """Return the connected pairs (i, j) with i < j, in lexicographic order. Shape (bond_count, 2)."""
        first, second = np.triu_indices(visible_count + hidden_count, 1)
        all_edges = np.stack([first, second], axis=1, dtype=np.int32)
        if self is Connectivity.ALL:
            return all_edges
        is_connected = (first < visible_count) & (second >= visible_count)
        if self is Connectivity.ENCODER:
            half_size = visible_count // 2
            is_same_half = (first < half_size) == (second < half_size)
            is_connected |= (second < visible_count) & is_same_half
        return all_edges[is_connected]


def detect_connectivity(network: SpinNetwork, visible_count: int) -> Connectivity | None:
    """Return the connectivity whose edges equal the network's, or None for a custom graph."""
    _, edges = network.layout.list_bonds()
    hidden_count = network.spin_count - visible_count
    for connectivity in Connectivity:
        if np.array_equal(connectivity.list_edges(visible_count, hidden_count), edges):
            return connectivity
    return None


def check_unit_count(unit_count: int) -> None:
    if unit_count > MAX_UNIT_COUNT:
        raise InputError(f"A Boltzmann machine can have up to {MAX_UNIT_COUNT} atoms, not {unit_count:,}.")


def create_machine(
    visible_count: int, hidden_count: int, connectivity: Connectivity, vartype: Vartype
) -> SpinNetwork:
    """Return an untrained machine, laid out on a ring."""
    check_unit_count(visible_count + hidden_count)
    visible_names = [f"v{index + 1}" for index in range(visible_count)]
    hidden_names = [f"h{index + 1}" for index in range(hidden_count)]
    layout = GraphLayout(
        connectivity.list_edges(visible_count, hidden_count),
        _compute_unit_positions(visible_count, hidden_count),
        (*visible_names, *hidden_names),
    )
    return create_untrained_network(layout, vartype)


def create_untrained_network(layout: LatticeLayout | GraphLayout, vartype: Vartype) -> SpinNetwork:
    """Return a network whose weights and biases are zero, and whose units are all off."""
    network = SpinNetwork.from_weights(layout, np.zeros(layout.weight_count), vartype)
    network.state[:] = vartype.low_value
    return network


def copy_network(network: SpinNetwork) -> SpinNetwork:
    """Return a copy that shares only the layout, which is immutable."""
    return replace(
        network,
        weights=network.weights.copy(),
        fields=network.fields.copy(),
        state=network.state.copy(),
        clamped=network.clamped.copy(),
    )


def clamp_leading_units(network: SpinNetwork, is_on: NDArray[np.bool_]) -> SpinNetwork:
    """Return a network in which only the first `len(is_on)` units are clamped. It shares the weights and biases."""
    state = network.state.copy()
    state[: len(is_on)] = network.vartype.to_values(is_on)
    return replace(network, state=state, clamped=np.arange(network.spin_count) < len(is_on))


def compute_weight_rms(network: SpinNetwork) -> float:
    """Return the root mean square of the weights, or 0 if there are none."""
    return float(np.sqrt(network.weights @ network.weights / max(len(network.weights), 1)))


def _compute_unit_positions(visible_count: int, hidden_count: int) -> NDArray[np.float64]:
    """Center the visible units on the top of a ring and the hidden units on its bottom, both from left to right."""
    gap_count = 2 if hidden_count else 0  # an empty position on each side separates the two groups
    ring = compute_ring_positions(visible_count + hidden_count + gap_count)
    angle = np.pi * (visible_count - 1) / len(ring)
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    ring = ring @ rotation
    hidden_positions = ring[visible_count + 1 : visible_count + 1 + hidden_count]
    return np.concatenate([ring[:visible_count], hidden_positions[::-1]])
