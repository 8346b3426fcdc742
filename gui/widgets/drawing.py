"""Functions that draw spins, bonds and their value labels."""

import functools
import math

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPen, QPixmap, QPolygonF

from engine.core.vartype import Vartype
from engine.scenes.ising.rendering import SHADE_COUNT
from gui import text, theme

MIN_SCALE_FOR_WEIGHT_LABELS = 56  # pixels between adjacent spins

# An upward arrow, in units of the spin's radius.
_ARROW_VERTICES = (
    (0, -0.68),
    (0.46, -0.08),
    (0.16, -0.08),
    (0.16, 0.62),
    (-0.16, 0.62),
    (-0.16, -0.08),
    (-0.46, -0.08),
)
# Each pair is the color for the low state and for the high state.
_CLAMPED_COLORS = ("#00523c", "#9df5c8")
_FLIPPED_COLORS = ("#8a2f9e", "#fff0d9")
_GLYPH_COLORS = ("#ffffff", "#2b2000")

_SPRITE_MARGIN = 5  # pixels around the disc, which contain the clamp outline
_BOND_WIDTH_LEVEL_COUNT = 8
_MAX_EXACT_LABEL_LENGTH = 8


def compute_spin_radius(scale: float) -> float:
    """Return the radius in pixels of spins that are `scale` pixels apart."""
    return min(0.3 * scale, 6 + 0.16 * scale, 38)


def create_patch_colormap() -> list[int]:
    """Return the colormap of a lattice patch: three ranges of `SHADE_COUNT` colors, each from low to high.

    The ranges are for free spins, clamped spins, and spins that a cluster update has just flipped.
    """
    free_colors = (theme.current.down, theme.current.up)
    colormap = []
    for color_pair in (free_colors, _CLAMPED_COLORS, _FLIPPED_COLORS):
        colormap += theme.create_colormap(SHADE_COUNT, *color_pair)
    return colormap


@functools.lru_cache(32)
def render_spin_sprite(
    colors: theme.Theme, vartype: Vartype, is_up: bool, is_clamped: bool, radius: int, pixel_ratio: float
) -> QPixmap:
    """Return a disc with an arrow for a ±1 spin, or with a digit for a 0/1 unit. Do not modify the cached result."""
    half_size = radius + _SPRITE_MARGIN
    device_size = math.ceil(2 * half_size * pixel_ratio)
    sprite = QPixmap(device_size, device_size)
    sprite.setDevicePixelRatio(pixel_ratio)
    sprite.fill(Qt.GlobalColor.transparent)
    glyph_color = QColor(_GLYPH_COLORS[int(is_up)])

    with QPainter(sprite) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(half_size, half_size)
        if is_clamped:
            painter.setPen(QPen(QColor(colors.clamp), 3))
            painter.setBrush(QColor(colors.card))
            painter.drawRoundedRect(create_square(QPointF(), radius + 3), 3, 3)

        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colors.up if is_up else colors.down))
        painter.drawEllipse(QPointF(), radius, radius)

        if vartype is Vartype.SPIN:
            y_sign = 1 if is_up else -1
            painter.setBrush(glyph_color)
            painter.drawPolygon(QPolygonF([QPointF(x, y_sign * y) * radius for x, y in _ARROW_VERTICES]))
        else:
            painter.setPen(glyph_color)
            painter.setFont(resize_font(painter.font(), 1.2 * radius, bold=True))
            painter.drawText(
                create_square(QPointF(), half_size), Qt.AlignmentFlag.AlignCenter, str(int(is_up))
            )
    return sprite


