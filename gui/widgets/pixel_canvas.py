"""A magnified image whose pixels can be hovered over, clicked and painted."""

from typing import override

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QEvent, QLineF, QMetaMethod, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from engine.core.masks import Stroke
from gui import text, theme
from gui.widgets.images import fit_rectangle

_MARGIN = 2
_THICK_GRID_CELL_SIZE = 12  # pixels; above this size a requested grid has thicker lines
_AUTO_GRID_CELL_SIZE = 24  # pixels; above this size a grid is drawn even without `show_grid`
_AUTO_GRID_COLOR = "#777777"
_SINGLE_CELL_BRUSH_RADIUS = 0.5


class PixelCanvas(QWidget):
    """Displays each pixel of an image as a square cell.

    Cells are indexed in row-major order. In cell coordinates, (x, y) is the center of column x and row y.

    Attributes:
        stroke_drawn: Emitted with a `Stroke`, whether the right button is pressed, and the drag's gesture.
        cell_clicked: Emitted with a cell index, and whether the right button was pressed.
        cell_hovered: Emitted with a cell index, or with -1 outside the cells.
        brush_radius: The radius in cells, or None to disable painting.
        selected_index: The cell to outline, or -1.
    """

    stroke_drawn = Signal(object, bool, object)
    cell_clicked = Signal(int, bool)
    cell_hovered = Signal(int)

    def __init__(self, tooltip: str, show_grid: bool = False) -> None:
        super().__init__()
        self.image = QImage()
        self.brush_radius: float | None = None
        self.selected_index = -1
        self._show_grid = show_grid
        self._cell_count: int | None = None
        self._clamp_mask: NDArray[np.bool] | None = None
        self._clamp_outline: list[QLineF] = []
        self._pointer_position: tuple[float, float] | None = None  # in cell coordinates
        self._gesture: object = None
        if tooltip:
            self.setToolTip(text.format_tooltip(tooltip))
        self.setAccessibleName(tooltip)
        self.setMouseTracking(True)
        self.setMinimumSize(48, 48)

    def show_image(
        self, image: QImage, clamp_mask: NDArray[np.bool] | None = None, cell_count: int | None = None
    ) -> None:
        """Display `image`.

        Args:
            image: One pixel for each cell.
            clamp_mask: The cells to outline as clamped, shape (height, width). It must not change afterwards.
            cell_count: The number of cells, if the last row of `image` is padded.
        """
        if clamp_mask is not self._clamp_mask:
            self._clamp_mask = clamp_mask
            self._clamp_outline = [] if clamp_mask is None else _compute_outline(clamp_mask)
        elif image == self.image and cell_count == self._cell_count:
            return
        self.image = image
        self._cell_count = cell_count
        self.update()

    def get_cell_center(self, x: float, y: float) -> QPointF:
        """Convert cell coordinates to widget coordinates."""
        image_rect = self._get_image_rect()
        return image_rect.topLeft() + QPointF(x + 0.5, y + 0.5) * (image_rect.width() / self.image.width())

    def get_keyboard_stops(self) -> NDArray[np.float64]:
        """Return cell centers one brush radius apart, or no stops if the canvas is not interactive."""
        is_clickable = self.isSignalConnected(QMetaMethod.fromSignal(self.cell_clicked))
        if self.image.isNull() or not (self.brush_radius or is_clickable):
            return np.zeros((0, 2))
        stride = max(1, int(self.brush_radius or 1))
        rows, columns = np.mgrid[: self.image.height() : stride, : self.image.width() : stride]
        cells = np.column_stack([columns.ravel(), rows.ravel()])[: self._cell_count]
        image_rect = self._get_image_rect()
        return (cells + 0.5) * image_rect.width() / self.image.width() + image_rect.topLeft().toTuple()

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        if self.image.isNull():
            return
        image_rect = self._get_image_rect()
        cell_size = image_rect.width() / self.image.width()
        with QPainter(self) as painter:
            painter.drawImage(image_rect, self.image)
            # From here on, one unit is one cell.
            painter.translate(image_rect.topLeft())
            painter.scale(cell_size, cell_size)
            self._erase_padding(painter)
            self._paint_grid(painter, cell_size)
            self._paint_outlines(painter)

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._gesture = object()
        self._pointer_position = None
        self.mouseMoveEvent(event)
        cell_index = self._get_hovered_index()
        if cell_index >= 0:
            self.cell_clicked.emit(cell_index, event.button() == Qt.MouseButton.RightButton)

    @override
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.image.isNull():
            return
        position = self._map_to_cell_coordinates(event.position())
        previous_position = self._pointer_position or position
        self._pointer_position = position
        if self.brush_radius:
            self.update()
            if event.buttons():
                stroke = Stroke(previous_position, position, self.brush_radius)
                is_right_button = bool(event.buttons() & Qt.MouseButton.RightButton)
                self.stroke_drawn.emit(stroke, is_right_button, self._gesture)
        self.cell_hovered.emit(self._get_hovered_index())

    @override
    def leaveEvent(self, event: QEvent) -> None:
        self._pointer_position = None
        self.cell_hovered.emit(-1)
        self.update()

    def _erase_padding(self, painter: QPainter) -> None:
        width = self.image.width()
        height = self.image.height()
        if self._cell_count is not None and self._cell_count < width * height:
            # Slightly more than one row, so that rounding leaves no sliver.
            painter.fillRect(
                QRectF(self._cell_count % width, height - 1, width, 1.02), QColor(theme.current.card)
            )

    def _paint_grid(self, painter: QPainter, cell_size: float) -> None:
        if self._show_grid:
            painter.setPen(
                _create_cosmetic_pen(theme.current.card, 2 if cell_size > _THICK_GRID_CELL_SIZE else 1)
            )
        elif cell_size > _AUTO_GRID_CELL_SIZE:
            painter.setPen(_create_cosmetic_pen(_AUTO_GRID_COLOR, 1))
        else:
            return
        width = self.image.width()
        height = self.image.height()
        vertical_lines = [QLineF(x, 0, x, height) for x in range(width + 1)]
        horizontal_lines = [QLineF(0, y, width, y) for y in range(height + 1)]
        painter.drawLines(vertical_lines + horizontal_lines)

    def _paint_outlines(self, painter: QPainter) -> None:
        """Outline the clamped cells, the selected cell and the brush."""
        painter.setPen(_create_cosmetic_pen(theme.current.clamp, 3))
        painter.drawLines(self._clamp_outline)
        if self.selected_index >= 0:
            row, column = divmod(self.selected_index, self.image.width())
            painter.setPen(_create_cosmetic_pen(theme.current.text, 2))
            painter.drawRect(QRectF(column, row, 1, 1))
        if self._pointer_position and self.brush_radius:
            x, y = self._pointer_position
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(_create_cosmetic_pen(theme.DARK.accent, 1.5))
            painter.drawEllipse(QPointF(x + 0.5, y + 0.5), self.brush_radius, self.brush_radius)

    def _get_image_rect(self) -> QRectF:
        bounds = QRectF(self.rect()).adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)
        return fit_rectangle((self.image.height(), self.image.width()), bounds)

    def _map_to_cell_coordinates(self, point: QPointF) -> tuple[float, float]:
        """Convert from widget coordinates. A single-cell brush snaps to the center of the cell under `point`."""
        image_rect = self._get_image_rect()
        offset = (point - image_rect.topLeft()) * (self.image.width() / image_rect.width())
        x = offset.x() - 0.5
        y = offset.y() - 0.5
        if self.brush_radius and self.brush_radius <= _SINGLE_CELL_BRUSH_RADIUS:
            return round(x), round(y)
        return x, y

    def _get_hovered_index(self) -> int:
        if self._pointer_position is None:
            return -1
        column, row = map(round, self._pointer_position)
        index = row * self.image.width() + column
        is_padding = self._cell_count is not None and index >= self._cell_count
        return index if self.image.valid(column, row) and not is_padding else -1


def _create_cosmetic_pen(color: str, width: float) -> QPen:
    """Return a pen whose `width` is in pixels regardless of the painter's scale."""
    pen = QPen(QColor(color), width)
    pen.setCosmetic(True)
    return pen


def _compute_outline(mask: NDArray[np.bool]) -> list[QLineF]:
    """Return the cell edges that separate the true cells of `mask` from the others, in units of cells."""
    padded = np.pad(mask, 1)
    top_edges = np.argwhere(padded[1:, 1:-1] != padded[:-1, 1:-1]).tolist()
    left_edges = np.argwhere(padded[1:-1, 1:] != padded[1:-1, :-1]).tolist()
    return [QLineF(x, y, x + 1, y) for y, x in top_edges] + [QLineF(x, y, x, y + 1) for y, x in left_edges]
