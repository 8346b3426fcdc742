"""Regenerates the training images of the digit presets, by sampling each class from the shipped belief net.

Usage: python -m docs.make_dreamed_digits
"""

import numpy as np
from numpy.typing import NDArray

from engine.models.dbn.model_set import DeepModelSet, ModelVariant
from engine.models.dbn.sampling import BeliefNetSampler
from engine.scenes import presets
from engine.scenes.dbn.simulation import DBNSimulation
from engine.scenes.files import load_scene

WEIGHTS_DIRECTORY = presets.PRESET_DIRECTORY / "weights"
IMAGES_PER_CLASS = 100
BURN_IN_FRAME_COUNT = 20


def sample_class(models: DeepModelSet, class_index: int) -> NDArray[np.float32]:
    """Return the pixel means of one chain per image, with shape (IMAGES_PER_CLASS, pixel_count)."""
    assert models.belief_net
    seed = class_index
    sampler = BeliefNetSampler(models.belief_net, seed, IMAGES_PER_CLASS)
    sampler.set_clamps(class_index, {})
    for _ in range(BURN_IN_FRAME_COUNT):
        sampler.advance()
    return sampler.compute_activations()[0]


def main() -> None:
    simulation = load_scene(WEIGHTS_DIRECTORY / "digit-stack.spindream").simulation
    assert isinstance(simulation, DBNSimulation)
    models = simulation.models
    classes = models.classes[ModelVariant.BELIEF_NET]
    # Stacking on axis 1 interleaves the classes, so that any prefix of the set is balanced.
    samples = np.stack([sample_class(models, class_index) for class_index in range(len(classes))], axis=1)
    images = np.rint(255 * samples).astype(np.uint8).reshape(-1, *models.shape)
    labels = np.tile(classes, IMAGES_PER_CLASS)
    np.savez_compressed(WEIGHTS_DIRECTORY / "dreamed-digits.npz", images=images, labels=labels)


if __name__ == "__main__":
    main()
