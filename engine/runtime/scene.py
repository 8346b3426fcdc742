"""A scene: a simulation, and the settings with which the window presents it."""

from dataclasses import dataclass, field
from typing import Literal

from pydantic import Field

from engine.core import limits
from engine.core.atomic import FileVersion
from engine.core.schema import StrictModel
from engine.runtime.simulation import Simulation

PanelName = Literal[
    "history",
    "exact",
    "slow-motion",
    "terms",
    "annealing",
    "scan",
    "hysteresis",
    "health",
    "update",
    "code",
    "dreams",
    "planes",
    "truth-table",
    "loss",
    "weights",
    "path",
    "mistakes",
    "map",
    "preferences",
    "anomalies",
    "related",
    "pca",
    "recall",
    "matrix",
    "capacity",
    "harmony",
    "phases",
    "correlations",
    "divergence",
    "race",
    "mixing",
    "inputs",
]


class PresentationSettings(StrictModel):
    """How the window opens a scene.

    Attributes:
        hint: One line that tells the user what to try.
        speed: Steps per second; infinite for as fast as possible.
        panel: The panel to open, if any.
    """

    title: str = Field(default="Untitled", max_length=limits.MAX_TITLE_LENGTH)
    hint: str = Field(default="", max_length=1000)
    speed: float = Field(default=30.0, gt=0, allow_inf_nan=True)
    playing: bool = True
    panel: PanelName | None = None


@dataclass
class Scene:
    """The unit that is opened, saved and run.

    Attributes:
        file_version: The version of its archive when it was loaded, which detects writes by other programs.
    """

    presentation: PresentationSettings
    simulation: Simulation
    file_version: FileVersion | None = field(default=None, kw_only=True)
