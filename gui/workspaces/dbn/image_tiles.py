"""A grid of images that can be copied to the canvas."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QImage, QPainter

from engine.io.datasets.dataset import ImageDataset
from engine.scenes.dbn.edits.inputs import ShowImage
from gui.session import Session
from gui.widgets.images import create_intensity_image
from gui.widgets.tile_grid import TileGrid

DEFAULT_TILE_WIDTH = 48
_COMPOSITE_SCALE = 3  # gives a code grid enough resolution when it is resampled to the image's height


class ImageTiles(TileGrid):
    """Clicking a tile copies its image to the canvas."""

    def __init__(
        self,
        session: Session,
        min_tile_width: int = DEFAULT_TILE_WIDTH,
        single_row: bool = False,
        placeholder_text: str = "",
    ) -> None:
        super().__init__(
            "Click a picture to put it on the canvas", min_tile_width, single_row, placeholder_text
        )
        self._session = session
        self._images: NDArray[np.float32] = np.zeros((0, 1, 1), np.float32)
        self._image_indices: NDArray[np.integer] = np.zeros(0, int)
        self.tile_selected.connect(self._on_tile_selected)

    def show_images(
        self,
        images: NDArray[np.float32],
        indices: NDArray[np.integer] | None = None,
        get_caption: Callable[[int], str] | None = None,
        render_code: Callable[[int], QImage] | None = None,
    ) -> None:
        """Display `images[indices]`.

        Args:
            images: Shape (image_count, height, width).
            indices: The image of each tile. The default is every image in order.
            get_caption: Returns the caption for an index into `images`.
            render_code: Returns a square image to draw on the right, for an index into `images`.
        """
        image_indices = np.arange(len(images)) if indices is None else indices
        self._images = images
        self._image_indices = image_indices

        def render_tile(tile_index: int) -> QImage:
            image_index = image_indices[tile_index]
            image = create_intensity_image(images[image_index])
            return _join_horizontally(image, render_code(image_index)) if render_code else image

        def get_tile_caption(tile_index: int) -> str:
            return get_caption(image_indices[tile_index]) if get_caption else ""

        height, width = images.shape[1:]
        tile_shape = (height, width + height if render_code else width)
        self.show_tiles(
            len(image_indices), tile_shape, render_tile, get_tile_caption if get_caption else None
        )

    def show_dataset(
        self,
        dataset: ImageDataset,
        indices: NDArray[np.integer] | None = None,
        render_code: Callable[[int], QImage] | None = None,
    ) -> None:
        """Like `show_images`, with the dataset's labels as captions if it has any."""
        get_caption = dataset.get_label if dataset.classes else None
        self.show_images(dataset.images, indices, get_caption, render_code)

    def _on_tile_selected(self, tile_index: int) -> None:
        self.select(tile_index)
        if tile_index >= 0:
            self._session.apply_edit(ShowImage(self._images[self._image_indices[tile_index]]))


def _join_horizontally(image: QImage, code_image: QImage) -> QImage:
    width = _COMPOSITE_SCALE * image.width()
    height = _COMPOSITE_SCALE * image.height()
    composite = QImage(width + height, height, QImage.Format.Format_RGB32)
    with QPainter(composite) as painter:
        painter.drawImage(0, 0, image.scaled(width, height))
        painter.drawImage(width, 0, code_image.scaled(height, height))
    return composite
