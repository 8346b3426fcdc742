"""Measures observables over a range of temperatures and lattice sizes, and estimates the critical temperature."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from engine.core import limits
from engine.core.errors import InputError
from engine.core.schema import StrictModel
from engine.core.tasks import Task
from engine.models.ising.averages import BatchMeans
from engine.models.ising.chain import estimate_sweeps_per_slice
from engine.models.ising.layouts import GraphLayout, LatticeLayout, LatticeShape
from engine.models.ising.model import SpinNetwork
from engine.models.ising.resizing import create_resized_layout, is_resizable, resize_network
from engine.models.ising.samplers import SamplerKind, create_sampler
from engine.models.ising.theory import (
    MOMENT_COUNT,
    OBSERVABLE_NAMES,
    compute_moments,
    compute_observables,
    get_uniform_weight,
)

MIN_SCAN_TEMPERATURE = 1e-12

# The columns of a point. The means and the errors are each in the order of OBSERVABLE_NAMES.
SIZE_COLUMN = 0
TEMPERATURE_COLUMN = 1
REFINEMENT_COLUMN = 2  # 1 if the point was added by the bisection around Tc, otherwise 0
MEAN_COLUMNS = slice(3, 3 + len(OBSERVABLE_NAMES))
ERROR_COLUMNS = slice(MEAN_COLUMNS.stop, MEAN_COLUMNS.stop + len(OBSERVABLE_NAMES))
COLUMN_COUNT = ERROR_COLUMNS.stop
_BINDER_COLUMN = MEAN_COLUMNS.start + OBSERVABLE_NAMES.index("binder")
_BINDER_ERROR_COLUMN = ERROR_COLUMNS.start + OBSERVABLE_NAMES.index("binder")
_SPECIFIC_HEAT_COLUMN = MEAN_COLUMNS.start + OBSERVABLE_NAMES.index("specific_heat")

_BISECTION_TOLERANCE = 0.015  # relative to the temperature
_MAX_BISECTIONS = 8
_MIN_BURN_IN_SWEEPS = 100
_SIGNIFICANT_Z_SCORE = 3
_MAX_Z_SCORE = 6
_MIN_BINDER_ERROR = 1e-9

_ScanTemperature = Annotated[float, Field(ge=MIN_SCAN_TEMPERATURE, le=limits.MAX_MAGNITUDE)]


class ScanConfig(StrictModel):
    """The settings of a temperature scan.

    Attributes:
        sizes: The side lengths to which a lattice is resized. If it is empty, the network is used unchanged.
        sweep_count: The number of measured sweeps at each point. A burn-in of a fifth as many precedes them.
        sampler: None selects the caller's default, but with Wolff in place of Gibbs for a ferromagnet, because
            Gibbs sampling slows down near the critical temperature.
    """

    first_temperature: Annotated[_ScanTemperature, Field(alias="first")]
    last_temperature: Annotated[_ScanTemperature, Field(alias="last")]
    temperature_count: Annotated[int, Field(alias="count", ge=1, le=1000)] = 21
    sizes: tuple[Annotated[int, Field(ge=2)], ...] = Field(default=(), max_length=8)
    sweep_count: Annotated[int, Field(alias="sweeps", ge=20, le=10**9)] = 10_000
    sampler: SamplerKind | None = None

    @property
    def temperatures(self) -> list[float]:
        """Evenly spaced temperatures, rounded to 12 significant digits, without duplicates."""
        temperatures = np.linspace(self.first_temperature, self.last_temperature, self.temperature_count)
        return list(dict.fromkeys(float(f"{temperature:.12g}") for temperature in temperatures))


class CriticalEstimate(NamedTuple):
    """An estimate of the critical temperature. `criterion` describes the method, as text for the user."""

    temperature: float
    error: float
    criterion: str


class _BinderDifference(NamedTuple):
    """The Binder cumulant of the largest size minus that of the second largest, at one temperature."""

    temperature: float
    difference: float
    error: float


class TemperatureScan:
    """Plans the points of a scan and collects their results. The caller runs the tasks that measure them:

        for tasks in scan.iter_rounds():
            for task in tasks:
                scan.add_point(run_to_completion(task))

    Each point is an independent chain, seeded by its size and temperature, so the tasks of a round can run in any
    order or in parallel.

    Attributes:
        points: One row for each measured point, sorted by size and then temperature. Shape (point_count,
            COLUMN_COUNT). The array is replaced and never mutated, so it can be shared.

    Raises:
        InputError: `config.sizes` does not suit the network or the sampler.
    """

    def __init__(
        self, network: SpinNetwork, default_sampler: SamplerKind, config: ScanConfig, seed: int
    ) -> None:
        self.config = config
        self.seed = seed
        self.points: NDArray[np.float64] = np.zeros((0, COLUMN_COUNT))
        self._network = network
        self._layouts_by_size = _create_layouts(network, config.sizes)
        self._resized_networks: dict[int, SpinNetwork] = {}
        self._is_ferromagnetic = _is_ferromagnetic(network)
        self._has_phase_transition = _has_phase_transition(network, self._is_ferromagnetic)

        max_spin_count = max(layout.spin_count for layout in self._layouts_by_size.values())
        suits_wolff = self._is_ferromagnetic and max_spin_count <= limits.MAX_CLUSTER_SPINS
        if default_sampler is SamplerKind.GIBBS and suits_wolff:
            default_sampler = SamplerKind.WOLFF
        self.sampler_kind = config.sampler or default_sampler
        self.sampler_kind.check_size(max_spin_count)

    @property
    def sizes(self) -> list[int]:
        """The scanned sizes in ascending order: a lattice's widths, or a graph's spin count."""
        return list(self._layouts_by_size)

    @property
    def progress(self) -> float:
        """The measured fraction of the configured points, not counting those of the bisection."""
        measured_count = (self.points[:, REFINEMENT_COLUMN] == 0).sum()
        return float(measured_count / (len(self.config.temperatures) * len(self.sizes)))

    def get_network(self, size: int) -> SpinNetwork:
        """Return the network for one of `sizes`. It is shared, and must not be changed."""
        layout = self._layouts_by_size[size]
        if not isinstance(layout, LatticeLayout) or layout == self._network.layout:
            return self._network
        if size not in self._resized_networks:
            self._resized_networks[size] = resize_network(self._network, layout)
        return self._resized_networks[size]

    def iter_rounds(self) -> Iterator[list[Task[NDArray[np.float64]]]]:
        """Yield tasks for the missing points: first the configured ones, then a bisection of the Binder crossing.

        Pass every result of a round to `add_point` before requesting the next round.
        """
        yield self._create_tasks(self.config.temperatures, self.sizes, is_refinement=False)
        largest_sizes = self.sizes[-2:]
        for _ in range(_MAX_BISECTIONS):
            # A resumed scan may have measured a bisection temperature at only one of the two sizes.
            refinements = self.points[self.points[:, REFINEMENT_COLUMN] > 0]
            started_temperatures = sorted(set(refinements[:, TEMPERATURE_COLUMN].tolist()))
            yield self._create_tasks(started_temperatures, largest_sizes, is_refinement=True)
            bracket = self._find_binder_crossing()
            if bracket is None:
                return
            lower, upper = bracket
            if upper.temperature < lower.temperature * (1 + _BISECTION_TOLERANCE):
                return
            midpoint = (lower.temperature + upper.temperature) / 2
            yield self._create_tasks([midpoint], largest_sizes, is_refinement=True)

    def add_point(self, point: NDArray[np.float64]) -> None:
        points = np.vstack([self.points, point])
        self.points = points[np.lexsort((points[:, TEMPERATURE_COLUMN], points[:, SIZE_COLUMN]))]

    def estimate_critical_temperature(self) -> CriticalEstimate | None:
        """Locate the crossing of the two largest sizes' Binder cumulants, or a single size's specific heat peak."""
        if len(self.sizes) == 1:
            return self._find_specific_heat_peak() if self._has_phase_transition else None
        bracket = self._find_binder_crossing()
        if bracket is None:
            return None
        # Interpolate linearly to the temperature at which the difference is zero.
        lower, upper = bracket
        interval = upper.temperature - lower.temperature
        drop = lower.difference - upper.difference
        fraction = lower.difference / drop
        error = interval / drop * np.hypot((1 - fraction) * lower.error, fraction * upper.error)
        criterion = f"the Binder cumulants of sizes {self.sizes[-2]} and {self.sizes[-1]} cross"
        return CriticalEstimate(lower.temperature + fraction * interval, float(error), criterion)

    def _find_binder_crossing(self) -> tuple[_BinderDifference, _BinderDifference] | None:
        """Return the adjacent points between which the largest size's cumulant falls below the second largest's."""
        if len(self.sizes) < 2:
            return None
        small, large = (self.points[self.points[:, SIZE_COLUMN] == size] for size in self.sizes[-2:])
        temperatures, small_rows, large_rows = np.intersect1d(
            small[:, TEMPERATURE_COLUMN], large[:, TEMPERATURE_COLUMN], return_indices=True
        )
        if len(temperatures) < 2:
            return None
        differences = large[large_rows, _BINDER_COLUMN] - small[small_rows, _BINDER_COLUMN]
        errors = np.hypot(large[large_rows, _BINDER_ERROR_COLUMN], small[small_rows, _BINDER_ERROR_COLUMN])
        errors += _MIN_BINDER_ERROR

        # Far from Tc the curves coincide and cross at random, so choose the split that the most points support.
        z_scores = differences / errors
        split = int(z_scores.clip(-_MAX_Z_SCORE, _MAX_Z_SCORE).cumsum().argmax()) + 1
        is_above_before = z_scores[:split].max() > _SIGNIFICANT_Z_SCORE
        is_below_after = z_scores[split:].min(initial=0) < -_SIGNIFICANT_Z_SCORE
        if not (is_above_before and is_below_after) or differences[split - 1] <= differences[split]:
            return None
        rows = np.column_stack([temperatures, differences, errors]).tolist()
        return _BinderDifference(*rows[split - 1]), _BinderDifference(*rows[split])

    def _find_specific_heat_peak(self) -> CriticalEstimate | None:
        """Return the vertex of a parabola through the highest point and its neighbors, unless it is at an end."""
        specific_heats = self.points[:, _SPECIFIC_HEAT_COLUMN]
        if not len(specific_heats):
            return None
        peak_row = int(specific_heats.argmax())
        if peak_row in (0, len(specific_heats) - 1):
            return None
        lower, middle, upper = self.points[peak_row - 1 : peak_row + 2, TEMPERATURE_COLUMN]
        rise = specific_heats[peak_row] - specific_heats[peak_row - 1]
        fall = specific_heats[peak_row] - specific_heats[peak_row + 1]
        spacing = (upper - lower) / 2
        vertex = middle + spacing * (rise - fall) / (2 * (rise + fall))
        return CriticalEstimate(float(vertex), float(spacing / 2), "this one size's specific heat peaks")

    def _create_tasks(
        self, temperatures: list[float], sizes: list[int], is_refinement: bool
    ) -> list[Task[NDArray[np.float64]]]:
        """Return a task for each combination of size and temperature that has no point yet."""
        measured = set(map(tuple, self.points[:, [SIZE_COLUMN, TEMPERATURE_COLUMN]].tolist()))
        return [
            self._measure_point(size, temperature, is_refinement)
            for temperature in temperatures
            for size in sizes
            if (size, temperature) not in measured
        ]

    def _measure_point(self, size: int, temperature: float, is_refinement: bool) -> Task[NDArray[np.float64]]:
        temperature_bits = int(np.float64(temperature).view(np.int64))
        rng = np.random.default_rng([self.seed, size, temperature_bits])
        network = self.get_network(size)
        if self._is_ferromagnetic:  # it disorders much faster than it orders
            initial_state = network.create_state(network.uniform_field >= 0)
            initial_temperature = temperature
        else:  # a quench could trap it in a local minimum, so the burn-in anneals it
            initial_state = network.sample_random_state(rng)
            initial_temperature = max(temperature, network.compute_energy_scales().melting_temperature)
        sampler = create_sampler(
            replace(network, state=initial_state), self.sampler_kind, int(rng.integers(2**62))
        )
        sweeps_per_slice = estimate_sweeps_per_slice(sampler)
        sweep_count = self.config.sweep_count
        burn_in_count = max(sweep_count // 5, _MIN_BURN_IN_SWEEPS)
        total_count = burn_in_count + sweep_count

        # The burn-in has negative sweep indices, and reaches `temperature` halfway through.
        for start in range(-burn_in_count, 0, sweeps_per_slice):
            stop = min(start + sweeps_per_slice, 0)
            exponents = (-2 * np.arange(start, stop) / burn_in_count - 1).clip(0)
            sampler.run_sweeps(start, temperature * (initial_temperature / temperature) ** exponents)
            yield (burn_in_count + stop) / total_count

        batch_means = BatchMeans(MOMENT_COUNT)
        for start in range(0, sweep_count, sweeps_per_slice):
            stop = min(start + sweeps_per_slice, sweep_count)
            result = sampler.run_sweeps(start, np.full(stop - start, temperature))
            energies, magnetizations = result.observables.T / network.spin_count
            batch_means.add_measurements(compute_moments(energies, magnetizations))
            yield (burn_in_count + stop) / total_count

        estimate = batch_means.estimate_function(
            partial(compute_observables, spin_count=network.spin_count, temperature=temperature)
        )
        return np.array([size, temperature, is_refinement, *estimate.mean, *estimate.error])


def _create_layouts(network: SpinNetwork, sizes: tuple[int, ...]) -> dict[int, LatticeLayout | GraphLayout]:
    layout = network.layout
    if not sizes:
        return {layout.width if isinstance(layout, LatticeLayout) else layout.spin_count: layout}
    if not (isinstance(layout, LatticeLayout) and is_resizable(network)):
        raise InputError(f"Only a lattice can be scanned at other sizes; remove the sizes {list(sizes)}.")
    return {
        size: create_resized_layout(layout.shape, (size, size, size), layout.periodic)
        for size in sorted(sizes)
    }


def _is_ferromagnetic(network: SpinNetwork) -> bool:
    """Return whether no weight is negative. The factored weights of a dense network are not examined."""
    return isinstance(network.weights, np.ndarray) and bool(network.weights.min(initial=0) >= 0)


def _has_phase_transition(network: SpinNetwork, is_ferromagnetic: bool) -> bool:
    """Return whether the model is known to order, so that its specific heat peak marks a transition.

    The specific heat of every other model has a peak too.
    """
    layout = network.layout
    if not (isinstance(layout, LatticeLayout) and is_resizable(network)):
        return False
    if layout.shape is LatticeShape.CHAIN:
        return False
    if is_ferromagnetic and not network.uniform_field:
        return True
    # What remains is the antiferromagnet, which is frustrated on a triangular lattice.
    return layout.shape is not LatticeShape.TRIANGULAR and get_uniform_weight(network) is not None
