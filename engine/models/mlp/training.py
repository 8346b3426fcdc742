"""Loss functions, optimizers and mini-batch backpropagation."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from engine.kernels.backpropagation import Objective, run_batches
from engine.kernels.buffers import allocate_aligned
from engine.kernels.descent import OptimizerState
from engine.kernels.thread_pool import run_parallel_kernel
from engine.models.mlp.model import MLP, Activation
from engine.models.mlp.packing import allocate_batch_buffers, create_training_schedule

_MOMENTUM = 0.9  # also Adam's beta1
_ADAM_BETA2 = 0.999


class OptimizerKind(StrEnum):
    SGD = "plain"
    MOMENTUM = "momentum"
    ADAM = "adam"

    def create_state(self, moments: NDArray[np.floating]) -> OptimizerState:
        """Return the kernel's optimizer argument, which updates `moments` in place.

        Args:
            moments: The first and second moment estimates of the gradient, shape (2, parameter_count).
        """
        momentum = 0.0 if self is OptimizerKind.SGD else _MOMENTUM
        beta2 = _ADAM_BETA2 if self is OptimizerKind.ADAM else 0.0
        return OptimizerState(momentum, beta2, moments[0], moments[1])


class Loss(StrEnum):
    """A loss function. A softmax output always uses cross-entropy."""

    CROSS_ENTROPY = "cross-entropy"  # for sigmoid or softmax outputs
    SQUARED_ERROR = "squared"  # sum((y - target)^2) / 2

    def compute(
        self, logits: NDArray[np.floating], targets: NDArray[np.floating], activation: Activation
    ) -> NDArray[np.float64]:
        """Return the loss of each example, shape (example_count,).

        Args:
            logits: The output preactivations, shape (example_count, output_count). Unlike probabilities, they
                give a finite cross-entropy for a confident wrong prediction.
            targets: Same shape as `logits`.
            activation: The output layer's activation function.
        """
        logits = logits.astype(np.float64)
        if activation is Activation.SOFTMAX:
            log_normalizer = np.logaddexp.reduce(logits, axis=1, keepdims=True)
            return (targets * (log_normalizer - logits)).sum(axis=1)
        if self is Loss.CROSS_ENTROPY:
            return (np.logaddexp(0, logits) - targets * logits).sum(axis=1)
        return ((activation.apply(logits) - targets) ** 2).sum(axis=1) / 2


@dataclass(frozen=True)
class TrainingConfig:
    """The optimizer, and the objective: mean(loss) + l1 * sum(|w|) + l2 * sum(w^2) / 2.

    Biases are not penalized.

    Attributes:
        dropout: The probability of dropping each hidden unit.
        input_dropout: The probability of dropping each input.
    """

    optimizer: OptimizerKind = OptimizerKind.ADAM
    loss: Loss = Loss.CROSS_ENTROPY
    l1: float = 0.0
    l2: float = 0.0
    dropout: float = 0.0
    input_dropout: float = 0.0


class MLPTrainer:
    """Trains a network in place, and holds the optimizer's state.

    Attributes:
        seed: Determines the dropout masks, together with `update_count`.
        update_count: The number of updates so far, on which Adam's bias correction depends.
        moments: The first and second moment estimates, shape (2, len(network.packed.parameters)).
        buffers: The activations and errors of the latest batch; see `MLP.get_layer_buffer`.
    """

    def __init__(self, network: MLP, config: TrainingConfig, seed: int = 0) -> None:
        self.network = network
        self.config = config
        self.seed = seed
        self.update_count = 0
        self.moments = allocate_aligned(2, len(network.packed.parameters))
        self._batch_size = 0
        self.buffers = allocate_batch_buffers(network.packed, self._batch_size)
        self._schedule = create_training_schedule(network.packed)

    def train_batches(
        self,
        inputs: NDArray[np.float32],
        targets: NDArray[np.float32],
        batch_indices: NDArray[np.int64],
        learning_rates: NDArray[np.float64],
        thread_count: int = 1,
    ) -> None:
        """Apply one update per mini-batch. The result does not depend on `thread_count`.

        Args:
            inputs: C-contiguous, shape (example_count, input_count).
            targets: C-contiguous, shape (example_count, output_count).
            batch_indices: The examples of each mini-batch, shape (batch_count, batch_size).
            learning_rates: Shape (batch_count,).
        """
        network = self.network
        # The kernel does not check bounds.
        assert inputs.shape[1:] == network.layer_sizes[:1]
        assert targets.shape == (len(inputs), network.layer_sizes[-1])
        batch_count, batch_size = batch_indices.shape
        if batch_size != self._batch_size:
            self.buffers = allocate_batch_buffers(network.packed, batch_size)
            self._batch_size = batch_size
        run_parallel_kernel(
            run_batches,
            network.limit_thread_count(thread_count, self.buffers),
            self._schedule,
            network.packed,
            self.buffers,
            self._create_objective(),
            self.config.optimizer.create_state(self.moments),
            inputs,
            targets,
            batch_indices,
            learning_rates,
            self.seed,
            self.update_count,
        )
        self.update_count += batch_count

    def step(
        self,
        inputs: NDArray[np.number],
        targets: NDArray[np.number],
        learning_rate: float,
        thread_count: int = 1,
    ) -> None:
        """Apply one update, with all rows of `inputs` and `targets` as the batch."""
        self.train_batches(
            np.ascontiguousarray(inputs, np.float32),
            np.ascontiguousarray(targets, np.float32),
            np.arange(len(inputs))[None],
            np.array([float(learning_rate)]),
            thread_count,
        )

    def _create_objective(self) -> Objective:
        config = self.config
        hidden_dropout_rates = [config.dropout] * (self.network.depth - 1)
        has_softmax_output = self.network.activation_functions[-1] is Activation.SOFTMAX
        return Objective(
            is_squared_error=config.loss is Loss.SQUARED_ERROR and not has_softmax_output,
            l1=float(config.l1),
            l2=float(config.l2),
            dropout_rates=np.array([config.input_dropout, *hidden_dropout_rates, 0.0]),
        )


def compute_gradient(
    network: MLP, config: TrainingConfig, inputs: NDArray[np.number], targets: NDArray[np.number]
) -> NDArray[np.float32]:
    """Return the gradient of `config`'s objective on one batch, in the order of `MLP.get_parameter_vector`."""
    # The kernel does not store the gradient, but momentum's velocity equals it after the first update.
    scratch = network.copy()
    trainer = MLPTrainer(scratch, replace(config, optimizer=OptimizerKind.MOMENTUM))
    trainer.step(inputs, targets, learning_rate=0.0)
    scratch.packed.parameters[:] = trainer.moments[0]
    return scratch.get_parameter_vector()