def draw_bonds(
    painter: QPainter, lines: ArrayLike, weights: ArrayLike, scale: float, reference_weight: float = 0
) -> None:
    """Draw bonds whose width increases with |weight|. Negative bonds differ in color and are also dashed.

    Args:
        painter: The active painter.
        lines: The end points in pixels, shape (bond_count, 2, 2) or (bond_count, 4).
        weights: Shape (bond_count,).
        scale: The distance in pixels between adjacent spins.
        reference_weight: The magnitude that is drawn at full width, or 0 to derive it from `weights`.
    """
    magnitudes = np.abs(weights)
    reference_weight = reference_weight or _compute_reference_weight(magnitudes)
    relative_magnitudes = np.minimum(magnitudes, 1.2 * reference_weight) / reference_weight

    # Widths are quantized, so that all bonds of one level take a single call.
    levels = (np.sign(weights) * np.ceil(_BOND_WIDTH_LEVEL_COUNT * np.sqrt(relative_magnitudes))).astype(int)
    end_points = np.asarray(lines)
    for level in np.unique(levels).tolist():
        painter.setPen(_create_bond_pen(level, scale))
        painter.drawLines(to_qt_lines(end_points[levels == level]))


def draw_tag(painter: QPainter, center: QPointF, label: str, outline_color: str) -> None:
    """Draw `label` in a rounded box."""
    metrics = painter.fontMetrics()
    height = metrics.height() + 2
    box = QRectF(0, 0, max(metrics.horizontalAdvance(label) + 8, height), height)
    box.moveCenter(center)
    painter.setPen(QPen(QColor(outline_color), 1.2))
    painter.setBrush(QColor(theme.current.card))
    painter.drawRoundedRect(box, height / 2, height / 2)
    painter.setPen(QColor(theme.current.text))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, label)


def draw_value_tags(painter: QPainter, centers: ArrayLike, values: ArrayLike, prefix: str = "") -> None:
    """Draw a tag for each value. A tag without a `prefix` is outlined in the color of its value's sign.

    Args:
        painter: The active painter.
        centers: Pixel coordinates, shape (tag_count, 2).
        values: Shape (tag_count,).
        prefix: The text before each value.
    """
    colors = theme.current
    for (x, y), value in zip(np.asarray(centers).tolist(), np.asarray(values).tolist(), strict=True):
        sign_color = colors.positive if value > 0 else colors.negative
        draw_tag(
            painter, QPointF(x, y), prefix + _format_tag_value(value), colors.muted if prefix else sign_color
        )


def to_qt_lines(lines: ArrayLike) -> list[QLineF]:
    """Convert end points of shape (line_count, 2, 2) or (line_count, 4)."""
    return [QLineF(*line) for line in np.reshape(lines, (-1, 4)).tolist()]


def create_square(center: QPointF, half_size: float) -> QRectF:
    return QRectF(center.x() - half_size, center.y() - half_size, 2 * half_size, 2 * half_size)


def resize_font(font: QFont, pixel_size: float, bold: bool = False) -> QFont:
    """Return a copy of `font` with the given size and weight."""
    resized_font = QFont(font)
    resized_font.setPixelSize(max(1, round(pixel_size)))
    resized_font.setBold(bold)
    return resized_font


def _compute_reference_weight(magnitudes: NDArray[np.floating]) -> float:
    if not magnitudes.any():
        return 1.0
    # Limited by the median, so that one outlier does not reduce all other bonds to the minimum width.
    return float(min(magnitudes.max(), 4 * np.median(magnitudes[magnitudes > 0])))


def _create_bond_pen(level: int, scale: float) -> QPen:
    """Return the pen for a quantized weight. `level` has the weight's sign."""
    colors = theme.current
    width = 1 + (level / _BOND_WIDTH_LEVEL_COUNT) ** 2 * min(0.07 * scale, 8)
    pen = QPen(QColor(colors.line), width, c=Qt.PenCapStyle.FlatCap)
    if level > 0:
        pen.setColor(QColor(colors.positive))
    elif level < 0:
        pen.setColor(QColor(colors.negative))
        pen.setDashPattern([max(1.0, 7 / width), max(0.6, 4 / width)])  # in units of the width
    return pen


def _format_tag_value(value: float) -> str:
    exact_text = text.format_exact(value)
    if len(exact_text) <= _MAX_EXACT_LABEL_LENGTH:
        return text.use_minus_sign(exact_text)
    return text.format_number(value, 2)
