"""The commands on other people's graph files, and on Spindream's own exports."""

from pathlib import Path

import numpy as np
import pytest

from engine.scenes import presets
from engine.scenes.files import load_scene
from main import main

CASES = Path(__file__).parents[2] / "cases" / "graphs"
WEIGHTED = {"atoms": 5, "bonds": 6, "log_z": 7.805482}
UNWEIGHTED = {"atoms": 5, "bonds": 6, "log_z": 6.778620}
QUBO_MINIMUM = {"ground_energy": -7, "ground_state": [1, 0, 0, 1], "values": "zero-one"}


def assert_report_has(report, expected):
    for key, value in expected.items():
        assert report[key] == (pytest.approx(value, abs=1e-6) if isinstance(value, float) else value), key


@pytest.mark.parametrize(
    ("file_name", "expected"),
    [
        ("weights_and_fields.npz", {"format": "matrix", "log_z": 8.194414}),
        ("both_directions.txt", WEIGHTED | {"format": "edge-list", "index_base": 0}),
        ("one_based.txt", WEIGHTED | {"index_base": 1}),
        ("id_source_target.csv", {"ground_energy": -4}),
        ("hash_in_name.csv", {"names": ["C", "Java", "C#", "Go", "Rust"]}),
        ("dimod_spin_fields.coo", {"format": "dimod", "fields": 2, "ground_energy": -9}),
        ("qbsolv.qubo", QUBO_MINIMUM | {"format": "qbsolv"}),
        ("spin_glass_server.txt", {"format": "spin-glass-server", "ground_energy": -2.75}),
        ("matrix_market.mtx", WEIGHTED | {"format": "matrix-market"}),
        ("networkx_default.edgelist", WEIGHTED | {"format": "networkx"}),
        ("spreadsheet_triangle.csv", WEIGHTED | {"names": ["Ada", "Bo", "Cy", "Di", "Ed"]}),
        ("r_matrix.csv", WEIGHTED),
        ("scipy_sparse.npz", WEIGHTED),
        ("dimacs.col", UNWEIGHTED | {"format": "dimacs"}),
        ("networkx_names.edgelist", UNWEIGHTED),
        ("gephi.csv", UNWEIGHTED),
    ],
)
def test_exact_reads_file_without_options(command, file_name, expected):
    assert_report_has(command(f"exact {CASES / file_name}"), expected)


@pytest.mark.parametrize(
    ("file_name", "option", "expected"),
    [
        ("pandas_edges.csv", "--header yes", {"atoms": 4, "bonds": 4}),
        ("pandas_edges.csv", "--header no", {"atoms": 5, "bonds": 5}),
        ("zero_based_header.txt", "--header yes", {"atoms": 5, "bonds": 4, "format": "edge-list"}),
        ("ambiguous_header.txt", "--format gset", {"atoms": 4, "bonds": 3}),
        ("ambiguous_header.txt", "--format edge-list", {"atoms": 4, "bonds": 4}),
        ("qubo_matrix.csv", "--format qubo", QUBO_MINIMUM),
        ("qubo_mqlib.txt", "--format mqlib", {"ground_energy": 3.5, "ground_state": [0, 0, 1, 1]}),
    ],
)
def test_refusal_names_option_that_settles_it(command, capsys, file_name, option, expected):
    assert main(["exact", str(CASES / file_name)]) == 2
    assert f"  {option}: " in capsys.readouterr().err
    assert_report_has(command(f"exact {CASES / file_name} {option}"), expected)


def test_anneal_and_run_report_energy_in_terms_of_format(command):
    report = command(f"anneal {CASES / 'dimod_spin.coo'} --seconds 0.01")
    state = report["state"]
    rows = np.loadtxt(CASES / "dimod_spin.coo")
    assert report["energy"] == sum(weight * state[int(i)] * state[int(j)] for i, j, weight in rows) == -8.5
    mqlib = f"{CASES / 'qubo_mqlib.txt'} --format mqlib"
    assert command(f"anneal {mqlib} --seconds 0.01")["energy"] == 3.5
    report = command(f"run {mqlib} --sweeps 5000")
    assert report["energy"] == pytest.approx(
        command(f"exact {mqlib}")["energy"], abs=4 * report["energy_error"]
    )


