"""A table that compares each state's exact probability with its sampled frequency."""

import math
from typing import override

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from engine.core.numerics import decode_states
from engine.models.ising.histogram import HistogramComparison
from engine.models.ising.layouts import LatticeLayout
from engine.scenes.ising.snapshot import IsingSnapshot
from gui import text, theme
from gui.widgets.drawing import render_spin_sprite
from gui.widgets.images import create_intensity_image, fit_rectangle, get_pixel_ratio

_TEXT_ROW_LABELS = ("energy E", "exp(−E/T)", "exact", "visited")
_SAMPLED_ROW_INDEX = 3

# In pixels.
_MAX_COLUMN_WIDTH = 130
_MAX_THUMBNAIL_HEIGHT = 46
_EXACT_BAR_WIDTH = 40
_SAMPLED_BAR_WIDTH = 30
_PADDING = 4
_SPRITE_PADDING = 5

_MAX_SPACING_SAMPLE_SIZE = 32  # the spin spacing is estimated from this many spins


class StateTable(QAbstractScrollArea):
    """One column per state, in decreasing probability. A column's index is the state's rank.

    From top to bottom, a column has the probability bars, a thumbnail of the state and four rows of text.
    """

    state_clicked = Signal(int)  # the rank

    def __init__(self) -> None:
        super().__init__()
        self.snapshot: IsingSnapshot | None = None
        self._header_width = self.fontMetrics().horizontalAdvance("exp(−E/T)") + 10
        self._min_column_width = self.fontMetrics().horizontalAdvance("8.88e+888") + 2
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName("Each state's probability")
        self.setToolTip(
            "The outline is the exact probability, and the bar the share of visits. Click a state to load it"
        )
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)

    @property
    def comparison(self) -> HistogramComparison | None:
        return self.snapshot.comparison if self.snapshot else None

    @property
    def _state_count(self) -> int:
        return len(self.comparison.exact.state_codes) if self.comparison else 0

    @property
    def _column_width(self) -> int:
        even_width = (self.viewport().width() - self._header_width) // max(self._state_count, 1)
        return min(max(self._min_column_width, even_width), _MAX_COLUMN_WIDTH)

    @property
    def _text_top(self) -> int:
        return self.viewport().height() - len(_TEXT_ROW_LABELS) * self.fontMetrics().height()

    @property
    def _thumbnail_height(self) -> float:
        return min(_MAX_THUMBNAIL_HEIGHT, self._text_top * 0.45)

    @property
    def _bar_baseline(self) -> float:
        return self._text_top - self._thumbnail_height - _PADDING

    def show_snapshot(self, snapshot: IsingSnapshot) -> None:
        self.snapshot = snapshot
        available_width = self.viewport().width() - self._header_width
        content_width = self._state_count * self._column_width
        self.horizontalScrollBar().setRange(0, max(0, content_width - available_width))
        self.horizontalScrollBar().setPageStep(available_width)
        self.viewport().update()

    def format_cells(self, rank: int) -> list[str]:
        """Return a state's energy, Boltzmann factor, exact probability and sampled frequency as text."""
        comparison = self.comparison
        assert comparison
        energy = float(comparison.exact.energies[rank])
        temperature = comparison.exact.temperature
        return [
            text.format_number(round(energy, 9), 5),
            _format_exponential(-energy / temperature) if temperature else "–",
            text.format_percent(comparison.exact.probabilities[rank]),
            text.format_percent(comparison.state_counts[rank] / max(comparison.sample_count, 1)),
        ]

    def get_column_rect(self, rank: int) -> QRectF:
        width = self._column_width
        left = self._header_width + rank * width - self.horizontalScrollBar().value()
        return QRectF(left, 0, width, self.viewport().height())

    def get_csv_rows(self) -> list[tuple[object, ...]]:
        rows: list[tuple[object, ...]] = [("free atoms", "energy", "exact probability", "share of visits")]
        if comparison := self.comparison:
            exact = comparison.exact
            arrows = np.where(decode_states(exact.state_codes, len(exact.free_indices)), "↑", "↓")
            rows += zip(
                ["".join(state_arrows) for state_arrows in arrows],
                exact.energies.tolist(),
                exact.probabilities.tolist(),
                _compute_frequencies(comparison).tolist(),
                strict=True,
            )
        return rows

    def get_keyboard_stops(self) -> NDArray[np.float64]:
        ranks = self._list_visible_ranks(min_x=self._header_width + self._column_width / 2)
        return np.array([self.get_column_rect(rank).center().toTuple() for rank in ranks])

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        x = event.position().x()
        rank = self._find_rank_at(x)
        if x > self._header_width and 0 <= rank < self._state_count:
            self.state_clicked.emit(rank)

    @override
    def wheelEvent(self, event: QWheelEvent) -> None:
        scroll_bar = self.horizontalScrollBar()
        scroll_bar.setValue(scroll_bar.value() - event.angleDelta().y() - event.angleDelta().x())

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        colors = theme.current
        snapshot = self.snapshot
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self.rect(), QColor(colors.card))
            if snapshot is None or snapshot.comparison is None:
                return
            probabilities = snapshot.comparison.exact.probabilities
            frequencies = _compute_frequencies(snapshot.comparison)
            axis_maximum = max(1.25 * probabilities[0], frequencies.max())
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for rank in self._list_visible_ranks(min_x=0):
                column = self.get_column_rect(rank)
                if rank == snapshot.comparison.current_rank:
                    painter.fillRect(column, QColor(colors.accent_tint))
                self._draw_bars(
                    painter, column, probabilities[rank] / axis_maximum, frequencies[rank] / axis_maximum
                )
                self._draw_thumbnail(painter, column, snapshot, rank)
                self._draw_cells(painter, column, rank)
            self._draw_row_headers(painter)

    def _find_rank_at(self, x: float) -> int:
        """Return the column index at pixel `x`, which may be out of range."""
        return math.floor((x - self.get_column_rect(0).left()) / self._column_width)

    def _list_visible_ranks(self, min_x: float) -> range:
        start = max(0, self._find_rank_at(min_x))
        stop = min(self._state_count, self._find_rank_at(self.width()) + 1)
        return range(start, stop)

    def _draw_bars(
        self, painter: QPainter, column: QRectF, exact_fraction: float, sampled_fraction: float
    ) -> None:
        """Draw an outlined exact bar and a filled sampled bar, each a fraction of the full height."""
        baseline = self._bar_baseline

        def get_bar_rect(width: int, fraction: float) -> QRectF:
            height = (baseline - 2) * fraction
            return QRectF(column.center().x() - width / 2, baseline - height, width, height)

        painter.fillRect(get_bar_rect(_SAMPLED_BAR_WIDTH, sampled_fraction), QColor(theme.current.accent))
        painter.setPen(QPen(QColor(theme.current.text), 1.5))
        painter.drawRect(get_bar_rect(_EXACT_BAR_WIDTH, exact_fraction))

    def _draw_thumbnail(self, painter: QPainter, column: QRectF, snapshot: IsingSnapshot, rank: int) -> None:
        assert snapshot.comparison
        assert snapshot.state is not None
        bounds = QRectF(
            column.left() + _PADDING,
            self._bar_baseline + _PADDING,
            column.width() - 2 * _PADDING,
            self._thumbnail_height,
        )
        up_mask = snapshot.state > 0  # clamped spins keep their current values
        up_mask[snapshot.comparison.exact.free_indices] = decode_ranked_state(snapshot.comparison, rank)
        layout = snapshot.layout
        if isinstance(layout, LatticeLayout):
            image = create_intensity_image(up_mask.reshape(-1, layout.width), theme.current.spin_colormap)
            painter.drawImage(fit_rectangle((image.height(), image.width()), bounds), image)
            return
        radius, offsets = _fit_graph(layout.positions, bounds)
        pixel_ratio = get_pixel_ratio(painter, self)
        corners = offsets - radius - _SPRITE_PADDING
        for (x, y), is_up in zip(corners.tolist(), up_mask.tolist(), strict=True):
            sprite = render_spin_sprite(theme.current, snapshot.vartype, is_up, False, radius, pixel_ratio)
            painter.drawPixmap(bounds.center() + QPointF(x, y), sprite)

    def _draw_cells(self, painter: QPainter, column: QRectF, rank: int) -> None:
        """Draw the text rows, unless the column is clipped and its numbers could be misread."""
        if column.left() < self._header_width or column.right() > self.viewport().width() + _PADDING:
            return
        colors = theme.current
        line_height = self.fontMetrics().height()
        for row_index, cell_text in enumerate(self.format_cells(rank)):
            cell = QRectF(
                column.left(), self._text_top + row_index * line_height, column.width(), line_height
            )
            painter.setPen(QColor(colors.accent if row_index == _SAMPLED_ROW_INDEX else colors.text))
            painter.drawText(cell, Qt.AlignmentFlag.AlignCenter, cell_text)

    def _draw_row_headers(self, painter: QPainter) -> None:
        line_height = self.fontMetrics().height()
        label_tops = {
            "probability": self._bar_baseline - line_height,
            "state": self._bar_baseline + (self._thumbnail_height - line_height) / 2 + _PADDING,
        }
        for row_index, label in enumerate(_TEXT_ROW_LABELS):
            label_tops[label] = self._text_top + row_index * line_height
        painter.fillRect(QRectF(0, 0, self._header_width, self.height()), QColor(theme.current.card))
        painter.setPen(QColor(theme.current.muted))
        for label, top in label_tops.items():
            painter.drawText(
                QRectF(0, top, self._header_width, line_height), Qt.AlignmentFlag.AlignVCenter, label
            )


