"""Checks the manual's examples, links and key reference.

The examples in python.md and lessons.md are tested with the API and with the lesson controller.
"""

import copy
import re
import shlex
import sys
import tomllib
from typing import NamedTuple

import numpy as np
import pytest
from PIL import Image

from engine.api import spindream_module
from engine.scenes.files import build_scene, create_scene_archive, load_scene
from engine.scenes.presets import PRESET_DIRECTORY
from engine.scenes.registry import SIMULATION_KIND_BY_SPEC_KIND
from main import main

REPOSITORY_ROOT = PRESET_DIRECTORY.parent
README_PATH = REPOSITORY_ROOT / "README.md"
DOCS_DIRECTORY = REPOSITORY_ROOT / "docs"
PAGE_PATHS = sorted(DOCS_DIRECTORY.glob("*.md"))
GOLDEN_NAMES_PATH = REPOSITORY_ROOT / "tests/golden/names.txt"
MAX_ANIMATION_BYTES = 1_500_000

# For each kind, the required keys and one instance of each sub-table.
MINIMAL_MODELS = {
    "lattice": {"size": [4, 4], "scan": {"first": 1, "last": 2}, "hysteresis": {}},
    "network": {"atoms": 3},
    "hopfield": {"memories": [{"picture": "\n".join(["#." * 8] * 16)}], "cue": {"memory": 0}},
    "necker": {},
    "boltzmann": {"patterns": ["10"], "learning": {}},
    "rbm": {"size": [2, 1], "hidden": [{"picture": "+-"}], "drawings": [{"picture": "#."}]},
    "deep": {},
    "perceptron": {},
    "feedforward": {},
    "landscape": {},
}


class ReferenceRow(NamedTuple):
    """A row of scene-keys.md. `table` is a model kind, or "scene" for the top level."""

    table: str
    key: str
    default_text: str


def find_code_blocks(path, language):
    return re.findall(rf"```{language}\n(.*?)```", path.read_text("utf-8"), re.DOTALL)


def find_code_spans(text):
    return re.findall(r"`([^`\n]+)`", text)


def read_prose(path):
    return re.sub(r"```.*?```", "", path.read_text("utf-8"), flags=re.DOTALL)


