"""The part of a lesson page that displays a challenge."""

from collections.abc import Mapping

from PySide6.QtCore import Signal
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QFrame, QLabel

from engine.lessons.goals import MetricValue
from engine.lessons.lesson import Challenge
from gui import theme
from gui.lessons.typesetting import TemplateLabel
from gui.widgets.layout import create_button, create_column, create_label, create_row


class ChallengeBox(QFrame):
    """A task with its status, a hint on request, and a closing text once it is solved."""

    expanded = Signal()  # after the hint is revealed, or the status changes

    def __init__(self, challenge: Challenge, text_font: QFont) -> None:
        super().__init__()
        self.setObjectName("hint")
        self._challenge = challenge
        self._is_solved: bool | None = None  # None until the first `set_solved`

        self._status_icon = QLabel()
        self.status_label = create_label(style="heading")
        self.hint_button = create_button("Hint", "Show a hint", self._show_hint)
        self.hint_button.setStyleSheet("padding: 1px 8px")
        self._task_label = TemplateLabel(challenge.task, text_font)
        self.hint_label = TemplateLabel(challenge.hint, text_font)
        self.hint_label.hide()
        self._solved_label = TemplateLabel(challenge.solved, text_font)

        layout = create_column(self._task_label, self.hint_label, self._solved_label, margins=(9, 7, 9, 8))
        self.setLayout(layout)
        layout.insertLayout(0, create_row(self._status_icon, (self.status_label, 1), self.hint_button))

    def show_metrics(self, metrics: Mapping[str, MetricValue]) -> None:
        for label in (self._task_label, self.hint_label, self._solved_label):
            label.show_metrics(metrics)

    def set_solved(self, is_solved: bool) -> None:
        if is_solved == self._is_solved:
            return
        is_initial_status = self._is_solved is None
        self._is_solved = is_solved

        if is_solved:
            icon = theme.get_icon("check-circle", theme.current.clamp)
        else:
            icon = theme.get_icon("flag", theme.current.accent)
        self._status_icon.setPixmap(icon.pixmap(self.fontMetrics().height() + 2))
        self.status_label.setText("Solved" if is_solved else "Challenge")
        self._solved_label.setVisible(is_solved and bool(self._challenge.solved))
        self.hint_button.setVisible(not is_solved and bool(self._challenge.hint))
        self.hint_label.hide()
        self.setObjectName("solved" if is_solved else "hint")  # selects the style sheet's rule
        self.style().polish(self)
        if not is_initial_status:
            self.expanded.emit()

    def _show_hint(self) -> None:
        self.hint_label.show()
        self.hint_button.hide()
        self.expanded.emit()
