"""Factories of small models, and slow reference implementations to compare the engine with."""

import itertools
import math

import numpy as np

from engine.core.tasks import run_to_completion
from engine.core.vartype import Vartype
from engine.io.datasets.dataset import ImageDataset
from engine.models.ising.layouts import GraphLayout, LatticeLayout, LatticeShape, compute_ring_positions
from engine.models.ising.model import SpinNetwork
from engine.models.ising.samplers import SamplerKind
from engine.models.ising.scan import ScanConfig, TemperatureScan
from engine.models.rbm.likelihood import compute_exact_log_z, compute_log_likelihoods
from engine.models.rbm.model import RBMModel
from engine.models.rbm.settings import TrainingSettings
from engine.scenes.files import load_scene
from engine.scenes.presets import find_scene
from engine.scenes.rbm.edits.model import Train
from engine.scenes.rbm.simulation import RBMSimulation


def load_preset(name, seed=None):
    """Return the simulation of a built-in scene."""
    return load_scene(find_scene(name), seed).simulation


def create_graph_network(spin_count, bonds=(), field=0.0, vartype=Vartype.SPIN):
    """Return a network whose spins are all up. `bonds` has rows of (first spin, second spin, weight)."""
    bond_rows = np.array(bonds, float).reshape(-1, 3)
    layout = GraphLayout(bond_rows[:, :2].astype(np.int32), compute_ring_positions(spin_count))
    network = SpinNetwork.from_weights(layout, bond_rows[:, 2].copy(), vartype)
    network.uniform_field = field
    return network


def create_complete_graph(spin_count, vartype=Vartype.SPIN):
    """Return a network in which every pair of spins has a bond of weight 0."""
    bonds = [(first, second, 0) for first in range(spin_count) for second in range(first)]
    return create_graph_network(spin_count, bonds, vartype=vartype)


def create_barrier_network():
    """Return three spins in a row whose two ground states are separated by an energy barrier of 198."""
    return create_graph_network(3, [(0, 1, -50), (1, 2, 99)])


def create_random_graph(spin_count, bond_count, seed=0):
    """Return a network of random bonds with weights of ±1. A pair may be joined more than once."""
    rng = np.random.default_rng(seed)
    first_spins = rng.integers(0, spin_count, bond_count)
    second_spins = (first_spins + rng.integers(1, spin_count, bond_count)) % spin_count
    weights = rng.choice([-1, 1], bond_count)
    return create_graph_network(spin_count, np.column_stack([first_spins, second_spins, weights]))


def create_lattice_network(width, height, periodic=True, weight=1.0, shape="square", depth=1):
    layout = LatticeLayout(width, height, periodic, LatticeShape(shape), depth)
    return SpinNetwork.from_weights(layout, np.full(layout.weight_count, weight))


def randomize_network(network, seed, clamp_count=1):
    """Give `network` random weights, fields, spin values and clamps and a uniform field, and return it."""
    rng = np.random.default_rng(seed)
    network.weights[:] = rng.normal(0, 0.7, len(network.weights))
    network.fields[:] = rng.normal(0, 0.4, network.spin_count)
    network.uniform_field = 0.15
    network.state[:] = network.sample_random_state(rng)
    network.clamped[rng.permutation(network.spin_count)[:clamp_count]] = True
    return network


def compute_reference_energy(network, states):
    """Return E(s) by its definition, for `states` of shape (..., spin_count)."""
    if isinstance(network.layout, LatticeLayout):
        bonds = _list_lattice_bonds(network.layout, network.weights)
    else:
        bonds = [(*edge, weight) for edge, weight in zip(network.layout.edges, network.weights, strict=True)]
    bond_sum = sum(weight * states[..., first] * states[..., second] for first, second, weight in bonds)
    return -bond_sum - states @ (network.fields + network.uniform_field)


def _list_lattice_bonds(layout, weights):
    """Return (first spin, second spin, weight) for each bond, without using the layout's own methods."""
    array_shape = (layout.depth, layout.height, layout.width)
    third_offset = (0, 1, 1) if layout.shape == "triangular" else (1, 0, 0)
    offsets = [(0, 0, 1), (0, 1, 0), third_offset]  # (layer, row, column)
    bonds = []
    for (axis, *coordinates), weight in np.ndenumerate(weights.reshape(-1, *array_shape)):
        neighbor_coordinates = np.add(coordinates, offsets[axis])
        if layout.shape == "honeycomb" and axis == 1 and sum(coordinates) % 2:
            continue
        if not layout.periodic and (neighbor_coordinates >= array_shape).any():
            continue
        first_spin = np.ravel_multi_index(coordinates, array_shape)
        second_spin = np.ravel_multi_index(neighbor_coordinates, array_shape, mode="wrap")
        bonds.append((first_spin, second_spin, weight))
    return bonds


def enumerate_distribution(network, temperature):
    """Return every state that the clamps allow, shape (state_count, spin_count), and its probability."""
    allowed_values = [
        [value] if is_clamped else [network.vartype.low_value, 1]
        for value, is_clamped in zip(network.state, network.clamped, strict=True)
    ]
    states = np.array(list(itertools.product(*allowed_values)))
    energies = compute_reference_energy(network, states)
    factors = np.exp(-(energies - energies.min()) / temperature)
    return states, factors / factors.sum()


