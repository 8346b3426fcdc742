"""Reading and exporting TOML scenes."""

import shlex

import numpy as np
import pytest

from engine.cli.arguments import COMMANDS, build_command_parser, build_window_parser
from engine.core.errors import InputError
from engine.scenes.files import load_scene
from engine.scenes.presets import DEFAULT_PRESET, PRESET_NAMES, find_scene
from engine.scenes.spec_export import export_scene_spec

NETWORK = 'format = 1\n[model]\nkind = "network"\natoms = 3\n'
LATTICE = '[model]\nkind = "lattice"\nsize = [4, 3]\n'
RBM = '[model]\nkind = "rbm"\nsize = [2, 2]\n'


@pytest.fixture
def load_text(tmp_path):
    """Write a TOML scene to scene.toml, and return its simulation."""

    def load_simulation(text, seed=None, encoding="utf-8"):
        path = tmp_path / "scene.toml"
        path.write_bytes(text.encode(encoding))
        return load_scene(path, seed).simulation

    return load_simulation


def test_scene_with_byte_order_mark_and_crlf_loads(load_text):
    text = NETWORK + (
        'bonds = [[0, 1, -50], [1, 2, 0.123456789]]\nfields = [0, 1, 2]\nclamps = [[0, 0]]\nvalues = "zero-one"\n'
    )
    arrays = load_text(text.replace("\n", "\r\n"), encoding="utf-8-sig").export_arrays()
    assert arrays["weights"].tolist() == [-50, 0.123456789]
    assert arrays["fields"].tolist() == [0, 1, 2]
    assert arrays["clamped"].tolist() == [True, False, False]
    assert arrays["state"][0] == 0


def test_random_weights_depend_on_weights_seed_only(load_text):
    text = LATTICE + 'weights = "gaussian"\n'
    weights = load_text(text, seed=1).network.weights
    assert np.array_equal(load_text(text, seed=2).network.weights, weights)
    assert not np.array_equal(load_text(text + "weights_seed = 1", seed=1).network.weights, weights)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (NETWORK + "temprature = 2", "model: unknown key 'temprature'; did you mean 'temperature'"),
        ("titel = 'x'\n" + LATTICE, "did you mean 'title'"),
        (NETWORK + "bonds = [[0, 3, 1]]", r"model.bonds\[0\]: there is no atom 3"),
        (NETWORK + "bonds = [[1, 1, 1]]", "joins atom 1 to itself"),
        (NETWORK + "bonds = [[0, 1, nan]]", r"model.bonds\[0\]\[2\].*finite"),
        (NETWORK + "fields = [1, 2]", "model.fields: has 2 entries for 3 atoms"),
        (NETWORK + "clamps = [[0, 0]]", "is 1 or -1, not 0"),
        (NETWORK + "temperature = -1", "model.temperature"),
        (NETWORK + "bonds = [[0, 1", "end of document"),
        (NETWORK.replace("1", "2"), "format 2 is newer"),
        (NETWORK.replace("network", "netwrk"), "did you mean 'network'"),
        (LATTICE.replace("4", "100000"), r"model.size.*4096"),
        (LATTICE + "weights = 'gausian'", "did you mean 'gaussian'"),
        (LATTICE + "bonds = [[0, 5, 1]]", "are not neighbours"),
        (RBM + "[[model.hidden]]\npicture = '++'", "has 1 rows"),
        (RBM + "[[model.hidden]]\npicture = '''++\n+x'''", "row 2 has 'x'"),
        (RBM + "[[model.hidden]]\npictur = ''", "did you mean 'picture'"),
        (RBM + "machine = '../other.spindream'", "outside the scene's own folder"),
        (
            '[model]\nkind = "hopfield"\ncue = "x"',
            r"model.cue: should be a table \(its keys are memory, .*not 'x'",
        ),
        ("model = 3", "model: should be a table, not 3"),
        ("", "model: is missing"),
    ],
)
def test_error_names_file_and_key(load_text, text, message):
    with pytest.raises(InputError, match=f"scene.toml: .*{message}"):
        load_text(text)


@pytest.mark.parametrize("preset_name", PRESET_NAMES)
def test_exported_scene_has_same_parameters_and_valid_command(preset_name, tmp_path):
    scene = load_scene(find_scene(preset_name))
    path = tmp_path / "two words.toml"
    command_line, _ = export_scene_spec(path, scene)

    expected = scene.simulation.export_arrays()
    actual = load_scene(path).simulation.export_arrays()
    assert actual.keys() == expected.keys()
    for key in expected:
        if any(term in key for term in ("weights", "bias", "fields")):
            np.testing.assert_allclose(actual[key], expected[key], rtol=1e-6, atol=1e-6, err_msg=key)

    _, *arguments = shlex.split(command_line)
    is_command = arguments[0] in COMMANDS
    parser = build_command_parser(arguments[0]) if is_command else build_window_parser(DEFAULT_PRESET)
    options = parser.parse_args(arguments)
    assert (options.scene if "scene" in options else options.data) == path.name
