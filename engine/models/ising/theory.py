"""Thermodynamic observables, and their exact values for the models that have a solution."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from engine.core.numerics import enumerate_binary_states
from engine.models.ising.layouts import LatticeLayout, LatticeShape
from engine.models.ising.model import SpinNetwork

OBSERVABLE_NAMES = ("energy", "abs_magnetisation", "specific_heat", "susceptibility", "binder")
MOMENT_COUNT = 5
# For infinite lattices with weights of 1. The cubic lattice's value is a numerical estimate.
CRITICAL_TEMPERATURES = {
    LatticeShape.SQUARE: 2 / np.log(1 + np.sqrt(2)),
    LatticeShape.TRIANGULAR: 4 / np.log(3),
    LatticeShape.HONEYCOMB: 2 / np.log(2 + np.sqrt(3)),
    LatticeShape.CUBIC: 4.51152,
}
MAX_ENUMERATED_SPINS = 16

_MAX_TORUS_SPINS = 512**2
_FINITE_DIFFERENCE_STEP = 2e-4  # relative to 1 / T
_TINY = 1e-300  # replaces zero in a divisor or a logarithm
# Beyond these values of weight / T, rounding errors dominate the derivatives of ln Z.
_MIN_TORUS_COUPLING = -3
_MAX_TORUS_COUPLING = 50
_MIN_RING_COUPLING = -6

# Maps a temperature to the values of OBSERVABLE_NAMES, with NaN for those that are unknown.
type ExactSolution = Callable[[float], NDArray[np.float64]]


def compute_moments(
    energies: NDArray[np.float64], magnetizations: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Return e, e², |m|, m² and m⁴ along a new last axis, from the energy e and magnetization m per spin."""
    squares = magnetizations**2
    return np.stack([energies, energies**2, np.abs(magnetizations), squares, squares**2], axis=-1)


def compute_observables(
    mean_moments: NDArray[np.float64], spin_count: int, temperature: float
) -> NDArray[np.float64]:
    """Return the values of `OBSERVABLE_NAMES` per spin, along the last axis.

    With N spins, the specific heat is N (<e²> - <e>²) / T², the susceptibility is N (<m²> - <|m|>²) / T, and the
    Binder cumulant is 1 - <m⁴> / (3 <m²>²).

    Args:
        mean_moments: The means of `compute_moments`, shape (..., MOMENT_COUNT).
    """
    energy, energy_squared, abs_magnetization, second_moment, fourth_moment = np.moveaxis(mean_moments, -1, 0)
    specific_heat = spin_count * (energy_squared - energy**2) / temperature**2
    susceptibility = spin_count * (second_moment - abs_magnetization**2) / temperature
    binder = 1 - fourth_moment / (3 * np.maximum(second_moment**2, _TINY))
    return np.stack([energy, abs_magnetization, specific_heat, susceptibility, binder], axis=-1)


def get_uniform_weight(network: SpinNetwork) -> float | None:
    """Return the weight of a lattice whose weights are equal and nonzero, with no field or clamp; otherwise None."""
    weights = network.weights
    if not isinstance(network.layout, LatticeLayout) or not isinstance(weights, np.ndarray):
        return None
    if not weights[0] or (weights[:64] != weights[0]).any():  # usually avoids the full scans below
        return None
    if network.uniform_field or network.fields.any() or network.clamped.any():
        return None
    return float(weights[0]) if (weights == weights[0]).all() else None


def get_critical_temperature(network: SpinNetwork) -> float | None:
    """Return Tc of the infinite lattice with the network's shape and weight, if it is a ferromagnet that has one."""
    layout = network.layout
    if not isinstance(layout, LatticeLayout) or layout.shape not in CRITICAL_TEMPERATURES:
        return None
    weight = get_uniform_weight(network)
    if weight is None or weight < 0:
        return None
    return float(CRITICAL_TEMPERATURES[layout.shape] * weight)


def find_exact_solution(network: SpinNetwork) -> ExactSolution | None:
    """Return the exact observables at the network's own size, or None if no method applies.

    A small network is enumerated. A chain or a two-dimensional torus with a uniform weight has a closed form for
    ln Z, which gives only the energy and the specific heat.
    """
    if network.spin_count <= MAX_ENUMERATED_SPINS:
        return _solve_by_enumeration(network)
    layout = network.layout
    weight = get_uniform_weight(network)
    if weight is None or not isinstance(layout, LatticeLayout):
        return None
    if layout.shape is LatticeShape.CHAIN:
        return partial(_compute_observables_from_log_z, partial(_compute_chain_log_z, layout), weight)
    if layout.shape is LatticeShape.CUBIC or not layout.periodic or layout.spin_count > _MAX_TORUS_SPINS:
        return None
    if weight < 0 and layout.shape is not LatticeShape.TRIANGULAR:
        if layout.width % 2 or layout.height % 2:
            return None
        weight = -weight  # flipping one sublattice maps the antiferromagnet to the ferromagnet
    return partial(_compute_observables_from_log_z, partial(compute_torus_log_z, layout), weight)


