"""Runs the function of a parsed command, importing only that command's module."""

from argparse import Namespace
from contextlib import closing
from pkgutil import resolve_name

from engine.cli.arguments import COMMANDS
from engine.cli.console import open_progress_bar
from engine.core.tasks import Report, run_to_completion
from engine.scenes.presets import list_presets


def run_command(options: Namespace) -> Report:
    if options.command == "presets":
        rows = [
            {"name": preset.name, "title": preset.title, "kind": preset.kind} for preset in list_presets()
        ]
        return {"presets": rows}

    from engine.cli.context import CommandContext
    from engine.cli.overwrite import check_output_path
    from engine.scenes.graph_import import GraphScene

    if getattr(options, "out", None):
        check_output_path(options)
    context = CommandContext(options)
    # It returns its report, or a task that does.
    handle_command = resolve_name(f"engine.cli.{COMMANDS[options.command].module}:handle_{options.command}")
    report = handle_command(context)
    if not isinstance(report, dict):
        with closing(report) as task, open_progress_bar() as on_progress:
            report = run_to_completion(task, on_progress)
    if "scene" in options and isinstance(context.scene, GraphScene):
        return context.scene.read_report | report
    return report
