"""The scatter plot of two-dimensional autoencoder codes, and the panel of images near a point on it."""

from typing import override

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent

from engine.models.dbn.settings import get_sorted_classes
from engine.scenes.dbn.analysis import EncodedImages
from engine.scenes.dbn.edits.inputs import DecodePoint
from engine.scenes.dbn.snapshot import DBNSnapshot
from gui import text, theme
from gui.widgets.layout import create_column
from gui.widgets.live_plot import LivePlot
from gui.workspaces.base import Workspace
from gui.workspaces.dbn.analysis_panel import AnalysisPanel
from gui.workspaces.dbn.image_tiles import ImageTiles

_CODE_SIZE = 2
_MAX_POINT_COUNT = 1500
_NEIGHBOR_COUNT = 28
_AXIS_QUANTILES = (0.002, 0.998)  # excludes outliers from the axis ranges

# A dataset with more classes than colors is plotted as if it were unlabeled.
_CLASS_COLORS = (*theme.SERIES_COLORS, "#7a4b2a", "#35d0d0")
_CLASS_SYMBOLS = ("o", "t", "s", "d", "t1", "+", "p", "x", "h", "star")

_MAX_INLINE_LABEL_LENGTH = 2  # if no class name is longer, names are drawn on the plot instead of a legend
_MAX_LEGEND_LABEL_LENGTH = 20
_INLINE_LABEL_SPACING = (0.035, 0.06)  # as fractions of the x and y ranges
_LEGEND_HEADROOM = 0.14  # as a fraction of the y range


class CodeMapPlot(LivePlot):
    """One point per image, colored by class, with a large marker at the current code."""

    point_dragged = Signal(object, object)  # the (x, y) code, and the drag's gesture token

    def __init__(self) -> None:
        super().__init__(
            "first number",
            "second number",
            "Each dot is a picture's code. Drag across it to see what lies between",
        )
        self.setCursor(Qt.CursorShape.CrossCursor)
        self._gesture = object()
        self._scatters: list[pg.ScatterPlotItem] = []
        self._inline_labels: list[pg.TextItem] = []
        self._class_legend = self.add_legend()
        self._class_legend.anchor((0.5, 0), (0.5, 0))  # the middle of the top edge
        self._marker = self.add_scatter(theme.current.text, "o", 18)
        self._marker.setPen(theme.current.card, width=3)
        self._marker.setZValue(1)

    def move_marker(self, code: NDArray[np.float32]) -> None:
        self._marker.setData(code[:1], code[1:])

    def clear_points(self) -> None:
        for item in (*self._scatters, *self._inline_labels):
            self.removeItem(item)
        self._scatters = []
        self._inline_labels = []
        self._class_legend.clear()

    def show_points(
        self, points: NDArray[np.float32], labels: NDArray[np.str_], classes: tuple[str, ...]
    ) -> None:
        """Plot the points of each class, and then in gray those whose label is not in `classes`.

        Args:
            points: Shape (point_count, 2).
            labels: Shape (point_count,).
        """
        lower, upper = np.quantile(points, _AXIS_QUANTILES, axis=0)
        extent = upper - lower
        uses_inline_labels = all(len(name) <= _MAX_INLINE_LABEL_LENGTH for name in classes)
        self._class_legend.setVisible(not uses_inline_labels)
        for class_index, name in enumerate(classes):
            class_points = points[labels == name]
            if len(class_points) == 0:
                continue
            color = _CLASS_COLORS[class_index]
            scatter = self._add_points(class_points, color, class_index)
            self._class_legend.addItem(scatter, text.format_tooltip(name[:_MAX_LEGEND_LABEL_LENGTH]))
            if uses_inline_labels:
                center = np.median(class_points, axis=0)
                self._add_inline_label(name, color, center, extent * _INLINE_LABEL_SPACING)
        unlabeled_points = points[~np.isin(labels, classes)]
        if len(unlabeled_points):
            self._add_points(unlabeled_points, theme.current.muted, len(classes))
        self._class_legend.setColumnCount(3)
        headroom = 0 if uses_inline_labels else _LEGEND_HEADROOM * extent[1]
        self.setRange(xRange=(lower[0], upper[0]), yRange=(lower[1], upper[1] + headroom))

    def get_keyboard_stops(self) -> None:
        """Return None, which lets the keyboard pointer move continuously."""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._gesture = object()
        self.mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        event.accept()  # pyqtgraph's scene received no press, so it must not receive the release

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons():
            point = self.plotItem.vb.mapSceneToView(self.mapToScene(event.position().toPoint()))
            self.point_dragged.emit((point.x(), point.y()), self._gesture)

    def _add_points(self, points: NDArray[np.float32], color: str, symbol_index: int) -> pg.ScatterPlotItem:
        scatter = self.add_scatter(color, _CLASS_SYMBOLS[symbol_index % len(_CLASS_SYMBOLS)], 6)
        scatter.setData(*points.T, pen=None)
        self._scatters.append(scatter)
        return scatter

    def _add_inline_label(
        self, name: str, color: str, position: NDArray[np.floating], min_spacing: NDArray[np.floating]
    ) -> None:
        """Add a class name at `position`, moved down until it is `min_spacing` away from the other names."""
        x, y = position
        for other in sorted(self._inline_labels, key=lambda label: -label.y()):
            if abs(x - other.x()) < min_spacing[0] and abs(y - other.y()) < min_spacing[1]:
                y = other.y() - min_spacing[1]
        colors = theme.current
        label = pg.TextItem(
            name, colors.text, anchor=(0.5, 0.5), border=pg.mkPen(color, width=2), fill=colors.card
        )
        label.textItem.document().setDocumentMargin(2)
        label.setPos(x, y)
        label.setZValue(0.5)  # above the points and below the marker
        self.addItem(label)
        self._inline_labels.append(label)


