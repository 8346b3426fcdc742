"""The schema and loader of lesson files. A lesson is plain data: loading one never executes code."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from engine.core.errors import InputError, error_context
from engine.core.schema import FORMAT_VERSION, Seed, StrictModel, suggest_choice, validate_model
from engine.lessons.goals import Goal
from engine.runtime.scene import PanelName, Scene
from engine.scenes.files import ARCHIVE_SUFFIX, build_scene, is_scene_file, load_scene, read_spec
from engine.scenes.references import resolve_referenced_file

# In text or a formula, `<name>` is replaced by a metric's value, and `<name%>` by that value as a percentage.
METRIC_PLACEHOLDER = re.compile(r"<([a-z][a-z0-9_]*%?)>")
_MAX_STEPS = 200
_MAX_TITLE_LENGTH = 120
_STEP_KEY_LENGTH = 16

_WrapSingleString = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
_Title = Annotated[str, Field(min_length=1, max_length=_MAX_TITLE_LENGTH)]
_Text = Annotated[str, Field(max_length=3000)]
_ControlIds = Annotated[tuple[_Title, ...], _WrapSingleString, Field(max_length=100)]
_Formula = Annotated[str, Field(max_length=400)]
_Formulas = Annotated[tuple[_Formula, ...], _WrapSingleString, Field(max_length=6)]


class Challenge(StrictModel):
    """A `[steps.challenge]` table. `solved` is the text that appears once `goal` is met."""

    task: _Text
    goal: Goal = Field(min_length=1)
    hint: _Text = ""
    solved: _Text = ""


class Step(StrictModel):
    """A `[[steps]]` table. The fields are its keys, which docs/lessons.md describes."""

    # The page.
    title: _Title
    chapter: str = Field(default="", max_length=_MAX_TITLE_LENGTH)
    minutes: float = Field(default=0, ge=0, le=600)
    text: _Text = ""
    formula: _Formulas = ()
    do: _Text = ""
    notice: _Text = ""
    challenge: Challenge | None = None

    # The scene: either the step's own (`scene`, `model`), or a copy of an earlier step's (`continues`).
    scene: str | None = None
    model: dict[str, Any] | None = None
    seed: Seed | None = None
    continues: str | None = None
    stack: bool = False
    when: Goal = Field(default_factory=dict)
    otherwise: str | None = None  # the fallback scene, used if the continued step does not meet `when`
    do_otherwise: _Text = ""
    set: dict[str, float | str] = Field(default_factory=dict)
    panel: PanelName | None = None
    speed: float | None = Field(default=None, gt=0, allow_inf_nan=True)
    playing: bool | None = None

    # The controls to highlight, to keep in projector mode, to remove and to disable.
    point: _ControlIds = ()
    point_otherwise: _ControlIds = ()
    show: _ControlIds = ()
    hide: _ControlIds = ()
    lock: _ControlIds = ()

    @model_validator(mode="after")
    def _validate_scene_source(self) -> Self:
        if self.has_scene and (self.continues or self.stack or self.when or self.otherwise):
            raise ValueError("has a scene of its own, so it cannot have continues, stack, when or otherwise")
        if (self.when or self.do_otherwise or self.point_otherwise) and not self.otherwise:
            raise ValueError("has when, do_otherwise or point_otherwise, so it needs a scene in otherwise")
        return self

    @property
    def has_scene(self) -> bool:
        """Whether the step defines its own scene. With `otherwise`, `model` modifies only the fallback."""
        return self.scene is not None or (self.model is not None and not self.otherwise)

    @property
    def scene_name(self) -> str | None:
        """The preset or file that the step refers to, as its own scene or as its fallback."""
        return self.otherwise if self.scene is None else self.scene

    @property
    def metric_names(self) -> list[str]:
        """The metrics that the step displays or checks, without duplicates."""
        texts = [self.text, self.do, self.do_otherwise, self.notice, *self.formula]
        if self.challenge:
            texts += [self.challenge.task, self.challenge.hint, self.challenge.solved]
        names = [name.removesuffix("%") for name in METRIC_PLACEHOLDER.findall(" ".join(texts))]
        if self.challenge:
            names.extend(self.challenge.goal)
        return list(dict.fromkeys(names))

    def with_fallback_instructions(self) -> Self:
        """Return a copy in which `do_otherwise` and `point_otherwise`, if given, replace `do` and `point`."""
        return self.model_copy(
            update={"do": self.do_otherwise or self.do, "point": self.point_otherwise or self.point}
        )


class _LessonSpec(StrictModel):
    format: int = FORMAT_VERSION
    title: _Title
    hide: _ControlIds = ()
    lock: _ControlIds = ()
    # Validated one at a time, so that an error can name its step.
    steps: list[dict[str, Any]] = Field(min_length=1, max_length=_MAX_STEPS)


@dataclass(frozen=True)
class Lesson:
    """A validated lesson file.

    Attributes:
        steps: Each has its default `chapter` and `continues` filled in.
        hide: The ids of the controls that are hidden in every step.
        lock: The ids of the controls that are disabled in every step.
        scene_paths: The file of each `Step.scene_name`.
        step_keys: For each step, a hash of its title and scene definition that names its saved progress.
    """

    path: Path
    title: str
    steps: tuple[Step, ...]
    hide: tuple[str, ...]
    lock: tuple[str, ...]
    scene_paths: dict[str, Path]
    step_keys: tuple[str, ...]
    is_built_in: bool

    def get_step_index(self, title: str | None) -> int:
        """Return the index of the step with this title, or 0 if there is none."""
        return next((index for index, step in enumerate(self.steps) if step.title == title), 0)

    def build_scene(self, step: Step) -> Scene:
        """Build the step's own or fallback scene. The keys of `step.model` override those of a named scene."""
        if step.scene_name is None:
            return build_scene({"model": step.model}, self.path.parent, step.seed)
        path = self.scene_paths[step.scene_name]
        if step.model is None:
            return load_scene(path, step.seed)
        if not _is_toml_file(path):
            raise InputError(f"model: can modify only a preset or a TOML scene, not {step.scene_name!r}")
        spec = read_spec(path)
        base_model = spec["model"] if isinstance(spec.get("model"), dict) else {}
        return build_scene(spec | {"model": base_model | step.model}, path.parent, step.seed)


