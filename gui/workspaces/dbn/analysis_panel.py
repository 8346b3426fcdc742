"""The base class of the panels whose contents the engine computes in the background."""

from typing import Any, ClassVar, override

from engine.scenes.dbn.snapshot import DBNSnapshot
from gui.widgets.layout import create_live_label
from gui.workspaces.base import Panel, Workspace


class AnalysisPanel[Result](Panel):
    """Displays `DBNSnapshot.analysis`, which the engine computes for whichever panel is open.

    Attributes:
        unavailable_message: The heading when the scene has nothing to analyze.
        heading_label: A status line, which the subclass places in its layout.
    """

    unavailable_message: ClassVar[str] = "Add a layer, and some pictures, first."

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._session = workspace.session
        self._result: Result | None = None
        self._is_stale = True
        self.heading_label = create_live_label("muted")

    @override
    def show_snapshot(self, snapshot: DBNSnapshot) -> None:
        # Just after a change of tab, the snapshot still holds the previous panel's result, of another type.
        is_for_this_panel = self._workspace.panel_types.get(snapshot.panel) is type(self)
        result: Any = snapshot.analysis if is_for_this_panel else None
        if result is None and (snapshot.is_analyzing or not self._session.is_synchronized):
            self.heading_label.setText("Working…")  # the previous contents stay visible meanwhile
            self._is_stale = True
        elif self._is_stale or result is not self._result or self.needs_redraw(snapshot):
            self._is_stale = False
            self._result = result
            self.heading_label.setText(self.unavailable_message)
            self.show_result(result, snapshot)

    def needs_redraw(self, snapshot: DBNSnapshot) -> bool:
        """Return whether anything that the panel displays, other than the result, has changed."""
        return False

    def show_result(self, result: Result | None, snapshot: DBNSnapshot, /) -> None:
        """Display `result` and replace the heading. It is None if the scene has nothing to analyze."""
        raise NotImplementedError
