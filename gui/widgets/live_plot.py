"""A non-interactive pyqtgraph plot in the theme's colors."""

import math

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QSizePolicy

from gui import text, theme
from gui.widgets.layout import create_label, create_row

_X_AXIS = 0
_MIN_TICK_RANGE = 1e-300
_LABELED_LOG_MANTISSAS = (1, 2, 5)
_BOTTOM_MARGIN_FRACTION = 0.15
_MAX_RANGE_TO_SPAN_RATIO = 2.5


class _FormattedAxis(pg.AxisItem):
    """An axis whose tick labels use the application's number format."""

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        # For a degenerate range pyqtgraph divides by zero in the paint event, which crashes Qt.
        if not _MIN_TICK_RANGE < abs(high - low) < math.inf:
            return []
        return super().tickValues(low, high, size)

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self.logMode:
            return [_format_log_tick(value) for value in values]
        if spacing >= 1:
            return [text.use_minus_sign(f"{value + 0.0:,.0f}") for value in values]
        return [text.format_number(round(value, 15)) for value in values]


class LivePlot(pg.PlotWidget):
    """A plot for data that changes at every frame. Each `add_*` method returns a new, empty pyqtgraph item."""

    def __init__(self, x_label: str, y_label: str, tooltip: str) -> None:
        colors = theme.current
        axes = {
            side: _FormattedAxis(side, pen=colors.line, textPen=colors.muted) for side in ("left", "bottom")
        }
        super().__init__(background=colors.card, axisItems=axes, enableMenu=False)
        self._placeholder_label: QLabel | None = None
        self._axis_ranges: dict[int, tuple[float, float]] = {}

        self.setToolTip(text.format_tooltip(tooltip))
        self.setAccessibleName(tooltip)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumSize(150, 110)
        # The size hint is ignored, so that the plots in a row have equal widths.
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.plotItem.hideButtons()
        self.plotItem.setMouseEnabled(False, False)
        self.plotItem.layout.setContentsMargins(2, 6, 12, 4)
        for axis in axes.values():
            axis.enableAutoSIPrefix(False)
            axis.setStyle(maxTickLevel=0, tickLength=3)
            axis.setTickDensity(1.4 if axis.orientation == "left" else 1.0)
        self.set_axis_labels(x_label, y_label)

    def set_axis_labels(self, x_label: str, y_label: str) -> None:
        for side, label in (("bottom", x_label), ("left", y_label)):
            axis = self.getAxis(side)
            if axis.labelText != label:
                axis.setLabel(label, color=theme.current.muted)

    def show_placeholder(self, message: str) -> None:
        """Display `message` in the center while there is no data. An empty `message` hides it."""
        if self._placeholder_label is None:
            self._placeholder_label = create_label(style="muted", wrap=True)
            self._placeholder_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
            self.viewport().setLayout(create_row(self._placeholder_label, margins=(60, 0, 12, 36)))
        self._placeholder_label.setText(message)
        self._placeholder_label.setVisible(bool(message))

    def add_line(
        self, color: str, width: float = 2, dashed: bool = False, name: str | None = None
    ) -> pg.PlotCurveItem:
        """Add a curve, which has gaps at non-finite values."""
        pen = pg.mkPen(color, width=width, style=Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine)
        curve = pg.PlotCurveItem(pen=pen, antialias=True, connect="finite", name=name)
        self.addItem(curve)
        return curve

    def add_histogram(self, color: str, filled: bool = True, name: str | None = None) -> pg.PlotCurveItem:
        """Add a step curve, whose `setData` takes n + 1 bin edges and n counts."""
        style = (
            {"fillLevel": 0, "brush": color, "pen": color} if filled else {"pen": pg.mkPen(color, width=2)}
        )
        curve = pg.PlotCurveItem([0, 0], [0], stepMode="center", name=name, **style)
        self.addItem(curve)
        return curve

    def add_scatter(self, color: str, symbol: str = "o", size: int = 11) -> pg.ScatterPlotItem:
        scatter = pg.ScatterPlotItem(symbol=symbol, size=size, brush=color, pen=theme.current.card)
        self.addItem(scatter)
        return scatter

    def add_legend(self) -> pg.LegendItem:
        return self.plotItem.addLegend(offset=(-4, 1), labelTextColor=theme.current.text, verSpacing=-6)

    def ensure_in_view(self, axis: int, values: ArrayLike, headroom: float = 0.15) -> None:
        """Change an axis's range only if `values` exceed it or fill too little of it.

        Laying out the ticks costs more than drawing a curve.

        Args:
            axis: 0 for the x axis, 1 for the y axis.
            values: The plotted coordinates along that axis.
            headroom: The margin above the maximum, as a fraction of the span of `values`.
        """
        coordinates = np.asarray(values)
        low = float(coordinates.min())
        high = float(coordinates.max())
        span = (high - low) or 0.1 * abs(high) or 1.0
        range_low, range_high = self._axis_ranges.get(axis, (math.inf, -math.inf))
        is_out_of_range = low < range_low or high > range_high
        is_range_too_wide = range_high - range_low > _MAX_RANGE_TO_SPAN_RATIO * span
        if not (is_out_of_range or is_range_too_wide):
            return

        range_high = high + headroom * span
        if axis == _X_AXIS:
            range_low = low
            self.setXRange(range_low, range_high, padding=0)
        else:
            range_low = low - _BOTTOM_MARGIN_FRACTION * span
            self.setYRange(range_low, range_high, padding=0)
        self._axis_ranges[axis] = (range_low, range_high)


def _format_log_tick(exponent: float) -> str:
    mantissa = round(10 ** (exponent % 1), 3)
    return text.format_number(10**exponent, 2) if mantissa in _LABELED_LOG_MANTISSAS else ""
