"""Runs the perceptron scene. One step applies the perceptron rule to one row of the truth table."""

from typing import Self, override

import numpy as np
from numpy.typing import NDArray

from engine.io.archive import Archive
from engine.models.perceptron.circuit import train_on_row
from engine.models.perceptron.gates import ROW_COUNT
from engine.runtime.edits import Edit
from engine.runtime.simulation import Simulation
from engine.scenes.perceptron import edits, serialization, snapshot
from engine.scenes.perceptron.snapshot import PerceptronSnapshot
from engine.scenes.perceptron.state import PerceptronState

_STEPS_PER_SLICE = 40


class PerceptronSimulation(PerceptronState, Simulation[None, PerceptronSnapshot]):
    kind = "perceptron"

    @property
    @override
    def is_finished(self) -> bool:
        return self.is_solved

    @property
    @override
    def steps_per_slice(self) -> float:
        return _STEPS_PER_SLICE

    @override
    def advance(self, step_count: float) -> None:
        """Train on the rows in cyclic order, and stop early at the update that solves the table."""
        for _ in range(round(step_count)):
            self.circuit, self.last_update = train_on_row(self.circuit, self.step_count % ROW_COUNT)
            self.step_count += 1
            error_count = self.truth_table.error_count
            self.curve.append_rows(np.array([[self.step_count, error_count, *self.circuit.neurons[-1]]]))
            if self.last_update.residual != 0 and error_count == 0:
                return

    @override
    def run_background_slice(self, is_playing: bool) -> bool:
        return False

    @override
    def set_view(self, view: None) -> None:
        """Do nothing: every snapshot holds the whole scene."""

    @override
    def create_snapshot(self) -> PerceptronSnapshot:
        return snapshot.create_snapshot(self)

    @override
    def create_reset_edit(self) -> Edit[PerceptronState]:
        return edits.create_reset_edit(self)

    @override
    def to_archive(self) -> Archive:
        return serialization.dump_state(self)

    @classmethod
    @override
    def from_archive(cls, archive: Archive) -> Self:
        return serialization.load_state(cls, archive)

    @override
    def export_arrays(self) -> dict[str, NDArray[np.generic]]:
        return serialization.export_arrays(self)
