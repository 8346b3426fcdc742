"""Opens a file as a lesson if it is one. Start-up calls this for every scene file, so it imports little."""

from pathlib import Path

from engine.lessons.lesson import Lesson, is_lesson_file, load_lesson
from engine.scenes.presets import LESSON_DIRECTORY, PRESET_NAMES, find_scene


def find_lesson(path: Path) -> Lesson | None:
    """Return the lesson in `path`, or None if the file is not a lesson.

    Every scene of a user's lesson is built once, so that its errors appear now and not during a class.

    Raises:
        InputError: The file is an invalid lesson, or is not valid TOML.
    """
    if not is_lesson_file(path):
        return None
    preset_paths = {name: find_scene(name) for name in PRESET_NAMES}
    lesson = load_lesson(path, preset_paths, is_built_in=path.parent == LESSON_DIRECTORY)
    if not lesson.is_built_in:
        from engine.lessons.session import validate_lesson  # imports the worker and the kernels' thread pool

        validate_lesson(lesson)
    return lesson
