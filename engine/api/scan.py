"""An Ising model's observables as functions of the temperature."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import override

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.api.ising_model import IsingModel, validate_ising_model
from engine.api.parameters import (
    ProgressCallback,
    RandomState,
    resolve_seed,
    resolve_thread_count,
    validate_choice,
    validate_float,
    validate_integer,
)
from engine.core.errors import InputError
from engine.core.schema import validate_model
from engine.core.tasks import Task, run_to_completion, scale_progress
from engine.kernels.thread_pool import run_concurrently
from engine.models.ising.samplers import SamplerKind
from engine.models.ising.scan import (
    ERROR_COLUMNS,
    MEAN_COLUMNS,
    REFINEMENT_COLUMN,
    SIZE_COLUMN,
    TEMPERATURE_COLUMN,
    ScanConfig,
    TemperatureScan,
)
from engine.models.ising.theory import OBSERVABLE_NAMES, find_exact_solution
from engine.scenes.ising.simulation import IsingSimulation

_DEFAULT_SPIN_UPDATES_PER_POINT = 2 * 10**8
_EXACT_OBSERVABLE_NAMES = ("energy", "specific_heat")
_SAMPLING_PROGRESS = 0.95  # the rest is the evaluation of exact solutions


@dataclass(frozen=True, eq=False)
class ScanResult:
    """The fields are the JSON keys of `spindream scan`, and its CSV table.

    Attributes:
        points: The number of rows in `table`: one for each size and temperature, sorted in that order.
        critical_temperature: From the crossing of the Binder cumulants, or from the peak of the specific heat;
            `critical_basis` says which. None if the scan shows neither.
        table: The columns by name, each of shape (points,). Energies are per spin. `exact_energy` and
            `exact_specific_heat` are present if the model has an exact solution, and are NaN where it has none.
    """

    points: int
    sizes: list[int]
    sweeps: int
    sampler: str
    critical_temperature: float | None
    critical_temperature_error: float | None
    critical_basis: str | None
    table: dict[str, NDArray[np.number]] = field(repr=False)


class _ListedScanConfig(ScanConfig):
    """A scan over arbitrary temperatures, in place of evenly spaced ones."""

    listed_temperatures: list[float]

    @property
    @override
    def temperatures(self) -> list[float]:
        return self.listed_temperatures


def scan_temperatures(
    model: IsingModel,
    temperatures: ArrayLike,
    *,
    sizes: Sequence[int] | None = None,
    n_sweeps: int | None = None,
    sampler: str = "auto",
    random_state: RandomState = None,
    n_jobs: int | None = None,
    progress_callback: ProgressCallback = None,
) -> ScanResult:
    """Measure the energy, magnetization, specific heat, susceptibility and Binder cumulant at each temperature.

    Args:
        sizes: Side lengths at which to rebuild a lattice. Two or more locate the critical temperature.
        n_sweeps: Measured sweeps at each point; by default 10,000, or fewer for a large model.
        sampler: As in `sample_ising`, except that "auto" uses Wolff's clusters for a ferromagnet.
    """
    values = sorted(
        {validate_float(value, "temperatures", 1e-12) for value in np.ravel(temperatures).tolist()}
    )
    if not values:
        raise InputError("temperatures: is empty")
    simulation = validate_ising_model(model).create_simulation(resolve_seed(random_state))
    table: dict[str, object] = {"first": values[0], "last": values[-1], "listed_temperatures": values}
    if sizes is not None:
        table["sizes"] = np.ravel(sizes).tolist()
    if n_sweeps is not None:
        table["sweeps"] = validate_integer(n_sweeps, "n_sweeps", 20, 10**9)
    elif sizes is None:
        table["sweeps"] = get_default_sweep_count(model.n_spins)
    if sampler != "auto":
        table["sampler"] = validate_choice(sampler, "sampler", SamplerKind)
    task = run_scan(simulation, validate_model(_ListedScanConfig, table), resolve_thread_count(n_jobs))
    return run_to_completion(task, progress_callback)


def get_default_sweep_count(spin_count: int) -> int:
    return min(max(_DEFAULT_SPIN_UPDATES_PER_POINT // spin_count, 500), 10_000)


def run_scan(simulation: IsingSimulation, config: ScanConfig, thread_count: int) -> Task[ScanResult]:
    scan = TemperatureScan(simulation.network, simulation.sampler_kind, config, simulation.seed)
    start_progress = 0.0
    for point_tasks in scan.iter_rounds():
        with run_concurrently(point_tasks, thread_count - 1) as collect_results:
            for point in (yield from scale_progress(collect_results, start_progress, _SAMPLING_PROGRESS)):
                scan.add_point(point)
        start_progress = _SAMPLING_PROGRESS  # the later rounds only refine the critical temperature

    points = scan.points[scan.points[:, REFINEMENT_COLUMN] == 0]
    table: dict[str, NDArray[np.number]] = {
        "temperature": points[:, TEMPERATURE_COLUMN],
        "size": points[:, SIZE_COLUMN].astype(np.int64),
    }
    for index, name in enumerate(OBSERVABLE_NAMES):
        table[name] = points[:, MEAN_COLUMNS][:, index]
        table[f"{name}_error"] = points[:, ERROR_COLUMNS][:, index]
    table["energy"] = np.array([simulation.to_reported_energy(energy) for energy in table["energy"].tolist()])
    table |= yield from scale_progress(_compute_exact_columns(scan, points), _SAMPLING_PROGRESS, 1)

    critical = scan.estimate_critical_temperature()
    return ScanResult(
        points=len(points),
        sizes=scan.sizes,
        sweeps=config.sweep_count,
        sampler=scan.sampler_kind.value,
        critical_temperature=critical.temperature if critical else None,
        critical_temperature_error=critical.error if critical else None,
        critical_basis=critical.criterion if critical else None,
        table=table,
    )


def _compute_exact_columns(
    scan: TemperatureScan, points: NDArray[np.float64]
) -> Task[dict[str, NDArray[np.float64]]]:
    solutions = {size: find_exact_solution(scan.get_network(size)) for size in scan.sizes}
    if not any(solutions.values()):
        return {}
    values = np.full((len(points), len(OBSERVABLE_NAMES)), np.nan)
    for index, point in enumerate(points):
        if solution := solutions[int(point[SIZE_COLUMN])]:
            values[index] = solution(float(point[TEMPERATURE_COLUMN]))
        yield index / len(points)
    values[~np.isfinite(values)] = np.nan
    return {f"exact_{name}": values[:, OBSERVABLE_NAMES.index(name)] for name in _EXACT_OBSERVABLE_NAMES}