SCENES = {
    "everything.toml": """[model]
        kind = "network"
        atoms = 5
        bonds = [[1, 2, 1.5], [2, 1, 0.25], [2, 3, -1]]
        fields = [0, 0.1, 0, -2, 0]
        clamps = [[2, 0]]
        values = "zero-one"
        names = ["=1+1", "a, b", "", "C#", "Zoë"]
        temperature = 0.7""",
    "side_of_two.toml": '[model]\nkind = "lattice"\nsize = [2, 3]\nweights = "gaussian"\nfields = 0.3',
    "one_atom.toml": '[model]\nkind = "network"\natoms = 1',
}


@pytest.mark.parametrize("suffix", ["npz", "csv", "txt", "toml"])
@pytest.mark.parametrize(
    "scene",
    [
        *SCENES,
        "necker-cube",
        f"{CASES / 'hopfield_with_field.toml'}",
        f"{CASES / 'isolated_spins.toml'}",
        f"{CASES / 'qubo_mqlib.txt'} --format mqlib",
    ],
    ids=lambda scene: Path(scene).name,
)
def test_export_opens_as_same_model(command, scene, suffix):
    if scene in SCENES:
        Path(scene).write_text(SCENES[scene], "utf-8")
    expected = command(f"exact {scene}")
    assert "warning" not in command(f"export {scene} --out exported.{suffix}")
    actual = command(f"exact exported.{suffix}")
    for key in ("log_z", "energy", "ground_energy", "means", "temperature"):
        assert actual[key] == pytest.approx(expected[key], abs=1e-9), key
    if scene == "everything.toml":
        assert load_scene(Path(f"exported.{suffix}")).simulation.network.layout.names[1] == "a, b"


def test_exported_hopfield_net_keeps_its_field(command):
    command(f"export {CASES / 'hopfield_with_field.toml'} --out h.npz")
    assert command("exact h.npz")["log_z"] == pytest.approx(3.495633, abs=1e-6)


def test_exported_gset_graph_keeps_its_cut(command):
    for suffix in ("npz", "csv"):
        command(f"export {CASES / 'ambiguous_header.txt'} --format gset --out cut.{suffix}")
        assert command(f"anneal cut.{suffix} --seconds 0.01")["cut"] == 3


def test_rbm_edge_list_has_same_partition_function(command):
    Path("images.csv").write_text("1,0,0,1\n0,1,1,0\n0,1,1,1\n")
    command("train images.csv --hidden 3 --epochs 50 --out rbm.spindream")
    command("export rbm.spindream --out rbm.csv")
    expected = command("likelihood rbm.spindream images.csv")["log_z"]
    assert command("exact rbm.csv")["log_z"] == pytest.approx(expected, abs=1e-5)


ONE_PRESET_OF_EACH_KIND = {preset.kind: preset.name for preset in presets.list_presets()}.values()


@pytest.mark.parametrize("preset", [*ONE_PRESET_OF_EACH_KIND, "face-stack", "build-a-stack", "xor-by-hand"])
def test_exported_arrays_of_every_kind_open_with_same_parameters(command, preset):
    command(f"export {preset} --out exported.npz")
    with np.load("exported.npz") as expected:
        actual = load_scene(Path("exported.npz")).simulation.export_arrays()
        parameter_names = ("weights", "bias", "fields", "noise", "heights", "outputs", "classes")
        keys = [key for key in expected if key in actual and any(name in key for name in parameter_names)]
        assert keys
        if "patterns" in expected and "bonds" not in expected:  # a Hopfield net opens as a list of bonds
            assert actual["weights"].tolist() == expected["weights"][tuple(actual["bonds"].T)].tolist()
            keys.remove("weights")
        for key in keys:
            np.testing.assert_array_equal(actual[key], expected[key], key)


def test_local_file_is_not_passed_over_for_preset(command, capsys):
    Path("star").write_text("0 1 2.5\n")
    assert main(["exact", "star"]) == 2
    assert "write ./star" in capsys.readouterr().err
    assert command("exact ./star")["ground_energy"] == -2.5
