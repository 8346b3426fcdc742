"""Panels for the energy: its time series, and its decomposition into bond and field terms."""

from typing import NamedTuple, override

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent

from engine.models.ising.layouts import GraphLayout, LatticeLayout
from engine.scenes.ising.rendering import Diagram
from engine.scenes.ising.snapshot import IsingSnapshot
from gui import text, theme
from gui.widgets.layout import create_row
from gui.widgets.live_plot import LivePlot
from gui.workspaces.base import Panel, Workspace

_X_AXIS = 0
_Y_AXIS = 1
_MIN_PLOTTED_SWEEPS = 10

_MAX_TERMS_PER_KIND = 40
_ALIGN_LEFT = Qt.AlignmentFlag.AlignVCenter
_ALIGN_RIGHT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight

# The (offset, width) of the columns after the name, on a grid that spans the remaining width.
_GRID_SIZE = 74
_PRODUCT_COLUMN = (0, 34)
_ENERGY_COLUMN = (25, 12)
_BAR_COLUMN = (49, 10)  # a negative bar extends to the left of the offset
_STATUS_COLUMN = (60, 14)


class HistoryPanel(Panel):
    title = "Energy and magnetisation"
    tooltip = "How they have changed over the latest sweeps"
    height_fraction = 0.37

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.energy_plot = LivePlot("sweep", "energy per atom", "The energy, divided by the number of atoms")
        self.energy_line = self.energy_plot.add_line(theme.current.accent, 1)
        self.magnetization_plot = LivePlot("sweep", "magnetisation", "The mean of the atoms' values")
        self.magnetization_plot.setYRange(-1, 1, padding=0.04)
        self.magnetization_line = self.magnetization_plot.add_line(theme.current.positive, 1)
        self.setLayout(create_row(self.energy_plot, self.magnetization_plot))

    @override
    def show_snapshot(self, snapshot: IsingSnapshot) -> None:
        sweeps, energies, magnetizations = snapshot.curve.T
        energies_per_spin = energies / snapshot.layout.spin_count
        self.energy_line.setData(sweeps, energies_per_spin)
        self.magnetization_line.setData(sweeps, magnetizations)
        if len(sweeps) == 0:
            return
        self.energy_plot.ensure_in_view(_Y_AXIS, energies_per_spin)
        sweep_range = np.array([sweeps[0], max(sweeps[-1], sweeps[0] + _MIN_PLOTTED_SWEEPS)])
        for plot in (self.energy_plot, self.magnetization_plot):
            plot.ensure_in_view(_X_AXIS, sweep_range, headroom=0.3)


class EnergyTerm(NamedTuple):
    name: str
    product: str  # the factors as text; empty for a row that sums several terms
    energy: float


