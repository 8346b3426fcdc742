"""Wolff and Swendsen-Wang cluster moves, with support for negative weights, fields, clamps and 0/1 units.

A satisfied bond is activated with probability 1 - exp(-2 beta |w|), and active bonds connect spins into clusters.
All bonds are drawn first, in vectors, so that growing a cluster has no unpredictable branch on a random number.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.kernels.jit import compile_helper, compile_inline
from engine.kernels.rng import compute_up_probability, derive_key, draw_uniform, draw_uniform_scalar
from engine.kernels.simd import broadcast, get_lane_indices, load, select, store, sum_lanes
from engine.kernels.vector_math import exp

LANES = 32


class ClusterData(NamedTuple):
    """A network in terms of ±1 spins, and the scratch space of its cluster moves.

    Swendsen-Wang lists each bond once. Wolff lists it at both ends, in compressed sparse row (CSR) order.
    The weights and the scratch arrays that vectors read are padded to multiples of LANES.

    Attributes:
        is_swendsen_wang: Whether every cluster may flip, rather than the single cluster of a Wolff move.
        low_value: The value of a spin that is down in the state array: -1 or 0.
        offsets: Wolff only. The bonds of spin i are `offsets[i] : offsets[i + 1]`.
        bond_sources: Swendsen-Wang only. The first spin of each bond.
        bond_targets: The other spin of each bond.
        bond_probabilities: The activation probability of each satisfied bond, at `cached_beta[0]`.
        active_bond_signs: The sign of the weight if the bond is active whenever it is satisfied, and otherwise 0.
        cached_beta: Shape (1,). NaN invalidates `bond_probabilities`.
        spins: Scratch space for the state as ±1.
        members: Scratch space for one index per spin, and one more.
        active_bonds: Swendsen-Wang only. Scratch space for one index per bond, and one more.
        flip_energies: Swendsen-Wang only. The change in field energy if the cluster rooted at each spin flips.
        flipped: 1 for the spins that the last move flipped.
    """

    is_swendsen_wang: bool
    low_value: int
    has_fields_or_clamps: bool
    offsets: NDArray[np.uint64]
    bond_sources: NDArray[np.uint32]
    bond_targets: NDArray[np.uint32]
    weights: NDArray[np.float32]
    bond_probabilities: NDArray[np.float32]
    active_bond_signs: NDArray[np.int8]
    cached_beta: NDArray[np.float64]
    fields: NDArray[np.float64]
    clamped: NDArray[np.bool_]
    spins: NDArray[np.int8]
    members: NDArray[np.uint32]
    active_bonds: NDArray[np.uint32]
    flip_energies: NDArray[np.float32]
    flipped: NDArray[np.int8]


@compile_inline
def _activate_bonds(clusters: ClusterData, beta: float, key: int) -> None:
    is_stale = clusters.cached_beta[0] != beta
    clusters.cached_beta[0] = beta
    for bond in range(0, len(clusters.weights), LANES):
        weights = load(clusters.weights, bond, LANES)
        if is_stale:
            negated_magnitudes = select(weights < 0, weights, 0.0 - weights)
            store(clusters.bond_probabilities, bond, 1.0 - exp(negated_magnitudes * (2 * beta)))
        draws = draw_uniform(key, get_lane_indices(LANES) + bond)
        is_active = draws < load(clusters.bond_probabilities, bond, LANES)
        signs = select(weights < 0, np.int8(-1), np.int8(1))
        store(clusters.active_bond_signs, bond, select(is_active, signs, 0))


@compile_inline
def _compute_flip_energy(clusters: ClusterData, spin_index: int, spin: int, uniform_field: float) -> float:
    """Return the change in field energy if this spin flips, which is infinite for a clamped spin."""
    if clusters.clamped[spin_index]:
        return np.inf
    return 2 * spin * (uniform_field + clusters.fields[spin_index])


@compile_helper
def _propose_wolff_flip(
    clusters: ClusterData, state: NDArray[np.int8], uniform_field: float, beta: float, key: int
) -> None:
    """Grow one cluster by breadth-first search, and mark it in `clusters.flipped` if its flip is accepted."""
    spins = clusters.spins
    members = clusters.members
    one = np.uint64(1)  # Numba makes a float of uint64 + int64
    members[0] = derive_key(key, 1) % len(state)
    spins[members[0]] = 0  # members have spin 0, so that no bond adds them again
    cluster_size = one
    visited_count = np.uint64(0)
    flip_energy = 0.0
    while visited_count < cluster_size:
        spin_index = members[visited_count]
        visited_count = visited_count + one
        spin = np.int8(2 * (state[spin_index] > 0) - 1)
        for bond in range(clusters.offsets[spin_index], clusters.offsets[spin_index + one]):
            # Branch-free: the neighbor is always written, and only counted and zeroed if it joins.
            neighbor = clusters.bond_targets[bond]
            joins = clusters.active_bond_signs[bond] * spins[neighbor] == spin
            members[cluster_size] = neighbor
            spins[neighbor] &= joins - 1
            cluster_size += np.uint64(joins)
        if clusters.has_fields_or_clamps:
            flip_energy += _compute_flip_energy(clusters, spin_index, spin, uniform_field)
        else:
            flip_energy += 2 * spin * uniform_field

    # A Metropolis test, in which "up" stands for "flipped".
    log_odds = broadcast(np.float32(-beta * flip_energy), 1)
    all_false = get_lane_indices(1) > 0
    flip_probability = sum_lanes(compute_up_probability(log_odds, all_false, True))
    if draw_uniform_scalar(derive_key(key, 0), 0) < flip_probability:
        for spin_index in members[:cluster_size]:
            clusters.flipped[spin_index] = 1


@compile_inline
def _find_root(parents: NDArray[np.uint32], spin_index: int) -> int:
    """Find a spin's root in a union-find forest, with path halving."""
    root = parents[
        parents[parents[spin_index]]
    ]  # three unconditional steps cost less than a mispredicted branch
    while parents[root] != root:
        grandparent = parents[parents[root]]
        parents[root] = grandparent
        root = grandparent
    return root


