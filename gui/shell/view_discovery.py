"""Discovery of a workspace's exportable views: its viewport, its open panel, and each plot or image in them."""

import inspect
from collections import Counter
from collections.abc import Iterator

import pyqtgraph as pg
from PySide6.QtCore import QRect
from PySide6.QtWidgets import QLabel, QTableView, QWidget

from gui import text
from gui.exporting.csv_export import has_tabular_data
from gui.widgets.legend import Legend
from gui.workspaces.base import Workspace

_MAX_TITLE_DISTANCE = 10  # pixels above the view
_MAX_TITLE_LENGTH = 60


def find_views(workspace: Workspace) -> dict[str, QWidget]:
    """Return the visible views by unique display name. The viewport is first, and the panel's page second."""
    panel = workspace.panel
    names_by_view = {
        workspace.viewport: "The stage",
        workspace.tabs.currentWidget(): f"The panel: {panel.title}",
    }
    if has_tabular_data(panel):
        names_by_view[panel] = panel.title
    for view in _iter_views(workspace):
        if not isinstance(view, Legend):  # a legend is meaningless without its plot
            names_by_view.setdefault(view, _get_view_name(view) or panel.title)

    name_counts: Counter[str] = Counter()
    views = {}
    for view, name in names_by_view.items():
        name_counts[name] += 1
        unique_name = name if name_counts[name] == 1 else f"{name} ({name_counts[name]})"
        views[unique_name] = view
    return views


def _iter_views(parent: QWidget) -> Iterator[QWidget]:
    """Yield the outermost visible descendants that are tables or are custom-painted."""
    for child in parent.children():
        if not isinstance(child, QWidget) or not child.isVisible() or child.isWindow():
            continue
        # Qt's own controls implement `paintEvent` in C++.
        if inspect.isfunction(type(child).paintEvent) or isinstance(child, QTableView):
            yield child
        else:
            yield from _iter_views(child)


def _get_view_name(view: QWidget) -> str:
    """Derive a name from the view's axis labels, or else its title, or else its accessible name."""
    if isinstance(view, pg.PlotWidget):
        x_label = view.getAxis("bottom").labelText
        y_label = view.getAxis("left").labelText
        if x_label and y_label:
            return text.capitalize_first(f"{y_label} against {x_label}")
    title = _find_title(view)
    if title is not None:
        return title
    first_sentence, _, _ = view.accessibleName().partition(". ")
    return first_sentence


def _find_title(view: QWidget) -> str | None:
    """Return the text of a short label directly above `view`."""
    container = view.parentWidget()
    if container is None:
        return None
    title_area = QRect(view.x(), view.y() - _MAX_TITLE_DISTANCE, view.width(), _MAX_TITLE_DISTANCE)
    for sibling in container.children():
        if isinstance(sibling, QLabel) and sibling.isVisible() and sibling.geometry().intersects(title_area):
            title = sibling.text().strip()
            if len(title) <= _MAX_TITLE_LENGTH:
                return title
    return None
