"""The entry point: runs a command or opens the window.

Every Python 3 must parse this file to reach the version check, so it uses no newer syntax than 3.6.
"""

import sys

if sys.version_info < (3, 14):
    sys.exit("Spindream needs Python 3.14 or newer, and this is {}.{}.".format(*sys.version_info))

# These imports need no library, so that a fresh checkout reaches the bootstrap below.
import importlib.util
import os
import runpy
from pathlib import Path

from engine.cli.arguments import COMMANDS, build_command_parser, build_window_parser
from engine.cli.console import log_message, print_report
from engine.cli.dispatch import run_command
from engine.cli.graph_arguments import get_graph_options
from engine.core.errors import DivergenceError, InputError
from engine.io.graphs.options import AmbiguousGraphError, NotAGraphError
from engine.scenes.presets import DEFAULT_PRESET, find_scene

_LIBRARIES = "PySide6 clevercsv ftfy h5py networkx numba pooch pydantic pyqtgraph qtawesome tomlkit ziamath"
_EXIT_BAD_INPUT = 2
_EXIT_INTERRUPTED = 130
_EXIT_BROKEN_PIPE = 141


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    if argv == ["help"]:
        argv = ["--help"]
    try:
        if _should_open_window(argv):
            return _open_window(argv)
        options = build_command_parser(argv[0]).parse_args(argv)
        print_report(run_command(options), options.json)
    except (InputError, DivergenceError) as error:
        log_message(f"spindream: {error}")
        return _EXIT_BAD_INPUT
    except BrokenPipeError:  # the reader, such as `head`, has closed the pipe
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _EXIT_BROKEN_PIPE
    except KeyboardInterrupt:
        log_message("spindream: stopped")
        return _EXIT_INTERRUPTED
    return 0


def _should_open_window(argv: list[str]) -> bool:
    return not argv or argv[0] not in (*COMMANDS, "-h", "--help", "--version")


def _open_window(argv: list[str]) -> int:
    from engine.cli.context import load_scene_argument
    from engine.core.schema import suggest_choice
    from engine.lessons.loading import find_lesson
    from gui.system_libraries import check_display

    options, unknown_arguments = build_window_parser(DEFAULT_PRESET).parse_known_args(argv)
    if unknown_arguments:
        is_unknown_option = unknown_arguments[0].startswith("-") and len(argv) <= 2
        argument = unknown_arguments[0] if is_unknown_option else argv[0]
        suggestion = suggest_choice(argument, COMMANDS)
        raise InputError(f"{argument}: is not a command or an option of the window; {suggestion}")

    lesson = find_lesson(find_scene(options.scene))
    scene_name = DEFAULT_PRESET if lesson else options.scene  # the default is shown after the lesson
    display_error = check_display()  # raised after the scene's own errors, which are more specific
    graph_options = get_graph_options(options)
    pending_file = None
    try:
        # The window pops the scene from the list, so that this frame does not keep it alive.
        scenes = [load_scene_argument(scene_name, options.seed, graph_options)]
    except (AmbiguousGraphError, NotAGraphError):
        if display_error:
            raise
        pending_file = Path(scene_name), graph_options  # the window asks, or shows the import preview
        scene_name = DEFAULT_PRESET
        scenes = [load_scene_argument(scene_name, options.seed)]
    if display_error:
        raise InputError(display_error)

    from gui.shell.application import run_window

    return run_window(find_scene(scene_name), scenes, options.threads, lesson, pending_file)


if __name__ == "__main__":
    bootstrap_path = Path(__file__).with_name(".ci") / "bootstrap.py"
    if bootstrap_path.exists() and not all(map(importlib.util.find_spec, _LIBRARIES.split())):
        launch_application = runpy.run_path(str(bootstrap_path))["launch_application"]
        launch_application(sys.argv[1:], _should_open_window(sys.argv[1:]))
    sys.exit(main())