@compile_helper
def _propose_swendsen_wang_flips(
    clusters: ClusterData, state: NDArray[np.int8], uniform_field: float, beta: float, key: int
) -> None:
    """Find all clusters by union-find, and mark those that a Gibbs draw flips in `clusters.flipped`."""
    spins = clusters.spins
    parents = clusters.members
    flip_energies = clusters.flip_energies
    flipped = clusters.flipped
    spin_count = np.uint64(len(state))

    active_count = np.uint64(0)
    for bond in range(np.uint64(len(clusters.bond_sources))):
        clusters.active_bonds[active_count] = bond
        required_spin = clusters.active_bond_signs[bond] * spins[clusters.bond_sources[bond]]
        active_count += np.uint64(required_spin == spins[clusters.bond_targets[bond]])

    for spin_index in range(spin_count):
        parents[spin_index] = spin_index
        flip_energies[spin_index] = 0
    for bond in clusters.active_bonds[:active_count]:
        source = clusters.bond_sources[bond]
        target = clusters.bond_targets[bond]
        source_root = _find_root(parents, source)
        target_root = _find_root(parents, target)
        root = min(source_root, target_root)
        parents[max(source_root, target_root)] = root
        parents[source] = root
        parents[target] = root
    for spin_index in range(spin_count):  # a parent has a lower index, so it already points to its root
        parents[spin_index] = parents[parents[spin_index]]

    if clusters.has_fields_or_clamps or uniform_field:
        for spin_index in range(spin_count):
            flip_energies[parents[spin_index]] += _compute_flip_energy(
                clusters, spin_index, spins[spin_index], uniform_field
            )
    for offset in range(0, len(flipped), LANES):
        log_odds = load(flip_energies, offset, LANES) * -beta
        draws = draw_uniform(derive_key(key, 0), get_lane_indices(LANES) + offset)
        flips = draws < compute_up_probability(log_odds, log_odds > 0, False)
        store(flipped, offset, select(flips, np.int8(1), np.int8(0)))
    for spin_index in range(spin_count):
        flipped[spin_index] = flipped[parents[spin_index]]


@compile_helper
def move_clusters(
    clusters: ClusterData, state: NDArray[np.int8], uniform_field: float, beta: float, key: int
) -> None:
    """Apply one cluster move to `state`.

    The number of proposed flips must not depend on the clusters' sizes, because that would bias the samples.
    """
    spins = clusters.spins
    flipped = clusters.flipped
    value_sum = np.int8(1 + clusters.low_value)  # subtracting a value from this flips it
    for spin_index in range(np.uint64(len(state))):
        spins[spin_index] = 2 * (state[spin_index] > 0) - 1
        flipped[spin_index] = 0
    _activate_bonds(clusters, beta, derive_key(key, 2))
    spin_field = uniform_field * (1 - clusters.low_value) / 2  # the equivalent field on ±1 spins
    if clusters.is_swendsen_wang:
        _propose_swendsen_wang_flips(clusters, state, spin_field, beta, key)
    else:
        _propose_wolff_flip(clusters, state, spin_field, beta, key)
    for spin_index in range(np.uint64(len(state))):
        state[spin_index] = value_sum - state[spin_index] if flipped[spin_index] else state[spin_index]
