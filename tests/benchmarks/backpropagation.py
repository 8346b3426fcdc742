"""The time for an epoch of Adam, against PyTorch and scikit-learn at their faster thread count."""

import statistics
import warnings
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from engine.core.batches import BatchSampler
from engine.kernels.thread_pool import CPU_COUNT
from engine.models.mlp.model import MLP, Activation, create_random_layer
from engine.models.mlp.training import MLPTrainer, TrainingConfig
from engine.scenes.playground.edits import ChangeSettings
from tests.benchmarks.common import (
    flatten_images,
    load_mnist,
    measure_median_seconds,
    measure_seconds,
    print_result,
)
from tests.support.reference_models import load_preset

MNIST_LAYER_SIZES = (784, 500, 500, 2000, 10)
MNIST_IMAGE_COUNT = 10_000
PRESET_UPDATE_COUNT = 2000
PRESET_REPEAT_COUNT = 5
TORCH_ACTIVATIONS = {"tanh": torch.nn.Tanh, "relu": torch.nn.ReLU, "sigmoid": torch.nn.Sigmoid}


@dataclass(frozen=True)
class Workload:
    """A classification problem and its hyperparameters, which every library receives."""

    layer_sizes: tuple[int, ...]
    activation: str
    inputs: NDArray[np.float32]
    labels: NDArray[np.int64]
    batch_size: int
    learning_rate: float
    epoch_count: int


def train_with_torch(workload):
    modules = []
    for input_size, output_size in pairwise(workload.layer_sizes):
        modules += [torch.nn.Linear(input_size, output_size), TORCH_ACTIVATIONS[workload.activation]()]
    model = torch.nn.Sequential(*modules[:-1])  # the loss function applies the output activation
    optimizer = torch.optim.Adam(model.parameters(), workload.learning_rate, fused=True)

    inputs = torch.from_numpy(workload.inputs)
    targets = torch.from_numpy(workload.labels)
    if workload.layer_sizes[-1] == 1:
        targets = targets[:, None].float()
        loss_function = torch.nn.BCEWithLogitsLoss()
    else:
        loss_function = torch.nn.CrossEntropyLoss()

    for _ in range(workload.epoch_count):
        for batch_indices in torch.randperm(len(inputs)).split(workload.batch_size):
            optimizer.zero_grad()
            loss_function(model(inputs[batch_indices]), targets[batch_indices]).backward()
            optimizer.step()


def train_with_sklearn(workload):
    classifier = MLPClassifier(
        hidden_layer_sizes=workload.layer_sizes[1:-1],
        activation=workload.activation.replace("sigmoid", "logistic"),
        alpha=0,
        batch_size=workload.batch_size,
        learning_rate_init=workload.learning_rate,
        max_iter=workload.epoch_count,
        n_iter_no_change=workload.epoch_count,
    )
    classifier.fit(workload.inputs, workload.labels)


def train_with_spindream(workload):
    """Train one epoch of a multiclass problem."""
    rng = np.random.default_rng(0)
    layer_shapes = list(pairwise(workload.layer_sizes))
    layers = [
        create_random_layer(*shape, Activation(workload.activation), rng) for shape in layer_shapes[:-1]
    ]
    layers.append(create_random_layer(*layer_shapes[-1], Activation.SOFTMAX, rng))
    targets = np.eye(workload.layer_sizes[-1], dtype=np.float32)[workload.labels]
    batch_sampler = BatchSampler(np.arange(len(workload.inputs)), workload.batch_size, 0)
    batch_indices = batch_sampler.get_batch_indices(0, batch_sampler.batches_per_epoch)
    learning_rates = np.full(len(batch_indices), workload.learning_rate)
    trainer = MLPTrainer(MLP(layers), TrainingConfig())
    trainer.train_batches(workload.inputs, targets, batch_indices, learning_rates, CPU_COUNT)


def measure_peer_epoch_seconds(train, workload):
    """Return the median time per epoch, on one thread or on all, whichever is faster."""
    medians = []
    for thread_count in sorted({1, CPU_COUNT}):
        torch.set_num_threads(thread_count)
        with threadpool_limits(thread_count):
            medians.append(measure_median_seconds(partial(train, workload)))
    return min(medians) / workload.epoch_count


def compare_with_peers(label, epoch_seconds, workload):
    torch_seconds = measure_peer_epoch_seconds(train_with_torch, workload)
    sklearn_seconds = measure_peer_epoch_seconds(train_with_sklearn, workload)
    speedup = min(torch_seconds, sklearn_seconds) / epoch_seconds
    print_result(
        label,
        f"{1000 * epoch_seconds:.3g} ms; PyTorch {1000 * torch_seconds:.4g} ms, "
        f"scikit-learn {1000 * sklearn_seconds:.4g} ms; {speedup:.1f}x",
    )


def format_layer_sizes(layer_sizes):
    return "-".join(map(str, layer_sizes))


def benchmark_preset(preset_name, **overrides):
    """Time the playground scene itself, including the scores that it computes for its learning curve."""
    epoch_count = PRESET_UPDATE_COUNT // load_preset(preset_name).training_run.updates_per_epoch
    run_seconds = []
    for _ in range(PRESET_REPEAT_COUNT):
        simulation = load_preset(preset_name)
        ChangeSettings({"target_loss": None, "epochs": epoch_count} | overrides).apply(simulation)
        run_seconds.append(measure_seconds(partial(simulation.advance, epoch_count)))
        assert simulation.epoch == epoch_count

    settings = simulation.settings
    problem = simulation.training_run.problem
    example_count = len(problem.train_indices)
    workload = Workload(
        layer_sizes=problem.layer_sizes,
        activation=settings.activation,
        inputs=problem.inputs[problem.train_indices],
        labels=problem.dataset.labels[problem.train_indices],
        batch_size=min(settings.batch_size, example_count),
        learning_rate=settings.learning_rate,
        epoch_count=epoch_count,
    )
    label = f"{preset_name}, {format_layer_sizes(problem.layer_sizes)}, {example_count} examples"
    if settings.target_loss:
        label += ", checking a target loss"
    compare_with_peers(label, statistics.median(run_seconds) / epoch_count, workload)


def benchmark_mnist(activation):
    dataset = load_mnist("train", count=MNIST_IMAGE_COUNT)
    workload = Workload(
        layer_sizes=MNIST_LAYER_SIZES,
        activation=activation,
        inputs=np.ascontiguousarray(flatten_images(dataset.images), np.float32),
        labels=dataset.labels.astype(np.int64),
        batch_size=100,
        learning_rate=1e-3,
        epoch_count=1,
    )
    label = f"MNIST, {format_layer_sizes(MNIST_LAYER_SIZES)}, {activation}, {MNIST_IMAGE_COUNT:,} examples"
    compare_with_peers(label, measure_median_seconds(partial(train_with_spindream, workload)), workload)


def main():
    warnings.simplefilter("ignore", ConvergenceWarning)
    benchmark_preset("xor", hidden=(2,))
    for preset_name in ("xor", "circles", "spirals"):
        benchmark_preset(preset_name)
    benchmark_preset("xor", target_loss=1e-30)
    for activation in ("sigmoid", "relu"):
        benchmark_mnist(activation)
