"""A dialog for lesson authors that lists the control ids and metrics of the current scene."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPlainTextEdit, QVBoxLayout, QWidget

from engine.lessons.goals import MetricValue
from engine.lessons.metrics import list_metric_names, read_metrics
from engine.runtime.runner import SceneRunner
from gui.lessons.controls import find_controls
from gui.lessons.host import LessonHost
from gui.lessons.typesetting import format_metric
from gui.widgets.layout import create_column, create_label, create_row

_DIALOG_SIZE = (680, 520)


def show_names_dialog(host: LessonHost, parent: QWidget) -> None:
    """Read the scene's metrics on the worker thread, and then show a modeless dialog."""

    def on_metrics_read(metrics: dict[str, MetricValue]) -> None:
        assert host.workspace
        control_ids = sorted(find_controls(host, host.workspace))
        _create_dialog(control_ids, metrics, parent).show()

    host.session.post(_read_all_metrics, on_metrics_read)


def _read_all_metrics(runner: SceneRunner) -> dict[str, MetricValue]:
    return read_metrics(runner.simulation, list_metric_names(runner.simulation.kind))


def _create_dialog(control_ids: list[str], metrics: dict[str, MetricValue], parent: QWidget) -> QDialog:
    metric_lines = [f"{name} = {format_metric(value)}" for name, value in metrics.items()]
    lists = create_row(
        _create_list("Controls, for point, show, hide and lock", control_ids),
        _create_list("Readings, for goals and <live> numbers", metric_lines),
        spacing=12,
    )
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    dialog = QDialog(parent)
    dialog.setWindowTitle("Names in this scene")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setLayout(create_column(lists, buttons, margins=(12, 12, 12, 12)))
    dialog.resize(*_DIALOG_SIZE)
    buttons.rejected.connect(dialog.reject)
    return dialog


def _create_list(title: str, lines: list[str]) -> QVBoxLayout:
    text_edit = QPlainTextEdit("\n".join(lines), readOnly=True)
    text_edit.setAccessibleName(title)
    return create_column(create_label(title, "heading"), text_edit)
