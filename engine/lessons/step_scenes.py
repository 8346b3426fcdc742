"""Creates the scene of a lesson step, either from the step's own definition or from an earlier step's scene."""

import numpy as np

from engine.core.errors import InputError, error_context
from engine.core.schema import suggest_choice
from engine.lessons.lesson import Lesson, Step
from engine.runtime.scene import Scene
from engine.runtime.simulation import Simulation
from engine.scenes.files import copy_archive
from engine.scenes.registry import SCENE_KINDS

_PRESENTATION_FIELDS = {"title", "panel", "speed", "playing"}


def create_step_scene(lesson: Lesson, step: Step, source_scene: Scene | None) -> Scene:
    """Return the initial scene of `step`, with its seed, `set` table and presentation keys applied.

    Args:
        source_scene: The scene that the step continues, which is not modified. With None, the step's own
            scene or its `otherwise` scene is built.
    """
    if source_scene is None:
        scene = lesson.build_scene(step)
    else:
        scene = _create_stack_scene(source_scene) if step.stack else _clone_scene(source_scene)
        if step.seed is not None:
            scene.simulation.seed = step.seed
    for key, value in step.set.items():
        _apply_setting(scene.simulation, key, value)
    overrides = step.model_dump(include=_PRESENTATION_FIELDS, exclude_none=True)
    return Scene(scene.presentation.model_copy(update=overrides), scene.simulation)


def _clone_scene(scene: Scene) -> Scene:
    source = scene.simulation
    clone = type(source).from_archive(copy_archive(source.to_archive(), np.copy))
    if finalize_clone := SCENE_KINDS[source.kind].clone_hook:
        finalize_clone(clone, source)
    return Scene(scene.presentation, clone)


def _create_stack_scene(scene: Scene) -> Scene:
    build_stack = SCENE_KINDS[scene.simulation.kind].stack_builder
    if build_stack is None:
        stackable_kinds = [repr(name) for name, kind in SCENE_KINDS.items() if kind.stack_builder_name]
        raise InputError(
            f"stack: the continued scene should be of kind {' or '.join(stackable_kinds)}, "
            f"not {scene.simulation.kind!r}"
        )
    return build_stack(scene.simulation)


def _apply_setting(simulation: Simulation, key: str, value: float | str) -> None:
    setters = SCENE_KINDS[simulation.kind].setters
    with error_context("set"):
        if key not in setters:
            advice = suggest_choice(key, list(setters)) if setters else "use the step's model table"
            raise InputError(f"{key!r} cannot be set in this scene; {advice}")
        setters[key](simulation, value)
