"""Generates a sequence of images from an RBM. The window calls it a daydream."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.core.batches import map_chunks
from engine.core.tasks import Task
from engine.models.rbm.chains import GibbsChains
from engine.models.rbm.hyperparameters import SMALL_DATASET_SIZE, TINY_DATASET_SIZE
from engine.models.rbm.model import RBMModel

_DISPLAY_SEED_OFFSET = 1 << 32


class SamplerConfig(NamedTuple):
    """The steps of one frame. `GibbsChains.run` defines the adaptation parameters."""

    exploration_steps: int
    adaptation_rate: float
    adaptation_decay: float
    relaxation_steps: int
    relaxation_temperature: float  # relative to the sampling temperature


# A few training images make deep, isolated modes, which need fast adaptation. Those of thousands overlap.
_TINY_DATASET_CONFIG = SamplerConfig(
    exploration_steps=2,
    adaptation_rate=0.03,
    adaptation_decay=0.0,
    relaxation_steps=3,
    relaxation_temperature=1.0,
)
_SMALL_DATASET_CONFIG = SamplerConfig(
    exploration_steps=10,
    adaptation_rate=0.003,
    adaptation_decay=0.0,
    relaxation_steps=5,
    relaxation_temperature=1.0,
)
_LARGE_DATASET_CONFIG = SamplerConfig(
    exploration_steps=60,
    adaptation_rate=0.00012,
    adaptation_decay=0.0001,
    relaxation_steps=10,
    relaxation_temperature=0.8,
)


class RBMSampler:
    """Gibbs sampling with adaptive hidden biases, which makes a trained model mix between its modes.

    Standard Gibbs sampling stays in one mode. Here the hidden biases of the exploration chains adapt against
    their current state. Each frame copies those chains to the display chains, which relax under the true biases.
    """

    def __init__(self, rbm: RBMModel, seed: int, chain_count: int = 1) -> None:
        self.rbm = rbm
        self.exploration_chains = GibbsChains(rbm, chain_count, seed)
        self.display_chains = GibbsChains(rbm, chain_count, seed + _DISPLAY_SEED_OFFSET)
        shape = chain_count, rbm.visible_count
        mean_image = np.full(shape, rbm.statistics.mean_image if rbm.statistics else 0.5, np.float64)
        if rbm.is_gaussian:
            self.exploration_chains.initialize_visible(mean_image)
        else:
            is_on = np.random.default_rng(seed).random(shape) < mean_image
            self.exploration_chains.initialize_visible(is_on.astype(np.float32))
        self.display_chains.copy_visible_from(self.exploration_chains)

    def uses_adaptation(self, use_standard_gibbs: bool) -> bool:
        """Return whether the biases adapt, in which case the frames are not samples of the model's distribution."""
        return self.rbm.statistics is not None and not use_standard_gibbs

    def advance(self, temperature: float = 1.0, use_standard_gibbs: bool = False) -> None:
        """Produce the next frame. For standard Gibbs sampling, or an untrained model, that is one step."""
        statistics = self.rbm.statistics
        if use_standard_gibbs or statistics is None:
            self.display_chains.run(1, temperature)
            self.exploration_chains.copy_visible_from(self.display_chains)
            return
        config = _select_config(statistics.image_count)
        self.exploration_chains.run(
            config.exploration_steps, temperature, config.adaptation_rate, config.adaptation_decay
        )
        self.display_chains.copy_visible_from(self.exploration_chains)
        self.display_chains.run(config.relaxation_steps, temperature * config.relaxation_temperature)

    def clamp_hidden(self, clamps: NDArray[np.int8]) -> None:
        self.exploration_chains.clamp_hidden(clamps)
        self.display_chains.clamp_hidden(clamps)

    def clamp_visible(self, clamps: NDArray[np.int8]) -> None:
        self.exploration_chains.clamp_visible(clamps)
        self.display_chains.clamp_visible(clamps)

    def get_images(self) -> NDArray[np.float32]:
        """Return the current frame's visible means, shape (chain_count, height, width)."""
        return self.rbm.to_images(self.display_chains.visible.means)

    def generate_frames(
        self, frame_count: int, temperature: float = 1.0, use_standard_gibbs: bool = False
    ) -> Task[NDArray[np.float32]]:
        """Return the next frames of the first chain, shape (frame_count, height, width)."""

        def generate_frame(_rows: slice) -> NDArray[np.float32]:
            self.advance(temperature, use_standard_gibbs)
            return self.get_images()[:1]

        return map_chunks(generate_frame, frame_count, chunk_size=1)


def _select_config(image_count: int) -> SamplerConfig:
    if image_count <= TINY_DATASET_SIZE:
        return _TINY_DATASET_CONFIG
    if image_count <= SMALL_DATASET_SIZE:
        return _SMALL_DATASET_CONFIG
    return _LARGE_DATASET_CONFIG
