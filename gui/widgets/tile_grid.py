"""A scrollable grid of thumbnails, which creates only the visible images."""

import math
from collections.abc import Callable
from typing import override

from PySide6.QtCore import QEvent, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from gui import text, theme
from gui.widgets.images import is_exporting
from gui.widgets.key_pointer import ARROW_DIRECTIONS, ENTER_KEYS

_TILE_SPACING = 4
_SCROLL_BAR_EXTENT = 10
_ABSOLUTE_MIN_TILE_WIDTH = 4
_SMALL_FONT_CELL_WIDTH = 64  # narrower cells have smaller captions
_SMALL_FONT_SCALE = 0.85
# A caption's second line is a file name, which may differ from the next name only at its end.
_CAPTION_ELIDE_MODES = (Qt.TextElideMode.ElideRight, Qt.TextElideMode.ElideMiddle)


class TileGrid(QAbstractScrollArea):
    """Equally sized tiles with optional captions. A cell consists of a tile, its caption and its spacing.

    Args:
        tooltip: The tooltip and accessible name.
        min_tile_width: Tiles shrink to fit until they have this width in pixels, and then the grid scrolls.
        single_row: Whether the tiles form one row, which scrolls horizontally.
        placeholder_text: The text that is displayed while there are no tiles.

    Attributes:
        tile_selected: Emitted with a tile's index after a click or an arrow key, or with -1 for a click elsewhere.
        tile_activated: Emitted with a tile's index after a double click or Enter.
        tile_hovered: Emitted with a tile's index, or with -1 outside the tiles.
        selected_index: The highlighted tile, or -1. Only `select` changes it.
        caption_line_count: The number of lines in a caption: 1 or 2.
    """

    tile_selected = Signal(int)
    tile_activated = Signal(int)
    tile_hovered = Signal(int)

    def __init__(
        self, tooltip: str, min_tile_width: int = 40, single_row: bool = False, placeholder_text: str = ""
    ) -> None:
        super().__init__()
        self.tile_count = 0
        self.selected_index = -1
        self.caption_line_count = 1
        self.min_tile_width = min_tile_width
        self.placeholder_text = placeholder_text
        self._is_single_row = single_row
        self._aspect_ratio = 1.0
        self._get_image: Callable[[int], QImage] = lambda _: QImage()
        self._get_caption: Callable[[int], str] | None = None
        self._column_count = 1
        self._cell_size = QSizeF(1, 1)
        self._scroll_bar = self.horizontalScrollBar() if single_row else self.verticalScrollBar()
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setToolTip(text.format_tooltip(tooltip))
        self.setAccessibleName(tooltip)
        self.setMinimumSize(min_tile_width + 16, min_tile_width)
        self.viewport().setMouseTracking(True)

    def show_tiles(
        self,
        tile_count: int,
        image_shape: tuple[int, ...],
        get_image: Callable[[int], QImage],
        get_caption: Callable[[int], str] | None = None,
    ) -> None:
        """Replace the tiles.

        Args:
            tile_count: The number of tiles.
            image_shape: The (height, width) of each image.
            get_image: Returns the image at an index. It is called for each visible tile at each repaint.
            get_caption: Returns the caption at an index.
        """
        self.tile_count = tile_count
        self._aspect_ratio = image_shape[1] / image_shape[0]
        self._get_image = get_image
        self._get_caption = get_caption
        self._update_layout()
        self.viewport().update()

    def select(self, index: int) -> None:
        """Highlight the tile at `index` and scroll it into view. An `index` of -1 clears the highlight."""
        if index == self.selected_index:
            return
        self.selected_index = index
        if index >= 0:
            self._scroll_to_tile(index)
        self.viewport().update()

    def get_tile_rect(self, index: int) -> QRectF:
        """Return the rectangle of a tile's image, in viewport coordinates."""
        return self._get_first_tile_rect().translated(self._get_cell_offset(index))

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        colors = theme.current
        viewport_rect = QRectF(self.viewport().rect())
        font = self.font()
        if self.tile_count and self._cell_size.width() < _SMALL_FONT_CELL_WIDTH:
            font.setPointSizeF(_SMALL_FONT_SCALE * font.pointSizeF())

        with QPainter(self.viewport()) as painter:
            painter.fillRect(viewport_rect, QColor(colors.card))
            painter.setPen(QColor(colors.muted))
            painter.setFont(font)
            if self.tile_count == 0:
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(viewport_rect, flags, self.placeholder_text)
                return

            first_tile_rect = self._get_first_tile_rect()
            start_index = max(0, self._find_nearest_cell(viewport_rect.topLeft()))
            stop_index = min(self.tile_count, self._find_nearest_cell(viewport_rect.bottomRight()) + 1)
            for index in range(start_index, stop_index):
                self._paint_tile(painter, index, first_tile_rect.translated(self._get_cell_offset(index)))
            if 0 <= self.selected_index < self.tile_count:
                painter.setPen(QPen(QColor(colors.accent), 3))
                painter.drawRect(self.get_tile_rect(self.selected_index))

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_layout()

    @override
    def wheelEvent(self, event: QWheelEvent) -> None:
        delta = event.angleDelta()
        self._scroll_bar.setValue(self._scroll_bar.value() - delta.y() - delta.x())

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.tile_selected.emit(self._find_tile_at(event.position()))

    @override
    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        index = self._find_tile_at(event.position())
        if index >= 0:
            self.tile_activated.emit(index)

    @override
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.tile_hovered.emit(self._find_tile_at(event.position()))

    @override
    def leaveEvent(self, event: QEvent) -> None:
        self.tile_hovered.emit(-1)

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ARROW_DIRECTIONS and self.tile_count:
            column_step, row_step = ARROW_DIRECTIONS[event.key()]
            index = self.selected_index + row_step * self._column_count + column_step
            self.tile_selected.emit(min(max(index, 0), self.tile_count - 1))
        elif event.key() in ENTER_KEYS and self.selected_index >= 0:
            self.tile_activated.emit(self.selected_index)
        else:
            event.ignore()

    def _paint_tile(self, painter: QPainter, index: int, tile_rect: QRectF) -> None:
        image = self._get_image(index)
        is_smooth = tile_rect.width() < 2 * image.width() and not is_exporting(painter)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, is_smooth)
        painter.drawImage(tile_rect, image)
        if self._get_caption is None:
            return
        caption_rect = QRectF(
            tile_rect.left(), tile_rect.bottom(), tile_rect.width(), self._get_caption_height()
        )
        lines = [
            painter.fontMetrics().elidedText(line, elide_mode, round(caption_rect.width()))
            for line, elide_mode in zip(
                self._get_caption(index).split("\n"), _CAPTION_ELIDE_MODES, strict=False
            )
        ]
        painter.drawText(caption_rect, Qt.AlignmentFlag.AlignCenter, "\n".join(lines))

    def _scroll_to_tile(self, index: int) -> None:
        tile_rect = self.get_tile_rect(index)
        if self._is_single_row:
            leading_space = tile_rect.left()
            trailing_space = self.viewport().width() - tile_rect.right()
        else:
            leading_space = tile_rect.top()
            trailing_space = self.viewport().height() - tile_rect.bottom()
        distance = max(_TILE_SPACING - trailing_space, 0) - max(_TILE_SPACING - leading_space, 0)
        self._scroll_bar.setValue(round(self._scroll_bar.value() + distance))

    def _get_caption_height(self) -> int:
        return self.caption_line_count * self.fontMetrics().height() if self._get_caption else 0

    def _get_grid_origin(self) -> QPointF:
        """Return the top left corner of the first cell. A grid that is smaller than the viewport is centered."""
        if self._is_single_row:
            return QPointF(-self._scroll_bar.value(), 0)
        row_count = math.ceil(self.tile_count / self._column_count)
        free_width = self.viewport().width() - self._column_count * self._cell_size.width()
        free_height = self.viewport().height() - row_count * self._cell_size.height()
        return QPointF(free_width // 2, max(0, free_height // 2) - self._scroll_bar.value())

    def _get_first_tile_rect(self) -> QRectF:
        margin = _TILE_SPACING / 2
        cell_rect = QRectF(self._get_grid_origin(), self._cell_size)
        return cell_rect.adjusted(margin, margin, -margin, -margin - self._get_caption_height())

    def _get_cell_offset(self, index: int) -> QPointF:
        row, column = divmod(index, self._column_count)
        return QPointF(column * self._cell_size.width(), row * self._cell_size.height())

    def _find_nearest_cell(self, point: QPointF) -> int:
        """Return a cell index, which is out of range if `point` is above or below the grid."""
        offset = point - self._get_grid_origin()
        column = min(max(int(offset.x() // self._cell_size.width()), 0), self._column_count - 1)
        row = 0 if self._is_single_row else int(offset.y() // self._cell_size.height())
        return row * self._column_count + column

    def _find_tile_at(self, point: QPointF) -> int:
        """Return the index of the tile whose cell contains `point`, or -1."""
        index = self._find_nearest_cell(point)
        cell_rect = QRectF(self._get_grid_origin() + self._get_cell_offset(index), self._cell_size)
        return index if 0 <= index < self.tile_count and cell_rect.contains(point) else -1

    def _update_layout(self) -> None:
        """Compute the column count, the cell size and the scroll range."""
        cell_count = max(self.tile_count, 1)
        vertical_padding = _TILE_SPACING + self._get_caption_height()

        # Space for the scroll bar is always reserved, so that its appearance does not change the layout.
        if self._is_single_row:
            self._column_count = cell_count
            tile_height = self.height() - _SCROLL_BAR_EXTENT - vertical_padding
            tile_width = tile_height * self._aspect_ratio
        else:
            self._column_count, tile_width = self._fit_columns(cell_count, vertical_padding)
        tile_width = max(_ABSOLUTE_MIN_TILE_WIDTH, math.floor(tile_width))
        tile_height = math.floor(tile_width / self._aspect_ratio)
        self._cell_size = QSizeF(tile_width + _TILE_SPACING, tile_height + vertical_padding)

        if self._is_single_row:
            content_length = cell_count * self._cell_size.width()
            page_length = self.width()
        else:
            content_length = math.ceil(cell_count / self._column_count) * self._cell_size.height()
            page_length = self.height()
        self._scroll_bar.setRange(0, max(0, round(content_length - page_length)))
        self._scroll_bar.setPageStep(page_length)

    def _fit_columns(self, cell_count: int, vertical_padding: int) -> tuple[int, float]:
        """Return the column count and tile width of the largest tiles that fit, or else of a scrolling grid."""
        width = self.width() - _SCROLL_BAR_EXTENT
        height = self.height()

        def compute_tile_width(column_count: int) -> float:
            row_count = math.ceil(cell_count / column_count)
            tile_height = height / row_count - vertical_padding
            return min(width / column_count - _TILE_SPACING, tile_height * self._aspect_ratio)

        max_column_count = max(1, min(cell_count, width // (self.min_tile_width + _TILE_SPACING)))
        best_column_count = max(range(1, max_column_count + 1), key=compute_tile_width)
        best_tile_width = compute_tile_width(best_column_count)
        if best_tile_width >= self.min_tile_width:
            return best_column_count, best_tile_width
        return max_column_count, min(width / max_column_count - _TILE_SPACING, 2 * self.min_tile_width)
