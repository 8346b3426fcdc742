"""Drawing that the circuit diagram and the input planes share."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from engine.models.perceptron.circuit import TruthTable
from gui import theme
from gui.widgets.drawing import resize_font

_TEXT_COLORS = ("#ffffff", "#2b2000")  # on the disks for 0 and 1
_FIRST_HIDDEN_COLOR_INDEX = 2  # the first two series colors stand for the outputs 1 and 0


def get_neuron_color(table: TruthTable, neuron_index: int) -> str:
    """Return the color of a neuron's outline in the diagram, and of its boundary in the plane."""
    if neuron_index < table.hidden_count:
        return theme.SERIES_COLORS[_FIRST_HIDDEN_COLOR_INDEX + neuron_index]
    return theme.current.accent


def draw_bit(
    painter: QPainter, center: QPointF, radius: float, bit: int, outline_color: str | None = None
) -> None:
    """Draw a disk that is colored and labeled by `bit`."""
    colors = theme.current
    painter.save()
    painter.setPen(QPen(QColor(outline_color), 3) if outline_color else QPen(QColor(colors.card), 1.5))
    painter.setBrush(QColor(colors.up if bit else colors.down))
    painter.drawEllipse(center, radius, radius)
    painter.setPen(QColor(_TEXT_COLORS[bit]))
    painter.setFont(resize_font(painter.font(), 1.1 * radius, bold=True))
    draw_centered_text(painter, center, str(bit))
    painter.restore()


def draw_centered_text(painter: QPainter, center: QPointF, text: str) -> None:
    bounds = QRectF(center.x() - 200, center.y() - 30, 400, 60)  # larger than any label
    painter.drawText(bounds, Qt.AlignmentFlag.AlignCenter, text)
