"""No command replaces its inputs, drops an interrupted run, or writes a file that does not open."""

import os
import shutil
import signal
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numba.core.compiler_lock import global_compiler_lock
from PIL import Image

from engine.core import clock
from engine.core.errors import InputError
from engine.models.dbn.phases.pretraining import LayerPretraining
from engine.models.rbm.training_run import RBMTrainingRun
from engine.scenes import files as scene_files
from engine.scenes import presets
from engine.scenes.boltzmann.simulation import BoltzmannSimulation
from engine.scenes.files import load_scene, save_scene
from engine.scenes.playground.simulation import PlaygroundSimulation
from main import main

TRAIN_RBM = "train images.npz --hidden 4 --epochs 20000 --out m.spindream"
TRAIN_DBN = "train images.npz --model dbn --hidden 4,3 --epochs 20 --out m.spindream"
IMAGES = np.random.default_rng(0).integers(0, 2, (12, 4, 4)).astype(np.float32)


@pytest.fixture(autouse=True)
def input_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("images.npz", images=IMAGES)
    np.save("images.npy", IMAGES)
    Path("labels.csv").write_text("a\nb\n" * 6)
    Path("edges.csv").write_text("source,target\n0,1\n")
    Path("photos").mkdir()
    for name in ("mask.png", "photos/a.png"):
        Image.new("L", (4, 4)).save(name)
    shutil.copy(presets.find_scene("star"), "star.toml")
    Path("points.toml").write_text('[model]\nkind = "feedforward"\ntable = "labels.csv"\n')
    Path("symbolic.npz").symlink_to("images.npz")
    Path("hard.npz").hardlink_to("images.npz")


def read_files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def load_arrays(name):
    return load_scene(Path(name)).simulation.export_arrays()


def call_after(monkeypatch, owner, method_name, call_count, callback):
    """Run `callback` when the method has returned `call_count` times."""
    original = getattr(owner, method_name)
    calls = []

    def call_and_count(*arguments, **keywords):
        result = original(*arguments, **keywords)
        calls.append(None)
        if len(calls) == call_count:
            callback()
        return result

    monkeypatch.setattr(owner, method_name, call_and_count)


@pytest.fixture
def interrupt(monkeypatch, capsys):
    """Runs a command command_line, sends SIGINT from inside the given method, and returns standard error."""

    def press_ctrl_c_twice():
        signal.raise_signal(signal.SIGINT)
        signal.raise_signal(signal.SIGINT)

    def run_interrupted(command_line, owner, method_name, call_count=2):
        with monkeypatch.context() as patch:
            call_after(patch, owner, method_name, call_count, press_ctrl_c_twice)
            assert main(command_line.split()) == 130
        return capsys.readouterr().err

    original_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield run_interrupted
    signal.signal(signal.SIGINT, original_handler)


@pytest.mark.parametrize(
    "command_line",
    [
        "convert images.npz --out images.npz",
        "convert images.npz --out photos/../images.npz",
        "convert images.npz --out symbolic.npz",
        "convert symbolic.npz --out images.npz",
        "convert images.npz --out hard.npz",
        "convert photos --out photos/a.png",
        "encode trained-faces images.npy --out images.npy",
        "classify face-stack images.npz --labels labels.csv --out labels.csv",
        "complete stripes images.npz --hide mask.png --out mask.png",
        "export star.toml --out star.toml",
        "export points.toml --out labels.csv",
        "scan edges.csv --temperatures 1:2:2 --out edges.csv",
    ],
)
def test_output_that_names_an_input_is_refused(command_line, capsys):
    expected_files = read_files()
    assert main(command_line.split()) == 2
    assert "would replace" in capsys.readouterr().err
    assert read_files() == expected_files


def test_saved_scene_is_updated_only_by_resume_and_learn(command, capsys):
    command(TRAIN_RBM)
    assert main(["train", "m.spindream", "--out", "m.spindream"]) == 2
    assert "would replace" in capsys.readouterr().err
    assert command("train m.spindream --resume --epochs 2 --out m.spindream")["epochs"] == 2
    command("learn xor --updates 3 --out xor.spindream")
    assert command("learn xor.spindream --updates 3 --out xor.spindream")["updates"] == 6


