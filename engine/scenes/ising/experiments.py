"""The experiments that the window runs on a network: temperature scan, hysteresis and ground-state search."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from engine.core import limits
from engine.core.tasks import BackgroundTask, Task
from engine.models.ising.ground_state import GroundStateSearch
from engine.models.ising.hysteresis import STEPS_PER_CYCLE, HysteresisConfig, HysteresisLoop, measure_loop
from engine.models.ising.layouts import LatticeLayout, LatticeShape
from engine.models.ising.model import EnergyScales, SpinNetwork
from engine.models.ising.resizing import is_resizable
from engine.models.ising.samplers import Sampler
from engine.models.ising.scan import (
    COLUMN_COUNT,
    MIN_SCAN_TEMPERATURE,
    CriticalEstimate,
    ScanConfig,
    TemperatureScan,
)
from engine.models.ising.theory import (
    MAX_ENUMERATED_SPINS,
    OBSERVABLE_NAMES,
    compute_spontaneous_magnetization,
    find_exact_solution,
    get_critical_temperature,
)

SEARCH_SECONDS = 3
INFINITE_SIZE = 0  # the key of the infinite lattice in `exact_curves`
_SLICE_SECONDS = 0.008
_CURVE_POINT_COUNT = 121
_EMPTY_SCAN_POINTS = np.zeros((0, COLUMN_COUNT))
_DEFAULT_SIZES_BY_DIMENSION_COUNT = {1: (16, 64, 256), 2: (8, 16, 32), 3: (4, 8, 12)}


class ExperimentHost(Protocol):
    """The part of a scene's state that experiments read and change."""

    field: float

    @property
    def network(self) -> SpinNetwork: ...

    @property
    def sampler(self) -> Sampler: ...

    @property
    def energy_scales(self) -> EnergyScales: ...

    @property
    def sweep_count(self) -> int: ...

    @property
    def thread_count(self) -> int: ...

    def update_best(self, energy: float, spins: NDArray[np.int8]) -> None: ...


@dataclass(frozen=True, eq=False)
class ExperimentResults:
    """The experiments' part of a snapshot.

    Attributes:
        scan_points: The rows of `TemperatureScan.points`.
        scan_progress: The completed fraction of the scan, or None if it is not running.
        scan_is_current: Whether the model is still the one that was scanned.
        known_critical_temperature: The published value for the infinite lattice, if there is one.
        exact_curves: For each lattice size, rows of the temperature and then `OBSERVABLE_NAMES`.
        hysteresis_trace: Rows of (field, magnetization) for the previous and the current cycle.
        search_progress: The completed fraction of the ground-state search, or None if it is not running.
    """

    scan_config: ScanConfig
    scan_points: NDArray[np.float64]
    scan_sizes: tuple[int, ...]
    scan_progress: float | None
    scan_is_current: bool
    critical_estimate: CriticalEstimate | None
    known_critical_temperature: float | None
    exact_curves: dict[int, NDArray[np.float64]]
    hysteresis_config: HysteresisConfig
    is_hysteresis_running: bool
    hysteresis_trace: NDArray[np.float64]
    hysteresis_loop: HysteresisLoop | None
    search_progress: float | None


