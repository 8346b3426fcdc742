"""The legend above the decision map."""

from typing import NamedTuple, override

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from engine.models.playground.problem import ClassificationProblem
from gui import text, theme
from gui.workspaces.playground.markers import draw_markers

# In pixels.
_MIN_TEXT_WIDTH = 40
_ENTRY_PADDING = 22  # the symbol and the space around it
_SYMBOL_HALF_WIDTH = 7
_TEXT_OFFSET = 8
_MARKER_RADIUS = 4.5
_RING_RADIUS = 5


class _Entry(NamedTuple):
    """A name beside the marker of the class `label`, or beside the ring of an error if `label` is None."""

    name: str
    label: int | None
    is_hollow: bool = False


class MapLegend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._entries: list[_Entry] = []
        self.setAccessibleName("The key to the map")
        self.setFixedHeight(self.fontMetrics().height() + 8)

    def show_problem(self, problem: ClassificationProblem) -> None:
        entries = _list_entries(problem)
        if entries == self._entries:
            return
        self._entries = entries
        class_names = ", ".join(problem.dataset.class_names)
        self.setToolTip(text.format_tooltip(f"Hollow points are held out. Classes: {class_names}"))
        self.update()

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        """Center the entries in one row. Long names are elided, and entries that still do not fit are omitted."""
        metrics = self.fontMetrics()
        max_text_width = max(_MIN_TEXT_WIDTH, (self.width() - 20) // max(1, len(self._entries)))
        names = [
            metrics.elidedText(entry.name, Qt.TextElideMode.ElideMiddle, max_text_width)
            for entry in self._entries
        ]
        widths = [metrics.horizontalAdvance(name) + _ENTRY_PADDING for name in names]
        x = max(0, self.width() - sum(widths)) / 2 + _SYMBOL_HALF_WIDTH
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for entry, name, width in zip(self._entries, names, widths, strict=True):
                if x + width - 2 * _SYMBOL_HALF_WIDTH > self.width():
                    break
                _draw_symbol(painter, QPointF(x, self.height() / 2), entry)
                painter.setPen(QColor(theme.current.muted))
                text_rect = QRectF(x + _TEXT_OFFSET, 0, width, self.height())
                painter.drawText(text_rect, Qt.AlignmentFlag.AlignVCenter, name)
                x += width


def _list_entries(problem: ClassificationProblem) -> list[_Entry]:
    if problem.dataset.is_from_table:
        entries = [_Entry(name, label) for label, name in enumerate(problem.dataset.class_names)]
    else:
        entries = [_Entry("training", label=0)]  # the classes are named after their colors
    if problem.has_test_examples:
        entries.append(_Entry("test", label=0, is_hollow=True))
    entries.append(_Entry("wrong", label=None))
    return entries


def _draw_symbol(painter: QPainter, center: QPointF, entry: _Entry) -> None:
    if entry.label is None:
        painter.setPen(QPen(QColor(theme.current.frustrated), 1))
        painter.drawEllipse(center, _RING_RADIUS, _RING_RADIUS)
    else:
        centers = np.array([center.toTuple()])
        draw_markers(painter, centers, np.array([entry.label]), _MARKER_RADIUS, np.array([entry.is_hollow]))
