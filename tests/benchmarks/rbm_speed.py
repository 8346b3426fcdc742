"""An epoch of PCD-1, and Gibbs steps of one chain, against PyTorch and scikit-learn at their faster thread count."""

import statistics
from collections import defaultdict
from functools import partial

import numpy as np
import torch
from sklearn.neural_network import BernoulliRBM
from threadpoolctl import threadpool_limits

from engine.kernels.thread_pool import CPU_COUNT
from engine.models.rbm.chains import GibbsChains
from engine.scenes.rbm.edits.model import Train
from tests.benchmarks.common import flatten_images, load_mnist, measure_seconds, print_result
from tests.support.reference_models import create_rbm_simulation, train_rbm

LEARNING_RATE = 0.05
ROUND_COUNT = 5
GIBBS_STEP_COUNT = 10_000
SYNTHETIC_SIZES = ((8, 16, 50_000), (32, 128, 10_000), (64, 1000, 2000))  # side length, hidden units, images


def measure_spindream_epoch(images, hidden_count, batch_size):
    """Time the first epoch from random weights, including diagnostics, as `train --epochs 1` runs it."""
    simulation = create_rbm_simulation(
        images,
        hidden=hidden_count,
        batch=batch_size,
        epochs=1,
        method="pcd",
        steps=1,
        rate=LEARNING_RATE,
        held_out=0,
        mirror=False,
    )
    Train().apply(simulation)
    training_run = simulation.training_run

    def run_epoch():
        while training_run.trainer:
            training_run.train_slice(CPU_COUNT)

    return measure_seconds(run_epoch)


def sample_bernoulli(probabilities):
    return torch.rand_like(probabilities).lt_(probabilities)  # several times faster than torch.bernoulli


@torch.no_grad()
def train_torch_epoch(inputs, hidden_count, batch_size):
    visible_count = inputs.shape[1]
    weights = 0.01 * torch.randn(visible_count, hidden_count)
    visible_bias = torch.zeros(visible_count)
    hidden_bias = torch.zeros(hidden_count)
    chain_states = torch.zeros(batch_size, hidden_count)
    step_size = LEARNING_RATE / batch_size
    for data_visible in torch.from_numpy(inputs).split(batch_size):
        data_hidden = torch.addmm(hidden_bias, data_visible, weights).sigmoid_()
        model_visible = sample_bernoulli(torch.addmm(visible_bias, chain_states, weights.T).sigmoid_())
        model_hidden = torch.addmm(hidden_bias, model_visible, weights).sigmoid_()
        weights.addmm_(data_visible.T, data_hidden, alpha=step_size)
        weights.addmm_(model_visible.T, model_hidden, alpha=-step_size)
        visible_bias.add_(data_visible.sum(0) - model_visible.sum(0), alpha=step_size)
        hidden_bias.add_(data_hidden.sum(0) - model_hidden.sum(0), alpha=step_size)
        chain_states = sample_bernoulli(model_hidden)


def compare_with_peers(label, measure_spindream, run_torch, run_sklearn):
    """Print median times. The libraries alternate, so that background load affects them equally.

    Args:
        measure_spindream: Returns its own elapsed seconds, so that it can exclude its setup.
    """
    peers = {"PyTorch": run_torch, "scikit-learn": run_sklearn}
    thread_counts = sorted({1, CPU_COUNT})
    spindream_timings = []
    peer_timings = defaultdict(list)
    for _ in range(ROUND_COUNT):
        spindream_timings.append(measure_spindream())
        for name, run_peer in peers.items():
            for thread_count in thread_counts:
                torch.set_num_threads(thread_count)
                with threadpool_limits(thread_count):
                    peer_timings[name, thread_count].append(measure_seconds(run_peer))

    seconds = statistics.median(spindream_timings)
    peer_seconds = {
        name: min(statistics.median(peer_timings[name, thread_count]) for thread_count in thread_counts)
        for name in peers
    }
    peer_results = ", ".join(f"{name} {median:.3f}" for name, median in peer_seconds.items())
    print_result(label, f"{seconds:.3f} s; {peer_results}: {min(peer_seconds.values()) / seconds:.1f}x")