class ExperimentRunner:
    """Starts and stops the experiments, and holds their settings and results.

    A scan and a search run in background slices, on copies of the spins. Hysteresis drives the scene's own chain.

    Attributes:
        custom_scan_config: The user's settings, or None to derive them from the energy scales.
        custom_hysteresis_config: The user's settings, or None to derive them from the energy scales.
        scan_is_current: Whether the model is still the one that `scan` measured.
        hysteresis_sweep_index: The number of sweeps since hysteresis started, or None if it is not running.
        hysteresis_trace: Rows of (field, magnetization) for the previous and the current cycle.
    """

    def __init__(self, host: ExperimentHost) -> None:
        self.custom_scan_config: ScanConfig | None = None
        self.custom_hysteresis_config: HysteresisConfig | None = None
        self.scan: TemperatureScan | None = None
        self.scan_is_current = False
        self.hysteresis_sweep_index: int | None = None
        self.hysteresis_trace: NDArray[np.float64] = np.zeros((0, 2))
        self._host = host
        self._scan_task: BackgroundTask[None] | None = None
        self._search_task: BackgroundTask[None] | None = None
        self._exact_curves: dict[int, NDArray[np.float64]] = {}  # replaced, never mutated: snapshots share it
        self._known_critical_temperature: float | None = None

    @property
    def scan_config(self) -> ScanConfig:
        network = self._host.network
        if self.custom_scan_config is None:
            return _create_default_scan_config(network, self._host.energy_scales)
        if is_resizable(network):
            return self.custom_scan_config
        return self.custom_scan_config.model_copy(update={"sizes": ()})

    @property
    def hysteresis_config(self) -> HysteresisConfig:
        if self.custom_hysteresis_config is None:
            return HysteresisConfig(amplitude=_round_setting(self._host.energy_scales.typical))
        return self.custom_hysteresis_config

    @property
    def is_scanning(self) -> bool:
        return self._scan_task is not None

    @property
    def is_hysteresis_running(self) -> bool:
        return self.hysteresis_sweep_index is not None

    @property
    def critical_estimate(self) -> CriticalEstimate | None:
        return self.scan.estimate_critical_temperature() if self.scan else None

    @property
    def hysteresis_loop(self) -> HysteresisLoop | None:
        """The measurements of the last complete cycle, if there is one."""
        if len(self.hysteresis_trace) < STEPS_PER_CYCLE:
            return None
        return measure_loop(self.hysteresis_trace[:STEPS_PER_CYCLE])

    def set_scan_config(self, config: ScanConfig | None) -> None:
        """Set the settings of the next scan. A running scan keeps its own."""
        self.custom_scan_config = config

    def set_hysteresis_config(self, config: HysteresisConfig) -> None:
        """Set the hysteresis settings, and restart the experiment if it is running."""
        self.custom_hysteresis_config = config
        if self.is_hysteresis_running:
            self.start_hysteresis()

    def start_scan(self) -> None:
        host = self._host
        if self.is_hysteresis_running:
            host.field = 0.0  # also stops hysteresis
        scan = TemperatureScan(host.network, host.sampler.kind, self.scan_config, host.sampler.seed)
        self.load_scan(scan, is_running=True)

    def load_scan(self, scan: TemperatureScan, is_running: bool) -> None:
        """Compute the exact curves for `scan` in the background and then, if `is_running`, its missing points."""
        self.scan = scan
        self.scan_is_current = True
        self._exact_curves = {}
        self._known_critical_temperature = get_critical_temperature(self._host.network)
        self._scan_task = BackgroundTask(self._run_scan(scan, is_running))

    def stop_scan(self) -> None:
        self._scan_task = None

    def start_hysteresis(self) -> None:
        # The default amplitude depends on the field, so it must be fixed before the field changes.
        self.custom_hysteresis_config = self.hysteresis_config
        self._host.field = self.hysteresis_config.amplitude
        self.hysteresis_sweep_index = 0
        self.hysteresis_trace = self.hysteresis_trace[:0]

    def stop_hysteresis(self) -> None:
        self.hysteresis_sweep_index = None

    def limit_to_field_step(self, sweep_count: int) -> int:
        """Return `sweep_count`, or the number of sweeps until hysteresis changes the field if that is smaller."""
        if self.hysteresis_sweep_index is None:
            return sweep_count
        sweeps_per_step = self.hysteresis_config.sweeps_per_step
        return min(sweep_count, sweeps_per_step - self.hysteresis_sweep_index % sweeps_per_step)

    def advance_hysteresis(self, sweep_count: int, magnetization: float) -> float | None:
        """Count completed sweeps. If they end a field step, record `magnetization` and return the next field."""
        if self.hysteresis_sweep_index is None:
            return None
        config = self.hysteresis_config
        self.hysteresis_sweep_index += sweep_count
        step_index, remainder = divmod(self.hysteresis_sweep_index, config.sweeps_per_step)
        if remainder:
            return None
        trace = np.vstack([self.hysteresis_trace, [self._host.field, magnetization]])
        self.hysteresis_trace = trace[STEPS_PER_CYCLE:] if len(trace) >= 2 * STEPS_PER_CYCLE else trace
        return float(config.compute_fields(step_index))

    def start_search(self) -> None:
        self._search_task = BackgroundTask(self._run_search())

    def on_model_changed(self) -> None:
        """Cancel the scan and the search. The points that the scan has measured stay available."""
        self._scan_task = None
        self._search_task = None
        self.scan_is_current = False

    def run_background_slice(self) -> bool:
        """Continue the scan, or else the search. Return whether either was running."""
        # A task is detached while it runs, so that it is discarded if it raises.
        if task := self._scan_task:
            self._scan_task = None
            if task.run_slice(_SLICE_SECONDS):
                self._scan_task = task
        elif task := self._search_task:
            self._search_task = None
            if task.run_slice(_SLICE_SECONDS):
                self._search_task = task
        return task is not None

    def collect_results(self, estimate_critical: bool) -> ExperimentResults:
        """Return the current results. The critical temperature is estimated only on request, to save time."""
        scan = self.scan
        return ExperimentResults(
            scan_config=self.scan_config,
            scan_points=scan.points if scan else _EMPTY_SCAN_POINTS,
            scan_sizes=tuple(scan.sizes) if scan else (),
            scan_progress=scan.progress if scan and self.is_scanning else None,
            scan_is_current=self.scan_is_current,
            critical_estimate=self.critical_estimate if estimate_critical else None,
            known_critical_temperature=self._known_critical_temperature,
            exact_curves=self._exact_curves,
            hysteresis_config=self.hysteresis_config,
            is_hysteresis_running=self.is_hysteresis_running,
            hysteresis_trace=self.hysteresis_trace,
            hysteresis_loop=self.hysteresis_loop,
            search_progress=self._search_task.progress if self._search_task else None,
        )

    def _run_scan(self, scan: TemperatureScan, measure_points: bool) -> Task[None]:
        yield from self._compute_exact_curves(scan)
        if not measure_points:
            return
        for tasks in scan.iter_rounds():
            for task in tasks:
                point = yield from task
                scan.add_point(point)

    def _compute_exact_curves(self, scan: TemperatureScan) -> Task[None]:
        config = scan.config
        temperatures = np.linspace(config.first_temperature, config.last_temperature, _CURVE_POINT_COUNT)
        layout = self._host.network.layout
        critical_temperature = self._known_critical_temperature
        if critical_temperature and isinstance(layout, LatticeLayout) and layout.shape.dimension_count == 2:
            curve = _compute_infinite_lattice_curve(layout.shape, critical_temperature, temperatures)
            self._exact_curves = {INFINITE_SIZE: curve}
        for size in scan.sizes:
            solution = find_exact_solution(scan.get_network(size))
            if solution is None:
                continue
            rows = []
            for temperature in temperatures:
                rows.append([temperature, *solution(temperature)])
                yield 0
            self._exact_curves = self._exact_curves | {size: np.array(rows)}

    def _run_search(self) -> Task[None]:
        host = self._host
        search = GroundStateSearch(
            host.network, host.sampler.seed, stream_index=host.sweep_count, thread_count=host.thread_count
        )
        for progress in search.run_for(SEARCH_SECONDS):
            if search.best:
                host.update_best(*search.best)
            yield progress


