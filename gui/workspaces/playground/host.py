"""What the playground's inspector and panels require of their workspace."""

from typing import Protocol

from PySide6.QtGui import QAction

from engine.runtime.edits import Edit
from engine.scenes.playground.state import PlaygroundState


class PlaygroundHost(Protocol):
    @property
    def slow_motion_action(self) -> QAction: ...

    def apply_edit(self, edit: Edit[PlaygroundState], gesture: object = None) -> None: ...

    def prompt_for_table(self) -> None: ...