@pytest.mark.parametrize("command_line", ["export star --out hard.npz", "convert faces --out symbolic.npz"])
def test_read_only_file_is_not_replaced(command_line, capsys):
    Path("images.npz").chmod(0o444)
    expected_files = read_files()
    assert main(command_line.split()) == 2
    assert "is read-only" in capsys.readouterr().err
    assert read_files() == expected_files


def test_named_pipe_is_not_replaced(capsys):
    os.mkfifo("pipe.npz")
    assert main(["export", "star", "--out", "pipe.npz"]) == 2
    assert Path("pipe.npz").is_fifo()


@pytest.mark.parametrize(
    ("command_line", "owner", "method_name"),
    [(TRAIN_RBM, RBMTrainingRun, "train_slice"), (TRAIN_DBN, LayerPretraining, "train")],
)
def test_resume_finishes_interrupted_run_and_not_older_model(
    command, interrupt, command_line, owner, method_name
):
    command(f"{command_line} --seed 1")
    expected = load_arrays("m.spindream")
    command("train images.npz --hidden 2 --epochs 1 --out m.spindream")
    older_model = Path("m.spindream").read_bytes()
    assert "as m-stopped.spindream" in interrupt(f"{command_line} --seed 1", owner, method_name, call_count=1)
    assert "as m-stopped.spindream" in interrupt(f"{command_line} --resume", owner, method_name, call_count=1)
    assert Path("m.spindream").read_bytes() == older_model
    command(f"{command_line} --resume")
    np.testing.assert_equal(load_arrays("m.spindream"), expected)
    assert not list(Path().glob("m-*"))


def test_resume_ignores_checkpoint_older_than_finished_model(command, interrupt):
    Path("m.spindream").write_text("other work")
    interrupt(TRAIN_RBM, RBMTrainingRun, "train_slice")
    checkpoint = Path("m-stopped.spindream").read_bytes()
    command("train images.npz --hidden 2 --epochs 1 --out m.spindream")
    assert command("train images.npz --resume --out m.spindream")["hidden"] == 2
    assert Path("m-stopped.spindream").read_bytes() == checkpoint


def test_interrupt_during_final_save_keeps_finished_model(interrupt):
    interrupt(TRAIN_RBM, scene_files, "create_scene_archive", call_count=1)
    assert load_scene(Path("m.spindream")).simulation.training_run.progress.epochs == 20000


@pytest.mark.parametrize(
    ("preset", "owner", "get_update_count"),
    [
        ("three-bars", BoltzmannSimulation, lambda simulation: simulation.weight_update_count),
        ("circles", PlaygroundSimulation, lambda simulation: simulation.training_run.epoch),
    ],
)
def test_interrupted_learn_keeps_progress(interrupt, preset, owner, get_update_count):
    message = interrupt(f"learn {preset} --updates 100000000 --out m.spindream", owner, "advance", 10)
    assert "as m.spindream" in message
    assert get_update_count(load_scene(Path("m.spindream")).simulation) > 0


def test_file_saved_during_training_is_not_replaced(command, monkeypatch):
    call_after(
        monkeypatch, RBMTrainingRun, "train_slice", 1, lambda: Path("m.spindream").write_text("other work")
    )
    command(TRAIN_RBM)
    assert Path("m.spindream").read_text() == "other work"
    assert load_arrays("m-stopped.spindream")["weights"].shape == (16, 4)


@pytest.mark.parametrize("max_reopened_bytes", [0, 2**20])
def test_scene_with_nan_weights_is_not_written(monkeypatch, max_reopened_bytes):
    monkeypatch.setattr(scene_files, "_MAX_REOPENED_BYTES", max_reopened_bytes)
    scene = load_scene(Path("star.toml"))
    save_scene(Path("m.spindream"), scene)
    expected_files = read_files()
    scene.simulation.network.weights[0] = np.nan
    with pytest.raises(InputError, match=r"m\.spindream: not saved.*weights\.npy holds NaN"):
        save_scene(Path("m.spindream"), scene)
    assert read_files() == expected_files


