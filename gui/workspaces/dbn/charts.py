"""Small custom-painted charts: class probabilities, a confusion matrix and an anomaly score."""

from typing import override

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QMetaMethod, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from engine.models.dbn.sampling import NO_LABEL
from gui import text, theme

_ALIGN_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_ALIGN_CENTER = Qt.AlignmentFlag.AlignCenter
_MIN_FONT_PIXELS = 6

_MAX_BAR_COUNT = 10
_BAR_CORNER_RADIUS = 3

_MATRIX_CORNER_LABEL = "is ↓ said →"
_MAX_CLASSES_WITH_COUNTS = 20  # a larger matrix has cells too small for text

_SCORE_BIN_COUNT = 36
_LOG_OFFSET = 1e-6  # keeps the logarithm of a zero score finite


class _Chart(QWidget):
    def __init__(self, tooltip: str) -> None:
        super().__init__()
        self.setToolTip(text.format_tooltip(tooltip))
        self.setAccessibleName(tooltip)
        self.setMinimumSize(120, 48)


class ProbabilityBars(_Chart):
    """A horizontal bar for each of the ten most probable classes, in class order."""

    class_clicked = Signal(int)

    def __init__(self, tooltip: str) -> None:
        super().__init__(tooltip)
        self.classes: tuple[str, ...] = ()
        self.probabilities: NDArray[np.floating] = np.zeros(0)
        self._clamped_class = NO_LABEL
        self._row_rects: dict[int, QRectF] = {}  # by class index, as last painted

    def show_probabilities(
        self, classes: tuple[str, ...], probabilities: NDArray[np.floating], clamped_class: int = NO_LABEL
    ) -> None:
        is_unchanged = (
            classes == self.classes
            and clamped_class == self._clamped_class
            and np.array_equal(probabilities, self.probabilities)
        )
        if is_unchanged:
            return
        self.classes = classes
        self.probabilities = probabilities
        self._clamped_class = clamped_class
        self.update()

    def get_csv_rows(self) -> list[tuple[object, ...]]:
        return [("label", "chance"), *zip(self.classes, self.probabilities, strict=True)]

    def get_bar_position(self, class_index: int) -> QPointF:
        return self._row_rects[class_index].center()

    def get_keyboard_stops(self) -> NDArray[np.float64]:
        """Return the centers of the bars, or nothing if clicking them has no effect."""
        if not self.isSignalConnected(QMetaMethod.fromSignal(self.class_clicked)):
            return np.zeros(0)
        return np.array([row_rect.center().toTuple() for row_rect in self._row_rects.values()])

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        for class_index, row_rect in self._row_rects.items():
            if row_rect.contains(event.position()):
                self.class_clicked.emit(class_index)

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        most_probable = np.argsort(-self.probabilities, kind="stable")[:_MAX_BAR_COUNT]
        class_indices = sorted(most_probable.tolist())
        row_height = min(self.height() / max(len(class_indices), 1), 1.7 * self.fontMetrics().height())
        top = (self.height() - row_height * len(class_indices)) / 2
        self._row_rects = {
            class_index: QRectF(0, top + row_height * row, self.width(), row_height)
            for row, class_index in enumerate(class_indices)
        }
        with QPainter(self) as painter:
            fit_font_to_row(painter, self, row_height)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            metrics = painter.fontMetrics()
            name_widths = [metrics.horizontalAdvance(self.classes[index]) for index in class_indices]
            name_width = min(max(name_widths, default=0), self.width() / 3) + 2
            for class_index in class_indices:
                self._draw_row(painter, class_index, name_width)

    def _draw_row(self, painter: QPainter, class_index: int, name_width: float) -> None:
        colors = theme.current
        row_rect = self._row_rects[class_index]
        probability = float(self.probabilities[class_index])
        is_most_probable = probability > 0 and probability == self.probabilities.max()
        painter.setPen(QColor(colors.text if is_most_probable else colors.muted))
        name_rect = QRectF(0, row_rect.top(), name_width, row_rect.height())
        _draw_elided_text(painter, name_rect, _ALIGN_RIGHT, self.classes[class_index])
        painter.drawText(row_rect, _ALIGN_RIGHT, f"{probability:.0%}")

        percent_width = painter.fontMetrics().horizontalAdvance("100%")
        padding = 0.15 * row_rect.height()
        bar = row_rect.adjusted(name_width + 6, padding, -percent_width - 6, -padding)
        is_clamped = class_index == self._clamped_class
        painter.setPen(QPen(QColor(colors.clamp), 2.5) if is_clamped else Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colors.window))
        painter.drawRoundedRect(bar, _BAR_CORNER_RADIUS, _BAR_CORNER_RADIUS)
        bar.setWidth(bar.width() * probability)
        painter.setBrush(QColor(colors.accent if is_most_probable else colors.muted))
        painter.drawRoundedRect(bar, _BAR_CORNER_RADIUS, _BAR_CORNER_RADIUS)


