"""The interface through which an inspector uses its workspace without importing it."""

from typing import Any, Protocol

from gui.session import Session
from gui.workspaces.ising.tools import Tool
from gui.workspaces.ising.viewport import IsingViewport


class IsingHost(Protocol):
    """The members of `IsingWorkspace` that `IsingInspector` and its subclasses use."""

    @property
    def session(self) -> Session: ...

    @property
    def snapshot(self) -> Any:
        """The latest snapshot, whose class is the scene kind's subclass of `IsingSnapshot`."""

    @property
    def viewport(self) -> IsingViewport: ...

    def select_tool(self, tool: Tool) -> None: ...