def compute_spontaneous_magnetization(
    shape: LatticeShape, relative_temperatures: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Return m = (1 - k²)^(1/8) for an infinite two-dimensional ferromagnet (Yang; Potts; Naya), and 0 above Tc.

    Args:
        shape: Square, triangular or honeycomb.
        relative_temperatures: Values of T / Tc.
    """
    z = np.exp(-2 / (CRITICAL_TEMPERATURES[shape] * np.minimum(relative_temperatures, 1)))
    k_squared = {
        LatticeShape.SQUARE: (2 * z / (1 - z**2)) ** 4,
        LatticeShape.TRIANGULAR: 16 * z**6 / ((1 + 3 * z**2) * (1 - z**2) ** 3),
        LatticeShape.HONEYCOMB: 16 * z**3 * (1 + z**3) / ((1 - z) * (1 - z**2)) ** 3,
    }[shape]
    return np.where(relative_temperatures < 1, (1 - k_squared).clip(0) ** 0.125, 0)


def compute_torus_log_z(layout: LatticeLayout, coupling: float) -> float:
    """Return ln Z per spin of a periodic two-dimensional lattice, or NaN if the temperature is too low.

    Kaufman's formula sums four products, one for each choice of periodic or antiperiodic boundaries in the two
    directions. Each wave vector contributes (mass² + stiffness * sum over bond directions of (1 - cos k))^exponent.
    The mass changes sign at Tc, and so does the first product.

    Args:
        coupling: The weight divided by the temperature.
    """
    if not _MIN_TORUS_COUPLING < coupling < _MAX_TORUS_COUPLING:
        return np.nan
    exp_2k = np.exp(2 * coupling)
    sinh_2k = np.sinh(2 * coupling)
    cosh_2k = np.cosh(2 * coupling)
    mass, stiffness, exponent = {
        LatticeShape.SQUARE: (1 - sinh_2k, sinh_2k, 1 / 2),
        LatticeShape.TRIANGULAR: ((3 - exp_2k**2) / np.sqrt(4 * exp_2k), sinh_2k, 1 / 2),
        LatticeShape.HONEYCOMB: ((2 - cosh_2k) * np.sqrt((cosh_2k + 1) / 2), sinh_2k**2 / 2, 1 / 4),
    }[layout.shape]

    log_products = []
    for x_shift, y_shift in np.ndindex(2, 2):
        kx = np.pi * (2 * np.arange(layout.width) + x_shift) / layout.width
        ky = np.pi * (2 * np.arange(layout.height)[:, None] + y_shift) / layout.height
        if layout.shape is LatticeShape.HONEYCOMB:
            wave_numbers = [2 * kx, kx + ky, kx - ky]
        elif layout.shape is LatticeShape.TRIANGULAR:
            wave_numbers = [kx, ky, kx + ky]
        else:
            wave_numbers = [kx, ky]
        factors = mass**2 + stiffness * sum(1 - np.cos(wave_number) for wave_number in wave_numbers)
        log_products.append(exponent * np.log(np.maximum(factors, _TINY)).sum())
    max_log_product = max(log_products)
    scaled_sum = np.exp(np.array(log_products) - max_log_product) @ [-np.sign(mass), 1, 1, 1] / 2
    return float(np.log(2) + (max_log_product + np.log(scaled_sum)) / layout.spin_count)


def _compute_chain_log_z(layout: LatticeLayout, coupling: float) -> float:
    """Return ln Z per spin of an open chain or a ring, from the transfer matrix."""
    log_eigenvalue = np.logaddexp(coupling, -coupling)
    spin_count = layout.spin_count
    if not layout.periodic:
        return float(log_eigenvalue + (np.log(2) - log_eigenvalue) / spin_count)
    if coupling <= _MIN_RING_COUPLING:
        return np.nan
    return float(log_eigenvalue + np.log1p(np.tanh(coupling) ** spin_count) / spin_count)


def _compute_observables_from_log_z(
    compute_log_z: Callable[[float], float], weight: float, temperature: float
) -> NDArray[np.float64]:
    """Return the energy and the specific heat, as central differences of ln Z with respect to 1 / T."""
    step = _FINITE_DIFFERENCE_STEP
    hotter, middle, colder = (compute_log_z(weight / temperature * (1 + shift)) for shift in (-step, 0, step))
    energy = temperature * (hotter - colder) / (2 * step)
    specific_heat = (hotter - 2 * middle + colder) / step**2
    return np.array([energy, np.nan, specific_heat, np.nan, np.nan])


def _solve_by_enumeration(network: SpinNetwork) -> ExactSolution:
    # Clamps make states repeat, but all equally often, so the means are unaffected.
    states = network.create_state(enumerate_binary_states(network.spin_count))
    bond_indices, edges = network.layout.list_bonds()
    energies = -(states[:, edges[:, 0]] * states[:, edges[:, 1]]) @ network.weights[bond_indices]
    energies -= states @ network.compute_total_fields()
    moments = compute_moments(energies / network.spin_count, states.mean(axis=1))

    def compute_at_temperature(temperature: float) -> NDArray[np.float64]:
        factors = np.exp((energies.min() - energies) / temperature)
        return compute_observables(factors @ moments / factors.sum(), network.spin_count, temperature)

    return compute_at_temperature