class ConfusionMatrixView(_Chart):
    """A heat map of `counts[true_class, predicted_class]`, shaded by the fraction of each row."""

    def __init__(self) -> None:
        super().__init__(
            "The confusion matrix: each row is a true label, and each column is what the net said"
        )
        self.classes: tuple[str, ...] = ()
        self.counts: NDArray[np.int64] = np.zeros((0, 0), np.int64)

    def show_counts(self, classes: tuple[str, ...], counts: NDArray[np.int64]) -> None:
        self.classes = classes
        self.counts = counts
        self.update()

    def get_csv_rows(self) -> list[tuple[object, ...]]:
        rows: list[tuple[object, ...]] = [("true label", *self.classes)]
        for name, row_counts in zip(self.classes, self.counts.tolist(), strict=True):
            rows.append((name, *row_counts))
        return rows

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.classes:
            return
        cell_height = self.height() / (len(self.classes) + 1)
        with QPainter(self) as painter:
            fit_font_to_row(painter, self, cell_height)
            metrics = painter.fontMetrics()
            name_widths = [metrics.horizontalAdvance(name) for name in (*self.classes, _MATRIX_CORNER_LABEL)]
            header_width = min(max(name_widths), self.width() / 3) + 6
            cell_width = (self.width() - header_width) / len(self.classes)
            first_cell = QRectF(header_width, cell_height, cell_width, cell_height)
            self._draw_headers(painter, first_cell)
            self._draw_cells(painter, first_cell)

    def _draw_headers(self, painter: QPainter, first_cell: QRectF) -> None:
        width = first_cell.width()
        height = first_cell.height()
        painter.setPen(QColor(theme.current.muted))
        for row, name in enumerate((_MATRIX_CORNER_LABEL, *self.classes)):
            bounds = QRectF(0, height * row, first_cell.left() - 4, height)
            _draw_elided_text(painter, bounds, _ALIGN_RIGHT, name)
        for column, name in enumerate(self.classes):
            bounds = QRectF(first_cell.left() + width * column, 0, width, height)
            _draw_elided_text(painter, bounds, _ALIGN_CENTER, name)

    def _draw_cells(self, painter: QPainter, first_cell: QRectF) -> None:
        colors = theme.current
        width = first_cell.width()
        height = first_cell.height()
        painter.setPen(QColor(colors.text))
        for (true_class, predicted_class), count in np.ndenumerate(self.counts):
            left = first_cell.left() + width * predicted_class
            cell = QRectF(left, height * (true_class + 1), width - 1, height - 1)
            if count == 0:
                painter.fillRect(cell, QColor(colors.window))
                continue
            row_fraction = count / self.counts[true_class].sum()
            color = QColor(colors.accent if true_class == predicted_class else colors.positive)
            color.setAlphaF(0.5 * row_fraction**0.4)  # the exponent keeps rare errors visible
            painter.fillRect(cell, color)
            if len(self.classes) <= _MAX_CLASSES_WITH_COUNTS:
                painter.drawText(cell, _ALIGN_CENTER, str(count))


class AnomalyScoreHistogram(_Chart):
    """A histogram of reference anomaly scores on a log axis, with a line at the current image's score."""

    def __init__(self) -> None:
        super().__init__("The bars count ordinary pictures by their strangeness; the line is this picture's")
        self._score = 0.0
        self._reference_scores: NDArray[np.floating] = np.ones(1)

    def show_score(self, score: float, reference_scores: NDArray[np.floating]) -> None:
        """Display `score` among `reference_scores`, which must be sorted in increasing order."""
        if score != self._score or reference_scores is not self._reference_scores:
            self._score = score
            self._reference_scores = reference_scores
            self.update()

    def get_csv_rows(self) -> list[tuple[object, ...]]:
        reference_rows = [("ordinary", score) for score in self._reference_scores.tolist()]
        return [("picture", "strangeness"), ("this one", self._score), *reference_rows]

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        colors = theme.current
        log_scores = np.log(self._reference_scores + _LOG_OFFSET)
        axis_min = log_scores[0] - 0.2
        axis_max = log_scores[-1] + 0.7 * (log_scores[-1] - log_scores[0]) + 0.2  # leaves space for anomalies
        counts, _ = np.histogram(log_scores, _SCORE_BIN_COUNT, (axis_min, axis_max))
        score_fraction = (np.log(self._score + _LOG_OFFSET) - axis_min) / (axis_max - axis_min)
        score_x = 2 + (self.width() - 4) * float(np.clip(score_fraction, 0, 1))

        line_height = self.fontMetrics().height()
        baseline = self.height() - line_height
        bar_width = self.width() / _SCORE_BIN_COUNT
        bar_heights = counts / counts.max() * (baseline - 2)
        with QPainter(self) as painter:
            for index, bar_height in enumerate(bar_heights):
                bar = QRectF(index * bar_width, baseline - bar_height, bar_width - 1, bar_height)
                painter.fillRect(bar, QColor(colors.accent))
            painter.setPen(QColor(colors.muted))
            painter.drawLine(QLineF(0, baseline, self.width(), baseline))
            axis_labels_rect = QRectF(0, baseline, self.width(), line_height)
            painter.drawText(axis_labels_rect, Qt.AlignmentFlag.AlignLeft, "ordinary")
            painter.drawText(axis_labels_rect, _ALIGN_RIGHT, "stranger →")
            painter.setPen(QPen(QColor(colors.positive), 3))
            painter.drawLine(QLineF(score_x, 0, score_x, baseline))


def fit_font_to_row(painter: QPainter, widget: QWidget, row_height: float) -> None:
    """Give `painter` the widget's font, shrunk if necessary to fit `row_height` pixels."""
    pixel_size = min(round(0.8 * row_height), widget.fontInfo().pixelSize())
    font = widget.font()
    font.setPixelSize(max(_MIN_FONT_PIXELS, pixel_size))
    painter.setFont(font)


def _draw_elided_text(painter: QPainter, bounds: QRectF, alignment: Qt.AlignmentFlag, label: str) -> None:
    elided = painter.fontMetrics().elidedText(label, Qt.TextElideMode.ElideRight, int(bounds.width()) + 1)
    painter.drawText(bounds, alignment, elided)