def compute_state_frequencies(samples, states):
    """Return the fraction of the rows of `samples` that equal each row of `states`."""
    spin_count = states.shape[1]
    bit_values = 1 << np.arange(spin_count)
    counts = np.bincount((samples > 0) @ bit_values, minlength=2**spin_count)
    return counts[(states > 0) @ bit_values] / len(samples)


def run_scan(network, seed, **config):
    """Return a completed temperature scan. `config` holds the fields of `ScanConfig`."""
    scan = TemperatureScan(network, SamplerKind.GIBBS, ScanConfig(**config), seed)
    for tasks in scan.iter_rounds():
        for task in tasks:
            scan.add_point(run_to_completion(task))
    return scan


def create_random_rbm(shape, hidden_count, seed=0, scale=1.0, visible_std=0.0):
    """Return an RBM for images of `shape`, with normally distributed parameters of standard deviation `scale`."""
    rng = np.random.default_rng(seed)
    visible_count = shape[0] * shape[1]
    weights = rng.normal(0, scale, (visible_count, hidden_count))
    visible_bias = rng.normal(0, scale, visible_count)
    hidden_bias = rng.normal(0, scale, hidden_count)
    return RBMModel(shape, weights, visible_bias, hidden_bias, visible_std)


def create_rbm_simulation(images, seed=0, **settings):
    """Return an untrained simulation with `images` as its training set. `settings` goes to `TrainingSettings`."""
    training_set = ImageDataset(np.asarray(images, np.float32))
    simulation = RBMSimulation(RBMModel.create_blank(training_set.shape, 4), training_set, seed)
    simulation.settings = TrainingSettings(**settings)
    return simulation


def train_rbm(simulation, thread_count=1):
    """Run training to its end, and return `simulation`."""
    Train().apply(simulation)
    while simulation.training_run.trainer:
        simulation.training_run.train_slice(thread_count)
    simulation.reset_samplers()
    return simulation


def compute_centering_likelihoods(digits, epoch_count):
    """Train three RBMs of 16 hidden units, and return the mean exact log-likelihood of each on its own data.

    They are centered on `digits`, centered on `1 - digits`, and uncentered on `1 - digits`.
    """

    def compute_mean_likelihood(images, centering):
        simulation = create_rbm_simulation(
            images, hidden_count=16, epoch_count=epoch_count, learning_rate=0.05, centering=centering
        )
        rbm = train_rbm(simulation).rbm
        log_z = run_to_completion(compute_exact_log_z(rbm)).value
        return compute_log_likelihoods(rbm, images[:5000], log_z, seed=0).mean()

    inverted_digits = 1 - digits
    return (
        compute_mean_likelihood(digits, centering=True),
        compute_mean_likelihood(inverted_digits, centering=True),
        compute_mean_likelihood(inverted_digits, centering=False),
    )


def find_nearest_images(frames, images):
    """Return the index of the image that each frame matches, or -1 if it is not clearly close to any.

    Args:
        frames: Shape (frame_count, height, width).
        images: Shape (image_count, height, width).
    """
    squared_distances = ((frames[:, None] - images) ** 2).sum(axis=(2, 3))
    squared_separations = ((images[:, None] - images) ** 2).sum(axis=(2, 3))
    min_separation = squared_separations[~np.eye(len(images), dtype=bool)].min(initial=np.inf)
    threshold = min(min_separation / 5, 25)
    return np.where(squared_distances.min(axis=1) < threshold, squared_distances.argmin(axis=1), -1)


def _create_arc(center_x, center_y, radius_x, radius_y, start_degrees, end_degrees):
    """Return points about 20 degrees apart on an ellipse."""
    point_count = 2 + abs(end_degrees - start_degrees) // 20
    angles = np.radians(np.linspace(start_degrees, end_degrees, point_count))
    return [
        (center_x + radius_x * math.cos(angle), center_y + radius_y * math.sin(angle)) for angle in angles
    ]


_HEAD_OUTLINE = _create_arc(15.5, 15.5, 13, 13.5, 0, 360)
# A smiling, a frowning and a neutral face on a 32x32 canvas. Each stroke is a list of (column, row) points.
FACE_STROKES = [
    [
        _HEAD_OUTLINE,
        [(10, 11), (10, 12)],
        [(21, 11), (21, 12)],
        _create_arc(15.5, 19, 7, 5, 10, 170),
    ],
    [
        _HEAD_OUTLINE,
        [(8, 11), (13, 8)],
        [(23, 11), (18, 8)],
        [(11, 13), (11, 14)],
        [(20, 13), (20, 14)],
        _create_arc(15.5, 25, 6, 5, 190, 350),
    ],
    [
        _HEAD_OUTLINE,
        _create_arc(10, 11, 3, 3, 0, 360),
        _create_arc(21, 11, 3, 3, 0, 360),
        [(10, 22), (21, 22)],
    ],
]