def decode_ranked_state(comparison: HistogramComparison, rank: int) -> NDArray[np.bool_]:
    """Return which free spins are up in the state of the given rank, shape (free_spin_count,)."""
    exact = comparison.exact
    return decode_states(exact.state_codes[rank : rank + 1], len(exact.free_indices))[0]


def _compute_frequencies(comparison: HistogramComparison) -> NDArray[np.float64]:
    return comparison.state_counts / max(comparison.sample_count, 1)


def _fit_graph(positions: NDArray[np.float64], bounds: QRectF) -> tuple[int, NDArray[np.float64]]:
    """Scale a graph to fit in `bounds`, but no larger than separates its nearest spins.

    Returns:
        The spin radius, and the spins' offsets from the center of `bounds`, both in pixels.
    """
    is_single_row = np.ptp(positions[:, 1]) == 0
    preferred_radius = 20 / math.sqrt(len(positions)) / (1 if is_single_row else 1.5)
    radius = int(np.clip(preferred_radius, 2, 10))
    centered = positions - (positions.min(axis=0) + positions.max(axis=0)) / 2
    available_size = np.array(bounds.size().toTuple()) - 2 * radius - 2
    fitting_scale = (available_size / np.ptp(centered, axis=0).clip(1e-9)).min()
    separating_scale = 2.1 * radius / _estimate_min_spacing(centered)
    return radius, centered * min(fitting_scale, separating_scale)


def _estimate_min_spacing(positions: NDArray[np.float64]) -> float:
    sample = positions[:_MAX_SPACING_SAMPLE_SIZE]
    distances = np.linalg.norm(sample[:, None] - sample, axis=2)
    return float(distances[distances > 0].min()) if distances.any() else 1.0


def _format_exponential(exponent: float) -> str:
    """Format exp(exponent), including values that overflow a float."""
    if abs(exponent) < 9:
        digit_count = 4 if exponent > 0 else 3
        return f"{math.exp(exponent):.{digit_count}g}"
    decimal_exponent, log_mantissa = divmod(exponent / math.log(10), 1)
    if abs(decimal_exponent) < 1e4:
        return f"{10**log_mantissa:.2f}e{decimal_exponent:.0f}"
    return f"e^{exponent:.2g}"
