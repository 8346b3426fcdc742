"""Lists the names that users type or that their files hold, one on each line of names.txt."""

import re
from pathlib import Path

import numpy as np

from tests.golden import adapter

UNKNOWN_KEY = "zzzzzzzz"
PRESET_OF_KIND = {
    "lattice": "mixed-weights",
    "network": "star",
    "hopfield": "hopfield-hebb",
    "necker": "necker-cube",
    "boltzmann": "three-bars",
    "rbm": "stripes",
    "deep": "build-a-stack",
    "perceptron": "perceptron",
    "feedforward": "xor",
    "landscape": "landscape",
}
# Each table of a TOML file, as the text that leads up to its keys.
_MODEL_TABLES = {
    "lattice": ["size = [2, 2]\n[model.scan]", "size = [2, 2]\n[model.hysteresis]"],
    "rbm": ["[model.training]", "[[model.drawings]]", "[[model.hidden]]"],
    "deep": ["[model.training]", "[model.tuning]", "[[model.drawings]]"],
    "hopfield": ["size = [2, 2]\n[[model.memories]]", "size = [2, 2]\n[model.cue]"],
    "boltzmann": ['patterns = ["#"]\n[model.learning]'],
}
_LESSON_TABLES = {
    "lesson": 'steps = [{ title = "a", scene = "star" }]',
    "lesson.steps": "[[steps]]",
    "lesson.steps.challenge": '[[steps]]\ntitle = "a"\n[steps.challenge]',
    "lesson.steps.when": '[[steps]]\ntitle = "a"\n[steps.when.energy]',
}


def list_names(directory):
    """`directory` is for temporary files."""
    names = [*_iter_flags(), *_iter_toml_keys(directory), *_iter_choices(), *_iter_exported_arrays(directory)]
    names += [f"preset {preset['name']}" for preset in adapter.get_report("presets")["presets"]]
    for kind, metrics in adapter.list_lesson_metrics().items():
        names += [f"metric {kind} {metric}" for metric in metrics]
    for lesson, keys in adapter.list_lesson_step_keys().items():
        names += [f"lesson-step {lesson} {key}" for key in keys]
    return sorted(set(names))


def _iter_flags():
    commands = re.findall(r"^    ([a-z]+)\b", adapter.run_command("--help")[0], re.MULTILINE)
    for command in commands:
        usage = adapter.run_command(command, "--help")[0].partition("\n\n")[0]
        yield f"command {command}"
        for flag, choices in re.findall(r"(--[a-z-]+)(?:\s+\{(.*?)\})?", usage):
            yield f"flag {command} {flag}"
            yield from (f"flag {command} {flag} {choice}" for choice in choices.split(",") if choice)


def _iter_toml_keys(directory):
    """The error for an unknown key lists the known ones."""
    tables = {"scene": 'model = { kind = "necker" }'} | _LESSON_TABLES
    for kind in PRESET_OF_KIND:
        tables[kind] = f'[model]\nkind = "{kind}"'
        for text in _MODEL_TABLES.get(kind, ()):
            tables[f"{kind}.{text.rpartition('.')[2].rstrip(']')}"] = f"{tables[kind]}\n{text}"
    path = Path(directory, "keys.toml")
    for table, text in tables.items():
        path.write_text(f"{text}\n{UNKNOWN_KEY} = 0\n")
        arguments = [path] if table.startswith("lesson") else ["exact", path]
        message = adapter.run_command(*arguments)[1]
        assert UNKNOWN_KEY in message, (table, message)
        yield from (f"toml {table} {key}" for key in message.rpartition(" are ")[2].strip().split(", "))


def _iter_choices():
    def iter_values(node, definitions):
        if isinstance(node, list):
            for item in node:
                yield from iter_values(item, definitions)
        elif isinstance(node, dict) and "properties" not in node:
            yield from node.get("enum", [node["const"]] if "const" in node else [])
            if "$ref" in node:
                yield from iter_values(definitions[node["$ref"].rpartition("/")[2]], definitions)
            yield from iter_values([value for key, value in node.items() if key != "default"], definitions)

    for schema in adapter.iter_json_schemas():
        for key, node in schema["properties"].items():
            values = iter_values(node, schema.get("$defs", {}))
            yield from (f"choice {key} {value}" for value in values if isinstance(value, str))


def _iter_exported_arrays(directory):
    path = Path(directory, "arrays.npz")
    for scene in [
        *PRESET_OF_KIND.values(),
        Path(__file__).parents[1] / "engine/files/format-1/deep.spindream",
    ]:
        adapter.get_report("export", scene, "--out", path)
        with np.load(path) as arrays:
            yield from (f"export {Path(scene).stem} {name}" for name in arrays)
