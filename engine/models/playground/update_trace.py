"""One example's forward and backward pass through the next update, for display in slow motion."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.models.mlp.model import BufferName
from engine.models.mlp.training import MLPTrainer
from engine.models.playground.training_run import MLPTrainingRun


class UpdateTrace(NamedTuple):
    """The values of one example in one update. Each list is indexed by layer, starting with the input.

    Attributes:
        phase: The step of the update that is displayed; see `count_phases`.
        position: The example's coordinates in the problem's projection.
        batch_size: The number of examples in the update.
        derivatives: f'(z), for the preactivations z.
        errors: The gradient of this example's loss with respect to the preactivations.
        weight_changes: The whole batch's update to the weights into each layer.
    """

    phase: int
    label: int
    position: NDArray[np.floating]
    batch_size: int
    target: NDArray[np.float32]
    preactivations: list[NDArray[np.float32]]
    activations: list[NDArray[np.float32]]
    derivatives: list[NDArray[np.float32]]
    errors: list[NDArray[np.float32]]
    weight_changes: list[NDArray[np.floating]]

    @property
    def depth(self) -> int:
        return len(self.activations) - 1

    @property
    def is_forward(self) -> bool:
        return self.phase <= self.depth

    @property
    def is_update(self) -> bool:
        return self.phase == count_phases(self.depth) - 1

    @property
    def layer_index(self) -> int:
        """The layer whose activations or errors are computed in this phase."""
        if self.is_forward:
            return self.phase
        return max(1, 2 * self.depth + 1 - self.phase)


def count_phases(depth: int) -> int:
    """Return the number of phases in an update: the input, each layer forward, each backward, and the update."""
    return 2 * depth + 2


def trace_next_update(run: MLPTrainingRun, phase: int) -> UpdateTrace:
    """Apply the next update to a copy of the network, with the training kernel. `run` is not modified."""
    problem = run.problem
    network = run.network.copy()
    trainer = MLPTrainer(network, run.trainer.config, run.seed)
    trainer.moments[:] = run.trainer.moments
    trainer.update_count = run.trainer.update_count
    batch_indices = run.get_next_batch_indices(1)
    trainer.train_batches(
        problem.inputs, problem.targets, batch_indices, np.array([run.settings.learning_rate])
    )

    batch_size = batch_indices.size
    batch_row = run.update_index % batch_size  # varies, so that a repeated batch shows different examples
    example_index = int(batch_indices[0, batch_row])

    def get_layer_values(buffer_name: BufferName) -> list[NDArray[np.float32]]:
        return [
            network.get_layer_buffer(trainer.buffers, buffer_name, layer_index)[batch_row]
            for layer_index in range(network.depth + 1)
        ]

    layer_pairs = zip(run.network.get_layers(), network.get_layers(), strict=True)
    weight_changes = [updated.weights - original.weights for original, updated in layer_pairs]
    return UpdateTrace(
        phase=phase,
        label=int(problem.dataset.labels[example_index]),
        position=problem.projection.positions[example_index],
        batch_size=batch_size,
        target=problem.targets[example_index],
        preactivations=get_layer_values("preactivations"),
        activations=get_layer_values("activations"),
        derivatives=get_layer_values("derivatives"),
        errors=[errors * batch_size for errors in get_layer_values("errors")],  # the kernel divides by it
        weight_changes=[np.empty((0, 0)), *weight_changes],
    )