class CodeMapPanel(AnalysisPanel[EncodedImages]):
    """The training images whose codes are nearest to the marker.

    Attributes:
        plot: The map. The panel is too short for it, so the workspace places it in the viewport.
    """

    title = "Map"
    tooltip = "With a code of two numbers, every picture is a place. Drag across the map to morph the picture"
    unavailable_message = "Fine-tune the stack to an autoencoder of 2 numbers first."
    refresh_interval = 0.03
    height_fraction = 0.25

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._marker_position: tuple[float, ...] = ()
        self.plot = CodeMapPlot()
        self.plot.point_dragged.connect(self._decode_point)
        self.neighbor_tiles = ImageTiles(self._session, min_tile_width=40)
        self.setLayout(create_column(self.heading_label, (self.neighbor_tiles, 1)))

    @override
    def show_snapshot(self, snapshot: DBNSnapshot) -> None:
        super().show_snapshot(snapshot)
        code = _get_marker_code(snapshot)
        if code is None or tuple(code) == self._marker_position:
            return
        self._marker_position = tuple(code)
        self.plot.move_marker(code)
        if encoded := self._result:
            distances = np.linalg.norm(encoded.codes - code, axis=1)
            self.neighbor_tiles.select(-1)
            self.neighbor_tiles.show_dataset(encoded.training_set, np.argsort(distances)[:_NEIGHBOR_COUNT])

    @override
    def show_result(self, encoded: EncodedImages | None, snapshot: DBNSnapshot) -> None:
        self._marker_position = ()  # so that the neighbors are recomputed
        self.plot.clear_points()
        if encoded is None:
            return
        self.heading_label.setText("The pictures that lie nearest to the large dot on the map")
        dataset = encoded.training_set
        classes = get_sorted_classes(dataset) if len(dataset.classes) <= len(_CLASS_COLORS) else ()
        self.plot.show_points(
            encoded.codes[:_MAX_POINT_COUNT], dataset.filled_labels[:_MAX_POINT_COUNT], classes
        )

    def _decode_point(self, point: tuple[float, float], gesture: object) -> None:
        self._session.apply_edit(DecodePoint(point), gesture=gesture)


def _get_marker_code(snapshot: DBNSnapshot) -> NDArray[np.float32] | None:
    """Return the fixed code, or else the input image's code, provided that it is two-dimensional."""
    if snapshot.input_state.fixed_code:
        _, fixed_code = snapshot.input_state.fixed_code
        if len(fixed_code) == _CODE_SIZE:
            return fixed_code
    if snapshot.code is not None and len(snapshot.code) == _CODE_SIZE:
        return snapshot.code
    return None
