"""A modal question with one button for each answer."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QDialog, QWidget

from gui.widgets.layout import create_button, create_column, create_label, create_row, measure_digit_width

_WIDTH_IN_CHARACTERS = 62


def prompt_choice(
    parent: QWidget,
    title: str,
    question: str,
    answers: Mapping[str, Callable[[], object]],
    on_cancel: Callable[[], object] = lambda: None,
) -> None:
    """Open the dialog and return immediately, so that the scene keeps running.

    Args:
        parent: The dialog's parent.
        title: The window title.
        question: Plain text, which is not interpreted as markup.
        answers: The callback for each button, by the button's plain text.
        on_cancel: Called if the user chooses no answer.
    """
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    question_label = create_label(question, wrap=True)
    question_label.setMinimumWidth(measure_digit_width(dialog, _WIDTH_IN_CHARACTERS))

    # The dialog's result code indexes this list. QDialog itself uses 0 for Cancel.
    callbacks = [on_cancel, *answers.values()]
    answer_buttons = []
    for result_code, answer in enumerate(answers, start=1):
        button = create_button(answer.replace("&", "&&"), answer, partial(dialog.done, result_code))
        button.setStyleSheet("text-align: left; padding: 8px 12px;")
        answer_buttons.append(button)
    cancel_row = create_row(None, create_button("Cancel", "Change nothing", dialog.reject))
    dialog.setLayout(
        create_column(question_label, *answer_buttons, cancel_row, spacing=8, margins=(16, 16, 16, 12))
    )

    dialog.finished.connect(dialog.deleteLater)
    # Queued, so that the dialog has closed before a callback opens another.
    dialog.finished.connect(lambda result_code: QTimer.singleShot(0, parent, callbacks[result_code]))
    dialog.open()
