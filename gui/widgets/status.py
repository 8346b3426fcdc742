"""The status bar: the seed, the scene's progress, and a description of the hovered element."""

import time
from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QStatusBar

from engine.core import limits
from engine.runtime.worker import Frame
from gui.widgets.layout import create_button, create_label, create_live_label
from gui.widgets.number_fields import NumberEdit

_PROGRESS_INTERVAL_SECONDS = 0.2


class StatusBar(QStatusBar):
    """The main window's status bar.

    Attributes:
        cancel_requested: Emitted when the user cancels a read.
        status_tip_received: Emitted with a control's status tip, so that the window can show it prominently.
    """

    cancel_requested = Signal()
    status_tip_received = Signal(str)

    def __init__(self) -> None:
        super().__init__(sizeGripEnabled=False)
        self._is_busy = False
        self._last_progress_time = 0.0

        self.seed_edit = NumberEdit(
            "The seed: after Reset, the same seed repeats the same run", 0, limits.MAX_SEED, is_integer=True
        )
        self.progress_label = create_live_label()
        self.hover_label = create_live_label("muted")
        self.hover_label.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._cancel_button = create_button("Cancel", "Stop reading", self.cancel_requested.emit)
        self._cancel_button.setStyleSheet("padding: 1px 8px")

        self.setContentsMargins(8, 0, 8, 2)
        self.addWidget(create_label("Seed"))
        self.addWidget(self.seed_edit)
        self.addWidget(self.progress_label, 2)
        self.addWidget(self._cancel_button)
        self.addWidget(self.hover_label, 3)
        self._cancel_button.hide()
        self.messageChanged.connect(self._on_message_changed)

    def show_frame(self, frame: Frame, format_progress: Callable[[Frame], str]) -> None:
        """Update the seed and the progress text. The text is throttled while the scene is playing."""
        self.seed_edit.show_value(frame.seed)
        now = time.perf_counter()
        is_update_due = not frame.is_playing or now - self._last_progress_time > _PROGRESS_INTERVAL_SECONDS
        if is_update_due and not self._is_busy:
            self._last_progress_time = now
            self.progress_label.setText(format_progress(frame))

    def show_busy_message(self, message: str) -> None:
        """Display `message` instead of the progress text, until this is called with ""."""
        self._is_busy = bool(message)
        # Only a read that reports its progress, as in "12 of 300", can be interrupted.
        self._cancel_button.setVisible(" of " in message)
        self.progress_label.setText(message)

    def show_hover_text(self, text: str) -> None:
        self.hover_label.setText(text)

    def _on_message_changed(self, message: str) -> None:
        if message:
            self.clearMessage()
            self.status_tip_received.emit(message)