@pytest.mark.parametrize("model", ["rbm --hidden 8", "dbn --hidden 8,2", "autoencoder --hidden 8,2"])
@pytest.mark.parametrize("image", [IMAGES[0], np.zeros((4, 4)), np.full((4, 4), 0.5)])
def test_identical_images_train_to_a_file_that_opens(command, model, image):
    np.savez("identical.npz", images=np.repeat(image[None], 30, axis=0))
    command(f"train identical.npz --model {model} --epochs 5 --out m.spindream")
    assert all(np.isfinite(array).all() for array in load_arrays("m.spindream").values())


@pytest.mark.parametrize(
    ("model", "owner", "method_name"),
    [("rbm", RBMTrainingRun, "train_slice"), ("dbn", LayerPretraining, "train")],
)
def test_time_limit_excludes_compilation(command, monkeypatch, model, owner, method_name):
    """The clock advances 1 ms a reading, and by an hour while Numba holds its compiler lock."""
    now = [0.0]

    def read_clock():
        now[0] += 0.001
        return now[0]

    def compile_for_an_hour():
        with global_compiler_lock:
            now[0] += 3600

    monkeypatch.setattr(clock, "time", SimpleNamespace(perf_counter=read_clock))
    command_line = f"train images.npz --model {model} --hidden 4 --seconds 0.03 --out m.spindream"
    command(command_line)  # loads the kernels, which reads the clock
    expected_epochs = command(command_line)["epochs"]
    call_after(monkeypatch, owner, method_name, 1, compile_for_an_hour)
    assert command(command_line)["epochs"] == pytest.approx(expected_epochs, rel=0.2)


def test_resume_takes_only_the_checkpoint_that_fits_the_command(command, interrupt, capsys):
    Path("m.spindream").write_text("other work")
    interrupt(TRAIN_RBM, RBMTrainingRun, "train_slice")
    interrupt(f"{TRAIN_RBM} --hidden 6", RBMTrainingRun, "train_slice")
    np.savez("other.npz", images=1 - IMAGES)
    expected_files = read_files()
    assert main(["train", "other.npz", "--resume", "--out", "m.spindream"]) == 2
    assert "was trained on other images" in capsys.readouterr().err
    assert read_files() == expected_files
    assert command(f"{TRAIN_RBM} --resume")["hidden"] == 4
    assert load_arrays("m-stopped-stopped.spindream")["weights"].shape == (16, 6)


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGHUP])
def test_termination_signal_saves_run(monkeypatch, signal_number):
    # A handler of our own, so that a failure does not end the test process.
    original_handler = signal.signal(signal_number, lambda *_: None)
    call_after(monkeypatch, RBMTrainingRun, "train_slice", 1, lambda: signal.raise_signal(signal_number))
    try:
        with pytest.raises(SystemExit, match=str(128 + signal_number)):
            main(TRAIN_RBM.split())
    finally:
        signal.signal(signal_number, original_handler)
    assert 0 < load_scene(Path("m.spindream")).simulation.training_run.progress.epochs < 20000


def test_time_limit_is_divided_between_phases(command, monkeypatch):
    """Finishing the first layer takes the whole time limit, on a clock that advances 1 ms a reading."""
    now = [0.0]

    def advance_clock(seconds=0.001):
        now[0] += seconds
        return now[0]

    monkeypatch.setattr(clock, "time", SimpleNamespace(perf_counter=advance_clock))
    call_after(monkeypatch, LayerPretraining, "finalize", 1, lambda: advance_clock(0.3))
    report = command("train images.npz --model dbn --hidden 4,4 --batch 12 --seconds 0.3 --out m.spindream")
    assert float(report["steps"][1].split()[2]) > 5  # the second layer's epochs, of one update each


def test_interrupt_during_last_updates_saves_finished_model(interrupt):
    Path("m.spindream").write_text("an older model")
    assert "Training had finished" in interrupt(TRAIN_RBM, RBMTrainingRun, "finish", call_count=1)
    assert load_arrays("m.spindream")["weights"].shape == (16, 4)
