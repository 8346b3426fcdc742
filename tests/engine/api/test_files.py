"""Loading, saving and showing through the Python API, and the module `spindream`."""

import contextlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hatchling.build import build_wheel
from PIL import Image

from engine import api
from engine.api import InputError
from engine.io.archive import read_archive

ROOT = Path(__file__).parents[3]
ARCHIVES = ROOT / "tests" / "engine" / "files" / "format-1"


@pytest.fixture(scope="module")
def site_directory(tmp_path_factory):
    """A directory with the wheel unpacked into it, as an installer would."""
    directory = tmp_path_factory.mktemp("site")
    with contextlib.chdir(ROOT):
        wheel_name = build_wheel(str(directory))
    shutil.unpack_archive(directory / wheel_name, directory, "zip")
    return directory


@pytest.fixture
def run_script(site_directory, tmp_path):
    """Run Python outside the checkout, with the wheel first on the path."""
    environment = os.environ | {"PYTHONPATH": str(site_directory)}

    def run_in_subprocess(script):
        command = [sys.executable, "-c", script]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    return run_in_subprocess


def test_wheel_imports_without_qt_and_defers_scikit_learn(run_script, site_directory):
    result = run_script(
        "import sys, spindream\n"
        "spindream.solve_exact(spindream.load_model('star'))\n"
        "print(sys.modules['engine'].__path__[0], 'sklearn' in sys.modules)\n"
        "from spindream import *\n"
        "print(RBM.__name__, 'PySide6' in sys.modules)"
    )
    assert result.stdout == f"{site_directory / 'engine'} False\nRBM False\n", result.stderr


def test_import_names_user_module_that_shadows_engine(run_script, tmp_path):
    (tmp_path / "engine.py").write_text("print('imported')")
    result = run_script("import spindream")
    assert "engine.py shadows spindream's package" in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize("name", ["lattice", "network", "hopfield", "necker", "boltzmann", "rbm", "deep"])
def test_loading_and_saving_model_keeps_whole_scene(name, tmp_path):
    api.save_model(api.load_model(ARCHIVES / f"{name}.spindream"), tmp_path / "copy.spindream")
    np.testing.assert_equal(
        read_archive(tmp_path / "copy.spindream").arrays, read_archive(ARCHIVES / f"{name}.spindream").arrays
    )


def test_dataset_equals_convert_command(command):
    command("convert digits --count 5 --size 4x6 --out expected.npz")
    dataset = api.load_dataset("digits", count=5, size=(4, 6))
    np.testing.assert_equal(
        {"images": dataset.images, "labels": dataset.labels}, dict(np.load("expected.npz"))
    )


def test_skipped_file_raises_warning(tmp_path):
    Image.new("L", (4, 4)).save(tmp_path / "good.png")
    (tmp_path / "bad.png").write_text("not an image")
    with pytest.warns(UserWarning, match="skipped .*bad.png"):
        assert api.load_dataset(tmp_path).file_names == ("good.png",)


def test_show_launches_window_on_saved_copy(monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", lambda command, **_: command)
    _, script_path, model_path = api.show(api.IsingModel([[0, 1]], 2.5))
    assert script_path == ROOT / "main.py"
    assert api.load_model(model_path).weights.tolist() == [2.5]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: api.load_model("trained-face"), "did you mean 'trained-faces'"),
        (lambda: api.load_model(ROOT / "tests/cases/graphs/pandas_edges.csv"), "header='yes': "),
        (lambda: api.load_model(ROOT / "tests/cases/graphs/pandas_edges.csv", header=True), "one of yes, no"),
        (lambda: api.load_model(ROOT / "tests/cases/graphs/gephi.csv", format="csv"), "`format` csv"),
        (lambda: api.load_dataset("digits", count=0), "`count` 0"),
        (lambda: api.load_model("xor"), "has no Python model"),
        (lambda: api.load_dataset("digits", cout=3), "did you mean 'count'"),
        (lambda: api.save_model(api.load_model("star"), "model.pkl"), "must end in .spindream"),
        (lambda: api.save_model("model.spindream", api.load_model("star")), "model: should be"),
    ],
)
def test_invalid_argument_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