class EnergyTermsPanel(Panel):
    """A table of the visible terms of E = -sum w_ij s_i s_j - sum h_i s_i, with the largest bonds first."""

    title = "Energy terms"
    tooltip = "What each bond and field adds to the energy"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.terms: list[EnergyTerm] = []
        self.total_energy = 0.0
        self.setAccessibleName(self.tooltip)

    @override
    def show_snapshot(self, snapshot: IsingSnapshot) -> None:
        self.total_energy = snapshot.energy
        self.terms = []
        if isinstance(snapshot.rendering, Diagram):
            self.terms += _list_bond_terms(snapshot, snapshot.rendering)
            self.terms += _list_field_terms(snapshot, snapshot.rendering)
        self.update()

    def get_csv_rows(self) -> list[tuple[object, ...]]:
        return [("term", "product", "energy"), *self.terms, ("whole system", "", self.total_energy)]

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        colors = theme.current
        row_height = self.fontMetrics().height() + 5
        terms = self._truncate_terms(max_count=max(2, self.height() // row_height - 2))
        name_widths = [self.fontMetrics().horizontalAdvance(term.name) + 16 for term in terms]
        name_width = min(max([*name_widths, 0.26 * self.width()]), 0.56 * self.width())
        max_energy = max((abs(term.energy) for term in terms if term.product), default=0) or 1

        row = QRectF(name_width, 0, self.width() - name_width, row_height)
        with QPainter(self) as painter:
            painter.setPen(QColor(colors.muted))
            self._draw_row(painter, row, "term", "−weight × atom × atom", "adds")
            painter.setPen(QColor(colors.text))
            for term in terms:
                row.translate(0, row_height)
                self._draw_row(painter, row, term.name, term.product, text.format_number(term.energy))
                if term.energy and term.product:
                    _draw_energy_bar(painter, row, term.energy, max_energy)
            row.translate(0, row_height)
            self._draw_row(painter, row, "Energy", "", text.format_number(self.total_energy), is_bold=True)

    def _truncate_terms(self, max_count: int) -> list[EnergyTerm]:
        """Return at most `max_count` rows that sum to the total energy, the last one a remainder if needed."""
        unlisted_energy = self.total_energy - sum(term.energy for term in self.terms)
        tolerance = 1e-6 * max(abs(self.total_energy), 1)
        if len(self.terms) <= max_count and abs(unlisted_energy) <= tolerance:
            return self.terms
        terms = self.terms[: max_count - 1]
        name = "all the others" if terms else "zoom in to see each bond"
        remainder = self.total_energy - sum(term.energy for term in terms)
        return [*terms, EnergyTerm(name, "", remainder)]

    def _draw_row(
        self, painter: QPainter, row: QRectF, name: str, product: str, energy: str, is_bold: bool = False
    ) -> None:
        """Draw `name` to the left of the rectangle `row`, and the other cells inside it."""
        font = self.font()
        font.setBold(is_bold)
        painter.setFont(font)
        elided_name = self.fontMetrics().elidedText(
            name, Qt.TextElideMode.ElideMiddle, round(row.left()) - 10
        )
        painter.drawText(QRectF(0, row.top(), row.left(), row.height()), _ALIGN_LEFT, elided_name)
        painter.drawText(_get_cell_rect(row, _PRODUCT_COLUMN), _ALIGN_LEFT, product)
        painter.drawText(_get_cell_rect(row, _ENERGY_COLUMN), _ALIGN_RIGHT, energy)


def _get_cell_rect(row: QRectF, column: tuple[int, int]) -> QRectF:
    offset, width = column
    step = row.width() / _GRID_SIZE
    return QRectF(row.left() + offset * step, row.top(), width * step, row.height())


def _draw_energy_bar(painter: QPainter, row: QRectF, energy: float, max_energy: float) -> None:
    is_frustrated = energy > 0
    cell = _get_cell_rect(row, _BAR_COLUMN)
    bar = QRectF(cell.left(), cell.top() + 4, cell.width() * energy / max_energy, cell.height() - 8)
    color = theme.current.frustrated if is_frustrated else theme.current.accent
    painter.fillRect(bar.normalized().adjusted(0, 0, 1, 0), QColor(color))
    status = "frustrated" if is_frustrated else "satisfied"
    painter.drawText(_get_cell_rect(row, _STATUS_COLUMN), _ALIGN_LEFT, status)


def _list_bond_terms(snapshot: IsingSnapshot, diagram: Diagram) -> list[EnergyTerm]:
    """List -w_ij s_i s_j in decreasing magnitude, for the bonds whose two spins are both in the diagram."""
    # A bond that wraps around a periodic lattice appears in the diagram twice.
    _, rows = np.unique(diagram.bond_indices, return_index=True)
    rows = rows[np.argsort(-np.abs(diagram.bond_energies[rows]), kind="stable")]
    spin_values = dict(zip(diagram.spin_indices.tolist(), diagram.state.tolist(), strict=True))
    terms = []
    for row in rows[:_MAX_TERMS_PER_KIND]:
        edge = diagram.edges[row].tolist()
        if all(spin_index in spin_values for spin_index in edge):
            name = " – ".join(_format_spin_name(snapshot.layout, spin_index) for spin_index in edge)
            product = _format_product(diagram.weights[row], [spin_values[spin_index] for spin_index in edge])
            terms.append(EnergyTerm(name, product, float(diagram.bond_energies[row])))
    return terms


def _list_field_terms(snapshot: IsingSnapshot, diagram: Diagram) -> list[EnergyTerm]:
    """List -h_i s_i for the diagram's spins whose total field h_i is nonzero."""
    fields = diagram.fields + snapshot.field
    terms = []
    for row in np.flatnonzero(fields)[:_MAX_TERMS_PER_KIND]:
        name = f"field on {_format_spin_name(snapshot.layout, diagram.spin_indices[row])}"
        product = _format_product(fields[row], [diagram.state[row]])
        terms.append(EnergyTerm(name, product, -float(fields[row] * diagram.state[row])))
    return terms


def _format_spin_name(layout: LatticeLayout | GraphLayout, spin_index: int) -> str:
    if isinstance(layout, GraphLayout):
        return layout.get_spin_name(spin_index)
    column, row, *_ = layout.to_coordinates(spin_index)
    return f"({row}, {column})"


def _format_product(coefficient: float, spin_values: list[int]) -> str:
    """Format the negated product of a weight or field and its spin values, each in parentheses."""
    factors = [f"−({text.format_number(coefficient, 4)})"]
    for value in spin_values:
        factors.append(f"({value:+.0f})".replace("-", "−") if value else "(0)")
    return " × ".join(factors)
