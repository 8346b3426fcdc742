"""Extraction of the data that a view displays, as rows for a CSV file."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QAbstractItemModel, Qt
from PySide6.QtWidgets import QTableView, QWidget

from gui import text
from gui.widgets.legend import Legend

type Row = Sequence[object]


@runtime_checkable
class CSVSource(Protocol):
    """A custom-painted view that provides its own data."""

    def get_csv_rows(self) -> Iterable[Row]:
        """Return a header row, followed by the data rows."""


class _Series(NamedTuple):
    """The points of one plot item. All arrays have shape (point_count,), and only an image has `values`."""

    name: str
    x: NDArray[np.float64]
    y: NDArray[np.float64]
    values: NDArray[np.number] | None = None


def has_tabular_data(view: QWidget) -> bool:
    return isinstance(view, CSVSource | QTableView | pg.PlotWidget)


def extract_rows(view: QWidget) -> list[Row]:
    """Return a header row and the data rows of a `view` that satisfies `has_tabular_data`."""
    if isinstance(view, CSVSource):
        return list(view.get_csv_rows())
    if isinstance(view, QTableView):
        return _extract_table_rows(view.model())
    return _extract_plot_rows(view)


def _extract_table_rows(model: QAbstractItemModel) -> list[Row]:
    columns = range(model.columnCount())
    column_headers = [model.headerData(column, Qt.Orientation.Horizontal) for column in columns]
    rows: list[Row] = [["", *column_headers]]
    for row in range(model.rowCount()):
        cells = [_parse_cell(model.index(row, column).data() or "") for column in columns]
        rows.append([model.headerData(row, Qt.Orientation.Vertical), *cells])
    return rows


def _parse_cell(cell_text: str) -> float | str:
    number = text.parse_number(cell_text)
    return cell_text if number is None else number


def _extract_plot_rows(plot: pg.PlotWidget) -> list[Row]:
    """Return one row for each finite point: its series, x, y, and its value if the plot contains an image."""
    x_axis = plot.getAxis("bottom")
    y_axis = plot.getAxis("left")
    rows: list[Row] = []
    for number, series in enumerate(_iter_series(plot), start=1):
        # The items on a logarithmic axis store base-10 logarithms.
        x = 10.0**series.x if x_axis.logMode else series.x
        y = 10.0**series.y if y_axis.logMode else series.y
        columns = [x, y] if series.values is None else [x, y, series.values]
        is_finite = np.isfinite(x) & np.isfinite(y)
        points = zip(*(column[is_finite].tolist() for column in columns), strict=True)
        name = series.name or f"series {number}"
        rows += [(name, *point) for point in points]

    header = ("series", x_axis.labelText or "x", y_axis.labelText or "y")
    if all(len(row) == len(header) for row in rows):
        return [header, *rows]
    padded_rows = [(*row, "") if len(row) == len(header) else row for row in rows]
    return [(*header, "value"), *padded_rows]


def _iter_series(plot: pg.PlotWidget) -> Iterator[_Series]:
    for item in plot.plotItem.items:
        if not item.isVisible():
            continue
        if isinstance(item, pg.ImageItem) and item.image is not None and item.image.ndim == 2:
            yield _convert_image_item(item)
        elif hasattr(item, "getData"):
            x, y = item.getData()
            if y is None or len(y) == 0:
                continue
            x = np.asarray(x, np.float64)
            if len(x) > len(y):
                x = (x[1:] + x[:-1]) / 2  # from a histogram's bin edges to its bin centers
            yield _Series(item.name() or _find_legend_name(plot, item), x, np.asarray(y, np.float64))


def _convert_image_item(item: pg.ImageItem) -> _Series:
    values = item.image if item.axisOrder == "row-major" else item.image.T
    rows, columns = np.indices(values.shape).reshape(2, -1)
    pixel_centers = np.stack([columns, rows]) + 0.5
    x, y = pg.transformCoordinates(item.transform(), pixel_centers)
    return _Series("map", x, y, values.ravel())


def _find_legend_name(plot: pg.PlotWidget, item: pg.GraphicsObject) -> str:
    """Look `item` up in the plot's own legend, or by its color in a `Legend` next to the plot."""
    if plot.plotItem.legend:
        for sample, label in plot.plotItem.legend.items:
            if sample.item is item:
                return label.text

    container = plot.parentWidget()
    if container is None:
        return ""
    pen = pg.mkPen(item.opts.get("pen"))
    for legend in container.findChildren(Legend):
        if name := legend.names_by_color.get(pen.color().name()):
            return f"{name} (dashed)" if pen.style() == Qt.PenStyle.DashLine else name
    return ""
