"""The data of an Ising scene, and the methods that keep it consistent."""

import weakref
from collections import deque
from typing import Self

import numpy as np
from numpy.typing import NDArray

from engine.core import limits
from engine.core.curve import Curve
from engine.core.schema import validate_number
from engine.core.vartype import Vartype
from engine.models.ising.annealing import AnnealingSchedule
from engine.models.ising.hysteresis import HysteresisConfig
from engine.models.ising.model import EnergyScales, Indices, NetworkArrayName, SpinNetwork
from engine.models.ising.samplers import Sampler, SamplerKind, create_sampler
from engine.models.ising.scan import ScanConfig
from engine.runtime.edits import Setting
from engine.scenes.ising.analysis import EquilibriumAnalysis
from engine.scenes.ising.delegated_setting import DelegatedSetting
from engine.scenes.ising.experiments import ExperimentRunner
from engine.scenes.ising.update_trace import UpdateRecord
from engine.scenes.ising.view import IsingView

CURVE_COLUMN_COUNT = 3
_MAX_UPDATE_HISTORY_LENGTH = 200


class IsingState:
    """A spin network, its sampler, and the position of the Markov chain.

    After changing one of the network's arrays in place, call `on_array_edited`.

    Attributes:
        field: The network's uniform field. Assigning it stops a hysteresis experiment.
        temperature: Assigning it stops annealing.
        custom_schedule: The user's annealing schedule, or None to derive one from the energy scales.
        custom_scan_config: The user's scan settings, or None to derive them from the energy scales.
        protected_spin_count: The number of leading spins that cannot be deleted, because the scene needs them.
        initial_state: The spin values that Reset restores, or None for random ones. Shape (spin_count,).
        sweep_count: The number of completed sweeps.
        update_index: The number of spins that the current sweep has already updated.
        update_count: The number of single-spin updates since the scene was opened.
        curve: Rows of (sweep, energy, magnetization per spin).
        anneal_sweep_index: The number of completed sweeps of the schedule, or None when not annealing.
        best: The lowest (energy, spin values) that annealing or a ground-state search has found.
        update_history: The most recent slow-motion updates, oldest first.
        max_cut: Whether the weights are the negated edge weights of a Max-Cut problem.
        maximize: Whether the energy is the negative of an objective, which commands report instead.
    """

    network: SpinNetwork
    sampler: Sampler
    experiment_runner: ExperimentRunner
    protected_spin_count = 0
    thread_count = 1

    temperature: Setting[IsingState, float] = Setting(
        validate=lambda _, temperature: validate_number(temperature, "The temperature", minimum=0),
        on_change=lambda state: state._on_temperature_changed(),
    )
    field: Setting[IsingState, float] = DelegatedSetting(
        getter=lambda state: state.network.uniform_field,
        setter=lambda state, field: state._set_field(field),
    )
    sampler_kind: Setting[IsingState, SamplerKind] = DelegatedSetting(
        getter=lambda state: state.sampler.kind,
        setter=lambda state, kind: state._set_sampler_kind(kind),
    )
    custom_schedule: Setting[IsingState, AnnealingSchedule | None] = Setting()
    custom_scan_config: Setting[IsingState, ScanConfig | None] = DelegatedSetting(
        getter=lambda state: state.experiment_runner.custom_scan_config,
        setter=lambda state, config: state.experiment_runner.set_scan_config(config),
    )
    hysteresis_config: Setting[IsingState, HysteresisConfig] = DelegatedSetting(
        getter=lambda state: state.experiment_runner.hysteresis_config,
        setter=lambda state, config: state.experiment_runner.set_hysteresis_config(config),
    )

    def __init__(
        self,
        network: SpinNetwork,
        temperature: float,
        seed: int,
        sampler_kind: SamplerKind = SamplerKind.GIBBS,
    ) -> None:
        self.network = network
        self.temperature = temperature
        self.sampler = create_sampler(network, sampler_kind, seed)
        self.initial_state: NDArray[np.int8] | None = None
        self.sweep_count = 0
        self.update_index = 0
        self.update_count = 0
        self.curve = Curve(CURVE_COLUMN_COUNT)
        self.custom_schedule = None
        self.anneal_sweep_index: int | None = None
        self.best: tuple[float, NDArray[np.int8]] | None = None
        self.update_history: deque[UpdateRecord] = deque(maxlen=_MAX_UPDATE_HISTORY_LENGTH)
        self.view = IsingView()
        self.max_cut = False
        self.maximize = False
        self.experiment_runner = ExperimentRunner(weakref.proxy(self))
        self._cached_observables: tuple[float, float] | None = None
        self._cached_energy_scales: EnergyScales | None = None
        self._cached_total_edge_weight: float | None = None
        self._restart_analysis()

    @classmethod
    def from_network(
        cls,
        network: SpinNetwork,
        temperature: float,
        seed: int,
        sampler_kind: SamplerKind = SamplerKind.GIBBS,
        initial_state: NDArray[np.int8] | None = None,
    ) -> Self:
        """Construct the state, and set the network's free spins to `initial_state` or to random values."""
        state = cls(network, temperature, seed, sampler_kind)
        state.initial_state = initial_state
        network.state[:] = state.create_initial_state()
        return state

    @property
    def seed(self) -> int:
        return self.sampler.seed

    @seed.setter
    def seed(self, seed: int) -> None:
        self.sampler.seed = seed

    @property
    def min_step(self) -> float:
        """The smallest fraction of a sweep by which the chain can advance."""
        return 1 / self._updates_per_sweep

    @property
    def sweep_position(self) -> float:
        """The number of sweeps so far, including the completed fraction of the current one."""
        return self.sweep_count + self.update_index * self.min_step

    @property
    def observables(self) -> tuple[float, float]:
        """The current energy and the sum of the spin values."""
        if self._cached_observables is None:
            self._cached_observables = self.sampler.measure_observables()
        return self._cached_observables

    @property
    def energy_scales(self) -> EnergyScales:
        if self._cached_energy_scales is None:
            self._cached_energy_scales = self.network.compute_energy_scales()
        return self._cached_energy_scales

    @property
    def annealing_schedule(self) -> AnnealingSchedule:
        return self.custom_schedule or AnnealingSchedule.from_energy_scales(self.energy_scales)

    @property
    def has_initial_state(self) -> bool:
        """Whether `initial_state` is set and still fits the network, which an edit may have resized."""
        return self.initial_state is not None and len(self.initial_state) == self.network.spin_count

    @property
    def cut(self) -> float | None:
        return self.compute_cut(self.observables[0], self.network.state) if self.max_cut else None

    @property
    def best_cut(self) -> float | None:
        return self.compute_cut(*self.best) if self.best else None

    def create_initial_state(self) -> NDArray[np.int8]:
        """Return the spin values of sweep 0. Clamped spins keep their current values."""
        if self.initial_state is not None and self.has_initial_state:
            return self.network.create_state(self.initial_state > 0)
        return self.network.sample_random_state(np.random.default_rng(self.seed))

    def compute_cut(self, energy: float, spins: NDArray[np.int8]) -> float | None:
        """Return the total weight of the edges between up and down spins, or None outside a Max-Cut problem.

        cut = (total edge weight - bond energy) / 2

        Args:
            energy: The energy of `spins`, including the field terms.
            spins: Spin values, shape (spin_count,).
        """
        network = self.network
        if not self.max_cut or network.vartype is not Vartype.SPIN:
            return None
        if self._cached_total_edge_weight is None:
            bond_indices, _ = network.layout.list_bonds()
            self._cached_total_edge_weight = -float(network.weights[bond_indices].sum())
        bond_energy = energy
        if network.uniform_field or network.fields.any():
            bond_energy += float((network.compute_total_fields() * spins).sum())
        return (self._cached_total_edge_weight - bond_energy) / 2

    def to_reported_energy(self, energy: float) -> float:
        """Convert an energy to the sign convention of the file that defined the model."""
        return 0 - energy if self.maximize else energy  # unlike -energy, this never gives -0.0

    def get_objective_flags(self) -> dict[str, bool]:
        """Return the keys `max_cut` and `maximize`, omitting those that are false."""
        flags = {"max_cut": self.max_cut, "maximize": self.maximize}
        return {key: True for key, is_set in flags.items() if is_set}

    def update_best(self, energy: float, spins: NDArray[np.int8]) -> None:
        """Store a copy of `spins` in `best` if `energy` is the lowest so far."""
        if self.best is None or energy < self.best[0]:
            self.best = (energy, spins.copy())

    def replace_network(self, network: SpinNetwork) -> None:
        """Replace the network, or raise InputError, with no change, if the current sampler does not support it."""
        self.sampler = create_sampler(network, self.sampler_kind, self.seed)
        self.network = network
        self._abandon_sweep()
        self._on_energy_changed()

    def on_array_edited(self, array_name: NetworkArrayName, indices: Indices) -> None:
        """Refresh everything that derives from the elements `indices` of one of the network's arrays."""
        if array_name == "state":
            self._cached_observables = None
            self.update_history.clear()
            if self.network.clamped[indices].any():
                self._on_energy_changed()
            return
        self.sampler.refresh(array_name, indices)
        if array_name == "clamped":
            self._abandon_sweep()
        self._on_energy_changed()

    def set_chain_position(
        self, sweep_count: int, update_index: int, replica_states: NDArray[np.int8]
    ) -> None:
        """Move the chain to another sweep and update, and discard the measurements after it.

        Args:
            replica_states: The hotter replicas of parallel tempering, shape (replica_count, spin_count). They
                are ignored if their spin count differs from the network's.
        """
        self.sweep_count = sweep_count
        self.update_index = update_index
        self._cached_observables = None
        if replica_states.shape[1] == self.network.spin_count:
            self.sampler.replica_states = replica_states
        self.curve.truncate_after(self.sweep_position)
        self._restart_analysis()

    def start_annealing(self) -> None:
        self._abandon_sweep()  # otherwise the first temperature would apply to only some of the spins
        self.temperature = self.annealing_schedule.knots[0]
        self.anneal_sweep_index = 0

    def step_back(self) -> None:
        """Undo the last slow-motion update. Advancing again repeats it with the same random number."""
        if not self.update_history:
            return
        record = self.update_history.pop()
        self.network.state[:] = record.spins
        self.temperature = record.trace.temperature
        self.anneal_sweep_index = record.anneal_sweep_index
        self.set_chain_position(record.sweep_count, record.update_index, record.replica_states)

    @property
    def _updates_per_sweep(self) -> int:
        """The number of parts into which a sweep can be divided: 1 if the network is too large for slow motion."""
        if self.network.spin_count > limits.MAX_SLOW_MOTION_SPINS:
            return 1
        return max(1, self.network.free_spin_count)

    def _set_field(self, field: float) -> None:
        self.network.uniform_field = validate_number(field, "The field")
        self.experiment_runner.stop_hysteresis()
        self._on_energy_changed()

    def _set_sampler_kind(self, kind: SamplerKind) -> None:
        self.sampler = create_sampler(self.network, kind, self.seed)
        self._abandon_sweep()
        self._restart_analysis()

    def _abandon_sweep(self) -> None:
        """Skip the rest of a partial sweep, so that no random number is reused when the update order changes."""
        if self.update_index > 0:
            self.sweep_count += 1
        self.update_index = 0
        self.update_history.clear()

    def _on_temperature_changed(self) -> None:
        self.anneal_sweep_index = None
        self._restart_analysis()

    def _on_energy_changed(self) -> None:
        """Discard everything that was computed for the previous energy function."""
        self._cached_observables = None
        self._cached_energy_scales = None
        self._cached_total_edge_weight = None
        self.best = None
        self.experiment_runner.on_model_changed()
        self.update_history.clear()
        self._restart_analysis()

    def _restart_analysis(self) -> None:
        self.analysis = EquilibriumAnalysis(self.network, self.sampler_kind, self.temperature, self.seed)
