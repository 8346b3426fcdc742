"""The data of a Hopfield scene."""

from typing import override

import numpy as np
from numpy.typing import NDArray

from engine.core.curve import Curve
from engine.models.hopfield.capacity import CapacityConfig
from engine.models.hopfield.memories import Memories
from engine.models.hopfield.recall import RecallResult, classify_recall
from engine.models.ising.dense import DenseSpinNetwork
from engine.models.ising.model import Indices, NetworkArrayName
from engine.models.ising.samplers import DenseSampler, SamplerKind
from engine.runtime.edits import Setting
from engine.scenes.ising.state import IsingState


class HopfieldState(IsingState):
    """An Ising state whose weights are derived from stored patterns.

    Attributes:
        initial_state: The cue, which is the spin values after the last edit of them. Reset restores it.
        memories: Assigning them recomputes the weights.
        synchronous: Whether a sweep updates all spins at once.
        capacity_config: The settings of the capacity experiment, which uses random patterns of its own.
    """

    network: DenseSpinNetwork
    sampler: DenseSampler
    initial_state: NDArray[np.int8]

    memories: Setting[HopfieldState, Memories] = Setting(on_change=lambda state: state._on_memories_changed())
    synchronous: Setting[HopfieldState, bool] = Setting(
        on_change=lambda state: state._on_update_mode_changed()
    )
    capacity_config: Setting[HopfieldState, CapacityConfig] = Setting()

    def __init__(
        self,
        network: DenseSpinNetwork,
        temperature: float,
        seed: int,
        sampler_kind: SamplerKind = SamplerKind.GIBBS,
    ) -> None:
        super().__init__(network, temperature, seed, sampler_kind)
        self.initial_state = network.state.copy()
        self.synchronous = False
        self.capacity_config = CapacityConfig()
        self._recall_curve: Curve | None = None
        self._recall_start_position = 0.0
        self.memories = Memories(np.zeros((0, network.spin_count), np.int8), names=())
        self._on_memories_changed()

    @property
    def shape(self) -> tuple[int, int]:
        """The (height, width) of a pattern."""
        return self.network.layout.height, self.network.layout.width

    @property
    def recall_result(self) -> RecallResult:
        return classify_recall(
            self.network, self.memories, self.initial_state, self.synchronous, self.temperature
        )

    def ensure_recall_curve(self) -> Curve:
        """Return the curve of (sweeps since the cue, energy, overlap with each memory).

        If an edit has discarded the curve, a new one starts at the current state.
        """
        if self._recall_curve is None:
            self._recall_start_position = self.sweep_position
            self._recall_curve = Curve(2 + len(self.memories), decimate=self.temperature == 0)
            self.record_recall_point(self.sweep_position)
        return self._recall_curve

    def record_recall_point(self, sweep_position: float) -> None:
        """Append the current energy and overlaps to the recall curve."""
        curve = self.ensure_recall_curve()
        energy, _ = self.observables
        overlaps = self.memories.compute_overlaps(self.network.state)
        curve.append_rows(np.array([[sweep_position - self._recall_start_position, energy, *overlaps]]))

    @override
    def on_array_edited(self, array_name: NetworkArrayName, indices: Indices) -> None:
        super().on_array_edited(array_name, indices)
        if array_name == "state":
            self.initial_state = self.network.state.copy()
            self._recall_curve = None

    @override
    def set_chain_position(
        self, sweep_count: int, update_index: int, replica_states: NDArray[np.int8]
    ) -> None:
        if update_index >= self._updates_per_sweep:
            update_index = 0  # undo can restore a partial sweep after a switch to synchronous updates
        super().set_chain_position(sweep_count, update_index, replica_states)
        self._recall_curve = None

    @property
    @override
    def _updates_per_sweep(self) -> int:
        return 1 if self.synchronous else super()._updates_per_sweep

    def _on_memories_changed(self) -> None:
        self.network.factors = self.memories.factors
        if not self.has_initial_state:  # the network has been resized
            self.initial_state = self.network.state.copy()
        self._on_energy_changed()

    def _on_update_mode_changed(self) -> None:
        self._abandon_sweep()
        self._restart_analysis()

    @override
    def _on_energy_changed(self) -> None:
        super()._on_energy_changed()
        self._recall_curve = None
