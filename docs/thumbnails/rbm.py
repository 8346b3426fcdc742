"""Gallery thumbnails of the RBM presets."""

import numpy as np
from PySide6.QtGui import QImage

from engine.io.array_export import tile_images
from engine.scenes.rbm.simulation import RBMSimulation
from gui.widgets.images import create_intensity_image, create_weight_image

_DEFAULT_FRAME_COUNT = 42
_FRAME_COUNTS = {"trained-digits": 16}


def render_thumbnail(preset_name: str, simulation: RBMSimulation) -> QImage:
    """Render a sample of a trained RBM, or the first training images of an untrained one."""
    rbm = simulation.rbm
    if preset_name == "draw":
        return _render_smiley()
    if preset_name in ("two-planes", "stripes"):
        signs = np.resize([1, -1, 1, 1], rbm.hidden_count)  # so that the image shows both weight colors
        return create_weight_image((rbm.weights * signs).sum(axis=1).reshape(rbm.shape))
    if simulation.training_run.is_blank:
        images = simulation.training_set.images[:4]
        column_count = 2 if len(images) > 1 else 1
        return create_intensity_image(tile_images(images, column_count, 0))
    simulation.advance(_FRAME_COUNTS.get(preset_name, _DEFAULT_FRAME_COUNT))
    return create_intensity_image(simulation.sampler.get_images()[0])


def _render_smiley() -> QImage:
    y, x = np.indices((16, 16)) - 7.5  # relative to the center
    mouth = (np.abs(np.hypot(y, x) - 4.6) < 0.7) & (y > 1)
    eyes = (y == -2.5) & (np.abs(x) == 2.5)
    return create_intensity_image(mouth | eyes)
