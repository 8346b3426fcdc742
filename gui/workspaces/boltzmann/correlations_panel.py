"""The moments of the clamped and the free phase, their difference, and the exact gradient, as matrices."""

from typing import override

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF
from PySide6.QtGui import QColor, QPainter, QPaintEvent

from engine.models.boltzmann.exact import ExactFit, compute_cosine_similarity, to_pair_matrix
from engine.scenes.boltzmann.snapshot import BoltzmannSnapshot
from gui import text, theme
from gui.widgets.images import create_weight_image
from gui.widgets.layout import (
    create_check_box,
    create_column,
    create_group,
    create_label,
    create_live_label,
    create_row,
)
from gui.widgets.pixel_canvas import PixelCanvas
from gui.workspaces.base import Panel, Workspace

_MIN_COLOR_LIMIT = 1e-6
_MINUS_SIGN_THRESHOLD = -0.15  # as a fraction of the color limit
_MIN_CELL_SIZE_FOR_SIGNS = 6  # pixels


class PairMatrixView(PixelCanvas):
    """A heat map of a `to_pair_matrix` result. Negative cells have a minus sign as well as a color."""

    def __init__(self, tooltip: str) -> None:
        super().__init__(tooltip)
        self.values: NDArray[np.float64] = np.zeros((0, 0))
        self._color_limit = 1.0

    def show_matrix(self, values: NDArray[np.float64], color_limit: float) -> None:
        self.values = values
        self._color_limit = color_limit
        self.show_image(create_weight_image(np.nan_to_num(values), color_limit))

    def get_csv_rows(self) -> list[tuple[object, ...]]:
        pairs = np.argwhere(np.isfinite(self.values)).tolist()
        return [("atom", "other atom", "value"), *((i, j, float(self.values[i, j])) for i, j in pairs)]

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.image.isNull():
            return
        origin = self.get_cell_center(0, 0)
        cell_size = (self.get_cell_center(1, 0) - origin).x()
        if cell_size < _MIN_CELL_SIZE_FOR_SIGNS:
            return
        is_negative = np.nan_to_num(self.values) < _MINUS_SIGN_THRESHOLD * self._color_limit
        centers = [
            origin + QPointF(column, row) * cell_size for row, column in np.argwhere(is_negative).tolist()
        ]
        half_length = QPointF(cell_size / 4, 0)
        with QPainter(self) as painter:
            painter.setPen(QColor(theme.current.text))
            painter.drawLines([QLineF(center - half_length, center + half_length) for center in centers])


class CorrelationsPanel(Panel):
    title = "Correlations"
    tooltip = "How often each pair of atoms agrees, clamped and free. The difference moves the weights"
    height_fraction = 0.45

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._hovered_cell = -1
        self.clamped_view = PairMatrixView(
            "The mean product of each pair, with the patterns clamped. The diagonal has each atom's mean"
        )
        self.free_view = PairMatrixView("The same, with every atom free")
        self.difference_view = PairMatrixView(
            "The difference, which moves the weights and, on the diagonal, the biases"
        )
        self.gradient_view = PairMatrixView(
            "The difference summed over every state, for the patterns without noise"
        )
        views_by_title = {
            "Clamped": self.clamped_view,
            "−  Free": self.free_view,
            "=  The weights' change": self.difference_view,
            "Exact gradient": self.gradient_view,
        }
        groups = []
        for title, view in views_by_title.items():
            view.cell_hovered.connect(self._on_cell_hovered)
            groups.append(create_group(create_label(title, "heading"), (view, 1)))
        self._gradient_group = groups[-1]

        self.caption_label = create_live_label("muted")
        self.exact_checkbox = create_check_box(
            "Exact tables", "Sum the first two tables over every state", lambda _: workspace.refresh_panel()
        )
        matrix_row = create_row(*((group, 1) for group in groups))
        self.setLayout(
            create_column((matrix_row, 1), create_row((self.caption_label, 1), self.exact_checkbox))
        )

    @override
    def show_snapshot(self, snapshot: BoltzmannSnapshot) -> None:
        fit = snapshot.evaluation.fit
        if fit and fit.means.shape != snapshot.sampled_means.shape:
            fit = None  # the evaluation lags behind an edit of the graph
        means = fit.means if fit and self.exact_checkbox.isChecked() else snapshot.sampled_means
        clamped_means, free_means = means
        difference = clamped_means - free_means

        mean_limit = _compute_color_limit(means)
        gradient_limit = _compute_color_limit(np.array([difference, fit.gradient]) if fit else difference)
        layout = snapshot.layout
        self.clamped_view.show_matrix(to_pair_matrix(layout, clamped_means), mean_limit)
        self.free_view.show_matrix(to_pair_matrix(layout, free_means), mean_limit)
        self.difference_view.show_matrix(to_pair_matrix(layout, difference), gradient_limit)
        if fit:
            self.gradient_view.show_matrix(to_pair_matrix(layout, fit.gradient), gradient_limit)
        self._gradient_group.setVisible(fit is not None)
        self.exact_checkbox.setVisible(fit is not None)

        if 0 <= self._hovered_cell < layout.spin_count**2:
            caption = self._describe_hovered_pair(snapshot, has_gradient=fit is not None)
        elif means.any():
            caption = _describe_difference(snapshot, difference, fit, gradient_limit)
        else:
            caption = "The tables fill in once it has made an update."
        self.caption_label.setText(caption)

    def _describe_hovered_pair(self, snapshot: BoltzmannSnapshot, has_gradient: bool) -> str:
        row, column = divmod(self._hovered_cell, snapshot.layout.spin_count)
        row_name = snapshot.layout.get_spin_name(row)
        column_name = snapshot.layout.get_spin_name(column)
        if np.isnan(self.clamped_view.values[row, column]):
            return f"{row_name} and {column_name} are not joined."

        def format_cell(view: PairMatrixView) -> str:
            return text.format_number(round(view.values[row, column], 3))

        moment_name = row_name if row == column else f"{row_name} × {column_name}"
        caption = (
            f"{moment_name}: {format_cell(self.clamped_view)} clamped − {format_cell(self.free_view)} free "
            f"= {format_cell(self.difference_view)}"
        )
        if has_gradient:
            caption += f"; exactly {format_cell(self.gradient_view)}"
        return caption

    def _on_cell_hovered(self, cell: int) -> None:
        self._hovered_cell = cell
        self._workspace.refresh_panel()


def _compute_color_limit(values: NDArray[np.float64]) -> float:
    return max(float(np.abs(values).max()), _MIN_COLOR_LIMIT)


def _describe_difference(
    snapshot: BoltzmannSnapshot, difference: NDArray[np.float64], fit: ExactFit | None, color_limit: float
) -> str:
    caption = f"The change's colours end at ±{color_limit:.2g}."
    has_noise = snapshot.config.off_to_on_noise or snapshot.config.on_to_off_noise
    if fit and has_noise:
        caption += " The exact gradient leaves out the noise."
    elif fit:
        similarity = compute_cosine_similarity(difference, fit.gradient)
        caption += f" Its likeness (cosine) to the exact one is {similarity:.2f}."
    return caption.replace("-", "−")
