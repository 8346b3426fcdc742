"""The current loss and accuracy on the training and test sets."""

import math

from PySide6.QtWidgets import QFrame, QGridLayout

from engine.models.playground.problem import Scores
from gui.text import format_number
from gui.widgets.layout import create_label, create_live_label, setup_card

_MISSING_SCORE_TEXT = "–"
_MAX_FIXED_POINT_LOSS = 100


class ScoreCard(QFrame):
    """A two-by-two table. `score_labels` is in the order of the fields of `Scores`."""

    def __init__(self) -> None:
        super().__init__()
        grid = QGridLayout()
        grid.setVerticalSpacing(1)
        grid.addWidget(create_label("training", "muted"), 0, 1)
        grid.addWidget(create_label("test", "muted"), 0, 2)
        grid.addWidget(create_label("Loss"), 1, 0)
        grid.addWidget(create_label("Accuracy"), 2, 0)
        self.score_labels = [create_live_label("heading") for _ in Scores._fields]
        for index, label in enumerate(self.score_labels):
            row, column = divmod(index, 2)
            grid.addWidget(label, 1 + row, 1 + column)
        for column in range(grid.columnCount()):
            grid.setColumnStretch(column, 1)
        setup_card(self, grid)

    def show_scores(self, scores: Scores) -> None:
        texts = (
            _format_loss(scores.training_loss),
            _format_loss(scores.test_loss),
            _format_accuracy(scores.training_accuracy),
            _format_accuracy(scores.test_accuracy),
        )
        for label, text in zip(self.score_labels, texts, strict=True):
            label.setText(text)


def _format_loss(loss: float) -> str:
    if math.isnan(loss):
        return _MISSING_SCORE_TEXT
    return f"{loss:.4f}" if loss < _MAX_FIXED_POINT_LOSS else format_number(loss, 3)


def _format_accuracy(accuracy: float) -> str:
    return _MISSING_SCORE_TEXT if math.isnan(accuracy) else f"{accuracy:.1%}"