def format_step_location(index: int, title: object) -> str:
    """Return the prefix for an error in a step. `title` may be missing or unvalidated."""
    location = f"step {index + 1}"
    return f"{location} (“{title!s:.60}”)" if title else location


def is_lesson_file(path: Path) -> bool:
    if not (_is_toml_file(path) and path.is_file()):
        return False
    with error_context(path):
        return "steps" in read_spec(path)


def load_lesson(path: Path, preset_paths: Mapping[str, Path], is_built_in: bool = False) -> Lesson:
    """Read and validate a lesson file, without building its scenes.

    Args:
        preset_paths: The file of each preset that a step may name.

    Raises:
        InputError: The file is invalid. The message names the file, the step and the key.
    """
    steps: list[Step] = []
    step_keys = []
    scene_paths = {}
    with error_context(path):
        spec = validate_model(_LessonSpec, {"title": path.stem[:_MAX_TITLE_LENGTH], **read_spec(path)})
        for index, table in enumerate(spec.steps):
            with error_context(format_step_location(index, table.get("title"))):
                step = _link_step(validate_model(Step, table), steps)
                name = step.scene_name
                modification_time = None
                if name is not None:
                    scene_paths[name] = _find_scene_file(name, path.parent, preset_paths)
                    if name not in preset_paths:
                        modification_time = scene_paths[name].stat().st_mtime_ns
            steps.append(step)
            step_keys.append(_compute_step_key(step, modification_time))
    return Lesson(
        path=path.absolute(),
        title=spec.title,
        steps=tuple(steps),
        hide=spec.hide,
        lock=spec.lock,
        scene_paths=scene_paths,
        step_keys=tuple(step_keys),
        is_built_in=is_built_in,
    )


def _is_toml_file(path: Path) -> bool:
    return is_scene_file(path) and path.suffix.lower() != ARCHIVE_SUFFIX


def _link_step(step: Step, earlier_steps: Sequence[Step]) -> Step:
    """Check `step` against the steps before it, and default its `chapter` and `continues` from the last one."""
    titles = [earlier_step.title for earlier_step in earlier_steps]
    if step.title in titles:
        raise InputError(
            f"title: should be unique, but step {titles.index(step.title) + 1} has the same title"
        )
    if not step.has_scene and not earlier_steps:
        raise InputError("needs a scene or a model, since there is no earlier step to continue")
    if step.continues is not None and step.continues not in titles:
        advice = suggest_choice(step.continues, titles)
        raise InputError(f"continues: no earlier step has the title {step.continues!r}; {advice}")
    previous_chapter = earlier_steps[-1].chapter if earlier_steps else ""
    source_title = None if step.has_scene else step.continues or titles[-1]
    return step.model_copy(update={"chapter": step.chapter or previous_chapter, "continues": source_title})


def _find_scene_file(name: str, lesson_directory: Path, preset_paths: Mapping[str, Path]) -> Path:
    if name in preset_paths:
        return preset_paths[name]
    path = resolve_referenced_file(name, lesson_directory, "scene")
    if not path.is_file():
        advice = suggest_choice(name, list(preset_paths))
        raise InputError(
            f"scene: {name!r} is neither a preset nor a file in the lesson's directory; {advice}"
        )
    return path


def _compute_step_key(step: Step, scene_modification_time: int | None) -> str:
    """Hash the fields that determine the step's scene, so that saved progress survives a change of text.

    The keys name files in users' state directories: changing this tuple discards their progress.
    """
    definition = (
        step.title,
        step.scene_name,
        scene_modification_time,
        step.model,
        step.seed,
        step.continues,
        step.stack,
        step.set,
    )
    return hashlib.sha256(repr(definition).encode()).hexdigest()[:_STEP_KEY_LENGTH]
