"""The only golden-test module that imports Spindream's internals. A refactoring edits this file and no other."""

import importlib
import io
import json
import pkgutil
from contextlib import redirect_stderr, redirect_stdout, suppress

from pydantic import BaseModel

import engine
from engine.lessons.loading import find_lesson
from engine.lessons.metrics import list_metric_names
from engine.lessons.persistence import PersistentLessonSession
from engine.scenes import presets
from engine.scenes.files import load_scene, save_scene
from engine.scenes.registry import SIMULATION_KINDS
from main import main


def run_command(*arguments):
    """Return the standard output and standard error of a command."""
    with (
        redirect_stdout(io.StringIO()) as output,
        redirect_stderr(io.StringIO()) as errors,
        suppress(SystemExit),
    ):
        main([*map(str, arguments)])
    return output.getvalue(), errors.getvalue()


def get_report(*arguments):
    output, errors = run_command(*arguments, "--json")
    assert output, errors
    return json.loads(output)


def copy_scene(source_path, target_path):
    """Open a scene, and save it again."""
    save_scene(target_path, load_scene(source_path))


def open_lesson(name_or_path):
    return find_lesson(presets.find_scene(str(name_or_path)))


def list_lesson_step_keys():
    """The names of the files in which each built-in lesson keeps its steps."""
    return {name: open_lesson(name).step_keys for name in presets.LESSONS}


def load_lesson_step(lesson_name, step_index):
    """Return the title of the current step, the solved steps' keys, and the arrays of one step's scene."""
    lesson = open_lesson(lesson_name)
    session = PersistentLessonSession(lesson)
    arrays = session.open_step(lesson, step_index).runner.simulation.export_arrays()
    assert not session.error_messages
    return session.current_step_title, session.solved_keys, arrays


def list_lesson_metrics():
    return {kind: list_metric_names(kind) for kind in SIMULATION_KINDS}


def iter_json_schemas():
    """Of every model that validates a scene, a lesson or a saved file."""
    for module in pkgutil.walk_packages(engine.__path__, "engine."):
        for value in vars(importlib.import_module(module.name)).values():
            if isinstance(value, type) and issubclass(value, BaseModel) and value.__module__ == module.name:
                yield value.model_json_schema()


def list_control_ids(driver, preset):
    """With every panel built."""
    from gui.lessons.controls import find_controls

    path = presets.find_scene(preset)
    driver.window.documents.show_scene(path, load_scene(path))
    driver.wait_until_idle()
    for panel in driver.workspace.panel_types:
        driver.workspace.open_panel(panel)
        driver.wait_until_idle()
    return sorted(find_controls(driver.window, driver.workspace))
