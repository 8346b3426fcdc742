"""Panels that evaluate training: learning curves, classification errors, and a comparison with PCA."""

from typing import override

from PySide6.QtCore import Qt

from engine.models.dbn.training_run import LearningCurve
from engine.scenes.dbn.analysis import Evaluation, PCAComparison
from engine.scenes.dbn.snapshot import DBNSnapshot
from gui import text, theme
from gui.widgets.layout import create_column, create_label, create_row
from gui.widgets.live_plot import LivePlot
from gui.workspaces.base import Panel, Workspace
from gui.workspaces.dbn.analysis_panel import AnalysisPanel
from gui.workspaces.dbn.charts import ConfusionMatrixView
from gui.workspaces.dbn.image_tiles import ImageTiles

_MAX_CURVE_COUNT = 3
_PCA_ROW_COUNT = 3  # the originals, the autoencoder's reconstructions and PCA's


class _LearningCurvePlot(LivePlot):
    """The training and validation error of one training phase."""

    def __init__(self) -> None:
        super().__init__("epoch", "error", "The error on training pictures, and on held-out ones")
        self.add_legend()
        self._training_line = self.add_line(theme.current.accent, name="training")
        self._validation_line = self.add_line(theme.current.positive, dashed=True, name="held out")

    def show_curve(self, curve: LearningCurve) -> None:
        phase_title, metric_name, points = curve
        self.set_axis_labels(f"{phase_title}: epoch", metric_name.lower())
        epochs = points[:, 0]
        self._training_line.setData(epochs, points[:, 1])
        self._validation_line.setData(epochs, points[:, 2])


class LearningPanel(Panel):
    title = "Learning"
    tooltip = "The learning curves of the latest steps of training"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._curves: tuple[LearningCurve, ...] | None = None
        self._plots: list[_LearningCurvePlot] = []
        self._placeholder_label = create_label(
            "The learning curve of each new layer, and of fine-tuning, appears here.", "muted"
        )
        self._placeholder_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._plot_row = create_row(self._placeholder_label)
        self.setLayout(self._plot_row)

    @override
    def show_snapshot(self, snapshot: DBNSnapshot) -> None:
        if snapshot.training.curves is self._curves:
            return
        self._curves = snapshot.training.curves
        recent_curves = self._curves[-_MAX_CURVE_COUNT:]
        self._placeholder_label.setVisible(not recent_curves)
        while len(self._plots) < len(recent_curves):
            plot = _LearningCurvePlot()
            self._plots.append(plot)
            self._plot_row.addWidget(plot)
        for index, plot in enumerate(self._plots):
            plot.setVisible(index < len(recent_curves))
        for plot, curve in zip(self._plots, recent_curves, strict=False):
            plot.show_curve(curve)


class ConfusionMatrixPanel(AnalysisPanel[Evaluation]):
    title = "Mistakes"
    tooltip = (
        "The confusion matrix, and the pictures that it gets wrong. Recognise's noise and covering apply"
    )
    unavailable_message = (
        "This needs labelled pictures, and a net that is fine-tuned or has been given names."
    )

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.matrix_view = ConfusionMatrixView()
        self.tiles = ImageTiles(self._session, min_tile_width=56)
        error_column = create_column(self.heading_label, (self.tiles, 1))
        self.setLayout(create_row((self.matrix_view, 2), (error_column, 3), spacing=12))

    @override
    def show_result(self, evaluation: Evaluation | None, snapshot: DBNSnapshot) -> None:
        self.matrix_view.setVisible(evaluation is not None)
        if evaluation is None:
            self.tiles.placeholder_text = ""
            self.tiles.show_images(snapshot.training_set.images[:0])
            return
        self.heading_label.setText(_format_error_summary(evaluation))
        self.matrix_view.show_counts(evaluation.classes, evaluation.confusion_matrix)
        self.tiles.placeholder_text = (
            "Choose Recognise and add noise, or cover the pictures, to make it slip."
        )
        self.tiles.show_images(
            evaluation.misclassified_images,
            get_caption=lambda index: evaluation.classes[evaluation.predicted_labels[index]],
        )


class PCAPanel(AnalysisPanel[PCAComparison]):
    title = "PCA"
    tooltip = "The autoencoder's reconstructions beside those of principal components, with as many numbers"
    unavailable_message = "Fine-tune the stack to an autoencoder first."

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._row_labels = [create_label(wrap=True) for _ in range(_PCA_ROW_COUNT)]
        self._row_tiles = [
            ImageTiles(self._session, min_tile_width=30, single_row=True) for _ in range(_PCA_ROW_COUNT)
        ]
        layout = create_column(self.heading_label, spacing=0)
        for label, tiles in zip(self._row_labels, self._row_tiles, strict=True):
            label.setFixedWidth(self.fontMetrics().horizontalAdvance("Autoencoder: 000.0"))
            tiles.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            layout.addLayout(create_row(label, (tiles, 1)), 1)
        self.setLayout(layout)

    @override
    def show_result(self, comparison: PCAComparison | None, snapshot: DBNSnapshot) -> None:
        if comparison is None:
            return
        self.heading_label.setText(
            f"Each picture redrawn from {comparison.code_size} numbers, with the mean squared error a picture"
        )
        autoencoder_error, pca_error = comparison.errors
        row_titles = ("Pictures", f"Autoencoder: {autoencoder_error:.3g}", f"PCA: {pca_error:.3g}")
        for row, row_title in enumerate(row_titles):
            self._row_tiles[row].show_images(comparison.images[row].clip(0, 1))
            self._row_labels[row].setText(row_title)


def _format_error_summary(evaluation: Evaluation) -> str:
    error_count = len(evaluation.true_labels)
    image_count = int(evaluation.confusion_matrix.sum())
    error_rate = text.format_percent(error_count / max(image_count, 1))
    dataset_name = "held-out pictures" if evaluation.uses_validation_set else "pictures"
    summary = f"Wrong on {error_count:,} of {image_count:,} {dataset_name} ({error_rate})"
    return f"{summary}. It said:" if error_count else summary
