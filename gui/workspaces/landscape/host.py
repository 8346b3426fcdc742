"""What the landscape's inspector requires of its workspace."""

from typing import Protocol

from engine.runtime.edits import Edit
from engine.scenes.landscape.state import LandscapeState
from gui.session import Session


class LandscapeHost(Protocol):
    @property
    def session(self) -> Session: ...

    def apply_and_play(self, edit: Edit[LandscapeState]) -> None: ...
