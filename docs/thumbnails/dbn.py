"""Gallery thumbnails of the deep belief net and autoencoder presets."""

import numpy as np
from PySide6.QtGui import QImage

from engine.io.array_export import tile_images
from engine.models.dbn.model_set import ModelVariant
from engine.scenes.dbn.simulation import DBNSimulation
from gui import theme
from gui.widgets.images import create_intensity_image, create_weight_image, reshape_to_grid

_CODE_GRID_SIDE = 3
_CODE_GRID_RADIUS = 1.1
_CODE_GRID_ASPECT = 0.7


def render_thumbnail(preset_name: str, simulation: DBNSimulation) -> QImage:
    models = simulation.models
    images = simulation.training_set.images
    if models.has_2d_code:
        return _render_decoded_grid(simulation)
    if preset_name == "name-the-moods":
        return _render_most_selective_feature(simulation, "happy")

    network = models.networks[models.unsupervised_variant]
    first_code = reshape_to_grid(network.encode(images[:1])[0])
    if preset_name == "build-a-stack":
        return create_intensity_image(first_code, theme.current.spin_colormap)
    if ModelVariant.AUTOENCODER in models.networks:
        return create_weight_image(first_code, 1.0)
    image_index = 6 if preset_name == "face-stack" else 8
    return create_intensity_image(images[image_index])


def _render_decoded_grid(simulation: DBNSimulation) -> QImage:
    """Decode a regular grid of two-dimensional codes."""
    models = simulation.models
    coordinates = np.linspace(-_CODE_GRID_RADIUS, _CODE_GRID_RADIUS, _CODE_GRID_SIDE)
    codes = np.array([(x, y * _CODE_GRID_ASPECT) for y in coordinates[::-1] for x in coordinates], np.float32)
    images = models.networks[models.unsupervised_variant].decode(codes).reshape(-1, *models.shape)
    return create_intensity_image(tile_images(images, _CODE_GRID_SIDE, 0))


def _render_most_selective_feature(simulation: DBNSimulation, label: str) -> QImage:
    """Render the top-layer feature whose activation on `label` most exceeds its overall mean."""
    models = simulation.models
    training_set = simulation.training_set
    network = models.networks[models.unsupervised_variant]
    class_means = network.encode(training_set.images[training_set.labels == label]).mean(axis=0)
    statistics = models.stack[-1].statistics
    assert statistics
    unit_index = np.argmax(class_means - statistics.mean_activations)
    return create_weight_image(network.features[-1][unit_index].reshape(models.shape))
