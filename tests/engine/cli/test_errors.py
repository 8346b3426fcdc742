"""The commands' exit status and messages for invalid input and for Ctrl-C."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from main import main

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize(
    ("command_line", "message"),
    [
        ("run three-atom --sweeps 10", "did you mean 'three-atoms'"),
        ("trian faces --out x.spindream", "did you mean 'train'"),
        ("run missing.toml --sweeps 10", "missing.toml: No such file"),
        ("missing.spindream", "missing.spindream: No such file"),
        ("run star --sweeps 0", "--sweeps"),
        ("run star --sweeps 10 --temperature nan", "--temperature"),
        ("run draw --sweeps 10", "needs a lattice or a network"),
        ("run critical-point --sweeps 10 --sampler tempering", "up to 65,536"),
        ("exact equal-weights", "up to 24 free"),
        ("dream star --frames 3 --out x.npy", "needs an RBM"),
        ("dream stripes --frames 3 --out x.txt", "must end in .npy or .gif or .png"),
        ("train faces --out nowhere/x.spindream", "does not exist"),
        ("convert faces --crop 50,0,10,100 --out x.npz", "--crop"),
        ("export star --out x.pdf", "must end in .npz or .toml"),
        ("train faces --hidden 0 --out x.spindream", "--hidden"),
        ("complete stripes faces --count 1 --hide lower --out x.npy", "should be top, bottom"),
        ("dream face-stack --label hapy --frames 1 --out x.npy", "did you mean 'happy'"),
        ("dream trained-faces --label happy --frames 1 --out x.npy", "no label atoms"),
        ("classify face-map faces --count 1 --out x.npy", "knows no labels"),
        ("classify star faces --count 1 --out x.npy", "needs an RBM or a deep net"),
        ("encode face-stack faces --count 1 --net autoencoder --out x.npy", "only with stack"),
        ("encode faces faces --count 1 --out x.npy", "is not trained"),
        ("encode face-stack faces --out x.png", ".csv"),
        ("train digits --hidden 5,5 --out x.spindream", "--model dbn"),
        ("train digits --model dbn --hidden 5,0 --out x.spindream", "--hidden"),
        ("train digits --model autoencoder --hidden 5 --out x.spindream", "a layer under its code"),
        ("learn landscape --epochs 2", "for a playground"),
        ("learn xor --epochs 2 --updates 2", "in place of"),
        ("learn star", "a perceptron"),
    ],
)
def test_invalid_input_exits_with_status_2_and_names_cause(
    command_line, message, capsys, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    assert main(command_line.split()) == 2
    output = capsys.readouterr()
    assert message in output.err
    assert output.out == ""
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_ctrl_c_leaves_no_partial_file(tmp_path):
    arguments = ["run", "star", "--sweeps", "2000000000", "--burn-in", "0", "--out", "samples.npy"]
    with subprocess.Popen(
        [sys.executable, ROOT / "main.py", *arguments],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # the test runner may ignore SIGINT
    ) as process:
        while not any(path.stat().st_size > 100_000 for path in tmp_path.iterdir()):
            assert process.poll() is None
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
        assert process.stderr.read() == "spindream: stopped\n"
    assert list(tmp_path.iterdir()) == []


def test_command_imports_neither_qt_nor_scikit_learn():
    script = (
        "import sys, main; main.main(['exact', 'star']); print({'PySide6', 'sklearn'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True)
    assert output.splitlines()[-1] == "set()"
