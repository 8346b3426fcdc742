"""A legend that is laid out beside a plot, so that it covers no data."""

from collections.abc import Sequence
from typing import override

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from gui import text, theme

_SWATCH_WIDTH = 14
_SWATCH_HEIGHT = 5
_TEXT_LEFT = 20
_NAME_VALUE_GAP = 6


class Legend(QWidget):
    """One row for each of `colors`, with a swatch, a series name and a formatted value."""

    def __init__(self, colors: Sequence[str]) -> None:
        super().__init__()
        self.entries: list[tuple[str, str]] = []
        self._colors = colors
        self._row_height = self.fontMetrics().height() + 4
        self.setMinimumSize(100, self._row_height * len(colors))

    @property
    def names_by_color(self) -> dict[str, str]:
        """The series names, by "#rrggbb" color."""
        return {
            QColor(color).name(): name for (name, _), color in zip(self.entries, self._colors, strict=False)
        }

    def show_entries(self, entries: list[tuple[str, str]]) -> None:
        """Display (name, formatted value) pairs, in the order of the colors."""
        if entries != self.entries:
            self.entries = entries
            self.setAccessibleName("; ".join(f"{name} {value}" for name, value in entries))
            self.update()

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(QColor(theme.current.text))
            for index, ((name, value), color) in enumerate(zip(self.entries, self._colors, strict=False)):
                self._paint_row(painter, index, name, value, color)

    def _paint_row(self, painter: QPainter, index: int, name: str, value: str, color: str) -> None:
        text_rect = QRectF(
            _TEXT_LEFT, index * self._row_height, self.width() - _TEXT_LEFT - 2, self._row_height
        )
        painter.fillRect(QRectF(0, text_rect.center().y() - 2, _SWATCH_WIDTH, _SWATCH_HEIGHT), QColor(color))

        metrics = self.fontMetrics()
        name_width = round(text_rect.width()) - metrics.horizontalAdvance(value) - _NAME_VALUE_GAP
        elided_name = metrics.elidedText(name, Qt.TextElideMode.ElideRight, name_width)
        alignment = Qt.AlignmentFlag.AlignVCenter
        painter.drawText(text_rect, alignment, elided_name)
        painter.drawText(text_rect, alignment | Qt.AlignmentFlag.AlignRight, text.use_minus_sign(value))
