"""The positive and negative phase of one contrastive divergence update."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from engine.models.rbm.trainer import RBMTrainer


@dataclass(frozen=True, eq=False)
class PhaseActivations:
    visible: NDArray[np.float32]  # states, shape (batch_size, visible_count)
    hidden: NDArray[np.float32]  # probabilities, shape (batch_size, hidden_count)


@dataclass(frozen=True, eq=False)
class UpdateBreakdown:
    """The terms of a weight update, which is learning_rate * (positive correlation - negative correlation).

    Attributes:
        positive_phase: The batch of training images.
        negative_phase: Their reconstructions or, if `is_persistent`, the persistent chains.
        visible_center: Shape (visible_count,); zeros without centering.
        hidden_center: Shape (hidden_count,); zeros without centering.
    """

    positive_phase: PhaseActivations
    negative_phase: PhaseActivations
    visible_center: NDArray[np.float32]
    hidden_center: NDArray[np.float32]
    learning_rate: float
    is_persistent: bool

    @classmethod
    def from_last_update(cls, trainer: RBMTrainer) -> Self:
        return cls(
            positive_phase=_copy_activations(trainer, trainer.positive_rows),
            negative_phase=_copy_activations(trainer, trainer.negative_rows),
            visible_center=trainer.buffers.visible_center,
            hidden_center=trainer.buffers.hidden_center[: trainer.rbm.hidden_count].copy(),
            learning_rate=trainer.learning_rate,
            is_persistent=trainer.hyperparameters.method == "pcd",
        )

    def compute_correlation(self, phase: PhaseActivations, hidden_index: int) -> NDArray[np.float32]:
        """Return the batch mean of (v - visible_center)(h_j - hidden_center_j), shape (visible_count,)."""
        hidden_deviations = phase.hidden[:, hidden_index] - self.hidden_center[hidden_index]
        return hidden_deviations @ (phase.visible - self.visible_center) / len(hidden_deviations)


def _copy_activations(trainer: RBMTrainer, rows: slice) -> PhaseActivations:
    return PhaseActivations(
        trainer.buffers.visible.states[rows, : trainer.rbm.visible_count].copy(),
        trainer.buffers.hidden.means[rows, : trainer.rbm.hidden_count].copy(),
    )