def benchmark_epoch(description, images, hidden_count, batch_size):
    inputs = flatten_images(images)
    sklearn_rbm = BernoulliRBM(hidden_count, learning_rate=LEARNING_RATE, batch_size=batch_size, n_iter=1)
    compare_with_peers(
        f"{inputs.shape[1]}x{hidden_count}, batch {batch_size}, {len(inputs):,} {description}",
        partial(measure_spindream_epoch, images, hidden_count, batch_size),
        partial(train_torch_epoch, inputs, hidden_count, batch_size),
        partial(sklearn_rbm.fit, inputs),
    )


def benchmark_gibbs_steps(images):
    rbm = train_rbm(create_rbm_simulation(images, epochs=5), CPU_COUNT).rbm
    initial_visible = flatten_images(images[:1])
    chains = GibbsChains(rbm, 1, 0)
    chains.initialize_visible(initial_visible)

    weights = torch.tensor(rbm.weights)
    visible_bias = torch.tensor(rbm.visible_bias)
    hidden_bias = torch.tensor(rbm.hidden_bias)

    def run_torch():
        visible = torch.tensor(initial_visible[0])
        for _ in range(GIBBS_STEP_COUNT):
            hidden = sample_bernoulli(torch.addmv(hidden_bias, weights.T, visible).sigmoid_())
            visible = sample_bernoulli(torch.addmv(visible_bias, weights, hidden).sigmoid_())

    sklearn_rbm = BernoulliRBM(rbm.hidden_count).fit(initial_visible)
    sklearn_rbm.components_ = rbm.weights.T.copy()
    sklearn_rbm.intercept_visible_ = rbm.visible_bias
    sklearn_rbm.intercept_hidden_ = rbm.hidden_bias

    def run_sklearn():
        visible = initial_visible
        for _ in range(GIBBS_STEP_COUNT):
            visible = sklearn_rbm.gibbs(visible).astype(np.float32)

    compare_with_peers(
        f"{rbm.visible_count}x{rbm.hidden_count}, {GIBBS_STEP_COUNT:,} Gibbs steps of one chain",
        lambda: measure_seconds(partial(chains.run, GIBBS_STEP_COUNT)),
        run_torch,
        run_sklearn,
    )


def benchmark_mnist():
    binary_images = load_mnist("train", threshold=0.5).images
    benchmark_epoch("binarized digits", binary_images, hidden_count=500, batch_size=100)
    benchmark_gibbs_steps(binary_images)
    benchmark_epoch("inverted digits", 1 - binary_images[:20_000], hidden_count=500, batch_size=100)
    grayscale_images = load_mnist("train", count=20_000).images
    benchmark_epoch("grayscale digits", grayscale_images, hidden_count=500, batch_size=100)


def benchmark_synthetic_images():
    rng = np.random.default_rng(0)
    for side_length, hidden_count, image_count in SYNTHETIC_SIZES:
        shape = (image_count, side_length, side_length)
        binary_images = (rng.random(shape) < 0.5).astype(np.float32)
        # The largest model is slow with small batches, so that case uses a quarter of the images.
        small_batch_images = binary_images[: image_count // 4] if side_length == 64 else binary_images
        benchmark_epoch("random binary images", small_batch_images, hidden_count, batch_size=10)
        benchmark_epoch("random binary images", binary_images, hidden_count, batch_size=500)
        grayscale_images = rng.random(shape, np.float32)
        benchmark_epoch("grayscale images (Gaussian units)", grayscale_images, hidden_count, batch_size=100)


PARTS = {"mnist": benchmark_mnist, "synthetic": benchmark_synthetic_images}


def main():
    for benchmark in PARTS.values():
        benchmark()
