"""The scene behind a public model, through which the model is saved, shown and pickled."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.core import limits
from engine.io.archive import Archive
from engine.runtime.scene import PresentationSettings, Scene
from engine.runtime.simulation import Simulation
from engine.scenes.files import copy_archive, create_scene_archive, restore_scene

IMAGE_FRAMES_PER_SECOND = 12


class SceneHandle[Kind: Simulation]:
    """Holds a whole scene, so that loading and saving a model keeps its drawings and training progress.

    A pickle holds the scene's archive, which later versions can read and which has no alignment requirements.
    """

    def __init__(self, scene: Scene, simulation_type: type[Kind]) -> None:
        assert isinstance(scene.simulation, simulation_type)
        self.scene = scene
        self.simulation: Kind = scene.simulation

    def __getstate__(self) -> dict[str, Any]:
        archive = create_scene_archive(self.scene)
        return {"metadata": archive.metadata, "arrays": archive.arrays}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # joblib may hand over read-only memory maps.
        self.scene = restore_scene(copy_archive(Archive(state["metadata"], state["arrays"]), np.array))
        simulation: Any = self.scene.simulation
        self.simulation = simulation


def as_read_only[Scalar: np.generic](array: NDArray[Scalar]) -> NDArray[Scalar]:
    """Return a view for a model's public attribute, so that a write raises instead of being lost."""
    view = array.view()
    view.flags.writeable = False
    return view


def create_image_scene(simulation: Simulation, title: str) -> Scene:
    """Wrap an RBM or a deep network, at a speed at which its samples can be followed."""
    presentation = PresentationSettings(title=title[: limits.MAX_TITLE_LENGTH], speed=IMAGE_FRAMES_PER_SECOND)
    return Scene(presentation, simulation)
