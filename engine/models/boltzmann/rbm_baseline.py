"""An RBM that learns a Boltzmann machine's patterns by CD-1, for comparison at equal cost."""

from dataclasses import replace

import numpy as np

from engine.core.vartype import Vartype
from engine.io.datasets.dataset import ImageDataset
from engine.models.boltzmann.exact import compute_exact_fit
from engine.models.boltzmann.machine import Connectivity, create_machine
from engine.models.boltzmann.task import TrainingTask
from engine.models.boltzmann.trainer import get_next_checkpoint
from engine.models.ising.model import SpinNetwork
from engine.models.rbm.hyperparameters import resolve_hyperparameters
from engine.models.rbm.settings import TrainingSettings
from engine.models.rbm.trainer import RBMTrainer, TrainingProgress, initialize_rbm

_MAX_UPDATE_COUNT = 100_000
_UPDATES_PER_SLICE = 200


class RBMBaseline:
    """Full-batch CD-1 training of a binary RBM. Like the Boltzmann machine, it starts with no visible biases.

    Attributes:
        cost_per_update: The number of single-unit updates in one weight update.
        curve: Rows of (cumulative cost, KL divergence). It is replaced, never modified.
    """

    def __init__(self, task: TrainingTask, hidden_count: int, learning_rate: float, seed: int) -> None:
        training_set = ImageDataset(task.patterns.reshape(-1, *task.shape).astype(np.float32))
        settings = TrainingSettings(
            hidden_count=hidden_count,
            visible_type="binary",
            method="cd",
            gibbs_steps=1,
            batch_size=len(training_set),
        )
        hyperparameters = resolve_hyperparameters(training_set, settings)
        hyperparameters = hyperparameters.model_copy(update={"learning_rate": learning_rate})
        rbm = initialize_rbm(training_set, hyperparameters, seed)
        rbm.visible_bias[:] = 0

        self._patterns = task.patterns
        self._trainer = RBMTrainer(rbm, training_set, hyperparameters, TrainingProgress(), seed)
        self._template = create_machine(
            task.visible_count, hidden_count, Connectivity.RESTRICTED, Vartype.BINARY
        )
        # CD-1 samples the hidden layer, the visible layer, and the hidden layer again.
        self.cost_per_update = len(training_set) * (2 * hidden_count + task.visible_count)
        self.curve = np.zeros((0, 2))

    def to_network(self) -> SpinNetwork:
        """Return the RBM's current parameters as a general Boltzmann machine."""
        rbm = self._trainer.rbm
        biases = np.concatenate([rbm.visible_bias, rbm.hidden_bias], dtype=np.float64)
        return replace(self._template, weights=rbm.weights.ravel().astype(np.float64), fields=biases)

    def train_slice(self, max_cost: int) -> bool:
        """Train for a few milliseconds, within a cumulative cost of `max_cost`. Return whether any update ran."""
        start = self._trainer.progress.update_count
        checkpoint = get_next_checkpoint(start)
        stop = min(
            checkpoint, max_cost // self.cost_per_update, start + _UPDATES_PER_SLICE, _MAX_UPDATE_COUNT
        )
        if stop <= start:
            return False
        self._trainer.train(stop - start, run_fraction=0.0)
        if stop == checkpoint:
            fit = compute_exact_fit(self.to_network(), self._patterns)
            self.curve = np.vstack([self.curve, (checkpoint * self.cost_per_update, fit.kl_divergence)])
        return True