def list_anchors(path):
    """Return the anchors that GitHub generates for the headings."""
    headings = re.findall(r"^#+ (.+)$", read_prose(path), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def list_golden_keys():
    """Return (table, key) pairs, such as ("rbm.training", "epochs")."""
    return re.findall(r"^toml (\S+) (\S+)$", GOLDEN_NAMES_PATH.read_text("utf-8"), re.MULTILINE)


def parse_key_reference():
    """Return one row for each key and each kind that its section's heading names."""
    rows = []
    tables = []
    for line in read_prose(DOCS_DIRECTORY / "scene-keys.md").splitlines():
        if line == "## Top level":
            tables = ["scene"]
        elif line.startswith("#"):
            tables = find_code_spans(line)
        elif line.startswith("| `"):
            key_cell, *other_cells = line.strip("| ").split(" | ")
            for table in tables:
                rows.extend(ReferenceRow(table, key, other_cells[1]) for key in find_code_spans(key_cell))
    return rows


def set_missing_key(table, dotted_key, value):
    """Set a key that `table` lacks. A key of a sub-table is set only if that sub-table exists."""
    parent_key, _, key = dotted_key.rpartition(".")
    parent = table.get(parent_key, []) if parent_key else table
    sub_tables = parent if isinstance(parent, list) else [parent]
    for sub_table in sub_tables:
        sub_table.setdefault(key, value)


def build_example_simulations(page_name):
    examples = find_code_blocks(DOCS_DIRECTORY / page_name, "toml")
    return [build_scene(tomllib.loads(example), DOCS_DIRECTORY).simulation for example in examples]


@pytest.mark.parametrize(
    "path", [path for path in PAGE_PATHS if find_code_blocks(path, "sh")], ids=lambda path: path.name
)
def test_example_commands_succeed(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for csv_text in find_code_blocks(path, "csv"):
        (tmp_path / "example.csv").write_text(csv_text, "utf-8")

    for line in "".join(find_code_blocks(path, "sh")).splitlines():
        program, *arguments = shlex.split(line)
        assert program == "spindream"
        assert main(arguments) == 0, line


def test_readme_python_example_generates_samples(monkeypatch):
    monkeypatch.setitem(sys.modules, "spindream", spindream_module)  # only a wheel has it under this name
    [example] = find_code_blocks(README_PATH, "python")
    namespace = {}
    exec(example, namespace)
    assert namespace["samples"].shape == (10, 8, 8)


@pytest.mark.parametrize(
    ("page_name", "expected_counts"), [("ising.md", [2, 2 * 256**2, 2 * 32**2]), ("rbm.md", [8])]
)
def test_example_scenes_have_expected_weight_counts(page_name, expected_counts):
    simulations = build_example_simulations(page_name)
    assert [simulation.export_arrays()["weights"].size for simulation in simulations] == expected_counts


def test_hopfield_and_boltzmann_examples_load():
    simulations = build_example_simulations("hopfield-and-boltzmann.md")
    assert [simulation.kind for simulation in simulations] == ["hopfield", "necker", "boltzmann"]


def test_gradient_descent_examples_run_to_completion():
    simulations = build_example_simulations("gradient-descent.md")
    assert [simulation.kind for simulation in simulations] == ["perceptron", "feedforward", "landscape"]
    for simulation in simulations:
        simulation.advance(2000)
        assert simulation.is_finished, simulation.kind


def test_deep_network_example_loads_training_set_and_canvas():
    [simulation] = build_example_simulations("deep-networks.md")
    assert len(simulation.training_set) == 300
    assert simulation.canvas_image.any()


def test_example_edge_list_loads_with_its_settings(tmp_path):
    [example] = find_code_blocks(DOCS_DIRECTORY / "graphs.md", "csv")
    path = tmp_path / "example.csv"
    path.write_text(example, "utf-8")

    arrays = load_scene(path).simulation.export_arrays()

    assert arrays["fields"].tolist() == [0, 0, 0, 2]
    assert arrays["clamped"].tolist() == [False, False, True, False]
    assert arrays["temperature"] == 0.5
    assert list(arrays["values"]) == [0, 1]


def test_every_scene_key_is_in_the_reference():
    documented_paths = {f"{row.table}.{row.key}" for row in parse_key_reference()}
    assert "scene.model.kind" in documented_paths  # documented once for all kinds

    expected_paths = {
        f"{table}.{key}"
        for table, key in list_golden_keys()
        if key != "kind" and not table.startswith("lesson")
    }
    assert expected_paths
    assert expected_paths - documented_paths == set()


def test_every_lesson_key_is_documented():
    documented_keys = set(find_code_spans(read_prose(DOCS_DIRECTORY / "lessons.md")))
    expected_keys = {key for table, key in list_golden_keys() if table.startswith("lesson")}
    assert expected_keys
    assert expected_keys - documented_keys == set()


@pytest.mark.parametrize("kind", SIMULATION_KIND_BY_SPEC_KIND)
def test_documented_defaults_equal_omitted_keys(kind):
    minimal_spec = {"model": {"kind": kind, **MINIMAL_MODELS[kind]}}
    explicit_spec = copy.deepcopy(minimal_spec)
    tables = {"scene": explicit_spec, kind: explicit_spec["model"]}
    for row in parse_key_reference():
        if row.table in tables and row.default_text.startswith("`"):
            default = tomllib.loads(f"value = {row.default_text.strip('`')}")["value"]
            set_missing_key(tables[row.table], row.key, default)
    assert explicit_spec["model"] != minimal_spec["model"]

    expected = create_scene_archive(build_scene(minimal_spec, DOCS_DIRECTORY))
    actual = create_scene_archive(build_scene(explicit_spec, DOCS_DIRECTORY))

    assert actual.metadata == expected.metadata
    np.testing.assert_equal(actual.arrays, expected.arrays)


@pytest.mark.parametrize("path", [README_PATH, *PAGE_PATHS], ids=lambda path: path.name)
def test_relative_links_resolve(path):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", read_prose(path)):
        file_name, _, anchor = link.partition("#")
        target_path = path.parent / file_name if file_name else path
        assert target_path.exists(), link
        if anchor:
            assert anchor in list_anchors(target_path), link


def test_readme_links_to_every_page():
    readme = README_PATH.read_text("utf-8")
    assert [path.name for path in PAGE_PATHS if f"(docs/{path.name})" not in readme] == []


def test_readme_animation_is_short_and_small():
    path = DOCS_DIRECTORY / "tour.gif"
    with Image.open(path) as animation:
        assert 50 < animation.n_frames < 200
    assert path.stat().st_size < MAX_ANIMATION_BYTES
