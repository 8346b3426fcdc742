"""The interface through which the RBM widgets use their workspace without importing it."""

from enum import Enum, auto
from typing import NamedTuple, Protocol

from engine.scenes.rbm.snapshot import RBMSnapshot
from gui.session import Session

NO_UNIT = -1  # the index that canvases and tile grids report where there is no cell


class Brush(Enum):
    ON = auto()
    OFF = auto()
    UNKNOWN = auto()
    WEIGHTS = auto()


class ViewportOptions(NamedTuple):
    """The inspector's settings that affect the viewport but not the simulation."""

    brush_diameter: float  # in visible units
    brush_weight: float  # painted by `Brush.WEIGHTS`
    shows_samples: bool  # sampled states instead of means
    shows_uncertainty: bool  # a completion's standard deviation instead of its mean


class RBMHost(Protocol):
    """The members of `RBMWorkspace` that its viewport, inspector and panels use."""

    @property
    def session(self) -> Session: ...

    @property
    def snapshot(self) -> RBMSnapshot: ...

    @property
    def brush(self) -> Brush: ...

    @property
    def viewport_options(self) -> ViewportOptions: ...

    @property
    def selected_unit(self) -> int:
        """The index of the selected hidden unit, or `NO_UNIT`."""

    @property
    def active_unit(self) -> int:
        """The selected hidden unit, or unit 0 if there is no selection."""

    def select_unit(self, unit_index: int) -> None: ...

    def select_unit_when_added(self, unit_index: int) -> None: ...

    def redraw(self) -> None: ...

    def refresh_panel(self) -> None: ...
