"""The data of a Necker cube scene."""

from typing import override

import numpy as np
from numpy.typing import NDArray

from engine.core.curve import Curve
from engine.core.errors import InputError
from engine.models.ising.layouts import GraphLayout
from engine.models.ising.model import SpinNetwork
from engine.models.ising.samplers import SamplerKind
from engine.models.necker.model import (
    DOMINANCE_THRESHOLD,
    UNIT_COUNT,
    Percept,
    classify_percept,
    compute_dominance,
)
from engine.scenes.ising.state import IsingState


class NeckerState(IsingState):
    """An Ising state whose first 16 spins are the Necker cube's units.

    Attributes:
        reversal_count: The number of changes from one cube to the other since the scene was opened or reset.
        dominance_curve: Rows of (sweep, `compute_dominance`).
    """

    protected_spin_count = UNIT_COUNT

    def __init__(
        self,
        network: SpinNetwork,
        temperature: float,
        seed: int,
        sampler_kind: SamplerKind = SamplerKind.GIBBS,
    ) -> None:
        if not isinstance(network.layout, GraphLayout):
            raise InputError("a Necker cube must be a network, not a lattice")
        if network.spin_count < UNIT_COUNT:
            raise InputError(f"a Necker cube needs at least {UNIT_COUNT} atoms, not {network.spin_count}")
        super().__init__(network, temperature, seed, sampler_kind)
        self.reversal_count = 0
        self.dominance_curve = Curve(2)
        self._dominant_sign = 0  # the sign of the last dominance that reached the threshold, or 0 if none has

    @property
    def harmony(self) -> float:
        """The negative of the energy."""
        energy, _ = self.observables
        return -energy

    @property
    def percept(self) -> Percept:
        return classify_percept(self.network)

    def count_reversals(self, samples: NDArray[np.int8]) -> None:
        """Add the reversals in the chain's next `samples`, of shape (sweep_count, spin_count), to the count."""
        dominances = compute_dominance(samples)
        decisive_dominances = dominances[np.abs(dominances) >= DOMINANCE_THRESHOLD]
        signs = np.concatenate([[self._dominant_sign], np.sign(decisive_dominances)])
        self.reversal_count += int((signs[1:] * signs[:-1] < 0).sum())
        self._dominant_sign = int(signs[-1])

    @override
    def set_chain_position(
        self, sweep_count: int, update_index: int, replica_states: NDArray[np.int8]
    ) -> None:
        super().set_chain_position(sweep_count, update_index, replica_states)
        self.dominance_curve.truncate_after(self.sweep_position)
        if sweep_count == 0:
            self.reversal_count = 0
            self._dominant_sign = 0
