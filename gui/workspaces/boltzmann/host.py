"""The interface through which the Boltzmann inspector and panels use their workspace without importing it."""

from typing import Protocol

from engine.models.boltzmann.inputs import InputMode
from gui.workspaces.ising.host import IsingHost


class BoltzmannHost(IsingHost, Protocol):
    """The members of `BoltzmannWorkspace` that its widgets use."""

    def start_training(self, slowly: bool = False) -> None: ...

    def start_sampling(self, input_mode: InputMode | None) -> None: ...
