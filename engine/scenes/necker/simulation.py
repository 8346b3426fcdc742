"""Advances a Necker cube scene. One step is one sweep."""

from typing import Any, override

import numpy as np
from numpy.typing import NDArray

from engine.models.ising.samplers import SweepResult
from engine.models.necker.model import (
    compute_dominance,
)
from engine.scenes.ising.simulation import IsingSimulation
from engine.scenes.necker.snapshot import NeckerSnapshot, create_necker_snapshot
from engine.scenes.necker.state import NeckerState


class NeckerSimulation(NeckerState, IsingSimulation):
    """An Ising simulation that also tracks which cube is dominant."""

    kind = "necker"

    @override
    def run_background_slice(self, is_playing: bool) -> bool:
        # The convergence diagnostic is skipped: staying in one percept is the intended behavior.
        return self.view.show_exact and super().run_background_slice(is_playing)

    @override
    def create_snapshot(self) -> NeckerSnapshot:
        return create_necker_snapshot(self)

    @override
    def export_arrays(self) -> dict[str, Any]:
        return super().export_arrays() | {"harmony": self.harmony, "reading": self.percept.value}

    @override
    def _run_sampler(
        self, temperatures: NDArray[np.float64], store_samples: bool, skip_count: int
    ) -> SweepResult:
        result = super()._run_sampler(temperatures, store_samples=True, skip_count=skip_count)
        self.count_reversals(result.samples)
        return result

    @override
    def _record_observables(self, sweep_positions: NDArray[Any], observables: NDArray[np.float64]) -> None:
        # Only the last point is kept, because the dominance is known only for the current state.
        super()._record_observables(sweep_positions[-1:], observables[-1:])
        self.dominance_curve.append_rows(
            np.array([[sweep_positions[-1], compute_dominance(self.network.state)]])
        )