def _create_default_scan_config(network: SpinNetwork, scales: EnergyScales) -> ScanConfig:
    """Return a scan around a lattice's expected critical temperature, or over a graph's annealing range."""
    layout = network.layout
    if not (isinstance(layout, LatticeLayout) and is_resizable(network)):
        return ScanConfig(
            first_temperature=_round_setting(scales.freezing_temperature),
            last_temperature=_round_setting(scales.melting_temperature),
        )
    # An approximate fit of the known values of Tc / weight to the lattice's degree.
    temperature_per_weight = 0.73 * layout.degree - 0.68
    if layout.shape is LatticeShape.CUBIC:
        temperature_per_weight += 0.8
    expected_temperature = scales.typical * temperature_per_weight
    sizes: tuple[int, ...] = ()
    if layout.spin_count > MAX_ENUMERATED_SPINS:
        sizes = _DEFAULT_SIZES_BY_DIMENSION_COUNT[layout.shape.dimension_count]
    return ScanConfig(
        first_temperature=_round_setting(0.65 * expected_temperature),
        last_temperature=_round_setting(1.55 * expected_temperature),
        sizes=sizes,
    )


def _compute_infinite_lattice_curve(
    shape: LatticeShape, critical_temperature: float, temperatures: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Return rows of the temperature and `OBSERVABLE_NAMES`, all of which are NaN except the magnetization."""
    # The magnetization falls with infinite slope at Tc, so the curve needs extra points just below it.
    relative_distances = np.append(np.geomspace(1e-7, 0.02, 20), 0)
    refined = np.sort(np.concatenate([temperatures, critical_temperature * (1 - relative_distances)]))
    curve = np.full((len(refined), 1 + len(OBSERVABLE_NAMES)), np.nan)
    curve[:, 0] = refined
    magnetization_column = 1 + OBSERVABLE_NAMES.index("abs_magnetisation")
    curve[:, magnetization_column] = compute_spontaneous_magnetization(shape, refined / critical_temperature)
    return curve[(refined >= temperatures.min()) & (refined <= temperatures.max())]


def _round_setting(value: float) -> float:
    """Clip a default temperature or amplitude to the accepted range, and round it to two significant digits."""
    clipped = min(max(value, MIN_SCAN_TEMPERATURE), limits.MAX_MAGNITUDE)
    return float(f"{clipped:.2g}")
