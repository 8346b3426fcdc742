"""The interface through which the Hopfield inspector uses its workspace without importing it."""

from typing import Protocol

from engine.runtime.edits import Edit
from engine.scenes.hopfield.state import HopfieldState
from gui.workspaces.ising.host import IsingHost


class HopfieldHost(IsingHost, Protocol):
    """The members of `HopfieldWorkspace` that `HopfieldInspector` uses."""

    def pause_and_apply(self, edit: Edit[HopfieldState]) -> None: ...
