"""The interface through which the lesson menu and page drive their controller."""

from typing import Protocol

from engine.lessons.lesson import Lesson


class LessonNavigator(Protocol):
    """Implemented by `LessonController`, which documents the members."""

    lesson: Lesson | None
    step_index: int
    solved_keys: set[str]

    @property
    def is_active(self) -> bool: ...

    @property
    def is_projecting(self) -> bool: ...

    def go_to_step(self, index: int) -> None: ...

    def go_to_next_step(self) -> None: ...

    def go_to_previous_step(self) -> None: ...

    def restart_step(self) -> None: ...

    def restart_lesson(self) -> None: ...

    def leave_lesson(self) -> None: ...

    def toggle_lesson(self) -> None: ...

    def toggle_projector(self) -> None: ...
